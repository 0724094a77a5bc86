/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <stdlib.h>

#include <rte_cycles.h>

#include "device/log.h"
#include "device/port.h"
#include "queue/report.h"

static_assert(VERBS_COUNTERS <= 64, "logged_in_window has one bit for each counter");

/* Counts it, and returns whether to log it. */
static bool
count(struct verbs_queue *queue, enum verbs_counter kind)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	const uint64_t now = rte_get_timer_cycles();

	verbs_count(queue, kind, 1);
	if (now >= ctrl->log_window_end) {
		ctrl->log_window_end = now + rte_get_timer_hz();
		ctrl->logged_in_window = 0;
	}
	if ((ctrl->logged_in_window & RTE_BIT64(kind)) != 0)
		return false;
	ctrl->logged_in_window |= RTE_BIT64(kind);
	return true;
}

/* Verbs tells only whether a port needs an inline header. 58 bytes hold a tag and IPv6. */
static const char *
inline_advice(const struct verbs_port_shared *shared)
{
	if (shared->args.link == VERBS_LINK_UD)
		return "";
	if (shared->args.rings == VERBS_RINGS_VERBS)
		return "; if every send fails, try rings=direct with inline_header=58";
	if (shared->caps.inline_header == 0)
		return "; if every send fails, try inline_header=18";
	if (shared->caps.inline_header < 58)
		return "; if every send fails, try inline_header=58";
	return "; if every send fails, try inline_header=128";
}

static const char *
advice(const struct verbs_queue *queue, enum verbs_counter kind)
{
	if (kind == VERBS_ERROR_LOCAL_LENGTH && queue->direction == VERBS_RX)
		return "; a frame was longer than the buffers: use larger mbufs, or raise the MTU "
		       "with the SCATTER offload";
	if (kind == VERBS_ERROR_LOCAL_PROTECTION)
		return "; check that no memory was freed or unmapped while the queue used it";
	if (kind == VERBS_ERROR_LOCAL_QP_OPERATION && queue->direction == VERBS_TX)
		return inline_advice(verbs_port_by_id(queue->port_id)->shared);
	return "";
}

/* A dump may read these at any time. */
static void
keep_for_dump(struct verbs_queue_ctrl *ctrl, const struct verbs_failure *failure)
{
	uint8_t bytes[VERBS_COMPLETION_SIZE] = {0};

	memcpy(bytes, failure->completion, RTE_MIN(failure->size, sizeof(bytes)));
	rte_atomic_store_explicit(&ctrl->last_error, failure->kind, rte_memory_order_relaxed);
	for (size_t i = 0; i < sizeof(bytes); i++)
		rte_atomic_store_explicit(&ctrl->last_error_completion[i], bytes[i],
					  rte_memory_order_relaxed);
}

void
verbs_report_completion(struct verbs_queue *queue, const struct verbs_failure *failure)
{
	const enum verbs_counter kind = failure->kind;
	const uint32_t syndrome = verbs_is_error_status(kind) ? failure->vendor_syndrome : 0;

	keep_for_dump(queue->ctrl, failure);
	if (count(queue, kind))
		verbs_error(VERBS_LOG_COMPLETION, NULL,
			    "port %u %s queue %u: %s, vendor syndrome 0x%02x%s", queue->port_id,
			    verbs_direction_name(queue->direction), queue->index,
			    verbs_counter_info[kind].description, syndrome, advice(queue, kind));
}

void
verbs_report_call(struct verbs_queue *queue, const char *verb, int error)
{
	queue->ctrl->attached = false;
	/* Emptying a failed queue polls it again and again. */
	if (verbs_queue_state(queue) == VERBS_FAILED)
		return;
	if (count(queue, VERBS_ERROR_INCONSISTENT))
		verbs_error(VERBS_LOG_COMPLETION, NULL,
			    "port %u: cannot %s %s queue %u (%s); it will be rebuilt",
			    queue->port_id, verb, verbs_direction_name(queue->direction),
			    queue->index, strerror(abs(error)));
	/* On Tx, the packets that this loses are counted as errors one by one. */
	if (queue->direction == VERBS_RX)
		verbs_count(queue, VERBS_ERRORS, 1);
	verbs_queue_fail(queue, false);
}

void
verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
{
	enum verbs_log_topic topic = VERBS_LOG_MEMORY;

	if (kind == VERBS_MALFORMED || kind == VERBS_OVERSIZE)
		topic = VERBS_LOG_QUEUE;
	if (count(queue, kind))
		verbs_log(topic, RTE_LOG_WARNING, NULL, "port %u %s queue %u: %s", queue->port_id,
			  verbs_direction_name(queue->direction), queue->index, why);
}
