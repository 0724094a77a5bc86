/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Hairpin queues, on one port and between two. Queue 0 of a port is ordinary, and the rest hairpin.
 */

#include <rte_bus_vdev.h>

#include "rig_flow.h"

#define OTHER_NAME "net_verbs1"
#define TURNED 7 /* the flow that a rule sends to hairpin queue 1 */

static const struct shape turned = {.flow = TURNED};
static uint16_t other;

static int
after(void **state)
{
	rte_vdev_uninit(OTHER_NAME);
	return rig_after(state);
}

static int
add_pair(uint16_t id, uint16_t index, uint16_t peer_port, uint16_t peer_queue, bool manual)
{
	const struct rte_eth_hairpin_conf conf = {
		.peer_count = 1,
		.manual_bind = manual,
		.tx_explicit = manual,
		.peers = {{.port = peer_port, .queue = peer_queue}},
	};
	const int ret = rte_eth_rx_hairpin_queue_setup(id, index, 64, &conf);

	return ret != 0 ? ret : rte_eth_tx_hairpin_queue_setup(id, index, 64, &conf);
}

static void
prepare(uint16_t id, uint16_t queues)
{
	const uint16_t usual = port;

	port = id;
	ok(configure(&(struct setup){.queues = queues, .rss = ALL_RSS}));
	ok(set_up_queues(&(struct setup){0}));
	ok(rte_eth_promiscuous_enable(port));
	port = usual;
}

static void
turn(void)
{
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(TURNED), 1, -1));
}

static void
open_one(const char *args, bool manual)
{
	ok(probe(args));
	prepare(port, 2);
	ok(add_pair(port, 1, port, 1, manual));
	ok(rte_eth_dev_start(port));
	turn();
}

static void
open_two(const char *other_args)
{
	ok(probe(NULL));
	ok(rte_vdev_init(OTHER_NAME, other_args));
	ok(rte_eth_dev_get_port_by_name(OTHER_NAME, &other));
	prepare(port, 2);
	prepare(other, 2);
	ok(add_pair(port, 1, other, 1, true));
	ok(add_pair(other, 1, port, 1, true));
	ok(rte_eth_dev_start(port));
	ok(rte_eth_dev_start(other));
	turn();
}

/* Whether frames for the hairpin queue leave by this NIC, whole and in order. */
static bool
leave_by(const char *name, struct shape shape)
{
	struct verbs_sim_nic *const usual = nic;
	struct verbs_sim_nic *const way_out = verbs_sim_nic(name);
	const int64_t sent = verbs_sim_counter(way_out, "tx-sent");
	bool left;

	ok(verbs_sim_set(way_out, "keep-sent=1"));
	arrive(shape, 3);
	verbs_sim_step();
	left = verbs_sim_counter(way_out, "tx-sent") != sent;
	nic = way_out;
	expect_sent(shape, left ? 3 : 0);
	expect_nothing_sent();
	nic = usual;
	return left;
}

static void
frames_turn_round_in_the_card_unchanged(void **state __rte_unused)
{
	static const char *const kinds[] = {"vector=1", "mprq=1", "compress=enhanced"};

	set("model=cx7");
	EACH(const char *, kind, kinds) {
		const uint64_t wqes = counter("tx-wqes");

		open_one(*kind, false);
		assert_true(leave_by("mlx5_0", turned));
		assert_true(leave_by("mlx5_0", (struct shape){.flow = TURNED, .length = 9000}));
		assert_true(leave_by("mlx5_0", (struct shape){.flow = TURNED, .vlan = 5}));
		assert_int_equal(discard_frames(0), 0);
		assert_int_equal(counter("tx-wqes"), wqes);
		assert_int_equal(stats().ipackets + stats().opackets, 0);
		close_port();
	}
}

