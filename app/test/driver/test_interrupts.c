/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts. */

#include <ethdev_driver.h>
#include <rte_interrupts.h>

#include "datapath/mlx5/rxq.h"
#include "rig.h"

static void
open_waiting(const struct path *path)
{
	open_path(path, (struct setup){.queues = 2, .descriptors = 128, .interrupts = true});
	if (combination->link->steers)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 1, -1));
	for (uintptr_t queue = 0; queue < 2; queue++)
		ok(rte_eth_dev_rx_intr_ctl_q(port, queue, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD,
					     (void *)queue));
}

/* The queue that woke the thread, or -1. */
static int
woken(int patience_ms)
{
	struct rte_epoll_event ready[2];
	int count;

	verbs_sim_step();
	count = rte_epoll_wait(RTE_EPOLL_PER_THREAD, ready, 2, patience_ms);
	assert_in_range(count, 0, 1);
	return count == 1 ? (int)(uintptr_t)ready[0].epdata.data : -1;
}

static void
assert_wakes(uint16_t queue)
{
	ok(rte_eth_dev_rx_intr_enable(port, queue));
	assert_int_equal(woken(0), -1);
	arrive((struct shape){.flow = queue}, 3);
	assert_int_equal(woken(PATIENCE_MS), queue);
	ok(rte_eth_dev_rx_intr_disable(port, queue));
	arrive((struct shape){.flow = queue, .id = 3}, 1);
	assert_int_equal(woken(0), -1);
	expect_frames(queue, (struct shape){.flow = queue}, 4);
}

static void
each_arming_wakes_the_thread_once(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		open_waiting(path);
		for (int round = 0; round < 12; round++)
			assert_wakes(round % 2);
		close_port();
	}
}

static void
a_frame_that_came_before_the_arming_wakes_at_once(void **state __rte_unused)
{
	struct rte_mbuf *packets[4];

	open_waiting(&combination->rx_paths[0]);
	arrive((struct shape){0}, 10);
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, 4), 4);
	rte_pktmbuf_free_bulk(packets, 4);
	ok(rte_eth_dev_rx_intr_enable(port, 0));
	assert_int_equal(woken(PATIENCE_MS), 0);
	/* Armed again with no disable between, as some programs do. */
	expect_frames(0, (struct shape){.id = 4}, 6);
	assert_wakes(0);
}

static void
interrupts_outlive_a_recovery_and_a_new_queue(void **state __rte_unused)
{
	open_waiting(&combination->rx_paths[0]);
	assert_wakes(0);
	ok(rte_eth_dev_rx_intr_enable(port, 0));
	fault("rx-error");
	arrive((struct shape){0}, 1);
	assert_int_equal(woken(PATIENCE_MS), 0);
	/* One empty poll, and back to sleep: arming must do the recovery. */
	assert_int_equal(discard_frames(0), 0);
	assert_wakes(0);
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(set_up_rx_queue_again(0, 256, pool));
	ok(rte_eth_dev_rx_queue_start(port, 0));
	assert_wakes(0);
}

static uint32_t
completions_taken(const struct verbs_rxq *rxq)
{
	return is_direct() ? verbs_mlx5_rxq_of(&rxq->queue)->cq.index : rxq->consumed;
}

static void
arming_works_past_2_to_the_16_and_24(void **state __rte_unused)
{
	const struct verbs_rxq *rxq;
	struct verbs_sim_frame frames[96];
	uint8_t frame[64];

	pool = rte_pktmbuf_pool_create("fast", 1023, 128, 0, 2048, SOCKET_ID_ANY);
	open_waiting(&combination->rx_paths[0]);
	rxq = rte_eth_devices[port].data->rx_queues[0];
	frame_build(&(struct shape){0}, frame);
	for (size_t i = 0; i < RTE_DIM(frames); i++)
		frames[i] = (struct verbs_sim_frame){frame, sizeof(frame)};
	for (uint64_t edge = 1 << 16; edge <= (exhaustive ? 1 << 24 : 1 << 16); edge <<= 8) {
		while (completions_taken(rxq) < edge - 100) {
			assert_int_equal(combination->link->inject(frames, 96), 96);
			assert_int_equal(discard_frames(0), 96);
		}
		while (completions_taken(rxq) < edge + 100)
			assert_wakes(0);
	}
	close_port();
	rte_mempool_free(pool);
}

static void
a_port_that_was_not_configured_for_them_says_so(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	assert_int_equal(rte_eth_dev_rx_intr_enable(port, 0), -ENOTSUP);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest interrupts[] = {
		TEST(each_arming_wakes_the_thread_once),
		TEST(a_frame_that_came_before_the_arming_wakes_at_once),
		TEST(interrupts_outlive_a_recovery_and_a_new_queue),
		TEST(arming_works_past_2_to_the_16_and_24),
		TEST(a_port_that_was_not_configured_for_them_says_so),
	};

	return RUN_TESTS(interrupts);
}
