/* SPDX-License-Identifier: BSD-3-Clause */

/* The items for the headers that a frame has outside a tunnel, and again inside. */

#include <netinet/in.h>

#include "flow/parse/item.h"

#define IPV4_FRAGMENT_BITS RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)
#define IPV6_FRAGMENT_BITS RTE_BE16(RTE_IPV6_FRAG_USED_MASK)

/* The tag that the layer's EtherType announces, or 0. To the device the type is a later one. */
static uint8_t
take_tag_type(struct verbs_flow_layer *layer)
{
	uint8_t tag = 0;

	if (layer->mask.ether_type != UINT16_MAX)
		return 0;
	if (layer->value.ether_type == RTE_BE16(RTE_ETHER_TYPE_VLAN))
		tag = VERBS_FIRST_C_TAG;
	else if (layer->value.ether_type == RTE_BE16(RTE_ETHER_TYPE_QINQ))
		tag = VERBS_FIRST_S_TAG;
	if (tag != 0) {
		layer->value.ether_type = 0;
		layer->mask.ether_type = 0;
	}
	return tag;
}

static void
require_tag(struct verbs_flow_layer *layer, uint8_t tag)
{
	layer->value.vlan_tags |= tag;
	layer->mask.vlan_tags |= tag;
}

static bool
vlan_item_follows(const struct rte_flow_item *item)
{
	do
		item++;
	while (item->type == RTE_FLOW_ITEM_TYPE_VOID);
	return item->type == RTE_FLOW_ITEM_TYPE_VLAN;
}

static int
parse_eth(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const bool untagged = pattern->mask.eth.has_vlan && !pattern->value.eth.has_vlan;
	const int ret = verbs_pattern_name_payload(pattern, RTE_ETHER_TYPE_TEB);
	uint8_t tag;

	if (ret != 0)
		return ret;
	layer->value.dst_mac = pattern->value.eth.hdr.dst_addr;
	layer->value.src_mac = pattern->value.eth.hdr.src_addr;
	layer->value.ether_type = pattern->value.eth.hdr.ether_type;
	layer->mask.dst_mac = pattern->mask.eth.hdr.dst_addr;
	layer->mask.src_mac = pattern->mask.eth.hdr.src_addr;
	layer->mask.ether_type = pattern->mask.eth.hdr.ether_type;
	pattern->position = VERBS_AFTER_ETH;

	tag = take_tag_type(layer);
	pattern->first_tag_is_named = tag != 0;
	if (untagged && tag != 0)
		return verbs_pattern_refuse(pattern, "the type is a tag's, but has_vlan is 0");
	if (untagged)
		layer->mask.vlan_tags = VERBS_FIRST_TAG;
	else if (tag != 0)
		require_tag(layer, tag);
	else if (pattern->value.eth.has_vlan)
		require_tag(layer, VERBS_FIRST_C_TAG);

	/* Whether a TCI comes with an 802.1Q tag is for the vlan item to say. */
	if (layer->value.vlan_tags == VERBS_FIRST_C_TAG && vlan_item_follows(pattern->item))
		return 0;
	return verbs_pattern_need_if(pattern, layer->mask.vlan_tags != 0, VERBS_FEATURE_VLAN_KINDS);
}

/* As in net_mlx5, the first of two tags is of 802.1ad unless the eth item says otherwise. */
static int
require_second_tag(struct verbs_pattern *pattern, uint8_t first_kind)
{
	struct verbs_flow_layer *layer = pattern->layer;

	if (!pattern->first_tag_is_named) {
		layer->value.vlan_tags &= ~VERBS_FIRST_TAG;
		layer->mask.vlan_tags &= ~VERBS_FIRST_TAG;
		require_tag(layer, VERBS_FIRST_S_TAG);
	}
	require_tag(layer,
		    first_kind == VERBS_FIRST_S_TAG ? VERBS_SECOND_S_TAG : VERBS_SECOND_C_TAG);
	return verbs_parser_need(pattern->parser, VERBS_FEATURE_SECOND_VLAN);
}

