/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The neutral rule, which both rte_flow and the port's filters come down to. It says which frames
 * are meant and what is to happen to them, in terms that belong to no engine.
 */

#ifndef VERBS_FLOW_RULE_H
#define VERBS_FLOW_RULE_H

#include "device/caps.h"
#include "flow/edit.h"
#include "flow/match.h"

/* How frames are spread over Rx queues. A single queue is described in this way too. */
struct verbs_rss_desc {
	uint64_t types; /* RTE_ETH_RSS_*; with 0, everything goes to the first queue */
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t inner; /* the headers inside a tunnel are hashed */
	uint16_t queue_count;
	uint16_t queues[VERBS_MAX_RETA];
};

/* As verbs_rewrites_size(). */
static inline size_t
verbs_rss_size(const struct verbs_rss_desc *rss)
{
	return offsetof(struct verbs_rss_desc, queues) + rss->queue_count * sizeof(rss->queues[0]);
}

/* Where a rule's frames go. */
enum verbs_flow_fate {
	VERBS_FATE_SEND, /* out of the port, as an egress rule's do unless it says otherwise */
	VERBS_FATE_RECEIVE,
	VERBS_FATE_DROP,
	VERBS_FATE_JUMP,
	VERBS_FATE_KERNEL,
};

#define VERBS_MAX_VLAN_EDITS 2

/*
 * A card acts in one order, so this is no list. It decapsulates, pops tags, rewrites, pushes tags
 * and encapsulates; and then the frame meets its fate. What a rule does not do is 0 or NULL.
 */
struct verbs_flow_actions {
	const struct verbs_reformat *reformat;
	const struct verbs_rewrites *rewrites;
	const struct verbs_rss_desc *rss;
	struct verbs_flow_counter *counter;
	uint32_t pushed_tags[VERBS_MAX_VLAN_EDITS]; /* the type above the TCI; the last is outermost
						     */
	uint32_t next_group;
	uint32_t tag; /* see queue/rxq.h */
	uint8_t pops;
	uint8_t pushes;
	uint8_t fate;	      /* enum verbs_flow_fate */
	bool rss_may_change;  /* it is an indirect action's */
	uint32_t tunnel_type; /* the RTE_PTYPE_TUNNEL_* of the frames as they are received, or 0 */
};

static_assert(sizeof(struct verbs_flow_actions) == 4 * sizeof(void *) + 24, "they have no padding");

enum verbs_flow_direction {
	VERBS_FLOW_INGRESS,
	VERBS_FLOW_EGRESS,
	VERBS_FLOW_DIRECTIONS
};

/* Who made a rule. A frame meets them in this order, and those of rte_flow by their priority. */
enum verbs_flow_origin {
	VERBS_FROM_RTE_FLOW,
	VERBS_FROM_ENGINE,
	VERBS_FROM_VLAN_FILTER,
	VERBS_FROM_MAC_FILTER,
	VERBS_FLOW_ORIGINS
};

struct verbs_flow_rule {
	enum verbs_flow_direction direction;
	enum verbs_flow_origin origin;
	uint32_t group;
	uint32_t priority; /* 0 comes first */
	uint64_t features; /* a bit for each enum verbs_flow_feature that it needs */
	struct verbs_flow_match match;
	struct verbs_flow_actions actions;
};

bool verbs_flow_decapsulates(const struct verbs_flow_actions *actions);

/* Whether nobody could tell which of two rules took a frame that both match. */
bool verbs_flow_acts_alike(const struct verbs_flow_rule *one, const struct verbs_flow_rule *other);

#endif
