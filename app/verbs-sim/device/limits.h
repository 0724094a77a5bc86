/* SPDX-License-Identifier: BSD-3-Clause */

/* The limits that the device reports and enforces. They are a ConnectX-5's. */

#ifndef SIM_DEVICE_LIMITS_H
#define SIM_DEVICE_LIMITS_H

#define CACHE_LINE_SIZE 64
#define RING_ENTRIES_MAX (1U << 15)
#define CQ_ENTRIES_MAX (1U << 22)
#define RECEIVE_WQE_BYTES_MAX 512
#define TABLE_LOG_SIZE_MAX 11
#define COMPLETION_VECTORS 8
#define GROUP_MEMBERS_MAX 64

/* Of a striding RQ (hw/mlx5/mlx5_ib.h). The least size of a WQE's buffer is net_mlx5's. */
#define STRIDE_LOG_SIZE_MIN 6
#define STRIDE_LOG_SIZE_MAX 13
#define STRIDES_LOG_MIN 3
#define STRIDES_LOG_MAX 16
#define STRIDING_BUFFER_LOG_MIN 14

/* Of hairpin queues. net_mlx5's guide gives the range of sizes; the number is a guess. */
#define HAIRPIN_LOG_DATA_MIN 11
#define HAIRPIN_LOG_DATA_MAX 19
#define HAIRPIN_LOG_STRIDE 6
#define HAIRPIN_LOG_QUEUES_MAX 10

/* The least payload with which LRO starts a session. It is a guess. */
#define LRO_MIN_MSS 64

/* Of steering. The pools of table sizes are in steering/pool.c. */
#define FLOW_TABLE_LOG_SIZE_MAX 22
#define FLOW_TABLES_LOG_MAX 17
#define FLOW_LEVEL_COUNT 255
#define DESTINATIONS_MAX 32
#define ENTRY_COUNTERS_MAX 2
#define FLOW_COUNTERS_MAX (1U << 24)
#define COUNTER_BULK_MIN 128
#define COUNTER_BULK_MAX 16384

/* In kb/s. */
#define RATE_LIMIT_MIN 1
#define RATE_LIMIT_MAX 100000000

#endif
