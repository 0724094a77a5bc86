/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the port's MAC and VLAN filters into rules, and installs only what has changed. */

#include <netpacket/packet.h>
#include <unistd.h>

#include "eth_link.h"

/*
 * The VLAN filter takes up to 12 rules for each tag and address. Beyond about 9,000 at one
 * priority, the kernel runs out of groups for their masks.
 */
#define MAX_FILTER_RULES 8192
#define ALL_ONES "\xff\xff\xff\xff\xff\xff"

#define PASSES(filters, vlan) (((filters)->vlans[(vlan) / 64] & RTE_BIT64((vlan) % 64)) != 0)

struct change {
	struct verbs_port *port;
	const struct verbs_filters *filters;
	size_t rules;
	int membership_fd;
};

static int
compare(const void *one, const void *other)
{
	const struct verbs_layer *a = &((const struct verbs_rule *)one)->match.outer;
	const struct verbs_layer *b = &((const struct verbs_rule *)other)->match.outer;

	return memcmp(&a->value.eth, &b->value.eth, sizeof(a->value.eth))
		       ?: memcmp(&a->mask.eth, &b->mask.eth, sizeof(a->mask.eth));
}

/* A rule with a VLAN mask drops; the others accept. One that is wanted twice stands once. */
static int
want_rule(struct change *change, const void *mac, const void *mask, uint16_t vlan,
	  uint16_t vlan_mask)
{
	struct verbs_rule *rule = calloc(1, sizeof(*rule)), **found;
	struct verbs_eth *eth = VERBS_ETH(change->port);

	if (rule == NULL)
		return -ENOMEM;
	memcpy(rule->match.outer.value.eth.dst_mac, mac, RTE_ETHER_ADDR_LEN);
	memcpy(rule->match.outer.mask.eth.dst_mac, mask, RTE_ETHER_ADDR_LEN);
	rule->match.outer.value.eth.vlan_tag = rte_cpu_to_be_16(vlan);
	rule->match.outer.mask.eth.vlan_tag = rte_cpu_to_be_16(vlan_mask);
	rule->priority = vlan_mask != 0 ? VERBS_PRIORITY_OF_VLAN_DROPS : VERBS_PRIORITY_OF_FILTERS;
	rule->spread = vlan_mask != 0 ? NULL : &eth->spread;
	found = tsearch(rule, &eth->filter_rules, compare);
	if (found != NULL && *found == rule)
		TAILQ_INSERT_TAIL(&eth->rules, rule, link);
	else
		free(rule);
	if (found == NULL)
		return -ENOMEM;
	(*found)->wanted = true;
	return ++change->rules > MAX_FILTER_RULES ? -E2BIG : 0;
}

/*
 * A rule cannot ask for a frame without a tag. So the address accepts everything, and rules
 * before it drop the unwanted IDs, in the largest aligned blocks that a mask can name. A tag with
 * ID 0 only carries a priority.
 */
static int
want_address(struct change *change, const void *mac, const void *mask)
{
	int ret = 0;

	for (uint32_t first = 1; ret == 0 && change->filters->by_vlan && first < VERBS_VLANS;) {
		uint32_t run = 0;

		while (run < (first & -first) && !PASSES(change->filters, first + run))
			run++;
		run = run != 0 ? rte_align32prevpow2(run) : 0;
		ret = run != 0 ? want_rule(change, mac, mask, first, (VERBS_VLANS - 1) & -run) : 0;
		first += RTE_MAX(run, 1U);
	}
	return ret ?: want_rule(change, mac, mask, 0, 0);
}

/* The card's own switch sends a virtual function only what its kernel interface has asked for. */
static int
open_switch(struct change *change, int kind, const struct rte_ether_addr *mac)
{
	const struct verbs_location *location = &change->port->shared->location;

	if (!location->virtual_function || location->interface[0] == '\0')
		return 0;
	return verbs_netdev_accept(location->interface, &change->membership_fd, kind, mac);
}

static int
want_one(struct change *change, const struct rte_ether_addr *mac)
{
	int kind = rte_is_unicast_ether_addr(mac) ? PACKET_MR_UNICAST : PACKET_MR_MULTICAST;

	if (rte_is_zero_ether_addr(mac))
		return 0;
	return want_address(change, mac, ALL_ONES) ?: open_switch(change, kind, mac);
}

static int
want_filters(struct change *change, const struct verbs_filters *filters)
{
	static const uint8_t any[6], group[6] = {1}, ipv6[6] = {0x33, 0x33}, two[6] = {0xff, 0xff};
	const struct rte_ether_addr *mac = filters->unicast;
	int ret = 0;

	if (filters->promiscuous)
		return want_rule(change, any, any, 0, 0)
			       ?: open_switch(change, PACKET_MR_PROMISC, NULL);
	for (; ret == 0 && mac < filters->unicast + VERBS_MAX_MACS; mac++)
		ret = want_one(change, mac);
	if (ret == 0 && filters->all_multicast)
		return want_address(change, group, group)
			       ?: open_switch(change, PACKET_MR_ALLMULTI, NULL);
	for (size_t i = 0; ret == 0 && i < filters->multicast_count; i++)
		ret = want_one(change, &filters->multicast[i]);
	/* Like net_mlx5: neighbour discovery is to IPv6 what broadcast is to IPv4. */
	return ret ?: want_address(change, ALL_ONES, ALL_ONES) ?: want_address(change, ipv6, two);
}

/* Keeps the wanted rules of this priority, or after a failure those that were there before. */
static void
sweep(struct verbs_port *port, uint8_t priority, bool succeeded)
{
	struct verbs_rule *rule, *next;

	RTE_TAILQ_FOREACH_SAFE(rule, &VERBS_ETH(port)->rules, link, next) {
		if (rule->priority != priority)
			continue;
		rule->kept = succeeded ? rule->wanted : rule->kept;
		rule->wanted = false;
		if (rule->kept)
			continue;
		verbs_rule_take_down(port, rule, &rule->installed);
		tdelete(rule, &VERBS_ETH(port)->filter_rules, compare);
		TAILQ_REMOVE(&VERBS_ETH(port)->rules, rule, link);
		free(rule);
	}
}

/* While the port does not steer, this leaves it no rule. */
int
verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct change change = {port, wanted, 0, -1};
	struct verbs_eth *eth = VERBS_ETH(port);
	int ret = eth->steering && !wanted->isolated ? want_filters(&change, wanted) : 0;
	struct verbs_rule *rule;

	/* Drops come first and go last, so that no unwanted tag slips in meanwhile. */
	TAILQ_FOREACH(rule, &eth->rules, link) {
		if (ret == 0 && rule->wanted && !rule->kept)
			ret = verbs_rule_put_up(port, rule, &rule->installed);
	}
	sweep(port, VERBS_PRIORITY_OF_FILTERS, ret == 0);
	sweep(port, VERBS_PRIORITY_OF_VLAN_DROPS, ret == 0);
	if (ret == 0) {
		RTE_SWAP(eth->membership_fd, change.membership_fd);
		memmove(&eth->filters, wanted, sizeof(*wanted));
	}
	if (change.membership_fd >= 0)
		close(change.membership_fd);
	if (ret == -E2BIG)
		return VERBS_FAIL(port, flow, ENOSPC,
				  "these addresses and VLANs need over %u rules; filter on fewer "
				  "of either, or use neighbouring VLAN IDs",
				  MAX_FILTER_RULES);
	return VERBS_TRY(port, flow, "install the MAC filters", ret);
}
