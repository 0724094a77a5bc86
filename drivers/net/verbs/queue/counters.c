/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/counters.h"

#define RX_ONLY (1 << VERBS_RX)
#define TX_ONLY (1 << VERBS_TX)
#define RX_AND_TX (RX_ONLY | TX_ONLY)

const struct verbs_counter_info verbs_counter_info[VERBS_COUNTERS] = {
	[VERBS_PACKETS] = {.name = "packets"},
	[VERBS_BYTES] = {.name = "bytes"},
	[VERBS_ERRORS] = {.name = "errors"},
	[VERBS_NO_MBUF] = {.name = "nombuf"},
	[VERBS_FLUSHED] = {.name = "flushed", .directions = RX_AND_TX},
	[VERBS_UNREAD] = {.name = "unread", .directions = RX_ONLY},
	[VERBS_LOST] = {.name = "lost", .directions = TX_ONLY},
	[VERBS_MALFORMED] = {.name = "malformed", .directions = RX_AND_TX},
	[VERBS_OVERSIZE] = {.name = "oversize", .directions = RX_ONLY},
	[VERBS_FILTERED] = {.name = "filtered", .directions = RX_ONLY},
	[VERBS_FLOODED] = {.name = "flooded", .directions = TX_ONLY},
	[VERBS_UNREGISTERED] = {.name = "unregistered", .directions = TX_ONLY},
	[VERBS_COPIED] = {.name = "copied", .directions = TX_ONLY},
	[VERBS_COPY_WAITS] = {.name = "copy_waits", .directions = TX_ONLY},
	[VERBS_STRIDES_HELD] = {.name = "mprq_held", .directions = RX_ONLY},
	[VERBS_LATE] = {.name = "late", .directions = TX_ONLY},
	[VERBS_EARLY] = {.name = "early", .directions = TX_ONLY},
	[VERBS_LKEY_MISSES] = {.name = "key_misses", .directions = RX_AND_TX},
	[VERBS_RECOVERIES] = {.name = "recoveries", .directions = RX_AND_TX},
	[VERBS_RECOVERY_FAILURES] = {.name = "recovery_failures", .directions = RX_AND_TX},
	[VERBS_DRAIN_TIMEOUTS] = {.name = "drain_timeouts", .directions = RX_AND_TX},
	[VERBS_ERROR_LOCAL_LENGTH] =
		{
			.name = "error_local_length",
			.directions = RX_AND_TX,
			.description = "local length error",
		},
	[VERBS_ERROR_LOCAL_QP_OPERATION] =
		{
			.name = "error_local_qp_operation",
			.directions = RX_AND_TX,
			.description = "local QP operation error",
		},
	[VERBS_ERROR_LOCAL_PROTECTION] =
		{
			.name = "error_local_protection",
			.directions = RX_AND_TX,
			.description = "local protection error",
		},
	[VERBS_ERROR_FLUSH] =
		{
			.name = "error_flush",
			.directions = RX_AND_TX,
			.description = "unrequested flush",
		},
	[VERBS_ERROR_MEMORY_WINDOW] =
		{
			.name = "error_memory_window",
			.directions = RX_AND_TX,
			.description = "memory window error",
		},
	[VERBS_ERROR_BAD_RESPONSE] =
		{
			.name = "error_bad_response",
			.directions = RX_AND_TX,
			.description = "bad response",
		},
	[VERBS_ERROR_LOCAL_ACCESS] =
		{
			.name = "error_local_access",
			.directions = RX_AND_TX,
			.description = "local access error",
		},
	[VERBS_ERROR_REMOTE_INVALID] =
		{
			.name = "error_remote_invalid_request",
			.directions = RX_AND_TX,
			.description = "remote invalid request",
		},
	[VERBS_ERROR_REMOTE_ACCESS] =
		{
			.name = "error_remote_access",
			.directions = RX_AND_TX,
			.description = "remote access error",
		},
	[VERBS_ERROR_REMOTE_OPERATION] =
		{
			.name = "error_remote_operation",
			.directions = RX_AND_TX,
			.description = "remote operation error",
		},
	[VERBS_ERROR_TRANSPORT_RETRY] =
		{
			.name = "error_transport_retry",
			.directions = RX_AND_TX,
			.description = "transport retries exceeded",
		},
	[VERBS_ERROR_RNR_RETRY] =
		{
			.name = "error_rnr_retry",
			.directions = RX_AND_TX,
			.description = "RNR retries exceeded",
		},
	[VERBS_ERROR_ABORTED] =
		{
			.name = "error_aborted",
			.directions = RX_AND_TX,
			.description = "operation aborted",
		},
	[VERBS_ERROR_UNKNOWN_SYNDROME] =
		{
			.name = "error_unknown_syndrome",
			.directions = RX_AND_TX,
			.description = "unknown syndrome",
		},
	[VERBS_ERROR_INCONSISTENT] =
		{
			.name = "error_inconsistent",
			.directions = RX_AND_TX,
			.description = "completion that does not fit what was posted",
		},
	[VERBS_OPCODE_REQ] =
		{
			.name = "opcode_req",
			.directions = RX_ONLY,
			.description = "unexpected opcode REQ",
		},
	[VERBS_OPCODE_RESP_WR_IMM] =
		{
			.name = "opcode_resp_wr_imm",
			.directions = RX_AND_TX,
			.description = "unsupported opcode RESP_WR_IMM",
		},
	[VERBS_OPCODE_RESP_SEND] =
		{
			.name = "opcode_resp_send",
			.directions = TX_ONLY,
			.description = "unexpected opcode RESP_SEND",
		},
	[VERBS_OPCODE_RESP_SEND_IMM] =
		{
			.name = "opcode_resp_send_imm",
			.directions = TX_ONLY,
			.description = "unexpected opcode RESP_SEND_IMM",
		},
	[VERBS_OPCODE_RESP_SEND_INV] =
		{
			.name = "opcode_resp_send_inv",
			.directions = TX_ONLY,
			.description = "unexpected opcode RESP_SEND_INV",
		},
	[VERBS_OPCODE_RESIZE_CQ] =
		{
			.name = "opcode_resize_cq",
			.directions = RX_AND_TX,
			.description = "unexpected opcode RESIZE_CQ",
		},
	[VERBS_OPCODE_NO_PACKET] =
		{
			.name = "opcode_no_packet",
			.directions = RX_AND_TX,
			.description = "unexpected opcode NO_PACKET",
		},
	[VERBS_OPCODE_SIG_ERR] =
		{
			.name = "opcode_sig_err",
			.directions = RX_AND_TX,
			.description = "unexpected opcode SIG_ERR",
		},
	[VERBS_OPCODE_UNKNOWN] =
		{
			.name = "opcode_unknown",
			.directions = RX_AND_TX,
			.description = "unknown opcode",
		},
};
