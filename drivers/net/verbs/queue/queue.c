/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves between a queue's states, which queue.h lays out. */

#include <rte_cycles.h>

#include "device/log.h"
#include "device/mp.h"
#include "queue/obj.h"
#include "queue/queue_set.h"

/* The first tries follow at once; then the pause doubles from 1 ms, to 128 ms before the last. */
#define RECOVERY_TRIES 10
#define RECOVERY_TRIES_AT_ONCE 2
/* As a count of tries: no burst is to try again. */
#define GIVEN_UP (RECOVERY_TRIES + 1)

static void
enter(struct verbs_queue *queue, enum verbs_queue_state state)
{
	uint8_t *ethdev_state = verbs_ethdev_queue_state(queue);
	uint8_t visible = RTE_ETH_QUEUE_STATE_STARTED;

	if (state == VERBS_STOPPED)
		visible = RTE_ETH_QUEUE_STATE_STOPPED;
	/* A recovery changes nothing here, and so must not write while another thread reads. */
	if (*ethdev_state != visible && *ethdev_state != RTE_ETH_QUEUE_STATE_HAIRPIN)
		*ethdev_state = visible;

	rte_atomic_store_explicit(&queue->ctrl->state, state, rte_memory_order_release);
	if (state == VERBS_RUNNING)
		verbs_queue_clear_flags(queue, VERBS_QUEUE_HALTED);
	else
		verbs_queue_set_flags(queue, VERBS_QUEUE_HALTED);
}

static void
log_refusal(const struct verbs_port *port, const struct verbs_queue *queue, const char *verb,
	    int error)
{
	char what[64];

	snprintf(what, sizeof(what), "%s %s queue %u", verb, verbs_direction_name(queue->direction),
		 queue->index);
	verbs_log_cannot(VERBS_LOG_QUEUE, port->name, what, error);
}

/* Reads the completions of each queue, and takes those that have become empty off the list. */
static void
drain_each(const struct verbs_port *port, struct verbs_queue **queues, unsigned int *count)
{
	unsigned int left = 0;

	for (unsigned int i = 0; i < *count; i++) {
		if (!verbs_queue_path(port, queues[i])->ops->drain(queues[i]))
			queues[left++] = queues[i];
	}
	*count = left;
}

/* All of them have one deadline. Leaves those on the list that have not become empty by then. */
static void
drain_until_deadline(const struct verbs_port *port, struct verbs_queue **queues,
		     unsigned int *count)
{
	uint64_t patience = rte_get_timer_hz() / US_PER_S * port->shared->args.drain_us;
	uint64_t deadline = rte_get_timer_cycles() + patience;
	bool last_look = false;

	drain_each(port, queues, count);
	while (*count != 0 && !last_look) {
		last_look = verbs_port_removed(port) || rte_get_timer_cycles() >= deadline;
		if (!last_look)
			rte_delay_us_sleep(1);
		drain_each(port, queues, count);
	}
}

/* Keeps bursts away. Returns whether it is a healthy Tx queue, whose packets are to leave. */
static bool
halt(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;
	const bool healthy = verbs_queue_state(queue) == VERBS_RUNNING;

	verbs_queue_set_flags(queue, VERBS_QUEUE_HALTED);
	queue->ctrl->stopping = healthy;

	/* An error may be waiting here, and firmware must be told the true state. */
	path->drain(queue);
	if (queue->direction != VERBS_TX || !healthy || queue->ctrl->device_in_error)
		return false;
	if (path->request_completion != NULL)
		path->request_completion(queue);
	return true;
}

/*
 * Lets accepted packets leave, and has the device give back the rest. The queues take each step
 * together, so that many wait no longer than one. `waiting` has room for them all.
 */
static void
flush(const struct verbs_port *port, struct verbs_queue *const *queues, unsigned int count,
      struct verbs_queue **waiting)
{
	unsigned int waiting_count = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (!queues[i]->ctrl->in_reset && halt(port, queues[i]))
			waiting[waiting_count++] = queues[i];
	}
	drain_until_deadline(port, waiting, &waiting_count);

	waiting_count = 0;
	for (unsigned int i = 0; i < count; i++) {
		struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queues[i]);
		struct verbs_queue_ctrl *ctrl = queues[i]->ctrl;

		if (ctrl->in_reset)
			continue;
		if (!ctrl->device_in_error && obj->ops->flush(obj) == 0)
			ctrl->device_in_error = true;
		waiting[waiting_count++] = queues[i];
	}
	drain_until_deadline(port, waiting, &waiting_count);
	for (unsigned int i = 0; i < waiting_count; i++)
		verbs_count(waiting[i], VERBS_DRAIN_TIMEOUTS, 1);
}

