/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the port's MAC and VLAN filters into rules, and installs only what has changed. */

#include <netpacket/packet.h>
#include <stdlib.h>
#include <unistd.h>

#include "eth_rule.h"
#include "verbs_log.h"
#include "verbs_netdev.h"

/*
 * The VLAN filter takes up to 12 rules for each tag and address. Beyond about 9,000 at one
 * priority, the kernel runs out of groups for their masks.
 */
#define MAX_FILTER_RULES 8192

struct address {
	struct rte_ether_addr value;
	struct rte_ether_addr mask;
};

struct rule_list {
	struct verbs_rule **rules;
	size_t count;
	size_t capacity;
	const struct verbs_spread *spread;
	int ret;
};

static const struct rte_ether_addr all_ones = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

static int
compare(const void *one, const void *other)
{
	const struct verbs_layer *a = &(*(struct verbs_rule *const *)one)->match.outer;
	const struct verbs_layer *b = &(*(struct verbs_rule *const *)other)->match.outer;
	int order = memcmp(&a->value.eth, &b->value.eth, sizeof(a->value.eth));

	return order != 0 ? order : memcmp(&a->mask.eth, &b->mask.eth, sizeof(a->mask.eth));
}

static bool
make_room(struct rule_list *list)
{
	size_t capacity = RTE_MAX(2 * list->capacity, (size_t)8);
	struct verbs_rule **rules;

	if (list->count < list->capacity)
		return true;
	rules = realloc(list->rules, capacity * sizeof(*rules));
	if (rules == NULL)
		return false;
	list->rules = rules;
	list->capacity = capacity;
	return true;
}

/* A rule with a VLAN mask drops; the others accept. */
static void
add_rule(struct rule_list *list, const struct address *address, uint16_t vlan, uint16_t vlan_mask)
{
	struct verbs_rule *rule = NULL;

	if (list->ret == 0 && list->count == MAX_FILTER_RULES)
		list->ret = -E2BIG;
	if (list->ret == 0 && (!make_room(list) || (rule = calloc(1, sizeof(*rule))) == NULL))
		list->ret = -ENOMEM;
	if (rule == NULL)
		return;
	memcpy(rule->match.outer.value.eth.dst_mac, &address->value, RTE_ETHER_ADDR_LEN);
	memcpy(rule->match.outer.mask.eth.dst_mac, &address->mask, RTE_ETHER_ADDR_LEN);
	rule->match.outer.value.eth.vlan_tag = rte_cpu_to_be_16(vlan);
	rule->match.outer.mask.eth.vlan_tag = rte_cpu_to_be_16(vlan_mask);
	rule->priority = vlan_mask != 0 ? VERBS_PRIORITY_OF_VLAN_DROPS : VERBS_PRIORITY_OF_FILTERS;
	rule->spread = vlan_mask != 0 ? NULL : list->spread;
	list->rules[list->count++] = rule;
}

static bool
vlan_passes(const struct verbs_filters *filters, unsigned int vlan)
{
	/* A tag with ID 0 only carries a priority. */
	return vlan == 0 || (filters->vlans[vlan / 64] & RTE_BIT64(vlan % 64)) != 0;
}

/*
 * A rule cannot ask for a frame without a tag. So the address accepts everything, and rules
 * before it drop the unwanted IDs, in the largest aligned blocks that a mask can name.
 */
static void
drop_other_vlans(struct rule_list *list, const struct verbs_filters *filters,
		 const struct address *address)
{
	unsigned int first = 0;

	while (first < VERBS_VLANS) {
		unsigned int run = 0;

		while (run < (first & -first) && !vlan_passes(filters, first + run))
			run++;
		if (run != 0) {
			run = rte_align32prevpow2(run);
			add_rule(list, address, first, (VERBS_VLANS - 1) & -run);
		}
		first += RTE_MAX(run, 1U);
	}
}

static void
accept_address(struct rule_list *list, const struct verbs_filters *filters, struct address address)
{
	add_rule(list, &address, 0, 0);
	if (filters->by_vlan)
		drop_other_vlans(list, filters, &address);
}

static void
list_rules(struct rule_list *list, const struct verbs_filters *filters)
{
	static const struct address any;
	static const struct address any_group = {{{0x01}}, {{0x01}}};
	static const struct address ipv6_groups = {{{0x33, 0x33}}, {{0xff, 0xff}}};

	if (filters->isolated)
		return;
	if (filters->promiscuous) {
		add_rule(list, &any, 0, 0);
		return;
	}
	for (size_t i = 0; i < RTE_DIM(filters->unicast); i++) {
		if (!rte_is_zero_ether_addr(&filters->unicast[i]))
			accept_address(list, filters,
				       (struct address){filters->unicast[i], all_ones});
	}
	if (filters->all_multicast) {
		accept_address(list, filters, any_group);
		return;
	}
	/* Like net_mlx5: neighbour discovery is to IPv6 what broadcast is to IPv4. */
	accept_address(list, filters, (struct address){all_ones, all_ones});
	accept_address(list, filters, ipv6_groups);
	for (size_t i = 0; i < filters->multicast_count; i++)
		accept_address(list, filters, (struct address){filters->multicast[i], all_ones});
}

