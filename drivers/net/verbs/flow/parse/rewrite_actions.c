/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that rewrite a header's field or a register: modify_field, and the set_* family. */

#include <netinet/in.h>

#include "flow/parse/action.h"

#define WORD_BITS 32U
#define MAC_LOW_BITS 16U

/* What modify_field calls a field. It may be several words. */
struct field {
	enum verbs_word word; /* the least significant */
	unsigned int bits;    /* 0 if it cannot be rewritten */
	enum verbs_flow_l3 l3;
	enum verbs_flow_l4 l4;
	bool can_add;
};

static const struct field header_fields[] = {
	[RTE_FLOW_FIELD_MAC_DST] = {.word = VERBS_WORD_DST_MAC, .bits = 48},
	[RTE_FLOW_FIELD_MAC_SRC] = {.word = VERBS_WORD_SRC_MAC, .bits = 48},
	[RTE_FLOW_FIELD_VLAN_ID] = {.word = VERBS_WORD_VLAN_ID, .bits = 12},
	[RTE_FLOW_FIELD_MAC_TYPE] = {.word = VERBS_WORD_ETHER_TYPE, .bits = 16},
	[RTE_FLOW_FIELD_IPV4_DSCP] = {.word = VERBS_WORD_DSCP, .bits = 6, .l3 = VERBS_IPV4},
	[RTE_FLOW_FIELD_IPV4_TTL] = {.word = VERBS_WORD_IPV4_TTL,
				     .bits = 8,
				     .l3 = VERBS_IPV4,
				     .can_add = true},
	[RTE_FLOW_FIELD_IPV4_SRC] = {.word = VERBS_WORD_IPV4_SRC, .bits = 32, .l3 = VERBS_IPV4},
	[RTE_FLOW_FIELD_IPV4_DST] = {.word = VERBS_WORD_IPV4_DST, .bits = 32, .l3 = VERBS_IPV4},
	[RTE_FLOW_FIELD_IPV6_DSCP] = {.word = VERBS_WORD_DSCP, .bits = 6, .l3 = VERBS_IPV6},
	[RTE_FLOW_FIELD_IPV6_HOPLIMIT] = {.word = VERBS_WORD_HOP_LIMIT,
					  .bits = 8,
					  .l3 = VERBS_IPV6,
					  .can_add = true},
	[RTE_FLOW_FIELD_IPV6_SRC] = {.word = VERBS_WORD_IPV6_SRC, .bits = 128, .l3 = VERBS_IPV6},
	[RTE_FLOW_FIELD_IPV6_DST] = {.word = VERBS_WORD_IPV6_DST, .bits = 128, .l3 = VERBS_IPV6},
	[RTE_FLOW_FIELD_TCP_PORT_SRC] = {.word = VERBS_WORD_TCP_SRC, .bits = 16, .l4 = VERBS_TCP},
	[RTE_FLOW_FIELD_TCP_PORT_DST] = {.word = VERBS_WORD_TCP_DST, .bits = 16, .l4 = VERBS_TCP},
	[RTE_FLOW_FIELD_TCP_SEQ_NUM] = {.word = VERBS_WORD_TCP_SEQUENCE,
					.bits = 32,
					.l4 = VERBS_TCP,
					.can_add = true},
	[RTE_FLOW_FIELD_TCP_ACK_NUM] = {.word = VERBS_WORD_TCP_ACK,
					.bits = 32,
					.l4 = VERBS_TCP,
					.can_add = true},
	[RTE_FLOW_FIELD_TCP_FLAGS] = {.word = VERBS_WORD_TCP_FLAGS, .bits = 9, .l4 = VERBS_TCP},
	[RTE_FLOW_FIELD_UDP_PORT_SRC] = {.word = VERBS_WORD_UDP_SRC, .bits = 16, .l4 = VERBS_UDP},
	[RTE_FLOW_FIELD_UDP_PORT_DST] = {.word = VERBS_WORD_UDP_DST, .bits = 16, .l4 = VERBS_UDP},
};

