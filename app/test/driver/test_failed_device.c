/* SPDX-License-Identifier: BSD-3-Clause */

/* What cards and kernels do around a failure: dead WQs, failed firmware, and refused WQEs. */

#include "queue/obj.h"
#include "rig.h"

/* Fails the Rx queue, and waits for the WQ's event. A burst then gives it new objects. */
static void
kill_rx_queue(const char *how)
{
	log_clear();
	fault("%s", how);
	arrive((struct shape){0}, 1);
	verbs_sim_step();
	AWAIT(logged("stopping the port will now hang") == 1);
	/* This waits for the port's lock, which the event's handler holds. */
	ok(rte_eth_dev_set_mtu(port, RTE_ETHER_MTU));
}

static bool
receives_again(void)
{
	discard_frames(0);
	return arrive((struct shape){0}, 1) == 1 && discard_frames(0) == 1;
}

static void
no_burst_destroys_a_wq_that_has_had_a_fatal_event(void **state __rte_unused)
{
	static const char *const faults[] = {"queue-fatal", "cq-error"};
	static const char *const rings[] = {"rings=direct", "rings=verbs"};

	set("wq-event-leak=1");
	EACH(const char *, args, rings) {
		open_port(&(struct setup){.args = *args, .interrupts = true});
		EACH(const char *, how, faults) {
			kill_rx_queue(*how);
			AWAIT(receives_again());
			assert_int_equal(verbs_sim_take_violations(), 0);
		}
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		assert_pools_full();
		ok(rte_eth_dev_stop(port));
		assert_int_equal(verbs_sim_take_violations(), RTE_DIM(faults));
		close_port();
	}
	set("wq-event-leak=0");
}

static bool
has_asked_for_a_reset(void)
{
	discard_frames(0);
	return events(RTE_ETH_EVENT_INTR_RESET) != 0;
}

static void
a_queue_keeps_only_so_many_dead_wqs(void **state __rte_unused)
{
	unsigned int objects;

	open_port(&(struct setup){0});
	objects = verbs_sim_live_objects();
	for (int i = 0; i < VERBS_MAX_KEPT_OBJS; i++) {
		kill_rx_queue("queue-fatal");
		AWAIT(receives_again());
	}
	kill_rx_queue("queue-fatal");
	AWAIT(has_asked_for_a_reset());
	assert_true(logged("has been rebuilt 64 times") > 0);
	/* Each is a WQ and a CQ. */
	assert_int_equal(verbs_sim_live_objects(), objects + 2 * VERBS_MAX_KEPT_OBJS);

	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_int_equal(verbs_sim_live_objects(), objects);
	kill_rx_queue("queue-fatal");
	AWAIT(receives_again());
}

static void
the_clock_of_a_failed_or_removed_device_is_not_read(void **state __rte_unused)
{
	static const char *const faults[] = {"firmware-error", "unplug"};
	uint64_t ticks;

	EACH(const char *, how, faults) {
		open_port(&(struct setup){0});
		ok(rte_eth_read_clock(port, &ticks));
		fault("%s", *how);
		AWAIT(rte_eth_dev_is_removed(port));
		assert_int_equal(rte_eth_read_clock(port, &ticks), -EIO);
		close_port();
		fault("replug");
	}
}

static void
a_port_on_failed_firmware_closes_and_is_probed_again_after_the_recovery(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	fault("firmware-error");
	await_event(RTE_ETH_EVENT_INTR_RMV, 1);
	assert_false(arrives((struct shape){0}));
	send_frames(0, (struct shape){0}, 8);
	expect_nothing_sent();
	close_port();
	assert_int_equal(probe(""), -EAGAIN);
	assert_int_equal(logged("as after a firmware error"), 1);
	fault("replug");
	open_port(&(struct setup){0});
	assert_true(arrives((struct shape){0}));
}

static void
a_call_that_meets_failed_firmware_says_so(void **state __rte_unused)
{
	open_port(&(struct setup){.left_stopped = true});
	fault("call-error,errno=ENOLINK");
	assert_int_equal(rte_eth_dev_start(port), -ENOLINK);
	assert_int_equal(logged("the device failed or was removed"), 1);
}

static void
a_link_that_the_device_cannot_report_is_down(void **state __rte_unused)
{
	struct rte_eth_link link;

	open_port(&(struct setup){.left_stopped = true});
	fault("call-error,command=query-port,errno=ENOMEM");
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	fault("call-error,command=query-port,errno=ENOLINK,count=0");
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_DOWN);
	fault("none");
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
}

static void
a_port_that_needs_the_ip_header_inline_gets_advice_that_works(void **state __rte_unused)
{
	static const struct {
		const char *args;
		const char *advice;
	} cases[] = {
		{"inline_header=0", "try inline_header=18"},
		{"rings=direct", "try inline_header=58"},
		{"rings=verbs", "try rings=direct with inline_header=58"},
	};
	const struct shape shape = {.length = 200};

	set("inline-min=58");
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		log_clear();
		open_port(&(struct setup){.args = cases[i].args});
		send_frames(0, shape, 1);
		expect_nothing_sent();
		ok(rte_eth_dev_stop(port));
		assert_int_equal(logged(cases[i].advice), 1);
		assert_int_equal(verbs_sim_take_violations(), 1);
		close_port();
	}
	open_port(&(struct setup){.args = "inline_header=58"});
	assert_int_equal(send_frames(0, shape, 1), 1);
	expect_sent(shape, 1);
	set("inline-min=0");
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest failed_device[] = {
		TEST(no_burst_destroys_a_wq_that_has_had_a_fatal_event),
		TEST(a_queue_keeps_only_so_many_dead_wqs),
		TEST(the_clock_of_a_failed_or_removed_device_is_not_read),
		TEST(a_port_on_failed_firmware_closes_and_is_probed_again_after_the_recovery),
		TEST(a_call_that_meets_failed_firmware_says_so),
		TEST(a_link_that_the_device_cannot_report_is_down),
		TEST(a_port_that_needs_the_ip_header_inline_gets_advice_that_works),
	};

	return RUN_TESTS(failed_device);
}
