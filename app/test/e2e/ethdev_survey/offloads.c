/* SPDX-License-Identifier: BSD-3-Clause */

/* What the offloads do to packets. */

#include <rte_errno.h>
#include <rte_ip.h>
#include <rte_mbuf_dyn.h>

#include "survey.h"

#define MSS 1000

static void
start_with_rx(uint64_t offloads)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = offloads};

	start_port(1, &conf);
}

static const char *
verdict(uint64_t flags, uint64_t good, uint64_t bad)
{
	if ((flags & (good | bad)) == good)
		return "GOOD";
	if ((flags & (good | bad)) == bad)
		return "BAD";
	return (flags & good) != 0 ? "NONE" : "UNKNOWN";
}

static void
ask_metadata(const char *name, struct shape shape)
{
	uint16_t queue;
	struct rte_mbuf *packet = receive(&shape, &queue);

	if (packet == NULL) {
		answer(text("The checksums of %s", name), "dropped");
		return;
	}
	answer(text("The checksums of %s", name), "IP %s, L4 %s",
	       verdict(packet->ol_flags, RTE_MBUF_F_RX_IP_CKSUM_GOOD, RTE_MBUF_F_RX_IP_CKSUM_BAD),
	       verdict(packet->ol_flags, RTE_MBUF_F_RX_L4_CKSUM_GOOD, RTE_MBUF_F_RX_L4_CKSUM_BAD));
	answer(text("The packet type of %s", name), "0x%x", packet->packet_type);
	answer(text("The port and headroom of %s", name), "%u, %u", packet->port, packet->data_off);
	rte_pktmbuf_free(packet);
}

static void
try_checksums(void)
{
	start_with_rx(0);
	ask_metadata("UDP without the offload", (struct shape){0});
	start_with_rx(RTE_ETH_RX_OFFLOAD_IPV4_CKSUM);
	ask_metadata("UDP with `IPV4_CKSUM` alone", (struct shape){0});
	start_with_rx(RTE_ETH_RX_OFFLOAD_CHECKSUM);
	ask_metadata("UDP", (struct shape){0});
	ask_metadata("tagged TCP", (struct shape){.transport = TCP, .vlan = 5});
	ask_metadata("TCP over IPv6", (struct shape){.network = IPV6, .transport = TCP});
	ask_metadata("ICMP", (struct shape){.transport = ICMP});
	ask_metadata("ARP", (struct shape){.network = ARP});
	ask_metadata("a fragment", (struct shape){.fragment = true});
	ask_metadata("IPv4 with options", (struct shape){.options = true});
	ask_metadata("UDP that has none", (struct shape){.no_udp_sum = true});
	ask_metadata("a packet with a wrong IPv4 checksum", (struct shape){.bad_ip = true});
	ask_metadata("a packet with a wrong UDP checksum", (struct shape){.bad_l4 = true});
	ask_metadata("VXLAN", (struct shape){.tunnel = VXLAN});
	ask_metadata("GRE", (struct shape){.tunnel = GRE});
}

static void
try_flag(const char *question, struct shape shape, uint64_t flag)
{
	uint16_t queue;
	struct rte_mbuf *packet = receive(&shape, &queue);

	answer_yes_no(question, packet != NULL && (packet->ol_flags & flag) != 0);
	rte_pktmbuf_free(packet);
}

static void
try_keeping_crc(void)
{
	struct rte_eth_stats stats;

	start_with_rx(RTE_ETH_RX_OFFLOAD_KEEP_CRC);
	must(rte_eth_stats_reset(PORT), "reset the statistics");
	answer("A frame of 100 bytes with `KEEP_CRC`", "%s",
	       arrival(&(struct shape){.length = 100}));
	must(rte_eth_stats_get(PORT, &stats), "read the statistics");
	answer("`ibytes` for a frame of 100 bytes with `KEEP_CRC`", "%" PRIu64, stats.ibytes);
}

