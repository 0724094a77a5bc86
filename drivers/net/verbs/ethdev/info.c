/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/info.h"
#include "device/link_status.h"
#include "ethdev/ethdev.h"
#include "queue/link.h"
#include "queue/rxq.h"
#include "queue/txq.h"

#define DEFAULT_RING 512
#define DEFAULT_BURST 32
/* These are done by the rules, before a frame has a queue. */
#define PORT_WIDE_RX_OFFLOADS (RTE_ETH_RX_OFFLOAD_VLAN_FILTER | RTE_ETH_RX_OFFLOAD_TCP_LRO)

static const uint32_t types_from_cqe[] = {
	RTE_PTYPE_L2_ETHER,
	RTE_PTYPE_L3_IPV4_EXT_UNKNOWN,
	RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN,
	RTE_PTYPE_L3_IPV6_EXT_UNKNOWN,
	RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN,
	RTE_PTYPE_L4_NONFRAG,
	RTE_PTYPE_INNER_L4_NONFRAG,
	RTE_PTYPE_L4_FRAG,
	RTE_PTYPE_INNER_L4_FRAG,
	RTE_PTYPE_L4_TCP,
	RTE_PTYPE_INNER_L4_TCP,
	RTE_PTYPE_L4_UDP,
	RTE_PTYPE_INNER_L4_UDP,
	RTE_PTYPE_TUNNEL_VXLAN,
	RTE_PTYPE_TUNNEL_GRE,
	RTE_PTYPE_TUNNEL_NVGRE,
	RTE_PTYPE_TUNNEL_VXLAN_GPE,
	RTE_PTYPE_TUNNEL_GENEVE,
	RTE_PTYPE_TUNNEL_GTPU,
	RTE_PTYPE_TUNNEL_IP,
	RTE_PTYPE_TUNNEL_MPLS_IN_GRE,
	RTE_PTYPE_TUNNEL_MPLS_IN_UDP,
	RTE_PTYPE_UNKNOWN,
};

static const uint32_t types_from_headers[] = {
	RTE_PTYPE_L2_ETHER,	 RTE_PTYPE_INNER_L2_ETHER,
	RTE_PTYPE_L2_ETHER_VLAN, RTE_PTYPE_INNER_L2_ETHER_VLAN,
	RTE_PTYPE_L2_ETHER_QINQ, RTE_PTYPE_INNER_L2_ETHER_QINQ,
	RTE_PTYPE_L3_IPV4,	 RTE_PTYPE_INNER_L3_IPV4,
	RTE_PTYPE_L3_IPV4_EXT,	 RTE_PTYPE_INNER_L3_IPV4_EXT,
	RTE_PTYPE_L3_IPV6,	 RTE_PTYPE_INNER_L3_IPV6,
	RTE_PTYPE_L3_IPV6_EXT,	 RTE_PTYPE_INNER_L3_IPV6_EXT,
	RTE_PTYPE_L4_FRAG,	 RTE_PTYPE_INNER_L4_FRAG,
	RTE_PTYPE_L4_TCP,	 RTE_PTYPE_INNER_L4_TCP,
	RTE_PTYPE_L4_UDP,	 RTE_PTYPE_INNER_L4_UDP,
	RTE_PTYPE_L4_SCTP,	 RTE_PTYPE_INNER_L4_SCTP,
	RTE_PTYPE_TUNNEL_IP,	 RTE_PTYPE_TUNNEL_GRE,
	RTE_PTYPE_TUNNEL_NVGRE,	 RTE_PTYPE_TUNNEL_VXLAN,
	RTE_PTYPE_UNKNOWN,
};

/* There is no least size, since a ring that is too small is enlarged. */
static struct rte_eth_desc_lim
ring_limits(uint16_t max_ring, uint16_t max_segments)
{
	return (struct rte_eth_desc_lim){
		.nb_max = max_ring,
		.nb_align = 1,
		.nb_seg_max = max_segments,
		.nb_mtu_seg_max = max_segments,
	};
}

