/* SPDX-License-Identifier: BSD-3-Clause */

/* TCP segmentation offload: one large frame becomes many that fit the MSS. */

#ifndef SIM_PACKET_TSO_H
#define SIM_PACKET_TSO_H

#include "packet/parse.h"

struct tso {
	const uint8_t *data; /* the headers and the whole payload */
	uint32_t length;
	uint32_t header_length;
	uint32_t mss;
	bool inner;
	struct parse_hints hints;
	struct packet headers;
};

/* Returns the number of segments, or 0 when the headers do not end with a TCP header. */
uint32_t tso_prepare(struct tso *tso);

/* Writes one segment, without checksums, and returns its length. */
uint32_t tso_segment(const struct tso *tso, uint32_t index, uint8_t *frame);

#endif
