/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow tables, groups and entries made through DevX, and what firmware refuses of them. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "steering_rig.h"

static int64_t
counter(const char *name)
{
	return verbs_sim_counter(rig.nic, name);
}

/* libmlx5 writes the table, its group and its entry, and queries the table. */
static void
libmlx5_makes_a_table_with_several_destinations(void **state)
{
	struct mlx5dv_dr_domain *domain =
		mlx5dv_dr_domain_create(rig.context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX);
	struct mlx5dv_flow_match_parameters *any = calloc(1, sizeof(*any) + 64);
	struct mlx5dv_dr_action_dest_attr each[3], *list[] = {&each[0], &each[1], &each[2]};
	struct mlx5dv_dr_table *root = mlx5dv_dr_table_create(domain, 0);
	struct mlx5dv_dr_matcher *matcher;
	struct mlx5dv_dr_action *array;
	struct mlx5dv_dr_rule *rule;
	struct made hits;

	(void)state;
	begin(0x939);
	hits = make();
	memset(each, 0, sizeof(each));
	each[0].dest = mlx5dv_dr_action_create_dest_ibv_qp(rig.hash_qp);
	each[1].dest = mlx5dv_dr_action_create_dest_devx_tir(tir.object);
	each[2].dest = mlx5dv_dr_action_create_flow_counter(hits.object, 0);
	array = mlx5dv_dr_action_create_dest_array(domain, COUNT(list), list);
	assert_non_null(array);
	any->match_sz = 64;
	matcher = mlx5dv_dr_matcher_create(root, 0, 0, any);
	rule = mlx5dv_dr_rule_create(matcher, any, 1, &array);
	assert_non_null(rule);

	assert_int_equal(offer((struct shape){.length = 100}), 0);
	assert_non_null(rig_poll_rx(&rig));
	assert_null(rig_poll_rx(&rig));
	begin(0x93b);
	put(in, 0xe0, 32, hits.number);
	assert_int_equal(mlx5dv_devx_obj_query(hits.object, in, 32, out, 32), 0);
	assert_int_equal(get(out, 0x80, 64), 1);
	assert_int_equal(get(out, 0xc0, 64), 100);

	assert_int_equal(mlx5dv_dr_rule_destroy(rule), 0);
	assert_int_equal(mlx5dv_dr_matcher_destroy(matcher), 0);
	assert_int_equal(mlx5dv_dr_table_destroy(root), 0);
	assert_int_equal(mlx5dv_dr_action_destroy(array), 0);
	for (size_t i = 0; i < COUNT(each); i++)
		assert_int_equal(mlx5dv_dr_action_destroy(each[i].dest), 0);
	assert_int_equal(mlx5dv_dr_domain_destroy(domain), 0);
	free(any);
}

static void
the_lowest_index_wins_and_a_miss_goes_on(void **state)
{
	struct made last = make_table(RX, 3), first, narrow;

	(void)state;
	begin_table(RX, 2, 7);
	put(in, 0xc4, 4, 1);
	put(in, 0xe8, 24, last.number);
	first = make();
	jump_from_root(first);
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	make_tagging_entry(last, 0, ANY, 1);
	make_tagging_entry(first, 5, MATCH(IS_UDP), 2);
	narrow = make_tagging_entry(first, 4, MATCH(IS_IPV4, FROM_FLOW(7)), 3);
	make_tagging_entry(first, 6, MATCH(IS_IPV4, IS_UDP, FROM_FLOW(7)), 4);
	assert_int_equal(offer((struct shape){.transport = TCP}), 1);
	assert_int_equal(offer((struct shape){0}), 2);
	assert_int_equal(offer((struct shape){.flow = 7}), 3);
	destroy(narrow);
	assert_int_equal(offer((struct shape){.flow = 7}), 2);

	begin(0x932);
	put(in, 0xa8, 24, first.number);
	assert_int_equal(mlx5dv_devx_obj_query(first.object, in, 64, out, 64), 0);
	assert_int_equal(get(out, 0xc0, 64), UINT64_C(0x0102000700000000) | last.number);
}

static void
a_tag_and_the_registers_travel_with_the_frame(void **state)
{
	struct made first = make_table(RX, 2), second = make_table(RX, 3), rewrite;

	(void)state;
	/* Sets bits 8 to 15 of reg_c_2, and copies UDP's source port to the top of reg_c_7. */
	begin(0x940);
	put(in, 0x78, 8, 2);
	put(in, 0x80, 64, UINT64_C(0x10530808000000ab));
	put(in, 0xc0, 64, UINT64_C(0x300b001000581000));
	rewrite = make();
	begin_lone_entry(first, 0, ANY, FORWARD | REWRITE);
	put(in, ENTRY_TAG, 24, 5);
	put(in, ENTRY_REWRITE, 32, rewrite.number);
	add_table(second.number);
	make();
	make_tagging_entry(second, 0, MATCH({0x680, 32, FRAME_SOURCE_PORT(1) << 16}), 6);
	make_tagging_entry(second, 1, MATCH({0x720, 32, 0xab00}, {0x760, 32, 0}), 0);
	jump_from_root(first);
	assert_int_equal(offer((struct shape){.flow = 1}), 6);
	assert_int_equal(offer((struct shape){.flow = 2}), 5);
}

