/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the WQE for any one packet: chains, TSO, a tag to insert, inline headers, new memory. */

#include "direct_tx.h"

#define ADDRESSES_LENGTH (2 * RTE_ETHER_ADDR_LEN)
#define INLINE_OFFSET (VERBS_UNIT + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start))

struct plan {
	uint64_t flags;
	uint32_t length;     /* of the frame in the mbufs */
	uint32_t copied;     /* how much of that goes into the WQE */
	uint32_t tag_length; /* added to the copy */
	uint32_t inlined;    /* the copy, the tag, and padding up to the device's minimum */
	uint32_t tso_header; /* 0 without TSO */
};

static struct plan
plan_for(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	struct plan plan = {
		.flags = packet->ol_flags & txq->honoured_flags,
		.length = packet->nb_segs == 1 ? packet->data_len : packet->pkt_len,
	};
	uint32_t least = txq->inline_header;

	if ((plan.flags & RTE_MBUF_F_TX_VLAN) != 0)
		plan.tag_length = RTE_VLAN_HLEN;
	if ((plan.flags & RTE_MBUF_F_TX_TCP_SEG) != 0 &&
	    plan.length > verbs_tso_header_length(packet))
		plan.tso_header = verbs_tso_header_length(packet);
	/* An inline header, if there is one, has at least 18 bytes. */
	if (plan.tag_length != 0 || plan.length <= txq->inline_limit)
		least = RTE_MAX(least, (uint32_t)VERBS_INLINE_HEADER_MIN);
	if (plan.tso_header != 0)
		plan.copied = plan.tso_header;
	else if (plan.length <= txq->inline_limit)
		plan.copied = plan.length;
	else
		plan.copied = RTE_MIN(plan.length, least - plan.tag_length);
	plan.inlined = plan.copied + plan.tag_length;
	if (least != 0)
		plan.inlined = RTE_MAX(plan.inlined, (uint32_t)VERBS_INLINE_HEADER_MIN);
	return plan;
}

static void
write_inline(uint8_t *to, const struct rte_mbuf *packet, const struct plan *plan)
{
	uint8_t *copy = to + plan->tag_length;
	const void *bytes;

	memset(to, 0, VERBS_INLINE_HEADER_MIN);
	bytes = rte_pktmbuf_read(packet, 0, plan->copied, copy);
	if (bytes != copy && bytes != NULL)
		memcpy(copy, bytes, plan->copied);
	if (plan->tag_length != 0) {
		const rte_be16_t tag[2] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
					   rte_cpu_to_be_16(packet->vlan_tci)};

		memmove(to, copy, ADDRESSES_LENGTH);
		memcpy(to + ADDRESSES_LENGTH, tag, sizeof(tag));
	}
}

/* Points at what was not copied. Returns the WQE's units, or a negative errno. */
static int
write_pointers(struct verbs_txq *txq, uint8_t *wqe, int units, int room, struct rte_mbuf *packet,
	       uint32_t skip)
{
	struct rte_mbuf *segment = packet;

	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		uintptr_t address = rte_pktmbuf_mtod_offset(segment, uintptr_t, skip);
		uint32_t length = segment->data_len - skip;
		uint32_t lkey;
		int ret;

		/* This also passes over empty mbufs: to the device, a length of 0 means 2 GiB. */
		if (skip >= segment->data_len) {
			skip -= segment->data_len;
			continue;
		}
		skip = 0;
		if (units == room)
			return -EAGAIN;
		ret = verbs_keys_get(&txq->queue, &txq->keys, segment, address, length, &lkey);
		if (ret != 0)
			return ret == -EXDEV ? -EXDEV : -EFAULT;
		mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)(wqe + units++ * VERBS_UNIT),
				    length, lkey, address);
	}
	return units;
}

static void
count_sent(struct verbs_txq *txq, const struct rte_mbuf *packet, const struct plan *plan)
{
	uint32_t frames = 1;

	if (plan->tso_header != 0)
		frames = (plan->length - plan->tso_header + packet->tso_segsz - 1) /
			 packet->tso_segsz;
	verbs_count_traffic(&txq->queue, 1,
			    plan->length + frames * plan->tag_length +
				    (frames - 1) * plan->tso_header);
}

/* -EAGAIN: no room now. -EXDEV and -EFAULT: as verbs_memory_key(). */
static int
post(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	const struct plan plan = plan_for(txq, packet);
	int units = RTE_ALIGN_CEIL(INLINE_OFFSET + plan.inlined, VERBS_UNIT) / VERBS_UNIT;
	int room = verbs_sq_room(&txq->sq);
	struct mlx5_wqe_eth_seg *ethernet;
	struct verbs_wqe_scratch scratch;
	uint8_t *wqe = verbs_wqe_begin(&txq->sq, &scratch);
	bool plain = verbs_tx_is_plain(txq, packet);

	if (units > room)
		return -EAGAIN;
	if (plan.copied < plan.length)
		units = write_pointers(txq, wqe, units, room, packet, plan.copied);
	if (units < 0)
		return units;
	ethernet = verbs_wqe_ethernet(wqe, verbs_tx_checksums(plan.flags));
	ethernet->inline_hdr_sz = rte_cpu_to_be_16(plan.inlined);
	if (plan.tso_header != 0)
		ethernet->mss = rte_cpu_to_be_16(packet->tso_segsz);
	if (plan.inlined != 0)
		write_inline(wqe + INLINE_OFFSET, packet, &plan);
	txq->mbufs[txq->posted & (txq->queue.size - 1)] = packet;
	verbs_wqe_commit(txq, wqe, &scratch,
			 plan.tso_header != 0 ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND, units, 1);
	if (!plain)
		verbs_txq_note_unplain(txq, packet);
	count_sent(txq, packet, &plan);
	return 0;
}

bool
verbs_tx_post_any(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	return verbs_tx_post_or_drop(txq, packet, post);
}
