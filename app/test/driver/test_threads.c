/* SPDX-License-Identifier: BSD-3-Clause */

/* The device runs on its own thread, a second polls, and the test's thread controls the port. */

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig_template.h"

#define RSS (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP)
#define PATIENCE_S 60

/* cmocka's checks belong to the test's thread, so the others only count. */
static struct {
	bool done;
	uint64_t received;
	uint64_t out_of_order;
	uint64_t refused;
} shared;

static uint64_t
load(const uint64_t *value)
{
	return __atomic_load_n(value, __ATOMIC_ACQUIRE);
}

static bool
is_done(void)
{
	return __atomic_load_n(&shared.done, __ATOMIC_ACQUIRE);
}

/* Sends on what queue 0 receives, and sees whether ids ever repeat or go back. */
static void *
forward(void *unused __rte_unused)
{
	uint32_t last = 0;

	while (!is_done()) {
		struct rte_mbuf *packets[16];
		uint16_t count = rte_eth_rx_burst(port, 0, packets, RTE_DIM(packets));
		uint16_t taken;

		for (uint16_t i = 0; i < count; i++) {
			uint32_t id;

			memcpy(&id, rte_pktmbuf_mtod_offset(packets[i], void *, 42), sizeof(id));
			shared.out_of_order += id <= last || packets[i]->pkt_len != 64;
			last = id;
		}
		taken = rte_eth_tx_burst(port, 0, packets, count);
		rte_pktmbuf_free_bulk(&packets[taken], count - taken);
		shared.refused += count - taken;
		__atomic_fetch_add(&shared.received, count, __ATOMIC_RELEASE);
		if (count == 0)
			sched_yield();
	}
	return NULL;
}

static pthread_t forwarder;
static uint32_t offered;

static void
start_forwarding(const struct path *path, uint16_t queues)
{
	struct rte_eth_rss_reta_entry64 all_to_0[8] = {0};

	memset(&shared, 0, sizeof(shared));
	offered = 0;
	verbs_sim_set_stepped(false);
	open_path(path, (struct setup){.queues = queues, .descriptors = 128, .rss = RSS});
	for (size_t i = 0; i < RTE_DIM(all_to_0); i++)
		all_to_0[i].mask = UINT64_MAX;
	if (combination->link->steers)
		ok(rte_eth_dev_rss_reta_update(port, all_to_0, 512));
	set("keep-sent=0");
	ok(pthread_create(&forwarder, NULL, forward, NULL));
}

static void
stop_forwarding(void)
{
	__atomic_store_n(&shared.done, true, __ATOMIC_RELEASE);
	ok(pthread_join(forwarder, NULL));
	assert_int_equal(shared.out_of_order, 0);
}

static unsigned int
offer(unsigned int count)
{
	unsigned int delivered = arrive((struct shape){.id = offered + 1}, count);

	offered += count;
	return delivered;
}

static bool
await_received(uint64_t count)
{
	time_t deadline = time(NULL) + PATIENCE_S;

	while (load(&shared.received) < count && time(NULL) < deadline)
		sched_yield();
	return load(&shared.received) == count;
}

static void
meddle(unsigned int round)
{
	uint8_t key[40] = {round, 0x55, round >> 8};
	struct rte_flow *rule;
	FILE *nowhere;

	switch (combination->link->steers ? round % 4 : round % 2 * 3) {
	case 0:
		ok(rte_eth_dev_rx_queue_stop(port, 1));
		ok(rte_eth_dev_tx_queue_stop(port, 1));
		ok(rte_eth_rx_queue_setup(port, 1, 64, 0, NULL, pool));
		ok(rte_eth_dev_rx_queue_start(port, 1));
		ok(rte_eth_dev_tx_queue_start(port, 1));
		break;
	case 1:
		ok(update_rss(key, 40, RSS));
		break;
	case 2:
		rule = steer_udp(FRAME_SOURCE_PORT(0), 0, round);
		assert_non_null(rule);
		ok(rte_flow_destroy(port, rule, NULL));
		break;
	default:
		nowhere = fopen("/dev/null", "we");
		ok(rte_eth_dev_priv_dump(port, nowhere));
		fclose(nowhere);
		assert_true(stats().ipackets <= offered);
	}
}

