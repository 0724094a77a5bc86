/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>

#include "devx/edits.h"
#include "devx/flow_table.h"
#include "devx/objects.h"

#define WORD_BITS 32
#define IPV6_ADDRESS_WORDS 8
#define IPV6_ADDRESSES_BIT 64

static const struct rewrite_field fields[] = {
	[FIELD_DMAC_HIGH] = {.header = IN_ETHERNET, .position = 0, .width = 32},
	[FIELD_DMAC_LOW] = {.header = IN_ETHERNET, .position = 32, .width = 16},
	[FIELD_SMAC_HIGH] = {.header = IN_ETHERNET, .position = 48, .width = 32},
	[FIELD_SMAC_LOW] = {.header = IN_ETHERNET, .position = 80, .width = 16},
	[FIELD_ETHERTYPE] = {.header = IN_ETHERTYPE, .position = 16, .width = 16},
	[FIELD_FIRST_VID] = {.header = IN_FIRST_TAG, .position = 20, .width = 12},
	[FIELD_DSCP] = {.header = IN_TRAFFIC_CLASS, .position = 0, .width = 6},
	[FIELD_ECN] = {.header = IN_TRAFFIC_CLASS, .position = 6, .width = 2},
	[FIELD_TTL] = {.header = IN_IPV4, .position = 64, .width = 8},
	[FIELD_IPV4_SOURCE] = {.header = IN_IPV4, .position = 96, .width = 32},
	[FIELD_IPV4_DESTINATION] = {.header = IN_IPV4, .position = 128, .width = 32},
	[FIELD_HOP_LIMIT] = {.header = IN_IPV6, .position = 56, .width = 8},
	[FIELD_TCP_SOURCE] = {.header = IN_TCP, .position = 0, .width = 16},
	[FIELD_TCP_DESTINATION] = {.header = IN_TCP, .position = 16, .width = 16},
	[FIELD_TCP_SEQUENCE] = {.header = IN_TCP, .position = 32, .width = 32},
	[FIELD_TCP_ACKNOWLEDGEMENT] = {.header = IN_TCP, .position = 64, .width = 32},
	[FIELD_TCP_FLAGS] = {.header = IN_TCP, .position = 103, .width = 9},
	[FIELD_UDP_SOURCE] = {.header = IN_UDP, .position = 0, .width = 16},
	[FIELD_UDP_DESTINATION] = {.header = IN_UDP, .position = 16, .width = 16},
};

static int
find_field(uint32_t number, struct rewrite_field *field, struct message *why)
{
	*field = (struct rewrite_field){.width = WORD_BITS};
	if (number - FIELD_IPV6_ADDRESSES < IPV6_ADDRESS_WORDS) {
		field->header = IN_IPV6;
		field->position = IPV6_ADDRESSES_BIT + (number - FIELD_IPV6_ADDRESSES) * WORD_BITS;
	} else if (number - FIELD_REGISTERS < REGISTER_COUNT) {
		field->header = IN_REGISTERS;
		field->position = (number - FIELD_REGISTERS) * WORD_BITS;
	} else if (number < ARRAY_SIZE(fields) && fields[number].width != 0) {
		*field = fields[number];
	} else {
		return explain(why, "rewriting field 0x%x is not simulated", number);
	}
	return 0;
}

static int
find_part(uint32_t number, uint32_t offset, uint32_t length, struct rewrite_field *field,
	  struct message *why)
{
	int ret = find_field(number, field, why);

	if (ret != 0)
		return ret;
	if (length == 0)
		length = WORD_BITS;
	if (offset + length > field->width)
		return explain(why, "field 0x%x has %u bits, not %u from bit %u", number,
			       field->width, length, offset);
	field->position += field->width - offset - length;
	field->width = length;
	return 0;
}

/* As libmlx5 allows (dr_action.c). */
static bool
can_add_to(uint32_t number)
{
	return number == FIELD_TTL || number == FIELD_HOP_LIMIT || number == FIELD_TCP_SEQUENCE ||
	       number == FIELD_TCP_ACKNOWLEDGEMENT;
}

/* An addition is to a whole field. net_mlx5 gives it an offset and a length all the same. */
static int
take_step(struct bits in, struct rewrite_step *step, struct message *why)
{
	uint32_t operation = bits_take(in, STEP_OPERATION);
	uint32_t number = bits_take(in, STEP_FIELD);
	uint32_t offset = bits_take(in, STEP_OFFSET);
	uint32_t length = bits_take(in, STEP_LENGTH);

	switch (operation) {
	case STEP_SET:
		step->operation = REWRITE_SET;
		step->value = bits_take(in, STEP_DATA);
		return find_part(number, offset, length, &step->target, why);
	case STEP_ADD:
		step->operation = REWRITE_ADD;
		step->value = bits_take(in, STEP_DATA);
		if (!can_add_to(number))
			return explain(why, "nothing can be added to field 0x%x", number);
		return find_field(number, &step->target, why);
	case STEP_COPY:
		step->operation = REWRITE_COPY;
		if (find_part(number, offset, length, &step->source, why) != 0)
			return -EINVAL;
		number = bits_take(in, STEP_TARGET_FIELD);
		return find_part(number, bits_take(in, STEP_TARGET_OFFSET), length, &step->target,
				 why);
	default:
		return explain(why, "there is no action of type %u", operation);
	}
}

/* libmlx5 refuses these too, since the card would write both to the same place (dr_action.c). */
static bool
mixes(const struct rewrite *rewrite, enum rewrite_header one, enum rewrite_header other)
{
	uint32_t headers = 0;

	for (unsigned int i = 0; i < rewrite->count; i++)
		headers |= 1U << rewrite->steps[i].target.header;
	return (headers & 1U << one) != 0 && (headers & 1U << other) != 0;
}

