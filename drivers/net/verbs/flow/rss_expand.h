/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A hash queue knows one IP version and one protocol. So a rule with RSS is expanded into one
 * *variant* for each kind of packet that it hashes in another way.
 */

#ifndef VERBS_FLOW_RSS_EXPAND_H
#define VERBS_FLOW_RSS_EXPAND_H

#include <infiniband/verbs.h>

#include "flow/rule.h"

/* TCP, UDP, ESP and the rest for each IP version, and what is not IP. */
#define VERBS_MAX_VARIANTS 9

#define VERBS_HASH_IPV4 (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define VERBS_HASH_IPV6 (IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6)
#define VERBS_HASH_TCP (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP)
#define VERBS_HASH_UDP (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)

struct verbs_flow_variant {
	struct verbs_flow_match match;
	uint64_t hash_fields; /* IBV_RX_HASH_*; 0 sends everything to the first queue */
	uint8_t level; /* 0 to 2. A narrower variant has a lower level, and must come first. */
};

/* The IBV_RX_HASH_* fields for one kind of packet. */
uint64_t verbs_rss_hash_fields(const struct verbs_rss_desc *rss, enum verbs_flow_l3 l3,
			       uint8_t protocol);

/*
 * Returns how many variants. A rule that hashes nothing has one, as has one whose RSS may change.
 */
unsigned int verbs_rss_expand(const struct verbs_flow_rule *rule,
			      struct verbs_flow_variant variants[VERBS_MAX_VARIANTS]);

#endif