static int
modify(struct made entry, uint8_t parts)
{
	put(in, 0x30, 16, 1);
	put(in, 0xd8, 8, parts);
	return mlx5dv_devx_obj_modify(entry.object, in, sizeof(in), out, sizeof(out));
}

static void
an_entry_changes_only_in_the_parts_that_are_selected(void **state)
{
	struct made table = make_table(RX, 2), group = make_group(table, 0, 9, MATCH(IS_UDP));
	struct made entry, later;

	(void)state;
	jump_from_root(table);
	begin_entry(group, 3, MATCH(IS_UDP), DROP);
	entry = make();
	begin_entry(group, 3, MATCH(IS_UDP), FORWARD);
	put(in, ENTRY_TAG, 24, 7);
	add_tir(tir.number);
	watch_stderr();
	expect_refusal(modify(entry, 0x4) != 0, BAD_PARAMETER, "disagrees with its destinations");
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	assert_int_equal(modify(entry, 0x5), 0);
	assert_int_equal(offer((struct shape){0}), 0);
	assert_int_equal(modify(entry, 0x2), 0);
	assert_int_equal(offer((struct shape){0}), 7);
	put(in, 0x100, 32, 4);
	assert_int_equal(modify(entry, 0x2), EINVAL);
	begin_entry(group, 3, MATCH({0x80, 8, 6}), DROP);
	watch_stderr();
	expect_refusal(modify(entry, 0xf) != 0, BAD_PARAMETER, "value cannot change");

	later = make_table(RX, 3);
	begin_entry(group, 3, MATCH(IS_UDP), FORWARD);
	add_table(later.number);
	assert_int_equal(modify(entry, 0x4), 0);
	watch_stderr();
	assert_int_equal(mlx5dv_devx_obj_destroy(later.object), EBUSY);
	expect_violation("flow table");
	watch_stderr();
	assert_int_equal(mlx5dv_devx_obj_destroy(group.object), EBUSY);
	expect_violation("flow group");
	destroy(entry);
}

static void
levels_rise_unless_they_are_ignored_and_a_loop_ends(void **state)
{
	struct made table = make_table(RX, 3);
	struct mlx5dv_flow_action_attr jump = {.type = MLX5DV_FLOW_ACTION_DEST_DEVX,
					       .obj = table.object};
	int64_t dropped = counter("rx-dropped-rule");

	(void)state;
	watch_stderr();
	assert_null(root_rule(RX, 1, ANY, 1, &jump));
	assert_int_equal(errno, EINVAL);
	expect_line("from level 3 to level 3");
	jump_from_root(table);
	begin_lone_entry(table, 0, ANY, FORWARD);
	add_table(table.number);
	expect_not_created(BAD_PARAMETER, "not higher");
	put(in, ENTRY_IGNORES_LEVEL, 1, 1);
	assert_int_equal(verbs_sim_set(rig.nic, "without=ignore-flow-level"), 0);
	expect_not_created(BAD_PARAMETER, "no ignore_flow_level");
	assert_int_equal(verbs_sim_set(rig.nic, "without=none"), 0);
	make();
	watch_stderr();
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	expect_line("a loop of flow tables");
	assert_int_equal(counter("rx-dropped-rule"), dropped + 1);
}

