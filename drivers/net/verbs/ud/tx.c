/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_ip.h>
#include <rte_jhash.h>

#include "ud/tx.h"

#define MAX_IPV4_HEADER 60
#define IPV6_ADDRESS_SIZE 16
/* Two tags, IPv4 with every option, and the ports. */
#define HASHED_BYTES (RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + MAX_IPV4_HEADER + sizeof(uint32_t))

/* What a flow's hash is made of. */
struct flow_key {
	uint32_t ports;
	uint32_t addresses[2 * IPV6_ADDRESS_SIZE / sizeof(uint32_t)];
};

/* The first bytes of a frame, and how far they have been read. */
struct reader {
	const uint8_t *frame;
	uint32_t length;
	uint32_t at;
};

static bool
has(const struct reader *reader, size_t bytes)
{
	return reader->at + bytes <= reader->length;
}

/* Passes the Ethernet header and its tags, and returns the type of what follows. */
static uint16_t
read_ethernet(struct reader *reader)
{
	reader->at = RTE_ETHER_HDR_LEN;
	for (;;) {
		const uint16_t type =
			reader->frame[reader->at - 2] << 8 | reader->frame[reader->at - 1];

		if ((type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ) ||
		    !has(reader, RTE_VLAN_HLEN))
			return type;
		reader->at += RTE_VLAN_HLEN;
	}
}

/* These two return the protocol that follows, or 0 if its header need not be there. */
static uint8_t
read_ipv4(struct reader *reader, struct flow_key *key)
{
	struct rte_ipv4_hdr ip;

	memcpy(&ip, &reader->frame[reader->at], sizeof(ip));
	key->addresses[0] = ip.src_addr;
	key->addresses[1] = ip.dst_addr;
	reader->at += rte_ipv4_hdr_len(&ip);
	if ((ip.fragment_offset & RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)) != 0)
		return 0;
	return ip.next_proto_id;
}

static uint8_t
read_ipv6(struct reader *reader, struct flow_key *key)
{
	const uint8_t *ip = &reader->frame[reader->at];

	memcpy(key->addresses, ip + offsetof(struct rte_ipv6_hdr, src_addr),
	       sizeof(key->addresses));
	reader->at += sizeof(struct rte_ipv6_hdr);
	return ip[offsetof(struct rte_ipv6_hdr, proto)];
}

uint32_t
verbs_ud_flow_hash(const struct rte_mbuf *packet)
{
	struct reader reader = {.length = RTE_MIN(verbs_tx_length(packet), (uint32_t)HASHED_BYTES)};
	struct flow_key key = {0};
	uint8_t copy[HASHED_BYTES];
	uint8_t protocol = 0;
	uint16_t type;

	reader.frame = rte_pktmbuf_read(packet, 0, reader.length, copy);
	type = read_ethernet(&reader);
	if (type == RTE_ETHER_TYPE_IPV4 && has(&reader, sizeof(struct rte_ipv4_hdr)))
		protocol = read_ipv4(&reader, &key);
	else if (type == RTE_ETHER_TYPE_IPV6 && has(&reader, sizeof(struct rte_ipv6_hdr)))
		protocol = read_ipv6(&reader, &key);
	else
		memcpy(key.addresses, reader.frame, 2 * RTE_ETHER_ADDR_LEN);

	if ((protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP) &&
	    has(&reader, sizeof(key.ports)))
		memcpy(&key.ports, &reader.frame[reader.at], sizeof(key.ports));
	return rte_jhash_32b((const uint32_t *)&key, sizeof(key) / sizeof(uint32_t), 0);
}

struct verbs_ud_route
verbs_ud_route_any(const struct verbs_ud_tables *tables, const struct rte_mbuf *packet)
{
	uint64_t copy = 0;

	return verbs_ud_route(tables, packet, rte_pktmbuf_read(packet, 0, sizeof(copy), &copy));
}