/* Some bits of a field. They count from its least significant one. */
struct span {
	struct field field;
	unsigned int first;
};

/* The longest run of bits from there on that lies in one word. */
struct piece {
	enum verbs_word word;
	unsigned int offset;
	unsigned int width;
};

static struct piece
piece_at(const struct field *field, unsigned int bit)
{
	const unsigned int low_bits = field->bits == 48 ? MAC_LOW_BITS : WORD_BITS;
	struct piece piece = {.word = field->word, .offset = bit, .width = low_bits - bit};

	if (bit >= low_bits) {
		piece.word += 1 + (bit - low_bits) / WORD_BITS;
		piece.offset = (bit - low_bits) % WORD_BITS;
		piece.width = WORD_BITS - piece.offset;
	}
	return piece;
}

/* From the value of a whole field, in network order. */
static uint32_t
read_bits(const struct field *field, const uint8_t *value, unsigned int first, unsigned int width)
{
	const unsigned int last_byte = (field->bits - 1) / CHAR_BIT;
	uint32_t bits = 0;

	for (unsigned int bit = first + width; bit-- > first;)
		bits = bits << 1 | (value[last_byte - bit / CHAR_BIT] >> bit % CHAR_BIT & 1);
	return bits;
}

/*
 * The card rewrites after it has popped tags and before it pushes any. That order shows only in
 * the VLAN ID, so other fields may come anywhere between the tunnel's removal and the next one.
 */
static int
note_use(struct verbs_parser *parser, enum verbs_word word)
{
	if (word >= VERBS_WORD_REGISTERS)
		return 0;
	parser->rewrote_headers = true;
	if (word != VERBS_WORD_VLAN_ID)
		return verbs_parser_reach(parser, parser->stage);
	return verbs_parser_reach(parser, VERBS_VLAN_REWRITTEN);
}

/* The kernel's tc refuses this too (mlx5/core/en_tc.c). */
static bool
spoils_icmp6(const struct verbs_parser *parser, enum verbs_word word)
{
	const struct verbs_flow_layer *layer = verbs_parser_outermost(parser);

	return word >= VERBS_WORD_IPV6_SRC && word < VERBS_WORD_TCP_SRC &&
	       layer->mask.protocol == UINT8_MAX && layer->value.protocol == IPPROTO_ICMPV6;
}

static int
append(struct verbs_parser *parser, const struct verbs_rewrite *rewrite)
{
	struct verbs_flow_draft *draft = parser->draft;
	int ret = verbs_parser_need(parser, VERBS_FEATURE_REWRITE);

	if (ret != 0)
		return ret;
	ret = note_use(parser, rewrite->word);
	if (ret != 0)
		return ret;
	if (spoils_icmp6(parser, rewrite->word))
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the card does not mend ICMPv6's checksum, which covers "
					   "the addresses; rewrite such packets in software");
	if (draft->rewrites.count >= parser->abilities->max_rewrites)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the card cannot rewrite so much in one rule (a MAC address counts twice, "
			"and an IPv6 address four times); jump to a second rule for the rest");
	if (draft->rewrites.count == 0)
		draft->causes.rewrite = parser->cause;
	draft->rewrites.list[draft->rewrites.count++] = *rewrite;
	parser->rule->actions.rewrites = &draft->rewrites;
	return 0;
}

int
verbs_parser_set_word(struct verbs_parser *parser, enum verbs_word word, uint32_t value,
		      uint32_t mask)
{
	/* One rewrite for each run of ones. */
	while (mask != 0) {
		const unsigned int offset = rte_bsf32(mask);
		const unsigned int width = rte_bsf64(~((uint64_t)mask >> offset));
		const uint32_t ones = RTE_LEN2MASK(width, uint32_t);
		const struct verbs_rewrite rewrite = {
			.operation = VERBS_REWRITE_SET,
			.word = word,
			.offset = offset,
			.width = width,
			.value = value >> offset & ones,
		};
		const int ret = append(parser, &rewrite);

		if (ret != 0)
			return ret;
		mask &= ~(ones << offset);
	}
	return 0;
}

