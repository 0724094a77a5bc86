/* SPDX-License-Identifier: BSD-3-Clause */

/* DevX events, queue counters, RMPs and hairpin queues. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "queue_rig.h"

#define USER_INDEX(index) slot(index, 33, 3)
#define WQE_COUNTER(index) slot(index, 60, 2)

static const struct shape small = {.length = 100, .transport = UDP};

static struct made
make_cq(void)
{
	begin_cq();
	return make();
}

static int
subscribe(struct mlx5dv_devx_event_channel *channel, struct made made, uint16_t event)
{
	return mlx5dv_devx_subscribe_devx_event(channel, made.object, sizeof(event), &event,
						made.number);
}

/* The entry has its type in byte 1, and the number where that type has it. */
static void
expect_event(struct mlx5dv_devx_event_channel *channel, struct made made, uint8_t type,
	     unsigned int number_at)
{
	uint64_t event[16];
	const uint8_t *entry = (const uint8_t *)&event[1];

	assert_true(is_readable(channel->fd));
	assert_int_equal(mlx5dv_devx_get_event(channel, (void *)event, sizeof(event)), 8 + 64);
	assert_int_equal(event[0], made.number);
	assert_int_equal(entry[1], type);
	assert_int_equal(get(entry, number_at * 8, 32), made.number);
}

static void
failures_go_to_the_subscribers(void **state)
{
	struct mlx5dv_devx_event_channel *channel =
		mlx5dv_devx_create_event_channel(rig.context, 0);
	struct made cq = make_cq(), rq;
	unsigned int objects;

	(void)state;
	begin_rq(cq, false);
	rq = start_rq();
	post(2);
	assert_int_equal(subscribe(channel, cq, 0x09), EINVAL);
	assert_int_equal(subscribe(channel, cq, 0x04), 0);
	assert_int_equal(subscribe(channel, rq, 0x05), 0);
	assert_int_equal(verbs_sim_fault(rig.nic, "cq-error"), 0);
	inject(&small, 1);
	verbs_sim_step();
	expect_event(channel, cq, 0x04, 32);
	expect_event(channel, rq, 0x05, 56);
	assert_false(is_readable(channel->fd) || is_readable(rig.context->async_fd));
	objects = verbs_sim_live_objects();
	mlx5dv_devx_destroy_event_channel(channel);
	assert_int_equal(verbs_sim_live_objects(), objects - 1);
}

static void
firmware_may_allow_no_event_but_completions(void **state)
{
	struct mlx5dv_devx_event_channel *channel =
		mlx5dv_devx_create_event_channel(rig.context, 0);
	const struct made cq = make_cq();

	(void)state;
	set("without=error-events");
	assert_int_equal(subscribe(channel, cq, 0x04), EINVAL);
	assert_int_equal(subscribe(channel, cq, 0x00), 0);
	mlx5dv_devx_destroy_event_channel(channel);
}

