/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "edit.h"

typedef __typeof__(((struct rte_flow_action_modify_field *)NULL)->dst) operand_t;

/* A field: `bits` bits of a number in network order, above its `shift` lowest. */
struct place {
	uint8_t *bytes; /* NULL if the frame has no such field */
	int size;
	int shift;
	int bits;
};

static struct place
whole(uint8_t *bytes, int size)
{
	return (struct place){bytes, size, 0, 8 * size};
}

static struct place
only_if(bool present, struct place place)
{
	return present ? place : (struct place){0};
}

static struct place
place_of(struct packet *packet, enum rte_flow_field_id field, uint32_t index)
{
	const struct headers headers = layout_of(packet).outer;
	const bool ipv4 = headers.network == TYPE_IPV4, ipv6 = headers.network == TYPE_IPV6;
	const bool tcp = headers.protocol == IPPROTO_TCP && !headers.fragment;
	const bool udp = headers.protocol == IPPROTO_UDP && !headers.fragment;
	uint8_t *ip = &packet->bytes[headers.l3], *l4 = &packet->bytes[headers.l4];

	switch (field) {
	case RTE_FLOW_FIELD_MAC_DST:
		return whole(packet->bytes, 6);
	case RTE_FLOW_FIELD_MAC_SRC:
		return whole(&packet->bytes[6], 6);
	case RTE_FLOW_FIELD_VLAN_ID:
		return only_if(headers.tags != 0, (struct place){&packet->bytes[14], 2, 0, 12});
	case RTE_FLOW_FIELD_IPV4_DSCP:
		return only_if(ipv4, (struct place){&ip[1], 1, 2, 6});
	case RTE_FLOW_FIELD_IPV4_TTL:
		return only_if(ipv4, whole(&ip[8], 1));
	case RTE_FLOW_FIELD_IPV4_SRC:
		return only_if(ipv4, whole(&ip[12], 4));
	case RTE_FLOW_FIELD_IPV4_DST:
		return only_if(ipv4, whole(&ip[16], 4));
	case RTE_FLOW_FIELD_IPV6_DSCP:
		return only_if(ipv6, (struct place){ip, 2, 6, 6});
	case RTE_FLOW_FIELD_IPV6_HOPLIMIT:
		return only_if(ipv6, whole(&ip[7], 1));
	case RTE_FLOW_FIELD_IPV6_SRC:
		return only_if(ipv6, whole(&ip[8], 16));
	case RTE_FLOW_FIELD_IPV6_DST:
		return only_if(ipv6, whole(&ip[24], 16));
	case RTE_FLOW_FIELD_TCP_PORT_SRC:
		return only_if(tcp, whole(l4, 2));
	case RTE_FLOW_FIELD_TCP_PORT_DST:
		return only_if(tcp, whole(&l4[2], 2));
	case RTE_FLOW_FIELD_TCP_SEQ_NUM:
		return only_if(tcp, whole(&l4[4], 4));
	case RTE_FLOW_FIELD_TCP_ACK_NUM:
		return only_if(tcp, whole(&l4[8], 4));
	case RTE_FLOW_FIELD_UDP_PORT_SRC:
		return only_if(udp && !packet->entropy[headers.l4], whole(l4, 2));
	case RTE_FLOW_FIELD_UDP_PORT_DST:
		return only_if(udp, whole(&l4[2], 2));
	case RTE_FLOW_FIELD_TAG:
		return whole(packet->tags[index], 4);
	case RTE_FLOW_FIELD_META:
		return whole(packet->meta, 4);
	default:
		abort();
	}
}

