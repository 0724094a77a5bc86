/* SPDX-License-Identifier: BSD-3-Clause */

/* A refusal points at its cause and says why, and what would work instead. */

#include "rig_flow.h"

#define ANY PATTERN(ITEM(ETH))
#define VXLAN_ITEMS ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)
#define PUSH WITH(OF_PUSH_VLAN, of_push_vlan, RTE_BE16(RTE_ETHER_TYPE_VLAN))
#define SET_VID WITH(OF_SET_VLAN_VID, of_set_vlan_vid, RTE_BE16(5))
#define SET_IPV4 WITH(SET_IPV4_DST, set_ipv4, 1)
#define SET_IPV6 ((struct rte_flow_action){RTE_FLOW_ACTION_TYPE_SET_IPV6_DST, (uint32_t[4]){0}})
#define MODIFY(...) WITH(MODIFY_FIELD, modify_field, __VA_ARGS__)
#define ENCAP(...) WITH(VXLAN_ENCAP, vxlan_encap, (struct rte_flow_item *)PATTERN(__VA_ARGS__))
#define VXLAN_ENCAP ENCAP(ITEM(ETH), VXLAN_ITEMS)

struct bad_pattern {
	const struct rte_flow_item *pattern;
	size_t culprit;
	const char *message;
};

struct bad_actions {
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *actions;
	size_t culprit;
	const char *message;
};

static void
assert_says(const char *text)
{
	if (strstr(flow_error.message, text) == NULL)
		fail_msg("\"%s\" lacks \"%s\"", flow_error.message, text);
}

static void
assert_pattern_refused(const struct bad_pattern *bad)
{
	assert_null(try_rule(0, bad->pattern, ACTIONS(QUEUE(0))));
	assert_says(bad->message);
	assert_ptr_equal(flow_error.cause, &bad->pattern[bad->culprit]);
}

static void
assert_actions_refused(struct rte_flow_attr attributes, const struct bad_actions *bad)
{
	assert_null(try_rule_at(attributes, bad->pattern, bad->actions));
	assert_says(bad->message);
	assert_ptr_equal(flow_error.cause, &bad->actions[bad->culprit]);
}

static void
a_pattern_that_no_engine_takes_is_refused_at_its_item(void **state __rte_unused)
{
	static const char *const engines[] = {"steering=devx", "steering=verbs"};
	const struct rte_flow_item_udp from = {.hdr.dst_port = 1};
	const struct rte_flow_item_udp to = {.hdr.dst_port = 9};
	const struct bad_pattern cases[] = {
		{PATTERN(ITEM(ETH), ITEM(IPV4), ITEM(SCTP)), 2, "the items are"},
		{PATTERN(ITEM(ETH), ITEM(TCP)), 1, "tcp follows ipv4 or ipv6"},
		{PATTERN(ITEM(IPV6), ITEM(ICMP)), 1, "icmp follows ipv4"},
		{PATTERN(ITEM(IPV4), ITEM(GRE_KEY)), 1, "gre_key follows gre"},
		{PATTERN(ITEM(ETH), ITEM(MPLS), ITEM(IPV4)), 2, "cannot be here"},
		{PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(0x0806), 0xffff), ITEM(IPV4)), 1,
		 "another EtherType"},
		{PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(0x0800), 0xffff), ITEM(VLAN)), 1,
		 "rules a tag out"},
		{PATTERN(FIELD(IPV4, ipv4, hdr.packet_id, 1, 0xffff)), 0, "only the addresses"},
		{PATTERN(FIELD(IPV4, ipv4, hdr.fragment_offset, RTE_BE16(0x2000),
			       RTE_BE16(0x3fff))),
		 0, "only whether a packet is a fragment"},
		{PATTERN(FIELD(IPV4, ipv4, hdr.next_proto_id, 6, 0xff), ITEM(UDP)), 1,
		 "another protocol"},
		{PATTERN(FIELD(IPV6, ipv6, hdr.proto, 43, 0xff)), 0, "after the extension headers"},
		{PATTERN(ITEM(IPV4), FIELD(TCP, tcp, hdr.rx_win, 2, 2)), 1,
		 "only the ports and the flags"},
		{PATTERN(ITEM(IPV4), {RTE_FLOW_ITEM_TYPE_UDP, &from, &to, NULL}), 1, "ranges"},
		{PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, RTE_BE16(6081), 0xffff),
			 ITEM(VXLAN)),
		 2, "no other tunnel's"},
		{PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, 1, 0xffff), ITEM(GTP)), 2,
		 "port 2152"},
		{PATTERN(ITEM(IPV4), ITEM(GRE), ITEM(IPV4), ITEM(GRE)), 3, "only one tunnel"},
		{PATTERN(ITEM(TAG)), 0, "needs a spec"},
	};

	EACH(const char *, engine, engines) {
		open_port(&(struct setup){.args = *engine});
		EACH(struct bad_pattern, bad, cases) {
			assert_pattern_refused(bad);
			assert_null(strstr(flow_error.message, "steering=devx"));
		}
		close_port();
	}
}

