/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "device/destroy.h"
#include "device/log.h"
#include "obj/prm.h"
#include "obj/qp.h"

/* One of the moves from RESET to RTS, and the attributes that it sets. */
struct step {
	enum ibv_qp_state state;
	int mask;
};

#define STEPS_TO_READY 3

/* On libmlx5, a QP for TSO must also take the NOPs of datapath/verbs/tso_wrap.h. */
static struct ibv_qp *
create_tso_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct mlx5dv_qp_init_attr mlx5_attr = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
		.send_ops_flags = MLX5DV_QP_EX_WITH_RAW_WQE,
	};

	attr->comp_mask |= IBV_QP_INIT_ATTR_MAX_TSO_HEADER;
	if (!mlx5dv_is_supported(context->device))
		return ibv_create_qp_ex(context, attr);
	attr->comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	return mlx5dv_create_qp(context, attr, &mlx5_attr);
}

static int
make_qp(struct verbs_ibv_obj *obj, enum ibv_qp_type type, struct ibv_qp_cap cap,
	const struct verbs_obj_attr *attr)
{
	struct verbs_port *port = obj->obj.port;
	struct ibv_qp_init_attr_ex qp_attr = {
		.qp_context = port,
		.send_cq = obj->cq,
		.recv_cq = obj->cq,
		.cap = cap,
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = obj->td_pd != NULL ? obj->td_pd : port->device->pd,
		.max_tso_header = attr->max_tso_header,
	};

	if (attr->direction == VERBS_RX) {
		qp_attr.cap.max_recv_wr = attr->wqes;
		qp_attr.cap.max_recv_sge = attr->sges;
	} else {
		qp_attr.cap.max_send_wr = attr->wqes;
		qp_attr.cap.max_send_sge = attr->sges;
	}
	if (attr->end_padding)
		qp_attr.create_flags |= IBV_QP_CREATE_PCI_WRITE_END_PADDING;
	if (attr->keeps_crc)
		qp_attr.create_flags |= IBV_QP_CREATE_SCATTER_FCS;
	if (qp_attr.create_flags != 0)
		qp_attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	if (attr->max_tso_header != 0)
		obj->qp = create_tso_qp(port->device->context, &qp_attr);
	else
		obj->qp = ibv_create_qp_ex(port->device->context, &qp_attr);
	if (obj->qp == NULL)
		return verbs_errno();
	return 0;
}

/* libmlx5 gives each thread domain a BlueFlame register, which only that domain's QPs use. */
static int
take_own_register(struct verbs_ibv_obj *obj)
{
	const struct verbs_device *device = obj->obj.port->device;
	struct ibv_parent_domain_init_attr pd_attr = {.pd = device->pd};
	struct ibv_td_init_attr td_attr = {0};

	obj->td = ibv_alloc_td(device->context, &td_attr);
	if (obj->td == NULL)
		return verbs_errno();
	pd_attr.td = obj->td;
	obj->td_pd = ibv_alloc_parent_domain(device->context, &pd_attr);
	if (obj->td_pd == NULL)
		return verbs_errno();
	return 0;
}

/* Neither domain is an object of the kernel's, so this cannot fail once the QP is gone. */
static void
give_back_register(struct verbs_ibv_obj *obj)
{
	verbs_destroy_pd(&obj->td_pd);
	if (obj->td != NULL)
		ibv_dealloc_td(obj->td);
	obj->td = NULL;
}

static int
make_raw_qp(struct verbs_ibv_obj *obj, const struct verbs_obj_attr *attr)
{
	const struct ibv_qp_cap no_other_direction = {0};
	int ret = 0;

	if (attr->direction == VERBS_TX && obj->obj.port->shared->caps.blueflame)
		ret = take_own_register(obj);
	if (ret == 0)
		ret = make_qp(obj, IBV_QPT_RAW_PACKET, no_other_direction, attr);
	if (ret != 0)
		give_back_register(obj);
	return ret;
}

static int
make_ud_qp(struct verbs_ibv_obj *obj, const struct verbs_obj_attr *attr)
{
	/* Not every provider makes a QP for one direction alone. */
	const struct ibv_qp_cap smallest = {
		.max_send_wr = 1,
		.max_recv_wr = 1,
		.max_send_sge = 1,
		.max_recv_sge = 1,
	};

	return make_qp(obj, IBV_QPT_UD, smallest, attr);
}

