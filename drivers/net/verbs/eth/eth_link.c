/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, starts and stops an Ethernet link. */

#include "eth_link.h"

#define RSS_FIELDS                                                                                 \
	(VERBS_HASH(IPV4) | VERBS_HASH(IPV6) | VERBS_HASH(PORT_TCP) | VERBS_HASH(PORT_UDP))
#define RSS_TYPES                                                                                  \
	(RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_L3_SRC_ONLY |            \
	 RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY | RTE_ETH_RSS_L4_DST_ONLY)

static bool
sees_into_tunnels(const struct verbs_port *port)
{
	const uint32_t both = MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_VXLAN |
			      MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_GRE;
	struct mlx5dv_context device = {.comp_mask = MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS};

	return mlx5dv_is_supported(port->context->device) &&
	       mlx5dv_query_device(port->context, &device) == 0 &&
	       (device.tunnel_offloads_caps & both) == both;
}

static void
find_offloads(const struct verbs_port *port, const struct ibv_device_attr_ex *device,
	      struct verbs_caps *caps)
{
	const bool tso = device->tso_caps.max_tso != 0 &&
			 ibv_is_qpt_supported(device->tso_caps.supported_qpts, IBV_QPT_RAW_PACKET);
	const bool strips = (device->raw_packet_caps & IBV_RAW_PACKET_CAP_CVLAN_STRIPPING) != 0;

	caps->tunnels = verbs_device_has(port, "tunnel offloads", sees_into_tunnels(port));
	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	caps->tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
			    RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (verbs_device_has(port, "timestamps", device->completion_timestamp_mask != 0))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	if (caps->rss_types != 0 && verbs_device_has(port, "VLAN stripping", strips))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	if (!verbs_device_has(port, "checksum offload",
			      device->device_cap_flags_ex & IBV_DEVICE_RAW_IP_CSUM))
		return;
	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
			     RTE_ETH_TX_OFFLOAD_TCP_CKSUM |
			     (caps->tunnels ? RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM : 0);
	if (!verbs_device_has(port, "TSO", tso))
		return;
	caps->max_tso = device->tso_caps.max_tso;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_TCP_TSO;
	if (caps->tunnels)
		caps->tx_offloads |=
			RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
}

static void
find_capabilities(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_rss_caps *rss = &port->device.rss_caps;
	const uint32_t entries =
		RTE_MIN(rss->max_rwq_indirection_table_size, (uint32_t)VERBS_MAX_RETA);
	const bool spreads = entries != 0 &&
			     (rss->rx_hash_fields_mask & RSS_FIELDS) == RSS_FIELDS &&
			     ibv_is_qpt_supported(rss->supported_qpts, IBV_QPT_RAW_PACKET) &&
			     (rss->rx_hash_function & IBV_RX_HASH_FUNC_TOEPLITZ) != 0;

	caps->max_mtu = VERBS_MAX_MTU;
	caps->max_queues = VERBS_MAX_QUEUES;
	/* The smallest ring must still have four WQEs. */
	caps->max_rx_segments =
		rte_align32prevpow2(RTE_MIN(port->device.orig_attr.max_sge, VERBS_MIN_RING / 4));
	caps->marks = caps->packet_types = true;
	caps->device_capabilities = RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
	if (verbs_device_has(port, "RSS", spreads)) {
		caps->rss_types = RSS_TYPES;
		caps->rx_offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH;
		caps->reta_size = rte_align32prevpow2(entries);
		caps->max_queues = RTE_MIN(caps->max_queues, caps->reta_size);
	}
	find_offloads(port, &port->device, caps);
}

/* A ConnectX makes its GUID out of its MAC address, with two bytes put in the middle. */
static void
find_address(const struct verbs_port *port, struct rte_ether_addr *mac)
{
	const uint8_t *guid = (const uint8_t *)&port->device.orig_attr.node_guid;

	if (verbs_netdev_mac(port->shared->location.interface, mac) == 0)
		return;
	*mac = (struct rte_ether_addr){{guid[0], guid[1], guid[2], guid[5], guid[6], guid[7]}};
	if (!rte_is_valid_assigned_ether_addr(mac))
		rte_eth_random_addr(mac->addr_bytes);
}

/* A raw-packet QP sends. A WQ receives, or on a device without RSS another such QP. */
static bool
create(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	struct ibv_wq_init_attr attributes = {
		slot, IBV_WQT_RQ, shape->wqes, shape->segments, .pd = port->pd, .cq = slot->cq};
	const struct ibv_qp_cap send = {shape->wqes, 0, shape->segments, 0, 0};
	const struct ibv_qp_cap receive = {0, shape->wqes, 0, shape->segments, 0};

	if (shape->direction == VERBS_TX || port->shared->caps.rss_types == 0)
		return verbs_slot_add_qp(port, slot, shape->direction == VERBS_TX ? send : receive,
					 shape->tso_header);
	slot->wq = ibv_create_wq(port->context, &attributes);
	return slot->wq != NULL;
}

