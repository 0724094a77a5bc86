/* SPDX-License-Identifier: BSD-3-Clause */

/* Which parts of a rule's actions come from its template, and that the template keeps a copy. */

#include "flow/template/actions.h"
#include "rig_template.h"

#define SCRIBBLE(variable) memset(&(variable), 0x5a, sizeof(variable))

static struct rte_flow_actions_template *
template_of(struct rte_flow_action action, struct rte_flow_action mask)
{
	return actions_template(ACTIONS(action), ACTIONS(mask));
}

/* The configuration that the parser would get. It lasts until the next call. */
static const void *
merged(const struct rte_flow_actions_template *template, struct rte_flow_action given)
{
	static struct verbs_merged_actions actions;

	ok(verbs_actions_merge(template, ACTIONS(given), &actions, &flow_error));
	return actions.list[0].conf;
}

static void
expect_mark(uint16_t flow, uint16_t queue, uint32_t mark)
{
	struct rte_mbuf *packet;
	uint16_t taken_by;

	assert_int_equal(arrive((struct shape){.flow = flow}, 1), 1);
	packet = receive_one(&taken_by);
	assert_int_equal(taken_by, queue);
	assert_int_equal(packet->hash.fdir.hi, mark);
	rte_pktmbuf_free(packet);
}

static void
any_bit_of_a_mask_makes_the_whole_value_constant(void **state __rte_unused)
{
	struct rte_flow_template_table *table;
	struct rte_flow_query_count count = {0};
	struct rte_flow *flow;

	open_template_port();
	table = table_of(2, BY_SOURCE_PORT,
			 ACTIONS(WITH(MARK, mark, 0x404), ACTION(COUNT), QUEUE(3)),
			 ACTIONS(WITH(MARK, mark, 1), ACTION(COUNT), QUEUE(0)));
	flow = table_rule(table, FROM_FLOW(1),
			  ACTIONS(WITH(MARK, mark, 9), ACTION(COUNT), QUEUE(1)));
	table_rule(table, FROM_FLOW(2), ACTIONS(ACTION(MARK), ACTION(COUNT), QUEUE(2)));
	expect_mark(1, 1, 0x404);
	expect_mark(2, 2, 0x404);
	ok(rte_flow_query(port, flow, ACTIONS(ACTION(COUNT)), &count, &flow_error));
	assert_int_equal(count.hits, 1);
}

static void
each_member_has_its_own_mask(void **state __rte_unused)
{
	const struct rte_flow_action_set_tag *tag;
	const struct rte_flow_action_set_meta *meta;
	const struct rte_flow_action_age *age;

	open_template_port();
	tag = merged(template_of(WITH(SET_TAG, set_tag, .data = 1, .mask = 0xff00, .index = 3),
				 WITH(SET_TAG, set_tag, .mask = 1, .index = 1)),
		     WITH(SET_TAG, set_tag, .data = 7, .mask = 8, .index = 9));
	assert_true(tag->data == 7 && tag->mask == 0xff00 && tag->index == 3);

	meta = merged(template_of(WITH(SET_META, set_meta, .data = 0x100, .mask = 2),
				  WITH(SET_META, set_meta, .data = 1)),
		      WITH(SET_META, set_meta, .data = 7, .mask = 8));
	assert_true(meta->data == 0x100 && meta->mask == 8);

	age = merged(template_of(WITH(AGE, age, .timeout = 300), WITH(AGE, age, .timeout = 1)),
		     WITH(AGE, age, .timeout = 5, .context = &port));
	assert_true(age->timeout == 300 && age->context == &port);
}

static void
rss_keeps_its_queues_and_key_with_their_lengths(void **state __rte_unused)
{
	uint16_t queues[] = {3, 2};
	uint8_t key[40] = {[39] = 7};
	const struct rte_flow_actions_template *template;
	const struct rte_flow_action_rss *rss;

	open_template_port();
	template = template_of(
		WITH(RSS, rss, .key_len = 40, .key = key, .queue_num = 2, .queue = queues),
		WITH(RSS, rss, .key = key, .queue = queues));
	SCRIBBLE(queues);
	SCRIBBLE(key);
	rss = merged(template, WITH(RSS, rss, .types = RTE_ETH_RSS_UDP, .key_len = 52,
				    .queue_num = 4, .queue = (uint16_t[4]){0}));
	assert_true(rss->types == RTE_ETH_RSS_UDP && rss->queue_num == 2 && rss->key_len == 40);
	assert_true(rss->queue[0] == 3 && rss->queue[1] == 2 && rss->key[39] == 7);
}

