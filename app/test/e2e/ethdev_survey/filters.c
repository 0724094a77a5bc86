/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames get in: addresses, promiscuous modes and VLANs. */

#include <net/if.h>

#include "survey.h"

#define MANY 300

static struct rte_ether_addr second = {{0x02, 0, 0, 0, 0, 0x22}};
static struct rte_ether_addr third = {{0x02, 0, 0, 0, 0, 0x33}};
static struct rte_ether_addr group = {{0x01, 0, 0x5e, 0, 0, 0x07}};
static struct rte_ether_addr ipv6_group = {{0x33, 0x33, 0, 0, 0, 0x01}};
static struct rte_ether_addr broadcast = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
static struct rte_ether_addr lacp = {{0x01, 0x80, 0xc2, 0, 0, 0x02}};

/* Lists those of the usual destinations that arrive. */
static void
ask_destinations(const char *state, uint16_t vlan)
{
	static const struct {
		const char *name;
		const struct rte_ether_addr *address;
	} destinations[] = {
		{"own", &own_address},	   {"second", &second},	  {"third", &third},
		{"broadcast", &broadcast}, {"multicast", &group}, {"IPv6 multicast", &ipv6_group},
		{"LACP", &lacp},
	};

	answer(text("A frame to the port %s", state), "%s", fate(&(struct shape){.vlan = vlan}));
	for (size_t i = 1; i < RTE_DIM(destinations); i++) {
		const struct shape shape = {.to = destinations[i].address, .vlan = vlan};

		answer(text("A frame to the %s address %s", destinations[i].name, state), "%s",
		       fate(&shape));
	}
}

static void
ask_modes(const char *state)
{
	answer(text("The port's modes %s", state), "promiscuous %d, all-multicast %d",
	       rte_eth_promiscuous_get(PORT), rte_eth_allmulticast_get(PORT));
	answer(text("The interface's modes %s", state), "promiscuous %d, all-multicast %d",
	       interface_has_flag(IFF_PROMISC), interface_has_flag(IFF_ALLMULTI));
}

static void
try_calls(void)
{
	struct rte_ether_addr zero = {0};

	answer_result("`promiscuous_enable`", rte_eth_promiscuous_enable(PORT));
	answer_result("`allmulticast_enable`", rte_eth_allmulticast_enable(PORT));
	ask_modes("when both are on");
	answer_result("`promiscuous_disable`", rte_eth_promiscuous_disable(PORT));
	answer_result("`allmulticast_disable`", rte_eth_allmulticast_disable(PORT));
	ask_modes("when both are off");
	answer_result("`mac_addr_add`", rte_eth_dev_mac_addr_add(PORT, &second, 0));
	answer_result("`mac_addr_add` again", rte_eth_dev_mac_addr_add(PORT, &second, 0));
	answer_result("`mac_addr_add` to pool 1", rte_eth_dev_mac_addr_add(PORT, &second, 1));
	answer_result("`mac_addr_remove`", rte_eth_dev_mac_addr_remove(PORT, &second));
	answer_result("`mac_addr_remove` again", rte_eth_dev_mac_addr_remove(PORT, &second));
	answer_result("`mac_addr_add` of zero", rte_eth_dev_mac_addr_add(PORT, &zero, 0));
	answer_result("`mac_addr_add` of the default",
		      rte_eth_dev_mac_addr_add(PORT, &own_address, 0));
	answer_result("`mac_addr_remove` of the default",
		      rte_eth_dev_mac_addr_remove(PORT, &own_address));
	answer_result("`default_mac_addr_set` to a group",
		      rte_eth_dev_default_mac_addr_set(PORT, &group));
	answer_result("`set_mc_addr_list`", rte_eth_dev_set_mc_addr_list(PORT, &group, 1));
	answer_result("`set_mc_addr_list` of none", rte_eth_dev_set_mc_addr_list(PORT, NULL, 0));
}

