/* SPDX-License-Identifier: BSD-3-Clause */

/* When a failed queue is tried again, what a recovery costs, and what it leaves in the log. */

#include "rig.h"

/* The port never waits for the device, since under a frozen clock no wait would end. */
static void
open_with_clock(enum clock clock)
{
	open_port(&(struct setup){.args = "drain_us=0"});
	set_clock(clock);
}

/* What a stop flushes of a new ring once so many short frames have come, and none was read. */
static unsigned int
wqes_left(unsigned int descriptors, unsigned int frames)
{
	const unsigned int strides = 64;

	if (combination->queues.shared)
		return 0;
	if (combination->queues.strided)
		return RTE_MAX(descriptors / strides, 4U) - frames / strides;
	return descriptors - frames;
}

/* One burst finds the error, and the next one recovers if that is due. */
static void
fail_rx(void)
{
	fault("rx-error");
	arrive((struct shape){0}, 1);
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
}

static void
fail_tx(void)
{
	fault("tx-error");
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	assert_int_equal(send_frames(0, (struct shape){0}, 0), 0);
}

static void
errors_that_are_a_second_apart_never_add_up(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	for (unsigned int errors = 1; errors <= 30; errors++) {
		fail_rx();
		fail_tx();
		assert_int_equal(xstat("rx_recoveries"), errors);
		assert_int_equal(xstat("tx_recoveries"), errors);
	}
	assert_int_equal(xstat("rx_recovery_failures") + xstat("tx_recovery_failures"), 0);
	assert_true(arrives((struct shape){0}));
	assert_int_equal(logged("Rx queue 0: local protection error"), 30);
}

/* A queue that has moved a packet starts its count afresh. */
static void
errors_with_a_packet_between_them_never_add_up(void **state __rte_unused)
{
	open_with_clock(FROZEN_CLOCK);
	for (unsigned int errors = 1; errors <= 30; errors++) {
		fail_rx();
		assert_true(arrives((struct shape){0}));
		fail_tx();
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		expect_sent((struct shape){0}, 1);
	}
	assert_int_equal(xstat("rx_recoveries"), 30);
	assert_int_equal(xstat("tx_recoveries"), 30);
	assert_int_equal(logged("Rx queue 0: local protection error"), 1);
	assert_int_equal(logged("Tx queue 0: local protection error"), 1);
}

static void
two_recoveries_come_at_once_and_a_restart_gives_two_more(void **state __rte_unused)
{
	open_with_clock(FROZEN_CLOCK);
	for (unsigned int life = 1; life <= 2; life++) {
		struct rte_eth_rxq_info info;
		uint64_t calls;

		/* The packets that a Tx queue has lost are no progress. */
		for (int i = 0; i < 3; i++) {
			fail_rx();
			fail_tx();
		}
		calls = counter("calls");
		assert_int_equal(arrive((struct shape){0}, 1) + discard_frames(0), 0);
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 0);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 0), RTE_ETH_TX_DESC_UNAVAIL);
		assert_int_equal(counter("calls"), calls);
		assert_int_equal(xstat("rx_recoveries"), 2 * life);
		assert_int_equal(xstat("tx_recoveries"), 2 * life);
		ok(rte_eth_rx_queue_info_get(port, 0, &info));
		assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STARTED);

		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		assert_queues_hold_nothing();
		ok(rte_eth_dev_rx_queue_start(port, 0));
		ok(rte_eth_dev_tx_queue_start(port, 0));
	}
}

static void
a_queue_is_given_up_after_ten_recoveries_in_vain(void **state __rte_unused)
{
	uint64_t recoveries;
	uint64_t start;

	open_with_clock(TRUE_CLOCK);
	start = rte_get_timer_cycles();
	fault("rx-error,count=0");
	AWAIT(arrive((struct shape){0}, 1) + discard_frames(0) == 0 &&
	      xstat("rx_recovery_failures") != 0);
	recoveries = xstat("rx_recoveries");
	/* A machine that stalls for a second makes the count start again. */
	assert_true(recoveries == 10 ||
		    (recoveries > 10 && rte_get_timer_cycles() - start > rte_get_timer_hz()));
	await_event(RTE_ETH_EVENT_INTR_RESET, 1);

	fault("none");
	set_clock(RACING_CLOCK);
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	assert_int_equal(xstat("rx_recoveries"), recoveries);
	assert_int_equal(xstat("rx_recovery_failures"), 1);
	assert_queues_hold_nothing();
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_true(arrives((struct shape){0}));
}