/* Shows now, and not at start, whether this device and this user may send raw frames. */
static int
try_queue(struct verbs_port *port)
{
	const struct verbs_shape smallest = {.direction = VERBS_TX, .wqes = 1, .segments = 1};
	struct verbs_slot trial = {0};
	bool made = verbs_slot_add_cq(port, &trial, 1) && create(port, &trial, &smallest);
	int error = made ? 0 : verbs_errno();

	verbs_slot_destroy(&trial);
	if (error == EOPNOTSUPP || error == EINVAL)
		return VERBS_FAIL(port, device, ENOTSUP,
				  "%s has no raw-packet queues, which link=eth needs; use link=ud",
				  port->shared->location.device);
	return VERBS_TRY(port, device, "create a raw-packet queue", error);
}

static int
open_link(struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	int mtu = verbs_netdev_mtu(location->interface), ret;
	struct verbs_eth *eth;

	if (!port->ethernet)
		return VERBS_FAIL(port, device, ENOTSUP,
				  "port %u of %s is InfiniBand; link=eth needs it switched to "
				  "Ethernet (`mstconfig set LINK_TYPE_P1=ETH`); or use link=ud",
				  location->port, location->device);
	if (port->shared->args.group != VERBS_DEFAULT_GROUP || port->shared->args.source != 0)
		return VERBS_FAIL(port, device, EINVAL,
				  "group and source are for link=ud; add that, or leave them out");
	ret = try_queue(port);
	eth = ret == 0 ? calloc(1, sizeof(*eth)) : NULL;
	if (eth == NULL)
		return ret ?: VERBS_TRY(port, device, "allocate the port", ENOMEM);
	eth->membership_fd = -1;
	TAILQ_INIT(&eth->rules);
	port->link_state = eth;
	port->filters = &eth->filters;
	find_capabilities(port, &port->shared->caps);
	find_address(port, &eth->filters.unicast[0]);
	port->dev->data->mac_addrs[0] = eth->filters.unicast[0];
	if (mtu > 0)
		port->dev->data->mtu = mtu;
	return verbs_rss_configure(port);
}

static void
close_link(struct verbs_port *port)
{
	verbs_flow_ops.flush(port->dev, NULL);
	free(port->link_state);
}

static int
configure(struct verbs_port *port)
{
	VERBS_ETH(port)->filters.by_vlan =
		(port->dev->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0;
	return verbs_rss_configure(port);
}

static int
start(struct verbs_port *port)
{
	const char *interface = port->shared->location.interface;
	struct verbs_eth *eth = VERBS_ETH(port);

	eth->steering = verbs_queue_count(port, VERBS_RX) != 0;
	if (!eth->steering)
		return 0;
	if (!eth->filters.isolated && verbs_netdev_has_address(interface))
		VERBS_LOG(port, device, WARNING,
			  "%s has an IP address, and the kernel gets none of its traffic while "
			  "this port runs; to share it, use rte_flow_isolate() (in testpmd, "
			  "--flow-isolate-all)",
			  interface);
	/* These first, or the filters would take their frames for a moment. */
	return verbs_flows_install(port) ?: verbs_filters_apply(port, &eth->filters);
}

static void
stop(struct verbs_port *port)
{
	struct verbs_rule *rule;

	VERBS_ETH(port)->steering = false;
	verbs_filters_apply(port, port->filters);
	TAILQ_FOREACH(rule, &VERBS_ETH(port)->rules, link)
		verbs_rule_take_down(port, rule, &rule->installed);
}

static int
redirect(struct verbs_port *port, const struct verbs_slot *old)
{
	int ret = verbs_rules_renew(port, old, NULL);

	/* Back from aside, where their order among rules differs; if that fails they still work. */
	if (ret == 0)
		verbs_rules_renew(port, NULL, NULL);
	return VERBS_TRY(port, flow, "steer to a new queue", ret);
}

static int
get_flow_ops(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	*ops = &verbs_flow_ops;
	return 0;
}

static void
add_ops(const struct verbs_port *port, struct eth_dev_ops *ops)
{
	verbs_rss_add_ops(port, ops);
	if (!port->primary)
		return;
	verbs_vlan_add_ops(ops);
	ops->flow_ops_get = get_flow_ops;
}

const struct verbs_link verbs_eth_link = {
	.name = "eth",
	.open = open_link,
	.close = close_link,
	.configure = configure,
	.set_mtu = verbs_port_set_interface_mtu,
	.filter = verbs_filters_apply,
	.create = create,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.brief = verbs_flows_brief,
	.add_ops = add_ops,
};
