/* SPDX-License-Identifier: BSD-3-Clause */

/* The matches, edits and root rules that net_mlx5 cannot vouch for, and their refusals. */

#include <errno.h>
#include <string.h>

#include "steering_rig.h"

#define VXLAN_HEADERS 50
#define OUTER_PORT_AT 36

static struct mlx5dv_flow_action_attr drop = {.type = MLX5DV_FLOW_ACTION_DROP};
static uint8_t frame[BUFFER], expected[BUFFER];

/* Builds a frame of 100 bytes, with these in place of its Ethernet type. Returns its length. */
static size_t
with_prefix(uint8_t *bytes, const uint8_t *prefix, size_t size)
{
	frame_build(&(struct shape){.length = 100}, bytes);
	memmove(bytes + 12 + size, bytes + 14, 86);
	memcpy(bytes + 12, prefix, size);
	return 98 + size;
}

static const uint8_t no_tag[] = {0x08, 0};
static const uint8_t one_tag[] = {0x81, 0, 0x20, 6, 0x08, 0};
static const uint8_t two_tags[] = {0x88, 0xa8, 0, 5, 0x81, 0, 0x20, 6, 0x08, 0};

static void
expect_received(const uint8_t *bytes, size_t length)
{
	assert_int_equal(received.length, length);
	assert_memory_equal(received.data, bytes, length);
}

static void
tags_are_matched_and_popped(void **state)
{
	struct made table = make_table(RX, 2), next = make_table(RX, 3);
	size_t length = with_prefix(frame, two_tags, sizeof(two_tags));

	(void)state;
	jump_from_root(table);
	begin_lone_entry(table, 1, MATCH({0x91, 1, 1}, {0x260, 1, 1}, {0x240, 16, 0x2006}),
			 FORWARD | POP);
	add_table(next.number);
	make();
	make_tagging_entry(next, 0, MATCH({0x90, 1, 1}, {0x70, 16, 0x2006}, {0x260, 1, 0}), 1);
	assert_int_equal(offer_bytes(frame, length), 1);
	expect_received(expected, with_prefix(expected, one_tag, sizeof(one_tag)));
	assert_int_equal(offer_bytes(expected, received.length), NOT_DELIVERED);

	begin_lone_entry(table, 0, ANY, FORWARD | POP | POP_2);
	add_tir(tir.number);
	make();
	assert_int_equal(offer_bytes(frame, length), 0);
	expect_received(expected, with_prefix(expected, no_tag, sizeof(no_tag)));
}

static void
the_second_tag_is_pushed_outside_the_first(void **state)
{
	struct made table = make_table(TX, 2);

	(void)state;
	jump_from_root(table);
	begin_lone_entry(table, 0, MATCH(IS_UDP), ALLOW | PUSH | PUSH_2);
	put(in, ENTRY_VLAN, 32, 0x81002006);
	put(in, ENTRY_VLAN_2, 32, 0x88a80005);
	assert_int_equal(verbs_sim_set(rig.nic, "without=vlan-actions"), 0);
	expect_not_created(BAD_PARAMETER, "neither pushes nor pops");
	assert_int_equal(verbs_sim_set(rig.nic, "without=none"), 0);
	make();
	send_bytes(frame, with_prefix(frame, no_tag, sizeof(no_tag)));
	expect_sent(&rig, expected, with_prefix(expected, two_tags, sizeof(two_tags)));
	send_bytes(frame, make_tcp_frame(frame, 10));
	expect_sent(&rig, frame, 64);
}

static void
each_copy_has_the_edits_of_its_own_way(void **state)
{
	struct made table = make_table(RX, 2), decapping;
	size_t length = make_vxlan_frame(frame, 30);

	(void)state;
	begin_table(RX, 3, 0);
	put(in, TABLE_DECAP_EN, 1, 1);
	decapping = make();
	begin_lone_entry(decapping, 0, ANY, FORWARD | DECAP);
	add_tir(tir.number);
	make();
	begin_lone_entry(table, 0, ANY, FORWARD);
	add_table(decapping.number);
	add_tir(tir.number);
	make();
	jump_from_root(table);
	assert_int_equal(offer_bytes(frame, length), 0);
	expect_received(frame, length);
	assert_int_equal(be32toh(rig_poll_rx(&rig)->byte_cnt), length - VXLAN_HEADERS);
	assert_memory_equal(rig.buffers[1], frame + VXLAN_HEADERS, length - VXLAN_HEADERS);

	watch_stderr();
	assert_int_equal(offer((struct shape){0}), 0);
	expect_line("had no tunnel");
	assert_null(rig_poll_rx(&rig));
}

