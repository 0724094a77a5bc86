/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DPDK's shared Rx queue: the QPs of several ports on one context, CQ and SRQ.
 *
 * A share has a context of its own, so that its ports can close in any order. It lives for as long
 * as a slot has a QP on it. An SRQ is never flushed: its mbufs go back when the share is destroyed.
 * The members are the queues between their start and their reset.
 */

#include "portable.h"
#include "ud_segment.h"

struct verbs_share {
	LIST_ENTRY(verbs_share) link;
	uint32_t name;
	unsigned int users;
	struct verbs_watch watch; /* which holds the context */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_mr **regions; /* the spill's, then the pool's */
	size_t region_count;
	struct rte_mempool *pool;
	int error; /* a positive errno: the share is of no more use */

	/* A burst only tries it; it is held while another port starts or stops a queue. */
	rte_spinlock_recursive_t lock;
	bool troubled; /* a member needs to recover */
	struct verbs_rxq *members[RTE_MAX_ETHPORTS];
	uint32_t qps[RTE_MAX_ETHPORTS];
	unsigned int member_count;

	uint32_t size, idle_count;
	uint32_t head, tail; /* of the completions that were polled and wait */
	uint8_t spill[VERBS_UD_SPILL];
	struct rte_mbuf *mbufs[VERBS_MAX_RING]; /* by wr_id */
	uint16_t idle[VERBS_MAX_RING];		/* the wr_ids that have none */
	struct ibv_wc backlog[];
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_share) shares;

/* Each port hears by itself that the device has gone. */
static void
hear(void *share, enum ibv_event_type type, const struct verbs_slot *slot __rte_unused)
{
	if (type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_SRQ_ERR || type == IBV_EVENT_QP_FATAL)
		VERBS_WRITE(((struct verbs_share *)share)->error, EIO);
}

static void
destroy(struct verbs_share *share)
{
	verbs_watch_close(&share->watch);
	VERBS_DESTROY(ibv_destroy_srq, share->srq);
	VERBS_DESTROY(ibv_destroy_cq, share->cq);
	for (size_t i = 0; i < share->region_count; i++)
		VERBS_DESTROY(ibv_dereg_mr, share->regions[i]);
	VERBS_DESTROY(ibv_dealloc_pd, share->pd);
	if (share->watch.context != NULL)
		ibv_close_device(share->watch.context);
	for (uint32_t i = 0; i < share->size; i++) {
		if (share->mbufs[i] != NULL)
			rte_mempool_put(share->pool, share->mbufs[i]);
	}
	free(share->regions);
	free(share);
}

/* Returns the new count. With its last user a share leaves the list. */
static unsigned int
add_users(struct verbs_share *share, int step)
{
	VERBS_LOCK(&list_lock);
	share->users += step;
	if (share->users == 0)
		LIST_REMOVE(share, link);
	return share->users;
}

void
verbs_share_let_go(struct verbs_share *share)
{
	if (add_users(share, -1) == 0)
		destroy(share);
}

/* These two return a positive errno. */
static int
add_region(struct verbs_share *share, void *start, size_t length)
{
	struct ibv_mr **regions =
		realloc(share->regions, (share->region_count + 1) * sizeof(*regions));

	if (regions == NULL)
		return ENOMEM;
	share->regions = regions;
	regions[share->region_count] =
		(ibv_reg_mr)(share->pd, start, length, IBV_ACCESS_LOCAL_WRITE);
	return regions[share->region_count++] != NULL ? 0 : verbs_errno();
}

static int
build(struct verbs_share *share, struct ibv_context *context)
{
	struct ibv_srq_init_attr attributes = {.attr = {.max_wr = share->size, .max_sge = 2}};
	int error;

	share->watch = (struct verbs_watch){context, hear, share, NULL};
	share->pd = context != NULL ? ibv_alloc_pd(context) : NULL;
	share->cq = share->pd != NULL ? ibv_create_cq(context, share->size, NULL, NULL, 0) : NULL;
	share->srq = share->cq != NULL ? ibv_create_srq(share->pd, &attributes) : NULL;
	error = share->srq == NULL ? verbs_errno()
				   : add_region(share, share->spill, VERBS_UD_SPILL);
	VERBS_FOREACH_STRETCH(at, share->pool)
		error = error ?: add_region(share, (void *)at.start, at.end - at.start);
	for (; share->idle_count < share->size; share->idle_count++)
		share->idle[share->idle_count] = share->idle_count;
	return error ?: -verbs_watch_open(&share->watch);
}

