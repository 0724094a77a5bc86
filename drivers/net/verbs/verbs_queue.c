/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves between a queue's states, which verbs_queue.h lays out. */

#include <rte_cycles.h>
#include <rte_pause.h>

#include "verbs_events.h"
#include "verbs_log.h"
#include "verbs_port.h"
#include "verbs_secondary.h"
#include "verbs_slot.h"

/* The first tries follow at once; then the pause doubles from 1 ms, to 128 ms before the last. */
#define RECOVERY_TRIES 10
#define RECOVERY_TRIES_AT_ONCE 2

static void
enter(struct verbs_queue *queue, enum verbs_queue_state state)
{
	struct rte_eth_dev_data *data = rte_eth_devices[queue->port_id].data;
	uint8_t *states =
		queue->direction == VERBS_RX ? data->rx_queue_state : data->tx_queue_state;
	uint8_t visible =
		state == VERBS_STOPPED ? RTE_ETH_QUEUE_STATE_STOPPED : RTE_ETH_QUEUE_STATE_STARTED;

	if (states[queue->index] != visible)
		states[queue->index] = visible;
	__atomic_store_n(&queue->record->state, state, __ATOMIC_RELEASE);
	verbs_gate_set(queue, VERBS_GATE_HALTED, state != VERBS_RUNNING);
}

static int
refused(const struct verbs_port *port, const struct verbs_queue *queue, const char *verb, int error)
{
	char what[64];

	snprintf(what, sizeof(what), "%s %s queue %u", verb, verbs_direction_name(queue->direction),
		 queue->index);
	return verbs_refused(verbs_log_queue, port->name, what, error);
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
	const struct verbs_link_ops *link = port->link->ops[queue->direction];
	struct verbs_queue_record *record = queue->record;
	struct verbs_slot *slot = verbs_slot_of(port, queue);
	bool healthy = verbs_queue_state(queue) == VERBS_RUNNING;
	int error;

	verbs_gate_set(queue, VERBS_GATE_HALTED, true);
	record->stopping = healthy;
	/* An error may be waiting here, and firmware must be told the true state. */
	rings->drain(queue);
	if (healthy && !record->device_in_error && rings->finish != NULL) {
		rings->finish(queue);
		drain_until_deadline(port, queue);
	}
	if (link->flush(slot, record->device_in_error) == 0)
		record->device_in_error = true;
	if (!drain_until_deadline(port, queue))
		verbs_count(queue, VERBS_DRAIN_TIMEOUTS, 1);
	error = link->reset(slot, record->device_in_error);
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
	const struct verbs_link_ops *link = port->link->ops[queue->direction];
	struct verbs_queue_record *record = queue->record;
	int error;

	/* A dead CQ cannot be reset, so the queue gets new objects. */
	if ((verbs_gate(queue) & VERBS_GATE_EVENT) != 0) {
		record->attached = false;
		verbs_gate_set(queue, VERBS_GATE_EVENT, false);
	}
	if (!record->attached) {
		int ret = verbs_slot_build(port, queue->direction, queue->index);

		if (ret != 0)
			return ret;
	}
	error = link->ready(port, verbs_slot_of(port, queue), record->offloads);
	if (error != 0) {
		/* It may have stopped halfway; new objects are in a known state. */
		record->attached = false;
		return refused(port, queue, "start", error);
	}
	record->in_reset = false;
	record->stopping = false;
	verbs_ring_ops_of(port, queue)->prime(queue);
	enter(queue, VERBS_RUNNING);
	return 0;
}

int
verbs_queue_start(struct verbs_port *port, struct verbs_queue *queue)
{
	int ret;

	if (verbs_queue_state(queue) == VERBS_RUNNING)
		return 0;
	ret = verbs_queue_stop(port, queue);
	if (ret != 0)
		return ret;
	queue->record->tries = 0;
	return bring_up(port, queue);
}

