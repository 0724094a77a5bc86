/* SPDX-License-Identifier: BSD-3-Clause */

/* How a frame lies in its mbufs: with its CRC behind it, split among pools, or in small ones. */

#include "rig.h"

#define HEADERS 42
#define SPLIT (RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_SCATTER)

static uint8_t frame[FRAME_MAX_LENGTH];
static uint8_t gathered[FRAME_MAX_LENGTH];

static uint64_t
offered(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.rx_offload_capa;
}

static void
the_crc_lies_behind_the_frame_and_counts_in_no_length(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		uint64_t bytes = 0;

		open_path(path, (struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC});
		for (uint16_t length = 60; length <= 1514; length++) {
			const struct shape shape = {.id = length, .length = length};
			const struct rte_mbuf *last;
			struct rte_mbuf *packet;
			rte_le32_t crc;

			frame_build(&shape, frame);
			crc = rte_cpu_to_le_32(frame_crc(frame, length));
			arrive(shape, 1);
			packet = receive_one(NULL);
			assert_holds(packet, &shape);
			last = rte_pktmbuf_lastseg(packet);
			assert_true(last->data_len > 0);
			assert_memory_equal(rte_pktmbuf_mtod_offset(last, void *, last->data_len),
					    &crc, RTE_MIN(sizeof(crc), rte_pktmbuf_tailroom(last)));
			rte_pktmbuf_free(packet);
			bytes += length;
		}
		assert_int_equal(stats().ibytes, bytes);
		close_port();
	}
}

static void
whole_bursts_and_sessions_hide_their_crcs(void **state __rte_unused)
{
	const uint64_t offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC | RTE_ETH_RX_OFFLOAD_CHECKSUM;

	EACH_PATH(path, rx) {
		open_path(path, (struct setup){.rx_offloads = offloads});
		for (unsigned int count = 1; count <= 40; count++) {
			const struct shape shape = {.length = 100 + count, .bad_l4 = count % 2};

			assert_int_equal(arrive(shape, count), count);
			expect_frames(0, shape, count);
		}
		close_port();
	}
}

static void
a_kept_crc_needs_room_and_a_card_that_can(void **state __rte_unused)
{
	struct setup setup = {.rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC};

	/* Just enough for an MTU of 1,500 with a tag. */
	setup.pool = tracked_pool(127, 1518, 0);
	ok(probe(NULL));
	ok(configure(&setup));
	assert_int_equal(set_up_queues(&setup), -EINVAL);
	assert_int_equal(logged("1522"), 1);
	setup.rx_offloads = 0;
	start_port(&setup);
	close_port();

	set("without=keep-fcs");
	ok(probe(NULL));
	assert_int_equal(offered() & RTE_ETH_RX_OFFLOAD_KEEP_CRC, 0);
}

static void
jumbo_frames_arrive_in_small_mbufs(void **state __rte_unused)
{
	const struct setup setup = {
		.mtu = 9000,
		.descriptors = 256,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
		.pool = tracked_pool(1023, 512, 0),
	};

	open_port(&setup);
	for (uint16_t length = 60; length <= 9014; length += 407) {
		const struct shape shape = {.length = length};

		assert_int_equal(arrive(shape, 3), 3);
		expect_frames(0, shape, 3);
	}
}

static int
set_up_split(union rte_eth_rxseg *parts, uint16_t count, uint64_t offloads)
{
	const struct rte_eth_rxconf conf = {
		.rx_seg = parts, .rx_nseg = count, .offloads = offloads};

	ok(configure(&(struct setup){.rx_offloads = offloads}));
	ok(rte_eth_tx_queue_setup(port, 0, 64, SOCKET_ID_ANY, NULL));
	ok(rte_eth_promiscuous_enable(port));
	return rte_eth_rx_queue_setup(port, 0, 256, SOCKET_ID_ANY, &conf, NULL);
}

