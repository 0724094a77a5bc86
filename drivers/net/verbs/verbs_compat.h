/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The only file that knows how DPDK's releases and builds differ. The VERBS_DPDK_* macros come
 * from the compile probes in buildtools/meson.build.
 */

#ifndef VERBS_COMPAT_H
#define VERBS_COMPAT_H

#include <ethdev_driver.h>

/*
 * The driver writes an operation as the newest DPDK wants it, and a VERBS_DEFINE_*() macro gives
 * it the signature that this DPDK wants, under the name `op`.
 */

/* Since 25.11 the statistics of queues have their own structure, which may be NULL. */
#ifdef VERBS_DPDK_QUEUE_STATS_APART
typedef struct eth_queue_stats verbs_queue_stats_t;
#define VERBS_DEFINE_STATS_GET(op, get) static const eth_stats_get_t op = (get);
#else
typedef struct rte_eth_stats verbs_queue_stats_t;
#define VERBS_DEFINE_STATS_GET(op, get)                                                            \
	VERBS_OP(int, op, get(dev, stats, stats), struct rte_eth_stats *stats)
#endif

/* Since 24.03 the list of packet types has a count. Before, RTE_PTYPE_UNKNOWN ends it. */
#ifdef VERBS_DPDK_COUNTS_PTYPES
#define VERBS_DEFINE_PTYPES_GET(op, get) static const eth_dev_supported_ptypes_get_t op = (get);
#else
#define VERBS_DEFINE_PTYPES_GET(op, get) VERBS_OP(const uint32_t *, op, get(dev, &(size_t){0}))
#endif

/* The result of the rx_queue_count operation, which is signed since 25.11. */
typedef __typeof__(((eth_rx_queue_count_t)NULL)(NULL)) verbs_queue_count_t;

/* The bytes of an address in struct rte_ipv6_hdr: a structure since 24.11. */
#ifdef VERBS_DPDK_IPV6_ADDRESS_STRUCT
#define VERBS_IPV6_BYTES(address) address.a
#else
#define VERBS_IPV6_BYTES(address) address
#endif

/* Telemetry's numbers were renamed in 23.03, and the old name later went. */
#ifdef VERBS_DPDK_TELEMETRY_UINT
#define verbs_tel_add_number rte_tel_data_add_dict_uint
#else
#define verbs_tel_add_number rte_tel_data_add_dict_u64
#endif

/* A mempool that checks cookies or keeps statistics must see every get. */
#if defined(RTE_LIBRTE_MEMPOOL_DEBUG) || defined(RTE_LIBRTE_MEMPOOL_STATS)
#define VERBS_MAY_READ_POOL_CACHE 0
#else
#define VERBS_MAY_READ_POOL_CACHE 1
#endif

/* Starts a thread on the cores that no lcore has. Before 23.11 that was a pthread's call. */
#ifdef VERBS_DPDK_CONTROL_THREADS
typedef uint32_t verbs_thread_result_t;
#define VERBS_THREAD_CREATE rte_thread_create_control
#else
typedef void *verbs_thread_result_t;
#define VERBS_THREAD_CREATE(id, name, run, argument)                                               \
	rte_ctrl_thread_create((pthread_t *)&(id)->opaque_id, name, NULL, run, argument)
#endif

#endif
