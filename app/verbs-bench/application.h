/* SPDX-License-Identifier: BSD-3-Clause */

/* What the application does with a burst between receiving and sending it. */

#ifndef BENCH_APPLICATION_H
#define BENCH_APPLICATION_H

#include "bench.h"

/* l3fwd's PREFETCH_OFFSET. */
#define PREFETCH_DISTANCE 3

static __rte_always_inline void
swap_addresses(struct rte_mbuf *packet)
{
	struct rte_ether_hdr *header = rte_pktmbuf_mtod(packet, struct rte_ether_hdr *);
	const struct rte_ether_addr source = header->src_addr;

	header->src_addr = header->dst_addr;
	header->dst_addr = source;
}

static __rte_always_inline void
work_on(enum application application, struct rte_mbuf **packets, unsigned int count)
{
	unsigned int i;

	if (application == APP_NO_READ)
		return;
	if (application != APP_PREFETCHING) {
		for (i = 0; i < count; i++)
			swap_addresses(packets[i]);
		return;
	}
	for (i = 0; i < PREFETCH_DISTANCE && i < count; i++)
		rte_prefetch0(rte_pktmbuf_mtod(packets[i], void *));
	for (i = 0; i + PREFETCH_DISTANCE < count; i++) {
		rte_prefetch0(rte_pktmbuf_mtod(packets[i + PREFETCH_DISTANCE], void *));
		swap_addresses(packets[i]);
	}
	for (; i < count; i++)
		swap_addresses(packets[i]);
}

#endif
