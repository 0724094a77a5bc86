/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/abilities.h"
#include "flow/devx/levels.h"
#include "flow/root/ranks.h"

#define NOT_IN_ROOT                                                                                \
	(VERBS_FEATURE_BIT(VERBS_FEATURE_COPY) | VERBS_FEATURE_BIT(VERBS_FEATURE_POP) |            \
	 VERBS_FEATURE_BIT(VERBS_FEATURE_PUSH))

#define LAST_PRIORITY_IN_TABLES UINT16_MAX

/* For a feature that one capability of a direction's tables stands for. */
struct requirement {
	uint32_t capability;
	const char *otherwise;
};

static const char no_mpls[] =
	"the firmware does not parse MPLS; set FLEX_PARSER_PROFILE_ENABLE=1 with mlxconfig";
static const char no_decap[] = "the card decapsulates only in ingress rules, from ConnectX-5 on";
static const char no_encap[] = "the card encapsulates only in egress rules, from ConnectX-5 on";

static const struct requirement requirements[] = {
	[VERBS_FEATURE_SECOND_VLAN] = {.capability = PRM_CAP_SECOND_VLAN,
				       .otherwise = "this card cannot match a second tag"},
	[VERBS_FEATURE_TTL] = {.capability = PRM_CAP_TTL,
			       .otherwise = "this card cannot match the TTL or the hop limit"},
	[VERBS_FEATURE_FRAGMENTS] = {.capability = PRM_CAP_FRAGMENTS,
				     .otherwise = "this card cannot match fragments"},
	[VERBS_FEATURE_TCP_FLAGS] = {.capability = PRM_CAP_TCP_FLAGS,
				     .otherwise = "this card cannot match TCP's flags"},
	[VERBS_FEATURE_SPI] = {.capability = PRM_CAP_SPI,
			       .otherwise = "this card cannot match ESP's SPI"},
	[VERBS_FEATURE_MPLS] = {.capability = PRM_CAP_MPLS, .otherwise = no_mpls},
	[VERBS_FEATURE_MPLS_OVER_UDP] = {.capability = PRM_CAP_MPLS_OVER_UDP, .otherwise = no_mpls},
	[VERBS_FEATURE_MPLS_OVER_GRE] = {.capability = PRM_CAP_MPLS_OVER_GRE, .otherwise = no_mpls},
	[VERBS_FEATURE_REGISTERS] = {.capability = PRM_CAP_REGISTERS,
				     .otherwise =
					     "this card has no registers for mark, meta and tag"},
	[VERBS_FEATURE_REWRITE] =
		{.capability = PRM_CAP_REWRITES,
		 .otherwise = "this card cannot rewrite headers; that takes a ConnectX-5"},
	[VERBS_FEATURE_POP] = {.capability = PRM_CAP_POP,
			       .otherwise = "this card cannot pop a tag in this direction"},
	[VERBS_FEATURE_SECOND_POP] = {.capability = PRM_CAP_SECOND_POP,
				      .otherwise = "this card pops one tag; jump to a second rule"},
	[VERBS_FEATURE_PUSH] = {.capability = PRM_CAP_PUSH,
				.otherwise = "this card cannot push a tag in this direction"},
	[VERBS_FEATURE_SECOND_PUSH] = {.capability = PRM_CAP_SECOND_PUSH,
				       .otherwise =
					       "this card pushes one tag; jump to a second rule"},
	[VERBS_FEATURE_DECAP_L2] = {.capability = PRM_CAP_DECAP, .otherwise = no_decap},
	[VERBS_FEATURE_DECAP_L3] = {.capability = PRM_CAP_DECAP_L3, .otherwise = no_decap},
	[VERBS_FEATURE_ENCAP_L2] = {.capability = PRM_CAP_REFORMAT, .otherwise = no_encap},
	[VERBS_FEATURE_ENCAP_L3] = {.capability = PRM_CAP_ENCAP_L3, .otherwise = no_encap},
	[VERBS_FEATURE_REFORMAT_THEN_TABLE] =
		{.capability = PRM_CAP_REFORMAT_THEN_TABLE,
		 .otherwise = "this firmware cannot pass a frame to another table after adding or "
			      "removing a tunnel, as a jump and RSS outside group 0 do; update it, "
			      "or use the queue action"},
};

static bool
has_tables(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction)
{
	return verbs_prm_table_cap(caps, direction, PRM_CAP_TABLES) != 0 &&
	       verbs_prm_table_cap(caps, direction, PRM_CAP_CHANGE_ENTRIES) != 0 &&
	       verbs_last_group(caps, direction) != 0;
}

bool
verbs_root_can_do(uint64_t features)
{
	return (features & NOT_IN_ROOT) == 0;
}

bool
verbs_devx_can_lift(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction)
{
	if (direction != VERBS_FLOW_INGRESS || !has_tables(caps, direction) ||
	    !verbs_ignores_levels(caps, direction))
		return false;
	/* In a table, a rule that decapsulates and hashes leads on to an RSS table. */
	return verbs_prm_table_cap(caps, direction, PRM_CAP_DECAP) == 0 ||
	       verbs_prm_table_cap(caps, direction, PRM_CAP_REFORMAT_THEN_TABLE) != 0;
}

