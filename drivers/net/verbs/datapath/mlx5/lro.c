/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_tcp.h>

#include "datapath/mlx5/lro.h"

/* The CQE's kinds of TCP segment that have an acknowledgement. */
#define L4_TCP_ONLY_ACK 3
#define L4_TCP_DATA_AND_ACK 4

struct headers {
	uint8_t *frame;
	uint32_t l3; /* these three are offsets */
	uint32_t l4;
	uint32_t payload;
	bool ipv6;
};

static rte_be16_t
type_before(const struct headers *headers, uint32_t offset)
{
	rte_be16_t type;

	memcpy(&type, &headers->frame[offset - sizeof(type)], sizeof(type));
	return type;
}

/* Returns where TCP's header starts, or 0 if something else follows the IP header. */
static uint32_t
find_tcp(const struct headers *headers, rte_be16_t type)
{
	const struct rte_ipv4_hdr *ipv4 = (const void *)&headers->frame[headers->l3];
	const struct rte_ipv6_hdr *ipv6 = (const void *)&headers->frame[headers->l3];

	if (type == RTE_BE16(RTE_ETHER_TYPE_IPV6) && ipv6->proto == IPPROTO_TCP)
		return headers->l3 + sizeof(*ipv6);
	if (type == RTE_BE16(RTE_ETHER_TYPE_IPV4) && ipv4->next_proto_id == IPPROTO_TCP &&
	    rte_ipv4_hdr_len(ipv4) >= sizeof(*ipv4))
		return headers->l3 + rte_ipv4_hdr_len(ipv4);
	return 0;
}

/* False unless plain IP and TCP headers lie within the first `room` bytes. */
static bool
find_headers(struct headers *headers, uint32_t room)
{
	const uint32_t least = sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr);
	const struct rte_tcp_hdr *tcp;
	rte_be16_t type;

	for (headers->l3 = RTE_ETHER_HDR_LEN;; headers->l3 += RTE_VLAN_HLEN) {
		if (headers->l3 + least > room)
			return false;
		type = type_before(headers, headers->l3);
		if (type != RTE_BE16(RTE_ETHER_TYPE_VLAN) && type != RTE_BE16(RTE_ETHER_TYPE_QINQ))
			break;
	}
	headers->ipv6 = type == RTE_BE16(RTE_ETHER_TYPE_IPV6);
	headers->l4 = find_tcp(headers, type);
	if (headers->l4 == 0 || headers->l4 + sizeof(*tcp) > room)
		return false;
	tcp = (const void *)&headers->frame[headers->l4];
	headers->payload = headers->l4 + (tcp->data_off >> 4) * sizeof(uint32_t);
	return headers->payload >= headers->l4 + sizeof(*tcp) && headers->payload <= room;
}

/* Returns the sum of TCP's pseudo-header. */
static uint16_t
finish_ip(const struct headers *headers, uint32_t length, uint8_t ttl)
{
	struct rte_ipv4_hdr *ipv4 = (void *)&headers->frame[headers->l3];
	struct rte_ipv6_hdr *ipv6 = (void *)&headers->frame[headers->l3];

	if (headers->ipv6) {
		ipv6->hop_limits = ttl;
		ipv6->payload_len = rte_cpu_to_be_16(length - headers->l4);
		return rte_ipv6_phdr_cksum(ipv6, 0);
	}
	ipv4->time_to_live = ttl;
	ipv4->total_length = rte_cpu_to_be_16(length - headers->l3);
	ipv4->hdr_checksum = 0;
	ipv4->hdr_checksum = rte_ipv4_cksum(ipv4);
	return rte_ipv4_phdr_cksum(ipv4, 0);
}

/* The CQE has the sum of the payload. */
static void
finish_tcp(const struct headers *headers, const struct verbs_cqe *cqe, uint16_t pseudo_header)
{
	const unsigned int kind =
		(rte_be_to_cpu_16(cqe->headers) & VERBS_CQE_L4_MASK) >> VERBS_CQE_L4_SHIFT;
	struct rte_tcp_hdr *tcp = (void *)&headers->frame[headers->l4];
	uint16_t sums[] = {pseudo_header, cqe->checksum, 0};

	if (kind == L4_TCP_ONLY_ACK || kind == L4_TCP_DATA_AND_ACK) {
		tcp->tcp_flags |= RTE_TCP_ACK_FLAG;
		tcp->recv_ack = cqe->lro_ack;
		tcp->rx_win = cqe->lro_window;
	}
	if ((cqe->lro_flags & VERBS_CQE_LRO_PUSH) != 0)
		tcp->tcp_flags |= RTE_TCP_PSH_FLAG;
	tcp->cksum = 0;
	sums[2] = rte_raw_cksum(tcp, headers->payload - headers->l4);
	tcp->cksum = ~rte_raw_cksum(sums, sizeof(sums));
}

void
verbs_lro_finish(struct rte_mbuf *packet, const struct verbs_cqe *cqe)
{
	struct headers headers = {.frame = rte_pktmbuf_mtod(packet, uint8_t *)};
	uint32_t payload_length;

	/* Only a broken device merges anything else, or names more bytes than the buffer has. */
	if (!find_headers(&headers, RTE_MIN(packet->data_len, packet->buf_len - packet->data_off)))
		return;
	finish_tcp(&headers, cqe, finish_ip(&headers, packet->pkt_len, cqe->lro_least_ttl));

	/* No more than the longest segment had, so TSO with this size needs no larger MTU. */
	payload_length = packet->pkt_len - headers.payload;
	packet->tso_segsz = (payload_length + cqe->lro_segments - 1) / cqe->lro_segments;
	packet->l2_len = headers.l3;
	packet->l3_len = headers.l4 - headers.l3;
	packet->l4_len = headers.payload - headers.l4;
	packet->ol_flags |= RTE_MBUF_F_RX_LRO;
}
