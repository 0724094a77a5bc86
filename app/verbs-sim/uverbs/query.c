/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "common/address.h"
#include "device/limits.h"
#include "device/memory.h"
#include "engine/wqe.h"
#include "packet/rss.h"
#include "steering/features.h"
#include "uverbs/query.h"

#define VENDOR_OUI 0x02c9
#define SPEED_QDR 4
#define VPORT_UPLINK 0xffff
#define OBJECTS_MAX (1U << 16)
#define SEND_SEGMENTS_MAX 30
#define RAW_PACKET_ONLY (1U << IBV_QPT_RAW_PACKET)

/* As the InfiniBand specification numbers them. */
enum {
	WIDTH_4X = 2,
	SPEED_25_GBPS = 32,
};

static void
describe_device(const struct nic *nic, struct ib_uverbs_query_device_resp *reply)
{
	const struct model *model = settings_model(nic->settings);

	*reply = (struct ib_uverbs_query_device_resp){
		.fw_ver = (uint64_t)model->firmware[0] << 32 | (uint64_t)model->firmware[1] << 16 |
			  model->firmware[2],
		.max_mr_size = UINT64_MAX,
		.page_size_cap = ~UINT64_C(0xfff),
		.vendor_id = VENDOR_OUI,
		.vendor_part_id = spec_pci_device(&nic->card->spec),
		.max_qp = OBJECTS_MAX,
		.max_qp_wr = RING_ENTRIES_MAX,
		.device_cap_flags = IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID |
				    IBV_DEVICE_MANAGED_FLOW_STEERING |
				    (nic_has(nic, CAP_CSUM) ? IBV_DEVICE_RAW_IP_CSUM : 0),
		.max_sge = SEND_SEGMENTS_MAX,
		.max_cq = OBJECTS_MAX,
		.max_cqe = CQ_ENTRIES_MAX - 1,
		.max_mr = KEYS_MAX - 2,
		.max_pd = OBJECTS_MAX,
		.max_mcast_grp = OBJECTS_MAX,
		.max_mcast_qp_attach = GROUP_MEMBERS_MAX,
		.max_total_mcast_qp_attach = OBJECTS_MAX * GROUP_MEMBERS_MAX,
		.max_ah = INT32_MAX,
		.max_srq = OBJECTS_MAX,
		.max_srq_wr = RING_ENTRIES_MAX - 1,
		.max_srq_sge = RECEIVE_WQE_BYTES_MAX / WQE_SEGMENT_SIZE - 1,
		.max_pkeys = 1,
		.phys_port_cnt = card_port_count(nic->card),
	};
	memcpy(&reply->node_guid, nic->card->guid, sizeof(reply->node_guid));
	memcpy(&reply->sys_image_guid, nic->card->image_guid, sizeof(reply->sys_image_guid));
}

