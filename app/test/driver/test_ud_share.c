/* SPDX-License-Identifier: BSD-3-Clause */

/* Three ports of one device, each in a group of its own, with one shared Rx queue. */

#include <unistd.h>

#include <rte_bus_vdev.h>

#include "rig_ud.h"

#define MEMBERS 3
#define DEPTH 64

static const struct rte_eth_rxconf shared = {.share_group = 7, .share_qid = 1};
static uint16_t members[MEMBERS];

static const char *
name_of(int member)
{
	static const char *const names[MEMBERS] = {PORT_NAME, "net_verbs1", "net_verbs2"};

	return names[member];
}

static int
start_member(int member, struct rte_mempool *from, const struct setup *setup)
{
	char args[96];

	snprintf(args, sizeof(args), "dev=mlx5_0,link=ud,rings=%s,drain_us=50,group=239.1.1.%d",
		 combination->rings, member + 1);
	ok(rte_vdev_init(name_of(member), args));
	ok(rte_eth_dev_get_port_by_name(name_of(member), &port));
	members[member] = port;
	ok(configure(setup));
	for (int queue = 0; queue < RTE_MAX(setup->queues, 1); queue++) {
		ok(rte_eth_rx_queue_setup(port, queue, DEPTH, 0, &shared, from));
		ok(rte_eth_tx_queue_setup(port, queue, DEPTH, 0, NULL));
	}
	ok(rte_eth_promiscuous_enable(port));
	return rte_eth_dev_start(port);
}

static int
open_members(void **state)
{
	rig_before(state);
	for (int member = 0; member < MEMBERS; member++)
		ok(start_member(member, pool, &(struct setup){0}));
	return 0;
}

static int
close_members(void **state)
{
	for (int member = 1; member < MEMBERS; member++)
		rte_vdev_uninit(name_of(member));
	return rig_after(state);
}

static unsigned int
arrive_at(int member, uint32_t id, unsigned int count)
{
	port = members[member];
	return arrive((struct shape){.id = id}, count);
}

/* Polling one member gives exactly these frames of another, next. */
static void
expect_from(int polled, int member, uint32_t id, uint16_t count)
{
	struct rte_mbuf *packets[DEPTH];

	assert_int_equal(rte_eth_rx_burst(members[polled], 0, packets, count), count);
	port = members[member];
	for (uint16_t i = 0; i < count; i++)
		assert_holds(packets[i], &(struct shape){.id = id + i});
	rte_pktmbuf_free_bulk(packets, count);
}

static void
any_member_gives_the_packets_of_all(void **state __rte_unused)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	assert_true((info.dev_capa & RTE_ETH_DEV_CAPA_RXQ_SHARE) != 0);
	assert_int_equal(rte_mempool_in_use_count(pool), DEPTH);
	for (int round = 0; round < 30; round++) {
		for (int member = 0; member < MEMBERS; member++)
			assert_int_equal(arrive_at(member, round + member, 5 + member), 5 + member);
		for (int member = 0; member < MEMBERS; member++)
			expect_from(round % MEMBERS, member, round + member, 5 + member);
	}
	for (int member = 0; member < MEMBERS; member++) {
		port = members[member];
		assert_int_equal(stats().ipackets, 30 * (5 + member));
	}
	assert_int_equal(arrive((struct shape){.length = 4000}, 1), 1);
	assert_int_equal(discard_frames(0), 0);
	assert_true(xstat("rx_oversize") == 1 && xstat("rx_recoveries") == 0);
}

static void
a_member_that_stops_strands_no_buffer_and_costs_the_others_nothing(void **state __rte_unused)
{
	for (int round = 0; round < 20; round++) {
		arrive_at(1, 0, 4);
		arrive_at(0, 0, 10);
		arrive_at(2, 0, 3);
		port = members[0];
		ok(round % 2 == 0 ? rte_eth_dev_stop(port) : rte_eth_dev_rx_queue_stop(port, 0));
		assert_int_equal(xstat("rx_unread"), 10 * (round + 1));
		ok(round % 2 == 0 ? rte_eth_dev_start(port) : rte_eth_dev_rx_queue_start(port, 0));
		expect_from(0, 1, 0, 4);
		expect_from(0, 2, 0, 3);
		assert_int_equal(discard_frames(0), 0);
	}
	assert_in_range(arrive_at(1, 0, 100), DEPTH - DEPTH / 4, DEPTH);
}