static int
parse_first_vlan(struct verbs_pattern *pattern, uint8_t next_tag)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const bool is_last = pattern->mask.vlan.has_more_vlan && !pattern->value.vlan.has_more_vlan;
	const bool has_more = next_tag != 0 || pattern->value.vlan.has_more_vlan;
	int ret;

	if (layer->mask.vlan_tags != 0 && layer->value.vlan_tags == 0)
		return verbs_pattern_refuse(pattern, "the eth item says that there is no tag");
	if (is_last && has_more)
		return verbs_pattern_refuse(pattern, "the type is a tag's, but has_more_vlan is 0");
	layer->value.vlan_tci = pattern->value.vlan.hdr.vlan_tci;
	layer->mask.vlan_tci = pattern->mask.vlan.hdr.vlan_tci;
	if (layer->value.vlan_tags == 0)
		require_tag(layer, VERBS_FIRST_C_TAG);
	pattern->position = VERBS_AFTER_VLAN;

	ret = verbs_pattern_need_if(pattern, layer->mask.vlan_tci == 0, VERBS_FEATURE_VLAN_KINDS);
	if (ret != 0)
		return ret;
	if (has_more)
		return require_second_tag(pattern, next_tag);
	if (is_last)
		layer->mask.vlan_tags |= VERBS_SECOND_TAG;
	return verbs_pattern_need_if(pattern, is_last, VERBS_FEATURE_SECOND_VLAN);
}

static int
parse_second_vlan(struct verbs_pattern *pattern, uint8_t next_tag)
{
	struct verbs_flow_layer *layer = pattern->layer;

	if (next_tag != 0 || pattern->mask.vlan.has_more_vlan)
		return verbs_pattern_refuse(pattern, "the device sees no more than two tags");
	layer->value.second_vlan_tci = pattern->value.vlan.hdr.vlan_tci;
	layer->mask.second_vlan_tci = pattern->mask.vlan.hdr.vlan_tci;
	pattern->position = VERBS_AFTER_SECOND_VLAN;
	if ((layer->value.vlan_tags & VERBS_SECOND_TAG) != 0)
		return 0;
	if ((layer->mask.vlan_tags & VERBS_SECOND_TAG) != 0)
		return verbs_pattern_refuse(pattern,
					    "the first vlan item says that it is the last");
	return require_second_tag(pattern, VERBS_FIRST_C_TAG);
}

static int
parse_vlan(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const int ret = verbs_pattern_name_payload(pattern, RTE_ETHER_TYPE_TEB);

	if (ret != 0)
		return ret;
	if (layer->mask.ether_type != 0)
		return verbs_pattern_refuse(
			pattern, "the item before has a type that rules a tag out; put the type in "
				 "the last vlan item");
	layer->value.ether_type = pattern->value.vlan.hdr.eth_proto;
	layer->mask.ether_type = pattern->mask.vlan.hdr.eth_proto;
	if (pattern->position == VERBS_AFTER_VLAN)
		return parse_second_vlan(pattern, take_tag_type(layer));
	return parse_first_vlan(pattern, take_tag_type(layer));
}

static int
enter_ip_in_ip(struct verbs_pattern *pattern, enum verbs_flow_l3 l3)
{
	int ret;

	ret = verbs_pattern_narrow_protocol(pattern,
					    l3 == VERBS_IPV4 ? IPPROTO_IPIP : IPPROTO_IPV6);
	if (ret != 0)
		return ret;
	ret = verbs_pattern_enter_tunnel(pattern, VERBS_IP_IN_IP, RTE_PTYPE_TUNNEL_IP);
	if (ret != 0)
		return ret;
	return verbs_parser_need(pattern->parser, VERBS_FEATURE_IP_IN_IP);
}

static int
begin_ip(struct verbs_pattern *pattern, enum verbs_flow_l3 l3)
{
	const uint16_t type = l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6;
	int ret;

	if ((pattern->position & VERBS_AFTER_IP) != 0)
		ret = enter_ip_in_ip(pattern, l3);
	else
		ret = verbs_pattern_name_payload(pattern, type);
	if (ret != 0)
		return ret;
	if (!verbs_layer_narrow_l3(pattern->layer, l3))
		return verbs_pattern_refuse(pattern, "an earlier item names another EtherType");
	pattern->position = l3 == VERBS_IPV4 ? VERBS_AFTER_IPV4 : VERBS_AFTER_IPV6;
	return 0;
}