static int
set_bits(struct verbs_parser *parser, const struct span *span, unsigned int width,
	 const uint8_t *value)
{
	for (unsigned int done = 0; done < width;) {
		const struct piece piece = piece_at(&span->field, span->first + done);
		const unsigned int count = RTE_MIN(piece.width, width - done);
		const uint32_t bits = read_bits(&span->field, value, span->first + done, count);
		const int ret =
			verbs_parser_set_word(parser, piece.word, bits << piece.offset,
					      RTE_LEN2MASK(count, uint32_t) << piece.offset);

		if (ret != 0)
			return ret;
		done += count;
	}
	return 0;
}

static int
copy_bits(struct verbs_parser *parser, const struct span *to, const struct span *from,
	  unsigned int width)
{
	int ret = verbs_parser_need(parser, VERBS_FEATURE_COPY);

	if (ret == 0)
		ret = note_use(parser, from->field.word);
	for (unsigned int done = 0; done < width && ret == 0;) {
		const struct piece target = piece_at(&to->field, to->first + done);
		const struct piece source = piece_at(&from->field, from->first + done);
		const unsigned int room = RTE_MIN(target.width, source.width);
		const struct verbs_rewrite rewrite = {
			.operation = VERBS_REWRITE_COPY,
			.word = target.word,
			.offset = target.offset,
			.width = RTE_MIN(room, width - done),
			.source_word = source.word,
			.source_offset = source.offset,
		};

		ret = append(parser, &rewrite);
		done += rewrite.width;
	}
	return ret;
}

static int
add(struct verbs_parser *parser, const struct field *field, uint32_t amount)
{
	const struct verbs_rewrite rewrite = {
		.operation = VERBS_REWRITE_ADD,
		.word = field->word,
		.width = field->bits,
		.value = amount & RTE_LEN2MASK(field->bits, uint32_t),
	};

	return append(parser, &rewrite);
}

static int
find_register(struct verbs_parser *parser, unsigned int number, struct field *field)
{
	*field = (struct field){.word = VERBS_WORD_REGISTERS + number, .bits = WORD_BITS};
	return verbs_parser_need_register(parser, number);
}

static int
find_field(struct verbs_parser *parser, const verbs_field_data_t *data, struct field *field)
{
	const struct verbs_flow_layer *layer = verbs_parser_outermost(parser);
	const unsigned int id = data->field;

	if (id == RTE_FLOW_FIELD_META)
		return find_register(parser, VERBS_META_REGISTER, field);
	if (id == RTE_FLOW_FIELD_TAG)
		return find_register(parser,
				     VERBS_FIRST_TAG_REGISTER +
					     RTE_MIN(verbs_tag_index_of(data), UINT8_MAX),
				     field);
	if (id >= RTE_DIM(header_fields) || header_fields[id].bits == 0)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the fields are the MAC addresses and type, the VLAN ID, DSCP, TTL, the IP "
			"addresses, the ports, TCP's numbers and flags, tags and meta");
	*field = header_fields[id];
	if (data->level > 1)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "only the outermost headers can be rewritten or copied");
	if ((field->l3 != VERBS_ANY_L3 && layer->l3 != VERBS_ANY_L3 && field->l3 != layer->l3) ||
	    (field->l4 != VERBS_ANY_L4 && layer->l4 != VERBS_ANY_L4 && field->l4 != layer->l4))
		return verbs_parser_refuse(parser, EINVAL,
					   "the pattern rules this field's header out");
	if (field->word == VERBS_WORD_DSCP && layer->l3 == VERBS_ANY_L3)
		return verbs_parser_refuse(parser, EINVAL,
					   "the card has one DSCP field for IPv4 and IPv6, so the "
					   "pattern must say which");
	return 0;
}

