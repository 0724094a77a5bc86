/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves between a queue's states, which verbs_queue.h lays out. */

#include "verbs_control.h"

/* The first tries follow at once; then the pause doubles from 1 ms, to 128 ms before the last. */
#define RECOVERY_TRIES 10
#define RECOVERY_TRIES_AT_ONCE 2

static void
enter(struct verbs_queue *queue, enum verbs_queue_state state)
{
	struct rte_eth_dev_data *data = rte_eth_devices[queue->port_id].data;
	uint8_t *states = VERBS_ETHDEV(data, queue->direction, , _queue_state);
	uint8_t visible =
		state == VERBS_STOPPED ? RTE_ETH_QUEUE_STATE_STOPPED : RTE_ETH_QUEUE_STATE_STARTED;

	if (states[queue->index] != visible)
		states[queue->index] = visible;
	VERBS_WRITE(queue->record->state, state);
	verbs_gate_set(queue, VERBS_GATE_HALTED, state != VERBS_RUNNING);
}

static int
refused(const struct verbs_port *port, const struct verbs_queue *queue, const char *verb, int error)
{
	char what[64];

	snprintf(what, sizeof(what), "%s %s queue %u", verb, VERBS_QUEUE_NAME(queue));
	return VERBS_TRY(port, queue, what, error);
}

static bool
drain_until_deadline(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_ring_ops *rings = verbs_ring_ops_of(port, queue);
	uint64_t patience = rte_get_timer_hz() / US_PER_S * port->shared->args.drain_us;
	uint64_t deadline = rte_get_timer_cycles() + patience;

	while (!rings->drain(queue)) {
		if (verbs_port_removed(port) || rte_get_timer_cycles() >= deadline)
			return rings->drain(queue);
		rte_delay_us_sleep(1);
	}
	return true;
}

/* Brings the device's queue to RESET and takes every mbuf back. Returns a positive errno. */
static int
empty(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_ring_ops *rings = verbs_ring_ops_of(port, queue);
	struct verbs_slot *slot = &port->slots[queue->direction][queue->index];
	struct verbs_queue_record *record = queue->record;
	bool healthy = VERBS_STATE(queue) == VERBS_RUNNING;
	int error;

	if (record->in_reset)
		return 0;
	verbs_gate_set(queue, VERBS_GATE_HALTED, true);
	record->stopping = healthy;
	/* An error may be waiting here, and firmware must be told the true state. */
	rings->drain(queue);
	if (healthy && !record->device_in_error && queue->direction == VERBS_TX) {
		if (rings->finish != NULL)
			rings->finish(queue);
		drain_until_deadline(port, queue);
	}
	record->device_in_error = record->device_in_error || verbs_slot_flush(slot) == 0;
	verbs_count(queue, VERBS_DRAIN_TIMEOUTS, !drain_until_deadline(port, queue));
	error = verbs_slot_reset(slot, record->device_in_error);
	if (error != 0)
		return error;
	/* Nothing more is written after a reset, so this leaves the CQ empty for the next start. */
	rings->drain(queue);
	rings->reclaim(queue);
	record->device_in_error = false;
	record->in_reset = true;
	return 0;
}

static int
bring_up(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_ring_ops *rings = verbs_ring_ops_of(port, queue);
	struct verbs_queue_record *record = queue->record;
	int error;

	/* A dead CQ cannot be reset, so the queue gets new objects. */
	if ((verbs_gate(queue) & VERBS_GATE_EVENT) != 0) {
		record->attached = false;
		verbs_gate_set(queue, VERBS_GATE_EVENT, false);
	}
	error = record->attached ? 0 : verbs_slot_build(port, queue->direction, queue->index);
	if (error != 0)
		return error;
	error = verbs_slot_ready(port, &port->slots[queue->direction][queue->index],
				 record->offloads);
	/* It may have stopped halfway; new objects are in a known state. */
	record->attached = error == 0;
	if (error != 0)
		return refused(port, queue, "start", error);
	record->in_reset = record->stopping = false;
	if (rings->prime != NULL)
		rings->prime(queue);
	enter(queue, VERBS_RUNNING);
	return 0;
}

