/* SPDX-License-Identifier: BSD-3-Clause */

/* What the device writes for striding RQs, for each kind of compression, and for LRO. */

#include <errno.h>
#include <string.h>

#include "queue_rig.h"

#define BYTE_COUNT(index) slot(index, 44, 4)
#define STRIDE(index) slot(index, 60, 2)
#define WQE_ID(index) slot(index, 2, 2)
#define OP_OWN(index) slot(index, 63, 1)
#define LAP(index) slot(index, 62, 1)
#define SEGMENTS(index) slot(index, 32, 1)
#define SYNDROME(index) slot(index, 55, 1)

static const struct shape small = {.length = 100, .transport = UDP};

static struct made
make_cq(unsigned int format, bool enhanced)
{
	begin_cq();
	put(in, CQC + 0x11, 1, 1);
	put(in, CQC + 0x12, 2, format);
	put(in, CQC + 0x5c, 2, format >> 2);
	put(in, CQC + 0x1e, 2, enhanced);
	return make();
}

static struct made
make_plain_cq(void)
{
	begin_cq();
	return make();
}

static void
expect_untouched(unsigned int first, unsigned int end)
{
	for (unsigned int index = first; index < end; index++)
		for (unsigned int at = 0; at < 64; at++)
			assert_int_equal(memory->cqes[index][at], UNTOUCHED);
}

static void
inject_alike(unsigned int count)
{
	struct shape shapes[CQ_SIZE];

	for (unsigned int i = 0; i < count; i++)
		shapes[i] = small;
	assert_int_equal(inject(shapes, count), count);
}

static void
a_frame_takes_whole_strides_and_a_filler_the_rest(void **state)
{
	const struct shape shapes[] = {{.length = 255}, {.length = 9000}, {.length = 9000}};
	const uint8_t *buffer = (const uint8_t *)rig.buffers;
	uint8_t frame[9000];

	(void)state;
	begin_rq(make_plain_cq(), true);
	put(in, WQC + 0x138, 1, 1);
	start_rq();
	post(2);
	assert_int_equal(inject(shapes, 3), 3);
	assert_int_equal(BYTE_COUNT(0), 2 << 16 | 255);
	assert_int_equal(BYTE_COUNT(1), 36 << 16 | 9000);
	assert_int_equal(BYTE_COUNT(2), 1U << 31 | 26 << 16);
	assert_true(STRIDE(1) == 2 && STRIDE(2) == 38 && STRIDE(3) == 0);
	assert_true(WQE_ID(2) == 0 && WQE_ID(3) == 1);
	frame_build(&shapes[1], frame);
	assert_memory_equal(buffer + 514, frame, sizeof(frame));
	assert_memory_equal(buffer + WQE_BYTES + 2, frame, sizeof(frame));
	/* The filler comes even when no WQE follows. */
	assert_int_equal(inject(&shapes[1], 1), 0);
	assert_int_equal(BYTE_COUNT(4), 1U << 31 | 28 << 16);
}

static void
a_striding_queue_fails_by_strides_and_flushes_by_wqes(void **state)
{
	struct made rq;

	(void)state;
	begin_rq(make_plain_cq(), true);
	rq = start_rq();
	post(2);
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error"), 0);
	assert_int_equal(inject(&(struct shape){.length = 600}, 1), 0);
	assert_true(SYNDROME(0) == MLX5_CQE_SYNDROME_LOCAL_PROT_ERR && BYTE_COUNT(0) == 3 << 16);
	assert_true(SYNDROME(1) == MLX5_CQE_SYNDROME_WR_FLUSH_ERR && BYTE_COUNT(1) == 61 << 16);
	assert_true(WQE_ID(2) == 1 && BYTE_COUNT(2) == 64 << 16);
	move_rq(rq, FAILED, RESET);
	move_rq(rq, RESET, READY);
	memory->wqes[0][1].byte_count = htobe32(WQE_BYTES - 1);
	watch_stderr();
	assert_int_equal(inject(&small, 1), 0);
	expect_violation("smaller than its 64 strides of 256 bytes");
}

static void
a_model_refuses_what_it_lacks(void **state)
{
	struct mlx5dv_wq_init_attr striding = {
		.comp_mask = MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ,
		.striding_rq_attrs = {.single_stride_log_num_of_bytes = 6,
				      .single_wqe_log_num_of_strides = 7},
	};
	struct ibv_wq_init_attr attributes = {
		.max_wr = 4, .max_sge = 1, .pd = rig.pd, .cq = rig.rx_cq};
	struct made cq = make_plain_cq();

	(void)state;
	assert_null(mlx5dv_create_wq(rig.context, &attributes, &striding));
	begin_cq();
	put(in, CQC + 0x11, 1, 1);
	put(in, CQC + 0x1e, 2, 1);
	expect_not_created(BAD_PARAMETER, "the enhanced layout needs");
	set("model=cx4,without=lro");
	put(in, CQC + 0x1e, 2, 0);
	put(in, CQC + 0x12, 2, 2);
	expect_not_created(BAD_PARAMETER, "no mini-CQE format 2");
	begin_rq(cq, true);
	expect_not_created(BAD_PARAMETER, "2^6 strides of 2^8 bytes");
	begin_rmp();
	expect_not_created(BAD_OPCODE, "no RMPs");
	begin_tir((struct made){.number = rig.wq->wq_num});
	put(in, RQC + 0x94, 4, 3);
	expect_not_created(BAD_PARAMETER, "no LRO");
}

