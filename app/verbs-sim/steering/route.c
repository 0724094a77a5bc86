/* SPDX-License-Identifier: BSD-3-Clause */

#include "steering/route.h"
#include "common/interface.h"
#include "packet/parse.h"
#include "packet/rss.h"
#include "queues/tir.h"
#include "steering/flow.h"
#include "steering/match.h"
#include "steering/rule.h"
#include "steering/table.h"

void
route_init(struct route *route)
{
	route->delivery_count = 0;
	route->drop_cause = RX_DROPPED_FILTER;
	SLIST_INIT(&route->counted);
}

static void
add_delivery(struct route *route, const struct tir *tir, uint32_t tag, const struct packet *packet)
{
	struct delivery *delivery;

	if (route->delivery_count == COPIES_MAX)
		return;
	delivery = &route->deliveries[route->delivery_count++];
	*delivery = (struct delivery){
		.rq = tir->rq,
		.tag = tag,
		.tunnel_offloads = tir->tunnel_offloads,
		.self_loopback = tir->self_loopback,
	};
	if (tir->hash_fields != 0)
		delivery->rss = rss_hash(&tir->toeplitz, tir->hash_fields, packet);
	if (tir->table != NULL)
		delivery->rq = &tir->table->wqs[delivery->rss.hash & (tir->table->size - 1)]->rq;
}

/* Whether no earlier flow of the same entry names the flow's counter. */
static bool
is_first_to_count(const struct flow *flow, const struct flow_counter *counter)
{
	const struct flow *first = LIST_FIRST(&flow->entry->flows);

	while (flow_counter(first) != counter)
		first = LIST_NEXT(first, link);
	return first == flow;
}

/*
 * Executes the actions of each flow of the entry, in order. A TIR or a counter that several of the
 * flows name gets the packet once. Returns whether the packet is passed on.
 */
static bool
execute(struct route *route, const struct flow_entry *entry, const struct packet *packet)
{
	const struct tir *last_tir = NULL;
	bool passed_on = false;
	struct flow *flow;

	LIST_FOREACH(flow, &entry->flows, link) {
		uint32_t tag = 0;

		for (unsigned int i = 0; i < flow->actions.count; i++) {
			const struct rule_action *action = &flow->actions.list[i];

			switch (action->type) {
			case RULE_COUNT:
				if (is_first_to_count(flow, action->counter))
					SLIST_INSERT_HEAD(&route->counted, flow, count_link);
				break;
			case RULE_TAG:
				tag = action->tag;
				break;
			case RULE_FORWARD:
				if (action->tir != last_tir)
					add_delivery(route, action->tir, tag, packet);
				last_tir = action->tir;
				break;
			case RULE_DROP:
				route->drop_cause = RX_DROPPED_RULE;
				break;
			case RULE_PASS_ON:
				passed_on = true;
				break;
			}
		}
	}
	return passed_on;
}

static bool
kernel_takes(struct nic *nic, const uint8_t *frame)
{
	if (nic->addresses_stale && memcmp(frame, nic->interface.mac, ETH_ALEN) != 0) {
		interface_read(nic->card->interface, &nic->interface);
		nic->addresses_stale = false;
	}
	return interface_accepts(&nic->interface, frame,
				 !spec_is_behind_switch(&nic->card->spec) || nic->settings->trust);
}

static bool
reaches_function(struct nic *nic, const uint8_t *frame)
{
	const struct nic_spec *spec = &nic->card->spec;

	/*
	 * Hyper-V sends multicast and its own control traffic to the netvsc interface (DPDK's guide
	 * to vdev_netvsc). Broadcast and ARP stand for the latter.
	 */
	if (spec->virtual_function == VF_ON_HYPERV &&
	    ((frame[0] & 1) != 0 ||
	     load_be16(frame + offsetof(struct ether_header, ether_type)) == ETHERTYPE_ARP))
		return false;
	/* The switch in front of a function passes only what its kernel asked for. */
	return !spec_is_behind_switch(spec) || kernel_takes(nic, frame);
}

void
route_steer(struct route *route, struct nic *nic, const struct packet *packet)
{
	const struct flow_table *table = flow_table_find(nic, DIRECTION_RX, ROOT_GROUP);
	const struct flow_entry *entry;
	union match key;

	route_init(route);
	if (table == NULL || !reaches_function(nic, packet->data))
		return;
	match_from_packet(&key, packet);
	entry = flow_table_search(table, &key, 0);
	while (entry != NULL) {
		/* The kernel's rules stand between the program's normal and default ones. */
		if (entry->priority > PRIORITY_MULTICAST && kernel_takes(nic, packet->data))
			return;
		if (!execute(route, entry, packet))
			return;
		entry = flow_table_search(table, &key, entry->priority + 1);
	}
}

/* A frame counts as delivered once, however many queues get a copy. */
enum counter
route_deliver(const struct route *route, struct nic *nic, const struct packet *packet)
{
	enum counter outcome = route->drop_cause;
	const struct flow *flow;

	SLIST_FOREACH(flow, &route->counted, count_link) {
		struct flow_counter *counter = flow_counter(flow);

		counter->packets++;
		counter->bytes += packet->length;
	}
	for (unsigned int i = 0; i < route->delivery_count; i++) {
		enum counter result = rq_deliver(&route->deliveries[i], packet);

		if (outcome != RX_DELIVERED)
			outcome = result;
		else if (result == RX_DELIVERED)
			nic->counters[RX_COPIES]++;
	}
	return outcome;
}
