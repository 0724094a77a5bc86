/* SPDX-License-Identifier: BSD-3-Clause */

/* The items for tunnels' own headers. IP in IP has none, and header_items.c sees to it. */

#include <netinet/in.h>

#include <rte_geneve.h>
#include <rte_gtp.h>

#include "flow/parse/item.h"

#define MPLS_OVER_UDP_PORT 6635
#define GRE_FLAGS (VERBS_GRE_CHECKSUM | VERBS_GRE_KEY | VERBS_GRE_SEQUENCE)

/* A tunnel that the device knows by its UDP port. */
struct udp_tunnel {
	enum verbs_flow_tunnel kind;
	uint32_t type;
	enum verbs_flow_feature feature;
	uint16_t port;
	const char *wrong_port;
};

static const struct udp_tunnel udp_tunnels[] = {
	[VERBS_VXLAN] =
		{
			.kind = VERBS_VXLAN,
			.type = RTE_PTYPE_TUNNEL_VXLAN,
			.feature = VERBS_FEATURE_TUNNELS,
			.port = RTE_VXLAN_DEFAULT_PORT,
			.wrong_port = "VXLAN is on UDP port 4789, or on one port that the udp item "
				      "names in full and that is no other tunnel's",
		},
	[VERBS_VXLAN_GPE] =
		{
			.kind = VERBS_VXLAN_GPE,
			.type = RTE_PTYPE_TUNNEL_VXLAN_GPE,
			.feature = VERBS_FEATURE_VXLAN_GPE,
			.port = RTE_VXLAN_GPE_DEFAULT_PORT,
			.wrong_port = "the device knows VXLAN-GPE only on UDP port 4790",
		},
	[VERBS_GENEVE] =
		{
			.kind = VERBS_GENEVE,
			.type = RTE_PTYPE_TUNNEL_GENEVE,
			.feature = VERBS_FEATURE_GENEVE,
			.port = RTE_GENEVE_DEFAULT_PORT,
			.wrong_port = "the device knows Geneve only on UDP port 6081",
		},
	[VERBS_GTP] =
		{
			.kind = VERBS_GTP,
			.type = RTE_PTYPE_TUNNEL_GTPU,
			.feature = VERBS_FEATURE_GTP,
			.port = RTE_GTPU_UDP_PORT,
			.wrong_port = "the device knows GTP only on UDP port 2152",
		},
	[VERBS_MPLS_OVER_UDP] =
		{
			.kind = VERBS_MPLS_OVER_UDP,
			.type = RTE_PTYPE_TUNNEL_MPLS_IN_UDP,
			.feature = VERBS_FEATURE_MPLS_OVER_UDP,
			.port = MPLS_OVER_UDP_PORT,
			.wrong_port = "the device knows MPLS over UDP only on port 6635",
		},
};