static void
a_turned_broadcast_does_not_come_back(void **state __rte_unused)
{
	static const uint8_t everyone[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

	open_one(NULL, false);
	assert_true(leave_by("mlx5_0", (struct shape){.flow = TURNED, .to = everyone}));
	assert_int_equal(discard_frames(0), 0);
}

static void
rules_edit_frames_on_their_way_in_and_out(void **state __rte_unused)
{
	static const uint8_t to[] = {2, 0, 0, 0, 0, 1};
	static const uint8_t from[] = {2, 0, 0, 0, 0, 2};

	open_one(NULL, false);
	rule(0, PATTERN(ITEM(ETH), SOURCE(3, UINT32_MAX)),
	     ACTIONS(WITH(SET_MAC_DST, set_mac, {2, 0, 0, 0, 0, 1}), QUEUE(1)));
	rule_at(egress(0, 0), PATTERN(ITEM(ETH), SOURCE(3, UINT32_MAX)),
		ACTIONS(WITH(SET_MAC_SRC, set_mac, {2, 0, 0, 0, 0, 2})));
	arrive((struct shape){.flow = 3}, 2);
	verbs_sim_step();
	expect_sent((struct shape){.flow = 3, .to = to, .from = from}, 2);
}

static void
the_port_s_own_rss_leaves_them_out(void **state __rte_unused)
{
	struct rte_eth_rss_reta_entry64 reta[8] = {{.mask = 1, .reta = {1}}};

	open_one(NULL, false);
	for (uint16_t flow = TURNED + 1; flow < 100; flow++) {
		arrive((struct shape){.flow = flow}, 1);
		expect_frames(0, (struct shape){.flow = flow}, 1);
	}
	assert_int_equal(rte_eth_dev_rss_reta_update(port, reta, 512), -EINVAL);
	assert_int_equal(logged("names hairpin queue 1"), 1);
}

static void
a_rule_spreads_over_hairpin_queues_but_not_over_both_kinds(void **state __rte_unused)
{
	const uint16_t queues[] = {0, 1, 2};

	ok(probe(NULL));
	prepare(port, 3);
	ok(add_pair(port, 1, port, 2, false));
	ok(add_pair(port, 2, port, 1, false));
	ok(rte_eth_dev_start(port));
	assert_null(try_rule(0, PATTERN(ITEM(ETH)),
			     ACTIONS(WITH(RSS, rss, .queue = queues, .queue_num = 2))));
	assert_non_null(strstr(flow_error.message, "hairpin queues and others"));
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(WITH(RSS, rss, .queue = &queues[1], .queue_num = 2)));
	for (uint16_t flow = 0; flow < 16; flow++)
		assert_true(leave_by("mlx5_0", (struct shape){.flow = flow}));
}

static void
a_pair_on_one_port_is_bound_at_each_start(void **state __rte_unused)
{
	open_one(NULL, false);
	for (int i = 0; i < 2; i++) {
		ok(rte_eth_dev_stop(port));
		assert_false(leave_by("mlx5_0", turned));
		ok(rte_eth_dev_start(port));
		assert_true(leave_by("mlx5_0", turned));
	}
}

static void
a_manual_pair_works_between_bind_and_unbind(void **state __rte_unused)
{
	open_one(NULL, true);
	assert_false(leave_by("mlx5_0", turned));
	ok(rte_eth_hairpin_bind(port, port));
	ok(rte_eth_hairpin_bind(port, port));
	assert_true(leave_by("mlx5_0", turned));
	ok(rte_eth_hairpin_unbind(port, RTE_MAX_ETHPORTS));
	assert_false(leave_by("mlx5_0", turned));
	ok(rte_eth_hairpin_bind(port, RTE_MAX_ETHPORTS));
	assert_true(leave_by("mlx5_0", turned));
}

static void
frames_cross_to_the_port_that_has_bound_its_tx_queue(void **state __rte_unused)
{
	uint16_t peers[RTE_MAX_ETHPORTS];

	open_two("dev=mlx5_1");
	assert_int_equal(rte_eth_hairpin_get_peer_ports(port, peers, RTE_DIM(peers), 0), 1);
	assert_int_equal(peers[0], other);
	ok(rte_eth_hairpin_bind(port, other));
	assert_false(leave_by("mlx5_1", turned));
	ok(rte_eth_hairpin_bind(other, port));
	assert_true(leave_by("mlx5_1", turned));
	ok(rte_eth_hairpin_unbind(other, port));
	assert_false(leave_by("mlx5_1", turned));
}

