/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "datapath/verbs/completion.h"
#include "device/destroy.h"
#include "device/log.h"
#include "ud/srq.h"

/* Guards the list, and each SRQ's count of references. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_srq) srqs = LIST_HEAD_INITIALIZER(srqs);

static void
mark_broken(struct verbs_srq *srq)
{
	rte_atomic_store_explicit(&srq->broken, true, rte_memory_order_relaxed);
}

/* Each port hears by itself that the device has gone. */
static void
hear(struct verbs_event_listener *listener, const struct verbs_event *event)
{
	struct verbs_srq *srq = container_of(listener, struct verbs_srq, listener);

	if (event->owner != srq)
		return;
	if (event->type == IBV_EVENT_CQ_ERR || event->type == IBV_EVENT_SRQ_ERR ||
	    event->type == IBV_EVENT_QP_FATAL)
		mark_broken(srq);
}

/* Undoes a build, however far it got. */
static void
destroy(struct verbs_srq *srq)
{
	verbs_events_unlisten(&srq->device->events, &srq->listener);
	verbs_destroy_srq(&srq->srq);
	verbs_destroy_cq(&srq->cq);
	verbs_destroy_mr(&srq->overflow_mr);
	verbs_device_put(srq->device, VERBS_NO_RAW_PORT);

	/* Even if the kernel has kept the SRQ, no QP is left that could write to these. */
	for (uint32_t i = 0; i < srq->size; i++) {
		if (srq->mbufs[i] != NULL)
			rte_mempool_put(srq->pool, srq->mbufs[i]);
	}
	verbs_lkeys_free(&srq->lkeys);
	free(srq);
}

static int
create_objects(struct verbs_srq *srq)
{
	const struct verbs_device *device = srq->device;
	const struct verbs_cq_attr cq_attr = {.size = srq->size, .owner = srq};
	struct ibv_srq_init_attr srq_attr = {
		.srq_context = srq,
		.attr = {.max_wr = srq->size, .max_sge = VERBS_UD_RX_SGES},
	};

	srq->cq = device->ops->create_cq(device, &cq_attr);
	if (srq->cq == NULL)
		return verbs_errno();
	srq->srq = ibv_create_srq(device->pd, &srq_attr);
	if (srq->srq == NULL)
		return verbs_errno();
	srq->overflow_mr = ibv_reg_mr(device->pd, srq->overflow, sizeof(srq->overflow),
				      IBV_ACCESS_LOCAL_WRITE);
	if (srq->overflow_mr == NULL)
		return verbs_errno();
	return 0;
}

static int
build(struct verbs_srq *srq, const char *port_name)
{
	struct verbs_device *device = srq->device;
	struct verbs_mr_range whole_pool;
	int ret;

	ret = create_objects(srq);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port_name, "create a shared receive queue",
				    ret);
	ret = verbs_mr_add_pool(&device->mr_cache, NULL, port_name, srq->pool, &whole_pool);
	if (ret != 0)
		return ret;

	rte_spinlock_recursive_init(&srq->lock);
	srq->lkeys.device_generation = &device->shared->mr_generation;
	for (uint32_t id = 0; id < srq->size; id++)
		srq->idle[id] = id;
	srq->idle_count = srq->size;
	srq->listener.hear = hear;
	verbs_events_listen(&device->events, &srq->listener);
	return 0;
}

static int
create(const struct verbs_port *port, const struct verbs_rxq *rxq, struct verbs_srq **created)
{
	const uint32_t size = RTE_MIN(rxq->queue.size, port->device->attr.orig_attr.max_srq_wr);
	struct verbs_srq *srq = calloc(1, sizeof(*srq) + size * sizeof(srq->backlog[0]));
	const struct verbs_device_request request = {
		.port_name = port->name,
		.device_name = port->shared->location.device,
		.rings = VERBS_RINGS_VERBS, /* whichever its ports have */
		.raw_port = VERBS_NO_RAW_PORT,
	};
	int ret;

	if (srq == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a shared receive queue",
				    -ENOMEM);
	ret = verbs_device_get(&request, &srq->device);
	if (ret != 0) {
		free(srq);
		return ret;
	}
	srq->share_group = rxq->queue.ctrl->share_group;
	srq->share_qid = rxq->queue.ctrl->share_qid;
	srq->pool = rxq->pool;
	srq->size = size;
	ret = build(srq, port->name);
	if (ret != 0) {
		destroy(srq);
		return ret;
	}
	LIST_INSERT_HEAD(&srqs, srq, entry);
	*created = srq;
	return 0;
}

static struct verbs_srq *
find(const struct verbs_port *port, const struct verbs_queue_ctrl *ctrl)
{
	struct verbs_srq *srq;

	LIST_FOREACH(srq, &srqs, entry) {
		if (srq->share_group == ctrl->share_group && srq->share_qid == ctrl->share_qid &&
		    srq->device->context->device == port->device->context->device &&
		    !verbs_srq_is_broken(srq))
			return srq;
	}
	return NULL;
}

