/* SPDX-License-Identifier: BSD-3-Clause */

/* Checksums and TSO in the tunnels that a card does not find by itself. */

#include "rig_trial.h"

static void
any_tunnel_may_ask_for_its_outer_checksum(void **state __rte_unused)
{
	const bool offered = is_direct() && is_ethernet();
	struct trial trial;

	set("without=software-parser");
	trial_open_port(NULL, UINT64_MAX);
	trial_build(&trial, (struct shape){.tunnel = GENEVE, .length = 200});
	trial.fields.ol_flags = RTE_MBUF_F_TX_TUNNEL_GENEVE | RTE_MBUF_F_TX_OUTER_IPV4;
	assert_int_equal(trial_verdict(&trial), 0);
	trial.fields.ol_flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	assert_int_equal(trial_verdict(&trial), offered ? 0 : ENOTSUP);
	trial.fields.ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	assert_int_equal(trial_verdict(&trial), ENOTSUP);
}

static void
tunnels_that_ask_for_nothing_inside_share_their_wqes(void **state __rte_unused)
{
	const struct shape shape = {.tunnel = GENEVE, .length = 200};
	struct rte_mbuf *packets[16];
	uint64_t wqes;

	trial_open_port(NULL, UINT64_MAX);
	/* The first packet of a pool takes the slow way. */
	send_frames(0, shape, 1);
	verbs_sim_step();
	expect_sent(shape, 1);
	wqes = counter("tx-wqes");
	for (size_t i = 0; i < RTE_DIM(packets); i++) {
		packets[i] = packet_of(pool, &shape);
		packets[i]->ol_flags = RTE_MBUF_F_TX_TUNNEL_GENEVE | RTE_MBUF_F_TX_OUTER_IPV4 |
				       RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	}
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, RTE_DIM(packets)), RTE_DIM(packets));
	verbs_sim_step();
	for (size_t i = 0; i < RTE_DIM(packets); i++)
		expect_sent(shape, 1);
	assert_int_equal(counter("tx-wqes") - wqes, 1);
}

/* The card knows neither the port nor the protocol, so only the mbuf's lengths can guide it. */
static void
offloads_reach_into_any_udp_or_ip_tunnel(void **state __rte_unused)
{
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 200; i++) {
		const bool over_udp = i % 2 == 0;

		trial_build(&trial, (struct shape){.tunnel = over_udp ? GENEVE : GRE,
						   .length = 200 + random_below(3000),
						   .network = random_below(2),
						   .transport = random_below(2),
						   .vlan = random_below(2)});
		if (over_udp)
			trial_frame[trial.at.outer_l3 + 22] = 0x99; /* in the destination port */
		else
			trial_frame[trial.at.outer_l3 + 9] = 253; /* a protocol for experiments */
		trial.fields.ol_flags &= ~RTE_MBUF_F_TX_TUNNEL_MASK;
		trial.fields.ol_flags |=
			over_udp ? RTE_MBUF_F_TX_TUNNEL_UDP : RTE_MBUF_F_TX_TUNNEL_IP;
		trial_ask_for_offloads(&trial);
		assert_int_equal(trial_verdict(&trial), 0);
	}
}

/* Moves everything from `offset` on, to put `count` zeros there. They count in l2_len. */
static void
widen(struct trial *trial, uint16_t offset, uint16_t count)
{
	memmove(&trial_frame[offset + count], &trial_frame[offset], trial->length - offset);
	memset(&trial_frame[offset], 0, count);
	trial->length += count;
	trial->at.l3 += count;
	trial->at.l4 += count;
	trial->at.payload += count;
	trial->fields.l2_len += count;
}

static void
put_length(uint16_t offset, uint16_t length)
{
	trial_frame[offset] = length >> 8;
	trial_frame[offset + 1] = length;
}

static void
carry_over_ipv6(struct trial *trial)
{
	const uint16_t start = trial->at.outer_l3;
	const uint8_t protocol = trial_frame[start + 9];

	widen(trial, start, 20);
	put_length(start - 2, RTE_ETHER_TYPE_IPV6);
	trial_frame[start] = 6 << 4;
	put_length(start + 4, trial->length - start - 40);
	trial_frame[start + 6] = protocol;
	trial->at.outer_l3 = 0; /* it has no checksum */
	trial->fields.l2_len -= 20;
	trial->fields.outer_l3_len = 40;
	trial->fields.ol_flags ^= RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6;
}