static void
tables_and_groups_have_limits(void **state)
{
	struct made table = make_table(RX, 5), large;

	(void)state;
	begin_table(RX, 0, 7);
	expect_not_created(BAD_PARAMETER, "levels go from 1 to 254");
	begin_table(RX, 5, 23);
	expect_not_created(BAD_PARAMETER, "at most 2^22");
	begin_table(4, 5, 7);
	expect_not_created(BAD_PARAMETER, "type 0x4 are not simulated");
	begin_table(RX, 5, 7);
	put(in, 0xc4, 4, 1);
	put(in, 0xe8, 24, table.number);
	expect_not_created(BAD_PARAMETER, "a miss must lead");
	begin_table(RX, 5, 17);
	for (int i = 0; i < 16; i++)
		large = make();
	expect_not_created(NO_RESOURCES, "no table of up to 1048576 entries");
	destroy(large);
	make();
	/* The rig's own rule holds one of this size. */
	begin_table(RX, 5, 8);
	for (int i = 0; i < 255; i++)
		make();
	expect_not_created(NO_RESOURCES, "no table of up to 65536 entries");

	make_group(table, 10, 19, ANY);
	begin_group(table, 19, 20, ANY);
	expect_not_created(BAD_PARAMETER, "another group has");
	begin_group(table, 0, 10, ANY);
	expect_not_created(BAD_PARAMETER, "another group has");
	begin_group(table, 20, 128, ANY);
	expect_not_created(BAD_PARAMETER, "no indexes from 20 to 128");
	begin_group(table, 0, 9, MATCH(IS_UDP));
	put(in, 0x1f8, 8, 2);
	expect_not_created(BAD_PARAMETER, "its criteria leave out");
	begin_group(table, 0, 9, MATCH({0x780, 32, 0}));
	expect_not_created(BAD_PARAMETER, "bit 0x780 is not simulated");
	assert_int_equal(verbs_sim_set(rig.nic, "without=flow-tables"), 0);
	begin_table(RX, 5, 7);
	expect_not_created(BAD_OPCODE, "may not make flow tables");
}

static void
an_entry_must_fit_its_group(void **state)
{
	struct made table = make_table(RX, 5), other = make_table(RX, 5);
	struct made group = make_group(table, 10, 19, MATCH(IS_UDP, TO_PORT(0)));

	(void)state;
	begin_entry(group, 10, MATCH(IS_UDP, TO_PORT(1)), DROP);
	make();
	begin_entry(group, 11, MATCH(IS_UDP, TO_PORT(1)), DROP);
	expect_not_created(BAD_PARAMETER, "has the same value");
	begin_entry(group, 10, MATCH(IS_UDP, TO_PORT(2)), DROP);
	expect_not_created(BAD_STATE, "index 10 is in use");
	put(in, 0x100, 32, 20);
	expect_not_created(BAD_PARAMETER, "its group has 10 to 19");
	put(in, 0xa8, 24, other.number);
	expect_not_created(BAD_RESOURCE, "in another table");
	begin_entry(group, 11, MATCH(IS_UDP, IS_IPV4), DROP);
	expect_not_created(BAD_PARAMETER, "outside its group's mask");
	begin_entry(group, 11, MATCH({0x80, 8, 6}, TO_PORT(2)), DROP);
	expect_not_created(BAD_PARAMETER, "fields of UDP");
	begin_lone_entry(table, 0, MATCH(FROM_FLOW(1)), DROP);
	expect_not_created(BAD_PARAMETER, "their version of IP");
}

static void
actions_must_suit_each_other_and_their_table(void **state)
{
	static const struct {
		int direction;
		uint16_t action;
		const char *text;
	} flaws[] = {
		{RX, 0, "just one of forward, allow and drop"},
		{RX, ALLOW | DROP, "just one of forward, allow and drop"},
		{RX, FORWARD, "disagrees"},
		{RX, DROP | COUNTS, "disagrees"},
		{RX, DROP | POP, "edits a packet that it drops"},
		{RX, ALLOW | POP_2, "but no first"},
		{RX, ALLOW | DECAP, "without decap_en"},
		{RX, ALLOW | PUSH, "pushing a VLAN tag is not for receiving"},
		{TX, ALLOW | POP, "popping a VLAN tag is not for sending"},
		{TX, ALLOW | PUSH, "not the type of a VLAN tag"},
		{TX, ALLOW | 0x2000, "action 0x2000 is not simulated"},
	};
	struct made high = make_table(RX, 65), sending = make_table(TX, 70);
	struct made groups[] = {make_group(make_table(RX, 64), 0, 0, ANY),
				make_group(sending, 0, 0, ANY)};

	(void)state;
	for (size_t i = 0; i < COUNT(flaws); i++) {
		begin_entry(groups[flaws[i].direction], 0, ANY, flaws[i].action);
		expect_not_created(BAD_PARAMETER, flaws[i].text);
	}
	begin_entry(groups[TX], 0, ANY, FORWARD);
	add_tir(tir.number);
	expect_not_created(BAD_PARAMETER, "a TIR is not for sending");
	begin_entry(groups[RX], 0, ANY, FORWARD);
	add_table(sending.number);
	expect_not_created(BAD_PARAMETER, "a table for sending");
	begin_entry(groups[RX], 0, ANY, FORWARD);
	add_table(high.number);
	add_tir(tir.number);
	expect_not_created(BAD_PARAMETER, "below level 64");
	add_tir(tir.number);
	expect_not_created(BAD_PARAMETER, "one TIR twice");
	add_counter(77);
	expect_not_created(BAD_RESOURCE, "no flow counter 0x4d");
}

