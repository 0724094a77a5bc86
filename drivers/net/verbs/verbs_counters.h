/* SPDX-License-Identifier: BSD-3-Clause */

/* What a queue counts. doc/statistics.md describes each under its xstat name. */

#ifndef VERBS_COUNTERS_H
#define VERBS_COUNTERS_H

#include <stdint.h>

enum verbs_direction {
	VERBS_RX,
	VERBS_TX,
	VERBS_DIRECTIONS
};

/* The members of verbs_counter_info. ethdev makes xstats of the first four by itself. */
#define VERBS_EACH_COUNTER(X)                                                                      \
	X(PACKETS, "packets", NEITHER, NULL)                                                       \
	X(BYTES, "bytes", NEITHER, NULL)                                                           \
	X(ERRORS, "errors", NEITHER, NULL)                                                         \
	X(NO_MBUF, "nombuf", NEITHER, NULL)                                                        \
	X(FLUSHED, "flushed", BOTH, NULL)                                                          \
	X(UNREAD, "unread", RX, NULL)                                                              \
	X(LOST, "lost", TX, NULL)                                                                  \
	X(MALFORMED, "malformed", BOTH, NULL)                                                      \
	X(OVERSIZE, "oversize", RX, NULL)                                                          \
	X(FILTERED, "filtered", RX, NULL)                                                          \
	X(FLOODED, "flooded", TX, NULL)                                                            \
	X(UNREGISTERED, "unregistered", TX, NULL)                                                  \
	X(COPIED, "copied", TX, NULL)                                                              \
	X(KEY_MISSES, "key_misses", BOTH, NULL)                                                    \
	X(RECOVERIES, "recoveries", BOTH, NULL)                                                    \
	X(RECOVERY_FAILURES, "recovery_failures", BOTH, NULL)                                      \
	X(DRAIN_TIMEOUTS, "drain_timeouts", BOTH, NULL)                                            \
	X(ERROR_LOCAL_LENGTH, "error_local_length", BOTH, "local length error")                    \
	X(ERROR_LOCAL_QP_OPERATION, "error_local_qp_operation", BOTH, "local QP operation error")  \
	X(ERROR_LOCAL_PROTECTION, "error_local_protection", BOTH, "local protection error")        \
	X(ERROR_FLUSH, "error_flush", BOTH, "unrequested flush")                                   \
	X(ERROR_MEMORY_WINDOW, "error_memory_window", BOTH, "memory window error")                 \
	X(ERROR_BAD_RESPONSE, "error_bad_response", BOTH, "bad response")                          \
	X(ERROR_LOCAL_ACCESS, "error_local_access", BOTH, "local access error")                    \
	X(ERROR_REMOTE_INVALID, "error_remote_invalid_request", BOTH, "remote invalid request")    \
	X(ERROR_REMOTE_ACCESS, "error_remote_access", BOTH, "remote access error")                 \
	X(ERROR_REMOTE_OPERATION, "error_remote_operation", BOTH, "remote operation error")        \
	X(ERROR_TRANSPORT_RETRY, "error_transport_retry", BOTH, "transport retries exceeded")      \
	X(ERROR_RNR_RETRY, "error_rnr_retry", BOTH, "RNR retries exceeded")                        \
	X(ERROR_ABORTED, "error_aborted", BOTH, "operation aborted")                               \
	X(ERROR_UNKNOWN_SYNDROME, "error_unknown_syndrome", BOTH, "unknown syndrome")              \
	X(ERROR_INCONSISTENT, "error_inconsistent", BOTH,                                          \
	  "completion that does not fit what was posted")                                          \
	X(OPCODE_REQ, "opcode_req", RX, "unexpected opcode REQ")                                   \
	X(OPCODE_RESP_WR_IMM, "opcode_resp_wr_imm", BOTH, "unsupported opcode RESP_WR_IMM")        \
	X(OPCODE_RESP_SEND, "opcode_resp_send", TX, "unexpected opcode RESP_SEND")                 \
	X(OPCODE_RESP_SEND_IMM, "opcode_resp_send_imm", TX, "unexpected opcode RESP_SEND_IMM")     \
	X(OPCODE_RESP_SEND_INV, "opcode_resp_send_inv", TX, "unexpected opcode RESP_SEND_INV")     \
	X(OPCODE_RESIZE_CQ, "opcode_resize_cq", BOTH, "unexpected opcode RESIZE_CQ")               \
	X(OPCODE_NO_PACKET, "opcode_no_packet", BOTH, "unexpected opcode NO_PACKET")               \
	X(OPCODE_SIG_ERR, "opcode_sig_err", BOTH, "unexpected opcode SIG_ERR")                     \
	X(OPCODE_UNKNOWN, "opcode_unknown", BOTH, "unknown opcode")

#define VERBS_NAME_COUNTER(id, ...) VERBS_##id,
enum verbs_counter {
	VERBS_EACH_COUNTER(VERBS_NAME_COUNTER) VERBS_COUNTERS
};

/* Whether the device itself called the completion an error. */
#define VERBS_IS_ERROR_STATUS(kind)                                                                \
	((kind) >= VERBS_ERROR_LOCAL_LENGTH && (kind) <= VERBS_ERROR_UNKNOWN_SYNDROME)

extern const struct verbs_counter_info {
	const char *name;	 /* the xstat, after "rx_" or "tx_" */
	uint8_t directions;	 /* a bit for each direction that has this xstat */
	const char *description; /* for the log */
} verbs_counter_info[VERBS_COUNTERS];

#endif