static int
end_ip(const struct verbs_pattern *pattern)
{
	const struct verbs_flow_fields *mask = &pattern->layer->mask;
	const int ret = verbs_pattern_need_if(pattern, mask->ttl != 0, VERBS_FEATURE_TTL);

	if (ret != 0)
		return ret;
	return verbs_pattern_need_if(pattern, mask->fragment != 0, VERBS_FEATURE_FRAGMENTS);
}

/* rte_flow says "any fragment" as the range from 1 to all the bits. Here that becomes all bits. */
static void
take_ipv4_range(struct verbs_pattern *pattern)
{
	struct rte_ipv4_hdr *value = &pattern->value.ipv4.hdr;

	pattern->any_fragment = value->fragment_offset == RTE_BE16(1) &&
				pattern->last.ipv4.hdr.fragment_offset == IPV4_FRAGMENT_BITS;
	if (pattern->any_fragment)
		value->fragment_offset = IPV4_FRAGMENT_BITS;
}

static void
copy_ipv4(struct verbs_flow_fields *to, const struct rte_ipv4_hdr *from)
{
	memcpy(to->src_ip, &from->src_addr, sizeof(rte_be32_t));
	memcpy(to->dst_ip, &from->dst_addr, sizeof(rte_be32_t));
	to->protocol = from->next_proto_id;
	to->traffic_class = from->type_of_service;
	to->ttl = from->time_to_live;
	to->fragment = from->fragment_offset != 0;
}

static int
parse_ipv4(struct verbs_pattern *pattern)
{
	const rte_be16_t offset_mask = pattern->mask.ipv4.hdr.fragment_offset;
	const bool whole =
		offset_mask == IPV4_FRAGMENT_BITS && pattern->value.ipv4.hdr.fragment_offset == 0;
	const int ret = begin_ip(pattern, VERBS_IPV4);

	if (ret != 0)
		return ret;
	if (offset_mask != 0 && !whole && !pattern->any_fragment)
		return verbs_pattern_refuse(
			pattern, "the device knows only whether a packet is a fragment; mask "
				 "fragment_offset with 0x3fff, and give 0, or 1 to 0x3fff");
	copy_ipv4(&pattern->layer->value, &pattern->value.ipv4.hdr);
	copy_ipv4(&pattern->layer->mask, &pattern->mask.ipv4.hdr);
	return end_ip(pattern);
}

static void
copy_ipv6(struct verbs_flow_fields *to, const struct rte_flow_item_ipv6 *from)
{
	const uint32_t first_word = rte_be_to_cpu_32(from->hdr.vtc_flow);

	memcpy(to->src_ip, &from->hdr.src_addr, sizeof(to->src_ip));
	memcpy(to->dst_ip, &from->hdr.dst_addr, sizeof(to->dst_ip));
	to->flow_label = rte_cpu_to_be_32(first_word & RTE_IPV6_HDR_FL_MASK);
	to->traffic_class = (first_word & RTE_IPV6_HDR_TC_MASK) >> RTE_IPV6_HDR_TC_SHIFT;
	to->protocol = from->hdr.proto;
	to->ttl = from->hdr.hop_limits;
	to->fragment = from->has_frag_ext;
}

static int
require_fragment(const struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;

	if (layer->mask.fragment != 0 && layer->value.fragment == 0)
		return verbs_pattern_refuse(pattern, "has_frag_ext says that it is no fragment");
	layer->value.fragment = 1;
	layer->mask.fragment = 1;
	return verbs_parser_need(pattern->parser, VERBS_FEATURE_FRAGMENTS);
}

