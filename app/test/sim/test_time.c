/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks, WAIT, the PTP device and the PTP master. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#include "queue_rig.h"

#define SECOND INT64_C(1000000000)
#define CLOCK_OF(fd) ((clockid_t)(~(unsigned int)(fd) << 3 | 3))
#define OPCODE_WAIT 0x0f

static int64_t
clock_error(struct verbs_sim_nic *nic)
{
	int64_t error;

	assert_int_equal(verbs_sim_clock_error(nic, &error), 0);
	return error;
}

static int64_t
read_clock(int fd)
{
	struct timespec time;

	assert_int_equal(clock_gettime(CLOCK_OF(fd), &time), 0);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* Returns 0 or an errno. */
static int
adjust(int fd, struct timex request)
{
	return clock_adjtime(CLOCK_OF(fd), &request) == 0 ? 0 : errno;
}

static struct timex
by(long seconds, long ns)
{
	return (struct timex){.modes = ADJ_SETOFFSET | ADJ_NANO, .time = {seconds, ns}};
}

static void
send_wait(uint32_t condition, uint64_t time, uint64_t mask)
{
	struct wqe wqe = {.bytes = {2, 0, 0, OPCODE_WAIT}, .size = 48};

	put(wqe.bytes, 16 * 8, 32, condition);
	put(wqe.bytes, 32 * 8, 64, time);
	put(wqe.bytes, 40 * 8, 64, mask);
	wqe_control(&wqe)->fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
	rig_send(&rig, &wqe);
}

static void
expect_bad_wait(uint32_t condition, uint64_t time, uint64_t mask, const char *text)
{
	send_wait(condition, time, mask);
	watch_stderr();
	verbs_sim_step();
	expect_violation(text);
	assert_non_null(rig_poll_tx(&rig));
	rig_restart_qp(&rig);
}

static void
a_wait_compares_within_its_mask(void **state)
{
	const uint64_t mask = (UINT64_C(8) << 32) - 1;
	const int64_t late = counter("tx-waits-late");
	struct ibv_qp *old = rig.qp;
	int fd = open("/dev/ptp64", O_RDWR);

	(void)state;
	expect_bad_wait(5, 0, mask, "no opcode 0x0f");
	set("model=cx7,real-time=1,without=free-running");
	rig_open_qp(&rig);
	assert_int_equal(ibv_destroy_qp(old), 0);
	expect_bad_wait(4, 0, mask, "has condition 5");
	expect_bad_wait(5, 0, mask - 1, "a run of low bits");
	expect_bad_wait(5, SECOND, mask, "past a second");
	assert_int_equal(clock_settime(CLOCK_OF(fd), &(struct timespec){.tv_sec = 1000}), 0);
	/* Seven seconds ahead count as one behind, and five behind as three ahead. */
	send_wait(5, UINT64_C(1007) << 32, mask);
	assert_int_equal(verbs_sim_step(), 1);
	assert_int_equal(be64toh(rig_poll_tx(&rig)->timestamp) >> 32, 1000);
	send_wait(5, UINT64_C(995) << 32, mask);
	assert_int_equal(verbs_sim_step(), 0);
	assert_int_equal(adjust(fd, by(3, 0)), 0);
	assert_int_equal(verbs_sim_step(), 1);
	assert_int_equal(counter("tx-waits-late") - late, 1);
	close(fd);
}

static void
a_queue_takes_only_a_format_that_the_card_has(void **state)
{
	struct made cq;

	(void)state;
	begin_cq();
	cq = make();
	set("model=cx6dx");
	begin_rq(cq, false);
	put(in, RQC + 0x1a, 2, 2);
	expect_not_created(BAD_PARAMETER, "no timestamp format 2");
	set("real-time=1,without=free-running");
	make();
	put(in, RQC + 0x1a, 2, 0);
	expect_not_created(BAD_PARAMETER, "no timestamp format 0");
}

static void
a_wall_clock_cq_makes_its_queues_real_time(void **state)
{
	struct ibv_cq_init_attr_ex attributes = {
		.cqe = RING, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK};
	struct ibv_context *context;
	struct ibv_cq *cq;
	struct ibv_pd *pd;
	struct ibv_wq *wq;

	(void)state;
	set("model=cx6dx,real-time=1");
	context = open_device("mlx5_0");
	pd = ibv_alloc_pd(context);
	cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(context, &attributes));
	wq = ibv_create_wq(
		context, &(struct ibv_wq_init_attr){.max_wr = 4, .max_sge = 1, .pd = pd, .cq = cq});
	begin(0x90b);
	put(in, 0x48, 24, wq->wq_num);
	assert_int_equal(mlx5dv_devx_wq_query(wq, in, sizeof(in), out, sizeof(out)), 0);
	assert_int_equal(get(out, RQC + 0x1a, 2), 2);
	assert_int_equal(ibv_destroy_wq(wq), 0);
	assert_int_equal(ibv_destroy_cq(cq), 0);
	assert_int_equal(ibv_dealloc_pd(pd), 0);
	assert_int_equal(ibv_close_device(context), 0);
}