static void
begin_reformat(uint8_t type, size_t size)
{
	begin(0x93d);
	put(in, 0xe0, 8, type);
	put(in, 0xf6, 10, size);
	memcpy(in + 34, frame, size);
}

static void
an_entry_encapsulates_and_the_next_sees_the_tunnel(void **state)
{
	size_t length = make_vxlan_frame(frame, 30);
	struct made next = make_table(TX, 3), table, tunnel;
	uint8_t sent[BUFFER];

	(void)state;
	memcpy(expected, frame, length);
	/* The card fills in the lengths and IPv4's checksum, whatever they were. */
	put(frame, 16 * 8, 16, 0);
	put(frame, 38 * 8, 16, 0);
	begin_reformat(0, VXLAN_HEADERS);
	tunnel = make();
	begin_table(TX, 2, 0);
	put(in, TABLE_REFORMAT_EN, 1, 1);
	table = make();
	begin_lone_entry(table, 0, ANY, FORWARD | REFORMAT);
	put(in, ENTRY_REFORMAT, 32, tunnel.number);
	add_table(next.number);
	make();
	jump_from_root(table);
	send_bytes(frame + VXLAN_HEADERS, length - VXLAN_HEADERS);
	assert_int_equal(verbs_sim_take_sent(rig.nic, sent, sizeof(sent)), length);
	memcpy(expected + OUTER_PORT_AT - 2, sent + OUTER_PORT_AT - 2, 2);
	assert_memory_equal(sent, expected, length);

	begin_lone_entry(next, 0, MATCH({0x2a0, 24, FRAME_VNI}), ALLOW | REFORMAT);
	put(in, ENTRY_REFORMAT, 32, tunnel.number);
	expect_not_created(BAD_PARAMETER, "without reformat_en");
	put(in, 0x270, 16, DROP);
	make();
	send_bytes(frame + VXLAN_HEADERS, length - VXLAN_HEADERS);
	assert_int_equal(verbs_sim_take_sent(rig.nic, sent, sizeof(sent)), 0);
}

static void
contexts_are_checked_when_they_are_made(void **state)
{
	static const struct {
		uint64_t actions[2];
		const char *text;
	} flaws[] = {
		{{0x100a000800000009, 0x100a010800000009},
		 "field 0xa has 8 bits, not 8 from bit 1"},
		{{0x100a000800000009, 0x1017000000000009}, "field 0x17 has 12 bits, not 32"},
		{{0x100a000800000009, 0x2015000000000001}, "nothing can be added"},
		{{0x100a000800000009, 0x1047000800000009}, "both IPv4 and IPv6"},
		{{0x1008001000000009, 0x100c001000000009}, "both TCP and UDP"},
		{{0x100a000800000009, 0x1050000000000009}, "field 0x50 is not simulated"},
		{{0x100a000800000009, 0x100a800800000009}, "reserved bit"},
		{{0x100a000800000009, 0}, "no action of type 0"},
	};
	struct made for_sending;

	(void)state;
	for (size_t i = 0; i < COUNT(flaws); i++) {
		begin(0x940);
		put(in, 0x78, 8, 2);
		put(in, 0x80, 64, flaws[i].actions[0]);
		put(in, 0xc0, 64, flaws[i].actions[1]);
		expect_not_created(BAD_PARAMETER, flaws[i].text);
	}
	put(in, 0x78, 8, 17);
	expect_not_created(BAD_PARAMETER, "1 to 16");
	put(in, 0x78, 8, 1);
	put(in, 0x60, 8, TX);
	for_sending = make();
	begin_lone_entry(make_table(RX, 2), 0, ANY, ALLOW | REWRITE);
	put(in, ENTRY_REWRITE, 32, for_sending.number);
	expect_not_created(BAD_PARAMETER, "context is for sending");

	make_vxlan_frame(frame, 100);
	begin_reformat(2, 129);
	expect_not_created(BAD_PARAMETER, "the device takes 128");
	begin_reformat(2, 30);
	expect_not_created(BAD_PARAMETER, "not the headers of such a tunnel");
	begin_reformat(1, VXLAN_HEADERS);
	expect_not_created(BAD_PARAMETER, "not the headers of such a tunnel");
	begin_reformat(3, 16);
	expect_not_created(BAD_PARAMETER, "not an Ethernet header");
}

