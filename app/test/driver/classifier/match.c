/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "items.h"
#include "match.h"

static void
read_headers(const uint8_t *bytes, const struct headers *headers, struct header_key *key)
{
	if (headers->ethernet)
		memcpy(key->macs, &bytes[headers->start], sizeof(key->macs));
	for (int tag = 0; tag < RTE_MIN(headers->tags, 2); tag++) {
		key->tagged[tag] = 1;
		memcpy(key->tags[tag], &bytes[tag_at(headers, tag)], 4);
	}
	put16(key->type, headers->type);
	if (!is_ip(headers))
		return;
	put16(key->network, headers->network);
	key->protocol = headers->protocol;
	key->fragment = headers->fragment;
	key->whole = !headers->fragment;
	memcpy(key->ip, &bytes[headers->l3], sizeof(key->ip));
	memcpy(key->l4, &bytes[headers->l4], sizeof(key->l4));
}

struct key
key_of(const struct packet *packet)
{
	const struct layout layout = layout_of(packet);
	struct key key = {.names_tunnel = 1, .marked = packet->marking == MARKED};

	read_headers(packet->bytes, &layout.outer, &key.outer);
	read_headers(packet->bytes, &layout.inner, &key.inner);
	if (layout.tunnel_header != 0)
		memcpy(key.tunnel, &packet->bytes[layout.tunnel_header], sizeof(key.tunnel));
	if (layout.gre_key != 0)
		memcpy(key.gre_key, &packet->bytes[layout.gre_key], sizeof(key.gre_key));
	if (layout.label != 0)
		memcpy(key.label, &packet->bytes[layout.label], sizeof(key.label));
	put32(key.mark, packet->mark);
	memcpy(key.meta, packet->meta, sizeof(key.meta));
	memcpy(key.tags, packet->tags, sizeof(key.tags));
	return key;
}

struct reader {
	struct match match;
	/* The outer or the inner part of match.value, whichever the items are about by now. */
	struct header_key *headers;
	enum rte_flow_item_type previous;
	int vlan_items;
	bool first_tag_is_named;
	/* Of the item at hand. */
	union item_value spec;
	union item_value mask;
};

/* In all of these, `field` points into match.value. */
static uint8_t *
mask_of(struct reader *reader, const uint8_t *field)
{
	return (uint8_t *)&reader->match.mask + (field - (uint8_t *)&reader->match.value);
}

static void
ask_bits(struct reader *reader, uint8_t *field, int size, uint32_t value, uint32_t mask)
{
	for (int i = size - 1; i >= 0; i--, value >>= 8, mask >>= 8) {
		field[i] = (field[i] & ~mask) | (value & mask);
		mask_of(reader, field)[i] |= mask;
	}
}

static void
ask(struct reader *reader, uint8_t *field, int size, uint32_t value)
{
	ask_bits(reader, field, size, value, UINT32_MAX);
}

/* Asks for what the item does in these of its bytes. Returns whether that is anything. */
static bool
ask_item(struct reader *reader, uint8_t *field, int offset, int size)
{
	bool asked = false;

	for (int i = 0; i < size; i++) {
		ask_bits(reader, &field[i], 1, reader->spec.bytes[offset + i],
			 reader->mask.bytes[offset + i]);
		asked |= reader->mask.bytes[offset + i] != 0;
	}
	return asked;
}

static void
ask_tag(struct reader *reader, int tag, uint16_t type)
{
	ask(reader, &reader->headers->tagged[tag], 1, 1);
	ask(reader, reader->headers->tags[tag], 2, type);
}

static void
ask_two_tags(struct reader *reader)
{
	if (!reader->first_tag_is_named)
		ask_tag(reader, 0, TYPE_8021AD);
	ask_tag(reader, 1, TYPE_8021Q);
}

/* As in net_mlx5, the type of IP asks only for IP, which may also lie behind an MPLS label. */
static void
ask_type(struct reader *reader, int offset)
{
	const uint16_t type = get16(&reader->spec.bytes[offset]);
	const bool ip = type == TYPE_IPV4 || type == TYPE_IPV6;

	ask_item(reader, ip ? reader->headers->network : reader->headers->type, offset, 2);
}

