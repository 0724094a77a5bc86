/* SPDX-License-Identifier: BSD-3-Clause */

/* How a queue tells of trouble: a counter, and at most one log line a second for each kind. */

#include "verbs_control.h"

static_assert(VERBS_COUNTERS <= 64, "logged_in_window has one bit for each counter");

/* Counts it, and returns whether to log it. */
static bool
count(struct verbs_queue *queue, enum verbs_counter kind)
{
	struct verbs_queue_record *record = queue->record;
	uint64_t now = rte_get_timer_cycles();
	uint64_t logged = now < record->log_window_end ? record->logged_in_window : 0;

	verbs_count(queue, kind, 1);
	if (logged == 0)
		record->log_window_end = now + rte_get_timer_hz();
	record->logged_in_window = logged | RTE_BIT64(kind);
	return record->logged_in_window != logged;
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
		return "; if every send fails, try inline_header=18";
	return "";
}

void
verbs_report_completion(struct verbs_queue *queue, enum verbs_counter kind,
			uint32_t vendor_syndrome, const void *completion, size_t size)
{
	/* A dump may read these at any time. */
	VERBS_WRITE(queue->record->last_error, kind);
	for (size_t i = 0; i < VERBS_COMPLETION_SIZE; i++)
		VERBS_WRITE(queue->record->last_error_completion[i],
			    i < size ? ((const uint8_t *)completion)[i] : 0);
	if (count(queue, kind))
		verbs_log(verbs_log_completion, RTE_LOG_ERR,
			  "port %u %s queue %u: %s, vendor syndrome 0x%02x%s", queue->port_id,
			  VERBS_QUEUE_NAME(queue), verbs_counter_info[kind].description,
			  VERBS_IS_ERROR_STATUS(kind) ? vendor_syndrome : 0, advice(queue, kind));
}

void
verbs_report_call(struct verbs_queue *queue, const char *verb, int error)
{
	queue->record->attached = false;
	/* Emptying a failed queue polls it again and again. */
	if (VERBS_STATE(queue) == VERBS_FAILED)
		return;
	if (count(queue, VERBS_ERROR_INCONSISTENT))
		verbs_log(verbs_log_completion, RTE_LOG_ERR,
			  "port %u: cannot %s %s queue %u (%s); it will be rebuilt", queue->port_id,
			  verb, VERBS_QUEUE_NAME(queue), strerror(abs(error)));
	verbs_count(queue, VERBS_ERRORS, queue->direction == VERBS_RX);
	verbs_queue_fail(queue, false);
}

void
verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
{
	bool of_memory = kind != VERBS_MALFORMED && kind != VERBS_OVERSIZE;

	if (count(queue, kind))
		verbs_log(of_memory ? verbs_log_memory : verbs_log_queue, RTE_LOG_WARNING,
			  "port %u %s queue %u: %s", queue->port_id, VERBS_QUEUE_NAME(queue), why);
}