static void
raw_bytes_are_kept_or_left_to_the_rule(void **state __rte_unused)
{
	uint8_t data[50] = {[49] = 7};
	uint8_t own[50];
	const struct rte_flow_action encap = WITH(RAW_ENCAP, raw_encap, .data = data, .size = 50);
	const struct rte_flow_action decap = WITH(RAW_DECAP, raw_decap, .data = data, .size = 50);
	const struct rte_flow_actions_template *constant, *sized, *removal;
	const struct rte_flow_action_raw_encap *added;
	const struct rte_flow_action_raw_decap *removed;

	open_template_port();
	constant = template_of(encap, WITH(RAW_ENCAP, raw_encap, .data = data));
	sized = template_of(encap, WITH(RAW_ENCAP, raw_encap, .size = 1));
	removal = template_of(decap, decap);
	SCRIBBLE(data);

	added = merged(constant, WITH(RAW_ENCAP, raw_encap, .data = own, .size = 99));
	assert_true(added->size == 50 && added->data[49] == 7 && added->preserve == NULL);
	added = merged(sized, WITH(RAW_ENCAP, raw_encap, .data = own));
	assert_true(added->size == 50 && added->data == own);
	removed = merged(removal, ACTION(RAW_DECAP));
	assert_true(removed->size == 50 && removed->data[49] == 7);
}

static void
a_tunnels_definition_is_kept_or_left_to_the_rule(void **state __rte_unused)
{
	struct rte_flow_item_vxlan vxlan = {.hdr.vx_vni = 7};
	struct rte_flow_item items[] = {{.type = RTE_FLOW_ITEM_TYPE_VXLAN, .spec = &vxlan}, {0}};
	const struct rte_flow_action encap = WITH(VXLAN_ENCAP, vxlan_encap, items);
	const struct rte_flow_actions_template *constant, *open;
	const struct rte_flow_action_vxlan_encap *conf;

	open_template_port();
	constant = template_of(encap, encap);
	open = template_of(encap, WITH(VXLAN_ENCAP, vxlan_encap, NULL));
	SCRIBBLE(vxlan);
	SCRIBBLE(items);

	conf = merged(constant, encap);
	assert_int_equal(conf->definition[0].type, RTE_FLOW_ITEM_TYPE_VXLAN);
	assert_int_equal(((const struct rte_flow_item_vxlan *)conf->definition[0].spec)->hdr.vx_vni,
			 7);
	assert_ptr_equal(merged(open, encap), encap.conf);
}

static void
modify_field_takes_its_source_from_either(void **state __rte_unused)
{
	uint8_t address[RTE_ETHER_ADDR_LEN] = {1, 2, 3, 4, 5, 6};
	struct rte_flow_action_modify_field conf = {
		.dst.field = RTE_FLOW_FIELD_MAC_DST,
		.src = {.field = RTE_FLOW_FIELD_POINTER, .pvalue = address},
		.width = 48,
	};
	const struct rte_flow_action action = {RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, &conf};
	const struct rte_flow_action own =
		WITH(MODIFY_FIELD, modify_field, .src.pvalue = &port, .width = 1);
	const struct rte_flow_actions_template *constant, *open;
	const struct rte_flow_action_modify_field *result;

	open_template_port();
	constant = template_of(action, action);
	open = template_of(action, WITH(MODIFY_FIELD, modify_field, .dst.field = conf.dst.field,
					.src.field = conf.src.field, .width = UINT32_MAX));
	SCRIBBLE(address);

	result = merged(constant, own);
	assert_int_equal(result->src.field, RTE_FLOW_FIELD_VALUE);
	assert_memory_equal(result->src.value, "\1\2\3\4\5\6\0", 7);
	result = merged(open, own);
	assert_true(result->dst.field == RTE_FLOW_FIELD_MAC_DST && result->width == 48);
	assert_true(result->src.field == RTE_FLOW_FIELD_POINTER && result->src.pvalue == &port);

	conf.dst.field = RTE_FLOW_FIELD_START;
	assert_refused(!rte_flow_actions_template_create(
			       port, &(struct rte_flow_actions_template_attr){.ingress = 1},
			       ACTIONS(action), ACTIONS(action), &flow_error),
		       EINVAL, "RTE_FLOW_FIELD_VALUE");
}

static const struct rte_flow_indir_action_conf for_ingress = {.ingress = 1};

static struct rte_flow_action
shared(struct rte_flow_action action)
{
	struct rte_flow_action_handle *handle = rte_flow_async_action_handle_create(
		port, 0, &at_once, &for_ingress, &action, &port, &flow_error);

	assert_non_null(handle);
	expect_result(&port);
	return (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_INDIRECT, handle};
}

static struct rte_flow_action_handle *
handle_of(struct rte_flow_action action)
{
	return (struct rte_flow_action_handle *)(uintptr_t)action.conf;
}

static uint64_t
hits_of(struct rte_flow_action counter)
{
	struct rte_flow_query_count count = {0};

	ok(rte_flow_async_action_handle_query(port, 0, &at_once, counter.conf, &count, &count,
					      &flow_error));
	expect_result(&count);
	return count.hits;
}