/* A program that leaves these to net_mlx5 has sized its pools for them. */
static struct rte_eth_dev_portconf
defaults_of_net_mlx5(const struct rte_eth_dev_data *data, uint32_t speeds)
{
	const bool fast = (speeds & (RTE_ETH_LINK_SPEED_100G | RTE_ETH_LINK_SPEED_200G)) != 0;
	struct rte_eth_dev_portconf defaults = {
		.burst_size = 64,
		.ring_size = 256,
		.nb_queues = fast ? 16 : 8,
	};

	if (data->nb_rx_queues > 2 || data->nb_tx_queues > 2)
		defaults.ring_size = fast ? 2048 : 4096;
	return defaults;
}

static struct rte_eth_dev_portconf
port_defaults(const struct rte_eth_dev *dev, uint16_t max_ring)
{
	const struct verbs_port_shared *shared = verbs_port_of(dev)->shared;
	const struct verbs_caps *caps = &shared->caps;
	struct rte_eth_dev_portconf defaults = {
		.burst_size = DEFAULT_BURST,
		.ring_size = DEFAULT_RING,
		.nb_queues = 1,
	};

	if (!shared->claimed)
		return defaults;
	defaults = defaults_of_net_mlx5(dev->data, caps->speeds);
	defaults.ring_size = RTE_MIN(defaults.ring_size, max_ring);
	defaults.nb_queues = RTE_MIN(defaults.nb_queues, caps->max_queues);
	return defaults;
}

int
verbs_dev_infos_get(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	const struct verbs_port_shared *shared = verbs_port_of(dev)->shared;
	const struct verbs_caps *caps = &shared->caps;

	info->if_index = shared->if_index;
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = caps->max_mtu;
	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->max_rx_pktlen = caps->max_mtu + VERBS_FRAME_OVERHEAD;
	info->max_rx_queues = caps->max_queues;
	info->max_tx_queues = caps->max_queues;
	info->max_mac_addrs = VERBS_MAX_MACS;
	info->rx_offload_capa = caps->rx_offloads;
	info->rx_queue_offload_capa = caps->rx_offloads & ~PORT_WIDE_RX_OFFLOADS;
	if ((caps->rx_offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0)
		info->max_lro_pkt_size = VERBS_MAX_LRO;
	info->tx_offload_capa = caps->tx_offloads;
	info->tx_queue_offload_capa = caps->tx_offloads;
	info->reta_size = caps->reta_size;
	info->hash_key_size = caps->rss_types != 0 ? VERBS_RSS_KEY_SIZE : 0;
	info->flow_type_rss_offloads = caps->rss_types;
	info->rx_desc_lim = ring_limits(caps->max_rx_ring, caps->max_rx_segments);
	info->tx_desc_lim = ring_limits(caps->max_tx_ring, caps->max_tx_segments);
	if ((caps->rx_offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0) {
		info->rx_seg_capa.multi_pools = 1;
		info->rx_seg_capa.offset_allowed = 1;
		info->rx_seg_capa.max_nseg = caps->max_rx_segments;
	}
	info->default_rxportconf = port_defaults(dev, caps->max_rx_ring);
	info->default_txportconf = port_defaults(dev, caps->max_tx_ring);
	info->switch_info.rx_domain = caps->rx_domain;
	info->speed_capa = caps->speeds;
	info->dev_capa = RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP |
			 RTE_ETH_DEV_CAPA_RUNTIME_TX_QUEUE_SETUP | caps->device_capabilities;
	return 0;
}

int
verbs_fw_version_get(struct rte_eth_dev *dev, char *text, size_t size)
{
	const size_t length = snprintf(text, size, "%s", verbs_port_of(dev)->shared->caps.firmware);

	if (length >= size)
		return (int)length + 1;
	return 0;
}

int
verbs_is_removed(struct rte_eth_dev *dev)
{
	return verbs_port_removed(verbs_port_of(dev));
}

/* As ethdev wants it: 0 if the status has changed, and else -1. */
int
verbs_link_update(struct rte_eth_dev *dev, int wait __rte_unused)
{
	struct verbs_port *port = verbs_port_of(dev);
	bool changed;

	/* A secondary reads what the primary's event handler has stored. */
	if (!port->primary)
		return -1;
	pthread_mutex_lock(&port->lock);
	changed = verbs_link_status_refresh(port);
	pthread_mutex_unlock(&port->lock);
	return changed ? 0 : -1;
}

void
verbs_rxq_info_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct verbs_rxq *rxq = dev->data->rx_queues[index];
	const struct verbs_queue_ctrl *ctrl = rxq->queue.ctrl;

	info->mp = rxq->pool;
	info->scattered_rx = rxq->segments > 1;
	info->nb_desc = rxq->queue.size;
	info->rx_buf_size = rxq->room;
	info->conf.rx_free_thresh = rxq->refill_batch;
	info->conf.rx_drop_en = 1;
	info->conf.share_group = ctrl->share_group;
	info->conf.share_qid = ctrl->share_qid;
	info->conf.rx_deferred_start = ctrl->deferred_start;
	info->conf.offloads = ctrl->offloads;
}

void
verbs_txq_info_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct verbs_txq *txq = dev->data->tx_queues[index];

	info->nb_desc = txq->queue.size;
	info->conf.tx_rs_thresh = txq->signal_every;
	info->conf.tx_deferred_start = txq->queue.ctrl->deferred_start;
	info->conf.offloads = txq->queue.ctrl->offloads;
}