static int
check_next_header(const struct verbs_pattern *pattern)
{
	static const uint8_t extensions[] = {IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					     IPPROTO_AH, IPPROTO_DSTOPTS};
	const struct verbs_flow_layer *layer = pattern->layer;

	if (layer->mask.protocol == UINT8_MAX &&
	    memchr(extensions, layer->value.protocol, sizeof(extensions)) != NULL)
		return verbs_pattern_refuse(
			pattern, "the device sees only the protocol after the extension headers");
	return 0;
}

static int
parse_ipv6(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer;
	int ret = begin_ip(pattern, VERBS_IPV6);

	if (ret != 0)
		return ret;
	layer = pattern->layer;
	copy_ipv6(&layer->value, &pattern->value.ipv6);
	copy_ipv6(&layer->mask, &pattern->mask.ipv6);
	if (layer->mask.protocol == UINT8_MAX && layer->value.protocol == IPPROTO_FRAGMENT) {
		layer->value.protocol = 0;
		layer->mask.protocol = 0;
		ret = require_fragment(pattern);
	} else {
		ret = check_next_header(pattern);
	}
	if (ret != 0)
		return ret;
	return end_ip(pattern);
}

static void
take_fragment_range(struct verbs_pattern *pattern)
{
	struct rte_ipv6_fragment_ext *value = &pattern->value.fragment.hdr;

	pattern->any_fragment = value->frag_data == RTE_BE16(1) &&
				pattern->last.fragment.hdr.frag_data == IPV6_FRAGMENT_BITS;
	if (pattern->any_fragment)
		value->frag_data = IPV6_FRAGMENT_BITS;
}

static int
parse_fragment_header(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	int ret;

	if (pattern->mask.fragment.hdr.frag_data != 0 && !pattern->any_fragment)
		return verbs_pattern_refuse(pattern,
					    "the device knows only that a packet is a fragment; "
					    "leave frag_data out, or give 1 to 0xfff9");
	if (layer->mask.protocol != 0)
		return verbs_pattern_refuse(pattern, "the ipv6 item names another next header");
	layer->value.protocol = pattern->value.fragment.hdr.next_header;
	layer->mask.protocol = pattern->mask.fragment.hdr.next_header;
	pattern->position = VERBS_AFTER_FRAGMENT_HEADER;
	ret = check_next_header(pattern);
	if (ret != 0)
		return ret;
	return require_fragment(pattern);
}

/* The ports lie in the same place in both headers. */
static int
parse_ports(struct verbs_pattern *pattern, enum verbs_flow_l4 l4)
{
	struct verbs_flow_layer *layer = pattern->layer;

	if (!verbs_layer_narrow_l4(layer, l4))
		return verbs_pattern_refuse(pattern, "the IP item names another protocol");
	layer->value.src_port = pattern->value.udp.hdr.src_port;
	layer->value.dst_port = pattern->value.udp.hdr.dst_port;
	layer->mask.src_port = pattern->mask.udp.hdr.src_port;
	layer->mask.dst_port = pattern->mask.udp.hdr.dst_port;
	return 0;
}

static int
parse_tcp(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const int ret = parse_ports(pattern, VERBS_TCP);

	if (ret != 0)
		return ret;
	layer->value.tcp_flags = pattern->value.tcp.hdr.tcp_flags;
	layer->mask.tcp_flags = pattern->mask.tcp.hdr.tcp_flags;
	pattern->position = VERBS_AT_END;
	return verbs_pattern_need_if(pattern, layer->mask.tcp_flags != 0, VERBS_FEATURE_TCP_FLAGS);
}

static int
parse_udp(struct verbs_pattern *pattern)
{
	pattern->position = VERBS_AFTER_UDP;
	return parse_ports(pattern, VERBS_UDP);
}

static int
end_icmp(struct verbs_pattern *pattern, uint8_t protocol)
{
	const struct verbs_flow_fields *mask = &pattern->layer->mask;
	const int ret = verbs_pattern_narrow_protocol(pattern, protocol);

	if (ret != 0)
		return ret;
	pattern->position = VERBS_AT_END;
	return verbs_pattern_need_if(pattern,
				     (mask->icmp_type | mask->icmp_code | mask->icmp_data) != 0,
				     VERBS_FEATURE_ICMP_FIELDS);
}

