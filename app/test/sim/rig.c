/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "rig.h"

#define MEMORY_SIZE (2 * RING * BUFFER)

/* The key of the test vectors in Microsoft's RSS specification. */
const uint8_t rss_key[40] = {0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67,
			     0x25, 0x3d, 0x43, 0xa3, 0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb,
			     0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3, 0x80, 0x30,
			     0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa};

struct ibv_context *
try_open_device(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	int error = ENODEV;

	for (size_t i = 0; list != NULL && list[i] != NULL; i++) {
		if (strcmp(ibv_get_device_name(list[i]), name) == 0) {
			context = ibv_open_device(list[i]);
			error = errno;
		}
	}
	assert_non_null(list);
	ibv_free_device_list(list);
	errno = error;
	return context;
}

struct ibv_context *
open_device(const char *name)
{
	struct ibv_context *context = try_open_device(name);

	assert_non_null(context);
	return context;
}

static struct ibv_cq *
create_cq(struct rig *rig, const struct rig_options *options, struct mlx5dv_cq *entries)
{
	struct ibv_cq_init_attr_ex attributes = {
		.cqe = (options->cq_size != 0 ? options->cq_size : RING) - 1,
		.channel = options->channel ? rig->channel : NULL};
	struct mlx5dv_cq_init_attr format = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE |
			     (options->compress ? MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE : 0),
		.cqe_comp_res_format = MLX5DV_CQE_RES_FORMAT_HASH,
		.cqe_size = options->cqe_size != 0 ? options->cqe_size : 64};
	struct ibv_cq *cq = ibv_cq_ex_to_cq(mlx5dv_create_cq(rig->context, &attributes, &format));

	assert_non_null(cq);
	assert_int_equal(mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {cq, entries}}, MLX5DV_OBJ_CQ),
			 0);
	return cq;
}

struct ibv_qp *
rig_hash_qp(struct rig *rig, struct ibv_rwq_ind_table *table, uint64_t fields, bool tunnel)
{
	struct ibv_qp_init_attr_ex attributes = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = rig->pd,
		.rwq_ind_tbl = table,
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(rss_key), (uint8_t *)rss_key,
				 fields}};
	struct mlx5dv_qp_init_attr vendor = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = rig->qp_flags | (tunnel ? MLX5DV_QP_CREATE_TUNNEL_OFFLOADS : 0)};

	return mlx5dv_create_qp(rig->context, &attributes, &vendor);
}

struct ibv_flow *
rig_rule(struct ibv_qp *qp, uint16_t priority, const void *specs, size_t size)
{
	struct {
		struct ibv_flow_attr attributes;
		uint8_t specs[512];
	} rule = {.attributes = {.priority = priority, .port = 1}};

	memcpy(rule.specs, specs, size);
	for (size_t at = 0; at < size;
	     at += ((struct ibv_flow_spec_action_drop *)&rule.specs[at])->size)
		rule.attributes.num_of_specs++;
	return ibv_create_flow(qp, &rule.attributes);
}

static void
open_receive(struct rig *rig, const struct rig_options *options)
{
	const struct ibv_flow_spec_eth anything = {.type = IBV_FLOW_SPEC_ETH,
						   .size = sizeof(anything)};

	if (options->channel)
		rig->channel = ibv_create_comp_channel(rig->context);
	rig->rx_cq = create_cq(rig, options, &rig->rx_entries);
	rig->wq = ibv_create_wq(
		rig->context,
		&(struct ibv_wq_init_attr){
			.wq_type = IBV_WQT_RQ,
			.max_wr = RING,
			.max_sge = options->segments,
			.pd = rig->pd,
			.cq = rig->rx_cq,
			.comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
			.create_flags =
				(options->strip_vlan ? IBV_WQ_FLAGS_CVLAN_STRIPPING : 0) |
				(options->end_padding ? IBV_WQ_FLAGS_PCI_WRITE_END_PADDING : 0)});
	assert_non_null(rig->wq);
	assert_int_equal(rig_move_wq(rig, IBV_WQS_RDY), 0);
	rig->table = ibv_create_rwq_ind_table(
		rig->context, &(struct ibv_rwq_ind_table_init_attr){.ind_tbl = &rig->wq});
	assert_non_null(rig->table);
	rig->hash_qp = rig_hash_qp(rig, rig->table, options->hash_fields, options->tunnel);
	assert_non_null(rig->hash_qp);
	rig->flow = rig_rule(rig->hash_qp, 8, &anything, sizeof(anything));
	assert_non_null(rig->flow);
}

void
rig_open_qp(struct rig *rig)
{
	rig->qp = ibv_create_qp(
		rig->pd, &(struct ibv_qp_init_attr){.send_cq = rig->tx_cq,
						    .recv_cq = rig->tx_cq,
						    .cap = {.max_send_wr = RING, .max_send_sge = 1},
						    .qp_type = IBV_QPT_RAW_PACKET});
	assert_non_null(rig->qp);
	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {rig->qp, &rig->sq}}, MLX5DV_OBJ_QP), 0);
	rig_restart_qp(rig);
}

