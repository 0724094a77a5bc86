/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * How multi-packet Rx queues cut frames out of their buffers. test_mprq_loans.c has what becomes of
 * lent ones. A commit in a comment is DPDK's, and mended that kind of fault in net_mlx5.
 */

#include <rte_mbuf_dyn.h>

#include "rig_flow.h"
#include "rig_mprq.h"

#define JUMBO_MTU 9000

static bool
mode_has(uint16_t queue, const char *text)
{
	struct rte_eth_burst_mode mode;

	ok(rte_eth_rx_burst_mode_get(port, queue, &mode));
	return strstr(mode.info, text) != NULL;
}

static void
assert_no_error(void)
{
	assert_int_equal(stats().ierrors + stats().rx_nombuf + xstat("rx_recoveries"), 0);
}

static void
frames_of_any_length_arrive_whole(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){0});
		for (uint16_t length = 60; length <= 2048;
		     length += 1 + !exhaustive * random_below(8))
			pass_frames(length, 3);
		assert_no_error();
		close_port();
	}
}

/* 9a6ea33af9fa. With e6479f009fbd, strides that are no longer than the headroom. */
static void
frames_that_end_at_the_edges_of_strides_arrive_whole(void **state __rte_unused)
{
	static const int edges[] = {-RTE_PKTMBUF_HEADROOM, 0};
	struct rte_mempool *large = tracked_pool(127, JUMBO_MTU + 100, 0);

	for (unsigned int log_size = 6; log_size <= 13; log_size++) {
		const int stride = 1 << log_size;
		char args[64];

		snprintf(args, sizeof(args), "mprq_log_stride_size=%u,mprq_log_stride_num=3",
			 log_size);
		EACH(const char *, style, strided_styles) {
			open_strided(args, *style, (struct setup){.pool = large, .mtu = JUMBO_MTU});
			for (int end = stride; end <= RTE_MIN(5 * stride, JUMBO_MTU);
			     end += stride) {
				EACH(int, edge, edges) {
					for (int off = -1; off <= 1; off++)
						pass_frames(RTE_MAX(end + *edge + off, 60), 5);
				}
			}
			assert_no_error();
			close_port();
		}
	}
}

/* 34776af600df, 728b6447e766 and fdee0f1b30ae. */
static void
sizes_are_brought_within_the_cards_limits(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{"", "MPRQ, 64 strides of 2048 bytes"},
		{"mprq_log_stride_size=0", "256 strides of 64 bytes"},
		{"mprq_log_stride_size=99,mprq_log_stride_num=0", " 8 strides of 8192 bytes"},
		{"mprq_log_stride_size=6,mprq_log_stride_num=3", "256 strides of 64 bytes"},
		{"mprq_log_stride_size=6,mprq_log_stride_num=99", "8192 strides of 64 bytes"},
		{"mprq_log_stride_size=8,mprq_log_stride_num=9", "512 strides of 256 bytes"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		open_strided(cases[i][0], "compress=basic", (struct setup){0});
		assert_true(mode_has(0, cases[i][1]));
		for (int round = 0; round < 4; round++)
			pass_frames(1514, 10);
		close_port();
	}
}

/* With frames of 3 strides in WQEs of 16, every sixth completion is a filler. */
static void
fillers_are_no_packets_whether_compressed_or_not(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		const uint64_t fillers = counter("rx-fillers");
		const uint64_t compressed = counter("rx-compressed");

		open_strided("mprq_log_stride_num=4", *style,
			     (struct setup){.pool = tracked_pool(63, 5000, 0), .descriptors = 128});
		for (unsigned int count = 1; count <= 20; count++)
			pass_frames(5000, count);
		assert_int_equal(stats().ipackets, 210);
		assert_int_equal(stats().ibytes, 210 * 5000);
		assert_int_equal(counter("rx-fillers") - fillers, 41);
		assert_int_equal(counter("rx-compressed") != compressed, mode_has(0, "compressed"));

		arrive((struct shape){.length = 5000}, 9);
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		assert_int_equal(xstat("rx_unread"), 9);
		assert_no_error();
		close_port();
	}
}

