/* SPDX-License-Identifier: BSD-3-Clause */

/* What a send queue puts on the wire, and what it refuses. */

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "rig.h"

#define OPCODE_EMPW 0x29
#define CHECKSUMS (MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM)
#define INNER_CHECKSUMS 0x30

static struct rig rig;
static struct wqe wqe;
static uint8_t *frame;

static int
set_up(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	frame = rig.buffers[RING];
	return 0;
}

static int
tear_down(void **state)
{
	(void)state;
	rig_close(&rig);
	return 0;
}

static void
libmlx5_sends_and_short_frames_are_padded(void **state)
{
	struct ibv_sge piece = {(uintptr_t)frame, make_tcp_frame(frame, 0), rig.mr->lkey};
	struct ibv_send_wr request = {.sg_list = &piece,
				      .num_sge = 1,
				      .opcode = IBV_WR_SEND,
				      .send_flags = IBV_SEND_SIGNALED,
				      .wr_id = 9},
			   *bad;
	struct ibv_wc completion;

	(void)state;
	frame[piece.length] = 0xff;
	for (int i = 0; i < 3 * RING; i++) {
		assert_int_equal(ibv_post_send(rig.qp, &request, &bad), 0);
		assert_int_equal(verbs_sim_step(), 1);
		assert_int_equal(ibv_poll_cq(rig.tx_cq, 1, &completion), 1);
		assert_int_equal(completion.status, IBV_WC_SUCCESS);
		assert_int_equal(completion.wr_id, 9);
	}
	frame[piece.length] = 0;
	expect_sent(&rig, frame, 60);
}

/* Five blocks a round start a WQE at every slot, and 14,000 rounds wrap the 16-bit index. */
static void
gathered_frames_wrap_the_ring(void **state)
{
	int64_t doorbells = verbs_sim_counter(rig.nic, "tx-doorbells");
	size_t length = make_tcp_frame(frame, 346);

	(void)state;
	for (int round = 0; round < 14000; round++) {
		uint16_t index = rig.produced;
		const struct mlx5_cqe64 *cqe;

		wqe_start(&wqe, MLX5_OPCODE_SEND, frame, 18);
		wqe_add_inline(&wqe, frame + 18, 200);
		wqe_add_pointer(&wqe, rig.mr->lkey, frame + 218, 1);
		wqe_add_pointer(&wqe, rig.mr->lkey, frame + 219, length - 219);
		wqe_control(&wqe)->fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
		rig_send(&rig, &wqe);
		assert_true(verbs_sim_addresses(frame + 218, 1));
		assert_false(verbs_sim_addresses(frame, 218));
		assert_int_equal(verbs_sim_step(), 1);
		cqe = rig_poll_tx(&rig);
		assert_true(cqe != NULL && be16toh(cqe->wqe_counter) == index);
		expect_sent(&rig, frame, length);
	}
	assert_int_equal(verbs_sim_counter(rig.nic, "tx-doorbells") - doorbells, 14000);
}

static void
empw_sends_each_segment_with_checksums(void **state)
{
	uint8_t right[100];
	size_t length = make_tcp_frame(right, 21);

	(void)state;
	memcpy(frame, right, length);
	frame[24] ^= 0x55;
	frame[50] ^= 0x55;
	wqe_start(&wqe, OPCODE_EMPW, NULL, 0);
	wqe_ethernet(&wqe)->cs_flags = CHECKSUMS;
	wqe_add_inline(&wqe, frame, length);
	wqe_add_pointer(&wqe, rig.mr->lkey, frame, length);
	rig_enqueue(&rig, &wqe);
	wqe_start(&wqe, MLX5_OPCODE_NOP, NULL, 0);
	rig_send(&rig, &wqe);
	assert_int_equal(verbs_sim_step(), 2);
	expect_sent(&rig, right, length);
	expect_sent(&rig, right, length);
	assert_int_equal(verbs_sim_take_sent(rig.nic, right, sizeof(right)), 0);
	assert_null(rig_poll_tx(&rig));
}

