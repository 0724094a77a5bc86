/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's items, as far as the kernel's flow specs can say the same. */

#include <netinet/in.h>

#include <rte_vxlan.h>

#include "eth_flow_parse.h"

/* What the items so far have come to; each item may follow only some. */
enum depth {
	START = 1,
	ETHERNET = 2,
	TAGGED = 4,
	NETWORK = 8,
	UDP = 16,
	TCP = 32
};

struct parser {
	struct verbs_match *match;
	struct verbs_layer *layer;
	enum depth depth;
	const struct rte_flow_item *wants_tag; /* an eth item that says a tag follows */
	bool tunnels;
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

/* Returns why the item cannot be had, or NULL. The value has no bit outside the mask. */
typedef const char *item_reader(struct parser *parser, const struct rte_flow_item *item,
				const union item *value, const union item *mask);

static void
copy_eth(struct ibv_flow_eth_filter *to, const struct rte_ether_hdr *from)
{
	memcpy(to->dst_mac, &from->dst_addr, sizeof(to->dst_mac));
	memcpy(to->src_mac, &from->src_addr, sizeof(to->src_mac));
	to->ether_type = from->ether_type;
}

static bool
is_tag_type(rte_be16_t value, rte_be16_t mask)
{
	return mask == UINT16_MAX &&
	       (value == RTE_BE16(RTE_ETHER_TYPE_VLAN) || value == RTE_BE16(RTE_ETHER_TYPE_QINQ));
}

static const char *
read_eth(struct parser *parser, const struct rte_flow_item *item, const union item *value,
	 const union item *mask)
{
	struct verbs_layer *layer = parser->layer;

	if (mask->eth.has_vlan && !value->eth.has_vlan)
		return "a rule can require a VLAN tag, but not its absence";
	copy_eth(&layer->value.eth, &value->eth.hdr);
	copy_eth(&layer->mask.eth, &mask->eth.hdr);
	if (is_tag_type(value->eth.hdr.ether_type, mask->eth.hdr.ether_type)) {
		if (value->eth.hdr.ether_type != RTE_BE16(RTE_ETHER_TYPE_VLAN))
			return "only 802.1Q tags can be matched";
		/* To the device, the type is the one after the tag. */
		layer->value.eth.ether_type = 0;
		layer->mask.eth.ether_type = 0;
		parser->wants_tag = item;
	}
	if (value->eth.has_vlan)
		parser->wants_tag = item;
	return NULL;
}

static const char *
read_vlan(struct parser *parser, const struct rte_flow_item *item __rte_unused,
	  const union item *value, const union item *mask)
{
	struct verbs_layer *layer = parser->layer;

	if (mask->vlan.hdr.vlan_tci == 0)
		return "the device cannot match just any tag; give a VLAN ID or a priority";
	if (layer->mask.eth.ether_type != 0)
		return "the eth item's type rules a tag out; put the type in the vlan item";
	if (is_tag_type(value->vlan.hdr.eth_proto, mask->vlan.hdr.eth_proto))
		return "only one tag can be matched";
	layer->value.eth.vlan_tag = value->vlan.hdr.vlan_tci;
	layer->mask.eth.vlan_tag = mask->vlan.hdr.vlan_tci;
	layer->value.eth.ether_type = value->vlan.hdr.eth_proto;
	layer->mask.eth.ether_type = mask->vlan.hdr.eth_proto;
	parser->wants_tag = NULL;
	return NULL;
}

static const char *
enter_l3(struct parser *parser, uint8_t l3)
{
	return verbs_layer_narrow_l3(parser->layer, l3) ? NULL
							: "an earlier item names another EtherType";
}

static struct ibv_flow_ipv4_ext_filter
ipv4_filter(const struct rte_ipv4_hdr *header)
{
	return (struct ibv_flow_ipv4_ext_filter){
		.src_ip = header->src_addr,
		.dst_ip = header->dst_addr,
		.proto = header->next_proto_id,
		.tos = header->type_of_service,
	};
}

static const char *
read_ipv4(struct parser *parser, const struct rte_flow_item *item __rte_unused,
	  const union item *value, const union item *mask)
{
	parser->layer->value.ipv4 = ipv4_filter(&value->ipv4.hdr);
	parser->layer->mask.ipv4 = ipv4_filter(&mask->ipv4.hdr);
	return enter_l3(parser, VERBS_IPV4);
}

static void
copy_ipv6(struct ibv_flow_ipv6_filter *to, const struct rte_ipv6_hdr *from)
{
	uint32_t first_word = rte_be_to_cpu_32(from->vtc_flow);

	memcpy(to->src_ip, &from->src_addr, sizeof(to->src_ip));
	memcpy(to->dst_ip, &from->dst_addr, sizeof(to->dst_ip));
	to->flow_label = rte_cpu_to_be_32(first_word & RTE_IPV6_HDR_FL_MASK);
	to->traffic_class = (first_word & RTE_IPV6_HDR_TC_MASK) >> RTE_IPV6_HDR_TC_SHIFT;
	to->next_hdr = from->proto;
}

static const char *
read_ipv6(struct parser *parser, const struct rte_flow_item *item __rte_unused,
	  const union item *value, const union item *mask)
{
	static const uint8_t extensions[] = {IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					     IPPROTO_ESP,     IPPROTO_AH,      IPPROTO_DSTOPTS};

	if (mask->ipv6.hdr.proto == UINT8_MAX &&
	    memchr(extensions, value->ipv6.hdr.proto, sizeof(extensions)) != NULL)
		return "the device sees only the protocol after the extension headers";
	copy_ipv6(&parser->layer->value.ipv6, &value->ipv6.hdr);
	copy_ipv6(&parser->layer->mask.ipv6, &mask->ipv6.hdr);
	return enter_l3(parser, VERBS_IPV6);
}

/* The ports lie in the same place in both headers. */
static const char *
read_ports(struct parser *parser, const struct rte_flow_item *item, const union item *value,
	   const union item *mask)
{
	struct verbs_layer *layer = parser->layer;

	layer->value.ports.src_port = value->udp.hdr.src_port;
	layer->value.ports.dst_port = value->udp.hdr.dst_port;
	layer->mask.ports.src_port = mask->udp.hdr.src_port;
	layer->mask.ports.dst_port = mask->udp.hdr.dst_port;
	if (!verbs_layer_narrow_l4(layer,
				   item->type == RTE_FLOW_ITEM_TYPE_TCP ? VERBS_TCP : VERBS_UDP))
		return "the IP item names another protocol";
	return NULL;
}

static const char *
enter_tunnel(struct parser *parser, enum verbs_tunnel kind)
{
	if (!parser->tunnels)
		return "this device does not look into tunnels";
	if (parser->match->tunnel != VERBS_NO_TUNNEL)
		return "only one tunnel can be matched";
	parser->match->tunnel = kind;
	parser->layer = &parser->match->inner;
	return NULL;
}

static rte_be32_t
tunnel_id(const struct rte_flow_item_vxlan *vxlan)
{
	return rte_cpu_to_be_32(rte_be_to_cpu_32(vxlan->hdr.vx_vni) >> 8);
}

static const char *
read_vxlan(struct parser *parser, const struct rte_flow_item *item __rte_unused,
	   const union item *value, const union item *mask)
{
	const rte_be16_t port = RTE_BE16(RTE_VXLAN_DEFAULT_PORT);
	struct verbs_layer *outer = parser->layer;

	if ((port & outer->mask.ports.dst_port) != outer->value.ports.dst_port)
		return "the device knows VXLAN only on UDP port 4789";
	/* The kernel's spec alone would match any UDP packet. */
	outer->value.ports.dst_port = port;
	outer->mask.ports.dst_port = UINT16_MAX;
	parser->match->vxlan_value.tunnel_id = tunnel_id(&value->vxlan);
	parser->match->vxlan_mask.tunnel_id = tunnel_id(&mask->vxlan);
	return enter_tunnel(parser, VERBS_VXLAN);
}

static const char *
read_gre(struct parser *parser, const struct rte_flow_item *item __rte_unused,
	 const union item *value, const union item *mask)
{
	if (!verbs_layer_require_protocol(parser->layer, IPPROTO_GRE))
		return "the IP item names another protocol";
	parser->match->gre_value.protocol = value->gre.protocol;
	parser->match->gre_mask.protocol = mask->gre.protocol;
	return enter_tunnel(parser, VERBS_GRE);
}

#define ONES_6                                                                                     \
	{                                                                                          \
		0xff, 0xff, 0xff, 0xff, 0xff, 0xff                                                 \
	}

static const struct item_kind {
	enum rte_flow_item_type type;
	unsigned int follows;
	enum depth leads_to;
	item_reader *read;
	size_t size;
	const void *default_mask;
	const char *fields;
	union item supported;
} kinds[] = {
#define KIND(name, upper, follows, leads_to, read)                                                 \
	RTE_FLOW_ITEM_TYPE_##upper, follows, leads_to, read, sizeof(struct rte_flow_item_##name),  \
		&rte_flow_item_##name##_mask
	{KIND(eth, ETH, START, ETHERNET, read_eth),
	 "only the addresses, the type and has_vlan can be matched",
	 {.eth = {.hdr = {{ONES_6}, {ONES_6}, UINT16_MAX}, .has_vlan = 1}}},
	{KIND(vlan, VLAN, START | ETHERNET, TAGGED, read_vlan),
	 "only the TCI and the inner type can be matched",
	 {.vlan.hdr = {UINT16_MAX, UINT16_MAX}}},
	{KIND(ipv4, IPV4, START | ETHERNET | TAGGED, NETWORK, read_ipv4),
	 "only the addresses, the protocol and the type of service can be matched",
	 {.ipv4.hdr = {.src_addr = UINT32_MAX,
		       .dst_addr = UINT32_MAX,
		       .next_proto_id = UINT8_MAX,
		       .type_of_service = UINT8_MAX}}},
	{KIND(ipv6, IPV6, START | ETHERNET | TAGGED, NETWORK, read_ipv6),
	 "only the addresses, the next header, the traffic class and the flow label can be matched",
	 {.ipv6.hdr = {.vtc_flow = RTE_BE32(0x0fffffff),
		       .proto = UINT8_MAX,
		       .src_addr = VERBS_IPV6_ALL_ONES,
		       .dst_addr = VERBS_IPV6_ALL_ONES}}},
	{KIND(tcp, TCP, NETWORK, TCP, read_ports),
	 "only the ports can be matched",
	 {.tcp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX}}},
	{KIND(udp, UDP, NETWORK, UDP, read_ports),
	 "only the ports can be matched",
	 {.udp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX}}},
	{KIND(vxlan, VXLAN, UDP, START, read_vxlan),
	 "only the VNI can be matched",
	 {.vxlan.hdr.vx_vni = RTE_BE32(0xffffff00)}},
	{KIND(gre, GRE, NETWORK, START, read_gre),
	 "only the protocol can be matched",
	 {.gre.protocol = UINT16_MAX}},
};

