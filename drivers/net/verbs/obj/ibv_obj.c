/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "device/destroy.h"
#include "device/log.h"
#include "obj/ibv_obj.h"

/* An object that has only its CQ. NULL with errno set. */
static struct verbs_ibv_obj *
create_with_cq(struct verbs_port *port, const struct verbs_obj_ops *ops,
	       const struct verbs_obj_attr *attr)
{
	struct verbs_ibv_obj *obj = calloc(1, sizeof(*obj));
	struct verbs_cq_attr cq_attr = attr->cq;

	if (obj == NULL)
		return NULL;
	obj->obj.ops = ops;
	obj->obj.port = port;
	obj->obj.direction = attr->direction;
	obj->wc_flags = cq_attr.wc_flags;
	cq_attr.owner = port;
	obj->cq = port->device->ops->create_cq(port->device, &cq_attr);
	if (obj->cq == NULL) {
		free(obj);
		return NULL;
	}
	return obj;
}

/* Completes the object, or else frees it. */
static int
add_queue(struct verbs_ibv_obj *obj, verbs_ibv_queue_maker *make_queue,
	  const struct verbs_obj_attr *attr, struct verbs_queue_obj **created)
{
	int ret = make_queue(obj, attr);

	if (ret != 0) {
		verbs_destroy_cq(&obj->cq);
		free(obj);
		return ret;
	}
	*created = &obj->obj;
	return 0;
}

int
verbs_ibv_obj_try_create(struct verbs_port *port, const struct verbs_obj_ops *ops,
			 verbs_ibv_queue_maker *make_queue, const struct verbs_obj_attr *attr,
			 struct verbs_queue_obj **created)
{
	struct verbs_ibv_obj *obj = create_with_cq(port, ops, attr);

	if (obj == NULL)
		return verbs_errno();
	return add_queue(obj, make_queue, attr, created);
}

int
verbs_ibv_obj_refused(const struct verbs_port *port, enum verbs_direction direction, int error)
{
	const char *what = direction == VERBS_RX ? "create a receive queue" : "create a send queue";

	return verbs_cannot(VERBS_LOG_QUEUE, port->name, what, error);
}

int
verbs_ibv_obj_create(struct verbs_port *port, const struct verbs_obj_ops *ops,
		     verbs_ibv_queue_maker *make_queue, const struct verbs_obj_attr *attr,
		     struct verbs_queue_obj **created)
{
	struct verbs_ibv_obj *obj = create_with_cq(port, ops, attr);
	int ret;

	if (obj == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a completion queue",
				    verbs_errno());
	ret = add_queue(obj, make_queue, attr, created);
	if (ret != 0)
		return verbs_ibv_obj_refused(port, attr->direction, ret);
	return 0;
}

int
verbs_ibv_map_cq(const char *port_name, struct ibv_cq *cq, struct verbs_ring_map *map)
{
	struct mlx5dv_cq mapped = {0};
	struct mlx5dv_obj request = {.cq = {.in = cq, .out = &mapped}};
	int ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_CQ);

	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port_name, "map a completion queue", ret);
	if (mapped.dbrec[0] != 0) {
		verbs_error(
			VERBS_LOG_QUEUE, port_name,
			"the CQ has already been polled through libibverbs; map only a new one");
		return -EBUSY;
	}
	*map = (struct verbs_ring_map){
		.entries = mapped.buf,
		.dbrec = mapped.dbrec,
		.uar = mapped.cq_uar,
		.count = mapped.cqe_cnt,
		.stride = mapped.cqe_size,
		.number = mapped.cqn,
	};
	return 0;
}
