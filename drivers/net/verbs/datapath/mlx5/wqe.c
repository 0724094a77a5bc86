/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/wqe.h"
#include "datapath/mlx5/tx_time.h"
#include "datapath/tx_check.h"
#include "datapath/tx_post.h"

#define ADDRESSES_LENGTH (2 * RTE_ETHER_ADDR_LEN)
#define INLINE_OFFSET (VERBS_DS_SIZE + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start))

/* The part of a frame that goes into its WQE. */
struct inline_part {
	uint32_t copied;     /* bytes of the packet */
	uint32_t tag_length; /* of a tag that is inserted */
	uint32_t length;     /* with the tag, and any padding */
};

void
verbs_wqe_copy_in(const struct verbs_sq *sq, const uint8_t *wqe, size_t ds)
{
	const size_t to_end = verbs_sq_bytes_to_end(sq);
	const size_t size = ds * VERBS_DS_SIZE;

	memcpy(verbs_sq_wqebb(sq, sq->head), wqe, RTE_MIN(size, to_end));
	if (size > to_end)
		memcpy(sq->wqebbs, wqe + to_end, size - to_end);
}

static struct inline_part
plan_inlining(const struct verbs_mlx5_txq *txq, uint32_t length, uint64_t flags,
	      uint32_t tso_header)
{
	struct inline_part part = {0};

	if ((flags & RTE_MBUF_F_TX_VLAN) != 0)
		part.tag_length = RTE_VLAN_HLEN;

	if (tso_header != 0)
		part.copied = tso_header;
	else if (length <= txq->inline_limit)
		part.copied = length;
	else if (txq->inline_header != 0)
		part.copied = RTE_MIN(length, txq->inline_header - part.tag_length);
	else if (part.tag_length != 0)
		part.copied = RTE_MIN(length, VERBS_INLINE_HEADER_MIN - part.tag_length);
	else
		return part;

	/* An inline header has at least 18 bytes; a shorter frame is padded. */
	part.length = RTE_MAX(part.copied + part.tag_length, (uint32_t)VERBS_INLINE_HEADER_MIN);
	return part;
}

static void
write_inline(uint8_t *to, const struct rte_mbuf *packet, const struct inline_part *part)
{
	uint8_t *copy = to + part->tag_length;
	const void *bytes;

	memset(to, 0, VERBS_INLINE_HEADER_MIN);
	bytes = rte_pktmbuf_read(packet, 0, part->copied, copy);
	if (bytes != copy && bytes != NULL)
		memcpy(copy, bytes, part->copied);
	if (part->tag_length != 0) {
		const rte_be16_t tag[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
					  rte_cpu_to_be_16(packet->vlan_tci)};

		memmove(to, copy, ADDRESSES_LENGTH);
		memcpy(to + ADDRESSES_LENGTH, tag, sizeof(tag));
	}
}

/* TSO rewrites every IPv4 header, so each needs a new checksum, asked for or not. */
static uint8_t
checksums_of(uint64_t flags)
{
	if ((flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		flags |= RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	return verbs_wqe_checksums(flags);
}

/* An inserted tag moves every header that there is. */
static uint8_t
words_to(uint32_t offset, const struct inline_part *part)
{
	return offset != 0 ? (offset + part->tag_length) / sizeof(uint16_t) : 0;
}

static void
point_out_headers(struct verbs_wqe_swp *swp, const struct verbs_txq *txq,
		  const struct rte_mbuf *packet, const struct inline_part *part)
{
	struct verbs_tx_tunnel tunnel;

	if (!verbs_tx_find_other_tunnel(txq, packet, &tunnel))
		return;
	swp->outer_l3 = words_to(tunnel.outer_l3, part);
	swp->outer_l4 = words_to(tunnel.outer_udp, part);
	swp->inner_l3 = words_to(tunnel.inner_l3, part);
	swp->inner_l4 = words_to(tunnel.inner_l4, part);
	if (tunnel.outer_ipv6)
		swp->flags |= VERBS_SWP_OUTER_IPV6;
	if (tunnel.outer_udp != 0)
		swp->flags |= VERBS_SWP_OUTER_UDP;
	if (tunnel.inner_ipv6)
		swp->flags |= VERBS_SWP_INNER_IPV6;
	if (tunnel.inner_udp)
		swp->flags |= VERBS_SWP_INNER_UDP;
}

int
verbs_mlx5_tx_post_single(struct verbs_txq *base, struct rte_mbuf *packet)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(&base->queue);
	const uint64_t flags = packet->ol_flags & base->honoured_flags;
	const uint32_t tso_header = verbs_tso_header(base, packet);
	const struct inline_part part =
		plan_inlining(txq, verbs_tx_length(packet), flags, tso_header);
	const int header_ds = verbs_ds_for(INLINE_OFFSET + part.length);
	struct ibv_sge buffers[VERBS_MAX_WQE_DS];
	struct mlx5_wqe_data_seg *segments;
	struct mlx5_wqe_eth_seg *ethernet;
	struct verbs_wqe_scratch scratch;
	uint8_t opcode = MLX5_OPCODE_SEND;
	uint8_t *wqe;
	int count;

	count = verbs_tx_gather(base, packet, part.copied, buffers);
	if (count < 0)
		return count;
	if (header_ds + count > verbs_sq_room(&txq->sq))
		return -EAGAIN;
	if (unlikely((flags & base->timed_flag) != 0)) {
		if ((int)verbs_wqebbs_for(header_ds + count) >= verbs_sq_free_wqebbs(&txq->sq))
			return -EAGAIN;
		verbs_tx_post_wait(txq, packet);
	}

	wqe = verbs_wqe_begin(&txq->sq, &scratch);
	ethernet = verbs_wqe_ethernet(wqe, checksums_of(flags));
	if (unlikely(verbs_tx_in_other_tunnel(flags)))
		point_out_headers((struct verbs_wqe_swp *)ethernet, base, packet, &part);
	if (tso_header != 0) {
		opcode = MLX5_OPCODE_TSO;
		ethernet->mss = rte_cpu_to_be_16(packet->tso_segsz);
	}
	if (part.length != 0) {
		ethernet->inline_hdr_sz = rte_cpu_to_be_16(part.length);
		write_inline(wqe + INLINE_OFFSET, packet, &part);
	}
	segments = (struct mlx5_wqe_data_seg *)wqe + header_ds;
	for (int i = 0; i < count; i++)
		mlx5dv_set_data_seg(&segments[i], buffers[i].length, buffers[i].lkey,
				    buffers[i].addr);
	verbs_wqe_commit(txq, wqe, &scratch, opcode, header_ds + count, 1);
	if (unlikely((flags & (base->timed_flag | RTE_MBUF_F_TX_IEEE1588_TMST)) != 0))
		verbs_tx_watch_time(txq, flags);
	return 0;
}