int
edit_read_rewrite(const struct nic *nic, enum rule_direction direction, const uint8_t *actions,
		  size_t count, struct edit *edit, struct message *why)
{
	*edit = (struct edit){.type = RULE_REWRITE, .direction = direction};
	if (!nic_has(nic, CAP_REWRITE))
		return explain(why, "this device does not rewrite headers");
	if (count == 0 || count > REWRITE_STEPS_MAX)
		return explain(why, "it has %zu actions; the device takes 1 to %d", count,
			       REWRITE_STEPS_MAX);
	edit->rewrite.count = count;
	for (size_t i = 0; i < count; i++) {
		uint8_t copy[MODIFY_ACTION_BYTES];
		struct bits in = {.bytes = copy, .size = sizeof(copy)};

		memcpy(copy, actions + i * sizeof(copy), sizeof(copy));
		if (take_step(in, &edit->rewrite.steps[i], why) != 0)
			return -EINVAL;
		if (bits_first_set(in) >= 0)
			return explain(why, "action %zu has a reserved bit set", i);
	}
	if (mixes(&edit->rewrite, IN_IPV4, IN_IPV6) || mixes(&edit->rewrite, IN_TCP, IN_UDP))
		return explain(why, "it rewrites both IPv4 and IPv6, or both TCP and UDP");
	return 0;
}

/* The card has to find the lengths in them, so net_mlx5 too refuses any without IP. */
static bool
is_tunnel(uint32_t type, const uint8_t *data, size_t size)
{
	const struct parse_hints no_hints = {0};
	const struct layer *outer;
	struct packet packet;

	packet_parse_sent(&packet, data, size, &no_hints, true);
	outer = &packet.outer;
	if (outer->headers_end == 0 || (outer->protocol == IPPROTO_UDP && outer->l4 == 0))
		return false;
	if (type == REFORMAT_L2_TO_VXLAN)
		return outer->protocol == IPPROTO_UDP;
	return type != REFORMAT_L2_TO_NVGRE || packet.tunnel == TUNNEL_GRE;
}

int
edit_read_reformat(const struct nic *nic, uint32_t type, const uint8_t *data, size_t size,
		   struct edit *edit, struct message *why)
{
	*edit = (struct edit){.type = RULE_ENCAP};
	if (!nic_has(nic, CAP_REFORMAT))
		return explain(why, "this device does not reformat packets");
	if (type > REFORMAT_L2_TO_L3_TUNNEL)
		return explain(why, "type 0x%x is not simulated", type);
	if (size > REFORMAT_BYTES_MAX)
		return explain(why, "it has %zu bytes; the device takes %d", size,
			       REFORMAT_BYTES_MAX);
	if (type == REFORMAT_L3_TUNNEL_TO_L2) {
		edit->type = RULE_DECAP_IP;
		/* The two sizes that libmlx5 knows (dr_ste.c). */
		if (size != ETH_HLEN && size != ETH_HLEN + VLAN_TAG_SIZE)
			return explain(why,
				       "its data is not an Ethernet header with at most one tag");
	} else if (!is_tunnel(type, data, size)) {
		return explain(why, "its data is not the headers of such a tunnel over IP");
	}
	edit->reformat.replaces_ethernet = type == REFORMAT_L2_TO_L3_TUNNEL;
	edit->reformat.size = size;
	memcpy(edit->reformat.bytes, data, size);
	return 0;
}

struct rule_action
edit_action(struct edit_object *object)
{
	struct rule_action action = {.type = object->edit.type, .object = &object->object};

	if (action.type == RULE_REWRITE) {
		action.rewrite = &object->edit.rewrite;
		action.value = object->edit.direction;
	} else if (action.type != RULE_DECAP) {
		action.reformat = &object->edit.reformat;
	}
	return action;
}

static enum status
create_edit(struct mailbox *mailbox, enum object_type type, const struct edit *edit)
{
	enum status status = firmware_create(mailbox, type, sizeof(struct edit_object));

	if (status == STATUS_OK)
		((struct edit_object *)mailbox->object)->edit = *edit;
	return status;
}

enum status
firmware_create_modify_header(struct mailbox *mailbox)
{
	size_t count = bits_take(mailbox->in, MODIFY_ACTION_COUNT);
	uint8_t *actions = mailbox->in.bytes + HEADER_BYTES;
	enum rule_direction direction;
	enum status status =
		firmware_check_size(mailbox, HEADER_BYTES + count * MODIFY_ACTION_BYTES);
	struct message why;
	struct edit edit;

	if (status != STATUS_OK)
		return status;
	if (!flow_table_take_direction(mailbox, MODIFY_TABLE_TYPE, &direction))
		return STATUS_BAD_PARAMETER;
	if (edit_read_rewrite(mailbox->nic, direction, actions, count, &edit, &why) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s", why.text);
	memset(actions, 0, count * MODIFY_ACTION_BYTES);
	return create_edit(mailbox, OBJECT_MODIFY_HEADER, &edit);
}

enum status
firmware_create_reformat(struct mailbox *mailbox)
{
	uint32_t type = bits_take(mailbox->in, REFORMAT_TYPE);
	size_t size = bits_take(mailbox->in, REFORMAT_SIZE);
	uint8_t *data = mailbox->in.bytes + REFORMAT_BYTES;
	enum status status = firmware_check_size(mailbox, REFORMAT_BYTES + size);
	struct message why;
	struct edit edit;

	if (status != STATUS_OK)
		return status;
	if (edit_read_reformat(mailbox->nic, type, data, size, &edit, &why) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s", why.text);
	memset(data, 0, size);
	return create_edit(mailbox, OBJECT_REFORMAT, &edit);
}
