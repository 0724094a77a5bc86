/* SPDX-License-Identifier: BSD-3-Clause */

/* What reaches a receive queue, and what its CQEs say. */

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#define IPV4_TCP                                                                                   \
	(IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4 | IBV_RX_HASH_SRC_PORT_TCP |                  \
	 IBV_RX_HASH_DST_PORT_TCP)
#define PUBLISHED_TCP_HASH 0x51ccc178
#define PUBLISHED_IP_HASH 0x323e8fc2
#define ALL_OK (MLX5_CQE_L2_OK | MLX5_CQE_L3_OK | MLX5_CQE_L4_OK)
#define TYPE_IPV4 (MLX5_CQE_L3_HDR_TYPE_IPV4 << 2)
#define TYPE_TCP_WITH_DATA (4 << 4)
#define TYPE_FRAGMENT 0x80

static struct rig rig;
static uint8_t frame[2 * BUFFER];

static uint32_t
word_at(const void *cqe, size_t offset)
{
	uint32_t word;

	memcpy(&word, (const char *)cqe + offset, sizeof(word));
	return be32toh(word);
}

static struct mlx5_cqe64
receive(size_t length)
{
	const struct mlx5_cqe64 *cqe;

	rig_post(&rig, 1);
	assert_int_equal(rig_inject(&rig, frame, length), 1);
	cqe = rig_poll_rx(&rig);
	assert_non_null(cqe);
	return cqe != NULL ? *cqe : (struct mlx5_cqe64){0};
}

static void
cqes_describe_frames_round_the_ring(void **state)
{
	(void)state;
	for (unsigned int size = 64; size <= 128; size *= 2) {
		uint64_t last_stamp = 0;

		rig_open(&rig, (struct rig_options){.cqe_size = size, .hash_fields = IPV4_TCP});
		for (uint32_t i = 0; i < 3 * RING; i++) {
			size_t length = make_tcp_frame(frame, 6 + i);
			struct mlx5_cqe64 cqe = receive(length);

			assert_int_equal(cqe.op_own >> 4, MLX5_CQE_RESP_SEND);
			assert_int_equal(be32toh(cqe.byte_cnt), length);
			assert_int_equal(be16toh(cqe.wqe_counter), i);
			assert_int_equal(word_at(&cqe, 12), PUBLISHED_TCP_HASH);
			assert_int_equal(cqe.hds_ip_ext, ALL_OK);
			assert_int_equal(cqe.l4_hdr_type_etc, TYPE_IPV4 | TYPE_TCP_WITH_DATA);
			assert_true(be64toh(cqe.timestamp) > last_stamp);
			last_stamp = be64toh(cqe.timestamp);
			assert_memory_equal(rig.buffers[i % RING], frame, length);
		}
		rig_close(&rig);
	}
}

static void
verdicts_are_clear_when_bad_or_unchecked(void **state)
{
	struct shape fragment = tcp_shape(20);
	size_t length = make_tcp_frame(frame, 20);
	struct mlx5_cqe64 cqe;

	(void)state;
	rig_open(&rig, (struct rig_options){.hash_fields = IPV4_TCP});
	frame[60] ^= 1;
	assert_int_equal(receive(length).hds_ip_ext, ALL_OK & ~MLX5_CQE_L4_OK);
	frame[60] ^= 1;
	frame[24] ^= 1;
	assert_int_equal(receive(length).hds_ip_ext, ALL_OK & ~MLX5_CQE_L3_OK);
	fragment.first_fragment = true;
	frame_build(&fragment, frame);
	cqe = receive(length);
	assert_int_equal(cqe.hds_ip_ext, ALL_OK & ~MLX5_CQE_L4_OK);
	assert_true(cqe.l4_hdr_type_etc & TYPE_FRAGMENT);
	assert_int_equal(word_at(&cqe, 12), PUBLISHED_IP_HASH);
	make_tcp_frame(frame, 20);
	verbs_sim_set(rig.nic, "without=csum");
	assert_int_equal(receive(length).hds_ip_ext, MLX5_CQE_L2_OK);
	assert_int_equal(be32toh(receive(14).byte_cnt), 60);
	rig_close(&rig);
}

