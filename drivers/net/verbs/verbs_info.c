/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port says of itself and its link. The ethdev operations work in a secondary too. */

#include "verbs_control.h"

#define DEFAULT_RING 512
#define DEFAULT_BURST 32
#define BOTH(type) RTE_PTYPE_##type, RTE_PTYPE_INNER_##type
#define LIMITS(ring, chain) ((struct rte_eth_desc_lim){ring, VERBS_MIN_RING, 1, chain, chain})

static int
get_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	const struct verbs_shared *shared = dev->data->dev_private;
	const struct verbs_caps *caps = &shared->caps;
	const struct rte_eth_dev_portconf defaults = {DEFAULT_BURST, DEFAULT_RING, 1};

	info->if_index = if_nametoindex(shared->location.interface);
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = caps->max_mtu;
	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->max_rx_pktlen = caps->max_mtu + VERBS_FRAME_OVERHEAD;
	info->max_rx_queues = info->max_tx_queues = caps->max_queues;
	info->max_mac_addrs = VERBS_MAX_MACS;
	info->rx_offload_capa = caps->rx_offloads;
	info->rx_queue_offload_capa = caps->rx_offloads & ~RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->tx_offload_capa = info->tx_queue_offload_capa = caps->tx_offloads;
	info->reta_size = caps->reta_size;
	info->hash_key_size = caps->rss_types != 0 ? VERBS_RSS_KEY_SIZE : 0;
	info->flow_type_rss_offloads = caps->rss_types;
	info->rx_desc_lim = LIMITS(caps->max_ring, caps->max_rx_segments);
	info->tx_desc_lim = LIMITS(caps->max_tx_ring ?: caps->max_ring, caps->max_tx_segments);
	info->default_rxportconf = info->default_txportconf = defaults;
	info->switch_info.rx_domain = caps->rx_domain;
	info->speed_capa = caps->speeds;
	info->dev_capa = RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP |
			 RTE_ETH_DEV_CAPA_RUNTIME_TX_QUEUE_SETUP | caps->device_capabilities;
	return 0;
}

static void
get_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct verbs_rxq *rxq = dev->data->rx_queues[index];

	info->mp = rxq->pool;
	info->scattered_rx = rxq->segments > 1;
	info->nb_desc = rxq->queue.size;
	info->rx_buf_size = rxq->room;
	info->conf.rx_free_thresh = rxq->refill_batch;
	info->conf.rx_drop_en = 1;
	info->conf.share_group = rxq->record.share >> 16;
	info->conf.share_qid = (uint16_t)rxq->record.share;
	info->conf.rx_deferred_start = rxq->record.deferred_start;
	info->conf.offloads = rxq->record.offloads;
}

static void
get_txq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct verbs_txq *txq = dev->data->tx_queues[index];

	info->nb_desc = txq->queue.size;
	info->conf.tx_rs_thresh = txq->signal_every;
	info->conf.tx_deferred_start = txq->record.deferred_start;
	info->conf.offloads = txq->record.offloads;
}

static int
get_mode(const struct rte_eth_dev *dev, unsigned int direction, uint16_t index,
	 struct rte_eth_burst_mode *mode)
{
	const struct verbs_port *port = dev->process_private;
	const struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (queue == NULL)
		return -EINVAL;
	mode->flags = direction == VERBS_RX ? RTE_ETH_BURST_FLAG_PER_QUEUE : 0;
	rte_strlcpy(mode->info, verbs_ring_ops_of(port, queue)->mode(port, queue),
		    sizeof(mode->info));
	return 0;
}

VERBS_OP(int, get_rx_mode, get_mode(dev, VERBS_RX, i, mode), uint16_t i,
	 struct rte_eth_burst_mode *mode)
VERBS_OP(int, get_tx_mode, get_mode(dev, VERBS_TX, i, mode), uint16_t i,
	 struct rte_eth_burst_mode *mode)
VERBS_OP(int, is_removed, verbs_port_removed(dev->process_private))

static int
get_firmware(struct rte_eth_dev *dev, char *text, size_t size)
{
	const struct verbs_shared *shared = dev->data->dev_private;
	size_t length = snprintf(text, size, "%s", shared->caps.firmware);

	return length < size ? 0 : (int)length + 1;
}

