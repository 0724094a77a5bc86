/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Whatever an application puts in an mbuf, the packets around it leave, the simulator finds no
 * rule broken, and tx_prepare has foretold what the burst does.
 */

#include "rig_trial.h"

#define MAX_FRAME 9996

#define OFFERED_SUMS                                                                               \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |                            \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM)

/* Mostly near the right value, where a check is likeliest to be off by one. */
static uint32_t
near(uint32_t value)
{
	return one_in(4) ? random_below(1 << 16) : value + random_below(33) - 16;
}

static void
insert_tag(struct trial *trial)
{
	const uint8_t tags[][TAG] = {{0x81, 0x00, 0, 7}, {0x88, 0xa8, 0, 7}, {0x91, 0x00, 0, 7}};

	if (trial->length < 12)
		return;
	memmove(&trial_frame[12 + TAG], &trial_frame[12], trial->length - 12);
	memcpy(&trial_frame[12], tags[random_below(RTE_DIM(tags))], TAG);
	trial->length += TAG;
	if (trial->shape.tunnel == NO_TUNNEL)
		trial->fields.l2_len += TAG;
	else
		trial->fields.outer_l2_len += TAG;
}

static void
spoil(struct trial *trial)
{
	struct rte_mbuf *fields = &trial->fields;
	const uint32_t headers = trial->at.payload;

	trial->spoilt = true;
	switch (random_below(12)) {
	case 0:
		fields->l2_len = near(fields->l2_len);
		break;
	case 1:
		fields->l3_len = near(fields->l3_len);
		break;
	case 2:
		fields->l4_len = near(fields->l4_len);
		break;
	case 3:
		fields->outer_l3_len = near(fields->outer_l3_len);
		break;
	case 4:
		fields->tso_segsz = one_in(2) ? 0 : MAX_FRAME - headers + random_below(17) - 8;
		break;
	case 5:
		fields->ol_flags ^= RTE_MBUF_F_TX_OFFLOAD_MASK & RTE_BIT64(41 + random_below(20));
		break;
	case 6:
		fields->ol_flags ^= (uint64_t)random_below(16) << 45; /* the kind of tunnel */
		break;
	case 7:
		trial->length = one_in(2) ? random_below(24) : headers + random_below(9) - 4;
		break;
	case 8:
		trial->length = MAX_FRAME + random_below(17) - 8;
		break;
	case 9:
		insert_tag(trial);
		break;
	default:
		trial_frame[12 + random_below(headers - 12)] ^= 1 << random_below(8);
		break;
	}
}

static void
draw(struct trial *trial)
{
	trial_build(trial,
		    (struct shape){
			    .id = 1000,
			    .length = one_in(8) ? 2000 + random_below(9000) : random_below(1400),
			    .network = random_below(2),
			    .transport = one_in(4) ? UDP : TCP,
			    .tunnel = random_below(TUNNEL_KINDS),
			    .options = one_in(4),
			    .vlan = one_in(4) ? 5 : 0,
		    });
	trial_ask_for_offloads(trial);
	for (unsigned int flaws = random_below(4); flaws != 0; flaws--)
		spoil(trial);
}

static void
run_trials(const char *args, uint64_t offloads, unsigned int count)
{
	struct tally tally = {0};
	struct trial trial;

	trial_open_port(args, offloads);
	for (unsigned int i = 0; i < count; i++) {
		draw(&trial);
		trial_send(&trial, &tally);
	}
	assert_int_equal(xstat("tx_recoveries"), 0);
	assert_int_equal(stats().oerrors, xstat("tx_malformed"));
	/* The trials must reach every verdict. */
	assert_true(tally.taken > 0 && tally.invalid > 0 && tally.unsupported > 0);
	assert_int_equal(tally.segmented > 0,
			 (offered_tx_offloads() & offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO) != 0);
	close_port();
}

static void
any_packet_costs_at_most_itself(void **state __rte_unused)
{
	const unsigned int count = exhaustive ? 200000 : 3000;

	EACH_PATH(path, tx)
		run_trials(path->args, UINT64_MAX, count);
	run_trials(NULL, OFFERED_SUMS | RTE_ETH_TX_OFFLOAD_MULTI_SEGS, count);
	run_trials(NULL, RTE_ETH_TX_OFFLOAD_MULTI_SEGS, count);
	if (!is_ethernet())
		return;
	set("without=tunnel");
	run_trials(NULL, UINT64_MAX, count);
	set("without=none,model=cx4");
	run_trials(NULL, UINT64_MAX, count);
}

