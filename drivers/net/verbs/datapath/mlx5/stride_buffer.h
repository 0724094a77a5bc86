/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The buffer of one WQE of a multi-packet queue. Its frames may be *lent* to the application, as
 * the external buffers of mbufs. It lies in DPDK's heap, and goes when its last holder lets go, so
 * such an mbuf stays valid after its queue and its port are gone.
 *
 * The holders are its queue and each of those mbufs. They share one count. So DPDK calls no
 * function of ours while the queue is there, and any process can free a lent frame.
 */

#ifndef VERBS_DATAPATH_MLX5_STRIDE_BUFFER_H
#define VERBS_DATAPATH_MLX5_STRIDE_BUFFER_H

#include <rte_mbuf.h>

#include "device/port.h"

struct verbs_stride_buffer {
	uint8_t *strides; /* with an mbuf's headroom before them */
	rte_iova_t iova;  /* of the strides; RTE_BAD_IOVA unless they lie in one piece */
	uint32_t lkey;
	LIST_ENTRY(verbs_stride_buffer) parked_entry;
	/* Any thread lets go, so it has a cache line of its own. */
	struct rte_mbuf_ext_shared_info holders __rte_cache_aligned;
};

/* In the primary: makes one that the caller holds, and registers it. Logs a failure. */
int verbs_stride_buffer_create(struct verbs_port *port, uint32_t strides, uint32_t stride_size,
			       int socket, struct verbs_stride_buffer **created);

/*
 * In the primary: the queue lets go. If another process may be the last holder, which could not
 * call our function, the buffer is *parked* instead. A later call frees it once it has no other
 * holder.
 */
void verbs_stride_buffer_release(struct verbs_stride_buffer *buffer, bool other_processes);

/* If so, whatever others did with its frames is over. */
static inline bool
verbs_stride_buffer_is_free(const struct verbs_stride_buffer *buffer)
{
	return rte_atomic_load_explicit(&buffer->holders.refcnt, rte_memory_order_acquire) == 1;
}

/*
 * Makes these bytes, and the headroom before them, the buffer of an mbuf that has its other fields.
 * That takes over one of the caller's holds.
 */
static inline void
verbs_stride_buffer_lend(struct verbs_stride_buffer *buffer, size_t offset, uint32_t size,
			 struct rte_mbuf *packet)
{
	/* rte_pktmbuf_attach_extbuf() would clear the length and the headroom. */
	packet->buf_addr = &buffer->strides[offset] - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(packet, buffer->iova + offset - RTE_PKTMBUF_HEADROOM);
	packet->buf_len = RTE_MIN(size + RTE_PKTMBUF_HEADROOM, (uint32_t)UINT16_MAX);
	packet->shinfo = &buffer->holders;
	packet->ol_flags |= RTE_MBUF_F_EXTERNAL;
}

#endif
