/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Fields of firmware's big-endian layouts. Positions were read from Linux's mlx5_ifc.h and, where
 * that leaves a field unnamed, from DPDK's mlx5_prm.h.
 */

#ifndef SIM_DEVX_BITS_H
#define SIM_DEVX_BITS_H

#include "common/util.h"

/* Positions count from the top bit of the first byte. Adding WITHIN() moves a field. */
#define WITHIN(position) ((position) << 8)
#define BITS(position, width) (WITHIN(position) | (width))

struct bits {
	uint8_t *bytes;
	size_t size;
};

/* What lies past the end reads as 0, and is not written. */
uint64_t bits_get(struct bits bits, uint32_t field);
void bits_set(struct bits bits, uint32_t field, uint64_t value);

/* Reads a field and clears it, so that bits_first_set() finds what nobody has understood. */
uint64_t bits_take(struct bits bits, uint32_t field);

/* As bits_take(), for bytes that stay in their order. The field's width is ignored. */
void bits_take_bytes(struct bits bits, uint32_t field, void *value, size_t size);

/* A position, or -1. */
long bits_first_set(struct bits bits);

#endif
