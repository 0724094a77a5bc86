/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirect actions, and ageing. */

#include "rig_flow.h"

#define FROM(flow) PATTERN(SOURCE(flow, UINT32_MAX))
#define INDIRECT(handle) ((struct rte_flow_action){RTE_FLOW_ACTION_TYPE_INDIRECT, handle})
#define TO_QUEUE(index)                                                                            \
	WITH(RSS, rss, .types = ALL_RSS, .queue_num = 1, .queue = (uint16_t[]){index})
#define AGE(seconds, name) WITH(AGE, age, .timeout = (seconds), .context = (name))

static struct rte_flow_action_handle *
share(struct rte_flow_action action)
{
	const struct rte_flow_indir_action_conf conf = {.ingress = 1};
	struct rte_flow_action_handle *handle =
		rte_flow_action_handle_create(port, &conf, &action, &flow_error);

	assert_non_null(handle);
	return handle;
}

static uint64_t
hits_of(const struct rte_flow_action_handle *handle, bool reset)
{
	struct rte_flow_query_count counts = {.reset = reset};

	ok(rte_flow_action_handle_query(port, handle, &counts, &flow_error));
	assert_int_equal(counts.bytes, counts.hits * 64);
	return counts.hits;
}

/* With DevX, the frames of this flow go on to group 1. Returns the group in which they end. */
static uint32_t
lead_on(uint16_t flow)
{
	if (steers_through_verbs())
		return 0;
	rule(0, FROM(flow), ACTIONS(JUMP(1)));
	return 1;
}

static void
one_counter_counts_for_rules_in_every_place_and_outlives_them(void **state __rte_unused)
{
	static const uint8_t group_address[] = {1, 0, 0x5e, 0, 0, 1};
	struct rte_flow_action_handle *shared;

	open_port(&(struct setup){0});
	shared = share(ACTION(COUNT));
	assert_int_equal(hits_of(shared, false), 0);
	rule(1, FROM(1), ACTIONS(INDIRECT(shared), QUEUE(0)));
	rule(1, PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1)),
	     ACTIONS(INDIRECT(shared), ACTION(DROP)));
	rule_at(ingress(lead_on(2), 1), FROM(2), ACTIONS(INDIRECT(shared), ACTION(DROP)));
	for (uint64_t round = 1; round <= 2; round++) {
		for (uint16_t flow = 1; flow <= 3; flow++)
			queue_of((struct shape){.flow = flow});
		queue_of((struct shape){.to = group_address});
		ok(rte_eth_dev_stop(port));
		assert_int_equal(hits_of(shared, false), 3 * round);
		ok(rte_eth_dev_start(port));
	}
	assert_int_equal(rte_flow_action_handle_destroy(port, shared, &flow_error), -EBUSY);
	queue_of((struct shape){.to = group_address});
	ok(rte_flow_flush(port, &flow_error));
	assert_int_equal(hits_of(shared, true), 7);
	assert_int_equal(hits_of(shared, false), 0);
	ok(rte_flow_action_handle_destroy(port, shared, &flow_error));
	assert_int_equal(rte_flow_action_handle_destroy(port, shared, &flow_error), -EINVAL);
}

static void
a_counter_that_another_rule_had_starts_at_zero(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	rule_at(ingress(lead_on(1), 1), FROM(2), ACTIONS(ACTION(COUNT), ACTION(DROP)));
	/* More than a bulk holds. */
	for (int round = 0; round < 600; round++) {
		struct rte_flow *flow =
			rule_at(ingress(1, 1), FROM(1), ACTIONS(ACTION(COUNT), ACTION(DROP)));
		struct rte_flow_query_count counts = {0};

		arrive((struct shape){.flow = 1}, 2);
		ok(rte_flow_query(port, flow, ACTIONS(ACTION(COUNT)), &counts, &flow_error));
		assert_int_equal(counts.hits, 2);
		ok(rte_flow_destroy(port, flow, &flow_error));
	}
}

