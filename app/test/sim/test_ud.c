/* SPDX-License-Identifier: BSD-3-Clause */

/* Datagrams on RoCE (NICs a, b and c) and on InfiniBand (ia, ib and ic), through a switch each. */

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "ud_rig.h"

#define NO_GRH (-1)
#define IPV4_V2 3
#define MULTICAST_QP 0xffffff

static struct ud_port near, far;
static struct ibv_ah *ah;

static void
open_pair(bool infiniband, int gid_index, struct ud_options options)
{
	ud_open(&near, infiniband ? "ia" : "a", (struct ud_options){0});
	ud_open(&far, infiniband ? "ib" : "b", options);
	ah = ud_address(&near, &far, gid_index);
}

static void
close_pair(void)
{
	assert_int_equal(ibv_destroy_ah(ah), 0);
	ud_close(&near);
	ud_close(&far);
}

static struct ibv_send_wr
to_far(void)
{
	return ud_request(ah, far.qp->qp_num);
}

/* libibverbs reads the completion and the GRH space, and must find the way back. */
static void
reply(struct ibv_wc *completion)
{
	struct ibv_ah *back =
		ibv_create_ah_from_wc(far.pd, completion, (struct ibv_grh *)far.buffers[0], 1);

	assert_non_null(back);
	ud_post(&near, 0, UD_BUFFER);
	ud_send(&far, ud_request(back, completion->src_qp), 1);
	assert_int_equal(ud_expect(near.rx_cq, IBV_WC_SUCCESS).src_qp, far.qp->qp_num);
	assert_int_equal(ibv_destroy_ah(back), 0);
}

static void
every_kind_of_address_carries_every_length(void **state)
{
	static const uint32_t lengths[] = {0, 1, 2, 3, 4, 61, 128, 129, 4095, 4096};
	/* On RoCE the field has 8 for a UDP header, and 1 for IPv6 or 2 for IPv4. */
	static const uint8_t service_levels[] = {0, 9, 0, 10, 0, 0};

	(void)state;
	for (int kind = 0; kind < 6; kind++) {
		int gid_index = kind < 4 ? kind : kind - 5;

		open_pair(kind >= 4, gid_index, (struct ud_options){0});
		for (size_t i = 0; i < 2 * COUNT(lengths); i++) {
			uint32_t length = lengths[i / 2];
			struct ibv_send_wr request = to_far();
			struct ibv_wc completion;

			if (i % 2 != 0) {
				request.opcode = IBV_WR_SEND_WITH_IMM;
				request.imm_data = htobe32(i);
				request.send_flags |= length <= 128 ? IBV_SEND_INLINE : 0;
			}
			memset(far.buffers[0], 0, UD_BUFFER);
			ud_post(&far, 0, GRH + length);
			ud_send(&near, request, length);
			completion = ud_expect(far.rx_cq, IBV_WC_SUCCESS);
			assert_int_equal(completion.byte_len, GRH + length);
			assert_int_equal(completion.wc_flags,
					 (gid_index >= 0 ? IBV_WC_GRH : 0) |
						 (i % 2 != 0 ? IBV_WC_WITH_IMM : 0));
			assert_int_equal(completion.sl, service_levels[kind]);
			assert_true(i % 2 == 0 || completion.imm_data == request.imm_data);
			assert_memory_equal(far.buffers[0] + GRH, near.buffers[RING], length);
			assert_int_equal(far.buffers[0][GRH + length], 0);
			reply(&completion);
		}
		close_pair();
	}
}

static void
expect_drop(struct ibv_send_wr request, const char *counter)
{
	int64_t before = verbs_sim_counter(far.nic, counter);

	ud_send(&near, request, 8);
	assert_int_equal(verbs_sim_counter(far.nic, counter) - before, 1);
	ud_expect_none(far.rx_cq);
}