/* What the parts leave over goes into whole mbufs of the last part's pool. */
static void
assert_split(const struct rte_mbuf *packet, const union rte_eth_rxseg *parts, uint16_t count)
{
	uint32_t left = packet->pkt_len;
	unsigned int index = 0;

	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next, index++) {
		const struct rte_eth_rxseg_split *part = &parts[RTE_MIN(index, count - 1U)].split;
		uint16_t offset = part->offset + (index == 0 ? RTE_PKTMBUF_HEADROOM : 0);
		uint32_t room = part->length != 0 ? part->length : mbuf->buf_len - offset;

		if (index >= count) {
			offset = 0;
			room = mbuf->buf_len;
		}
		assert_ptr_equal(mbuf->pool, part->mp);
		assert_int_equal(mbuf->data_off, offset);
		assert_int_equal(mbuf->data_len, RTE_MIN(left, room));
		assert_true(mbuf->data_len > 0);
		left -= mbuf->data_len;
	}
	assert_int_equal(left, 0);
	assert_int_equal(packet->nb_segs, index);
}

static void
receive_split_frames(const union rte_eth_rxseg *parts, uint16_t count)
{
	for (uint16_t length = 60; length <= 1514; length++) {
		const struct shape shape = {.id = length, .length = length};
		struct rte_mbuf *packet;

		frame_build(&shape, frame);
		assert_int_equal(arrive(shape, 1), 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->pkt_len, length);
		assert_memory_equal(rte_pktmbuf_read(packet, 0, length, gathered), frame, length);
		assert_split(packet, parts, count);
		rte_pktmbuf_free(packet);
	}
}

static void
a_split_puts_each_part_in_its_own_pool(void **state __rte_unused)
{
	struct rte_mempool *small = tracked_pool(511, 128, 0);
	struct rte_mempool *medium = tracked_pool(511, 400, 0);
	struct {
		uint16_t count;
		union rte_eth_rxseg parts[3];
	} splits[] = {
		{1, {{.split = {.mp = pool, .length = 2000, .offset = 2}}}},
		{2, {{.split = {.mp = small, .length = HEADERS}}, {.split = {.mp = pool}}}},
		{3,
		 {{.split = {.mp = small, .length = 14, .offset = 6}},
		  {.split = {.mp = medium, .length = 100, .offset = 64}},
		  {.split = {.mp = pool, .length = 1500, .offset = 128}}}},
		{2,
		 {{.split = {.mp = small, .length = 64}},
		  {.split = {.mp = medium, .length = 200, .offset = 8}}}},
	};

	EACH_PATH(path, rx) {
		for (size_t i = 0; i < RTE_DIM(splits); i++) {
			ok(probe(path->args));
			ok(set_up_split(
				splits[i].parts, splits[i].count,
				SPLIT | (offered() & RTE_ETH_RX_OFFLOAD_KEEP_CRC * (i % 2))));
			ok(rte_eth_dev_start(port));
			receive_split_frames(splits[i].parts, splits[i].count);
			close_port();
		}
	}
}

static void
headers_are_read_across_the_parts_of_a_split(void **state __rte_unused)
{
	union rte_eth_rxseg parts[] = {{.split.mp = pool}, {.split.mp = pool}};

	ok(probe("ptype=exact"));
	for (parts[0].split.length = 1; parts[0].split.length < 70; parts[0].split.length++) {
		ok(set_up_split(parts, RTE_DIM(parts), SPLIT | RTE_ETH_RX_OFFLOAD_CHECKSUM));
		ok(rte_eth_dev_start(port));
		for (int bad = 0; bad < 2; bad++) {
			struct rte_mbuf *packet;

			arrive((struct shape){.transport = TCP, .vlan = 1, .bad_l4 = bad}, 1);
			packet = receive_one(NULL);
			assert_int_equal(packet->packet_type, RTE_PTYPE_L2_ETHER_VLAN |
								      RTE_PTYPE_L3_IPV4 |
								      RTE_PTYPE_L4_TCP);
			assert_int_equal(packet->ol_flags,
					 RTE_MBUF_F_RX_IP_CKSUM_GOOD |
						 (bad ? RTE_MBUF_F_RX_L4_CKSUM_BAD
						      : RTE_MBUF_F_RX_L4_CKSUM_GOOD));
			rte_pktmbuf_free(packet);
		}
		ok(rte_eth_dev_stop(port));
	}
}