static void
other_tunnels_may_run_over_ipv6(void **state __rte_unused)
{
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 200; i++) {
		trial_build(&trial, (struct shape){.tunnel = i % 2 == 0 ? GENEVE : IP_IN_IP,
						   .length = 200 + random_below(3000),
						   .network = random_below(2),
						   .transport = random_below(2)});
		carry_over_ipv6(&trial);
		trial_ask_for_offloads(&trial);
		trial.fields.ol_flags &= ~RTE_MBUF_F_TX_OUTER_IP_CKSUM;
		assert_int_equal(trial_verdict(&trial), 0);
	}
}

/* Geneve around 200 bytes, with `padding` more in its header, that asks for the inner IPv4 sum. */
static void
build_geneve(struct trial *trial, enum frame_transport transport, uint16_t padding)
{
	trial_build(trial, (struct shape){.tunnel = GENEVE, .transport = transport, .length = 200});
	widen(trial, 50, padding);
	put_length(16, trial->length - 14);
	trial->fields.ol_flags |= RTE_MBUF_F_TX_IP_CKSUM;
}

static void
the_card_is_guided_only_to_headers_that_are_there(void **state __rte_unused)
{
	/* Each changes one byte: from the outer IP header on, or from the inner. */
	static const struct {
		bool inner;
		uint8_t offset;
		uint8_t value;
		int verdict;
	} changes[] = {
		{.offset = 3, .value = 187, .verdict = ENOTSUP},  /* longer than the frame */
		{.offset = 3, .value = 185, .verdict = ENOTSUP},  /* shorter than what it holds */
		{.offset = 6, .value = 0x20, .verdict = ENOTSUP}, /* a fragment */
		{.offset = 9, .value = IPPROTO_TCP, .verdict = ENOTSUP},
		{.inner = true, .offset = 3, .value = 133, .verdict = ENOTSUP},
		{.inner = true, .offset = 3, .value = 39, .verdict = ENOTSUP}, /* ends within TCP */
		{.inner = true, .offset = 3, .value = 40},
		{.inner = true, .offset = 9, .value = IPPROTO_ICMP},
		{.inner = true,
		 .offset = 32,
		 .value = 4 << 4,
		 .verdict = ENOTSUP}, /* TCP's length */
	};
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	for (size_t i = 0; i < RTE_DIM(changes); i++) {
		build_geneve(&trial, TCP, 0);
		trial_frame[(changes[i].inner ? trial.at.l3 : 14) + changes[i].offset] =
			changes[i].value;
		assert_int_equal(trial_verdict(&trial), changes[i].verdict);
	}
	/* A WQE counts in 16-bit words, and the driver reads the first 192 bytes. */
	for (uint16_t padding = 0; padding <= 90; padding++) {
		build_geneve(&trial, TCP, padding);
		assert_int_equal(trial_verdict(&trial),
				 padding % 2 == 0 && trial.at.payload <= 192 ? 0 : ENOTSUP);
	}
	for (enum frame_transport transport = UDP; transport <= ICMP; transport++) {
		build_geneve(&trial, transport, 0);
		trial.fields.ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		trial.fields.tso_segsz = 50;
		assert_int_equal(trial_verdict(&trial), transport == TCP ? 0 : EINVAL);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tx_tunnels[] = {
		TEST(any_tunnel_may_ask_for_its_outer_checksum),
		TEST_IF(is_direct_ethernet, tunnels_that_ask_for_nothing_inside_share_their_wqes),
		TEST_IF(is_direct_ethernet, offloads_reach_into_any_udp_or_ip_tunnel),
		TEST_IF(is_direct_ethernet, other_tunnels_may_run_over_ipv6),
		TEST_IF(is_direct_ethernet, the_card_is_guided_only_to_headers_that_are_there),
	};

	return RUN_TESTS(tx_tunnels);
}
