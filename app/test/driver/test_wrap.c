/* SPDX-License-Identifier: BSD-3-Clause */

/* The device counts WQEs in 16 bits and CQEs in 24, and the driver in 16 and 32. */

#include <ethdev_driver.h>

#include "datapath/mlx5/rxq.h"
#include "datapath/mlx5/txq.h"
#include "rig.h"

#define LAP ((uint32_t)1 << 24)
#define RUN 61 /* shares no factor with a ring's size */

static struct verbs_mlx5_rxq *rxq;
static struct verbs_mlx5_txq *txq;

static void
open_fast(const char *args, uint16_t signal_every)
{
	const struct rte_eth_txconf conf = {.tx_rs_thresh = signal_every};

	pool = rte_pktmbuf_pool_create("fast", 1023, 128, 0, 2048, SOCKET_ID_ANY);
	open_port(&(struct setup){.args = args, .descriptors = 256, .left_stopped = true});
	ok(rte_eth_tx_queue_setup(port, 0, 256, 0, &conf));
	ok(rte_eth_dev_start(port));
	set("session-wrap=1");
	rxq = rte_eth_devices[port].data->rx_queues[0];
	txq = rte_eth_devices[port].data->tx_queues[0];
}

static void
close_fast(void)
{
	assert_int_equal(stats().ierrors + stats().oerrors, 0);
	assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 0);
	close_port();
	free_full_pool(pool);
}

static void
receive_until(uint32_t index)
{
	struct verbs_sim_frame frames[RUN];
	struct rte_mbuf *packets[RUN];
	uint8_t frame[64];

	frame_build(&(struct shape){0}, frame);
	for (size_t i = 0; i < RUN; i++)
		frames[i] = (struct verbs_sim_frame){frame, sizeof(frame)};
	while ((int32_t)(index - rxq->cq.index) >= RUN) {
		assert_int_equal(verbs_sim_inject(nic, frames, RUN), RUN);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, RUN), RUN);
		rte_pktmbuf_free_bulk(packets, RUN);
	}
}

static void
receive_checked(unsigned int runs)
{
	for (uint32_t id = 0; id < runs; id++) {
		assert_int_equal(arrive((struct shape){.id = id}, RUN), RUN);
		expect_frames(0, (struct shape){.id = id}, RUN);
	}
}

/*
 * Whole laps of 2^24 look the same to the device, so the driver's counts can be moved on by them.
 * That passes the device's 2^24 and the driver's 2^32 in one go.
 */
static void
rx_counts_pass_2_to_the_16_24_and_32(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		if (path->scattered || (path != combination->rx_paths && !exhaustive))
			continue;
		open_fast(path->args, 0);
		receive_until(65536 - 500);
		receive_checked(20);
		receive_until(LAP - 500);
		rxq->cq.index -= LAP;
		rxq->base.posted -= LAP;
		rxq->base.consumed -= LAP;
		assert_true(rxq->base.consumed > UINT32_MAX - 600);
		receive_checked(20);
		assert_true(rxq->base.consumed < 1000 && rxq->cq.index < 1000);
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		assert_in_range(xstat("rx_flushed"), 256 - 32, 256);
		ok(rte_eth_dev_rx_queue_start(port, 0));
		receive_checked(20);
		close_fast();
	}
}

/* That is also more than 256 laps of the CQ, after which an enhanced one's count starts again. */
static void
rx_counts_pass_2_to_the_16_on_every_path(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		open_path(path, (struct setup){.descriptors = 128});
		receive_checked(1100);
		assert_int_equal(xstat("rx_recoveries"), 0);
		close_port();
	}
}

/* Each has the fewest strides, 8. */
static void
a_multi_packet_queue_passes_2_to_the_16_wqes(void **state __rte_unused)
{
	struct shape shape = {.length = 1000};

	open_fast("mprq_log_stride_size=13,mprq_log_stride_num=3", 0);
	receive_until(8 * (65536 - 100));
	for (; rxq->base.consumed < 65536 + 100; shape.id += RUN) {
		assert_int_equal(arrive(shape, RUN), RUN);
		expect_frames(0, shape, RUN);
	}
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	assert_int_equal(xstat("rx_flushed"), 256 / 8);
	ok(rte_eth_dev_rx_queue_start(port, 0));
	receive_checked(20);
	close_fast();
}

/* Each packet has a completion of its own: it is too long to be copied and freed at once. */
static void
send_until(uint32_t index)
{
	set("keep-sent=0");
	while ((int32_t)(index - txq->cq.index) > 0) {
		struct rte_mbuf *packets[RUN];

		ok(rte_pktmbuf_alloc_bulk(pool, packets, RUN));
		for (size_t i = 0; i < RUN; i++) {
			rte_pktmbuf_append(packets[i], 129);
			give_time(packets[i]);
			assert_int_equal(rte_eth_tx_burst(port, 0, &packets[i], 1), 1);
		}
		verbs_sim_step();
	}
	set("keep-sent=1");
}

static void
send_checked(void)
{
	for (uint32_t id = 0; id < 1000; id++) {
		const struct shape shape = {.id = id, .length = id % 4 == 0 ? 64 : 129};

		assert_int_equal(send_frames(0, shape, 1 + id % 9), 1 + id % 9);
		expect_sent(shape, 1 + id % 9);
	}
}

static void
tx_counts_pass_2_to_the_16_on_every_path(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_fast(path->args, 1);
		send_until(65536 - 500);
		send_checked();
		assert_true(txq->cq.index > 65536);
		close_fast();
	}
}

static void
tx_counts_pass_2_to_the_24_and_32(void **state __rte_unused)
{
	open_fast(NULL, 1);
	send_until(LAP - 500);
	txq->cq.index -= LAP;
	assert_true(txq->cq.index > UINT32_MAX - 600);
	send_checked();
	/* Each timed packet has a completion, and send_checked() sends five at a time on average.
	 */
	assert_true(txq->cq.index < (combination->queues.timed ? 5000 : 1000));
	close_fast();
}

static bool
is_strided(void)
{
	return combination->queues.strided;
}

/* These take seconds. */
static bool
goes_far_in_rx(void)
{
	return has_ordinary_queues() || (exhaustive && tries_rx() && posts_own_mbufs());
}

static bool
goes_far_in_tx(void)
{
	return has_ordinary_queues() || (exhaustive && tries_tx());
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest wrapping[] = {
		TEST_IF(goes_far_in_rx, rx_counts_pass_2_to_the_16_24_and_32),
		TEST_IF(tries_rx, rx_counts_pass_2_to_the_16_on_every_path),
		TEST_IF(is_strided, a_multi_packet_queue_passes_2_to_the_16_wqes),
		TEST_IF(tries_tx, tx_counts_pass_2_to_the_16_on_every_path),
		TEST_IF(goes_far_in_tx, tx_counts_pass_2_to_the_24_and_32),
	};

	return RUN_TESTS(wrapping);
}
