/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's items, as far as the kernel's flow specs can say the same. */

#include "eth_link.h"

#define REFUSE(why) VERBS_FLOW_FAIL(ENOTSUP, ITEM, item, why)

/* What the items so far have come to; each item may follow only some. */
enum {
	START = 1,
	ETHERNET = 2,
	TAGGED = 4,
	NETWORK = 8,
	UDP = 16,
	TCP = 32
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
	struct verbs_match *match;
	struct verbs_layer *layer;
	bool tunnels;
	unsigned int depth;
	const struct rte_flow_item *item;
	const struct rte_flow_item *wants_tag; /* an eth item that says a tag follows */
	bool typed;			       /* the latest eth item names the EtherType */
	union item value, mask;		       /* the value has no bit outside the mask */
};

/* Takes an item's value, or its mask. */
static void
copy_fields(struct verbs_fields *to, enum rte_flow_item_type type, const union item *from)
{
	const uint32_t ipv6_word = rte_be_to_cpu_32(from->ipv6.hdr.vtc_flow);

	if (type == RTE_FLOW_ITEM_TYPE_ETH) {
		memcpy(&to->eth, &from->eth.hdr, sizeof(from->eth.hdr));
	} else if (type == RTE_FLOW_ITEM_TYPE_VLAN) {
		to->eth.vlan_tag = from->vlan.hdr.vlan_tci;
		to->eth.ether_type = from->vlan.hdr.eth_proto;
	} else if (type == RTE_FLOW_ITEM_TYPE_IPV4) {
		to->ipv4.src_ip = from->ipv4.hdr.src_addr;
		to->ipv4.dst_ip = from->ipv4.hdr.dst_addr;
		to->ipv4.proto = from->ipv4.hdr.next_proto_id;
		to->ipv4.tos = from->ipv4.hdr.type_of_service;
	} else if (type == RTE_FLOW_ITEM_TYPE_IPV6) {
		memcpy(to->ipv6.src_ip, &from->ipv6.hdr.src_addr, sizeof(to->ipv6.src_ip));
		memcpy(to->ipv6.dst_ip, &from->ipv6.hdr.dst_addr, sizeof(to->ipv6.dst_ip));
		to->ipv6.flow_label = rte_cpu_to_be_32(ipv6_word & RTE_IPV6_HDR_FL_MASK);
		to->ipv6.traffic_class =
			(ipv6_word & RTE_IPV6_HDR_TC_MASK) >> RTE_IPV6_HDR_TC_SHIFT;
		to->ipv6.next_hdr = from->ipv6.hdr.proto;
	} else if (type == RTE_FLOW_ITEM_TYPE_VXLAN) {
		to->vxlan.tunnel_id =
			rte_cpu_to_be_32(rte_be_to_cpu_32(from->vxlan.hdr.vx_vni) >> 8);
	} else if (type == RTE_FLOW_ITEM_TYPE_GRE) {
		to->gre.protocol = from->gre.protocol;
	} else { /* the ports lie in the same place in both headers */
		to->ports.src_port = from->udp.hdr.src_port;
		to->ports.dst_port = from->udp.hdr.dst_port;
	}
}

static bool
has_type(const struct verbs_layer *layer, uint16_t type)
{
	return layer->mask.eth.ether_type == UINT16_MAX &&
	       layer->value.eth.ether_type == htons(type);
}

/* Once an item's fields are in the layer, these return why it cannot be had, or NULL. */
static const char *
judge_eth(struct parser *parser, struct verbs_layer *layer)
{
	if (parser->mask.eth.has_vlan && !parser->value.eth.has_vlan)
		return "a rule can require a VLAN tag, but not its absence";
	if (parser->value.eth.has_vlan || has_type(layer, RTE_ETHER_TYPE_VLAN))
		parser->wants_tag = parser->item;
	/* To the device, the type is the one after the tag. */
	if (has_type(layer, RTE_ETHER_TYPE_VLAN))
		layer->value.eth.ether_type = layer->mask.eth.ether_type = 0;
	parser->typed = layer->mask.eth.ether_type != 0;
	return has_type(layer, RTE_ETHER_TYPE_QINQ) ? "only 802.1Q tags can be matched" : NULL;
}