static void
a_datagram_that_does_not_fit_its_qp_is_dropped(void **state)
{
	struct ibv_send_wr request;

	(void)state;
	open_pair(false, IPV4_V2, (struct ud_options){0});
	expect_drop(to_far(), "rx-dropped-no-buffer");
	assert_int_equal(ud_move(far.qp, IBV_QPS_RESET), 0);
	assert_int_equal(ud_move(far.qp, IBV_QPS_INIT), 0);
	ud_post(&far, 0, UD_BUFFER);
	expect_drop(to_far(), "rx-dropped-not-ready");
	assert_int_equal(ud_move(far.qp, IBV_QPS_RTR), 0);
	expect_drop(ud_request(ah, near.qp->qp_num), "rx-dropped-filter");
	request = to_far();
	request.wr.ud.remote_qkey++;
	expect_drop(request, "rx-dropped-filter");
	/* The high bit asks for the sender's own Q_Key. */
	request.wr.ud.remote_qkey = 1U << 31;
	ud_send(&near, request, 8);
	ud_expect(far.rx_cq, IBV_WC_SUCCESS);
	ud_post(&far, 0, UD_BUFFER);
	assert_int_equal(verbs_sim_fault(far.nic, "rx-loss"), 0);
	expect_drop(to_far(), "rx-dropped-loss");
	close_pair();
}

static void
a_damaged_frame_is_never_delivered_as_another(void **state)
{
	uint8_t frame[BUFFER];
	ssize_t length;

	(void)state;
	open_pair(false, IPV4_V2, (struct ud_options){0});
	assert_int_equal(verbs_sim_set(near.nic, "keep-sent=1"), 0);
	ud_send(&near, to_far(), 9);
	length = verbs_sim_take_sent(near.nic, frame, sizeof(frame));
	assert_int_equal(length, 14 + 20 + 8 + 12 + 8 + 12 + 4);
	assert_int_equal(verbs_sim_set(near.nic, "keep-sent=0"), 0);
	ud_post(&far, 0, UD_BUFFER);
	for (ssize_t i = 0; i < length; i++) {
		/* The source MAC, TOS, TTL, checksums and a byte of the BTH are not covered. */
		bool covered = !((i >= 6 && i < 12) || i == 15 || i == 22 || i == 24 || i == 25 ||
				 i == 40 || i == 41 || i == 46);

		assert_int_equal(verbs_sim_inject(far.nic, &(struct verbs_sim_frame){frame, i}, 1),
				 0);
		frame[i] ^= covered;
		assert_int_equal(
			verbs_sim_inject(far.nic, &(struct verbs_sim_frame){frame, length}, 1),
			!covered);
		frame[i] ^= covered;
		if (!covered) {
			ud_expect(far.rx_cq, IBV_WC_SUCCESS);
			ud_post(&far, 0, UD_BUFFER);
		}
	}
	close_pair();
}

static void
a_short_buffer_fails_the_whole_qp(void **state)
{
	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){0});
	ud_post(&far, 0, GRH + 7);
	ud_post(&far, 1, UD_BUFFER);
	ud_send(&near, to_far(), 8);
	ud_expect(far.rx_cq, IBV_WC_LOC_LEN_ERR);
	assert_int_equal(ud_expect(far.rx_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
	ud_submit(&far, to_far(), 8);
	verbs_sim_step();
	ud_expect(far.tx_cq, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(query_state(far.qp), IBV_QPS_ERR);
	close_pair();
}

static void
a_send_error_stops_only_sending(void **state)
{
	struct ibv_qp_attr resume = {.qp_state = IBV_QPS_RTS};

	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){0});
	ud_submit(&near, to_far(), 4097);
	ud_submit(&near, to_far(), 8);
	watch_stderr();
	verbs_sim_step();
	expect_violation("a datagram has 4097 bytes");
	ud_expect(near.tx_cq, IBV_WC_LOC_LEN_ERR);
	ud_expect(near.tx_cq, IBV_WC_WR_FLUSH_ERR);
	/* The kernel still believes RTS, and so picks the wrong firmware command. */
	assert_int_equal(ibv_modify_qp(near.qp, &resume, IBV_QP_STATE), EINVAL);
	assert_int_equal(query_state(near.qp), IBV_QPS_SQE);
	assert_int_equal(ibv_modify_qp(near.qp, &resume, IBV_QP_STATE), 0);
	ud_post(&far, 0, UD_BUFFER);
	ud_send(&near, to_far(), 8);
	ud_expect(far.rx_cq, IBV_WC_SUCCESS);
	close_pair();
}

