/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/verbs/completion.h"

static enum verbs_counter
classify(const struct ibv_wc *completion)
{
	switch (completion->status) {
	case IBV_WC_SUCCESS:
		if (completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
			return VERBS_OPCODE_RESP_WR_IMM;
		return VERBS_OPCODE_UNKNOWN;
	case IBV_WC_LOC_LEN_ERR:
		return VERBS_ERROR_LOCAL_LENGTH;
	case IBV_WC_LOC_QP_OP_ERR:
		return VERBS_ERROR_LOCAL_QP_OPERATION;
	case IBV_WC_LOC_PROT_ERR:
		return VERBS_ERROR_LOCAL_PROTECTION;
	case IBV_WC_WR_FLUSH_ERR:
		return VERBS_ERROR_FLUSH;
	case IBV_WC_MW_BIND_ERR:
		return VERBS_ERROR_MEMORY_WINDOW;
	case IBV_WC_BAD_RESP_ERR:
		return VERBS_ERROR_BAD_RESPONSE;
	case IBV_WC_LOC_ACCESS_ERR:
		return VERBS_ERROR_LOCAL_ACCESS;
	case IBV_WC_REM_INV_REQ_ERR:
		return VERBS_ERROR_REMOTE_INVALID;
	case IBV_WC_REM_ACCESS_ERR:
		return VERBS_ERROR_REMOTE_ACCESS;
	case IBV_WC_REM_OP_ERR:
		return VERBS_ERROR_REMOTE_OPERATION;
	case IBV_WC_RETRY_EXC_ERR:
		return VERBS_ERROR_TRANSPORT_RETRY;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return VERBS_ERROR_RNR_RETRY;
	case IBV_WC_REM_ABORT_ERR:
		return VERBS_ERROR_ABORTED;
	default:
		return VERBS_ERROR_UNKNOWN_SYNDROME;
	}
}

struct verbs_failure
verbs_wc_failure(const struct ibv_wc *completion)
{
	return (struct verbs_failure){
		.kind = classify(completion),
		.vendor_syndrome = completion->vendor_err,
		.completion = completion,
		.size = sizeof(*completion),
	};
}