void
rig_open(struct rig *rig, struct rig_options options)
{
	const char *name = options.nic != NULL ? options.nic : "mlx5_0";

	verbs_sim_set_stepped(true);
	*rig = (struct rig){.nic = verbs_sim_nic(name), .context = open_device(name)};
	assert_int_equal(verbs_sim_set(rig->nic, "keep-sent=1"), 0);
	rig->pd = ibv_alloc_pd(rig->context);
	assert_non_null(rig->pd);
	rig->buffers =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	rig->mr = ibv_reg_mr(rig->pd, rig->buffers, MEMORY_SIZE, IBV_ACCESS_LOCAL_WRITE);
	assert_non_null(rig->mr);
	rig->qp_flags = options.qp_flags;
	open_receive(rig, &options);
	rig->tx_cq = create_cq(rig, &(struct rig_options){0}, &rig->tx_entries);
	rig_open_qp(rig);
}

void
rig_close(struct rig *rig)
{
	assert_int_equal(verbs_sim_fault(rig->nic, "none"), 0);
	assert_int_equal(verbs_sim_set(rig->nic,
				       "keep-sent=0,flush=each,hold=none,without=none,"
				       "session-wrap=0,session-max=64,check-old-state=1,model=cx5"),
			 0);
	assert_int_equal(ibv_destroy_flow(rig->flow), 0);
	assert_int_equal(ibv_destroy_qp(rig->hash_qp), 0);
	assert_int_equal(ibv_destroy_rwq_ind_table(rig->table), 0);
	assert_int_equal(ibv_destroy_wq(rig->wq), 0);
	assert_int_equal(ibv_destroy_qp(rig->qp), 0);
	assert_int_equal(ibv_destroy_cq(rig->rx_cq), 0);
	assert_int_equal(ibv_destroy_cq(rig->tx_cq), 0);
	if (rig->channel != NULL)
		assert_int_equal(ibv_destroy_comp_channel(rig->channel), 0);
	assert_int_equal(ibv_dereg_mr(rig->mr), 0);
	assert_int_equal(ibv_dealloc_pd(rig->pd), 0);
	assert_int_equal(ibv_close_device(rig->context), 0);
	munmap(rig->buffers, MEMORY_SIZE);
	assert_int_equal(verbs_sim_take_violations(), 0);
	assert_int_equal(verbs_sim_counter(rig->nic, "calls-unknown"), 0);
	assert_int_equal(verbs_sim_counter(rig->nic, "rx-offered"),
			 verbs_sim_counter(rig->nic, "rx-delivered") +
				 verbs_sim_counter(rig->nic, "rx-dropped"));
}

int
rig_move_wq(struct rig *rig, enum ibv_wq_state state)
{
	return ibv_modify_wq(
		rig->wq, &(struct ibv_wq_attr){.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = state});
}

int
rig_move_qp(struct rig *rig, enum ibv_qp_state state)
{
	return ibv_modify_qp(rig->qp, &(struct ibv_qp_attr){.qp_state = state, .port_num = 1},
			     IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0));
}

enum ibv_qp_state
query_state(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr unused;
	struct ibv_qp_attr attributes;

	assert_int_equal(ibv_query_qp(qp, &attributes, IBV_QP_STATE, &unused), 0);
	return attributes.qp_state;
}

void
rig_restart_qp(struct rig *rig)
{
	query_state(rig->qp);
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++)
		assert_int_equal(rig_move_qp(rig, state), 0);
	rig->produced = 0;
}

/* libmlx5 learns of free WQEs by polling, which these tests do without it. */
void
rig_post(struct rig *rig, unsigned int count)
{
	struct mlx5dv_rwq ring = {0};

	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){.rwq = {rig->wq, &ring}}, MLX5DV_OBJ_RWQ), 0);
	for (; count > 0; count--, rig->posted++)
		mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)ring.buf + rig->posted % RING,
				    BUFFER, rig->mr->lkey,
				    (uintptr_t)rig->buffers[rig->posted % RING]);
	__atomic_store_n(ring.dbrec, htobe32(rig->posted & 0xffff), __ATOMIC_RELEASE);
}

int
rig_inject(struct rig *rig, const void *frame, size_t length)
{
	return verbs_sim_inject(rig->nic, &(struct verbs_sim_frame){frame, length}, 1);
}

struct mlx5_cqe64 *
cq_slot(const struct mlx5dv_cq *cq, uint32_t index)
{
	return (struct mlx5_cqe64 *)((char *)cq->buf + (index % cq->cqe_cnt + 1) * cq->cqe_size) -
	       1;
}

