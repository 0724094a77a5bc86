/* SPDX-License-Identifier: BSD-3-Clause */

/* How a rule changes a frame. */

#ifndef VERBS_FLOW_EDIT_H
#define VERBS_FLOW_EDIT_H

#include <stddef.h>

#include "flow/match.h"

/*
 * What can be rewritten, in pieces of up to 32 bits. The words of a longer field follow each
 * other, the least significant first.
 */
enum verbs_word {
	VERBS_WORD_DST_MAC, /* its last 16 bits, and then its first 32 */
	VERBS_WORD_SRC_MAC = VERBS_WORD_DST_MAC + 2,
	VERBS_WORD_ETHER_TYPE = VERBS_WORD_SRC_MAC + 2,
	VERBS_WORD_VLAN_ID,
	VERBS_WORD_DSCP,
	VERBS_WORD_IPV4_TTL,
	VERBS_WORD_IPV4_SRC,
	VERBS_WORD_IPV4_DST,
	VERBS_WORD_HOP_LIMIT,
	VERBS_WORD_IPV6_SRC,
	VERBS_WORD_IPV6_DST = VERBS_WORD_IPV6_SRC + 4,
	VERBS_WORD_TCP_SRC = VERBS_WORD_IPV6_DST + 4,
	VERBS_WORD_TCP_DST,
	VERBS_WORD_TCP_SEQUENCE,
	VERBS_WORD_TCP_ACK,
	VERBS_WORD_TCP_FLAGS,
	VERBS_WORD_UDP_SRC,
	VERBS_WORD_UDP_DST,
	VERBS_WORD_REGISTERS, /* in the order of enum verbs_flow_register */
	VERBS_WORDS = VERBS_WORD_REGISTERS + VERBS_REGISTERS
};

enum verbs_rewrite_operation {
	VERBS_REWRITE_SET,
	VERBS_REWRITE_ADD, /* to a whole word, which wraps around */
	VERBS_REWRITE_COPY,
};

/* Offsets count from a word's least significant bit. It has no padding. */
struct verbs_rewrite {
	uint8_t operation;
	uint8_t word;
	uint8_t offset;
	uint8_t width;
	uint16_t source_word; /* these two are for a copy */
	uint16_t source_offset;
	uint32_t value;
};

#define VERBS_MAX_REWRITES 32

/* They are made in order. */
struct verbs_rewrites {
	uint32_t count;
	struct verbs_rewrite list[VERBS_MAX_REWRITES];
};

/* An L2 tunnel carries whole frames. An L3 tunnel carries them without their Ethernet header. */
enum verbs_reformat_kind {
	VERBS_DECAP_L2,
	VERBS_DECAP_L3, /* the header is the Ethernet one that the packet gets */
	VERBS_ENCAP_L2,
	VERBS_ENCAP_L3,
};

#define VERBS_MAX_ENCAP_HEADER 256

/* The removal or the addition of a tunnel's headers. */
struct verbs_reformat {
	uint16_t kind;
	uint16_t length;
	uint8_t header[VERBS_MAX_ENCAP_HEADER];
};

/* Rules with the same edit share one copy of it. So in a cache, its address stands for it. */
struct verbs_edit_key {
	const void *edit;
	uintptr_t direction;
};

/* How many bytes count. A copy has no more, so it must not be assigned as a whole. */
static inline size_t
verbs_rewrites_size(const struct verbs_rewrites *rewrites)
{
	return offsetof(struct verbs_rewrites, list) + rewrites->count * sizeof(rewrites->list[0]);
}

static inline size_t
verbs_reformat_size(const struct verbs_reformat *reformat)
{
	return offsetof(struct verbs_reformat, header) + reformat->length;
}

#endif
