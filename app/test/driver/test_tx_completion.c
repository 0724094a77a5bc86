/* SPDX-License-Identifier: BSD-3-Clause */

/* When a Tx queue asks for a completion, and when its mbufs go back to their pool. */

#include "rig.h"

#define RING 128

/* Too long for any path to copy, so that its mbuf waits for a completion. */
static const struct shape pointed_at = {.length = 600};

/* The Rx queue is stopped, so that the mbufs in use are those that the Tx queue holds. */
static void
open_sender(const struct path *path, uint16_t threshold)
{
	const struct rte_eth_txconf conf = {.tx_rs_thresh = threshold};

	open_path(path, (struct setup){.left_stopped = true});
	ok(rte_eth_tx_queue_setup(port, 0, RING, SOCKET_ID_ANY, &conf));
	ok(rte_eth_dev_start(port));
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	set("keep-sent=0");
}

static unsigned int
held(void)
{
	return rte_mempool_in_use_count(pool);
}

static void
a_completion_is_asked_for_at_the_threshold_and_the_next_burst_frees(void **state __rte_unused)
{
	static const uint16_t thresholds[] = {1, 7, 32};

	EACH_PATH(path, tx) {
		EACH(uint16_t, threshold, thresholds) {
			open_sender(path, *threshold);
			for (int life = 0; life < 2; life++) {
				const uint64_t before = counter("tx-completions");

				for (unsigned int sent = 1; sent <= RING + 10; sent++) {
					assert_int_equal(send_frames(0, pointed_at, 1), 1);
					assert_int_equal(counter("tx-completions") - before,
							 sent / *threshold);
					assert_int_equal(held(), (sent - 1) % *threshold + 1);
				}
				ok(rte_eth_dev_tx_queue_stop(port, 0));
				ok(rte_eth_dev_tx_queue_start(port, 0));
			}
			close_port();
		}
	}
}

static void
a_threshold_beyond_the_ring_gives_a_completion_at_every_half_of_it(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		unsigned int most = 0;

		open_sender(path, 1000);
		for (unsigned int i = 0; i < 3 * RING; i++) {
			assert_int_equal(send_frames(0, pointed_at, 1), 1);
			most = RTE_MAX(most, held());
		}
		assert_in_range(most, RING / 2 - 1, RING / 2);
		close_port();
	}
}

static void
every_waiting_completion_is_read_by_one_burst(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		open_sender(path, 1);
		for (unsigned int bursts = 1; bursts <= 40; bursts += bursts < 10 ? 1 : 7) {
			set("hold=tx");
			for (unsigned int i = 0; i < bursts; i++)
				assert_int_equal(send_frames(0, pointed_at, 2), 2);
			assert_int_equal(held(), 2 * bursts);
			set("hold=none");
			verbs_sim_step();
			assert_int_equal(send_frames(0, pointed_at, 0), 0);
			assert_int_equal(held(), 0);
		}
		assert_int_equal(xstat("tx_recoveries"), 0);
		close_port();
	}
}

static void
the_last_descriptors_are_full_for_as_many_packets_as_are_in_flight(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		open_sender(path, 1);
		set("hold=tx");
		for (unsigned int in_flight = 0; in_flight <= 6; in_flight += 3) {
			for (unsigned int offset = 0; offset < RING; offset++)
				assert_int_equal(rte_eth_tx_descriptor_status(port, 0, offset),
						 offset < RING - in_flight ? RTE_ETH_TX_DESC_DONE
									   : RTE_ETH_TX_DESC_FULL);
			assert_int_equal(send_frames(0, pointed_at, 3), 3);
		}
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, RING), -EINVAL);
		set("hold=none");
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 0), RTE_ETH_TX_DESC_UNAVAIL);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), 0);
		close_port();
	}
}

static void
a_cleanup_posts_a_wqe_only_for_packets_that_it_needs(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		uint64_t wqes;

		open_sender(path, 8);
		assert_int_equal(send_frames(0, pointed_at, 8), 8);
		set("hold=tx");
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 1), 1);
		set("hold=none");
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), 7);

		set("hold=tx");
		assert_int_equal(send_frames(0, pointed_at, 8), 8);
		assert_int_equal(send_frames(0, pointed_at, 3), 3);
		set("hold=none");
		verbs_sim_step();
		wqes = counter("tx-wqes");
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 8), 8);
		verbs_sim_step();
		assert_int_equal(counter("tx-wqes"), wqes);
		for (int i = 0; i < 2; i++)
			assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 1), 0);
		assert_int_equal(clean_up(0), 3);
		assert_int_equal(clean_up(0), 0);
		assert_int_equal(counter("tx-wqes"), wqes + 1);
		/* Nor does a stop. */
		wqes = counter("tx-flushed");
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		assert_int_equal(counter("tx-flushed"), wqes);
		close_port();
	}
}

