/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Offers a TCP service inside a VXLAN tunnel, on behalf of a server that knows of neither the
 * tunnel nor the service's address. The card edits the frames; the CPU only passes them on.
 */

#include <rte_flow.h>

#include "setup.h"

#define TUNNEL_PORT 0
#define SERVER_PORT 1

#define VNI 42
#define OUR_END RTE_BE32(RTE_IPV4(192, 0, 2, 1))
#define FAR_END RTE_BE32(RTE_IPV4(192, 0, 2, 2))
#define FAR_MAC 0x02, 0, 0, 0, 0, 0xaa

struct endpoint {
	rte_be32_t address;
	rte_be16_t port;
};

/* What clients in the tunnel connect to, and who answers them. */
static const struct endpoint service = {RTE_BE32(RTE_IPV4(203, 0, 113, 1)), RTE_BE16(80)};
static const struct endpoint server = {RTE_BE32(RTE_IPV4(10, 0, 0, 5)), RTE_BE16(8080)};

static const struct rte_flow_item_vxlan our_vni = {.flags = 0x08, .vni = {0, 0, VNI}};
static const struct rte_flow_action_queue first_queue = {.index = 0};

static void
add_rule(uint16_t port, struct rte_flow_attr attr, const struct rte_flow_item pattern[],
	 const struct rte_flow_action actions[])
{
	struct rte_flow_error error;

	if (rte_flow_create(port, &attr, pattern, actions, &error) == NULL)
		rte_exit(EXIT_FAILURE, "cannot add a rule: %s\n", error.message);
}

/* Group 0 knows the tunnels, and gives each a group for its own translations. */
static void
accept_tunnel(uint32_t group)
{
	const struct rte_flow_item_ipv4 ip = {.hdr.dst_addr = OUR_END};
	const struct rte_flow_item_ipv4 ip_mask = {.hdr.dst_addr = UINT32_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask},
		{.type = RTE_FLOW_ITEM_TYPE_UDP},
		{.type = RTE_FLOW_ITEM_TYPE_VXLAN, .spec = &our_vni},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_JUMP, &(struct rte_flow_action_jump){group}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	add_rule(TUNNEL_PORT, (struct rte_flow_attr){.ingress = 1}, pattern, actions);
}

static void
translate_requests(uint32_t group)
{
	const struct rte_flow_item_ipv4 ip = {.hdr.dst_addr = service.address};
	const struct rte_flow_item_ipv4 ip_mask = {.hdr.dst_addr = UINT32_MAX};
	const struct rte_flow_item_tcp tcp = {.hdr.dst_port = service.port};
	const struct rte_flow_item_tcp tcp_mask = {.hdr.dst_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP},
		{.type = RTE_FLOW_ITEM_TYPE_VXLAN},
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask},
		{.type = RTE_FLOW_ITEM_TYPE_TCP, .spec = &tcp, .mask = &tcp_mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_VXLAN_DECAP, NULL},
		{RTE_FLOW_ACTION_TYPE_SET_IPV4_DST,
		 &(struct rte_flow_action_set_ipv4){server.address}},
		{RTE_FLOW_ACTION_TYPE_SET_TP_DST, &(struct rte_flow_action_set_tp){server.port}},
		{RTE_FLOW_ACTION_TYPE_QUEUE, &first_queue},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	add_rule(TUNNEL_PORT, (struct rte_flow_attr){.group = group, .ingress = 1}, pattern,
		 actions);
}

/* One port takes the server's replies in, and the other edits them as they leave. */
static void
translate_replies(void)
{
	const struct rte_flow_item_ipv4 ip = {.hdr.src_addr = server.address};
	const struct rte_flow_item_ipv4 ip_mask = {.hdr.src_addr = UINT32_MAX};
	const struct rte_flow_item_tcp tcp = {.hdr.src_port = server.port};
	const struct rte_flow_item_tcp tcp_mask = {.hdr.src_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask},
		{.type = RTE_FLOW_ITEM_TYPE_TCP, .spec = &tcp, .mask = &tcp_mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	struct rte_flow_item_eth outer_eth = {.hdr.dst_addr.addr_bytes = {FAR_MAC}};
	const struct rte_flow_item_ipv4 outer_ip = {
		.hdr = {.src_addr = OUR_END, .dst_addr = FAR_END}};
	const struct rte_flow_item_udp outer_udp = {.hdr.dst_port =
							    RTE_BE16(RTE_VXLAN_DEFAULT_PORT)};
	struct rte_flow_item tunnel[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH, .spec = &outer_eth},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &outer_ip},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &outer_udp},
		{.type = RTE_FLOW_ITEM_TYPE_VXLAN, .spec = &our_vni},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action receive[] = {
		{RTE_FLOW_ACTION_TYPE_QUEUE, &first_queue},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};
	const struct rte_flow_action send[] = {
		{RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC,
		 &(struct rte_flow_action_set_ipv4){service.address}},
		{RTE_FLOW_ACTION_TYPE_SET_TP_SRC, &(struct rte_flow_action_set_tp){service.port}},
		{RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP, &(struct rte_flow_action_vxlan_encap){tunnel}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	check(rte_eth_macaddr_get(TUNNEL_PORT, &outer_eth.hdr.src_addr), "read the MAC address");
	add_rule(TUNNEL_PORT, (struct rte_flow_attr){.egress = 1}, pattern, send);
	add_rule(SERVER_PORT, (struct rte_flow_attr){.ingress = 1}, pattern, receive);
}

static void
forward(uint16_t from, uint16_t to)
{
	struct rte_mbuf *packets[BURST];
	uint16_t count = rte_eth_rx_burst(from, 0, packets, BURST);
	uint16_t sent = rte_eth_tx_burst(to, 0, packets, count);

	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

int
main(int argc, char **argv)
{
	struct rte_mempool *pool = start_eal(argc, argv, 2);
	uint16_t port;

	/*
	 * An isolated port gets only what its rules take. The rest, such as ARP, is the kernel's.
	 */
	RTE_ETH_FOREACH_DEV(port) {
		check(rte_flow_isolate(port, 1, NULL), "isolate the port");
		start_port(port, pool, 0, false);
	}
	translate_replies();
	translate_requests(1);
	accept_tunnel(1);
	puts("translating");
	while (!interrupted) {
		forward(TUNNEL_PORT, SERVER_PORT);
		forward(SERVER_PORT, TUNNEL_PORT);
	}
	stop_ports();
	return rte_eal_cleanup();
}
