/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "device/destroy.h"
#include "device/log.h"
#include "obj/prm.h"
#include "obj/wq.h"

static struct ibv_wq *
create_wq(struct ibv_context *context, struct ibv_wq_init_attr *wq_attr,
	  const struct verbs_obj_attr *attr)
{
	struct mlx5dv_wq_init_attr strided = {
		.comp_mask = MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ,
		.striding_rq_attrs.single_wqe_log_num_of_strides = attr->log_strides,
		.striding_rq_attrs.single_stride_log_num_of_bytes = attr->log_stride_size,
	};

	if (attr->log_strides == 0)
		return ibv_create_wq(context, wq_attr);
	return mlx5dv_create_wq(context, wq_attr, &strided);
}

static int
make_wq(struct verbs_ibv_obj *obj, const struct verbs_obj_attr *attr)
{
	struct verbs_port *port = obj->obj.port;
	struct ibv_wq_init_attr wq_attr = {
		.wq_context = port,
		.wq_type = IBV_WQT_RQ,
		.max_wr = attr->wqes,
		.max_sge = attr->sges,
		.pd = port->device->pd,
		.cq = obj->cq,
	};

	if (attr->end_padding)
		wq_attr.create_flags |= IBV_WQ_FLAGS_PCI_WRITE_END_PADDING;
	if (attr->keeps_crc)
		wq_attr.create_flags |= IBV_WQ_FLAGS_SCATTER_FCS;
	if (wq_attr.create_flags != 0)
		wq_attr.comp_mask = IBV_WQ_INIT_ATTR_FLAGS;
	obj->wq = create_wq(port->device->context, &wq_attr, attr);
	if (obj->wq == NULL)
		return verbs_errno();
	obj->obj.number = obj->wq->wq_num;
	obj->drop_counter = attr->drop_counter;
	return 0;
}

static int
create(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	return verbs_ibv_obj_create(port, &verbs_wq_ops, make_wq, attr, obj);
}

int
verbs_wq_try_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
		    struct verbs_queue_obj **obj)
{
	return verbs_ibv_obj_try_create(port, &verbs_wq_ops, make_wq, attr, obj);
}

static bool
destroy(struct verbs_queue_obj *obj)
{
	struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);

	verbs_destroy_wq(&ibv->wq);
	if (ibv->wq != NULL)
		return false;
	verbs_destroy_cq(&ibv->cq);
	return ibv->cq == NULL;
}

/* A WQ cannot be queried, so each move names the state that it starts from. */
static int
move(struct verbs_queue_obj *obj, enum ibv_wq_state from, enum ibv_wq_state to)
{
	struct ibv_wq_attr attr = {
		.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
		.curr_wq_state = from,
		.wq_state = to,
	};

	return verbs_negative(ibv_modify_wq(verbs_ibv_obj_of(obj)->wq, &attr));
}

static int
set_vlan_strip(struct verbs_queue_obj *obj, bool strip)
{
	struct ibv_wq_attr attr = {
		.attr_mask = IBV_WQ_ATTR_FLAGS,
		.flags = strip ? IBV_WQ_FLAGS_CVLAN_STRIPPING : 0,
		.flags_mask = IBV_WQ_FLAGS_CVLAN_STRIPPING,
	};

	return verbs_negative(ibv_modify_wq(verbs_ibv_obj_of(obj)->wq, &attr));
}

/* The kernel gives a WQ the port's counter whenever it becomes ready. */
static int
restore_drop_counter(const struct verbs_ibv_obj *obj)
{
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	uint8_t reply[PRM_HEADER_SIZE];

	if (obj->drop_counter == 0)
		return 0;
	verbs_prm_set(command, PRM_OPCODE, PRM_MODIFY_RQ);
	verbs_prm_set(command, PRM_OBJECT, obj->obj.number);
	verbs_prm_set(command, PRM_QUEUE_OLD_STATE, PRM_STATE_READY);
	verbs_prm_set(command, PRM_QUEUE_STATE, PRM_STATE_READY);
	verbs_prm_set(command, PRM_RQ_CHANGE_COUNTER, 1);
	verbs_prm_set(command, PRM_RQ_COUNTER, obj->drop_counter);
	return verbs_negative(
		mlx5dv_devx_wq_modify(obj->wq, command, sizeof(command), reply, sizeof(reply)));
}

static int
ready(struct verbs_queue_obj *obj, uint64_t offloads)
{
	int ret = move(obj, IBV_WQS_RESET, IBV_WQS_RDY);

	if (ret != 0)
		return ret;
	ret = restore_drop_counter(verbs_ibv_obj_of(obj));
	/* In a call of its own: the kernel loses flags that come with the move to ready. */
	if (ret == 0 && (obj->port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0)
		ret = set_vlan_strip(obj, (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0);
	/* Or the device would count the frames of a stopped queue as missed. */
	if (ret != 0)
		move(obj, IBV_WQS_RDY, IBV_WQS_RESET);
	return ret;
}

static int
flush(struct verbs_queue_obj *obj)
{
	return move(obj, IBV_WQS_RDY, IBV_WQS_ERR);
}

static int
reset(struct verbs_queue_obj *obj, bool in_error)
{
	const enum ibv_wq_state believed = in_error ? IBV_WQS_ERR : IBV_WQS_RDY;
	const enum ibv_wq_state other = in_error ? IBV_WQS_RDY : IBV_WQS_ERR;
	int ret = move(obj, believed, IBV_WQS_RESET);

	/* Which syndromes stop a queue is partly inferred, so the other state gets a try. */
	if (ret == -EINVAL)
		ret = move(obj, other, IBV_WQS_RESET);
	return ret;
}

static int
map(struct verbs_queue_obj *obj, struct verbs_obj_map *map)
{
	const struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);
	struct mlx5dv_rwq mapped = {0};
	struct mlx5dv_obj request = {.rwq = {.in = ibv->wq, .out = &mapped}};
	int ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_RWQ);

	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, obj->port->name, "map a receive queue", ret);
	map->wq = (struct verbs_ring_map){
		.entries = mapped.buf,
		.dbrec = mapped.dbrec,
		.count = mapped.wqe_cnt,
		.stride = mapped.stride,
		.number = obj->number,
	};
	return verbs_ibv_map_cq(obj->port->name, ibv->cq, &map->cq);
}

static int
post_recv(struct verbs_queue_obj *obj, struct ibv_recv_wr *requests, struct ibv_recv_wr **refused)
{
	return ibv_post_wq_recv(verbs_ibv_obj_of(obj)->wq, requests, refused);
}

static bool
owns(const struct verbs_queue_obj *obj, const void *device_object)
{
	const struct verbs_ibv_obj *ibv = verbs_ibv_obj_of(obj);

	return device_object == ibv->wq || device_object == ibv->cq;
}

const struct verbs_obj_ops verbs_wq_ops = {
	.survives_bad_frames = true,
	.destroy_may_hang = true,
	.create = create,
	.destroy = destroy,
	.ready = ready,
	.flush = flush,
	.reset = reset,
	.set_vlan_strip = set_vlan_strip,
	.map = map,
	.post_recv = post_recv,
	.owns = owns,
};
