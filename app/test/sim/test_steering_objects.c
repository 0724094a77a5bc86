/* SPDX-License-Identifier: BSD-3-Clause */

/* What steering offers, and the objects that rules end in: counters, TIRs and their tables. */

#include <errno.h>
#include <string.h>

#include "steering_rig.h"

#define RX_PROPERTIES 0x280
#define TX_PROPERTIES 0x880

static bool
offers(const char *settings, unsigned int position)
{
	assert_int_equal(verbs_sim_set(rig.nic, "without=none,model=cx5,flex=any"), 0);
	assert_int_equal(verbs_sim_set(rig.nic, settings), 0);
	begin(0x100);
	put(in, 0x30, 16, 7 << 1 | 1);
	assert_int_equal(mlx5dv_devx_general_cmd(rig.context, in, 16, out, sizeof(out)), 0);
	return get(out, position, 1) != 0;
}

static void
capabilities_follow_the_settings(void **state)
{
	static const struct {
		unsigned int position;
		const char *takes_it;
	} capabilities[] = {
		{RX_PROPERTIES + 0x08, "without=reformat"},
		{TX_PROPERTIES + 0x07, "without=reformat"},
		{RX_PROPERTIES + 0x0a, "without=vlan-actions"},
		{TX_PROPERTIES + 0x0b, "without=vlan-actions"},
		{RX_PROPERTIES + 0x15, "without=ignore-flow-level"},
		{TX_PROPERTIES + 0x33, "without=rewrite"}, /* 16 actions */
		{RX_PROPERTIES + 0x11a, "flex=2"},	   /* Geneve's VNI */
		{RX_PROPERTIES + 0x148, "flex=0"},	   /* the label of MPLS over UDP */
	};

	(void)state;
	for (size_t i = 0; i < COUNT(capabilities); i++) {
		assert_true(offers("model=cx6dx", capabilities[i].position));
		assert_false(offers(capabilities[i].takes_it, capabilities[i].position));
		assert_false(offers("model=cx4", capabilities[i].position));
	}
	assert_true(offers("model=cx4", RX_PROPERTIES));
	assert_false(offers("model=cx5", RX_PROPERTIES + 0x11)); /* sw_owner */
}

static void
a_virtual_function_needs_trust_to_ignore_levels(void **state)
{
	struct mlx5dv_steering_anchor_attr wish = {.ft_type = MLX5DV_FLOW_TABLE_TYPE_NIC_RX};
	struct ibv_context *context = open_device("vf");

	(void)state;
	begin(0x100);
	put(in, 0x30, 16, 7 << 1 | 1);
	for (int trust = 1; trust >= 0; trust--) {
		assert_int_equal(verbs_sim_set(verbs_sim_nic("vf"), trust ? "trust=1" : "trust=0"),
				 0);
		assert_int_equal(mlx5dv_devx_general_cmd(context, in, 16, out, sizeof(out)), 0);
		assert_int_equal(get(out, RX_PROPERTIES + 0x15, 1), trust);
	}
	assert_null(mlx5dv_create_steering_anchor(context, &wish));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_close_device(context), 0);
}

static int
query_counters(struct made bulk, uint32_t offset, uint32_t count)
{
	begin(0x93b);
	put(in, 0xc2, 30, count);
	put(in, 0xe0, 32, bulk.number + offset);
	return mlx5dv_devx_obj_query(bulk.object, in, 32, out, sizeof(out));
}

static void
a_bulk_of_counters_is_read_in_fours(void **state)
{
	struct made table = make_table(RX, 2), bulk;

	(void)state;
	begin(0x939);
	make();
	put(in, 0x78, 8, 3);
	expect_not_created(BAD_PARAMETER, "no bulk of 384");
	put(in, 0x78, 8, 2);
	bulk = make();
	begin_lone_entry(table, 0, ANY, DROP | COUNTS);
	add_counter(bulk.number + 254);
	make();
	jump_from_root(table);
	offer((struct shape){.length = 70});
	offer((struct shape){.length = 80});

	assert_int_equal(query_counters(bulk, 248, 8), 0);
	for (unsigned int i = 0; i < 8; i++) {
		assert_int_equal(get(out, 0x80 + i * 0x80, 64), i == 6 ? 2 : 0);
		assert_int_equal(get(out, 0xc0 + i * 0x80, 64), i == 6 ? 150 : 0);
	}
	assert_int_equal(query_counters(bulk, 254, 0), 0);
	assert_int_equal(get(out, 0x80, 64), 2);
	assert_int_equal(query_counters(bulk, 256, 0), EINVAL);
	watch_stderr();
	expect_refusal(query_counters(bulk, 250, 4) != 0, BAD_PARAMETER, "multiples of 4");
	watch_stderr();
	expect_refusal(query_counters(bulk, 252, 8) != 0, BAD_PARAMETER, "offset 252 of 256");
	watch_stderr();
	expect_refusal(query_counters(bulk, 0, 64) != 0, SHORT_OUTPUT, "needs 1040 bytes");
	put(in, 0xc1, 1, 1);
	put(in, 0x60, 32, rig.mr->lkey);
	watch_stderr();
	expect_refusal(mlx5dv_devx_obj_query(bulk.object, in, 32, out, 16) != 0, BAD_RESOURCE,
		       "no DevX memory key");
}

