/* SPDX-License-Identifier: BSD-3-Clause */

/* How a queue tells of trouble: a counter, and at most one log line a second for each kind. */

#ifndef VERBS_QUEUE_REPORT_H
#define VERBS_QUEUE_REPORT_H

#include "queue/queue.h"

/* A completion that was not the success that its queue expected. */
struct verbs_failure {
	enum verbs_counter kind;
	uint32_t vendor_syndrome;
	const void *completion; /* its bytes, for the dump */
	size_t size;
};

void verbs_report_completion(struct verbs_queue *queue, const struct verbs_failure *failure)
	__rte_cold;

/* A post or a poll failed with this errno, and so does the queue. */
void verbs_report_call(struct verbs_queue *queue, const char *verb, int error) __rte_cold;

/* Counts something that happened to one packet. `why` gives the cause and the remedy. */
void verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
	__rte_cold;

#endif
