/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The only file that knows how DPDK's releases and builds differ. The VERBS_DPDK_* macros come
 * from the compile probes in buildtools/meson.build.
 */

#ifndef VERBS_DEVICE_COMPAT_H
#define VERBS_DEVICE_COMPAT_H

#include <pthread.h>

#include <ethdev_driver.h>
#include <rte_flow_driver.h>

/* The EAL has wrapped atomics since 23.11. Before that, its code used the compiler's builtins. */
#ifdef VERBS_DPDK_STDATOMIC
#include <rte_stdatomic.h>
#else
#define RTE_ATOMIC(type) type
#define rte_memory_order_relaxed __ATOMIC_RELAXED
#define rte_memory_order_acquire __ATOMIC_ACQUIRE
#define rte_memory_order_release __ATOMIC_RELEASE
#define rte_memory_order_acq_rel __ATOMIC_ACQ_REL
#define rte_atomic_load_explicit __atomic_load_n
#define rte_atomic_store_explicit __atomic_store_n
#define rte_atomic_exchange_explicit __atomic_exchange_n
#define rte_atomic_fetch_add_explicit __atomic_fetch_add
#define rte_atomic_fetch_sub_explicit __atomic_fetch_sub
#define rte_atomic_fetch_and_explicit __atomic_fetch_and
#define rte_atomic_fetch_or_explicit __atomic_fetch_or
#define rte_atomic_compare_exchange_strong_explicit(object, expected, desired, success, failure)   \
	__atomic_compare_exchange_n(object, expected, desired, false, success, failure)
#endif

/*
 * Since 25.11 the statistics of queues have their own structure, which the operation gets as a
 * third argument. VERBS_STATS_GET_OP picks the function that has this release's signature.
 */
#ifdef VERBS_DPDK_QUEUE_STATS_APART
typedef struct eth_queue_stats verbs_queue_stats_t;
#define VERBS_STATS_GET_OP(apart, combined) (apart)

static inline verbs_queue_stats_t *
verbs_queue_stats_within(struct rte_eth_stats *stats __rte_unused)
{
	return NULL;
}
#else
typedef struct rte_eth_stats verbs_queue_stats_t;
#define VERBS_STATS_GET_OP(apart, combined) (combined)

static inline verbs_queue_stats_t *
verbs_queue_stats_within(struct rte_eth_stats *stats)
{
	return stats;
}
#endif

/* Since 24.03 the list of packet types has a count. Before, RTE_PTYPE_UNKNOWN ends it. */
#ifdef VERBS_DPDK_COUNTS_PTYPES
#define VERBS_PTYPES_GET_OP(counted, terminated) (counted)
#else
#define VERBS_PTYPES_GET_OP(counted, terminated) (terminated)
#endif

/* The result of the rx_queue_count operation, which is signed since 25.11. */
typedef __typeof__(((eth_rx_queue_count_t)NULL)(NULL)) verbs_queue_count_t;

/* The bytes of an address in struct rte_ipv6_hdr: a structure since 24.11. */
#ifdef VERBS_DPDK_IPV6_ADDRESS_STRUCT
#define VERBS_IPV6_BYTES(address) address.a
#else
#define VERBS_IPV6_BYTES(address) address
#endif

/*
 * An operand of modify_field. Before 23.07 a tag's index was given as the level, as it still may.
 */
typedef __typeof__(((struct rte_flow_action_modify_field *)NULL)->dst) verbs_field_data_t;

static inline uint32_t
verbs_tag_index_of(const verbs_field_data_t *data)
{
#ifdef VERBS_DPDK_TAG_INDEX
	if (data->tag_index != 0)
		return data->tag_index;
#endif
	return data->level;
}

/* Telemetry's numbers were renamed in 23.03, and the old name later went. */
#ifndef VERBS_DPDK_TELEMETRY_UINT
#define rte_tel_data_add_dict_uint rte_tel_data_add_dict_u64
#endif

/*
 * The driver that registered on a bus before this one, or NULL. `type` is the tag of the bus's
 * driver structure, which held the link itself until 26.07.
 */
