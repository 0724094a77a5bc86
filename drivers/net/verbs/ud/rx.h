/* SPDX-License-Identifier: BSD-3-Clause */

/* The protocol's share of an Rx burst, for either kind of rings. Nothing here trusts a datagram. */

#ifndef VERBS_UD_RX_H
#define VERBS_UD_RX_H

#include "queue/rxq.h"
#include "ud/tables.h"

static_assert(RTE_PKTMBUF_HEADROOM >= VERBS_UD_GRH, "link=ud puts the GRH into the headroom");

/* What a completion says of a datagram. */
struct verbs_ud_arrival {
	uint32_t length; /* with the GRH's space */
	rte_be32_t tag;	 /* 0 without immediate data */
	uint16_t lid;
	bool global;
};

static inline struct verbs_ud_arrival
verbs_ud_arrival_of(const struct ibv_wc *completion)
{
	return (struct verbs_ud_arrival){
		.length = completion->byte_len,
		.tag = (completion->wc_flags & IBV_WC_WITH_IMM) != 0 ? completion->imm_data : 0,
		.lid = completion->slid,
		.global = (completion->wc_flags & IBV_WC_GRH) != 0,
	};
}

/* The payload's first byte, which follows the GRH's space. */
static inline const uint8_t *
verbs_ud_payload(const struct rte_mbuf *mbuf)
{
	return (const uint8_t *)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM;
}

/* Deals with a datagram that is not a frame which fits its mbuf. */
void verbs_ud_take_other(struct verbs_rxq *rxq, struct verbs_ud_tables *tables,
			 const uint8_t *payload, uint64_t origin, uint32_t length) __rte_cold;

/* Notes a frame from an address that is not known at this origin. False if it is our own. */
bool verbs_ud_note_sender(struct verbs_ud_tables *tables, const uint8_t *frame, uint64_t origin,
			  bool global);

/* Whether the port's filters let the frame in. Counts it if not. */
bool verbs_ud_filter(struct verbs_rxq *rxq, const struct verbs_ud_tables *tables,
		     const uint8_t *frame);

/* Whether the datagram is a frame for the application. If so, the mbuf is filled in. */
static __rte_always_inline bool
verbs_ud_admit(struct verbs_rxq *rxq, struct verbs_ud_tables *tables, struct rte_mbuf *packet,
	       struct verbs_ud_arrival arrival)
{
	const rte_be32_t kind = arrival.tag & RTE_BE32(VERBS_UD_VERSION_MASK | VERBS_UD_CONTROL);
	const uint8_t *frame = verbs_ud_payload(packet);
	const uint32_t length = arrival.length - VERBS_UD_GRH;
	uint32_t address = arrival.lid;
	size_t place = 0;
	uint64_t origin;
	size_t peer;

	if (tables->ipv4_at != 0)
		memcpy(&address, frame - VERBS_UD_GRH + tables->ipv4_at, sizeof(address));
	origin = verbs_ud_origin(arrival.tag, address);
	if (unlikely(length < RTE_ETHER_HDR_LEN || length > rxq->room ||
		     kind != RTE_BE32(VERBS_UD_VERSION))) {
		verbs_ud_take_other(rxq, tables, frame, origin, length);
		return false;
	}

	peer = verbs_ud_find(tables, verbs_ud_mac(frame + RTE_ETHER_ADDR_LEN), &place);
	if (likely(peer != 0 && tables->peers[peer].origin == origin))
		verbs_ud_refresh_mac(tables, place);
	else if (!verbs_ud_note_sender(tables, frame, origin, arrival.global))
		return false;

	if (!tables->filters.promiscuous &&
	    verbs_ud_mac(frame) != verbs_ud_mac(tables->filters.unicast) &&
	    !verbs_ud_filter(rxq, tables, frame))
		return false;
	verbs_rx_store(packet, &rxq->mbuf_init);
	packet->data_len = packet->pkt_len = length;
	return true;
}

#endif