static void
tso_cuts_plain_and_tunnelled_payloads(void **state)
{
	(void)state;
	for (int tunnel = 0; tunnel <= 1; tunnel++) {
		size_t length = tunnel ? make_vxlan_frame(frame, 150) : make_tcp_frame(frame, 150);

		wqe_start(&wqe, MLX5_OPCODE_TSO, frame, length - 150);
		wqe_ethernet(&wqe)->mss = htobe16(100);
		wqe_ethernet(&wqe)->cs_flags =
			tunnel ? MLX5_ETH_WQE_L3_CSUM | INNER_CHECKSUMS : CHECKSUMS;
		wqe_add_pointer(&wqe, rig.mr->lkey, frame + length - 150, 150);
		rig_send(&rig, &wqe);
		verbs_sim_step();
		for (int i = 0; i < 2; i++) {
			uint8_t segment[256], sent[256];
			struct shape shape = tcp_shape(100 - 50 * i);
			size_t size = shape.length, outer = tunnel ? 50 : 0;

			shape.segment = i;
			shape.offset = 100 * i;
			frame_build(&shape, segment);
			assert_int_equal(verbs_sim_take_sent(rig.nic, sent, sizeof(sent)),
					 outer + size);
			assert_memory_equal(sent + outer, segment, size);
			assert_int_equal(sent[17], outer + size - 14);
		}
	}
}

static void
expect_refusal(const char *text, uint8_t syndrome)
{
	watch_stderr();
	verbs_sim_step();
	expect_violation(text);
	expect_error(rig_poll_tx(&rig), MLX5_CQE_REQ_ERR, syndrome, 0);
	assert_int_equal(verbs_sim_take_sent(rig.nic, wqe.bytes, sizeof(wqe.bytes)), 0);
	rig_restart_qp(&rig);
}