static __uint128_t
number_at(const uint8_t *bytes, int size)
{
	__uint128_t number = 0;

	for (int i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static __uint128_t
ones(int count)
{
	return ~(__uint128_t)0 >> (128 - count);
}

static __uint128_t
value_of(struct place place)
{
	return number_at(place.bytes, place.size) >> place.shift & ones(place.bits);
}

static bool
store_bits(struct place place, __uint128_t value, __uint128_t mask)
{
	__uint128_t number;

	if (place.bytes == NULL)
		return false;
	number = number_at(place.bytes, place.size) & ~(mask << place.shift);
	number |= (value & mask) << place.shift;
	for (int i = place.size - 1; i >= 0; i--, number >>= 8)
		place.bytes[i] = number;
	return true;
}

static bool
is_register(enum rte_flow_field_id field)
{
	return field == RTE_FLOW_FIELD_TAG || field == RTE_FLOW_FIELD_META;
}

/* How many lower bits an operand leaves out. Only in a register do offsets count from there. */
static int
bits_below(const operand_t *operand, struct place place, uint32_t width)
{
	return is_register(operand->field) ? operand->offset : place.bits - operand->offset - width;
}

/* An immediate value is laid out as its field is in an item. */
static __uint128_t
immediate(enum rte_flow_field_id field, struct place place, const void *value)
{
	uint32_t in_host_order;

	if (!is_register(field))
		return number_at(value, (place.bits + 7) / 8);
	memcpy(&in_host_order, value, sizeof(in_host_order));
	return in_host_order;
}

static bool
set_field(struct packet *packet, enum rte_flow_field_id field, const void *value)
{
	const struct place place = place_of(packet, field, 0);

	return place.bytes != NULL &&
	       store_bits(place, immediate(field, place, value), ones(place.bits));
}

static bool
decrement(struct place place)
{
	return place.bytes != NULL && store_bits(place, value_of(place) - 1, ones(place.bits));
}

static bool
modify_field(struct packet *packet, const struct rte_flow_action_modify_field *modify)
{
	const operand_t *to = &modify->dst, *from = &modify->src;
	const struct place place = place_of(packet, to->field, to->level);
	const int below = bits_below(to, place, modify->width);
	__uint128_t value;

	if (place.bytes == NULL)
		return false;
	if (from->field == RTE_FLOW_FIELD_VALUE) {
		value = immediate(to->field, place, from->value);
	} else if (from->field == RTE_FLOW_FIELD_POINTER) {
		value = immediate(to->field, place, from->pvalue);
	} else {
		const struct place source = place_of(packet, from->field, from->level);

		if (source.bytes == NULL)
			return false;
		value = value_of(source) >> bits_below(from, source, modify->width) << below;
	}
	if (modify->operation == RTE_FLOW_MODIFY_ADD)
		value = value_of(place) + value;
	if (modify->operation == RTE_FLOW_MODIFY_SUB)
		value = value_of(place) - value;
	return store_bits(place, value, ones(modify->width) << below);
}

/* Puts `size` new bytes in place of `removed` old ones. */
static void
splice(struct packet *packet, int at, int removed, const void *bytes, int size)
{
	memmove(&packet->bytes[at + size], &packet->bytes[at + removed],
		packet->length - at - removed);
	memmove(&packet->entropy[at + size], &packet->entropy[at + removed],
		packet->length - at - removed);
	memset(&packet->entropy[at], false, size);
	if (size != 0)
		memcpy(&packet->bytes[at], bytes, size);
	packet->length += size - removed;
}

/* The card chooses the UDP source port of a tunnel that it adds, and the flow ID of NVGRE. */
static void
note_entropy(struct packet *packet)
{
	const struct layout layout = layout_of(packet);

	if (layout.outer.protocol == IPPROTO_UDP)
		memset(&packet->entropy[layout.outer.l4], true, 2);
	else if (layout.gre_key != 0 && layout.inner.ethernet)
		packet->entropy[layout.gre_key + 3] = true;
}

static void
encapsulate(struct packet *packet, const struct rte_flow_item *definition)
{
	int at = 0;

	for (; definition->type != RTE_FLOW_ITEM_TYPE_END; definition++) {
		splice(packet, at, 0, definition->spec, kind_of(definition->type)->header_size);
		at += kind_of(definition->type)->header_size;
	}
	note_entropy(packet);
}

/* On egress only the Ethernet header goes, to make way for a tunnel that carries IP. */
static bool
decapsulate(struct packet *packet, bool egress)
{
	const struct layout layout = layout_of(packet);
	const int size = egress ? layout.outer.l3 : layout.inner.start;

	splice(packet, 0, size, NULL, 0);
	return size != 0 && layout.outer.type != TYPE_MPLS && layout.outer.tags <= MAX_TAGS;
}

static bool
reframe(struct packet *packet, const struct rte_flow_action *action, bool egress)
{
	const struct action_data *data = action->conf;
	uint8_t tag[4] = {0};

	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_OF_POP_VLAN:
		if (layout_of(packet).outer.tags == 0)
			return false;
		splice(packet, 12, 4, NULL, 0);
		return true;
	case RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN:
		memcpy(tag, data->bytes, 2);
		splice(packet, 12, 0, tag, sizeof(tag));
		return true;
	case RTE_FLOW_ACTION_TYPE_VXLAN_DECAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_DECAP:
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		return decapsulate(packet, egress);
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
		encapsulate(packet, data->vxlan_encap.definition);
		return true;
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		encapsulate(packet, data->nvgre_encap.definition);
		return true;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		splice(packet, 0, 0, data->raw_encap.data, data->raw_encap.size);
		if (egress)
			note_entropy(packet);
		return true;
	default:
		return true;
	}
}

/* Where an action has two fields to choose from, a frame has at most one of them. */
static bool
edit(struct packet *packet, const struct rte_flow_action *action, bool egress)
{
	const struct action_data *data = action->conf;

	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_MARK:
		packet->marking = MARKED;
		packet->mark = data->mark.id;
		return true;
	case RTE_FLOW_ACTION_TYPE_FLAG:
		packet->marking = FLAGGED;
		return true;
	case RTE_FLOW_ACTION_TYPE_SET_META:
		return store_bits(whole(packet->meta, 4), data->set_meta.data, data->set_meta.mask);
	case RTE_FLOW_ACTION_TYPE_SET_TAG:
		return store_bits(whole(packet->tags[data->set_tag.index], 4), data->set_tag.data,
				  data->set_tag.mask);
	case RTE_FLOW_ACTION_TYPE_SET_MAC_SRC:
		return set_field(packet, RTE_FLOW_FIELD_MAC_SRC, data);
	case RTE_FLOW_ACTION_TYPE_SET_MAC_DST:
		return set_field(packet, RTE_FLOW_FIELD_MAC_DST, data);
	case RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID:
		return set_field(packet, RTE_FLOW_FIELD_VLAN_ID, data);
	case RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP:
		return store_bits((struct place){&packet->bytes[14], 1, 5, 3}, data->bytes[0], 7);
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC:
		return set_field(packet, RTE_FLOW_FIELD_IPV4_SRC, data);
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_DST:
		return set_field(packet, RTE_FLOW_FIELD_IPV4_DST, data);
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP:
		return set_field(packet, RTE_FLOW_FIELD_IPV4_DSCP, data);
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC:
		return set_field(packet, RTE_FLOW_FIELD_IPV6_SRC, data);
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_DST:
		return set_field(packet, RTE_FLOW_FIELD_IPV6_DST, data);
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP:
		return set_field(packet, RTE_FLOW_FIELD_IPV6_DSCP, data);
	case RTE_FLOW_ACTION_TYPE_SET_TTL:
		return set_field(packet, RTE_FLOW_FIELD_IPV4_TTL, data) ||
		       set_field(packet, RTE_FLOW_FIELD_IPV6_HOPLIMIT, data);
	case RTE_FLOW_ACTION_TYPE_DEC_TTL:
		return decrement(place_of(packet, RTE_FLOW_FIELD_IPV4_TTL, 0)) ||
		       decrement(place_of(packet, RTE_FLOW_FIELD_IPV6_HOPLIMIT, 0));
	case RTE_FLOW_ACTION_TYPE_SET_TP_SRC:
		return set_field(packet, RTE_FLOW_FIELD_TCP_PORT_SRC, data) ||
		       set_field(packet, RTE_FLOW_FIELD_UDP_PORT_SRC, data);
	case RTE_FLOW_ACTION_TYPE_SET_TP_DST:
		return set_field(packet, RTE_FLOW_FIELD_TCP_PORT_DST, data) ||
		       set_field(packet, RTE_FLOW_FIELD_UDP_PORT_DST, data);
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		return modify_field(packet, &data->modify);
	default:
		return reframe(packet, action, egress);
	}
}

bool
edit_packet(struct packet *packet, const struct rule *rule)
{
	for (int i = 0; i < rule->action_count; i++) {
		struct layout layout;

		if (!edit(packet, rule->meanings[i], rule->attributes.egress))
			return false;
		/* Between these two there is no frame to parse. */
		if (rule->actions[i].type == RTE_FLOW_ACTION_TYPE_RAW_DECAP &&
		    rule->actions[i + 1].type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP)
			continue;
		layout = layout_of(packet);
		packet_seal(packet, &layout.outer);
	}
	return true;
}
