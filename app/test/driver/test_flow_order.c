/* SPDX-License-Identifier: BSD-3-Clause */

/* Which of several rules takes a frame: the lowest priority number, and then the narrower rule. */

#include "device/port.h"
#include "rig_flow.h"

#define QUEUES 4
#define RANKS 10
#define MAX_MODELS 14
#define NO_QUEUE (-1)

#define SPREAD(kinds) WITH(RSS, rss, .types = (kinds), .queue_num = 2, .queue = rss_queues)

static const uint16_t rss_queues[] = {2, 3};
static const struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};

static void
assert_narrower_wins(int fate)
{
	for (enum frame_transport transport = UDP; transport <= ICMP; transport++) {
		assert_int_equal(queue_of((struct shape){.flow = 5, .transport = transport}), fate);
		assert_in_range(queue_of((struct shape){.network = IPV6, .transport = transport}),
				2, 3);
	}
}

static void
a_narrower_rule_beats_rss_on_everything_in_either_order(void **state __rte_unused)
{
	static const uint64_t type_sets[] = {RTE_ETH_RSS_IP, RTE_ETH_RSS_UDP, ALL_RSS};
	const struct {
		const struct rte_flow_item *pattern;
		const struct rte_flow_action *actions;
		int fate;
	} narrow[] = {
		{PATTERN(ITEM(ETH), SOURCE(5, UINT32_MAX)), ACTIONS(ACTION(DROP)), DROPPED},
		{PATTERN(ITEM(ETH), ITEM(IPV4)), ACTIONS(QUEUE(1)), 1},
	};

	open_port(&(struct setup){.queues = QUEUES});
	for (unsigned int i = 0; i < 2 * 2 * 3 * 3; i++) {
		const bool narrow_first = i % 2 != 0;
		const unsigned int kind = i / 2 % 2;
		const uint32_t priority = i / 4 % 3;
		struct rte_flow *flow = NULL;

		if (narrow_first)
			flow = rule(priority, narrow[kind].pattern, narrow[kind].actions);
		rule(priority, PATTERN(ITEM(ETH)), ACTIONS(SPREAD(type_sets[i / 12])));
		if (!narrow_first)
			flow = rule(priority, narrow[kind].pattern, narrow[kind].actions);
		assert_narrower_wins(narrow[kind].fate);
		renew_queue(2);
		assert_narrower_wins(narrow[kind].fate);
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
		assert_narrower_wins(narrow[kind].fate);
		ok(rte_flow_destroy(port, flow, &flow_error));
		assert_in_range(queue_of((struct shape){.flow = 5}), 2, 3);
		ok(rte_flow_flush(port, &flow_error));
	}
}

static void
a_rule_for_mpls_beats_rss_on_the_ip_behind_the_label(void **state __rte_unused)
{
	static const uint8_t type_and_label[] = {0x88, 0x47, 0, 1, 1, 64};
	uint8_t bytes[128];
	const struct verbs_sim_frame frame = {
		bytes, 4 + frame_build(&(struct shape){0}, &bytes[4]).length};
	uint16_t queue;

	memmove(bytes, &bytes[4], 12);
	memcpy(&bytes[12], type_and_label, sizeof(type_and_label));
	open_port(&(struct setup){.queues = QUEUES});
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(SPREAD(ALL_RSS)));
	rule(0, PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(RTE_ETHER_TYPE_MPLS), UINT16_MAX)),
	     ACTIONS(QUEUE(1)));
	assert_int_equal(verbs_sim_inject(nic, &frame, 1), 1);
	rte_pktmbuf_free(receive_one(&queue));
	assert_int_equal(queue, 1);
}

static struct rte_flow *
try_prefix(uint32_t priority, unsigned int open_bits)
{
	return try_rule(priority, PATTERN(SOURCE(0, UINT32_MAX << open_bits)),
			ACTIONS(WITH(MARK, mark, open_bits + 1),
				WITH(RSS, rss, .queue_num = 2, .queue = rss_queues)));
}

static void
assert_longest_prefix_wins(void)
{
	for (int open_bits = 0; open_bits < RANKS; open_bits++)
		assert_int_equal(mark_of((struct shape){.flow = (1 << open_bits) - 1}),
				 open_bits + 1);
	assert_int_equal(mark_of((struct shape){.flow = 1 << (RANKS - 1)}), 0);
}

static void
ten_rules_nest_in_any_order_and_the_eleventh_is_refused(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = QUEUES});
	for (uint32_t round = 0; round < 30; round++) {
		unsigned int order[RANKS];

		for (unsigned int i = 0; i < RANKS; i++) {
			const unsigned int other = random_below(i + 1);

			order[i] = i;
			RTE_SWAP(order[i], order[other]);
		}
		EACH(unsigned int, open_bits, order)
			assert_non_null(try_prefix(round % 3, *open_bits));
		assert_longest_prefix_wins();
		for (uint32_t priority = 0; priority < 3; priority++) {
			assert_null(try_prefix(priority, RANKS));
			assert_int_equal(rte_errno, ENOSPC);
			assert_non_null(strstr(flow_error.message, "nest fewer rules"));
			assert_non_null(strstr(flow_error.message, "works with steering=devx"));
		}
		rule(round % 3, PATTERN(ITEM(IPV6)), ACTIONS(ACTION(DROP)));
		renew_queue(3);
		assert_longest_prefix_wins();
		ok(rte_flow_flush(port, &flow_error));
	}
}

