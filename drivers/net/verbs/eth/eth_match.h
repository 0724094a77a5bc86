/* SPDX-License-Identifier: BSD-3-Clause */

/* What a rule matches, in the terms that verbs can express. */

#ifndef VERBS_ETH_MATCH_H
#define VERBS_ETH_MATCH_H

#include <stdbool.h>
#include <stdint.h>

#include <infiniband/verbs.h>

enum verbs_l3 {
	VERBS_ANY_L3,
	VERBS_IPV4,
	VERBS_IPV6
};
enum verbs_l4 {
	VERBS_ANY_L4,
	VERBS_TCP,
	VERBS_UDP
};
enum verbs_tunnel {
	VERBS_NO_TUNNEL,
	VERBS_VXLAN,
	VERBS_GRE,
	VERBS_TUNNELS
};

/* The fields of one level of headers: a rule has one set for values and one for masks. */
struct verbs_fields {
	struct ibv_flow_eth_filter eth;
	struct ibv_flow_ipv4_ext_filter ipv4;
	struct ibv_flow_ipv6_filter ipv6;
	struct ibv_flow_tcp_udp_filter ports;
};

struct verbs_layer {
	uint8_t l3;
	uint8_t l4;
	struct verbs_fields value;
	struct verbs_fields mask;
};

/* Matches are compared byte by byte, so each starts from a memset and has no bit outside a mask. */
struct verbs_match {
	struct verbs_layer outer;
	struct verbs_layer inner;
	uint8_t tunnel;
	struct ibv_flow_tunnel_filter vxlan_value;
	struct ibv_flow_tunnel_filter vxlan_mask;
	struct ibv_flow_gre_filter gre_value;
	struct ibv_flow_gre_filter gre_mask;
};

/* A hash QP knows one IP version and one protocol, so RSS takes a rule for each: seven at most. */
#define VERBS_MAX_VARIANTS 7
#define VERBS_LEVELS 3

struct verbs_variant {
	struct verbs_match match;
	uint64_t hash_fields; /* IBV_RX_HASH_*; 0 sends everything to the first queue */
	uint8_t level;	      /* the narrower variants have lower levels, and come first */
};

/* These make a layer match one IP version or protocol, and return false if it excludes that. */
bool verbs_layer_narrow_l3(struct verbs_layer *layer, uint8_t l3);
bool verbs_layer_narrow_l4(struct verbs_layer *layer, uint8_t l4);
bool verbs_layer_require_protocol(struct verbs_layer *layer, uint8_t protocol);

/* Says "IPv4" for its EtherType, "TCP" for its protocol number and so on, as the kernel does. */
void verbs_layer_normalize(struct verbs_layer *layer);

/* Narrows a match once for each way in which its frames are hashed. Returns how many variants. */
unsigned int verbs_match_expand(const struct verbs_match *match, uint64_t rss_types, bool inner,
				struct verbs_variant variants[VERBS_MAX_VARIANTS]);

#endif