static void
what_only_devx_can_match_is_refused_by_verbs_with_that_advice(void **state __rte_unused)
{
	const struct bad_pattern cases[] = {
		{PATTERN(FIELD(ETH, eth, has_vlan, 0, 1)), 0, "by its ID or priority"},
		{PATTERN(FIELD(ETH, eth, has_vlan, 1, 1), ITEM(IPV4)), 0, "by its ID or priority"},
		{PATTERN(ITEM(ETH), ITEM(VLAN)), 1, "by its ID or priority"},
		{PATTERN(FIELD(VLAN, vlan, hdr.vlan_tci, 1, 1), ITEM(VLAN)), 1, "second tag"},
		{PATTERN(FIELD(IPV4, ipv4, hdr.time_to_live, 1, 0xff)), 0, "TTL"},
		{PATTERN(FIELD(IPV6, ipv6, hdr.proto, 44, 0xff)), 0, "fragments"},
		{PATTERN(ITEM(IPV4), FIELD(TCP, tcp, hdr.tcp_flags, 2, 2)), 1, "flags"},
		{PATTERN(ITEM(IPV4), FIELD(ICMP, icmp, hdr.icmp_type, 8, 0xff)), 1,
		 "none of its fields"},
		{PATTERN(ITEM(IPV4), FIELD(ESP, esp, hdr.spi, 1, 1)), 1, "SPI"},
		{PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, 1, 0xffff), ITEM(VXLAN)), 2,
		 "port 4789"},
		{PATTERN(ITEM(IPV4), ITEM(UDP), FIELD(GTP, gtp, teid, 1, 1)), 2,
		 "a tunnel's fields"},
		{PATTERN(FIELD(META, meta, data, 1, 1)), 0, "registers"},
	};
	const struct bad_actions actions[] = {
		{ANY, ACTIONS(MARK(1), JUMP(1)), 1, "only group 0"},
		{ANY, ACTIONS(ACTION(SEND_TO_KERNEL)), 0, "to the kernel"},
		{ANY, ACTIONS(ACTION(OF_POP_VLAN), QUEUE(0)), 0, "pop"},
	};

	open_port(&(struct setup){.args = "steering=verbs"});
	EACH(struct bad_pattern, bad, cases) {
		assert_pattern_refused(bad);
		assert_says("this works with steering=devx");
	}
	EACH(struct bad_actions, bad, actions) {
		assert_actions_refused(ingress(0, 0), bad);
		assert_says("this works with steering=devx");
	}
	close_port();

	open_port(&(struct setup){0});
	EACH(struct bad_pattern, bad, cases)
		ok(rte_flow_destroy(port, rule(0, bad->pattern, ACTIONS(QUEUE(0))), &flow_error));
	EACH(struct bad_actions, bad, actions)
		ok(rte_flow_destroy(port, rule(0, bad->pattern, bad->actions), &flow_error));
}

