/* SPDX-License-Identifier: BSD-3-Clause */

/* The shapes of the frames that the simulator's tests use. */

#include "rig.h"

#define VXLAN_OUTER_HEADERS 50

/* The first example in Microsoft's "Verifying the RSS Hash Calculation". */
static const struct frame_tuple published_tuple = {
	.source = {66, 9, 149, 187},
	.destination = {161, 142, 100, 80},
	.source_port = 2794,
	.destination_port = 1766,
};

struct shape
tcp_shape(size_t payload)
{
	static const uint8_t to[] = {2, 0, 0, 0, 0, 1};
	static const uint8_t from[] = {2, 0, 0, 0, 0, 2};

	return (struct shape){
		.tuple = &published_tuple,
		.to = to,
		.from = from,
		.length = TCP_FRAME_HEADERS + payload,
		.transport = TCP,
	};
}

size_t
make_tcp_frame(uint8_t *frame, size_t payload)
{
	const struct shape shape = tcp_shape(payload);

	return frame_build(&shape, frame).length;
}

size_t
make_vxlan_frame(uint8_t *frame, size_t payload)
{
	struct shape shape = tcp_shape(payload);

	shape.tunnel = VXLAN;
	shape.length += VXLAN_OUTER_HEADERS;
	return frame_build(&shape, frame).length;
}
