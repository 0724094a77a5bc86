/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a rule may need beyond the plainest matches and a fate, and what an engine can do of that on
 * one device. The parser asks as it goes, and so a refusal points at the item or action.
 */

#ifndef VERBS_FLOW_FEATURES_H
#define VERBS_FLOW_FEATURES_H

#include "flow/rule.h"

enum verbs_flow_feature {
	VERBS_FEATURE_DIRECTION, /* any rule at all in this one */
	VERBS_FEATURE_GROUPS,

	VERBS_FEATURE_VLAN_KINDS, /* a tag's presence, absence or type, apart from its TCI */
	VERBS_FEATURE_SECOND_VLAN,
	VERBS_FEATURE_TTL,
	VERBS_FEATURE_FRAGMENTS,
	VERBS_FEATURE_TCP_FLAGS,
	VERBS_FEATURE_ICMP_FIELDS,
	VERBS_FEATURE_SPI,
	VERBS_FEATURE_MPLS,
	VERBS_FEATURE_REGISTERS,

	VERBS_FEATURE_TUNNELS, /* VXLAN and GRE, and what the others all need */
	VERBS_FEATURE_VXLAN_PORTS,
	VERBS_FEATURE_VXLAN_GPE,
	VERBS_FEATURE_GENEVE,
	VERBS_FEATURE_GTP,
	VERBS_FEATURE_MPLS_OVER_UDP,
	VERBS_FEATURE_MPLS_OVER_GRE,
	VERBS_FEATURE_IP_IN_IP,
	VERBS_FEATURE_TUNNEL_FIELDS, /* any but VXLAN's VNI, GRE's protocol and key, and labels */

	VERBS_FEATURE_COUNT,
	VERBS_FEATURE_SHARED_RSS,
	VERBS_FEATURE_KERNEL,
	VERBS_FEATURE_REWRITE,
	VERBS_FEATURE_COPY,
	VERBS_FEATURE_POP,
	VERBS_FEATURE_SECOND_POP,
	VERBS_FEATURE_PUSH,
	VERBS_FEATURE_SECOND_PUSH,
	VERBS_FEATURE_DECAP_L2,
	VERBS_FEATURE_DECAP_L3,
	VERBS_FEATURE_ENCAP_L2,
	VERBS_FEATURE_ENCAP_L3,
	VERBS_FEATURE_REFORMAT_THEN_TABLE,
	VERBS_FLOW_FEATURES
};

#define VERBS_FEATURE_BIT(feature) (UINT64_C(1) << (feature))

/* For one direction, and either for group 0 or for the others. */
struct verbs_flow_abilities {
	const char *lacks[VERBS_FLOW_FEATURES]; /* why it cannot be had, or NULL if it can */
	uint32_t last_group;
	uint32_t last_priority;
	uint16_t max_rewrites;
	uint16_t max_encap_header;
	uint8_t registers; /* a bit for each enum verbs_flow_register that the device has */
};

struct verbs_engine_abilities {
	struct verbs_flow_abilities in_group_0[VERBS_FLOW_DIRECTIONS];
	struct verbs_flow_abilities elsewhere[VERBS_FLOW_DIRECTIONS];
	bool lifts; /* an ingress rule for which the root has no room can still be had */
};

#endif
