/* SPDX-License-Identifier: BSD-3-Clause */

/* When an Rx queue posts buffers, how many it needs for a frame, and what it counts without any. */

#include <sys/mman.h>

#include "rig.h"

#define RING 64
#define BATCH 16
/* An Ethernet header and one tag. */
#define OVERHEAD 18

static void
take(struct rte_mbuf **packets, uint16_t count)
{
	assert_int_equal(arrive((struct shape){0}, count), count);
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, count), count);
}

static void
each_drought_is_counted_once_with_the_mbufs_that_were_missing(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		uint64_t missing = 0;

		if (path->scattered)
			continue;
		open_path(path, (struct setup){0});
		for (unsigned int left = 0; left < BATCH; left += 5) {
			struct rte_mbuf *held[BATCH];

			drain_pool(left);
			take(held, BATCH);
			missing += BATCH - left;
			for (int polls = 0; polls < 3; polls++) {
				assert_int_equal(stats().rx_nombuf, missing);
				assert_int_equal(counter("rx-posted"), RING - BATCH + left);
				assert_int_equal(discard_frames(0), 0);
			}
			refill_pool();
			rte_pktmbuf_free_bulk(held, BATCH);
			ok(rte_eth_dev_rx_queue_stop(port, 0));
			ok(rte_eth_dev_rx_queue_start(port, 0));
		}
		close_port();
	}
}

static void
a_drought_ends_with_the_first_whole_refill(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		if (path->scattered)
			continue;
		open_path(path, (struct setup){0});
		for (unsigned int droughts = 1; droughts <= 6; droughts++) {
			struct rte_mbuf *held[BATCH];

			drain_pool(0);
			take(held, BATCH);
			assert_int_equal(stats().rx_nombuf, droughts * BATCH);
			refill_pool();
			rte_pktmbuf_free_bulk(held, BATCH);
			assert_int_equal(discard_frames(0), 0);
			assert_int_equal(counter("rx-posted"), RING);
		}
		close_port();
	}
}

/* Batches then start anywhere in the ring, and cross its end. */
static void
the_ring_goes_on_from_wherever_a_drought_left_it(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		if (path->scattered)
			continue;
		open_path(path, (struct setup){0});
		for (unsigned int left = 1; left <= 9; left++) {
			struct rte_mbuf *held[2 * BATCH];

			drain_pool(left);
			take(held, RTE_DIM(held));
			rte_pktmbuf_free_bulk(held, RTE_DIM(held));
			refill_pool();
			for (uint32_t id = 0; id < 2 * RING; id += BATCH) {
				assert_int_equal(arrive((struct shape){.id = id}, BATCH), BATCH);
				expect_frames(0, (struct shape){.id = id}, BATCH);
				assert_in_range(counter("rx-posted"), RING - BATCH + 1, RING);
			}
		}
		close_port();
	}
}

static void
a_batch_is_the_free_threshold_but_at_most_a_quarter_of_the_ring(void **state __rte_unused)
{
	static const struct {
		uint16_t threshold;
		uint16_t batch;
	} cases[] = {{1, 1}, {4, 4}, {12, 8}, {16, 16}, {32, 16}};

	EACH_PATH(path, rx) {
		if (path->scattered)
			continue;
		open_path(path, (struct setup){.left_stopped = true});
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			const struct rte_eth_rxconf conf = {.rx_free_thresh = cases[i].threshold};

			ok(rte_eth_rx_queue_setup(port, 0, RING, SOCKET_ID_ANY, &conf, pool));
			ok(rte_eth_dev_start(port));
			for (uint32_t id = 1; id <= RING + BATCH; id++) {
				expect_frames(0, (struct shape){.id = id},
					      arrive((struct shape){.id = id}, 1));
				assert_int_equal(counter("rx-posted"), RING - id % cases[i].batch);
			}
			ok(rte_eth_dev_stop(port));
		}
		close_port();
	}
}

static void
a_refill_takes_what_the_pools_cache_holds_and_no_more(void **state __rte_unused)
{
	struct rte_mempool *cached = tracked_pool(511, 2048, 32);
	struct rte_mempool_cache *cache = rte_mempool_default_cache(cached, rte_lcore_id());

	open_port(&(struct setup){.pool = cached});
	for (unsigned int in_cache = BATCH - 1; in_cache <= BATCH + 1; in_cache++) {
		struct rte_mbuf *mbufs[BATCH + 1];

		ok(rte_pktmbuf_alloc_bulk(cached, mbufs, in_cache));
		rte_mempool_cache_flush(cache, cached);
		rte_pktmbuf_free_bulk(mbufs, in_cache);
		take(mbufs, BATCH);
		assert_int_equal(rte_mempool_in_use_count(cached), RING + BATCH);
		if (in_cache >= BATCH)
			assert_int_equal(cache->len, in_cache - BATCH);
		rte_pktmbuf_free_bulk(mbufs, BATCH);
	}
	expect_frames(0, (struct shape){0}, arrive((struct shape){0}, RING));
}

