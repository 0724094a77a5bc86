/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/counter.h"
#include "flow/root/installer.h"

int
verbs_kernel_flow_restore(const struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	int ret;

	if (flow->flow != NULL)
		return 0;
	ret = flow->installer->put_in(flow->installer, flow);
	if (ret != 0)
		verbs_error(VERBS_LOG_FLOW, all->edits.port->name,
			    "a change failed, and a rule cannot be put back as it was (%s); repeat "
			    "the change, or stop and start the port",
			    strerror(-ret));
	return ret;
}

int
verbs_kernel_flow_withdraw(struct verbs_kernel_flow *flow)
{
	if (flow->flow == NULL)
		return 0;
	return flow->installer->take_out(flow->installer, flow);
}

static void
release(struct verbs_kernel_flow *flow)
{
	flow->installer->release(flow->installer, flow);
	verbs_kernel_edits_put(&flow->edits);
	verbs_flow_counter_put(flow->counter);
	free(flow);
}

static int
acquire_and_put_in(struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow)
{
	int ret;

	flow->counter = flow->rule->actions.counter;
	if (flow->counter != NULL)
		flow->counter->references++;
	ret = flow->installer->acquire(flow->installer, flow);
	if (ret != 0)
		return ret;
	if (!flow->edits_elsewhere)
		ret = verbs_kernel_edits_get(&all->edits, flow->rule, &flow->edits);
	if (ret != 0)
		return ret;
	return flow->installer->put_in(flow->installer, flow);
}

int
verbs_kernel_flow_create(struct verbs_kernel_flows *all, const struct verbs_kernel_flow *model,
			 struct verbs_kernel_flow **created)
{
	struct verbs_kernel_flow *flow = calloc(1, sizeof(*flow) + model->installer->parts_size);
	int ret;

	if (flow == NULL)
		return -ENOMEM;
	flow->installer = model->installer;
	flow->rule = model->rule;
	flow->variant = model->variant;
	flow->priority = model->priority;
	ret = acquire_and_put_in(all, flow);
	if (ret != 0) {
		release(flow);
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
		release(flow);
		return 0;
	}
	if (LIST_EMPTY(&all->leftovers))
		verbs_log(VERBS_LOG_FLOW, RTE_LOG_WARNING, all->edits.port->name,
			  "the kernel keeps a flow that is no longer wanted (%s), which may take "
			  "frames; the next change of a rule or filter, or a stop, tries again",
			  strerror(-ret));
	flow->rule = NULL;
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
		release(flow);
		flow = next;
	}
	return 0;
}

void
verbs_kernel_flows_forget(struct verbs_kernel_flows *all)
{
	struct verbs_kernel_flow *flow = LIST_FIRST(&all->leftovers);

	while (flow != NULL) {
		struct verbs_kernel_flow *next = LIST_NEXT(flow, leftover_entry);

		release(flow);
		flow = next;
	}
	LIST_INIT(&all->leftovers);
}
