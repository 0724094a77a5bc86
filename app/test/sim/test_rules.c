/* SPDX-License-Identifier: BSD-3-Clause */

/* What would work on a kinder device and fail on a card: steering, moves, keys and removal. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define NOT_DELIVERED UINT32_MAX

static const uint8_t own_mac[] = {0x02, 0x56, 0x53, 0, 0, 1};

static struct rig rig;
static uint8_t frame[BUFFER];

/* Returns the tag with which the frame arrived. */
static uint32_t
offer(size_t length)
{
	const struct mlx5_cqe64 *cqe;

	if (verbs_sim_counter(rig.nic, "rx-posted") == 0)
		rig_post(&rig, 4);
	rig_inject(&rig, frame, length);
	cqe = rig_poll_rx(&rig);
	return cqe != NULL ? be32toh(cqe->sop_drop_qpn) : NOT_DELIVERED;
}

static struct ibv_flow *
tagging_rule(struct ibv_flow_attr attributes, struct ibv_flow_spec_eth match, uint32_t tag)
{
	struct {
		struct ibv_flow_attr attributes;
		struct ibv_flow_spec_eth match;
		struct ibv_flow_spec_action_tag action;
	} rule = {attributes, match, {IBV_FLOW_SPEC_ACTION_TAG, sizeof(rule.action), tag}};

	rule.attributes.port = 1;
	rule.attributes.num_of_specs = 2;
	rule.match.type = IBV_FLOW_SPEC_ETH;
	rule.match.size = sizeof(rule.match);
	return ibv_create_flow(rig.hash_qp, &rule.attributes);
}

/* Takes the place of the rig's own rule. */
static void
replace_rule(struct ibv_flow *flow)
{
	assert_non_null(flow);
	assert_int_equal(ibv_destroy_flow(rig.flow), 0);
	rig.flow = flow;
}

static void
default_rules_get_only_what_the_kernel_leaves(void **state)
{
	size_t length = make_tcp_frame(frame, 6);

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	memcpy(frame, own_mac, sizeof(own_mac));
	assert_int_equal(offer(length), 0);
	replace_rule(ibv_create_flow(
		rig.hash_qp,
		&(struct ibv_flow_attr){.type = IBV_FLOW_ATTR_ALL_DEFAULT, .port = 1}));
	assert_int_equal(offer(length), NOT_DELIVERED);
	memset(frame, 0xff, sizeof(own_mac));
	assert_int_equal(offer(length), NOT_DELIVERED);
	frame[0] = 2;
	assert_int_equal(offer(length), 0);
	replace_rule(ibv_create_flow(
		rig.hash_qp, &(struct ibv_flow_attr){.type = IBV_FLOW_ATTR_MC_DEFAULT, .port = 1}));
	assert_int_equal(offer(length), NOT_DELIVERED);
	frame[0] = 3;
	assert_int_equal(offer(length), 0);
	rig_close(&rig);
}

static void
a_multicast_rule_comes_after_the_last_priority(void **state)
{
	const struct ibv_flow_spec_eth multicast = {.val.dst_mac = {1}, .mask.dst_mac = {1}};
	size_t length = make_tcp_frame(frame, 6);
	struct ibv_flow *last;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	frame[0] = 1;
	last = tagging_rule((struct ibv_flow_attr){.priority = 15}, (struct ibv_flow_spec_eth){0},
			    15);
	replace_rule(tagging_rule((struct ibv_flow_attr){.priority = 0}, multicast, 1));
	assert_int_equal(offer(length), 15);
	/* Without their priorities, two such rules have the same match. */
	assert_null(tagging_rule((struct ibv_flow_attr){.priority = 3}, multicast, 2));
	assert_int_equal(errno, EEXIST);
	assert_int_equal(ibv_destroy_flow(last), 0);
	assert_int_equal(offer(length), 1);
	rig_close(&rig);
}

static void
the_order_within_a_priority_is_not_the_specific_one(void **state)
{
	const struct ibv_flow_spec_eth unicast = {.val.dst_mac = {2}, .mask.dst_mac = {0xff}};
	struct ibv_flow *narrow;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	narrow = tagging_rule((struct ibv_flow_attr){0}, unicast, 1);
	replace_rule(tagging_rule((struct ibv_flow_attr){0}, (struct ibv_flow_spec_eth){0}, 2));
	assert_int_equal(offer(make_tcp_frame(frame, 6)), 2);
	assert_int_equal(ibv_destroy_flow(narrow), 0);
	rig_close(&rig);
}