static struct mlx5_cqe64 *
poll_cq(const struct mlx5dv_cq *cq, uint32_t *consumed)
{
	struct mlx5_cqe64 *cqe = cq_slot(cq, *consumed);
	uint8_t op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	if (op_own >> 4 == MLX5_CQE_INVALID || (op_own & 1) != *consumed / cq->cqe_cnt % 2)
		return NULL;
	cq->dbrec[0] = htobe32(++*consumed & 0xffffff);
	return cqe;
}

struct mlx5_cqe64 *
rig_poll_rx(struct rig *rig)
{
	return poll_cq(&rig->rx_entries, &rig->rx_consumed);
}

struct mlx5_cqe64 *
rig_poll_tx(struct rig *rig)
{
	return poll_cq(&rig->tx_entries, &rig->tx_consumed);
}

void
expect_error(const struct mlx5_cqe64 *cqe, uint8_t opcode, uint8_t syndrome, uint16_t index)
{
	struct mlx5_err_cqe error = {.op_own = MLX5_CQE_INVALID << 4};

	if (cqe != NULL)
		memcpy(&error, cqe, sizeof(error));
	assert_int_equal(error.op_own >> 4, opcode);
	assert_int_equal(error.syndrome, syndrome);
	assert_int_equal(be16toh(error.wqe_counter), index);
}

struct mlx5_wqe_ctrl_seg *
wqe_control(struct wqe *wqe)
{
	return (struct mlx5_wqe_ctrl_seg *)wqe->bytes;
}

struct mlx5_wqe_eth_seg *
wqe_ethernet(struct wqe *wqe)
{
	return (struct mlx5_wqe_eth_seg *)(wqe->bytes + 16);
}

static void
append(struct wqe *wqe, const void *data, size_t length)
{
	if (length != 0)
		memcpy(wqe->bytes + wqe->size, data, length);
	wqe->size = (wqe->size + length + 15) / 16 * 16;
}

void
wqe_start(struct wqe *wqe, uint8_t opcode, const void *header, size_t header_length)
{
	*wqe = (struct wqe){.size = 16 + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start)};
	wqe->bytes[3] = opcode;
	wqe_ethernet(wqe)->inline_hdr_sz = htobe16(header_length);
	append(wqe, header, header_length);
}

void
wqe_add_pointer(struct wqe *wqe, uint32_t key, const void *data, uint32_t length)
{
	struct mlx5_wqe_data_seg segment;

	mlx5dv_set_data_seg(&segment, length, key, (uintptr_t)data);
	append(wqe, &segment, sizeof(segment));
}

void
wqe_add_inline(struct wqe *wqe, const void *data, uint32_t length)
{
	uint32_t count = htobe32(length | MLX5_INLINE_SEG);

	memcpy(wqe->bytes + wqe->size, &count, sizeof(count));
	wqe->size += sizeof(count);
	append(wqe, data, length);
}

void
rig_enqueue(struct rig *rig, struct wqe *wqe)
{
	wqe_control(wqe)->opmod_idx_opcode =
		htobe32((uint32_t)wqe->bytes[0] << 24 | rig->produced << 8 | wqe->bytes[3]);
	wqe_control(wqe)->qpn_ds = htobe32(rig->qp->qp_num << 8 | wqe->size / 16);
	for (size_t at = 0; at < wqe->size; at += 64)
		memcpy((char *)rig->sq.sq.buf + rig->produced++ % rig->sq.sq.wqe_cnt * 64,
		       wqe->bytes + at, 64);
	__atomic_store_n(&rig->sq.dbrec[MLX5_SND_DBR], htobe32(rig->produced), __ATOMIC_RELEASE);
}

void
rig_ring(struct rig *rig, const struct wqe *wqe)
{
	uint64_t first_bytes;

	memcpy(&first_bytes, wqe->bytes, sizeof(first_bytes));
	__atomic_store_n((uint64_t *)rig->sq.bf.reg, first_bytes, __ATOMIC_RELEASE);
}

void
rig_send(struct rig *rig, struct wqe *wqe)
{
	rig_enqueue(rig, wqe);
	rig_ring(rig, wqe);
}

void
rig_send_plain(struct rig *rig, uint32_t key)
{
	struct wqe wqe;

	wqe_start(&wqe, MLX5_OPCODE_SEND, NULL, 0);
	wqe_add_pointer(&wqe, key, rig->buffers[RING], 60);
	rig_send(rig, &wqe);
}

void
expect_sent(struct rig *rig, const void *frame, size_t length)
{
	uint8_t sent[BUFFER];

	assert_int_equal(verbs_sim_take_sent(rig->nic, sent, sizeof(sent)), length);
	assert_memory_equal(sent, frame, length);
}

bool
is_readable(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
}

struct ibv_async_event
expect_async_event(struct ibv_context *context, enum ibv_event_type type)
{
	struct ibv_async_event event;

	assert_true(is_readable(context->async_fd));
	assert_int_equal(ibv_get_async_event(context, &event), 0);
	assert_int_equal(event.event_type, type);
	ibv_ack_async_event(&event);
	return event;
}
