/* SPDX-License-Identifier: BSD-3-Clause */

/* What a received mbuf says, on every path. */

#include <stdlib.h>

#include <rte_mbuf_dyn.h>

#include "rig.h"

#define MARKED_FLOW 3
#define MARK 0xabcdef

static uint8_t key[40];

static uint32_t
type_of(const struct shape *shape)
{
	static const uint32_t l4[] = {RTE_PTYPE_L4_UDP, RTE_PTYPE_L4_TCP, RTE_PTYPE_L4_NONFRAG};

	if (shape->network == ARP)
		return RTE_PTYPE_L2_ETHER;
	return RTE_PTYPE_L2_ETHER |
	       (shape->network == IPV4 ? RTE_PTYPE_L3_IPV4_EXT_UNKNOWN
				       : RTE_PTYPE_L3_IPV6_EXT_UNKNOWN) |
	       (shape->fragment ? RTE_PTYPE_L4_FRAG : l4[shape->transport]);
}

static bool
has_ports(const struct shape *shape)
{
	return shape->network != ARP && !shape->fragment && shape->transport != ICMP;
}

static uint64_t
checksum_flags_of(const struct shape *shape, uint64_t offloads)
{
	uint64_t l4_offload = shape->transport == TCP ? RTE_ETH_RX_OFFLOAD_TCP_CKSUM
						      : RTE_ETH_RX_OFFLOAD_UDP_CKSUM;
	uint64_t flags = 0;

	if (shape->network == IPV4 && (offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) != 0)
		flags |= shape->bad_ip ? RTE_MBUF_F_RX_IP_CKSUM_BAD : RTE_MBUF_F_RX_IP_CKSUM_GOOD;
	if (has_ports(shape) && (offloads & l4_offload) != 0)
		flags |= shape->bad_l4 ? RTE_MBUF_F_RX_L4_CKSUM_BAD : RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	return flags;
}

static void
assert_describes(const struct rte_mbuf *packet, struct shape shape, uint64_t offloads, bool marking)
{
	bool marked = marking && shape.flow == MARKED_FLOW && shape.network == IPV4 &&
		      shape.transport == UDP && !shape.fragment;
	uint64_t flags = checksum_flags_of(&shape, offloads);

	if (marked) {
		flags |= RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
		assert_int_equal(packet->hash.fdir.hi, MARK);
	} else if (shape.network != ARP) {
		flags |= RTE_MBUF_F_RX_RSS_HASH;
		assert_int_equal(packet->hash.rss, rss_hash_of(&shape, key, has_ports(&shape)));
	}
	if (shape.vlan != 0 && (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0) {
		flags |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
		assert_int_equal(packet->vlan_tci, shape.vlan);
		shape.vlan = 0;
		shape.length -= 4;
	}
	assert_int_equal(packet->ol_flags, flags);
	assert_int_equal(packet->packet_type, type_of(&shape));
	assert_holds(packet, &shape);
}

static struct shape
random_kind(void)
{
	return (struct shape){
		.network = random_below(8) == 0 ? ARP : random_below(2),
		.transport = random_below(3),
		.vlan = random_below(4) == 0 ? 1 + random_below(0xffff) : 0,
		.fragment = random_below(8) == 0,
		.options = random_below(8) == 0,
		.bad_ip = random_below(8) == 0,
		.bad_l4 = random_below(8) == 0,
	};
}

/* Runs of alike frames, which differ in length and flow, are read in bursts of any size. */
static void
check_random_traffic(uint64_t offloads, bool marking)
{
	static uint8_t bytes[64][1514];
	struct rte_eth_rss_conf rss = {.rss_key = key, .rss_key_len = sizeof(key)};
	struct verbs_sim_frame frames[64];
	struct rte_mbuf *packets[64];
	struct shape shapes[64];
	uint64_t total = 0;

	ok(rte_eth_dev_rss_hash_conf_get(port, &rss));
	if (marking)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(MARKED_FLOW), 0, MARK));
	for (int round = 0; round < (exhaustive ? 2000 : 60); round++) {
		unsigned int count = 1 + random_below(48);
		struct shape kind = random_kind();

		for (unsigned int i = 0; i < count; i++) {
			if (random_below(8) == 0)
				kind = random_kind();
			shapes[i] = kind;
			shapes[i].id = random_below(UINT32_MAX);
			shapes[i].flow = random_below(round % 2 == 0 ? 6 : 60000);
			shapes[i].length = 96 + random_below(random_below(4) == 0 ? 1418 : 200);
			frames[i].data = bytes[i];
			frames[i].length = frame_build(&shapes[i], bytes[i]).length;
		}
		assert_int_equal(verbs_sim_inject(nic, frames, count), count);
		for (unsigned int taken = 0, wanted; taken < count; taken += wanted) {
			uint16_t limit = 1 + random_below(20);

			wanted = RTE_MIN(limit, count - taken);
			assert_int_equal(rte_eth_rx_burst(port, 0, &packets[taken], limit), wanted);
		}
		for (unsigned int i = 0; i < count; i++) {
			assert_describes(packets[i], shapes[i], offloads, marking);
			total += packets[i]->pkt_len;
		}
		rte_pktmbuf_free_bulk(packets, count);
	}
	assert_int_equal(stats().ibytes, total);
}