static const uint32_t *
list_packet_types(struct rte_eth_dev *dev, size_t *count)
{
	static const uint32_t from_cqe[] = {RTE_PTYPE_L2_ETHER,
					    BOTH(L3_IPV4_EXT_UNKNOWN),
					    BOTH(L3_IPV6_EXT_UNKNOWN),
					    BOTH(L4_NONFRAG),
					    BOTH(L4_FRAG),
					    BOTH(L4_TCP),
					    BOTH(L4_UDP),
					    RTE_PTYPE_TUNNEL_VXLAN,
					    RTE_PTYPE_TUNNEL_GRE,
					    RTE_PTYPE_UNKNOWN};
	static const uint32_t from_headers[] = {
		BOTH(L2_ETHER),	      RTE_PTYPE_L2_ETHER_VLAN, RTE_PTYPE_L2_ETHER_QINQ,
		BOTH(L3_IPV4),	      BOTH(L3_IPV4_EXT),       BOTH(L3_IPV6),
		BOTH(L3_IPV6_EXT),    BOTH(L4_FRAG),	       BOTH(L4_TCP),
		BOTH(L4_UDP),	      BOTH(L4_SCTP),	       RTE_PTYPE_TUNNEL_IP,
		RTE_PTYPE_TUNNEL_GRE, RTE_PTYPE_TUNNEL_NVGRE,  RTE_PTYPE_TUNNEL_VXLAN,
		RTE_PTYPE_UNKNOWN};
	const struct verbs_shared *shared = dev->data->dev_private;
	bool exact = shared->args.ptype == VERBS_PTYPE_EXACT;

	*count = (exact ? RTE_DIM(from_headers) : RTE_DIM(from_cqe)) - 1;
	return exact ? from_headers : shared->caps.packet_types ? from_cqe : NULL;
}

VERBS_DEFINE_PTYPES_GET(get_packet_types, list_packet_types)

/* A CQE's types cost nothing, so only the reading of headers is worth turning off. */
static int
set_packet_types(struct rte_eth_dev *dev, uint32_t wanted)
{
	VERBS_LOCK_PORT(port, dev);
	port->shared->types_unwanted = wanted == RTE_PTYPE_UNKNOWN;
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX)
		VERBS_RXQ(queue)->exact_types = VERBS_READS_TYPES(port->shared);
	return 0;
}

/* In Mb/s, from the InfiniBand terms in which verbs describes every link. */
static uint32_t
speed_of(const struct ibv_port_attr *attributes)
{
	static const uint32_t speeds[] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
	static const uint32_t lanes[] = {1, 4, 8, 12, 2};
	unsigned int speed = __builtin_ffs(attributes->active_speed) - 1;
	unsigned int width = __builtin_ffs(attributes->active_width) - 1;

	if (speed >= RTE_DIM(speeds) || width >= RTE_DIM(lanes))
		return RTE_ETH_SPEED_NUM_UNKNOWN;
	return speeds[speed] * lanes[width];
}

bool
verbs_link_refresh(struct verbs_port *port)
{
	struct rte_eth_link link = {.link_duplex = RTE_ETH_LINK_FULL_DUPLEX,
				    .link_autoneg = RTE_ETH_LINK_AUTONEG};
	const struct verbs_location *location = &port->shared->location;
	struct ibv_port_attr attributes;
	uint32_t supported = 0, speed = 0;

	if (verbs_port_removed(port))
		return rte_eth_linkstatus_set(port->dev, &link) == 0;
	if (ibv_query_port(port->context, location->port, &attributes) != 0)
		return false;
	verbs_netdev_speeds(location->interface, &speed, &supported);
	speed = speed ?: speed_of(&attributes);
	if (port->shared->caps.speeds == 0)
		port->shared->caps.speeds =
			supported | rte_eth_speed_bitflag(speed, link.link_duplex);
	link.link_status =
		attributes.state == IBV_PORT_ACTIVE && verbs_netdev_is_up(location->interface);
	link.link_speed = link.link_status == RTE_ETH_LINK_UP ? speed : 0;
	if (port->link->observe != NULL)
		port->link->observe(port, &attributes, link.link_status == RTE_ETH_LINK_UP);
	return rte_eth_linkstatus_set(port->dev, &link) == 0;
}

static int
update_link(struct rte_eth_dev *dev, int wait __rte_unused)
{
	VERBS_LOCK_PORT(port, dev);
	/* A secondary reads what the primary's event handler has stored. */
	return port->primary && verbs_link_refresh(port) ? 0 : -1;
}

/* Marks arrive unasked, and nothing else is on offer. */
static int
negotiate_metadata(struct rte_eth_dev *dev __rte_unused, uint64_t *features)
{
	*features &= RTE_ETH_RX_METADATA_USER_FLAG | RTE_ETH_RX_METADATA_USER_MARK;
	return 0;
}

void
verbs_info_add_ops(struct eth_dev_ops *ops)
{
	ops->dev_infos_get = get_info;
	ops->rxq_info_get = get_rxq_info;
	ops->txq_info_get = get_txq_info;
	ops->rx_burst_mode_get = get_rx_mode;
	ops->tx_burst_mode_get = get_tx_mode;
	ops->fw_version_get = get_firmware;
	ops->dev_supported_ptypes_get = get_packet_types;
	ops->dev_ptypes_set = set_packet_types;
	ops->link_update = update_link;
	ops->eth_dev_priv_dump = verbs_dump;
	ops->is_removed = is_removed;
	ops->rx_metadata_negotiate = negotiate_metadata;
}
