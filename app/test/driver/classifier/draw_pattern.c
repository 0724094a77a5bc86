/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "chance.h"
#include "draw_rule.h"

struct draft {
	struct rule *rule;
	const struct packet *model;
	bool plain;
	/* The items that are still to come, at most. */
	int depth;
	/* One in this many fields is matched. */
	uint32_t sparseness;
	/* Marks, meta and tags may stand anywhere, but each only once. */
	unsigned int registers_left;
};

static struct item_data *
add_item(struct draft *draft, enum rte_flow_item_type type)
{
	struct rule *rule = draft->rule;
	struct item_data *data = &rule->item_data[rule->item_count];

	rule->items[rule->item_count++] =
		(struct rte_flow_item){type, &data->spec, NULL, &data->mask};
	return data;
}

static struct rte_flow_item *
latest(const struct draft *draft)
{
	return &draft->rule->items[draft->rule->item_count - 1];
}

static uint32_t
get32(const uint8_t *at)
{
	return (uint32_t)get16(at) << 16 | get16(&at[2]);
}

static void
add_register(struct draft *draft, unsigned int which)
{
	static const uint32_t masks[] = {UINT32_MAX, UINT32_MAX, 0xff, 1, 0xffff0000};
	const struct packet *model = draft->model;
	struct item_data *data;

	if (which == TAG_REGISTERS + 1) {
		data = add_item(draft, RTE_FLOW_ITEM_TYPE_MARK);
		data->spec.mark.id = model->mark;
		data->mask.mark.id = UINT32_MAX;
	} else if (which == TAG_REGISTERS) {
		data = add_item(draft, RTE_FLOW_ITEM_TYPE_META);
		data->spec.meta.data = get32(model->meta);
		data->mask.meta.data = ANY_OF(masks);
	} else {
		data = add_item(draft, RTE_FLOW_ITEM_TYPE_TAG);
		data->spec.tag.data = get32(model->tags[which]);
		data->spec.tag.index = which;
		data->mask.tag.data = ANY_OF(masks);
		data->mask.tag.index = UINT8_MAX;
	}
	if (one_in(4))
		latest(draft)->mask = NULL;
}

/* A bit for each tag, then meta and the mark. Most are those that an earlier rule has set. */
static unsigned int
draw_registers(const struct rule *rule, const struct packet *model)
{
	unsigned int chosen = 0;

	for (unsigned int tag = 0; tag < TAG_REGISTERS; tag++)
		chosen |= one_in(get32(model->tags[tag]) != 0 ? 2 : 80) << tag;
	/* An mbuf's metadata does not reach the card, so a rule that expects it is refused. */
	if (rule->attributes.ingress || rule->attributes.group != 0)
		chosen |= one_in(get32(model->meta) != 0 ? 2 : 40) << TAG_REGISTERS;
	if (rule->attributes.ingress && rule->attributes.group != 0)
		chosen |= one_in(model->marking != UNMARKED ? 3 : 20) << (TAG_REGISTERS + 1);
	return chosen;
}

static void
add_next_register(struct draft *draft)
{
	add_register(draft, rte_bsf32(draft->registers_left));
	draft->registers_left &= draft->registers_left - 1;
}

/* The whole field, a prefix that nests with others, or any bits. */
static void
mask_field(uint8_t *mask, const struct field *field, bool whole)
{
	const bool scattered = !whole && one_in(12);
	int bits = field->bits;

	if (!whole && one_in(2))
		bits -= random_below(RTE_MIN(bits, 9));
	for (int bit = field->first_bit; bit < field->first_bit + bits; bit++) {
		if (!scattered || one_in(2))
			mask[bit / 8] |= 0x80 >> bit % 8;
	}
}

/* The spec is the model's whole header, so it also has bits that the mask leaves out. */
static struct item_data *
add_header(struct draft *draft, enum rte_flow_item_type type, int at)
{
	struct item_data *data;

	if (draft->registers_left != 0 && one_in(3))
		add_next_register(draft);
	if (one_in(40)) {
		add_item(draft, RTE_FLOW_ITEM_TYPE_VOID);
		latest(draft)->spec = NULL;
	}
	data = add_item(draft, type);
	memcpy(data->spec.bytes, &draft->model->bytes[at], kind_of(type)->header_size);
	EACH(struct field, field, fields) {
		if (field->type == type && (field->plain || !draft->plain) &&
		    one_in(draft->sparseness))
			mask_field(data->mask.bytes, field, field->whole);
	}
	draft->depth--;
	return data;
}

/* Says the same as an empty mask in another way, or takes the default mask. */
static void
vary_form(struct rte_flow_item *item)
{
	static const union item_value empty;

	if (item->spec == NULL || memcmp(item->mask, empty.bytes, sizeof(empty.bytes)) != 0)
		return;
	if (one_in(2)) {
		item->spec = NULL;
		item->mask = NULL;
	} else if (kind_of(item->type)->default_mask != NULL && one_in(6)) {
		item->mask = NULL;
	}
}

