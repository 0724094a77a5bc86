/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/counter.h"
#include "flow/verbs/installer.h"
#include "flow/verbs/specs.h"

#define LAST_READ_TRIES 3

enum counter_index {
	COUNTER_PACKETS,
	COUNTER_BYTES,
	COUNTER_INDICES
};

/* The kernel lets it be read only while one of its flows is in the device. */
struct count_source {
	struct verbs_count_source base;
	struct verbs_leftovers *leftovers;
	struct ibv_counters *counters;
	unsigned int flows_in_device;
	struct verbs_flow_counts last_read;
};

struct parts {
	struct verbs_hash_queue_user user;
	struct verbs_kernel_flow *flow;
	struct count_source *count_source;
};

static struct verbs_ibv_installer *
installer_of(struct verbs_installer *base)
{
	return container_of(base, struct verbs_ibv_installer, base);
}

static struct parts *
parts_of(const struct verbs_kernel_flow *flow)
{
	return (struct parts *)flow->parts;
}

static int
read_counters(struct count_source *source)
{
	uint64_t values[COUNTER_INDICES] = {0};
	const int ret = ibv_read_counters(source->counters, values, RTE_DIM(values), 0);

	if (ret != 0)
		return verbs_negative(ret);
	source->last_read.packets = values[COUNTER_PACKETS];
	source->last_read.bytes = values[COUNTER_BYTES];
	return 0;
}

static int
add_counts(struct verbs_count_source *base, uint64_t sweep __rte_unused,
	   struct verbs_flow_counts *counts)
{
	struct count_source *source = container_of(base, struct count_source, base);
	const int ret = source->flows_in_device != 0 ? read_counters(source) : 0;

	counts->packets += source->last_read.packets;
	counts->bytes += source->last_read.bytes;
	return ret;
}

static int
destroy_counters(void *counters)
{
	return ibv_destroy_counters(counters);
}

static void
destroy_source(struct verbs_count_source *base)
{
	struct count_source *source = container_of(base, struct count_source, base);

	verbs_discard(source->leftovers, destroy_counters, source->counters);
	free(source);
}

static const struct verbs_count_source_kind source_kind = {
	.add_to = add_counts,
	.destroy = destroy_source,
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

static int
find_source(const struct verbs_ibv_installer *installer, struct verbs_flow_counter *counter,
	    struct count_source **found)
{
	struct count_source *source = (void *)verbs_flow_counter_source(counter, &source_kind);
	int ret;

	*found = source;
	if (source != NULL)
		return 0;
	source = calloc(1, sizeof(*source));
	if (source == NULL)
		return -ENOMEM;
	source->leftovers = installer->leftovers;
	ret = create_counters(installer->hash_queues.port, &source->counters);
	if (ret != 0) {
		destroy_source(&source->base);
		return ret;
	}
	verbs_flow_counter_add_source(counter, &source->base, &source_kind);
	*found = source;
	return 0;
}

static int
acquire(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	const struct verbs_flow_actions *actions = &flow->rule->actions;
	struct verbs_ibv_installer *installer = installer_of(base);
	struct parts *parts = parts_of(flow);
	int ret;

	parts->flow = flow;
	if (flow->counter != NULL) {
		ret = find_source(installer, flow->counter, &parts->count_source);
		if (ret != 0)
			return ret;
	}
	ret = verbs_hash_queue_get(&installer->hash_queues, actions->rss, flow->variant.hash_fields,
				   actions->tunnel_type != 0, &parts->user);
	if (ret != 0)
		parts->user.hash_queue = NULL;
	return ret;
}

static void
release(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	if (parts_of(flow)->user.hash_queue != NULL)
		verbs_hash_queue_put(&installer_of(base)->hash_queues, &parts_of(flow)->user);
}

static int
put_in(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	const struct parts *parts = parts_of(flow);
	struct count_source *source = parts->count_source;
	struct verbs_ibv_request request;

	verbs_flow_write_specs(&request, flow, source != NULL ? source->counters : NULL);
	request.attr.port = installer_of(base)->hash_queues.port->shared->location.port;
	flow->flow = ibv_create_flow(verbs_hash_queue_qp(parts->user.hash_queue), &request.attr);
	if (flow->flow == NULL)
		return verbs_errno();
	if (source != NULL)
		source->flows_in_device++;
	return 0;
}

static void
read_for_the_last_time(struct verbs_ibv_installer *installer, struct count_source *source)
{
	int ret = read_counters(source);

	for (int i = 1; i < LAST_READ_TRIES && ret != 0; i++)
		ret = read_counters(source);
	if (ret != 0)
		installer->counts_lost = ret;
}

static int
take_out(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	struct count_source *source = parts_of(flow)->count_source;
	int ret;

	if (source != NULL && source->flows_in_device == 1)
		read_for_the_last_time(installer_of(base), source);
	ret = verbs_destroy_flow(&flow->flow);
	if (ret == 0 && source != NULL)
		source->flows_in_device--;
	return ret;
}

void
verbs_ibv_installer_init(struct verbs_ibv_installer *installer, struct verbs_port *port,
			 struct verbs_leftovers *leftovers)
{
	installer->base = (struct verbs_installer){
		.parts_size = sizeof(struct parts),
		.acquire = acquire,
		.release = release,
		.put_in = put_in,
		.take_out = take_out,
	};
	installer->hash_queues.port = port;
	installer->leftovers = leftovers;
}

struct verbs_kernel_flow *
verbs_ibv_find_flow(struct verbs_ibv_installer *installer, const struct verbs_queue_obj *obj)
{
	struct verbs_hash_queue_user *user =
		verbs_hash_queues_find_user(&installer->hash_queues, obj);

	return user != NULL ? container_of(user, struct parts, user)->flow : NULL;
}

bool
verbs_ibv_flow_spreads(const struct verbs_kernel_flow *flow)
{
	return verbs_hash_queue_spreads(parts_of(flow)->user.hash_queue);
}