static void
either_port_may_stop_or_go_while_bound(void **state __rte_unused)
{
	open_two("dev=mlx5_1");
	for (int i = 0; i < 2; i++) {
		const uint16_t stopping = i == 0 ? port : other;

		ok(rte_eth_hairpin_bind(other, port));
		assert_true(leave_by("mlx5_1", turned));
		ok(rte_eth_dev_stop(stopping));
		assert_false(leave_by("mlx5_1", turned));
		assert_int_not_equal(rte_eth_hairpin_bind(other, port), 0);
		ok(rte_eth_dev_start(stopping));
		assert_false(leave_by("mlx5_1", turned));
	}
	ok(rte_eth_hairpin_bind(other, port));
	ok(rte_vdev_uninit(OTHER_NAME));
	assert_false(leave_by("mlx5_1", turned));
	arrive((struct shape){0}, 1);
	expect_frames(0, (struct shape){0}, 1);
}

static void
a_bind_that_firmware_refuses_can_be_repeated(void **state __rte_unused)
{
	static const char *const commands[] = {"modify-sq", "modify-rq"};

	open_one(NULL, true);
	EACH(const char *, command, commands) {
		fault("call-error,errno=EIO,command=%s", *command);
		assert_int_equal(rte_eth_hairpin_bind(port, port), -EIO);
		assert_false(leave_by("mlx5_0", turned));
		ok(rte_eth_hairpin_bind(port, port));
		assert_true(leave_by("mlx5_0", turned));

		fault("call-error,errno=EIO,command=%s", *command);
		assert_int_equal(rte_eth_hairpin_unbind(port, port), -EIO);
		ok(rte_eth_hairpin_bind(port, port));
		assert_true(leave_by("mlx5_0", turned));
		ok(rte_eth_hairpin_unbind(port, port));
	}
}

static void
a_failed_pair_is_bound_again(void **state __rte_unused)
{
	open_one(NULL, false);
	fault("queue-fatal");
	arrive(turned, 1);
	verbs_sim_step();
	AWAIT(xstat("rx_recoveries") + xstat("tx_recoveries") == 1);
	assert_true(leave_by("mlx5_0", turned));
}

static void
a_full_buffer_counts_for_its_queue(void **state __rte_unused)
{
	unsigned int kept;

	open_one("queue_drops=1,hp_buf_log_sz=12", false);
	set("hold=tx");
	kept = arrive((struct shape){.flow = TURNED, .length = 512}, 20);
	assert_int_equal(kept, 4096 / 512);
	assert_int_equal(xstat("rx_q1_out_of_buffer"), 20 - kept);
	set("hold=none");
	verbs_sim_step();
	expect_sent((struct shape){.flow = TURNED, .length = 512}, kept);
}

static void
a_port_may_have_nothing_but_hairpin_queues(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(configure(&(struct setup){0}));
	ok(add_pair(port, 0, port, 0, false));
	ok(rte_eth_dev_start(port));
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(QUEUE(0)));
	arrive(turned, 2);
	verbs_sim_step();
	expect_sent(turned, 2);
}

static void
an_ordinary_queue_can_take_its_place_and_give_it_back(void **state __rte_unused)
{
	open_one(NULL, false);
	ok(rte_eth_dev_stop(port));
	ok(set_up_queues(&(struct setup){.queues = 2}));
	ok(rte_eth_dev_start(port));
	arrive(turned, 1);
	expect_frames(1, turned, 1);

	ok(rte_eth_dev_stop(port));
	ok(add_pair(port, 1, port, 1, false));
	ok(rte_eth_dev_start(port));
	assert_true(leave_by("mlx5_0", turned));
}

static void
a_kept_rule_cannot_come_to_spread_over_both_kinds(void **state __rte_unused)
{
	const uint16_t queues[] = {0, 1};

	open_port(&(struct setup){.queues = 2});
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(WITH(RSS, rss, .queue = queues, .queue_num = 2)));
	ok(rte_eth_dev_stop(port));
	ok(add_pair(port, 1, port, 1, false));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("only one is now a hairpin queue"), 1);
	ok(rte_flow_flush(port, NULL));
	ok(rte_eth_dev_start(port));
}

static bool
dump_has(const char *wanted)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	bool has;

	ok(rte_eth_dev_priv_dump(port, stream));
	fclose(stream);
	has = strstr(text, wanted) != NULL;
	free(text);
	return has;
}