static void
an_anchor_leads_back_into_the_root(void **state)
{
	struct mlx5dv_steering_anchor_attr wish = {.ft_type = MLX5DV_FLOW_TABLE_TYPE_NIC_RX,
						   .priority = 3};
	struct mlx5dv_steering_anchor *anchor = mlx5dv_create_steering_anchor(rig.context, &wish);
	struct mlx5dv_flow_action_attr drop = {.type = MLX5DV_FLOW_ACTION_DROP};
	struct made table = make_table(RX, 40), entry;

	(void)state;
	assert_non_null(anchor);
	jump_from_root(table);
	begin_lone_entry(table, 0, ANY, FORWARD);
	put(in, ENTRY_TAG, 24, 9);
	add_table(anchor->id);
	expect_not_created(BAD_PARAMETER, "to level 1");
	put(in, ENTRY_IGNORES_LEVEL, 1, 1);
	entry = make();
	assert_non_null(root_rule(RX, 2, ANY, 1, &drop));
	assert_non_null(root_rule(RX, 3, MATCH(IS_UDP), 1, &drop));
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	assert_int_equal(offer((struct shape){.transport = TCP}), 9);
	destroy(entry);
	assert_int_equal(mlx5dv_destroy_steering_anchor(anchor), 0);

	wish.ft_type = MLX5DV_FLOW_TABLE_TYPE_NIC_TX;
	assert_null(mlx5dv_create_steering_anchor(rig.context, &wish));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(verbs_sim_set(rig.nic, "without=steering-anchor"), 0);
	assert_null(mlx5dv_create_steering_anchor(rig.context, &wish));
	assert_int_equal(errno, EPROTONOSUPPORT);
}

static void
commands_are_counted_and_fail_by_name(void **state)
{
	struct mlx5dv_flow_action_attr drop = {.type = MLX5DV_FLOW_ACTION_DROP};
	int64_t before = counter("firmware-commands");

	(void)state;
	assert_int_equal(
		verbs_sim_fault(rig.nic, "call-error,errno=ENOMEM,command=SET_FLOW_TABLE_ENTRY"),
		0);
	begin_lone_entry(make_table(RX, 2), 0, ANY, DROP);
	assert_null(create());
	assert_int_equal(errno, ENOMEM);
	destroy(make());
	assert_int_equal(counter("firmware-commands"), before + 4);
	/* The first rule of a priority needs a table, a link to it and a group. */
	assert_non_null(root_rule(RX, 0, MATCH(IS_UDP), 1, &drop));
	assert_int_equal(counter("firmware-commands"), before + 8);
	assert_non_null(root_rule(RX, 0, MATCH({0x80, 8, 6}), 1, &drop));
	assert_int_equal(counter("firmware-commands"), before + 9);
}

static void
a_large_table_keeps_every_entry_apart(void **state)
{
	enum {
		ENTRIES = 20000
	};
	struct mlx5dv_devx_obj **entries = calloc(ENTRIES, sizeof(void *));
	struct made table, group;

	(void)state;
	begin_table(RX, 2, 20);
	table = make();
	group = make_group(table, 0, (1U << 20) - 1, MATCH(IS_IPV4, FROM_FLOW(0)));
	jump_from_root(table);
	for (uint32_t i = 0; i < ENTRIES; i++) {
		begin_entry(group, i * 17, MATCH(IS_IPV4, FROM_FLOW(i)), FORWARD);
		put(in, ENTRY_TAG, 24, i);
		add_tir(tir.number);
		entries[i] = create();
		assert_non_null(entries[i]);
	}
	for (uint32_t i = 0; i < ENTRIES; i += 2)
		assert_int_equal(mlx5dv_devx_obj_destroy(entries[i]), 0);
	for (uint32_t i = 0; i < ENTRIES; i += 59)
		assert_int_equal(offer((struct shape){.flow = i}), i % 2 != 0 ? i : NOT_DELIVERED);
	for (uint32_t i = 1; i < ENTRIES; i += 2)
		assert_int_equal(mlx5dv_devx_obj_destroy(entries[i]), 0);
	free(entries);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, steering_set_up, steering_tear_down)
	const struct CMUnitTest tests[] = {
		TEST(libmlx5_makes_a_table_with_several_destinations),
		TEST(the_lowest_index_wins_and_a_miss_goes_on),
		TEST(a_tag_and_the_registers_travel_with_the_frame),
		TEST(an_entry_changes_only_in_the_parts_that_are_selected),
		TEST(levels_rise_unless_they_are_ignored_and_a_loop_ends),
		TEST(tables_and_groups_have_limits),
		TEST(an_entry_must_fit_its_group),
		TEST(actions_must_suit_each_other_and_their_table),
		TEST(an_anchor_leads_back_into_the_root),
		TEST(commands_are_counted_and_fail_by_name),
		TEST(a_large_table_keeps_every_entry_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
