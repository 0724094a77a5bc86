/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "common/interface.h"
#include "packet/rss.h"
#include "queues/tir.h"
#include "steering/features.h"
#include "steering/root.h"
#include "steering/route.h"
#include "steering/traveller.h"

/* A packet and its copies that have been in this many tables are taken to be in a loop. */
#define HOPS_MAX 32768

/* What a flow counter gets when the route is carried out. */
struct charge {
	struct flow_counter *counter;
	uint32_t bytes;
};

/* One packet's way through the tables of one direction. */
struct walk {
	struct route *route;
	struct nic *nic;
	enum rule_direction direction;
	unsigned int waiting_count;
	bool allowed; /* the traveller has left steering */
};

/* These are too large for the stack of a program's thread. */
static struct traveller traveller;
static struct traveller waiting[COPIES_MAX];   /* copies on their way to a table */
static struct traveller delivered[COPIES_MAX]; /* the edited packets of a route's deliveries */
static struct traveller leaving;
static struct charge *charges;
static size_t charge_room;

void
route_init(struct route *route)
{
	route->delivery_count = 0;
	route->drop_cause = RX_DROPPED_FILTER;
	route->reaches_kernel = false;
	route->charge_count = 0;
}

static void
add_charge(struct route *route, struct flow_counter *counter)
{
	if (route->charge_count == charge_room) {
		size_t room = MAX(2 * charge_room, COPIES_MAX);
		struct charge *grown = reallocarray(charges, room, sizeof(*grown));

		if (grown == NULL)
			return;
		charges = grown;
		charge_room = room;
	}
	charges[route->charge_count++] = (struct charge){counter, traveller.packet.length};
}

static void
pay_charges(const struct route *route)
{
	for (size_t i = 0; i < route->charge_count; i++) {
		charges[i].counter->packets++;
		charges[i].counter->bytes += charges[i].bytes;
	}
}

static void
add_delivery(struct route *route, const struct tir *tir)
{
	const unsigned int index = route->delivery_count;
	struct delivery *delivery;

	if (index == COPIES_MAX)
		return;
	delivery = &route->deliveries[route->delivery_count++];
	*delivery = (struct delivery){
		.rq = tir->rq,
		.tag = traveller.tag,
		.tunnel_offloads = tir->tunnel_offloads,
		.lro = tir->lro,
		.domain = tir->domain,
		.self_loopback = tir->self_loopback,
	};
	if (traveller_is_edited(&traveller)) {
		traveller_copy(&delivered[index], &traveller);
		delivery->edited = &delivered[index].packet;
	}
	if (tir->hash_fields != 0)
		delivery->rss = rss_hash(&tir->toeplitz, tir->hash_fields, &traveller.packet);
	if (tir->table != NULL)
		delivery->rq = &tir->table->wqs[delivery->rss.hash & (tir->table->size - 1)]->rq;
}

/* Sends a copy of the traveller on to a table, or with NULL to a priority of the root. */
static void
send_on(struct walk *walk, const struct flow_table *table, unsigned int priority)
{
	struct traveller *copy;

	if (walk->waiting_count == COPIES_MAX)
		return;
	copy = &waiting[walk->waiting_count++];
	traveller_copy(copy, &traveller);
	copy->table = table;
	copy->priority = priority;
}

static void
tell_once(const struct nic *nic, bool *told, const char *what)
{
	if (!*told)
		report("%s: note: %s, and was dropped", nic->card->spec.name, what);
	*told = true;
}

/* Whether an earlier flow of the same entry has the action too, so that it is done already. */
static bool
is_repeated(const struct flow *flow, const struct rule_action *action)
{
	for (const struct flow *other = LIST_FIRST(&flow->entry->flows); other != flow;
	     other = LIST_NEXT(other, link))
		if (rule_actions_include(other->actions, action))
			return true;
	return false;
}

/* Returns false when the packet is lost. */
static bool
execute_action(struct walk *walk, const struct flow_entry *entry, const struct rule_action *action)
{
	switch (action->type) {
	case RULE_COUNT:
		add_charge(walk->route, action->counter);
		return true;
	case RULE_TAG:
		traveller.tag = action->value;
		return true;
	case RULE_FORWARD:
		add_delivery(walk->route, action->tir);
		return true;
	case RULE_JUMP:
		send_on(walk, action->table, 0);
		return true;
	case RULE_PASS_ON:
		send_on(walk, NULL, entry->group->rank + 1);
		return true;
	case RULE_TO_KERNEL:
		send_on(walk, NULL, PRIORITY_MULTICAST + 1);
		return true;
	case RULE_ALLOW:
		walk->allowed = true;
		return true;
	case RULE_DROP:
		return false;
	default:
		if (traveller_edit(&traveller, walk->nic, action))
			return true;
		tell_once(walk->nic, &walk->nic->steering.told_of_failed_edit,
			  "a frame had no tunnel for its rule to remove, or no room for one");
		return false;
	}
}