/* Brings a flushed queue to RESET and takes every mbuf back. Does not log. */
static int
reset(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;
	struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	int ret;

	if (ctrl->in_reset)
		return 0;
	ret = obj->ops->reset(obj, ctrl->device_in_error);
	if (ret != 0)
		return ret;

	/* Nothing more is written after a reset, so this leaves the CQ empty for the next start. */
	path->drain(queue);
	path->reclaim(queue);
	ctrl->device_in_error = false;
	ctrl->in_reset = true;
	return 0;
}

static int
empty(const struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_queue *waiting;

	flush(port, &queue, 1, &waiting);
	return reset(port, queue);
}

/* -EINPROGRESS if it takes further calls. */
static int
bring_up(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	struct verbs_queue_obj *obj;
	int ret;

	/* A dead CQ cannot be reset, so the queue gets new objects. */
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_DEAD) != 0) {
		ctrl->attached = false;
		verbs_queue_clear_flags(queue, VERBS_QUEUE_DEAD);
	}
	ret = verbs_queue_obj_provide(port, queue->direction, queue->index);
	if (ret != 0)
		return ret;

	obj = verbs_queue_obj_of(port, queue);
	ret = obj->ops->ready(obj, ctrl->offloads);
	/* The kernel forgets a limit whenever the queue leaves the ready state. */
	if (ret == 0 && ctrl->rate_limit != 0)
		ret = obj->ops->limit_rate(obj, ctrl->rate_limit);
	if (ret != 0) {
		/* It may have stopped halfway; new objects are in a known state. */
		ctrl->attached = false;
		log_refusal(port, queue, "start", ret);
		return ret;
	}
	ctrl->in_reset = false;
	ctrl->stopping = false;
	if (path->start != NULL)
		path->start(queue);
	enter(queue, VERBS_RUNNING);
	return 0;
}

int
verbs_queue_start(struct verbs_port *port, struct verbs_queue *queue)
{
	int ret;

	if (verbs_queue_state(queue) == VERBS_RUNNING)
		return 0;
	queue->ctrl->tries = 0;
	ret = verbs_queue_stop(port, queue);
	if (ret != 0)
		return ret;
	do {
		ret = bring_up(port, queue);
	} while (ret == -EINPROGRESS);
	return ret;
}

int
verbs_queue_limit_rate(struct verbs_port *port, struct verbs_queue *queue, uint32_t kbps)
{
	struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);

	if (verbs_queue_state(queue) == VERBS_RUNNING) {
		const int ret = obj->ops->limit_rate(obj, kbps);

		if (ret != 0) {
			log_refusal(port, queue, "limit the rate of", ret);
			return ret;
		}
	} else if (queue->ctrl->rate_limit != 0) {
		/* The old object still names the rate that the kernel has forgotten. */
		queue->ctrl->attached = false;
	}
	queue->ctrl->rate_limit = kbps;
	return 0;
}

/* `ret` is what the reset returned. */
static int
end_stop(const struct verbs_port *port, struct verbs_queue *queue, int ret)
{
	if (ret == 0) {
		enter(queue, VERBS_STOPPED);
		return 0;
	}

	/* To ethdev it is still started, so the next burst makes it run again. */
	enter(queue, VERBS_FAILED);
	if (verbs_port_removed(port))
		return -EIO;
	log_refusal(port, queue, "stop", ret);
	return ret;
}

int
verbs_queue_stop(struct verbs_port *port, struct verbs_queue *queue)
{
	return end_stop(port, queue, empty(port, queue));
}

void
verbs_queue_stop_all(struct verbs_port *port)
{
	struct verbs_queue *queues[VERBS_DIRECTIONS * VERBS_MAX_QUEUES];
	struct verbs_queue *waiting[RTE_DIM(queues)];
	unsigned int count = 0;

	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		struct verbs_queue *queue;

		VERBS_FOREACH_QUEUE(queue, port, direction)
			queues[count++] = queue;
	}
	flush(port, queues, count, waiting);
	for (unsigned int i = 0; i < count; i++) {
		/* The port stops in any case, so no burst may bring a queue back. */
		if (end_stop(port, queues[i], reset(port, queues[i])) != 0)
			queues[i]->ctrl->tries = GIVEN_UP;
	}
}

void
verbs_queue_objects_gone(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;

	if (!ctrl->in_reset)
		verbs_queue_path(port, queue)->ops->reclaim(queue);
	ctrl->in_reset = true;
	ctrl->attached = false;
	ctrl->device_in_error = false;
	enter(queue, VERBS_STOPPED);
}

