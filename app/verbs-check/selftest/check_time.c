/* SPDX-License-Identifier: BSD-3-Clause */

/* The card's stamps agree with its clocks, and it sends on time. No check changes a clock. */

#include <inttypes.h>

#include <rte_mbuf_dyn.h>
#include <rte_time.h>

#include "rules.h"

#define PTP_EVENT_PORT 319
#define MESSAGES 8 /* an id is the message's type, and these are the events */
#define AHEAD_MS 20
#define TIMED_FRAMES 3
#define FAR_AHEAD_MS 7000 /* on a circle of 8 seconds, this is past */
#define GROSSLY_LATE_MS 2000

static const struct setup stamping = {.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP};
static const struct setup timing = {
	.outbound = true,
	.tx_offloads = RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP,
};

static void
require_stamps_within_clock(void)
{
	uint64_t flag;
	int offset;

	MUST(rte_mbuf_dyn_rx_timestamp_register(&offset, &flag));
	for (unsigned int i = 0; i < RIG_BURST; i++) {
		struct rte_mbuf *packet;
		uint64_t before;
		uint64_t stamp;
		uint64_t after;

		MUST(rte_eth_read_clock(rig.receiver->id, &before));
		rig_send((struct shape){.id = i}, 1);
		packet = rig_expect(&(struct shape){.id = i}, NULL);
		MUST(rte_eth_read_clock(rig.receiver->id, &after));
		stamp = *RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *);
		REQUIRE((packet->ol_flags & flag) != 0 && before <= stamp && stamp <= after,
			"the timestamp %" PRIu64 " is not between the clock's %" PRIu64
			" and %" PRIu64,
			stamp, before, after);
		rte_pktmbuf_free(packet);
	}
}

static void
timestamps(void)
{
	rig_open(&stamping);
	require_stamps_within_clock();
}

static void
real_time_stamps(void)
{
	rig_open_with("real_time=1", stamping);
	require_stamps_within_clock();
	observed(WALL_CLOCK_CQ_GIVES_REAL_TIME, true);
}

static uint64_t
ptp_time(const struct verbs_port *port)
{
	struct timespec time;
	const int ret = rte_eth_timesync_read_time(port->id, &time);

	if (ret == -ENOTSUP || ret == -ENODEV)
		rig_skip_as_logged();
	check_result(ret, "rte_eth_timesync_read_time()");
	return rte_timespec_to_ns(&time);
}

static void
require_between(enum assumption assumption, uint64_t before, const struct timespec *stamp,
		uint64_t after)
{
	const uint64_t time = rte_timespec_to_ns(stamp);

	REQUIRE(observed(assumption, before <= time && time <= after),
		"the stamp %" PRIu64 " is not between the PTP times %" PRIu64 " and %" PRIu64, time,
		before, after);
}

/* The messages go to the device alone, and have a version that no PTP program accepts. */
static void
timesync_rx(void)
{
	const struct frame_tuple to_ptp = rules_tuple(PTP_EVENT_PORT);

	rig_open(&stamping);
	ptp_time(rig.receiver);
	MUST(rte_eth_timesync_enable(rig.receiver->id));
	for (unsigned int i = 0; i < MESSAGES; i++) {
		const struct shape shape = {.id = i, .tuple = &to_ptp};
		const uint64_t before = ptp_time(rig.receiver);
		struct rte_mbuf *packet;
		struct timespec stamp;

		rig_send(shape, 1);
		packet = rig_expect(&shape, NULL);
		REQUIRE((packet->ol_flags & RTE_MBUF_F_RX_IEEE1588_TMST) != 0,
			"a PTP event message is not flagged");
		rte_pktmbuf_free(packet);
		MUST(rte_eth_timesync_read_rx_timestamp(rig.receiver->id, &stamp, 0));
		require_between(STAMPS_ARE_IN_PTP_TIME, before, &stamp, ptp_time(rig.receiver));
	}
}

