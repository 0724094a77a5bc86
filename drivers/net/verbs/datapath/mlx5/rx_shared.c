/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "datapath/mlx5/lro.h"
#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/rx_shared.h"
#include "datapath/rx_fixup.h"
#include "device/log.h"
#include "queue/queue_set.h"

/* The user index of a completion whose member has left, and has already counted it. */
#define NOBODY VERBS_CQE_USER_INDEX_MASK

static struct verbs_member_rxq *
member_of(struct verbs_queue *queue)
{
	return (struct verbs_member_rxq *)queue;
}

/* NULL if it has left. */
static struct verbs_rxq *
receiver_of(const struct verbs_shared_ring *shared, const struct verbs_cqe *cqe)
{
	const uint32_t port_id = be32toh(cqe->user_index) & VERBS_CQE_USER_INDEX_MASK;

	return port_id < RTE_MAX_ETHPORTS ? shared->members[port_id] : NULL;
}

/* What the ring lacks, a key or mbufs, is counted for this member. */
static void
refill(struct verbs_shared_ring *shared, struct verbs_rxq *member)
{
	struct verbs_queue *ring = &shared->ring.base.queue;

	ring->port_id = member->queue.port_id;
	ring->ctrl = member->queue.ctrl;
	verbs_mlx5_rx_refill(ring);
	ring->ctrl = &shared->ctrl;
	member->starved = shared->ring.base.starved;
}

/* Whether the completion is of a WQE that the card has, and is one that takes a buffer. */
static bool
makes_sense(const struct verbs_rxq *ring, const struct verbs_cqe *cqe)
{
	const uint16_t counter = be16toh(cqe->wqe_counter);
	const uint32_t wqe = counter & (ring->wqes - 1);

	if (verbs_cqe_is_compressed(cqe) ||
	    ((counter - ring->consumed) & (ring->wqes - 1)) >= verbs_rxq_outstanding(ring) ||
	    ring->mbufs[wqe * ring->segments] == NULL)
		return false;
	return verbs_cqe_is_packet(cqe->op_own) ||
	       verbs_rx_failure_takes_buffer(verbs_cqe_failure(cqe).kind);
}

static struct rte_mbuf *
deliver(struct verbs_rxq *member, struct rte_mbuf **mbufs, const struct verbs_cqe *cqe)
{
	struct verbs_rx_summary summary = verbs_rx_summary_empty();
	struct rte_mbuf *packet = mbufs[0];
	struct verbs_rx_fields fields;
	uint32_t mark;

	verbs_rx_parse_cqe(member, cqe, VERBS_MINI_HASH, &fields, &mark);
	verbs_mlx5_rx_fill(packet, &fields, mark, cqe->hash, cqe->length);
	verbs_rx_stamp(member, packet, be64toh(cqe->timestamp));
	if (member->segments > 1)
		verbs_rxq_chain(member, mbufs);
	mbufs[0] = NULL;
	if ((verbs_queue_flags(&member->queue) & VERBS_QUEUE_RX_LRO) != 0)
		verbs_lro_finish_if_merged(packet, cqe);
	verbs_rx_summary_add(&summary, packet);
	verbs_rx_finish(member, &packet, 1, &summary);
	return packet;
}

static __rte_cold void
count_failure(struct verbs_rxq *member, const struct verbs_cqe *cqe, bool sensible)
{
	struct verbs_failure failure = verbs_cqe_failure(cqe);

	if (!sensible && (verbs_cqe_is_packet(cqe->op_own) || verbs_cqe_is_compressed(cqe) ||
			  verbs_rx_failure_takes_buffer(failure.kind)))
		failure.kind = VERBS_ERROR_INCONSISTENT;
	verbs_rxq_count_failure(member, &failure, sensible);
}