/* The queue's share with one more user, made now if need be; or NULL with errno set. */
static struct verbs_share *
borrow(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	uint32_t size = RTE_MIN(rxq->queue.size, port->device.orig_attr.max_srq_wr);
	struct verbs_share *share;
	int error;

	VERBS_LOCK(&list_lock);
	LIST_FOREACH(share, &shares, link) {
		if (share->name == rxq->record.share && VERBS_READ(share->error) == 0 &&
		    share->watch.context->device == port->context->device) {
			share->users++;
			return share;
		}
	}
	share = calloc(1, sizeof(*share) + size * sizeof(share->backlog[0]));
	if (share == NULL)
		return NULL;
	share->name = rxq->record.share;
	share->users = 1;
	share->pool = rxq->pool;
	share->size = size;
	rte_spinlock_recursive_init(&share->lock);
	error = build(share, ibv_open_device(port->context->device));
	if (error != 0) {
		destroy(share);
		errno = error;
		return NULL;
	}
	LIST_INSERT_HEAD(&shares, share, link);
	return share;
}

static int
lend_objects(struct verbs_port *port, struct verbs_slot *slot,
	     struct verbs_shape *shape __rte_unused)
{
	const struct verbs_rxq *rxq = port->dev->data->rx_queues[slot - port->slots[VERBS_RX]];
	struct verbs_share *share = slot->lender = borrow(port, rxq);
	int members = 0;

	if (share == NULL)
		return VERBS_NEED(port, queue, "create a shared receive queue", false);
	slot->cq = share->cq;
	slot->srq = share->srq;
	VERBS_FOREACH_QUEUE(other, port, VERBS_RX)
		members += other->record->share == share->name;
	if (members == 1 && share->pool == rxq->pool && slot->channel == NULL)
		return 0;
	return VERBS_FAIL(
		port, queue, EINVAL,
		"Rx queue %u cannot be shared like this; give each queue of a port its own "
		"share_qid and all members the mempool %s, and turn Rx interrupts off",
		rxq->queue.index, share->pool->name);
}

static uint32_t
key_of(const struct verbs_share *share, uintptr_t address)
{
	size_t i = share->region_count - 1;

	while (i > 1 && address - (uintptr_t)share->regions[i]->addr >= share->regions[i]->length)
		i--;
	return share->regions[i]->lkey;
}

/* Mbufs that cannot be posted stay listed until the share is destroyed. */
static void
refill(struct verbs_share *share, struct verbs_rxq *rxq)
{
	uint32_t batch = RTE_MIN(share->size / 4, (uint32_t)VERBS_BATCH);
	struct ibv_recv_wr requests[VERBS_BATCH], *refused;
	struct ibv_sge buffers[VERBS_BATCH][2];
	struct rte_mbuf *mbufs[VERBS_BATCH];
	uint32_t count;

	while (share->idle_count >= batch && VERBS_READ(share->error) == 0 &&
	       (count = verbs_rxq_allocate(rxq, mbufs, batch)) != 0) {
		for (uint32_t i = 0; i < count; i++) {
			uintptr_t at =
				(uintptr_t)mbufs[i]->buf_addr + RTE_PKTMBUF_HEADROOM - rxq->lead;
			uint16_t id = share->idle[--share->idle_count];

			share->mbufs[id] = mbufs[i];
			buffers[i][0] =
				(struct ibv_sge){at, rxq->room + rxq->lead, key_of(share, at)};
			buffers[i][1] = (struct ibv_sge){(uintptr_t)share->spill, VERBS_UD_SPILL,
							 share->regions[0]->lkey};
			requests[i] = (struct ibv_recv_wr){id, &requests[i + 1], buffers[i], 2};
		}
		requests[count - 1].next = NULL;
		if (ibv_post_srq_recv(share->srq, requests, &refused) != 0)
			VERBS_WRITE(share->error, EIO);
	}
}

static void
join(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = VERBS_RXQ(queue);
	struct verbs_share *share = rxq->slot->lender;

	add_users(share, 1);
	rte_spinlock_recursive_lock(&share->lock);
	rxq->share = share;
	share->qps[share->member_count] = rxq->slot->qp->qp_num;
	share->members[share->member_count++] = rxq;
	refill(share, rxq);
	rte_spinlock_recursive_unlock(&share->lock);
}

static void
leave(struct verbs_queue *queue)
{
	struct verbs_share *share = VERBS_RXQ(queue)->share;
	size_t i = 0;

	rte_spinlock_recursive_lock(&share->lock);
	while (share->members[i] != VERBS_RXQ(queue))
		i++;
	share->members[i] = share->members[--share->member_count];
	share->qps[i] = share->qps[share->member_count];
	VERBS_RXQ(queue)->share = NULL;
	rte_spinlock_recursive_unlock(&share->lock);
	verbs_share_let_go(share);
}

