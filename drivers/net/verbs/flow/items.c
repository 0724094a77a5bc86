/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's items. Each has a row in item_kinds[], and two functions that the row names. */

#include <netinet/in.h>

#include "flow/parse.h"

/* Where the items so far have led. Each item may follow only some of these. */
enum position {
	AT_START = 1 << 0,
	AFTER_ETH = 1 << 1,
	AFTER_VLAN = 1 << 2,
	AFTER_IP = 1 << 3,
	AFTER_UDP = 1 << 4,
	AFTER_TCP = 1 << 5,
};

union item {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_tcp tcp;
	struct rte_flow_item_udp udp;
	struct rte_flow_item_vxlan vxlan;
	struct rte_flow_item_gre gre;
};

struct parser {
	struct verbs_flow_match *match;
	struct verbs_flow_layer *layer;
	bool tunnels; /* they can be matched */
	enum position position;
	const struct rte_flow_item *item;
	union item value; /* the item's, with no bit outside its mask */
	union item mask;
	const struct rte_flow_item *wants_tag; /* an eth item that says a tag follows */
	bool has_ether_type;		       /* the latest eth item names one */
};

struct item_kind {
	enum rte_flow_item_type type;
	size_t size;
	const void *default_mask;
	union item supported; /* the bits that a mask may have */
	const char *refusal;  /* of any other bit */
	unsigned int follows; /* enum position */
	enum position leads_to;
	/* Takes the item's value, or its mask. */
	void (*copy)(struct verbs_flow_fields *to, const union item *from);
	/* Once both are in the layer: completes it, and returns why it cannot be had, or NULL. */
	const char *(*finish)(struct parser *parser, struct verbs_flow_layer *layer);
};

static bool
has_type(const struct verbs_flow_layer *layer, uint16_t type)
{
	return layer->mask.ether_type == UINT16_MAX && layer->value.ether_type == htons(type);
}

static void
copy_eth(struct verbs_flow_fields *to, const union item *from)
{
	to->dst_mac = from->eth.hdr.dst_addr;
	to->src_mac = from->eth.hdr.src_addr;
	to->ether_type = from->eth.hdr.ether_type;
}

static const char *
finish_eth(struct parser *parser, struct verbs_flow_layer *layer)
{
	if (parser->mask.eth.has_vlan && !parser->value.eth.has_vlan)
		return "a rule can require a VLAN tag, but not its absence";
	if (has_type(layer, RTE_ETHER_TYPE_QINQ))
		return "only 802.1Q tags can be matched";
	if (parser->value.eth.has_vlan)
		parser->wants_tag = parser->item;
	/* To the device, the type is the one after the tag. */
	if (has_type(layer, RTE_ETHER_TYPE_VLAN)) {
		parser->wants_tag = parser->item;
		layer->value.ether_type = 0;
		layer->mask.ether_type = 0;
	}
	parser->has_ether_type = layer->mask.ether_type != 0;
	return NULL;
}

static void
copy_vlan(struct verbs_flow_fields *to, const union item *from)
{
	to->vlan_tci = from->vlan.hdr.vlan_tci;
	to->ether_type = from->vlan.hdr.eth_proto;
}

static const char *
finish_vlan(struct parser *parser, struct verbs_flow_layer *layer)
{
	parser->wants_tag = NULL;
	if (layer->mask.vlan_tci == 0)
		return "the device cannot match just any tag; give a VLAN ID or a priority";
	if (parser->has_ether_type && parser->position == AFTER_ETH)
		return "the eth item's type rules a tag out; put the type in the vlan item";
	if (has_type(layer, RTE_ETHER_TYPE_VLAN) || has_type(layer, RTE_ETHER_TYPE_QINQ))
		return "only one tag can be matched";
	return NULL;
}

static const char *
narrow_l3(struct verbs_flow_layer *layer, enum verbs_flow_l3 l3)
{
	if (!verbs_layer_narrow_l3(layer, l3))
		return "an earlier item names another EtherType";
	return NULL;
}

