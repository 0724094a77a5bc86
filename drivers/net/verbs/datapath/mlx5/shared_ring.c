/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_malloc.h>

#include "datapath/mlx5/shared_ring.h"
#include "device/log.h"
#include "obj/ibv_obj.h"
#include "queue/queue_set.h"

/* It is taken after a port's lock and after a group's, never before. */
static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_shared_ring) rings;

/* If the kernel keeps the RMP, the card may still use the mbufs, and so they stay with it. */
static void
destroy_ring(struct verbs_shared_ring *shared)
{
	if (!verbs_devx_rings_destroy(&shared->rings)) {
		verbs_error(
			VERBS_LOG_QUEUE, NULL,
			"the kernel will not destroy a shared Rx queue, so its mbufs stay out of "
			"%s; keep that pool until every port of the device is closed",
			shared->ring.base.pool->name);
		return;
	}
	/* A process that died in a refill has left that of a member. */
	shared->ring.base.queue.ctrl = &shared->ctrl;
	verbs_rxq_reclaim(&shared->ring.base.queue);
	verbs_lkeys_free(&shared->ring.base.lkeys);
	rte_free(shared);
}

void
verbs_shared_ring_hold(struct verbs_shared_ring *shared)
{
	pthread_mutex_lock(&rings_lock);
	shared->references++;
	pthread_mutex_unlock(&rings_lock);
}

void
verbs_shared_ring_let_go(struct verbs_shared_ring *shared)
{
	bool last;

	pthread_mutex_lock(&rings_lock);
	shared->references--;
	last = shared->references == 0;
	if (last)
		LIST_REMOVE(shared, entry);
	pthread_mutex_unlock(&rings_lock);
	if (last)
		destroy_ring(shared);
}

/* The ring takes its buffers as its first member would. */
static void
copy_first_member(struct verbs_shared_ring *shared, const struct verbs_rxq *member)
{
	struct verbs_rxq *ring = &shared->ring.base;

	ring->queue.size = member->queue.size;
	ring->queue.ctrl = &shared->ctrl;
	ring->wqes = member->wqes;
	ring->refill_batch = member->refill_batch;
	ring->segments = member->segments;
	ring->room = member->room;
	ring->mbufs = shared->mbufs;
	ring->pool = member->pool;
	ring->data_offset = member->data_offset;
	ring->lkey = member->lkey;
	ring->lkeys.device_generation = member->lkeys.device_generation;
	shared->ctrl.share_group = member->queue.ctrl->share_group;
	shared->ctrl.share_qid = member->queue.ctrl->share_qid;
}

static int
create_ring(struct verbs_port *port, const struct verbs_obj_attr *attr,
	    struct verbs_shared_ring **created)
{
	const size_t list_size = attr->queue->size * sizeof(struct rte_mbuf *);
	struct verbs_shared_ring *shared =
		rte_zmalloc_socket("net_verbs queue", sizeof(*shared) + list_size, 0, attr->socket);
	struct verbs_obj_map map;
	int ret;

	if (shared == NULL)
		return verbs_ibv_obj_refused(port, VERBS_RX, -ENOMEM);
	copy_first_member(shared, verbs_rxq_of(attr->queue));
	ret = verbs_devx_rings_create(port, attr, &shared->rings);
	if (ret == 0)
		ret = verbs_devx_rings_share(port, attr, &shared->rings);
	if (ret != 0) {
		destroy_ring(shared);
		return verbs_ibv_obj_refused(port, VERBS_RX, ret);
	}

	verbs_devx_rings_map(&shared->rings, &map);
	verbs_cq_init(&shared->ring.cq, &map.cq, port->name);
	shared->ring.rq = map.wq.entries;
	shared->ring.rq_dbrec = map.wq.dbrec;
	shared->device = port->device;
	LIST_INSERT_HEAD(&rings, shared, entry);
	*created = shared;
	return 0;
}

static bool
have_same_name(const struct verbs_queue_ctrl *one, const struct verbs_queue_ctrl *other)
{
	return one->share_group == other->share_group && one->share_qid == other->share_qid;
}

static int
check_likeness(const struct verbs_port *port, const struct verbs_rxq *ring,
	       const struct verbs_rxq *member)
{
	if (ring->pool == member->pool && ring->queue.size == member->queue.size &&
	    ring->segments == member->segments && ring->room == member->room)
		return 0;
	verbs_error(VERBS_LOG_QUEUE, port->name,
		    "Rx queue %u differs from the queue that it is to share, which has the mempool "
		    "%s, %u descriptors and, for its MTU and LRO, %u mbufs a frame; give it the "
		    "same, or first stop the ports of all members",
		    member->queue.index, ring->pool->name, ring->queue.size, ring->segments);
	return -EINVAL;
}

