/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that found no buffer, counted for each Rx queue. */

#include "rig.h"

#define RING 64
#define QUEUES 3

static const char *const counting[] = {"queue_drops=1", "queue_drops=1,rings=verbs",
				       "compress=enhanced"};

static void
open_steered(const char *args)
{
	open_port(&(struct setup){.args = args, .queues = QUEUES, .descriptors = RING});
	for (uint16_t queue = 0; queue < QUEUES; queue++)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(queue), queue, -1));
}

/* Fills the queue, lets so many more frames come, and empties it. */
static void
overflow(uint16_t queue, unsigned int excess)
{
	assert_int_equal(arrive((struct shape){.flow = queue}, RING + excess), RING);
	assert_int_equal(discard_frames(queue), RING);
}

static uint64_t
drops_of(uint16_t queue)
{
	char name[RTE_ETH_XSTATS_NAME_SIZE];

	snprintf(name, sizeof(name), "rx_q%u_out_of_buffer", queue);
	return xstat(name);
}

static bool
names_a_queue_s_drops(void)
{
	uint64_t id;

	return rte_eth_xstats_get_id_by_name(port, "rx_q0_out_of_buffer", &id) == 0;
}

static void
each_queue_counts_its_own(void **state __rte_unused)
{
	set("model=cx7");
	EACH(const char *, args, counting) {
		open_steered(*args);
		overflow(0, 5);
		overflow(2, 11);
		assert_int_equal(drops_of(0), 5);
		assert_int_equal(drops_of(1), 0);
		assert_int_equal(drops_of(2), 11);
		assert_int_equal(xstat("rx_q2_errors"), 11);
		assert_int_equal(xstat("rx_out_of_buffer"), 16);
		assert_int_equal(stats().imissed, 16);
		assert_int_equal(stats().ierrors, 0);
		close_port();
	}
}

/* The kernel takes a WQ back into the port's counter set whenever it makes it ready. */
static void
counting_goes_on_after_any_restart(void **state __rte_unused)
{
	set("model=cx7");
	EACH(const char *, args, counting) {
		open_steered(*args);
		overflow(1, 1);

		ok(rte_eth_dev_rx_queue_stop(port, 1));
		ok(rte_eth_dev_rx_queue_start(port, 1));
		overflow(1, 2);

		fault("rx-error");
		arrive((struct shape){.flow = 1}, 1);
		AWAIT(discard_frames(1) == 0 && xstat("rx_recoveries") == 1);
		overflow(1, 4);

		ok(rte_eth_dev_stop(port));
		assert_int_equal(drops_of(1), 7);
		ok(rte_eth_dev_start(port));
		overflow(1, 8);
		assert_int_equal(drops_of(1), 15);
		assert_int_equal(stats().imissed, 15);
		close_port();
	}
}

static void
each_reset_clears_its_own_view(void **state __rte_unused)
{
	open_steered("queue_drops=1");
	overflow(0, 5);
	ok(rte_eth_stats_reset(port));
	overflow(0, 2);
	assert_int_equal(stats().imissed, 2);
	assert_int_equal(xstat("rx_q0_errors"), 2);
	assert_int_equal(drops_of(0), 7);

	ok(rte_eth_xstats_reset(port));
	overflow(0, 1);
	assert_int_equal(stats().imissed, 1);
	assert_int_equal(drops_of(0), 1);
}

static void
without_it_only_the_port_counts(void **state __rte_unused)
{
	static const char *const plain[] = {"queue_drops=0", "compress=basic",
					    "compress=enhanced,queue_drops=0"};

	set("model=cx7");
	EACH(const char *, args, plain) {
		open_steered(*args);
		overflow(0, 5);
		overflow(1, 3);
		assert_false(names_a_queue_s_drops());
		assert_int_equal(xstat("rx_q0_errors"), 0);
		assert_int_equal(stats().imissed, 8);
		close_port();
	}
}

static void
no_drop_is_lost_when_the_card_runs_out_of_counters(void **state __rte_unused)
{
	set("model=cx7");
	set("queue-counters=2");
	EACH(const char *, args, counting) {
		log_clear();
		open_steered(*args);
		assert_int_equal(logged("no drop counter left"), 1);
		overflow(0, 5);
		overflow(2, 3);
		assert_int_equal(drops_of(0), 5);
		assert_int_equal(drops_of(2), 0);
		assert_int_equal(stats().imissed, 8);
		close_port();
	}
	set("queue-counters=252");
}

static void
a_failed_reading_gives_the_last_count(void **state __rte_unused)
{
	open_steered("queue_drops=1");
	overflow(0, 5);
	assert_int_equal(stats().imissed, 5);
	overflow(0, 1);
	fault("call-error,errno=EIO,command=query-q-counter,count=0");
	assert_int_equal(stats().imissed, 5);
	fault("none");
	assert_int_equal(stats().imissed, 6);
}

static void
it_is_refused_where_the_card_cannot_count(void **state __rte_unused)
{
	static const char *const lacks[] = {"without=devx", "without=modify-rq-counter",
					    "without=rss"};

	EACH(const char *, lack, lacks) {
		set("without=none");
		set(*lack);
		log_clear();
		assert_int_not_equal(probe("queue_drops=1"), 0);
		assert_int_equal(logged("queue_drops=1 is not possible"), 1);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest drops[] = {
		TEST(each_queue_counts_its_own),
		TEST(counting_goes_on_after_any_restart),
		TEST(each_reset_clears_its_own_view),
		TEST(without_it_only_the_port_counts),
		TEST(no_drop_is_lost_when_the_card_runs_out_of_counters),
		TEST(a_failed_reading_gives_the_last_count),
		TEST(it_is_refused_where_the_card_cannot_count),
	};

	return RUN_TESTS(drops);
}
