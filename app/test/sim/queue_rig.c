/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>
#include <sys/mman.h>

#include "queue_rig.h"

#define FRAMES_MAX 40

struct queue_memory *memory;
static struct mlx5dv_devx_umem *umem;
static struct mlx5dv_devx_uar *uar;

int
queue_set_up(void **state)
{
	steering_set_up(state);
	memory = mmap(NULL, sizeof(*memory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	memset(memory->cqes, UNTOUCHED, sizeof(memory->cqes));
	umem = mlx5dv_devx_umem_reg(rig.context, memory, sizeof(*memory), IBV_ACCESS_LOCAL_WRITE);
	uar = mlx5dv_devx_alloc_uar(rig.context, MLX5DV_UAR_ALLOC_TYPE_NC);
	return umem == NULL || uar == NULL;
}

int
queue_tear_down(void **state)
{
	destroy_made();
	assert_int_equal(mlx5dv_devx_umem_dereg(umem), 0);
	mlx5dv_devx_free_uar(uar);
	munmap(memory, sizeof(*memory));
	set("queue-counters=252,rmp-reorder=0,rmp-leak=0,real-time=0,compress-errors=0");
	return steering_tear_down(state);
}

void
set(const char *settings)
{
	assert_int_equal(verbs_sim_set(rig.nic, settings), 0);
}

int64_t
counter(const char *name)
{
	return verbs_sim_counter(rig.nic, name);
}

void
begin_cq(void)
{
	uint32_t eq;

	assert_int_equal(mlx5dv_devx_query_eqn(rig.context, 0, &eq), 0);
	begin(0x400);
	put(in, CQC + 0x20, 32, umem->umem_id);
	put(in, CQC + 0x63, 5, __builtin_ctz(CQ_SIZE));
	put(in, CQC + 0x68, 24, uar->page_id);
	put(in, CQC + 0xb8, 8, eq);
	put(in, CQC + 0x1c0, 64, offsetof(struct queue_memory, cq_record));
	put(in, 0x2c0, 32, umem->umem_id);
}

/* A plain WQE has two buffers, and a striding one a link and one buffer. */
static void
put_ring(bool striding)
{
	struct mlx5dv_pd pd = {0};
	struct mlx5dv_obj objects = {.pd = {rig.pd, &pd}};
	const uint32_t length = striding ? WQE_BYTES : WQE_BYTES / 2;

	assert_int_equal(mlx5dv_init_obj(&objects, MLX5DV_OBJ_PD), 0);
	for (size_t i = 0; i < WQES; i++) {
		uintptr_t start = (uintptr_t)rig.buffers + i * WQE_BYTES;

		if (!striding)
			mlx5dv_set_data_seg(&memory->wqes[i][0], length, rig.mr->lkey, start);
		mlx5dv_set_data_seg(&memory->wqes[i][1], length, rig.mr->lkey,
				    start + WQE_BYTES - length);
	}
	put(in, WQC, 4, striding ? 3 : 1);
	put(in, WQC + 0x48, 24, pd.pdn);
	put(in, WQC + 0x80, 64, offsetof(struct queue_memory, rq_record));
	put(in, WQC + 0x10c, 4, 5);
	put(in, WQC + 0x11b, 5, __builtin_ctz(WQES));
	put(in, WQC + 0x134, 4, striding ? 13 : 0);
	put(in, WQC + 0x13d, 3, striding ? 2 : 0);
	put(in, WQC + 0x140, 32, umem->umem_id);
	put(in, WQC + 0x160, 32, umem->umem_id);
	put(in, WQC + 0x180, 64, offsetof(struct queue_memory, wqes));
}

void
begin_rq(struct made cq, bool striding)
{
	begin(0x908);
	put(in, RQC + 0x0d, 1, 1);
	put(in, RQC + 0x48, 24, cq.number);
	put_ring(striding);
}

void
begin_rmp(void)
{
	begin(0x90c);
	put(in, RQC + 0x08, 4, READY);
	put(in, RQC + 0x20, 1, 1);
	put_ring(false);
}

void
begin_rq_on_rmp(struct made cq, struct made rmp, uint32_t user_index)
{
	begin(0x908);
	put(in, RQC + 0x04, 4, 1);
	put(in, RQC + 0x28, 24, user_index);
	put(in, RQC + 0x48, 24, cq.number);
	put(in, RQC + 0x88, 24, rmp.number);
}

void
begin_move(uint16_t opcode, struct made queue, int from, int to)
{
	begin(opcode);
	put(in, 0x40, 4, from);
	put(in, 0x48, 24, queue.number);
	put(in, RQC + 0x08, 4, to);
}

int
modify(struct made queue)
{
	return mlx5dv_devx_obj_modify(queue.object, in, sizeof(in), out, sizeof(out));
}

void
move_rq(struct made rq, int from, int to)
{
	begin_move(0x909, rq, from, to);
	assert_int_equal(modify(rq), 0);
}

void
begin_tir(struct made rq)
{
	begin(0x900);
	put(in, 0x1e8, 24, rq.number);
}

void
steer(const struct field *match, uint32_t tag)
{
	struct mlx5dv_flow_action_attr actions[] = {
		{.type = MLX5DV_FLOW_ACTION_DEST_DEVX, .obj = make().object},
		{.type = MLX5DV_FLOW_ACTION_TAG, .tag_value = tag},
	};

	assert_non_null(root_rule(RX, 0, match, tag != 0 ? 2 : 1, actions));
}

struct made
start_rq(void)
{
	struct made rq = make();

	move_rq(rq, RESET, READY);
	begin_tir(rq);
	steer(ANY, 0);
	return rq;
}

void
post(uint16_t count)
{
	memory->rq_record[0] = htobe32(be32toh(memory->rq_record[0]) + count);
}

int
inject(const struct shape *shapes, unsigned int count)
{
	static uint8_t bytes[FRAMES_MAX][10000];
	struct verbs_sim_frame frames[FRAMES_MAX];

	assert_true(count <= FRAMES_MAX);
	for (unsigned int i = 0; i < count; i++)
		frames[i] = (struct verbs_sim_frame){bytes[i],
						     frame_build(&shapes[i], bytes[i]).length};
	return verbs_sim_inject(rig.nic, frames, count);
}

uint64_t
slot(unsigned int index, unsigned int at, unsigned int size)
{
	return get(memory->cqes[index % CQ_SIZE], at * 8, size * 8);
}
