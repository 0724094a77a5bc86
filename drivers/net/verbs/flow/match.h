/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames a rule means, in terms that belong to no engine. */

#ifndef VERBS_FLOW_MATCH_H
#define VERBS_FLOW_MATCH_H

#include <assert.h>
#include <stdbool.h>

#include <rte_ether.h>

enum verbs_flow_l3 {
	VERBS_ANY_L3,
	VERBS_IPV4,
	VERBS_IPV6,
	VERBS_L3_KINDS
};

enum verbs_flow_l4 {
	VERBS_ANY_L4,
	VERBS_TCP,
	VERBS_UDP,
	VERBS_L4_KINDS
};

/* NVGRE and MPLS over GRE are kinds of GRE. */
enum verbs_flow_tunnel {
	VERBS_NO_TUNNEL,
	VERBS_VXLAN,
	VERBS_VXLAN_GPE,
	VERBS_GENEVE,
	VERBS_GTP,
	VERBS_MPLS_OVER_UDP,
	VERBS_GRE,
	VERBS_IP_IN_IP,
};

/* Which VLAN tags a frame has. A C-tag is of 802.1Q, and an S-tag of 802.1ad. */
enum {
	VERBS_FIRST_C_TAG = 1 << 0,
	VERBS_FIRST_S_TAG = 1 << 1,
	VERBS_SECOND_C_TAG = 1 << 2,
	VERBS_SECOND_S_TAG = 1 << 3,
	VERBS_FIRST_TAG = VERBS_FIRST_C_TAG | VERBS_FIRST_S_TAG,
	VERBS_SECOND_TAG = VERBS_SECOND_C_TAG | VERBS_SECOND_S_TAG,
};

/* The registers in which a frame carries values from one group to the next. */
#define VERBS_TAG_ITEMS 6

enum verbs_flow_register {
	VERBS_META_REGISTER,
	VERBS_MARK_REGISTER,
	VERBS_FIRST_TAG_REGISTER,
	VERBS_REGISTERS = VERBS_FIRST_TAG_REGISTER + VERBS_TAG_ITEMS
};

/* Beside the mark in its register, so that a frame without one does not match mark 0. */
#define VERBS_MARK_IS_SET RTE_BIT32(24)

/* The header fields that a rule can match: their values, or their masks. */
struct verbs_flow_fields {
	struct rte_ether_addr dst_mac;
	struct rte_ether_addr src_mac;
	rte_be16_t ether_type; /* the one after any tag */
	rte_be16_t vlan_tci;
	uint8_t src_ip[16]; /* an IPv4 address takes the first four bytes */
	uint8_t dst_ip[16];
	rte_be32_t flow_label;
	uint8_t protocol;
	uint8_t traffic_class; /* or the type of service */
	rte_be16_t src_port;
	rte_be16_t dst_port;
	rte_be16_t second_vlan_tci;
	uint8_t vlan_tags;
	uint8_t ttl; /* or the hop limit */
	uint8_t fragment;
	uint8_t tcp_flags;
	rte_be32_t spi;
	uint8_t icmp_type;
	uint8_t icmp_code;
	uint16_t unused;
	rte_be32_t icmp_data; /* the identifier and the sequence number */
	rte_be32_t mpls;      /* a label that follows the Ethernet header */
};

/* One level of headers: those outside a tunnel, or those inside. */
struct verbs_flow_layer {
	uint8_t l3; /* enum verbs_flow_l3 */
	uint8_t l4; /* enum verbs_flow_l4 */
	uint16_t unused;
	struct verbs_flow_fields value;
	struct verbs_flow_fields mask;
};

/* The fields of a tunnel's own header, in the CPU's byte order. */
struct verbs_tunnel_fields {
	uint32_t id;	   /* the VNI, the GRE key or the TEID */
	uint32_t mpls;	   /* a label that follows UDP or GRE */
	uint16_t protocol; /* of what it carries; for GTP, the message type */
	uint16_t flags;	   /* the first two bytes of GRE and Geneve, or the first of the others */
	uint32_t unused;
};

#define VERBS_GRE_CHECKSUM 0x8000
#define VERBS_GRE_KEY 0x2000
#define VERBS_GRE_SEQUENCE 0x1000
#define VERBS_GENEVE_OPTION_WORDS 0x3f00
#define VERBS_GENEVE_OAM 0x0080

/* Matches are compared byte by byte, so they have no padding, and no bit outside a mask. */
struct verbs_flow_match {
	struct verbs_flow_layer outer;
	struct verbs_flow_layer inner;
	uint32_t tunnel; /* enum verbs_flow_tunnel */
	struct verbs_tunnel_fields tunnel_value;
	struct verbs_tunnel_fields tunnel_mask;
	uint32_t register_values[VERBS_REGISTERS];
	uint32_t register_masks[VERBS_REGISTERS];
};

static_assert(sizeof(struct verbs_flow_fields) == 80, "a new field must leave no padding");

/* These narrow a layer to an IP version or a protocol. False if the layer excludes that. */
bool verbs_layer_narrow_l3(struct verbs_flow_layer *layer, enum verbs_flow_l3 l3);
bool verbs_layer_narrow_l4(struct verbs_flow_layer *layer, enum verbs_flow_l4 l4);
bool verbs_layer_narrow_protocol(struct verbs_flow_layer *layer, uint8_t protocol);

/* The layer's fields, with its IP version as an EtherType and TCP or UDP as a protocol. */
void verbs_layer_spell_out(const struct verbs_flow_layer *layer, struct verbs_flow_fields *value,
			   struct verbs_flow_fields *mask);

/* A match as nothing but bits: the two layers' fields come first. */
#define VERBS_LAYER_WORDS (sizeof(struct verbs_flow_fields) / sizeof(uint64_t))
#define VERBS_MATCH_WORDS (2 * VERBS_LAYER_WORDS + 3 + VERBS_REGISTERS / 2)

struct verbs_match_bits {
	uint64_t value[VERBS_MATCH_WORDS];
	uint64_t mask[VERBS_MATCH_WORDS];
};

void verbs_match_to_bits(const struct verbs_flow_match *match, struct verbs_match_bits *bits);

/* Whether a frame can meet both. */
bool verbs_bits_overlap(const struct verbs_match_bits *one, const struct verbs_match_bits *other);
/* Whether one asks for every bit that the other does, and for more. */
bool verbs_bits_narrower(const struct verbs_match_bits *one, const struct verbs_match_bits *other);
bool verbs_mask_covers(const uint64_t *mask, const uint64_t *other);

/* How many bits a match asks for. A narrower one asks for more. */
unsigned int verbs_match_weight(const struct verbs_flow_match *match);

#endif