static void
all_rules_follow_a_change_of_their_shared_rss(void **state __rte_unused)
{
	static const uint8_t key[40] = {9, 8, 7, 6, 5, 4, 3, 2, 1, 9, 8, 7, 6, 5, 4, 3, 2, 1};
	const struct rte_flow_action by_addresses =
		WITH(RSS, rss, .types = RTE_ETH_RSS_IP, .key = key, .key_len = 40, .queue_num = 1,
		     .queue = (uint16_t[]){2});
	struct rte_flow_action_handle *shared;

	open_port(&(struct setup){.queues = 3, .rss = ALL_RSS});
	shared = share(TO_QUEUE(1));
	rule(1, FROM(1), ACTIONS(MARK(1), INDIRECT(shared)));
	rule_at(ingress(lead_on(2), 0), FROM(2), ACTIONS(MARK(2), INDIRECT(shared)));
	assert_int_equal(queue_of((struct shape){.flow = 1}), 1);
	assert_int_equal(queue_of((struct shape){.flow = 2}), 1);
	ok(rte_flow_action_handle_update(port, shared, &by_addresses, &flow_error));
	for (uint16_t flow = 1; flow <= 2; flow++) {
		const struct shape shape = {.flow = flow};
		struct rte_mbuf *packet;
		uint16_t queue;

		arrive(shape, 1);
		packet = receive_one(&queue);
		assert_int_equal(queue, 2);
		assert_int_equal(packet->hash.rss, rss_hash_of(&shape, key, false));
		rte_pktmbuf_free(packet);
		assert_int_equal(mark_of(shape), flow);
	}
	assert_int_equal(rte_flow_action_handle_destroy(port, shared, &flow_error), -EBUSY);

	ok(rte_eth_dev_stop(port));
	ok(configure(&(struct setup){.queues = 2}));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	ok(rte_flow_action_handle_update(port, shared, ACTIONS(TO_QUEUE(1)), &flow_error));
	ok(rte_eth_dev_start(port));
	assert_int_equal(queue_of((struct shape){.flow = 2}), 1);
}

static void
a_change_of_shared_rss_that_fails_changes_nothing(void **state __rte_unused)
{
	static const struct shape kinds[] = {
		{.transport = TCP}, {.network = IPV6}, {.network = ARP}};
	struct rte_flow_action_handle *shared;
	unsigned int objects;
	unsigned int after = 0;

	open_port(&(struct setup){.queues = 3});
	shared = share(TO_QUEUE(1));
	rule(1, PATTERN(ITEM(ETH)), ACTIONS(INDIRECT(shared)));
	objects = verbs_sim_live_objects();
	for (;; after++) {
		fault("call-error,errno=ENOMEM,after=%u", after);
		if (rte_flow_action_handle_update(port, shared, ACTIONS(TO_QUEUE(2)),
						  &flow_error) == 0)
			break;
		assert_int_equal(verbs_sim_live_objects(), objects);
		EACH(struct shape, kind, kinds)
			assert_int_equal(queue_of(*kind), 1);
	}
	fault("none");
	assert_true(after > 9);
	EACH(struct shape, kind, kinds)
		assert_int_equal(queue_of(*kind), 2);
}

static void
verbs_rules_share_no_rss_and_say_so(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	assert_null(rte_flow_action_handle_create(port, NULL, ACTIONS(TO_QUEUE(0)), &flow_error));
	assert_non_null(strstr(flow_error.message, "works with steering=devx"));
}

static int
aged_count(void)
{
	return rte_flow_get_aged_flows(port, NULL, 0, &flow_error);
}

static bool
has_aged(struct rte_flow *flow)
{
	struct rte_flow_query_age age = {0};

	ok(rte_flow_query(port, flow, ACTIONS(ACTION(AGE)), &age, &flow_error));
	assert_int_equal(age.sec_since_last_hit_valid, !age.aged);
	return age.aged;
}