static void
cookies_merge_and_outlive_their_object(void **state)
{
	struct mlx5dv_devx_event_channel *channel = mlx5dv_devx_create_event_channel(
		rig.context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	uint64_t cookie;
	struct made rq;

	(void)state;
	begin_rq(make_cq(), false);
	rq = start_rq();
	post(1);
	assert_int_equal(subscribe(channel, rq, 0x05), 0);
	for (int round = 0; round < 2; round++) {
		assert_int_equal(verbs_sim_fault(rig.nic, "queue-fatal"), 0);
		inject(&small, 1);
		move_rq(rq, FAILED, RESET);
		move_rq(rq, RESET, READY);
	}
	destroy_made();
	assert_int_equal(read(channel->fd, &cookie, sizeof(cookie)), sizeof(cookie));
	assert_int_equal(cookie, rq.number);
	assert_false(is_readable(channel->fd));
	mlx5dv_devx_destroy_event_channel(channel);
}

static uint32_t
queue_drops(struct made set_of_counters)
{
	begin(0x773);
	put(in, 0xf8, 8, set_of_counters.number);
	assert_int_equal(
		mlx5dv_devx_obj_query(set_of_counters.object, in, sizeof(in), out, sizeof(out)), 0);
	return get(out, 0x180, 32);
}

static unsigned long
port_drops(void)
{
	char path[512], text[32];
	FILE *file;

	(void)snprintf(path, sizeof(path), "%s/ports/1/hw_counters/out_of_buffer",
		       rig.context->device->ibdev_path);
	file = fopen(path, "r");
	assert_non_null(fgets(text, sizeof(text), file));
	(void)fclose(file);
	return strtoul(text, NULL, 10);
}

static void
a_verbs_wq_keeps_a_counter_until_the_kernel_starts_it_again(void **state)
{
	const unsigned long before = port_drops();
	struct made own;

	(void)state;
	set("queue-counters=1");
	begin(0x771);
	own = make();
	expect_not_created(NO_RESOURCES, "all 1 are in use");
	begin_move(0x909, (struct made){.number = rig.wq->wq_num}, READY, READY);
	put(in, 0x80, 64, 1 << 3);
	put(in, RQC + 0x60, 8, own.number);
	assert_int_equal(verbs_sim_fault(rig.nic, "call-error,command=modify-rq,errno=ENOMEM"), 0);
	assert_int_equal(mlx5dv_devx_wq_modify(rig.wq, in, sizeof(in), out, sizeof(out)), ENOMEM);
	assert_int_equal(mlx5dv_devx_wq_modify(rig.wq, in, sizeof(in), out, sizeof(out)), 0);
	inject(&small, 1);
	assert_true(queue_drops(own) == 1 && port_drops() == before);
	watch_stderr();
	assert_int_equal(mlx5dv_devx_obj_destroy(own.object), EBUSY);
	expect_violation("while other objects use it");
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RESET), 0);
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RDY), 0);
	inject(&small, 1);
	assert_true(queue_drops(own) == 1 && port_drops() == before + 1);
}

/* RQ 0 takes flow 0 and has the user index 10, and so on. */
static void
start_sharing(struct made rqs[2])
{
	struct made cq = make_cq(), rmp;

	begin_rmp();
	rmp = make();
	for (int i = 0; i < 2; i++) {
		begin_rq_on_rmp(cq, rmp, 10 + i);
		rqs[i] = make();
		move_rq(rqs[i], RESET, READY);
		begin_tir(rqs[i]);
		steer(MATCH(IS_IPV4, FROM_FLOW(i)), 0);
	}
	begin_rq_on_rmp(cq, rmp, 0);
	put(in, RQC + 0x0d, 1, 1);
	expect_not_created(BAD_PARAMETER, "cannot flush");
	post(WQES);
}

static void
an_rmp_keeps_its_wqes_when_an_rq_fails(void **state)
{
	const struct shape shapes[] = {{.flow = 0}, {.flow = 1}};
	struct made rqs[2];

	(void)state;
	start_sharing(rqs);
	assert_int_equal(verbs_sim_fault(rig.nic, "rx-error"), 0);
	assert_int_equal(inject(shapes, 2), 1);
	verbs_sim_step();
	assert_true(USER_INDEX(0) == 10 && slot(0, 63, 1) >> 4 == MLX5_CQE_RESP_ERR);
	assert_true(USER_INDEX(1) == 11 && WQE_COUNTER(1) == 1 && slot(2, 63, 1) == UNTOUCHED);
	move_rq(rqs[0], FAILED, RESET);
	assert_true(verbs_sim_addresses(rig.buffers[2 * WQE_BYTES / BUFFER], 1));
	move_rq(rqs[0], RESET, READY);
	assert_int_equal(inject(shapes, 1), 1);
	assert_true(USER_INDEX(2) == 10 && WQE_COUNTER(2) == 2);
}

static void
an_rq_that_is_reset_can_take_a_wqe_along(void **state)
{
	struct made rqs[2];

	(void)state;
	set("rmp-leak=1");
	start_sharing(rqs);
	move_rq(rqs[0], READY, RESET);
	assert_int_equal(inject(&(struct shape){.flow = 1}, 1), 1);
	assert_true(USER_INDEX(0) == 11 && WQE_COUNTER(0) == 1);
}

static void
the_rqs_of_an_rmp_can_overtake_each_other(void **state)
{
	const struct shape shapes[] = {{.flow = 0}, {.flow = 0}, {.flow = 1}, {.flow = 1}};
	struct made rqs[2];

	(void)state;
	start_sharing(rqs);
	set("rmp-reorder=1");
	assert_int_equal(inject(shapes, 4), 4);
	assert_true(WQE_COUNTER(0) == 0 && WQE_COUNTER(1) == 2 && WQE_COUNTER(2) == 1 &&
		    WQE_COUNTER(3) == 3);
}

