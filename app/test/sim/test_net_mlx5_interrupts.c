/* SPDX-License-Identifier: BSD-3-Clause */

/* net_mlx5 vouches for the simulator's arming of CQs, which testpmd has no command for. */

#include <stdlib.h>

#include <rte_ethdev.h>
#include <rte_interrupts.h>

#include "rig.h"

#define PORT 0
#define DESCRIPTORS 256

static void
start_port(struct rte_mempool *pool)
{
	const struct rte_eth_conf conf = {.intr_conf.rxq = 1};

	assert_int_equal(rte_eth_dev_configure(PORT, 1, 1, &conf), 0);
	assert_int_equal(rte_eth_rx_queue_setup(PORT, 0, DESCRIPTORS, 0, NULL, pool), 0);
	assert_int_equal(rte_eth_tx_queue_setup(PORT, 0, DESCRIPTORS, 0, NULL), 0);
	assert_int_equal(rte_eth_dev_start(PORT), 0);
	assert_int_equal(rte_eth_promiscuous_enable(PORT), 0);
	assert_int_equal(
		rte_eth_dev_rx_intr_ctl_q(PORT, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD, NULL),
		0);
}

static void
inject(void)
{
	uint8_t bytes[64];
	const struct verbs_sim_frame frame = {bytes, make_tcp_frame(bytes, 10)};

	assert_int_equal(verbs_sim_inject(verbs_sim_nic("a"), &frame, 1), 1);
}

static int
events(void)
{
	struct rte_epoll_event event;

	verbs_sim_step();
	return rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0);
}

static void
receive(unsigned int expected)
{
	struct rte_mbuf *packets[32];

	assert_int_equal(rte_eth_rx_burst(PORT, 0, packets, COUNT(packets)), expected);
	rte_pktmbuf_free_bulk(packets, expected);
}

/* More rounds than the two bits of the sequence number can count. */
static void
each_arming_gives_one_event(void **state)
{
	struct rte_mempool *pool =
		rte_pktmbuf_pool_create("pool", 1023, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);

	(void)state;
	start_port(pool);
	for (int round = 0; round < 9; round++) {
		bool frame_first = round % 2 != 0;

		if (frame_first)
			inject();
		assert_int_equal(events(), 0);
		assert_int_equal(rte_eth_dev_rx_intr_enable(PORT, 0), 0);
		if (!frame_first) {
			assert_int_equal(events(), 0);
			inject();
		}
		assert_int_equal(events(), 1);
		assert_int_equal(rte_eth_dev_rx_intr_disable(PORT, 0), 0);
		inject();
		assert_int_equal(events(), 0);
		receive(2);
	}
	assert_int_equal(rte_eth_dev_stop(PORT), 0);
	assert_int_equal(rte_eth_dev_close(PORT), 0);
	rte_mempool_free(pool);
}

/* The one argument is the PCI address, with net_mlx5's arguments. */
int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_arming_gives_one_event)};
	const char *options[] = {argv[0],	"--no-huge",	  "-m", "64",
				 "--no-shconf", "--no-telemetry", "-a", argv[argc - 1]};
	int failed;

	verbs_sim_set_stepped(true);
	if (rte_eal_init(COUNT(options), (char **)options) < 0)
		return EXIT_FAILURE;
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	rte_eal_cleanup();
	return failed;
}