static bool
is_lent(uint16_t length)
{
	const struct shape shape = {.length = length};
	struct rte_mbuf *packet;
	bool lent;

	assert_int_equal(arrive(shape, 1), 1);
	packet = receive_one(NULL);
	assert_holds(packet, &shape);
	lent = RTE_MBUF_HAS_EXTBUF(packet);
	rte_pktmbuf_free(packet);
	return lent;
}

static void
frames_up_to_the_limit_are_copied(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){0});
		assert_true(!is_lent(128) && is_lent(129));
		close_port();
		open_strided("mprq_max_memcpy_len=0", *style, (struct setup){0});
		assert_true(is_lent(60));
		close_port();
		open_strided("mprq_max_memcpy_len=1001", *style, (struct setup){0});
		assert_true(!is_lent(1001) && is_lent(1002));
		close_port();
	}
}

/* A copy that went past its mbuf would spoil the next one in the pool. */
static void
a_limit_beyond_the_mbufs_room_copies_no_more_than_fits(void **state __rte_unused)
{
	struct rte_mempool *odd = tracked_pool(255, 200, 0);

	EACH(const char *, style, strided_styles) {
		open_strided(
			"mprq_max_memcpy_len=9999", *style,
			(struct setup){.pool = odd, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
		for (uint16_t length = 185; length <= 260; length++)
			pass_frames(length, 9);
		close_port();
	}
}

/* 721c95301820. It would fit the strides, but might have to be copied. */
static void
an_mtu_needs_the_mbufs_that_an_ordinary_queue_needs(void **state __rte_unused)
{
	struct setup jumbo = {.mtu = JUMBO_MTU};

	ok(probe("mprq=1"));
	ok(configure(&jumbo));
	assert_int_equal(set_up_queues(&jumbo), -EINVAL);
	assert_int_equal(logged("turn on the SCATTER offload"), 1);
	jumbo.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER;
	start_port(&jumbo);
	assert_true(is_lent(JUMBO_MTU + RTE_ETHER_HDR_LEN));
}

static void
the_sizes_follow_a_new_mtu_at_the_next_start(void **state __rte_unused)
{
	const struct shape old = {.length = 1500};
	struct rte_mbuf *held;

	open_strided("mprq_log_stride_num=3", "compress=basic",
		     (struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
	arrive(old, 1);
	held = receive_one(NULL);
	ok(rte_eth_dev_set_mtu(port, 2000));
	assert_int_equal(rte_eth_dev_set_mtu(port, JUMBO_MTU), -EBUSY);
	assert_true(mode_has(0, " 8 strides"));

	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(rte_eth_dev_set_mtu(port, JUMBO_MTU));
	ok(rte_eth_dev_rx_queue_start(port, 0));
	assert_true(mode_has(0, "32 strides"));
	for (int round = 0; round < 20; round++)
		pass_frames(JUMBO_MTU, 7);
	assert_holds(held, &old);
	rte_pktmbuf_free(held);
}

/* 828274b70ad1, acc87479535c and 5fc2e5c27d69: a session outlasts the mbufs. */
static void
frames_wait_while_the_pool_is_empty(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		for (unsigned int mbufs = 0; mbufs < 70; mbufs += 1 + random_below(12)) {
			struct shape shape = {.length = mbufs % 2 == 0 ? 64 : 200};
			struct rte_mbuf *packets[100];

			open_strided("", *style, (struct setup){0});
			drain_pool(mbufs);
			assert_int_equal(arrive(shape, 100), 100);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 100), mbufs);
			assert_int_equal(rte_eth_rx_burst(port, 0, &packets[mbufs], 1), 0);
			assert_true(stats().rx_nombuf != 0);
			for (unsigned int i = 0; i < mbufs; i++, shape.id++)
				assert_holds(packets[i], &shape);
			rte_pktmbuf_free_bulk(packets, mbufs);
			refill_pool();
			expect_frames(0, shape, 100 - mbufs);
			close_port();
		}
	}
}

/* 7b3add55404d and 60b254e3923d. */
static void
an_error_behind_an_empty_pool_is_mended_once_there_are_mbufs(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){0});
		drain_pool(0);
		fault("rx-error,after=5");
		arrive((struct shape){0}, 9);
		assert_int_equal(discard_frames(0) + discard_frames(0), 0);
		refill_pool();
		expect_frames(0, (struct shape){0}, 5);
		assert_int_equal(discard_frames(0), 0);
		assert_int_equal(xstat("rx_recoveries"), 1);
		pass_frames(300, 200);
		close_port();
	}
}

