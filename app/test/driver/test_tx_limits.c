/* SPDX-License-Identifier: BSD-3-Clause */

/* Packets at the edge of what a Tx queue sends. tx_prepare and the burst must agree on each. */

#include <stdlib.h>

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
		{200, 100, 2}, {12000, 9942, 2}, {12000, 9943, 0}, {100, 0, 0},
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

/* Headers, each written up to the type of the next, in hexadecimal. */
#define ETHERNET "020000000099 020000000001"
#define TAG "8100 0007"
#define QINQ "88a8 0007"
#define IP4(protocol) "0800 45000000 00000000 40" protocol "0000 c6120001 c6130001"
#define IP6(next) "86dd 60000000 0000" next "40" IP6_ADDRESS IP6_ADDRESS
#define IP6_ADDRESS "fd000000 00000000 00000000 00000001"
#define EXTENSION(next) next "00 01040000 0000"
#define TCP_HEADER "03e80009 00000000 00000000 50100000 00000000"
#define TCP_WITH_OPTIONS "03e80009 00000000 00000000 60100000 00000000 01010101"
#define VXLAN_HEADERS "03e812b5 00000000 08000000 00000100"
#define THREE_EXTENSIONS EXTENSION("3c") EXTENSION("3c") EXTENSION("3c")
#define SIX_EXTENSIONS THREE_EXTENSIONS THREE_EXTENSIONS
#define SEVEN_EXTENSIONS SIX_EXTENSIONS EXTENSION("3c")

/* Returns the count of bytes written to frame[]. */
static uint16_t
write_headers(const char *text)
{
	uint16_t length = 0;

	for (text += strspn(text, " "); *text != '\0'; text += 2 + strspn(text + 2, " "))
		frame[length++] = strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
	return length;
}

/* Whether tx_prepare takes the first `length` bytes of frame[], said to have these headers. */
static bool
is_prepared(uint16_t length, uint16_t headers, uint64_t flags)
{
	struct rte_mbuf *packet = chain_of(frame, length, 1 + random_below(length), 2);
	uint16_t taken;

	packet->ol_flags = flags;
	packet->tx_offload = rte_mbuf_tx_offload(0, headers, 0, 100, 0, 0, 0);
	taken = rte_eth_tx_prepare(port, 0, &packet, 1);
	rte_pktmbuf_free(packet);
	return taken == 1;
}

static void
open_for_tunnels(void)
{
	open_port(&(struct setup){.tx_offloads = OFFLOADS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
						 RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |
						 RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO});
}

