/* SPDX-License-Identifier: BSD-3-Clause */

/* Rules that remove a tunnel's headers or add them, or match in ways that net_mlx5 does not. */

#include <rte_ip.h>
#include <rte_udp.h>

#include "rules.h"

/* How much longer each tunnel makes a frame. GRE carries it without its Ethernet header. */
#define VXLAN_LENGTH 50
#define GRE_LENGTH 24

#define UDP_AT (RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr))
#define HASHED_FRAMES 16
/* From the range that is assigned to no service. */
#define ADDED_PORT 54789

/* The frame that has this one inside. */
static struct frame
in_tunnel(struct shape shape, enum frame_tunnel tunnel)
{
	shape.tunnel = tunnel;
	shape.length = RIG_DEFAULT_LENGTH + (tunnel == VXLAN ? VXLAN_LENGTH : GRE_LENGTH);
	return rules_frame(shape);
}

static void
try_decap(enum assumption assumption, uint32_t group)
{
	const struct shape shape = {.network = IPV6, .transport = TCP};

	rules_ingress(group, 0, ITEMS(ANY(IPV4), ANY(UDP), ANY(VXLAN)),
		      ACTIONS(ACTION(VXLAN_DECAP, NULL), TO_QUEUE(0)));
	rules_require_frame(assumption, in_tunnel(shape, VXLAN), rules_frame(shape), 0);
}

static void
table_decap(void)
{
	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	try_decap(TABLES_DECAPSULATE, 1);
}

static void
verbs_decap(void)
{
	rules_open_through_verbs((struct setup){0});
	try_decap(VERBS_RULES_EDIT, 0);
}

static void
table_decap_l3(void)
{
	const struct rte_flow_action_raw_decap tunnel = {.size = RTE_ETHER_HDR_LEN + GRE_LENGTH};
	struct rte_flow_action_raw_encap ethernet = {.size = RTE_ETHER_HDR_LEN};
	struct frame inner;

	rules_open();
	inner = rules_frame((struct shape){0});
	ethernet.data = inner.bytes;
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(
		1, 0, ITEMS(ANY(IPV4), ANY(GRE)),
		ACTIONS(ACTION(RAW_DECAP, &tunnel), ACTION(RAW_ENCAP, &ethernet), TO_QUEUE(1)));
	rules_require_frame(TABLES_DECAPSULATE, in_tunnel((struct shape){0}, GRE), inner, 1);
}

/* The outer headers are the same for every flow, and are neither IPv6 nor TCP. */
static void
require_inner_spread(void)
{
	for (unsigned int i = 0; i < HASHED_FRAMES; i++) {
		const struct shape shape = {.id = i * 97, .network = IPV6, .transport = TCP};

		rules_require_frame(DECAP_PARSES_AGAIN, in_tunnel(shape, VXLAN), rules_frame(shape),
				    rules_toeplitz(&shape) % RULES_QUEUES);
	}
}

/* First a later group hashes, and then the rule that decapsulates. */
static void
after_decap(void)
{
	static const uint16_t queues[RULES_QUEUES] = {0, 1, 2, 3};
	const struct rte_flow_action_rss rss = rules_rss(queues, RULES_QUEUES);
	const struct rte_flow_item *vxlan = ITEMS(ANY(IPV4), ANY(UDP), ANY(VXLAN));
	struct rte_flow *first;

	rules_open();
	first = rig_rule(vxlan, ACTIONS(ACTION(VXLAN_DECAP, NULL), JUMP_TO(1)));
	rules_ingress(1, 0, ITEMS(ANY(IPV6), ANY(TCP)), ACTIONS(ACTION(RSS, &rss)));
	require_inner_spread();

	rules_destroy(first);
	rig_rule(NULL, ACTIONS(JUMP_TO(2)));
	rules_ingress(2, 0, vxlan, ACTIONS(ACTION(VXLAN_DECAP, NULL), ACTION(RSS, &rss)));
	require_inner_spread();
}

