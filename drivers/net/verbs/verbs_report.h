/* SPDX-License-Identifier: BSD-3-Clause */

/* How a queue tells of trouble: a counter, and at most one log line a second for each kind. */

#ifndef VERBS_REPORT_H
#define VERBS_REPORT_H

#include "verbs_queue.h"

/* Counts a completion that was not a success, and keeps its bytes for the dump. */
void verbs_report_completion(struct verbs_queue *queue, enum verbs_counter kind,
			     uint32_t vendor_syndrome, const void *completion, size_t size)
	__rte_cold;

/* Counts a post or a poll that failed with this positive errno. */
void verbs_report_call(struct verbs_queue *queue, const char *verb, int error) __rte_cold;

/* Counts something that happened to one packet. `why` gives the cause and the remedy. */
void verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
	__rte_cold;

#endif