struct ibv_qp *
verbs_ud_qp_on_srq(struct ibv_srq *srq, struct ibv_cq *cq, void *owner)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_context = owner,
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.cap = {.max_send_wr = 1, .max_send_sge = 1},
		.qp_type = IBV_QPT_UD,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = srq->pd,
	};

	return ibv_create_qp_ex(srq->context, &attr);
}

static int
create_raw(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	return verbs_ibv_obj_create(port, &verbs_raw_qp_ops, make_raw_qp, attr, obj);
}

int
verbs_raw_qp_try_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
			struct verbs_queue_obj **obj)
{
	return verbs_ibv_obj_try_create(port, &verbs_raw_qp_ops, make_raw_qp, attr, obj);
}

static bool
has_real_time_clock(struct ibv_qp *qp)
{
	struct mlx5dv_qp numbers = {.comp_mask = MLX5DV_QP_MASK_RAW_QP_HANDLES};
	struct mlx5dv_obj request = {.qp = {.in = qp, .out = &numbers}};
	uint8_t command[PRM_HEADER_SIZE] = {0};
	uint8_t reply[PRM_QUEUE_SIZE] = {0};

	if (mlx5dv_init_obj(&request, MLX5DV_OBJ_QP) != 0)
		return false;
	verbs_prm_set(command, PRM_OPCODE, PRM_QUERY_SQ);
	verbs_prm_set(command, PRM_OBJECT, numbers.sqn);
	return mlx5dv_devx_qp_query(qp, command, sizeof(command), reply, sizeof(reply)) == 0 &&
	       verbs_prm_get(reply, PRM_QUEUE_CLOCK) == PRM_CLOCK_REAL_TIME;
}

/* A kernel or a libmlx5 that does not know the request passes over it in silence. */
bool
verbs_raw_qp_can_have_real_time(struct verbs_port *port)
{
	const struct verbs_obj_attr smallest = {
		.direction = VERBS_TX,
		.wqes = 1,
		.sges = 1,
		.cq = {.size = 1, .real_time = true},
	};
	struct verbs_queue_obj *trial;
	bool has;

	if (verbs_raw_qp_try_create(port, &smallest, &trial) != 0)
		return false;
	has = has_real_time_clock(verbs_ibv_obj_of(trial)->qp);
	verbs_queue_obj_discard(trial);
	return has;
}

static int
create_ud(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	return verbs_ibv_obj_create(port, &verbs_ud_qp_ops, make_ud_qp, attr, obj);
}

static bool
destroy(struct verbs_queue_obj *obj)
{
	struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);

	verbs_destroy_qp(&ibv->qp);
	if (ibv->qp != NULL)
		return false;
	give_back_register(ibv);
	verbs_destroy_cq(&ibv->cq);
	return ibv->cq == NULL;
}

static int
take_steps(struct verbs_queue_obj *obj, const struct step steps[STEPS_TO_READY])
{
	struct ibv_qp_attr attr = {
		.port_num = obj->port->shared->location.port,
		.qkey = VERBS_UD_QKEY,
	};

	for (size_t i = 0; i < STEPS_TO_READY; i++) {
		int ret;

		attr.qp_state = steps[i].state;
		ret = ibv_modify_qp(verbs_ibv_obj_of(obj)->qp, &attr, IBV_QP_STATE | steps[i].mask);
		if (ret != 0)
			return verbs_negative(ret);
	}
	return 0;
}

static int
raw_ready(struct verbs_queue_obj *obj, uint64_t offloads __rte_unused)
{
	static const struct step steps[STEPS_TO_READY] = {
		{.state = IBV_QPS_INIT, .mask = IBV_QP_PORT},
		{.state = IBV_QPS_RTR},
		{.state = IBV_QPS_RTS},
	};

	return take_steps(obj, steps);
}