static void
recoveries_that_the_kernel_refuses_add_up_however_far_apart(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	fault("rx-error");
	arrive((struct shape){0}, 1);
	/* A shared queue's burst does not wait for the next one to recover. */
	if (!combination->queues.shared)
		assert_int_equal(discard_frames(0), 0);
	fault("call-error,errno=EAGAIN,command=%s,count=0", rx_command("modify"));
	for (unsigned int tries = 1; tries <= 12; tries++) {
		errno = EDOM;
		assert_int_equal(discard_frames(0), 0);
		assert_int_equal(errno, EDOM);
		assert_int_equal(xstat("rx_recovery_failures"), RTE_MIN(tries, 10U));
		assert_int_equal(logged("still fails after 10 recoveries"), tries >= 10);
	}
	assert_int_equal(logged("cannot reset Rx queue 0"), 10);
	assert_int_equal(xstat("rx_recoveries"), 0);
}

static void
a_recovery_after_an_error_completion_keeps_the_devices_queues(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	for (int i = 0; i < 2; i++) {
		fault("call-error,errno=EAGAIN,command=%s,count=0", rx_command("create"));
		fail_rx();
		fail_tx();
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_dev_rx_queue_start(port, 0));
	}
	assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 4);
	assert_int_equal(xstat("rx_recovery_failures") + xstat("tx_recovery_failures"), 0);
	assert_int_equal(xstat("rx_drain_timeouts") + xstat("tx_drain_timeouts"), 0);
}

/* The opcode is RESIZE_CQ. */
static void
a_completion_that_makes_no_sense_has_the_devices_queues_replaced(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	fault("rx-opcode,opcode=5");
	arrive((struct shape){0}, 1);
	fault("call-error,errno=EAGAIN,command=%s", rx_command("create"));
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	assert_int_equal(xstat("rx_recovery_failures"), 1);
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(xstat("rx_recoveries"), 1);
	assert_true(arrives((struct shape){0}));

	/* Once is enough. */
	fault("call-error,errno=EAGAIN,command=%s", rx_command("create"));
	fail_rx();
	assert_int_equal(xstat("rx_recoveries"), 2);
}

static void
a_start_that_the_kernel_refuses_leaves_the_queue_stopped_and_empty(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	fault("call-error,errno=EAGAIN,command=%s", rx_command("modify"));
	assert_int_equal(rte_eth_dev_rx_queue_start(port, 0), -EAGAIN);
	assert_int_equal(logged("cannot start Rx queue 0"), 1);
	assert_int_equal(discard_frames(0), 0);
	assert_queues_hold_nothing();
	/* The queue may have gone halfway, so the next start makes a new one. */
	fault("call-error,errno=ENOSPC,command=%s",
	      combination->queues.shared ? "create-rq" : rx_command("create"));
	assert_int_equal(rte_eth_dev_rx_queue_start(port, 0), -ENOSPC);
	ok(rte_eth_dev_rx_queue_start(port, 0));
	assert_true(arrives((struct shape){0}));
}

static void
a_queue_whose_stop_was_refused_goes_on_sending(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	fault("call-error,errno=EAGAIN,command=modify-qp,count=0");
	assert_int_equal(rte_eth_dev_tx_queue_stop(port, 0), -EAGAIN);
	assert_int_equal(logged("cannot stop Tx queue 0"), 1);
	fault("none");
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	expect_sent((struct shape){0}, 1);
	assert_int_equal(xstat("tx_recoveries"), 1);
	ok(rte_eth_dev_tx_queue_stop(port, 0));
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 0);
}

static void
an_error_that_waits_at_a_stop_is_still_counted(void **state __rte_unused)
{
	open_with_clock(TRUE_CLOCK);
	fault("rx-error,after=2");
	arrive((struct shape){0}, 5);
	fault("tx-error");
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(rte_eth_dev_tx_queue_stop(port, 0));
	assert_queues_hold_nothing();
	assert_int_equal(xstat("rx_unread"), 2);
	/* On a multi-packet queue, the error has taken the rest of its WQE. */
	assert_int_equal(xstat("rx_flushed"), wqes_left(64, 3) - combination->queues.strided);
	assert_int_equal(stats().ierrors, 1);
	assert_int_equal(xstat("tx_lost"), 1);
	assert_int_equal(xstat("tx_flushed"), 0);
	assert_int_equal(xstat("rx_error_flush") + xstat("tx_error_flush"), 0);
	assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 0);
}

/* After a stop as before it. */
static void
packets_that_a_failure_takes_are_lost_and_not_flushed(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	for (unsigned int life = 1; life <= 2; life++) {
		for (int i = 0; i < 3; i++)
			assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		fail_tx();
		assert_int_equal(xstat("tx_lost"), life);
		assert_int_equal(xstat("tx_flushed"), 0);
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		ok(rte_eth_dev_tx_queue_start(port, 0));
	}
}

static void
a_cleanup_recovers_the_queue_as_a_burst_does(void **state __rte_unused)
{
	open_with_clock(RACING_CLOCK);
	for (unsigned int errors = 1; errors <= 2; errors++) {
		fault("tx-error");
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		/* Asking for a status finds the error too, but calls no kernel. */
		if (errors == 2)
			assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 0),
					 RTE_ETH_TX_DESC_UNAVAIL);
		assert_int_equal(xstat("tx_recoveries"), errors - 1);
		assert_in_range(rte_eth_tx_done_cleanup(port, 0, 0), errors == 1, 1);
		assert_int_equal(xstat("tx_recoveries"), errors);
		assert_int_equal(rte_mempool_in_use_count(pool), 64);
	}
}

