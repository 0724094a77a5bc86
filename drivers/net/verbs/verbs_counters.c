/* SPDX-License-Identifier: BSD-3-Clause */

#include <stddef.h>

#include "verbs_counters.h"

#define RX (1 << VERBS_RX)
#define TX (1 << VERBS_TX)

const struct verbs_counter_info verbs_counter_info[VERBS_COUNTERS] = {
	/* ethdev makes xstats of these four from the basic statistics. */
	[VERBS_PACKETS] = {"packets", NULL, 0},
	[VERBS_BYTES] = {"bytes", NULL, 0},
	[VERBS_ERRORS] = {"errors", NULL, 0},
	[VERBS_NO_MBUF] = {"nombuf", NULL, 0},

	[VERBS_FLUSHED] = {"flushed", NULL, RX | TX},
	[VERBS_UNREAD] = {"unread", NULL, RX},
	[VERBS_LOST] = {"lost", NULL, TX},
	[VERBS_MALFORMED] = {"malformed", NULL, RX | TX},
	[VERBS_OVERSIZE] = {"oversize", NULL, RX},
	[VERBS_FILTERED] = {"filtered", NULL, RX},
	[VERBS_FLOODED] = {"flooded", NULL, TX},
	[VERBS_UNREGISTERED] = {"unregistered", NULL, TX},
	[VERBS_COPIED] = {"copied", NULL, TX},
	[VERBS_KEY_MISSES] = {"key_misses", NULL, RX | TX},
	[VERBS_RECOVERIES] = {"recoveries", NULL, RX | TX},
	[VERBS_RECOVERY_FAILURES] = {"recovery_failures", NULL, RX | TX},
	[VERBS_DRAIN_TIMEOUTS] = {"drain_timeouts", NULL, RX | TX},

	[VERBS_ERROR_LOCAL_LENGTH] = {"error_local_length", "local length error", RX | TX},
	[VERBS_ERROR_LOCAL_QP_OPERATION] = {"error_local_qp_operation", "local QP operation error",
					    RX | TX},
	[VERBS_ERROR_LOCAL_PROTECTION] = {"error_local_protection", "local protection error",
					  RX | TX},
	[VERBS_ERROR_FLUSH] = {"error_flush", "unrequested flush", RX | TX},
	[VERBS_ERROR_MEMORY_WINDOW] = {"error_memory_window", "memory window error", RX | TX},
	[VERBS_ERROR_BAD_RESPONSE] = {"error_bad_response", "bad response", RX | TX},
	[VERBS_ERROR_LOCAL_ACCESS] = {"error_local_access", "local access error", RX | TX},
	[VERBS_ERROR_REMOTE_INVALID_REQUEST] = {"error_remote_invalid_request",
						"remote invalid request", RX | TX},
	[VERBS_ERROR_REMOTE_ACCESS] = {"error_remote_access", "remote access error", RX | TX},
	[VERBS_ERROR_REMOTE_OPERATION] = {"error_remote_operation", "remote operation error",
					  RX | TX},
	[VERBS_ERROR_TRANSPORT_RETRY] = {"error_transport_retry", "transport retries exceeded",
					 RX | TX},
	[VERBS_ERROR_RNR_RETRY] = {"error_rnr_retry", "RNR retries exceeded", RX | TX},
	[VERBS_ERROR_ABORTED] = {"error_aborted", "operation aborted", RX | TX},
	[VERBS_ERROR_UNKNOWN_SYNDROME] = {"error_unknown_syndrome", "unknown syndrome", RX | TX},
	[VERBS_ERROR_INCONSISTENT] = {"error_inconsistent",
				      "completion that does not fit what was posted", RX | TX},

	[VERBS_OPCODE_REQ] = {"opcode_req", "unexpected opcode REQ", RX},
	[VERBS_OPCODE_RESP_WR_IMM] = {"opcode_resp_wr_imm", "unsupported opcode RESP_WR_IMM",
				      RX | TX},
	[VERBS_OPCODE_RESP_SEND] = {"opcode_resp_send", "unexpected opcode RESP_SEND", TX},
	[VERBS_OPCODE_RESP_SEND_IMM] = {"opcode_resp_send_imm", "unexpected opcode RESP_SEND_IMM",
					TX},
	[VERBS_OPCODE_RESP_SEND_INV] = {"opcode_resp_send_inv", "unexpected opcode RESP_SEND_INV",
					TX},
	[VERBS_OPCODE_RESIZE_CQ] = {"opcode_resize_cq", "unexpected opcode RESIZE_CQ", RX | TX},
	[VERBS_OPCODE_NO_PACKET] = {"opcode_no_packet", "unexpected opcode NO_PACKET", RX | TX},
	[VERBS_OPCODE_SIG_ERR] = {"opcode_sig_err", "unexpected opcode SIG_ERR", RX | TX},
	[VERBS_OPCODE_UNKNOWN] = {"opcode_unknown", "unknown opcode", RX | TX},
};
