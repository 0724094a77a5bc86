/* SPDX-License-Identifier: BSD-3-Clause */

/* What stays with a frame from one group to the next: its flow tag, and the card's registers. */

#include "rules.h"

#define FIRST_MARK 0xabcdef
#define SECOND_MARK 0x123456
#define REGISTER_VALUE 0x89abcdefU

static void
require_mark(struct shape shape, uint32_t mark)
{
	struct rte_mbuf *packet;

	rig_send(shape, 1);
	packet = rig_expect(&shape, NULL);
	REQUIRE(observed(FLOW_TAG_PERSISTS, (packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0),
		"a frame has lost the mark 0x%x of an earlier group", mark);
	REQUIRE(observed(FLOW_TAG_PERSISTS, packet->hash.fdir.hi == mark),
		"a frame has the mark 0x%x, and should have 0x%x", packet->hash.fdir.hi, mark);
	rte_pktmbuf_free(packet);
}

static void
mark_across_groups(void)
{
	rules_open();
	rig_rule(NULL, ACTIONS(MARKED(FIRST_MARK), JUMP_TO(1)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(JUMP_TO(2)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(MARKED(SECOND_MARK), JUMP_TO(2)));
	rules_ingress(2, 0, NULL, ACTIONS(TO_QUEUE(0)));
	require_mark((struct shape){0}, FIRST_MARK);
	require_mark((struct shape){.transport = TCP}, SECOND_MARK);
}

/* UDP has the register set in the root, TCP in a table, and ICMP, which comes last, nowhere. */
static void
try_register(struct rte_flow_action set, struct rte_flow_item is_set,
	     const struct rte_flow_item *is_zero)
{
	struct rte_flow_error error;

	rules_ingress(0, 0, ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(set, JUMP_TO(1)));
	rules_ingress(0, 1, NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(set, JUMP_TO(2)));
	rules_ingress(1, 1, NULL, ACTIONS(JUMP_TO(2)));
	rules_ingress(2, 0, ITEMS(is_set), ACTIONS(TO_QUEUE(1)));
	rules_ingress(2, 1, is_zero, ACTIONS(TO_QUEUE(2)));
	rules_require_queue(REGISTERS_PERSIST, (struct shape){0}, 1);
	rules_require_queue(REGISTERS_PERSIST, (struct shape){.transport = TCP}, 1);
	rules_require_queue(REGISTERS_START_AT_ZERO, (struct shape){.transport = ICMP}, 2);
	MUST(rte_flow_flush(rig.receiver->id, &error));
}

/* No item matches the absence of a mark. */
static void
mark_register(void)
{
	const struct rte_flow_item_mark mark = {.id = FIRST_MARK};

	rules_open();
	try_register(MARKED(FIRST_MARK), ITEM(MARK, &mark, NULL), NULL);
}

static void
meta_register(void)
{
	const struct rte_flow_action_set_meta set = {.data = REGISTER_VALUE, .mask = UINT32_MAX};
	const struct rte_flow_item_meta value = {.data = REGISTER_VALUE};
	const struct rte_flow_item_meta zero = {0};

	rules_open();
	try_register(ACTION(SET_META, &set), ITEM(META, &value, NULL),
		     ITEMS(ITEM(META, &zero, NULL)));
}

static bool
has_tag(uint8_t index)
{
	const struct rte_flow_attr place = {.group = 1, .ingress = 1};
	const struct rte_flow_item_tag tag = {.index = index};
	struct rte_flow_error error;

	return rte_flow_validate(rig.receiver->id, &place, ITEMS(ITEM(TAG, &tag, NULL)),
				 ACTIONS(TO_QUEUE(0)), &error) == 0;
}

/* The first is always tried, so that a card without any gives the driver's refusal. */
static void
tag_registers(void)
{
	uint8_t index = 0;

	rules_open();
	do {
		const struct rte_flow_action_set_tag set = {
			.data = REGISTER_VALUE, .mask = UINT32_MAX, .index = index};
		const struct rte_flow_item_tag value = {.data = REGISTER_VALUE, .index = index};
		const struct rte_flow_item_tag zero = {.index = index};

		try_register(ACTION(SET_TAG, &set), ITEM(TAG, &value, NULL),
			     ITEMS(ITEM(TAG, &zero, NULL)));
		index++;
	} while (has_tag(index));
	check_note("tags 0 to %d", index - 1);
}

const struct check metadata_checks[] = {
	{"mark-across-groups", mark_across_groups},
	{"mark-register", mark_register},
	{"meta-register", meta_register},
	{"tag-registers", tag_registers},
	{0},
};