int
verbs_ud_qp_ready(struct verbs_queue_obj *obj, uint64_t offloads __rte_unused)
{
	static const struct step steps[STEPS_TO_READY] = {
		{.state = IBV_QPS_INIT, .mask = IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
		{.state = IBV_QPS_RTR},
		{.state = IBV_QPS_RTS, .mask = IBV_QP_SQ_PSN},
	};

	return take_steps(obj, steps);
}

static int
move(struct verbs_queue_obj *obj, enum ibv_qp_state state)
{
	struct ibv_qp *qp = verbs_ibv_obj_of(obj)->qp;
	struct ibv_qp_attr attr = {.qp_state = state};
	struct ibv_qp_init_attr unread_init;
	struct ibv_qp_attr unread;
	int ret;

	/* The kernel tells firmware the old state from a cache, which only a query brings up to
	 * date. */
	ret = ibv_query_qp(qp, &unread, IBV_QP_STATE, &unread_init);
	if (ret != 0)
		return verbs_negative(ret);
	return verbs_negative(ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}

int
verbs_qp_flush(struct verbs_queue_obj *obj)
{
	return move(obj, IBV_QPS_ERR);
}

int
verbs_qp_reset(struct verbs_queue_obj *obj, bool in_error __rte_unused)
{
	return move(obj, IBV_QPS_RESET);
}

static int
limit_rate(struct verbs_queue_obj *obj, uint32_t kbps)
{
	struct ibv_qp_rate_limit_attr attr = {.rate_limit = kbps};

	return verbs_negative(ibv_modify_qp_rate_limit(verbs_ibv_obj_of(obj)->qp, &attr));
}

static struct verbs_ring_map
receive_ring(const struct mlx5dv_qp *mapped)
{
	return (struct verbs_ring_map){
		.entries = mapped->rq.buf,
		.dbrec = &mapped->dbrec[MLX5_RCV_DBR],
		.count = mapped->rq.wqe_cnt,
		.stride = mapped->rq.stride,
	};
}

static struct verbs_ring_map
send_ring(const struct mlx5dv_qp *mapped)
{
	return (struct verbs_ring_map){
		.entries = mapped->sq.buf,
		.dbrec = &mapped->dbrec[MLX5_SND_DBR],
		.uar = mapped->bf.reg,
		.uar_page_offset = mapped->uar_mmap_offset,
		.doorbell = verbs_uar_kind(mapped->uar_mmap_offset, mapped->bf.size),
		.count = mapped->sq.wqe_cnt,
		.stride = mapped->sq.stride,
	};
}

static int
map(struct verbs_queue_obj *obj, struct verbs_obj_map *map)
{
	const struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);
	const bool receives = obj->direction == VERBS_RX;
	struct mlx5dv_qp mapped = {.comp_mask = receives ? 0 : MLX5DV_QP_MASK_UAR_MMAP_OFFSET};
	struct mlx5dv_obj request = {.qp = {.in = ibv->qp, .out = &mapped}};
	int ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_QP);

	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, obj->port->name,
				    receives ? "map a receive queue" : "map a send queue", ret);
	if (receives)
		map->wq = receive_ring(&mapped);
	else
		map->wq = send_ring(&mapped);
	map->wq.number = ibv->qp->qp_num;
	return verbs_ibv_map_cq(obj->port->name, ibv->cq, &map->cq);
}

static int
post_recv(struct verbs_queue_obj *obj, struct ibv_recv_wr *requests, struct ibv_recv_wr **refused)
{
	return ibv_post_recv(verbs_ibv_obj_of(obj)->qp, requests, refused);
}

bool
verbs_qp_owns(const struct verbs_queue_obj *obj, const void *device_object)
{
	const struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);

	return device_object == ibv->qp || device_object == ibv->cq;
}

const struct verbs_obj_ops verbs_raw_qp_ops = {
	.survives_bad_frames = true,
	.create = create_raw,
	.destroy = destroy,
	.ready = raw_ready,
	.flush = verbs_qp_flush,
	.reset = verbs_qp_reset,
	.limit_rate = limit_rate,
	.map = map,
	.post_recv = post_recv,
	.owns = verbs_qp_owns,
};

const struct verbs_obj_ops verbs_ud_qp_ops = {
	.survives_bad_frames = false,
	.create = create_ud,
	.destroy = destroy,
	.ready = verbs_ud_qp_ready,
	.flush = verbs_qp_flush,
	.reset = verbs_qp_reset,
	.map = map,
	.post_recv = post_recv,
	.owns = verbs_qp_owns,
};