static void
a_burst_of_no_packets_takes_none(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		struct rte_mbuf *untouched = NULL;

		open_path(path, (struct setup){0});
		arrive((struct shape){0}, 5);
		assert_int_equal(rte_eth_rx_burst(port, 0, &untouched, 0), 0);
		assert_null(untouched);
		expect_frames(0, (struct shape){0}, 5);
		assert_int_equal(stats().ipackets, 5);
		assert_int_equal(stats().ibytes, 5 * 64);
		close_port();
	}
}

/* Wherever the ring's end falls, and however many batches the burst has to read. */
static void
one_burst_takes_all_that_waits_up_to_its_limit(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		open_path(path, (struct setup){.descriptors = 256});
		for (uint16_t limit = 31; limit < 200; limit += 33) {
			struct rte_mbuf *packets[200] = {0};

			assert_int_equal(arrive((struct shape){0}, 200), 200);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, limit), limit);
			assert_null(packets[limit]);
			assert_int_equal(rte_eth_rx_burst(port, 0, &packets[limit], 200),
					 200 - limit);
			for (uint32_t i = 0; i < 200; i++)
				assert_holds(packets[i], &(struct shape){.id = i});
			rte_pktmbuf_free_bulk(packets, 200);
			assert_true(counter("rx-posted") > 256 - 32);
		}
		assert_int_equal(stats().ibytes, stats().ipackets * 64);
		close_port();
	}
}

static void
an_mtu_is_taken_up_to_the_last_byte_of_an_mbuf(void **state __rte_unused)
{
	struct setup setup = {.mtu = 1000 - OVERHEAD + 1, .pool = tracked_pool(127, 1000, 0)};
	char advice[64];

	ok(probe(NULL));
	ok(configure(&setup));
	assert_int_equal(set_up_queues(&setup), -EINVAL);
	assert_int_equal(logged("an MTU of 983 needs 1001 bytes, but the mbufs of pool1 hold 1000"),
			 1);
	snprintf(advice, sizeof(advice), "use a data room of %u", 1001 + RTE_PKTMBUF_HEADROOM);
	assert_int_equal(logged(advice), 1);
	assert_int_equal(logged("turn on the SCATTER offload"), is_ethernet());
	setup.mtu--;
	start_port(&setup);
	assert_int_equal(arrive((struct shape){.length = 1000}, 1), 1);
	expect_frames(0, (struct shape){.length = 1000}, 1);
}

static void
assert_chains(unsigned int mbufs_a_frame, uint16_t mtu)
{
	const struct shape longest = {.length = mtu + OVERHEAD};
	struct rte_eth_burst_mode mode;
	struct rte_eth_rxq_info info;

	ok(rte_eth_dev_set_mtu(port, mtu));
	ok(rte_eth_dev_start(port));
	assert_int_equal(counter("rx-posted"), RING / mbufs_a_frame);
	ok(rte_eth_rx_queue_info_get(port, 0, &info));
	assert_int_equal(info.scattered_rx, mbufs_a_frame > 1);
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_int_equal(strstr(mode.info, "Scattered") != NULL, is_direct() && mbufs_a_frame > 1);
	for (unsigned int i = 0; i < RING + 1; i++) {
		assert_int_equal(arrive(longest, 1), 1);
		expect_frames(0, longest, 1);
	}
	ok(rte_eth_dev_stop(port));
}

static void
a_wqe_has_as_many_mbufs_as_the_present_mtu_needs(void **state __rte_unused)
{
	struct setup setup = {.mtu = 1000 - OVERHEAD,
			      .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
			      .pool = tracked_pool(255, 1000, 0),
			      .left_stopped = true};

	open_port(&setup);
	assert_chains(1, 1000 - OVERHEAD);
	assert_chains(2, 1001 - OVERHEAD);
	assert_chains(2, 2000 - OVERHEAD);
	assert_chains(4, 2001 - OVERHEAD);
	assert_chains(1, 1000 - OVERHEAD);

	setup.pool = tracked_pool(255, 64, 0);
	setup.mtu = 9000;
	ok(configure(&setup));
	assert_int_equal(set_up_queues(&setup), -EINVAL);
	assert_int_equal(logged("mbufs of 64 bytes, the most that the device chains"), 1);
}