static void
a_cleanup_waits_for_the_completion_that_it_asks_for(void **state __rte_unused)
{
	open_sender(combination->tx_paths, 0);
	verbs_sim_set_stepped(false);
	set_clock(FROZEN_CLOCK);
	for (int count = 1; count <= 3; count++) {
		fault("tx-delay,ms=2");
		assert_int_equal(send_frames(0, pointed_at, count), count);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), count);
	}
}

static void
a_full_queue_takes_nothing_and_loses_nothing(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		for (unsigned int burst = 1; burst <= 40; burst += 13) {
			const uint64_t sent = counter("tx-sent");
			unsigned int taken = 0;
			unsigned int now;

			open_sender(path, 0);
			set("hold=tx");
			while ((now = send_frames(0, pointed_at, burst)) != 0)
				taken += now;
			/* A send queue keeps one place for the WQE that a stop needs. */
			assert_in_range(taken, is_direct() ? RING - 1 : RING, RING);
			assert_int_equal(stats().opackets, taken);
			assert_int_equal(clean_up(0), 0);
			assert_int_equal(send_frames(0, pointed_at, burst), 0);
			set("hold=none");
			assert_int_equal(clean_up(0), taken);
			assert_int_equal(counter("tx-sent") - sent, taken);
			assert_int_equal(stats().oerrors, 0);
			close_port();
		}
	}
}