static void
copy_ipv4(struct verbs_flow_fields *to, const union item *from)
{
	memcpy(to->src_ip, &from->ipv4.hdr.src_addr, sizeof(rte_be32_t));
	memcpy(to->dst_ip, &from->ipv4.hdr.dst_addr, sizeof(rte_be32_t));
	to->protocol = from->ipv4.hdr.next_proto_id;
	to->traffic_class = from->ipv4.hdr.type_of_service;
}

static const char *
finish_ipv4(struct parser *parser __rte_unused, struct verbs_flow_layer *layer)
{
	return narrow_l3(layer, VERBS_IPV4);
}

static void
copy_ipv6(struct verbs_flow_fields *to, const union item *from)
{
	const uint32_t first_word = rte_be_to_cpu_32(from->ipv6.hdr.vtc_flow);

	memcpy(to->src_ip, &from->ipv6.hdr.src_addr, sizeof(to->src_ip));
	memcpy(to->dst_ip, &from->ipv6.hdr.dst_addr, sizeof(to->dst_ip));
	to->flow_label = rte_cpu_to_be_32(first_word & RTE_IPV6_HDR_FL_MASK);
	to->traffic_class = (first_word & RTE_IPV6_HDR_TC_MASK) >> RTE_IPV6_HDR_TC_SHIFT;
	to->protocol = from->ipv6.hdr.proto;
}

static const char *
finish_ipv6(struct parser *parser __rte_unused, struct verbs_flow_layer *layer)
{
	static const uint8_t extensions[] = {IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					     IPPROTO_ESP,     IPPROTO_AH,      IPPROTO_DSTOPTS};

	if (layer->mask.protocol == UINT8_MAX &&
	    memchr(extensions, layer->value.protocol, sizeof(extensions)) != NULL)
		return "the device sees only the protocol after the extension headers";
	return narrow_l3(layer, VERBS_IPV6);
}

/* The ports lie in the same place in both headers. */
static void
copy_ports(struct verbs_flow_fields *to, const union item *from)
{
	to->src_port = from->udp.hdr.src_port;
	to->dst_port = from->udp.hdr.dst_port;
}

static const char *
finish_ports(struct parser *parser, struct verbs_flow_layer *layer)
{
	const bool tcp = parser->item->type == RTE_FLOW_ITEM_TYPE_TCP;

	if (!verbs_layer_narrow_l4(layer, tcp ? VERBS_TCP : VERBS_UDP))
		return "the IP item names another protocol";
	return NULL;
}

/* The items that follow describe the inner headers. */
static const char *
enter_tunnel(struct parser *parser, enum verbs_flow_tunnel tunnel)
{
	if (!parser->tunnels)
		return "this device does not look into tunnels";
	if (parser->layer == &parser->match->inner)
		return "only one tunnel can be matched";
	parser->layer->tunnel = tunnel;
	parser->layer = &parser->match->inner;
	return NULL;
}

static void
copy_vxlan(struct verbs_flow_fields *to, const union item *from)
{
	to->vni = rte_cpu_to_be_32(rte_be_to_cpu_32(from->vxlan.hdr.vx_vni) >> 8);
}

static const char *
finish_vxlan(struct parser *parser, struct verbs_flow_layer *layer)
{
	const rte_be16_t port = RTE_BE16(RTE_VXLAN_DEFAULT_PORT);

	if ((port & layer->mask.dst_port) != layer->value.dst_port)
		return "the device knows VXLAN only on UDP port 4789";
	/* To the device, a match on the VNI alone is one on any UDP packet. */
	layer->value.dst_port = port;
	layer->mask.dst_port = UINT16_MAX;
	return enter_tunnel(parser, VERBS_VXLAN);
}

static void
copy_gre(struct verbs_flow_fields *to, const union item *from)
{
	to->gre_protocol = from->gre.protocol;
}

static const char *
finish_gre(struct parser *parser, struct verbs_flow_layer *layer)
{
	if (!verbs_layer_narrow_protocol(layer, IPPROTO_GRE))
		return "the IP item names another protocol";
	return enter_tunnel(parser, VERBS_GRE);
}