static void
read_eth(struct reader *reader)
{
	const uint16_t type = get16(&reader->spec.bytes[12]);

	ask_item(reader, reader->headers->macs, 0, 12);
	reader->first_tag_is_named = type == TYPE_8021Q || type == TYPE_8021AD;
	if (reader->first_tag_is_named) {
		ask_tag(reader, 0, type);
		return;
	}
	ask_type(reader, 12);
	if (reader->spec.eth.has_vlan)
		ask_tag(reader, 0, TYPE_8021Q);
	else if (reader->mask.eth.has_vlan)
		ask(reader, &reader->headers->tagged[0], 1, 0);
}

static void
read_vlan(struct reader *reader)
{
	const uint16_t type = get16(&reader->spec.bytes[2]);
	const int tag = reader->vlan_items++;

	ask_item(reader, &reader->headers->tags[tag][2], 0, 2);
	if (type != TYPE_8021Q)
		ask_type(reader, 2);
	if (tag == 1 || type == TYPE_8021Q || reader->spec.vlan.has_more_vlan) {
		ask_two_tags(reader);
		return;
	}
	if (!reader->first_tag_is_named)
		ask_tag(reader, 0, TYPE_8021Q);
	if (reader->mask.vlan.has_more_vlan)
		ask(reader, &reader->headers->tagged[1], 1, 0);
}

static void
ask_fragment(struct reader *reader, bool fragment)
{
	ask(reader, &reader->headers->fragment, 1, fragment);
	if (!fragment)
		ask(reader, &reader->headers->whole, 1, 1);
}

static void
read_ipv4(struct reader *reader)
{
	struct header_key *headers = reader->headers;

	ask(reader, headers->network, 2, TYPE_IPV4);
	ask_item(reader, headers->ip, 0, 6);
	if (get16(&reader->mask.bytes[6]) != 0)
		ask_fragment(reader, get16(&reader->spec.bytes[6]) != 0);
	ask_item(reader, &headers->ip[8], 8, 1);
	ask_item(reader, &headers->protocol, 9, 1);
	ask_item(reader, &headers->ip[12], 12, 8);
}

static void
read_ipv6(struct reader *reader)
{
	struct header_key *headers = reader->headers;

	ask(reader, headers->network, 2, TYPE_IPV6);
	ask_item(reader, headers->ip, 0, 6);
	if (reader->spec.bytes[6] == IPPROTO_FRAGMENT)
		ask_fragment(reader, true);
	else
		ask_item(reader, &headers->protocol, 6, 1);
	ask_item(reader, &headers->ip[7], 7, 33);
	if (reader->mask.ipv6.has_frag_ext)
		ask_fragment(reader, reader->spec.ipv6.has_frag_ext);
}

static void
read_transport(struct reader *reader, uint8_t protocol)
{
	ask(reader, &reader->headers->protocol, 1, protocol);
	if (ask_item(reader, reader->headers->l4, 0, sizeof(reader->headers->l4)))
		ask(reader, &reader->headers->whole, 1, 1);
}

static void
enter_tunnel(struct reader *reader)
{
	ask(reader, &reader->match.value.names_tunnel, 1, 1);
	reader->headers = &reader->match.value.inner;
	reader->vlan_items = 0;
	reader->first_tag_is_named = false;
}

static void
read_udp_tunnel(struct reader *reader, uint16_t usual_port, uint8_t *field, int size)
{
	uint8_t *port = &reader->match.value.outer.l4[2];

	if (get16(mask_of(reader, port)) == 0)
		ask(reader, port, 2, usual_port);
	ask_item(reader, field, 0, size);
	enter_tunnel(reader);
}

static void
read_gre(struct reader *reader)
{
	ask(reader, &reader->match.value.outer.protocol, 1, IPPROTO_GRE);
	ask_item(reader, reader->match.value.tunnel, 0, 4);
	enter_tunnel(reader);
}

static bool
follows_gre(const struct reader *reader)
{
	return reader->previous == RTE_FLOW_ITEM_TYPE_GRE ||
	       reader->previous == RTE_FLOW_ITEM_TYPE_GRE_KEY;
}

