/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The neutral rule, which both rte_flow and the port's filters come down to. It says which frames
 * are meant and what is to happen to them, in terms that belong to no engine.
 */

#ifndef VERBS_FLOW_RULE_H
#define VERBS_FLOW_RULE_H

#include <assert.h>

#include "device/caps.h"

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

enum verbs_flow_tunnel {
	VERBS_NO_TUNNEL,
	VERBS_VXLAN,
	VERBS_GRE,
	VERBS_TUNNEL_KINDS
};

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
	rte_be16_t gre_protocol;
	rte_be32_t vni;
};

/* One level of headers: those outside a tunnel, or those inside. */
struct verbs_flow_layer {
	uint8_t l3;	/* enum verbs_flow_l3 */
	uint8_t l4;	/* enum verbs_flow_l4 */
	uint8_t tunnel; /* enum verbs_flow_tunnel: the one that these headers end in */
	uint8_t unused;
	struct verbs_flow_fields value;
	struct verbs_flow_fields mask;
};

/* Matches are compared byte by byte, so they have no padding, and no bit outside a mask. */
struct verbs_flow_match {
	struct verbs_flow_layer outer;
	struct verbs_flow_layer inner;
};

static_assert(sizeof(struct verbs_flow_fields) == 64, "a new field must leave no padding");

/* How frames are spread over Rx queues. A single queue is described in this way too. */
struct verbs_rss_desc {
	uint64_t types; /* RTE_ETH_RSS_*; with 0, everything goes to the first queue */
	bool inner;	/* the headers inside a tunnel are hashed */
	uint16_t queue_count;
	const uint16_t *queues;
	uint8_t key[VERBS_RSS_KEY_SIZE];
};

enum verbs_flow_action_type {
	VERBS_ACTION_COUNT,
	VERBS_ACTION_TAG,
	/* A rule has exactly one of these two, its *fate*. */
	VERBS_ACTION_RECEIVE,
	VERBS_ACTION_DROP,
};

struct verbs_flow_action {
	enum verbs_flow_action_type type;
	union {
		uint32_t tag;			  /* see queue/rxq.h */
		const struct verbs_rss_desc *rss; /* where to receive */
	};
};

#define VERBS_FLOW_MAX_ACTIONS 3

enum verbs_flow_direction {
	VERBS_FLOW_INGRESS,
	VERBS_FLOW_EGRESS,
	VERBS_FLOW_TRANSFER,
};

/* Who made a rule. A frame meets them in this order, and those of rte_flow by their priority. */
enum verbs_flow_origin {
	VERBS_FROM_RTE_FLOW,
	VERBS_FROM_VLAN_FILTER,
	VERBS_FROM_MAC_FILTER,
	VERBS_FLOW_ORIGINS
};

struct verbs_flow_rule {
	enum verbs_flow_direction direction;
	enum verbs_flow_origin origin;
	uint32_t group;
	uint32_t priority; /* 0 comes first */
	struct verbs_flow_match match;
	unsigned int action_count;
	struct verbs_flow_action actions[VERBS_FLOW_MAX_ACTIONS]; /* in order */
};

/* NULL if the rule has no such action. */
const struct verbs_flow_action *verbs_flow_find_action(const struct verbs_flow_rule *rule,
						       enum verbs_flow_action_type type);

/* Where the rule sends its frames. NULL if it drops them. */
const struct verbs_rss_desc *verbs_flow_rss_of(const struct verbs_flow_rule *rule);

/* Whether nobody could tell which of two rules took a frame that both match. */
bool verbs_flow_acts_alike(const struct verbs_flow_rule *one, const struct verbs_flow_rule *other);

/* These narrow a layer to an IP version or a protocol. False if the layer excludes that. */
bool verbs_layer_narrow_l3(struct verbs_flow_layer *layer, enum verbs_flow_l3 l3);
bool verbs_layer_narrow_l4(struct verbs_flow_layer *layer, enum verbs_flow_l4 l4);
bool verbs_layer_narrow_protocol(struct verbs_flow_layer *layer, uint8_t protocol);

#endif
