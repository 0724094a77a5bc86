/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <string.h>

#include <rte_cycles.h>

#include "verbs_log.h"
#include "verbs_report.h"

static_assert(VERBS_COUNTERS <= 64, "logged_in_window has one bit for each counter");

static bool
may_log(struct verbs_queue_record *record, enum verbs_counter kind)
{
	uint64_t now = rte_get_timer_cycles();
	uint64_t bit = UINT64_C(1) << kind;

	if (now >= record->log_window_end) {
		record->log_window_end = now + rte_get_timer_hz();
		record->logged_in_window = 0;
	}
	if ((record->logged_in_window & bit) != 0)
		return false;
	record->logged_in_window |= bit;
	return true;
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
	struct verbs_queue_record *record = queue->record;
	const uint8_t *bytes = completion;

	verbs_count(queue, kind, 1);
	/* A dump may read these at any time. */
	__atomic_store_n(&record->last_error, kind, __ATOMIC_RELAXED);
	for (size_t i = 0; i < VERBS_COMPLETION_SIZE; i++)
		__atomic_store_n(&record->last_error_completion[i], i < size ? bytes[i] : 0,
				 __ATOMIC_RELAXED);
	if (may_log(record, kind))
		VERBS_LOG(completion, ERR, "port %u %s queue %u: %s, vendor syndrome 0x%02x%s",
			  queue->port_id, verbs_direction_name(queue->direction), queue->index,
			  verbs_counter_info[kind].description, vendor_syndrome,
			  advice(queue, kind));
}

void
verbs_report_call(struct verbs_queue *queue, const char *verb, int error)
{
	verbs_count(queue, VERBS_ERROR_INCONSISTENT, 1);
	if (may_log(queue->record, VERBS_ERROR_INCONSISTENT))
		VERBS_LOG(completion, ERR,
			  "port %u: cannot %s %s queue %u (%s); it will be rebuilt", queue->port_id,
			  verb, verbs_direction_name(queue->direction), queue->index,
			  strerror(error));
}

void
verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
{
	verbs_count(queue, kind, 1);
	if (may_log(queue->record, kind))
		verbs_log(kind == VERBS_MALFORMED || kind == VERBS_OVERSIZE ? verbs_log_queue
									    : verbs_log_memory,
			  RTE_LOG_WARNING, "port %u %s queue %u: %s", queue->port_id,
			  verbs_direction_name(queue->direction), queue->index, why);
}
