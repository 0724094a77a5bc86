/* SPDX-License-Identifier: BSD-3-Clause */

/* The MAC and VLAN filters, and VLAN stripping. */

#include "rig.h"

static const struct rte_ether_addr second = {{2, 0, 0, 0, 0, 2}};
static const struct rte_ether_addr third = {{2, 0, 0, 0, 0, 3}};
static const struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};
static const struct rte_ether_addr other_group = {{1, 0, 0x5e, 0, 0, 2}};
static const struct rte_ether_addr ipv6_group = {{0x33, 0x33, 0, 0, 0, 1}};
static const struct rte_ether_addr everyone = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

enum {
	OWN = 1,
	SECOND = 2,
	THIRD = 4,
	GROUP = 8,
	OTHER_GROUP = 16,
	ALWAYS = 32 | 64,
	ALL = 127
};

/* A bit for each address whose frames arrive, once each. */
static unsigned int
accepted(const struct rte_ether_addr *own, uint16_t vlan)
{
	const struct rte_ether_addr *addresses[] = {own,	  &second,     &third,	 &group,
						    &other_group, &ipv6_group, &everyone};
	unsigned int bits = 0;

	for (size_t i = 0; i < RTE_DIM(addresses); i++) {
		bool udp = arrives((struct shape){.to = addresses[i], .vlan = vlan});

		assert_int_equal(
			arrives((struct shape){.to = addresses[i], .vlan = vlan, .network = ARP}),
			udp);
		bits |= udp << i;
	}
	return bits;
}

static void
filters_apply_in_any_order_and_outlive_a_restart(void **state __rte_unused)
{
	struct rte_ether_addr groups[] = {group, group};
	struct rte_ether_addr own;

	for (int before_start = 0; before_start < 2; before_start++) {
		open_port(&(struct setup){.queues = 2,
					  .rss = ALL_RSS,
					  .filtered = true,
					  .left_stopped = before_start});
		ok(rte_eth_macaddr_get(port, &own));
		ok(rte_eth_dev_mac_addr_add(port, &(struct rte_ether_addr){{2, 0, 0, 0, 0, 2}}, 0));
		ok(rte_eth_dev_set_mc_addr_list(port, groups, 2));
		ok(rte_eth_dev_start(port));
		assert_int_equal(accepted(&own, 0), OWN | SECOND | GROUP | ALWAYS);
		ok(rte_eth_allmulticast_enable(port));
		assert_int_equal(accepted(&own, 0), ALL & ~THIRD);
		ok(rte_eth_promiscuous_enable(port));
		ok(rte_eth_dev_stop(port));
		assert_int_equal(arrive((struct shape){0}, 1), 0);
		ok(rte_eth_dev_start(port));
		assert_int_equal(accepted(&own, 0), ALL);
		ok(rte_eth_allmulticast_disable(port));
		ok(rte_eth_promiscuous_disable(port));
		assert_int_equal(accepted(&own, 7), OWN | SECOND | GROUP | ALWAYS);
		ok(rte_eth_dev_mac_addr_remove(port, &(struct rte_ether_addr){{2, 0, 0, 0, 0, 2}}));
		ok(rte_eth_dev_set_mc_addr_list(port, NULL, 0));
		ok(rte_eth_dev_default_mac_addr_set(port,
						    &(struct rte_ether_addr){{2, 0, 0, 0, 0, 3}}));
		assert_int_equal(accepted(&own, 0), THIRD | ALWAYS);
		close_port();
	}
}

static void
address_lists_work_up_to_their_limits_and_no_further(void **state __rte_unused)
{
	struct rte_ether_addr addresses[257];
	struct rte_eth_dev_info info;

	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_dev_info_get(port, &info));
	for (unsigned int i = 1; i <= info.max_mac_addrs; i++) {
		addresses[0] = (struct rte_ether_addr){{2, 1, 0, 0, i >> 8, i}};
		assert_int_equal(rte_eth_dev_mac_addr_add(port, &addresses[0], 0),
				 i < info.max_mac_addrs ? 0 : -ENOSPC);
		assert_int_equal(arrives((struct shape){.to = &addresses[0]}),
				 i < info.max_mac_addrs);
	}
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port, addresses, 1), -EINVAL);
	for (size_t i = 0; i < RTE_DIM(addresses); i++)
		addresses[i] = (struct rte_ether_addr){{1, 0, 0x5e, 1, i >> 8, i}};
	ok(rte_eth_dev_set_mc_addr_list(port, addresses, 256));
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port, addresses, 257), -ENOSPC);
	assert_true(arrives((struct shape){.to = &addresses[255]}));
	assert_false(arrives((struct shape){.to = &addresses[256]}));
}

