/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads and writes the fields of firmware's big-endian layouts. devx/prm.h names the fields. */

#ifndef SIM_DEVX_BITS_H
#define SIM_DEVX_BITS_H

#include "common/util.h"

/*
 * A field is one number, which holds its position above its width. Both are in bits, and positions
 * count from the top bit of the first byte. Adding WITHIN() moves a field, as into a part of a
 * command.
 */
#define FIELD_WIDTH_BITS 12
#define WITHIN(position) ((position) << FIELD_WIDTH_BITS)
#define BITS(position, width) (WITHIN(position) | (width))

struct bits {
	uint8_t *bytes;
	size_t size;
};

uint32_t bits_width(uint32_t field);

/* The greatest value of a field of fewer than 32 bits. */
uint32_t bits_max(uint32_t field);

/* For fields of up to 64 bits. What lies past the end reads as 0, and is not written. */
uint64_t bits_get(struct bits bits, uint32_t field);
void bits_set(struct bits bits, uint32_t field, uint64_t value);

/* Reads a field and clears it, so that bits_first_set() finds what nobody has understood. */
uint64_t bits_take(struct bits bits, uint32_t field);

/* As bits_take(), for a field of whole bytes, which keep their order and must fit in `room`. */
void bits_take_bytes(struct bits bits, uint32_t field, uint8_t *value, size_t room);

/* A position, or -1. */
long bits_first_set(struct bits bits);

#endif