static void
bad_ingress_actions_are_refused_at_their_cause(void **state __rte_unused)
{
	static const uint16_t queue;
	uint8_t header[64] = {0};
	const struct bad_actions cases[] = {
		{ANY, ACTIONS(QUEUE(1)), 0, "no such Rx queue"},
		{ANY, ACTIONS(QUEUE(0), ACTION(DROP)), 1, "just one of"},
		{ANY, ACTIONS(MARK(1)), 1, "say where the frames go"},
		{ANY, ACTIONS(MARK(0xfffffe), QUEUE(0)), 0, "0xfffffd"},
		{ANY, ACTIONS(MARK(1), ACTION(FLAG), QUEUE(0)), 1, "one mark or flag"},
		{ANY, ACTIONS(ACTION(PASSTHRU)), 0, "the actions are"},
		{ANY, ACTIONS(ACTION(QUEUE)), 0, "needs a configuration"},
		{ANY, ACTIONS(WITH(RSS, rss, .queue_num = 0)), 0, "at least one queue"},
		{ANY, ACTIONS(WITH(RSS, rss, .level = 2, .queue_num = 1, .queue = &queue)), 0,
		 "has a tunnel"},
		{ANY,
		 ACTIONS(WITH(RSS, rss, .types = RTE_ETH_RSS_SCTP, .queue_num = 1,
			      .queue = &queue)),
		 0, "can be hashed"},
		{ANY,
		 ACTIONS(WITH(RSS, rss, .func = RTE_ETH_HASH_FUNCTION_SIMPLE_XOR, .queue_num = 1,
			      .queue = &queue)),
		 0, "Toeplitz"},
		{ANY, ACTIONS(JUMP(0)), 0, "higher group"},
		{ANY, ACTIONS(ACTION(COUNT), ACTION(COUNT), QUEUE(0)), 1, "one counter"},
		{ANY, ACTIONS(WITH(AGE, age, .timeout = 0), QUEUE(0)), 0, "timeout"},
		{ANY, ACTIONS({RTE_FLOW_ACTION_TYPE_INDIRECT, header}, QUEUE(0)), 0,
		 "no such indirect"},
		{ANY, ACTIONS(SET_IPV4, QUEUE(0)), 0, "must have the header"},
		{PATTERN(ITEM(IPV4)), ACTIONS(WITH(SET_TP_DST, set_tp, 1), QUEUE(0)), 0,
		 "must have the header"},
		{PATTERN(ITEM(IPV4)), ACTIONS(WITH(SET_IPV4_DSCP, set_dscp, 64), QUEUE(0)), 0,
		 "0 to 63"},
		{PATTERN(ITEM(IPV6)),
		 ACTIONS(SET_IPV6, SET_IPV6, SET_IPV6, SET_IPV6, SET_IPV6, QUEUE(0)), 4,
		 "so much in one rule"},
		{ANY, ACTIONS(WITH(SET_TAG, set_tag, .mask = 1, .index = 6), QUEUE(0)), 0,
		 "0 to 5"},
		{PATTERN(ITEM(IPV6), ITEM(ICMP6)), ACTIONS(SET_IPV6, QUEUE(0)), 0,
		 "ICMPv6's checksum"},
		{ANY, ACTIONS(SET_VID, QUEUE(0)), 0, "must have the tag"},
		{PATTERN(ITEM(VLAN)), ACTIONS(SET_VID, ACTION(OF_POP_VLAN), QUEUE(0)), 1,
		 "in that order"},
		{PATTERN(ITEM(VLAN)), ACTIONS(WITH(OF_SET_VLAN_PCP, of_set_vlan_pcp, 1), QUEUE(0)),
		 0, "of_push_vlan first"},
		{ANY, ACTIONS(PUSH, QUEUE(0)), 0, "in this direction"},
		{ANY, ACTIONS(ACTION(VXLAN_DECAP), QUEUE(0)), 0, "must have the tunnel"},
		{PATTERN(VXLAN_ITEMS), ACTIONS(SET_IPV4, ACTION(VXLAN_DECAP), QUEUE(0)), 1,
		 "decapsulate first"},
		{PATTERN(VXLAN_ITEMS), ACTIONS(ACTION(VXLAN_DECAP), SET_IPV4, QUEUE(0)), 1,
		 "inside the tunnel"},
		{PATTERN(ITEM(IPV4), ITEM(GRE), ITEM(IPV4)), ACTIONS(ACTION(NVGRE_DECAP), QUEUE(0)),
		 0, "no Ethernet header inside"},
		{ANY,
		 ACTIONS(MODIFY(.dst.field = RTE_FLOW_FIELD_IPV6_DSCP,
				.src.field = RTE_FLOW_FIELD_VALUE, .width = 6),
			 QUEUE(0)),
		 0, "must say which"},
		{ANY, ACTIONS(VXLAN_ENCAP, QUEUE(0)), 0, "only in egress rules"},
		{ANY, ACTIONS(WITH(RAW_DECAP, raw_decap, .size = 14), QUEUE(0)), 0,
		 "a whole tunnel"},
		{ANY,
		 ACTIONS(ACTION(RAW_DECAP), WITH(RAW_ENCAP, raw_encap, .data = header, .size = 50),
			 QUEUE(0)),
		 1, "14 or 18"},
		{ANY, ACTIONS(MODIFY(.dst.field = RTE_FLOW_FIELD_VXLAN_VNI, .width = 24), QUEUE(0)),
		 0, "the fields are"},
		{ANY,
		 ACTIONS(MODIFY(.dst = {.field = RTE_FLOW_FIELD_MAC_DST, .offset = 41}, .width = 8),
			 QUEUE(0)),
		 0, "bits of the field"},
		{ANY,
		 ACTIONS(MODIFY(.operation = RTE_FLOW_MODIFY_ADD,
				.dst.field = RTE_FLOW_FIELD_IPV4_SRC,
				.src.field = RTE_FLOW_FIELD_VALUE, .width = 32),
			 QUEUE(0)),
		 0, "adds only"},
		{ANY,
		 ACTIONS(MODIFY(.operation = RTE_FLOW_MODIFY_ADD, .dst.field = RTE_FLOW_FIELD_META,
				.src.field = RTE_FLOW_FIELD_VALUE, .width = 32),
			 QUEUE(0)),
		 0, "adds only"},
	};

	open_port(&(struct setup){0});
	EACH(struct bad_actions, bad, cases)
		assert_actions_refused(ingress(0, 0), bad);
}