static void
a_drop_cannot_share_a_match_and_a_copy_can_pass_on(void **state)
{
	const struct ibv_flow_spec_action_drop drop = {IBV_FLOW_SPEC_ACTION_DROP, sizeof(drop)};
	struct ibv_flow *copy;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_null(rig_rule(rig.hash_qp, 8, &drop, sizeof(drop)));
	assert_int_equal(errno, EEXIST);
	copy = tagging_rule((struct ibv_flow_attr){.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP},
			    (struct ibv_flow_spec_eth){0}, 5);
	assert_int_equal(offer(make_tcp_frame(frame, 6)), 5);
	/* The next rule has no tag of its own. */
	assert_int_equal(be32toh(rig_poll_rx(&rig)->sop_drop_qpn), 5);
	assert_int_equal(ibv_destroy_flow(copy), 0);
	rig_close(&rig);
}

static void
a_rule_can_require_a_vlan_tag_but_not_its_absence(void **state)
{
	size_t length = make_tcp_frame(frame, 10);

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	replace_rule(tagging_rule((struct ibv_flow_attr){0},
				  (struct ibv_flow_spec_eth){.mask.vlan_tag = htobe16(0xfff)}, 1));
	assert_int_equal(offer(length), NOT_DELIVERED);
	memcpy(frame + 12, (uint8_t[]){0x81, 0, 0, 0}, 4);
	assert_int_equal(offer(length), 1);
	replace_rule(tagging_rule((struct ibv_flow_attr){0}, (struct ibv_flow_spec_eth){0}, 2));
	assert_int_equal(offer(length), 2);
	rig_close(&rig);
}

static void
a_hash_qp_has_one_type_and_no_state(void **state)
{
	static const uint64_t mixtures[] = {IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_SRC_IPV6,
					    IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_SRC_PORT_UDP};
	struct ibv_qp_init_attr_ex short_key = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, 39, (uint8_t *)rss_key, 0}};

	(void)state;
	rig_open(&rig, (struct rig_options){.hash_fields = IBV_RX_HASH_SRC_IPV6});
	for (size_t i = 0; i < COUNT(mixtures); i++) {
		assert_null(rig_hash_qp(&rig, rig.table, mixtures[i], false));
		assert_int_equal(errno, EINVAL);
	}
	short_key.pd = rig.pd;
	short_key.rwq_ind_tbl = rig.table;
	assert_null(ibv_create_qp_ex(rig.context, &short_key));
	assert_int_equal(errno, EINVAL);
	assert_int_not_equal(ibv_modify_qp(rig.hash_qp, &(struct ibv_qp_attr){0}, IBV_QP_STATE), 0);
	assert_int_equal(offer(make_tcp_frame(frame, 6)), 0);
	assert_int_equal(((uint32_t *)cq_slot(&rig.rx_entries, 0))[3], 0);
	rig_close(&rig);
}

static void
raw_queues_and_rules_need_the_capability(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_set(rig.nic, "without=net-raw"), 0);
	assert_null(rig_hash_qp(&rig, rig.table, 0, false));
	assert_int_equal(errno, EPERM);
	assert_null(tagging_rule((struct ibv_flow_attr){0}, (struct ibv_flow_spec_eth){0}, 1));
	assert_int_equal(errno, EPERM);
	rig_close(&rig);
}

/* Sends from the rig, and returns whether the frame went on the wire. */
static bool
send_to(const uint8_t *destination)
{
	make_tcp_frame(rig.buffers[RING], 6);
	memcpy(rig.buffers[RING], destination, sizeof(own_mac));
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_step(), 1);
	return verbs_sim_take_sent(rig.nic, frame, sizeof(frame)) != 0;
}

static const uint8_t group_mac[] = {1, 0, 0x5e, 1, 1, 1}, other_mac[] = {2, 0, 0, 0, 0, 9};

static void
a_second_context_hears_the_first(void **state)
{
	struct rig second;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 4);
	assert_true(send_to(own_mac));
	assert_true(send_to(group_mac));
	rig_open(&second, (struct rig_options){0});
	rig_post(&second, 4);
	assert_true(send_to(other_mac));
	assert_null(rig_poll_rx(&second));
	assert_true(send_to(group_mac));
	assert_non_null(rig_poll_rx(&second));
	assert_false(send_to(own_mac));
	assert_non_null(rig_poll_rx(&second));
	assert_null(rig_poll_rx(&rig));
	rig_close(&second);
	rig_close(&rig);
}

static void
a_context_hears_itself_only_as_its_qp_asks(void **state)
{
	(void)state;
	for (int multicast = 0; multicast < 2; multicast++) {
		rig_open(&rig,
			 (struct rig_options){
				 .qp_flags =
					 multicast ? MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_MC
						   : MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC});
		rig_post(&rig, 4);
		assert_true(send_to(group_mac));
		assert_int_equal(rig_poll_rx(&rig) != NULL, multicast);
		assert_false(send_to(own_mac));
		assert_int_equal(rig_poll_rx(&rig) != NULL, !multicast);
		rig_close(&rig);
	}
}