static const char *
judge_vlan(struct parser *parser, struct verbs_layer *layer)
{
	parser->wants_tag = NULL;
	if (layer->mask.eth.vlan_tag == 0)
		return "the device cannot match just any tag; give a VLAN ID or a priority";
	if (parser->typed && parser->depth == ETHERNET)
		return "the eth item's type rules a tag out; put the type in the vlan item";
	if (has_type(layer, RTE_ETHER_TYPE_VLAN) || has_type(layer, RTE_ETHER_TYPE_QINQ))
		return "only one tag can be matched";
	return NULL;
}

static const char *
judge_ip(struct parser *parser, struct verbs_layer *layer)
{
	static const uint8_t extensions[] = {IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					     IPPROTO_ESP,     IPPROTO_AH,      IPPROTO_DSTOPTS};
	uint8_t l3 = parser->item->type == RTE_FLOW_ITEM_TYPE_IPV4 ? VERBS_IPV4 : VERBS_IPV6;

	if (layer->mask.ipv6.next_hdr == UINT8_MAX &&
	    memchr(extensions, layer->value.ipv6.next_hdr, sizeof(extensions)) != NULL)
		return "the device sees only the protocol after the extension headers";
	return verbs_layer_narrow_l3(layer, l3) ? NULL : "an earlier item names another EtherType";
}

static const char *
judge_ports(struct parser *parser, struct verbs_layer *layer)
{
	uint8_t l4 = parser->item->type == RTE_FLOW_ITEM_TYPE_TCP ? VERBS_TCP : VERBS_UDP;

	return verbs_layer_narrow_l4(layer, l4) ? NULL : "the IP item names another protocol";
}

static const char *
judge_tunnel(struct parser *parser, struct verbs_layer *layer)
{
	const rte_be16_t port = RTE_BE16(RTE_VXLAN_DEFAULT_PORT);

	layer->tunnel = parser->item->type == RTE_FLOW_ITEM_TYPE_GRE ? VERBS_GRE : VERBS_VXLAN;
	if (layer->tunnel == VERBS_GRE && !verbs_layer_set_protocol(layer, IPPROTO_GRE, UINT8_MAX))
		return "the IP item names another protocol";
	if (layer->tunnel == VERBS_VXLAN) {
		if ((port & layer->mask.ports.dst_port) != layer->value.ports.dst_port)
			return "the device knows VXLAN only on UDP port 4789";
		/* The kernel's spec alone would match any UDP packet. */
		layer->value.ports.dst_port = port;
		layer->mask.ports.dst_port = UINT16_MAX;
	}
	if (!parser->tunnels)
		return "this device does not look into tunnels";
	parser->layer = &parser->match->inner;
	return layer == parser->layer ? "only one tunnel can be matched" : NULL;
}

static const struct item_kind {
	enum rte_flow_item_type type;
	size_t size;
	const void *default_mask;
	unsigned int follows, leads_to;
	const char *(*judge)(struct parser *parser, struct verbs_layer *layer);
	const char *refusal;
	union item supported;
} kinds[] = {
#define KIND(name, upper)                                                                          \
	RTE_FLOW_ITEM_TYPE_##upper, sizeof(struct rte_flow_item_##name),                           \
		&rte_flow_item_##name##_mask
#define ONLY(fields) "only " fields " can be matched"
	{KIND(eth, ETH), START, ETHERNET, judge_eth, ONLY("the addresses, the type and has_vlan"),
	 .supported.eth = {.hdr.dst_addr.addr_bytes[0 ... 5] = 0xff,
			   .hdr.src_addr.addr_bytes[0 ... 5] = 0xff,
			   .hdr.ether_type = UINT16_MAX,
			   .has_vlan = 1}},
	{KIND(vlan, VLAN), START | ETHERNET, TAGGED, judge_vlan, ONLY("the TCI and the inner type"),
	 .supported.vlan.hdr = {UINT16_MAX, UINT16_MAX}},
	{KIND(ipv4, IPV4), START | ETHERNET | TAGGED, NETWORK, judge_ip,
	 ONLY("the addresses, the protocol and the type of service"),
	 .supported.ipv4.hdr = {.src_addr = ~0U,
				.dst_addr = ~0U,
				.next_proto_id = 0xff,
				.type_of_service = 0xff}},
	{KIND(ipv6, IPV6), START | ETHERNET | TAGGED, NETWORK, judge_ip,
	 ONLY("the addresses, the next header, the traffic class and the flow label"),
	 .supported.ipv6.hdr = {.vtc_flow = RTE_BE32(0x0fffffff),
				.proto = 0xff,
				.VERBS_IPV6_BYTES(src_addr)[0 ... 15] = 0xff,
				.VERBS_IPV6_BYTES(dst_addr)[0 ... 15] = 0xff}},
	{KIND(tcp, TCP), NETWORK, TCP, judge_ports, ONLY("the ports"),
	 .supported.tcp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX}},
	{KIND(udp, UDP), NETWORK, UDP, judge_ports, ONLY("the ports"),
	 .supported.udp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX}},
	{KIND(vxlan, VXLAN), UDP, START, judge_tunnel, ONLY("the VNI"),
	 .supported.vxlan.hdr.vx_vni = RTE_BE32(0xffffff00)},
	{KIND(gre, GRE), NETWORK, START, judge_tunnel, ONLY("the protocol"),
	 .supported.gre.protocol = UINT16_MAX},
};

