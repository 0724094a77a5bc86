/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Random rules and frames have the outcome that the reference classifier gives, on both engines.
 * Each rule set has a seed of its own. CLASSIFIER_SEED names the first.
 */

#include <stdlib.h>

#include "classifier/chance.h"
#include "classifier/coverage.h"
#include "classifier/describe.h"
#include "classifier/draw_frame.h"
#include "classifier/draw_rule.h"
#include "classifier/observe.h"
#include "classifier/verdict.h"

#define SETS 150
#define EXHAUSTIVE_SETS 10000
#define CHANGES_PER_SET 60
#define FRAMES_PER_CHANGE 8
#define MAX_SKETCHES 6

static struct rule_set rules;
static struct outcomes expected;

/* What a rule set is like. Its rules and frames are all relatives of a few sketches. */
static struct {
	bool devx;
	unsigned long seed;
	struct sketch sketches[MAX_SKETCHES];
	uint32_t sketch_count;
	uint32_t rule_count;
	uint32_t egress_in_eight;
} plan;

static struct {
	unsigned int rules;
	unsigned int refused;
	unsigned int frames;
	unsigned int with_choice;
	unsigned int left_out;
} totals;

static void
fail_with_seed(void)
{
	(void)fflush(stdout);
	fail_msg("steering=%s disagrees with the reference; CLASSIFIER_SEED=%lu starts there",
		 plan.devx ? "devx" : "verbs", plan.seed);
}

/* Returns whether it is for egress. */
static bool
draw_frame(struct packet *packet)
{
	const struct sketch sketch =
		one_in(16) ? draw_sketch()
			   : vary_sketch(plan.sketches[random_below(plan.sketch_count)]);

	build_frame(&sketch, packet);
	return random_below(8) < plan.egress_in_eight;
}

static void
try_frame(void)
{
	struct packet packet;
	const bool egress = draw_frame(&packet);
	struct outcome seen;

	classify(&rules, &packet, egress, &expected);
	if (expected.open) {
		totals.left_out++;
		return;
	}
	totals.frames++;
	totals.with_choice += expected.count > 1;
	observe(&rules, &packet, egress, &seen);
	for (int i = 0; i < expected.count; i++) {
		if (!outcome_agrees(&rules, &seen, &expected.list[i]))
			continue;
		if (expected.count == 1)
			coverage_note(&expected.list[i]);
		return;
	}
	describe_set(&rules);
	printf("This frame was %s:\n", egress ? "sent" : "offered");
	describe_packet(&packet);
	printf("It was:\n");
	describe_outcome(&rules, &seen);
	printf("The reference allows:\n");
	for (int i = 0; i < expected.count; i++)
		describe_outcome(&rules, &expected.list[i]);
	fail_with_seed();
}

static void
create_rule(struct rule *rule)
{
	struct rte_flow_error error = {0};
	const int verdict =
		rte_flow_validate(port, &rule->attributes, rule->items, rule->actions, &error);
	struct rte_flow *flow =
		rte_flow_create(port, &rule->attributes, rule->items, rule->actions, &error);
	const int answer = flow != NULL ? 0 : rte_errno;

	if (verdict != -answer || !answer_is_allowed(&rules, rule, plan.devx, answer)) {
		describe_set(&rules);
		printf("For this rule, validate gave %d and create %d (%s):\n", verdict, -answer,
		       error.message != NULL ? error.message : "no message");
		describe_rule(&rules, rule);
		fail_with_seed();
	}
	rule->flow = flow;
	totals.rules += flow != NULL;
	totals.refused += flow == NULL;
}

/* doc/queues.md says why such a port then keeps multicast frames. */
static bool
is_ruled_out(const struct rule *rule)
{
	for (const struct rte_flow_action *action = rule->actions;
	     action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		if (action->type == RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL)
			return combination->queues.devx && !rules.isolated;
	}
	return false;
}

/* Most new rules go into the last group that some frame reaches, and match it as it is there. */
static void
change_rule(void)
{
	struct rule *rule = &rules.rules[random_below(plan.rule_count)];
	const struct packet *model;
	struct rte_flow_error error;
	struct packet packet;
	bool egress;

	if (rule->flow != NULL)
		ok(rte_flow_destroy(port, rule->flow, &error));
	memset(rule, 0, sizeof(*rule));
	if (one_in(10))
		return;
	egress = draw_frame(&packet);
	classify(&rules, &packet, egress, &expected);
	model = &packet;
	rule->attributes = (struct rte_flow_attr){.ingress = !egress, .egress = egress};
	if (one_in(plan.devx ? 20 : 60)) {
		rule->attributes.group = ANY_OF(groups);
	} else if (!expected.open && !one_in(4)) {
		rule->attributes.group = expected.list[0].group;
		model = &expected.list[0].entered;
	}
	draw_rule(rule, &rules, model, plan.devx ? one_in(8) : !one_in(3));
	if (!is_ruled_out(rule))
		create_rule(rule);
}