static void
a_failed_send_only_qp_still_reports_rts(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_fault(rig.nic, "tx-error"), 0);
	rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	assert_int_equal(query_state(rig.qp), IBV_QPS_RTS);
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_ERR), 0);
	for (enum ibv_qp_state next = IBV_QPS_INIT; next <= IBV_QPS_RTS; next++) {
		watch_stderr();
		assert_int_equal(rig_move_qp(&rig, next), EINVAL);
		expect_violation("cannot move from ERR to");
	}
	rig_close(&rig);
}

static void
a_failed_send_ring_resumes_only_through_reset(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_RTS), 0);
	assert_int_equal(verbs_sim_fault(rig.nic, "tx-error"), 0);
	rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	query_state(rig.qp);
	watch_stderr();
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_RTS), EINVAL);
	expect_violation("cannot move from ERR to RDY");
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_step(), 0);
	rig_restart_qp(&rig);
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_step(), 1);
	rig_close(&rig);
}

static void
a_wq_in_reset_cannot_fail_or_receive(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 1);
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RESET), 0);
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	assert_null(rig_poll_rx(&rig));
	watch_stderr();
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_ERR), EINVAL);
	expect_violation("cannot move from RESET to ERR");
	rig_close(&rig);
}

#define EXPECT_BUSY(call, name)                                                                    \
	do {                                                                                       \
		watch_stderr();                                                                    \
		assert_int_equal(call, EBUSY);                                                     \
		expect_violation("rule destroy-order broken: " name);                              \
	} while (0)

static void
nothing_is_destroyed_while_in_use(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	EXPECT_BUSY(ibv_dealloc_pd(rig.pd), "PD");
	EXPECT_BUSY(ibv_destroy_cq(rig.rx_cq), "CQ");
	EXPECT_BUSY(ibv_destroy_cq(rig.tx_cq), "CQ");
	EXPECT_BUSY(ibv_destroy_rwq_ind_table(rig.table), "indirection table");
	EXPECT_BUSY(ibv_destroy_qp(rig.hash_qp), "QP");
	rig_close(&rig);
}

static void
a_doorbell_record_cannot_go_back(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_set(rig.nic, "hold=tx"), 0);
	rig_send_plain(&rig, rig.mr->lkey);
	rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	rig.sq.dbrec[MLX5_SND_DBR] = htobe32(1);
	watch_stderr();
	verbs_sim_step();
	expect_violation("WQE 1: the doorbell record went back from 2");
	expect_async_event(rig.context, IBV_EVENT_QP_FATAL);
	assert_int_equal(verbs_sim_set(rig.nic, "check-old-state=0"), 0);
	rig_close(&rig);
}

static void
a_key_dies_with_its_region_even_under_a_posted_buffer(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 1);
	assert_int_equal(ibv_dereg_mr(rig.mr), 0);
	rig.mr = ibv_reg_mr(rig.pd, rig.buffers, BUFFER, IBV_ACCESS_LOCAL_WRITE);
	watch_stderr();
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	expect_violation("was deregistered");
	rig_close(&rig);
}

/* test_device.c sees the EIO that libibverbs hides here. */
static void
removal_flushes_nothing(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	rig_post(&rig, 2);
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_fault(rig.nic, "unplug"), 0);
	expect_async_event(rig.context, IBV_EVENT_DEVICE_FATAL);
	assert_int_equal(verbs_sim_step(), 0);
	assert_false(is_readable(rig.context->async_fd));
	assert_null(rig_poll_rx(&rig));
	assert_null(rig_poll_tx(&rig));
	assert_false(verbs_sim_addresses(rig.buffers, BUFFER));
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_ERR), EIO);
	assert_int_equal(verbs_sim_fault(rig.nic, "replug"), 0);
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(default_rules_get_only_what_the_kernel_leaves),
		cmocka_unit_test(a_multicast_rule_comes_after_the_last_priority),
		cmocka_unit_test(the_order_within_a_priority_is_not_the_specific_one),
		cmocka_unit_test(a_drop_cannot_share_a_match_and_a_copy_can_pass_on),
		cmocka_unit_test(a_rule_can_require_a_vlan_tag_but_not_its_absence),
		cmocka_unit_test(a_hash_qp_has_one_type_and_no_state),
		cmocka_unit_test(raw_queues_and_rules_need_the_capability),
		cmocka_unit_test(a_second_context_hears_the_first),
		cmocka_unit_test(a_context_hears_itself_only_as_its_qp_asks),
		cmocka_unit_test(a_failed_send_only_qp_still_reports_rts),
		cmocka_unit_test(a_failed_send_ring_resumes_only_through_reset),
		cmocka_unit_test(a_wq_in_reset_cannot_fail_or_receive),
		cmocka_unit_test(nothing_is_destroyed_while_in_use),
		cmocka_unit_test(a_doorbell_record_cannot_go_back),
		cmocka_unit_test(a_key_dies_with_its_region_even_under_a_posted_buffer),
		cmocka_unit_test(removal_flushes_nothing),
	};

	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
