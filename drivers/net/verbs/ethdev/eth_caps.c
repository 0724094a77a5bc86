/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "ethdev/eth_caps.h"
#include "flow/rss_expand.h"

#define HASH_FIELDS (VERBS_HASH_IPV4 | VERBS_HASH_IPV6 | VERBS_HASH_TCP | VERBS_HASH_UDP)
#define RSS_TYPES                                                                                  \
	(RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_L3_SRC_ONLY |            \
	 RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY | RTE_ETH_RSS_L4_DST_ONLY)

static bool
has_rss(const struct ibv_rss_caps *rss)
{
	return rss->max_rwq_indirection_table_size != 0 &&
	       (rss->rx_hash_fields_mask & HASH_FIELDS) == HASH_FIELDS &&
	       ibv_is_qpt_supported(rss->supported_qpts, IBV_QPT_RAW_PACKET) &&
	       (rss->rx_hash_function & IBV_RX_HASH_FUNC_TOEPLITZ) != 0;
}

static bool
has_tso(const struct ibv_tso_caps *tso)
{
	return tso->max_tso != 0 && ibv_is_qpt_supported(tso->supported_qpts, IBV_QPT_RAW_PACKET);
}

static bool
is_connectx(const struct verbs_port *port)
{
	return mlx5dv_is_supported(port->device->context->device);
}

static void
find_tunnels(const struct verbs_port *port, struct verbs_caps *caps)
{
	const uint32_t vxlan_and_gre = MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_VXLAN |
				       MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_GRE;
	const uint32_t parsing = MLX5DV_SW_PARSING | MLX5DV_SW_PARSING_CSUM | MLX5DV_SW_PARSING_LSO;
	struct mlx5dv_context device = {
		.comp_mask = MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS | MLX5DV_CONTEXT_MASK_SWP,
	};

	if (is_connectx(port) && mlx5dv_query_device(port->device->context, &device) == 0)
		caps->tunnels = (device.tunnel_offloads_caps & vxlan_and_gre) == vxlan_and_gre;
	if (verbs_port_has(port, "tunnel offloads", caps->tunnels))
		caps->software_parser =
			(device.sw_parsing_caps.sw_parsing_offloads & parsing) == parsing;
}

static void
find_rate_limits(const struct ibv_packet_pacing_caps *pacing, struct verbs_caps *caps)
{
	if (!ibv_is_qpt_supported(pacing->supported_qpts, IBV_QPT_RAW_PACKET))
		return;
	caps->min_rate_limit = pacing->qp_rate_limit_min;
	caps->max_rate_limit = pacing->qp_rate_limit_max;
}

static void
find_rss(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_rss_caps *rss = &port->device->attr.rss_caps;

	if (!verbs_port_has(port, "RSS", has_rss(rss)))
		return;
	caps->rss_types = RSS_TYPES;
	/* The kernel hashes the SPI on any ConnectX, but does not list it among the fields. */
	if (is_connectx(port))
		caps->rss_types |= RTE_ETH_RSS_ESP;
	caps->loopback = is_connectx(port);
	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
	caps->reta_size = rte_align32prevpow2(
		RTE_MIN(rss->max_rwq_indirection_table_size, (uint32_t)VERBS_MAX_RETA));
	caps->max_queues = RTE_MIN(caps->max_queues, caps->reta_size);
}

static void
find_offloads(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_device_attr_ex *device = &port->device->attr;
	const bool strips = (device->raw_packet_caps & IBV_RAW_PACKET_CAP_CVLAN_STRIPPING) != 0;
	const bool sums = (device->device_cap_flags_ex & IBV_DEVICE_RAW_IP_CSUM) != 0;

	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT |
			     RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
			     RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (verbs_port_has(port, "timestamps", device->completion_timestamp_mask != 0))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	if ((device->raw_packet_caps & IBV_RAW_PACKET_CAP_SCATTER_FCS) != 0)
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	/* Only a WQ can be told to strip, and only a device with RSS receives on WQs. */
	if (caps->rss_types != 0 && verbs_port_has(port, "VLAN stripping", strips))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;

	if (!verbs_port_has(port, "checksum offload", sums))
		return;
	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
			     RTE_ETH_TX_OFFLOAD_TCP_CKSUM;
	if (caps->tunnels)
		caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;

	if (!verbs_port_has(port, "TSO", has_tso(&device->tso_caps)))
		return;
	caps->max_tso = device->tso_caps.max_tso;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_TCP_TSO;
	if (caps->tunnels)
		caps->tx_offloads |=
			RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
	if (caps->software_parser)
		caps->tx_offloads |= VERBS_OTHER_TUNNEL_TSO;
}

void
verbs_eth_find_caps(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct verbs_device *device = port->device;

	caps->max_mtu = VERBS_MAX_MTU;
	caps->max_queues = VERBS_MAX_QUEUES;
	caps->max_rx_segments = VERBS_MAX_RX_SEGMENTS;
	/* A ConnectX reports the lower of its limits for sending and for receiving. */
	if (!is_connectx(port))
		caps->max_rx_segments = rte_align32prevpow2(
			RTE_MIN(device->attr.orig_attr.max_sge, VERBS_MAX_RX_SEGMENTS));
	caps->steering = true;
	caps->marks = true;
	caps->packet_types = true;
	caps->device_capabilities =
		RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP | RTE_ETH_DEV_CAPA_FLOW_SHARED_OBJECT_KEEP;
	find_rss(port, caps);
	find_tunnels(port, caps);
	find_rate_limits(&device->attr.packet_pacing_caps, caps);
	find_offloads(port, caps);
}
