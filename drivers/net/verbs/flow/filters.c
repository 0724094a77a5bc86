/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include <rte_tailq.h>

#include "device/log.h"
#include "flow/filters.h"
#include "flow/memberships.h"
#include "flow/steering.h"
#include "queue/queue_set.h"

/*
 * The VLAN filter takes up to 12 rules for each tag and address. Beyond about 9,000 at one
 * priority, the kernel runs out of groups for their masks.
 */
#define MAX_FILTER_RULES 8192

struct verbs_filter_rule {
	TAILQ_ENTRY(verbs_filter_rule) entry;
	struct verbs_flow_rule rule;
	struct verbs_flow_handle *handle;
	bool in_force; /* the port's filters have it */
	bool wanted;   /* those that are to replace them do */
};

/* The destinations that one rule lets in. */
struct addresses {
	struct rte_ether_addr value;
	struct rte_ether_addr mask;
};

struct change {
	struct verbs_steering *steering;
	const struct verbs_filters *filters;
	bool drops_by_vlan;
	bool spares_lacp;
	size_t rules;
};

static const struct addresses every_address;
static const struct addresses every_group = {
	.value.addr_bytes = {RTE_ETHER_GROUP_ADDR},
	.mask.addr_bytes = {RTE_ETHER_GROUP_ADDR},
};
static const struct addresses ipv6_groups = {
	.value.addr_bytes = {0x33, 0x33},
	.mask.addr_bytes = {0xff, 0xff},
};
static const struct rte_ether_addr all_ones = {.addr_bytes = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
static const struct rte_ether_addr lacp_group = {.addr_bytes = {0x01, 0x80, 0xc2, 0, 0, 0x02}};

static int
compare(const void *one, const void *other)
{
	const struct verbs_filter_rule *a = one;
	const struct verbs_filter_rule *b = other;

	return memcmp(&a->rule.match.outer, &b->rule.match.outer, sizeof(a->rule.match.outer));
}

/* A rule that is wanted twice stands once. */
static int
want_rule(struct change *change, const struct verbs_flow_rule *rule)
{
	struct verbs_steering *steering = change->steering;
	struct verbs_filter_rule *candidate = calloc(1, sizeof(*candidate));
	struct verbs_filter_rule **found;

	if (candidate == NULL)
		return -ENOMEM;
	candidate->rule = *rule;
	found = tsearch(candidate, &steering->filter_tree, compare);
	if (found == NULL) {
		free(candidate);
		return -ENOMEM;
	}
	(*found)->wanted = true;
	if (*found == candidate)
		TAILQ_INSERT_TAIL(&steering->filter_rules, candidate, entry);
	else
		free(candidate);

	if (++change->rules > MAX_FILTER_RULES)
		return -E2BIG;
	return 0;
}

static bool
covers(const struct addresses *addresses, const struct rte_ether_addr *mac)
{
	for (size_t i = 0; i < RTE_ETHER_ADDR_LEN; i++) {
		if ((mac->addr_bytes[i] & addresses->mask.addr_bytes[i]) !=
		    addresses->value.addr_bytes[i])
			return false;
	}
	return true;
}

/*
 * A bond that misses its LACP frames gives up its members. No verbs rule can hand a frame back to
 * the kernel, so every other EtherType is named: by the first bit in which it differs.
 */
static int
want_all_but_lacp(struct change *change, struct verbs_flow_rule *rule)
{
	for (uint16_t bit = RTE_BIT32(15); bit != 0; bit >>= 1) {
		const uint16_t mask = UINT16_MAX - (bit - 1);
		int ret;

		rule->match.outer.mask.ether_type = rte_cpu_to_be_16(mask);
		rule->match.outer.value.ether_type =
			rte_cpu_to_be_16((RTE_ETHER_TYPE_SLOW ^ bit) & mask);
		ret = want_rule(change, rule);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
want_accept(struct change *change, const struct addresses *addresses)
{
	struct verbs_flow_rule rule = {
		.origin = VERBS_FROM_MAC_FILTER,
		.match.outer.value.dst_mac = addresses->value,
		.match.outer.mask.dst_mac = addresses->mask,
		.actions = {.fate = VERBS_FATE_RECEIVE, .rss = &change->steering->rss},
	};

	/*
	 * Only a matcher can send to DevX queues, and the kernel puts all matchers for multicast at
	 * one last priority, in no order. So such a filter is one flow, which leads to an RSS
	 * table.
	 */
	rule.actions.rss_may_change = change->steering->context->port->shared->caps.devx_rx &&
				      rte_is_multicast_ether_addr(&addresses->value);
	if (change->spares_lacp && covers(addresses, &lacp_group))
		return want_all_but_lacp(change, &rule);
	return want_rule(change, &rule);
}

/* For `count` VLAN IDs from `first` on. The count is a power of two that divides `first`. */
static int
want_drop(struct change *change, const struct addresses *addresses, uint16_t first, uint16_t count)
{
	struct verbs_flow_rule rule = {
		.origin = VERBS_FROM_VLAN_FILTER,
		.match.outer.value.dst_mac = addresses->value,
		.match.outer.mask.dst_mac = addresses->mask,
		.match.outer.value.vlan_tags = VERBS_FIRST_C_TAG,
		.match.outer.mask.vlan_tags = VERBS_FIRST_C_TAG,
		.actions.fate = VERBS_FATE_DROP,
	};

	rule.match.outer.value.vlan_tci = rte_cpu_to_be_16(first);
	rule.match.outer.mask.vlan_tci = rte_cpu_to_be_16(VERBS_VLANS - count);
	return want_rule(change, &rule);
}

static bool
vlan_passes(const struct verbs_filters *filters, uint32_t vlan)
{
	return (filters->vlans[vlan / 64] & RTE_BIT64(vlan % 64)) != 0;
}

/* Drops the unwanted IDs, in the largest aligned blocks that a mask can name. */
static int
want_vlan_drops(struct change *change, const struct addresses *addresses)
{
	/* A tag with ID 0 only carries a priority. */
	uint32_t first = 1;

	while (first < VERBS_VLANS) {
		const uint32_t alignment = RTE_BIT32(rte_bsf32(first));
		uint32_t count = 0;
		int ret;

		while (count < alignment && !vlan_passes(change->filters, first + count))
			count++;
		if (count == 0) {
			first++;
			continue;
		}
		count = rte_align32prevpow2(count);
		ret = want_drop(change, addresses, first, count);
		if (ret != 0)
			return ret;
		first += count;
	}
	return 0;
}

/*
 * A verbs rule cannot ask for a frame without a tag. So one accepts all, and those before it drop.
 */
static int
want_addresses(struct change *change, const struct addresses *addresses)
{
	if (change->drops_by_vlan) {
		int ret = want_vlan_drops(change, addresses);

		if (ret != 0)
			return ret;
	}
	return want_accept(change, addresses);
}

static int
want_list(struct change *change, const struct rte_ether_addr *macs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct addresses one = {.value = macs[i], .mask = all_ones};
		int ret;

		if (rte_is_zero_ether_addr(&macs[i]))
			continue;
		ret = want_addresses(change, &one);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
want_filters(struct change *change)
{
	const struct verbs_filters *filters = change->filters;
	int ret;

	if (filters->promiscuous)
		return want_accept(change, &every_address);
	ret = want_list(change, filters->unicast, VERBS_MAX_MACS);
	if (ret != 0)
		return ret;
	if (filters->all_multicast)
		return want_addresses(change, &every_group);
	ret = want_list(change, filters->multicast, filters->multicast_count);
	if (ret != 0)
		return ret;
	ret = want_list(change, &all_ones, 1);
	if (ret != 0)
		return ret;
	/* Like net_mlx5: neighbour discovery is to IPv6 what broadcast is to IPv4. */
	return want_addresses(change, &ipv6_groups);
}

/* In the list's order, in which an address's drops come first: no unwanted tag slips in. */
static int
create_new_rules(struct verbs_steering *steering)
{
	struct verbs_filter_rule *rule;

	TAILQ_FOREACH(rule, &steering->filter_rules, entry) {
		int ret;

		if (rule->in_force)
			continue;
		ret = steering->engine->create(steering->context, &rule->rule, &rule->handle);
		if (ret != 0)
			return ret;
	}
	return 0;
}

/* net_mlx5 takes an empty VLAN filter for none, and programs that are set up for it may too. */
static bool
drops_by_vlan(const struct verbs_port *port, const struct verbs_filters *filters)
{
	if (!filters->by_vlan)
		return false;
	for (size_t i = 0; i < RTE_DIM(filters->vlans); i++) {
		if (filters->vlans[i] != 0)
			return true;
	}
	return !port->shared->claimed;
}

static int
add_wanted(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct change change = {
		.steering = verbs_steering_of(port),
		.filters = wanted,
		.drops_by_vlan = drops_by_vlan(port, wanted),
		.spares_lacp = verbs_location_is_bonded(&port->shared->location) &&
			       !port->shared->args.lacp_by_user,
	};
	int ret;

	ret = want_filters(&change);
	if (ret != 0)
		return ret;
	return create_new_rules(change.steering);
}

/* Takes the rules of this origin that are no longer wanted out of the device. */
static int
withdraw_unwanted(struct verbs_steering *steering, enum verbs_flow_origin origin)
{
	struct verbs_filter_rule *rule;

	TAILQ_FOREACH(rule, &steering->filter_rules, entry) {
		int ret;

		if (rule->rule.origin != origin || rule->wanted)
			continue;
		ret = steering->engine->withdraw(steering->context, rule->handle);
		if (ret != 0)
			return ret;
	}
	return 0;
}

/* All of them, or none. Drops go last, as they came first. */
static int
remove_unwanted(struct verbs_steering *steering)
{
	struct verbs_filter_rule *rule;
	int ret = steering->engine->clear(steering->context);

	if (ret == 0)
		ret = withdraw_unwanted(steering, VERBS_FROM_MAC_FILTER);
	if (ret == 0)
		ret = withdraw_unwanted(steering, VERBS_FROM_VLAN_FILTER);
	if (ret == 0)
		return 0;
	TAILQ_FOREACH(rule, &steering->filter_rules, entry)
		steering->engine->restore(steering->context, rule->handle);
	return ret;
}

/* Of the rules of this origin keeps those wanted, or after a failure those that were in force. */
static void
sweep(struct verbs_steering *steering, enum verbs_flow_origin origin, bool succeeded)
{
	struct verbs_filter_rule *rule;
	struct verbs_filter_rule *next;

	RTE_TAILQ_FOREACH_SAFE(rule, &steering->filter_rules, entry, next) {
		if (rule->rule.origin != origin)
			continue;
		if (succeeded)
			rule->in_force = rule->wanted;
		rule->wanted = false;
		if (rule->in_force)
			continue;
		if (rule->handle != NULL)
			steering->engine->destroy(steering->context, rule->handle);
		tdelete(rule, &steering->filter_tree, compare);
		TAILQ_REMOVE(&steering->filter_rules, rule, entry);
		free(rule);
	}
}

int
verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	const bool receives = steering->started && verbs_port_receives(port);
	const struct verbs_filters *held = steering->memberships >= 0 ? &steering->filters : NULL;
	const struct verbs_filters *next = receives && !wanted->isolated ? wanted : NULL;
	int ret;

	ret = verbs_memberships_join(port, &steering->memberships, next, held);
	if (ret != 0)
		return ret;
	if (next != NULL)
		ret = add_wanted(port, next);
	if (steering->started && ret == 0)
		ret = remove_unwanted(steering);
	sweep(steering, VERBS_FROM_MAC_FILTER, ret == 0);
	sweep(steering, VERBS_FROM_VLAN_FILTER, ret == 0);
	if (ret == 0) {
		verbs_memberships_leave(port, &steering->memberships, held, next);
		memmove(&steering->filters, wanted, sizeof(*wanted));
	} else {
		verbs_memberships_leave(port, &steering->memberships, next, held);
	}

	if (ret == -E2BIG) {
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "these addresses and VLANs need over %u rules; filter on fewer of "
			    "either, or use neighbouring VLAN IDs",
			    MAX_FILTER_RULES);
		return -ENOSPC;
	}
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "install the MAC filters", ret);
	return 0;
}