static void
rules_that_act_alike_or_never_meet_need_no_ranks(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = QUEUES});
	for (unsigned int open_bits = 0; open_bits < 15; open_bits++) {
		rule(0, PATTERN(SOURCE(0x8000, UINT32_MAX << open_bits)), ACTIONS(ACTION(DROP)));
		rule(1, PATTERN(SOURCE(0xc000, UINT32_MAX << open_bits)), ACTIONS(SPREAD(ALL_RSS)));
		rule(2, PATTERN(SOURCE(1 << open_bits, UINT32_MAX << open_bits)),
		     ACTIONS(WITH(MARK, mark, open_bits + 1), QUEUE(1)));
	}
	for (int bit = 0; bit < 14; bit++) {
		assert_int_equal(queue_of((struct shape){.flow = 0x8000 + (1 << bit)}), DROPPED);
		assert_in_range(queue_of((struct shape){.flow = 0xc000 + (1 << bit)}), 2, 3);
		assert_int_equal(mark_of((struct shape){.flow = 1 << bit}), bit + 1);
	}
}

static void
every_priority_can_hash_every_type(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = QUEUES});
	for (uint32_t priority = 3; priority-- > 0;) {
		rule(priority, PATTERN(ITEM(ETH)),
		     ACTIONS(WITH(MARK, mark, priority + 1), SPREAD(ALL_RSS)));
		renew_queue(2);
		for (enum frame_network network = IPV4; network <= ARP; network++)
			assert_int_equal(mark_of((struct shape){.network = network}), priority + 1);
	}
}

/* A rule as this test reads it. The bits of a frame's flow are those of its source address. */
struct model {
	struct rte_flow *flow;
	uint32_t priority;
	bool to_group;
	bool ipv4;
	int transport; /* negative for any */
	uint16_t source;
	uint16_t source_mask;
	bool drops;
	uint64_t rss; /* 0 sends to queue 1 */
};

static struct model models[MAX_MODELS];
/* While a rule is made or destroyed, a frame may meet it or not. */
static struct model *changing;
static int stopped_queue = NO_QUEUE;
static struct verbs_context real;

static bool
matches(const struct model *model, const struct shape *shape)
{
	if (model->to_group && shape->to == NULL)
		return false;
	if (!model->ipv4)
		return true;
	return shape->network == IPV4 && (shape->flow & model->source_mask) == model->source &&
	       (model->transport < 0 || model->transport == (int)shape->transport);
}

/* For two that match one frame. */
static bool
beats(const struct model *one, const struct model *other)
{
	if (one == other || one->priority != other->priority)
		return one->priority < other->priority;
	return one->to_group >= other->to_group && one->ipv4 >= other->ipv4 &&
	       (one->transport >= 0 || other->transport < 0) &&
	       (other->source_mask & ~one->source_mask) == 0;
}

/* With NULL, whether no rule must take the frame. */
static bool
may_take(const struct model *model, const struct shape *shape)
{
	if (model != NULL && ((model->flow == NULL && model != changing) || !matches(model, shape)))
		return false;
	EACH(struct model, other, models) {
		if (other->flow != NULL && other != changing && matches(other, shape) &&
		    (model == NULL || beats(other, model)))
			return false;
	}
	return true;
}

static bool
may_be_dropped(const struct shape *shape)
{
	EACH(struct model, model, models) {
		const bool to_stopped = model->rss != 0 ? stopped_queue >= 2 : stopped_queue == 1;

		if (may_take(model, shape) && (model->drops || to_stopped))
			return true;
	}
	return false;
}

static void
try_frames(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct shape shape = {.to = random_below(2) != 0 ? &group : NULL,
					    .network = random_below(4) != 0 ? IPV4 : IPV6,
					    .transport = random_below(3),
					    .flow = random_below(8)};
		const int mark = mark_of(shape);

		if (mark == DROPPED)
			assert_true(may_be_dropped(&shape));
		else
			assert_true(may_take(mark != 0 ? &models[mark - 1] : NULL, &shape));
	}
}

static struct ibv_flow *
create_and_look(struct ibv_qp *qp, struct ibv_flow_attr *attributes)
{
	struct ibv_flow *flow = real.ibv_create_flow(qp, attributes);
	const int error = errno;

	try_frames(3);
	errno = error;
	return flow;
}

static int
destroy_and_look(struct ibv_flow *flow)
{
	int error = real.ibv_destroy_flow(flow);

	try_frames(3);
	return error;
}

