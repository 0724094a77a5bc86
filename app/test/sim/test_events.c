/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion events, async events about queues, and flow counters. */

#include <errno.h>
#include <string.h>

#include "rig.h"

static struct rig rig;
static uint8_t frame[BUFFER];

static void
receive(unsigned int count)
{
	rig_post(&rig, count);
	while (count-- > 0)
		assert_int_equal(rig_inject(&rig, frame, make_tcp_frame(frame, 6)), 1);
}

static void
take_event(struct ibv_cq *expected)
{
	struct ibv_cq *cq;
	void *unused;

	assert_true(is_readable(rig.channel->fd));
	assert_int_equal(ibv_get_cq_event(rig.channel, &cq, &unused), 0);
	assert_ptr_equal(cq, expected);
	ibv_ack_cq_events(cq, 1);
}

static void
expect_no_event(void)
{
	verbs_sim_step();
	assert_false(is_readable(rig.channel->fd));
}

static void
write_record(uint32_t sequence, uint32_t index)
{
	rig.rx_entries.dbrec[1] = htobe32(sequence << 28 | index);
}

static void
write_uar(uint32_t sequence, uint32_t index, uint32_t number)
{
	__atomic_store_n((uint64_t *)((char *)rig.rx_entries.cq_uar + MLX5_CQ_DOORBELL),
			 htobe64((uint64_t)(sequence << 28 | index) << 32 | number),
			 __ATOMIC_RELEASE);
}

static void
arm(uint32_t sequence, uint32_t index)
{
	write_record(sequence, index);
	write_uar(sequence, index, rig.rx_entries.cqn);
}

static void
one_arming_gives_one_event(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	for (uint32_t round = 0; round < 9; round++) {
		arm(round % 4, rig.rx_consumed);
		expect_no_event();
		receive(2);
		take_event(rig.rx_cq);
		while (rig_poll_rx(&rig) != NULL)
			;
		/* With the last event's sequence number, an arming does nothing. */
		arm(round % 4, rig.rx_consumed);
		receive(1);
		expect_no_event();
		assert_non_null(rig_poll_rx(&rig));
	}
	rig_close(&rig);
	assert_int_equal(verbs_sim_live_objects(), 0);
}

static void
an_index_behind_the_cq_fires_at_once(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	receive(1);
	expect_no_event();
	assert_non_null(rig_poll_rx(&rig));
	/* libmlx5's own index has stood still. */
	assert_int_equal(ibv_req_notify_cq(rig.rx_cq, 0), 0);
	verbs_sim_step();
	take_event(rig.rx_cq);
	rig_close(&rig);
}

static void
a_solicited_arming_waits_for_an_error(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	assert_int_equal(ibv_req_notify_cq(rig.rx_cq, 1), 0);
	receive(1);
	expect_no_event();
	rig_post(&rig, 1);
	assert_int_equal(rig_move_wq(&rig, IBV_WQS_ERR), 0);
	take_event(rig.rx_cq);
	rig_close(&rig);
}

static void
cqs_share_a_register_and_a_channel(void **state)
{
	struct ibv_cq *other;

	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	other = ibv_create_cq(rig.context, 1, NULL, rig.channel, 0);
	assert_int_equal(ibv_req_notify_cq(rig.rx_cq, 0), 0);
	assert_int_equal(ibv_req_notify_cq(other, 0), 0);
	receive(1);
	take_event(rig.rx_cq);
	expect_no_event();
	assert_int_equal(ibv_destroy_cq(other), 0);
	/* An event that nobody reads does not hold up the CQ's destruction. */
	assert_int_equal(ibv_req_notify_cq(rig.rx_cq, 0), 0);
	verbs_sim_step();
	assert_true(is_readable(rig.channel->fd));
	rig_close(&rig);
}

static void
the_thread_wakes_a_sleeper(void **state)
{
	struct ibv_cq *cq;
	void *unused;

	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	receive(1);
	verbs_sim_set_stepped(false);
	arm(0, 0);
	assert_int_equal(ibv_get_cq_event(rig.channel, &cq, &unused), 0);
	assert_ptr_equal(cq, rig.rx_cq);
	ibv_ack_cq_events(cq, 1);
	rig_close(&rig);
}

static void
expect_wrong_arming(const char *text)
{
	watch_stderr();
	verbs_sim_step();
	expect_violation(text);
	assert_false(is_readable(rig.channel->fd));
}

static void
a_wrong_arming_is_named(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.channel = true});
	receive(3);
	write_uar(0, 0, rig.rx_entries.cqn);
	expect_wrong_arming("but not in its arm record");
	arm(2, 0);
	expect_wrong_arming("sequence number 2; after 0 events it takes 0");
	write_record(0, 1);
	expect_wrong_arming("the UAR was not written");
	write_record(0, 2);
	write_uar(0, 2, htobe32(rig.rx_entries.cqn));
	expect_wrong_arming("names no CQ");
	rig_close(&rig);
}

static void
a_failed_cq_takes_its_queues_along(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_fault(rig.nic, "cq-error,after=1"), 0);
	receive(1);
	rig_post(&rig, 1);
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	verbs_sim_step();
	assert_ptr_equal(expect_async_event(rig.context, IBV_EVENT_CQ_ERR).element.cq, rig.rx_cq);
	assert_ptr_equal(expect_async_event(rig.context, IBV_EVENT_WQ_FATAL).element.wq, rig.wq);
	assert_false(is_readable(rig.context->async_fd));
	assert_non_null(rig_poll_rx(&rig));
	assert_null(rig_poll_rx(&rig));
	rig_close(&rig);
}

