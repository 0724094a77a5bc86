/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that the simulator's tests use, with sums worked out here. */

#include <string.h>

#include "rig.h"

static void
put_checksum(uint8_t *field, uint32_t sum, const uint8_t *bytes, size_t length)
{
	memset(field, 0, 2);
	for (size_t i = 0; i < length; i++)
		sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	sum = 0xfffe - (sum - 1) % 0xffff;
	field[0] = sum >> 8;
	field[1] = sum;
}

void
fix_tcp_checksums(uint8_t *frame)
{
	size_t tcp_length = (frame[16] << 8 | frame[17]) - 20;

	put_checksum(frame + 24, 0, frame + 14, 20);
	put_checksum(frame + 50, 6 + tcp_length, frame + 26, 8 + tcp_length);
}

size_t
make_tcp_frame(uint8_t *frame, size_t payload)
{
	/* clang-format off */
	static const uint8_t headers[TCP_FRAME_HEADERS] = {
		2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2, 0x08, 0x00,
		0x45, 0, 0, 0, 0, 0, 0, 0, 64, 6, 0, 0, 66, 9, 149, 187, 161, 142, 100, 80,
		0x0a, 0xea, 0x06, 0xe6, 0, 0, 0, 0, 0, 0, 0, 0, 0x50, 0x10, 0xff, 0xff, 0, 0, 0, 0,
	};
	/* clang-format on */

	memcpy(frame, headers, sizeof(headers));
	frame[16] = (40 + payload) >> 8;
	frame[17] = 40 + payload;
	for (size_t i = 0; i < payload; i++)
		frame[sizeof(headers) + i] = i;
	fix_tcp_checksums(frame);
	return sizeof(headers) + payload;
}

size_t
wrap_in_vxlan(uint8_t *frame, size_t length)
{
	/* clang-format off */
	const uint8_t headers[] = {
		2, 0, 0, 0, 0, 3, 2, 0, 0, 0, 0, 4, 0x08, 0x00,
		0x45, 0, (length + 36) >> 8, length + 36, 0, 0, 0, 0, 64, 17, 0, 0,
		192, 0, 2, 1, 192, 0, 2, 2,
		0xc0, 0, 0x12, 0xb5, (length + 16) >> 8, length + 16, 0, 0,
		8, 0, 0, 0, 0, 0, 7, 0,
	};
	/* clang-format on */

	memmove(frame + sizeof(headers), frame, length);
	memcpy(frame, headers, sizeof(headers));
	put_checksum(frame + 24, 0, frame + 14, 20);
	return sizeof(headers) + length;
}