static struct ibv_flow_action *
ttl_action(enum mlx5dv_flow_table_type type, uint8_t ttl)
{
	uint64_t action = htobe64(UINT64_C(0x100a000800000000) | ttl);

	return mlx5dv_create_flow_action_modify_header(rig.context, sizeof(action), &action, type);
}

static struct ibv_flow_action *
decap_action(enum mlx5dv_flow_table_type type)
{
	return mlx5dv_create_flow_action_packet_reformat(
		rig.context, 0, NULL, MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2,
		type);
}

static struct ibv_flow *
verbs_rule(struct ibv_qp *qp, uint32_t flags, struct ibv_flow_action *action)
{
	struct {
		struct ibv_flow_attr attributes;
		struct ibv_flow_spec_action_handle handle;
	} __attribute__((packed, aligned(4))) rule = {
		.attributes = {.num_of_specs = 1, .port = 1, .flags = flags},
		.handle = {IBV_FLOW_SPEC_ACTION_HANDLE, sizeof(rule.handle), action},
	};

	return ibv_create_flow(qp, &rule.attributes);
}

static void
verbs_rules_take_flow_actions_in_both_directions(void **state)
{
	struct ibv_flow_action *decap = decap_action(MLX5DV_FLOW_TABLE_TYPE_NIC_RX);
	struct ibv_flow_action *rewrite = ttl_action(MLX5DV_FLOW_TABLE_TYPE_NIC_TX, 9);
	struct ibv_flow_action *other = ttl_action(MLX5DV_FLOW_TABLE_TYPE_NIC_TX, 8);
	struct ibv_flow *ingress = verbs_rule(rig.hash_qp, 0, decap);
	struct ibv_flow *egress = verbs_rule(rig.qp, IBV_FLOW_ATTR_FLAGS_EGRESS, rewrite);
	size_t length = make_vxlan_frame(frame, 30);

	(void)state;
	assert_int_equal(offer_bytes(frame, length), 0);
	expect_received(frame + VXLAN_HEADERS, length - VXLAN_HEADERS);
	send_bytes(frame, length);
	assert_int_equal(verbs_sim_take_sent(rig.nic, expected, sizeof(expected)), length);
	assert_int_equal(expected[22], 9);

	assert_null(verbs_rule(rig.qp, IBV_FLOW_ATTR_FLAGS_EGRESS, other));
	assert_int_equal(errno, EEXIST);
	assert_null(verbs_rule(rig.qp, IBV_FLOW_ATTR_FLAGS_EGRESS | IBV_FLOW_ATTR_FLAGS_DONT_TRAP,
			       other));
	assert_int_equal(errno, EOPNOTSUPP);
	assert_null(decap_action(MLX5DV_FLOW_TABLE_TYPE_NIC_TX));
	assert_int_equal(errno, EOPNOTSUPP);
	assert_int_equal(verbs_sim_set(rig.nic, "without=rewrite,without=reformat"), 0);
	assert_null(decap_action(MLX5DV_FLOW_TABLE_TYPE_NIC_RX));
	assert_null(ttl_action(MLX5DV_FLOW_TABLE_TYPE_NIC_RX, 9));
	assert_int_equal(errno, EOPNOTSUPP);
	watch_stderr();
	assert_int_equal(ibv_destroy_flow_action(decap), EBUSY);
	expect_violation("flow action");

	assert_int_equal(ibv_destroy_flow(ingress), 0);
	assert_int_equal(ibv_destroy_flow(egress), 0);
	assert_int_equal(ibv_destroy_flow_action(decap), 0);
	assert_int_equal(ibv_destroy_flow_action(rewrite), 0);
	assert_int_equal(ibv_destroy_flow_action(other), 0);
}