static void
bad_keys_are_violations(void **state)
{
	struct ibv_pd *other_pd = ibv_alloc_pd(rig.context);
	struct ibv_mr *mr = ibv_reg_mr(other_pd, frame, 60, 0);
	uint32_t key = mr->lkey;

	(void)state;
	rig_send_plain(&rig, key);
	expect_refusal("another protection domain", MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	assert_int_equal(ibv_dereg_mr(mr) | ibv_dealloc_pd(other_pd), 0);
	mr = ibv_reg_mr(rig.pd, frame, 59, 0);
	rig_send_plain(&rig, key);
	expect_refusal("WQE 0: for 60 bytes", MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	rig_send_plain(&rig, mr->lkey);
	expect_refusal("does not cover", MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_ptr_equal(
		mmap(frame, BUFFER, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
		frame);
	rig_send_plain(&rig, rig.mr->lkey);
	expect_refusal("is stale", MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	assert_null(ibv_reg_mr(rig.pd, frame, 60, 0));
	assert_int_equal(errno, EFAULT);
}

static void
malformed_wqes_are_violations(void **state)
{
	(void)state;
	wqe_start(&wqe, MLX5_OPCODE_RDMA_READ, frame, 60);
	rig_send(&rig, &wqe);
	expect_refusal("rule malformed-wqe broken: SQ 0x", MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	wqe_start(&wqe, MLX5_OPCODE_SEND, frame, 990);
	rig_send(&rig, &wqe);
	expect_refusal("64 segments", MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	wqe_start(&wqe, MLX5_OPCODE_SEND, frame, 60);
	wqe_add_pointer(&wqe, rig.mr->lkey, frame, 0);
	rig_send(&rig, &wqe);
	expect_refusal("rule frame-length", MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	rig.produced = RING;
	wqe_start(&wqe, MLX5_OPCODE_SEND, frame, 18);
	rig_send(&rig, &wqe);
	rig.sq.dbrec[MLX5_SND_DBR] = htobe32(1);
	expect_refusal("says that it is WQE 32", MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	verbs_sim_set(rig.nic, "model=cx4");
	rig_send_plain(&rig, rig.mr->lkey);
	expect_refusal("rule inline-header", MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	wqe_start(&wqe, OPCODE_EMPW, NULL, 0);
	wqe_add_inline(&wqe, frame, 60);
	rig_send(&rig, &wqe);
	expect_refusal("no opcode 0x29", MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
}

static void
only_a_right_uar_write_starts_the_queue(void **state)
{
	struct wqe first;

	(void)state;
	wqe_start(&first, MLX5_OPCODE_SEND, frame, 60);
	wqe = first;
	rig_enqueue(&rig, &first);
	watch_stderr();
	assert_int_equal(verbs_sim_step(), 0);
	expect_violation("the UAR was not written");
	rig_enqueue(&rig, &wqe);
	rig_ring(&rig, &first);
	watch_stderr();
	assert_int_equal(verbs_sim_step(), 0);
	expect_violation("WQE 2: the UAR was given");
	rig_send(&rig, &wqe);
	assert_int_equal(verbs_sim_step(), 3);
	for (int i = 0; i <= RING; i++)
		rig_send_plain(&rig, rig.mr->lkey);
	watch_stderr();
	assert_int_equal(verbs_sim_step(), 0);
	expect_violation("rule queue-overrun broken: SQ");
}

static void
queues_may_share_a_register(void **state)
{
	struct rig others[20];

	(void)state;
	for (size_t i = 0; i < COUNT(others); i++) {
		others[i] = rig;
		rig_open_qp(&others[i]);
	}
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < COUNT(others); i++)
			rig_send_plain(&others[i], rig.mr->lkey);
		assert_int_equal(verbs_sim_step(), COUNT(others));
	}
	for (size_t i = 0; i < COUNT(others); i++)
		assert_int_equal(ibv_destroy_qp(others[i].qp), 0);
}

static void
an_error_hides_from_the_kernel_until_a_query(void **state)
{
	(void)state;
	assert_int_equal(verbs_sim_fault(rig.nic, "tx-error,after=1"), 0);
	for (int i = 0; i < 3; i++)
		rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	expect_error(rig_poll_tx(&rig), MLX5_CQE_REQ_ERR, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, 1);
	expect_error(rig_poll_tx(&rig), MLX5_CQE_REQ_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 2);
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_RESET), EINVAL);
	rig_restart_qp(&rig);
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_step(), 1);
	assert_null(rig_poll_tx(&rig));
}

static void
held_work_is_flushed_in_each_way(void **state)
{
	static const struct {
		const char *setting;
		uint16_t first_cqe;
	} ways[] = {{"flush=each", 0}, {"flush=one", 2}, {"flush=none", 3}};

	(void)state;
	for (size_t i = 0; i < COUNT(ways); i++) {
		verbs_sim_set(rig.nic, "hold=tx");
		verbs_sim_set(rig.nic, ways[i].setting);
		for (int sent = 0; sent < 3; sent++)
			rig_send_plain(&rig, rig.mr->lkey);
		assert_int_equal(verbs_sim_step(), 0);
		verbs_sim_set(rig.nic, "hold=none");
		assert_int_equal(rig_move_qp(&rig, IBV_QPS_ERR), 0);
		for (uint16_t index = ways[i].first_cqe; index < 3; index++)
			expect_error(rig_poll_tx(&rig), MLX5_CQE_REQ_ERR,
				     MLX5_CQE_SYNDROME_WR_FLUSH_ERR, index);
		assert_null(rig_poll_tx(&rig));
		assert_int_equal(verbs_sim_addresses(frame, 1), ways[i].first_cqe == 3);
		rig_restart_qp(&rig);
	}
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(libmlx5_sends_and_short_frames_are_padded),
		TEST(gathered_frames_wrap_the_ring),
		TEST(empw_sends_each_segment_with_checksums),
		TEST(tso_cuts_plain_and_tunnelled_payloads),
		TEST(bad_keys_are_violations),
		TEST(malformed_wqes_are_violations),
		TEST(only_a_right_uar_write_starts_the_queue),
		TEST(queues_may_share_a_register),
		TEST(an_error_hides_from_the_kernel_until_a_query),
		TEST(held_work_is_flushed_in_each_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
