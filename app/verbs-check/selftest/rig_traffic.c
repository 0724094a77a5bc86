/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends and receives on the rig. */

#include "checks.h"
#include "queue/txq.h"

#define SETTLE_US 20000

/* Frames are taken in whole bursts, as an application does, and handed out singly. */
static struct {
	struct rte_mbuf *packets[RIG_BURST];
	uint16_t next;
	uint16_t count;
	uint16_t queue;
} backlog;

uint64_t
rig_deadline(unsigned int ms)
{
	return rte_get_timer_cycles() + rte_get_timer_hz() / MS_PER_S * ms;
}

bool
rig_is_past(uint64_t deadline)
{
	return rte_get_timer_cycles() > deadline;
}

struct shape
rig_shape(const struct shape *shape)
{
	struct shape whole = *shape;

	whole.from = &rig.from;
	whole.to = &rig.to;
	whole.flow = shape->id;
	if (whole.length == 0)
		whole.length = RIG_DEFAULT_LENGTH;
	return whole;
}

struct frame_layout
rig_frame(const struct shape *shape, uint8_t frame[RIG_FRAME_SIZE])
{
	const struct shape whole = rig_shape(shape);

	return frame_build(&whole, frame);
}

struct rte_mbuf *
rig_packet(const struct shape *shape, unsigned int segments)
{
	struct rte_mbuf *packet = NULL;
	uint8_t frame[RIG_FRAME_SIZE];
	const struct frame_layout at = rig_frame(shape, frame);
	uint32_t done = 0;

	for (unsigned int left = segments; left != 0; left--) {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(rig.pool);
		uint32_t length = (at.length - done) / left;

		REQUIRE(segment != NULL, "the pool is empty: the driver keeps mbufs");
		memcpy(rte_pktmbuf_append(segment, length), frame + done, length);
		done += length;
		if (packet == NULL)
			packet = segment;
		else
			rte_pktmbuf_chain(packet, segment);
	}
	REQUIRE(packet != NULL, "a packet needs an mbuf");
	packet->l2_len = at.l3;
	packet->l3_len = at.l4 - at.l3;
	packet->l4_len = at.payload - at.l4;
	return packet;
}

/* Lets the sender take its completions, and fails at once on an error that nobody provoked. */
static void
wait_a_moment(void)
{
	rte_eth_tx_burst(rig.sender->id, 0, NULL, 0);
	rte_eth_tx_descriptor_status(rig.sender->id, 0, 0);
	REQUIRE(!verbs_port_removed(rig.sender) && !verbs_port_removed(rig.receiver),
		"the device was removed");
	REQUIRE(rig.errors_expected || rig_errors()[0] == '\0', "errors were counted: %s",
		rig_errors());
	/* A device made of software needs the CPU. */
	rte_delay_us_sleep(1);
}

void
rig_post(struct rte_mbuf **packets, uint16_t count)
{
	uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);
	uint16_t done = 0;

	while ((done += rte_eth_tx_burst(rig.sender->id, 0, packets + done, count - done)) <
	       count) {
		REQUIRE(!rig_is_past(deadline), "the Tx queue stays full: sends do not complete");
		wait_a_moment();
	}
	rig.sent += count;
}

void
rig_send(struct shape shape, unsigned int count)
{
	struct rte_mbuf *packets[RIG_BURST];

	while (count != 0) {
		unsigned int burst = RTE_MIN(count, RTE_DIM(packets));

		for (unsigned int i = 0; i < burst; i++, shape.id++)
			packets[i] = rig_packet(&shape, 1);
		rig_post(packets, burst);
		count -= burst;
	}
}

void
rig_settle(void)
{
	uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);
	const struct verbs_txq *txq = (struct verbs_txq *)verbs_queue_at(rig.sender, VERBS_TX, 0);

	while (rte_eth_tx_done_cleanup(rig.sender->id, 0, 0) >= 0 && txq->freed != txq->posted) {
		REQUIRE(!rig_is_past(deadline), "sends do not complete");
		wait_a_moment();
	}
	rte_delay_us_sleep(SETTLE_US);
}

