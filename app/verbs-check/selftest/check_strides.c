/* SPDX-License-Identifier: BSD-3-Clause */

/* Multi-packet Rx queues: where the card puts each frame, and what it leaves alone. */

#include "checks.h"
#include "waiting.h"

#define SHORTEST 60
#define LENGTH_STEP 7
#define SMALL_STRIDES "mprq=1,mprq_log_stride_size=8"
#define THREE_STRIDES 700 /* no power of two of strides is a whole number of such frames */
#define ROUND_FRAMES 48
#define MOST_ROUNDS 20
#define HELD_FRAMES 8
#define HELD_LENGTH 300
#define POISON 0x6b

static void
mprq(void)
{
	unsigned int frames = 0;
	unsigned int lent = 0;

	rig_open_with("mprq=1", (struct setup){0});
	for (uint16_t length = SHORTEST; length <= rig.longest; length += LENGTH_STEP, frames++) {
		const struct shape shape = {.id = length, .length = length};
		struct rte_mbuf *packet;

		rig_send(shape, 1);
		packet = rig_expect(&shape, NULL);
		lent += RTE_MBUF_HAS_EXTBUF(packet) != 0;
		/* The card must also be able to send from where the frame lies. */
		rig_post(&packet, 1);
		rig_expect_all(shape, 1);
	}
	rig_exchange((struct shape){.length = SHORTEST}, 2 * RIG_RING);
	check_note("%u frames were copied, and %u lent", frames - lent, lent);
}

/* The frames have this length, and with a `spread` up to so much less. */
static struct waiting
exchange_round(uint16_t length, uint16_t spread)
{
	struct rte_mbuf *packets[ROUND_FRAMES];
	struct shape shapes[ROUND_FRAMES];
	struct waiting waiting;

	APPLIES_IF(length <= rig.longest, "the MTU is too small");
	for (unsigned int i = 0; i < ROUND_FRAMES; i++) {
		shapes[i] = (struct shape){.id = i, .length = length - i * 97 % (spread + 1)};
		packets[i] = rig_packet(&shapes[i], 1);
	}
	rig_post(packets, ROUND_FRAMES);
	rig_settle();
	waiting = waiting_completions();
	for (unsigned int i = 0; i < ROUND_FRAMES; i++)
		rig_expect_all(shapes[i], 1);
	return waiting;
}

static void
mprq_fillers(void)
{
	unsigned int rounds = 1;

	rig_open_with(SMALL_STRIDES ",compress=0", (struct setup){0});
	for (; !exchange_round(THREE_STRIDES, 0).filler; rounds++)
		REQUIRE(rounds < MOST_ROUNDS, "no filler came for the last strides of a WQE");
	exchange_round(THREE_STRIDES, 0);
}

static void
mprq_compression(void)
{
	unsigned int compressed = 0;

	rig_open_with(SMALL_STRIDES, (struct setup){0});
	APPLIES_IF(rig.receiver->shared->caps.compression, "the port runs with compress=0");
	for (unsigned int round = 0; round < MOST_ROUNDS && compressed < 3; round++)
		compressed +=
			exchange_round(THREE_STRIDES, THREE_STRIDES - SHORTEST).packet_session;
	waiting_applies_if_compressed(compressed != 0);
	observed(MINIS_COUNT_STRIDES, true);
	observed(STRIDES_COMPLETE_IN_ORDER, true);
}

static struct shape
held_shape(unsigned int number)
{
	return (struct shape){.id = number, .length = HELD_LENGTH};
}

/* An application may write to the headroom, which lies in the stride before the frame's. */
static void
hold_frames(struct rte_mbuf *held[HELD_FRAMES])
{
	for (unsigned int i = 0; i < HELD_FRAMES; i++) {
		const struct shape shape = held_shape(i);

		rig_send(shape, 1);
		held[i] = rig_expect(&shape, NULL);
		memset(held[i]->buf_addr, POISON, rte_pktmbuf_headroom(held[i]));
	}
}

static void
require_intact_and_free(struct rte_mbuf *held[HELD_FRAMES])
{
	for (unsigned int i = 0; i < HELD_FRAMES; i++) {
		const struct shape shape = held_shape(i);
		const uint8_t *headroom = held[i]->buf_addr;
		bool intact = rig_matches(held[i], &shape);

		for (unsigned int at = 0; at < rte_pktmbuf_headroom(held[i]); at++)
			intact = intact && headroom[at] == POISON;
		REQUIRE(observed(USED_STRIDES_ARE_LEFT, intact),
			"a frame changed while the application held it");
		rte_pktmbuf_free(held[i]);
	}
}

/* It stops in the middle of a WQE, with some frames held and some unread. */
static void
mprq_stop(void)
{
	struct rte_mbuf *held[HELD_FRAMES];

	rig_open_with("mprq=1", (struct setup){0});
	rig.receiver->shared->args.drain_us = RIG_DRAIN_US;
	hold_frames(held);
	rig_send((struct shape){0}, HELD_FRAMES);
	rig_settle();
	MUST(rte_eth_dev_rx_queue_stop(rig.receiver->id, 0));
	observed(STRIDING_FLUSH_GIVES_EACH_CQE, rig_xstat(rig.receiver, "rx_drain_timeouts") == 0);
	MUST(rte_eth_dev_rx_queue_start(rig.receiver->id, 0));
	rig_exchange((struct shape){.id = HELD_FRAMES, .length = HELD_LENGTH}, 2 * RIG_RING);
	observed(RESET_RETURNS_TO_FIRST_STRIDE, true);
	MUST(rte_eth_dev_stop(rig.receiver->id));
	require_intact_and_free(held);
}

const struct check stride_checks[] = {
	{"mprq", mprq},
	{"mprq-fillers", mprq_fillers},
	{"mprq-compression", mprq_compression},
	{"mprq-stop", mprq_stop},
	{0},
};