static void
moves_follow_the_kernel(void **state)
{
	struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_INIT, .port_num = 1, .pkey_index = 1};

	(void)state;
	ud_open(&near, "a", (struct ud_options){0});
	watch_stderr();
	assert_int_equal(ud_move(near.qp, IBV_QPS_RTR), EINVAL);
	expect_violation("cannot move from RTS to RTR");
	assert_int_equal(ud_move(near.qp, IBV_QPS_RESET), 0);
	watch_stderr();
	assert_int_equal(ud_move(near.qp, IBV_QPS_ERR), EINVAL);
	expect_violation("cannot move from RESET to ERR");
	watch_stderr();
	assert_int_equal(ibv_modify_qp(near.qp, &attributes, IBV_QP_STATE | IBV_QP_PORT), EINVAL);
	expect_violation("attribute mask");
	assert_int_equal(
		ibv_modify_qp(near.qp, &attributes,
			      IBV_QP_STATE | IBV_QP_PORT | IBV_QP_QKEY | IBV_QP_PKEY_INDEX),
		EINVAL);
	ud_close(&near);
}

static void
an_address_must_be_reachable(void **state)
{
	static const struct {
		const char *address;
		uint8_t gid_index;
		int error;
	} cases[] = {{"::ffff:192.0.2.9", IPV4_V2, ETIMEDOUT},
		     {"::ffff:198.51.100.2", IPV4_V2, ENETUNREACH},
		     {"::ffff:192.0.2.2", 1, EINVAL}};

	(void)state;
	ud_open(&near, "a", (struct ud_options){0});
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct ibv_ah_attr attributes = {
			.grh.sgid_index = cases[i].gid_index, .is_global = 1, .port_num = 1};

		inet_pton(AF_INET6, cases[i].address, &attributes.grh.dgid);
		assert_null(ibv_create_ah(near.pd, &attributes));
		assert_int_equal(errno, cases[i].error);
	}
	ud_close(&near);
}

static void
run_group(const char *const nics[3], const char *address, uint16_t lid, uint8_t gid_index)
{
	struct ibv_ah_attr group = {
		.grh.sgid_index = gid_index, .dlid = lid, .is_global = 1, .port_num = 1};
	struct ud_port ports[3];

	inet_pton(AF_INET6, address, &group.grh.dgid);
	for (int i = 0; i < 3; i++) {
		ud_open(&ports[i], nics[i],
			(struct ud_options){
				.create_flags = i == 1 ? IBV_QP_CREATE_BLOCK_SELF_MCAST_LB : 0});
		assert_int_equal(ibv_attach_mcast(ports[i].qp, &group.grh.dgid, lid), 0);
		for (unsigned int buffer = 0; buffer < 3; buffer++)
			ud_post(&ports[i], buffer, UD_BUFFER);
	}
	/* The first sender hears itself. The second does not, and by then the third has left. */
	for (int sender = 0; sender < 2; sender++) {
		ah = ibv_create_ah(ports[sender].pd, &group);
		ud_send(&ports[sender], ud_request(ah, ports[2].qp->qp_num), 8);
		ud_send(&ports[sender], ud_request(ah, MULTICAST_QP), 8);
		for (int i = 0; i < 3; i++) {
			if (sender == 0 || i == 0)
				assert_int_equal(ud_expect(ports[i].rx_cq, IBV_WC_SUCCESS).src_qp,
						 ports[sender].qp->qp_num);
			ud_expect_none(ports[i].rx_cq);
		}
		assert_int_equal(ibv_destroy_ah(ah), 0);
		assert_int_equal(ibv_detach_mcast(ports[2].qp, &group.grh.dgid, lid),
				 sender == 0 ? 0 : EINVAL);
	}
	watch_stderr();
	assert_int_equal(ibv_destroy_qp(ports[0].qp), EBUSY);
	expect_violation("rule destroy-order");
	assert_int_equal(ibv_attach_mcast(ports[0].qp, &(union ibv_gid){.raw = {0xfe}}, lid),
			 EINVAL);
	for (int i = 0; i < 3; i++) {
		if (i < 2)
			assert_int_equal(ibv_detach_mcast(ports[i].qp, &group.grh.dgid, lid), 0);
		ud_close(&ports[i]);
	}
}