/* Within one rule, the rewriting must meet the headers that were inside. */
static void
decap_and_rewrite(void)
{
	struct frame_tuple before = {
		.source = {198, 18, 0, 1}, .destination = {198, 19, 0, 1}, .source_port = 1};
	struct frame_tuple after = before;

	after.destination[3]++;
	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(UDP), ANY(VXLAN), ANY(ETH), ANY(IPV4)),
		      ACTIONS(ACTION(VXLAN_DECAP, NULL), ACTION(SET_IPV4_DST, after.destination),
			      TO_QUEUE(1)));
	rules_require_frame(DECAP_COMES_FIRST, in_tunnel((struct shape){.tuple = &before}, VXLAN),
			    rules_frame((struct shape){.tuple = &after}), 1);
}

/* Clears what a card may choose: the IP identifier, with it the checksum, and the source port. */
static void
clear_free_fields(uint8_t *frame, enum frame_tunnel tunnel)
{
	uint8_t *ip = &frame[RTE_ETHER_HDR_LEN];

	memset(&ip[offsetof(struct rte_ipv4_hdr, packet_id)], 0, sizeof(rte_be16_t));
	memset(&ip[offsetof(struct rte_ipv4_hdr, hdr_checksum)], 0, sizeof(rte_be16_t));
	if (tunnel == VXLAN)
		memset(&frame[UDP_AT], 0, sizeof(rte_be16_t));
}

/* The header is taken from a shorter frame, so the card has to put the lengths right. */
static void
add_encap_rule(uint32_t group, enum frame_tunnel tunnel)
{
	const struct rte_flow_action_raw_decap ethernet = {.size = RTE_ETHER_HDR_LEN};
	struct frame model = rules_frame((struct shape){.tunnel = tunnel, .length = 100});
	struct rte_flow_action_raw_encap header = {.data = model.bytes, .size = VXLAN_LENGTH};
	struct rte_flow_action first = ACTION(VOID, NULL);

	if (tunnel == GRE) {
		first = ACTION(RAW_DECAP, &ethernet);
		header.size = RTE_ETHER_HDR_LEN + GRE_LENGTH;
	}
	clear_free_fields(model.bytes, tunnel);
	rules_egress(group, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(first, ACTION(RAW_ENCAP, &header)));
}

static void
require_tcp_in_tunnel(enum assumption assumption, enum frame_tunnel tunnel)
{
	struct frame expected = in_tunnel((struct shape){.transport = TCP}, tunnel);
	struct rte_mbuf *packet = rules_receive(assumption, 0);
	uint8_t *bytes = rte_pktmbuf_mtod(packet, uint8_t *);

	REQUIRE(observed(assumption, frame_ip_sum_is_right(bytes, RTE_ETHER_HDR_LEN)),
		"the tunnel's IP header has a wrong checksum");
	clear_free_fields(bytes, tunnel);
	clear_free_fields(expected.bytes, tunnel);
	rules_require_bytes(assumption, packet, &expected);
	rte_pktmbuf_free(packet);
}

static void
try_encap(enum assumption assumption, uint32_t group, enum frame_tunnel tunnel)
{
	add_encap_rule(group, tunnel);
	rig_send((struct shape){.transport = TCP}, 1);
	require_tcp_in_tunnel(assumption, tunnel);
}

static void
table_encap(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(JUMP_TO(1)));
	try_encap(TABLES_ENCAPSULATE, 1, VXLAN);
}

static void
table_encap_l3(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(JUMP_TO(1)));
	try_encap(TABLES_ENCAPSULATE, 1, GRE);
}

static void
verbs_encap(void)
{
	rules_open_through_verbs((struct setup){.outbound = true});
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	try_encap(VERBS_RULES_SEE_EGRESS, 0, VXLAN);
}