static void
try_buffers(const char *what, uint16_t mtu, uint64_t offloads, const struct rte_eth_rxconf *rx,
	    struct rte_mempool *buffers)
{
	const struct rte_eth_conf conf = {.rxmode = {.mtu = mtu, .offloads = offloads}};
	int result;

	stop_port();
	must(rte_eth_dev_configure(PORT, 1, 1, &conf), "configure");
	result = rte_eth_rx_queue_setup(PORT, 0, RING, 0, rx, buffers);
	if (result == 0)
		result = rte_eth_dev_start(PORT);
	if (result != 0)
		answer_result(what, result);
	else
		answer(what, "%s", arrival(&(struct shape){.length = mtu}));
}

static bool
jumbo_fits_small_mbufs(void)
{
	const struct rte_eth_conf conf = {
		.rxmode = {.mtu = JUMBO_MTU, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
	};

	set_up_port(1, &conf);
	return rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, small_pool) == 0 &&
	       rte_eth_dev_start(PORT) == 0 &&
	       strcmp(fate(&(struct shape){.length = JUMBO_MTU}), "arrives") == 0;
}

static void
try_splits(void)
{
	const uint64_t both = RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_SCATTER;
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = small_pool, .length = 42}},
		{.split = {.mp = small_pool, .length = 100}},
		{.split = {.mp = pool}},
	};
	struct rte_eth_rxconf rx = {.offloads = both, .rx_seg = parts, .rx_nseg = RTE_DIM(parts)};

	try_buffers("A buffer split in three", RTE_ETHER_MTU, both, &rx, NULL);
	rx.offloads = RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;
	try_buffers("A buffer split without `SCATTER`", RTE_ETHER_MTU, rx.offloads, &rx, NULL);
	rx.offloads = both;
	rx.rx_nseg = 2;
	try_buffers("A buffer split whose last part repeats", 500, both, &rx, NULL);
}