static void
a_queue_forwards_undisturbed_while_the_port_is_changed(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		bool complete = true;

		start_forwarding(path, 2);
		for (unsigned int round = 0; complete && round < 120; round++) {
			offer(1 + random_below(40));
			meddle(round);
			offer(1 + random_below(40));
			complete = await_received(offered);
		}
		stop_forwarding();
		assert_true(complete);
		close_port();
	}
}

static void
statistics_add_up_across_resets_under_load(void **state __rte_unused)
{
	uint64_t before_last_reset = 0;

	start_forwarding(&combination->rx_paths[0], 1);
	for (unsigned int round = 0; round < 200; round++) {
		before_last_reset = offered;
		offer(32);
		ok(rte_eth_stats_reset(port));
		offer(32);
		if (!await_received(offered))
			break;
	}
	stop_forwarding();
	assert_int_equal(shared.received, offered);
	assert_in_range(stats().ipackets, 32, offered - before_last_reset);
}

static void
queues_recover_on_the_polling_thread(void **state __rte_unused)
{
	time_t deadline = time(NULL) + PATIENCE_S;
	uint64_t delivered = 0;

	start_forwarding(&combination->rx_paths[0], 2);
	for (unsigned int round = 0; round < 40; round++) {
		const char *recoveries = round % 2 == 0 ? "rx_recoveries" : "tx_recoveries";

		fault("%s-error,after=5", round % 2 == 0 ? "rx" : "tx");
		while (xstat(recoveries) <= round / 2 && time(NULL) < deadline) {
			delivered += offer(8);
			meddle(round);
			await_received(delivered);
		}
	}
	stop_forwarding();
	assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 40);
	assert_int_equal(shared.received, delivered);
}

static void
an_unplug_under_load_is_told_once(void **state __rte_unused)
{
	start_forwarding(&combination->rx_paths[0], 1);
	offer(100);
	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, 1);
	stop_forwarding();
	close_port();
	assert_int_equal(events(RTE_ETH_EVENT_INTR_RMV), 1);
	fault("replug");
}

struct flow_worker {
	pthread_t thread;
	struct rte_flow_template_table *table;
	uint32_t queue;
	unsigned int results;
};

static void *
churn_rules(void *argument)
{
	struct flow_worker *worker = argument;
	struct rte_flow_op_result results[2];

	for (int i = 0; i < 200; i++) {
		struct rte_flow *flow = rte_flow_async_create(
			port, worker->queue, &postponed, worker->table, FROM_FLOW(worker->queue), 0,
			ACTIONS(QUEUE(1)), 0, NULL, NULL);

		rte_flow_async_destroy(port, worker->queue, &at_once, flow, NULL, NULL);
		worker->results += rte_flow_pull(port, worker->queue, results, 2, NULL);
	}
	return NULL;
}

static void
threads_share_a_table_through_their_own_flow_queues(void **state __rte_unused)
{
	struct flow_worker workers[FLOW_QUEUES];
	struct rte_flow_template_table *table;

	open_template_port();
	table = table_of(FLOW_QUEUES, BY_SOURCE_PORT, ACTIONS(ACTION(QUEUE)),
			 ACTIONS(ACTION(QUEUE)));
	for (uint32_t i = 0; i < FLOW_QUEUES; i++) {
		workers[i] = (struct flow_worker){.table = table, .queue = i};
		ok(pthread_create(&workers[i].thread, NULL, churn_rules, &workers[i]));
	}
	for (uint32_t i = 0; i < FLOW_QUEUES; i++) {
		ok(pthread_join(workers[i].thread, NULL));
		assert_int_equal(workers[i].results, 400);
	}
	ok(rte_flow_template_table_destroy(port, table, &flow_error));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest threads[] = {
		TEST(a_queue_forwards_undisturbed_while_the_port_is_changed),
		TEST(statistics_add_up_across_resets_under_load),
		TEST(queues_recover_on_the_polling_thread),
		TEST(an_unplug_under_load_is_told_once),
		TEST_IF(is_ethernet, threads_share_a_table_through_their_own_flow_queues),
	};

	return RUN_TESTS(threads);
}
