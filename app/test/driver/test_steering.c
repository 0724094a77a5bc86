/* SPDX-License-Identifier: BSD-3-Clause */

/* RSS, and the MAC and VLAN filters. */

#include "rig.h"

#define RETA_SIZE 512

static const struct rte_ether_addr second = {{2, 0, 0, 0, 0, 2}};
static const struct rte_ether_addr third = {{2, 0, 0, 0, 0, 3}};
static const struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};
static const struct rte_ether_addr other_group = {{1, 0, 0x5e, 0, 0, 2}};
static const struct rte_ether_addr ipv6_group = {{0x33, 0x33, 0, 0, 0, 1}};
static const struct rte_ether_addr everyone = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

static struct rte_eth_rss_reta_entry64 *
whole_table(struct rte_eth_rss_reta_entry64 *groups)
{
	for (int i = 0; i < RETA_SIZE / 64; i++)
		groups[i].mask = UINT64_MAX;
	return groups;
}

/* The port must do what it says of itself, and say what it was told. */
static void
assert_spreads(const uint8_t *key, uint64_t types)
{
	static const uint64_t with_ports[2][3] = {
		{RTE_ETH_RSS_NONFRAG_IPV4_UDP, RTE_ETH_RSS_NONFRAG_IPV4_TCP},
		{RTE_ETH_RSS_NONFRAG_IPV6_UDP, RTE_ETH_RSS_NONFRAG_IPV6_TCP}};
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / 64];
	uint8_t queried[40];
	struct rte_eth_rss_conf conf = {.rss_key = queried, .rss_key_len = sizeof(queried)};

	ok(rte_eth_dev_rss_hash_conf_get(port, &conf));
	assert_memory_equal(queried, key, sizeof(queried));
	assert_int_equal(conf.rss_hf, types);
	ok(rte_eth_dev_rss_reta_query(port, whole_table(table), RETA_SIZE));
	for (uint16_t flow = 0; flow < 120; flow++) {
		struct shape shape = {
			.flow = flow * 97, .network = flow % 2, .transport = flow % 3};
		bool ports = (types & with_ports[shape.network][shape.transport]) != 0;
		bool hashed = ports || (types & (shape.network == IPV4 ? RTE_ETH_RSS_IPV4
								       : RTE_ETH_RSS_IPV6)) != 0;
		uint32_t hash = hashed ? frame_hash(&shape, key, ports) : 0;
		struct rte_mbuf *packet;
		uint16_t queue;

		arrive(shape, 1);
		packet = receive_one(&queue);
		assert_int_equal(packet->ol_flags, hashed ? RTE_MBUF_F_RX_RSS_HASH : 0);
		assert_int_equal(packet->hash.rss, hash);
		assert_int_equal(queue, table[hash % RETA_SIZE / 64].reta[hash % 64]);
		rte_pktmbuf_free(packet);
	}
}

static void
hash_and_queue_equal_toeplitz_after_configure_update_and_restart(void **state __rte_unused)
{
	static const uint64_t type_sets[] = {RTE_ETH_RSS_IP, RTE_ETH_RSS_TCP,
					     RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_NONFRAG_IPV4_UDP,
					     ALL_RSS};
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / 64] = {0};
	uint8_t key[40];
	struct rte_eth_conf conf = {.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
				    .rx_adv_conf.rss_conf = {.rss_key = key,
							     .rss_key_len = sizeof(key),
							     .rss_hf = ALL_RSS}};

	random_fill(key, sizeof(key));
	ok(probe(NULL));
	ok(rte_eth_dev_configure(port, 5, 5, &conf));
	ok(set_up_queues(&(struct setup){.queues = 5}));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_start(port));
	assert_spreads(key, ALL_RSS);
	for (int i = 0; i < 5; i++)
		assert_true(received_on_queue(i) > 0);
	EACH(uint64_t, types, type_sets) {
		key[random_below(4)]++;
		ok(update_rss(key, 40, *types));
		assert_spreads(key, *types);
	}
	table[1].mask = 0xff00;
	for (int i = 0; i < 64; i++)
		table[1].reta[i] = 4;
	ok(rte_eth_dev_rss_reta_update(port, table, RETA_SIZE));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	ok(rte_eth_dev_rss_reta_query(port, whole_table(table), RETA_SIZE));
	for (int i = 0; i < RETA_SIZE; i++)
		assert_int_equal(table[i / 64].reta[i % 64], i >= 72 && i < 80 ? 4 : i % 5);
	assert_spreads(key, ALL_RSS);
	assert_int_equal(rte_eth_dev_rss_reta_update(port, table, 128), -EINVAL);
	assert_int_equal(update_rss(key, 39, ALL_RSS), -EINVAL);
}

static uint32_t
hash_of(const uint8_t *frame)
{
	struct rte_mbuf *packet;
	uint32_t hash;

	assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){frame, 64}, 1), 1);
	packet = receive_one(NULL);
	hash = packet->hash.rss;
	rte_pktmbuf_free(packet);
	assert_true(hash != 0);
	return hash;
}

static void
a_symmetric_key_and_one_sided_fields_hash_as_they_should(void **state __rte_unused)
{
	uint8_t there[64];
	uint8_t back[64];
	uint8_t key[40];

	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = i % 2 == 0 ? 0x6d : 0x5a;
	frame_build(&(struct shape){.flow = 5}, there);
	memcpy(back, there, sizeof(back));
	memcpy(&back[26], &there[30], 4);
	memcpy(&back[30], &there[26], 4);
	memcpy(&back[34], &there[36], 2);
	memcpy(&back[36], &there[34], 2);
	open_port(&(struct setup){.queues = 4, .rss = ALL_RSS});
	assert_true(hash_of(there) != hash_of(back));
	ok(update_rss(key, 40, ALL_RSS));
	assert_int_equal(hash_of(there), hash_of(back));

	/* Another flow differs in its source alone. */
	frame_build(&(struct shape){.flow = 6}, back);
	ok(update_rss(NULL, 0, ALL_RSS | RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_DST_ONLY));
	assert_int_equal(hash_of(there), hash_of(back));
	ok(update_rss(NULL, 0, RTE_ETH_RSS_IP | RTE_ETH_RSS_L3_SRC_ONLY));
	assert_true(hash_of(there) != hash_of(back));
}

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
	assert_non_null(steer_udp(SOURCE_PORT(1), 1, -1));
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
	const struct CMUnitTest steering[] = {
		TEST(hash_and_queue_equal_toeplitz_after_configure_update_and_restart),
		TEST(a_symmetric_key_and_one_sided_fields_hash_as_they_should),
		TEST(filters_apply_in_any_order_and_outlive_a_restart),
		TEST(address_lists_work_up_to_their_limits_and_no_further),
		TEST(a_refused_change_leaves_the_old_filters_in_place),
		TEST(the_vlan_filter_passes_its_ids_and_untagged_frames),
		TEST(stripping_is_switched_by_port_and_by_queue),
	};

	return RUN_TESTS(steering);
}
