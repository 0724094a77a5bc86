/* SPDX-License-Identifier: BSD-3-Clause */

/* Packets at the edge of what a Tx queue sends. tx_prepare and the burst must agree on each. */

#include "rig.h"

#define OFFLOADS (RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_TCP_TSO)
#define HEADERS 54

static uint8_t frame[FRAME_MAX_LENGTH];

/* Returns how many frames left; 0 if the packet was dropped. */
static unsigned int
frames_from(struct rte_mbuf *packet)
{
	const uint16_t prepared = rte_eth_tx_prepare(port, 0, &packet, 1);
	const uint64_t frames = counter("tx-sent");
	const uint64_t bytes = counter("tx-bytes");

	assert_true(prepared == 1 || rte_errno == EINVAL);
	ok(rte_eth_xstats_reset(port));
	send_packet(packet);
	clean_up(0);
	assert_int_equal(xstat("tx_malformed"), 1 - prepared);
	assert_int_equal(stats().opackets, prepared);
	/* The device pads a frame to 60 bytes. */
	assert_in_range(counter("tx-bytes") - bytes - stats().obytes, 0, 60 - HEADERS);
	assert_int_equal(xstat("tx_recoveries"), 0);
	return counter("tx-sent") - frames;
}

static struct rte_mbuf *
tso_packet(uint16_t payload, uint16_t mss)
{
	const uint16_t length = HEADERS + payload;
	struct rte_mbuf *packet;

	frame_build(&(struct shape){.transport = TCP, .length = length}, frame);
	packet = chain_of(frame, length, 1000, 1 + (length + 999) / 2000);
	packet->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_TCP_SEG;
	packet->tx_offload = rte_mbuf_tx_offload(14, 20, 20, mss, 0, 0, 0);
	return packet;
}

static void
tso_makes_as_many_frames_as_the_payload_needs(void **state __rte_unused)
{
	static const struct {
		uint16_t payload;
		uint16_t mss;
		unsigned int frames;
	} cases[] = {
		{0, 100, 1},   {1, 100, 1},	 {100, 100, 1},	   {101, 100, 2},
		{200, 100, 2}, {12000, 9942, 2}, {12000, 9947, 0}, {100, 0, 0},
	};

	EACH_PATH(path, tx) {
		open_path(path, (struct setup){.tx_offloads = OFFLOADS});
		for (size_t i = 0; i < RTE_DIM(cases); i++)
			assert_int_equal(frames_from(tso_packet(cases[i].payload, cases[i].mss)),
					 cases[i].frames);
		close_port();
	}
}

static void
outer_lengths_mean_nothing_without_a_tunnel(void **state __rte_unused)
{
	struct rte_mbuf *packet = tso_packet(200, 100);

	open_port(&(struct setup){.tx_offloads = OFFLOADS});
	packet->outer_l2_len = 14;
	packet->outer_l3_len = 20;
	assert_int_equal(frames_from(packet), 2);
	for (uint16_t i = 0; i < 2; i++)
		expect_sent((struct shape){.transport = TCP,
					   .length = HEADERS + 100,
					   .segment = i,
					   .offset = i * 100},
			    1);
}

static void
tso_headers_must_lie_within_the_packet(void **state __rte_unused)
{
	struct rte_mbuf *packet = tso_packet(0, 100);

	open_port(&(struct setup){.tx_offloads = OFFLOADS});
	rte_pktmbuf_trim(packet, 1);
	assert_int_equal(frames_from(packet), 0);
	packet = tso_packet(200, 100);
	packet->l4_len--;
	assert_int_equal(frames_from(packet), 0);
}

static void
a_chain_must_agree_with_its_counts(void **state __rte_unused)
{
	static const struct {
		uint16_t nb_segs;
		uint32_t pkt_len;
		unsigned int frames;
	} cases[] = {{3, 300, 1}, {4, 300, 0}, {2, 300, 0}, {2, 200, 0}, {3, 299, 0}, {3, 301, 0}};

	frame_build(&(struct shape){.length = 300}, frame);
	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rte_mbuf *packet = chain_of(frame, 300, 100, 3);

		packet->nb_segs = cases[i].nb_segs;
		packet->pkt_len = cases[i].pkt_len;
		assert_int_equal(frames_from(packet), cases[i].frames);
	}
}

static void
flags_that_only_describe_a_packet_need_no_offload(void **state __rte_unused)
{
	static const struct {
		struct shape shape;
		uint64_t flags;
	} cases[] = {
		{{.network = IPV4}, RTE_MBUF_F_TX_IPV4},
		{{.network = IPV6}, RTE_MBUF_F_TX_IPV6},
		{{.tunnel = VXLAN}, RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_TUNNEL_VXLAN},
		{{.tunnel = VXLAN}, RTE_MBUF_F_TX_OUTER_IPV6 | RTE_MBUF_F_TX_TUNNEL_GTP},
	};

	open_port(&(struct setup){0});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rte_mbuf *packet = packet_of(pool, &cases[i].shape);

		packet->ol_flags = cases[i].flags;
		assert_int_equal(frames_from(packet), 1);
		expect_sent(cases[i].shape, 1);
	}
}

static void
prepare_refuses_each_offload_on_a_queue_that_has_none(void **state __rte_unused)
{
	static const uint64_t flags[] = {RTE_MBUF_F_TX_IP_CKSUM, RTE_MBUF_F_TX_TCP_CKSUM,
					 RTE_MBUF_F_TX_TCP_SEG, RTE_MBUF_F_TX_VLAN};
	struct rte_mbuf *packet = tso_packet(200, 100);

	open_port(&(struct setup){0});
	EACH(uint64_t, flag, flags) {
		packet->ol_flags = RTE_MBUF_F_TX_IPV4 | *flag;
		assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 0);
		assert_int_equal(rte_errno, ENOTSUP);
	}
	rte_pktmbuf_free(packet);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest limits[] = {
		TEST(tso_makes_as_many_frames_as_the_payload_needs),
		TEST(outer_lengths_mean_nothing_without_a_tunnel),
		TEST(tso_headers_must_lie_within_the_packet),
		TEST(a_chain_must_agree_with_its_counts),
		TEST(flags_that_only_describe_a_packet_need_no_offload),
		TEST(prepare_refuses_each_offload_on_a_queue_that_has_none),
	};

	return RUN_TESTS(limits);
}
