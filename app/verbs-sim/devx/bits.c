/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <limits.h>

#include "devx/bits.h"

static uint32_t
position_of(uint32_t field)
{
	return field >> FIELD_WIDTH_BITS;
}

uint32_t
bits_width(uint32_t field)
{
	return field & ((1U << FIELD_WIDTH_BITS) - 1);
}

/* How many bits of a field that ends before `end` lie in the byte of this position. */
static unsigned int
part_at(uint32_t position, uint32_t end)
{
	return MIN(CHAR_BIT - position % CHAR_BIT, end - position);
}

uint32_t
bits_max(uint32_t field)
{
	return (1U << bits_width(field)) - 1;
}

uint64_t
bits_get(struct bits bits, uint32_t field)
{
	uint32_t position = position_of(field), end = position + bits_width(field);
	uint64_t value = 0;

	while (position < end) {
		unsigned int width = part_at(position, end);
		unsigned int shift = CHAR_BIT - position % CHAR_BIT - width;

		value <<= width;
		if (position / CHAR_BIT < bits.size)
			value |= bits.bytes[position / CHAR_BIT] >> shift & ((1U << width) - 1);
		position += width;
	}
	return value;
}

void
bits_set(struct bits bits, uint32_t field, uint64_t value)
{
	uint32_t position = position_of(field), end = position + bits_width(field);

	while (position < end && position / CHAR_BIT < bits.size) {
		uint8_t *byte = &bits.bytes[position / CHAR_BIT];
		unsigned int width = part_at(position, end);
		unsigned int shift = CHAR_BIT - position % CHAR_BIT - width;
		unsigned int mask = ((1U << width) - 1) << shift;

		position += width;
		*byte = (*byte & ~mask) | (value >> (end - position) << shift & mask);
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
bits_take_bytes(struct bits bits, uint32_t field, uint8_t *value, size_t room)
{
	size_t size = bits_width(field) / CHAR_BIT;

	assert(size <= room);
	for (size_t i = 0; i < size; i++)
		value[i] = bits_take(bits, BITS(position_of(field) + i * CHAR_BIT, CHAR_BIT));
}

long
bits_first_set(struct bits bits)
{
	for (size_t i = 0; i < bits.size; i++)
		if (bits.bytes[i] != 0)
			return (long)(i * CHAR_BIT) + __builtin_clz((uint32_t)bits.bytes[i] << 24);
	return -1;
}
