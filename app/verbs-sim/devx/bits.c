/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <limits.h>

#include "devx/bits.h"

static uint32_t
position_of(uint32_t field)
{
	return field >> FIELD_WIDTH_BITS;
}

static uint32_t
width_of(uint32_t field)
{
	return field & ((1U << FIELD_WIDTH_BITS) - 1);
}

static uint8_t
mask_in_byte(size_t position)
{
	return 0x80 >> position % CHAR_BIT;
}

static bool
get_bit(struct bits bits, size_t position)
{
	size_t byte = position / CHAR_BIT;

	return byte < bits.size && (bits.bytes[byte] & mask_in_byte(position)) != 0;
}

static void
set_bit(struct bits bits, size_t position, bool value)
{
	size_t byte = position / CHAR_BIT;

	if (byte >= bits.size)
		return;
	if (value)
		bits.bytes[byte] |= mask_in_byte(position);
	else
		bits.bytes[byte] &= ~mask_in_byte(position);
}

uint32_t
bits_max(uint32_t field)
{
	return (1U << width_of(field)) - 1;
}

uint64_t
bits_get(struct bits bits, uint32_t field)
{
	uint64_t value = 0;

	for (uint32_t i = 0; i < width_of(field); i++)
		value = value << 1 | get_bit(bits, position_of(field) + i);
	return value;
}

void
bits_set(struct bits bits, uint32_t field, uint64_t value)
{
	uint32_t last = position_of(field) + width_of(field) - 1;

	for (uint32_t i = 0; i < width_of(field); i++) {
		set_bit(bits, last - i, (value & 1) != 0);
		value >>= 1;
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
	size_t size = width_of(field) / CHAR_BIT;

	assert(size <= room);
	for (size_t i = 0; i < size; i++)
		value[i] = bits_take(bits, BITS(position_of(field) + i * CHAR_BIT, CHAR_BIT));
}

long
bits_first_set(struct bits bits)
{
	for (size_t position = 0; position < bits.size * CHAR_BIT; position++)
		if (get_bit(bits, position))
			return (long)position;
	return -1;
}