int
verbs_srq_get(const struct verbs_port *port, const struct verbs_rxq *rxq, struct verbs_srq **srq)
{
	int ret = 0;

	pthread_mutex_lock(&list_lock);
	*srq = find(port, rxq->queue.ctrl);
	if (*srq == NULL)
		ret = create(port, rxq, srq);
	if (*srq != NULL)
		(*srq)->references++;
	pthread_mutex_unlock(&list_lock);
	return ret;
}

void
verbs_srq_hold(struct verbs_srq *srq)
{
	pthread_mutex_lock(&list_lock);
	srq->references++;
	pthread_mutex_unlock(&list_lock);
}

void
verbs_srq_put(struct verbs_srq *srq)
{
	bool last;

	pthread_mutex_lock(&list_lock);
	srq->references--;
	last = srq->references == 0;
	if (last)
		LIST_REMOVE(srq, entry);
	pthread_mutex_unlock(&list_lock);
	if (last)
		destroy(srq);
}

/* As for any queue, a miss goes to the MR cache and waits for its lock. */
static bool
find_lkey(struct verbs_srq *srq, struct ibv_sge *buffer)
{
	const struct verbs_mr_range *recent =
		verbs_lkeys_find(&srq->lkeys, buffer->addr, buffer->length);
	struct verbs_mr_range range = {.start = buffer->addr, .end = buffer->addr + buffer->length};

	if (likely(recent != NULL)) {
		buffer->lkey = recent->lkey;
		return true;
	}
	if (verbs_mr_lookup(&srq->device->mr_cache, NULL, srq->pool, &range) != 0)
		return false;
	verbs_lkeys_add(&srq->lkeys, &range);
	buffer->lkey = range.lkey;
	return true;
}

/* Lists all of the mbufs, also if they cannot be posted: then they stay until the SRQ goes. */
static bool
post(struct verbs_srq *srq, struct rte_mbuf **mbufs, uint32_t count, uint16_t room)
{
	const struct ibv_sge overflow = {
		.addr = (uintptr_t)srq->overflow,
		.length = sizeof(srq->overflow),
		.lkey = srq->overflow_mr->lkey,
	};
	struct ibv_sge buffers[VERBS_BATCH][VERBS_UD_RX_SGES];
	struct ibv_recv_wr requests[VERBS_BATCH];
	struct ibv_recv_wr *refused;
	bool registered = true;

	for (uint32_t i = 0; i < count; i++) {
		const uint16_t id = srq->idle[--srq->idle_count];

		srq->mbufs[id] = mbufs[i];
		buffers[i][0].addr =
			(uintptr_t)mbufs[i]->buf_addr + RTE_PKTMBUF_HEADROOM - VERBS_UD_GRH;
		buffers[i][0].length = room + VERBS_UD_GRH;
		if (!find_lkey(srq, &buffers[i][0]))
			registered = false;
		buffers[i][1] = overflow;
		requests[i] = (struct ibv_recv_wr){
			.wr_id = id,
			.next = &requests[i + 1],
			.sg_list = buffers[i],
			.num_sge = VERBS_UD_RX_SGES,
		};
	}
	requests[count - 1].next = NULL;
	return registered && ibv_post_srq_recv(srq->srq, requests, &refused) == 0;
}

void
verbs_srq_refill(struct verbs_srq *srq, struct verbs_rxq *member)
{
	const uint32_t batch = RTE_MIN(srq->size / 4, (uint32_t)VERBS_BATCH);

	verbs_lkeys_refresh(&srq->lkeys);
	while (srq->idle_count >= batch && !verbs_srq_is_broken(srq)) {
		struct rte_mbuf *mbufs[VERBS_BATCH];
		const uint32_t count = verbs_rxq_allocate(member, mbufs, batch);

		if (count == 0)
			break;
		if (!post(srq, mbufs, count, member->room))
			mark_broken(srq);
	}
}

void
verbs_srq_poll(struct verbs_srq *srq, uint32_t limit)
{
	const int count = ibv_poll_cq(srq->cq, RTE_MIN(limit, srq->size - srq->tail),
				      &srq->backlog[srq->tail]);

	if (likely(count >= 0))
		srq->tail += count;
	else
		mark_broken(srq);
}

struct rte_mbuf *
verbs_srq_take(struct verbs_srq *srq, struct ibv_wc *completion)
{
	const uint64_t id = completion->wr_id;
	struct rte_mbuf *mbuf;

	completion->wr_id = VERBS_STALE_ID;
	if (unlikely(id >= srq->size || srq->mbufs[id] == NULL)) {
		mark_broken(srq);
		return NULL;
	}
	mbuf = srq->mbufs[id];
	srq->mbufs[id] = NULL;
	srq->idle[srq->idle_count++] = id;
	return mbuf;
}
