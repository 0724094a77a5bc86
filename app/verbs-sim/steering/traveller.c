/* SPDX-License-Identifier: BSD-3-Clause */

#include "steering/traveller.h"
#include "steering/features.h"

void
traveller_start(struct traveller *traveller, const struct packet *packet)
{
	traveller->table = NULL;
	traveller->priority = 0;
	traveller->tag = 0;
	traveller->packet = *packet;
	match_from_packet(&traveller->key, packet);
}

static void
take_bytes(struct traveller *traveller)
{
	memcpy(traveller->frame, traveller->packet.data, traveller->packet.length);
	traveller->packet.data = traveller->frame;
}

void
traveller_copy(struct traveller *copy, const struct traveller *traveller)
{
	memcpy(copy, traveller, offsetof(struct traveller, frame));
	if (traveller_is_edited(traveller))
		take_bytes(copy);
}

/* Returns the new length, or 0. */
static uint32_t
edit_frame(struct traveller *traveller, const struct rule_action *action)
{
	const struct packet *packet = &traveller->packet;
	uint8_t *frame = traveller->frame;

	switch (action->type) {
	case RULE_DECAP:
		return reformat_decap(frame, packet);
	case RULE_DECAP_IP:
		return reformat_decap_ip(frame, packet, action->reformat);
	case RULE_POP_VLAN:
		return reformat_pop_vlan(frame, packet);
	case RULE_PUSH_VLAN:
		return reformat_push_vlan(frame, packet, action->value);
	case RULE_ENCAP:
		return reformat_encap(frame, packet, action->reformat);
	default:
		rewrite_apply(action->rewrite, frame, &packet->outer, traveller->key.registers);
		return packet->length;
	}
}

bool
traveller_edit(struct traveller *traveller, const struct nic *nic, const struct rule_action *action)
{
	uint32_t registers[REGISTER_COUNT];
	uint32_t length;

	if (!traveller_is_edited(traveller))
		take_bytes(traveller);
	length = edit_frame(traveller, action);
	if (length == 0)
		return false;
	nic_parse(nic, &traveller->packet, traveller->frame, length);
	memcpy(registers, traveller->key.registers, sizeof(registers));
	match_from_packet(&traveller->key, &traveller->packet);
	memcpy(traveller->key.registers, registers, sizeof(registers));
	return true;
}