static void
tunnel_offloads_show_the_inner_headers(void **state)
{
	size_t length = make_vxlan_frame(frame, 20);
	struct mlx5_cqe64 cqe;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	cqe = receive(length);
	assert_int_equal(cqe.rsvd0[0], 0);
	assert_int_equal(cqe.l4_hdr_type_etc, TYPE_IPV4 | 2 << 4);
	assert_null(rig_hash_qp(&rig, rig.table, IPV4_TCP | IBV_RX_HASH_INNER, false));
	assert_null(rig_hash_qp(&rig, rig.table, IPV4_TCP | IBV_RX_HASH_SRC_IPV6, false));
	rig_close(&rig);
	rig_open(&rig,
		 (struct rig_options){.tunnel = true, .hash_fields = IPV4_TCP | IBV_RX_HASH_INNER});
	cqe = receive(length);
	assert_int_equal(cqe.rsvd0[0], 1);
	assert_int_equal(cqe.l4_hdr_type_etc, TYPE_IPV4 | TYPE_TCP_WITH_DATA);
	assert_int_equal(cqe.hds_ip_ext, ALL_OK);
	assert_int_equal(word_at(&cqe, 12), PUBLISHED_TCP_HASH);
	rig_close(&rig);
}

static void
a_vlan_tag_moves_into_the_cqe(void **state)
{
	struct ibv_wq_attr keep_tags = {.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_FLAGS,
					.wq_state = IBV_WQS_RDY,
					.flags_mask = IBV_WQ_FLAGS_CVLAN_STRIPPING};
	struct shape tagged = tcp_shape(20);
	uint8_t untagged[100];
	size_t length = make_tcp_frame(untagged, 20);
	struct mlx5_cqe64 cqe;

	(void)state;
	tagged.vlan = 0xa005;
	tagged.length += 4;
	frame_build(&tagged, frame);
	rig_open(&rig, (struct rig_options){.strip_vlan = true});
	cqe = receive(length + 4);
	assert_int_equal(be16toh(cqe.vlan_info), 0xa005);
	assert_true(cqe.l4_hdr_type_etc & 1);
	assert_int_equal(be32toh(cqe.byte_cnt), length);
	assert_memory_equal(rig.buffers[0], untagged, length);

	/* A change that comes with the move to ready is lost, and one made after it holds. */
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RESET), 0);
	assert_int_equal(ibv_modify_wq(rig.wq, &keep_tags), 0);
	assert_int_equal(be32toh(receive(length + 4).byte_cnt), length);
	assert_int_equal(ibv_modify_wq(rig.wq, &keep_tags), 0);
	assert_int_equal(be32toh(receive(length + 4).byte_cnt), length + 4);
	rig_close(&rig);
}

static void
scatter_ends_at_the_terminator(void **state)
{
	struct ibv_sge pieces[2];
	struct ibv_recv_wr request = {.sg_list = pieces, .num_sge = 2}, *bad;

	(void)state;
	rig_open(&rig, (struct rig_options){.segments = 4});
	for (size_t i = 0; i < COUNT(pieces); i++)
		pieces[i] = (struct ibv_sge){(uintptr_t)rig.buffers[i], 50, rig.mr->lkey};
	assert_int_equal(ibv_post_wq_recv(rig.wq, &request, &bad), 0);
	assert_int_equal(ibv_post_wq_recv(rig.wq, &request, &bad), 0);
	assert_int_equal(rig_inject(&rig, frame, make_tcp_frame(frame, 47)), 0);
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR, 0);
	assert_int_equal(rig_inject(&rig, frame, make_tcp_frame(frame, 46)), 1);
	assert_memory_equal(rig.buffers[0], frame, 50);
	assert_memory_equal(rig.buffers[1], frame + 50, 50);
	rig_close(&rig);
}

static void
inject_alike(unsigned int count)
{
	static uint8_t frames[RING][128];
	struct verbs_sim_frame list[RING];

	for (unsigned int i = 0; i < count; i++)
		list[i] = (struct verbs_sim_frame){frames[i], make_tcp_frame(frames[i], 6 + i)};
	rig_post(&rig, count);
	assert_int_equal(verbs_sim_inject(rig.nic, list, count), count);
}

