/* SPDX-License-Identifier: BSD-3-Clause */

/* A Tx queue's rate limit. A slow machine only sends less, so no test here can fail for that. */

#include <time.h>

#include "rig.h"

#define FRAMES 40
#define LENGTH 1250 /* which takes 10 ms at 1 Mb/s */
#define MS_PER_FRAME 10

static uint64_t
now_ms(void)
{
	struct timespec now;

	ok(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* One packet a burst, since the card paces whole WQEs. Returns how many have left by the end. */
static uint64_t
offer_frames(uint16_t queue)
{
	const uint64_t before = counter("tx-sent");

	for (uint32_t id = 0; id < FRAMES; id++)
		assert_int_equal(send_frames(queue, (struct shape){.id = id, .length = LENGTH}, 1),
				 1);
	return counter("tx-sent") - before;
}

static void
assert_unlimited(uint16_t queue)
{
	assert_int_equal(offer_frames(queue), FRAMES);
	expect_sent((struct shape){.length = LENGTH}, FRAMES);
	clean_up(queue);
}

static void
assert_sends_one_megabit(uint16_t queue)
{
	const uint64_t before = counter("tx-sent");
	const uint64_t start = now_ms();

	offer_frames(queue);
	AWAIT((verbs_sim_step(), counter("tx-sent") == before + FRAMES));
	assert_true(now_ms() - start >= (uint64_t)(FRAMES - 2) * MS_PER_FRAME);
	expect_sent((struct shape){.length = LENGTH}, FRAMES);
	clean_up(queue);
}

static void
a_limit_holds_one_queue_until_it_is_lifted(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = 2, .descriptors = 256});
	ok(rte_eth_set_queue_rate_limit(port, 1, 1));
	assert_unlimited(0);
	assert_sends_one_megabit(1);
	ok(rte_eth_set_queue_rate_limit(port, 1, 0));
	assert_unlimited(1);
}

static void
a_limit_may_be_set_while_stopped_and_outlives_restarts_and_errors(void **state __rte_unused)
{
	open_port(&(struct setup){.descriptors = 256, .left_stopped = true});
	ok(rte_eth_set_queue_rate_limit(port, 0, 1));
	ok(rte_eth_dev_start(port));
	assert_sends_one_megabit(0);
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_sends_one_megabit(0);

	fault("tx-error");
	send_frames(0, (struct shape){0}, 1);
	AWAIT((verbs_sim_step(), rte_eth_tx_done_cleanup(port, 0, 0),
	       rte_eth_tx_burst(port, 0, NULL, 0), xstat("tx_recoveries") == 1));
	assert_sends_one_megabit(0);

	ok(rte_eth_dev_stop(port));
	ok(rte_eth_set_queue_rate_limit(port, 0, 0));
	ok(rte_eth_dev_start(port));
	assert_unlimited(0);
}

static void
a_stop_gives_back_what_the_limit_still_holds(void **state __rte_unused)
{
	open_port(&(struct setup){.descriptors = 256});
	ok(rte_eth_set_queue_rate_limit(port, 0, 1));
	offer_frames(0);
	ok(rte_eth_dev_stop(port));
	assert_pools_full();
}

static void
a_refused_limit_changes_nothing(void **state __rte_unused)
{
	open_port(&(struct setup){.descriptors = 256});
	ok(rte_eth_set_queue_rate_limit(port, 0, 1));
	assert_int_equal(rte_eth_set_queue_rate_limit(port, 1, 1), -EINVAL);
	assert_int_equal(logged("there is no Tx queue 1"), 1);
	fault("call-error,errno=ENOSPC,command=modify-qp");
	assert_int_equal(rte_eth_set_queue_rate_limit(port, 0, 1000), -ENOSPC);
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_sends_one_megabit(0);
	close_port();

	set("without=rate-limit");
	open_port(&(struct setup){0});
	assert_int_equal(rte_eth_set_queue_rate_limit(port, 0, 1), -ENOTSUP);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest rate_limit[] = {
		TEST(a_limit_holds_one_queue_until_it_is_lifted),
		TEST(a_limit_may_be_set_while_stopped_and_outlives_restarts_and_errors),
		TEST(a_stop_gives_back_what_the_limit_still_holds),
		TEST(a_refused_limit_changes_nothing),
	};

	return RUN_TESTS(rate_limit);
}