static void
put_queues(uint32_t size, uint32_t number)
{
	put(in, 0x1d0, 16, size);
	for (uint32_t i = 0; i < size; i++)
		put(in, 0x888 + i * 0x20, 24, number);
}

static int
refill(struct ibv_rwq_ind_table *table, uint32_t size, const struct ibv_wq *wq)
{
	begin(0x917);
	put(in, 0x48, 24, table->ind_tbl_num);
	put(in, 0xbf, 1, 1);
	put_queues(size, wq->wq_num);
	return mlx5dv_devx_ind_tbl_modify(table, in, sizeof(in), out, sizeof(out));
}

static void
a_verbs_table_changes_in_place(void **state)
{
	struct ibv_wq *idle =
		ibv_create_wq(rig.context, &(struct ibv_wq_init_attr){.wq_type = IBV_WQT_RQ,
								      .max_wr = RING,
								      .max_sge = 1,
								      .pd = rig.pd,
								      .cq = rig.rx_cq});

	(void)state;
	assert_int_equal(refill(rig.table, 1, idle), 0);
	assert_int_equal(offer((struct shape){0}), NOT_DELIVERED);
	watch_stderr();
	assert_int_equal(ibv_destroy_wq(idle), EBUSY);
	expect_violation("WQ");
	watch_stderr();
	expect_refusal(refill(rig.table, 2, rig.wq) != 0, BAD_PARAMETER, "2 entries of at most 1");
	assert_int_equal(refill(rig.table, 1, rig.wq), 0);
	assert_int_equal(offer((struct shape){0}), 0);
	assert_int_equal(ibv_destroy_wq(idle), 0);
}

/* Whether a multicast frame that the rig sends comes back through a TIR in this domain. */
static bool
hears_itself(uint32_t domain, bool asks_to)
{
	static const uint8_t group[] = {1, 0, 0x5e, 1, 1, 1};
	struct mlx5dv_flow_action_attr forward = {.type = MLX5DV_FLOW_ACTION_DEST_DEVX};
	uint8_t frame[64];

	begin(0x900);
	put(in, 0x1e8, 24, rig.wq->wq_num);
	put(in, 0x226, 1, asks_to);
	put(in, 0x228, 24, domain);
	forward.obj = make().object;
	assert_non_null(root_rule(RX, 0, ANY, 1, &forward));
	send_bytes(frame, frame_build(&(struct shape){.to = group}, frame).length);
	destroy_rules();
	return rig_poll_rx(&rig) != NULL;
}

static void
a_tir_is_deaf_only_to_its_own_transport_domain(void **state)
{
	/* Which turns loopback on. */
	struct ibv_context *second = open_device("mlx5_0");
	struct mlx5dv_qp numbers = {.comp_mask = MLX5DV_QP_MASK_RAW_QP_HANDLES};
	uint32_t own;

	(void)state;
	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {rig.qp, &numbers}}, MLX5DV_OBJ_QP), 0);
	begin(0x915);
	put(in, 0x48, 24, numbers.tisn);
	assert_int_equal(mlx5dv_devx_qp_query(rig.qp, in, 16, out, sizeof(out)), 0);
	own = get(out, 0x1a8, 24);
	rig_post(&rig, 4);
	assert_false(hears_itself(own, false));
	assert_true(hears_itself(own, true));
	begin(0x816);
	assert_true(hears_itself(make().number, false));
	assert_int_equal(ibv_close_device(second), 0);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, steering_set_up, steering_tear_down)
	const struct CMUnitTest tests[] = {
		TEST(capabilities_follow_the_settings),
		TEST(a_virtual_function_needs_trust_to_ignore_levels),
		TEST(a_bulk_of_counters_is_read_in_fours),
		TEST(a_verbs_table_changes_in_place),
		TEST(a_tir_is_deaf_only_to_its_own_transport_domain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