static void
bad_egress_actions_are_refused_at_their_cause(void **state __rte_unused)
{
	uint8_t header[300] = {0};
	uint8_t fragment[50] = {[12] = 0x08, [14] = 0x45, [20] = 0x20, [23] = IPPROTO_UDP};
	uint8_t cut_short[58] = {[12] = 0x86, 0xdd, 0x60, [20] = IPPROTO_ROUTING};
	const struct bad_actions cases[] = {
		{ANY, ACTIONS(QUEUE(0)), 0, "for ingress rules"},
		{ANY, ACTIONS(MARK(1)), 0, "for ingress rules"},
		{PATTERN(VXLAN_ITEMS), ACTIONS(ACTION(VXLAN_DECAP)), 0, "only in ingress rules"},
		{PATTERN(ITEM(IPV4)), ACTIONS(VXLAN_ENCAP, SET_IPV4), 1, "in that order"},
		{ANY, ACTIONS(VXLAN_ENCAP, PUSH), 1, "in that order"},
		{ANY, ACTIONS(VXLAN_ENCAP, VXLAN_ENCAP), 1, "one tunnel"},
		{ANY, ACTIONS(PUSH, PUSH, PUSH), 2, "at most two"},
		{ANY, ACTIONS(WITH(OF_PUSH_VLAN, of_push_vlan, 1)), 0, "0x8100 or 0x88a8"},
		{ANY, ACTIONS(ENCAP(ITEM(ETH), ITEM(UDP), ITEM(VXLAN))), 0, "the definition is"},
		{ANY, ACTIONS(WITH(RAW_ENCAP, raw_encap, .data = header, .size = 50)), 0,
		 "Ethernet and IP"},
		{ANY,
		 ACTIONS(WITH(RAW_ENCAP, raw_encap, .data = fragment, .size = sizeof(fragment))), 0,
		 "no fragment"},
		{ANY,
		 ACTIONS(WITH(RAW_ENCAP, raw_encap, .data = cut_short, .size = sizeof(cut_short))),
		 0, "Ethernet and IP"},
		{ANY, ACTIONS(WITH(RAW_ENCAP, raw_encap, .data = header, .size = 300)), 0,
		 "so long"},
	};

	open_port(&(struct setup){0});
	EACH(struct bad_actions, bad, cases)
		assert_actions_refused(egress(0, 0), bad);
}

