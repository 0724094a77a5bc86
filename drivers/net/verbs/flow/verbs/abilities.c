/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "flow/root/ranks.h"
#include "flow/verbs/abilities.h"

/* What every ConnectX-5 and later takes at the root, by net_mlx5's account. */
#define USUAL_REWRITES 16
#define USUAL_ENCAP_HEADER 128

static const char *const inexpressible[VERBS_FLOW_FEATURES] = {
	[VERBS_FEATURE_GROUPS] = "verbs rules have only group 0",
	[VERBS_FEATURE_VLAN_KINDS] =
		"a verbs rule matches a tag only if it is of 802.1Q, and by its ID or priority",
	[VERBS_FEATURE_SECOND_VLAN] = "a verbs rule cannot match a second tag",
	[VERBS_FEATURE_TTL] = "a verbs rule cannot match the TTL or the hop limit",
	[VERBS_FEATURE_FRAGMENTS] = "a verbs rule cannot tell fragments from other packets",
	[VERBS_FEATURE_TCP_FLAGS] = "a verbs rule cannot match TCP's flags",
	[VERBS_FEATURE_ICMP_FIELDS] = "a verbs rule matches ICMP, but none of its fields",
	[VERBS_FEATURE_SPI] = "a verbs rule matches ESP, but not its SPI",
	[VERBS_FEATURE_REGISTERS] = "verbs rules have no registers for mark, meta and tag",
	[VERBS_FEATURE_VXLAN_PORTS] = "verbs rules know VXLAN only on UDP port 4789",
	[VERBS_FEATURE_TUNNEL_FIELDS] =
		("of a tunnel's fields a verbs rule matches only VXLAN's VNI, GRE's protocol and a "
		 "key other than 0, and an MPLS label"),
	[VERBS_FEATURE_SHARED_RSS] = "verbs rules cannot share an RSS action",
	[VERBS_FEATURE_KERNEL] = "a verbs rule cannot hand frames to the kernel",
	[VERBS_FEATURE_COPY] = "a verbs rule cannot copy one field to another",
	[VERBS_FEATURE_POP] = "a verbs rule cannot pop a tag",
	[VERBS_FEATURE_SECOND_POP] = "a verbs rule cannot pop a tag",
	[VERBS_FEATURE_PUSH] = "a verbs rule cannot push a tag",
	[VERBS_FEATURE_SECOND_PUSH] = "a verbs rule cannot push a tag",
	[VERBS_FEATURE_REFORMAT_THEN_TABLE] = "verbs rules have only group 0",
};

bool
verbs_ibv_can_express(uint64_t features)
{
	for (unsigned int i = 0; i < VERBS_FLOW_FEATURES; i++) {
		if (inexpressible[i] != NULL && (features & VERBS_FEATURE_BIT(i)) != 0)
			return false;
	}
	return true;
}

static void
guess_tunnels(const struct verbs_port *port, const char **lacks)
{
	static const char unknown[] = "only DevX tells whether the device looks into this tunnel";
	static const char no_mpls[] =
		"the firmware does not parse MPLS; set FLEX_PARSER_PROFILE_ENABLE=1 with mlxconfig";
	struct mlx5dv_context device = {.comp_mask = MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS};
	const struct verbs_caps *caps = &port->shared->caps;

	if (!caps->tunnels || caps->rss_types == 0 ||
	    mlx5dv_query_device(port->device->context, &device) != 0)
		lacks[VERBS_FEATURE_TUNNELS] = "this device does not look into tunnels";
	if ((device.tunnel_offloads_caps & MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_GENEVE) == 0)
		lacks[VERBS_FEATURE_GENEVE] = "the firmware does not parse Geneve; set "
					      "FLEX_PARSER_PROFILE_ENABLE=0 or 1 with mlxconfig";
	if ((device.tunnel_offloads_caps &
	     MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_CW_MPLS_OVER_GRE) == 0)
		lacks[VERBS_FEATURE_MPLS_OVER_GRE] = no_mpls;
	if ((device.tunnel_offloads_caps &
	     MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_CW_MPLS_OVER_UDP) == 0)
		lacks[VERBS_FEATURE_MPLS_OVER_UDP] = no_mpls;
	lacks[VERBS_FEATURE_MPLS] = lacks[VERBS_FEATURE_MPLS_OVER_UDP];
	lacks[VERBS_FEATURE_VXLAN_GPE] = unknown;
	lacks[VERBS_FEATURE_GTP] = unknown;
	lacks[VERBS_FEATURE_IP_IN_IP] = unknown;
}

/* Without DevX a ConnectX does not say which edits it makes, and each rule's are tried. */
static void
guess(const struct verbs_port *port, enum verbs_flow_direction direction,
      struct verbs_flow_abilities *abilities)
{
	static const char no_edits[] = "only a ConnectX edits frames";
	const bool connectx = mlx5dv_is_supported(port->device->context->device);
	const char **lacks = abilities->lacks;

	*abilities = (struct verbs_flow_abilities){
		.max_rewrites = USUAL_REWRITES,
		.max_encap_header = USUAL_ENCAP_HEADER,
	};
	guess_tunnels(port, lacks);
	if (direction == VERBS_FLOW_EGRESS) {
		lacks[VERBS_FEATURE_DECAP_L2] = "only an ingress rule can decapsulate";
		lacks[VERBS_FEATURE_DECAP_L3] = lacks[VERBS_FEATURE_DECAP_L2];
		if (!connectx)
			lacks[VERBS_FEATURE_DIRECTION] = "this device has only ingress rules";
		return;
	}
	lacks[VERBS_FEATURE_ENCAP_L2] = "only an egress rule can encapsulate";
	lacks[VERBS_FEATURE_ENCAP_L3] = lacks[VERBS_FEATURE_ENCAP_L2];
	if (!connectx) {
		lacks[VERBS_FEATURE_REWRITE] = no_edits;
		lacks[VERBS_FEATURE_DECAP_L2] = no_edits;
		lacks[VERBS_FEATURE_DECAP_L3] = no_edits;
	}
}

static void
narrow(const struct verbs_port *port, enum verbs_flow_direction direction,
       struct verbs_flow_abilities *abilities)
{
	static const char switchdev[] =
		"in switchdev mode the kernel neither takes egress rules nor decapsulates";

	for (unsigned int i = 0; i < VERBS_FLOW_FEATURES; i++) {
		if (inexpressible[i] != NULL)
			abilities->lacks[i] = inexpressible[i];
	}
	abilities->last_group = 0;
	abilities->last_priority = VERBS_FLOW_PRIORITIES - 1;
	if (!port->shared->location.switchdev)
		return;
	abilities->lacks[VERBS_FEATURE_DECAP_L2] = switchdev;
	abilities->lacks[VERBS_FEATURE_DECAP_L3] = switchdev;
	if (direction == VERBS_FLOW_EGRESS)
		abilities->lacks[VERBS_FEATURE_DIRECTION] = switchdev;
}

void
verbs_ibv_find_abilities(const struct verbs_port *port, const struct verbs_engine_abilities *devx,
			 struct verbs_engine_abilities *abilities)
{
	for (unsigned int direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++) {
		struct verbs_flow_abilities *found = &abilities->in_group_0[direction];

		if (devx != NULL)
			*found = devx->in_group_0[direction];
		else
			guess(port, direction, found);
		narrow(port, direction, found);
		abilities->elsewhere[direction] = *found;
	}
}