static void
every_path_describes_random_traffic_rightly(void **state __rte_unused)
{
	static const uint64_t offload_sets[] = {
		RTE_ETH_RX_OFFLOAD_CHECKSUM,
		RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		RTE_ETH_RX_OFFLOAD_TCP_CKSUM,
		RTE_ETH_RX_OFFLOAD_IPV4_CKSUM | RTE_ETH_RX_OFFLOAD_UDP_CKSUM,
		0,
	};

	for (size_t i = 0; i < RTE_DIM(offload_sets); i++) {
		set(i % 2 == 0 ? "session-wrap=1" : "session-wrap=0");
		EACH(struct path, path, rx_paths) {
			uint64_t sessions = counter("rx-sessions");

			random_seed(i);
			open_path(path,
				  (struct setup){.rss = ALL_RSS, .rx_offloads = offload_sets[i]});
			check_random_traffic(offload_sets[i], i % 2 == 1);
			assert_int_equal(counter("rx-sessions") > sessions,
					 strstr(path->args, "compress=1") != NULL);
			close_port();
		}
	}
}

static void
cqes_of_128_bytes_work(void **state __rte_unused)
{
	setenv("MLX5_CQE_SIZE", "128", 1);
	set("session-wrap=1");
	EACH(struct path, path, rx_paths) {
		open_path(path, (struct setup){.rss = ALL_RSS,
					       .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
		check_random_traffic(RTE_ETH_RX_OFFLOAD_CHECKSUM, true);
		for (int i = 0; i < 100; i++) {
			assert_int_equal(send_frames(0, (struct shape){0}, 32), 32);
			expect_sent((struct shape){0}, 32);
		}
		close_port();
	}
	unsetenv("MLX5_CQE_SIZE");
}

static void
buffers_from_the_pools_cache_are_described_alike(void **state __rte_unused)
{
	open_port(&(struct setup){.rss = ALL_RSS, .pool = tracked_pool(1023, 2048, 128)});
	check_random_traffic(0, false);
}

static void
sessions_of_every_length_start_at_every_slot(void **state __rte_unused)
{
	static const unsigned int lengths[] = {2, 7, 8, 9, 15, 16, 17, 64};
	static const uint16_t bursts[] = {1, 3, 64};

	set("session-wrap=1");
	EACH(struct path, path, rx_paths) {
		if (strstr(path->args, "compress=1") == NULL)
			continue;
		open_path(path, (struct setup){.descriptors = 128});
		EACH(unsigned int, length, lengths) {
			/* An odd step visits all 128 slots. */
			for (uint32_t id = 0; id < 128; id++) {
				struct shape shape = {.id = id};
				uint64_t compressed = counter("rx-compressed");
				struct rte_mbuf *packets[64];
				unsigned int taken = 0;

				assert_int_equal(arrive(shape, *length), *length);
				assert_int_equal(counter("rx-compressed") - compressed, *length);
				for (unsigned int polls = 0; polls < *length; polls++)
					taken += rte_eth_rx_burst(
						port, 0, &packets[taken],
						RTE_MIN(bursts[id % 3], 64 - taken));
				assert_int_equal(taken, *length);
				for (unsigned int i = 0; i < taken; i++, shape.id++)
					assert_holds(packets[i], &shape);
				rte_pktmbuf_free_bulk(packets, taken);
				expect_frames(0, shape, arrive(shape, 1 - *length % 2));
			}
		}
		close_port();
	}
}

static void
the_longest_session_is_read_whole(void **state __rte_unused)
{
	set("session-max=1024");
	open_port(&(struct setup){.descriptors = 1024});
	for (int lap = 0; lap < 3; lap++) {
		uint64_t sessions = counter("rx-sessions");

		assert_int_equal(arrive((struct shape){0}, 1024), 1024);
		assert_int_equal(counter("rx-sessions") - sessions, 1);
		expect_frames(0, (struct shape){0}, 1024);
	}
}

static void
interleaved_flows_keep_their_own_marks_and_times(void **state __rte_unused)
{
	static const int64_t marks[] = {-1, 0, 7, 0xfffffd};
	uint64_t stamped;
	int offset;

	ok(rte_mbuf_dyn_rx_timestamp_register(&offset, &stamped));
	EACH(struct path, path, rx_paths) {
		struct rte_mbuf *packets[40];
		uint64_t clock[41];

		open_path(path, (struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP});
		for (unsigned int flow = 1; flow < RTE_DIM(marks); flow++)
			assert_non_null(steer_udp(FRAME_SOURCE_PORT(flow), 0, marks[flow]));
		for (size_t i = 0; i < RTE_DIM(packets); i += 2) {
			ok(rte_eth_read_clock(port, &clock[i]));
			rte_delay_us(1);
			arrive((struct shape){.flow = i / 2 % 4}, 2);
			rte_delay_us(1);
		}
		ok(rte_eth_read_clock(port, &clock[40]));
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 40), 40);
		for (size_t i = 0; i < RTE_DIM(packets); i++) {
			uint64_t time = *RTE_MBUF_DYNFIELD(packets[i], offset, uint64_t *);
			int64_t mark = marks[i / 2 % 4];

			assert_int_equal(
				packets[i]->ol_flags,
				stamped | (mark < 0 ? 0
						    : RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID));
			if (mark >= 0)
				assert_int_equal(packets[i]->hash.fdir.hi, mark);
			assert_in_range(time, clock[i / 2 * 2], clock[i / 2 * 2 + 2]);
			if (i > 0)
				assert_true(time >
					    *RTE_MBUF_DYNFIELD(packets[i - 1], offset, uint64_t *));
		}
		rte_pktmbuf_free_bulk(packets, 40);
		assert_int_equal(xstat("device_clock_hz"), 156250000);
		close_port();
	}
}

