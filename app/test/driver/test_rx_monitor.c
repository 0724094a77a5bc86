/* SPDX-License-Identifier: BSD-3-Clause */

/* A core that sleeps on a queue's monitor address must never sleep through work. */

#include "rig.h"

static struct rte_power_monitor_cond
condition_now(void)
{
	struct rte_power_monitor_cond condition = {0};

	ok(rte_eth_get_monitor_addr(port, 0, &condition));
	assert_int_equal(condition.size, sizeof(uint8_t));
	return condition;
}

static uint8_t
watched_byte(const struct rte_power_monitor_cond *condition)
{
	return *(const volatile uint8_t *)condition->addr;
}

/* As rte_power_monitor() decides it. */
static bool
sleeps_on(const struct rte_power_monitor_cond *condition)
{
	return condition->fn(watched_byte(condition), condition->opaque) == 0;
}

static bool
would_sleep(void)
{
	const struct rte_power_monitor_cond condition = condition_now();

	return sleeps_on(&condition);
}

static void
an_empty_queue_sleeps_until_a_frame_is_written_to_the_watched_byte(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		open_path(path, (struct setup){0});
		for (unsigned int round = 0; round < 200; round++) {
			const struct rte_power_monitor_cond condition = condition_now();
			const uint8_t before = watched_byte(&condition);
			const unsigned int count = 1 + random_below(20);

			assert_true(sleeps_on(&condition));
			assert_int_equal(arrive((struct shape){0}, count), count);
			assert_int_not_equal(watched_byte(&condition), before);
			assert_false(sleeps_on(&condition));
			expect_frames(0, (struct shape){0}, count);
		}
		close_port();
	}
}

static void
the_rest_of_a_session_keeps_the_core_awake(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	arrive((struct shape){0}, 30);
	assert_int_not_equal(counter("rx-compressed"), 0);
	for (unsigned int i = 0; i < 30; i++) {
		struct rte_mbuf *packet;

		assert_false(would_sleep());
		assert_int_equal(rte_eth_rx_burst(port, 0, &packet, 1), 1);
		rte_pktmbuf_free(packet);
	}
	assert_true(would_sleep());
}

static void
a_queue_without_buffers_keeps_the_core_awake(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	drain_pool(0);
	while (arrive((struct shape){0}, 1) == 1) {
		rte_pktmbuf_free(receive_one(NULL));
		drain_pool(0);
	}
	assert_false(would_sleep());
	refill_pool();
	discard_frames(0);
	assert_true(would_sleep());
}

static void
a_stopped_queue_sleeps_until_it_starts(void **state __rte_unused)
{
	struct rte_power_monitor_cond condition;

	open_port(&(struct setup){0});
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	condition = condition_now();
	assert_true(sleeps_on(&condition));
	ok(rte_eth_dev_rx_queue_start(port, 0));
	assert_false(sleeps_on(&condition));
	assert_true(would_sleep());
}

static void
verbs_rings_have_no_address_to_watch(void **state __rte_unused)
{
	struct rte_power_monitor_cond condition;

	open_port(&(struct setup){.args = "rings=verbs"});
	assert_int_equal(rte_eth_get_monitor_addr(port, 0, &condition), -ENOTSUP);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest rx_monitor[] = {
		TEST(an_empty_queue_sleeps_until_a_frame_is_written_to_the_watched_byte),
		TEST(the_rest_of_a_session_keeps_the_core_awake),
		TEST(a_queue_without_buffers_keeps_the_core_awake),
		TEST(a_stopped_queue_sleeps_until_it_starts),
		TEST(verbs_rings_have_no_address_to_watch),
	};

	return RUN_TESTS(rx_monitor);
}
