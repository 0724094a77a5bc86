/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/destroy.h"
#include "device/log.h"
#include "flow/verbs/kernel_flow.h"
#include "flow/verbs/specs.h"

enum counter_index {
	COUNTER_PACKETS,
	COUNTER_BYTES,
	COUNTER_INDICES
};

struct verbs_flow_counter {
	SLIST_ENTRY(verbs_flow_counter) refused_entry;
	unsigned int references;
	struct ibv_counters *counters;
};

static int
create_counters(const struct verbs_port *port, struct ibv_counters **counters)
{
	struct ibv_counter_attach_attr packets = {
		.counter_desc = IBV_COUNTER_PACKETS,
		.index = COUNTER_PACKETS,
	};
	struct ibv_counter_attach_attr bytes = {
		.counter_desc = IBV_COUNTER_BYTES,
		.index = COUNTER_BYTES,
	};
	struct ibv_counters_init_attr attr = {0};
	int ret;

	*counters = ibv_create_counters(port->device->context, &attr);
	if (*counters == NULL)
		return verbs_errno();
	ret = ibv_attach_counters_point_flow(*counters, &packets, NULL);
	if (ret == 0)
		ret = ibv_attach_counters_point_flow(*counters, &bytes, NULL);
	return verbs_negative(ret);
}

int
verbs_flow_counter_create(struct verbs_kernel_flows *all, struct verbs_flow_counter **created)
{
	struct verbs_flow_counter *counter = calloc(1, sizeof(*counter));
	int ret;

	if (counter == NULL)
		return -ENOMEM;
	counter->references = 1;
	ret = create_counters(all->hash_queues.port, &counter->counters);
	if (ret != 0) {
		verbs_flow_counter_put(all, counter);
		return ret;
	}
	*created = counter;
	return 0;
}

static void
destroy_counter(struct verbs_kernel_flows *all, struct verbs_flow_counter *counter, bool last_try)
{
	verbs_destroy_counters(&counter->counters);
	if (counter->counters == NULL || last_try)
		free(counter);
	else
		SLIST_INSERT_HEAD(&all->refused_counters, counter, refused_entry);
}

static void
destroy_refused_counters(struct verbs_kernel_flows *all, bool last_try)
{
	struct verbs_flow_counter *counter = SLIST_FIRST(&all->refused_counters);

	SLIST_INIT(&all->refused_counters);
	while (counter != NULL) {
		struct verbs_flow_counter *next = SLIST_NEXT(counter, refused_entry);

		destroy_counter(all, counter, last_try);
		counter = next;
	}
}

void
verbs_flow_counter_put(struct verbs_kernel_flows *all, struct verbs_flow_counter *counter)
{
	if (counter == NULL)
		return;
	counter->references--;
	if (counter->references == 0)
		destroy_counter(all, counter, false);
}

int
verbs_flow_counter_add_to(const struct verbs_flow_counter *counter,
			  struct verbs_flow_counts *counts)
{
	uint64_t values[COUNTER_INDICES] = {0};
	const int ret = ibv_read_counters(counter->counters, values, RTE_DIM(values), 0);

	if (ret != 0)
		return verbs_negative(ret);
	counts->packets += values[COUNTER_PACKETS];
	counts->bytes += values[COUNTER_BYTES];
	return 0;
}

static int
put_in(const struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	struct verbs_flow_request request;

	verbs_flow_write_specs(&request, flow->handle->rule, &flow->variant.match,
			       flow->counter != NULL ? flow->counter->counters : NULL);
	request.attr.priority = flow->priority;
	request.attr.port = all->hash_queues.port->shared->location.port;
	flow->flow = ibv_create_flow(verbs_hash_queue_qp(flow->user.hash_queue), &request.attr);
	if (flow->flow == NULL)
		return verbs_errno();
	return 0;
}

int
verbs_kernel_flow_restore(const struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	int ret;

	if (flow->flow != NULL)
		return 0;
	ret = put_in(all, flow);
	if (ret != 0)
		verbs_error(VERBS_LOG_FLOW, all->hash_queues.port->name,
			    "a change failed, and a rule cannot be put back as it was (%s); repeat "
			    "the change, or stop and start the port",
			    strerror(-ret));
	return ret;
}

int
verbs_kernel_flow_withdraw(struct verbs_kernel_flow *flow)
{
	return verbs_destroy_flow(&flow->flow);
}

static void
release(struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	verbs_hash_queue_put(&all->hash_queues, &flow->user);
	verbs_flow_counter_put(all, flow->counter);
	free(flow);
}

int
verbs_kernel_flow_create(struct verbs_kernel_flows *all, const struct verbs_kernel_flow *model,
			 struct verbs_kernel_flow **created)
{
	const struct verbs_flow_rule *rule = model->handle->rule;
	struct verbs_kernel_flow *flow = calloc(1, sizeof(*flow));
	int ret;

	if (flow == NULL)
		return -ENOMEM;
	ret = verbs_hash_queue_get(&all->hash_queues, verbs_flow_rss_of(rule),
				   model->variant.hash_fields,
				   rule->match.outer.tunnel != VERBS_NO_TUNNEL, &flow->user);
	if (ret != 0) {
		free(flow);
		return ret;
	}
	flow->handle = model->handle;
	flow->variant = model->variant;
	flow->priority = model->priority;
	flow->counter = model->counter;
	if (flow->counter != NULL)
		flow->counter->references++;

	ret = put_in(all, flow);
	if (ret != 0) {
		release(all, flow);
		return ret;
	}
	*created = flow;
	return 0;
}

int
verbs_kernel_flow_destroy(struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	const int ret = verbs_kernel_flow_withdraw(flow);

	if (ret == 0) {
		release(all, flow);
		return 0;
	}
	if (LIST_EMPTY(&all->leftovers))
		verbs_log(VERBS_LOG_FLOW, RTE_LOG_WARNING, all->hash_queues.port->name,
			  "the kernel keeps a flow that is no longer wanted (%s), which may take "
			  "frames; the next change of a rule or filter, or a stop, tries again",
			  strerror(-ret));
	flow->handle = NULL;
	LIST_INSERT_HEAD(&all->leftovers, flow, leftover_entry);
	return ret;
}

int
verbs_kernel_flows_clear(struct verbs_kernel_flows *all)
{
	struct verbs_kernel_flow *flow = LIST_FIRST(&all->leftovers);

	while (flow != NULL) {
		struct verbs_kernel_flow *next = LIST_NEXT(flow, leftover_entry);
		const int ret = verbs_kernel_flow_withdraw(flow);

		if (ret != 0)
			return ret;
		LIST_REMOVE(flow, leftover_entry);
		release(all, flow);
		flow = next;
	}
	verbs_hash_queues_clear(&all->hash_queues);
	destroy_refused_counters(all, false);
	return 0;
}

void
verbs_kernel_flows_forget(struct verbs_kernel_flows *all)
{
	struct verbs_kernel_flow *flow = LIST_FIRST(&all->leftovers);

	while (flow != NULL) {
		struct verbs_kernel_flow *next = LIST_NEXT(flow, leftover_entry);

		release(all, flow);
		flow = next;
	}
	LIST_INIT(&all->leftovers);
	verbs_hash_queues_forget(&all->hash_queues);
	destroy_refused_counters(all, true);
}
