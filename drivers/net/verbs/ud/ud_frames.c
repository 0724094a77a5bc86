/* SPDX-License-Identifier: BSD-3-Clause */

/* The protocol's share of a burst, off the straight path. Nothing here trusts a datagram. */

#include <rte_jhash.h>

#include "ud_segment.h"

/* Two tags, IPv4 with every option, and the ports. */
#define HASHED_BYTES (RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + 60 + 4)

#define NOTICE_COUNT(payload) (payload)[offsetof(struct verbs_ud_notice, count)]

static bool
is_ours(const struct verbs_ud_segment *segment, uint64_t origin)
{
	const uint64_t name = VERBS_UD_ORIGIN(RTE_BE32(VERBS_UD_QP_MASK), UINT32_MAX);

	return ((origin ^ VERBS_READ(segment->self)) & name) == 0 ||
	       origin == VERBS_READ(segment->former_self);
}

static bool
claim(struct verbs_ud_mailbox *mailbox)
{
	uint32_t empty = VERBS_UD_EMPTY;

	return VERBS_READ(mailbox->state) == VERBS_UD_EMPTY &&
	       __atomic_compare_exchange_n(&mailbox->state, &empty, VERBS_UD_FILLING, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/* If the mailbox is taken, a later frame will bring the same news. */
bool
verbs_ud_meet(struct verbs_ud_segment *segment, const uint8_t *frame, uint64_t origin, bool global)
{
	uint64_t mac = verbs_ud_mac(frame + RTE_ETHER_ADDR_LEN);
	struct verbs_ud_mailbox *mailbox =
		&segment->senders[VERBS_UD_BUCKET(mac) / VERBS_UD_WAYS % VERBS_UD_MAILBOXES];

	if (is_ours(segment, origin))
		return false;
	if (segment->learning && mac != 0 &&
	    (frame[RTE_ETHER_ADDR_LEN] & RTE_ETHER_GROUP_ADDR) == 0 && claim(mailbox)) {
		mailbox->origin = origin;
		mailbox->mac = mac;
		mailbox->global = global;
		memcpy(&mailbox->gid, frame - VERBS_UD_GRH + offsetof(struct ibv_grh, sgid),
		       sizeof(mailbox->gid));
		VERBS_WRITE(mailbox->state, VERBS_UD_FULL);
	}
	return true;
}

static void
pass_notice(struct verbs_ud_segment *segment, const uint8_t *payload, uint64_t origin)
{
	for (struct verbs_ud_mailbox *box = segment->notices;
	     box < segment->notices + VERBS_UD_MAILBOXES; box++) {
		if (!claim(box))
			continue;
		box->origin = origin & ~(uint64_t)RTE_BE32(VERBS_UD_NOTICE);
		memcpy(&box->notice, payload, VERBS_UD_NOTICE_SIZE(NOTICE_COUNT(payload)));
		VERBS_WRITE(box->state, VERBS_UD_FULL);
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
		verbs_report_packet(&rxq->queue, VERBS_OVERSIZE,
				    "dropped a frame that is longer than an mbuf; use larger "
				    "mbufs, or the same MTU on every port of the group");
	} else if (understood && (tag & VERBS_UD_NOTICE) != 0 &&
		   NOTICE_COUNT(payload) <= VERBS_UD_MAX_QUEUES &&
		   length >= VERBS_UD_NOTICE_SIZE(NOTICE_COUNT(payload))) {
		pass_notice(rxq->segment, payload, origin);
		return;
	} else {
		verbs_report_packet(&rxq->queue, VERBS_MALFORMED,
				    "dropped a datagram that is cut short or not of wire format 1; "
				    "choose a group= that only this version of net_verbs uses");
	}
	verbs_count(&rxq->queue, VERBS_ERRORS, 1);
}

bool
verbs_ud_filter(struct verbs_rxq *rxq, const uint8_t *frame)
{
	const struct verbs_filters *filters = &rxq->segment->filters;
	const struct rte_ether_addr *to = (const struct rte_ether_addr *)frame;
	const bool group = rte_is_multicast_ether_addr(to);
	const struct rte_ether_addr *list = group ? filters->multicast : filters->unicast;
	uint32_t left = group ? filters->multicast_count : rxq->segment->mac_count;
	bool wanted = group && (filters->all_multicast || rte_is_broadcast_ether_addr(to));

	while (!wanted && left-- != 0)
		wanted = rte_is_same_ether_addr(list++, to) && !rte_is_zero_ether_addr(to);
	verbs_count(&rxq->queue, VERBS_FILTERED, !wanted);
	return wanted;
}

/* Of the IP addresses, and the ports unless it is a fragment; without IP, of the MAC addresses. */
uint32_t
verbs_ud_flow_hash(const struct rte_mbuf *packet)
{
	uint32_t length = RTE_MIN(verbs_tx_length(packet), (uint32_t)HASHED_BYTES);
	uint8_t copy[HASHED_BYTES], protocol = 0;
	const uint8_t *frame = rte_pktmbuf_read(packet, 0, length, copy);
	uint32_t at = RTE_ETHER_HDR_LEN, words[2 * 16 / sizeof(uint32_t) + 1] = {0};
	struct rte_ipv4_hdr ip;
	uint16_t type;

	while (((type = frame[at - 2] << 8 | frame[at - 1]) == RTE_ETHER_TYPE_VLAN ||
		type == RTE_ETHER_TYPE_QINQ) &&
	       at + RTE_VLAN_HLEN <= length)
		at += RTE_VLAN_HLEN;
	if (type == RTE_ETHER_TYPE_IPV4 && at + sizeof(ip) <= length) {
		memcpy(&ip, &frame[at], sizeof(ip));
		words[1] = ip.src_addr;
		words[2] = ip.dst_addr;
		if (!(ip.fragment_offset &
		      RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)))
			protocol = ip.next_proto_id;
		at += rte_ipv4_hdr_len(&ip);
	} else if (type == RTE_ETHER_TYPE_IPV6 && at + sizeof(struct rte_ipv6_hdr) <= length) {
		memcpy(&words[1], &frame[at + offsetof(struct rte_ipv6_hdr, src_addr)], 2 * 16);
		protocol = frame[at + offsetof(struct rte_ipv6_hdr, proto)];
		at += sizeof(struct rte_ipv6_hdr);
	} else {
		memcpy(&words[1], frame, 2 * RTE_ETHER_ADDR_LEN);
	}
	if ((protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP) &&
	    at + sizeof(words[0]) <= length)
		memcpy(&words[0], &frame[at], sizeof(words[0]));
	return rte_jhash_32b(words, RTE_DIM(words), 0);
}

const struct verbs_ud_station *
verbs_ud_route_any(const struct verbs_ud_segment *segment, const struct rte_mbuf *packet,
		   uint32_t *qp)
{
	return verbs_ud_route(segment, packet, rte_pktmbuf_read(packet, 0, 8, &(uint64_t){0}), qp);
}