static void
try_modes(void)
{
	ask_destinations("by default", 0);
	must(rte_eth_allmulticast_enable(PORT), "take all multicast");
	ask_destinations("in all-multicast mode", 0);
	must(rte_eth_allmulticast_disable(PORT), "leave all-multicast mode");
	must(rte_eth_promiscuous_enable(PORT), "become promiscuous");
	restart_port();
	ask_destinations("in promiscuous mode, after a restart", 0);
	must(rte_eth_dev_mac_addr_add(PORT, &second, 0), "add an address");
	must(rte_eth_promiscuous_disable(PORT), "leave promiscuous mode");
	ask_destinations("once the second is added", 0);
	must(rte_eth_dev_mac_addr_remove(PORT, &second), "remove an address");
}

static void
try_default_address(void)
{
	struct rte_ether_addr address;

	answer_result("`default_mac_addr_set`", rte_eth_dev_default_mac_addr_set(PORT, &third));
	must(rte_eth_macaddr_get(PORT, &address), "read the address");
	answer_yes_no("`macaddr_get` gives the new default",
		      rte_is_same_ether_addr(&address, &third));
	answer("The interface's address after `default_mac_addr_set`", "%s", interface_address());
	ask_destinations("once the third is the default", 0);
	must(rte_eth_dev_default_mac_addr_set(PORT, &own_address), "put the default back");
	must(rte_eth_dev_mac_addr_add(PORT, &second, 0), "add an address");
	answer_result("`default_mac_addr_set` to an address that was added",
		      rte_eth_dev_default_mac_addr_set(PORT, &second));
	must(rte_eth_dev_default_mac_addr_set(PORT, &own_address), "put the default back");
	must(rte_eth_dev_mac_addr_remove(PORT, &second), "remove an address");
}

static void
try_multicast_lists(void)
{
	static const unsigned int lengths[] = {127, 128, MANY};
	struct rte_ether_addr list[MANY] = {group, group};

	answer_result("`set_mc_addr_list` with an address twice",
		      rte_eth_dev_set_mc_addr_list(PORT, list, 2));
	answer_result("`set_mc_addr_list` with a unicast address",
		      rte_eth_dev_set_mc_addr_list(PORT, &second, 1));
	for (unsigned int i = 0; i < MANY; i++)
		list[i] = (struct rte_ether_addr){{0x01, 0, 0x5e, 1, i / 256, i % 256}};
	for (size_t i = 0; i < RTE_DIM(lengths); i++)
		answer_result(text("`set_mc_addr_list` with %u addresses", lengths[i]),
			      rte_eth_dev_set_mc_addr_list(PORT, list, lengths[i]));
	must(rte_eth_dev_set_mc_addr_list(PORT, &group, 1), "join a group");
	ask_destinations("with a multicast list", 0);
	restart_port();
	answer("A frame to a listed group after a restart", "%s",
	       fate(&(struct shape){.to = &group}));
	must(rte_eth_dev_set_mc_addr_list(PORT, NULL, 0), "leave the group");
	answer("A frame to a group that was left", "%s", fate(&(struct shape){.to = &group}));
	answer_result("`mac_addr_add` of a group", rte_eth_dev_mac_addr_add(PORT, &lacp, 0));
	answer("A frame to a group from `mac_addr_add`", "%s", fate(&(struct shape){.to = &lacp}));
}

static void
fill_address_table(void)
{
	unsigned int added = 0;
	int result;

	stop_port();
	do {
		struct rte_ether_addr address = {{0x02, 0, 0, 1, added / 256, added % 256}};

		result = rte_eth_dev_mac_addr_add(PORT, &address, 0);
	} while (result == 0 && ++added < MANY);
	answer("Adding addresses until it fails", "%s after %u", result_text(result), added);
}

void
survey_addresses(void)
{
	ask_modes("after the probe");
	in_each_phase(try_calls);
	start_port(1, NULL);
	try_modes();
	try_default_address();
	try_multicast_lists();
	fill_address_table();
	must(rte_eth_promiscuous_enable(PORT), "become promiscuous");
	must(rte_eth_dev_close(PORT), "close");
	answer_yes_no("The interface is promiscuous after `close` in that mode",
		      interface_has_flag(IFF_PROMISC));
}

static void
ask_tags(const char *state)
{
	answer(text("An untagged frame %s", state), "%s", fate(&(struct shape){0}));
	answer(text("A frame of VLAN 5 %s", state), "%s", fate(&(struct shape){.vlan = 5}));
}