/* Meanwhile the rule for flow 1 is hit all the time. */
static bool
busily_see_events(unsigned int count)
{
	arrive((struct shape){.flow = 1}, 1);
	return events(RTE_ETH_EVENT_FLOW_AGED) >= count;
}

static void
idle_rules_age_and_are_reported_and_busy_ones_do_not(void **state __rte_unused)
{
	const struct rte_flow_update_age touch = {.touch = 1, .timeout_valid = 1, .timeout = 3600};
	struct rte_flow_action_handle *shared;
	struct rte_flow *busy;
	struct rte_flow *idle;
	void *contexts[4];
	int name;

	open_port(&(struct setup){0});
	busy = rule_at(ingress(lead_on(1), 1), FROM(1), ACTIONS(AGE(2, NULL), ACTION(DROP)));
	idle = rule_at(ingress(lead_on(2), 1), FROM(2),
		       ACTIONS(AGE(1, NULL), ACTION(COUNT), ACTION(DROP)));
	shared = share(AGE(3, &name));
	rule(1, FROM(3), ACTIONS(INDIRECT(shared), ACTION(DROP)));
	rule(1, FROM(4), ACTIONS(AGE(3600, NULL), ACTION(DROP)));
	assert_int_equal(aged_count(), 0);

	AWAIT(busily_see_events(1));
	AWAIT(busily_see_events(0) && aged_count() == 2);
	assert_int_equal(rte_flow_get_aged_flows(port, contexts, RTE_DIM(contexts), &flow_error),
			 2);
	assert_true(contexts[0] == idle && contexts[1] == &name);
	assert_true(has_aged(idle) && !has_aged(busy));

	ok(rte_flow_destroy(port, idle, &flow_error));
	assert_int_equal(aged_count(), 1);
	ok(rte_flow_action_handle_update(port, shared, &touch, &flow_error));
	assert_int_equal(aged_count(), 0);
}

static unsigned int reaped;

static int
reap(uint16_t id, enum rte_eth_event_type type __rte_unused, void *argument __rte_unused,
     void *result __rte_unused)
{
	void *flow;

	while (rte_flow_get_aged_flows(id, &flow, 1, NULL) == 1 &&
	       rte_flow_destroy(id, flow, NULL) == 0)
		__atomic_fetch_add(&reaped, 1, __ATOMIC_RELEASE);
	return 0;
}

static void
a_callback_can_destroy_aged_rules_and_a_sweep_reads_them_in_bulk(void **state __rte_unused)
{
	const unsigned int count = 2000;
	uint64_t commands;

	open_port(&(struct setup){0});
	ok(rte_eth_dev_callback_register(port, RTE_ETH_EVENT_FLOW_AGED, reap, NULL));
	commands = counter("firmware-commands");
	for (unsigned int flow = 0; flow < count; flow++)
		rule_at(ingress(1, 0), FROM(flow), ACTIONS(AGE(1, NULL), ACTION(DROP)));
	AWAIT(__atomic_load_n(&reaped, __ATOMIC_ACQUIRE) == count);
	assert_in_range(counter("firmware-commands") - commands, 2 * count, 2 * count + count / 5);
	AWAIT(rte_eth_dev_callback_unregister(port, RTE_ETH_EVENT_FLOW_AGED, reap, NULL) == 0);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_shared[] = {
		TEST(one_counter_counts_for_rules_in_every_place_and_outlives_them),
		TEST_IF(steers_through_devx, a_counter_that_another_rule_had_starts_at_zero),
		TEST_IF(steers_through_devx, all_rules_follow_a_change_of_their_shared_rss),
		TEST_IF(steers_through_devx, a_change_of_shared_rss_that_fails_changes_nothing),
		TEST_IF(steers_through_verbs, verbs_rules_share_no_rss_and_say_so),
		TEST(idle_rules_age_and_are_reported_and_busy_ones_do_not),
		TEST_IF(steers_through_devx,
			a_callback_can_destroy_aged_rules_and_a_sweep_reads_them_in_bulk),
	};

	return RUN_TESTS(flow_shared);
}
