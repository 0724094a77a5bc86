/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "chance.h"
#include "draw_frame.h"
#include "draw_rule.h"

enum need {
	NEEDS_NOTHING,
	NEEDS_ETHERNET,
	NEEDS_TAG,
	NEEDS_IPV4,
	NEEDS_IPV6,
	NEEDS_IPV6_ADDRESSES,
	NEEDS_TCP,
	NEEDS_UDP,
};

struct target {
	enum rte_flow_field_id field;
	enum need need;
	uint32_t bits;
	enum rte_flow_action_type setter; /* END if only modify_field writes it */
	bool adds;
};

static const struct target targets[] = {
	{RTE_FLOW_FIELD_MAC_DST, NEEDS_ETHERNET, 48, RTE_FLOW_ACTION_TYPE_SET_MAC_DST, false},
	{RTE_FLOW_FIELD_MAC_SRC, NEEDS_ETHERNET, 48, RTE_FLOW_ACTION_TYPE_SET_MAC_SRC, false},
	{RTE_FLOW_FIELD_VLAN_ID, NEEDS_TAG, 12, RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID, false},
	{RTE_FLOW_FIELD_IPV4_DSCP, NEEDS_IPV4, 6, RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP, false},
	{RTE_FLOW_FIELD_IPV4_TTL, NEEDS_IPV4, 8, RTE_FLOW_ACTION_TYPE_SET_TTL, true},
	{RTE_FLOW_FIELD_IPV4_SRC, NEEDS_IPV4, 32, RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC, false},
	{RTE_FLOW_FIELD_IPV4_DST, NEEDS_IPV4, 32, RTE_FLOW_ACTION_TYPE_SET_IPV4_DST, false},
	{RTE_FLOW_FIELD_IPV6_DSCP, NEEDS_IPV6, 6, RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP, false},
	{RTE_FLOW_FIELD_IPV6_HOPLIMIT, NEEDS_IPV6, 8, RTE_FLOW_ACTION_TYPE_SET_TTL, true},
	{RTE_FLOW_FIELD_IPV6_SRC, NEEDS_IPV6_ADDRESSES, 128, RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC,
	 false},
	{RTE_FLOW_FIELD_IPV6_DST, NEEDS_IPV6_ADDRESSES, 128, RTE_FLOW_ACTION_TYPE_SET_IPV6_DST,
	 false},
	{RTE_FLOW_FIELD_TCP_PORT_SRC, NEEDS_TCP, 16, RTE_FLOW_ACTION_TYPE_SET_TP_SRC, false},
	{RTE_FLOW_FIELD_TCP_PORT_DST, NEEDS_TCP, 16, RTE_FLOW_ACTION_TYPE_SET_TP_DST, false},
	{RTE_FLOW_FIELD_TCP_SEQ_NUM, NEEDS_TCP, 32, RTE_FLOW_ACTION_TYPE_END, true},
	{RTE_FLOW_FIELD_TCP_ACK_NUM, NEEDS_TCP, 32, RTE_FLOW_ACTION_TYPE_END, true},
	{RTE_FLOW_FIELD_UDP_PORT_SRC, NEEDS_UDP, 16, RTE_FLOW_ACTION_TYPE_SET_TP_SRC, false},
	{RTE_FLOW_FIELD_UDP_PORT_DST, NEEDS_UDP, 16, RTE_FLOW_ACTION_TYPE_SET_TP_DST, false},
	{RTE_FLOW_FIELD_TAG, NEEDS_NOTHING, 32, RTE_FLOW_ACTION_TYPE_SET_TAG, false},
	{RTE_FLOW_FIELD_META, NEEDS_NOTHING, 32, RTE_FLOW_ACTION_TYPE_SET_META, false},
};

static const uint32_t register_values[] = {1, 2, 0x101, 0x12345678, UINT32_MAX};

static const struct target *
draw_target(const struct named_headers *named)
{
	const bool met[] = {
		[NEEDS_NOTHING] = true,
		[NEEDS_ETHERNET] = named->ethernet,
		[NEEDS_TAG] = named->tags != 0,
		[NEEDS_IPV4] = named->type == TYPE_IPV4,
		[NEEDS_IPV6] = named->type == TYPE_IPV6,
		[NEEDS_IPV6_ADDRESSES] = named->type == TYPE_IPV6 &&
					 (!named->icmp6_in_ip || named->protocol == IPPROTO_ICMPV6),
		[NEEDS_TCP] = named->protocol == IPPROTO_TCP,
		[NEEDS_UDP] = named->protocol == IPPROTO_UDP,
	};
	const struct target *target;

	do
		target = &ANY_OF(targets);
	while (!met[target->need]);
	return target;
}