/* As in net_mlx5, an offset skips a header's first bits, but a register's least significant. */
static int
find_span(struct verbs_parser *parser, const verbs_field_data_t *data, uint32_t width,
	  struct span *span)
{
	const int ret = find_field(parser, data, &span->field);

	if (ret != 0)
		return ret;
	if (width == 0 || (uint64_t)data->offset + width > span->field.bits)
		return verbs_parser_refuse(parser, EINVAL,
					   "the offset and the width must name bits of the field");
	if (span->field.word >= VERBS_WORD_REGISTERS)
		span->first = data->offset;
	else
		span->first = span->field.bits - data->offset - width;
	return 0;
}

static int
modify_by_value(struct verbs_parser *parser, const struct rte_flow_action_modify_field *conf,
		const struct span *span, const uint8_t *value)
{
	const struct field *field = &span->field;
	uint32_t number;

	if (value == NULL)
		return verbs_parser_refuse(parser, EINVAL, "the pointer to the value is NULL");
	/* A value is given as in its item, and those of registers are in the CPU's order. */
	if (field->word >= VERBS_WORD_REGISTERS) {
		memcpy(&number, value, sizeof(number));
		number = rte_cpu_to_be_32(number);
		value = (const uint8_t *)&number;
	}
	if (conf->operation == RTE_FLOW_MODIFY_SET)
		return set_bits(parser, span, conf->width, value);
	if (!field->can_add || conf->width != field->bits ||
	    (conf->operation != RTE_FLOW_MODIFY_ADD && conf->operation != RTE_FLOW_MODIFY_SUB))
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the card adds only to the whole of a TTL, a hop limit "
					   "or TCP's numbers");
	number = read_bits(field, value, 0, field->bits);
	return add(parser, field, conf->operation == RTE_FLOW_MODIFY_ADD ? number : -number);
}

static int
parse_modify_field(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_modify_field *conf = action->conf;
	struct span from = {0};
	struct span to = {0};
	int ret = find_span(parser, &conf->dst, conf->width, &to);

	if (ret != 0)
		return ret;
	if (conf->src.field == RTE_FLOW_FIELD_VALUE)
		return modify_by_value(parser, conf, &to, conf->src.value);
	if (conf->src.field == RTE_FLOW_FIELD_POINTER)
		return modify_by_value(parser, conf, &to, conf->src.pvalue);
	ret = find_span(parser, &conf->src, conf->width, &from);
	if (ret != 0)
		return ret;
	if (conf->operation != RTE_FLOW_MODIFY_SET || from.field.word == to.field.word)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "a field can only be copied, and only to another field");
	return copy_bits(parser, &to, &from, conf->width);
}

/* The older actions say nothing of a frame that lacks the header, so the pattern must have it. */
static int
find_matched(const struct verbs_parser *parser, enum rte_flow_field_id id, struct span *span)
{
	const struct verbs_flow_layer *layer = verbs_parser_outermost(parser);

	*span = (struct span){.field = header_fields[id]};
	if ((span->field.l3 != VERBS_ANY_L3 && span->field.l3 != layer->l3) ||
	    (span->field.l4 != VERBS_ANY_L4 && span->field.l4 != layer->l4))
		return verbs_parser_refuse(parser, EINVAL,
					   "the pattern must have the header that this rewrites; "
					   "after a decapsulation, inside the tunnel");
	return 0;
}

