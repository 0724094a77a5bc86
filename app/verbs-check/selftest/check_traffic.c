/* SPDX-License-Identifier: BSD-3-Clause */

/* Frames get through unchanged, on each burst that the driver has. */

#include <poll.h>

#include <rte_cycles.h>

#include "checks.h"
#include "datapath/mlx5/prm.h"

#define SHORTEST 60
#define EVERY_LENGTH_UP_TO 600
#define LENGTH_STEP 37
#define MEASURE_MS 300

static uint16_t
next_length(uint16_t length)
{
	if (length == rig.longest)
		return 0;
	return RTE_MIN(length + (length < EVERY_LENGTH_UP_TO ? 1 : LENGTH_STEP), rig.longest);
}

/* Every burst size, and lengths up to the MTU. What arrives is sent again as it is, and kept. */
static void
sweep(const struct setup *setup)
{
	struct shape shapes[RIG_BURST];
	struct rte_mbuf *packets[RIG_BURST];
	uint16_t length = SHORTEST;

	rig_open(setup);
	for (unsigned int round = 0; length != 0; round++) {
		unsigned int count = 0;

		for (; count <= round % RIG_BURST && length != 0; count++) {
			shapes[count] = (struct shape){.id = length, .length = length};
			packets[count] = rig_packet(&shapes[count], 1);
			length = next_length(length);
		}
		for (unsigned int trip = 0; trip < 2; trip++) {
			rig_post(packets, count);
			for (unsigned int i = 0; i < count; i++)
				packets[i] = rig_expect(&shapes[i], NULL);
		}
		rte_pktmbuf_free_bulk(packets, count);
	}
}

static void
note_bursts(void)
{
	struct rte_eth_burst_mode rx;
	struct rte_eth_burst_mode tx;

	MUST(rte_eth_rx_burst_mode_get(rig.receiver->id, 0, &rx));
	MUST(rte_eth_tx_burst_mode_get(rig.sender->id, 0, &tx));
	check_note("%d to %u bytes; Rx: %s; Tx: %s", SHORTEST, rig.longest, rx.info, tx.info);
}

static void
forwarding(void)
{
	sweep(&(struct setup){0});
	note_bursts();
	if (!rig.cable)
		observed(rig.ethernet ? OWN_ADDRESS_LOOPS_BACK : OWN_DATAGRAMS_ARE_HEARD, true);
}

static void
forwarding_out(void)
{
	APPLIES_IF(rig.cable, "in loopback, forwarding covers both directions");
	sweep(&(struct setup){.outbound = true});
	note_bursts();
}

/* A UD port floods the group, until it has heard from the frame's destination. */
static void
ud_unicast(void)
{
	uint64_t deadline;
	uint64_t flooded;

	APPLIES_IF(!rig.ethernet, "only link=ud learns where to send");
	rig_open(&(struct setup){.outbound = true});
	APPLIES_IF(rig.sender->shared->args.age_ms != 0, "age_ms=0 turns learning off");
	rig_turn_round();
	rig_exchange((struct shape){0}, 1);
	rig_turn_round();
	deadline = rig_deadline(RIG_PATIENCE_MS);
	do {
		REQUIRE(!rig_is_past(deadline), "the port goes on flooding a known destination");
		flooded = rig_xstat(rig.sender, "tx_flooded");
		rig_exchange((struct shape){0}, 1);
	} while (rig_xstat(rig.sender, "tx_flooded") != flooded);
	rig_exchange((struct shape){.length = rig.longest}, RIG_RING);
}

static void
scalar_rx(void)
{
	sweep(&(struct setup){.argument = "vector=0"});
}

static void
single_sends(void)
{
	sweep(&(struct setup){.outbound = true, .argument = "empw=0"});
}

static void
inline_sends(void)
{
	sweep(&(struct setup){.outbound = true, .argument = "tx_inline=512"});
}

static void
end_padding(void)
{
	sweep(&(struct setup){.argument = "end_padding=1", .optional = true});
}

static void
uncached_doorbell(void)
{
	sweep(&(struct setup){
		.outbound = true, .argument = "uncached_doorbell=1", .optional = true});
}

/* Lone packets make WQEs of each size that fits the register, and larger, around the ring. */
static void
blueflame(void)
{
	sweep(&(struct setup){
		.outbound = true, .argument = "blueflame=1,tx_inline=256", .optional = true});
	for (uint16_t length = SHORTEST; length <= EVERY_LENGTH_UP_TO && length <= rig.longest;
	     length++)
		rig_exchange((struct shape){.id = length, .length = length}, 1);
}

static void
largest_wqe(void)
{
	/* Two of these, inlined, fill an eMPW to its last segment. */
	const struct shape half = {.length = (VERBS_MAX_WQE_DS - VERBS_WQE_HEADER_DS) / 2 *
						     VERBS_DS_SIZE -
					     sizeof(rte_be32_t)};
	struct rte_mbuf *packet;

	rig_open(&(struct setup){.outbound = true, .argument = "tx_inline=512"});
	APPLIES_IF(rig.sender->shared->caps.empw, "the port has no eMPW");
	APPLIES_IF(half.length <= rig.longest, "the MTU is too small");
	rig_exchange(half, 1);
	rig.errors_expected = true;
	rig_send(half, 2);
	for (unsigned int i = 0; i < 2; i++) {
		packet = rig_poll(RIG_PATIENCE_MS, NULL);
		REQUIRE(observed(LARGEST_WQE_IS_ALLOWED, packet != NULL),
			"a WQE of %d segments was not sent: %s", VERBS_MAX_WQE_DS, rig_errors());
		rte_pktmbuf_free(packet);
	}
	rig.errors_expected = false;
}