static void
the_buffers_return_with_the_last_port_in_any_order(void **state __rte_unused)
{
	ok(rte_vdev_uninit(name_of(0)));
	arrive_at(2, 0, 9);
	expect_from(1, 2, 0, 5);
	ok(rte_eth_dev_stop(members[1]));
	expect_from(2, 2, 5, 2);
	assert_true(rte_mempool_in_use_count(pool) > DEPTH / 2);
	ok(rte_eth_dev_stop(members[2]));
	assert_pools_full();
	ok(rte_eth_dev_start(members[2]));
	expect_from(2, 2, 0, arrive_at(2, 0, 3));
}

static void
a_member_recovers_while_only_another_is_polled(void **state __rte_unused)
{
	static const char *const faults[] = {"rx-error", "queue-fatal", "cq-error"};

	EACH(const char *, kind, faults) {
		port = members[2];
		ok(rte_eth_xstats_reset(port));
		fault("%s", *kind);
		arrive_at(2, 0, 1);
		for (int waited = 0; xstat("rx_recoveries") == 0; waited++, usleep(1000)) {
			struct rte_mbuf *packet;

			assert_true(waited < PATIENCE_MS);
			assert_int_equal(rte_eth_rx_burst(members[0], 0, &packet, 1), 0);
		}
		for (int member = 0; member < MEMBERS; member++) {
			assert_int_equal(arrive_at(member, 0, 20), 20);
			expect_from(0, member, 0, 20);
		}
	}
}

static void
members_that_do_not_match_are_refused(void **state __rte_unused)
{
	const struct setup setups[] = {{.pool = tracked_pool(255, 2048, 0)},
				       {.pool = pool, .queues = 2}};

	EACH(struct setup, setup, setups) {
		ok(rte_vdev_uninit(name_of(2)));
		assert_int_equal(start_member(2, setup->pool, setup), -EINVAL);
	}
	assert_int_equal(logged("cannot be shared like this"), RTE_DIM(setups));
	ok(configure(&(struct setup){.interrupts = true}));
	assert_int_equal(rte_eth_rx_queue_setup(port, 0, DEPTH, 0, &shared, pool), -EINVAL);
	assert_int_equal(logged("a shared Rx queue does not go with Rx interrupts"), 1);
	expect_from(0, 1, 0, arrive_at(1, 0, 3));
}

static void
each_call_that_makes_the_share_fails_in_turn(void **state __rte_unused)
{
	unsigned int refusals = 0;
	uint64_t fired = 0;

	for (int member = 0; member < MEMBERS; member++)
		ok(rte_eth_dev_stop(members[member]));
	port = members[0];
	for (int after = 0; after == 0 || counter("faults-fired") != fired; after++) {
		fired = counter("faults-fired");
		fault("call-error,errno=ENOMEM,after=%d", after);
		refusals += rte_eth_dev_start(port) != 0;
		fault("none");
		ok(rte_eth_dev_stop(port));
		assert_pools_full();
	}
	assert_true(refusals > 10);
}

static void
an_unplug_returns_the_buffers(void **state __rte_unused)
{
	arrive_at(1, 0, 3);
	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, MEMBERS);
	assert_int_equal(discard_frames(0), 0);
	for (int member = 0; member < MEMBERS; member++)
		ok(rte_eth_dev_stop(members[member]));
	assert_pools_full();
}

#define SHARING(function) cmocka_unit_test_setup_teardown(function, open_members, close_members)

int
main(int argc, char **argv)
{
	const struct CMUnitTest sharing[] = {
		SHARING(any_member_gives_the_packets_of_all),
		SHARING(a_member_that_stops_strands_no_buffer_and_costs_the_others_nothing),
		SHARING(the_buffers_return_with_the_last_port_in_any_order),
		SHARING(a_member_recovers_while_only_another_is_polled),
		SHARING(members_that_do_not_match_are_refused),
		SHARING(each_call_that_makes_the_share_fails_in_turn),
		SHARING(an_unplug_returns_the_buffers),
	};

	return RUN_TESTS(sharing);
}