static void
a_group_reaches_its_members(void **state)
{
	(void)state;
	run_group((const char *[]){"a", "b", "c"}, "::ffff:239.1.1.1", 0, IPV4_V2);
	run_group((const char *[]){"a", "b", "c"}, "ff0e::1", 0, 1);
	run_group((const char *[]){"ia", "ib", "ic"}, "ff12:401b:ffff::1", 0xc001, 0);
}

static void
a_port_reaches_itself_without_the_wire(void **state)
{
	(void)state;
	for (int infiniband = 0; infiniband < 2; infiniband++) {
		int64_t sent;

		ud_open(&near, infiniband ? "ia" : "a", (struct ud_options){0});
		sent = verbs_sim_counter(near.nic, "tx-sent");
		ah = ud_address(&near, &near, 0);
		ud_post(&near, 0, UD_BUFFER);
		ud_send(&near, ud_request(ah, near.qp->qp_num), 8);
		ud_expect(near.rx_cq, IBV_WC_SUCCESS);
		assert_int_equal(verbs_sim_counter(near.nic, "tx-sent"), sent);
		assert_int_equal(ibv_destroy_ah(ah), 0);
		ud_close(&near);
	}
}

static void
an_srq_serves_several_qps_in_list_order(void **state)
{
	struct ibv_qp *qps[2];

	(void)state;
	open_pair(false, IPV4_V2, (struct ud_options){.shared = true});
	qps[0] = far.qp;
	qps[1] = ud_create_qp(&far, 0);
	/* Many times round the list, with three WQEs out at once. */
	for (unsigned int i = 0; i < 2; i++)
		ud_post(&far, i, UD_BUFFER);
	for (unsigned int i = 0; i < 100; i++) {
		struct ibv_wc completion;

		ud_post(&far, (i + 2) % RING, UD_BUFFER);
		ud_send(&near, ud_request(ah, qps[i % 2]->qp_num), i + 1);
		completion = ud_expect(far.rx_cq, IBV_WC_SUCCESS);
		assert_int_equal(completion.wr_id, i % RING);
		assert_int_equal(completion.qp_num, qps[i % 2]->qp_num);
		assert_memory_equal(far.buffers[i % RING] + GRH, near.buffers[RING], i + 1);
		assert_false(verbs_sim_addresses(far.buffers[i % RING], UD_BUFFER));
		assert_true(verbs_sim_addresses(far.buffers[(i + 2) % RING], UD_BUFFER));
	}
	assert_int_equal(ibv_destroy_qp(qps[1]), 0);
	close_pair();
}

static void
an_srq_is_not_flushed(void **state)
{
	struct ibv_srq_attr limit = {.srq_limit = 2};

	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){.shared = true});
	for (unsigned int i = 0; i < 3; i++)
		ud_post(&far, i, UD_BUFFER);
	assert_int_equal(ibv_modify_srq(far.srq, &limit, IBV_SRQ_LIMIT), 0);
	for (unsigned int i = 0; i < 2; i++) {
		assert_false(is_readable(far.context->async_fd));
		ud_send(&near, to_far(), 8);
		ud_expect(far.rx_cq, IBV_WC_SUCCESS);
	}
	assert_ptr_equal(expect_async_event(far.context, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq,
			 far.srq);
	assert_int_equal(ibv_query_srq(far.srq, &limit), 0);
	assert_int_equal(limit.srq_limit, 0);
	assert_int_equal(ud_move(far.qp, IBV_QPS_ERR), 0);
	assert_ptr_equal(expect_async_event(far.context, IBV_EVENT_QP_LAST_WQE_REACHED).element.qp,
			 far.qp);
	verbs_sim_step();
	assert_false(is_readable(far.context->async_fd));
	ud_expect_none(far.rx_cq);
	assert_int_equal(ud_move(far.qp, IBV_QPS_RESET), 0);
	assert_true(verbs_sim_addresses(far.buffers[2], 1));
	watch_stderr();
	assert_int_equal(ibv_destroy_srq(far.srq), EBUSY);
	expect_violation("rule destroy-order");
	close_pair();
}