static const struct item_kind item_kinds[] = {
	{
		.type = RTE_FLOW_ITEM_TYPE_ETH,
		.size = sizeof(struct rte_flow_item_eth),
		.default_mask = &rte_flow_item_eth_mask,
		.supported.eth = {.hdr.dst_addr.addr_bytes[0 ... 5] = UINT8_MAX,
				  .hdr.src_addr.addr_bytes[0 ... 5] = UINT8_MAX,
				  .hdr.ether_type = UINT16_MAX,
				  .has_vlan = 1},
		.refusal = "only the addresses, the type and has_vlan can be matched",
		.follows = AT_START,
		.leads_to = AFTER_ETH,
		.copy = copy_eth,
		.finish = finish_eth,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_VLAN,
		.size = sizeof(struct rte_flow_item_vlan),
		.default_mask = &rte_flow_item_vlan_mask,
		.supported.vlan.hdr = {.vlan_tci = UINT16_MAX, .eth_proto = UINT16_MAX},
		.refusal = "only the TCI and the inner type can be matched",
		.follows = AT_START | AFTER_ETH,
		.leads_to = AFTER_VLAN,
		.copy = copy_vlan,
		.finish = finish_vlan,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_IPV4,
		.size = sizeof(struct rte_flow_item_ipv4),
		.default_mask = &rte_flow_item_ipv4_mask,
		.supported.ipv4.hdr = {.src_addr = UINT32_MAX,
				       .dst_addr = UINT32_MAX,
				       .next_proto_id = UINT8_MAX,
				       .type_of_service = UINT8_MAX},
		.refusal =
			"only the addresses, the protocol and the type of service can be matched",
		.follows = AT_START | AFTER_ETH | AFTER_VLAN,
		.leads_to = AFTER_IP,
		.copy = copy_ipv4,
		.finish = finish_ipv4,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_IPV6,
		.size = sizeof(struct rte_flow_item_ipv6),
		.default_mask = &rte_flow_item_ipv6_mask,
		.supported.ipv6.hdr = {.vtc_flow = RTE_BE32(0x0fffffff),
				       .proto = UINT8_MAX,
				       .VERBS_IPV6_BYTES(src_addr)[0 ... 15] = UINT8_MAX,
				       .VERBS_IPV6_BYTES(dst_addr)[0 ... 15] = UINT8_MAX},
		.refusal = "only the addresses, the next header, the traffic class and the flow "
			   "label can be matched",
		.follows = AT_START | AFTER_ETH | AFTER_VLAN,
		.leads_to = AFTER_IP,
		.copy = copy_ipv6,
		.finish = finish_ipv6,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_TCP,
		.size = sizeof(struct rte_flow_item_tcp),
		.default_mask = &rte_flow_item_tcp_mask,
		.supported.tcp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX},
		.refusal = "only the ports can be matched",
		.follows = AFTER_IP,
		.leads_to = AFTER_TCP,
		.copy = copy_ports,
		.finish = finish_ports,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_UDP,
		.size = sizeof(struct rte_flow_item_udp),
		.default_mask = &rte_flow_item_udp_mask,
		.supported.udp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX},
		.refusal = "only the ports can be matched",
		.follows = AFTER_IP,
		.leads_to = AFTER_UDP,
		.copy = copy_ports,
		.finish = finish_ports,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_VXLAN,
		.size = sizeof(struct rte_flow_item_vxlan),
		.default_mask = &rte_flow_item_vxlan_mask,
		.supported.vxlan.hdr.vx_vni = RTE_BE32(0xffffff00),
		.refusal = "only the VNI can be matched",
		.follows = AFTER_UDP,
		.leads_to = AT_START,
		.copy = copy_vxlan,
		.finish = finish_vxlan,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_GRE,
		.size = sizeof(struct rte_flow_item_gre),
		.default_mask = &rte_flow_item_gre_mask,
		.supported.gre.protocol = UINT16_MAX,
		.refusal = "only the protocol can be matched",
		.follows = AFTER_IP,
		.leads_to = AT_START,
		.copy = copy_gre,
		.finish = finish_gre,
	},
};

static const struct item_kind *
find_kind(enum rte_flow_item_type type)
{
	for (size_t i = 0; i < RTE_DIM(item_kinds); i++) {
		if (item_kinds[i].type == type)
			return &item_kinds[i];
	}
	return NULL;
}

