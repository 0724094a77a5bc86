/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/capabilities.h"
#include "device/clock.h"
#include "device/limits.h"
#include "devx/bits.h"
#include "devx/flow_capabilities.h"
#include "devx/hairpin.h"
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
describe_queues(const struct nic *nic, struct bits out)
{
	bits_set(out, HCA_VHCA_ID, nic_vhca_id(nic));
	bits_set(out, HCA_END_PAD, nic_has(nic, CAP_END_PADDING));
	bits_set(out, HCA_MODIFY_RQ_COUNTER_SET_ID, nic_has(nic, CAP_MODIFY_RQ_COUNTER));
	bits_set(out, HCA_MAX_QP_CNT, bits_max(RQ_COUNTER) + 1);
	bits_set(out, HCA_ENHANCED_CQE_COMPRESSION, nic_has(nic, CAP_ENHANCED_COMPRESSION));
	bits_set(out, HCA_MINI_CQE_L3_L4, nic_has(nic, CAP_MINI_L3_L4));
	bits_set(out, HCA_MINI_CQE_FLOW_TAG, nic_has(nic, CAP_MINI_FLOW_TAG));
	bits_set(out, HCA_MINI_CQE_STRIDE_INDEX, nic_has(nic, CAP_MINI_STRIDE_INDEX));
	if (nic_has(nic, CAP_STRIDING_RQ)) {
		bits_set(out, HCA_STRIDING_RQ, 1);
		bits_set(out, HCA_EXT_STRIDE_NUM_RANGE, 1);
		bits_set(out, HCA_LOG_MIN_STRIDE_SZ_RQ, STRIDE_LOG_SIZE_MIN);
		bits_set(out, HCA_LOG_MAX_STRIDE_SZ_RQ, STRIDE_LOG_SIZE_MAX);
	}
	if (nic_has(nic, CAP_RMP)) {
		bits_set(out, HCA_MEM_RQ_RMP, 1);
		bits_set(out, HCA_LOG_MAX_RMP, LOG_OBJECTS_MAX);
	}
	if (nic_has(nic, CAP_HAIRPIN)) {
		bits_set(out, HCA_HAIRPIN, 1);
		bits_set(out, HCA_LOG_MAX_HAIRPIN_QUEUES, HAIRPIN_LOG_QUEUES_MAX);
		bits_set(out, HCA_LOG_MIN_HAIRPIN_DATA_SZ, HAIRPIN_LOG_DATA_MIN);
		bits_set(out, HCA_LOG_MAX_HAIRPIN_DATA_SZ, HAIRPIN_LOG_DATA_MAX);
		bits_set(out, HCA_LOG_MAX_HAIRPIN_NUM_PACKETS,
			 HAIRPIN_LOG_DATA_MAX - HAIRPIN_LOG_STRIDE);
	}
}

static void
describe_time(const struct nic *nic, struct bits out)
{
	unsigned int formats = TS_CAP_FREE_RUNNING;

	if (clock_has_format(nic, true))
		formats = clock_has_format(nic, false) ? TS_CAP_BOTH : TS_CAP_REAL_TIME;
	bits_set(out, HCA_SQ_TS_FORMAT, formats);
	bits_set(out, HCA_RQ_TS_FORMAT, formats);
	bits_set(out, HCA_WAIT_ON_TIME, nic_has(nic, CAP_WAIT_ON_TIME));
}

/* lro_max_msg_sz_mode stays 0, by which the limit on the size counts from the TCP header. */
static void
describe_lro(const struct nic *nic, struct bits out)
{
	static const uint32_t periods_us[] = {8, 16, 32, 1024};

	if (!nic_has(nic, CAP_LRO))
		return;
	bits_set(out, OFFLOAD_LRO, 1);
	bits_set(out, OFFLOAD_LRO_PSH_FLAG, 1);
	bits_set(out, OFFLOAD_LRO_TIME_STAMP, 1);
	bits_set(out, OFFLOAD_LRO_MIN_MSS, LRO_MIN_MSS);
	for (uint32_t i = 0; i < ARRAY_SIZE(periods_us); i++)
		bits_set(out, OFFLOAD_LRO_FIRST_PERIOD + i * OFFLOAD_LRO_PERIOD, periods_us[i]);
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
		describe_queues(mailbox->nic, mailbox->out);
		describe_time(mailbox->nic, mailbox->out);
		describe_steering_in_general(mailbox->nic, mailbox->out);
		return STATUS_OK;
	case HCA_PAGE_ETHERNET:
		describe_offloads(mailbox->nic, mailbox->out);
		describe_lro(mailbox->nic, mailbox->out);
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

/* Where it cannot read this, net_mlx5 takes any 1 GHz clock for a real-time one. */
enum status
firmware_access_register(struct mailbox *mailbox)
{
	if (bits_take(mailbox->in, COMMAND_MODIFIER) != REGISTER_READ ||
	    bits_take(mailbox->in, REGISTER_ID) != REGISTER_MTUTC)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "only reading MTUTC is simulated");
	bits_set(mailbox->out, MTUTC_TIME_STAMP_MODE, settings_real_time(mailbox->nic->settings));
	return firmware_check_rest(mailbox);
}
