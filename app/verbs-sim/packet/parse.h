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

/* One stack of headers. Offsets count from the start of the frame. */
struct layer {
	bool has_ethernet;
	bool has_cvlan; /* the first tag is 802.1Q */
	bool has_svlan; /* it is 802.1ad */
	bool fragment;
	bool routed;	    /* an IPv6 routing header hides the final address */
	bool whole;	    /* the frame holds all that the IP header promises */
	uint8_t ip_version; /* 0 when there is no IP header */
	uint8_t protocol;
	uint16_t ethertype; /* after the tags */
	uint16_t tci;
	uint32_t l2, l3;
	uint32_t headers_end; /* of IP, with options and extensions; 0 if it is cut short */
	uint32_t l4;	      /* 0 unless a whole TCP, UDP or GRE header is there */
	uint32_t payload;     /* after the TCP or UDP header */
	uint32_t esp;	      /* 0 unless the packet is unfragmented ESP */
	uint32_t end;	      /* of the IP packet */
};

enum tunnel {
	TUNNEL_NONE,
	TUNNEL_VXLAN,
	TUNNEL_GRE,
	TUNNEL_OTHER, /* only in a frame that is being sent */
};

struct packet {
	const uint8_t *data;
	uint32_t length;
	struct layer outer, inner;
	enum tunnel tunnel;
	uint32_t tunnel_id; /* the VNI or the GRE key */
	uint16_t gre_protocol;
};

void packet_parse(struct packet *packet, const uint8_t *data, uint32_t length);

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