void
verbs_queue_fail(struct verbs_queue *queue, bool device_in_error)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;

	if (device_in_error)
		ctrl->device_in_error = true;
	else
		ctrl->attached = false;
	ctrl->stopping = false;
	enter(queue, VERBS_FAILED);
}

/* The packets that got through, which on Tx leaves out those that a failure lost. */
static uint64_t
progress_of(const struct verbs_queue *queue)
{
	return verbs_counter_read(&queue->packets) -
	       verbs_counter_read(&queue->ctrl->counters[VERBS_LOST]);
}

/* Whether the last recovery held: the queue moved a packet since, or was quiet for a second. */
static bool
last_recovery_held(const struct verbs_queue *queue, uint64_t now)
{
	const struct verbs_queue_ctrl *ctrl = queue->ctrl;

	if (!ctrl->last_try_worked)
		return false;
	return progress_of(queue) != ctrl->progress_at_last_try ||
	       now - ctrl->last_try > rte_get_timer_hz();
}

/* -EINPROGRESS if the next call is to go on with this try. */
static int
restart(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	const uint64_t now = rte_get_timer_cycles();
	int ret = empty(port, queue);

	if (ret == 0 && last_recovery_held(queue, now))
		ctrl->tries = 0;
	ctrl->tries++;
	ctrl->progress_at_last_try = progress_of(queue);
	if (ret != 0) {
		log_refusal(port, queue, "reset", ret);
		return ret;
	}
	if (ctrl->tries > RECOVERY_TRIES)
		return -EIO;
	ret = bring_up(port, queue);
	if (ret == -EINPROGRESS)
		ctrl->tries--;
	return ret;
}

void
verbs_queue_recover(struct verbs_port *port, struct verbs_queue *queue)
{
	const char *direction = verbs_direction_name(queue->direction);
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	int ret;

	if (verbs_queue_state(queue) != VERBS_FAILED)
		return;
	ret = restart(port, queue);
	if (ret == -EINPROGRESS)
		return;
	ctrl->last_try_worked = ret == 0;
	ctrl->last_try = rte_get_timer_cycles();
	if (ctrl->last_try_worked) {
		verbs_count(queue, VERBS_RECOVERIES, 1);
		verbs_log(VERBS_LOG_QUEUE, RTE_LOG_INFO, port->name, "%s queue %u has recovered",
			  direction, queue->index);
		return;
	}

	verbs_count(queue, VERBS_RECOVERY_FAILURES, 1);
	if (ctrl->tries >= RECOVERY_TRIES) {
		ctrl->tries = GIVEN_UP;
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "%s queue %u still fails after %u recoveries and stays down; call "
			    "rte_eth_dev_reset(), or stop and start the port",
			    direction, queue->index, RECOVERY_TRIES);
		verbs_port_raise(port, RTE_ETH_EVENT_INTR_RESET);
	}
}

static bool
recovery_is_due(const struct verbs_queue_ctrl *ctrl)
{
	const uint64_t millisecond = rte_get_timer_hz() / MS_PER_S;
	uint64_t pause;

	if (ctrl->tries < RECOVERY_TRIES_AT_ONCE)
		return true;
	if (ctrl->tries >= GIVEN_UP)
		return false;
	pause = millisecond << (ctrl->tries - RECOVERY_TRIES_AT_ONCE);
	return rte_get_timer_cycles() - ctrl->last_try >= pause;
}

void
verbs_queue_ask_for_recovery(uint16_t port_id, enum verbs_direction direction, uint16_t index)
{
	struct verbs_mp_request request = {
		.topic = VERBS_MP_RECOVER_QUEUE,
		.port_id = port_id,
		.queue = index,
		.direction = direction,
	};

	verbs_mp_ask(&request);
}

bool
verbs_queue_wants_recovery(struct verbs_queue *queue)
{
	if (verbs_queue_state(queue) == VERBS_RUNNING &&
	    (verbs_queue_flags(queue) & VERBS_QUEUE_DEAD) != 0)
		verbs_queue_fail(queue, false);
	return verbs_queue_state(queue) == VERBS_FAILED && recovery_is_due(queue->ctrl);
}

bool
verbs_queue_try_recovery(struct verbs_queue *queue)
{
	struct verbs_port *port = verbs_port_by_id(queue->port_id);
	const int saved_errno = errno;

	if (verbs_port_removed(port) || !verbs_queue_wants_recovery(queue))
		return false;

	if (!port->primary) {
		verbs_queue_ask_for_recovery(queue->port_id, queue->direction, queue->index);
	} else if (pthread_mutex_trylock(&port->lock) == 0) {
		verbs_queue_recover(port, queue);
		pthread_mutex_unlock(&port->lock);
	}
	errno = saved_errno;
	return !verbs_queue_is_blocked(queue);
}