/* Takes a reference. Logs a failure. */
static int
get_ring(struct verbs_port *port, const struct verbs_obj_attr *attr,
	 struct verbs_shared_ring **found)
{
	struct verbs_shared_ring *shared;
	int ret;

	pthread_mutex_lock(&rings_lock);
	LIST_FOREACH(shared, &rings, entry) {
		if (shared->device == port->device && !verbs_shared_ring_is_broken(shared) &&
		    have_same_name(&shared->ctrl, attr->queue->ctrl))
			break;
	}
	if (shared != NULL)
		ret = check_likeness(port, &shared->ring.base, verbs_rxq_of(attr->queue));
	else
		ret = create_ring(port, attr, &shared);
	if (ret == 0)
		shared->references++;
	pthread_mutex_unlock(&rings_lock);
	*found = shared;
	return ret;
}

static int
check_alone_in_port(const struct verbs_port *port, const struct verbs_queue *queue)
{
	const struct verbs_queue *other;

	VERBS_FOREACH_QUEUE(other, port, VERBS_RX) {
		if (other == queue || !have_same_name(other->ctrl, queue->ctrl))
			continue;
		verbs_error(
			VERBS_LOG_QUEUE, port->name,
			"Rx queues %u and %u have one share_qid; give each queue of a port its own",
			queue->index, other->index);
		return -EINVAL;
	}
	return 0;
}

static int
create(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **created)
{
	struct verbs_member_obj *obj;
	int ret = check_alone_in_port(port, attr->queue);

	if (ret != 0)
		return ret;
	obj = calloc(1, sizeof(*obj));
	if (obj == NULL)
		return verbs_ibv_obj_refused(port, VERBS_RX, -ENOMEM);
	ret = get_ring(port, attr, &obj->shared);
	if (ret != 0) {
		free(obj);
		return ret;
	}
	obj->rq.obj.ops = &verbs_member_obj_ops;
	obj->rq.obj.port = port;
	obj->rq.rings = &obj->shared->rings;
	ret = verbs_devx_rq_create(&obj->rq, attr);
	if (ret != 0) {
		verbs_queue_obj_discard(&obj->rq.obj);
		return verbs_ibv_obj_refused(port, VERBS_RX, ret);
	}
	*created = &obj->rq.obj;
	return 0;
}

/* Unless others use the ring. They cannot come to, since it is broken first. */
static bool
destroy_if_alone(struct verbs_shared_ring *shared)
{
	bool alone;

	pthread_mutex_lock(&rings_lock);
	alone = shared->references == 1;
	if (alone)
		verbs_shared_ring_break(shared);
	pthread_mutex_unlock(&rings_lock);
	return !alone || verbs_devx_rings_destroy(&shared->rings);
}

static bool
destroy(struct verbs_queue_obj *base)
{
	struct verbs_member_obj *obj = (struct verbs_member_obj *)base;

	/* The ring may then outlive its device, so no other queue may come to join it. */
	if (verbs_devx_destroy(&obj->rq.rq) != 0) {
		verbs_shared_ring_break(obj->shared);
		return false;
	}
	/* The last member answers for the ring, so that a refusal is reported and tried again. */
	if (!destroy_if_alone(obj->shared))
		return false;
	verbs_shared_ring_let_go(obj->shared);
	return true;
}

/* The WQEs are the other members' too. */
static int
refuse_to_flush(struct verbs_queue_obj *obj __rte_unused)
{
	return -ENOTSUP;
}

static void
note_event(struct verbs_queue_obj *base, const void *device_object)
{
	struct verbs_shared_ring *shared = ((struct verbs_member_obj *)base)->shared;

	if (device_object == shared->rings.cq.obj)
		verbs_shared_ring_break(shared);
}

const struct verbs_obj_ops verbs_member_obj_ops = {
	.survives_bad_frames = true,
	.is_devx = true,
	.create = create,
	.destroy = destroy,
	.ready = verbs_devx_rq_ready,
	.flush = refuse_to_flush,
	.reset = verbs_devx_rq_reset,
	.set_vlan_strip = verbs_devx_rq_set_vlan_strip,
	.owns = verbs_devx_rq_owns,
	.note_event = note_event,
};
