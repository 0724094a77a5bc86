/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, starts and stops an Ethernet link. */

#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "eth_link.h"
#include "eth_rule.h"
#include "verbs_log.h"
#include "verbs_netdev.h"

#define RSS_FIELDS                                                                                 \
	(IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4 | IBV_RX_HASH_SRC_IPV6 |                      \
	 IBV_RX_HASH_DST_IPV6 | IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP |              \
	 IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)

#define RSS_TYPES                                                                                  \
	(RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_L3_SRC_ONLY |            \
	 RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY | RTE_ETH_RSS_L4_DST_ONLY)

static bool
have(const struct verbs_port *port, bool present, const char *feature)
{
	if (!present)
		VERBS_LOG(device, NOTICE, "%s: %s has no %s; the port does without", port->name,
			  port->shared->location.device, feature);
	return present;
}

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
find_offloads(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_device_attr_ex *device = &port->device;
	bool checksums = have(port, (device->device_cap_flags_ex & IBV_DEVICE_RAW_IP_CSUM) != 0,
			      "checksum offload");

	caps->tunnels = have(port, sees_into_tunnels(port), "tunnel offloads");
	caps->rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	caps->tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
			    RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (caps->rss_types != 0)
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
	if (have(port, device->completion_timestamp_mask != 0, "timestamps"))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	if (caps->rss_types != 0 &&
	    have(port, (device->raw_packet_caps & IBV_RAW_PACKET_CAP_CVLAN_STRIPPING) != 0,
		 "VLAN stripping"))
		caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	if (!checksums)
		return;
	caps->rx_offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
			     RTE_ETH_TX_OFFLOAD_TCP_CKSUM |
			     (caps->tunnels ? RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM : 0);
	if (!have(port,
		  device->tso_caps.max_tso != 0 &&
			  ibv_is_qpt_supported(device->tso_caps.supported_qpts, IBV_QPT_RAW_PACKET),
		  "TSO"))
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
	const struct ibv_device_attr *device = &port->device.orig_attr;

	caps->max_mtu = VERBS_MAX_MTU;
	caps->max_queues = VERBS_MAX_QUEUES;
	caps->max_ring = rte_align32prevpow2(RTE_MIN(device->max_qp_wr, VERBS_MAX_RING));
	/* The smallest ring must still have four WQEs. */
	caps->max_rx_segments = rte_align32prevpow2(RTE_MIN(device->max_sge, VERBS_MIN_RING / 4));
	caps->marks = true;
	caps->packet_types = true;
	caps->device_capabilities = RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
	if (have(port,
		 rss->max_rwq_indirection_table_size != 0 &&
			 ibv_is_qpt_supported(rss->supported_qpts, IBV_QPT_RAW_PACKET) &&
			 (rss->rx_hash_function & IBV_RX_HASH_FUNC_TOEPLITZ) != 0 &&
			 (rss->rx_hash_fields_mask & RSS_FIELDS) == RSS_FIELDS,
		 "RSS")) {
		caps->rss_types = RSS_TYPES;
		caps->reta_size = rte_align32prevpow2(
			RTE_MIN(rss->max_rwq_indirection_table_size, (uint32_t)VERBS_MAX_RETA));
		caps->max_queues = RTE_MIN(caps->max_queues, caps->reta_size);
	}
	find_offloads(port, caps);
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

static int
open_link(struct verbs_port *port)
{
	struct rte_eth_dev_data *data = port->dev->data;
	int mtu = verbs_netdev_mtu(port->shared->location.interface);
	struct verbs_eth *eth;
	int ret;

	if (port->link_layer != IBV_LINK_LAYER_ETHERNET)
		return VERBS_FAIL(device, ENOTSUP,
				  "%s: port %u of %s is InfiniBand; link=eth needs it switched to "
				  "Ethernet (`mstconfig set LINK_TYPE_P1=ETH`); or use link=ud",
				  port->name, port->shared->location.port,
				  port->shared->location.device);
	if (port->shared->args.group != VERBS_DEFAULT_GROUP || port->shared->args.source != 0)
		return VERBS_FAIL(
			device, EINVAL,
			"%s: group and source are for link=ud; add that, or leave them out",
			port->name);
	ret = verbs_eth_try_queue(port);
	if (ret != 0)
		return ret;
	eth = calloc(1, sizeof(*eth));
	if (eth == NULL)
		return verbs_refused(verbs_log_device, port->name, "allocate the port", ENOMEM);
	eth->membership_fd = -1;
	TAILQ_INIT(&eth->flows);
	port->link_state = eth;
	port->filters = &eth->filters;
	find_capabilities(port, &port->shared->caps);
	find_address(port, &data->mac_addrs[0]);
	eth->filters.unicast[0] = data->mac_addrs[0];
	if (mtu > 0)
		data->mtu = mtu;
	return verbs_rss_configure(port);
}

static void
close_link(struct verbs_port *port)
{
	verbs_flows_destroy(port);
	free(port->link_state);
	port->link_state = NULL;
}

static int
configure(struct verbs_port *port)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	int ret = verbs_port_check_modes(port);

	if (ret != 0)
		return ret;
	verbs_eth_of(port)->filters.by_vlan =
		(conf->rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0;
	return verbs_rss_configure(port);
}

static void
warn_of_kernel_traffic(const struct verbs_port *port)
{
	const char *interface = port->shared->location.interface;

	if (!verbs_eth_of(port)->filters.isolated && verbs_netdev_has_address(interface))
		VERBS_LOG(device, WARNING,
			  "%s: %s has an IP address, and the kernel gets none of its traffic while "
			  "this port runs; to share it, use rte_flow_isolate() (in testpmd, "
			  "--flow-isolate-all)",
			  port->name, interface);
}

static int
start(struct verbs_port *port)
{
	struct verbs_eth *eth = verbs_eth_of(port);
	int ret;

	if (verbs_queue_count(port, VERBS_RX) == 0)
		return 0;
	eth->spread = verbs_rss_spread(port, &port->shared->rss);
	if (eth->spread == NULL)
		return verbs_refused(verbs_log_flow, port->name, "set up RSS", ENOMEM);
	eth->steering = true;
	warn_of_kernel_traffic(port);
	/* These first, or the filters would take their frames for a moment. */
	ret = verbs_flows_install(port);
	return ret != 0 ? ret : verbs_filters_apply(port, &eth->filters);
}

static void
stop(struct verbs_port *port)
{
	struct verbs_eth *eth = verbs_eth_of(port);

	eth->steering = false;
	verbs_filters_uninstall(port);
	verbs_flows_uninstall(port);
	free(eth->spread);
	eth->spread = NULL;
}

static int
redirect(struct verbs_port *port, const struct verbs_slot *old)
{
	const struct verbs_eth *eth = verbs_eth_of(port);
	size_t flows = verbs_flows_using(port, old, NULL);
	struct verbs_rule **rules = calloc(flows + eth->filter_rule_count + 1, sizeof(*rules));
	size_t count = flows;
	int ret = -ENOMEM;

	if (rules != NULL) {
		verbs_flows_using(port, old, rules);
		for (size_t i = 0; i < eth->filter_rule_count; i++) {
			if (verbs_rule_uses(eth->filter_rules[i], old))
				rules[count++] = eth->filter_rules[i];
		}
		ret = verbs_rules_renew(port, rules, count, NULL);
	}
	/* Back from aside, where their order among other rules differs; if that fails they still
	 * work. */
	if (ret == 0)
		verbs_rules_renew(port, rules, flows, NULL);
	free(rules);
	return ret == 0 ? 0
			: verbs_refused(verbs_log_flow, port->name, "steer to a new queue", -ret);
}

static void
brief(struct verbs_port *port, struct verbs_queue *queue)
{
	if (queue->direction == VERBS_RX)
		verbs_flows_brief(port, queue);
}

static void
add_ops(const struct verbs_port *port, struct eth_dev_ops *ops)
{
	verbs_rss_add_ops(port, ops);
	if (!port->primary)
		return;
	verbs_eth_add_filter_ops(ops);
	ops->flow_ops_get = verbs_flow_ops_get;
}

const struct verbs_link verbs_eth_link = {
	.name = "eth",
	.open = open_link,
	.close = close_link,
	.configure = configure,
	.set_mtu = verbs_port_set_interface_mtu,
	.filter = verbs_filters_apply,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.brief = brief,
	.add_ops = add_ops,
	.ops = {[VERBS_RX] = &verbs_eth_rx_ops, [VERBS_TX] = &verbs_eth_tx_ops},
};
