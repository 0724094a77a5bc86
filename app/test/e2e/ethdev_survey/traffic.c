/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_jhash.h>

#include "survey.h"

static uint16_t
build(const struct shape *shape, uint8_t *bytes)
{
	struct shape addressed = *shape;

	if (addressed.to == NULL)
		addressed.to = &own_address;
	return frame_build(&addressed, bytes).length;
}

uint32_t
digest(const void *bytes, size_t length)
{
	const uint8_t *byte = bytes;
	uint32_t sum = 0;

	for (size_t i = 0; i < length; i++)
		sum = rte_jhash_1word(byte[i], sum);
	return sum;
}

int
inject(const struct shape *shape, unsigned int count)
{
	static uint8_t bytes[FRAME_MAX_LENGTH];
	const struct verbs_sim_frame frame = {.data = bytes, .length = build(shape, bytes)};
	int written = 0;

	for (unsigned int i = 0; i < count; i++)
		written += verbs_sim_inject(nic, &frame, 1);
	return written;
}

/* Frees all that a queue holds but the first packet, which goes to `first` if that is empty. */
static unsigned int
drain_queue(uint16_t queue, struct rte_mbuf **first)
{
	struct rte_mbuf *packets[BURST];
	struct rte_eth_rxq_info info;
	unsigned int total = 0;
	uint16_t count;

	if (rte_eth_rx_queue_info_get(PORT, queue, &info) != 0 ||
	    info.queue_state != RTE_ETH_QUEUE_STATE_STARTED)
		return 0;
	while ((count = rte_eth_rx_burst(PORT, queue, packets, BURST)) != 0) {
		if (first != NULL && *first == NULL) {
			*first = packets[0];
			packets[0] = NULL;
		}
		rte_pktmbuf_free_bulk(packets, count);
		total += count;
	}
	return total;
}

unsigned int
drain(void)
{
	const uint16_t queues = port_info().nb_rx_queues;
	unsigned int total = 0;

	for (uint16_t queue = 0; queue < queues; queue++)
		total += drain_queue(queue, NULL);
	return total;
}

struct rte_mbuf *
receive(const struct shape *shape, uint16_t *queue)
{
	const uint16_t queues = port_info().nb_rx_queues;
	struct rte_mbuf *packet = NULL;

	drain();
	inject(shape, 1);
	for (*queue = 0; *queue < queues; ++*queue) {
		if (drain_queue(*queue, &packet) != 0)
			break;
	}
	return packet;
}

const char *
fate(const struct shape *shape)
{
	unsigned int copies;

	drain();
	inject(shape, 1);
	copies = drain();
	if (copies > 1)
		return text("arrives %u times", copies);
	return copies == 1 ? "arrives" : "dropped";
}

static const char *
describe_segments(const struct rte_mbuf *packet)
{
	const char *lengths = text("%u", packet->data_len);

	for (packet = packet->next; packet != NULL; packet = packet->next)
		lengths = text("%s+%u", lengths, packet->data_len);
	return lengths;
}

/* Whether the packet starts with the frame, less the tag if that was stripped. */
static bool
holds_frame(const struct rte_mbuf *packet, const struct shape *shape)
{
	static uint8_t sent[FRAME_MAX_LENGTH];
	static uint8_t copy[FRAME_MAX_LENGTH];
	const size_t tag_at = 2 * sizeof(struct rte_ether_addr);
	uint16_t length = build(shape, sent);
	const void *got;

	if ((packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) != 0) {
		length -= RTE_VLAN_HLEN;
		memmove(&sent[tag_at], &sent[tag_at + RTE_VLAN_HLEN], length - tag_at);
	}
	got = rte_pktmbuf_read(packet, 0, length, copy);
	return got != NULL && memcmp(got, sent, length) == 0;
}

const char *
arrival(const struct shape *shape)
{
	uint16_t queue;
	struct rte_mbuf *packet = receive(shape, &queue);
	const char *description;

	if (packet == NULL)
		return "dropped";
	description = text("%s bytes", describe_segments(packet));
	if ((packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) != 0)
		description = text("%s, tag %u stripped", description, packet->vlan_tci);
	if (!holds_frame(packet, shape))
		description = text("%s, altered", description);
	rte_pktmbuf_free(packet);
	return description;
}

struct rte_mbuf *
make_packet(const struct shape *shape)
{
	static uint8_t bytes[FRAME_MAX_LENGTH];
	const uint16_t length = frame_build(shape, bytes).length;
	struct rte_mbuf *packet = NULL;

	for (uint16_t done = 0; done < length;) {
		const uint16_t part = RTE_MIN(length - done, RTE_MBUF_DEFAULT_DATAROOM);
		struct rte_mbuf *segment = rte_pktmbuf_alloc(pool);

		if (segment == NULL)
			rte_exit(1, "the mempool is empty\n");
		memcpy(rte_pktmbuf_append(segment, part), &bytes[done], part);
		done += part;
		if (packet == NULL)
			packet = segment;
		else
			must(rte_pktmbuf_chain(packet, segment), "chain mbufs");
	}
	return packet;
}

const char *
departure(uint16_t queue, struct rte_mbuf *packet)
{
	static uint8_t bytes[FRAME_MAX_LENGTH];
	unsigned int frames = 0;
	size_t total = 0;
	ssize_t length;

	if (rte_eth_tx_burst(PORT, queue, &packet, 1) == 0) {
		rte_pktmbuf_free(packet);
		return "not taken";
	}
	verbs_sim_step();
	while ((length = verbs_sim_take_sent(nic, &bytes[total], sizeof(bytes) - total)) > 0) {
		frames++;
		total += length;
	}
	if (frames == 0)
		return "taken, not sent";
	return text("%u sent, %zu bytes, digest %08x", frames, total, digest(bytes, total));
}
