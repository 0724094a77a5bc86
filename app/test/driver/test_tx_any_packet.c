/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Whatever an application puts in an mbuf, the packets around it leave, the simulator finds no
 * rule broken, and tx_prepare has foretold what the burst does.
 */

#include "rig.h"

#define NEIGHBOURS 9
#define MAX_FRAME 9996
#define TAG 4
#define TUNNEL_KINDS (IP_IN_IP + 1)

#define OFFERED_SUMS                                                                               \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |                            \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM)

static uint8_t frame[FRAME_MAX_LENGTH];
static uint8_t wire[FRAME_MAX_LENGTH];

/* A packet to try, before it is put into mbufs. Its bytes are in frame[]. */
struct trial {
	struct shape shape;
	struct frame_layout at;
	uint32_t length;
	struct rte_mbuf fields; /* only its flags, header lengths and tag */
	bool spoilt;		/* its flags or lengths may not describe its bytes */
};

struct tally {
	unsigned int taken;
	unsigned int segmented;
	unsigned int invalid;
	unsigned int unsupported;
};

static bool
one_in(uint32_t count)
{
	return random_below(count) == 0;
}

static uint64_t
offered_offloads(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.tx_offload_capa;
}

static void
open_with_offloads(const char *args, uint64_t wanted)
{
	struct setup setup = {.descriptors = 128};

	ok(probe(args));
	setup.tx_offloads = offered_offloads() & wanted;
	start_port(&setup);
}

static ssize_t
take_sent(void)
{
	return combination->link->take_sent(wire, sizeof(wire));
}

/* The flags and lengths that an application would give the frame, with wrong checksums in it. */
static void
build(struct trial *trial, struct shape shape)
{
	static const uint64_t tunnels[TUNNEL_KINDS] = {
		[VXLAN] = RTE_MBUF_F_TX_TUNNEL_VXLAN,
		[GRE] = RTE_MBUF_F_TX_TUNNEL_GRE,
		[GENEVE] = RTE_MBUF_F_TX_TUNNEL_GENEVE,
		[IP_IN_IP] = RTE_MBUF_F_TX_TUNNEL_IPIP,
	};
	struct rte_mbuf *fields = &trial->fields;

	shape.bad_ip = true;
	shape.bad_outer_ip = true;
	shape.bad_l4 = true;
	*trial = (struct trial){.shape = shape, .at = frame_build(&shape, frame)};
	trial->length = trial->at.length;
	fields->ol_flags = shape.network == IPV4 ? RTE_MBUF_F_TX_IPV4 : RTE_MBUF_F_TX_IPV6;
	fields->l2_len = trial->at.l3;
	fields->l3_len = trial->at.l4 - trial->at.l3;
	fields->l4_len = trial->at.payload - trial->at.l4;
	if (shape.tunnel == NO_TUNNEL)
		return;
	fields->ol_flags |= tunnels[shape.tunnel] | RTE_MBUF_F_TX_OUTER_IPV4;
	fields->outer_l2_len = trial->at.outer_l3;
	fields->outer_l3_len = 20;
	fields->l2_len = trial->at.l3 - trial->at.outer_l3 - 20;
}

static void
ask_for_offloads(struct trial *trial)
{
	struct rte_mbuf *fields = &trial->fields;
	const bool tcp = trial->shape.transport == TCP;

	if (trial->shape.network == IPV4 && one_in(2))
		fields->ol_flags |= RTE_MBUF_F_TX_IP_CKSUM;
	if (trial->shape.tunnel != NO_TUNNEL && one_in(2))
		fields->ol_flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	if (one_in(2))
		fields->ol_flags |= tcp ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
	if (tcp && !one_in(3)) {
		fields->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		fields->tso_segsz = 100 + random_below(1400);
	}
	if (one_in(4)) {
		fields->ol_flags |= RTE_MBUF_F_TX_VLAN;
		fields->vlan_tci = 1 + random_below(4000);
	}
}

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
	memmove(&frame[12 + TAG], &frame[12], trial->length - 12);
	memcpy(&frame[12], tags[random_below(RTE_DIM(tags))], TAG);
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
		frame[12 + random_below(headers - 12)] ^= 1 << random_below(8);
		break;
	}
}