/* The packet that the completion brings, or NULL. */
static struct rte_mbuf *
consume(struct verbs_shared_ring *shared, const struct verbs_cqe *cqe, struct verbs_rxq *polled)
{
	struct verbs_rxq *member = receiver_of(shared, cqe);
	struct verbs_rxq *ring = &shared->ring.base;
	const uint32_t wqe = be16toh(cqe->wqe_counter) & (ring->wqes - 1);
	struct rte_mbuf *packet = NULL;

	shared->ring.cq.index++;
	if (unlikely(!makes_sense(ring, cqe))) {
		count_failure(member != NULL ? member : polled, cqe, false);
		verbs_shared_ring_break(shared);
		return NULL;
	}
	if (likely(member != NULL && verbs_cqe_is_packet(cqe->op_own))) {
		packet = deliver(member, &ring->mbufs[wqe * ring->segments], cqe);
	} else {
		verbs_rxq_free_wqe(ring, wqe);
		if (member != NULL)
			count_failure(member, cqe, true);
	}
	while (verbs_rxq_outstanding(ring) != 0 &&
	       ring->mbufs[(ring->consumed & (ring->wqes - 1)) * ring->segments] == NULL)
		ring->consumed++;
	return packet;
}

/*
 * No source says that an RQ which stops with a WQE in hand gives it back. The ring would then run
 * dry, with every later WQE done and none to be posted.
 */
static bool
is_stuck(const struct verbs_shared_ring *shared)
{
	const struct verbs_rxq *ring = &shared->ring.base;
	const uint32_t newest = (ring->posted - 1) & (ring->wqes - 1);

	return shared->posted_at_leave - ring->consumed - 1 < verbs_rxq_outstanding(ring) &&
	       ring->mbufs[newest * ring->segments] == NULL && verbs_rxq_refill_due(ring) == 0;
}

static uint16_t
take(struct verbs_shared_ring *shared, struct verbs_rxq *polled, struct rte_mbuf **packets,
     uint16_t limit)
{
	uint16_t taken = 0;

	while (taken < limit && !verbs_shared_ring_is_broken(shared)) {
		const struct verbs_cqe *cqe = verbs_cq_next(&shared->ring.cq);

		if (cqe == NULL) {
			if (unlikely(is_stuck(shared)))
				verbs_shared_ring_break(shared);
			break;
		}
		packets[taken] = consume(shared, cqe, polled);
		if (packets[taken] != NULL)
			taken++;
	}
	if (!verbs_shared_ring_is_broken(shared) && verbs_rxq_refill_due(&shared->ring.base) != 0)
		refill(shared, polled);
	return taken;
}

/* While a member is not halted, it has its ring. Its port cannot take that without the lock. */
static bool
is_halted(const struct verbs_queue *member)
{
	return (verbs_queue_flags(member) & VERBS_QUEUE_HALTED) != 0;
}

static __rte_cold void
break_rings(struct verbs_shared_group *group)
{
	for (unsigned int i = 0; i <= group->last_port; i++) {
		if (group->members[i] != NULL && !is_halted(group->members[i]))
			verbs_shared_ring_break(member_of(group->members[i])->shared);
	}
	group->interrupted = false;
}

/* A member that is due for a recovery, or NULL. */
static struct verbs_queue *
find_failed_member(const struct verbs_shared_group *group)
{
	for (unsigned int i = 0; i <= group->last_port; i++) {
		struct verbs_queue *member = group->members[i];

		/* Another thread may be stopping it. */
		if (member == NULL ||
		    (is_halted(member) && verbs_queue_state(member) != VERBS_FAILED))
			continue;
		if (!is_halted(member) &&
		    unlikely(verbs_shared_ring_is_broken(member_of(member)->shared)))
			verbs_queue_set_flags(member, VERBS_QUEUE_DEAD);
		if (unlikely(verbs_queue_is_blocked(member)) &&
		    !verbs_port_removed(verbs_port_by_id(member->port_id)) &&
		    verbs_queue_wants_recovery(member))
			return member;
	}
	return NULL;
}

/* The lock keeps the member from being freed, but the primary needs it to answer a secondary. */
static __rte_cold void
recover_and_unlock(struct verbs_shared_group *group, struct verbs_queue *failed)
{
	const uint16_t port_id = failed->port_id;
	const uint16_t index = failed->index;

	if (rte_eal_process_type() == RTE_PROC_PRIMARY) {
		verbs_queue_try_recovery(failed);
		verbs_shared_group_unlock(group);
	} else {
		verbs_shared_group_unlock(group);
		verbs_queue_ask_for_recovery(port_id, VERBS_RX, index);
	}
}

