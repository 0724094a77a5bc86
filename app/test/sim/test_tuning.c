/* SPDX-License-Identifier: BSD-3-Clause */

/* BlueFlame, uncached doorbells and end padding, with libmlx5 as the witness where it can be. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define LINE 64

static struct rig rig;

static int64_t
count(const char *name)
{
	return verbs_sim_counter(rig.nic, name);
}

static void
send_through_libmlx5(unsigned int frames)
{
	struct ibv_sge buffer = {.addr = (uintptr_t)rig.buffers[RING], .lkey = rig.mr->lkey};
	struct ibv_send_wr request = {.sg_list = &buffer, .num_sge = 1, .opcode = IBV_WR_SEND};
	struct ibv_send_wr *refused;

	for (unsigned int i = 0; i < frames; i++) {
		buffer.length = make_tcp_frame(rig.buffers[RING], 10 + i);
		assert_int_equal(ibv_post_send(rig.qp, &request, &refused), 0);
		assert_int_equal(verbs_sim_step(), 1);
		expect_sent(&rig, rig.buffers[RING], buffer.length);
	}
}

static void
expect_doorbells_of_libmlx5(int64_t copies, int64_t uncached)
{
	rig_open(&rig, (struct rig_options){0});
	copies += count("tx-blueflame");
	uncached += count("tx-uncached-doorbells");
	send_through_libmlx5(9);
	assert_int_equal(count("tx-blueflame"), copies);
	assert_int_equal(count("tx-uncached-doorbells"), uncached);
	rig_close(&rig);
}

static void
libmlx5_copies_a_lone_wqe_unless_its_register_is_uncached(void **state)
{
	(void)state;
	expect_doorbells_of_libmlx5(9, 0);
	setenv("MLX5_SHUT_UP_BF", "1", 1);
	expect_doorbells_of_libmlx5(0, 9);
	unsetenv("MLX5_SHUT_UP_BF");
	assert_int_equal(verbs_sim_set(rig.nic, "without=write-combining"), 0);
	expect_doorbells_of_libmlx5(0, 9);
}

/* Posts a WQE of two blocks, and returns what a true copy would be. */
static struct wqe
enqueue_two_blocks(void)
{
	struct wqe wqe;

	wqe_start(&wqe, MLX5_OPCODE_SEND, rig.buffers[RING], make_tcp_frame(rig.buffers[RING], 30));
	rig_enqueue(&rig, &wqe);
	return wqe;
}

static void
copy_and_step(const struct wqe *wqe, unsigned int half, size_t bytes)
{
	memcpy((char *)rig.sq.bf.reg + (size_t)half * rig.sq.bf.size, wqe->bytes, bytes);
	verbs_sim_step();
}

static void
a_copy_must_be_true_whole_and_in_the_other_half(void **state)
{
	struct wqe wqe;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	wqe = enqueue_two_blocks();
	copy_and_step(&wqe, 0, 128);
	assert_int_equal(verbs_sim_take_violations(), 0);

	wqe = enqueue_two_blocks();
	wqe.bytes[100] ^= 1;
	watch_stderr();
	copy_and_step(&wqe, 1, 128);
	expect_violation("its copy in the UAR differs");

	wqe = enqueue_two_blocks();
	watch_stderr();
	copy_and_step(&wqe, 0, 64);
	expect_violation("its copy in the UAR differs");

	wqe = enqueue_two_blocks();
	watch_stderr();
	copy_and_step(&wqe, 0, 128);
	expect_violation("the same half");
	rig_close(&rig);
}

static void
an_uncached_register_takes_no_copy(void **state)
{
	struct wqe wqe;

	(void)state;
	setenv("MLX5_SHUT_UP_BF", "1", 1);
	rig_open(&rig, (struct rig_options){0});
	unsetenv("MLX5_SHUT_UP_BF");
	wqe = enqueue_two_blocks();
	watch_stderr();
	copy_and_step(&wqe, 0, 128);
	expect_violation("mapped uncached");
	rig_close(&rig);
}

static void
post_zeroed(uint8_t *start, uint32_t length)
{
	struct ibv_sge buffer = {.addr = (uintptr_t)start, .length = length, .lkey = rig.mr->lkey};
	struct ibv_recv_wr request = {.sg_list = &buffer, .num_sge = 1};
	struct ibv_recv_wr *refused;

	memset(rig.buffers[0], 0, BUFFER);
	assert_int_equal(ibv_post_wq_recv(rig.wq, &request, &refused), 0);
}

static void
padding_reaches_the_end_of_the_line_and_needs_room(void **state)
{
	struct ibv_wq_attr change = {.attr_mask = IBV_WQ_ATTR_FLAGS,
				     .flags_mask = IBV_WQ_FLAGS_PCI_WRITE_END_PADDING};
	uint8_t frame[BUFFER];
	size_t length = make_tcp_frame(frame, 16);
	uint8_t *start;

	(void)state;
	rig_open(&rig, (struct rig_options){.end_padding = true});
	start = rig.buffers[0] + -(uintptr_t)rig.buffers[0] % LINE + 2;
	post_zeroed(start, 2 * LINE - 2);
	assert_int_equal(rig_inject(&rig, frame, length), 1);
	assert_int_equal(be32toh(rig_poll_rx(&rig)->byte_cnt), length);
	assert_memory_equal(start, frame, length);
	for (size_t i = length; i < 2 * LINE - 2; i++)
		assert_int_not_equal(start[i], 0);
	assert_int_equal(start[2 * LINE - 2], 0);

	post_zeroed(start, 2 * LINE - 3);
	watch_stderr();
	rig_inject(&rig, frame, length);
	expect_violation("padded with 56 bytes, and its buffer has 55 left");
	assert_int_equal(ibv_modify_wq(rig.wq, &change), EOPNOTSUPP);
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libmlx5_copies_a_lone_wqe_unless_its_register_is_uncached),
		cmocka_unit_test(a_copy_must_be_true_whole_and_in_the_other_half),
		cmocka_unit_test(an_uncached_register_takes_no_copy),
		cmocka_unit_test(padding_reaches_the_end_of_the_line_and_needs_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