static void
tx_chains(void)
{
	struct shape shape = {0};

	rig_open(&(struct setup){.outbound = true, .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	shape.length = rig.longest;
	for (shape.id = 2; shape.id <= rig.sender->shared->caps.max_tx_segments; shape.id++) {
		struct rte_mbuf *packet = rig_packet(&shape, shape.id);

		rig_post(&packet, 1);
		rig_expect_all(shape, 1);
	}
	check_note("up to %u mbufs", shape.id - 1);
}

static void
rx_scatter(void)
{
	rig_open(&(struct setup){.small_buffers = true, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
	for (uint16_t length = RIG_SMALL_ROOM - 2; length != 0; length = next_length(length)) {
		const struct shape shape = {.id = length, .length = length};
		struct rte_mbuf *packet;

		rig_send(shape, 1);
		packet = rig_expect(&shape, NULL);
		/* A multi-packet queue may lend the frame instead. */
		REQUIRE(RTE_MBUF_HAS_EXTBUF(packet) ||
				packet->nb_segs == (length + RIG_SMALL_ROOM - 1) / RIG_SMALL_ROOM,
			"%u bytes came in %u mbufs of %d", length, packet->nb_segs, RIG_SMALL_ROOM);
		rte_pktmbuf_free(packet);
	}
}

static void
padding(void)
{
	struct rte_mbuf *packet;

	APPLIES_IF(rig.cable && rig.ethernet, "only a frame on an Ethernet cable must be padded");
	rig_open(&(struct setup){.outbound = true});
	rig_exchange((struct shape){0}, 1);
	rig_send((struct shape){.length = 42}, 1);
	packet = rig_poll(RIG_PATIENCE_MS, NULL);
	REQUIRE(observed(SHORT_FRAMES_ARE_PADDED, packet != NULL && packet->pkt_len == SHORTEST),
		"a frame of 42 bytes did not arrive with %d", SHORTEST);
	rte_pktmbuf_free(packet);
}

static bool
interrupt_comes(void)
{
	struct pollfd event = {rte_eth_dev_rx_intr_ctl_q_get_fd(rig.receiver->id, 0), POLLIN, 0};
	bool came = poll(&event, 1, RIG_PATIENCE_MS) == 1;

	MUST(rte_eth_dev_rx_intr_disable(rig.receiver->id, 0));
	return came;
}

static void
rx_interrupt(void)
{
	rig_open(&(struct setup){.interrupts = true});
	/* The sequence number of an arming has two bits. */
	for (unsigned int i = 0; i < 5; i++) {
		MUST(rte_eth_dev_rx_intr_enable(rig.receiver->id, 0));
		rig_send((struct shape){.id = i}, 1);
		REQUIRE(interrupt_comes(), "arming number %u gave no interrupt", i + 1);
		rig_expect_all((struct shape){.id = i}, 1);
	}
	if (!rig.direct)
		return;
	rig_send((struct shape){0}, 1);
	rig_settle();
	MUST(rte_eth_dev_rx_intr_enable(rig.receiver->id, 0));
	REQUIRE(observed(LATE_ARMING_FIRES, interrupt_comes()),
		"an arming after the frame had arrived gave no interrupt");
	rig_expect_all((struct shape){0}, 1);
}

/* Counts the cycles inside bursts that moved packets, so waiting for the wire costs nothing. */
void
measure_cost(void)
{
	const struct shape shape = {.length = SHORTEST};
	struct rte_mbuf *packets[RIG_BURST];
	uint64_t rx_cycles = 0;
	uint64_t tx_cycles = 0;
	uint64_t end;

	rig_open(&(struct setup){0});
	rig_exchange(shape, 2 * RIG_RING);
	rig_discard_backlog();
	end = rig_deadline(MEASURE_MS);
	for (uint64_t before = rig.sent; !rig_is_past(end) || rig.sent == before;) {
		uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);
		uint64_t start;

		for (unsigned int i = 0; i < RIG_BURST; i++)
			packets[i] = rig_packet(&shape, 1);
		start = rte_rdtsc_precise();
		rig_post(packets, RIG_BURST);
		tx_cycles += rte_rdtsc_precise() - start;
		for (uint16_t count = 0, left = RIG_BURST; left != 0; left -= count) {
			REQUIRE(!rig_is_past(deadline), "a frame was lost: %s", rig_errors());
			rte_delay_us_sleep(1);
			start = rte_rdtsc_precise();
			count = rte_eth_rx_burst(rig.receiver->id, 0, packets, left);
			rx_cycles += count != 0 ? rte_rdtsc_precise() - start : 0;
			rte_pktmbuf_free_bulk(packets, count);
			rig.received += count;
		}
	}
	check_measured("packets", rig.sent - 2 * RIG_RING);
	check_measured("rx_cycles_per_packet", (double)rx_cycles / (rig.sent - 2 * RIG_RING));
	check_measured("tx_cycles_per_packet", (double)tx_cycles / (rig.sent - 2 * RIG_RING));
	check_measured("tsc_mhz", rte_get_tsc_hz() / 1e6);
}

const struct check traffic_checks[] = {
	{"forwarding", forwarding},
	{"forwarding-out", forwarding_out},
	{"ud-unicast", ud_unicast},
	{"scalar-rx", scalar_rx},
	{"single-sends", single_sends},
	{"inline-sends", inline_sends},
	{"end-padding", end_padding},
	{"uncached-doorbell", uncached_doorbell},
	{"blueflame", blueflame},
	{"largest-wqe", largest_wqe},
	{"tx-chains", tx_chains},
	{"rx-scatter", rx_scatter},
	{"padding", padding},
	{"rx-interrupt", rx_interrupt},
	{0},
};
