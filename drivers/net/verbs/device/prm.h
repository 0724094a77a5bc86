/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The layouts of firmware's commands and capabilities, as its programmer's reference manual (PRM)
 * has them. They were read from Linux's mlx5_ifc.h and, where that leaves a field unnamed, from
 * DPDK's mlx5_prm.h. Those of queues are in obj/prm.h, and those of steering in flow/prm/prm.h.
 */

#ifndef VERBS_DEVICE_PRM_H
#define VERBS_DEVICE_PRM_H

#include <string.h>

#include <rte_byteorder.h>

/*
 * A field lies within one big-endian 32-bit word. It is named by its first bit, counted from the
 * top of the layout's first byte, and by its width. Names that end in _AT are offsets in bytes.
 */
#define PRM_FIELD(bit, width) ((bit) << 6 | (width))

static inline unsigned int
verbs_prm_shift(uint32_t field)
{
	return 32 - (field >> 6) % 32 - field % 64;
}

static inline uint32_t
verbs_prm_get(const uint8_t *layout, uint32_t field)
{
	rte_be32_t word;

	memcpy(&word, &layout[(field >> 6) / 32 * sizeof(word)], sizeof(word));
	return rte_be_to_cpu_32(word) >> verbs_prm_shift(field) &
	       RTE_LEN2MASK(field % 64, uint32_t);
}

/* The field must be 0 so far. Bits of the value that do not fit are left out. */
static inline void
verbs_prm_set(uint8_t *layout, uint32_t field, uint32_t value)
{
	uint8_t *place = &layout[(field >> 6) / 32 * sizeof(rte_be32_t)];
	rte_be32_t word;

	memcpy(&word, place, sizeof(word));
	word |= rte_cpu_to_be_32((value & RTE_LEN2MASK(field % 64, uint32_t))
				 << verbs_prm_shift(field));
	memcpy(place, &word, sizeof(word));
}

/* Every command and every reply begin alike. */
enum {
	PRM_HEADER_SIZE = 16,
	PRM_OPCODE = PRM_FIELD(0x00, 16),
	PRM_MODIFIER = PRM_FIELD(0x30, 16),
	PRM_STATUS = PRM_FIELD(0x00, 8),
	PRM_SYNDROME = PRM_FIELD(0x20, 32),
	PRM_OBJECT = PRM_FIELD(0x48, 24),      /* the number of what is changed, or was made */
	PRM_WIDE_OBJECT = PRM_FIELD(0x40, 32), /* the same of a counter, a rewrite or a reformat */

	PRM_STATUS_EXCEEDS_LIMIT = 0x8,
	PRM_STATUS_NO_RESOURCES = 0xf,
};

/* QUERY_HCA_CAP, and the commands that answer with a PRM_WIDE_OBJECT. */
enum {
	PRM_QUERY_HCA_CAP = 0x100,
	PRM_ALLOC_FLOW_COUNTER = 0x939,
	PRM_ALLOC_PACKET_REFORMAT_CONTEXT = 0x93d,
	PRM_ALLOC_MODIFY_HEADER_CONTEXT = 0x940,
};

/* The modifier of QUERY_HCA_CAP is the page, and then a bit for "as it is set now". */
enum {
	PRM_CAP_PAGE_SIZE = 4096,
	PRM_CAP_CURRENT = 1,
	PRM_PAGE_GENERAL = 0,
	PRM_PAGE_ETHERNET = 1,
	PRM_PAGE_FLOW_TABLE = 7,
};

/* In the general page. */
enum {
	PRM_CAP_VHCA = PRM_FIELD(0x30, 16), /* the function's number within its card */
	PRM_CAP_CHANGES_RQ_COUNTER = PRM_FIELD(0x184, 1),
	PRM_CAP_RMP = PRM_FIELD(0x382, 1),
	PRM_CAP_HAIRPIN = PRM_FIELD(0x3c0, 1),
	PRM_CAP_LOG_HAIRPIN_QUEUES = PRM_FIELD(0x3c3, 5),
	PRM_CAP_LOG_HAIRPIN_MAX_BYTES = PRM_FIELD(0x3cb, 5),
	PRM_CAP_LOG_HAIRPIN_PACKETS = PRM_FIELD(0x3d3, 5),
	PRM_CAP_LOG_HAIRPIN_MIN_BYTES = PRM_FIELD(0x3e3, 5),
	PRM_CAP_SQ_CLOCKS = PRM_FIELD(0x440, 2),
	PRM_CAP_RQ_CLOCKS = PRM_FIELD(0x442, 2),
	PRM_CAP_ENHANCED_CQES = PRM_FIELD(0x5b0, 1),
	PRM_CAP_MINI_HEADERS = PRM_FIELD(0x5b9, 1),
	PRM_CAP_MINI_FLOW_TAG = PRM_FIELD(0x5ba, 1),
	PRM_CAP_WAIT_ON_TIME = PRM_FIELD(0x68c, 1),

	/* The values of the two for clocks. */
	PRM_CLOCKS_FREE_RUNNING = 0,
	PRM_CLOCKS_REAL_TIME = 1,
	PRM_CLOCKS_BOTH = 2,
};

/* In the Ethernet page. */
enum {
	PRM_CAP_LRO = PRM_FIELD(0x02, 1),
	PRM_CAP_LRO_SIZE_FROM_L2 = PRM_FIELD(0x05, 2), /* else a size counts from TCP's header */
	PRM_CAP_FIRST_LRO_TIMEOUT = PRM_FIELD(0x180, 32),
	PRM_LRO_TIMEOUTS = 4,
};

#endif
