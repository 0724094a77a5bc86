/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What rules count in. The device has another kind of counter for each way of installing a rule, so
 * one of these is the sum of its *sources*, which the engines add as they need them.
 */

#ifndef VERBS_FLOW_COUNTER_H
#define VERBS_FLOW_COUNTER_H

#include <sys/queue.h>

#include <rte_flow.h>

struct verbs_flow_counts {
	uint64_t packets;
	uint64_t bytes;
};

/* A *sweep* reads many counters, and those with the same number may share one device call. */
#define VERBS_NO_SWEEP 0

struct verbs_count_source;

struct verbs_count_source_kind {
	/* Adds what the source has counted. Returns a negative errno. */
	int (*add_to)(struct verbs_count_source *source, uint64_t sweep,
		      struct verbs_flow_counts *counts);
	void (*destroy)(struct verbs_count_source *source);
};

struct verbs_count_source {
	SLIST_ENTRY(verbs_count_source) entry;
	const struct verbs_count_source_kind *kind;
	uint64_t serial; /* it is greater for each new one */
};

struct verbs_flow_counter {
	SLIST_HEAD(, verbs_count_source) sources;
	struct verbs_flow_counts at_reset;
	struct verbs_flow_age *age; /* see age.h; NULL unless it is watched */
	uint32_t references;
	bool can_be_queried; /* a count action asked for it, and not only an age action */
};

/* It starts with one reference. NULL if there is no memory. */
struct verbs_flow_counter *verbs_flow_counter_create(void);
void verbs_flow_counter_put(struct verbs_flow_counter *counter);

/* NULL if it has none of this kind. */
struct verbs_count_source *verbs_flow_counter_source(const struct verbs_flow_counter *counter,
						     const struct verbs_count_source_kind *kind);
void verbs_flow_counter_add_source(struct verbs_flow_counter *counter,
				   struct verbs_count_source *source,
				   const struct verbs_count_source_kind *kind);

/* A change that fails takes the sources that it added along. It notes this before it begins. */
uint64_t verbs_count_sources_made(void);
void verbs_flow_counter_roll_back(struct verbs_flow_counter *counter, uint64_t sources_made);

/* What it has counted since it was created. These return a negative errno. */
int verbs_flow_counter_read(const struct verbs_flow_counter *counter, uint64_t sweep,
			    struct verbs_flow_counts *counts);
int verbs_flow_counter_query(struct verbs_flow_counter *counter,
			     struct rte_flow_query_count *result);

#endif