/* Returns 0 or an errno, and leaves the reply in `out`. */
static int
query_sq(struct ibv_qp *qp, uint32_t other_number)
{
	struct mlx5dv_qp numbers = {.comp_mask = MLX5DV_QP_MASK_RAW_QP_HANDLES};
	struct mlx5dv_obj request = {.qp = {.in = qp, .out = &numbers}};

	assert_int_equal(mlx5dv_init_obj(&request, MLX5DV_OBJ_QP), 0);
	begin(0x907);
	put(in, 0x48, 24, other_number != 0 ? other_number : numbers.sqn);
	return mlx5dv_devx_qp_query(qp, in, sizeof(in), out, sizeof(out));
}

static void
a_raw_qp_tells_the_state_and_the_clock_of_its_sq(void **state)
{
	struct ibv_qp *old = rig.qp;

	(void)state;
	assert_int_equal(query_sq(old, 0), 0);
	assert_int_equal(get(out, RQC + 0x08, 4), READY);
	assert_int_equal(get(out, RQC + 0x1a, 2), 0);
	set("model=cx6dx,real-time=1,without=free-running");
	rig_open_qp(&rig);
	assert_int_equal(query_sq(rig.qp, 0), 0);
	assert_int_not_equal(get(out, RQC + 0x1a, 2), 0);
	assert_int_equal(query_sq(rig.qp, old->qp_num), EINVAL);
	assert_int_equal(ibv_destroy_qp(old), 0);
}

static void
the_clock_info_page_follows_each_adjustment(void **state)
{
	struct mlx5dv_clock_info before, after;
	struct timex query = {0};
	int fd = open("/dev/ptp64", O_RDWR);
	int64_t start;

	(void)state;
	set("clock-offset=0");
	assert_int_equal(mlx5dv_get_clock_info(rig.context, &before), 0);
	assert_int_equal(adjust(fd, by(-3, SECOND / 2)), 0);
	assert_true(llabs(clock_error(rig.nic) + 5 * SECOND / 2) < 100);
	assert_int_equal(adjust(fd, (struct timex){.modes = ADJ_FREQUENCY, .freq = 1000 << 16}), 0);
	assert_int_equal(mlx5dv_get_clock_info(rig.context, &after), 0);
	assert_int_equal(after.mult, before.mult + before.mult / 1000);
	assert_int_equal(clock_adjtime(CLOCK_OF(fd), &query), 0);
	assert_int_equal(query.freq, 1000 << 16);
	rig_post(&rig, 1);
	start = read_clock(fd);
	inject(&(struct shape){0}, 1);
	assert_in_range(mlx5dv_ts_to_ns(&after, be64toh(rig_poll_rx(&rig)->timestamp)), start,
			read_clock(fd) + 100);
	assert_int_equal(adjust(fd, (struct timex){.modes = ADJ_FREQUENCY}), 0);
	close(fd);
}

