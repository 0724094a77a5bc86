/* SPDX-License-Identifier: BSD-3-Clause */

/* With lpbk_mode, a port receives what it sends to its own address. */

#include "rig.h"

static void
start_with_mode(uint32_t mode)
{
	const struct rte_eth_conf conf = {.lpbk_mode = mode};

	ok(rte_eth_dev_configure(port, 1, 1, &conf));
	ok(set_up_queues(&(struct setup){0}));
	ok(rte_eth_dev_start(port));
}

static void
frames_to_the_own_address_come_back_only_in_loopback_mode(void **state __rte_unused)
{
	struct rte_ether_addr own;
	const struct shape to_itself = {.to = &own};

	ok(probe(NULL));
	ok(rte_eth_macaddr_get(port, &own));
	for (uint32_t round = 0; round < 4; round++) {
		const uint32_t mode = round % 2;

		start_with_mode(mode);
		assert_int_equal(send_frames(0, to_itself, 10), 10);
		expect_frames(0, to_itself, mode != 0 ? 10 : 0);
		ok(rte_eth_dev_stop(port));
	}
}

static void
other_frames_still_use_the_wire(void **state __rte_unused)
{
	struct rte_ether_addr own;

	ok(probe(NULL));
	ok(rte_eth_macaddr_get(port, &own));
	start_with_mode(1);
	send_frames(0, (struct shape){0}, 3);
	expect_sent((struct shape){0}, 3);
	expect_frames(0, (struct shape){0}, 0);
	assert_true(arrives((struct shape){.to = &own}));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest loopback[] = {
		TEST(frames_to_the_own_address_come_back_only_in_loopback_mode),
		TEST(other_frames_still_use_the_wire),
	};

	return RUN_TESTS(loopback);
}
