/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "frame.h"

#define DEFAULT_LENGTH 128
#define EXPERIMENTAL_TYPE 0x88b6
#define VXLAN_HAS_VNI 0x0800
#define HOPS 64
#define WRONG 0x0101

static void
put16(uint8_t *at, uint16_t value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static void
put32(uint8_t *at, uint32_t value)
{
	put16(at, value >> 16);
	put16(at + 2, value);
}

/* Not DPDK's, whose result for a sum of all ones has changed between releases. */
static uint32_t
add_words(uint32_t sum, const uint8_t *bytes, uint32_t length)
{
	for (uint32_t i = 0; i < length; i++)
		sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	while (sum > UINT16_MAX)
		sum = (sum >> 16) + (sum & UINT16_MAX);
	return sum;
}

static uint16_t
put_ethernet(uint8_t *at, const struct rte_ether_addr *from, const struct rte_ether_addr *to,
	     uint16_t vlan, uint16_t type)
{
	uint16_t length = RTE_ETHER_HDR_LEN + (vlan != 0 ? RTE_VLAN_HLEN : 0);

	memcpy(at, to, sizeof(*to));
	memcpy(at + sizeof(*to), from, sizeof(*from));
	if (vlan != 0)
		put32(at + 2 * sizeof(*to), (uint32_t)RTE_ETHER_TYPE_VLAN << 16 | vlan);
	put16(at + length - sizeof(type), type);
	return length;
}

static void
put_ipv4(uint8_t *at, const struct shape *shape, uint32_t length)
{
	at[offsetof(struct rte_ipv4_hdr, version_ihl)] = RTE_IPV4_VHL_DEF;
	put16(at + offsetof(struct rte_ipv4_hdr, total_length), length);
	put16(at + offsetof(struct rte_ipv4_hdr, packet_id), shape->number + shape->segment);
	put16(at + offsetof(struct rte_ipv4_hdr, fragment_offset),
	      shape->fragment ? RTE_IPV4_HDR_MF_FLAG : 0);
	at[offsetof(struct rte_ipv4_hdr, time_to_live)] = HOPS;
	at[offsetof(struct rte_ipv4_hdr, next_proto_id)] = shape->tcp ? IPPROTO_TCP : IPPROTO_UDP;
	put32(at + offsetof(struct rte_ipv4_hdr, src_addr), RTE_IPV4(198U, 18, 0, 1));
	put32(at + offsetof(struct rte_ipv4_hdr, dst_addr), RTE_IPV4(198U, 19, 0, 1));
	put16(at + offsetof(struct rte_ipv4_hdr, hdr_checksum),
	      ~add_words(0, at, sizeof(struct rte_ipv4_hdr)) ^ (shape->bad_ip_sum ? WRONG : 0));
}

static void
put_ipv6(uint8_t *at, const struct shape *shape, uint32_t length)
{
	static const uint8_t addresses[] = {0x20, 0x01, 0, 2, [15] = 1, 0x20, 0x01, 0, 2, [31] = 2};

	at[0] = 6 << 4;
	put16(at + offsetof(struct rte_ipv6_hdr, payload_len),
	      length - sizeof(struct rte_ipv6_hdr));
	at[offsetof(struct rte_ipv6_hdr, proto)] = shape->tcp ? IPPROTO_TCP : IPPROTO_UDP;
	at[offsetof(struct rte_ipv6_hdr, hop_limits)] = HOPS;
	memcpy(at + offsetof(struct rte_ipv6_hdr, src_addr), addresses, sizeof(addresses));
}

/* Both addresses end their IP header. */
static unsigned int
address_bytes(const struct frame *frame)
{
	return frame->l4 - frame->l3 == sizeof(struct rte_ipv6_hdr) ? 32 : 8;
}

static void
put_transport(struct frame *frame, const struct shape *shape)
{
	uint8_t *at = frame->bytes + frame->l4;
	uint32_t length = frame->length - frame->l4;
	unsigned int addresses = address_bytes(frame);
	uint16_t sum;

	put16(at + offsetof(struct rte_udp_hdr, src_port), 0x8000 | shape->number);
	put16(at + offsetof(struct rte_udp_hdr, dst_port), FRAME_UDP_PORT);
	if (shape->tcp) {
		put32(at + offsetof(struct rte_tcp_hdr, sent_seq), shape->number + shape->offset);
		at[offsetof(struct rte_tcp_hdr, data_off)] = sizeof(struct rte_tcp_hdr) << 2;
		at[offsetof(struct rte_tcp_hdr, tcp_flags)] = RTE_TCP_ACK_FLAG | shape->tcp_flags;
	} else {
		put16(at + offsetof(struct rte_udp_hdr, dgram_len), length);
	}
	sum = ~add_words(length + (shape->tcp ? IPPROTO_TCP : IPPROTO_UDP), at - addresses,
			 addresses + length);
	if (sum == 0 && !shape->tcp)
		sum = UINT16_MAX;
	if (shape->bad_l4_sum)
		sum = sum == WRONG ? 2 * WRONG : WRONG;
	put16(at + (shape->tcp ? offsetof(struct rte_tcp_hdr, cksum)
			       : offsetof(struct rte_udp_hdr, dgram_cksum)),
	      sum);
}

static void
put_tunnel(struct frame *frame, const struct shape *shape, const struct rte_ether_addr *from,
	   const struct rte_ether_addr *to)
{
	const struct shape outer = {.number = shape->number,
				    .segment = shape->segment,
				    .bad_ip_sum = shape->bad_ip_sum};
	uint8_t *ip = frame->bytes + put_ethernet(frame->bytes, from, to, 0, RTE_ETHER_TYPE_IPV4);
	uint8_t *udp = ip + sizeof(struct rte_ipv4_hdr);

	put_ipv4(ip, &outer, frame->length - RTE_ETHER_HDR_LEN);
	put32(udp, (uint32_t)FRAME_UDP_PORT << 16 | FRAME_VXLAN_PORT);
	put16(udp + offsetof(struct rte_udp_hdr, dgram_len), frame->length - (udp - frame->bytes));
	put16(udp + sizeof(struct rte_udp_hdr), VXLAN_HAS_VNI);
}

void
frame_build(struct frame *frame, const struct shape *shape, const struct rte_ether_addr *from,
	    const struct rte_ether_addr *to)
{
	uint16_t type = shape->ipv6 ? RTE_ETHER_TYPE_IPV6 : RTE_ETHER_TYPE_IPV4;
	uint16_t start = shape->vxlan ? FRAME_OUTER_LENGTH : 0;

	frame->length = shape->length != 0 ? shape->length : DEFAULT_LENGTH;
	memset(frame->bytes, 0, frame->length);
	if (shape->vxlan)
		put_tunnel(frame, shape, from, to);
	frame->l3 = start + put_ethernet(frame->bytes + start, from, to, shape->vlan,
					 shape->not_ip ? EXPERIMENTAL_TYPE : type);
	frame->l4 = frame->l3 +
		    (shape->ipv6 ? sizeof(struct rte_ipv6_hdr) : sizeof(struct rte_ipv4_hdr));
	frame->payload =
		frame->l4 + (shape->tcp ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr));
	if (shape->not_ip)
		frame->payload = frame->l3;
	for (uint32_t i = frame->payload; i < frame->length; i++)
		frame->bytes[i] = (shape->number + shape->offset + i - frame->payload) % 251;
	if (shape->not_ip)
		return;
	(shape->ipv6 ? put_ipv6 : put_ipv4)(frame->bytes + frame->l3, shape,
					    frame->length - frame->l3);
	put_transport(frame, shape);
}

unsigned int
frame_tuple(const struct frame *frame, bool ports, uint32_t tuple[9])
{
	unsigned int words = address_bytes(frame) / sizeof(tuple[0]) + ports;

	memcpy(tuple, frame->bytes + frame->l4 - address_bytes(frame), words * sizeof(tuple[0]));
	for (unsigned int i = 0; i < words; i++)
		tuple[i] = rte_be_to_cpu_32(tuple[i]);
	return words;
}
