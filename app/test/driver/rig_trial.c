/* SPDX-License-Identifier: BSD-3-Clause */

#include "rig_trial.h"

#define NEIGHBOURS 9

uint8_t trial_frame[FRAME_MAX_LENGTH];
static uint8_t wire[FRAME_MAX_LENGTH];

bool
one_in(uint32_t count)
{
	return random_below(count) == 0;
}

uint64_t
offered_tx_offloads(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.tx_offload_capa;
}

void
trial_open_port(const char *args, uint64_t wanted)
{
	struct setup setup = {.descriptors = 128};

	ok(probe(args));
	setup.tx_offloads = offered_tx_offloads() & wanted;
	start_port(&setup);
}

static ssize_t
take_sent(void)
{
	return combination->link->take_sent(wire, sizeof(wire));
}

void
trial_build(struct trial *trial, struct shape shape)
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
	*trial = (struct trial){.shape = shape, .at = frame_build(&shape, trial_frame)};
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

void
trial_ask_for_offloads(struct trial *trial)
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

static struct rte_mbuf *
packet_for(const struct trial *trial)
{
	const unsigned int least = 1 + (trial->length > 2000 ? 1 + trial->length / 2000 : 0);
	const unsigned int more = random_below(trial->spoilt && one_in(20) ? 60 : 2);
	struct rte_mbuf *packet =
		chain_of(trial_frame, trial->length, random_below(80), least + more);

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
		assert_memory_equal(&wire[start], &trial_frame[trial->at.payload + done], size);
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

void
trial_send(const struct trial *trial, struct tally *tally)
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

int
trial_verdict(struct trial *trial)
{
	struct tally tally = {0};

	trial_send(trial, &tally);
	if (tally.unsupported != 0)
		return ENOTSUP;
	return tally.invalid != 0 ? EINVAL : 0;
}