static void
set_promiscuous(bool on)
{
	ok(on ? rte_eth_promiscuous_enable(port) : rte_eth_promiscuous_disable(port));
	rules.promiscuous = on;
}

static void
restart(void)
{
	ok(rte_eth_dev_stop(port));
	if (one_in(2))
		change_rule();
	ok(rte_eth_dev_start(port));
}

static void
create_shared_actions(void)
{
	draw_shared_actions(&rules);
	for (struct shared *shared = rules.shared; shared < rules.shared + SHARED_ACTIONS;
	     shared++) {
		const struct rte_flow_indir_action_conf conf = {.ingress = !shared->egress,
								.egress = shared->egress};
		struct rte_flow_error error;

		shared->handle =
			rte_flow_action_handle_create(port, &conf, &shared->action, &error);
		if (shared->handle == NULL && (plan.devx || rte_errno == EINVAL))
			fail_msg("an indirect action was refused: %s", error.message);
	}
}

static void
open_set(void)
{
	static const uint16_t all_queues[QUEUES] = {0, 1, 2, 3};
	static uint8_t key[RSS_KEY_SIZE];
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = sizeof(key)};
	struct rte_flow_error error;

	memset(&rules, 0, sizeof(rules));
	ok(probe(plan.devx ? "steering=devx" : "steering=verbs"));
	rules.isolated = one_in(5);
	if (rules.isolated)
		ok(rte_flow_isolate(port, 1, &error));
	start_port(&(struct setup){.queues = QUEUES, .rss = ALL_RSS, .filtered = true});
	ok(rte_eth_dev_rss_hash_conf_get(port, &conf));
	rules.rss = (struct rte_flow_action_rss){
		.types = ALL_RSS, .key = key, .queue_num = QUEUES, .queue = all_queues};
	ok(rte_eth_macaddr_get(port, &rules.address));
	own_address = rules.address;
	create_shared_actions();
}

/* Half of the ports are closed with their rules, which must leave nothing behind either. */
static void
close_set(void)
{
	struct rte_flow_error error;

	if (one_in(2)) {
		ok(rte_flow_flush(port, &error));
		for (int i = 0; i < MAX_RULES; i++)
			rules.rules[i].flow = NULL;
		for (int i = 0; i < FRAMES_PER_CHANGE; i++)
			try_frame();
		EACH(struct shared, shared, rules.shared) {
			if (shared->handle != NULL)
				ok(rte_flow_action_handle_destroy(port, shared->handle, &error));
		}
	}
	close_port();
}

static void
try_set(void)
{
	static const uint32_t egress_shares[] = {0, 1, 1, 6};

	/* Spreads the seeds, since the generator's first numbers are alike for close ones. */
	random_seed(plan.seed * 0x9e3779b97f4a7c15);
	plan.sketch_count = 1 + random_below(MAX_SKETCHES);
	for (uint32_t i = 0; i < plan.sketch_count; i++)
		plan.sketches[i] = draw_sketch();
	/* More would mostly be refused by steering=verbs, for want of ranks. */
	plan.rule_count = 4 + random_below(plan.devx ? MAX_RULES - 3 : 10);
	plan.egress_in_eight = plan.devx ? ANY_OF(egress_shares) : one_in(4);
	open_set();
	for (int change = 0; change < CHANGES_PER_SET; change++) {
		change_rule();
		if (one_in(40))
			restart();
		if (!rules.isolated && one_in(15))
			set_promiscuous(!rules.promiscuous);
		for (int i = 0; i < FRAMES_PER_CHANGE; i++)
			try_frame();
	}
	close_set();
}

static void
try_engine(bool devx)
{
	const char *first = getenv("CLASSIFIER_SEED");
	const unsigned int sets = exhaustive ? EXHAUSTIVE_SETS : SETS;

	memset(&totals, 0, sizeof(totals));
	coverage_clear();
	plan.devx = devx;
	plan.seed = first != NULL ? strtoul(first, NULL, 0) : 1;
	print_message("%u rule sets from seed %lu\n", sets, plan.seed);
	for (unsigned int i = 0; i < sets; i++, plan.seed++)
		try_set();
	print_message("%u rules, and %u refused; %u frames, %u with a choice, and %u left out\n",
		      totals.rules, totals.refused, totals.frames, totals.with_choice,
		      totals.left_out);
	assert_int_equal(coverage_gaps(devx), 0);
	assert_true(totals.left_out < totals.frames / 20);
	assert_true(totals.with_choice < totals.frames / 3);
}

static void
devx_steering_agrees_with_the_reference(void **state __rte_unused)
{
	try_engine(true);
}

static void
verbs_steering_agrees_with_the_reference(void **state __rte_unused)
{
	try_engine(false);
}

static bool
has_verbs_queues(void)
{
	return !combination->queues.devx;
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest classifier[] = {
		TEST(devx_steering_agrees_with_the_reference),
		TEST_IF(has_verbs_queues, verbs_steering_agrees_with_the_reference),
	};

	return RUN_TESTS(classifier);
}
