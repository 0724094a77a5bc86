/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The plain rule that both MAC filters and rte_flow come down to, and its installation.
 *
 * The kernel has 16 priorities. A rule takes three in a row, one for each level of its variants:
 *
 *     0-2, 4-6, 8-10   rte_flow's priorities 0, 1 and 2
 *     11               frames that the VLAN filter drops
 *     12-14            MAC filters
 *
 * A second rule with the same match and priority would get a copy of every frame. So a rule is
 * changed by installing its successor one priority aside, which the gaps are for, and then
 * removing the old one. At every moment each frame meets exactly one of the two first.
 */

#ifndef VERBS_ETH_RULE_H
#define VERBS_ETH_RULE_H

#include "verbs_control.h"

#define VERBS_FLOW_PRIORITIES 3
#define VERBS_PRIORITY_OF_FLOW(priority) ((priority)*4)
#define VERBS_PRIORITY_OF_VLAN_DROPS 11
#define VERBS_PRIORITY_OF_FILTERS 12
#define VERBS_IS_FLOW(rule) ((rule)->priority < VERBS_PRIORITY_OF_VLAN_DROPS)

/* A hash QP knows one IP version and one protocol, so RSS takes a rule for each: seven at most. */
#define VERBS_MAX_VARIANTS 7
#define VERBS_HASH(field) (IBV_RX_HASH_SRC_##field | IBV_RX_HASH_DST_##field)

enum {
	VERBS_ANY_L3,
	VERBS_IPV4,
	VERBS_IPV6
};
enum {
	VERBS_ANY_L4,
	VERBS_TCP,
	VERBS_UDP
};
enum {
	VERBS_NO_TUNNEL,
	VERBS_VXLAN,
	VERBS_GRE,
	VERBS_TUNNELS
};

/* One level of headers, in the terms that verbs can express. */
struct verbs_layer {
	uint8_t l3, l4, tunnel;
	struct verbs_fields {
		struct ibv_flow_eth_filter eth;
		struct ibv_flow_ipv4_ext_filter ipv4;
		struct ibv_flow_ipv6_filter ipv6;
		struct ibv_flow_tcp_udp_filter ports;
		struct ibv_flow_tunnel_filter vxlan;
		struct ibv_flow_gre_filter gre;
	} value, mask;
};

/* Matches are compared byte by byte, so each starts from a memset and has no bit outside a mask. */
struct verbs_match {
	struct verbs_layer outer, inner;
};

struct verbs_variant {
	struct verbs_match match;
	uint64_t hash_fields; /* IBV_RX_HASH_*; 0 sends everything to the first queue */
	uint8_t level;	      /* the narrower variants have lower levels, and come first */
};

/* How frames are spread over queues. A single queue is a spread too. */
struct verbs_spread {
	uint64_t types; /* RTE_ETH_RSS_* */
	bool inner;
	uint16_t count;
	const uint16_t *queues;
	uint8_t key[VERBS_RSS_KEY_SIZE];
};

struct verbs_rule {
	TAILQ_ENTRY(verbs_rule) link;
	struct verbs_match match;
	uint8_t priority;
	bool counts;
	bool kept, wanted; /* by the port's filters, and by those that are to replace them */
	uint32_t tag;
	const struct verbs_spread *spread; /* NULL drops the frames */
	uint64_t past_counts[2];	   /* packets and bytes under earlier installations */
	struct verbs_installation {
		unsigned int count;
		bool aside;
		struct ibv_flow *flows[VERBS_MAX_VARIANTS];
		struct verbs_target *targets[VERBS_MAX_VARIANTS];
		struct ibv_counters *counters;
	} installed, successor;
};

/* eth_match.c. These narrow a layer to an IP version or protocol; false if it excludes that. */
bool verbs_layer_narrow_l3(struct verbs_layer *layer, uint8_t l3);
bool verbs_layer_narrow_l4(struct verbs_layer *layer, uint8_t l4);
bool verbs_layer_set_protocol(struct verbs_layer *layer, uint8_t protocol, uint8_t new_mask);
/* Narrows the match once for each way in which its frames are hashed. Returns how many variants. */
unsigned int verbs_rule_variants(const struct verbs_rule *rule, struct verbs_variant *variants);

/* eth_target.c. With no spread, it is the target for rules that drop. NULL sets errno. */
struct verbs_target *verbs_target_get(struct verbs_port *port, const struct verbs_spread *spread,
				      uint64_t hash_fields, bool tunnel, struct ibv_qp **qp);
void verbs_target_put(struct verbs_port *port, struct verbs_target *target);
bool verbs_target_uses(const struct verbs_target *target, const struct verbs_slot *slot);

/* eth_rule.c. These return a negative errno, and do not log. */
int verbs_rule_put_up(struct verbs_port *port, struct verbs_rule *rule,
		      struct verbs_installation *installation);
void verbs_rule_take_down(struct verbs_port *port, struct verbs_rule *rule,
			  struct verbs_installation *installation);
/* Adds what an installation has counted. Counters can be read only while a flow uses them. */
int verbs_add_counts(const struct verbs_installation *installation, uint64_t counts[2]);
/*
 * Installs afresh the rules that send to `old`, or else those that have this spread, or else those
 * of rte_flow that stand aside. Either all of them change, or none.
 */
int verbs_rules_renew(struct verbs_port *port, const struct verbs_slot *old,
		      const struct verbs_spread *spread);

#endif