/* c9678e49feef. The second frame is copied, since the first leaves it no headroom. */
static void
a_chain_that_finds_too_few_mbufs_costs_only_its_frame(void **state __rte_unused)
{
	const struct setup scattered = {.mtu = JUMBO_MTU,
					.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER};

	EACH(const char *, style, strided_styles) {
		struct rte_mbuf *packets[4];

		open_strided("", *style, scattered);
		/* The queue takes 32 of them for frames. */
		drain_pool(32 + 2);
		arrive((struct shape){.length = 8192}, 2);
		arrive((struct shape){.id = 2}, 1);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 4), 2);
		assert_holds(packets[0], &(struct shape){.length = 8192});
		assert_holds(packets[1], &(struct shape){.id = 2});
		assert_int_equal(stats().rx_nombuf, 1);
		rte_pktmbuf_free_bulk(packets, 2);

		refill_pool();
		arrive((struct shape){.length = 8192}, 2);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 4), 2);
		assert_holds(packets[1], &(struct shape){.id = 1, .length = 8192});
		assert_int_equal(packets[1]->nb_segs, 4);
		rte_pktmbuf_free_bulk(packets, 2);
		close_port();
	}
}

static void
a_kept_crc_lies_behind_the_frame(void **state __rte_unused)
{
	static const uint16_t lengths[] = {60, 124, 125, 1514, 1916, 1917, 2044};

	EACH(const char *, style, strided_styles) {
		open_strided("", *style,
			     (struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC});
		EACH(uint16_t, length, lengths) {
			struct rte_mbuf *packets[10];

			arrive((struct shape){.length = *length}, 10);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 10), 10);
			for (uint32_t i = 0; i < 10; i++) {
				const uint8_t *frame = rte_pktmbuf_mtod(packets[i], uint8_t *);
				const uint32_t crc = rte_cpu_to_le_32(frame_crc(frame, *length));

				assert_holds(packets[i],
					     &(struct shape){.id = i, .length = *length});
				assert_true(rte_pktmbuf_tailroom(packets[i]) >= sizeof(crc));
				assert_memory_equal(&frame[*length], &crc, sizeof(crc));
			}
			rte_pktmbuf_free_bulk(packets, 10);
		}
		close_port();
	}
}

#define RECORDED 600

static void
assert_stamped_since(const struct rte_mbuf *packet, uint64_t before)
{
	uint64_t flag;
	uint64_t now;
	int offset;

	ok(rte_mbuf_dyn_rx_timestamp_register(&offset, &flag));
	ok(rte_eth_read_clock(port, &now));
	if ((packet->ol_flags & flag) != 0)
		assert_in_range(*RTE_MBUF_DYNFIELD(packet, offset, const uint64_t *), before, now);
}

static void
record(struct metadata *seen)
{
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 0, 0xabcdef));
	rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(ACTION(FLAG), QUEUE(0)));
	random_seed(5);
	for (unsigned int taken = 0; taken < RECORDED;) {
		const unsigned int count = RTE_MIN(1 + random_below(12), RECORDED - taken);
		struct shape shape = {.id = taken};
		struct rte_mbuf *packets[12];
		uint64_t before;

		shape.length = 100 + random_below(random_below(2) == 0 ? 28 : 500);
		shape.flow = random_below(3);
		shape.network = random_below(ARP + 1);
		shape.transport = random_below(ICMP + 1);
		shape.vlan = random_below(2) * random_below(4096);
		shape.tunnel = shape.network == IPV4 && random_below(4) == 0 ? VXLAN : NO_TUNNEL;
		shape.bad_ip = random_below(6) == 0;
		shape.bad_l4 = random_below(6) == 0;
		ok(rte_eth_read_clock(port, &before));
		arrive(shape, count);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, count), count);
		for (unsigned int i = 0; i < count; i++) {
			seen[taken++] = metadata_of(packets[i]);
			assert_stamped_since(packets[i], before);
		}
		rte_pktmbuf_free_bulk(packets, count);
	}
}

