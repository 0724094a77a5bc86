/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>
#include <netinet/in.h>
#include <stddef.h>
#include <string.h>

#include "frames.h"

#define DEFAULT_LENGTH 64
#define ID_LENGTH 4

#define ETHERTYPE_LENGTH 2
#define VLAN_LENGTH 4
#define IPV4_LENGTH 20
#define IPV4_OPTIONS_LENGTH 4
#define IPV6_LENGTH 40
#define IPV6_FRAGMENT_LENGTH 8
#define UDP_LENGTH 8 /* and ICMP's, and ESP's */
#define TCP_LENGTH 20
#define VXLAN_LENGTH 8
#define GRE_LENGTH 4
#define GENEVE_LENGTH 8
#define GENEVE_OPTION_LENGTH 4

#define HOP_LIMIT 64
#define IPV4_MORE_FRAGMENTS 0x2000
#define IPV4_OPTION_NOP 1
#define IPV6_MORE_FRAGMENTS 1
#define MIDDLE_FRAGMENT_OFFSET 16 /* in units of 8 bytes */
#define TCP_ACK 0x10
#define VXLAN_HAS_VNI 0x08
#define GENEVE_PORT 6081
#define ETHERTYPE_ETHERNET 0x6558

static const uint16_t ether_types[] = {
	[IPV4] = ETHERTYPE_IP,
	[IPV6] = ETHERTYPE_IPV6,
	[ARP] = ETHERTYPE_ARP,
	[EXPERIMENTAL] = 0x88b6,
};

static const uint8_t protocols[] = {
	[UDP] = IPPROTO_UDP,
	[TCP] = IPPROTO_TCP,
	[ICMP] = IPPROTO_ICMP,
	[ESP] = IPPROTO_ESP,
};

/* From the outer IP header to the inner. */
static const uint16_t tunnel_lengths[] = {
	[VXLAN] = IPV4_LENGTH + UDP_LENGTH + VXLAN_LENGTH + ETHER_HDR_LEN,
	[GRE] = IPV4_LENGTH + GRE_LENGTH,
	[GENEVE] = IPV4_LENGTH + UDP_LENGTH + GENEVE_LENGTH + GENEVE_OPTION_LENGTH + ETHER_HDR_LEN,
	[IP_IN_IP] = IPV4_LENGTH,
};

/* No flow has these, so a hash or a rule that looks at the wrong headers shows. */
static const struct frame_tuple outer_tuple = {
	.source = {198, 19, 1, 1},
	.destination = {198, 19, 1, 2},
	.source_port = 50000,
	.destination_port = 4789, /* VXLAN */
};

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

static uint32_t
get32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return ntohl(value);
}

/* Adds the bytes to `total` as RFC 1071 does: in 16-bit words, with the carries folded in. */
static uint16_t
sum(const uint8_t *bytes, size_t length, uint32_t total)
{
	for (size_t i = 0; i + 1 < length; i += 2)
		total += bytes[i] << 8 | bytes[i + 1];
	if (length % 2 != 0)
		total += bytes[length - 1] << 8;
	while (total > 0xffff)
		total = (total & 0xffff) + (total >> 16);
	return total;
}

static uint16_t
l4_sum(const uint8_t *frame, uint16_t l3, uint16_t l4, uint16_t length)
{
	const uint8_t *ip = frame + l3;
	uint16_t l4_length = length - l4;
	uint16_t pseudo_header;

	if (ip[0] >> 4 == 4)
		pseudo_header = sum(ip + 12, 8, ip[9] + l4_length);
	else
		pseudo_header = sum(ip + 8, 32, ip[6] + l4_length);
	return sum(frame + l4, l4_length, pseudo_header);
}

bool
frame_ip_sum_is_right(const uint8_t *frame, uint16_t l3)
{
	return sum(frame + l3, (size_t)(frame[l3] & 0xf) * 4, 0) == 0xffff;
}