static void
a_refused_change_leaves_the_old_filters_in_place(void **state __rte_unused)
{
	struct rte_ether_addr own;

	open_port(&(struct setup){.rss = ALL_RSS, .filtered = true});
	ok(rte_eth_macaddr_get(port, &own));
	fault("call-error,errno=EPERM,command=create-flow,after=3,count=0");
	assert_int_equal(rte_eth_promiscuous_enable(port), -EPERM);
	assert_int_equal(rte_eth_dev_default_mac_addr_set(
				 port, &(struct rte_ether_addr){{2, 0, 0, 0, 0, 3}}),
			 -EPERM);
	assert_int_equal(logged("CAP_NET_RAW"), 2);
	assert_int_equal(rte_eth_promiscuous_get(port), 0);
	assert_int_equal(accepted(&own, 0), OWN | ALWAYS);
}

static void
the_vlan_filter_passes_its_ids_and_untagged_frames(void **state __rte_unused)
{
	static const uint16_t wanted[] = {1, 100, 101, 2048, 4095};
	struct rte_ether_addr own;

	open_port(&(struct setup){
		.rss = ALL_RSS, .filtered = true, .rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER});
	ok(rte_eth_macaddr_get(port, &own));
	assert_int_equal(accepted(&own, 100), 0);
	EACH(uint16_t, id, wanted)
		ok(rte_eth_dev_vlan_filter(port, *id, 1));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_int_equal(accepted(&own, 0), OWN | ALWAYS);
	assert_int_equal(accepted(&own, 100), OWN | ALWAYS);
	for (uint16_t id = 0, next = 0; id < 4096; id++) {
		bool listed = next < RTE_DIM(wanted) && wanted[next] == id;

		/* With a priority, which the filter ignores. */
		assert_int_equal(arrives((struct shape){.to = &own, .vlan = 0x6000 | id}),
				 listed || id == 0);
		next += listed;
	}
	ok(rte_eth_dev_vlan_filter(port, 100, 0));
	assert_int_equal(accepted(&own, 100), 0);
	ok(rte_eth_dev_set_vlan_offload(port, 0));
	assert_int_equal(accepted(&own, 100), OWN | ALWAYS);
}

static bool
strips(uint16_t queue)
{
	struct rte_mbuf *packet;
	bool stripped;

	arrive((struct shape){.vlan = 5, .length = 100, .flow = queue}, 1);
	packet = receive_one(NULL);
	stripped = (packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) != 0;
	assert_int_equal(packet->pkt_len, stripped ? 96 : 100);
	rte_pktmbuf_free(packet);
	return stripped;
}

static void
stripping_is_switched_by_port_and_by_queue(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = 2});
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 1, -1));
	assert_true(!strips(0) && !strips(1));
	ok(rte_eth_dev_set_vlan_offload(port, RTE_ETH_VLAN_STRIP_OFFLOAD));
	assert_true(strips(0) && strips(1));
	ok(rte_eth_dev_rx_queue_stop(port, 1));
	ok(rte_eth_dev_set_vlan_strip_on_queue(port, 1, 0));
	ok(rte_eth_dev_rx_queue_start(port, 1));
	assert_true(strips(0) && !strips(1));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_true(strips(0) && !strips(1));
	ok(rte_eth_dev_set_vlan_offload(port, 0));
	ok(rte_eth_dev_set_vlan_strip_on_queue(port, 1, 1));
	assert_true(!strips(0) && strips(1));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest filters[] = {
		TEST(filters_apply_in_any_order_and_outlive_a_restart),
		TEST(address_lists_work_up_to_their_limits_and_no_further),
		TEST(a_refused_change_leaves_the_old_filters_in_place),
		TEST(the_vlan_filter_passes_its_ids_and_untagged_frames),
		TEST(stripping_is_switched_by_port_and_by_queue),
	};

	return RUN_TESTS(filters);
}
