/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "obj/devx_rq.h"
#include "obj/ibv_obj.h"
#include "obj/prm.h"

struct lone_rq {
	struct verbs_devx_rq base;
	struct verbs_devx_rings rings;
};

static struct verbs_devx_rq *
rq_of(const struct verbs_queue_obj *obj)
{
	return (struct verbs_devx_rq *)obj;
}

uint32_t
verbs_devx_rq_clock(const struct verbs_port *port)
{
	return port->shared->caps.real_time ? PRM_CLOCK_REAL_TIME : PRM_CLOCK_FREE_RUNNING;
}

int
verbs_devx_rq_create(struct verbs_devx_rq *rq, const struct verbs_obj_attr *attr)
{
	const struct verbs_devx_rings *rings = rq->rings;
	struct verbs_port *port = rq->obj.port;
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	struct verbs_devx_object made;
	int ret;

	rq->strips_vlan = attr->queue != NULL &&
			  (attr->queue->ctrl->offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0;
	verbs_prm_set(command, PRM_RQ_KEEP_VLAN, !rq->strips_vlan);
	verbs_prm_set(command, PRM_RQ_KEEP_CRC, attr->keeps_crc);
	verbs_prm_set(command, PRM_QUEUE_CLOCK, verbs_devx_rq_clock(port));
	verbs_prm_set(command, PRM_RQ_USER_INDEX, port->id);
	verbs_prm_set(command, PRM_RQ_CQ, rings->cq.number);
	verbs_prm_set(command, PRM_RQ_COUNTER, attr->drop_counter);
	if (rings->rmp.obj != NULL) {
		verbs_prm_set(command, PRM_RQ_ON_RMP, 1);
		verbs_prm_set(command, PRM_RQ_RMP, rings->rmp.number);
	} else {
		verbs_prm_set(command, PRM_RQ_FLUSHES, 1);
		verbs_devx_rings_describe(port, attr, rings, command);
	}
	ret = verbs_devx_create(port, PRM_CREATE_RQ, command, sizeof(command), &made);
	if (ret != 0)
		return ret;
	rq->rq = made.obj;
	rq->obj.direction = VERBS_RX;
	rq->obj.number = made.number;
	return verbs_events_watch_queue(&port->device->events, rq->rq);
}

static int
create(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	struct lone_rq *rq = calloc(1, sizeof(*rq));
	int ret;

	if (rq == NULL)
		return verbs_ibv_obj_refused(port, VERBS_RX, -ENOMEM);
	rq->base.obj.ops = &verbs_devx_rq_ops;
	rq->base.obj.port = port;
	rq->base.rings = &rq->rings;
	ret = verbs_devx_rings_create(port, attr, &rq->rings);
	if (ret == 0)
		ret = verbs_devx_rq_create(&rq->base, attr);
	if (ret != 0) {
		verbs_queue_obj_discard(&rq->base.obj);
		return verbs_ibv_obj_refused(port, VERBS_RX, ret);
	}
	*obj = &rq->base.obj;
	return 0;
}

static bool
destroy(struct verbs_queue_obj *obj)
{
	struct lone_rq *rq = (struct lone_rq *)obj;

	return verbs_devx_destroy(&rq->base.rq) == 0 && verbs_devx_rings_destroy(&rq->rings);
}

/* Makes the move, and any change that the command already has. */
static int
modify(const struct verbs_queue_obj *obj, uint8_t command[PRM_QUEUE_SIZE], uint32_t from,
       uint32_t to)
{
	verbs_prm_set(command, PRM_OBJECT, obj->number);
	verbs_prm_set(command, PRM_QUEUE_OLD_STATE, from);
	verbs_prm_set(command, PRM_QUEUE_STATE, to);
	return verbs_devx_modify(obj->port, rq_of(obj)->rq, PRM_MODIFY_RQ, command, PRM_QUEUE_SIZE);
}

static int
move(const struct verbs_queue_obj *obj, uint32_t from, uint32_t to)
{
	uint8_t command[PRM_QUEUE_SIZE] = {0};

	return modify(obj, command, from, to);
}

int
verbs_devx_rq_set_vlan_strip(struct verbs_queue_obj *obj, bool strip)
{
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	int ret;

	if (strip == rq_of(obj)->strips_vlan)
		return 0;
	verbs_prm_set(command, PRM_RQ_CHANGE_KEEP_VLAN, 1);
	verbs_prm_set(command, PRM_RQ_KEEP_VLAN, !strip);
	ret = modify(obj, command, PRM_STATE_READY, PRM_STATE_READY);
	if (ret == 0)
		rq_of(obj)->strips_vlan = strip;
	/* Firmware refuses if the queue has failed, for which verbs has this errno. */
	return ret == -EREMOTEIO ? -EINVAL : ret;
}

int
verbs_devx_rq_ready(struct verbs_queue_obj *obj, uint64_t offloads)
{
	int ret = move(obj, PRM_STATE_RESET, PRM_STATE_READY);

	if (ret != 0)
		return ret;
	ret = verbs_devx_rq_set_vlan_strip(obj, (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0);
	if (ret != 0)
		move(obj, PRM_STATE_READY, PRM_STATE_RESET);
	return ret;
}

static int
map(struct verbs_queue_obj *obj, struct verbs_obj_map *map)
{
	verbs_devx_rings_map(rq_of(obj)->rings, map);
	map->wq.number = obj->number;
	return 0;
}

/* A reset has made the card count WQEs from 0 again. */
static int
ready(struct verbs_queue_obj *obj, uint64_t offloads)
{
	struct verbs_obj_map rings;

	map(obj, &rings);
	*rings.wq.dbrec = 0;
	return verbs_devx_rq_ready(obj, offloads);
}

static int
flush(struct verbs_queue_obj *obj)
{
	return move(obj, PRM_STATE_READY, PRM_STATE_ERROR);
}

int
verbs_devx_rq_reset(struct verbs_queue_obj *obj, bool in_error)
{
	const uint32_t believed = in_error ? PRM_STATE_ERROR : PRM_STATE_READY;
	const uint32_t other = in_error ? PRM_STATE_READY : PRM_STATE_ERROR;
	int ret = move(obj, believed, PRM_STATE_RESET);

	/* Which syndromes stop a queue is partly inferred, so the other state gets a try. */
	if (ret == -EREMOTEIO)
		ret = move(obj, other, PRM_STATE_RESET);
	return ret;
}

bool
verbs_devx_rq_owns(const struct verbs_queue_obj *obj, const void *device_object)
{
	return device_object == rq_of(obj)->rq || device_object == rq_of(obj)->rings->cq.obj;
}

const struct verbs_obj_ops verbs_devx_rq_ops = {
	.survives_bad_frames = true,
	.is_devx = true,
	.create = create,
	.destroy = destroy,
	.ready = ready,
	.flush = flush,
	.reset = verbs_devx_rq_reset,
	.set_vlan_strip = verbs_devx_rq_set_vlan_strip,
	.map = map,
	.owns = verbs_devx_rq_owns,
};