static void
a_broken_list_fails_the_srq_and_its_qps(void **state)
{
	struct mlx5dv_srq ring = {0};

	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){.shared = true});
	ud_post(&far, 0, UD_BUFFER);
	ud_post(&far, 1, UD_BUFFER);
	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){.srq = {far.srq, &ring}}, MLX5DV_OBJ_SRQ), 0);
	((struct mlx5_wqe_srq_next_seg *)ring.buf)->next_wqe_index = htobe16(1000);
	ud_send(&near, to_far(), 8);
	watch_stderr();
	ud_send(&near, to_far(), 8);
	expect_violation("WQE 1000: the list leads to it");
	verbs_sim_step();
	expect_async_event(far.context, IBV_EVENT_SRQ_ERR);
	expect_async_event(far.context, IBV_EVENT_QP_FATAL);
	close_pair();
}

static void
a_solicited_datagram_wakes_a_solicited_arming(void **state)
{
	struct ibv_send_wr request;

	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){.channel = true});
	ud_post(&far, 0, UD_BUFFER);
	ud_post(&far, 1, UD_BUFFER);
	assert_int_equal(ibv_req_notify_cq(far.rx_cq, 1), 0);
	request = to_far();
	ud_send(&near, request, 8);
	assert_false(is_readable(far.channel->fd));
	request.send_flags |= IBV_SEND_SOLICITED;
	ud_send(&near, request, 8);
	assert_true(is_readable(far.channel->fd));
	close_pair();
}

static void
a_resized_cq_keeps_its_completions(void **state)
{
	(void)state;
	open_pair(true, NO_GRH, (struct ud_options){0});
	for (unsigned int i = 0; i < 6; i++) {
		ud_post(&far, i, UD_BUFFER);
		ud_send(&near, to_far(), 8);
		if (i == 2) {
			assert_int_equal(ibv_resize_cq(far.rx_cq, 1), EINVAL);
			assert_int_equal(ibv_resize_cq(far.rx_cq, 7), 0);
		}
	}
	for (unsigned int i = 0; i < 6; i++)
		assert_int_equal(ud_expect(far.rx_cq, IBV_WC_SUCCESS).wr_id, i);
	ud_expect_none(far.rx_cq);
	close_pair();
}

/* As a program that owns the ring writes it: control segment, address vector, data. */
struct direct_wqe {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_av vector;
	struct mlx5_wqe_data_seg data;
};

static struct direct_wqe
good_wqe(void)
{
	struct mlx5dv_ah handle = {0};
	struct direct_wqe wqe = {0};

	assert_int_equal(mlx5dv_init_obj(&(struct mlx5dv_obj){.ah = {ah, &handle}}, MLX5DV_OBJ_AH),
			 0);
	mlx5dv_set_ctrl_seg(&wqe.control, 0, MLX5_OPCODE_SEND, 0, near.qp->qp_num, 0,
			    sizeof(wqe) / 16, 0, 0);
	wqe.vector = *handle.av;
	wqe.vector.key.qkey.qkey = htobe32(QKEY);
	wqe.vector.dqp_dct = htobe32(far.qp->qp_num | MLX5_EXTENDED_UD_AV);
	mlx5dv_set_data_seg(&wqe.data, 8, near.mr->lkey, (uintptr_t)near.buffers[RING]);
	return wqe;
}