static int
refuse(const struct rte_flow_item *item, const char *why, struct rte_flow_error *error)
{
	return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, item, why);
}

/* Reads the item's spec and mask into the parser. */
static int
read_spec(struct parser *parser, const struct item_kind *kind, struct rte_flow_error *error)
{
	const struct rte_flow_item *item = parser->item;
	const uint8_t *given_mask = item->mask != NULL ? item->mask : kind->default_mask;
	const uint8_t *supported = (const uint8_t *)&kind->supported;
	const uint8_t *spec = item->spec;
	const uint8_t *last = item->last;
	uint8_t *value = (uint8_t *)&parser->value;
	uint8_t *mask = (uint8_t *)&parser->mask;

	memset(value, 0, sizeof(parser->value));
	memset(mask, 0, sizeof(parser->mask));
	if (spec == NULL && (item->mask != NULL || last != NULL))
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM, item,
					  "a mask or a range needs a spec");
	if (spec == NULL)
		return 0;

	for (size_t i = 0; i < kind->size; i++) {
		mask[i] = given_mask[i];
		value[i] = spec[i] & mask[i];
		if ((mask[i] & ~supported[i]) != 0)
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
						  item, kind->refusal);
		if (last != NULL && (last[i] & mask[i]) != value[i])
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST,
						  item, "ranges cannot be matched; use masks");
	}
	return 0;
}

static int
parse_item(struct parser *parser, const struct rte_flow_item *item, struct rte_flow_error *error)
{
	const struct item_kind *kind = find_kind(item->type);
	const char *objection;
	int ret;

	if (kind == NULL)
		return refuse(item, "the items are eth, vlan, ipv4, ipv6, tcp, udp, vxlan and gre",
			      error);
	if ((kind->follows & parser->position) == 0)
		return refuse(item,
			      "this item cannot be here; the order is eth, vlan, ipv4 or ipv6, tcp "
			      "or udp, with vxlan after udp and gre after IP",
			      error);
	parser->item = item;
	ret = read_spec(parser, kind, error);
	if (ret != 0)
		return ret;

	kind->copy(&parser->layer->value, &parser->value);
	kind->copy(&parser->layer->mask, &parser->mask);
	objection = kind->finish(parser, parser->layer);
	if (objection != NULL)
		return refuse(item, objection, error);
	parser->position = kind->leads_to;
	return 0;
}

/* Says "IPv4" for its EtherType, "TCP" for its protocol number and so on, as the kernel does. */
static void
normalize(struct verbs_flow_layer *layer)
{
	if (has_type(layer, RTE_ETHER_TYPE_IPV4))
		verbs_layer_narrow_l3(layer, VERBS_IPV4);
	else if (has_type(layer, RTE_ETHER_TYPE_IPV6))
		verbs_layer_narrow_l3(layer, VERBS_IPV6);

	if (layer->mask.protocol != UINT8_MAX)
		return;
	if (layer->value.protocol == IPPROTO_TCP)
		verbs_layer_narrow_l4(layer, VERBS_TCP);
	else if (layer->value.protocol == IPPROTO_UDP)
		verbs_layer_narrow_l4(layer, VERBS_UDP);
}

int
verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			 struct verbs_flow_match *match, struct rte_flow_error *error)
{
	struct parser parser = {
		.match = match,
		.layer = &match->outer,
		.tunnels = caps->tunnels && caps->rss_types != 0,
		.position = AT_START,
	};
	const struct rte_flow_item *item;

	memset(match, 0, sizeof(*match));
	for (item = pattern; item->type != RTE_FLOW_ITEM_TYPE_END; item++) {
		int ret;

		if (item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		if (parser.wants_tag != NULL && item->type != RTE_FLOW_ITEM_TYPE_VLAN)
			break;
		ret = parse_item(&parser, item, error);
		if (ret != 0)
			return ret;
	}
	if (parser.wants_tag != NULL)
		return refuse(parser.wants_tag,
			      "the device cannot match just any tag; add a vlan item", error);
	normalize(&match->outer);
	normalize(&match->inner);
	return 0;
}