void
survey_rx_offloads(void)
{
	const struct rte_eth_conf hashing = with_rss(RTE_ETH_RSS_IP);
	uint64_t timestamp_flag;

	try_checksums();
	try_flag("A tag that is not stripped sets `RX_VLAN`", (struct shape){.vlan = 5},
		 RTE_MBUF_F_RX_VLAN);
	start_with_rx(RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	must(rte_mbuf_dyn_rx_timestamp_register(NULL, &timestamp_flag), "find the timestamp flag");
	try_flag("A packet has a timestamp", (struct shape){0}, timestamp_flag);
	start_port(1, &hashing);
	try_flag("RSS over one queue sets `RX_RSS_HASH`", (struct shape){0},
		 RTE_MBUF_F_RX_RSS_HASH);
	start_port(2, &hashing);
	try_flag("ARP, which is not hashed, has `RX_RSS_HASH`", (struct shape){.network = ARP},
		 RTE_MBUF_F_RX_RSS_HASH);
	try_keeping_crc();
	try_buffers("A frame of 1500 bytes in mbufs of 512", RTE_ETHER_MTU,
		    RTE_ETH_RX_OFFLOAD_SCATTER, NULL, small_pool);
	answer_yes_no("A frame of 9000 bytes fits in mbufs of 512", jumbo_fits_small_mbufs());
	try_buffers("An MTU of 2030 in mbufs of 2048, with `KEEP_CRC`", 2030,
		    RTE_ETH_RX_OFFLOAD_KEEP_CRC, NULL, pool);
	try_buffers("An MTU of 2030 in mbufs of 2048, without `SCATTER`", 2030, 0, NULL, pool);
	try_splits();
}

static struct rte_mbuf *
flagged(struct shape shape, uint64_t flags)
{
	static uint8_t bytes[FRAME_MAX_LENGTH];
	const struct frame_layout at = frame_build(&shape, bytes);
	struct rte_mbuf *packet = make_packet(&shape);

	packet->ol_flags =
		flags | (shape.network == IPV6 ? RTE_MBUF_F_TX_IPV6 : RTE_MBUF_F_TX_IPV4);
	packet->l2_len = at.l3;
	packet->l3_len = at.l4 - at.l3;
	packet->l4_len = at.payload - at.l4;
	packet->tso_segsz = MSS;
	packet->vlan_tci = 5;
	if (shape.tunnel != NO_TUNNEL) {
		packet->ol_flags |= RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IP_CKSUM;
		packet->outer_l2_len = at.outer_l3;
		packet->outer_l3_len = sizeof(struct rte_ipv4_hdr);
		packet->l2_len = at.l3 - at.outer_l3 - packet->outer_l3_len;
	}
	return packet;
}

static void
try_sending(const char *what, struct rte_mbuf *packet)
{
	answer(text("`tx_prepare` of %s", what), "%s",
	       rte_eth_tx_prepare(PORT, 0, &packet, 1) == 1 ? "passes" : result_text(-rte_errno));
	answer(text("Sending %s", what), "%s", departure(0, packet));
}

static struct rte_mbuf *
chain_of(unsigned int segments)
{
	struct rte_mbuf *packet = make_packet(&(struct shape){0});

	while (packet->nb_segs < segments) {
		struct rte_mbuf *segment = make_packet(&(struct shape){0});

		rte_pktmbuf_trim(segment, segment->data_len - 20);
		must(rte_pktmbuf_chain(packet, segment), "chain mbufs");
	}
	return packet;
}

static void
try_odd_packets(void)
{
	struct rte_mbuf *packet = make_packet(&(struct shape){0});

	rte_pktmbuf_trim(packet, 22);
	try_sending("42 bytes", packet);
	try_sending("a chain of 40", chain_of(40));
	answer_yes_no("A chain of 50 mbufs, beyond `nb_seg_max`, is sent",
		      strstr(departure(0, chain_of(50)), "digest") != NULL);
	packet = chain_of(3);
	packet->pkt_len -= packet->next->data_len;
	packet->next->data_len = 0;
	try_sending("a chain with an empty segment", packet);
	packet = make_packet(&(struct shape){0});
	packet->ol_flags = RTE_MBUF_F_TX_IEEE1588_TMST;
	try_sending("a packet that asks for a Tx timestamp", packet);
}

void
survey_tx_offloads(void)
{
	const uint64_t udp_sums = RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
	const uint64_t tso = RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_TCP_SEG;
	const struct shape spoilt = {.bad_ip = true, .bad_l4 = true};
	const struct rte_eth_conf conf = {
		.txmode.offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
				   RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_TSO |
				   RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM |
				   RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |
				   RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO | RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO |
				   RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
	};
	struct shape big = {.transport = TCP, .length = 5000};

	start_port(1, NULL);
	try_sending("checksum flags without the offload", flagged(spoilt, udp_sums));
	try_sending("a VLAN flag without the offload", flagged(spoilt, RTE_MBUF_F_TX_VLAN));
	start_port(1, &conf);
	try_sending("wrong checksums, unflagged", flagged(spoilt, 0));
	try_sending("checksum flags", flagged(spoilt, udp_sums));
	try_sending("the IP checksum flag", flagged(spoilt, RTE_MBUF_F_TX_IP_CKSUM));
	try_sending("a VLAN flag", flagged(spoilt, RTE_MBUF_F_TX_VLAN));
	try_sending("TSO", flagged(big, tso));
	try_sending("TSO with a VLAN flag", flagged(big, tso | RTE_MBUF_F_TX_VLAN));
	try_sending("TSO of one segment",
		    flagged((struct shape){.transport = TCP, .length = 200}, tso));
	big.tunnel = VXLAN;
	try_sending("TSO in VXLAN", flagged(big, tso | RTE_MBUF_F_TX_TUNNEL_VXLAN));
	try_sending("TSO in a UDP tunnel", flagged(big, tso | RTE_MBUF_F_TX_TUNNEL_UDP));
	big.tunnel = GRE;
	try_sending("TSO in GRE", flagged(big, tso | RTE_MBUF_F_TX_TUNNEL_GRE));
	try_odd_packets();
}
