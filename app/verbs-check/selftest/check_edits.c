/* SPDX-License-Identifier: BSD-3-Clause */

/* Rules that rewrite a frame's headers, and that match, pop and push its VLAN tags. */

#include <rte_ip.h>

#include "rules.h"

#define INNER_TCI 0x2005
#define OUTER_TCI 0x6007

/* IPv4 takes the first four bytes of an address. Both kinds stay in the ranges for benchmarks. */
static const struct frame_tuple new_ipv4 = {
	.source = {198, 18, 7, 8},
	.destination = {198, 19, 9, 10},
	.source_port = 2222,
	.destination_port = 3333,
};

static const struct frame_tuple new_ipv6 = {
	.source = {0x20, 0x01, 0, 2, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
	.destination = {0x20, 0x01, 0, 2, 0, 0, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20},
	.source_port = 2222,
	.destination_port = 3333,
};

static struct frame
after_a_hop(struct frame frame)
{
	struct rte_ipv4_hdr ip;

	memcpy(&ip, &frame.bytes[RTE_ETHER_HDR_LEN], sizeof(ip));
	ip.time_to_live--;
	ip.hdr_checksum = 0;
	ip.hdr_checksum = rte_ipv4_cksum(&ip);
	memcpy(&frame.bytes[RTE_ETHER_HDR_LEN], &ip, sizeof(ip));
	return frame;
}

/* The settings of each of these actions are just the field, as on the wire. */
static void
try_rewriting(enum assumption assumption, uint32_t group)
{
	const rte_be16_t source_port = rte_cpu_to_be_16(new_ipv4.source_port);
	const rte_be16_t destination_port = rte_cpu_to_be_16(new_ipv4.destination_port);
	const struct rte_flow_action set_source = ACTION(SET_TP_SRC, &source_port);
	const struct rte_flow_action set_destination = ACTION(SET_TP_DST, &destination_port);
	struct shape shape = {.network = IPV6, .transport = TCP};
	struct frame sent;

	rules_ingress(group, 0, ITEMS(ANY(IPV4), ANY(UDP)),
		      ACTIONS(ACTION(SET_IPV4_SRC, new_ipv4.source),
			      ACTION(SET_IPV4_DST, new_ipv4.destination), set_source,
			      set_destination, ACTION(DEC_TTL, NULL), TO_QUEUE(1)));
	rules_require_frame(assumption, rules_frame((struct shape){0}),
			    after_a_hop(rules_frame((struct shape){.tuple = &new_ipv4})), 1);

	rules_ingress(group, 0, ITEMS(ANY(IPV6), ANY(TCP)),
		      ACTIONS(ACTION(SET_IPV6_SRC, new_ipv6.source),
			      ACTION(SET_IPV6_DST, new_ipv6.destination), set_source,
			      set_destination, TO_QUEUE(2)));
	sent = rules_frame(shape);
	shape.tuple = &new_ipv6;
	rules_require_frame(assumption, sent, rules_frame(shape), 2);
}

static void
table_rewrite(void)
{
	const uint16_t port = new_ipv4.destination_port;

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	try_rewriting(TABLES_REWRITE, 1);

	rules_ingress(
		1, 0, ITEMS(ANY(IPV6), ANY(UDP)),
		ACTIONS(ACTION(SET_TP_DST, &(rte_be16_t){rte_cpu_to_be_16(port)}), JUMP_TO(2)));
	rules_ingress(2, 0, ITEMS(ANY(IPV6), TO_UDP_PORT(port)), ACTIONS(TO_QUEUE(3)));
	rig_send((struct shape){.network = IPV6}, 1);
	rte_pktmbuf_free(rules_receive(NEXT_TABLE_SEES_EDITS, 3));
}

static void
verbs_rewrite(void)
{
	rules_open_through_verbs((struct setup){.rx_queues = RULES_QUEUES});
	try_rewriting(VERBS_RULES_EDIT, 0);
}

static void
verbs_egress(void)
{
	const rte_be16_t port = rte_cpu_to_be_16(new_ipv4.destination_port);
	struct frame_tuple before = new_ipv4;

	rules_open_through_verbs((struct setup){.outbound = true});
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	rules_egress(0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(ACTION(DROP, NULL)));
	rules_require_drop(VERBS_RULES_SEE_EGRESS, (struct shape){.transport = TCP});
	rules_require_queue(VERBS_RULES_SEE_EGRESS, (struct shape){0}, 0);

	rules_egress(0, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(ACTION(SET_TP_DST, &port)));
	before.destination_port = FRAME_DESTINATION_PORT;
	rules_require_frame(VERBS_RULES_SEE_EGRESS, rules_frame((struct shape){.tuple = &before}),
			    rules_frame((struct shape){.tuple = &new_ipv4}), 0);
}

static void
field_copy(void)
{
	const struct rte_flow_action_modify_field copy = {
		.operation = RTE_FLOW_MODIFY_SET,
		.dst.field = RTE_FLOW_FIELD_IPV4_DST,
		.src.field = RTE_FLOW_FIELD_IPV4_SRC,
		.width = 32,
	};
	struct frame_tuple copied = new_ipv4;

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4)), ACTIONS(ACTION(MODIFY_FIELD, &copy), TO_QUEUE(1)));
	memcpy(copied.destination, copied.source, sizeof(copied.destination));
	rules_require_frame(FIELDS_ARE_COPIED, rules_frame((struct shape){.tuple = &new_ipv4}),
			    rules_frame((struct shape){.tuple = &copied}), 1);
}