/* Makes the item before say that this kind of header follows, if it has a way to. */
static void
announce(struct reader *reader, uint16_t type, uint8_t gpe_protocol, uint8_t ip_protocol)
{
	struct key *key = &reader->match.value;

	if (follows_gre(reader) || reader->previous == RTE_FLOW_ITEM_TYPE_GENEVE) {
		ask(reader, &key->tunnel[2], 2, type);
	} else if (reader->previous == RTE_FLOW_ITEM_TYPE_VXLAN_GPE) {
		ask(reader, &key->tunnel[3], 1, gpe_protocol);
	} else if (reader->previous == RTE_FLOW_ITEM_TYPE_IPV4 ||
		   reader->previous == RTE_FLOW_ITEM_TYPE_IPV6) {
		ask(reader, &key->outer.protocol, 1, ip_protocol);
		enter_tunnel(reader);
	}
}

static void
read_mpls(struct reader *reader)
{
	struct key *key = &reader->match.value;

	if (reader->previous == RTE_FLOW_ITEM_TYPE_UDP)
		read_udp_tunnel(reader, PORT_MPLS, key->label, 4);
	else if (follows_gre(reader))
		ask(reader, &key->tunnel[2], 2, TYPE_MPLS);
	else
		ask(reader, key->outer.type, 2, TYPE_MPLS);
	ask_item(reader, key->label, 0, 4);
}

static void
read_tunnel(struct reader *reader, enum rte_flow_item_type type)
{
	struct key *key = &reader->match.value;

	switch (type) {
	case RTE_FLOW_ITEM_TYPE_VXLAN:
		read_udp_tunnel(reader, PORT_VXLAN, key->tunnel, 8);
		break;
	case RTE_FLOW_ITEM_TYPE_VXLAN_GPE:
		read_udp_tunnel(reader, PORT_VXLAN_GPE, key->tunnel, 8);
		break;
	case RTE_FLOW_ITEM_TYPE_GENEVE:
		read_udp_tunnel(reader, PORT_GENEVE, key->tunnel, 8);
		break;
	case RTE_FLOW_ITEM_TYPE_GTP:
		read_udp_tunnel(reader, PORT_GTP, key->tunnel, 8);
		break;
	case RTE_FLOW_ITEM_TYPE_GRE:
		read_gre(reader);
		break;
	case RTE_FLOW_ITEM_TYPE_GRE_KEY:
		ask_bits(reader, key->tunnel, 2, GRE_KEY, GRE_KEY);
		ask_item(reader, key->gre_key, 0, 4);
		break;
	case RTE_FLOW_ITEM_TYPE_NVGRE:
		read_gre(reader);
		ask_bits(reader, key->tunnel, 2, GRE_KEY, GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE);
		ask(reader, &key->tunnel[2], 2, TYPE_ETHERNET);
		ask_item(reader, key->gre_key, 4, 4);
		break;
	default:
		read_mpls(reader);
		break;
	}
}

static void
read_header(struct reader *reader, enum rte_flow_item_type type)
{
	switch (type) {
	case RTE_FLOW_ITEM_TYPE_ETH:
		announce(reader, TYPE_ETHERNET, 3, 0);
		read_eth(reader);
		break;
	case RTE_FLOW_ITEM_TYPE_VLAN:
		read_vlan(reader);
		break;
	case RTE_FLOW_ITEM_TYPE_IPV4:
		announce(reader, TYPE_IPV4, 1, IPPROTO_IPIP);
		read_ipv4(reader);
		break;
	case RTE_FLOW_ITEM_TYPE_IPV6:
		announce(reader, TYPE_IPV6, 2, IPPROTO_IPV6);
		read_ipv6(reader);
		break;
	case RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT:
		ask_fragment(reader, true);
		ask_item(reader, &reader->headers->protocol, 0, 1);
		break;
	case RTE_FLOW_ITEM_TYPE_TCP:
		read_transport(reader, IPPROTO_TCP);
		break;
	case RTE_FLOW_ITEM_TYPE_UDP:
		read_transport(reader, IPPROTO_UDP);
		break;
	case RTE_FLOW_ITEM_TYPE_ICMP:
		read_transport(reader, IPPROTO_ICMP);
		break;
	case RTE_FLOW_ITEM_TYPE_ICMP6:
		read_transport(reader, IPPROTO_ICMPV6);
		break;
	case RTE_FLOW_ITEM_TYPE_ESP:
		read_transport(reader, IPPROTO_ESP);
		break;
	default:
		read_tunnel(reader, type);
		break;
	}
	reader->previous = type;
}

