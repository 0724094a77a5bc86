/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/capabilities.h"
#include "device/limits.h"
#include "devx/bits.h"
#include "devx/flow_capabilities.h"
#include "engine/wqe.h"

#define LOG_OBJECTS_MAX 16
/* As the port's max_msg_sz. UCX takes a device with any other value for one without DevX. */
#define LOG_MESSAGE_MAX 30

static void
describe_device(const struct nic *nic, struct bits out)
{
	const struct model *model = settings_model(nic->settings);
	bool ethernet = !nic->settings->infiniband;
	bool compresses = nic_has(nic, CAP_COMPRESSION);

	bits_set(out, HCA_LOG_MAX_QP_SZ, log2_of(RING_ENTRIES_MAX));
	bits_set(out, HCA_LOG_MAX_QP, LOG_OBJECTS_MAX);
	bits_set(out, HCA_LOG_MAX_CQ_SZ, log2_of(CQ_ENTRIES_MAX));
	bits_set(out, HCA_ACCESS_REGISTER_USER, 1);
	bits_set(out, HCA_LOG_MAX_CQ, LOG_OBJECTS_MAX);
	bits_set(out, HCA_PORT_TYPE, ethernet ? PORT_TYPE_ETHERNET : PORT_TYPE_INFINIBAND);
	bits_set(out, HCA_NUM_PORTS, 1);
	bits_set(out, HCA_LOG_MAX_MSG, LOG_MESSAGE_MAX);
	bits_set(out, HCA_CQE_VERSION, 1);
	bits_set(out, HCA_COMPACT_ADDRESS_VECTOR, 1);
	bits_set(out, HCA_ETH_NET_OFFLOADS, ethernet);
	bits_set(out, HCA_MAX_WQE_SZ_SQ, WQE_BYTES_MAX);
	bits_set(out, HCA_MAX_WQE_SZ_RQ, RECEIVE_WQE_BYTES_MAX);
	bits_set(out, HCA_LOG_MAX_PD, LOG_OBJECTS_MAX);
	bits_set(out, HCA_LOG_MAX_RQT_SIZE, TABLE_LOG_SIZE_MAX);
	bits_set(out, HCA_LOG_MAX_WQ_SZ, log2_of(RING_ENTRIES_MAX));
	bits_set(out, HCA_CQE_COMPRESSION, compresses);
	bits_set(out, HCA_CQE_COMPRESSION_128, compresses && model->compresses_wide_cqes);
	if (nic_has(nic, CAP_TIMESTAMP))
		bits_set(out, HCA_DEVICE_FREQUENCY_KHZ, model->clock_khz);
}

static void
describe_offloads(const struct nic *nic, struct bits out)
{
	const struct model *model = settings_model(nic->settings);

	bits_set(out, OFFLOAD_CSUM, nic_has(nic, CAP_CSUM));
	bits_set(out, OFFLOAD_VLAN, nic_has(nic, CAP_VLAN_STRIP));
	bits_set(out, OFFLOAD_WQE_VLAN_INSERT, model->inserts_vlan);
	bits_set(out, OFFLOAD_ENHANCED_MULTI_PKT, nic_has(nic, CAP_EMPW));
	bits_set(out, OFFLOAD_SCATTER_FCS, nic_has(nic, CAP_KEEP_FCS));
	bits_set(out, OFFLOAD_SWP, nic_has(nic, CAP_SOFTWARE_PARSER));
	bits_set(out, OFFLOAD_SWP_CSUM, nic_has(nic, CAP_SOFTWARE_PARSER));
	bits_set(out, OFFLOAD_SWP_LSO, nic_has(nic, CAP_SOFTWARE_PARSER));
	bits_set(out, OFFLOAD_WQE_INLINE_MODE,
		 settings_inline_header(nic->settings) != 0 ? INLINE_L2 : INLINE_NOT_REQUIRED);
	if (nic_has(nic, CAP_TSO))
		bits_set(out, OFFLOAD_MAX_LSO, log2_of(TSO_BYTES_MAX));
	if (nic_has(nic, CAP_RSS))
		bits_set(out, OFFLOAD_RSS_IND_TBL, TABLE_LOG_SIZE_MAX);
}

enum status
firmware_query_capabilities(struct mailbox *mailbox)
{
	unsigned int page = bits_take(mailbox->in, QUERY_HCA_PAGE);
	enum status status;

	/* The current values and the greatest are alike. */
	bits_take(mailbox->in, QUERY_HCA_CURRENT);
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	switch (page) {
	case HCA_PAGE_GENERAL:
		describe_device(mailbox->nic, mailbox->out);
		describe_steering_in_general(mailbox->nic, mailbox->out);
		return STATUS_OK;
	case HCA_PAGE_ETHERNET:
		describe_offloads(mailbox->nic, mailbox->out);
		describe_parsed_tunnels(mailbox->nic, mailbox->out);
		return STATUS_OK;
	case HCA_PAGE_FLOW_TABLE:
		describe_flow_tables(mailbox->nic, mailbox->out);
		return STATUS_OK;
	case HCA_PAGE_ATOMIC:
	case HCA_PAGE_DEVICE_MEMORY:
	case HCA_PAGE_GENERAL_2:
		/* Empty, but libmlx5, net_mlx5 or UCX asks whatever the first page says. */
		return STATUS_OK;
	default:
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "page 0x%x is not simulated",
				       page);
	}
}

/* Zeros say that the port is in no link aggregation group (LAG). */
enum status
firmware_query_lag(struct mailbox *mailbox)
{
	if (card_is_bond(mailbox->nic->card)) {
		bits_set(mailbox->out, LAG_STATE, 1);
		bits_set(mailbox->out, LAG_TX_REMAP_AFFINITY_1, 1);
		bits_set(mailbox->out, LAG_TX_REMAP_AFFINITY_2, 2);
	}
	return firmware_check_rest(mailbox);
}

/* Zeros say that the clock runs free. Unless told so, net_mlx5 takes a 1 GHz clock for UTC. */
enum status
firmware_access_register(struct mailbox *mailbox)
{
	if (bits_take(mailbox->in, COMMAND_MODIFIER) != REGISTER_READ ||
	    bits_take(mailbox->in, REGISTER_ID) != REGISTER_MTUTC)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "only reading MTUTC is simulated");
	return firmware_check_rest(mailbox);
}
