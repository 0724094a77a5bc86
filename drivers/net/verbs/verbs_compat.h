/* SPDX-License-Identifier: BSD-3-Clause */

/* The only file that knows how DPDK's releases and builds differ. */

#ifndef VERBS_COMPAT_H
#define VERBS_COMPAT_H

#include <stdint.h>

#include <rte_config.h>

/* The result of the rx_queue_count operation. */
typedef uint32_t verbs_queue_count_t;

/* An initializer for an address in struct rte_ipv6_hdr. */
#define VERBS_IPV6_ALL_ONES                                                                        \
	{                                                                                          \
		[0 ... 15] = 0xff                                                                  \
	}

/* A mempool that checks cookies or keeps statistics must see every get. */
#if defined(RTE_LIBRTE_MEMPOOL_DEBUG) || defined(RTE_LIBRTE_MEMPOOL_STATS)
#define VERBS_MAY_READ_POOL_CACHE 0
#else
#define VERBS_MAY_READ_POOL_CACHE 1
#endif

#endif
