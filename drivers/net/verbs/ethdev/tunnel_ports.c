/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_geneve.h>
#include <rte_vxlan.h>

#include "device/log.h"
#include "device/port.h"
#include "ethdev/tunnel_ports.h"

static bool
is_standard(const struct rte_eth_udp_tunnel *tunnel)
{
	switch (tunnel->prot_type) {
	case RTE_ETH_TUNNEL_TYPE_VXLAN:
		return tunnel->udp_port == RTE_VXLAN_DEFAULT_PORT;
	case RTE_ETH_TUNNEL_TYPE_VXLAN_GPE:
		return tunnel->udp_port == RTE_VXLAN_GPE_DEFAULT_PORT;
	case RTE_ETH_TUNNEL_TYPE_GENEVE:
		return tunnel->udp_port == RTE_GENEVE_DEFAULT_PORT;
	default:
		return false;
	}
}

/* The card always knows these ports, and only the kernel can teach it others. */
int
verbs_udp_tunnel_port_confirm(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel)
{
	const struct verbs_port *port = verbs_port_of(dev);

	if (!port->shared->caps.tunnels)
		return -ENOTSUP;
	if (is_standard(tunnel))
		return 0;
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "the card knows only VXLAN on port 4789, VXLAN-GPE on 4790 and Geneve on 6081; "
		    "to send another tunnel with offloads, flag it RTE_MBUF_F_TX_TUNNEL_UDP");
	return -ENOTSUP;
}
