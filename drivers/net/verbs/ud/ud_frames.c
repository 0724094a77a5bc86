/* SPDX-License-Identifier: BSD-3-Clause */

/* The protocol's share of a burst, off the straight path. Nothing here trusts a datagram. */

#include <rte_ip.h>
#include <rte_jhash.h>

#include "ud_segment.h"
#include "verbs_report.h"

/* Two tags, IPv4 with every option, and the ports. */
#define HASHED_BYTES (RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + 60 + 4)
#define ADDRESSES_LENGTH (2 * RTE_ETHER_ADDR_LEN)

static bool
is_ours(const struct verbs_ud_segment *segment, uint64_t origin)
{
	const uint64_t name = verbs_ud_origin(RTE_BE32(VERBS_UD_QP_MASK), UINT32_MAX);

	return ((origin ^ VERBS_UD_READ(segment->self)) & name) == 0 ||
	       origin == VERBS_UD_READ(segment->former_self);
}

static bool
claim(struct verbs_ud_mailbox *mailbox)
{
	uint32_t empty = VERBS_UD_EMPTY;

	return VERBS_UD_READ(mailbox->state) == VERBS_UD_EMPTY &&
	       __atomic_compare_exchange_n(&mailbox->state, &empty, VERBS_UD_FILLING, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/* If the mailbox is taken, a later frame will bring the same news. */
bool
verbs_ud_meet(struct verbs_ud_segment *segment, const uint8_t *frame, uint64_t origin, bool global)
{
	uint64_t mac = verbs_ud_mac(frame + RTE_ETHER_ADDR_LEN);
	struct verbs_ud_mailbox *mailbox =
		&segment->senders[verbs_ud_bucket(mac) / VERBS_UD_WAYS % VERBS_UD_MAILBOXES];

	if (is_ours(segment, origin))
		return false;
	if (segment->learning && mac != 0 &&
	    (frame[RTE_ETHER_ADDR_LEN] & RTE_ETHER_GROUP_ADDR) == 0 && claim(mailbox)) {
		mailbox->origin = origin;
		mailbox->mac = mac;
		mailbox->global = global;
		memcpy(&mailbox->gid, frame - VERBS_UD_GRH + offsetof(struct ibv_grh, sgid),
		       sizeof(mailbox->gid));
		VERBS_UD_WRITE(mailbox->state, VERBS_UD_FULL);
	}
	return true;
}

static bool
is_notice(const uint8_t *payload, uint32_t length)
{
	uint8_t count = payload[offsetof(struct verbs_ud_notice, count)];

	return length >= VERBS_UD_NOTICE_SIZE(0) && count <= VERBS_UD_MAX_QUEUES &&
	       length >= VERBS_UD_NOTICE_SIZE(count);
}

static void
pass_notice(struct verbs_ud_segment *segment, const uint8_t *payload, uint64_t origin,
	    uint32_t length)
{
	for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++) {
		struct verbs_ud_mailbox *mailbox = &segment->notices[i];

		if (!claim(mailbox))
			continue;
		mailbox->origin = origin & ~(uint64_t)RTE_BE32(VERBS_UD_NOTICE);
		memcpy(&mailbox->notice, payload, RTE_MIN(length, sizeof(mailbox->notice)));
		VERBS_UD_WRITE(mailbox->state, VERBS_UD_FULL);
		return;
	}
}

void
verbs_ud_take_other(struct verbs_rxq *rxq, const uint8_t *payload, uint64_t origin, uint32_t length)
{
	uint32_t tag = rte_be_to_cpu_32((rte_be32_t)origin);
	bool understood = (tag & VERBS_UD_VERSION_MASK) == VERBS_UD_VERSION;

	if (understood && is_ours(rxq->segment, origin))
		return;
	if (understood && length > rxq->room) {
		verbs_report_packet(
			&rxq->queue, VERBS_OVERSIZE,
			"dropped a frame that is longer than an mbuf; use larger mbufs, "
			"or the same MTU on every port of the group");
	} else if (understood && (tag & VERBS_UD_NOTICE) != 0 && is_notice(payload, length)) {
		pass_notice(rxq->segment, payload, origin, length);
		return;
	} else {
		verbs_report_packet(&rxq->queue, VERBS_MALFORMED,
				    "dropped a datagram that is cut short or not of wire format 1; "
				    "choose a group= that only this version of net_verbs uses");
	}
	verbs_count(&rxq->queue, VERBS_ERRORS, 1);
}

static bool
is_listed(const struct rte_ether_addr *list, uint32_t count, const struct rte_ether_addr *mac)
{
	for (uint32_t i = 0; i < count; i++) {
		if (rte_is_same_ether_addr(&list[i], mac))
			return true;
	}
	return false;
}

bool
verbs_ud_filter(struct verbs_rxq *rxq, const uint8_t *frame)
{
	const struct verbs_filters *filters = &rxq->segment->filters;
	const struct rte_ether_addr *to = (const struct rte_ether_addr *)frame;
	bool wanted = rte_is_multicast_ether_addr(to)
			      ? filters->all_multicast || rte_is_broadcast_ether_addr(to) ||
					is_listed(filters->multicast, filters->multicast_count, to)
			      : !rte_is_zero_ether_addr(to) &&
					is_listed(filters->unicast, rxq->segment->mac_count, to);

	if (!wanted)
		verbs_count(&rxq->queue, VERBS_FILTERED, 1);
	return wanted;
}

/* Of the IP addresses, and the ports unless it is a fragment; without IP, of the MAC addresses. */
uint32_t
verbs_ud_flow_hash(const struct rte_mbuf *packet)
{
	uint32_t length = packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
	uint8_t copy[HASHED_BYTES] __attribute__((aligned(4)));
	const uint8_t *frame = rte_pktmbuf_read(packet, 0, RTE_MIN(length, sizeof(copy)), copy);
	const uint8_t *end = frame + RTE_MIN(length, sizeof(copy));
	const uint8_t *next = frame + RTE_ETHER_HDR_LEN;
	uint16_t type = next[-2] << 8 | next[-1];
	uint8_t protocol = 0;
	uint32_t words[2 * 16 / sizeof(uint32_t) + 1] = {0};

	while ((type == RTE_ETHER_TYPE_VLAN || type == RTE_ETHER_TYPE_QINQ) &&
	       end - next >= RTE_VLAN_HLEN) {
		next += RTE_VLAN_HLEN;
		type = next[-2] << 8 | next[-1];
	}
	if (type == RTE_ETHER_TYPE_IPV4 && end - next >= (ptrdiff_t)sizeof(struct rte_ipv4_hdr)) {
		struct rte_ipv4_hdr ip;

		memcpy(&ip, next, sizeof(ip));
		words[1] = ip.src_addr;
		words[2] = ip.dst_addr;
		if ((ip.fragment_offset &
		     RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)) == 0)
			protocol = ip.next_proto_id;
		next += RTE_MIN(rte_ipv4_hdr_len(&ip), end - next);
	} else if (type == RTE_ETHER_TYPE_IPV6 &&
		   end - next >= (ptrdiff_t)sizeof(struct rte_ipv6_hdr)) {
		memcpy(&words[1], next + offsetof(struct rte_ipv6_hdr, src_addr), 2 * 16);
		protocol = next[offsetof(struct rte_ipv6_hdr, proto)];
		next += sizeof(struct rte_ipv6_hdr);
	} else {
		memcpy(&words[1], frame, ADDRESSES_LENGTH);
	}
	if ((protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP) &&
	    end - next >= (ptrdiff_t)sizeof(words[0]))
		memcpy(&words[0], next, sizeof(words[0]));
	return rte_jhash_32b(words, RTE_DIM(words), 0);
}

int
verbs_ud_pack(struct verbs_txq *txq, struct rte_mbuf *packet, struct verbs_ud_parcel *parcel)
{
	uint64_t copy;
	const void *start = rte_pktmbuf_read(packet, 0, sizeof(copy), &copy);

	parcel->station = verbs_ud_route(txq->segment, packet, start, &parcel->qp);
	parcel->buffer_count = verbs_tx_gather(txq, packet, 0, parcel->buffers);
	return RTE_MIN(parcel->buffer_count, 0);
}

void
verbs_ud_posted(struct verbs_txq *txq, struct rte_mbuf *packet,
		const struct verbs_ud_parcel *parcel)
{
	txq->mbufs[(txq->posted - 1) & (txq->queue.size - 1)] = packet;
	if (!verbs_tx_is_plain(txq, packet))
		verbs_txq_note_unplain(txq, packet);
	verbs_count(&txq->queue, VERBS_FLOODED, parcel->qp == VERBS_UD_GROUP_QP);
	verbs_count_traffic(&txq->queue, 1,
			    packet->nb_segs == 1 ? packet->data_len : packet->pkt_len);
}
