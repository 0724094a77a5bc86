/* SPDX-License-Identifier: BSD-3-Clause */

/* What a queue counts. doc/statistics.md describes each counter under its xstat name. */

#ifndef VERBS_QUEUE_COUNTERS_H
#define VERBS_QUEUE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

enum verbs_direction {
	VERBS_RX,
	VERBS_TX,
	VERBS_DIRECTIONS
};

enum verbs_counter {
	/* ethdev makes xstats of these four by itself. */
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
	VERBS_COPY_WAITS,
	VERBS_STRIDES_HELD,
	VERBS_LATE,
	VERBS_EARLY,
	VERBS_LKEY_MISSES,
	VERBS_RECOVERIES,
	VERBS_RECOVERY_FAILURES,
	VERBS_DRAIN_TIMEOUTS,

	/* Completions that the device itself called errors. */
	VERBS_ERROR_LOCAL_LENGTH,
	VERBS_ERROR_LOCAL_QP_OPERATION,
	VERBS_ERROR_LOCAL_PROTECTION,
	VERBS_ERROR_FLUSH,
	VERBS_ERROR_MEMORY_WINDOW,
	VERBS_ERROR_BAD_RESPONSE,
	VERBS_ERROR_LOCAL_ACCESS,
	VERBS_ERROR_REMOTE_INVALID,
	VERBS_ERROR_REMOTE_ACCESS,
	VERBS_ERROR_REMOTE_OPERATION,
	VERBS_ERROR_TRANSPORT_RETRY,
	VERBS_ERROR_RNR_RETRY,
	VERBS_ERROR_ABORTED,
	VERBS_ERROR_UNKNOWN_SYNDROME,

	/* Completions that the driver cannot accept. */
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

struct verbs_counter_info {
	const char *name;	 /* the xstat, after "rx_" or "tx_" */
	uint8_t directions;	 /* a bit for each direction that has this xstat */
	const char *description; /* of a completion, for the log */
};

extern const struct verbs_counter_info verbs_counter_info[VERBS_COUNTERS];

/* Whether the device itself called the completion an error. */
static inline bool
verbs_is_error_status(enum verbs_counter kind)
{
	return kind >= VERBS_ERROR_LOCAL_LENGTH && kind <= VERBS_ERROR_UNKNOWN_SYNDROME;
}

#endif
