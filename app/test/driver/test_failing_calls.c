/* SPDX-License-Identifier: BSD-3-Clause */

/* Every device call and every allocation from probe to remove fails in turn, and is tried again. */

#include "failing_allocations.h"
#include "rig.h"

static struct setup setup = {
	.queues = 2,
	.rss = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_UDP,
};

static unsigned int retries;

#define RETRIED(call)                                                                              \
	do {                                                                                       \
		if ((call) != 0) {                                                                 \
			retries++;                                                                 \
			ok(call);                                                                  \
		}                                                                                  \
	} while (0)

#define STEERED(call) RETRIED(combination->link->steers && (call) != 0)

static int
change_key(void)
{
	static uint8_t key[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

	return update_rss(key, 40, setup.rss);
}

static int
add_counting_drop(void)
{
	const struct rte_flow_item pattern[] = {{.type = RTE_FLOW_ITEM_TYPE_IPV6}, {0}};
	const struct rte_flow_action actions[] = {
		{.type = RTE_FLOW_ACTION_TYPE_COUNT}, {.type = RTE_FLOW_ACTION_TYPE_DROP}, {0}};

	return rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1}, pattern, actions,
			       NULL) == NULL;
}

static void
assert_works(void)
{
	struct rte_mbuf *packet;
	uint16_t queue;

	if (combination->link->steers)
		assert_false(arrives((struct shape){.network = IPV6}));
	assert_true(arrives((struct shape){.flow = 7}));
	assert_int_equal(arrive((struct shape){.flow = 1}, 1), 1);
	packet = receive_one(&queue);
	assert_true(queue == 1 && (!combination->link->steers || packet->hash.fdir.hi == 3));
	give_time(packet);
	send_packet(packet);
	expect_sent((struct shape){.flow = 1}, 1);
	if (combination->queues.hairpin) {
		arrive((struct shape){.flow = HAIRPIN_FLOW}, 1);
		expect_sent((struct shape){.flow = HAIRPIN_FLOW}, 1);
	}
}

static void
recover_both_ways(void)
{
	fault("rx-error");
	arrive((struct shape){.flow = 1}, 1);
	fault("tx-error");
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	for (int i = 0; i < 3; i++)
		assert_int_equal(discard_frames(1) + send_frames(0, (struct shape){0}, 0), 0);
	assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 2);
}

static void
live_a_whole_life(void)
{
	setup.rx_offloads = combination->link->steers ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0;
	setup.interrupts = !combination->queues.shared;
	RETRIED(probe(NULL));
	RETRIED(configure(&setup));
	RETRIED(set_up_queues(&setup));
	STEERED(steer_udp(FRAME_SOURCE_PORT(1), 1, 3) == NULL);
	RETRIED(combination->queues.hairpin && steer_to_hairpin() == NULL);
	RETRIED(rte_eth_dev_start(port));
	RETRIED(rte_eth_promiscuous_enable(port));
	STEERED(add_counting_drop());
	assert_works();
	STEERED(change_key());
	RETRIED(rte_eth_dev_rx_queue_stop(port, 1));
	RETRIED(rte_eth_dev_tx_queue_stop(port, 0));
	RETRIED(set_up_rx_queue_again(1, 128, pool));
	RETRIED(rte_eth_dev_rx_queue_start(port, 1));
	RETRIED(rte_eth_dev_tx_queue_start(port, 0));
	assert_works();
	recover_both_ways();
	ok(rte_eth_dev_stop(port));
	RETRIED(rte_eth_dev_start(port));
	assert_works();
	close_port();
}

/* A sample takes one in sixteen, at uneven distances. */
static unsigned int
stride(void)
{
	return is_sampled() ? 1 + random_below(31) : 1;
}

/* Returns whether the fault struck. */
static bool
live_with_failing_call(const char *which, unsigned int after)
{
	uint64_t fired = counter("faults-fired");

	fault("call-error,errno=%s,after=%u%s", after % 2 == 0 ? "ENOMEM" : "EAGAIN", after, which);
	live_a_whole_life();
	fault("none");
	/* Two of the strikes are the life's own. */
	return counter("faults-fired") - fired > 2;
}

static void
each_device_call_fails_in_turn(void **state __rte_unused)
{
	unsigned int calls = 0;
	unsigned int tried = 0;

	retries = 0;
	for (; live_with_failing_call("", calls); calls += stride())
		tried++;
	print_message("%u device calls, of which %u failed an ethdev call\n", tried, retries);
	assert_true(calls > 100 && retries > tried / 2);
}

static void
each_call_that_destroys_fails_in_turn(void **state __rte_unused)
{
	static const char *const on_verbs[] = {
		"destroy-flow", "destroy-qp", "destroy-rwq-ind-tbl", "destroy-wq", "destroy-cq",
		"dereg-mr",	"dealloc-pd", "destroy-counters",    NULL,
	};
	static const char *const on_devx[] = {
		"destroy-flow",	   "destroy-qp", "destroy-rwq-ind-tbl", "destroy-wq",
		"destroy-cq",	   "dereg-mr",	 "dealloc-pd",		"devx-destroy",
		"destroy-matcher", NULL,
	};
	static const char *const on_devx_queues[] = {"devx-destroy", "dereg-umem", NULL};
	static const char *const on_ud[] = {"destroy-qp",   "destroy-cq", "destroy-ah",
					    "detach-mcast", "dereg-mr",	  NULL};
	const char *const *name = on_ud;

	if (is_ethernet())
		name = steers_through_verbs() ? on_verbs : on_devx;
	if (combination->queues.devx)
		name = on_devx_queues;
	for (; *name != NULL; name++) {
		char command[64];
		unsigned int calls = 0;

		snprintf(command, sizeof(command), ",command=%s", *name);
		while (live_with_failing_call(command, calls))
			calls += stride();
		assert_true(calls > 0);
	}
}

static void
each_allocation_fails_in_turn(void **state __rte_unused)
{
	size_t in_use;
	unsigned int tried = 0;
	int count = 0;

	live_a_whole_life();
	in_use = heap_stats().alloc_count;
	retries = 0;
	do {
		allocation_failed = false;
		allocations_left = count;
		count += is_ethernet() ? (int)stride() : 2;
		tried++;
		live_a_whole_life();
		allocations_left = -1;
		assert_int_equal(heap_stats().alloc_count, in_use);
	} while (allocation_failed);
	print_message("%u allocations, of which %u failed an ethdev call\n", tried, retries);
	/* Without rules, half of them are of rings, which the driver asks for a second time. */
	assert_true(count > (is_ethernet() ? 100 : 10) &&
		    retries > tried / (is_ethernet() ? 2 : 3));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest failing_calls[] = {
		TEST(each_device_call_fails_in_turn),
		TEST(each_call_that_destroys_fails_in_turn),
		TEST(each_allocation_fails_in_turn),
	};

	return RUN_TESTS(failing_calls);
}