static void
a_verbs_rule_matches_a_label_and_the_ip_header_behind_it(void **state)
{
	static const uint8_t labels[] = {0x88, 0x47, 0, 0, 0x70, 64, 0, 0, 0x81, 64};
	struct {
		struct ibv_flow_spec_mpls mpls;
		struct ibv_flow_spec_ipv4 ipv4;
		struct ibv_flow_spec_action_tag tag;
	} specs = {
		{IBV_FLOW_SPEC_MPLS, sizeof(specs.mpls), {htobe32(7 << 12)}, {htobe32(0xfffff000)}},
		{.type = IBV_FLOW_SPEC_IPV4, .size = sizeof(specs.ipv4)},
		{IBV_FLOW_SPEC_ACTION_TAG, sizeof(specs.tag), 3},
	};
	struct ibv_flow *flow = rig_rule(rig.hash_qp, 0, &specs, sizeof(specs));
	size_t length = with_prefix(frame, labels, sizeof(labels));

	(void)state;
	assert_int_equal(offer_bytes(frame, length), 3);
	frame[16] = 0x80;
	assert_int_equal(offer_bytes(frame, length), 0);
	assert_int_equal(ibv_destroy_flow(flow), 0);
	assert_int_equal(verbs_sim_set(rig.nic, "flex=0"), 0);
	assert_null(rig_rule(rig.hash_qp, 0, &specs, sizeof(specs)));
	assert_int_equal(errno, EOPNOTSUPP);
}

static void
a_default_miss_passes_the_other_priorities_by(void **state)
{
	struct mlx5dv_flow_action_attr miss = {.type = MLX5DV_FLOW_ACTION_DEFAULT_MISS};
	int64_t before = verbs_sim_counter(rig.nic, "rx-to-kernel");

	(void)state;
	assert_non_null(root_rule(RX, 0, MATCH(IS_UDP), 1, &miss));
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	assert_int_equal(offer((struct shape){.transport = TCP}), 0);
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-to-kernel"), before + 1);
	assert_null(root_rule(TX, 0, ANY, 1, &miss));
	assert_int_equal(errno, EOPNOTSUPP);
}

static struct made
add_vxlan_port(uint16_t port)
{
	begin(0x827);
	put(in, 0x70, 16, port);
	return make();
}

static void
vxlan_is_found_on_added_ports(void **state)
{
	size_t length = make_vxlan_frame(frame, 30);
	struct made port;

	(void)state;
	put(frame, OUTER_PORT_AT * 8, 16, 8472);
	assert_non_null(root_rule(RX, 0, MATCH({0x2a0, 24, FRAME_VNI}), 1, &drop));
	assert_int_equal(offer_bytes(frame, length), 0);
	port = add_vxlan_port(8472);
	assert_int_equal(offer_bytes(frame, length), NOT_DELIVERED);
	expect_not_created(BAD_PARAMETER, "known already");
	add_vxlan_port(1);
	add_vxlan_port(2);
	put(in, 0x70, 16, 3);
	expect_not_created(NO_RESOURCES, "at most 4 ports");
	destroy(port);
	assert_int_equal(offer_bytes(frame, length), 0);
}

static void
parsers_come_in_profiles(void **state)
{
	const struct shape ip_in_ip = {.tunnel = IP_IN_IP};

	(void)state;
	assert_non_null(root_rule(RX, 0, MATCH({0x80, 8, 4}, {0x480, 8, 17}), 1, &drop));
	assert_int_equal(offer(ip_in_ip), NOT_DELIVERED);
	watch_stderr();
	assert_non_null(root_rule(RX, 1, MATCH({0x940, 32, 7}), 1, &drop));
	expect_line("IP in IP, GTP, which no one FLEX_PARSER_PROFILE_ENABLE");
	assert_int_equal(verbs_sim_set(rig.nic, "flex=3"), 0);
	assert_int_equal(offer(ip_in_ip), 0);
	begin_group(make_table(RX, 2), 0, 0, MATCH({0x900, 8, 0}));
	expect_not_created(BAD_PARAMETER, "no parser for ICMP");
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, steering_set_up, steering_tear_down)
	const struct CMUnitTest tests[] = {
		TEST(tags_are_matched_and_popped),
		TEST(the_second_tag_is_pushed_outside_the_first),
		TEST(each_copy_has_the_edits_of_its_own_way),
		TEST(an_entry_encapsulates_and_the_next_sees_the_tunnel),
		TEST(contexts_are_checked_when_they_are_made),
		TEST(verbs_rules_take_flow_actions_in_both_directions),
		TEST(a_verbs_rule_matches_a_label_and_the_ip_header_behind_it),
		TEST(a_default_miss_passes_the_other_priorities_by),
		TEST(vxlan_is_found_on_added_ports),
		TEST(parsers_come_in_profiles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