static void
bad_attributes_are_refused(void **state __rte_unused)
{
	static const struct {
		struct rte_flow_attr attributes;
		enum rte_flow_error_type type;
	} cases[] = {
		{{.ingress = 1, .priority = 8}, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY},
		{{.ingress = 1, .group = 1, .priority = 65536}, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY},
		{{.ingress = 1, .egress = 1}, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS},
		{{.priority = 1}, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS},
		{{.transfer = 1}, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER},
	};

	open_port(&(struct setup){0});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		assert_int_equal(rte_flow_validate(port, &cases[i].attributes, ANY,
						   ACTIONS(ACTION(DROP)), &flow_error),
				 -ENOTSUP);
		assert_ptr_equal(flow_error.cause, &cases[i].attributes);
		assert_int_equal(flow_error.type, cases[i].type);
	}
}

static void
a_parser_that_is_off_is_refused_with_its_firmware_setting(void **state __rte_unused)
{
	const struct {
		struct bad_pattern bad;
		unsigned int profiles; /* a bit for each that has it */
	} cases[] = {
		{{PATTERN(ITEM(IPV4), FIELD(ICMP, icmp, hdr.icmp_type, 8, 0xff)), 1,
		  "FLEX_PARSER_PROFILE_ENABLE=2"},
		 1 << 2},
		{{PATTERN(ITEM(IPV4), ITEM(UDP), FIELD(GTP, gtp, teid, 1, 1)), 2,
		  "FLEX_PARSER_PROFILE_ENABLE=3"},
		 1 << 3},
		{{PATTERN(ITEM(IPV4), ITEM(UDP), FIELD(MPLS, mpls, ttl, 1, 1)), 2,
		  "FLEX_PARSER_PROFILE_ENABLE=1"},
		 1 << 1},
		{{PATTERN(ITEM(IPV4), ITEM(UDP), FIELD(GENEVE, geneve, vni[0], 1, 1)), 2,
		  "FLEX_PARSER_PROFILE_ENABLE=0 or 1"},
		 1 << 0 | 1 << 1},
		{{PATTERN(ITEM(IPV4), ITEM(UDP), FIELD(VXLAN_GPE, vxlan_gpe, vni[0], 1, 1)), 2,
		  "FLEX_PARSER_PROFILE_ENABLE=0 or 2"},
		 1 << 0 | 1 << 2},
		{{PATTERN(ITEM(IPV4), ITEM(IPV4)), 1, "FLEX_PARSER_PROFILE_ENABLE=0"}, 1 << 0},
	};
	static const char *const settings[] = {"flex=0", "flex=1", "flex=2", "flex=3"};

	for (size_t profile = 0; profile < RTE_DIM(settings); profile++) {
		set(settings[profile]);
		open_port(&(struct setup){0});
		rule(1, PATTERN(ITEM(IPV4), ITEM(ICMP)), ACTIONS(QUEUE(0)));
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			if ((cases[i].profiles & 1U << profile) != 0)
				rule(0, cases[i].bad.pattern, ACTIONS(QUEUE(0)));
			else
				assert_pattern_refused(&cases[i].bad);
		}
		close_port();
	}
	set("flex=any");
}

static void
without_devx_the_default_is_verbs_and_refusals_name_the_setting(void **state __rte_unused)
{
	set("without=devx");
	assert_int_equal(probe("steering=devx"), -ENOTSUP);
	assert_int_equal(logged("steering=devx cannot be had: the device offers no DevX"), 1);
	open_port(&(struct setup){.queues = 2});
	rule(0, PATTERN(ITEM(IPV4), ITEM(ICMP)), ACTIONS(ACTION(DEC_TTL), QUEUE(1)));
	assert_int_equal(queue_of((struct shape){.transport = ICMP}), 1);
	assert_actions_refused(ingress(0, 0),
			       &(struct bad_actions){ANY, ACTIONS(JUMP(1)), 0, "UCTX_EN=1"});
}