static void
later_mbufs_of_a_chain_say_only_that_their_buffers_are_pinned(void **state __rte_unused)
{
	const size_t size = (size_t)256 * 640;
	const struct rte_pktmbuf_extmem memory = {anonymous_memory(size), RTE_BAD_IOVA, size, 640};
	struct rte_mempool *pinned =
		rte_pktmbuf_pool_create_extbuf("pinned", 255, 0, 0, 640, SOCKET_ID_ANY, &memory, 1);

	open_port(&(struct setup){.pool = pinned,
				  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER |
						 RTE_ETH_RX_OFFLOAD_TIMESTAMP});
	for (uint16_t length = 500; length <= 1500; length += 25) {
		const struct shape shape = {.length = length};
		struct rte_mbuf *packet;

		arrive(shape, 1);
		packet = receive_one(NULL);
		assert_holds(packet, &shape);
		assert_true(RTE_MBUF_HAS_EXTBUF(packet));
		assert_int_equal(packet->nb_segs, (length + 511) / 512);
		for (const struct rte_mbuf *next = packet->next; next != NULL; next = next->next)
			assert_int_equal(next->ol_flags, RTE_MBUF_F_EXTERNAL);
		rte_pktmbuf_free(packet);
	}
	close_port();
	free_full_pool(pinned);
	munmap(memory.buf_ptr, size);
}

static void
a_wqe_of_several_mbufs_is_posted_only_when_it_is_whole(void **state __rte_unused)
{
	const struct shape jumbo = {.length = 8000};
	const struct rte_eth_rxconf at_once = {.rx_free_thresh = 1};
	struct rte_mbuf *held[3];

	open_port(&(struct setup){
		.mtu = 8000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER, .left_stopped = true});
	ok(rte_eth_rx_queue_setup(port, 0, RING, SOCKET_ID_ANY, &at_once, pool));
	ok(rte_eth_dev_start(port));
	/* Three frames of four mbufs each: enough for two WQEs, and for most of the third. */
	drain_pool(11);
	assert_int_equal(arrive(jumbo, 3), 3);
	assert_int_equal(rte_eth_rx_burst(port, 0, held, 3), 3);
	assert_int_equal(counter("rx-posted"), RING / 4 - 1);
	assert_int_equal(stats().rx_nombuf, 1);
	rte_pktmbuf_free_bulk(held, 3);
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(counter("rx-posted"), RING / 4);
	assert_int_equal(arrive(jumbo, RING / 4), RING / 4);
	expect_frames(0, jumbo, RING / 4);
}

/* The queue's descriptors are done, available and unavailable, in that order. */
static void
assert_statuses(unsigned int done, unsigned int posted, unsigned int size)
{
	assert_int_equal(rte_eth_rx_queue_count(port, 0), done);
	for (unsigned int offset = 0; offset < size; offset++) {
		int expected = offset < posted ? RTE_ETH_RX_DESC_AVAIL : RTE_ETH_RX_DESC_UNAVAIL;

		assert_int_equal(rte_eth_rx_descriptor_status(port, 0, offset),
				 offset < done ? RTE_ETH_RX_DESC_DONE : expected);
	}
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, size), -EINVAL);
}

static void
every_descriptor_has_its_status(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		const unsigned int mbufs = path->scattered ? 8 : 1;
		struct rte_mbuf *packets[3];

		open_path(path, (struct setup){0});
		assert_statuses(0, RING * mbufs, RING * mbufs);
		arrive((struct shape){0}, 1);
		assert_statuses(mbufs, RING * mbufs, RING * mbufs);
		arrive((struct shape){0}, 10);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 3), 3);
		rte_pktmbuf_free_bulk(packets, 3);
		assert_statuses(8 * mbufs, (RING - 3) * mbufs, RING * mbufs);
		assert_int_equal(arrive((struct shape){0}, RING), RING - 11);
		assert_statuses((RING - 3) * mbufs, (RING - 3) * mbufs, RING * mbufs);
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		assert_statuses(0, 0, RING * mbufs);
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest refilling[] = {
		TEST(each_drought_is_counted_once_with_the_mbufs_that_were_missing),
		TEST(a_drought_ends_with_the_first_whole_refill),
		TEST(the_ring_goes_on_from_wherever_a_drought_left_it),
		TEST(a_batch_is_the_free_threshold_but_at_most_a_quarter_of_the_ring),
		TEST(a_refill_takes_what_the_pools_cache_holds_and_no_more),
		TEST(a_burst_of_no_packets_takes_none),
		TEST(one_burst_takes_all_that_waits_up_to_its_limit),
		TEST(an_mtu_is_taken_up_to_the_last_byte_of_an_mbuf),
		TEST_IF(is_ethernet, a_wqe_has_as_many_mbufs_as_the_present_mtu_needs),
		TEST_IF(is_ethernet, later_mbufs_of_a_chain_say_only_that_their_buffers_are_pinned),
		TEST_IF(is_ethernet, a_wqe_of_several_mbufs_is_posted_only_when_it_is_whole),
		TEST_IF(is_direct, every_descriptor_has_its_status),
	};

	return RUN_TESTS(refilling);
}