static void
draw_model(struct model *model, uint32_t priorities)
{
	static const uint64_t type_sets[] = {0, 0, RTE_ETH_RSS_IP, RTE_ETH_RSS_TCP, ALL_RSS};

	*model = (struct model){.priority = random_below(priorities),
				.to_group = random_below(3) == 0,
				.ipv4 = random_below(6) != 0,
				.transport = -1,
				.drops = random_below(5) == 0,
				.rss = type_sets[random_below(RTE_DIM(type_sets))]};
	if (!model->ipv4)
		return;
	model->transport = RTE_MAX((int)random_below(4) - 2, -1);
	model->source_mask = random_below(8);
	model->source = random_below(8) & model->source_mask;
}

static void
create_rule(struct model *model)
{
	const uint8_t to_group = model->to_group;
	struct rte_flow_item pattern[4] = {
		FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], to_group, to_group),
		SOURCE(model->source, model->source_mask), ITEM(END), ITEM(END)};
	struct rte_flow_action actions[3] = {WITH(MARK, mark, model - models + 1), QUEUE(1)};
	const struct rte_flow_action spread = SPREAD(model->rss);

	if (!model->ipv4)
		pattern[1] = ITEM(END);
	if (model->transport == UDP)
		pattern[2] = ITEM(UDP);
	else if (model->transport == TCP)
		pattern[2] = ITEM(TCP);
	if (model->drops)
		actions[1] = ACTION(DROP);
	else if (model->rss != 0)
		actions[1] = spread;
	model->flow = rte_flow_create(
		port, &(struct rte_flow_attr){.priority = model->priority, .ingress = 1}, pattern,
		actions, &flow_error);
}

static void
renew_and_look(uint16_t queue)
{
	stopped_queue = queue;
	ok(rte_eth_dev_rx_queue_stop(port, queue));
	ok(rte_eth_rx_queue_setup(port, queue, 64, 0, NULL, pool));
	fault("call-error,errno=EAGAIN,command=create-flow,after=%u", random_below(60));
	if (rte_eth_dev_rx_queue_start(port, queue) != 0)
		ok(rte_eth_dev_rx_queue_start(port, queue));
	fault("none");
	stopped_queue = NO_QUEUE;
}

static void
random_rules_keep_their_order_at_every_moment(void **state __rte_unused)
{
	const unsigned int steps = exhaustive ? 60000 : 1500;
	struct verbs_context *library;
	unsigned int created = 0;

	open_port(&(struct setup){.queues = QUEUES});
	library = verbs_get_ctx(verbs_port_by_id(port)->device->context);
	real = *library;
	library->ibv_create_flow = create_and_look;
	library->ibv_destroy_flow = destroy_and_look;
	for (unsigned int step = 0; step < steps; step++) {
		changing = &models[random_below(MAX_MODELS)];
		if (changing->flow != NULL) {
			ok(rte_flow_destroy(port, changing->flow, &flow_error));
			changing->flow = NULL;
		}
		draw_model(changing, 1 + step / 100 % 3);
		if (random_below(8) == 0)
			fault("call-error,errno=EAGAIN,command=create-flow,after=%u",
			      random_below(8));
		create_rule(changing);
		fault("none");
		created += changing->flow != NULL;
		changing = NULL;
		if (random_below(16) == 0)
			renew_and_look(1 + random_below(3));
		try_frames(20);
	}
	library->ibv_create_flow = real.ibv_create_flow;
	library->ibv_destroy_flow = real.ibv_destroy_flow;
	assert_true(created > steps / 2);
}

static void
a_wide_rule_moves_once_for_any_number_of_narrow_ones(void **state __rte_unused)
{
	uint64_t calls;

	open_port(&(struct setup){.queues = QUEUES});
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(SPREAD(ALL_RSS)));
	rule(0, PATTERN(SOURCE(0, UINT32_MAX)), ACTIONS(ACTION(DROP)));
	calls = counter("calls");
	for (uint16_t flow = 1; flow < 2000; flow++)
		rule(0, PATTERN(SOURCE(flow, UINT32_MAX)), ACTIONS(ACTION(DROP)));
	assert_int_equal(counter("calls") - calls, 1999);
	for (uint16_t flow = 0; flow < 2100; flow++)
		assert_int_equal(queue_of((struct shape){.flow = flow}) == DROPPED, flow < 2000);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_order[] = {
		TEST(a_narrower_rule_beats_rss_on_everything_in_either_order),
		TEST(a_rule_for_mpls_beats_rss_on_the_ip_behind_the_label),
		TEST_IF(steers_through_verbs,
			ten_rules_nest_in_any_order_and_the_eleventh_is_refused),
		TEST(rules_that_act_alike_or_never_meet_need_no_ranks),
		TEST(every_priority_can_hash_every_type),
		TEST(a_wide_rule_moves_once_for_any_number_of_narrow_ones),
		TEST(random_rules_keep_their_order_at_every_moment),
	};

	return RUN_TESTS(flow_order);
}