int
query_device(const struct request *request)
{
	struct ib_uverbs_query_device_resp reply;

	describe_device(request->nic, &reply);
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

static void
reply_vendor_capabilities(const struct request *request)
{
	const struct nic *nic = request->nic;
	struct mlx5_ib_query_device_resp reply = {
		.response_length = request_room(request, UVERBS_ATTR_UHW_OUT, sizeof(reply)),
	};

	if (nic_has(nic, CAP_TSO))
		reply.tso_caps = (struct mlx5_ib_tso_caps){
			.max_tso = TSO_BYTES_MAX,
			.supported_qpts = RAW_PACKET_ONLY,
		};
	if (nic_has(nic, CAP_RSS)) {
		reply.rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
		reply.rss_caps.rx_hash_fields_mask =
			HASH_FIELDS | (nic_has(nic, CAP_TUNNEL) ? MLX5_RX_HASH_INNER : 0);
	}
	if (nic_has(nic, CAP_COMPRESSION)) {
		reply.cqe_comp_caps.max_num = MAX(nic->settings->session_max, SESSION_DEFAULT);
		reply.cqe_comp_caps.supported_format =
			MLX5_IB_CQE_RES_FORMAT_HASH | MLX5_IB_CQE_RES_FORMAT_CSUM;
		if (nic_has(nic, CAP_MINI_STRIDE_INDEX))
			reply.cqe_comp_caps.supported_format |= MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX;
		if (settings_model(nic->settings)->compresses_wide_cqes)
			reply.flags = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_COMP;
	}
	if (nic_has(nic, CAP_STRIDING_RQ))
		reply.striding_rq_caps = (struct mlx5_ib_striding_rq_caps){
			.min_single_stride_log_num_of_bytes = STRIDE_LOG_SIZE_MIN,
			.max_single_stride_log_num_of_bytes = STRIDE_LOG_SIZE_MAX,
			.min_single_wqe_log_num_of_strides = STRIDES_LOG_MIN,
			.max_single_wqe_log_num_of_strides = STRIDES_LOG_MAX,
			.supported_qpts = RAW_PACKET_ONLY,
		};
	if (nic_has(nic, CAP_EMPW))
		reply.mlx5_ib_support_multi_pkt_send_wqes =
			MLX5_IB_ALLOW_MPW | MLX5_IB_SUPPORT_EMPW;
	if (nic_has(nic, CAP_TUNNEL))
		reply.tunnel_offloads_caps =
			MLX5_IB_TUNNELED_OFFLOADS_VXLAN | MLX5_IB_TUNNELED_OFFLOADS_GRE;
	if ((nic_parsers(nic) & PARSE_GENEVE) != 0)
		reply.tunnel_offloads_caps |= MLX5_IB_TUNNELED_OFFLOADS_GENEVE;
	if ((nic_parsers(nic) & PARSE_MPLS) != 0)
		reply.tunnel_offloads_caps |=
			MLX5_IB_TUNNELED_OFFLOADS_MPLS_GRE | MLX5_IB_TUNNELED_OFFLOADS_MPLS_UDP;
	if (nic_has(nic, CAP_SOFTWARE_PARSER))
		reply.sw_parsing_caps = (struct mlx5_ib_sw_parsing_caps){
			.sw_parsing_offloads = MLX5_IB_SW_PARSING | MLX5_IB_SW_PARSING_CSUM |
					       MLX5_IB_SW_PARSING_LSO,
			.supported_qpts = RAW_PACKET_ONLY,
		};
	if (nic_has(nic, CAP_RATE_LIMIT))
		reply.packet_pacing_caps = (struct mlx5_packet_pacing_caps){
			.qp_rate_limit_min = RATE_LIMIT_MIN,
			.qp_rate_limit_max = RATE_LIMIT_MAX,
			.supported_qpts = RAW_PACKET_ONLY,
		};
	request_write(request, UVERBS_ATTR_UHW_OUT, &reply, sizeof(reply));
}

int
query_device_ex(const struct request *request)
{
	const struct nic *nic = request->nic;
	struct ib_uverbs_ex_query_device_resp reply = {
		.response_length = request_room(request, UVERBS_ATTR_CORE_OUT, sizeof(reply)),
	};

	describe_device(nic, &reply.base);
	reply.device_cap_flags_ex = reply.base.device_cap_flags;
	if (nic_has(nic, CAP_END_PADDING))
		reply.device_cap_flags_ex |= IBV_DEVICE_PCI_WRITE_END_PADDING;
	if (nic_has(nic, CAP_TIMESTAMP)) {
		reply.timestamp_mask = INT64_MAX;
		reply.hca_core_clock = settings_model(nic->settings)->clock_khz;
	}
	if (nic_has(nic, CAP_RSS))
		reply.rss_caps = (struct ib_uverbs_rss_caps){
			.supported_qpts = RAW_PACKET_ONLY,
			.max_rwq_indirection_tables = OBJECTS_MAX,
			.max_rwq_indirection_table_size = 1U << TABLE_LOG_SIZE_MAX,
		};
	reply.max_wq_type_rq = OBJECTS_MAX;
	if (nic_has(nic, CAP_CSUM))
		reply.raw_packet_caps |= IBV_RAW_PACKET_CAP_IP_CSUM;
	if (nic_has(nic, CAP_VLAN_STRIP))
		reply.raw_packet_caps |= IBV_RAW_PACKET_CAP_CVLAN_STRIPPING;
	if (nic_has(nic, CAP_KEEP_FCS)) {
		reply.raw_packet_caps |= IBV_RAW_PACKET_CAP_SCATTER_FCS;
		reply.device_cap_flags_ex |= IBV_DEVICE_RAW_SCATTER_FCS;
	}
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	reply_vendor_capabilities(request);
	return 0;
}

int
query_port(const struct request *request)
{
	const struct nic *nic = request->nic;
	const struct link_mode *mode = nic_link_mode(nic);
	struct ib_uverbs_query_port_resp_ex extended = {0};
	struct ib_uverbs_query_port_resp *reply = &extended.legacy_resp;
	uint64_t port = request_number(request, UVERBS_ATTR_QUERY_PORT_PORT_NUM);
	bool up;

	if (!card_has_port(nic->card, port))
		return -EINVAL;
	up = nic_port_is_up(nic, port);
	*reply = (struct ib_uverbs_query_port_resp){
		.port_cap_flags = IBV_PORT_CM_SUP,
		.max_msg_sz = 1U << 30,
		.gid_tbl_len = GID_TABLE_SIZE,
		.pkey_tbl_len = 1,
		.state = up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = nic_active_mtu(nic),
		.active_width = WIDTH_4X,
		.active_speed = SPEED_25_GBPS,
		.phys_state = up ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED,
	};
	/* With no link to translate, the kernel's default stays (mlx5_query_port_roce). */
	if (!up && !nic->settings->infiniband)
		reply->active_speed = SPEED_QDR;
	if (up && mode != NULL) {
		reply->active_width = mode->verbs_width;
		reply->active_speed = mode->verbs_speed;
	}
	if (nic->settings->infiniband) {
		reply->link_layer = IBV_LINK_LAYER_INFINIBAND;
		reply->lid = card_lid(nic->card);
		reply->sm_lid = 1;
		reply->max_vl_num = 1;
	} else if (card_is_switchdev(nic->card)) {
		reply->link_layer = IBV_LINK_LAYER_ETHERNET;
		reply->port_cap_flags = 0;
		reply->gid_tbl_len = 0;
	} else {
		reply->link_layer = IBV_LINK_LAYER_ETHERNET;
		reply->port_cap_flags |= IBV_PORT_IP_BASED_GIDS;
		reply->flags = IBV_QPF_GRH_REQUIRED;
	}
	request_write(request, UVERBS_ATTR_QUERY_PORT_RESP, &extended, sizeof(extended));
	return 0;
}

int
query_vport(const struct request *request)
{
	const struct card *card = request->nic->card;
	uint64_t port = request_number(request, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	struct mlx5_ib_uapi_query_port reply = {.flags = MLX5_IB_UAPI_QUERY_PORT_VPORT};

	if (!card_has_port(card, port))
		return -EINVAL;
	if (port == card_uplink_port(card))
		reply.vport = VPORT_UPLINK;
	else if (card_port_is_representor(card, port))
		reply.vport = port - 1;
	else
		return -EOPNOTSUPP;
	request_write(request, MLX5_IB_ATTR_QUERY_PORT, &reply, sizeof(reply));
	return 0;
}