static struct rte_mbuf *
take(void)
{
	uint16_t queues = verbs_queue_count(rig.receiver, VERBS_RX);

	for (uint16_t i = 0; i < queues && backlog.next == backlog.count; i++) {
		if (verbs_queue_is_hairpin(rig.receiver, verbs_queue_at(rig.receiver, VERBS_RX, i)))
			continue;
		backlog.queue = i;
		backlog.next = 0;
		backlog.count = rte_eth_rx_burst(rig.receiver->id, i, backlog.packets, RIG_BURST);
		rig.received += backlog.count;
	}
	return backlog.next != backlog.count ? backlog.packets[backlog.next++] : NULL;
}

/* Without a rule for the rig's addresses, the network's own frames arrive too. */
static bool
is_stray(const struct rte_mbuf *packet)
{
	const struct rte_ether_hdr *header = rte_pktmbuf_mtod(packet, const struct rte_ether_hdr *);

	return !rte_is_same_ether_addr(&header->src_addr, &rig.from) ||
	       (rte_is_multicast_ether_addr(&header->dst_addr) &&
		!rte_is_same_ether_addr(&header->dst_addr, &rig.to));
}

struct rte_mbuf *
rig_poll(unsigned int ms, uint16_t *queue)
{
	uint64_t deadline = rig_deadline(ms);

	for (;;) {
		bool last_try = rig_is_past(deadline);
		struct rte_mbuf *packet = take();

		if (packet != NULL && !is_stray(packet)) {
			if (queue != NULL)
				*queue = backlog.queue;
			return packet;
		}
		rte_pktmbuf_free(packet);
		if (last_try)
			return NULL;
		if (packet == NULL)
			wait_a_moment();
	}
}

struct rte_mbuf *
rig_receive(uint16_t *queue)
{
	struct rte_mbuf *packet = rig_poll(RIG_PATIENCE_MS, queue);

	REQUIRE(packet != NULL || rig.received != 0, "no frame arrived; %s",
		rig.cable ? "is there a cable between the two ports?"
			  : "if the card does not loop back, name a peer");
	REQUIRE(packet != NULL, "a frame was lost");
	return packet;
}

/* Where the packet first differs from the frame; -1 if it does not. */
static int
difference(const struct rte_mbuf *packet, const struct shape *shape)
{
	uint8_t frame[RIG_FRAME_SIZE];
	uint8_t copy[RIG_FRAME_SIZE];
	uint32_t frame_length = rig_frame(shape, frame).length;
	uint32_t length = RTE_MIN(packet->pkt_len, frame_length);
	const uint8_t *bytes = rte_pktmbuf_read(packet, 0, length, copy);

	for (uint32_t i = 0; i < length; i++) {
		if (bytes == NULL || bytes[i] != frame[i])
			return i;
	}
	return packet->pkt_len == frame_length ? -1 : (int)length;
}

bool
rig_matches(const struct rte_mbuf *packet, const struct shape *shape)
{
	return difference(packet, shape) < 0;
}

void
rig_require_match(const struct rte_mbuf *packet, const struct shape *shape)
{
	int at = difference(packet, shape);

	REQUIRE(at < 0 || rig_errors()[0] == '\0', "frame %u was lost; counted: %s", shape->id,
		rig_errors());
	REQUIRE(at < 0,
		"frame %u (%u bytes) was lost or changed: one of %u bytes came, which differs from "
		"byte %d on",
		shape->id, rig_shape(shape).length, packet->pkt_len, at);
}

struct rte_mbuf *
rig_expect(const struct shape *shape, uint16_t *queue)
{
	struct rte_mbuf *packet = rig_receive(queue);

	rig_require_match(packet, shape);
	return packet;
}

void
rig_expect_all(struct shape shape, unsigned int count)
{
	for (; count != 0; count--, shape.id++)
		rte_pktmbuf_free(rig_expect(&shape, NULL));
}

void
rig_exchange(struct shape shape, unsigned int count)
{
	while (count != 0) {
		unsigned int burst = RTE_MIN(count, (unsigned int)RIG_BURST);

		rig_send(shape, burst);
		rig_expect_all(shape, burst);
		shape.id += burst;
		count -= burst;
	}
}

void
rig_discard_arrivals(unsigned int ms)
{
	struct rte_mbuf *packet;

	while ((packet = rig_poll(ms, NULL)) != NULL)
		rte_pktmbuf_free(packet);
}

void
rig_discard_backlog(void)
{
	rte_pktmbuf_free_bulk(backlog.packets + backlog.next, backlog.count - backlog.next);
	backlog.next = backlog.count;
}
