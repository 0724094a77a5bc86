/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "checks.h"
#include "round_trip.h"

/* IEEE's two for experiments. In loopback both ports have one address, so these tell the way. */
#define TYPE_THERE 0x88b5
#define TYPE_BACK 0x88b6

/* Half a ring, so that no frame finds one empty. */
#define WINDOW (RIG_RING / 2)
#define WARM_UP_FRAMES (2 * RIG_RING)
#define RATE_MS 200
#define LONE_FRAMES 1001
#define SIMULATED_RATE_MS 2
#define SIMULATED_LONE_FRAMES 11

/* A frame begins with this and ends with its number again. The bytes between are not read. */
struct header {
	struct rte_ether_hdr ethernet;
	uint16_t number;
};

static struct {
	bool simulated;
	uint16_t length;
	uint64_t sent;
	uint64_t back;
} trip;

static void
let_in(const struct verbs_port *port, const struct rte_ether_addr *to, uint16_t type)
{
	const struct rte_flow_item_eth spec = {
		.hdr = {.dst_addr = *to, .ether_type = rte_cpu_to_be_16(type)}};
	struct rte_flow_item_eth mask = {.hdr.ether_type = UINT16_MAX};
	const struct rte_flow_item pattern[2] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH, .spec = &spec, .mask = &mask}};
	const struct rte_flow_action_queue first = {0};
	const struct rte_flow_action actions[2] = {
		{.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &first}};
	const struct rte_flow_attr attributes = {.ingress = 1};
	struct rte_flow_error error = {0};

	memset(&mask.hdr.dst_addr, 0xff, sizeof(mask.hdr.dst_addr));
	REQUIRE(rte_flow_create(port->id, &attributes, pattern, actions, &error) != NULL,
		"a flow rule was refused: %s", error.message);
}

static void
transmit(const struct verbs_port *port, struct rte_mbuf **packets, uint16_t count)
{
	uint16_t done = rte_eth_tx_burst(port->id, 0, packets, count);
	uint64_t deadline;

	rig.sent += count;
	if (done == count)
		return;
	deadline = rig_deadline(RIG_PATIENCE_MS);
	while (done != count) {
		REQUIRE(!rig_is_past(deadline), "the Tx queue stays full: sends do not complete");
		done += rte_eth_tx_burst(port->id, 0, packets + done, count - done);
	}
}

static unaligned_uint16_t *
trailer_of(struct rte_mbuf *packet)
{
	return rte_pktmbuf_mtod_offset(packet, unaligned_uint16_t *,
				       trip.length - sizeof(uint16_t));
}

static void
send_there(uint16_t count)
{
	struct rte_mbuf *packets[RIG_BURST];

	REQUIRE(rte_pktmbuf_alloc_bulk(rig.pool, packets, count) == 0,
		"the pool is empty: the driver keeps mbufs");
	for (uint16_t i = 0; i < count; i++, trip.sent++) {
		struct header *header = rte_pktmbuf_mtod(packets[i], struct header *);

		packets[i]->pkt_len = packets[i]->data_len = trip.length;
		header->ethernet.dst_addr = rig.to;
		header->ethernet.src_addr = rig.from;
		header->ethernet.ether_type = RTE_BE16(TYPE_THERE);
		header->number = *trailer_of(packets[i]) = trip.sent;
	}
	transmit(rig.sender, packets, count);
}

static uint16_t
send_back(void)
{
	struct rte_mbuf *packets[RIG_BURST];
	const uint16_t count = rte_eth_rx_burst(rig.receiver->id, 0, packets, RIG_BURST);

	rig.received += count;
	for (uint16_t i = 0; i < count; i++) {
		struct rte_ether_hdr *header = rte_pktmbuf_mtod(packets[i], struct rte_ether_hdr *);

		header->dst_addr = rig.from;
		header->src_addr = rig.to;
		header->ether_type = RTE_BE16(TYPE_BACK);
	}
	if (count != 0)
		transmit(rig.receiver, packets, count);
	return count;
}

static uint16_t
take_back(void)
{
	struct rte_mbuf *packets[RIG_BURST];
	const uint16_t count = rte_eth_rx_burst(rig.sender->id, 0, packets, RIG_BURST);

	rig.received += count;
	for (uint16_t i = 0; i < count; i++, trip.back++) {
		const struct header *header = rte_pktmbuf_mtod(packets[i], const struct header *);
		const uint16_t number = trip.back;

		REQUIRE(packets[i]->pkt_len == trip.length && header->number == number &&
				*trailer_of(packets[i]) == number,
			"frame %u of %u bytes was lost or changed", number, trip.length);
	}
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

/* Moves frames on until no more than so many are under way. */
static void
await_all_but(unsigned int frames)
{
	const uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);

	while (trip.sent - trip.back > frames) {
		if (send_back() + take_back() != 0)
			continue;
		REQUIRE(!rig_is_past(deadline) || trip.back != 0, "no frame came back; %s",
			rig.cable ? "is there a cable between the two ports?"
				  : "if the card does not loop back, name a peer");
		REQUIRE(!rig_is_past(deadline) || trip.back == 0, "a frame was lost");
		/* A device made of software needs the CPU. */
		if (trip.simulated)
			rte_delay_us_sleep(1);
	}
}

static void
send_burst(void)
{
	await_all_but(WINDOW - RIG_BURST);
	send_there(RIG_BURST);
}

/* Or the middle of a frame would carry old memory onto the wire. */
static void
clear_buffer(struct rte_mempool *pool __rte_unused, void *argument __rte_unused, void *object,
	     unsigned int index __rte_unused)
{
	struct rte_mbuf *mbuf = object;

	memset(mbuf->buf_addr, 0, mbuf->buf_len);
}

void
round_trip_open(const char *arguments, bool simulated)
{
	rig_open(&(struct setup){
		.argument = arguments, .optional = true, .duplex = true, .own_rules = true});
	rte_mempool_obj_iter(rig.pool, clear_buffer, NULL);
	let_in(rig.receiver, &rig.to, TYPE_THERE);
	let_in(rig.sender, &rig.from, TYPE_BACK);
	trip.simulated = simulated;
	trip.length = RIG_DEFAULT_LENGTH;
	trip.sent = trip.back = 0;
	while (trip.sent < WARM_UP_FRAMES)
		send_burst();
	await_all_but(0);
}

static double
seconds_since(uint64_t start)
{
	return (double)(rte_get_timer_cycles() - start) / (double)rte_get_timer_hz();
}

double
round_trip_rate(uint16_t length)
{
	const uint64_t end = rig_deadline(trip.simulated ? SIMULATED_RATE_MS : RATE_MS);
	const uint64_t start = rte_get_timer_cycles();
	const uint64_t before = trip.back;

	trip.length = length;
	do
		send_burst();
	while (!rig_is_past(end));
	await_all_but(0);
	return (double)(trip.back - before) / seconds_since(start);
}

double
round_trip_time(uint16_t length)
{
	const unsigned int count = trip.simulated ? SIMULATED_LONE_FRAMES : LONE_FRAMES;
	double times[LONE_FRAMES];

	trip.length = length;
	for (unsigned int i = 0; i < count; i++) {
		const uint64_t start = rte_get_timer_cycles();

		send_there(1);
		await_all_but(0);
		times[i] = seconds_since(start) * US_PER_S;
	}
	return median_of(times, count);
}

static int
compare(const void *a, const void *b)
{
	const double left = *(const double *)a;
	const double right = *(const double *)b;

	return (left > right) - (left < right);
}

double
median_of(double *values, unsigned int count)
{
	qsort(values, count, sizeof(values[0]), compare);
	return values[count / 2];
}