bool
frame_l4_sum_is_right(const uint8_t *frame, uint16_t l3, uint16_t l4, uint16_t length)
{
	return l4_sum(frame, l3, l4, length) == 0xffff;
}

static bool
is_ip(const struct shape *shape)
{
	return shape->network == IPV4 || shape->network == IPV6;
}

static bool
is_fragment(const struct shape *shape)
{
	return shape->fragment || shape->first_fragment;
}

static struct frame_tuple
tuple_of(const struct shape *shape)
{
	static const uint8_t ipv6_network[] = {0x20, 0x01, 0, 2};
	struct frame_tuple tuple = {
		.source_port = FRAME_SOURCE_PORT(shape->flow),
		.destination_port = FRAME_DESTINATION_PORT,
	};

	if (shape->tuple != NULL)
		return *shape->tuple;
	if (shape->network == IPV6) {
		/* From 2001:2::FLOW to 2001:2::1:1. */
		memcpy(tuple.source, ipv6_network, sizeof(ipv6_network));
		put16(tuple.source + 14, shape->flow);
		memcpy(tuple.destination, ipv6_network, sizeof(ipv6_network));
		put32(tuple.destination + 12, 0x00010001);
	} else {
		put32(tuple.source, FRAME_SOURCE_IPV4(shape->flow));
		put32(tuple.destination, FRAME_DESTINATION_IPV4);
	}
	return tuple;
}

static uint16_t
network_header_length(const struct shape *shape)
{
	if (shape->network == IPV4)
		return IPV4_LENGTH + (shape->options ? IPV4_OPTIONS_LENGTH : 0);
	if (shape->network == IPV6)
		return IPV6_LENGTH + (is_fragment(shape) ? IPV6_FRAGMENT_LENGTH : 0);
	return 0;
}

static uint16_t
transport_header_length(const struct shape *shape)
{
	if (!is_ip(shape))
		return 0;
	return shape->transport == TCP ? TCP_LENGTH : UDP_LENGTH;
}

static struct frame_layout
lay_out(const struct shape *shape)
{
	struct frame_layout at = {.l3 = ETHER_HDR_LEN};
	uint16_t shortest;

	if (shape->vlan != 0)
		at.l3 += VLAN_LENGTH;
	if (shape->tunnel != NO_TUNNEL)
		at.outer_l3 = at.l3;
	at.l3 += tunnel_lengths[shape->tunnel];
	at.l4 = at.l3 + network_header_length(shape);
	at.payload = at.l4 + transport_header_length(shape);

	at.length = shape->length;
	shortest = at.payload;
	if (shape->length == 0) {
		at.length = DEFAULT_LENGTH;
		shortest += ID_LENGTH;
	}
	if (at.length < shortest)
		at.length = shortest;
	return at;
}

/* The pattern does not repeat after 256 bytes, so a piece that lands in the wrong place shows. */
static void
write_payload(uint8_t *payload, uint32_t length, const struct shape *shape)
{
	const uint32_t id = shape->id;
	const uint32_t offset = shape->offset;
	const uint8_t seed = id + (id >> 8) + (id >> 16) + (id >> 24);

	for (size_t i = 0; i < length; i++) {
		uint16_t position = offset + i;

		payload[i] = seed + position * 7 + position / 256;
	}
	for (uint32_t i = 0; i < length && offset + i < ID_LENGTH; i++)
		payload[i] = id >> (8 * (offset + i));
}

static void
write_mac_addresses(uint8_t *ethernet, const struct shape *shape)
{
	static const uint8_t default_to[ETHER_ADDR_LEN] = {2, 0, 0, 0, 0, 0x99};
	static const uint8_t default_from[ETHER_ADDR_LEN] = {2, 0, 0, 0, 0, 0};

	memcpy(ethernet, shape->to != NULL ? shape->to : default_to, ETHER_ADDR_LEN);
	memcpy(ethernet + ETHER_ADDR_LEN, shape->from != NULL ? shape->from : default_from,
	       ETHER_ADDR_LEN);
}