static void
an_indirect_action_comes_from_the_template_or_the_rule(void **state __rte_unused)
{
	struct rte_flow_action first, second;
	struct rte_flow_template_table *table;

	open_template_port();
	first = shared(ACTION(COUNT));
	second = shared(ACTION(COUNT));
	table = table_of(1, BY_SOURCE_PORT, ACTIONS(first, ACTION(DROP)),
			 ACTIONS(WITH(COUNT, count, 0), ACTION(DROP)));
	table_rule(table, FROM_FLOW(1), ACTIONS(second, ACTION(DROP)));
	table = table_of(1, BY_SOURCE_PORT, ACTIONS(first, ACTION(DROP)),
			 ACTIONS(ACTION(COUNT), ACTION(DROP)));
	table_rule(table, FROM_FLOW(2), ACTIONS(second, ACTION(DROP)));
	table = table_of(1, BY_SOURCE_PORT, ACTIONS(ACTION(COUNT), ACTION(DROP)),
			 ACTIONS(ACTION(COUNT), ACTION(DROP)));
	table_rule(table, FROM_FLOW(3), ACTIONS(second, ACTION(DROP)));

	for (uint16_t flow = 1; flow <= 3; flow++)
		arrive((struct shape){.flow = flow}, 1 << flow);
	assert_int_equal(hits_of(first), 2);
	assert_int_equal(hits_of(second), 4 + 8);
}

static void
an_indirect_action_lasts_as_long_as_its_template(void **state __rte_unused)
{
	struct rte_flow_actions_template *template;
	struct rte_flow_action counter;

	open_template_port();
	counter = shared(ACTION(COUNT));
	template = template_of(counter, WITH(COUNT, count, 0));
	assert_refused(rte_flow_action_handle_destroy(port, handle_of(counter), &flow_error), EBUSY,
		       "template");
	assert_refused(rte_flow_async_action_handle_destroy(port, 0, &at_once, handle_of(counter),
							    NULL, &flow_error),
		       EBUSY, "template");
	ok(rte_flow_actions_template_destroy(port, template, &flow_error));
	ok(rte_flow_async_action_handle_destroy(port, 0, &at_once, handle_of(counter), &counter,
						&flow_error));
	expect_result(&counter);
	assert_refused(rte_flow_action_handle_destroy(port, handle_of(counter), &flow_error),
		       EINVAL, "no such");
}

static void
an_update_takes_a_place_in_its_flow_queue(void **state __rte_unused)
{
	const struct rte_flow_action to_2 =
		WITH(RSS, rss, .queue_num = 1, .queue = (uint16_t[]){2});
	const struct rte_flow_action to_3 =
		WITH(RSS, rss, .queue_num = 1, .queue = (uint16_t[]){3});
	struct rte_flow_action_handle *handle;
	struct rte_flow_action rss;

	open_template_port();
	rss = shared(to_2);
	handle = handle_of(rss);
	table_rule(table_of(1, BY_SOURCE_PORT, ACTIONS(rss), ACTIONS(to_2)), FROM_FLOW(1),
		   ACTIONS(ACTION(INDIRECT)));
	assert_int_equal(queue_of((struct shape){.flow = 1}), 2);
	for (int i = 0; i < FLOW_QUEUE_SIZE; i++)
		ok(rte_flow_async_action_handle_update(port, 0, &at_once, handle, &to_3, NULL,
						       NULL));

	assert_int_equal(
		rte_flow_async_action_handle_update(port, 0, &at_once, handle, &to_2, NULL, NULL),
		-EAGAIN);
	assert_int_equal(
		rte_flow_async_action_handle_query(port, 0, &at_once, handle, &rss, NULL, NULL),
		-EAGAIN);
	assert_int_equal(
		rte_flow_async_action_handle_destroy(port, 0, &at_once, handle, NULL, NULL),
		-EAGAIN);
	assert_refused(!rte_flow_async_action_handle_create(port, 0, &at_once, &for_ingress, &to_2,
							    NULL, &flow_error),
		       EAGAIN, "pull");
	assert_int_equal(queue_of((struct shape){.flow = 1}), 3);
}

static void
an_aged_rule_is_listed_by_the_handle_that_it_was_created_with(void **state __rte_unused)
{
	const struct rte_flow_action *actions = ACTIONS(WITH(AGE, age, .timeout = 1), ACTION(DROP));
	struct rte_flow *flow;
	void *context;

	open_template_port();
	flow = table_rule(table_of(1, BY_SOURCE_PORT, actions, actions), FROM_FLOW(1), actions);
	AWAIT(rte_flow_get_q_aged_flows(port, 1, &context, 1, &flow_error) == 1);
	assert_ptr_equal(context, flow);
	destroy_table_rule(flow);
	assert_int_equal(rte_flow_get_q_aged_flows(port, 1, NULL, 0, &flow_error), 0);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_template_actions[] = {
		TEST(any_bit_of_a_mask_makes_the_whole_value_constant),
		TEST(each_member_has_its_own_mask),
		TEST(rss_keeps_its_queues_and_key_with_their_lengths),
		TEST(raw_bytes_are_kept_or_left_to_the_rule),
		TEST(a_tunnels_definition_is_kept_or_left_to_the_rule),
		TEST(modify_field_takes_its_source_from_either),
		TEST(an_indirect_action_comes_from_the_template_or_the_rule),
		TEST(an_indirect_action_lasts_as_long_as_its_template),
		TEST(an_update_takes_a_place_in_its_flow_queue),
		TEST(an_aged_rule_is_listed_by_the_handle_that_it_was_created_with),
	};

	return RUN_TESTS(flow_template_actions);
}