static void
enhanced_arrays_follow_a_full_cqe_and_count_laps(void **state)
{
	(void)state;
	set("model=cx7,session-wrap=1");
	begin_rq(make_cq(3, true), true);
	start_rq();
	post(1);
	inject_alike(10);
	assert_true(OP_OWN(0) == 0x20 && LAP(0) == 0 && BYTE_COUNT(0) == (1 << 16 | 100));
	assert_true(OP_OWN(1) == 0x6c && LAP(1) == 0 && OP_OWN(8) == 0x1c);
	assert_int_equal(slot(1, 6 * 8 + 2, 6), UINT64_C(7) << 32 | 1 << 16 | 100);
	expect_untouched(2, 8);
	expect_untouched(9, CQ_SIZE);
	memory->cq_record[0] = htobe32(10);
	/* The title is still in force, and an array may run over the ring's end. */
	inject_alike(8);
	assert_true(OP_OWN(10) == 0x6c && LAP(10) == 0);
	assert_true(OP_OWN(17) >> 1 == 0x0c >> 1 && LAP(17) == 1);
	assert_int_equal(inject(&(struct shape){.length = 100, .transport = TCP}, 1), 1);
	assert_true(OP_OWN(18) >> 4 == MLX5_CQE_RESP_SEND && LAP(18) == 1);
}

static void
a_filler_joins_a_session_which_ends_with_its_wqe(void **state)
{
	const struct shape shapes[] = {{.length = 9000}, {.length = 200}, {.length = 9000}};

	(void)state;
	begin_rq(make_cq(3, false), true);
	start_rq();
	post(2);
	assert_int_equal(inject(shapes, 3), 3);
	assert_true(OP_OWN(0) == 0x2c && BYTE_COUNT(0) == 3);
	assert_int_equal(slot(1, 2 * 8 + 4, 4), 1U << 31 | 27 << 16);
	expect_untouched(2, 3);
	assert_true(OP_OWN(3) == 0x20 && WQE_ID(3) == 1);
}

static void
the_l3_l4_format_minds_verdicts_and_vlans_but_not_types(void **state)
{
	const struct shape shapes[] = {
		{.transport = UDP, .vlan = 5},
		{.transport = TCP},
		{.transport = UDP, .vlan = 6},
		{.transport = UDP, .vlan = 6, .bad_l4 = true},
	};

	(void)state;
	begin_rq(make_cq(4, false), false);
	start_rq();
	post(WQES);
	assert_int_equal(inject(shapes, 4), 4);
	assert_true(OP_OWN(0) == 0x2c && BYTE_COUNT(0) == 2);
	assert_true(slot(1, 0, 1) == 0x29 && (slot(1, 8, 1) & 0xf) == 0x8);
	assert_true(OP_OWN(2) == 0x20 && OP_OWN(3) == 0x20);
}

static void
start_lro(unsigned int size, bool keep_fcs)
{
	struct made rq;

	begin_rq(make_cq(0, false), false);
	put(in, RQC + 0x02, 1, keep_fcs);
	rq = make();
	move_rq(rq, RESET, READY);
	begin_tir(rq);
	put(in, RQC + 0x94, 4, 3);
	put(in, RQC + 0x98, 8, size / 256);
	steer(ANY, 0);
	post(WQES);
}

static struct shape
segment(uint32_t sequence, uint16_t payload, uint8_t flags)
{
	return (struct shape){.id = sequence,
			      .transport = TCP,
			      .length = TCP_FRAME_HEADERS + payload,
			      .tcp_flags = flags};
}

static void
lro_keeps_the_first_headers_and_ends_at_a_push_or_a_gap(void **state)
{
	const struct shape shapes[] = {segment(0, 5000, 0),	segment(5000, 5000, 0),
				       segment(10000, 1, 0x08), segment(10001, 100, 0),
				       segment(20000, 100, 0),	segment(20100, 100, 0)};
	int64_t merged = counter("rx-lro-segments");
	uint8_t first[6000];

	(void)state;
	start_lro(16128, false);
	assert_int_equal(inject(shapes, 6), 6);
	assert_true(SEGMENTS(0) == 3 && BYTE_COUNT(0) == TCP_FRAME_HEADERS + 10001);
	assert_int_equal(slot(0, 4, 1), 0x40);
	assert_memory_equal(rig.buffers, first, frame_build(&shapes[0], first).length);
	assert_true(SEGMENTS(1) == 1 && SEGMENTS(2) == 2 && slot(2, 4, 1) == 0);
	assert_int_equal(counter("rx-lro-segments") - merged, 5);
}

static void
lro_minds_its_limit_and_not_the_buffer(void **state)
{
	const struct shape shapes[] = {segment(0, 9000, 0), segment(9000, 9000, 0),
				       segment(18000, 9000, 0)};

	(void)state;
	start_lro(20480, false);
	inject(shapes, 3);
	assert_int_equal(SYNDROME(0), MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	assert_int_equal(BYTE_COUNT(1), TCP_FRAME_HEADERS + 9000);
}

static void
lro_cannot_keep_the_fcs(void **state)
{
	const struct shape shapes[] = {segment(0, 100, 0), segment(100, 100, 0)};

	(void)state;
	start_lro(1024, true);
	watch_stderr();
	inject(shapes, 2);
	expect_violation("keeps the FCS");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, queue_set_up, queue_tear_down)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_frame_takes_whole_strides_and_a_filler_the_rest),
		TEST(a_striding_queue_fails_by_strides_and_flushes_by_wqes),
		TEST(a_model_refuses_what_it_lacks),
		TEST(enhanced_arrays_follow_a_full_cqe_and_count_laps),
		TEST(a_filler_joins_a_session_which_ends_with_its_wqe),
		TEST(the_l3_l4_format_minds_verdicts_and_vlans_but_not_types),
		TEST(lro_keeps_the_first_headers_and_ends_at_a_push_or_a_gap),
		TEST(lro_minds_its_limit_and_not_the_buffer),
		TEST(lro_cannot_keep_the_fcs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