#ifdef VERBS_DPDK_GENERIC_DRIVER_LIST
#define VERBS_EARLIER_BUS_DRIVER(bus_driver, type)                                                 \
	({                                                                                         \
		TAILQ_HEAD(list, rte_driver);                                                      \
		struct rte_driver *earlier = TAILQ_PREV(&(bus_driver)->driver, list, next);        \
		earlier != NULL ? container_of(earlier, struct type, driver) : NULL;               \
	})
#else
#define VERBS_EARLIER_BUS_DRIVER(bus_driver, type)                                                 \
	({                                                                                         \
		TAILQ_HEAD(list, type);                                                            \
		TAILQ_PREV(bus_driver, list, next);                                                \
	})
#endif

/*
 * Since 24.03 the operations of flow queues have a table of their own, the fast path, and a
 * template table can be resized. The two macros keep or drop entries of struct rte_flow_ops.
 */
#ifdef VERBS_DPDK_FLOW_FAST_PATH
typedef struct rte_flow_fp_ops verbs_flow_fast_ops_t;
#define VERBS_WITH_FLOW_FAST_PATH(...) __VA_ARGS__
#define VERBS_WITHOUT_FLOW_FAST_PATH(...)

static inline const verbs_flow_fast_ops_t **
verbs_flow_fast_ops_of(struct rte_eth_dev *dev)
{
	return &dev->flow_fp_ops;
}

static inline bool
verbs_table_is_resizable(const struct rte_flow_template_table_attr *attr)
{
	return (attr->specialize & RTE_FLOW_TABLE_SPECIALIZE_RESIZABLE) != 0;
}
#else
typedef struct rte_flow_ops verbs_flow_fast_ops_t;
#define VERBS_WITH_FLOW_FAST_PATH(...)
#define VERBS_WITHOUT_FLOW_FAST_PATH(...) __VA_ARGS__

static inline const verbs_flow_fast_ops_t **
verbs_flow_fast_ops_of(struct rte_eth_dev *dev __rte_unused)
{
	return NULL;
}

static inline bool
verbs_table_is_resizable(const struct rte_flow_template_table_attr *attr __rte_unused)
{
	return false;
}
#endif

/* An entry of struct rte_flow_ops from 23.07 until the fast path took it. */
#if defined(VERBS_DPDK_FLOW_ACTIONS_UPDATE) && !defined(VERBS_DPDK_FLOW_FAST_PATH)
#define VERBS_WITH_FLOW_ACTIONS_UPDATE(...) __VA_ARGS__
#else
#define VERBS_WITH_FLOW_ACTIONS_UPDATE(...)
#endif

/* An entry of struct eth_dev_ops since 24.11. */
#ifdef VERBS_DPDK_TIMESYNC_FREQUENCY
#define VERBS_WITH_TIMESYNC_FREQUENCY(...) __VA_ARGS__
#else
#define VERBS_WITH_TIMESYNC_FREQUENCY(...)
#endif

/* Since 23.03 a template table may take its rules by their index, instead of by a pattern. */
static inline bool
verbs_table_is_indexed(const struct rte_flow_template_table_attr *attr __rte_unused)
{
#ifdef VERBS_DPDK_FLOW_TABLE_BY_INDEX
	return attr->insertion_type != RTE_FLOW_TABLE_INSERTION_TYPE_PATTERN;
#else
	return false;
#endif
}

/* A mempool that checks cookies or keeps statistics must see every get. */
#if defined(RTE_LIBRTE_MEMPOOL_DEBUG) || defined(RTE_LIBRTE_MEMPOOL_STATS)
#define VERBS_MAY_READ_POOL_CACHE 0
#else
#define VERBS_MAY_READ_POOL_CACHE 1
#endif

#ifdef VERBS_DPDK_CONTROL_THREADS
typedef uint32_t verbs_thread_result_t;
#else
typedef void *verbs_thread_result_t;
#endif

/* Starts a thread on the cores that no lcore has. Before 23.11 that was a pthread's call. */
static inline int
verbs_thread_create(rte_thread_t *id, const char *name, verbs_thread_result_t (*run)(void *),
		    void *argument)
{
#ifdef VERBS_DPDK_CONTROL_THREADS
	return rte_thread_create_control(id, name, run, argument);
#else
	return rte_ctrl_thread_create((pthread_t *)&id->opaque_id, name, NULL, run, argument);
#endif
}

#endif
