/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "datapath/rx_fixup.h"
#include "datapath/select.h"
#include "datapath/verbs/completion.h"
#include "device/destroy.h"
#include "device/log.h"
#include "queue/queue_set.h"
#include "ud/rx.h"
#include "ud/shared_rxq.h"
#include "ud/srq.h"
#include "ud/state.h"

/* A member's queue object: a QP of its own, on the SRQ and CQ of all. */
struct member_obj {
	struct verbs_ibv_obj ibv;
	struct verbs_srq *srq;
};

/* A member. From its start to its reset it is listed in the SRQ, and holds a reference to it. */
struct verbs_shared_rxq {
	struct verbs_rxq base;
	struct verbs_ud_tables *tables;
	struct verbs_srq *srq;
	uint32_t qp_number;
};

static struct verbs_shared_rxq *
member_of(struct verbs_queue *queue)
{
	return (struct verbs_shared_rxq *)queue;
}

/* Whether no other queue of the port has the same share_group and share_qid. */
static bool
is_only_member_in_port(const struct verbs_port *port, const struct verbs_queue *queue)
{
	const struct verbs_queue *other;

	VERBS_FOREACH_QUEUE(other, port, VERBS_RX) {
		if (other != queue && other->ctrl->share_group == queue->ctrl->share_group &&
		    other->ctrl->share_qid == queue->ctrl->share_qid)
			return false;
	}
	return true;
}

static int
create_on_srq(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_srq *srq,
	      struct verbs_queue_obj **created)
{
	const struct verbs_queue *queue = attr->queue;
	struct member_obj *obj;
	int ret;

	if (!is_only_member_in_port(port, queue) || srq->pool != verbs_rxq_of(queue)->pool) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "Rx queue %u cannot be shared like this; give each queue of a port its "
			    "own share_qid and all members the mempool %s",
			    queue->index, srq->pool->name);
		return -EINVAL;
	}
	obj = calloc(1, sizeof(*obj));
	if (obj == NULL)
		return verbs_ibv_obj_refused(port, VERBS_RX, -ENOMEM);
	obj->ibv.qp = verbs_ud_qp_on_srq(srq->srq, srq->cq, srq);
	if (obj->ibv.qp == NULL) {
		ret = verbs_errno();
		free(obj);
		return verbs_ibv_obj_refused(port, VERBS_RX, ret);
	}
	obj->ibv.obj.ops = verbs_shared_rxq_path.obj_ops;
	obj->ibv.obj.port = port;
	obj->ibv.obj.direction = VERBS_RX;
	obj->srq = srq;
	*created = &obj->ibv.obj;
	return 0;
}

static int
create_obj(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	struct verbs_srq *srq;
	int ret = verbs_srq_get(port, verbs_rxq_of(attr->queue), &srq);

	if (ret != 0)
		return ret;
	ret = create_on_srq(port, attr, srq, obj);
	if (ret != 0)
		verbs_srq_put(srq);
	return ret;
}

static bool
destroy_obj(struct verbs_queue_obj *base)
{
	struct member_obj *obj = (struct member_obj *)base;

	verbs_destroy_qp(&obj->ibv.qp);
	if (obj->ibv.qp != NULL)
		return false;
	verbs_srq_put(obj->srq);
	return true;
}

static const struct verbs_obj_ops obj_ops = {
	.create = create_obj,
	.destroy = destroy_obj,
	.ready = verbs_ud_qp_ready,
	.flush = verbs_qp_flush,
	.reset = verbs_qp_reset,
	.owns = verbs_qp_owns,
};

static void
set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	member_of(queue)->tables = verbs_ud_of(port)->tables;
	verbs_queue_set_flags(queue, VERBS_QUEUE_RX_SHARED);
}

static int
attach(struct verbs_port *port __rte_unused, struct verbs_queue *queue,
       struct verbs_queue_obj *base)
{
	const struct member_obj *obj = (const struct member_obj *)base;
	struct verbs_shared_rxq *member = member_of(queue);

	member->srq = obj->srq;
	member->qp_number = obj->ibv.qp->qp_num;
	return 0;
}

static void
join(struct verbs_queue *queue)
{
	struct verbs_shared_rxq *member = member_of(queue);
	struct verbs_srq *srq = member->srq;

	verbs_srq_hold(srq);
	rte_spinlock_recursive_lock(&srq->lock);
	srq->members[srq->member_count++] = member;
	verbs_srq_refill(srq, &member->base);
	rte_spinlock_recursive_unlock(&srq->lock);
}

static void
leave(struct verbs_queue *queue)
{
	struct verbs_shared_rxq *member = member_of(queue);
	struct verbs_srq *srq = member->srq;
	size_t i = 0;

	rte_spinlock_recursive_lock(&srq->lock);
	while (srq->members[i] != member)
		i++;
	srq->member_count--;
	srq->members[i] = srq->members[srq->member_count];
	rte_spinlock_recursive_unlock(&srq->lock);
	verbs_srq_put(srq);
}

/* NULL if the QP's queue has left. */
static struct verbs_shared_rxq *
find_member(const struct verbs_srq *srq, uint32_t qp_number)
{
	for (size_t i = 0; i < srq->member_count; i++) {
		if (srq->members[i]->qp_number == qp_number)
			return srq->members[i];
	}
	return NULL;
}