static int
read_item(struct parser *parser, const struct item_kind *kind, const struct rte_flow_item *item,
	  struct rte_flow_error *error)
{
	const uint8_t *given_mask = item->mask != NULL ? item->mask : kind->default_mask;
	const uint8_t *supported = (const uint8_t *)&kind->supported;
	const uint8_t *spec = item->spec;
	const uint8_t *last = item->last;
	const char *objection;
	union item value;
	union item mask;

	if ((kind->follows & parser->depth) == 0)
		return rte_flow_error_set(
			error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, item,
			"this item cannot be here; the order is eth, vlan, ipv4 or "
			"ipv6, tcp or udp, with vxlan after udp and gre after IP");
	if (spec == NULL && (item->mask != NULL || last != NULL))
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM, item,
					  "a mask or a range needs a spec");
	memset(&value, 0, sizeof(value));
	memset(&mask, 0, sizeof(mask));
	for (size_t i = 0; spec != NULL && i < kind->size; i++) {
		if ((given_mask[i] & ~supported[i]) != 0)
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
						  item, kind->fields);
		if (last != NULL && ((last[i] ^ spec[i]) & given_mask[i]) != 0)
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST,
						  item, "ranges cannot be matched; use masks");
		((uint8_t *)&mask)[i] = given_mask[i];
		((uint8_t *)&value)[i] = spec[i] & given_mask[i];
	}
	objection = kind->read(parser, item, &value, &mask);
	if (objection != NULL)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, item,
					  objection);
	parser->depth = kind->leads_to;
	return 0;
}

int
verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			 struct verbs_match *match, struct rte_flow_error *error)
{
	struct parser parser = {match, &match->outer, START, NULL,
				caps->tunnels && caps->rss_types != 0};

	memset(match, 0, sizeof(*match));
	for (const struct rte_flow_item *item = pattern; item->type != RTE_FLOW_ITEM_TYPE_END;
	     item++) {
		const struct item_kind *kind = kinds;
		int ret;

		if (item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		if (parser.wants_tag != NULL && item->type != RTE_FLOW_ITEM_TYPE_VLAN)
			break;
		while (kind < kinds + RTE_DIM(kinds) && kind->type != item->type)
			kind++;
		if (kind == kinds + RTE_DIM(kinds))
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, item,
						  "the items are eth, vlan, ipv4, ipv6, tcp, udp, "
						  "vxlan and gre");
		ret = read_item(&parser, kind, item, error);
		if (ret != 0)
			return ret;
	}
	if (parser.wants_tag != NULL)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
					  parser.wants_tag,
					  "the device cannot match just any tag; add a vlan item");
	verbs_layer_normalize(&match->outer);
	verbs_layer_normalize(&match->inner);
	return 0;
}