/* Consumes a session of frames from inject_alike(), and checks that its holes are unwritten. */
static void
expect_session(uint32_t count, uint32_t first_frame)
{
	uint32_t title = rig.rx_consumed;

	assert_int_equal(cq_slot(&rig.rx_entries, title)->op_own,
			 MLX5_CQE_RESP_SEND << 4 | 3 << 2 | (title / RING % 2));
	assert_int_equal(be32toh(cq_slot(&rig.rx_entries, title)->byte_cnt), count);
	for (uint32_t i = 0; i < count; i++) {
		const void *minis = cq_slot(&rig.rx_entries, title + (i < 8 ? 1 : i / 8 * 8));

		assert_int_equal(word_at(minis, i % 8 * 8), PUBLISHED_TCP_HASH);
		assert_int_equal(word_at(minis, i % 8 * 8 + 4), 60 + first_frame + i);
		if (i > 1 && i % 8 != 0)
			assert_int_equal(cq_slot(&rig.rx_entries, title + i)->op_own,
					 MLX5_CQE_INVALID << 4);
	}
	for (uint32_t i = 0; i < count; i++)
		cq_slot(&rig.rx_entries, title + i)->op_own = MLX5_CQE_INVALID << 4;
	rig.rx_consumed += count;
	rig.rx_entries.dbrec[0] = htobe32(rig.rx_consumed);
}

static void
sessions_end_where_they_should(void **state)
{
	(void)state;
	for (unsigned int size = 64; size <= 128; size *= 2) {
		rig_open(&rig, (struct rig_options){.cqe_size = size,
						    .compress = true,
						    .hash_fields = IPV4_TCP});
		for (uint32_t count = 7; count <= 9; count++) {
			inject_alike(count);
			expect_session(count, 0);
		}
		inject_alike(28);
		expect_session(8, 0);
		expect_session(20, 8);
		verbs_sim_set(rig.nic, "session-wrap=1,session-max=17");
		inject_alike(18);
		expect_session(17, 0);
		assert_int_equal(cq_slot(&rig.rx_entries, rig.rx_consumed)->op_own,
				 MLX5_CQE_RESP_SEND << 4);
		rig_close(&rig);
	}
}

/* Consumes a session of error CQEs. */
static void
expect_error_session(uint32_t count, uint8_t syndrome)
{
	const struct mlx5_cqe64 *title = cq_slot(&rig.rx_entries, rig.rx_consumed);

	assert_int_equal(title->op_own,
			 MLX5_CQE_RESP_ERR << 4 | 3 << 2 | (rig.rx_consumed / RING % 2));
	assert_int_equal(((const struct mlx5_err_cqe *)title)->syndrome, syndrome);
	assert_int_equal(be32toh(title->byte_cnt), count);
	for (uint32_t i = 0; i < count; i++)
		cq_slot(&rig.rx_entries, rig.rx_consumed++)->op_own = MLX5_CQE_INVALID << 4;
	rig.rx_entries.dbrec[0] = htobe32(rig.rx_consumed);
}

static void
errors_are_compressed_only_when_asked(void **state)
{
	static const uint8_t oversize[BUFFER + 1] = {2};
	const struct verbs_sim_frame three[] = {
		{oversize, sizeof(oversize)},
		{oversize, sizeof(oversize)},
		{oversize, sizeof(oversize)},
	};

	(void)state;
	rig_open(&rig, (struct rig_options){.compress = true});
	rig_post(&rig, 20);
	verbs_sim_inject(rig.nic, three, 3);
	for (uint16_t i = 0; i < 3; i++)
		expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR,
			     MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR, i);

	assert_int_equal(verbs_sim_set(rig.nic, "compress-errors=1,session-wrap=1"), 0);
	verbs_sim_inject(rig.nic, three, 3);
	expect_error_session(3, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);

	/* The flushes join the error that caused them. */
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error"), 0);
	verbs_sim_inject(rig.nic, three, 1);
	expect_error_session(14, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);

	/* What is posted to a failed queue is flushed too, here across the ring's end. */
	rig_post(&rig, 20);
	verbs_sim_step();
	expect_error_session(20, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	assert_null(rig_poll_rx(&rig));
	assert_int_equal(verbs_sim_set(rig.nic, "compress-errors=0"), 0);
	rig_close(&rig);
}

struct tagged_rule {
	struct ibv_flow_spec_eth ethernet;
	struct ibv_flow_spec_tcp_udp tcp;
	struct ibv_flow_spec_action_tag tag;
};

