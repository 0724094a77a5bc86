/* SPDX-License-Identifier: BSD-3-Clause */

/* A frame on its way through the rules, and the reference's own parser and checksums. */

#ifndef CLASSIFIER_PACKET_H
#define CLASSIFIER_PACKET_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_flow.h>

#define PACKET_ROOM 1024
#define TAG_REGISTERS 6
/* The card sees no headers behind more VLAN tags than this. */
#define MAX_TAGS 2

#define TYPE_IPV4 0x0800
#define TYPE_ARP 0x0806
#define TYPE_ETHERNET 0x6558
#define TYPE_8021Q 0x8100
#define TYPE_IPV6 0x86dd
#define TYPE_MPLS 0x8847
#define TYPE_8021AD 0x88a8

#define PORT_GTP 2152
#define PORT_VXLAN 4789
#define PORT_VXLAN_GPE 4790
#define PORT_GENEVE 6081
#define PORT_MPLS 6635
/* Only a rule that names this port looks inside, so the parser can always take it for VXLAN. */
#define PORT_OTHER_VXLAN 8472

#define GRE_CHECKSUM 0x8000
#define GRE_KEY 0x2000
#define GRE_SEQUENCE 0x1000
#define GTP_DATA 255

enum marking {
	UNMARKED,
	FLAGGED,
	MARKED,
};

struct packet {
	uint8_t bytes[PACKET_ROOM];
	int length;
	/* The bytes of a tunnel's header that the card has filled with a hash of its own. */
	bool entropy[PACKET_ROOM];
	enum marking marking;
	uint32_t mark;
	/* In network order, like every other field. */
	uint8_t meta[4];
	uint8_t tags[TAG_REGISTERS][4];
};

/* The outer or the inner headers. Places are offsets into the frame. */
struct headers {
	int start;
	bool ethernet;
	int tags;
	uint16_t type;	  /* after all tags */
	uint16_t network; /* the same, but for IP behind an MPLS label, which the card sees */
	int l3;
	uint8_t protocol; /* after all extension headers */
	bool fragment;
	bool later_fragment;
	int l4;
};

/* What a frame lacks is 0. */
struct layout {
	struct headers outer;
	/* The item that names the tunnel. It is IPV4 or IPV6 for IP in IP, and GRE for NVGRE. */
	enum rte_flow_item_type tunnel;
	int tunnel_header;
	int gre_key;
	int label;
	struct headers inner;
};

static inline uint16_t
get16(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

static inline void
put16(uint8_t *at, uint16_t value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static inline void
put32(uint8_t *at, uint32_t value)
{
	put16(at, value >> 16);
	put16(at + 2, value);
}

static inline bool
is_ip(const struct headers *headers)
{
	return headers->network == TYPE_IPV4 || headers->network == TYPE_IPV6;
}

/* Where a VLAN tag starts, with its EtherType. */
static inline int
tag_at(const struct headers *headers, int tag)
{
	return headers->start + 12 + 4 * tag;
}

/* The frame must be well formed. */
struct layout layout_of(const struct packet *packet);
/* Returns the source address, which the destination follows, and gives the size of both. */
const uint8_t *packet_addresses(const struct packet *packet, const struct headers *headers,
				int *size);
bool has_entropy(const struct packet *packet);
/* Computes these headers' lengths and checksums afresh. A UDP checksum of 0 stays. */
void packet_seal(struct packet *packet, const struct headers *headers);

#endif