static void
buffers_are_reposted_in_batches_though_the_queue_never_empties(void **state __rte_unused)
{
	EACH(struct path, path, rx_paths) {
		open_path(path, (struct setup){.descriptors = 256});
		arrive((struct shape){0}, 100);
		for (unsigned int taken = 4; taken <= 2000; taken += 4) {
			struct rte_mbuf *packets[4];

			assert_int_equal(arrive((struct shape){0}, 4), 4);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 4), 4);
			rte_pktmbuf_free_bulk(packets, 4);
			assert_int_equal(counter("rx-posted"), 256 - 100 - taken % 32);
		}
		close_port();
	}
}

static void
a_clear_ok_bit_alone_does_not_make_a_checksum_bad(void **state __rte_unused)
{
	/* IPv6 with a routing header, behind which the device checks nothing. */
	static const uint8_t routed[78] = {
		[12] = 0x86, 0xdd, 0x60, [19] = 24, 43,	       64,   [54] = 17,
		0,	     4,	   1,	 [62] = 1,  [67] = 16, 0x12, 0x34,
	};
	struct rte_mbuf *packet;

	EACH(struct path, path, rx_paths) {
		open_path(path, (struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
		assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){routed, 78}, 1),
				 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->packet_type & RTE_PTYPE_L4_MASK, RTE_PTYPE_L4_UDP);
		assert_int_equal(packet->ol_flags, 0);
		rte_pktmbuf_free(packet);
		arrive((struct shape){.no_udp_sum = true}, 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_BAD, 0);
		rte_pktmbuf_free(packet);
		close_port();
	}
}

static void
exact_types_come_from_the_headers(void **state __rte_unused)
{
	static const struct {
		struct shape shape;
		uint32_t type;
	} cases[] = {
		{{.network = IPV4}, RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_UDP},
		{{.options = true, .transport = TCP, .vlan = 9},
		 RTE_PTYPE_L2_ETHER_VLAN | RTE_PTYPE_L3_IPV4_EXT | RTE_PTYPE_L4_TCP},
		{{.network = IPV6, .fragment = true},
		 RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV6_EXT | RTE_PTYPE_L4_FRAG},
		{{.tunnel = VXLAN, .network = IPV6, .transport = TCP},
		 RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_UDP |
			 RTE_PTYPE_TUNNEL_VXLAN | RTE_PTYPE_INNER_L2_ETHER |
			 RTE_PTYPE_INNER_L3_IPV6 | RTE_PTYPE_INNER_L4_TCP},
		{{.tunnel = GRE},
		 RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_TUNNEL_GRE |
			 RTE_PTYPE_INNER_L3_IPV4 | RTE_PTYPE_INNER_L4_UDP},
	};
	static const char *const paths[] = {"ptype=exact", "ptype=exact,vector=0"};
	struct rte_mbuf *packet;

	EACH(const char *, args, paths) {
		open_port(&(struct setup){.args = *args});
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			arrive(cases[i].shape, 1);
			packet = receive_one(NULL);
			assert_int_equal(packet->packet_type, cases[i].type);
			rte_pktmbuf_free(packet);
		}
		ok(rte_eth_dev_set_ptypes(port, RTE_PTYPE_UNKNOWN, NULL, 0));
		arrive(cases[0].shape, 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->packet_type, type_of(&cases[0].shape));
		rte_pktmbuf_free(packet);
		close_port();
	}
}