static struct frame
with_one_tag(void)
{
	return rules_frame((struct shape){.vlan = INNER_TCI, .length = RIG_DEFAULT_LENGTH + 4});
}

static struct frame
with_two_tags(void)
{
	return rules_tagged(with_one_tag(), RTE_ETHER_TYPE_QINQ, OUTER_TCI);
}

static void
second_tag(void)
{
	const struct rte_flow_item_vlan tag = {.hdr.vlan_tci = RTE_BE16(INNER_TCI)};
	const struct rte_flow_item_vlan mask = {.hdr.vlan_tci = UINT16_MAX};
	struct frame swapped;

	rules_open();
	rules_ingress(0, 0, ITEMS(ANY(VLAN), ITEM(VLAN, &tag, &mask)), ACTIONS(TO_QUEUE(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(2)));
	swapped = rules_tagged(rules_frame((struct shape){.vlan = OUTER_TCI}), RTE_ETHER_TYPE_QINQ,
			       INNER_TCI);
	rules_require_frame(SECOND_TAG_MATCHES, with_two_tags(), with_two_tags(), 1);
	rules_require_frame(SECOND_TAG_MATCHES, swapped, swapped, 2);
	rules_require_frame(SECOND_TAG_MATCHES, with_one_tag(), with_one_tag(), 2);
}

static void
vlan_pop(void)
{
	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, NULL, ACTIONS(ACTION(OF_POP_VLAN, NULL), TO_QUEUE(1)));
	rules_require_frame(TAGS_ARE_POPPED, with_one_tag(), rules_frame((struct shape){0}), 1);
	rules_require_frame(TAGS_ARE_POPPED, with_two_tags(), with_one_tag(), 1);
}

/* In group 0 the root leads to a table of its own for that. */
static void
root_vlan_pop(void)
{
	rules_open();
	rig_rule(ITEMS(ANY(VLAN)), ACTIONS(ACTION(OF_POP_VLAN, NULL), TO_QUEUE(1)));
	rules_require_frame(ROOT_LEADS_TO_TABLE, with_one_tag(), rules_frame((struct shape){0}), 1);
}

static void
vlan_pop_two(void)
{
	const struct rte_flow_action pop = ACTION(OF_POP_VLAN, NULL);

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, NULL, ACTIONS(pop, pop, TO_QUEUE(1)));
	rules_require_frame(TAGS_ARE_POPPED, with_two_tags(), rules_frame((struct shape){0}), 1);
}

/* The settings of each of these actions are just the field too. */
#define PUSH(type, tci)                                                                            \
	ACTION(OF_PUSH_VLAN, &(rte_be16_t){RTE_BE16(type)}),                                       \
		ACTION(OF_SET_VLAN_VID, &(rte_be16_t){RTE_BE16((tci)&RTE_ETHER_MAX_VLAN_ID)}),     \
		ACTION(OF_SET_VLAN_PCP, &(uint8_t){(tci) >> 13})

static void
vlan_push(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(JUMP_TO(1)));
	rules_egress(1, NULL, ACTIONS(PUSH(RTE_ETHER_TYPE_VLAN, INNER_TCI)));
	rules_require_frame(TAGS_ARE_PUSHED, rules_frame((struct shape){0}), with_one_tag(), 0);
}

static void
root_vlan_push(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(PUSH(RTE_ETHER_TYPE_VLAN, INNER_TCI)));
	rules_require_frame(EGRESS_TABLES_WORK, rules_frame((struct shape){0}), with_one_tag(), 0);
}

static void
vlan_push_two(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(JUMP_TO(1)));
	rules_egress(1, NULL,
		     ACTIONS(PUSH(RTE_ETHER_TYPE_VLAN, INNER_TCI),
			     PUSH(RTE_ETHER_TYPE_QINQ, OUTER_TCI)));
	rules_require_frame(SECOND_PUSH_IS_OUTER, rules_frame((struct shape){0}), with_two_tags(),
			    0);
}

const struct check edit_checks[] = {
	{"table-rewrite", table_rewrite}, {"verbs-rewrite", verbs_rewrite},
	{"verbs-egress", verbs_egress},	  {"field-copy", field_copy},
	{"second-tag", second_tag},	  {"vlan-pop", vlan_pop},
	{"root-vlan-pop", root_vlan_pop}, {"root-vlan-push", root_vlan_push},
	{"vlan-pop-two", vlan_pop_two},	  {"vlan-push", vlan_push},
	{"vlan-push-two", vlan_push_two}, {0},
};
