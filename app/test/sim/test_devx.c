/* SPDX-License-Identifier: BSD-3-Clause */

/* What firmware refuses through DevX. net_mlx5's tests show what it accepts. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "devx_rig.h"

#define PAGE 4096
#define QUEUE_CONTEXT 0x100
#define WQ_CONTEXT 0x280

enum {
	RESET = 0,
	READY = 1,
	ERROR = 3,
};

static uint8_t *page;
static struct mlx5dv_devx_umem *umem;

/* Eight WQEs at the start of the page and their record in its middle, on the rig's CQ. */
static void
begin_rq(void)
{
	struct mlx5dv_pd pd = {0};
	struct mlx5dv_obj objects = {.pd = {rig.pd, &pd}};

	assert_int_equal(mlx5dv_init_obj(&objects, MLX5DV_OBJ_PD), 0);
	begin(0x908);
	put(in, QUEUE_CONTEXT + 0x0d, 1, 1);
	put(in, QUEUE_CONTEXT + 0x48, 24, rig.rx_entries.cqn);
	put(in, WQ_CONTEXT, 4, 1);
	put(in, WQ_CONTEXT + 0x48, 24, pd.pdn);
	put(in, WQ_CONTEXT + 0x80, 64, PAGE / 2);
	put(in, WQ_CONTEXT + 0x10c, 4, 4);
	put(in, WQ_CONTEXT + 0x11b, 5, 3);
	put(in, WQ_CONTEXT + 0x140, 32, umem->umem_id);
	put(in, WQ_CONTEXT + 0x160, 32, umem->umem_id);
}

static int
move_rq(struct mlx5dv_devx_obj *rq, uint32_t number, int from, int to)
{
	begin(0x909);
	put(in, 0x40, 4, from);
	put(in, 0x48, 24, number);
	put(in, QUEUE_CONTEXT + 0x08, 4, to);
	return mlx5dv_devx_obj_modify(rq, in, sizeof(in), out, sizeof(out));
}

static int
set_up(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	umem = mlx5dv_devx_umem_reg(rig.context, page, PAGE, 0);
	return umem == NULL;
}

static int
tear_down(void **state)
{
	(void)state;
	assert_int_equal(mlx5dv_devx_umem_dereg(umem), 0);
	munmap(page, PAGE);
	rig_close(&rig);
	return verbs_sim_live_objects() != 0;
}

static void
what_is_not_simulated_is_named(void **state)
{
	(void)state;
	begin(0x500);
	expect_not_created(BAD_OPCODE, "firmware command 0x500 is not simulated");
	begin_rq();
	put(in, QUEUE_CONTEXT + 0x01, 1, 1);
	expect_not_created(BAD_PARAMETER, "CREATE_RQ: the field at bit 0x101 is not simulated");
	begin_rq();
	watch_stderr();
	expect_refusal(mlx5dv_devx_obj_create(rig.context, in, 64, out, sizeof(out)) == NULL,
		       SHORT_INPUT, "it needs 272 bytes");
	assert_int_equal(mlx5dv_devx_general_cmd(rig.context, in, sizeof(in), out, sizeof(out)),
			 EINVAL);
}

