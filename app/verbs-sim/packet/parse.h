/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the headers of a frame, and trusts nothing that they say. */

#ifndef SIM_PACKET_PARSE_H
#define SIM_PACKET_PARSE_H

#include "common/util.h"

#define VLAN_TAG_SIZE 4
#define MAC_PAIR_SIZE 12
#define IPV4_HEADER_MIN 20
#define IPV6_HEADER_SIZE 40
#define FLOW_LABEL_MASK 0xfffff
#define TCP_FLAGS_AT 13
#define TCP_PSH 0x08
#define TCP_ACK 0x10
#define VXLAN_PORT 4789
#define GRE_CHECKSUM 0x8000
#define GRE_KEY 0x2000
#define GRE_SEQUENCE 0x1000
#define GENEVE_OPTION_WORDS 0x3f /* in its first byte, below the version */

/* The card knows four ports for VXLAN, and the kernel gives it the first (core/lib/vxlan.c). */
#define ADDED_VXLAN_PORTS_MAX 3

/* One stack of headers. Offsets count from the start of the frame. */
struct layer {
	bool has_ethernet;
	bool has_cvlan; /* the first tag is 802.1Q */
	bool has_svlan; /* it is 802.1ad */
	bool has_second_cvlan, has_second_svlan;
	bool fragment;
	bool routed;	    /* an IPv6 routing header hides the final address */
	bool whole;	    /* the frame holds all that the IP header promises */
	uint8_t ip_version; /* 0 when there is no IP header */
	uint8_t protocol;
	uint16_t ethertype; /* after the tags */
	uint16_t tci, second_tci;
	uint32_t l2, l3;
	uint32_t l2_end;      /* after the tags */
	uint32_t mpls;	      /* the first label between Ethernet and IP, or 0 */
	uint32_t headers_end; /* of IP, with options and extensions; 0 if it is cut short */
	uint32_t l4;	      /* 0 unless a whole TCP, UDP or GRE header is there */
	uint32_t payload;     /* after the TCP or UDP header */
	uint32_t esp;	      /* 0 unless the packet is unfragmented ESP */
	uint32_t end;	      /* of the IP packet */
};

enum tunnel {
	TUNNEL_NONE,
	TUNNEL_VXLAN,
	TUNNEL_VXLAN_GPE,
	TUNNEL_GENEVE,
	TUNNEL_GTP,
	TUNNEL_GRE,
	TUNNEL_MPLS_OVER_UDP,
	TUNNEL_IP_IN_IP,
};

struct packet {
	const uint8_t *data;
	uint32_t length;
	struct layer outer, inner;
	enum tunnel tunnel;   /* whose header is whole, whatever follows it */
	uint32_t gre_key;     /* where it is, or 0 */
	uint32_t tunnel_mpls; /* the first label behind UDP or GRE, or 0 */
};

/* The headers that only some cards, or some settings of their firmware, know. */
enum {
	PARSE_VXLAN_GPE = 1 << 0,
	PARSE_GENEVE = 1 << 1,
	PARSE_IP_IN_IP = 1 << 2,
	PARSE_MPLS = 1 << 3,
	PARSE_ICMP = 1 << 4,
	PARSE_GTP = 1 << 5,
};

struct parsers {
	uint32_t enabled;			     /* PARSE_* */
	uint16_t vxlan_ports[ADDED_VXLAN_PORTS_MAX]; /* 0 is none */
};

void packet_parse(struct packet *packet, const uint8_t *data, uint32_t length,
		  const struct parsers *parsers);

/* Whether there is a tunnel, and the card knows what it carries. */
static inline bool
packet_has_inner(const struct packet *packet)
{
	return packet->inner.has_ethernet || packet->inner.ip_version != 0;
}

/* The bits of a send WQE's swp_flags (include/linux/mlx5/qp.h). */
enum {
	SWP_INNER_IPV6 = 1 << 0,
	SWP_INNER_UDP = 1 << 1,
	SWP_OUTER_IPV6 = 1 << 4,
	SWP_OUTER_UDP = 1 << 5,
	SWP_FLAGS = SWP_INNER_IPV6 | SWP_INNER_UDP | SWP_OUTER_IPV6 | SWP_OUTER_UDP,
};

/* What the card knows of a frame that it sends, beyond its bytes. */
struct parse_hints {
	bool knows_geneve; /* and IP in IP */
	/* For the *software parser*: where the program says that headers start, or 0. */
	uint16_t outer_l3, outer_l4, inner_l3, inner_l4;
	uint8_t flags; /* SWP_* */
};

/*
 * As packet_parse(), with hints. In a template, which is a TSO's headers, the IP lengths mean
 * nothing. Returns false if a hint does not fit the frame.
 */
bool packet_parse_sent(struct packet *packet, const uint8_t *data, uint32_t length,
		       const struct parse_hints *hints, bool is_template);

/* Whether the layer is unfragmented TCP or UDP. */
bool layer_has_ports(const struct layer *layer);

#endif