static void
the_log_gives_advice_only_where_it_applies(void **state __rte_unused)
{
	const struct {
		bool rx;
		uint8_t syndrome;
		const char *advice;
	} cases[] = {
		{true, 1, "use larger mbufs"},
		{true, 2, NULL},
		{true, 4, "freed or unmapped"},
		{true, 0x11, NULL},
		{false, 1, NULL},
		{false, 2, is_ethernet() ? "inline_header" : NULL},
		{false, 4, "freed or unmapped"},
		{false, 0x11, NULL},
	};

	open_with_clock(RACING_CLOCK);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		log_clear();
		fault("%s-error,syndrome=%u", cases[i].rx ? "rx" : "tx", cases[i].syndrome);
		arrive((struct shape){0}, 1);
		send_frames(0, (struct shape){0}, 1);
		discard_frames(0);
		discard_frames(0);
		clean_up(0);
		assert_int_equal(logged("vendor syndrome"), 1);
		assert_int_equal(logged("; "), cases[i].advice != NULL);
		if (cases[i].advice != NULL)
			assert_int_equal(logged(cases[i].advice), 1);
	}
}

static void
each_kind_of_error_is_logged_once_a_second(void **state __rte_unused)
{
	open_with_clock(FROZEN_CLOCK);
	for (int i = 0; i < 6; i++) {
		fault("rx-error,syndrome=%u", i % 2 == 0 ? 0x11 : 0x13);
		arrive((struct shape){0}, 1);
		assert_int_equal(discard_frames(0) + discard_frames(0), 0);
		assert_true(arrives((struct shape){0}));
	}
	assert_int_equal(logged("local access error"), 1);
	assert_int_equal(logged("remote access error"), 1);
}

static void
a_dropped_packet_is_logged_under_the_topic_of_its_cause(void **state __rte_unused)
{
	struct rte_mbuf *empty = rte_pktmbuf_alloc(pool);

	open_with_clock(RACING_CLOCK);
	rte_mbuf_refcnt_set(empty, 2);
	for (unsigned int shown = 0; shown <= 1; shown++) {
		ok(rte_log_set_level_pattern("pmd.net.verbs.queue",
					     shown ? RTE_LOG_INFO : RTE_LOG_ERR));
		send_packet(empty);
		assert_int_equal(logged("Tx queue 0: dropped"), shown);
	}
}

static void
a_long_flush_that_has_come_is_read_without_any_wait(void **state __rte_unused)
{
	open_port(&(struct setup){.args = "drain_us=0", .descriptors = 1024});
	arrive((struct shape){0}, 300);
	for (int i = 0; i < 300; i++) {
		struct rte_mbuf *packet = packet_of(pool, &(struct shape){0});

		assert_int_equal(rte_eth_tx_burst(port, 0, &packet, 1), 1);
	}
	ok(rte_eth_dev_stop(port));
	assert_int_equal(xstat("rx_unread"), 300);
	assert_int_equal(xstat("rx_flushed"), wqes_left(1024, 300));
	assert_int_equal(xstat("tx_flushed"), 300);
	assert_int_equal(xstat("rx_drain_timeouts") + xstat("tx_drain_timeouts"), 0);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest recovery[] = {
		TEST(errors_that_are_a_second_apart_never_add_up),
		TEST(errors_with_a_packet_between_them_never_add_up),
		TEST(two_recoveries_come_at_once_and_a_restart_gives_two_more),
		TEST(recoveries_that_the_kernel_refuses_add_up_however_far_apart),
		TEST(a_recovery_after_an_error_completion_keeps_the_devices_queues),
		TEST(a_completion_that_makes_no_sense_has_the_devices_queues_replaced),
		TEST(a_start_that_the_kernel_refuses_leaves_the_queue_stopped_and_empty),
		TEST_IF(tries_tx, a_queue_whose_stop_was_refused_goes_on_sending),
		TEST(an_error_that_waits_at_a_stop_is_still_counted),
		TEST_IF(tries_tx, packets_that_a_failure_takes_are_lost_and_not_flushed),
		TEST_IF(tries_tx, a_cleanup_recovers_the_queue_as_a_burst_does),
		TEST_IF(has_ordinary_queues, the_log_gives_advice_only_where_it_applies),
		TEST_IF(has_ordinary_queues, each_kind_of_error_is_logged_once_a_second),
		TEST_IF(has_ordinary_queues,
			a_dropped_packet_is_logged_under_the_topic_of_its_cause),
		TEST_IF(has_ordinary_queues, a_queue_is_given_up_after_ten_recoveries_in_vain),
		TEST(a_long_flush_that_has_come_is_read_without_any_wait),
	};

	return RUN_TESTS(recovery);
}