static void
draw_value(const struct target *target, uint8_t *value)
{
	if (target->need == NEEDS_NOTHING)
		memcpy(value, &ANY_OF(register_values), sizeof(uint32_t));
	else if (target->bits == 6)
		value[0] = random_below(64);
	else if (target->bits == 8)
		value[0] = draw_ttl();
	else if (target->bits == 12)
		put16(value, draw_tci() & 0xfff);
	else if (target->bits == 16)
		put16(value, draw_port());
	else if (target->bits == 48)
		draw_mac(value);
	else if (one_in(3))
		random_fill(value, target->bits / 8);
	else
		draw_ip_address(target->bits == 32 ? TYPE_IPV4 : TYPE_IPV6, value);
}

static void
add_setter(struct rule *rule, const struct target *target)
{
	static const uint32_t masks[] = {UINT32_MAX, UINT32_MAX, 0xff, 0xffff0000, 0x0ff0, 0x0f0f};
	struct action_data *data;

	if (target->setter == RTE_FLOW_ACTION_TYPE_SET_TTL && one_in(2)) {
		add_action(rule, RTE_FLOW_ACTION_TYPE_DEC_TTL);
		return;
	}
	data = add_action(rule, target->setter);
	draw_value(target, data->bytes);
	if (target->setter == RTE_FLOW_ACTION_TYPE_SET_META)
		data->set_meta.mask = ANY_OF(masks);
	if (target->setter == RTE_FLOW_ACTION_TYPE_SET_TAG) {
		data->set_tag.mask = ANY_OF(masks);
		data->set_tag.index = random_below(TAG_REGISTERS);
	}
}

static uint32_t
draw_level(const struct target *target)
{
	return target->field == RTE_FLOW_FIELD_TAG ? random_below(TAG_REGISTERS) : 0;
}

static void
add_modify_field(struct rule *rule, const struct target *target, const struct target *source)
{
	struct action_data *data = add_action(rule, RTE_FLOW_ACTION_TYPE_MODIFY_FIELD);
	struct rte_flow_action_modify_field *modify = &data->modify;
	/* Any other value might be a tunnel's port, before what is not that tunnel. */
	const bool from_pool = target->field == RTE_FLOW_FIELD_UDP_PORT_DST;

	modify->dst.field = target->field;
	modify->dst.level = draw_level(target);
	modify->width = target->bits;
	if (!from_pool && source != target && one_in(3)) {
		/* No more than 64 bits, which keeps three of these within a rule's 16 words. */
		modify->width = RTE_MIN(RTE_MIN(target->bits, source->bits), 64U);
		if (one_in(2))
			modify->width -= random_below(modify->width);
		modify->dst.offset = random_below(target->bits - modify->width + 1);
		modify->src.field = source->field;
		modify->src.level = draw_level(source);
		modify->src.offset = random_below(source->bits - modify->width + 1);
		return;
	}
	if (target->adds && one_in(2)) {
		modify->operation = one_in(2) ? RTE_FLOW_MODIFY_ADD : RTE_FLOW_MODIFY_SUB;
	} else if (!from_pool && one_in(2)) {
		modify->width -= random_below(modify->width);
		modify->dst.offset = random_below(target->bits - modify->width + 1);
	}
	if (one_in(3)) {
		modify->src.field = RTE_FLOW_FIELD_POINTER;
		modify->src.pvalue = data->buffer;
		draw_value(target, data->buffer);
	} else {
		modify->src.field = RTE_FLOW_FIELD_VALUE;
		draw_value(target, modify->src.value);
	}
}

void
draw_rewrite(struct rule *rule, const struct named_headers *named)
{
	const struct target *target = draw_target(named);

	/* The card would spoil the checksum. */
	if (target->need == NEEDS_IPV6_ADDRESSES && named->protocol == IPPROTO_ICMPV6)
		rule->standing = FORBIDDEN;
	if (target->setter != RTE_FLOW_ACTION_TYPE_END && one_in(2))
		add_setter(rule, target);
	else
		add_modify_field(rule, target, draw_target(named));
}
