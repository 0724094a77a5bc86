/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_COUNTERS_H
#define VERBS_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

enum verbs_direction {
	VERBS_RX,
	VERBS_TX,
	VERBS_DIRECTIONS
};

/* What a queue counts. doc/statistics.md describes each under its xstat name. */
enum verbs_counter {
	VERBS_PACKETS,
	VERBS_BYTES,
	VERBS_ERRORS,
	VERBS_NO_MBUF,
	VERBS_FLUSHED,
	VERBS_UNREAD,
	VERBS_LOST,
	VERBS_MALFORMED,
	VERBS_OVERSIZE,
	VERBS_FILTERED,
	VERBS_FLOODED,
	VERBS_UNREGISTERED,
	VERBS_COPIED,
	VERBS_KEY_MISSES,
	VERBS_RECOVERIES,
	VERBS_RECOVERY_FAILURES,
	VERBS_DRAIN_TIMEOUTS,

	VERBS_ERROR_LOCAL_LENGTH,
	VERBS_ERROR_LOCAL_QP_OPERATION,
	VERBS_ERROR_LOCAL_PROTECTION,
	VERBS_ERROR_FLUSH,
	VERBS_ERROR_MEMORY_WINDOW,
	VERBS_ERROR_BAD_RESPONSE,
	VERBS_ERROR_LOCAL_ACCESS,
	VERBS_ERROR_REMOTE_INVALID_REQUEST,
	VERBS_ERROR_REMOTE_ACCESS,
	VERBS_ERROR_REMOTE_OPERATION,
	VERBS_ERROR_TRANSPORT_RETRY,
	VERBS_ERROR_RNR_RETRY,
	VERBS_ERROR_ABORTED,
	VERBS_ERROR_UNKNOWN_SYNDROME,
	VERBS_ERROR_INCONSISTENT,

	VERBS_OPCODE_REQ,
	VERBS_OPCODE_RESP_WR_IMM,
	VERBS_OPCODE_RESP_SEND,
	VERBS_OPCODE_RESP_SEND_IMM,
	VERBS_OPCODE_RESP_SEND_INV,
	VERBS_OPCODE_RESIZE_CQ,
	VERBS_OPCODE_NO_PACKET,
	VERBS_OPCODE_SIG_ERR,
	VERBS_OPCODE_UNKNOWN,

	VERBS_COUNTERS
};

/* Whether the device itself called the completion an error. */
static inline bool
verbs_is_error_status(enum verbs_counter kind)
{
	return kind >= VERBS_ERROR_LOCAL_LENGTH && kind <= VERBS_ERROR_UNKNOWN_SYNDROME;
}

struct verbs_counter_info {
	const char *name;	 /* the xstat, after "rx_" or "tx_" */
	const char *description; /* for the log */
	uint8_t directions;	 /* a bit for each direction that has this xstat */
};

extern const struct verbs_counter_info verbs_counter_info[VERBS_COUNTERS];

/* A counter has one writer, its queue's owner, and readers on any thread. */
static inline void
verbs_counter_add(uint64_t *counter, uint64_t amount)
{
	__atomic_store_n(counter, *counter + amount, __ATOMIC_RELAXED);
}

static inline uint64_t
verbs_counter_read(const uint64_t *counter)
{
	return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

#endif