int
verbs_queue_stop(struct verbs_port *port, struct verbs_queue *queue)
{
	int error = queue->record->in_reset ? 0 : empty(port, queue);

	if (error == 0) {
		enter(queue, VERBS_STOPPED);
		return 0;
	}
	/* The application wants it stopped, so a burst must not bring it back. */
	queue->record->tries = RECOVERY_TRIES + 1;
	enter(queue, VERBS_FAILED);
	return verbs_port_removed(port) ? -EIO : refused(port, queue, "stop", error);
}

void
verbs_queue_destroyed(struct verbs_port *port, struct verbs_queue *queue)
{
	if (!queue->record->in_reset)
		verbs_ring_ops_of(port, queue)->reclaim(queue);
	queue->record->in_reset = true;
	queue->record->attached = false;
	queue->record->device_in_error = false;
	enter(queue, VERBS_STOPPED);
}

void
verbs_queue_fail(struct verbs_queue *queue, bool device_in_error)
{
	queue->record->device_in_error |= device_in_error;
	queue->record->stopping = false;
	enter(queue, VERBS_FAILED);
}

/* Packets that got through, which on Tx leaves out those that a failure lost. */
static uint64_t
progress(const struct verbs_queue *queue)
{
	return queue->packets - queue->record->counters[VERBS_LOST];
}

void
verbs_queue_recover(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_queue_record *record = queue->record;
	uint64_t now = rte_get_timer_cycles();
	int error;

	if (verbs_queue_state(queue) != VERBS_FAILED)
		return;
	error = record->in_reset ? 0 : empty(port, queue);
	if (error == 0 &&
	    (progress(queue) != record->progress_at_last_try ||
	     now - record->last_try > rte_get_timer_hz()) &&
	    record->last_try_worked)
		record->tries = 0;
	record->tries++;
	if (error != 0)
		refused(port, queue, "reset", error);
	else if (record->tries <= RECOVERY_TRIES)
		error = -bring_up(port, queue);
	else
		error = EIO;
	record->last_try = rte_get_timer_cycles();
	record->last_try_worked = error == 0;
	record->progress_at_last_try = progress(queue);
	verbs_count(queue, error == 0 ? VERBS_RECOVERIES : VERBS_RECOVERY_FAILURES, 1);
	if (error == 0) {
		VERBS_LOG(queue, INFO, "%s: %s queue %u has recovered", port->name,
			  verbs_direction_name(queue->direction), queue->index);
	} else if (record->tries >= RECOVERY_TRIES) {
		record->tries = RECOVERY_TRIES + 1;
		VERBS_LOG(queue, ERR,
			  "%s: %s queue %u still fails after %u recoveries and stays down; call "
			  "rte_eth_dev_reset(), or stop and start the port",
			  port->name, verbs_direction_name(queue->direction), queue->index,
			  RECOVERY_TRIES);
		verbs_events_raise(port, RTE_ETH_EVENT_INTR_RESET);
	}
}

static bool
recovery_is_due(const struct verbs_queue_record *record)
{
	uint64_t pause;

	if (record->tries < RECOVERY_TRIES_AT_ONCE)
		return true;
	if (record->tries > RECOVERY_TRIES)
		return false;
	pause = rte_get_timer_hz() / MS_PER_S << (record->tries - RECOVERY_TRIES_AT_ONCE);
	return rte_get_timer_cycles() - record->last_try >= pause;
}

bool
verbs_queue_attend(struct verbs_queue *queue)
{
	struct verbs_port *port = verbs_port_by_id(queue->port_id);
	int saved_errno = errno;

	if (verbs_queue_state(queue) == VERBS_STOPPED || verbs_port_removed(port))
		return false;
	if (verbs_queue_state(queue) == VERBS_RUNNING) {
		if ((verbs_gate(queue) & VERBS_GATE_EVENT) == 0)
			return false;
		verbs_queue_fail(queue, false);
	}
	if (!recovery_is_due(queue->record))
		return false;
	if (!port->primary) {
		verbs_secondary_ask_recovery(port, queue);
	} else if (pthread_mutex_trylock(&port->lock) == 0) {
		verbs_queue_recover(port, queue);
		pthread_mutex_unlock(&port->lock);
	}
	errno = saved_errno;
	return (verbs_gate(queue) & VERBS_GATE_CLOSED) == 0;
}