static void
a_split_outlives_errors_restarts_and_an_empty_pool(void **state __rte_unused)
{
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = tracked_pool(511, 128, 0), .length = HEADERS}},
		{.split = {.mp = pool}},
	};

	ok(probe(NULL));
	ok(set_up_split(parts, RTE_DIM(parts), SPLIT));
	ok(rte_eth_dev_start(port));
	arrive((struct shape){0}, 5);
	ok(rte_eth_dev_stop(port));
	assert_pools_full();
	ok(rte_eth_dev_start(port));
	receive_split_frames(parts, RTE_DIM(parts));

	drain_pool(0);
	while (arrive((struct shape){0}, 1) == 1) {
		struct rte_mbuf *packet = receive_one(NULL);

		rte_pktmbuf_free(packet);
		drain_pool(0);
	}
	assert_int_not_equal(stats().rx_nombuf, 0);
	refill_pool();
	assert_int_equal(discard_frames(0), 0);
	receive_split_frames(parts, RTE_DIM(parts));

	set_clock(RACING_CLOCK);
	fault("queue-fatal");
	arrive((struct shape){0}, 1);
	AWAIT((verbs_sim_step(), discard_frames(0), xstat("rx_recoveries") == 1));
	discard_frames(0);
	receive_split_frames(parts, RTE_DIM(parts));
}

static void
a_split_that_cannot_work_is_refused_with_the_reason(void **state __rte_unused)
{
	struct rte_mempool *small = tracked_pool(511, 128, 0);
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = small, .length = HEADERS}},
		{.split = {.mp = small, .length = 100}},
	};

	ok(probe(NULL));
	assert_int_equal(set_up_split(parts, 2, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT), -EINVAL);
	assert_int_equal(logged("2 parts of the buffer split hold 142"), 1);
	parts[1].split = (struct rte_eth_rxseg_split){.mp = pool, .length = 1517 - HEADERS};
	assert_int_equal(set_up_split(parts, 2, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT), -EINVAL);
	parts[1].split.length++;
	ok(set_up_split(parts, 2, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT));
	ok(rte_eth_dev_start(port));
	assert_int_equal(rte_eth_dev_set_mtu(port, 1501), -EBUSY);
	close_port();
	if (!is_direct())
		return;

	ok(probe("end_padding=1"));
	assert_int_equal(set_up_split(parts, 2, SPLIT), -ENOTSUP);
	assert_int_equal(logged("end_padding would write past"), 1);
}

static void
padding_that_is_only_wished_for_gives_way_to_a_split(void **state __rte_unused)
{
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = pool, .length = HEADERS}},
		{.split = {.mp = pool}},
	};

	ok(probe("rxq_pkt_pad_en=1"));
	ok(set_up_split(parts, RTE_DIM(parts), SPLIT));
	ok(rte_eth_dev_start(port));
	receive_split_frames(parts, RTE_DIM(parts));
}

/* Three parts take a WQE of four. */
static void
a_running_split_takes_only_an_mtu_that_it_can_restart_with(void **state __rte_unused)
{
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = pool, .length = 64}},
		{.split = {.mp = pool, .length = 64}},
		{.split = {.mp = pool, .length = 1500}},
	};

	ok(probe(NULL));
	ok(set_up_split(parts, RTE_DIM(parts), RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT));
	ok(rte_eth_dev_start(port));
	assert_int_equal(rte_eth_dev_set_mtu(port, 1611), -EBUSY);
	ok(rte_eth_dev_set_mtu(port, 1610));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest rx_buffers[] = {
		TEST_IF(is_direct, the_crc_lies_behind_the_frame_and_counts_in_no_length),
		TEST_IF(is_direct, whole_bursts_and_sessions_hide_their_crcs),
		TEST_IF(is_direct, a_kept_crc_needs_room_and_a_card_that_can),
		TEST(jumbo_frames_arrive_in_small_mbufs),
		TEST(a_split_puts_each_part_in_its_own_pool),
		TEST(headers_are_read_across_the_parts_of_a_split),
		TEST(a_split_outlives_errors_restarts_and_an_empty_pool),
		TEST(a_split_that_cannot_work_is_refused_with_the_reason),
		TEST_IF(is_direct, padding_that_is_only_wished_for_gives_way_to_a_split),
		TEST(a_running_split_takes_only_an_mtu_that_it_can_restart_with),
	};

	return RUN_TESTS(rx_buffers);
}
