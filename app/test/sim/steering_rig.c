/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "steering_rig.h"

#define MATCH_BYTES 512
#define KEPT_MAX 512

struct made tir;
struct verbs_sim_frame received;

static struct mlx5dv_devx_obj *objects[KEPT_MAX];
static unsigned int object_count;
static struct {
	struct mlx5dv_flow_matcher *matcher;
	struct ibv_flow *flow;
} rules[KEPT_MAX];
static unsigned int rule_count;

int
steering_set_up(void **state)
{
	(void)state;
	rig_open(&rig, (struct rig_options){0});
	begin(0x900);
	/* The table has the same number in every run, so the fuzzer can replay these calls. */
	put(in, 0x120, 4, 1);
	put(in, 0x208, 24, rig.table->ind_tbl_num);
	tir = make();
	return 0;
}

void
destroy_rules(void)
{
	while (rule_count != 0) {
		rule_count--;
		assert_int_equal(ibv_destroy_flow(rules[rule_count].flow), 0);
		assert_int_equal(mlx5dv_destroy_flow_matcher(rules[rule_count].matcher), 0);
	}
}

void
destroy_made(void)
{
	destroy_rules();
	while (object_count != 0)
		if (objects[--object_count] != NULL)
			assert_int_equal(mlx5dv_devx_obj_destroy(objects[object_count]), 0);
}

int
steering_tear_down(void **state)
{
	(void)state;
	destroy_made();
	assert_int_equal(verbs_sim_set(rig.nic, "flex=any"), 0);
	rig_close(&rig);
	return verbs_sim_live_objects() != 0;
}

struct made
make(void)
{
	struct made made = {.object = create(), .direction = in[0x10], .table = get(in, 0xa8, 24)};

	assert_non_null(made.object);
	assert_true(object_count < KEPT_MAX);
	made.number = created_number();
	objects[object_count++] = made.object;
	return made;
}

void
destroy(struct made made)
{
	for (unsigned int i = 0; i < object_count; i++)
		if (objects[i] == made.object)
			objects[i] = NULL;
	assert_int_equal(mlx5dv_devx_obj_destroy(made.object), 0);
}

/* Returns the criteria, which name the sections that have a field. */
static uint8_t
put_match(uint8_t *bytes, const struct field *match, bool as_mask)
{
	uint8_t criteria = 0;

	for (; match->width != 0; match++) {
		put(bytes, match->position, match->width, as_mask ? UINT64_MAX : match->value);
		criteria |= 1U << match->position / 0x200;
	}
	return criteria;
}

void
begin_table(int direction, unsigned int level, unsigned int log_size)
{
	begin(0x930);
	put(in, 0x80, 8, direction);
	put(in, 0xc8, 8, level);
	put(in, 0xd8, 8, log_size);
}

void
begin_group(struct made table, uint32_t first, uint32_t last, const struct field *match)
{
	begin(0x933);
	put(in, 0x80, 8, table.direction);
	put(in, 0xa8, 24, table.number);
	put(in, 0xe0, 32, first);
	put(in, 0x120, 32, last);
	put(in, 0x1f8, 8, put_match(in + 0x40, match, true));
}

void
begin_entry(struct made group, uint32_t index, const struct field *match, uint16_t action)
{
	begin(0x936);
	put(in, 0x80, 8, group.direction);
	put(in, 0xa8, 24, group.table);
	put(in, 0x100, 32, index);
	put(in, 0x220, 32, group.number);
	put(in, 0x270, 16, action);
	put_match(in + 0x80, match, false);
}

static void
append(unsigned int count_position, uint32_t word)
{
	unsigned int place = get(in, 0x288, 24) + get(in, 0x2a8, 24);

	put(in, 0x1a00 + place * 0x40, 32, word);
	put(in, count_position, 24, get(in, count_position, 24) + 1);
}

void
add_tir(uint32_t number)
{
	append(0x288, 2U << 24 | number);
}

void
add_table(uint32_t number)
{
	append(0x288, 1U << 24 | number);
}

void
add_counter(uint32_t number)
{
	append(0x2a8, number);
}

struct made
make_table(int direction, unsigned int level)
{
	begin_table(direction, level, 7);
	return make();
}

struct made
make_group(struct made table, uint32_t first, uint32_t last, const struct field *match)
{
	begin_group(table, first, last, match);
	return make();
}

void
begin_lone_entry(struct made table, uint32_t index, const struct field *match, uint16_t action)
{
	begin_entry(make_group(table, index, index, match), index, match, action);
}

struct made
make_tagging_entry(struct made table, uint32_t index, const struct field *match, uint32_t tag)
{
	begin_lone_entry(table, index, match, FORWARD);
	put(in, ENTRY_TAG, 24, tag);
	add_tir(tir.number);
	return make();
}

struct ibv_flow *
root_rule(int direction, uint16_t priority, const struct field *match, size_t count,
	  struct mlx5dv_flow_action_attr *actions)
{
	struct mlx5dv_flow_match_parameters *bytes = calloc(1, sizeof(*bytes) + MATCH_BYTES);
	struct mlx5dv_flow_matcher_attr attributes = {
		.priority = priority,
		.match_criteria_enable = put_match((uint8_t *)bytes->match_buf, match, true),
		.match_mask = bytes,
		.comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE,
		.ft_type = direction,
	};
	struct mlx5dv_flow_matcher *matcher;
	struct ibv_flow *flow;
	int error;

	bytes->match_sz = MATCH_BYTES;
	matcher = mlx5dv_create_flow_matcher(rig.context, &attributes);
	assert_non_null(matcher);
	put_match((uint8_t *)bytes->match_buf, match, false);
	flow = mlx5dv_create_flow(matcher, bytes, count, actions);
	error = errno;
	free(bytes);
	if (flow == NULL) {
		assert_int_equal(mlx5dv_destroy_flow_matcher(matcher), 0);
		errno = error;
		return NULL;
	}
	rules[rule_count].matcher = matcher;
	rules[rule_count++].flow = flow;
	return flow;
}

void
jump_from_root(struct made table)
{
	struct mlx5dv_flow_action_attr jump = {.type = MLX5DV_FLOW_ACTION_DEST_DEVX,
					       .obj = table.object};

	assert_non_null(root_rule(table.direction, 0, ANY, 1, &jump));
}

uint32_t
offer_bytes(const uint8_t *frame, size_t length)
{
	const struct mlx5_cqe64 *cqe;

	rig_post(&rig, 4 - verbs_sim_counter(rig.nic, "rx-posted"));
	rig_inject(&rig, frame, length);
	cqe = rig_poll_rx(&rig);
	if (cqe == NULL)
		return NOT_DELIVERED;
	received.data = rig.buffers[be16toh(cqe->wqe_counter) % RING];
	received.length = be32toh(cqe->byte_cnt);
	return be32toh(cqe->sop_drop_qpn);
}

uint32_t
offer(struct shape shape)
{
	uint8_t frame[BUFFER];

	return offer_bytes(frame, frame_build(&shape, frame).length);
}

void
send_bytes(const uint8_t *frame, size_t length)
{
	struct wqe wqe;

	memcpy(rig.buffers[RING], frame, length);
	wqe_start(&wqe, MLX5_OPCODE_SEND, NULL, 0);
	wqe_add_pointer(&wqe, rig.mr->lkey, rig.buffers[RING], length);
	rig_send(&rig, &wqe);
	assert_int_equal(verbs_sim_step(), 1);
}