static void
name_type(struct item_data *data, int at, uint16_t type)
{
	put16(&data->spec.bytes[at], type);
	put16(&data->mask.bytes[at], UINT16_MAX);
}

/* Returns false if no item may follow. */
static bool
add_tags(struct draft *draft, const struct headers *headers, struct item_data *eth,
	 struct named_headers *named)
{
	const uint16_t first = get16(&draft->model->bytes[tag_at(headers, 0)]);
	const uint16_t second = get16(&draft->model->bytes[tag_at(headers, 1)]);
	const bool both = second == TYPE_8021Q && !draft->plain && !one_in(3);
	const uint16_t usual = both ? TYPE_8021AD : TYPE_8021Q;
	struct item_data *vlan;

	if (first != usual || (!draft->plain && one_in(4))) {
		name_type(eth, 12, first);
	} else if (!both && one_in(4)) {
		eth->spec.eth.has_vlan = 1;
		eth->mask.eth.has_vlan = 1;
	}
	if (!both && !draft->plain && one_in(6))
		return false;
	vlan = add_header(draft, RTE_FLOW_ITEM_TYPE_VLAN, tag_at(headers, 0) + 2);
	named->tags = 1;
	if (draft->plain) {
		/* A tag with no bits to match is beyond a verbs rule. */
		vlan->mask.bytes[1] |= 1 << random_below(8);
		if (vlan->spec.bytes[1] == 0)
			vlan->spec.bytes[1] = UINT8_MAX;
		vlan->mask.bytes[1] |= vlan->spec.bytes[1] & -vlan->spec.bytes[1];
	} else if (both && one_in(4)) {
		name_type(vlan, 2, TYPE_8021Q);
		return false;
	} else if (both && one_in(3)) {
		vlan->spec.vlan.has_more_vlan = 1;
		vlan->mask.vlan.has_more_vlan = 1;
		return false;
	} else if (both) {
		vlan = add_header(draft, RTE_FLOW_ITEM_TYPE_VLAN, tag_at(headers, 1) + 2);
		named->tags = 2;
	} else if (headers->tags == 1 && one_in(4)) {
		vlan->mask.vlan.has_more_vlan = 1;
	}
	if (one_in(5))
		name_type(vlan, 2, headers->type);
	return true;
}

static bool
add_ethernet(struct draft *draft, const struct headers *headers, struct named_headers *named)
{
	struct item_data *eth = add_header(draft, RTE_FLOW_ITEM_TYPE_ETH, headers->start);
	const bool dot1q = get16(&draft->model->bytes[tag_at(headers, 0)]) == TYPE_8021Q;

	named->ethernet = true;
	if (headers->tags != 0 && (dot1q || !draft->plain) && !one_in(3))
		return add_tags(draft, headers, eth, named);
	if (headers->tags == 0 && !draft->plain && one_in(6))
		eth->mask.eth.has_vlan = 1;
	if (one_in(6))
		name_type(eth, 12, headers->type);
	return true;
}

/* Each returns false if it has asked for fragments, which have no headers to follow. */
static bool
add_ipv4(struct draft *draft, const struct headers *headers)
{
	struct item_data *ip = add_header(draft, RTE_FLOW_ITEM_TYPE_IPV4, headers->l3);

	if (draft->plain || !one_in(headers->fragment ? 2 : 8))
		return true;
	put16(&ip->spec.bytes[6], headers->fragment);
	put16(&ip->mask.bytes[6], 0x3fff);
	if (!headers->fragment)
		return true;
	ip->last = ip->spec;
	put16(&ip->last.bytes[6], 0x3fff);
	latest(draft)->last = &ip->last;
	return false;
}

static bool
add_ipv6(struct draft *draft, const struct headers *headers)
{
	struct item_data *ip = add_header(draft, RTE_FLOW_ITEM_TYPE_IPV6, headers->l3);

	ip->spec.bytes[6] = headers->protocol;
	if (draft->plain || one_in(4) || (!headers->fragment && !one_in(6)))
		return true;
	if (!headers->fragment || one_in(3)) {
		ip->spec.ipv6.has_frag_ext = headers->fragment;
		ip->mask.ipv6.has_frag_ext = 1;
		return !headers->fragment;
	}
	ip->spec.bytes[6] = IPPROTO_FRAGMENT;
	if (one_in(3))
		ip->mask.bytes[6] = UINT8_MAX;
	else
		add_header(draft, RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT, headers->l4 - 8);
	return false;
}

static enum rte_flow_item_type
transport_item(uint8_t protocol)
{
	switch (protocol) {
	case IPPROTO_TCP:
		return RTE_FLOW_ITEM_TYPE_TCP;
	case IPPROTO_UDP:
		return RTE_FLOW_ITEM_TYPE_UDP;
	case IPPROTO_ICMP:
		return RTE_FLOW_ITEM_TYPE_ICMP;
	case IPPROTO_ICMPV6:
		return RTE_FLOW_ITEM_TYPE_ICMP6;
	case IPPROTO_ESP:
		return RTE_FLOW_ITEM_TYPE_ESP;
	default:
		return RTE_FLOW_ITEM_TYPE_END;
	}
}

