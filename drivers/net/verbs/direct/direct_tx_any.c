/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the WQE for any one packet: chains, TSO, a tag to insert, inline headers, new memory. */

#include "direct_tx.h"

#define ADDRESSES_LENGTH (2 * RTE_ETHER_ADDR_LEN)
#define INLINE_OFFSET (VERBS_UNIT + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start))

static void
write_inline(uint8_t *to, const struct rte_mbuf *packet, uint32_t copied, uint32_t tag_length)
{
	const rte_be16_t tag[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
				  rte_cpu_to_be_16(packet->vlan_tci)};
	uint8_t *copy = (uint8_t *)memset(to, 0, VERBS_INLINE_HEADER_MIN) + tag_length;
	const void *bytes = rte_pktmbuf_read(packet, 0, copied, copy);

	if (bytes != copy && bytes != NULL)
		memcpy(copy, bytes, copied);
	if (tag_length != 0) {
		memmove(to, copy, ADDRESSES_LENGTH);
		memcpy(to + ADDRESSES_LENGTH, tag, sizeof(tag));
	}
}

int
verbs_tx_post_any(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const uint32_t tag_length = (flags & RTE_MBUF_F_TX_VLAN) != 0 ? RTE_VLAN_HLEN : 0;
	const uint32_t length = verbs_tx_length(packet), tso_header = verbs_tso_header(txq, packet);
	const bool whole = length <= txq->inline_limit;
	/* An inline header, if there is one, has at least 18 bytes; a shorter frame is padded. */
	const bool has_header = tag_length != 0 || whole || txq->inline_header != 0;
	const uint32_t padded = has_header ? VERBS_INLINE_HEADER_MIN : 0;
	const uint32_t header = RTE_MIN(length, (txq->inline_header ?: padded) - tag_length);
	const uint32_t copied = tso_header != 0 ? tso_header : (whole ? length : header);
	const uint32_t inlined = RTE_MAX(copied + tag_length, padded);
	struct ibv_sge buffers[VERBS_MAX_WQE_UNITS];
	int count = verbs_tx_gather(txq, packet, copied, buffers);
	int units = VERBS_UNITS(INLINE_OFFSET + inlined);
	struct verbs_wqe_scratch scratch;
	uint8_t *wqe = verbs_wqe_begin(&txq->sq, &scratch);

	if (count < 0 || units + count > verbs_sq_room(&txq->sq))
		return count < 0 ? count : -EAGAIN;
	struct mlx5_wqe_eth_seg *ethernet = verbs_wqe_ethernet(wqe, verbs_tx_checksums(flags));

	ethernet->inline_hdr_sz = rte_cpu_to_be_16(inlined);
	ethernet->mss = rte_cpu_to_be_16(tso_header != 0 ? packet->tso_segsz : 0);
	if (inlined != 0)
		write_inline(wqe + INLINE_OFFSET, packet, copied, tag_length);
	for (struct ibv_sge *at = buffers; at != buffers + count; at++, units++)
		mlx5dv_set_data_seg((void *)&wqe[units * VERBS_UNIT], at->length, at->lkey,
				    at->addr);
	verbs_wqe_commit(txq, wqe, &scratch, tso_header ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND, units,
			 1);
	return 0;
}