static void
a_card_that_cannot_edit_says_so_with_devx_and_without(void **state __rte_unused)
{
	const struct bad_actions cases[] = {
		{PATTERN(ITEM(IPV4)), ACTIONS(MARK(1), SET_IPV4, QUEUE(0)), 1, ""},
		{PATTERN(VXLAN_ITEMS), ACTIONS(MARK(1), ACTION(VXLAN_DECAP), QUEUE(0)), 1, ""},
	};

	set("model=cx4");
	for (int round = 0; round < 2; round++) {
		open_port(&(struct setup){0});
		EACH(struct bad_actions, bad, cases) {
			assert_actions_refused(ingress(0, 0), bad);
			assert_int_equal(rte_errno, ENOTSUP);
		}
		close_port();
		set("without=devx");
	}
}

static void
a_verbs_rule_with_too_many_parts_is_refused(void **state __rte_unused)
{
	const struct rte_flow_item *pattern =
		PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1), VXLAN_ITEMS,
			FIELD(ETH, eth, hdr.src_addr.addr_bytes[5], 1, 1), ITEM(IPV4), ITEM(UDP));

	open_port(&(struct setup){.args = "steering=verbs"});
	rule(0, pattern, ACTIONS(MARK(1), ACTION(COUNT), QUEUE(0)));
	assert_null(try_rule(1, pattern,
			     ACTIONS(MARK(1), ACTION(COUNT), ACTION(VXLAN_DECAP), QUEUE(0))));
	assert_says("room for 10");
}

static void
steering_devx_is_refused_where_it_cannot_work(void **state __rte_unused)
{
	assert_int_equal(probe("steering=devx,link=ud"), -ENOTSUP);
	assert_int_equal(logged("steering=devx is for link=eth"), 1);
	use_nic("eswitch");
	assert_int_equal(probe("steering=devx"), -ENOTSUP);
	assert_int_equal(logged("switchdev mode"), 1);
}

static void
firmware_that_refuses_tables_shows_in_validate_too(void **state __rte_unused)
{
	set("without=flow-tables");
	open_port(&(struct setup){0});
	assert_null(try_rule(0, ANY, ACTIONS(JUMP(1))));
	assert_says("firmware refuses this program");
	rule(0, PATTERN(ITEM(VLAN)), ACTIONS(QUEUE(0)));
}

static void
the_card_learns_only_so_many_vxlan_ports(void **state __rte_unused)
{
	uint16_t number = 5000;

	open_port(&(struct setup){0});
	while (try_rule(0,
			PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, number, 0xffff),
				ITEM(VXLAN)),
			ACTIONS(QUEUE(0))) != NULL)
		assert_in_range(number++, 5000, 5100);
	assert_int_equal(rte_errno, ENOSPC);
	assert_says("as many VXLAN ports");
	rule(1, PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, 5000, 0xffff), ITEM(VXLAN)),
	     ACTIONS(QUEUE(0)));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_refusals[] = {
		TEST(a_pattern_that_no_engine_takes_is_refused_at_its_item),
		TEST(what_only_devx_can_match_is_refused_by_verbs_with_that_advice),
		TEST(bad_ingress_actions_are_refused_at_their_cause),
		TEST(bad_egress_actions_are_refused_at_their_cause),
		TEST(bad_attributes_are_refused),
		TEST(a_parser_that_is_off_is_refused_with_its_firmware_setting),
		TEST(without_devx_the_default_is_verbs_and_refusals_name_the_setting),
		TEST(a_card_that_cannot_edit_says_so_with_devx_and_without),
		TEST(a_verbs_rule_with_too_many_parts_is_refused),
		TEST(steering_devx_is_refused_where_it_cannot_work),
		TEST(firmware_that_refuses_tables_shows_in_validate_too),
		TEST(the_card_learns_only_so_many_vxlan_ports),
	};

	return RUN_TESTS(flow_refusals);
}