static struct ibv_flow *
add_tagged_rule(struct ibv_qp *qp, uint16_t priority, uint32_t tag, uint8_t group_bit,
		uint16_t port)
{
	const struct tagged_rule rule = {{IBV_FLOW_SPEC_ETH,
					  sizeof(rule.ethernet),
					  {.dst_mac = {group_bit}},
					  {.dst_mac = {group_bit}}},
					 {IBV_FLOW_SPEC_TCP,
					  sizeof(rule.tcp),
					  {htobe16(port), 0},
					  {port != 0 ? 0xffff : 0, 0}},
					 {IBV_FLOW_SPEC_ACTION_TAG, sizeof(rule.tag), tag}};

	return rig_rule(qp, priority, &rule, sizeof(rule));
}

static void
rules_follow_the_kernels_order(void **state)
{
	size_t length = make_tcp_frame(frame, 20);
	struct ibv_flow *flows[4];

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	flows[0] = add_tagged_rule(rig.hash_qp, 0, 11, 1, 0);
	frame[0] = 1;
	assert_int_equal(be32toh(receive(length).sop_drop_qpn), 0);
	flows[1] = add_tagged_rule(rig.hash_qp, 7, 0xffffff, 0, 0);
	flows[2] = add_tagged_rule(rig.hash_qp, 2, 22, 0, 1767);
	assert_int_equal(be32toh(receive(length).sop_drop_qpn), 0xffffff);
	flows[3] = add_tagged_rule(rig.hash_qp, 2, 33, 0, 1766);
	assert_int_equal(be32toh(receive(length).sop_drop_qpn), 33);
	assert_null(add_tagged_rule(rig.hash_qp, 2, 34, 0, 1766));
	assert_int_equal(errno, EEXIST);
	assert_null(add_tagged_rule(rig.hash_qp, 16, 1, 0, 0));
	assert_int_equal(errno, ENOMEM);
	assert_null(add_tagged_rule(rig.hash_qp, 3, 1 << 24, 0, 0));
	assert_int_equal(errno, EINVAL);
	for (size_t i = 0; i < COUNT(flows); i++)
		assert_int_equal(ibv_destroy_flow(flows[i]), 0);
	rig_close(&rig);
}

static void
equal_rules_copy_and_drop_rules_drop(void **state)
{
	const struct {
		struct ibv_flow_spec_tunnel vxlan;
		struct ibv_flow_spec_action_drop drop;
	} rule = {{IBV_FLOW_SPEC_VXLAN_TUNNEL,
		   sizeof(rule.vxlan),
		   {htobe32(FRAME_VNI)},
		   {htobe32(0xffffff)}},
		  {IBV_FLOW_SPEC_ACTION_DROP, sizeof(rule.drop)}};
	const struct ibv_flow_spec_eth anything = {.type = IBV_FLOW_SPEC_ETH,
						   .size = sizeof(anything)};
	size_t length = make_tcp_frame(frame, 20);
	struct ibv_flow *copy, *drop;
	struct ibv_qp *second;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	second = rig_hash_qp(&rig, rig.table, 0, false);
	copy = rig_rule(second, 8, &anything, sizeof(anything));
	drop = rig_rule(second, 0, &rule, sizeof(rule));
	rig_post(&rig, 4);
	assert_int_equal(rig_inject(&rig, frame, length), 1);
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-posted"), 2);
	assert_int_equal(rig_inject(&rig, frame, make_vxlan_frame(frame, 20)), 0);
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-dropped-rule"), 1);
	assert_int_equal(ibv_destroy_flow(copy) | ibv_destroy_flow(drop) | ibv_destroy_qp(second),
			 0);
	rig_close(&rig);
}

static void
an_error_fails_the_queue_and_flushes_it(void **state)
{
	struct ibv_wq_attr reset = {.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
				    .curr_wq_state = IBV_WQS_ERR};
	size_t length = make_tcp_frame(frame, 20);

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	/* Not every error does. */
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error,syndrome=0x11"), 0);
	rig_post(&rig, 1);
	assert_int_equal(rig_inject(&rig, frame, length), 0);
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, 0x11, 0);

	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error,after=1,syndrome=2"), 0);
	receive(length);
	rig_post(&rig, 2);
	assert_int_equal(rig_inject(&rig, frame, length), 0);
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR, 2);
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 3);
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RESET), EINVAL);
	assert_int_equal(ibv_modify_wq(rig.wq, &reset), 0);
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RDY), 0);
	rig.posted = 0;
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-opcode,opcode=3"), 0);
	assert_int_equal(receive(length).op_own >> 4, MLX5_CQE_RESP_SEND_IMM);
	assert_int_equal(receive(length).op_own >> 4, MLX5_CQE_RESP_SEND);
	rig_close(&rig);
}