static void
the_ptp_device_refuses_as_the_kernel_does(void **state)
{
	int fd = open("/dev/ptp64", O_RDWR), reader = open("/dev/ptp64", O_RDONLY);

	(void)state;
	assert_int_equal(adjust(fd, by(0, -1)), EINVAL);
	assert_int_equal(adjust(fd, (struct timex){.modes = ADJ_OFFSET}), EOPNOTSUPP);
	assert_int_equal(adjust(fd, (struct timex){.modes = ADJ_FREQUENCY, .freq = 50001L << 16}),
			 ERANGE);
	assert_int_equal(adjust(reader, by(1, 0)), EACCES);
	assert_true(read_clock(reader) > 0);
	set("ptp-node=read-only");
	assert_true(open("/dev/ptp64", O_RDWR) < 0 && errno == EACCES);
	set("ptp-node=missing");
	assert_true(access("/dev/ptp64", F_OK) < 0 && errno == ENOENT);
	set("ptp-node=present");
	close(fd);
	close(reader);
}

static void
a_vf_cannot_move_the_real_time_clock_and_is_not_told(void **state)
{
	struct verbs_sim_nic *vf = verbs_sim_nic("vf");
	int fd = open("/dev/ptp65", O_RDWR);

	(void)state;
	assert_int_equal(verbs_sim_set(vf, "model=cx7,real-time=1,clock-offset=-5"), 0);
	assert_int_equal(adjust(fd, by(100, 0)), 0);
	assert_int_equal(clock_error(vf), -5);
	assert_int_equal(verbs_sim_set(vf, "clock-drift=1000000"), 0);
	usleep(1000);
	assert_true(clock_error(vf) > 900);
	assert_int_equal(verbs_sim_fault(vf, "unplug"), 0);
	assert_int_equal(adjust(fd, by(1, 0)), ENODEV);
	assert_int_equal(verbs_sim_fault(vf, "replug"), 0);
	close(fd);
}

static int64_t
message_time(const uint8_t *frame)
{
	return (int64_t)(get(frame, 48 * 8, 48) * SECOND + get(frame, 54 * 8, 32));
}

static void
one_exchange_with_the_master_finds_the_offset(void **state)
{
	uint8_t request[60] = {0x01, 0x1b, 0x19, [12] = 0x88, 0xf7, 0x01, 0x02, [34] = 0xab};
	struct mlx5dv_clock_info info;
	uint64_t arrived, left;
	struct wqe wqe;

	(void)state;
	rig_post(&rig, 3);
	set("clock-offset=123456789,ptp-master=60000");
	verbs_sim_step();
	wqe_start(&wqe, MLX5_OPCODE_SEND, request, sizeof(request));
	wqe_control(&wqe)->fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
	rig_send(&rig, &wqe);
	verbs_sim_step();
	set("ptp-master=0");
	expect_sent(&rig, request, sizeof(request));
	assert_true(rig.buffers[0][14] == 0 && rig.buffers[1][14] == 8 && rig.buffers[2][14] == 9);
	assert_int_equal(rig.buffers[2][58], 0xab);
	assert_int_equal(mlx5dv_get_clock_info(rig.context, &info), 0);
	arrived = mlx5dv_ts_to_ns(&info, be64toh(rig_poll_rx(&rig)->timestamp));
	left = mlx5dv_ts_to_ns(&info, be64toh(rig_poll_tx(&rig)->timestamp));
	assert_in_range(
		(arrived - message_time(rig.buffers[1]) + left - message_time(rig.buffers[2])) / 2,
		123456789 - 100, 123456789 + 100);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, queue_set_up, queue_tear_down)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_wait_compares_within_its_mask),
		TEST(a_queue_takes_only_a_format_that_the_card_has),
		TEST(a_wall_clock_cq_makes_its_queues_real_time),
		TEST(a_raw_qp_tells_the_state_and_the_clock_of_its_sq),
		TEST(the_clock_info_page_follows_each_adjustment),
		TEST(the_ptp_device_refuses_as_the_kernel_does),
		TEST(a_vf_cannot_move_the_real_time_clock_and_is_not_told),
		TEST(one_exchange_with_the_master_finds_the_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