static void
timesync_tx(void)
{
	rig_open(&(struct setup){.outbound = true});
	ptp_time(rig.sender);
	MUST(rte_eth_timesync_enable(rig.sender->id));
	for (unsigned int i = 0; i < MESSAGES; i++) {
		const uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);
		const uint64_t before = ptp_time(rig.sender);
		const struct shape shape = {.id = i};
		struct rte_mbuf *packet = rig_packet(&shape, 1);
		struct timespec stamp;

		packet->ol_flags = RTE_MBUF_F_TX_IEEE1588_TMST;
		rig_post(&packet, 1);
		rig_expect_all(shape, 1);
		while (rte_eth_timesync_read_tx_timestamp(rig.sender->id, &stamp) != 0) {
			REQUIRE(!rig_is_past(deadline), "a packet that left has no timestamp");
			rte_delay_us_sleep(1);
		}
		require_between(SEND_CQE_HAS_ITS_TIME, before, &stamp, ptp_time(rig.sender));
	}
}

/* The sender's clock, so many milliseconds from now. */
static uint64_t
clock_in(int64_t ms)
{
	uint64_t now;

	MUST(rte_eth_read_clock(rig.sender->id, &now));
	return now + ms * (int64_t)rig.sender->shared->caps.clock_hz / MS_PER_S;
}

static void
send_at(uint64_t time)
{
	struct rte_mbuf *packet = rig_packet(&(struct shape){0}, 1);
	uint64_t flag;
	int offset;

	MUST(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag));
	*RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *) = time;
	packet->ol_flags = flag;
	rig_post(&packet, 1);
}

/* A wait on another clock than the queue's would be out by up to 4 seconds either way. */
static void
timed_send(void)
{
	rig_open(&timing);
	for (unsigned int i = 0; i < TIMED_FRAMES; i++) {
		const uint64_t time = clock_in(AHEAD_MS);

		send_at(time);
		rig_expect_all((struct shape){0}, 1);
		REQUIRE(observed(WAIT_FOLLOWS_ITS_QUEUE, (int64_t)(clock_in(0) - time) >= 0),
			"a packet arrived before its time to leave");
		REQUIRE(observed(WAIT_FOLLOWS_ITS_QUEUE,
				 (int64_t)(clock_in(-GROSSLY_LATE_MS) - time) < 0),
			"a packet arrived seconds after its time to leave");
	}
	rig_settle();
	check_note("%" PRIu64 " of %d packets left more than %u microseconds late",
		   rig_xstat(rig.sender, "tx_late"), TIMED_FRAMES,
		   rig.sender->shared->args.late_us);
}

static void
untimely_send(void)
{
	struct rte_mbuf *packet;

	rig_open(&timing);
	send_at(clock_in(-(int64_t)rig.sender->shared->args.late_us / 1000 - AHEAD_MS));
	rig_expect_all((struct shape){0}, 1);
	rig_settle();
	REQUIRE(rig_xstat(rig.sender, "tx_late") == 1, "a packet whose time was past is not late");

	rig.errors_expected = true;
	send_at(clock_in(FAR_AHEAD_MS));
	packet = rig_poll(FAR_AHEAD_MS + RIG_PATIENCE_MS, NULL);
	REQUIRE(packet != NULL, "a packet for %d ms from now never left", FAR_AHEAD_MS);
	rte_pktmbuf_free(packet);
	rig_settle();
	if (!observed(HALF_THE_MASK_IS_FUTURE, rig_xstat(rig.sender, "tx_early") == 1))
		check_note("the card waited for a time %d ms ahead", FAR_AHEAD_MS);
}

const struct check time_checks[] = {
	{"timestamps", timestamps},
	{"real-time-stamps", real_time_stamps},
	{"timesync-rx", timesync_rx},
	{"timesync-tx", timesync_tx},
	{"timed-send", timed_send},
	{"untimely-send", untimely_send},
	{0},
};