static void
write_ipv4(uint8_t *ip, uint16_t length, uint8_t protocol, const struct shape *shape)
{
	const struct frame_tuple tuple = tuple_of(shape);
	uint16_t header_length = network_header_length(shape);
	uint16_t checksum;

	ip[0] = 4 << 4 | header_length / 4;
	put16(ip + 2, length);
	put16(ip + 4, shape->id + shape->segment);
	if (shape->fragment)
		put16(ip + 6, IPV4_MORE_FRAGMENTS | MIDDLE_FRAGMENT_OFFSET);
	if (shape->first_fragment)
		put16(ip + 6, IPV4_MORE_FRAGMENTS);
	ip[8] = HOP_LIMIT;
	ip[9] = protocol;
	memcpy(ip + 12, tuple.source, 4);
	memcpy(ip + 16, tuple.destination, 4);
	memset(ip + IPV4_LENGTH, IPV4_OPTION_NOP, header_length - IPV4_LENGTH);

	checksum = ~sum(ip, header_length, 0);
	if (shape->bad_ip)
		checksum ^= 0x0110;
	put16(ip + 10, checksum);
}

static void
write_ipv6(uint8_t *ip, uint16_t length, uint8_t protocol, const struct shape *shape)
{
	const struct frame_tuple tuple = tuple_of(shape);
	uint8_t *fragment_header = ip + IPV6_LENGTH;
	uint16_t fragment_offset = shape->fragment ? MIDDLE_FRAGMENT_OFFSET : 0;

	ip[0] = 6 << 4;
	put16(ip + 4, length - IPV6_LENGTH);
	ip[6] = protocol;
	ip[7] = HOP_LIMIT;
	memcpy(ip + 8, tuple.source, 16);
	memcpy(ip + 24, tuple.destination, 16);
	if (is_fragment(shape)) {
		ip[6] = IPPROTO_FRAGMENT;
		fragment_header[0] = protocol;
		put16(fragment_header + 2, fragment_offset << 3 | IPV6_MORE_FRAGMENTS);
	}
}

/* The checksum for a transport header whose own checksum field is still zero. */
static uint16_t
l4_checksum(const uint8_t *frame, const struct frame_layout *at, const struct shape *shape)
{
	uint16_t checksum = ~l4_sum(frame, at->l3, at->l4, at->length);

	if (shape->bad_l4)
		return checksum == 0x1234 ? 0x4321 : 0x1234;
	return checksum;
}

static void
write_ports(uint8_t *header, const struct shape *shape)
{
	const struct frame_tuple tuple = tuple_of(shape);

	put16(header, tuple.source_port);
	put16(header + 2, tuple.destination_port);
}

static void
write_udp(uint8_t *frame, const struct frame_layout *at, const struct shape *shape)
{
	uint8_t *udp = frame + at->l4;
	uint16_t checksum;

	write_ports(udp, shape);
	put16(udp + 4, at->length - at->l4);
	if (shape->no_udp_sum)
		return;
	checksum = l4_checksum(frame, at, shape);
	/* In UDP, zero means that there is no checksum. */
	put16(udp + 6, checksum != 0 ? checksum : 0xffff);
}

static void
write_tcp(uint8_t *frame, const struct frame_layout *at, const struct shape *shape)
{
	uint8_t *tcp = frame + at->l4;

	write_ports(tcp, shape);
	put32(tcp + 4, shape->id + shape->offset);
	tcp[12] = TCP_LENGTH / 4 << 4;
	tcp[13] = TCP_ACK | shape->tcp_flags;
	put16(tcp + 16, l4_checksum(frame, at, shape));
}