static void
copy_icmp(struct verbs_flow_fields *to, const struct rte_icmp_hdr *from)
{
	const rte_be16_t data[] = {from->icmp_ident, from->icmp_seq_nb};

	to->icmp_type = from->icmp_type;
	to->icmp_code = from->icmp_code;
	memcpy(&to->icmp_data, data, sizeof(data));
}

static int
parse_icmp(struct verbs_pattern *pattern)
{
	copy_icmp(&pattern->layer->value, &pattern->value.icmp.hdr);
	copy_icmp(&pattern->layer->mask, &pattern->mask.icmp.hdr);
	return end_icmp(pattern, IPPROTO_ICMP);
}

static int
parse_icmp6(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;

	layer->value.icmp_type = pattern->value.icmp6.type;
	layer->value.icmp_code = pattern->value.icmp6.code;
	layer->mask.icmp_type = pattern->mask.icmp6.type;
	layer->mask.icmp_code = pattern->mask.icmp6.code;
	return end_icmp(pattern, IPPROTO_ICMPV6);
}

static int
parse_esp(struct verbs_pattern *pattern)
{
	struct verbs_flow_layer *layer = pattern->layer;
	const int ret = verbs_pattern_narrow_protocol(pattern, IPPROTO_ESP);

	if (ret != 0)
		return ret;
	layer->value.spi = pattern->value.esp.hdr.spi;
	layer->mask.spi = pattern->mask.esp.hdr.spi;
	pattern->position = VERBS_AT_END;
	return verbs_pattern_need_if(pattern, layer->mask.spi != 0, VERBS_FEATURE_SPI);
}

