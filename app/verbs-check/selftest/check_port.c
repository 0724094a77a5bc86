/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port can be told to do with whole queues. */

#include <inttypes.h>

#include "rules.h"

#define QUIET_MS 5
#define COUNTER_DELAY_MS 200
#define PACED_FRAMES 50
#define PACED_LENGTH 500
#define PACED_MBPS 1
#define PACED_MS (PACED_FRAMES * PACED_LENGTH * CHAR_BIT / (PACED_MBPS * 1000))

static void
rate_limit(void)
{
	uint64_t earliest;

	APPLIES_IF(rig.device_caps.max_rate_limit != 0, "the port has no rate limits");
	rig_open(&(struct setup){.outbound = true});
	APPLIES_IF(rig.device_caps.min_rate_limit <= PACED_MBPS * 1000 &&
			   rig.longest >= PACED_LENGTH,
		   "the port cannot send as slowly as the check needs");
	MUST(rte_eth_set_queue_rate_limit(rig.sender->id, 0, PACED_MBPS));
	/* A card may let a first burst through at once. */
	earliest = rig_deadline(PACED_MS / 2);
	for (uint32_t id = 0; id < PACED_FRAMES; id++)
		rig_send((struct shape){.id = id, .length = PACED_LENGTH}, 1);
	rig_expect_all((struct shape){.length = PACED_LENGTH}, PACED_FRAMES);
	REQUIRE(rig_is_past(earliest), "frames left at over twice the queue's rate limit");
	MUST(rte_eth_set_queue_rate_limit(rig.sender->id, 0, 0));
	rig_exchange((struct shape){0}, RIG_BURST);
}

static void
loopback_mode(void)
{
	struct rte_mbuf *packet;

	APPLIES_IF(rig.device_caps.loopback, "the port has no loopback mode");
	rig_open(&(struct setup){.duplex = true, .loopback = true});
	packet = rig_packet(&(struct shape){0}, 1);
	REQUIRE(rte_eth_tx_burst(rig.receiver->id, 0, &packet, 1) == 1,
		"an empty Tx queue took no packet");
	rig.sent++;
	rig_expect_all((struct shape){0}, 1);
}

/* Sends more to the second queue than it has room for. Returns how many were lost. */
static uint64_t
overfill(void)
{
	const uint64_t lost_before = rig.sent - rig.received;

	rig_send((struct shape){0}, RIG_RING + RIG_BURST);
	rig_settle();
	rig_discard_arrivals(QUIET_MS);
	return rig.sent - rig.received - lost_before;
}

/* The second round follows a restart, at which the kernel gives a verbs WQ its own counter. */
static void
count_drops(const char *arguments)
{
	uint64_t lost = 0;

	rig_open_with(arguments, (struct setup){.rx_queues = 2, .own_rules = true});
	APPLIES_IF(!rig.receiver->queues->drop_counters.ran_out,
		   "the card has no drop counter left");
	rig_rule(NULL, ACTIONS(TO_QUEUE(1)));
	for (unsigned int round = 0; round < 2; round++) {
		const uint64_t deadline = rig_deadline(COUNTER_DELAY_MS);
		uint64_t counted;

		lost += overfill();
		do
			counted = rig_xstat(rig.receiver, "rx_q1_out_of_buffer");
		while (counted < lost && !rig_is_past(deadline));
		REQUIRE(counted == lost,
			"a full queue lost %" PRIu64 " frames, and counts %" PRIu64, lost, counted);
		MUST(rte_eth_dev_rx_queue_stop(rig.receiver->id, 1));
		MUST(rte_eth_dev_rx_queue_start(rig.receiver->id, 1));
	}
	APPLIES_IF(lost != 0, "the queue had room for all frames");
	REQUIRE(rig_xstat(rig.receiver, "rx_q0_out_of_buffer") == 0, "an idle queue counts drops");
}

static void
queue_drops(void)
{
	count_drops(rig.device_caps.enhanced_cqes ? "queue_drops=1,compress=basic"
						  : "queue_drops=1");
	if (!rig.receiver->shared->caps.devx_rx)
		observed(VERBS_WQ_TAKES_A_COUNTER, true);
}

static void
devx_queue_drops(void)
{
	count_drops(RIG_DEVX_QUEUES ",queue_drops=1");
}

const struct check port_checks[] = {
	{"rate-limit", rate_limit},
	{"loopback-mode", loopback_mode},
	{"queue-drops", queue_drops},
	{"devx-queue-drops", devx_queue_drops},
	{0},
};