static void
encap_checksums(void)
{
	struct rte_mbuf *packet;

	rig_open(&(struct setup){
		.own_rules = true,
		.outbound = true,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM,
	});
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	add_encap_rule(0, VXLAN);
	packet = rig_packet(&(struct shape){.transport = TCP, .bad_ip = true, .bad_l4 = true}, 1);
	packet->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_TCP_CKSUM;
	rig_post(&packet, 1);
	require_tcp_in_tunnel(OFFLOADS_COME_BEFORE_RULES, VXLAN);
}

static struct frame
on_added_port(struct shape shape)
{
	const rte_be16_t port = RTE_BE16(ADDED_PORT);
	struct frame frame = in_tunnel(shape, VXLAN);

	memcpy(&frame.bytes[UDP_AT + offsetof(struct rte_udp_hdr, dst_port)], &port, sizeof(port));
	return frame;
}

static void
vxlan_port(void)
{
	struct frame tcp;
	struct frame udp;

	rules_open();
	rules_require_idle_kernel(rig.receiver);
	rules_ingress(0, 0,
		      ITEMS(ANY(IPV4), TO_UDP_PORT(ADDED_PORT), ANY(VXLAN), ANY(ETH), ANY(IPV4),
			    ANY(TCP)),
		      ACTIONS(TO_QUEUE(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(2)));
	tcp = on_added_port((struct shape){.transport = TCP});
	udp = on_added_port((struct shape){0});
	rules_require_frame(VXLAN_PORTS_ARE_ADDED, tcp, tcp, 1);
	rules_require_frame(VXLAN_PORTS_ARE_ADDED, udp, udp, 2);
}

static void
ip_in_ip_match(void)
{
	rules_open();
	rules_ingress(0, 0, ITEMS(ANY(IPV4), ANY(IPV6), ANY(TCP)), ACTIONS(TO_QUEUE(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(2)));
	rules_require_queue(IP_IN_IP_MATCHES,
			    (struct shape){.tunnel = IP_IN_IP, .network = IPV6, .transport = TCP},
			    1);
	rules_require_queue(IP_IN_IP_MATCHES, (struct shape){.tunnel = IP_IN_IP, .network = IPV6},
			    2);
}

/* A label is as long as a tag, and its last two bytes take the place of the EtherType. */
static struct frame
with_label(const struct rte_flow_item_mpls *label)
{
	struct frame frame = rules_tagged(rules_frame((struct shape){0}), RTE_ETHER_TYPE_MPLS, 0);

	memcpy(&frame.bytes[RTE_ETHER_HDR_LEN], label, sizeof(*label));
	return frame;
}

static void
mpls_match(void)
{
	const struct rte_flow_item_mpls ours = {.label_tc_s = {0x12, 0x34, 0x51}, .ttl = 1};
	const struct rte_flow_item_mpls other = {.label_tc_s = {0x12, 0x34, 0x61}, .ttl = 1};

	rules_open();
	rules_ingress(0, 0, ITEMS(ITEM(MPLS, &ours, NULL)), ACTIONS(TO_QUEUE(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(2)));
	rules_require_frame(FIRST_LABEL_MATCHES, with_label(&ours), with_label(&ours), 1);
	rules_require_frame(FIRST_LABEL_MATCHES, with_label(&other), with_label(&other), 2);
}

const struct check tunnel_checks[] = {
	{"table-decap", table_decap},
	{"table-decap-l3", table_decap_l3},
	{"verbs-decap", verbs_decap},
	{"after-decap", after_decap},
	{"decap-and-rewrite", decap_and_rewrite},
	{"table-encap", table_encap},
	{"table-encap-l3", table_encap_l3},
	{"verbs-encap", verbs_encap},
	{"encap-checksums", encap_checksums},
	{"vxlan-port", vxlan_port},
	{"ip-in-ip-match", ip_in_ip_match},
	{"mpls-match", mpls_match},
	{0},
};
