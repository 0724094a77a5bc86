/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's reading of received frames, PTP's too. Input: a byte of flags, then the frame.
 * What lies behind the frame in its buffer must be neither read nor of any effect.
 */

#include <sanitizer/asan_interface.h>

#include "datapath/rx_fixup.h"
#include "device/clock.h"
#include "driver_rig.h"

#define SEGMENTS_MAX 8
#define STAMP 12345

/* A small room cuts the frame inside its headers, as the smallest mbufs would. */
static struct rte_mbuf *
chain_of(struct input frame, uint16_t room, uint8_t filler)
{
	struct rte_mbuf *packet = NULL;

	do {
		struct rte_mbuf *part = rte_pktmbuf_alloc(pool);
		uint16_t length = RTE_MIN(frame.left, (size_t)room);
		uint8_t *bytes;

		REQUIRE(part != NULL);
		bytes = memset(rte_pktmbuf_append(part, length), filler, ROOM);
		input_read(&frame, bytes, length);
		ASAN_POISON_MEMORY_REGION(bytes + length, ROOM - length);
		if (packet == NULL)
			packet = part;
		else
			REQUIRE(rte_pktmbuf_chain(packet, part) == 0);
	} while (frame.left != 0 && packet->nb_segs < SEGMENTS_MAX);
	return packet;
}

static struct verbs_rx_fields
fix_up(struct input input, uint8_t filler)
{
	uint8_t choice = INPUT(&input, uint8_t);
	const uint16_t room = ROOM >> (choice >> 4 & 3);
	struct verbs_ptp_stamp latest = {0};
	const struct verbs_rxq rxq = {.wqe_room = room * SEGMENTS_MAX,
				      .exact_types = (choice & 1) != 0,
				      .timestamp_offset = offsetof(struct rte_mbuf, dynfield1) + 4,
				      .reworks_stamps = (choice & 64) != 0,
				      .ptp_stamp = &latest};
	struct rte_mbuf *packet = chain_of(input, room, filler), before;
	struct verbs_rx_fields fields;

	packet->ol_flags = ((choice & 2) != 0 ? RTE_MBUF_F_RX_IP_CKSUM_BAD : 0) |
			   ((choice & 4) != 0 ? RTE_MBUF_F_RX_L4_CKSUM_BAD : 0);
	packet->packet_type = (choice & 8) != 0 ? RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN : 0;
	packet->hash.rss = 1;
	*RTE_MBUF_DYNFIELD(packet, rxq.timestamp_offset, uint64_t *) = STAMP;
	before = *packet;
	verbs_rx_fixup(&rxq, &packet, 1);
	REQUIRE(packet->data_off == before.data_off && packet->data_len == before.data_len &&
		packet->pkt_len == before.pkt_len);
	if ((packet->packet_type & RTE_PTYPE_TUNNEL_MASK) == RTE_PTYPE_TUNNEL_VXLAN)
		reached_goal();
	/* Only a PTP message is an event, and only an event leaves its stamp. */
	if ((packet->ol_flags & RTE_MBUF_F_RX_IEEE1588_TMST) != 0)
		REQUIRE((packet->ol_flags & RTE_MBUF_F_RX_IEEE1588_PTP) != 0 &&
			latest.stamp == STAMP);
	else
		REQUIRE(latest.stamp == 0);
	/* A fix-up may clear a suspicion, and never raises one. */
	REQUIRE((packet->ol_flags & VERBS_RX_CHECKSUM_BAD & ~before.ol_flags) == 0);
	memcpy(&fields, (char *)packet + VERBS_RX_FIELDS_OFFSET, sizeof(fields));
	for (struct rte_mbuf *part = packet; part != NULL; part = part->next)
		ASAN_UNPOISON_MEMORY_REGION(rte_pktmbuf_mtod(part, void *), ROOM);
	rte_pktmbuf_free(packet);
	return fields;
}

/* ASan does not see into DPDK's libraries; two fillers do. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct verbs_rx_fields zeros = fix_up((struct input){data, size}, 0);
	struct verbs_rx_fields ones = fix_up((struct input){data, size}, 0x11);

	REQUIRE(zeros.ol_flags == ones.ol_flags && zeros.packet_type == ones.packet_type);
	return 0;
}