static void
jumbo_frames_are_chained_at_every_edge(void **state __rte_unused)
{
	struct rte_eth_dev_info info;

	open_port(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER |
						 RTE_ETH_RX_OFFLOAD_CHECKSUM});
	ok(rte_eth_dev_info_get(port, &info));
	assert_int_equal(rte_eth_dev_set_mtu(port, info.max_mtu), -EBUSY);
	ok(rte_eth_dev_stop(port));
	assert_int_equal(rte_eth_dev_set_mtu(port, info.max_mtu + 1), -EINVAL);
	ok(rte_eth_dev_set_mtu(port, info.max_mtu));
	ok(rte_eth_dev_start(port));
	for (unsigned int edge = 2048; edge < 12000; edge += 2048) {
		for (unsigned int length = edge - 1; length <= edge + 1; length++) {
			struct shape shape = {.length = RTE_MIN(length, info.max_rx_pktlen),
					      .bad_l4 = true};
			struct rte_mbuf *packet;

			arrive(shape, 1);
			packet = receive_one(NULL);
			assert_holds(packet, &shape);
			assert_int_equal(packet->nb_segs, (shape.length + 2047) / 2048);
			assert_int_equal(packet->ol_flags, checksum_flags_of(&shape, UINT64_MAX));
			rte_pktmbuf_free(packet);
		}
	}
}

static void
descriptor_status_and_queue_count_follow_the_ring(void **state __rte_unused)
{
	struct rte_mbuf *packets[3];

	open_port(&(struct setup){0});
	assert_int_equal(rte_eth_rx_queue_count(port, 0), 0);
	arrive((struct shape){0}, 10);
	arrive((struct shape){0}, 1);
	arrive((struct shape){0}, 9);
	assert_int_equal(rte_eth_rx_queue_count(port, 0), 20);
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, 3), 3);
	rte_pktmbuf_free_bulk(packets, 3);
	assert_int_equal(rte_eth_rx_queue_count(port, 0), 17);
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 16), RTE_ETH_RX_DESC_DONE);
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 17), RTE_ETH_RX_DESC_AVAIL);
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 61), RTE_ETH_RX_DESC_UNAVAIL);
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 64), -EINVAL);
}

static void
an_empty_pool_stalls_the_queue_and_traffic_resumes_unaided(void **state __rte_unused)
{
	struct rte_mempool *ordinary = pool;

	EACH(struct path, path, rx_paths) {
		struct shape shape = {.length = 1000};
		struct rte_eth_rxq_info queue;
		struct rte_mbuf *held[64];

		open_path(path, (struct setup){0});
		ok(rte_eth_rx_queue_info_get(port, 0, &queue));
		pool = queue.mp;
		/* On the scattered path these two are half of what one frame took. */
		drain_pool(path->scattered ? 2 : 0);
		assert_int_equal(arrive(shape, 64), 64);
		assert_int_equal(rte_eth_rx_burst(port, 0, held, 5), 5);
		assert_int_equal(rte_eth_rx_burst(port, 0, &held[5], 59), 59);
		for (int i = 0; i < 100; i++)
			assert_int_equal(discard_frames(0), 0);
		assert_int_equal(arrive(shape, 1), 0);
		assert_in_range(stats().rx_nombuf, 1, 64);
		/* Far less than a batch. */
		rte_pktmbuf_free(held[0]);
		assert_int_equal(discard_frames(0), 0);
		expect_frames(0, shape, arrive(shape, 1));
		rte_pktmbuf_free_bulk(&held[1], 63);
		refill_pool();
		assert_int_equal(discard_frames(0), 0);
		assert_int_equal(arrive(shape, 48), 48);
		expect_frames(0, shape, 48);
		assert_int_equal(stats().ipackets, 64 + 1 + 48);
		assert_int_equal(xstat("rx_recoveries"), 0);
		pool = ordinary;
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest receiving[] = {
		TEST(every_path_describes_random_traffic_rightly),
		TEST(cqes_of_128_bytes_work),
		TEST(buffers_from_the_pools_cache_are_described_alike),
		TEST(sessions_of_every_length_start_at_every_slot),
		TEST(the_longest_session_is_read_whole),
		TEST(interleaved_flows_keep_their_own_marks_and_times),
		TEST(buffers_are_reposted_in_batches_though_the_queue_never_empties),
		TEST(a_clear_ok_bit_alone_does_not_make_a_checksum_bad),
		TEST(exact_types_come_from_the_headers),
		TEST(jumbo_frames_are_chained_at_every_edge),
		TEST(descriptor_status_and_queue_count_follow_the_ring),
		TEST(an_empty_pool_stalls_the_queue_and_traffic_resumes_unaided),
	};

	return RUN_TESTS(receiving);
}