static void
write_tunnel(uint8_t *frame, const struct frame_layout *at, const struct shape *shape)
{
	const struct shape outer = {
		.id = shape->id,
		.tuple = &outer_tuple,
		.bad_ip = shape->bad_outer_ip,
		.segment = shape->segment,
	};
	uint16_t length = at->length - at->outer_l3;
	uint8_t *ip = frame + at->outer_l3;
	uint8_t *udp = ip + IPV4_LENGTH;
	uint8_t *header = udp + UDP_LENGTH;

	put16(ip - ETHERTYPE_LENGTH, ETHERTYPE_IP);
	if (shape->tunnel == IP_IN_IP) {
		write_ipv4(ip, length, shape->network == IPV6 ? IPPROTO_IPV6 : IPPROTO_IPIP,
			   &outer);
		return;
	}
	if (shape->tunnel == GRE) {
		/* GRE's header is zero but for the inner EtherType, which the caller writes. */
		write_ipv4(ip, length, IPPROTO_GRE, &outer);
		return;
	}
	write_ipv4(ip, length, IPPROTO_UDP, &outer);
	write_ports(udp, &outer);
	put16(udp + 4, length - IPV4_LENGTH);
	if (shape->tunnel == GENEVE) {
		put16(udp + 2, GENEVE_PORT);
		header[0] = GENEVE_OPTION_LENGTH / 4;
		put16(header + 2, ETHERTYPE_ETHERNET);
	} else {
		header[0] = VXLAN_HAS_VNI;
	}
	put32(header + 4, FRAME_VNI << 8);
	write_mac_addresses(frame + at->l3 - ETHER_HDR_LEN, shape);
}

struct frame_layout
frame_build(const struct shape *shape, uint8_t *frame)
{
	const struct frame_layout at = lay_out(shape);

	memset(frame, 0, at.payload);
	write_payload(frame + at.payload, at.length - at.payload, shape);
	write_mac_addresses(frame, shape);
	if (shape->vlan != 0) {
		put16(frame + 12, ETHERTYPE_VLAN);
		put16(frame + 14, shape->vlan);
	}
	if (shape->tunnel != NO_TUNNEL)
		write_tunnel(frame, &at, shape);
	if (shape->tunnel != IP_IN_IP)
		put16(frame + at.l3 - ETHERTYPE_LENGTH, ether_types[shape->network]);
	if (!is_ip(shape))
		return at;

	if (shape->network == IPV4)
		write_ipv4(frame + at.l3, at.length - at.l3, protocols[shape->transport], shape);
	else
		write_ipv6(frame + at.l3, at.length - at.l3, protocols[shape->transport], shape);
	if (shape->transport == UDP)
		write_udp(frame, &at, shape);
	if (shape->transport == TCP)
		write_tcp(frame, &at, shape);
	if (shape->transport == ESP)
		write_ports(frame + at.l4, shape);
	return at;
}

unsigned int
frame_hash_input(const struct shape *shape, bool with_ports, uint32_t words[FRAME_MAX_HASH_WORDS])
{
	const struct frame_tuple tuple = tuple_of(shape);
	size_t address_length = shape->network == IPV6 ? 16 : 4;
	unsigned int count = 0;

	for (size_t i = 0; i < address_length; i += 4)
		words[count++] = get32(tuple.source + i);
	for (size_t i = 0; i < address_length; i += 4)
		words[count++] = get32(tuple.destination + i);
	if (with_ports)
		words[count++] = (uint32_t)tuple.source_port << 16 | tuple.destination_port;
	return count;
}

uint32_t
frame_crc(const uint8_t *frame, uint16_t length)
{
	const uint32_t reflected_polynomial = 0xedb88320;
	uint32_t remainder = UINT32_MAX;

	for (uint16_t i = 0; i < length; i++) {
		remainder ^= frame[i];
		for (int bit = 0; bit < 8; bit++) {
			const bool divides = (remainder & 1) != 0;

			remainder >>= 1;
			if (divides)
				remainder ^= reflected_polynomial;
		}
	}
	return ~remainder;
}
