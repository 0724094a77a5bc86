/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The fields of a packet that a rule can test. A packet, a value and a mask all have this layout.
 */

#ifndef SIM_STEERING_MATCH_H
#define SIM_STEERING_MATCH_H

#include "packet/parse.h"
#include "packet/rewrite.h"

#define IP_VERSION_MASK 0xf
/* An IPv4 address lies at the end of the room for an IPv6 one. */
#define MATCH_IPV4_AT 12

/* Fields of more than a byte are in network order. */
struct match_layer {
	uint8_t macs[MAC_PAIR_SIZE];
	uint16_t ethertype;
	uint16_t tci;
	uint8_t source[16];
	uint8_t destination[16];
	uint32_t flow_label;
	uint16_t source_port;
	uint16_t destination_port;
	uint8_t has_cvlan;
	uint8_t has_ports;
	uint8_t ip_version;
	uint8_t protocol;
	uint8_t traffic_class;
	uint8_t has_svlan;
	uint8_t fragment;
	uint8_t ttl;
	uint32_t spi;
	uint32_t mpls;
	uint16_t second_tci;
	uint16_t tcp_flags;
	uint8_t has_second_cvlan;
	uint8_t has_second_svlan;
	uint8_t has_spi;
	uint8_t has_mpls;
};

/* Of the innermost layer. */
struct match_icmp {
	uint32_t data;
	uint8_t type;
	uint8_t code;
	uint8_t present;
	uint8_t padding;
};

#define MATCH_WORDS 32

union match {
	struct {
		struct match_layer outer, inner;
		uint32_t registers[REGISTER_COUNT];
		struct match_icmp icmp, icmp6;
		uint32_t vni;
		uint32_t gre_key;
		uint32_t gpe_vni;
		uint32_t geneve_vni;
		uint32_t gtp_teid;
		uint32_t mpls_over_gre;
		uint32_t mpls_over_udp;
		uint16_t gre_protocol;
		uint16_t geneve_protocol;
		uint8_t gre_has_checksum, gre_has_key, gre_has_sequence;
		uint8_t gpe_protocol, gpe_flags;
		uint8_t geneve_oam, geneve_option_words;
		uint8_t gtp_type, gtp_flags;
		uint8_t is_vxlan, is_gre, is_gpe, is_geneve, is_gtp;
		uint8_t is_mpls_over_gre, is_mpls_over_udp;
	};
	uint64_t words[MATCH_WORDS];
};

/* Leaves the registers 0. */
void match_from_packet(union match *key, const struct packet *packet);

/*
 * A field that is matched, even against 0, must be in the packet. This marks the headers whose
 * fields the mask names, in the mask itself or in a value.
 */
void match_require_headers(union match *match, const union match *mask);

/* The PARSE_* without which a mask, after match_require_headers(), cannot be used. */
uint32_t match_parsers(const union match *mask);

#endif