static uint32_t
read_24_bits(const uint8_t bytes[3])
{
	return (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
}

/* To the device, a match on a tunnel's fields alone would be one on any UDP packet. */
static int
enter_udp_tunnel(struct verbs_pattern *pattern, const struct udp_tunnel *tunnel, uint16_t port)
{
	struct verbs_flow_layer *layer = pattern->layer;
	int ret;

	if ((htons(port) & layer->mask.dst_port) != layer->value.dst_port)
		return verbs_pattern_refuse(pattern, tunnel->wrong_port);
	layer->value.dst_port = htons(port);
	layer->mask.dst_port = UINT16_MAX;
	ret = verbs_pattern_enter_tunnel(pattern, tunnel->kind, tunnel->type);
	if (ret != 0)
		return ret;
	return verbs_parser_need(pattern->parser, tunnel->feature);
}

/* For those whose fields are in the match already, and that verbs rules have no spec for. */
static int
enter_with_fields(struct verbs_pattern *pattern, enum verbs_flow_tunnel kind)
{
	const struct verbs_tunnel_fields *mask = &pattern->match->tunnel_mask;
	const int ret = enter_udp_tunnel(pattern, &udp_tunnels[kind], udp_tunnels[kind].port);

	if (ret != 0)
		return ret;
	return verbs_pattern_need_if(pattern, (mask->id | mask->protocol | mask->flags) != 0,
				     VERBS_FEATURE_TUNNEL_FIELDS);
}

static bool
names_a_free_port(const struct verbs_flow_layer *layer)
{
	for (size_t i = 0; i < RTE_DIM(udp_tunnels); i++) {
		if (layer->value.dst_port == htons(udp_tunnels[i].port))
			return false;
	}
	return layer->mask.dst_port == UINT16_MAX;
}

static int
parse_vxlan(struct verbs_pattern *pattern)
{
	const bool own_port = names_a_free_port(pattern->layer);
	const uint16_t port =
		own_port ? ntohs(pattern->layer->value.dst_port) : RTE_VXLAN_DEFAULT_PORT;
	const int ret = enter_udp_tunnel(pattern, &udp_tunnels[VERBS_VXLAN], port);

	if (ret != 0)
		return ret;
	pattern->match->tunnel_value.id = read_24_bits(pattern->value.vxlan.vni);
	pattern->match->tunnel_mask.id = read_24_bits(pattern->mask.vxlan.vni);
	return verbs_pattern_need_if(pattern, own_port, VERBS_FEATURE_VXLAN_PORTS);
}

static void
copy_gpe(struct verbs_tunnel_fields *to, const struct rte_flow_item_vxlan_gpe *from)
{
	to->id = read_24_bits(from->vni);
	to->protocol = from->protocol;
	to->flags = from->flags;
}

static int
parse_gpe(struct verbs_pattern *pattern)
{
	copy_gpe(&pattern->match->tunnel_value, &pattern->value.gpe);
	copy_gpe(&pattern->match->tunnel_mask, &pattern->mask.gpe);
	return enter_with_fields(pattern, VERBS_VXLAN_GPE);
}

static void
copy_geneve(struct verbs_tunnel_fields *to, const struct rte_flow_item_geneve *from)
{
	to->id = read_24_bits(from->vni);
	to->protocol = ntohs(from->protocol);
	to->flags = ntohs(from->ver_opt_len_o_c_rsvd0);
}

static int
parse_geneve(struct verbs_pattern *pattern)
{
	copy_geneve(&pattern->match->tunnel_value, &pattern->value.geneve);
	copy_geneve(&pattern->match->tunnel_mask, &pattern->mask.geneve);
	return enter_with_fields(pattern, VERBS_GENEVE);
}

static void
copy_gtp(struct verbs_tunnel_fields *to, const struct rte_flow_item_gtp *from)
{
	to->id = ntohl(from->teid);
	to->protocol = from->msg_type;
	to->flags = from->v_pt_rsv_flags;
}

static int
parse_gtp(struct verbs_pattern *pattern)
{
	copy_gtp(&pattern->match->tunnel_value, &pattern->value.gtp);
	copy_gtp(&pattern->match->tunnel_mask, &pattern->mask.gtp);
	return enter_with_fields(pattern, VERBS_GTP);
}

static int
enter_gre(struct verbs_pattern *pattern, uint32_t type)
{
	int ret = verbs_pattern_narrow_protocol(pattern, IPPROTO_GRE);

	if (ret != 0)
		return ret;
	ret = verbs_pattern_enter_tunnel(pattern, VERBS_GRE, type);
	if (ret != 0)
		return ret;
	return verbs_pattern_need_if(pattern, pattern->match->tunnel_mask.flags != 0,
				     VERBS_FEATURE_TUNNEL_FIELDS);
}

static int
parse_gre(struct verbs_pattern *pattern)
{
	struct verbs_flow_match *match = pattern->match;
	int ret;

	match->tunnel_value.protocol = ntohs(pattern->value.gre.protocol);
	match->tunnel_value.flags = ntohs(pattern->value.gre.c_rsvd0_ver);
	match->tunnel_mask.protocol = ntohs(pattern->mask.gre.protocol);
	match->tunnel_mask.flags = ntohs(pattern->mask.gre.c_rsvd0_ver);
	ret = enter_gre(pattern, RTE_PTYPE_TUNNEL_GRE);
	pattern->position = VERBS_AFTER_GRE;
	return ret;
}

static int
parse_gre_key(struct verbs_pattern *pattern)
{
	struct verbs_flow_match *match = pattern->match;

	if ((match->tunnel_mask.flags & ~match->tunnel_value.flags & VERBS_GRE_KEY) != 0)
		return verbs_pattern_refuse(pattern, "the gre item says that there is no key");
	match->tunnel_value.flags |= VERBS_GRE_KEY;
	match->tunnel_mask.flags |= VERBS_GRE_KEY;
	match->tunnel_value.id = ntohl(pattern->value.gre_key);
	match->tunnel_mask.id = ntohl(pattern->mask.gre_key);
	pattern->position = VERBS_AFTER_GRE_KEY;
	/* A key that is not 0 must be there, so only 0 has to be told from none by the flag. */
	return verbs_pattern_need_if(pattern, match->tunnel_value.id == 0,
				     VERBS_FEATURE_TUNNEL_FIELDS);
}

static uint32_t
nvgre_key(const struct rte_flow_item_nvgre *item)
{
	return read_24_bits(item->tni) << 8 | item->flow_id;
}

static int
parse_nvgre(struct verbs_pattern *pattern)
{
	const struct rte_flow_item_nvgre *value = &pattern->value.nvgre;
	const struct rte_flow_item_nvgre *mask = &pattern->mask.nvgre;

	if ((RTE_BE16(VERBS_GRE_KEY) & mask->c_k_s_rsvd0_ver) != value->c_k_s_rsvd0_ver ||
	    (RTE_BE16(RTE_ETHER_TYPE_TEB) & mask->protocol) != value->protocol)
		return verbs_pattern_refuse(pattern, "NVGRE has flags 0x2000 and protocol 0x6558");
	pattern->match->tunnel_value = (struct verbs_tunnel_fields){
		.id = nvgre_key(value),
		.protocol = RTE_ETHER_TYPE_TEB,
		.flags = VERBS_GRE_KEY,
	};
	pattern->match->tunnel_mask = (struct verbs_tunnel_fields){
		.id = nvgre_key(mask),
		.protocol = UINT16_MAX,
		.flags = GRE_FLAGS,
	};
	return enter_gre(pattern, RTE_PTYPE_TUNNEL_NVGRE);
}

static uint32_t
mpls_word(const struct rte_flow_item_mpls *item)
{
	return read_24_bits(item->label_tc_s) << 8 | item->ttl;
}

static int
parse_mpls_over_ethernet(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const rte_be16_t type = RTE_BE16(RTE_ETHER_TYPE_MPLS);

	if (pattern->match->tunnel != VERBS_NO_TUNNEL)
		return verbs_pattern_refuse(pattern, "a label inside a tunnel cannot be matched");
	if ((type & layer->mask.ether_type) != layer->value.ether_type)
		return verbs_pattern_refuse(pattern, "an earlier item names another EtherType");
	layer->value.ether_type = type;
	layer->mask.ether_type = UINT16_MAX;
	layer->value.mpls = htonl(mpls_word(&pattern->value.mpls));
	layer->mask.mpls = htonl(mpls_word(&pattern->mask.mpls));
	pattern->position = VERBS_AT_END;
	return verbs_pattern_need_if(pattern, layer->mask.mpls != 0, VERBS_FEATURE_MPLS);
}

static int
parse_mpls(struct verbs_pattern *pattern)
{
	struct verbs_flow_match *match = pattern->match;

	if ((pattern->position & VERBS_AFTER_L2) != 0)
		return parse_mpls_over_ethernet(pattern);
	match->tunnel_value.mpls = mpls_word(&pattern->value.mpls);
	match->tunnel_mask.mpls = mpls_word(&pattern->mask.mpls);
	if (pattern->position == VERBS_AFTER_UDP)
		return enter_udp_tunnel(pattern, &udp_tunnels[VERBS_MPLS_OVER_UDP],
					MPLS_OVER_UDP_PORT);

	if ((RTE_ETHER_TYPE_MPLS & match->tunnel_mask.protocol) != match->tunnel_value.protocol)
		return verbs_pattern_refuse(pattern, "the gre item names another protocol");
	match->tunnel_value.protocol = RTE_ETHER_TYPE_MPLS;
	match->tunnel_mask.protocol = UINT16_MAX;
	pattern->parser->rule->actions.tunnel_type = RTE_PTYPE_TUNNEL_MPLS_IN_GRE;
	pattern->position = VERBS_AT_START;
	return verbs_parser_need(pattern->parser, VERBS_FEATURE_MPLS_OVER_GRE);
}

static uint8_t
gpe_protocol_of(uint16_t ether_type)
{
	if (ether_type == RTE_ETHER_TYPE_TEB)
		return RTE_VXLAN_GPE_TYPE_ETH;
	return ether_type == RTE_ETHER_TYPE_IPV4 ? RTE_VXLAN_GPE_TYPE_IPV4
						 : RTE_VXLAN_GPE_TYPE_IPV6;
}

/* As in net_mlx5, a protocol that the tunnel's item names stands. */
int
verbs_pattern_name_payload(struct verbs_pattern *pattern, uint16_t ether_type)
{
	struct verbs_flow_match *match = pattern->match;
	const bool gpe = match->tunnel == VERBS_VXLAN_GPE;

	if ((pattern->position & VERBS_BEFORE_L2) == 0 || match->tunnel_mask.protocol != 0 ||
	    (match->tunnel != VERBS_GRE && match->tunnel != VERBS_GENEVE && !gpe))
		return 0;
	match->tunnel_value.protocol = gpe ? gpe_protocol_of(ether_type) : ether_type;
	match->tunnel_mask.protocol = gpe ? UINT8_MAX : UINT16_MAX;
	return verbs_pattern_need_if(pattern, match->tunnel != VERBS_GRE,
				     VERBS_FEATURE_TUNNEL_FIELDS);
}

const struct verbs_item_kind verbs_tunnel_items[] = {
	{
		.type = RTE_FLOW_ITEM_TYPE_VXLAN,
		.size = sizeof(struct rte_flow_item_vxlan),
		.default_mask = &rte_flow_item_vxlan_mask,
		.supported.vxlan.hdr.vx_vni = RTE_BE32(0xffffff00),
		.refusal = "only the VNI can be matched",
		.follows = VERBS_AFTER_UDP,
		.misplaced = "this item cannot be here; vxlan follows udp",
		.parse = parse_vxlan,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_VXLAN_GPE,
		.size = sizeof(struct rte_flow_item_vxlan_gpe),
		.default_mask = &rte_flow_item_vxlan_gpe_mask,
		.supported.gpe = {.flags = UINT8_MAX,
				  .protocol = UINT8_MAX,
				  .vni[0 ... 2] = UINT8_MAX},
		.refusal = "only the VNI, the protocol and the flags can be matched",
		.follows = VERBS_AFTER_UDP,
		.misplaced = "this item cannot be here; vxlan_gpe follows udp",
		.parse = parse_gpe,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_GENEVE,
		.size = sizeof(struct rte_flow_item_geneve),
		.default_mask = &rte_flow_item_geneve_mask,
		.supported.geneve = {.ver_opt_len_o_c_rsvd0 =
					     RTE_BE16(VERBS_GENEVE_OPTION_WORDS | VERBS_GENEVE_OAM),
				     .protocol = UINT16_MAX,
				     .vni[0 ... 2] = UINT8_MAX},
		.refusal = "only the VNI, the protocol, the options' length and the OAM bit can be "
			   "matched",
		.follows = VERBS_AFTER_UDP,
		.misplaced = "this item cannot be here; geneve follows udp",
		.parse = parse_geneve,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_GTP,
		.size = sizeof(struct rte_flow_item_gtp),
		.default_mask = &rte_flow_item_gtp_mask,
		.supported.gtp = {.v_pt_rsv_flags = 0x07,
				  .msg_type = UINT8_MAX,
				  .teid = UINT32_MAX},
		.refusal =
			"only the TEID, the message type and the flags E, S and PN can be matched",
		.follows = VERBS_AFTER_UDP,
		.misplaced = "this item cannot be here; gtp follows udp",
		.parse = parse_gtp,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_GRE,
		.size = sizeof(struct rte_flow_item_gre),
		.default_mask = &rte_flow_item_gre_mask,
		.supported.gre = {.c_rsvd0_ver = RTE_BE16(GRE_FLAGS), .protocol = UINT16_MAX},
		.refusal = "only the protocol and the flags C, K and S can be matched",
		.follows = VERBS_AFTER_IP,
		.misplaced = "this item cannot be here; gre follows ipv4 or ipv6",
		.parse = parse_gre,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_GRE_KEY,
		.size = sizeof(rte_be32_t),
		.default_mask = &(const rte_be32_t){UINT32_MAX},
		.supported.gre_key = UINT32_MAX,
		.follows = VERBS_AFTER_GRE,
		.misplaced = "this item cannot be here; gre_key follows gre",
		.parse = parse_gre_key,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_NVGRE,
		.size = sizeof(struct rte_flow_item_nvgre),
		.default_mask = &rte_flow_item_nvgre_mask,
		.supported.nvgre = {.c_k_s_rsvd0_ver = UINT16_MAX,
				    .protocol = UINT16_MAX,
				    .tni[0 ... 2] = UINT8_MAX,
				    .flow_id = UINT8_MAX},
		.follows = VERBS_AFTER_IP,
		.misplaced = "this item cannot be here; nvgre follows ipv4 or ipv6",
		.parse = parse_nvgre,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_MPLS,
		.size = sizeof(struct rte_flow_item_mpls),
		.default_mask = &rte_flow_item_mpls_mask,
		.supported.mpls = {.label_tc_s[0 ... 2] = UINT8_MAX, .ttl = UINT8_MAX},
		.follows = VERBS_AFTER_L2 | VERBS_AFTER_UDP | VERBS_AFTER_GRE | VERBS_AFTER_GRE_KEY,
		.misplaced =
			"this item cannot be here; one mpls item follows eth, vlan, udp or gre",
		.parse = parse_mpls,
	},
	{.type = RTE_FLOW_ITEM_TYPE_END},
};