static bool
execute_flows(struct walk *walk, const struct flow_entry *entry, enum rule_action_type first,
	      enum rule_action_type last)
{
	const struct flow *flow;

	LIST_FOREACH(flow, &entry->flows, link)
		FOR_EACH_ACTION(action, flow->actions)
			if (action->type >= first && action->type <= last &&
			    !is_repeated(flow, action) && !execute_action(walk, entry, action))
				return false;
	return true;
}

/* Every counter of the entry sees the packet as it was matched, before any flow edits it. */
static void
execute(struct walk *walk, const struct flow_entry *entry)
{
	execute_flows(walk, entry, RULE_COUNT, RULE_COUNT);
	if (!execute_flows(walk, entry, RULE_TAG, RULE_DROP))
		walk->route->drop_cause = RX_DROPPED_RULE;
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

/* Returns the entry that decides, or NULL. */
static const struct flow_entry *
search_root(struct walk *walk)
{
	const struct root_table *root = walk->nic->steering.roots[walk->direction];
	const struct flow_entry *entry = NULL;

	if (root != NULL)
		entry = flow_table_search(&root->table, &traveller.key, traveller.priority);
	if (entry != NULL && entry->group->rank <= PRIORITY_MULTICAST)
		return entry;
	/* The kernel's rules stand between the program's normal and default ones. */
	walk->route->reaches_kernel = true;
	if (entry != NULL && kernel_takes(walk->nic, traveller.packet.data))
		return NULL;
	return entry;
}

/* Takes the traveller through one table. */
static void
visit(struct walk *walk)
{
	const struct flow_table *table = traveller.table;
	const struct flow_entry *entry;

	if (table == NULL)
		entry = search_root(walk);
	else
		entry = flow_table_search(table, &traveller.key, 0);
	if (entry != NULL)
		execute(walk, entry);
	else if (table != NULL && table->is_anchor)
		send_on(walk, NULL, table->anchor_priority);
	else if (table != NULL && table->miss != NULL)
		send_on(walk, table->miss, 0);
	else
		walk->allowed = true;
}

static void
walk_tables(struct walk *walk, const struct packet *packet)
{
	traveller_start(&traveller, packet);
	visit(walk);
	for (unsigned int hops = 1; walk->waiting_count != 0; hops++) {
		if (hops == HOPS_MAX) {
			tell_once(walk->nic, &walk->nic->steering.told_of_loop,
				  "a frame went round a loop of flow tables");
			walk->route->drop_cause = RX_DROPPED_RULE;
			return;
		}
		traveller_copy(&traveller, &waiting[--walk->waiting_count]);
		visit(walk);
	}
}

void
route_steer(struct route *route, struct nic *nic, const struct packet *packet)
{
	struct walk walk = {.route = route, .nic = nic, .direction = DIRECTION_RX};

	route_init(route);
	if (reaches_function(nic, packet->data))
		walk_tables(&walk, packet);
}

/* A frame counts as delivered once, however many queues get a copy. */
enum counter
route_deliver(const struct route *route, struct nic *nic, const struct packet *packet)
{
	enum counter outcome = route->drop_cause;

	pay_charges(route);
	nic->counters[RX_TO_KERNEL] += route->reaches_kernel;
	for (unsigned int i = 0; i < route->delivery_count; i++) {
		const struct delivery *delivery = &route->deliveries[i];
		enum counter result =
			rq_deliver(delivery, delivery->edited != NULL ? delivery->edited : packet);

		if (outcome != RX_DELIVERED)
			outcome = result;
		else if (result == RX_DELIVERED)
			nic->counters[RX_COPIES]++;
	}
	return outcome;
}

/* An entry for sending has one destination, so no copies are made. */
const uint8_t *
route_send(struct nic *nic, const uint8_t *frame, uint32_t *length)
{
	struct route route;
	struct walk walk = {.route = &route, .nic = nic, .direction = DIRECTION_TX};
	struct packet packet;

	if (nic->steering.roots[DIRECTION_TX] == NULL)
		return frame;
	route_init(&route);
	nic_parse(nic, &packet, frame, *length);
	walk_tables(&walk, &packet);
	pay_charges(&route);
	if (!walk.allowed)
		return NULL;
	traveller_copy(&leaving, &traveller);
	*length = leaving.packet.length;
	return leaving.packet.data;
}