/* Sends it as the first WQE of a fresh ring, which must break a rule if `text` is given. */
static void
send_directly(const struct direct_wqe *wqe, const char *text)
{
	struct mlx5dv_qp ring = {0};

	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++)
		assert_int_equal(ud_move(near.qp, state), 0);
	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {near.qp, &ring}}, MLX5DV_OBJ_QP), 0);
	memcpy(ring.sq.buf, wqe, sizeof(*wqe));
	ring.dbrec[MLX5_SND_DBR] = htobe32((be32toh(wqe->control.qpn_ds) & 0xff) > 4 ? 2 : 1);
	memcpy(ring.bf.reg, wqe, sizeof(uint64_t));
	if (text != NULL)
		watch_stderr();
	assert_int_equal(verbs_sim_step(), 1);
	if (text != NULL)
		expect_violation(text);
}

#define EXPECT_FLAW(change, text)                                                                  \
	do {                                                                                       \
		struct direct_wqe wqe = good_wqe();                                                \
                                                                                                   \
		change;                                                                            \
		send_directly(&wqe, text);                                                         \
	} while (0)

static void
set_segments(struct direct_wqe *wqe, uint8_t segments)
{
	wqe->control.qpn_ds = htobe32(near.qp->qp_num << 8 | segments);
}

static void
wqes_written_by_hand_are_checked(void **state)
{
	(void)state;
	open_pair(false, IPV4_V2, (struct ud_options){0});
	ud_post(&far, 0, UD_BUFFER);
	EXPECT_FLAW(wqe.control.opmod_idx_opcode = htobe32(MLX5_OPCODE_RDMA_WRITE), "0x08 for UD");
	EXPECT_FLAW(set_segments(&wqe, 3), "does not fit in 3 segments");
	EXPECT_FLAW((set_segments(&wqe, 2), wqe.vector.dqp_dct = 0), "lacks MLX5_EXTENDED_UD_AV");
	EXPECT_FLAW(wqe.vector.rlid = 0, "UDP source port");
	EXPECT_FLAW(wqe.vector.grh_gid_fl = htobe32(9 << 20), "empty entry of the GID table");
	EXPECT_FLAW(wqe.vector.grh_gid_fl = htobe32(1 << 20), "mixes IPv4 and IPv6");
	EXPECT_FLAW(wqe.data.lkey = 0, "rule bad-key");
	ud_expect_none(far.rx_cq);
	EXPECT_FLAW((void)wqe, NULL);
	assert_int_equal(ud_expect(far.rx_cq, IBV_WC_SUCCESS).byte_len, GRH + 8);
	close_pair();
	open_pair(true, NO_GRH, (struct ud_options){0});
	EXPECT_FLAW(wqe.vector.rlid = 0, "has LID 0");
	EXPECT_FLAW(wqe.vector.rlid = htobe16(0xc000), "a multicast LID and no GRH");
	close_pair();
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_address_carries_every_length),
		cmocka_unit_test(a_datagram_that_does_not_fit_its_qp_is_dropped),
		cmocka_unit_test(a_damaged_frame_is_never_delivered_as_another),
		cmocka_unit_test(a_short_buffer_fails_the_whole_qp),
		cmocka_unit_test(a_send_error_stops_only_sending),
		cmocka_unit_test(moves_follow_the_kernel),
		cmocka_unit_test(an_address_must_be_reachable),
		cmocka_unit_test(a_group_reaches_its_members),
		cmocka_unit_test(a_port_reaches_itself_without_the_wire),
		cmocka_unit_test(an_srq_serves_several_qps_in_list_order),
		cmocka_unit_test(an_srq_is_not_flushed),
		cmocka_unit_test(a_broken_list_fails_the_srq_and_its_qps),
		cmocka_unit_test(a_solicited_datagram_wakes_a_solicited_arming),
		cmocka_unit_test(a_resized_cq_keeps_its_completions),
		cmocka_unit_test(wqes_written_by_hand_are_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