static void
begin_hairpin(uint16_t opcode, unsigned int log_data, unsigned int log_packets)
{
	begin(opcode);
	put(in, RQC + 0x0e, 1, 1);
	put(in, WQC + 0x123, 5, log_packets);
	put(in, WQC + 0x12b, 5, log_data);
}

/* The rig's NIC is function 1. */
static int
pair(struct made queue, struct made peer, bool sends)
{
	begin_move(sends ? 0x905 : 0x909, queue, RESET, READY);
	put(in, RQC + (sends ? 0x68 : 0xa8), 24, peer.number);
	put(in, RQC + (sends ? 0x90 : 0xd0), 16, 1);
	return modify(queue);
}

static void
a_hairpin_pair_has_an_order_and_a_size(void **state)
{
	const struct shape shapes[] = {small, small, small, {.length = 513}};
	struct made rq, sq, larger;
	uint8_t frame[100];

	(void)state;
	begin_hairpin(0x908, 11, 6);
	expect_not_created(BAD_PARAMETER, "a hairpin buffer has");
	begin_hairpin(0x908, 11, 1);
	rq = make();
	begin_hairpin(0x904, 12, 1);
	larger = make();
	begin_hairpin(0x904, 11, 1);
	sq = make();
	watch_stderr();
	expect_refusal(pair(rq, sq, false) != 0, BAD_STATE, "must name this RQ first");
	watch_stderr();
	expect_refusal(pair(larger, rq, true) != 0, BAD_PARAMETER, "another size");
	assert_int_equal(pair(sq, rq, true), 0);
	assert_int_equal(pair(rq, sq, false), 0);
	begin_tir(rq);
	steer(ANY, 0);
	assert_int_equal(inject(shapes, 4), 3);
	for (int i = 0; i < 3; i++)
		expect_sent(&rig, frame, frame_build(&small, frame).length);
	set("hold=tx");
	assert_int_equal(inject(shapes, 3), 2);
	destroy(sq);
	set("hold=none");
	assert_int_equal(inject(shapes, 1), 0);
	assert_int_equal(verbs_sim_take_sent(rig.nic, frame, sizeof(frame)), 0);
}

static void
a_hairpin_rq_can_fail_and_be_bound_again(void **state)
{
	struct mlx5dv_devx_event_channel *channel =
		mlx5dv_devx_create_event_channel(rig.context, 0);
	struct made rq, sq;
	uint8_t frame[100];

	(void)state;
	begin_hairpin(0x908, 11, 1);
	rq = make();
	begin_hairpin(0x904, 11, 1);
	sq = make();
	assert_int_equal(pair(sq, rq, true), 0);
	assert_int_equal(pair(rq, sq, false), 0);
	begin_tir(rq);
	steer(ANY, 0);
	assert_int_equal(subscribe(channel, rq, 0x05), 0);
	assert_int_equal(verbs_sim_fault(rig.nic, "queue-fatal"), 0);
	assert_int_equal(inject(&small, 1), 0);
	expect_event(channel, rq, 0x05, 56);
	assert_int_equal(inject(&small, 1), 0);

	move_rq(rq, FAILED, RESET);
	begin_move(0x905, sq, READY, RESET);
	assert_int_equal(modify(sq), 0);
	assert_int_equal(pair(sq, rq, true), 0);
	assert_int_equal(pair(rq, sq, false), 0);
	assert_int_equal(inject(&small, 1), 1);
	expect_sent(&rig, frame, frame_build(&small, frame).length);
	mlx5dv_devx_destroy_event_channel(channel);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, queue_set_up, queue_tear_down)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(failures_go_to_the_subscribers),
		TEST(firmware_may_allow_no_event_but_completions),
		TEST(cookies_merge_and_outlive_their_object),
		TEST(a_verbs_wq_keeps_a_counter_until_the_kernel_starts_it_again),
		TEST(an_rmp_keeps_its_wqes_when_an_rq_fails),
		TEST(an_rq_that_is_reset_can_take_a_wqe_along),
		TEST(the_rqs_of_an_rmp_can_overtake_each_other),
		TEST(a_hairpin_pair_has_an_order_and_a_size),
		TEST(a_hairpin_rq_can_fail_and_be_bound_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