static void
each_way_of_flushing(void **state)
{
	static const struct {
		const char *setting;
		uint16_t first_cqe;
	} ways[] = {{"flush=each", 0}, {"flush=one", 4}, {"flush=none", 5}};

	(void)state;
	for (size_t i = 0; i < COUNT(ways); i++) {
		rig_open(&rig, (struct rig_options){0});
		verbs_sim_set(rig.nic, ways[i].setting);
		rig_post(&rig, 5);
		assert_true(verbs_sim_addresses(&rig.buffers[4][BUFFER - 1], 1));
		assert_false(verbs_sim_addresses(rig.buffers[5], 1));
		assert_int_equal(rig_move_wq(&rig, IBV_WQS_ERR), 0);
		for (uint16_t index = ways[i].first_cqe; index < 5; index++)
			expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR,
				     MLX5_CQE_SYNDROME_WR_FLUSH_ERR, index);
		assert_null(rig_poll_rx(&rig));
		assert_int_equal(verbs_sim_addresses(rig.buffers[0], 1), ways[i].first_cqe == 5);
		assert_int_equal(rig_move_wq(&rig, IBV_WQS_RESET), 0);
		assert_false(verbs_sim_addresses(rig.buffers[0], 1));
		rig_close(&rig);
	}
}

static void
held_frames_complete_on_release(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 1);
	verbs_sim_set(rig.nic, "hold=rx");
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	verbs_sim_step();
	assert_null(rig_poll_rx(&rig));
	verbs_sim_set(rig.nic, "hold=none");
	verbs_sim_step();
	assert_non_null(rig_poll_rx(&rig));
	rig_close(&rig);
}

static void
a_child_does_not_inherit_held_frames(void **state)
{
	int64_t offered;
	pid_t child;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	offered = verbs_sim_counter(rig.nic, "rx-offered");
	rig_post(&rig, 1);
	verbs_sim_set(rig.nic, "hold=rx");
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	child = fork();
	if (child == 0) {
		verbs_sim_set(rig.nic, "hold=none");
		verbs_sim_step();
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	verbs_sim_step();
	assert_non_null(rig_poll_rx(&rig));
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-offered") - offered, 1);
	rig_close(&rig);
}

static void
receive_rules_are_enforced(void **state)
{
	struct ibv_mr *writable;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, RING + 1);
	watch_stderr();
	verbs_sim_step();
	expect_violation("rule queue-overrun broken: RQ 0x");
	rig_close(&rig);

	rig_open(&rig, (struct rig_options){0});
	writable = rig.mr;
	rig.mr = ibv_reg_mr(rig.pd, rig.buffers, BUFFER, 0);
	rig_post(&rig, 1);
	watch_stderr();
	rig_inject(&rig, frame, 60);
	expect_violation("lacks IBV_ACCESS_LOCAL_WRITE");
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, 0);
	assert_int_equal(ibv_dereg_mr(writable), 0);
	rig_close(&rig);

	rig_open(&rig, (struct rig_options){.cq_size = 4});
	rig_post(&rig, 5);
	watch_stderr();
	rig_move_wq(&rig, IBV_WQS_ERR);
	expect_violation("rule cq-overrun broken: CQ 0x");
	expect_async_event(rig.context, IBV_EVENT_CQ_ERR);
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cqes_describe_frames_round_the_ring),
		cmocka_unit_test(verdicts_are_clear_when_bad_or_unchecked),
		cmocka_unit_test(tunnel_offloads_show_the_inner_headers),
		cmocka_unit_test(a_vlan_tag_moves_into_the_cqe),
		cmocka_unit_test(scatter_ends_at_the_terminator),
		cmocka_unit_test(sessions_end_where_they_should),
		cmocka_unit_test(errors_are_compressed_only_when_asked),
		cmocka_unit_test(rules_follow_the_kernels_order),
		cmocka_unit_test(equal_rules_copy_and_drop_rules_drop),
		cmocka_unit_test(an_error_fails_the_queue_and_flushes_it),
		cmocka_unit_test(each_way_of_flushing),
		cmocka_unit_test(held_frames_complete_on_release),
		cmocka_unit_test(a_child_does_not_inherit_held_frames),
		cmocka_unit_test(receive_rules_are_enforced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