static void
an_overrun_raises_an_event(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){.cq_size = 4});
	receive(4);
	rig_post(&rig, 1);
	watch_stderr();
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	expect_violation("rule cq-overrun");
	assert_ptr_equal(expect_async_event(rig.context, IBV_EVENT_CQ_ERR).element.cq, rig.rx_cq);
	/* The WQ's event stays unread, and is taken back. */
	verbs_sim_step();
	rig_close(&rig);
}

static void
other_events_keep_their_order_when_one_is_taken_back(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_fault(rig.nic, "link-down"), 0);
	assert_int_equal(verbs_sim_fault(rig.nic, "queue-fatal"), 0);
	rig_send_plain(&rig, rig.mr->lkey);
	verbs_sim_step();
	assert_int_equal(verbs_sim_fault(rig.nic, "link-up"), 0);
	assert_int_equal(ibv_destroy_qp(rig.qp), 0);
	rig_open_qp(&rig);
	expect_async_event(rig.context, IBV_EVENT_PORT_ERR);
	expect_async_event(rig.context, IBV_EVENT_PORT_ACTIVE);
	assert_false(is_readable(rig.context->async_fd));
	rig_close(&rig);
}

static void
sixteen_bits_of_consumer_index_are_enough(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	for (unsigned int i = 0; i < UINT16_MAX + 2 * RING; i++) {
		receive(1);
		assert_non_null(rig_poll_rx(&rig));
		rig.rx_entries.dbrec[0] = htobe32(rig.rx_consumed & UINT16_MAX);
	}
	rig_close(&rig);
}

static void
a_fatal_queue_raises_an_event_and_flushes(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	assert_int_equal(verbs_sim_fault(rig.nic, "queue-fatal,count=2"), 0);
	rig_post(&rig, 1);
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	assert_ptr_equal(expect_async_event(rig.context, IBV_EVENT_WQ_FATAL).element.wq, rig.wq);
	expect_error(rig_poll_rx(&rig), MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 0);
	rig_send_plain(&rig, rig.mr->lkey);
	assert_int_equal(verbs_sim_step(), 0);
	assert_ptr_equal(expect_async_event(rig.context, IBV_EVENT_QP_FATAL).element.qp, rig.qp);
	expect_error(rig_poll_tx(&rig), MLX5_CQE_REQ_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 0);
	assert_int_equal(verbs_sim_fault(rig.nic, "queue-fatal,syndrome=1"), -EINVAL);
	rig_close(&rig);
}

static struct ibv_flow *
counting_rule(struct ibv_counters *counters)
{
	const struct ibv_flow_spec_counter_action count = {
		.type = IBV_FLOW_SPEC_ACTION_COUNT, .size = sizeof(count), .counters = counters};

	return rig_rule(rig.hash_qp, 1, &count, sizeof(count));
}

static void
counters_are_readable_while_a_rule_uses_them(void **state)
{
	struct ibv_counters *counters;
	struct ibv_flow *flows[2];
	uint64_t values[3];

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	counters = ibv_create_counters(rig.context, &(struct ibv_counters_init_attr){0});
	for (uint32_t kind = IBV_COUNTER_PACKETS; kind <= IBV_COUNTER_BYTES; kind++)
		assert_int_equal(ibv_attach_counters_point_flow(
					 counters,
					 &(struct ibv_counter_attach_attr){kind, 2 * kind, 0},
					 NULL),
				 0);
	assert_int_equal(ibv_read_counters(counters, values, 3, 0), EINVAL);
	flows[0] = counting_rule(counters);
	flows[1] = counting_rule(counters);
	receive(2);
	/* A rule counts what it matches, also when the queue has no buffer. */
	assert_int_equal(rig_inject(&rig, frame, 100), 0);
	assert_int_equal(ibv_read_counters(counters, values, 3, 0), 0);
	assert_memory_equal(values, ((uint64_t[]){3, 0, 220}), sizeof(values));
	assert_int_equal(ibv_read_counters(counters, values, 2, 0), EINVAL);
	watch_stderr();
	assert_int_equal(ibv_destroy_counters(counters), EBUSY);
	expect_violation("flow counter");
	assert_int_equal(ibv_destroy_flow(flows[0]), 0);
	assert_int_equal(ibv_destroy_flow(flows[1]), 0);
	assert_int_equal(ibv_read_counters(counters, values, 3, 0), EINVAL);
	flows[0] = counting_rule(counters);
	assert_int_equal(ibv_read_counters(counters, values, 3, 0), 0);
	assert_int_equal(values[0], 3);
	assert_int_equal(ibv_destroy_flow(flows[0]), 0);
	assert_int_equal(ibv_destroy_counters(counters), 0);
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_arming_gives_one_event),
		cmocka_unit_test(an_index_behind_the_cq_fires_at_once),
		cmocka_unit_test(a_solicited_arming_waits_for_an_error),
		cmocka_unit_test(cqs_share_a_register_and_a_channel),
		cmocka_unit_test(the_thread_wakes_a_sleeper),
		cmocka_unit_test(a_wrong_arming_is_named),
		cmocka_unit_test(a_failed_cq_takes_its_queues_along),
		cmocka_unit_test(an_overrun_raises_an_event),
		cmocka_unit_test(other_events_keep_their_order_when_one_is_taken_back),
		cmocka_unit_test(sixteen_bits_of_consumer_index_are_enough),
		cmocka_unit_test(a_fatal_queue_raises_an_event_and_flushes),
		cmocka_unit_test(counters_are_readable_while_a_rule_uses_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