/* 0c7606b75be4. The rig's mbufs come with every flag set. */
static void
metadata_is_that_of_an_ordinary_queue(void **state __rte_unused)
{
	static const uint64_t usual = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_RSS_HASH |
				      RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	const uint64_t offloads[] = {0, usual, usual | RTE_ETH_RX_OFFLOAD_TIMESTAMP};
	static struct metadata expected[RECORDED];
	static struct metadata actual[RECORDED];

	set("model=cx7");
	EACH(uint64_t, wanted, offloads) {
		const struct setup setup = {.rss = ALL_RSS, .rx_offloads = *wanted};

		open_port(&setup);
		record(expected);
		close_port();
		EACH(const char *, style, strided_styles) {
			open_strided("", *style, setup);
			record(actual);
			close_port();
			assert_memory_equal(actual, expected, sizeof(expected));
		}
	}
}

/* 7c085d3a4a06, 70a3ee6bb74e and d2d57605522d. */
static void
counts_and_statuses_go_by_frames_and_not_by_wqes(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		struct rte_eth_rxq_info info;

		open_strided("", *style, (struct setup){.descriptors = 512});
		ok(rte_eth_rx_queue_info_get(port, 0, &info));
		assert_int_equal(info.nb_desc, 512);
		assert_int_equal(arrive((struct shape){0}, 513), 512);
		assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 512), -EINVAL);
		for (int left = 512; left != 1; left -= 7) {
			/* A WQE is posted again once all its strides are read. */
			const int posted = 512 - (512 - left) % 64;
			struct rte_mbuf *packets[7];

			assert_int_equal(rte_eth_rx_queue_count(port, 0), left);
			assert_int_equal(rte_eth_rx_descriptor_status(port, 0, left - 1),
					 RTE_ETH_RX_DESC_DONE);
			if (left < posted)
				assert_int_equal(rte_eth_rx_descriptor_status(port, 0, left),
						 RTE_ETH_RX_DESC_AVAIL);
			if (posted < 512)
				assert_int_equal(rte_eth_rx_descriptor_status(port, 0, posted),
						 RTE_ETH_RX_DESC_UNAVAIL);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 7), 7);
			rte_pktmbuf_free_bulk(packets, 7);
		}
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		assert_int_equal(rte_eth_rx_queue_count(port, 0), 0);
		close_port();
	}
}

/* 4996efd74645 and b85b719ab7c0. */
static void
the_smallest_and_a_large_ring_go_round(void **state __rte_unused)
{
	static const uint16_t sizes[] = {1, 64, 256, 8192};

	EACH(uint16_t, size, sizes) {
		const unsigned int strides = RTE_MAX(*size, 4 * 64);

		open_strided("", "compress=basic", (struct setup){.descriptors = *size});
		for (int lap = 0; lap < 3; lap++) {
			unsigned int offered = 0;

			while (arrive((struct shape){.id = offered}, 64) == 64)
				offered += 64;
			assert_int_equal(offered, strides);
			expect_frames(0, (struct shape){0}, strides);
		}
		close_port();
	}
}

/* f0b2d50e2c6c: net_mlx5 forbids this. */
static void
a_queue_restarts_at_any_stride(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("mprq_log_stride_num=3", *style, (struct setup){0});
		for (uint16_t read = 0; read <= 17; read++) {
			struct rte_mbuf *packets[17];

			arrive((struct shape){.length = 200}, 20);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, read), read);
			ok(rte_eth_dev_rx_queue_stop(port, 0));
			ok(rte_eth_dev_rx_queue_start(port, 0));
			pass_frames(300, 64);
			for (uint32_t i = 0; i < read; i++)
				assert_holds(packets[i], &(struct shape){.id = i, .length = 200});
			rte_pktmbuf_free_bulk(packets, read);
		}
		close_port();
	}
}