/* Adds up to `limit` completions to the backlog, which has room for one of each WQE. */
static void
poll_more(struct verbs_share *share, uint32_t limit)
{
	int count = ibv_poll_cq(share->cq, RTE_MIN(limit, share->size - share->tail),
				&share->backlog[share->tail]);

	if (likely(count >= 0))
		share->tail += count;
	else
		VERBS_WRITE(share->error, EIO);
}

/* The packet that the completion brings. NULL if there is none, or it is not `wanted`. */
static struct rte_mbuf *
consume(struct verbs_share *share, struct ibv_wc *completion, bool wanted)
{
	struct verbs_rxq *rxq = NULL;
	uint64_t id = completion->wr_id;
	struct rte_mbuf *packet = id < share->size ? share->mbufs[id] : NULL;

	for (size_t i = 0; rxq == NULL && i < share->member_count; i++)
		rxq = share->qps[i] == completion->qp_num ? share->members[i] : NULL;
	completion->wr_id = VERBS_STALE_ID;
	if (unlikely(packet == NULL)) {
		VERBS_WRITE(share->error, EPROTO);
		return NULL;
	}
	share->mbufs[id] = NULL;
	share->idle[share->idle_count++] = id;
	if (unlikely(rxq != NULL && completion->status != IBV_WC_SUCCESS)) {
		verbs_rxq_failure(rxq, verbs_portable_classify(completion), completion->vendor_err,
				  completion, sizeof(*completion));
		share->troubled = true;
	} else if (rxq != NULL && !wanted) {
		verbs_count(&rxq->queue, VERBS_UNREAD, 1);
	} else if (rxq != NULL &&
		   verbs_ud_admit(rxq, rxq->segment, packet, verbs_ud_arrival_of(completion))) {
		verbs_count_traffic(&rxq->queue, 1, packet->pkt_len);
		if (rxq->exact_types)
			verbs_rx_review(rxq, &packet, 1);
		return packet;
	}
	rte_mempool_put(share->pool, packet);
	return NULL;
}

/* A QP's reset takes its completions out of the CQ unseen, and their mbufs would be stranded. */
static bool
drain(struct verbs_queue *queue)
{
	struct verbs_share *share = VERBS_RXQ(queue)->share;
	uint32_t kept = 0;

	rte_spinlock_recursive_lock(&share->lock);
	share->tail -= share->head;
	memmove(share->backlog, &share->backlog[share->head],
		share->tail * sizeof(share->backlog[0]));
	share->head = 0;
	poll_more(share, share->size);
	for (uint32_t i = 0; i < share->tail; i++) {
		if (share->backlog[i].qp_num == VERBS_RXQ(queue)->slot->qp->qp_num)
			consume(share, &share->backlog[i], false);
		else
			share->backlog[kept++] = share->backlog[i];
	}
	share->tail = kept;
	rte_spinlock_recursive_unlock(&share->lock);
	return true;
}

/* For every member, since the application may poll just one. Gives up the lock. */
static __rte_cold void
recover_members(struct verbs_share *share)
{
	bool troubled = false;

	add_users(share, 1);
	for (unsigned int i = share->member_count; i-- > 0;) {
		struct verbs_queue *queue = &share->members[i]->queue;

		if (VERBS_READ(share->error) != 0)
			verbs_gate_set(queue, VERBS_GATE_EVENT, true);
		troubled |= !VERBS_MAY_BURST(queue);
	}
	share->troubled = troubled;
	rte_spinlock_recursive_unlock(&share->lock);
	verbs_share_let_go(share);
}

uint16_t
verbs_share_burst(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_share *share = rxq->share;
	uint16_t taken = 0;

	if (unlikely(rte_eal_process_type() != RTE_PROC_PRIMARY))
		return verbs_portable_refuse(rxq, packets, limit);
	if (!rte_spinlock_recursive_trylock(&share->lock))
		return 0;
	for (uint32_t seen = 0; taken < limit && seen < share->size; seen++) {
		if (share->head == share->tail) {
			share->head = share->tail = 0;
			poll_more(share, limit - taken);
			if (share->tail == 0)
				break;
		}
		packets[taken] = consume(share, &share->backlog[share->head++], true);
		taken += packets[taken] != NULL;
	}
	refill(share, rxq);
	if (unlikely(share->troubled || VERBS_READ(share->error) != 0))
		recover_members(share);
	else
		rte_spinlock_recursive_unlock(&share->lock);
	return taken;
}

const struct verbs_ring_ops verbs_share_ops = {.create_cq = lend_objects,
					       .prime = join,
					       .drain = drain,
					       .reclaim = leave,
					       .mode = verbs_portable_mode};