static void
a_hairpin_queue_says_what_it_is_and_what_it_cannot_do(void **state __rte_unused)
{
	open_one(NULL, true);
	assert_true(dump_has("Rx queue 1\n  state: unbound\n  burst: Hairpin\n"));
	ok(rte_eth_hairpin_bind(port, port));
	assert_true(dump_has("Tx queue 1\n  state: bound\n"));
	assert_int_equal(rte_eth_set_queue_rate_limit(port, 1, 100), -ENOTSUP);
	assert_int_equal(logged("which has no rate limit"), 1);
}

static void
peers_that_do_not_fit_are_refused_with_the_reason(void **state __rte_unused)
{
	ok(probe(NULL));
	prepare(port, 3);
	ok(add_pair(port, 1, port, 0, false));
	ok(add_pair(port, 2, port, 2, false));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("that is no hairpin queue"), 1);
	ok(add_pair(port, 1, port, 2, false));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("that has another peer"), 1);
	close_port();

	open_two("dev=other");
	assert_int_equal(rte_eth_hairpin_bind(other, port), -EINVAL);
	assert_int_equal(logged("that is on another card"), 1);
	ok(rte_eth_dev_stop(port));
	assert_int_equal(add_pair(port, 1, other, 1, false), -EINVAL);
	assert_int_equal(logged("set manual_bind"), 1);
	ok(rte_vdev_uninit(OTHER_NAME));
	close_port();

	open_two("dev=mlx5_1,hp_buf_log_sz=13");
	assert_int_equal(rte_eth_hairpin_bind(other, port), -EINVAL);
	assert_int_equal(logged("another hp_buf_log_sz"), 1);
}

static void
they_are_offered_only_where_they_work(void **state __rte_unused)
{
	static const char *const without[] = {"steering=verbs", "rings=verbs"};
	struct rte_eth_hairpin_cap cap;

	EACH(const char *, args, without) {
		ok(probe(*args));
		assert_int_equal(rte_eth_dev_hairpin_capability_get(port, &cap), -ENOTSUP);
		close_port();
	}
	assert_int_not_equal(probe("hp_buf_log_sz=30"), 0);
	assert_int_equal(logged("cannot have hp_buf_log_sz=30"), 1);
	set("model=cx4");
	ok(probe(NULL));
	assert_int_equal(rte_eth_dev_hairpin_capability_get(port, &cap), -ENOTSUP);
}

#define HAIRPIN_TEST(function) cmocka_unit_test_setup_teardown(function, rig_before, after)

int
main(int argc, char **argv)
{
	const struct CMUnitTest hairpin[] = {
		HAIRPIN_TEST(frames_turn_round_in_the_card_unchanged),
		HAIRPIN_TEST(a_turned_broadcast_does_not_come_back),
		HAIRPIN_TEST(rules_edit_frames_on_their_way_in_and_out),
		HAIRPIN_TEST(the_port_s_own_rss_leaves_them_out),
		HAIRPIN_TEST(a_rule_spreads_over_hairpin_queues_but_not_over_both_kinds),
		HAIRPIN_TEST(a_pair_on_one_port_is_bound_at_each_start),
		HAIRPIN_TEST(a_manual_pair_works_between_bind_and_unbind),
		HAIRPIN_TEST(frames_cross_to_the_port_that_has_bound_its_tx_queue),
		HAIRPIN_TEST(either_port_may_stop_or_go_while_bound),
		HAIRPIN_TEST(a_bind_that_firmware_refuses_can_be_repeated),
		HAIRPIN_TEST(a_failed_pair_is_bound_again),
		HAIRPIN_TEST(a_full_buffer_counts_for_its_queue),
		HAIRPIN_TEST(a_port_may_have_nothing_but_hairpin_queues),
		HAIRPIN_TEST(an_ordinary_queue_can_take_its_place_and_give_it_back),
		HAIRPIN_TEST(a_kept_rule_cannot_come_to_spread_over_both_kinds),
		HAIRPIN_TEST(a_hairpin_queue_says_what_it_is_and_what_it_cannot_do),
		HAIRPIN_TEST(peers_that_do_not_fit_are_refused_with_the_reason),
		HAIRPIN_TEST(they_are_offered_only_where_they_work),
	};

	return RUN_TESTS(hairpin);
}