int
verbs_queue_start(struct verbs_port *port, struct verbs_queue *queue)
{
	if (VERBS_STATE(queue) == VERBS_RUNNING)
		return 0;
	queue->record->tries = 0;
	return verbs_queue_stop(port, queue) ?: bring_up(port, queue);
}

int
verbs_queue_stop(struct verbs_port *port, struct verbs_queue *queue)
{
	int error = empty(port, queue);

	/* The application wants it stopped, so a burst must not bring it back. */
	if (error != 0)
		queue->record->tries = RECOVERY_TRIES + 1;
	enter(queue, error == 0 ? VERBS_STOPPED : VERBS_FAILED);
	return error != 0 && verbs_port_removed(port) ? -EIO : refused(port, queue, "stop", error);
}

void
verbs_queue_destroyed(struct verbs_port *port, struct verbs_queue *queue)
{
	if (!queue->record->in_reset)
		verbs_ring_ops_of(port, queue)->reclaim(queue);
	queue->record->in_reset = true;
	queue->record->attached = queue->record->device_in_error = false;
	enter(queue, VERBS_STOPPED);
}

void
verbs_queue_fail(struct verbs_queue *queue, bool device_in_error)
{
	queue->record->device_in_error |= device_in_error;
	queue->record->attached &= device_in_error;
	queue->record->stopping = false;
	enter(queue, VERBS_FAILED);
}

void
verbs_queue_recover(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_queue_record *record = queue->record;
	uint64_t now = rte_get_timer_cycles();
	int error;

	if (VERBS_STATE(queue) != VERBS_FAILED)
		return;
	error = empty(port, queue);
	/* Packets that got through, which on Tx leaves out those that a failure lost. */
	const uint64_t progress = queue->packets - record->counters[VERBS_LOST];

	if (error == 0 && record->last_try_worked &&
	    (progress != record->progress_at_last_try ||
	     now - record->last_try > rte_get_timer_hz()))
		record->tries = 0;
	record->tries++;
	record->last_try_worked = refused(port, queue, "reset", error) == 0 &&
				  record->tries <= RECOVERY_TRIES && bring_up(port, queue) == 0;
	record->last_try = rte_get_timer_cycles();
	record->progress_at_last_try = progress;
	verbs_count(queue, record->last_try_worked ? VERBS_RECOVERIES : VERBS_RECOVERY_FAILURES, 1);
	if (record->last_try_worked) {
		VERBS_LOG(port, queue, INFO, "%s queue %u has recovered", VERBS_QUEUE_NAME(queue));
	} else if (record->tries >= RECOVERY_TRIES) {
		record->tries = RECOVERY_TRIES + 1;
		VERBS_LOG(port, queue, ERR,
			  "%s queue %u still fails after %u recoveries and stays down; call "
			  "rte_eth_dev_reset(), or stop and start the port",
			  VERBS_QUEUE_NAME(queue), RECOVERY_TRIES);
		verbs_events_raise(port, RTE_ETH_EVENT_INTR_RESET);
	}
}

static bool
recovery_is_due(const struct verbs_queue_record *record)
{
	int doublings = (int)record->tries - RECOVERY_TRIES_AT_ONCE;
	uint64_t waited = rte_get_timer_cycles() - record->last_try;

	return doublings < 0 || (record->tries <= RECOVERY_TRIES &&
				 waited >= rte_get_timer_hz() / MS_PER_S << doublings);
}

bool
verbs_queue_attend(struct verbs_queue *queue)
{
	struct verbs_port *port = verbs_port_by_id(queue->port_id);
	struct verbs_request request = {
		.topic = VERBS_ASK_RECOVERY, .queue = queue->index, .direction = queue->direction};
	int saved_errno = errno;

	if (verbs_port_removed(port))
		return false;
	if (VERBS_STATE(queue) == VERBS_RUNNING && (verbs_gate(queue) & VERBS_GATE_EVENT) != 0)
		verbs_queue_fail(queue, false);
	if (VERBS_STATE(queue) != VERBS_FAILED || !recovery_is_due(queue->record))
		return false;
	if (!port->primary) {
		verbs_secondary_ask(port, &request);
	} else if (pthread_mutex_trylock(&port->lock) == 0) {
		verbs_queue_recover(port, queue);
		pthread_mutex_unlock(&port->lock);
	}
	errno = saved_errno;
	return VERBS_IS_OPEN(queue);
}