static void
tso_goes_by_the_headers_and_not_by_how_their_length_is_shared_out(void **state __rte_unused)
{
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	trial_build(&trial, (struct shape){.transport = TCP, .length = 1000});
	trial.fields.ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
	trial.fields.tso_segsz = 300;
	if (!is_ethernet()) {
		assert_int_equal(trial_verdict(&trial), ENOTSUP);
		return;
	}
	trial.fields.l2_len = 0;
	trial.fields.l3_len = 34;
	assert_int_equal(trial_verdict(&trial), 0);

	/* The TCP header now has 12 bytes of options, which l4_len leaves out. */
	trial_frame[trial.at.l4 + 12] = 8 << 4;
	trial.at.payload += 12;
	for (int i = 0; i < 20; i++)
		assert_int_equal(trial_verdict(&trial), EINVAL);
	assert_int_not_equal(logged("do not end with its TCP header"), 0);
	trial.fields.l4_len = 32;
	assert_int_equal(trial_verdict(&trial), 0);
}

static void
checksums_are_refused_where_the_card_would_not_find_their_header(void **state __rte_unused)
{
	const uint64_t sums = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
	static const uint8_t tag[] = {0x81, 0x00, 0, 7};
	static const uint8_t mpls[] = {0x88, 0x47, 0, 1, 1, 64};
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	for (unsigned int tags = 1; tags <= 3; tags++) {
		trial_build(&trial, (struct shape){.length = 200});
		memmove(&trial_frame[12 + tags * TAG], &trial_frame[12], trial.length);
		for (unsigned int i = 0; i < tags; i++)
			memcpy(&trial_frame[12 + i * TAG], tag, TAG);
		trial.length += tags * TAG;
		trial.at.l3 += tags * TAG;
		trial.at.l4 += tags * TAG;
		trial.at.payload += tags * TAG;
		trial.fields.l2_len = trial.at.l3;
		trial.fields.ol_flags = sums;
		assert_int_equal(trial_verdict(&trial), tags <= 2 && is_ethernet() ? 0 : ENOTSUP);
	}

	trial_build(&trial, (struct shape){.length = 200});
	memmove(&trial_frame[18], &trial_frame[14], trial.length);
	memcpy(&trial_frame[12], mpls, sizeof(mpls));
	trial.fields.l2_len = 18;
	trial.fields.ol_flags = sums;
	assert_int_equal(trial_verdict(&trial), ENOTSUP);

	/* A tunnel that is not flagged as one, with l2_len over all the outer headers. */
	trial_build(&trial, (struct shape){.tunnel = VXLAN, .length = 200});
	trial.fields.tx_offload = 0;
	trial.fields.l2_len = trial.at.l3;
	trial.fields.ol_flags = sums;
	assert_int_equal(trial_verdict(&trial), ENOTSUP);

	/* The card needs no lengths at all. */
	trial_build(&trial, (struct shape){.length = 200, .vlan = 5});
	trial.fields.tx_offload = 0;
	trial.fields.ol_flags = sums;
	assert_int_equal(trial_verdict(&trial), is_ethernet() ? 0 : ENOTSUP);
}

/* The random trials cannot tell if too much is refused. */
static void
every_well_formed_packet_is_taken(void **state __rte_unused)
{
	struct trial trial;

	trial_open_port(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 500; i++) {
		const bool direct = is_direct() && is_ethernet();

		trial_build(&trial, (struct shape){.length = random_below(1000),
						   .network = random_below(2),
						   .transport = random_below(2),
						   .tunnel = direct ? random_below(TUNNEL_KINDS)
								    : NO_TUNNEL,
						   .options = one_in(2),
						   .vlan = random_below(2)});
		if (is_ethernet())
			trial_ask_for_offloads(&trial);
		if (!direct)
			trial.fields.ol_flags &= ~RTE_MBUF_F_TX_VLAN;
		assert_int_equal(trial_verdict(&trial), 0);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest any_packet[] = {
		TEST(any_packet_costs_at_most_itself),
		TEST(tso_goes_by_the_headers_and_not_by_how_their_length_is_shared_out),
		TEST(checksums_are_refused_where_the_card_would_not_find_their_header),
		TEST(every_well_formed_packet_is_taken),
	};

	return RUN_TESTS(any_packet);
}
