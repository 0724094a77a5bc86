/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The buffer of one WQE of a multi-packet queue. Its frames may be *lent* to the application, as
 * the external buffers of mbufs. It lies in DPDK's heap, and goes when its last holder lets go, so
 * such an mbuf stays valid after its queue and its port are gone.
 */

#ifndef VERBS_DATAPATH_MLX5_STRIDE_BUFFER_H
#define VERBS_DATAPATH_MLX5_STRIDE_BUFFER_H

#include <rte_mbuf.h>

#include "device/port.h"

struct verbs_stride_buffer {
	uint8_t *strides; /* with an mbuf's headroom before them */
	rte_iova_t iova;  /* of the strides; RTE_BAD_IOVA unless they lie in one piece */
	uint32_t lkey;
	/* Its queue, and each frame that is lent. Any thread lets go, so it has a line of its own.
	 */
	RTE_ATOMIC(uint32_t) holders __rte_cache_aligned;
	struct rte_mbuf_ext_shared_info loans[] __rte_cache_aligned; /* by a frame's first stride */
};

/* In the primary: makes one that the caller holds, and registers it. Logs a failure. */
int verbs_stride_buffer_create(struct verbs_port *port, uint32_t strides, uint32_t stride_size,
			       int socket, struct verbs_stride_buffer **created);

static inline void
verbs_stride_buffer_hold(struct verbs_stride_buffer *buffer, uint32_t count)
{
	rte_atomic_fetch_add_explicit(&buffer->holders, count, rte_memory_order_relaxed);
}

void verbs_stride_buffer_let_go(struct verbs_stride_buffer *buffer, uint32_t count);

/* If so, whatever others did with its frames is over. */
static inline bool
verbs_stride_buffer_is_free(const struct verbs_stride_buffer *buffer)
{
	return rte_atomic_load_explicit(&buffer->holders, rte_memory_order_acquire) == 1;
}

void verbs_stride_buffer_end_loan(void *address, void *buffer);

/*
 * Makes these bytes, and the headroom before them, the buffer of an mbuf that has its other fields.
 * That takes over one of the caller's holds.
 */
static inline void
verbs_stride_buffer_lend(struct verbs_stride_buffer *buffer, size_t first_stride, size_t offset,
			 uint32_t size, struct rte_mbuf *packet)
{
	struct rte_mbuf_ext_shared_info *loan = &buffer->loans[first_stride];

	loan->free_cb = verbs_stride_buffer_end_loan;
	loan->fcb_opaque = buffer;
	rte_mbuf_ext_refcnt_set(loan, 1);

	/* rte_pktmbuf_attach_extbuf() would clear the length and the headroom. */
	packet->buf_addr = &buffer->strides[offset] - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(packet, buffer->iova + offset - RTE_PKTMBUF_HEADROOM);
	packet->buf_len = RTE_MIN(size + RTE_PKTMBUF_HEADROOM, (uint32_t)UINT16_MAX);
	packet->shinfo = loan;
	packet->ol_flags |= RTE_MBUF_F_EXTERNAL;
}

#endif