static int
describe_burst(const struct verbs_port *port, enum verbs_direction direction, uint16_t index,
	       struct rte_eth_burst_mode *mode)
{
	const struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (queue == NULL)
		return -EINVAL;
	if (direction == VERBS_RX)
		mode->flags = RTE_ETH_BURST_FLAG_PER_QUEUE;
	verbs_queue_describe(port, queue, mode->info, sizeof(mode->info));
	return 0;
}

int
verbs_rx_burst_mode_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_burst_mode *mode)
{
	return describe_burst(verbs_port_of(dev), VERBS_RX, index, mode);
}

int
verbs_tx_burst_mode_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_burst_mode *mode)
{
	return describe_burst(verbs_port_of(dev), VERBS_TX, index, mode);
}

/* Marks arrive unasked, and nothing else is on offer. */
int
verbs_rx_metadata_negotiate(struct rte_eth_dev *dev __rte_unused, uint64_t *features)
{
	*features &= RTE_ETH_RX_METADATA_USER_FLAG | RTE_ETH_RX_METADATA_USER_MARK;
	return 0;
}

/* The count leaves out the RTE_PTYPE_UNKNOWN that ends each list. */
const uint32_t *
verbs_ptypes_get(struct rte_eth_dev *dev, size_t *count)
{
	const struct verbs_port_shared *shared = verbs_port_of(dev)->shared;

	if (shared->args.ptype == VERBS_PTYPE_EXACT) {
		*count = RTE_DIM(types_from_headers) - 1;
		return types_from_headers;
	}
	if (shared->caps.packet_types) {
		*count = RTE_DIM(types_from_cqe) - 1;
		return types_from_cqe;
	}
	*count = 0;
	return NULL;
}

const uint32_t *
verbs_ptypes_get_list(struct rte_eth_dev *dev)
{
	size_t count;

	return verbs_ptypes_get(dev, &count);
}

/* A CQE's types cost nothing, so only the reading of headers is worth turning off. */
int
verbs_ptypes_set(struct rte_eth_dev *dev, uint32_t wanted)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue;

	pthread_mutex_lock(&port->lock);
	verbs_ethdev_shared_of(port)->types_unwanted = wanted == RTE_PTYPE_UNKNOWN;
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX)
		verbs_rxq_of(queue)->exact_types = verbs_wants_exact_types(port);
	pthread_mutex_unlock(&port->lock);
	return 0;
}