static void
draw(struct trial *trial)
{
	build(trial, (struct shape){
			     .id = 1000,
			     .length = one_in(8) ? 2000 + random_below(9000) : random_below(1400),
			     .network = random_below(2),
			     .transport = one_in(4) ? UDP : TCP,
			     .tunnel = random_below(TUNNEL_KINDS),
			     .options = one_in(4),
			     .vlan = one_in(4) ? 5 : 0,
		     });
	ask_for_offloads(trial);
	for (unsigned int flaws = random_below(4); flaws != 0; flaws--)
		spoil(trial);
}

static struct rte_mbuf *
packet_for(const struct trial *trial)
{
	const unsigned int least = 1 + (trial->length > 2000 ? 1 + trial->length / 2000 : 0);
	const unsigned int more = random_below(trial->spoilt && one_in(20) ? 60 : 2);
	struct rte_mbuf *packet = chain_of(frame, trial->length, random_below(80), least + more);

	packet->ol_flags = trial->fields.ol_flags;
	packet->tx_offload = trial->fields.tx_offload;
	packet->vlan_tci = trial->fields.vlan_tci;
	if (trial->spoilt && one_in(20))
		packet->pkt_len += random_below(3) - 1;
	return packet;
}

/* The frame in wire[] has what its flags asked for. */
static void
assert_offloads_done(const struct trial *trial, uint16_t length)
{
	const uint64_t flags = trial->fields.ol_flags;
	const bool tso = (flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
	const uint16_t shift = (flags & RTE_MBUF_F_TX_VLAN) != 0 ? TAG : 0;
	const struct frame_layout *at = &trial->at;

	if (shift != 0)
		assert_int_equal(wire[14] << 8 | wire[15], trial->fields.vlan_tci);
	if (trial->shape.network == IPV4 && (tso || (flags & RTE_MBUF_F_TX_IP_CKSUM) != 0))
		assert_true(frame_ip_sum_is_right(wire, at->l3 + shift));
	if (at->outer_l3 != 0 && (tso || (flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0))
		assert_true(frame_ip_sum_is_right(wire, at->outer_l3 + shift));
	if (tso || (flags & RTE_MBUF_F_TX_L4_MASK) != 0)
		assert_true(frame_l4_sum_is_right(wire, at->l3 + shift, at->l4 + shift, length));
}

/* Takes the frames of an unspoilt packet off the wire, and returns how many they were. */
static unsigned int
expect_sent_as_asked(const struct trial *trial)
{
	const uint64_t flags = trial->fields.ol_flags;
	const uint16_t start = trial->at.payload + ((flags & RTE_MBUF_F_TX_VLAN) != 0 ? TAG : 0);
	const uint32_t payload = trial->length - trial->at.payload;
	const uint32_t most =
		(flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ? trial->fields.tso_segsz : payload;
	unsigned int frames = 0;
	uint32_t done = 0;

	do {
		const uint32_t size = RTE_MIN(most, payload - done);

		assert_in_range(take_sent(), start + size, RTE_MAX(start + size, 60U));
		assert_memory_equal(&wire[start], &frame[trial->at.payload + done], size);
		assert_offloads_done(trial, start + size);
		done += size;
		frames++;
	} while (done < payload);
	return frames;
}

/* Passes over whatever left for the trial, up to this neighbour. Returns how many frames. */
static unsigned int
skip_to_neighbour(uint32_t id)
{
	uint8_t neighbour[64];
	const ssize_t length = frame_build(&(struct shape){.id = id}, neighbour).length;

	for (unsigned int frames = 0;; frames++) {
		const ssize_t sent = take_sent();

		assert_true(sent > 0);
		if (sent == length && memcmp(wire, neighbour, length) == 0)
			return frames;
	}
}

static void
send_all(struct rte_mbuf **packets, uint16_t count)
{
	uint16_t taken = 0;

	for (unsigned int tries = 0; taken < count; tries++) {
		assert_in_range(tries, 0, count);
		taken += rte_eth_tx_burst(port, 0, &packets[taken], count - taken);
		verbs_sim_step();
	}
}

static void
try_among_neighbours(const struct trial *trial, struct tally *tally)
{
	const uint32_t place = random_below(NEIGHBOURS);
	const uint64_t dropped_before = xstat("tx_malformed");
	struct rte_mbuf *packets[NEIGHBOURS + 1];
	int refusal = 0;
	unsigned int frames = 0;
	bool dropped;

	for (uint32_t i = 0; i < NEIGHBOURS; i++)
		packets[i + (i >= place)] = packet_of(pool, &(struct shape){.id = i});
	packets[place] = packet_for(trial);
	if (rte_eth_tx_prepare(port, 0, packets, RTE_DIM(packets)) != RTE_DIM(packets)) {
		refusal = rte_errno;
		assert_int_equal(rte_eth_tx_prepare(port, 0, packets, RTE_DIM(packets)), place);
	}
	send_all(packets, RTE_DIM(packets));
	dropped = xstat("tx_malformed") != dropped_before;

	expect_sent((struct shape){0}, place);
	if (refusal == 0 && !trial->spoilt)
		frames = expect_sent_as_asked(trial);
	frames += skip_to_neighbour(place);
	expect_sent((struct shape){.id = place + 1}, NEIGHBOURS - place - 1);
	expect_nothing_sent();

	assert_int_equal(dropped, frames == 0);
	if (refusal != ENOTSUP)
		assert_int_equal(refusal, dropped ? EINVAL : 0);
	tally->taken += refusal == 0;
	tally->segmented += frames > 1;
	tally->invalid += refusal == EINVAL;
	tally->unsupported += refusal == ENOTSUP;
}

static void
run_trials(const char *args, uint64_t offloads, unsigned int count)
{
	struct tally tally = {0};
	struct trial trial;

	open_with_offloads(args, offloads);
	for (unsigned int i = 0; i < count; i++) {
		draw(&trial);
		try_among_neighbours(&trial, &tally);
	}
	assert_int_equal(xstat("tx_recoveries"), 0);
	assert_int_equal(stats().oerrors, xstat("tx_malformed"));
	/* The trials must reach every verdict. */
	assert_true(tally.taken > 0 && tally.invalid > 0 && tally.unsupported > 0);
	assert_int_equal(tally.segmented > 0,
			 (offered_offloads() & offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO) != 0);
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

/* Sends the packet between two others, and returns tx_prepare's errno for it, or 0. */
static int
verdict_on(struct trial *trial)
{
	struct tally tally = {0};

	try_among_neighbours(trial, &tally);
	if (tally.unsupported != 0)
		return ENOTSUP;
	return tally.invalid != 0 ? EINVAL : 0;
}

static void
tso_goes_by_the_headers_and_not_by_how_their_length_is_shared_out(void **state __rte_unused)
{
	struct trial trial;

	open_with_offloads(NULL, UINT64_MAX);
	build(&trial, (struct shape){.transport = TCP, .length = 1000});
	trial.fields.ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
	trial.fields.tso_segsz = 300;
	if (!is_ethernet()) {
		assert_int_equal(verdict_on(&trial), ENOTSUP);
		return;
	}
	trial.fields.l2_len = 0;
	trial.fields.l3_len = 34;
	assert_int_equal(verdict_on(&trial), 0);

	/* The TCP header now has 12 bytes of options, which l4_len leaves out. */
	frame[trial.at.l4 + 12] = 8 << 4;
	trial.at.payload += 12;
	for (int i = 0; i < 20; i++)
		assert_int_equal(verdict_on(&trial), EINVAL);
	assert_int_not_equal(logged("do not end with its TCP header"), 0);
	trial.fields.l4_len = 32;
	assert_int_equal(verdict_on(&trial), 0);
}

static void
any_tunnel_may_ask_for_its_outer_checksum(void **state __rte_unused)
{
	const bool offered = is_direct() && is_ethernet();
	struct trial trial;

	set("without=software-parser");
	open_with_offloads(NULL, UINT64_MAX);
	build(&trial, (struct shape){.tunnel = GENEVE, .length = 200});
	trial.fields.ol_flags = RTE_MBUF_F_TX_TUNNEL_GENEVE | RTE_MBUF_F_TX_OUTER_IPV4;
	assert_int_equal(verdict_on(&trial), 0);
	trial.fields.ol_flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	assert_int_equal(verdict_on(&trial), offered ? 0 : ENOTSUP);
	trial.fields.ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	assert_int_equal(verdict_on(&trial), ENOTSUP);
}

/* The card knows neither the port nor the protocol, so only the mbuf's lengths can guide it. */
static void
offloads_reach_into_any_udp_or_ip_tunnel(void **state __rte_unused)
{
	struct trial trial;

	open_with_offloads(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 200; i++) {
		const bool over_udp = i % 2 == 0;

		build(&trial, (struct shape){.tunnel = over_udp ? GENEVE : GRE,
					     .length = 200 + random_below(3000),
					     .network = random_below(2),
					     .transport = random_below(2),
					     .vlan = random_below(2)});
		if (over_udp)
			frame[trial.at.outer_l3 + 22] = 0x99; /* in the destination port */
		else
			frame[trial.at.outer_l3 + 9] = 253; /* a protocol for experiments */
		trial.fields.ol_flags &= ~RTE_MBUF_F_TX_TUNNEL_MASK;
		trial.fields.ol_flags |=
			over_udp ? RTE_MBUF_F_TX_TUNNEL_UDP : RTE_MBUF_F_TX_TUNNEL_IP;
		ask_for_offloads(&trial);
		assert_int_equal(verdict_on(&trial), 0);
	}
}

/* Moves everything from `offset` on, to put `count` zeros there. They count in l2_len. */
static void
widen(struct trial *trial, uint16_t offset, uint16_t count)
{
	memmove(&frame[offset + count], &frame[offset], trial->length - offset);
	memset(&frame[offset], 0, count);
	trial->length += count;
	trial->at.l3 += count;
	trial->at.l4 += count;
	trial->at.payload += count;
	trial->fields.l2_len += count;
}

static void
put_length(uint16_t offset, uint16_t length)
{
	frame[offset] = length >> 8;
	frame[offset + 1] = length;
}

static void
carry_over_ipv6(struct trial *trial)
{
	const uint16_t start = trial->at.outer_l3;
	const uint8_t protocol = frame[start + 9];

	widen(trial, start, 20);
	put_length(start - 2, RTE_ETHER_TYPE_IPV6);
	frame[start] = 6 << 4;
	put_length(start + 4, trial->length - start - 40);
	frame[start + 6] = protocol;
	trial->at.outer_l3 = 0; /* it has no checksum */
	trial->fields.l2_len -= 20;
	trial->fields.outer_l3_len = 40;
	trial->fields.ol_flags ^= RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6;
}

static void
other_tunnels_may_run_over_ipv6(void **state __rte_unused)
{
	struct trial trial;

	open_with_offloads(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 200; i++) {
		build(&trial, (struct shape){.tunnel = i % 2 == 0 ? GENEVE : IP_IN_IP,
					     .length = 200 + random_below(3000),
					     .network = random_below(2),
					     .transport = random_below(2)});
		carry_over_ipv6(&trial);
		ask_for_offloads(&trial);
		trial.fields.ol_flags &= ~RTE_MBUF_F_TX_OUTER_IP_CKSUM;
		assert_int_equal(verdict_on(&trial), 0);
	}
}

/* Geneve around 200 bytes, with `padding` more in its header, that asks for the inner IPv4 sum. */
static void
build_geneve(struct trial *trial, enum frame_transport transport, uint16_t padding)
{
	build(trial, (struct shape){.tunnel = GENEVE, .transport = transport, .length = 200});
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

	open_with_offloads(NULL, UINT64_MAX);
	for (size_t i = 0; i < RTE_DIM(changes); i++) {
		build_geneve(&trial, TCP, 0);
		frame[(changes[i].inner ? trial.at.l3 : 14) + changes[i].offset] = changes[i].value;
		assert_int_equal(verdict_on(&trial), changes[i].verdict);
	}
	/* A WQE counts in 16-bit words, and the driver reads the first 192 bytes. */
	for (uint16_t padding = 0; padding <= 90; padding++) {
		build_geneve(&trial, TCP, padding);
		assert_int_equal(verdict_on(&trial),
				 padding % 2 == 0 && trial.at.payload <= 192 ? 0 : ENOTSUP);
	}
	for (enum frame_transport transport = UDP; transport <= ICMP; transport++) {
		build_geneve(&trial, transport, 0);
		trial.fields.ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		trial.fields.tso_segsz = 50;
		assert_int_equal(verdict_on(&trial), transport == TCP ? 0 : EINVAL);
	}
}

static void
checksums_are_refused_where_the_card_would_not_find_their_header(void **state __rte_unused)
{
	const uint64_t sums = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
	static const uint8_t tag[] = {0x81, 0x00, 0, 7};
	static const uint8_t mpls[] = {0x88, 0x47, 0, 1, 1, 64};
	struct trial trial;

	open_with_offloads(NULL, UINT64_MAX);
	for (unsigned int tags = 1; tags <= 3; tags++) {
		build(&trial, (struct shape){.length = 200});
		memmove(&frame[12 + tags * TAG], &frame[12], trial.length);
		for (unsigned int i = 0; i < tags; i++)
			memcpy(&frame[12 + i * TAG], tag, TAG);
		trial.length += tags * TAG;
		trial.at.l3 += tags * TAG;
		trial.at.l4 += tags * TAG;
		trial.at.payload += tags * TAG;
		trial.fields.l2_len = trial.at.l3;
		trial.fields.ol_flags = sums;
		assert_int_equal(verdict_on(&trial), tags <= 2 && is_ethernet() ? 0 : ENOTSUP);
	}

	build(&trial, (struct shape){.length = 200});
	memmove(&frame[18], &frame[14], trial.length);
	memcpy(&frame[12], mpls, sizeof(mpls));
	trial.fields.l2_len = 18;
	trial.fields.ol_flags = sums;
	assert_int_equal(verdict_on(&trial), ENOTSUP);

	/* A tunnel that is not flagged as one, with l2_len over all the outer headers. */
	build(&trial, (struct shape){.tunnel = VXLAN, .length = 200});
	trial.fields.tx_offload = 0;
	trial.fields.l2_len = trial.at.l3;
	trial.fields.ol_flags = sums;
	assert_int_equal(verdict_on(&trial), ENOTSUP);

	/* The card needs no lengths at all. */
	build(&trial, (struct shape){.length = 200, .vlan = 5});
	trial.fields.tx_offload = 0;
	trial.fields.ol_flags = sums;
	assert_int_equal(verdict_on(&trial), is_ethernet() ? 0 : ENOTSUP);
}

/* The random trials cannot tell if too much is refused. */
static void
every_well_formed_packet_is_taken(void **state __rte_unused)
{
	struct trial trial;

	open_with_offloads(NULL, UINT64_MAX);
	for (unsigned int i = 0; i < 500; i++) {
		const bool direct = is_direct() && is_ethernet();

		build(&trial,
		      (struct shape){.length = random_below(1000),
				     .network = random_below(2),
				     .transport = random_below(2),
				     .tunnel = direct ? random_below(TUNNEL_KINDS) : NO_TUNNEL,
				     .options = one_in(2),
				     .vlan = random_below(2)});
		if (is_ethernet())
			ask_for_offloads(&trial);
		if (!direct)
			trial.fields.ol_flags &= ~RTE_MBUF_F_TX_VLAN;
		assert_int_equal(verdict_on(&trial), 0);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest any_packet[] = {
		TEST(any_packet_costs_at_most_itself),
		TEST(tso_goes_by_the_headers_and_not_by_how_their_length_is_shared_out),
		TEST(any_tunnel_may_ask_for_its_outer_checksum),
		TEST_IF(is_direct_ethernet, offloads_reach_into_any_udp_or_ip_tunnel),
		TEST_IF(is_direct_ethernet, other_tunnels_may_run_over_ipv6),
		TEST_IF(is_direct_ethernet, the_card_is_guided_only_to_headers_that_are_there),
		TEST(checksums_are_refused_where_the_card_would_not_find_their_header),
		TEST(every_well_formed_packet_is_taken),
	};

	return RUN_TESTS(any_packet);
}