const struct verbs_item_kind verbs_header_items[] = {
	{
		.type = RTE_FLOW_ITEM_TYPE_ETH,
		.size = sizeof(struct rte_flow_item_eth),
		.default_mask = &rte_flow_item_eth_mask,
		.supported.eth = {.hdr.dst_addr.addr_bytes[0 ... 5] = UINT8_MAX,
				  .hdr.src_addr.addr_bytes[0 ... 5] = UINT8_MAX,
				  .hdr.ether_type = UINT16_MAX,
				  .has_vlan = 1},
		.refusal = "only the addresses, the type and has_vlan can be matched",
		.follows = VERBS_BEFORE_L2,
		.misplaced = "this item cannot be here; eth comes first, or after a tunnel",
		.parse = parse_eth,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_VLAN,
		.size = sizeof(struct rte_flow_item_vlan),
		.default_mask = &rte_flow_item_vlan_mask,
		.supported.vlan = {.hdr.vlan_tci = UINT16_MAX,
				   .hdr.eth_proto = UINT16_MAX,
				   .has_more_vlan = 1},
		.refusal = "only the TCI, the inner type and has_more_vlan can be matched",
		.follows = VERBS_BEFORE_L2 | VERBS_AFTER_ETH | VERBS_AFTER_VLAN,
		.misplaced = "this item cannot be here; up to two vlan items follow eth",
		.parse = parse_vlan,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_IPV4,
		.size = sizeof(struct rte_flow_item_ipv4),
		.default_mask = &rte_flow_item_ipv4_mask,
		.supported.ipv4.hdr = {.src_addr = UINT32_MAX,
				       .dst_addr = UINT32_MAX,
				       .next_proto_id = UINT8_MAX,
				       .type_of_service = UINT8_MAX,
				       .time_to_live = UINT8_MAX,
				       .fragment_offset = IPV4_FRAGMENT_BITS},
		.refusal = "only the addresses, the protocol, the type of service, the TTL and "
			   "being a fragment can be matched",
		.follows = VERBS_BEFORE_L2 | VERBS_AFTER_L2 | VERBS_AFTER_IP,
		.misplaced = "this item cannot be here; ipv4 follows eth, vlan, IP or a tunnel",
		.take_range = take_ipv4_range,
		.parse = parse_ipv4,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_IPV6,
		.size = sizeof(struct rte_flow_item_ipv6),
		.default_mask = &rte_flow_item_ipv6_mask,
		.supported.ipv6 = {.hdr.vtc_flow = RTE_BE32(0x0fffffff),
				   .hdr.proto = UINT8_MAX,
				   .hdr.hop_limits = UINT8_MAX,
				   .hdr.VERBS_IPV6_BYTES(src_addr)[0 ... 15] = UINT8_MAX,
				   .hdr.VERBS_IPV6_BYTES(dst_addr)[0 ... 15] = UINT8_MAX,
				   .has_frag_ext = 1},
		.refusal = "only the addresses, the next header, the traffic class, the flow "
			   "label, the hop limit and has_frag_ext can be matched",
		.follows = VERBS_BEFORE_L2 | VERBS_AFTER_L2 | VERBS_AFTER_IP,
		.misplaced = "this item cannot be here; ipv6 follows eth, vlan, IP or a tunnel",
		.parse = parse_ipv6,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT,
		.size = sizeof(struct rte_flow_item_ipv6_frag_ext),
		.default_mask =
			&(const struct rte_flow_item_ipv6_frag_ext){.hdr.next_header = UINT8_MAX},
		.supported.fragment.hdr = {.next_header = UINT8_MAX, .frag_data = UINT16_MAX},
		.refusal = "only the next header can be matched",
		.follows = VERBS_AFTER_IPV6,
		.misplaced = "this item cannot be here; ipv6_frag_ext follows ipv6",
		.take_range = take_fragment_range,
		.parse = parse_fragment_header,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_TCP,
		.size = sizeof(struct rte_flow_item_tcp),
		.default_mask = &rte_flow_item_tcp_mask,
		.supported.tcp.hdr = {.src_port = UINT16_MAX,
				      .dst_port = UINT16_MAX,
				      .tcp_flags = UINT8_MAX},
		.refusal = "only the ports and the flags can be matched",
		.follows = VERBS_AFTER_IP | VERBS_AFTER_FRAGMENT_HEADER,
		.misplaced = "this item cannot be here; tcp follows ipv4 or ipv6",
		.parse = parse_tcp,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_UDP,
		.size = sizeof(struct rte_flow_item_udp),
		.default_mask = &rte_flow_item_udp_mask,
		.supported.udp.hdr = {.src_port = UINT16_MAX, .dst_port = UINT16_MAX},
		.refusal = "only the ports can be matched",
		.follows = VERBS_AFTER_IP | VERBS_AFTER_FRAGMENT_HEADER,
		.misplaced = "this item cannot be here; udp follows ipv4 or ipv6",
		.parse = parse_udp,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_ICMP,
		.size = sizeof(struct rte_flow_item_icmp),
		.default_mask = &rte_flow_item_icmp_mask,
		.supported.icmp.hdr = {.icmp_type = UINT8_MAX,
				       .icmp_code = UINT8_MAX,
				       .icmp_ident = UINT16_MAX,
				       .icmp_seq_nb = UINT16_MAX},
		.refusal = "the checksum cannot be matched",
		.follows = VERBS_AFTER_IPV4,
		.misplaced = "this item cannot be here; icmp follows ipv4",
		.parse = parse_icmp,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_ICMP6,
		.size = sizeof(struct rte_flow_item_icmp6),
		.default_mask = &rte_flow_item_icmp6_mask,
		.supported.icmp6 = {.type = UINT8_MAX, .code = UINT8_MAX},
		.refusal = "the checksum cannot be matched",
		.follows = VERBS_AFTER_IPV6 | VERBS_AFTER_FRAGMENT_HEADER,
		.misplaced = "this item cannot be here; icmp6 follows ipv6",
		.parse = parse_icmp6,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_ESP,
		.size = sizeof(struct rte_flow_item_esp),
		.default_mask = &rte_flow_item_esp_mask,
		.supported.esp.hdr.spi = UINT32_MAX,
		.refusal = "only the SPI can be matched",
		.follows = VERBS_AFTER_IP,
		.misplaced = "this item cannot be here; esp follows ipv4 or ipv6",
		.parse = parse_esp,
	},
	{.type = RTE_FLOW_ITEM_TYPE_END},
};