static void
try_vlan_filter(void)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER};
	unsigned int added = 0;
	int result;

	start_port(1, NULL);
	answer_result("`vlan_filter` without the offload", rte_eth_dev_vlan_filter(PORT, 5, 1));
	ask_tags("without `VLAN_FILTER`");
	start_port(1, &conf);
	ask_tags("with `VLAN_FILTER` and no VLAN listed");
	answer_result("`vlan_filter` for VLAN 4096", rte_eth_dev_vlan_filter(PORT, 4096, 1));
	answer_result("`vlan_filter` off for an unlisted VLAN",
		      rte_eth_dev_vlan_filter(PORT, 7, 0));
	answer_result("`vlan_filter`", rte_eth_dev_vlan_filter(PORT, 5, 1));
	ask_tags("with VLAN 5 listed");
	ask_destinations("in the listed VLAN", 5);
	answer("A frame of an unlisted VLAN", "%s", fate(&(struct shape){.vlan = 6}));
	answer("A broadcast in an unlisted VLAN", "%s",
	       fate(&(struct shape){.to = &broadcast, .vlan = 6}));
	answer("A frame of the listed VLAN with a priority", "%s",
	       fate(&(struct shape){.vlan = 0x6005}));
	must(rte_eth_promiscuous_enable(PORT), "become promiscuous");
	ask_tags("with VLAN 5 listed, in promiscuous mode");
	answer("A frame of an unlisted VLAN, in promiscuous mode", "%s",
	       fate(&(struct shape){.vlan = 6}));
	must(rte_eth_promiscuous_disable(PORT), "leave promiscuous mode");
	must(rte_eth_allmulticast_enable(PORT), "take all multicast");
	answer("Multicast in an unlisted VLAN, in all-multicast mode", "%s",
	       fate(&(struct shape){.to = &group, .vlan = 6}));
	must(rte_eth_allmulticast_disable(PORT), "leave all-multicast mode");
	answer_result("`set_vlan_offload` to no filtering", rte_eth_dev_set_vlan_offload(PORT, 0));
	answer("A frame of an unlisted VLAN once filtering is turned off", "%s",
	       fate(&(struct shape){.vlan = 6}));

	set_up_port(1, &conf);
	do {
		result = rte_eth_dev_vlan_filter(PORT, 100 + added, 1);
	} while (result == 0 && ++added < MANY);
	answer_result("Listing 300 VLANs", result);
	for (unsigned int i = 0; i < added; i++)
		must(rte_eth_dev_vlan_filter(PORT, 100 + i, 0), "take a VLAN off the list");
}

static void
try_stripping(void)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP};
	const struct shape tagged = {.vlan = 5, .length = 100};

	start_port(1, &conf);
	answer("A tagged frame with `VLAN_STRIP`", "%s", arrival(&tagged));
	answer("An untagged frame with `VLAN_STRIP`", "%s", arrival(&(struct shape){0}));
	answer_result("`set_vlan_strip_on_queue` off",
		      rte_eth_dev_set_vlan_strip_on_queue(PORT, 0, 0));
	answer("A tagged frame once its queue stops stripping", "%s", arrival(&tagged));
	restart_port();
	answer("A tagged frame on that queue after a restart", "%s", arrival(&tagged));
	start_port(1, NULL);
	answer("A tagged frame without `VLAN_STRIP`", "%s", arrival(&tagged));
	answer_result("`set_vlan_offload` to strip",
		      rte_eth_dev_set_vlan_offload(PORT, RTE_ETH_VLAN_STRIP_OFFLOAD));
	answer_result("`get_vlan_offload`", rte_eth_dev_get_vlan_offload(PORT));
	answer("A tagged frame after `set_vlan_offload`", "%s", arrival(&tagged));
	answer_result("`set_vlan_offload` to strip two tags",
		      rte_eth_dev_set_vlan_offload(PORT, RTE_ETH_QINQ_STRIP_OFFLOAD));
	answer_result("`set_vlan_offload` to extend",
		      rte_eth_dev_set_vlan_offload(PORT, RTE_ETH_VLAN_EXTEND_OFFLOAD));
}

void
survey_vlans(void)
{
	try_stripping();
	try_vlan_filter();
}
