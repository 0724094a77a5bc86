/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include <rte_thash.h>

#include "frames.h"

static void
put16(uint8_t *at, uint16_t value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static uint16_t
sum(const uint8_t *bytes, size_t length, uint32_t total)
{
	for (size_t i = 0; i < length; i++)
		total += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	while (total > 0xffff)
		total = (total & 0xffff) + (total >> 16);
	return total;
}

static uint16_t
l4_sum(const uint8_t *frame, uint16_t l3, uint16_t l4, uint16_t length)
{
	const uint8_t *ip = frame + l3;
	uint16_t pseudo = ip[0] >> 4 == 4 ? sum(ip + 12, 8, ip[9]) : sum(ip + 8, 32, ip[6]);

	return sum(frame + l4, length - l4, pseudo + length - l4);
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

static struct layout
lay_out(const struct shape *shape)
{
	static const uint16_t tunnel_lengths[] = {[VXLAN] = 20 + 8 + 8 + 14, [GRE] = 20 + 4};
	struct layout at = {.l3 = 14 + (shape->vlan != 0 ? 4 : 0)};

	if (shape->tunnel != NO_TUNNEL) {
		at.outer_l3 = at.l3;
		at.l3 += tunnel_lengths[shape->tunnel];
	}
	at.l4 = at.l3 +
		(shape->network == IPV4 ? 20 + 4 * shape->options : 40 + 8 * shape->fragment);
	at.payload = at.l4 + (shape->transport == TCP ? 20 : 8);
	at.length = RTE_MAX(shape->length != 0 ? shape->length : 64, at.payload + 4);
	return at;
}

static void
write_ipv4(uint8_t *ip, size_t header, size_t length, uint8_t protocol, const struct shape *shape)
{
	const uint8_t addresses[8] = {10, 1, shape->flow >> 8, shape->flow, 10, 2, 0, 1};

	ip[0] = 0x40 | header / 4;
	put16(ip + 2, length);
	put16(ip + 6, shape->fragment ? 0x2010 : 0);
	ip[8] = 64;
	ip[9] = protocol;
	memcpy(ip + 12, addresses, sizeof(addresses));
	memset(ip + 20, 1, header - 20); /* no-operation options */
	put16(ip + 10, ~sum(ip, header, 0) ^ (shape->bad_ip ? 0x0110 : 0));
}

static void
write_ipv6(uint8_t *ip, size_t length, uint8_t protocol, const struct shape *shape)
{
	ip[0] = 0x60;
	put16(ip + 4, length - 40);
	ip[6] = shape->fragment ? IPPROTO_FRAGMENT : protocol;
	ip[7] = 64;
	ip[8] = ip[24] = 0xfd;
	put16(ip + 22, shape->flow);
	ip[39] = 1;
	if (shape->fragment) {
		ip[40] = protocol;
		put16(ip + 42, 0x0081);
	}
}

static void
write_transport(uint8_t *frame, const struct layout *at, const struct shape *shape)
{
	uint8_t *header = frame + at->l4;
	uint16_t check;

	if (shape->transport == ICMP)
		return;
	put16(header, SOURCE_PORT(shape->flow));
	put16(header + 2, DESTINATION_PORT);
	if (shape->transport == UDP)
		put16(header + 4, at->length - at->l4);
	else
		put16(header + 12, 0x5010); /* 20 bytes, ACK */
	check = ~l4_sum(frame, at->l3, at->l4, at->length);
	if (shape->bad_l4)
		check = check == 0x1234 ? 0x4321 : 0x1234;
	if (shape->transport == TCP)
		put16(header + 16, check);
	else if (!shape->no_udp_sum)
		put16(header + 6, check != 0 ? check : 0xffff);
}

/* Every flow has the same outer headers. */
static void
write_tunnel(uint8_t *frame, const struct layout *at, enum tunnel tunnel)
{
	static const struct shape outer;
	uint8_t *next = frame + at->outer_l3 + 20;

	put16(frame + at->outer_l3 - 2, RTE_ETHER_TYPE_IPV4);
	write_ipv4(frame + at->outer_l3, 20, at->length - at->outer_l3,
		   tunnel == VXLAN ? IPPROTO_UDP : IPPROTO_GRE, &outer);
	if (tunnel != VXLAN)
		return;
	put16(next, 50000);
	put16(next + 2, 4789);
	put16(next + 4, at->length - at->outer_l3 - 20);
	next[8] = 0x08;
	put16(next + 12, TUNNEL_VNI >> 8);
	next[14] = TUNNEL_VNI & 0xff;
	next[16] = next[22] = 2;
}

struct layout
frame_build(const struct shape *shape, uint8_t *frame)
{
	static const struct rte_ether_addr stranger = {{2, 0, 0, 0, 0, 0x99}};
	static const uint8_t protocols[] = {IPPROTO_UDP, IPPROTO_TCP, IPPROTO_ICMP};
	static const uint16_t types[] = {RTE_ETHER_TYPE_IPV4, RTE_ETHER_TYPE_IPV6,
					 RTE_ETHER_TYPE_ARP};
	struct layout at = lay_out(shape);

	memset(frame, 0, at.payload);
	for (size_t i = 0; i < (size_t)(at.length - at.payload); i++)
		frame[at.payload + i] = (shape->id >> (i % 4 * 8)) + i / 4 * 7 + i / 1024;
	memcpy(frame, shape->to != NULL ? shape->to : &stranger, RTE_ETHER_ADDR_LEN);
	frame[6] = 2;
	if (shape->vlan != 0) {
		put16(frame + 12, RTE_ETHER_TYPE_VLAN);
		put16(frame + 14, shape->vlan);
	}
	if (shape->tunnel != NO_TUNNEL)
		write_tunnel(frame, &at, shape->tunnel);
	put16(frame + at.l3 - 2, types[shape->network]);
	if (shape->network == IPV4)
		write_ipv4(frame + at.l3, at.l4 - at.l3, at.length - at.l3,
			   protocols[shape->transport], shape);
	if (shape->network == IPV6)
		write_ipv6(frame + at.l3, at.length - at.l3, protocols[shape->transport], shape);
	if (shape->network != ARP)
		write_transport(frame, &at, shape);
	return at;
}

uint32_t
frame_hash(const struct shape *shape, const uint8_t *key, bool with_ports)
{
	static uint8_t frame[MAX_FRAME];
	struct layout at = frame_build(shape, frame);
	size_t words = shape->network == IPV4 ? 2 : 8;
	uint32_t aligned_key[10];
	uint32_t tuple[9];

	memcpy(aligned_key, key, sizeof(aligned_key));
	memcpy(tuple, frame + at.l3 + (shape->network == IPV4 ? 12 : 8), words * 4);
	memcpy(&tuple[words], frame + at.l4, 4);
	for (size_t i = 0; i <= words; i++)
		tuple[i] = ntohl(tuple[i]);
	return rte_softrss(tuple, words + with_ports, (const uint8_t *)aligned_key);
}