static int
read_item(struct parser *parser, const struct rte_flow_item *item, struct rte_flow_error *error)
{
	uint8_t *value = memset(&parser->value, 0, sizeof(parser->value));
	uint8_t *mask = memset(&parser->mask, 0, sizeof(parser->mask));
	const uint8_t *spec = item->spec, *last = item->last;
	const struct item_kind *kind = kinds;
	const char *objection;

	while (kind->type != item->type) {
		if (++kind == kinds + RTE_DIM(kinds))
			return REFUSE(
				"the items are eth, vlan, ipv4, ipv6, tcp, udp, vxlan and gre");
	}
	if ((kind->follows & parser->depth) == 0)
		return REFUSE("this item cannot be here; the order is eth, vlan, ipv4 or ipv6, tcp "
			      "or udp, with vxlan after udp and gre after IP");
	if (spec == NULL && (item->mask != NULL || last != NULL))
		return VERBS_FLOW_FAIL(EINVAL, ITEM, item, "a mask or a range needs a spec");
	for (size_t i = 0; spec != NULL && i < kind->size; i++) {
		mask[i] = ((const uint8_t *)(item->mask ?: kind->default_mask))[i];
		value[i] = spec[i] & mask[i];
		if ((mask[i] & ~((const uint8_t *)&kind->supported)[i]) != 0)
			return VERBS_FLOW_FAIL(ENOTSUP, ITEM_MASK, item, kind->refusal);
		if (last != NULL && (last[i] & mask[i]) != value[i])
			return VERBS_FLOW_FAIL(ENOTSUP, ITEM_LAST, item,
					       "ranges cannot be matched; use masks");
	}
	copy_fields(&parser->layer->value, item->type, &parser->value);
	copy_fields(&parser->layer->mask, item->type, &parser->mask);
	objection = kind->judge(parser, parser->layer);
	parser->depth = kind->leads_to;
	return objection != NULL ? REFUSE(objection) : 0;
}

/* Says "IPv4" for its EtherType, "TCP" for its protocol number and so on, as the kernel does. */
static void
normalize(struct verbs_layer *layer)
{
	if (layer->mask.eth.ether_type == UINT16_MAX && !verbs_layer_narrow_l3(layer, VERBS_IPV4))
		verbs_layer_narrow_l3(layer, VERBS_IPV6);
	if ((layer->mask.ipv4.proto | layer->mask.ipv6.next_hdr) == UINT8_MAX &&
	    !verbs_layer_narrow_l4(layer, VERBS_TCP))
		verbs_layer_narrow_l4(layer, VERBS_UDP);
}

int
verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			 struct verbs_match *match, struct rte_flow_error *error)
{
	struct parser parser = {match, &match->outer, caps->tunnels && caps->rss_types != 0, START,
				.item = pattern};
	int ret = 0;

	memset(match, 0, sizeof(*match));
	for (; ret == 0 && parser.item->type != RTE_FLOW_ITEM_TYPE_END; parser.item++) {
		if (parser.item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		if (parser.wants_tag != NULL && parser.item->type != RTE_FLOW_ITEM_TYPE_VLAN)
			break;
		ret = read_item(&parser, parser.item, error);
	}
	if (ret == 0 && parser.wants_tag != NULL)
		return VERBS_FLOW_FAIL(ENOTSUP, ITEM, parser.wants_tag,
				       "the device cannot match just any tag; add a vlan item");
	normalize(&match->outer);
	normalize(&match->inner);
	return ret;
}