uint16_t
verbs_shared_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_member_rxq *member = queue;
	struct verbs_shared_group *group = member->group;
	struct verbs_queue *failed;
	uint16_t taken = 0;

	if (!verbs_shared_group_trylock(group))
		return 0;
	if (unlikely(group->interrupted))
		break_rings(group);
	if (likely(!verbs_queue_is_blocked(queue)))
		taken = take(member->shared, &member->mlx5.base, packets, limit);
	failed = find_failed_member(group);
	if (unlikely(failed != NULL))
		recover_and_unlock(group, failed);
	else
		verbs_shared_group_unlock(group);
	return taken;
}

const struct verbs_mlx5_rxq *
verbs_shared_rx_ring_of(const struct verbs_queue *queue)
{
	const struct verbs_member_rxq *member = (const void *)queue;

	return verbs_queue_is_blocked(queue) ? &member->mlx5 : &member->shared->ring;
}

static int
configure(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_member_rxq *member = member_of(queue);

	if (member->group == NULL)
		member->group = verbs_shared_group_get(port, queue);
	if (member->group == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "allocate a queue", -ENOMEM);
	verbs_queue_set_flags(queue, VERBS_QUEUE_RX_SHARED);
	return verbs_mlx5_rx_configure(port, queue);
}

static void
release(struct verbs_queue *queue)
{
	if (member_of(queue)->group != NULL)
		verbs_shared_group_put(member_of(queue)->group, queue);
}

static int
attach(struct verbs_port *port __rte_unused, struct verbs_queue *queue, struct verbs_queue_obj *obj)
{
	member_of(queue)->shared = ((struct verbs_member_obj *)obj)->shared;
	verbs_rxq_of(queue)->survives_bad_frames = obj->ops->survives_bad_frames;
	return 0;
}

static void
join(struct verbs_queue *queue)
{
	struct verbs_shared_group *group = member_of(queue)->group;
	struct verbs_shared_ring *shared = member_of(queue)->shared;

	verbs_shared_ring_hold(shared);
	verbs_shared_group_lock(group);
	group->members[queue->port_id] = queue;
	group->last_port = RTE_MAX(group->last_port, queue->port_id);
	shared->members[queue->port_id] = verbs_rxq_of(queue);
	refill(shared, verbs_rxq_of(queue));
	verbs_shared_group_unlock(group);
}

static void
leave(struct verbs_queue *queue)
{
	struct verbs_shared_group *group = member_of(queue)->group;
	struct verbs_shared_ring *shared = member_of(queue)->shared;

	verbs_shared_group_lock(group);
	shared->members[queue->port_id] = NULL;
	shared->posted_at_leave = shared->ring.base.posted;
	verbs_shared_group_unlock(group);
	verbs_shared_ring_let_go(shared);
}

/* Other members' completions lie between this one's, so those are only counted and disowned. */
static bool
drain(struct verbs_queue *queue)
{
	struct verbs_shared_group *group = member_of(queue)->group;
	struct verbs_shared_ring *shared = member_of(queue)->shared;
	const struct verbs_cq *cq = &shared->ring.cq;

	verbs_shared_group_lock(group);
	for (uint32_t i = 0; i < cq->size && !verbs_shared_ring_is_broken(shared); i++) {
		struct verbs_cqe *cqe = verbs_cq_peek(cq, cq->index + i);

		if (cqe == NULL)
			break;
		if (receiver_of(shared, cqe) != verbs_rxq_of(queue))
			continue;
		if (verbs_cqe_is_packet(cqe->op_own))
			verbs_count(queue, VERBS_UNREAD, 1);
		else
			count_failure(verbs_rxq_of(queue), cqe, true);
		cqe->user_index = RTE_BE32(NOBODY);
	}
	verbs_shared_group_unlock(group);
	return true;
}

static void
describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text, size_t size)
{
	rte_strlcpy(text, verbs_queue_path(port, queue)->name, size);
	verbs_mlx5_rx_describe_features(port, queue, text, size);
}

const struct verbs_path_ops verbs_shared_rx_ops = {
	.configure = configure,
	.release = release,
	.size_obj = verbs_mlx5_rx_size_obj,
	.attach = attach,
	.start = join,
	.drain = drain,
	.reclaim = leave,
	.describe = describe,
};
