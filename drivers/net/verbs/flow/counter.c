/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/age.h"
#include "flow/counter.h"

static RTE_ATOMIC(uint64_t) made;

struct verbs_flow_counter *
verbs_flow_counter_create(void)
{
	struct verbs_flow_counter *counter = calloc(1, sizeof(*counter));

	if (counter != NULL)
		counter->references = 1;
	return counter;
}

void
verbs_flow_counter_put(struct verbs_flow_counter *counter)
{
	if (counter == NULL)
		return;
	counter->references--;
	if (counter->references != 0)
		return;
	if (counter->age != NULL)
		verbs_age_unwatch(counter->age);
	verbs_flow_counter_roll_back(counter, 0);
	free(counter);
}

uint64_t
verbs_count_sources_made(void)
{
	return rte_atomic_load_explicit(&made, rte_memory_order_relaxed);
}

/* The newest come first. */
void
verbs_flow_counter_roll_back(struct verbs_flow_counter *counter, uint64_t sources_made)
{
	while (!SLIST_EMPTY(&counter->sources) &&
	       SLIST_FIRST(&counter->sources)->serial >= sources_made) {
		struct verbs_count_source *source = SLIST_FIRST(&counter->sources);

		SLIST_REMOVE_HEAD(&counter->sources, entry);
		source->kind->destroy(source);
	}
}

struct verbs_count_source *
verbs_flow_counter_source(const struct verbs_flow_counter *counter,
			  const struct verbs_count_source_kind *kind)
{
	struct verbs_count_source *source;

	SLIST_FOREACH(source, &counter->sources, entry) {
		if (source->kind == kind)
			return source;
	}
	return NULL;
}

void
verbs_flow_counter_add_source(struct verbs_flow_counter *counter, struct verbs_count_source *source,
			      const struct verbs_count_source_kind *kind)
{
	source->kind = kind;
	source->serial = rte_atomic_fetch_add_explicit(&made, 1, rte_memory_order_relaxed);
	SLIST_INSERT_HEAD(&counter->sources, source, entry);
}

int
verbs_flow_counter_read(const struct verbs_flow_counter *counter, uint64_t sweep,
			struct verbs_flow_counts *counts)
{
	struct verbs_count_source *source;

	*counts = (struct verbs_flow_counts){0};
	SLIST_FOREACH(source, &counter->sources, entry) {
		const int ret = source->kind->add_to(source, sweep, counts);

		if (ret != 0)
			return ret;
	}
	return 0;
}

int
verbs_flow_counter_query(struct verbs_flow_counter *counter, struct rte_flow_query_count *result)
{
	struct verbs_flow_counts counts;
	const int ret = verbs_flow_counter_read(counter, VERBS_NO_SWEEP, &counts);

	if (ret != 0)
		return ret;
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = counts.packets - counter->at_reset.packets;
	result->bytes = counts.bytes - counter->at_reset.bytes;
	if (result->reset)
		counter->at_reset = counts;
	return 0;
}
