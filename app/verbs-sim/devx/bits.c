/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/bits.h"

#define POSITION(field) ((field) >> 8)
#define WIDTH(field) ((field)&0xff)

uint64_t
bits_get(struct bits bits, uint32_t field)
{
	uint64_t value = 0;

	for (uint32_t at = POSITION(field); at < POSITION(field) + WIDTH(field); at++)
		value = value << 1 | (at / 8 < bits.size && (bits.bytes[at / 8] & 0x80 >> at % 8));
	return value;
}

void
bits_set(struct bits bits, uint32_t field, uint64_t value)
{
	for (uint32_t at = POSITION(field) + WIDTH(field); at-- > POSITION(field); value >>= 1) {
		if (at / 8 >= bits.size)
			continue;
		bits.bytes[at / 8] &= ~(0x80 >> at % 8);
		bits.bytes[at / 8] |= (value & 1) << (7 - at % 8);
	}
}

uint64_t
bits_take(struct bits bits, uint32_t field)
{
	uint64_t value = bits_get(bits, field);

	bits_set(bits, field, 0);
	return value;
}

void
bits_take_bytes(struct bits bits, uint32_t field, void *value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)value)[i] = bits_take(bits, BITS(POSITION(field) + 8 * i, 8));
}

long
bits_first_set(struct bits bits)
{
	for (size_t i = 0; i < bits.size; i++)
		if (bits.bytes[i] != 0)
			return (long)i * 8 + __builtin_clz((uint32_t)bits.bytes[i] << 24);
	return -1;
}
