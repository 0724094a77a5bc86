/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults that lose or delay frames, and faults that strike at random. */

#include <errno.h>
#include <string.h>
#include <time.h>

#include "rig.h"

#define FRAMES 2000

/* Notes with a letter for each frame whether it got through. Returns how many did not. */
static int
receive_under(struct rig *rig, const char *fault, char fates[FRAMES + 1])
{
	uint8_t frame[60] = {0};
	int lost = 0;

	assert_int_equal(verbs_sim_fault(rig->nic, fault), 0);
	memset(fates, 0, FRAMES + 1);
	for (int i = 0; i < FRAMES; i++) {
		fates[i] = rig_inject(rig, frame, sizeof(frame)) == 1 ? 'y' : '-';
		lost += fates[i] == '-';
		if (rig_poll_rx(rig) != NULL)
			rig_post(rig, 1);
	}
	verbs_sim_fault(rig->nic, "none");
	return lost;
}

static void
a_seed_repeats_the_losses(void **state)
{
	char first[FRAMES + 1], second[FRAMES + 1];
	struct rig rig;
	int lost;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 1);
	lost = receive_under(&rig, "rx-loss,one-in=10,seed=7", first);
	/* The mean is 200, and the standard deviation 13. */
	assert_in_range(lost, 160, 240);
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-dropped-loss"), lost);
	assert_non_null(strstr(first, "--"));
	receive_under(&rig, "rx-loss,seed=7,one-in=10", second);
	assert_string_equal(first, second);
	receive_under(&rig, "rx-loss,one-in=10,seed=8", second);
	assert_string_not_equal(first, second);
	assert_int_equal(receive_under(&rig, "rx-loss,one-in=10,after=100,count=5", first), 5);
	assert_true(strspn(first, "y") >= 100);
	assert_int_equal(receive_under(&rig, "rx-loss,after=2", first), 1);
	assert_int_equal(first[2], '-');
	rig_close(&rig);
}

static void
errors_strike_at_random_too(void **state)
{
	char first[FRAMES + 1], second[FRAMES + 1];
	struct rig rig;
	int errors;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 1);
	errors = receive_under(&rig, "rx-error,syndrome=1,one-in=10,seed=7", first);
	assert_in_range(errors, 160, 240);
	assert_int_equal(verbs_sim_counter(rig.nic, "rx-errors"), errors);
	receive_under(&rig, "rx-loss,one-in=10,seed=7", second);
	assert_string_not_equal(first, second);
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error,seed=7"), -EINVAL);
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-loss,one-in=0"), -EINVAL);
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-delay"), -EINVAL);
	rig_close(&rig);
}

static void
send_signalled(struct rig *rig)
{
	struct wqe wqe;

	wqe_start(&wqe, MLX5_OPCODE_SEND, NULL, 0);
	wqe_add_pointer(&wqe, rig->mr->lkey, rig->buffers[RING], 60);
	wqe_control(&wqe)->fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
	rig_send(rig, &wqe);
}

static void
a_sender_does_not_notice_a_loss(void **state)
{
	struct rig left, right;

	(void)state;
	rig_open(&left, (struct rig_options){.nic = "left"});
	rig_open(&right, (struct rig_options){.nic = "right"});
	rig_post(&right, 8);
	verbs_sim_fault(left.nic, "tx-loss,after=1,count=2");
	for (int i = 0; i < 5; i++) {
		send_signalled(&left);
		verbs_sim_step();
		assert_int_equal(rig_poll_tx(&left)->op_own >> 4, MLX5_CQE_REQ);
		assert_int_equal(rig_poll_rx(&right) == NULL, i == 1 || i == 2);
	}
	assert_int_equal(verbs_sim_counter(left.nic, "tx-sent"), 5);
	assert_int_equal(verbs_sim_counter(left.nic, "tx-lost"), 2);
	rig_close(&left);
	rig_close(&right);
}

static double
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static struct mlx5_cqe64 *
await(struct rig *rig, struct mlx5_cqe64 *(*poll)(struct rig *))
{
	double deadline = now_ms() + 20000;
	struct mlx5_cqe64 *cqe;

	while ((cqe = poll(rig)) == NULL) {
		assert_true(now_ms() < deadline);
		verbs_sim_step();
	}
	return cqe;
}

static void
late_frames_keep_their_order(void **state)
{
	uint8_t frame[70] = {0};
	double start = now_ms();
	struct rig rig;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	rig_post(&rig, 4);
	verbs_sim_fault(rig.nic, "rx-delay,ms=20,after=1,count=0");
	assert_int_equal(rig_inject(&rig, frame, 60), 1);
	for (int length = 61; length < 64; length++)
		assert_int_equal(rig_inject(&rig, frame, length), 0);
	for (int length = 60; length < 64; length++)
		assert_int_equal(be32toh(await(&rig, rig_poll_rx)->byte_cnt), length);
	assert_true(now_ms() - start >= 3 * 20);
	rig_close(&rig);
}

static void
a_late_send_still_addresses_its_buffer(void **state)
{
	struct rig rig;
	double start;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	verbs_sim_fault(rig.nic, "tx-delay,ms=10000");
	send_signalled(&rig);
	assert_int_equal(verbs_sim_step(), 0);
	assert_true(verbs_sim_addresses(rig.buffers[RING], (size_t)RING * BUFFER));
	start = now_ms();
	verbs_sim_fault(rig.nic, "tx-delay,ms=20");
	assert_int_equal(await(&rig, rig_poll_tx)->op_own >> 4, MLX5_CQE_REQ);
	assert_true(now_ms() - start >= 20);
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_seed_repeats_the_losses),
		cmocka_unit_test(errors_strike_at_random_too),
		cmocka_unit_test(a_sender_does_not_notice_a_loss),
		cmocka_unit_test(late_frames_keep_their_order),
		cmocka_unit_test(a_late_send_still_addresses_its_buffer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