static bool
may_add(const struct draft *draft, enum rte_flow_item_type type)
{
	return type != RTE_FLOW_ITEM_TYPE_END && draft->depth > 0 &&
	       (kind_of(type)->plain || !draft->plain);
}

/* Returns whether the items have reached the end of these headers. */
static bool
add_headers(struct draft *draft, const struct headers *headers, struct named_headers *named)
{
	const enum rte_flow_item_type transport = transport_item(headers->protocol);
	/* The first item may be left out. */
	const bool skips =
		headers->start == 0 && is_ip(headers) && headers->type != TYPE_MPLS && one_in(10);

	if (draft->depth <= 0)
		return false;
	if (headers->ethernet && !skips && !add_ethernet(draft, headers, named))
		return false;
	if (headers->type == TYPE_MPLS && headers->start == 0 &&
	    may_add(draft, RTE_FLOW_ITEM_TYPE_MPLS))
		add_header(draft, RTE_FLOW_ITEM_TYPE_MPLS, headers->l3 - 4);
	if (!is_ip(headers) || headers->type == TYPE_MPLS || draft->depth <= 0)
		return false;
	named->type = headers->type;
	named->icmp6_in_ip = headers->protocol == IPPROTO_ICMPV6;
	if (!(headers->type == TYPE_IPV4 ? add_ipv4(draft, headers) : add_ipv6(draft, headers)))
		return false;
	if (transport == RTE_FLOW_ITEM_TYPE_END)
		return true;
	if (!may_add(draft, transport))
		return false;
	add_header(draft, transport, headers->l4);
	named->protocol = headers->protocol;
	return true;
}

/* Returns whether inner items may follow. */
static bool
add_gre(struct draft *draft, const struct layout *layout, struct named *named)
{
	const uint8_t *gre = &draft->model->bytes[layout->tunnel_header];

	if (!draft->plain && get16(gre) == GRE_KEY && layout->inner.ethernet && !one_in(3)) {
		named->tunnel = RTE_FLOW_ITEM_TYPE_NVGRE;
		add_header(draft, named->tunnel, layout->tunnel_header);
		return true;
	}
	named->tunnel = RTE_FLOW_ITEM_TYPE_GRE;
	add_header(draft, named->tunnel, layout->tunnel_header);
	if (layout->gre_key != 0 && may_add(draft, RTE_FLOW_ITEM_TYPE_GRE_KEY) && one_in(2))
		add_header(draft, RTE_FLOW_ITEM_TYPE_GRE_KEY, layout->gre_key);
	if (layout->label == 0)
		return true;
	if (!may_add(draft, RTE_FLOW_ITEM_TYPE_MPLS))
		return false;
	add_header(draft, RTE_FLOW_ITEM_TYPE_MPLS, layout->label);
	return true;
}

static bool
add_tunnel(struct draft *draft, const struct layout *layout, struct named *named)
{
	struct item_data *udp = &draft->rule->item_data[draft->rule->item_count - 1];
	bool other_port;

	if (!may_add(draft, layout->tunnel))
		return false;
	if (layout->tunnel == RTE_FLOW_ITEM_TYPE_GRE)
		return add_gre(draft, layout, named);
	other_port = named->outer.protocol == IPPROTO_UDP &&
		     get16(&udp->spec.bytes[2]) == PORT_OTHER_VXLAN;
	if (draft->plain && (other_port || named->outer.protocol != IPPROTO_UDP))
		return false;
	named->tunnel = layout->tunnel;
	if (named->outer.protocol != IPPROTO_UDP)
		return true;
	put16(&udp->mask.bytes[2], other_port || one_in(4) ? UINT16_MAX : 0);
	add_header(draft, layout->tunnel, layout->outer.l4 + 8);
	return true;
}

struct named
draw_pattern(struct rule *rule, const struct packet *model)
{
	static const int depths[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 12, 12, 12, 12};
	static const uint32_t sparseness[] = {2, 4, 4, 8, 30};
	const struct layout layout = layout_of(model);
	struct draft draft = {.rule = rule, .model = model, .plain = rule->standing == PLAIN};
	struct named named = {0};

	draft.depth = ANY_OF(depths);
	draft.sparseness = ANY_OF(sparseness);
	if (!draft.plain)
		draft.registers_left = draw_registers(rule, model);
	if (add_headers(&draft, &layout.outer, &named.outer) &&
	    add_tunnel(&draft, &layout, &named) && layout.inner.start != 0)
		add_headers(&draft, &layout.inner, &named.inner);
	for (int i = 0; i < rule->item_count; i++) {
		if (kind_of(rule->items[i].type)->header_size != 0)
			vary_form(&rule->items[i]);
	}
	while (draft.registers_left != 0)
		add_next_register(&draft);
	return named;
}