static bool
is_zero(const void *start, size_t size)
{
	static const struct key zeros;

	return memcmp(start, &zeros, size) == 0;
}

/* Nothing behind the IP header of a fragment can match. */
static void
exclude_fragments(struct reader *reader)
{
	const struct key *mask = &reader->match.mask;

	if (mask->names_tunnel == 0)
		return;
	if (!is_zero(mask->outer.l4, sizeof(mask->outer.l4)) ||
	    !is_zero(mask->tunnel, sizeof(mask->tunnel)) ||
	    !is_zero(&mask->inner, sizeof(mask->inner)))
		ask(reader, &reader->match.value.outer.whole, 1, 1);
}

struct match
match_of(const struct rte_flow_item *pattern)
{
	struct reader reader = {.headers = &reader.match.value.outer};
	const union item_value *spec = &reader.spec, *mask = &reader.mask;
	struct key *key = &reader.match.value;

	for (const struct rte_flow_item *item = pattern; item->type != RTE_FLOW_ITEM_TYPE_END;
	     item++) {
		item_read(item, &reader.spec, &reader.mask);
		switch (item->type) {
		case RTE_FLOW_ITEM_TYPE_VOID:
			break;
		case RTE_FLOW_ITEM_TYPE_MARK:
			ask(&reader, &key->marked, 1, 1);
			ask_bits(&reader, key->mark, 4, spec->mark.id, mask->mark.id);
			break;
		case RTE_FLOW_ITEM_TYPE_META:
			ask_bits(&reader, key->meta, 4, spec->meta.data, mask->meta.data);
			break;
		case RTE_FLOW_ITEM_TYPE_TAG:
			ask_bits(&reader, key->tags[spec->tag.index], 4, spec->tag.data,
				 mask->tag.data);
			break;
		default:
			read_header(&reader, item->type);
			break;
		}
	}
	exclude_fragments(&reader);
	return reader.match;
}

bool
match_hits(const struct match *match, const struct key *key)
{
	const uint8_t *value = (const uint8_t *)&match->value;
	const uint8_t *mask = (const uint8_t *)&match->mask;

	for (size_t i = 0; i < sizeof(*key); i++) {
		if ((((const uint8_t *)key)[i] & mask[i]) != value[i])
			return false;
	}
	return true;
}

bool
match_asks_for_entropy(const struct match *match)
{
	return get16(match->mask.outer.l4) != 0 || get16(match->mask.inner.l4) != 0 ||
	       match->mask.gre_key[3] != 0;
}

bool
match_equals(const struct match *one, const struct match *other)
{
	return memcmp(one, other, sizeof(*one)) == 0;
}

bool
match_means_the_same(const struct match *one, const struct match *other)
{
	struct match both[2] = {*one, *other};

	for (int i = 0; i < 2; i++) {
		both[i].mask.outer.fragment = both[i].value.outer.fragment;
		both[i].mask.inner.fragment = both[i].value.inner.fragment;
	}
	return match_equals(&both[0], &both[1]);
}

bool
match_is_narrower(const struct match *one, const struct match *other)
{
	const struct match all_its_bits = {other->mask, other->mask};

	return match_hits(&all_its_bits, &one->mask) && match_hits(other, &one->value) &&
	       !match_equals(one, other);
}

static void
forget_kinds(struct header_key *headers)
{
	memset(headers->type, 0, sizeof(headers->type));
	memset(headers->network, 0, sizeof(headers->network));
	headers->protocol = 0;
}

bool
match_may_expand_alike(const struct match *one, const struct match *other)
{
	struct match both[2] = {*one, *other};

	for (int i = 0; i < 2; i++) {
		forget_kinds(&both[i].value.outer);
		forget_kinds(&both[i].value.inner);
		forget_kinds(&both[i].mask.outer);
		forget_kinds(&both[i].mask.inner);
	}
	return match_means_the_same(&both[0], &both[1]);
}
