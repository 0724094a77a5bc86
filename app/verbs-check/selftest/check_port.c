/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port can be told to do with whole queues. */

#include "checks.h"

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

const struct check port_checks[] = {
	{"rate-limit", rate_limit},
	{"loopback-mode", loopback_mode},
	{0},
};
