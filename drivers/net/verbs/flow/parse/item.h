/* SPDX-License-Identifier: BSD-3-Clause */

/* Each of rte_flow's items has a struct verbs_item_kind, in the file for its sort of header. */

#ifndef VERBS_FLOW_PARSE_ITEM_H
#define VERBS_FLOW_PARSE_ITEM_H

#include "flow/parse/parser.h"

/* Where the items so far have led. Each item may follow only some of these. */
enum verbs_position {
	VERBS_AT_START = 1 << 0, /* of the frame, or of what a tunnel carries */
	VERBS_AFTER_ETH = 1 << 1,
	VERBS_AFTER_VLAN = 1 << 2,
	VERBS_AFTER_SECOND_VLAN = 1 << 3,
	VERBS_AFTER_IPV4 = 1 << 4,
	VERBS_AFTER_IPV6 = 1 << 5,
	VERBS_AFTER_FRAGMENT_HEADER = 1 << 6,
	VERBS_AFTER_UDP = 1 << 7,
	VERBS_AFTER_GRE = 1 << 8,
	VERBS_AFTER_GRE_KEY = 1 << 9,
	VERBS_AT_END = 1 << 10,

	VERBS_AFTER_L2 = VERBS_AFTER_ETH | VERBS_AFTER_VLAN | VERBS_AFTER_SECOND_VLAN,
	VERBS_AFTER_IP = VERBS_AFTER_IPV4 | VERBS_AFTER_IPV6,
	VERBS_BEFORE_L2 = VERBS_AT_START | VERBS_AFTER_GRE | VERBS_AFTER_GRE_KEY,
	VERBS_ANYWHERE = 2 * VERBS_AT_END - 1,
};

union verbs_item {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_ipv6_frag_ext fragment;
	struct rte_flow_item_tcp tcp;
	struct rte_flow_item_udp udp;
	struct rte_flow_item_icmp icmp;
	struct rte_flow_item_icmp6 icmp6;
	struct rte_flow_item_esp esp;
	struct rte_flow_item_vxlan vxlan;
	struct rte_flow_item_vxlan_gpe gpe;
	struct rte_flow_item_geneve geneve;
	struct rte_flow_item_gre gre;
	rte_be32_t gre_key;
	struct rte_flow_item_nvgre nvgre;
	struct rte_flow_item_gtp gtp;
	struct rte_flow_item_mpls mpls;
	struct rte_flow_item_mark mark;
	struct rte_flow_item_meta meta;
	struct rte_flow_item_tag tag;
};

struct verbs_pattern {
	struct verbs_parser *parser;
	struct verbs_flow_match *match;
	struct verbs_flow_layer *layer; /* the one that the next item describes */
	enum verbs_position position;
	bool first_tag_is_named; /* the latest eth item has a tag's type */

	/* The item in hand. No bit lies outside its mask. */
	const struct rte_flow_item *item;
	union verbs_item value;
	union verbs_item last;
	union verbs_item mask;
	bool any_fragment; /* its range says that */
};

struct verbs_item_kind {
	enum rte_flow_item_type type;
	size_t size;
	const void *default_mask;
	union verbs_item supported; /* the bits that a mask may have */
	const char *refusal;	    /* of any other bit */
	unsigned int follows;	    /* enum verbs_position */
	const char *misplaced;	    /* what is said if it follows anything else */
	/*
	 * Optional: makes `last` equal to the value where the two are a range that can be matched.
	 */
	void (*take_range)(struct verbs_pattern *pattern);
	/* Adds the item to the match, and moves the position on. */
	int (*parse)(struct verbs_pattern *pattern);
};

/* Each list ends with RTE_FLOW_ITEM_TYPE_END. */
extern const struct verbs_item_kind verbs_header_items[];
extern const struct verbs_item_kind verbs_tunnel_items[];
extern const struct verbs_item_kind verbs_register_items[];

/* Refuses the item in hand with ENOTSUP. */
int verbs_pattern_refuse(const struct verbs_pattern *pattern, const char *why);
/* As verbs_parser_need(), if the condition holds. */
int verbs_pattern_need_if(const struct verbs_pattern *pattern, bool condition,
			  enum verbs_flow_feature feature);
int verbs_pattern_narrow_protocol(const struct verbs_pattern *pattern, uint8_t protocol);

/* tunnel_items.c: if the item in hand is the first in a tunnel, the tunnel must say that it carries
 * this. */
int verbs_pattern_name_payload(struct verbs_pattern *pattern, uint16_t ether_type);

/* The items that follow describe the inner headers. `type` is an RTE_PTYPE_TUNNEL_*. */
int verbs_pattern_enter_tunnel(struct verbs_pattern *pattern, enum verbs_flow_tunnel tunnel,
			       uint32_t type);

#endif
