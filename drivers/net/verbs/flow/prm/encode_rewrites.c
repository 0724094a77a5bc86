/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/prm/encode.h"

#define FIELD_OF_REGISTER_0 0x51

/* Firmware's number for each word of a header. */
static const uint8_t header_fields[VERBS_WORD_REGISTERS] = {
	[VERBS_WORD_DST_MAC] = 0x05,	  [VERBS_WORD_DST_MAC + 1] = 0x04,
	[VERBS_WORD_SRC_MAC] = 0x02,	  [VERBS_WORD_SRC_MAC + 1] = 0x01,
	[VERBS_WORD_ETHER_TYPE] = 0x03,	  [VERBS_WORD_VLAN_ID] = 0x17,
	[VERBS_WORD_DSCP] = 0x06,	  [VERBS_WORD_IPV4_TTL] = 0x0a,
	[VERBS_WORD_IPV4_SRC] = 0x15,	  [VERBS_WORD_IPV4_DST] = 0x16,
	[VERBS_WORD_HOP_LIMIT] = 0x47,	  [VERBS_WORD_IPV6_SRC] = 0x10,
	[VERBS_WORD_IPV6_SRC + 1] = 0x0f, [VERBS_WORD_IPV6_SRC + 2] = 0x0e,
	[VERBS_WORD_IPV6_SRC + 3] = 0x0d, [VERBS_WORD_IPV6_DST] = 0x14,
	[VERBS_WORD_IPV6_DST + 1] = 0x13, [VERBS_WORD_IPV6_DST + 2] = 0x12,
	[VERBS_WORD_IPV6_DST + 3] = 0x11, [VERBS_WORD_TCP_SRC] = 0x08,
	[VERBS_WORD_TCP_DST] = 0x09,	  [VERBS_WORD_TCP_SEQUENCE] = 0x59,
	[VERBS_WORD_TCP_ACK] = 0x5b,	  [VERBS_WORD_TCP_FLAGS] = 0x07,
	[VERBS_WORD_UDP_SRC] = 0x0b,	  [VERBS_WORD_UDP_DST] = 0x0c,
};

static uint32_t
field_of(unsigned int word)
{
	if (word >= VERBS_WORD_REGISTERS)
		return FIELD_OF_REGISTER_0 + word - VERBS_WORD_REGISTERS;
	return header_fields[word];
}

static void
encode(const struct verbs_rewrite *rewrite, uint8_t *to)
{
	switch ((enum verbs_rewrite_operation)rewrite->operation) {
	case VERBS_REWRITE_SET:
		verbs_prm_set(to, PRM_REWRITE_OPERATION, PRM_REWRITE_SET);
		verbs_prm_set(to, PRM_REWRITE_FIELD, field_of(rewrite->word));
		verbs_prm_set(to, PRM_REWRITE_OFFSET, rewrite->offset);
		verbs_prm_set(to, PRM_REWRITE_WIDTH, rewrite->width);
		verbs_prm_set(to, PRM_REWRITE_VALUE, rewrite->value);
		break;
	case VERBS_REWRITE_ADD:
		verbs_prm_set(to, PRM_REWRITE_OPERATION, PRM_REWRITE_ADD);
		verbs_prm_set(to, PRM_REWRITE_FIELD, field_of(rewrite->word));
		verbs_prm_set(to, PRM_REWRITE_VALUE, rewrite->value);
		break;
	case VERBS_REWRITE_COPY:
		verbs_prm_set(to, PRM_REWRITE_OPERATION, PRM_REWRITE_COPY);
		verbs_prm_set(to, PRM_REWRITE_FIELD, field_of(rewrite->source_word));
		verbs_prm_set(to, PRM_REWRITE_OFFSET, rewrite->source_offset);
		verbs_prm_set(to, PRM_REWRITE_WIDTH, rewrite->width);
		verbs_prm_set(to, PRM_REWRITE_TO_FIELD, field_of(rewrite->word));
		verbs_prm_set(to, PRM_REWRITE_TO_OFFSET, rewrite->offset);
		break;
	}
}

void
verbs_prm_encode_rewrites(const struct verbs_rewrites *rewrites,
			  uint64_t encoded[VERBS_MAX_REWRITES])
{
	for (uint32_t i = 0; i < rewrites->count; i++) {
		encoded[i] = 0;
		encode(&rewrites->list[i], (uint8_t *)&encoded[i]);
	}
}
