/* SPDX-License-Identifier: BSD-3-Clause */

/* Objects, failing calls, events, the clock, cables and the thread. */

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

static struct rig rig;

static void
moves_and_destruction_follow_the_kernel(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_live_objects(), 10);
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_RESET), 0);
	watch_stderr();
	assert_int_equal(rig_move_qp(&rig, IBV_QPS_ERR), EINVAL);
	expect_violation("cannot move from RESET to ERR");
	watch_stderr();
	assert_int_equal(ibv_modify_qp(rig.qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_INIT},
				       IBV_QP_STATE),
			 EINVAL);
	expect_violation("attribute mask");
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_ERR), 0);
	watch_stderr();
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_RDY), EINVAL);
	expect_violation("cannot move from ERR to RDY");
	watch_stderr();
	assert_int_equal(ibv_destroy_wq(rig.wq), EBUSY);
	expect_violation("rule destroy-order");
	rig_close(&rig);
	assert_int_equal(verbs_sim_live_objects(), 0);
}

static void
the_nth_call_fails_without_effect(void **state)
{
	struct ibv_port_attr port;
	struct ibv_pd *pd;
	int64_t calls;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	calls = verbs_sim_counter(rig.nic, "calls");
	assert_int_equal(verbs_sim_fault(rig.nic, "call-error,after=1,errno=ENOMEM,count=0"), 0);
	pd = ibv_alloc_pd(rig.context);
	assert_non_null(pd);
	assert_null(ibv_alloc_pd(rig.context));
	assert_int_equal(ibv_query_port(rig.context, 1, &port), ENOMEM);
	assert_null(ibv_open_device(rig.context->device));
	assert_int_equal(errno, ENOMEM);
	assert_int_equal(ibv_dealloc_pd(pd), 0);
	assert_int_equal(verbs_sim_counter(rig.nic, "calls") - calls, 5);
	assert_int_equal(verbs_sim_live_objects(), 10);
	assert_int_equal(verbs_sim_fault(rig.nic, "call-error,errno=5,command=destroy-flow"), 0);
	assert_int_equal(ibv_query_port(rig.context, 1, &port), 0);
	assert_int_equal(ibv_destroy_flow(rig.flow), EIO);
	rig_close(&rig);
}

static void
missing_capabilities_are_not_advertised(void **state)
{
	struct mlx5dv_context vendor = {.comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION};
	struct ibv_device_attr_ex device;

	(void)state;
	for (int has = 1; has >= 0; has--) {
		if (!has)
			verbs_sim_set(
				verbs_sim_nic("mlx5_0"),
				"without=empw,without=compression,without=csum,without=keep-fcs,"
				"without=tso,without=rss,without=timestamp,without=vlan-strip");
		rig_open(&rig, (struct rig_options){0});
		assert_int_equal(ibv_query_device_ex(rig.context, NULL, &device), 0);
		assert_int_equal(mlx5dv_query_device(rig.context, &vendor), 0);
		assert_int_equal((vendor.flags & MLX5DV_CONTEXT_FLAGS_ENHANCED_MPW) != 0, has);
		assert_int_equal(vendor.cqe_comp_caps.max_num != 0, has);
		assert_int_equal(device.raw_packet_caps != 0, has);
		assert_int_equal(device.tso_caps.max_tso != 0, has);
		assert_int_equal(device.rss_caps.rx_hash_fields_mask != 0, has);
		assert_int_equal(device.hca_core_clock != 0, has);
		rig_close(&rig);
	}
}

static uint64_t
read_clock(void)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};

	verbs_sim_step();
	assert_int_equal(ibv_query_rt_values_ex(rig.context, &values), 0);
	return values.raw_clock.tv_nsec;
}

static void
the_clock_runs_at_its_advertised_rate(void **state)
{
	struct ibv_device_attr_ex device;
	struct timespec start, end;
	uint64_t ticks;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(ibv_query_device_ex(rig.context, NULL, &device), 0);
	clock_gettime(CLOCK_MONOTONIC, &start);
	ticks = read_clock();
	usleep(20000);
	ticks = read_clock() - ticks;
	clock_gettime(CLOCK_MONOTONIC, &end);
	assert_in_range(ticks * 1000 / device.hca_core_clock, 20000,
			(end.tv_sec - start.tv_sec) * 1000000 +
				(end.tv_nsec - start.tv_nsec) / 1000 + 1);
	rig_close(&rig);
}

static void
a_cable_carries_frames_while_its_link_is_up(void **state)
{
	struct ibv_port_attr port;
	struct rig far;

	(void)state;
	rig_open(&rig, (struct rig_options){.nic = "left"});
	rig_open(&far, (struct rig_options){.nic = "right"});
	make_tcp_frame(rig.buffers[RING], 6);
	rig_post(&far, 1);
	assert_int_equal(verbs_sim_fault(rig.nic, "link-down"), 0);
	expect_async_event(rig.context, IBV_EVENT_PORT_ERR);
	expect_async_event(far.context, IBV_EVENT_PORT_ERR);
	assert_int_equal(ibv_query_port(far.context, 1, &port), 0);
	assert_int_equal(port.state, IBV_PORT_DOWN);
	rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	assert_null(rig_poll_rx(&far));
	assert_int_equal(verbs_sim_fault(rig.nic, "link-up"), 0);
	expect_async_event(far.context, IBV_EVENT_PORT_ACTIVE);

	verbs_sim_set_stepped(false);
	rig_send_plain(&rig, rig.mr->lkey);
	while (rig_poll_rx(&far) == NULL)
		usleep(100);
	assert_memory_equal(far.buffers[0], rig.buffers[RING], 60);
	rig_close(&far);
	rig_close(&rig);
}

static int
count_devices(void)
{
	int count = 0;

	ibv_free_device_list(ibv_get_device_list(&count));
	return count;
}

static void
an_unplugged_card_answers_nothing(void **state)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = ibv_open_device(list[0]);
	struct verbs_sim_nic *nic = verbs_sim_nic(ibv_get_device_name(list[0]));
	struct ibv_pd *pd = ibv_alloc_pd(context);

	(void)state;
	ibv_free_device_list(list);
	assert_int_equal(verbs_sim_fault(nic, "unplug"), 0);
	expect_async_event(context, IBV_EVENT_DEVICE_FATAL);
	assert_int_equal(count_devices(), 2);
	assert_int_equal(verbs_sim_live_objects(), 1);
	assert_int_equal(verbs_sim_fault(nic, "replug"), 0);
	assert_int_equal(count_devices(), 3);
	assert_int_equal(ibv_dealloc_pd(pd), EIO);
	free(pd);
	assert_int_equal(ibv_close_device(context), 0);
	assert_int_equal(verbs_sim_live_objects(), 0);
}

static void
a_context_lives_as_long_as_any_descriptor(void **state)
{
	int copy;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	copy = dup(rig.context->cmd_fd);
	rig_close(&rig);
	assert_int_equal(verbs_sim_live_objects(), 1);
	close(copy);
	assert_int_equal(verbs_sim_live_objects(), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(moves_and_destruction_follow_the_kernel),
		cmocka_unit_test(the_nth_call_fails_without_effect),
		cmocka_unit_test(missing_capabilities_are_not_advertised),
		cmocka_unit_test(the_clock_runs_at_its_advertised_rate),
		cmocka_unit_test(a_cable_carries_frames_while_its_link_is_up),
		cmocka_unit_test(an_unplugged_card_answers_nothing),
		cmocka_unit_test(a_context_lives_as_long_as_any_descriptor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