static void
a_queue_needs_its_memory_and_objects(void **state)
{
	static const struct {
		unsigned int position, width;
		uint64_t value;
		uint8_t status;
		const char *text;
	} flaws[] = {
		{WQ_CONTEXT + 0x11b, 5, 9, BAD_RESOURCE, "run past its end"},
		{WQ_CONTEXT + 0x180, 64, UINT64_MAX - 63, BAD_RESOURCE, "run past its end"},
		{WQ_CONTEXT + 0x80, 64, PAGE, BAD_RESOURCE, "run past its end"},
		{WQ_CONTEXT + 0x180, 64, 16, BAD_RESOURCE, "are misaligned"},
		{WQ_CONTEXT + 0x160, 32, 7, BAD_RESOURCE, "no UMEM 0x7"},
		{WQ_CONTEXT + 0x48, 24, 999, BAD_RESOURCE, "no PD 0x3e7"},
		{QUEUE_CONTEXT + 0x48, 24, 7, BAD_RESOURCE, "no DevX CQ 0x7"},
		{QUEUE_CONTEXT + 0x60, 8, 7, BAD_RESOURCE, "no queue counter 0x7"},
		{QUEUE_CONTEXT + 0x08, 4, READY, BAD_PARAMETER, "starts in RESET"},
		{WQ_CONTEXT + 0x10c, 4, 3, BAD_PARAMETER, "16 to 512 bytes"},
		{WQ_CONTEXT, 4, 2, BAD_PARAMETER, "only a cyclic queue"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(flaws); i++) {
		begin_rq();
		put(in, flaws[i].position, flaws[i].width, flaws[i].value);
		expect_not_created(flaws[i].status, flaws[i].text);
	}
	assert_null(mlx5dv_devx_umem_reg(rig.context, (void *)PAGE, PAGE, 0));
	assert_int_equal(errno, EFAULT);
}

static void
moves_and_destruction_keep_their_order(void **state)
{
	struct mlx5dv_devx_obj *rq, *table;
	uint32_t number;

	(void)state;
	begin_rq();
	rq = create();
	assert_non_null(rq);
	number = created_number();
	assert_int_equal(move_rq(rq, number + 1, RESET, READY), EINVAL);
	watch_stderr();
	expect_refusal(move_rq(rq, number, READY, RESET) != 0, BAD_STATE, "in RESET, not in RDY");
	assert_int_equal(move_rq(rq, number, RESET, READY), 0);
	assert_int_equal(move_rq(rq, number, READY, ERROR), 0);
	watch_stderr();
	assert_int_equal(move_rq(rq, number, ERROR, READY), EREMOTEIO);
	expect_violation("cannot move from ERR to RDY");

	begin(0x916);
	put(in, QUEUE_CONTEXT + 0xb0, 16, 2);
	put(in, QUEUE_CONTEXT + 0xd0, 16, 2);
	put(in, QUEUE_CONTEXT + 0x788, 24, number);
	expect_not_created(BAD_RESOURCE, "no RQ 0x0");
	put(in, QUEUE_CONTEXT + 0x7a8, 24, number);
	table = create();
	assert_non_null(table);
	watch_stderr();
	assert_int_equal(mlx5dv_devx_obj_destroy(rq), EBUSY);
	expect_violation("rule destroy-order");
	assert_int_equal(mlx5dv_devx_obj_destroy(table), 0);
	watch_stderr();
	assert_int_equal(mlx5dv_devx_umem_dereg(umem), EBUSY);
	expect_violation("UMEM");
	assert_int_equal(mlx5dv_devx_obj_destroy(rq), 0);
}

static struct ibv_flow *
drop(struct mlx5dv_flow_matcher *matcher, struct mlx5dv_flow_match_parameters *value)
{
	return mlx5dv_create_flow(
		matcher, value, 1,
		&(struct mlx5dv_flow_action_attr){.type = MLX5DV_FLOW_ACTION_DROP});
}

static void
a_rule_stays_within_its_matcher(void **state)
{
	struct mlx5dv_flow_match_parameters *match = calloc(1, sizeof(*match) + 512);
	struct mlx5dv_flow_matcher_attr attributes = {.match_mask = match,
						      .match_criteria_enable = 1};
	struct mlx5dv_flow_matcher *by_protocol, *by_header_length;
	uint8_t *bytes = (uint8_t *)match->match_buf, frame[64];
	struct ibv_flow *flow;

	(void)state;
	match->match_sz = 512;
	put(bytes, 0x80, 8, 0xff);
	by_protocol = mlx5dv_create_flow_matcher(rig.context, &attributes);
	put(bytes, 0xd3, 1, 1);
	by_header_length = mlx5dv_create_flow_matcher(rig.context, &attributes);
	put(bytes, 0x80, 8, 6);
	assert_null(drop(by_protocol, match));
	assert_int_equal(errno, EINVAL);
	watch_stderr();
	assert_null(drop(by_header_length, match));
	expect_line("matching the field at bit 0xd3 is not simulated");

	put(bytes, 0xd3, 1, 0);
	flow = drop(by_protocol, match);
	assert_non_null(flow);
	rig_post(&rig, 1);
	assert_int_equal(rig_inject(&rig, frame, make_tcp_frame(frame, 10)), 0);
	watch_stderr();
	assert_int_equal(mlx5dv_destroy_flow_matcher(by_protocol), EBUSY);
	expect_violation("flow matcher");
	assert_int_equal(ibv_destroy_flow(flow), 0);
	assert_int_equal(rig_inject(&rig, frame, make_tcp_frame(frame, 10)), 1);
	assert_int_equal(mlx5dv_destroy_flow_matcher(by_protocol), 0);
	assert_int_equal(mlx5dv_destroy_flow_matcher(by_header_length), 0);
	free(match);
}

static void
devx_can_be_switched_off(void **state)
{
	struct mlx5dv_context_attr with_devx = {.flags = MLX5DV_CONTEXT_FLAGS_DEVX};
	struct ibv_context *context;

	(void)state;
	assert_int_equal(verbs_sim_set(rig.nic, "without=devx"), 0);
	assert_null(mlx5dv_open_device(rig.context->device, &with_devx));
	context = ibv_open_device(rig.context->device);
	assert_non_null(context);
	assert_null(mlx5dv_devx_umem_reg(context, page, PAGE, 0));
	assert_int_equal(errno, EPROTONOSUPPORT);
	assert_int_equal(ibv_close_device(context), 0);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(what_is_not_simulated_is_named),
		TEST(a_queue_needs_its_memory_and_objects),
		TEST(moves_and_destruction_keep_their_order),
		TEST(a_rule_stays_within_its_matcher),
		TEST(devx_can_be_switched_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