/* Whether the completion brings a packet that is `wanted`. If so, the mbuf is filled in. */
static bool
admit(struct verbs_srq *srq, const struct ibv_wc *completion, struct rte_mbuf *packet, bool wanted)
{
	struct verbs_shared_rxq *member = find_member(srq, completion->qp_num);
	struct verbs_rxq *rxq;

	if (member == NULL)
		return false;
	rxq = &member->base;
	if (unlikely(completion->status != IBV_WC_SUCCESS)) {
		const struct verbs_failure failure = verbs_wc_failure(completion);

		verbs_rxq_note_failure(rxq, &failure);
		srq->member_failed = true;
		return false;
	}
	if (!wanted) {
		verbs_count(&rxq->queue, VERBS_UNREAD, 1);
		return false;
	}
	if (!verbs_ud_admit(rxq, member->tables, packet, verbs_ud_arrival_of(completion)))
		return false;
	verbs_count_traffic(&rxq->queue, 1, packet->pkt_len);
	if (rxq->exact_types)
		verbs_rx_fixup(rxq, &packet, 1);
	return true;
}

/* The packet that the completion brings. NULL if there is none, or it is not `wanted`. */
static struct rte_mbuf *
consume(struct verbs_srq *srq, struct ibv_wc *completion, bool wanted)
{
	struct rte_mbuf *packet = verbs_srq_take(srq, completion);

	if (packet == NULL || admit(srq, completion, packet, wanted))
		return packet;
	rte_mempool_put(srq->pool, packet);
	return NULL;
}

/* A QP's reset takes its completions out of the CQ unseen, and their mbufs would be stranded. */
static bool
drain(struct verbs_queue *queue)
{
	const struct verbs_shared_rxq *member = member_of(queue);
	struct verbs_srq *srq = member->srq;
	uint32_t kept = 0;

	rte_spinlock_recursive_lock(&srq->lock);
	srq->tail -= srq->head;
	memmove(srq->backlog, &srq->backlog[srq->head], srq->tail * sizeof(srq->backlog[0]));
	srq->head = 0;
	verbs_srq_poll(srq, srq->size);

	for (uint32_t i = 0; i < srq->tail; i++) {
		if (srq->backlog[i].qp_num == member->qp_number)
			consume(srq, &srq->backlog[i], false);
		else
			srq->backlog[kept++] = srq->backlog[i];
	}
	srq->tail = kept;
	rte_spinlock_recursive_unlock(&srq->lock);
	return true;
}

/* For every member, since the application may poll just one. Gives up the lock. */
static __rte_cold void
recover_members(struct verbs_srq *srq)
{
	bool still_failed = false;

	/* The last member may leave for another SRQ. */
	verbs_srq_hold(srq);
	for (unsigned int i = srq->member_count; i-- > 0;) {
		struct verbs_queue *queue = &srq->members[i]->base.queue;

		if (verbs_srq_is_broken(srq))
			verbs_queue_set_flags(queue, VERBS_QUEUE_DEAD);
		if (!verbs_queue_may_burst(queue))
			still_failed = true;
	}
	srq->member_failed = still_failed;
	rte_spinlock_recursive_unlock(&srq->lock);
	verbs_srq_put(srq);
}

/* Whether a completion waits in the backlog, if need be after a poll. */
static bool
has_completion(struct verbs_srq *srq, uint32_t wanted)
{
	if (srq->head == srq->tail) {
		srq->head = 0;
		srq->tail = 0;
		verbs_srq_poll(srq, wanted);
	}
	return srq->head != srq->tail;
}

uint16_t
verbs_shared_rxq_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_shared_rxq *member = queue;
	struct verbs_srq *srq = member->srq;
	uint16_t taken = 0;

	if (unlikely(rte_eal_process_type() != RTE_PROC_PRIMARY))
		return verbs_refuse_burst(queue, packets, limit);
	if (!rte_spinlock_recursive_trylock(&srq->lock))
		return 0;
	for (uint32_t seen = 0; taken < limit && seen < srq->size; seen++) {
		struct rte_mbuf *packet;

		if (!has_completion(srq, limit - taken))
			break;
		packet = consume(srq, &srq->backlog[srq->head++], true);
		if (packet != NULL)
			packets[taken++] = packet;
	}
	verbs_srq_refill(srq, &member->base);

	if (unlikely(srq->member_failed || verbs_srq_is_broken(srq)))
		recover_members(srq);
	else
		rte_spinlock_recursive_unlock(&srq->lock);
	return taken;
}

static const struct verbs_path_ops path_ops = {
	.set_up = set_up,
	.attach = attach,
	.start = join,
	.drain = drain,
	.reclaim = leave,
};

const struct verbs_path verbs_shared_rxq_path = {
	.name = "Verbs, shared",
	.kind = VERBS_SHARED_QUEUE,
	.primary_only = true,
	.queue_size = sizeof(struct verbs_shared_rxq),
	.burst = verbs_shared_rxq_burst,
	.ops = &path_ops,
	.obj_ops = &obj_ops,
};