/* Like libmlx5, this takes it that cards after ConnectX-5 parse ICMP and VXLAN-GPE unasked. */
static void
find_parsers(const struct verbs_port *port, const struct verbs_prm_caps *caps, const char **lacks)
{
	const bool built_in = verbs_prm_get(caps->firmware->general, PRM_CAP_STEERING_FORMAT) != 0;
	const struct verbs_location *location = &port->shared->location;

	if (!port->shared->caps.tunnels)
		lacks[VERBS_FEATURE_TUNNELS] = "this device does not look into tunnels";
	/* The kernel does not try either (mlx5/core/lib/vxlan.c). */
	if (location->virtual_function || location->subfunction[0] != '\0')
		lacks[VERBS_FEATURE_VXLAN_PORTS] =
			"only a physical function can add a UDP port for VXLAN; use 4789";
	if (!built_in && (verbs_prm_get(caps->firmware->general, PRM_CAP_FLEX_ICMP) == 0 ||
			  verbs_prm_get(caps->firmware->general, PRM_CAP_FLEX_ICMP6) == 0))
		lacks[VERBS_FEATURE_ICMP_FIELDS] = "the firmware does not parse ICMP's fields; set "
						   "FLEX_PARSER_PROFILE_ENABLE=2 with mlxconfig";
	if (!built_in && verbs_prm_get(caps->firmware->general, PRM_CAP_FLEX_VXLAN_GPE) == 0 &&
	    verbs_prm_get(caps->firmware->ethernet, PRM_CAP_VXLAN_GPE) == 0)
		lacks[VERBS_FEATURE_VXLAN_GPE] = "the firmware does not parse VXLAN-GPE; set "
						 "FLEX_PARSER_PROFILE_ENABLE=0 or 2 with mlxconfig";
	if (verbs_prm_get(caps->firmware->ethernet, PRM_CAP_GENEVE) == 0)
		lacks[VERBS_FEATURE_GENEVE] = "the firmware does not parse Geneve; set "
					      "FLEX_PARSER_PROFILE_ENABLE=0 or 1 with mlxconfig";
	if (verbs_prm_get(caps->firmware->ethernet, PRM_CAP_GTP) == 0)
		lacks[VERBS_FEATURE_GTP] = "the firmware does not parse GTP; set "
					   "FLEX_PARSER_PROFILE_ENABLE=3 with mlxconfig";
	if (verbs_prm_get(caps->firmware->ethernet, PRM_CAP_IP_IN_IP) == 0 &&
	    verbs_prm_get(caps->firmware->ethernet, PRM_CAP_IP_IN_IP_RX) == 0)
		lacks[VERBS_FEATURE_IP_IN_IP] = "the firmware does not parse IP in IP; set "
						"FLEX_PARSER_PROFILE_ENABLE=0 with mlxconfig";
}

static void
find_in_tables(const struct verbs_port *port, const struct verbs_prm_caps *caps,
	       enum verbs_flow_direction direction, struct verbs_flow_abilities *abilities)
{
	static const char no_tables[] =
		"this function's firmware offers no flow tables, which this needs";
	const uint32_t header_size = verbs_prm_get(caps->flow, PRM_CAP_ENCAP_HEADER_SIZE);
	const uint32_t rewrites = verbs_prm_table_cap(caps, direction, PRM_CAP_REWRITES);
	const char **lacks = abilities->lacks;

	*abilities = (struct verbs_flow_abilities){
		.last_priority = LAST_PRIORITY_IN_TABLES,
		.max_rewrites = RTE_MIN(rewrites, (uint32_t)VERBS_MAX_REWRITES),
		.max_encap_header = RTE_MIN(header_size, (uint32_t)VERBS_MAX_ENCAP_HEADER),
		.registers = verbs_prm_table_cap(caps, direction, PRM_CAP_REGISTERS),
	};
	for (size_t i = 0; i < RTE_DIM(requirements); i++) {
		if (requirements[i].otherwise != NULL &&
		    verbs_prm_table_cap(caps, direction, requirements[i].capability) == 0)
			lacks[i] = requirements[i].otherwise;
	}
	find_parsers(port, caps, lacks);

	/* The root goes by the direction, and so that a lift changes nothing, the tables do too. */
	if (direction == VERBS_FLOW_EGRESS) {
		lacks[VERBS_FEATURE_DECAP_L2] = no_decap;
		lacks[VERBS_FEATURE_DECAP_L3] = no_decap;
	} else {
		lacks[VERBS_FEATURE_ENCAP_L3] = no_encap;
	}
	if (direction == VERBS_FLOW_INGRESS ||
	    verbs_prm_get(caps->flow, PRM_CAP_ANY_ENCAP_HEADER) == 0)
		lacks[VERBS_FEATURE_ENCAP_L2] = no_encap;
	if (direction == VERBS_FLOW_EGRESS &&
	    verbs_prm_table_cap(caps, direction, PRM_CAP_TABLES) == 0)
		lacks[VERBS_FEATURE_DIRECTION] = "this card has only ingress rules";

	if (has_tables(caps, direction)) {
		abilities->last_group = verbs_last_group(caps, direction);
	} else {
		lacks[VERBS_FEATURE_GROUPS] = no_tables;
		lacks[VERBS_FEATURE_SHARED_RSS] = no_tables;
		lacks[VERBS_FEATURE_POP] = no_tables;
		lacks[VERBS_FEATURE_PUSH] = no_tables;
		lacks[VERBS_FEATURE_COPY] = no_tables;
	}
}

void
verbs_devx_find_abilities(const struct verbs_port *port, const struct verbs_prm_caps *caps,
			  struct verbs_engine_abilities *abilities)
{
	for (unsigned int direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++) {
		struct verbs_flow_abilities *in_group_0 = &abilities->in_group_0[direction];
		struct verbs_flow_abilities *elsewhere = &abilities->elsewhere[direction];

		find_in_tables(port, caps, direction, elsewhere);
		*in_group_0 = *elsewhere;
		in_group_0->last_priority = VERBS_FLOW_PRIORITIES - 1;
	}
	abilities->lifts = verbs_devx_can_lift(caps, VERBS_FLOW_INGRESS);
}