/* An address that is listed twice would otherwise get each frame twice. */
static void
sort_and_unify(struct rule_list *list)
{
	size_t kept = 0;

	if (list->count != 0)
		qsort(list->rules, list->count, sizeof(list->rules[0]), compare);
	for (size_t i = 0; i < list->count; i++) {
		if (kept != 0 && compare(&list->rules[kept - 1], &list->rules[i]) == 0)
			free(list->rules[i]);
		else
			list->rules[kept++] = list->rules[i];
	}
	list->count = kept;
}

static struct verbs_rule **
find(struct verbs_rule *const *rule, struct verbs_rule **rules, size_t count)
{
	return count != 0 ? bsearch(rule, rules, count, sizeof(rules[0]), compare) : NULL;
}

/* Rules that accept go first, so that no unwanted tag slips in while drops are being removed. */
static void
discard_rules(struct verbs_port *port, struct verbs_rule **rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (rules[i]->spread != NULL)
			verbs_rule_uninstall(port, rules[i]);
	}
	for (size_t i = 0; i < count; i++) {
		verbs_rule_uninstall(port, rules[i]);
		free(rules[i]);
	}
	free(rules);
}

/* Sorted backwards, an address's drops come before the rule that accepts it. */
static int
install_new_rules(struct verbs_port *port, const struct rule_list *list)
{
	const struct verbs_eth *eth = verbs_eth_of(port);
	int ret = 0;

	for (size_t i = list->count; ret == 0 && i-- > 0;) {
		if (find(&list->rules[i], eth->filter_rules, eth->filter_rule_count) == NULL)
			ret = verbs_rule_install(port, list->rules[i]);
	}
	return ret;
}

/* The card's own switch sends a virtual function only what its kernel interface has asked for. */
static int
open_switch(const struct verbs_port *port, const struct verbs_filters *filters, int *holder)
{
	const struct verbs_location *location = &port->shared->location;
	const char *interface = location->interface;
	int ret = 0;

	if (!location->virtual_function || interface[0] == '\0' || filters->isolated)
		return 0;
	if (filters->promiscuous)
		return verbs_netdev_accept(interface, holder, PACKET_MR_PROMISC, NULL);
	if (filters->all_multicast)
		ret = verbs_netdev_accept(interface, holder, PACKET_MR_ALLMULTI, NULL);
	for (size_t i = 0; ret == 0 && i < RTE_DIM(filters->unicast); i++) {
		const struct rte_ether_addr *mac = &filters->unicast[i];

		if (!rte_is_zero_ether_addr(mac))
			ret = verbs_netdev_accept(interface, holder,
						  rte_is_unicast_ether_addr(mac)
							  ? PACKET_MR_UNICAST
							  : PACKET_MR_MULTICAST,
						  mac);
	}
	for (size_t i = 0; ret == 0 && i < filters->multicast_count; i++)
		ret = verbs_netdev_accept(interface, holder, PACKET_MR_MULTICAST,
					  &filters->multicast[i]);
	return ret;
}

static void
replace_rules(struct verbs_port *port, const struct rule_list *list, int membership_fd)
{
	struct verbs_eth *eth = verbs_eth_of(port);

	for (size_t i = 0; i < list->count; i++) {
		struct verbs_rule **old =
			find(&list->rules[i], eth->filter_rules, eth->filter_rule_count);

		if (old != NULL) {
			list->rules[i]->installed = (*old)->installed;
			(*old)->installed = (struct verbs_installation){0};
		}
	}
	discard_rules(port, eth->filter_rules, eth->filter_rule_count);
	eth->filter_rules = list->rules;
	eth->filter_rule_count = list->count;
	if (eth->membership_fd >= 0)
		close(eth->membership_fd);
	eth->membership_fd = membership_fd;
}

static int
install(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct rule_list list = {.spread = verbs_eth_of(port)->spread};
	int membership_fd = -1;
	int ret;

	list_rules(&list, wanted);
	sort_and_unify(&list);
	ret = list.ret;
	if (ret == 0)
		ret = open_switch(port, wanted, &membership_fd);
	if (ret == 0)
		ret = install_new_rules(port, &list);
	if (ret == 0) {
		replace_rules(port, &list, membership_fd);
		return 0;
	}
	discard_rules(port, list.rules, list.count);
	if (membership_fd >= 0)
		close(membership_fd);
	if (ret == -E2BIG)
		return VERBS_FAIL(
			flow, ENOSPC,
			"%s: these addresses and VLANs need over %u rules; filter on fewer "
			"of either, or use neighbouring VLAN IDs",
			port->name, MAX_FILTER_RULES);
	return verbs_refused(verbs_log_flow, port->name, "install the MAC filters", -ret);
}

int
verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct verbs_eth *eth = verbs_eth_of(port);
	int ret = eth->steering ? install(port, wanted) : 0;

	if (ret == 0 && wanted != &eth->filters)
		eth->filters = *wanted;
	return ret;
}

void
verbs_filters_uninstall(struct verbs_port *port)
{
	const struct rule_list none = {0};

	replace_rules(port, &none, -1);
}