/* e4c402afc186. */
static void
a_pool_with_pinned_buffers_gets_copies(void **state __rte_unused)
{
	const size_t size = 1 << 20;
	const struct rte_pktmbuf_extmem memory = {rte_malloc(NULL, size, 4096), RTE_BAD_IOVA, size,
						  RTE_MBUF_DEFAULT_BUF_SIZE};
	struct rte_mempool *pinned = rte_pktmbuf_pool_create_extbuf(
		"pinned", 127, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, &memory, 1);

	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){.pool = pinned});
		for (uint32_t round = 0; round < 40; round++) {
			const struct shape shape = {.length = 60 + round * 30};
			struct rte_mbuf *packets[9];

			arrive(shape, 9);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 9), 9);
			for (uint32_t i = 0; i < 9; i++) {
				assert_holds(packets[i],
					     &(struct shape){.id = i, .length = shape.length});
				assert_true(RTE_MBUF_HAS_EXTBUF(packets[i]));
				assert_true(RTE_PTR_DIFF(packets[i]->buf_addr, memory.buf_ptr) <
					    size);
			}
			rte_pktmbuf_free_bulk(packets, 9);
		}
		assert_int_equal(xstat("rx_mprq_held"), 0);
		close_port();
	}
	free_full_pool(pinned);
	rte_free(memory.buf_ptr);
}

/* a24431dffb20 and ddb0384346be. */
static void
net_mlx5s_switch_takes_effect_only_where_it_can(void **state __rte_unused)
{
	static const struct wish {
		const char *setting;
		const char *args;
		uint16_t queues;
		bool strided;
	} wishes[] = {
		{"model=cx5", "mprq_en=1", 11, false},
		{"model=cx5", "mprq_en=1", 12, true},
		{"model=cx5", "mprq_en=1,rxqs_min_mprq=2", 1, false},
		{"model=cx5", "mprq_en=1,rxqs_min_mprq=2", 2, true},
		{"model=cx5", "mprq_en=0,rxqs_min_mprq=1", 1, false},
		{"model=cx5", "mprq_en=1,rxqs_min_mprq=1,mprq=0", 1, false},
		{"model=cx5", "mprq_en=1,rxqs_min_mprq=1,mini_cqe=mark", 1, false},
		{"without=striding-rq", "mprq_en=1,rxqs_min_mprq=1", 1, false},
	};

	EACH(struct wish, wish, wishes) {
		set(wish->setting);
		open_port(&(struct setup){.args = wish->args, .queues = wish->queues});
		assert_int_equal(mode_has(wish->queues - 1, "MPRQ"), wish->strided);
		assert_int_equal(is_lent(200), wish->strided);
		close_port();
	}
	assert_int_equal(probe("mprq=1"), -ENOTSUP);
	assert_int_equal(logged("mprq=1 is not possible, since the device has no multi-packet"), 1);
}

static void
the_burst_mode_has_the_sizes_and_the_layout(void **state __rte_unused)
{
	struct rte_eth_burst_mode mode;

	open_strided("", "compress=enhanced,vector=0", (struct setup){0});
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info,
			    "Scalar MPRQ, 64 strides of 2048 bytes, enhanced compressed CQEs");
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest mprq[] = {
		TEST(frames_of_any_length_arrive_whole),
		TEST(frames_that_end_at_the_edges_of_strides_arrive_whole),
		TEST(sizes_are_brought_within_the_cards_limits),
		TEST(fillers_are_no_packets_whether_compressed_or_not),
		TEST(frames_up_to_the_limit_are_copied),
		TEST(a_limit_beyond_the_mbufs_room_copies_no_more_than_fits),
		TEST(an_mtu_needs_the_mbufs_that_an_ordinary_queue_needs),
		TEST(the_sizes_follow_a_new_mtu_at_the_next_start),
		TEST(frames_wait_while_the_pool_is_empty),
		TEST(an_error_behind_an_empty_pool_is_mended_once_there_are_mbufs),
		TEST(a_chain_that_finds_too_few_mbufs_costs_only_its_frame),
		TEST(a_kept_crc_lies_behind_the_frame),
		TEST(metadata_is_that_of_an_ordinary_queue),
		TEST(counts_and_statuses_go_by_frames_and_not_by_wqes),
		TEST(the_smallest_and_a_large_ring_go_round),
		TEST(a_queue_restarts_at_any_stride),
		TEST(a_pool_with_pinned_buffers_gets_copies),
		TEST(net_mlx5s_switch_takes_effect_only_where_it_can),
		TEST(the_burst_mode_has_the_sizes_and_the_layout),
	};

	return RUN_TESTS(mprq);
}