/* The field that one of the older actions means. */
static enum rte_flow_field_id
field_of(const struct verbs_parser *parser, enum rte_flow_action_type type)
{
	const struct verbs_flow_layer *layer = verbs_parser_outermost(parser);

	switch (type) {
	case RTE_FLOW_ACTION_TYPE_SET_MAC_SRC:
		return RTE_FLOW_FIELD_MAC_SRC;
	case RTE_FLOW_ACTION_TYPE_SET_MAC_DST:
		return RTE_FLOW_FIELD_MAC_DST;
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC:
		return RTE_FLOW_FIELD_IPV4_SRC;
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_DST:
		return RTE_FLOW_FIELD_IPV4_DST;
	case RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP:
		return RTE_FLOW_FIELD_IPV4_DSCP;
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC:
		return RTE_FLOW_FIELD_IPV6_SRC;
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_DST:
		return RTE_FLOW_FIELD_IPV6_DST;
	case RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP:
		return RTE_FLOW_FIELD_IPV6_DSCP;
	case RTE_FLOW_ACTION_TYPE_SET_TP_SRC:
		return layer->l4 == VERBS_TCP ? RTE_FLOW_FIELD_TCP_PORT_SRC
					      : RTE_FLOW_FIELD_UDP_PORT_SRC;
	case RTE_FLOW_ACTION_TYPE_SET_TP_DST:
		return layer->l4 == VERBS_TCP ? RTE_FLOW_FIELD_TCP_PORT_DST
					      : RTE_FLOW_FIELD_UDP_PORT_DST;
	default:
		return layer->l3 == VERBS_IPV6 ? RTE_FLOW_FIELD_IPV6_HOPLIMIT
					       : RTE_FLOW_FIELD_IPV4_TTL;
	}
}

/* Each one's configuration is just the field, as on the wire. */
static int
parse_set(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	struct span span;
	const int ret = find_matched(parser, field_of(parser, action->type), &span);

	if (ret != 0)
		return ret;
	if (span.field.word == VERBS_WORD_DSCP &&
	    *(const uint8_t *)action->conf >> span.field.bits != 0)
		return verbs_parser_refuse(parser, EINVAL, "give a DSCP from 0 to 63");
	return set_bits(parser, &span, span.field.bits, action->conf);
}

static int
parse_dec_ttl(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	struct span span;
	const int ret = find_matched(parser, field_of(parser, action->type), &span);

	if (ret != 0)
		return ret;
	return add(parser, &span.field, -1);
}

static int
set_register(struct verbs_parser *parser, unsigned int number, uint32_t value, uint32_t mask)
{
	const int ret = verbs_parser_need_register(parser, number);

	if (ret != 0)
		return ret;
	if (mask == 0)
		return verbs_parser_refuse(parser, EINVAL, "the mask must name the bits to set");
	return verbs_parser_set_word(parser, VERBS_WORD_REGISTERS + number, value, mask);
}

static int
parse_set_tag(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_set_tag *tag = action->conf;

	return set_register(parser, VERBS_FIRST_TAG_REGISTER + tag->index, tag->data, tag->mask);
}

static int
parse_set_meta(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_set_meta *meta = action->conf;

	return set_register(parser, VERBS_META_REGISTER, meta->data, meta->mask);
}

const struct verbs_action_kind verbs_rewrite_actions[] = {
	{.type = RTE_FLOW_ACTION_TYPE_MODIFY_FIELD,
	 .needs_conf = true,
	 .parse = parse_modify_field},
	{.type = RTE_FLOW_ACTION_TYPE_SET_MAC_SRC, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_MAC_DST, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV4_DST, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV6_DST, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_TP_SRC, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_TP_DST, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_SET_TTL, .needs_conf = true, .parse = parse_set},
	{.type = RTE_FLOW_ACTION_TYPE_DEC_TTL, .parse = parse_dec_ttl},
	{.type = RTE_FLOW_ACTION_TYPE_SET_TAG, .needs_conf = true, .parse = parse_set_tag},
	{.type = RTE_FLOW_ACTION_TYPE_SET_META, .needs_conf = true, .parse = parse_set_meta},
	{.type = RTE_FLOW_ACTION_TYPE_END},
};
