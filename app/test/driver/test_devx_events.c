/* SPDX-License-Identifier: BSD-3-Clause */

/* What the kernel tells of DevX queues only on an event channel: failures, and completions. */

#include <rte_interrupts.h>

#include "rig.h"

static const struct setup kinds[] = {
	{.args = "compress=enhanced"},
	{.args = "mini_cqe=mark,vector=0"},
	{.args = "compress=enhanced,mprq=1"},
	{.args = "compress=enhanced", .rx_offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO},
	{.args = "share_rx=1", .share_group = 1},
};

static void
open_two_queues(struct setup setup)
{
	setup.queues = 2;
	open_port(&setup);
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 1, -1));
}

/* The event comes on another thread, and a CQ's failure makes two. */
static bool
has_recovered(uint64_t recoveries)
{
	discard_frames(1);
	if (xstat("rx_recoveries") == recoveries)
		return false;
	return arrive((struct shape){.flow = 1}, 1) == 1 && discard_frames(1) == 1;
}

/* With flush=none the card writes no CQE for either, so nothing else can tell the driver. */
static void
a_failure_without_a_completion_is_mended_and_loses_no_mbuf(void **state __rte_unused)
{
	static const char *const faults[] = {"cq-error", "queue-fatal"};
	const struct shape shape = {.flow = 1, .length = 300};

	set("model=cx7");
	set("flush=none");
	EACH(struct setup, kind, kinds) {
		EACH(const char *, failure, faults) {
			struct rte_mbuf *held;

			log_clear();
			open_two_queues(*kind);
			for (int round = 0; round < 3; round++) {
				const uint64_t recoveries = xstat("rx_recoveries");

				/* It strikes in the middle of a session. */
				AWAIT(arrive(shape, 20) == 20 &&
				      rte_eth_rx_burst(port, 1, &held, 1) == 1);
				fault("%s", *failure);
				arrive(shape, 1);
				AWAIT(has_recovered(recoveries));
				assert_holds(held, &shape);
				rte_pktmbuf_free(held);
			}
			assert_true(logged("the device reports") >= 3);
			assert_int_equal(logged("Rx queue 0 has recovered"), 0);
			assert_int_equal(arrive((struct shape){0}, 40), 40);
			expect_frames(0, (struct shape){0}, 40);
			assert_int_equal(xstat("rx_recovery_failures"), 0);
			close_port();
		}
	}
}

static void
a_failed_queue_that_nobody_polls_gives_all_back_at_a_stop(void **state __rte_unused)
{
	set("model=cx7");
	EACH(struct setup, kind, kinds) {
		log_clear();
		open_two_queues(*kind);
		arrive((struct shape){.flow = 1}, 20);
		fault("cq-error");
		arrive((struct shape){.flow = 1}, 1);
		AWAIT(logged("the device reports") != 0);
		ok(rte_eth_dev_stop(port));
		assert_pools_full();
		close_port();
	}
}

/* The kernel passes on only those events that firmware lists. */
static void
firmware_that_has_no_such_events_still_gets_queues_that_recover(void **state __rte_unused)
{
	set("model=cx7");
	set("without=error-events");
	EACH(struct setup, kind, kinds) {
		log_clear();
		open_two_queues(*kind);
		assert_int_equal(logged("firmware does not report"), 1);
		fault("rx-error");
		arrive((struct shape){.flow = 1}, 1);
		AWAIT(has_recovered(0));
		close_port();
	}
}

static bool
an_arming_wakes(void)
{
	struct rte_epoll_event ready;

	ok(rte_eth_dev_rx_intr_enable(port, 0));
	verbs_sim_step();
	assert_int_equal(arrive((struct shape){0}, 1), 1);
	verbs_sim_step();
	return rte_epoll_wait(RTE_EPOLL_PER_THREAD, &ready, 1, PATIENCE_MS) == 1;
}

/* Such an event outlives its CQ, and a later CQ may come to have the same address. */
static void
an_unread_interrupt_of_an_old_cq_does_not_count_for_a_new_one(void **state __rte_unused)
{
	set("model=cx7");
	open_port(&(struct setup){.args = "compress=enhanced", .interrupts = true});
	ok(rte_eth_dev_rx_intr_ctl_q(port, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD, NULL));
	for (int trial = 0; trial < 40; trial++) {
		assert_true(an_arming_wakes());
		for (int renewals = 0; renewals <= trial % 8; renewals++) {
			ok(rte_eth_dev_rx_queue_stop(port, 0));
			ok(set_up_rx_queue_again(0, 64, pool));
			ok(rte_eth_dev_rx_queue_start(port, 0));
		}
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest devx_events[] = {
		TEST(a_failure_without_a_completion_is_mended_and_loses_no_mbuf),
		TEST(a_failed_queue_that_nobody_polls_gives_all_back_at_a_stop),
		TEST(firmware_that_has_no_such_events_still_gets_queues_that_recover),
		TEST(an_unread_interrupt_of_an_old_cq_does_not_count_for_a_new_one),
	};

	return RUN_TESTS(devx_events);
}