/* Frames that are copied, and long chains, fill the send queue before the ring of mbufs. */
static void
a_send_queue_that_is_full_of_large_wqes_loses_nothing(void **state __rte_unused)
{
	static const struct {
		uint16_t length;
		unsigned int segments;
	} kinds[] = {{64, 1}, {124, 1}, {500, 1}, {600, 3}, {600, 7}, {600, 12}};
	uint8_t frame[600];

	EACH_PATH(path, tx) {
		open_path(path, (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
		for (size_t i = 0; i < RTE_DIM(kinds); i++) {
			struct shape shape = {.length = kinds[i].length};
			uint16_t taken;

			set("hold=tx");
			do {
				struct rte_mbuf *packets[5];

				for (uint32_t n = 0; n < RTE_DIM(packets); n++) {
					frame_build(&(struct shape){.id = shape.id + n,
								    .length = shape.length},
						    frame);
					packets[n] = chain_of(frame, shape.length, 40,
							      kinds[i].segments);
				}
				taken = rte_eth_tx_burst(port, 0, packets, RTE_DIM(packets));
				rte_pktmbuf_free_bulk(&packets[taken], RTE_DIM(packets) - taken);
				shape.id += taken;
			} while (taken != 0);
			set("hold=none");
			clean_up(0);
			assert_true(shape.id >= 10);
			expect_sent((struct shape){.length = shape.length}, shape.id);
			expect_nothing_sent();
		}
		assert_int_equal(stats().oerrors, 0);
		close_port();
	}
}

static void
copied_packets_ask_for_no_completion_until_the_send_queue_is_half_full(void **state __rte_unused)
{
	uint64_t completions;
	uint64_t bytes;

	open_sender(&(struct path){.args = "tx_inline=128"}, 0);
	send_frames(0, pointed_at, 1);
	clean_up(0);
	completions = counter("tx-completions");
	bytes = counter("tx-descriptor-bytes");
	/* Each WQE takes three of the 512 blocks of 64 bytes. */
	for (unsigned int bursts = 1; bursts <= 200; bursts++) {
		assert_int_equal(send_frames(0, (struct shape){.length = 76}, 2), 2);
		assert_int_equal(held(), 0);
		assert_int_equal(counter("tx-descriptor-bytes") - bytes, bursts * 3 * 64);
		assert_int_equal(counter("tx-completions") - completions, bursts / 85);
	}
}

/* Offers frames of this length in whole bursts until the queue is full, or has taken `most`. */
static unsigned int
fill_queue(struct rte_mempool *from, uint16_t length, unsigned int most)
{
	unsigned int total = 0;
	uint16_t taken;

	do {
		struct rte_mbuf *packets[29];

		ok(rte_pktmbuf_alloc_bulk(from, packets, RTE_DIM(packets)));
		EACH(struct rte_mbuf *, packet, packets)
			memset(rte_pktmbuf_append(*packet, length), 2, length);
		taken = rte_eth_tx_burst(port, 0, packets, RTE_DIM(packets));
		rte_pktmbuf_free_bulk(&packets[taken], RTE_DIM(packets) - taken);
		total += taken;
	} while (taken != 0 && total < most);
	return total;
}

/* Copied packets take no place in the ring of mbufs, so more than 2^16 could be in flight. */
static void
no_mbuf_is_freed_early_behind_any_number_of_copied_packets(void **state __rte_unused)
{
	struct rte_mempool *small = rte_pktmbuf_pool_create(
		"small", 33000, 0, 0, RTE_PKTMBUF_HEADROOM + 64, SOCKET_ID_ANY);
	const uint64_t sent = counter("tx-sent");
	struct rte_eth_dev_info info;
	unsigned int uncopied;
	unsigned int copied;

	open_port(&(struct setup){.args = "tx_inline=20", .left_stopped = true});
	ok(rte_eth_dev_info_get(port, &info));
	ok(rte_eth_tx_queue_setup(port, 0, info.tx_desc_lim.nb_max, SOCKET_ID_ANY, NULL));
	ok(rte_eth_dev_start(port));
	set("keep-sent=0");
	copied = fill_queue(small, 20, 1);
	clean_up(0);

	set("hold=tx");
	copied += fill_queue(small, 20, 45000);
	assert_true(copied >= 45000);
	uncopied = fill_queue(small, 64, UINT_MAX);
	assert_true(uncopied != 0);
	assert_true(rte_mempool_in_use_count(small) >= uncopied);
	set("hold=none");
	while (verbs_sim_step() != 0)
		continue;
	clean_up(0);
	assert_int_equal(counter("tx-sent") - sent, copied + uncopied);
	free_full_pool(small);
}

static void
a_queue_that_is_restarted_counts_its_wqes_afresh(void **state __rte_unused)
{
	open_sender(combination->tx_paths, 0);
	for (unsigned int count = 1; count <= 20; count++) {
		const uint64_t completions = counter("tx-completions");

		assert_int_equal(send_frames(0, pointed_at, 1), 1);
		assert_int_equal(counter("tx-completions"), completions);
		assert_int_equal(send_frames(0, pointed_at, count), count);
		assert_int_equal(clean_up(0), 1 + count);
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		ok(rte_eth_dev_tx_queue_start(port, 0));
	}
	assert_int_equal(xstat("tx_flushed") + xstat("tx_recoveries"), 0);
}

static void
a_failure_loses_no_packet_of_an_earlier_wqe(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		set(*way);
		open_sender(combination->tx_paths, 0);
		set_clock(RACING_CLOCK);
		for (unsigned int before = 0; before < RING; before += 9) {
			ok(rte_eth_xstats_reset(port));
			for (unsigned int i = 0; i < before; i++)
				assert_int_equal(send_frames(0, pointed_at, 3), 3);
			fault("tx-error");
			assert_int_equal(send_frames(0, pointed_at, 4), 4);
			assert_int_equal(send_frames(0, pointed_at, 0), 0);
			assert_int_equal(xstat("tx_lost"), 4);
			assert_int_equal(xstat("tx_error_flush") + xstat("tx_error_inconsistent"),
					 0);
			assert_int_equal(held(), 0);
		}
		set_clock(TRUE_CLOCK);
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest completing[] = {
		TEST_IF(is_direct,
			a_completion_is_asked_for_at_the_threshold_and_the_next_burst_frees),
		TEST_IF(is_direct,
			a_threshold_beyond_the_ring_gives_a_completion_at_every_half_of_it),
		TEST(every_waiting_completion_is_read_by_one_burst),
		TEST(the_last_descriptors_are_full_for_as_many_packets_as_are_in_flight),
		TEST_IF(is_direct, a_cleanup_posts_a_wqe_only_for_packets_that_it_needs),
		TEST_IF(is_direct, a_cleanup_waits_for_the_completion_that_it_asks_for),
		TEST(a_full_queue_takes_nothing_and_loses_nothing),
		TEST(a_send_queue_that_is_full_of_large_wqes_loses_nothing),
		TEST_IF(is_direct_ethernet,
			copied_packets_ask_for_no_completion_until_the_send_queue_is_half_full),
		TEST_IF(is_direct_ethernet,
			no_mbuf_is_freed_early_behind_any_number_of_copied_packets),
		TEST_IF(is_direct, a_queue_that_is_restarted_counts_its_wqes_afresh),
		TEST(a_failure_loses_no_packet_of_an_earlier_wqe),
	};

	return RUN_TESTS(completing);
}