static void
tso_is_taken_only_for_headers_that_a_card_follows_to_the_end_of_tcp(void **state __rte_unused)
{
	const uint64_t vxlan = RTE_MBUF_F_TX_TUNNEL_VXLAN;
	const uint64_t gre = RTE_MBUF_F_TX_TUNNEL_GRE;
	const struct {
		bool taken;
		uint64_t flags;
		const char *headers;
	} cases[] = {
		{true, 0, ETHERNET IP4("06") TCP_HEADER},
		{true, 0, ETHERNET QINQ TAG IP4("06") TCP_HEADER},
		{false, 0, ETHERNET QINQ TAG TAG IP4("06") TCP_HEADER},
		{true, RTE_MBUF_F_TX_VLAN, ETHERNET TAG IP4("06") TCP_HEADER},
		{false, RTE_MBUF_F_TX_VLAN, ETHERNET QINQ TAG IP4("06") TCP_HEADER},
		{false, 0, ETHERNET IP4("11") TCP_HEADER},
		{true, 0, ETHERNET IP4("06") TCP_WITH_OPTIONS},
		/* Options; the flag for no fragments; two fragments; version 5; 16 bytes. */
		{true, 0,
		 ETHERNET "0800 46000000 00000000 40060000 c6120001 c6130001 01010101" TCP_HEADER},
		{true, 0, ETHERNET "0800 45000000 00004000 40060000 c6120001 c6130001" TCP_HEADER},
		{false, 0, ETHERNET "0800 45000000 00002000 40060000 c6120001 c6130001" TCP_HEADER},
		{false, 0, ETHERNET "0800 45000000 00000001 40060000 c6120001 c6130001" TCP_HEADER},
		{false, 0, ETHERNET "0800 55000000 00000000 40060000 c6120001 c6130001" TCP_HEADER},
		{false, 0, ETHERNET "0800 44000000 00000000 40060000 c6120001 c6130001" TCP_HEADER},
		{true, 0, ETHERNET IP6("06") TCP_HEADER},
		{false, 0, ETHERNET "86dd 70000000 00000640" IP6_ADDRESS IP6_ADDRESS TCP_HEADER},
		{false, 0, ETHERNET "0806 60000000 00000640" IP6_ADDRESS IP6_ADDRESS TCP_HEADER},
		{true, 0,
		 ETHERNET IP6("00")
			 EXTENSION("2b") "0601 0000 00000000 00000000 00000000" TCP_HEADER},
		{false, 0, ETHERNET IP6("2c") EXTENSION("06") TCP_HEADER},
		{true, 0, ETHERNET IP6("3c") SEVEN_EXTENSIONS EXTENSION("06") TCP_HEADER},
		{false, 0,
		 ETHERNET IP6("3c") SEVEN_EXTENSIONS EXTENSION("3c") EXTENSION("06") TCP_HEADER},
		{true, vxlan,
		 ETHERNET IP4("11") VXLAN_HEADERS ETHERNET QINQ TAG IP4("06") TCP_HEADER},
		{false, 0, ETHERNET IP4("11") VXLAN_HEADERS ETHERNET IP4("06") TCP_HEADER},
		{false, vxlan, ETHERNET IP4("06") TCP_HEADER},
		{false, vxlan,
		 ETHERNET IP4("11") "03e812b6 00000000 08000000 00000100" ETHERNET IP4("06")
			 TCP_HEADER},
		{true, gre, ETHERNET IP4("2f") "0000" IP6("06") TCP_HEADER},
		{false, gre, ETHERNET IP4("2e") "0000" IP6("06") TCP_HEADER},
		{false, gre, ETHERNET IP4("2f") "0001 6558 00000000" ETHERNET IP4("06") TCP_HEADER},
		{true, gre, ETHERNET IP4("2f") "2000 6558 00000000" ETHERNET IP4("06") TCP_HEADER},
		{true, gre,
		 ETHERNET IP4("2f") "b000 6558 00000000 00000000 00000000" ETHERNET TAG IP4("06")
			 TCP_HEADER},
		/* 192 bytes, and 196. */
		{true, gre,
		 ETHERNET IP6("2f") "0000 6558" ETHERNET IP6("3c") SIX_EXTENSIONS EXTENSION("06")
			 TCP_WITH_OPTIONS},
		{false, gre,
		 ETHERNET IP6("2f") "0000 6558" ETHERNET IP6("3c") SEVEN_EXTENSIONS EXTENSION("06")
			 TCP_HEADER},
	};

	open_for_tunnels();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const uint16_t headers = write_headers(cases[i].headers);

		for (uint16_t said = 0; said < headers + 24; said++) {
			if (is_prepared(500, said, cases[i].flags | RTE_MBUF_F_TX_TCP_SEG) !=
			    (cases[i].taken && said == headers))
				fail_msg("case %zu, with %u of %u bytes", i, said, headers);
		}
	}
}

static void
inner_checksums_are_taken_only_if_the_packet_holds_all_of_its_tunnel(void **state __rte_unused)
{
	static const char *const tunnels[] = {
		ETHERNET TAG IP4("11") VXLAN_HEADERS ETHERNET TAG "0800",
		ETHERNET IP6("00") "2f01 0000 00000000 00000000 00000000 2000 0800 00000000",
		ETHERNET "0800 46000000 00000000 402f0000 c6120001 c6130001 01010101 0000 0800",
		ETHERNET IP4("2f") "0000 6558" ETHERNET "0800",
	};
	const uint64_t flags = RTE_MBUF_F_TX_TUNNEL_GRE | RTE_MBUF_F_TX_IP_CKSUM;

	open_for_tunnels();
	EACH(const char *, tunnel, tunnels) {
		const uint16_t headers = write_headers(*tunnel);

		for (uint16_t length = RTE_ETHER_HDR_LEN; length <= headers + 200; length++)
			assert_int_equal(is_prepared(length, 0, flags), length >= headers);
	}
}

static void
an_inserted_tag_counts_towards_the_longest_frame(void **state __rte_unused)
{
	struct rte_eth_dev_info info;

	open_for_tunnels();
	ok(rte_eth_dev_info_get(port, &info));
	for (uint16_t extra = 0; extra <= 1; extra++) {
		const uint16_t length = info.max_rx_pktlen - RTE_VLAN_HLEN + extra;
		struct rte_mbuf *packet = tso_packet(length - HEADERS, 0);

		packet->ol_flags = RTE_MBUF_F_TX_VLAN;
		assert_int_equal(frames_from(packet), 1 - extra);
		packet = tso_packet(12000, length - HEADERS);
		packet->ol_flags |= RTE_MBUF_F_TX_VLAN;
		assert_int_equal(frames_from(packet), 2 - 2 * extra);
	}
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
		TEST_IF(is_direct,
			tso_is_taken_only_for_headers_that_a_card_follows_to_the_end_of_tcp),
		TEST_IF(is_direct,
			inner_checksums_are_taken_only_if_the_packet_holds_all_of_its_tunnel),
		TEST_IF(is_direct, an_inserted_tag_counts_towards_the_longest_frame),
	};

	return RUN_TESTS(limits);
}
