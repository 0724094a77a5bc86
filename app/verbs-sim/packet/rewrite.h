/* SPDX-License-Identifier: BSD-3-Clause */

/* Rewrites fields of the outer headers, and the registers that travel with a packet. */

#ifndef SIM_PACKET_REWRITE_H
#define SIM_PACKET_REWRITE_H

#include "packet/parse.h"

#define REGISTER_COUNT 8
#define REWRITE_STEPS_MAX 16

enum rewrite_header {
	IN_ETHERNET,
	IN_ETHERTYPE, /* behind the tags */
	IN_FIRST_TAG,
	IN_TRAFFIC_CLASS, /* of either version of IP */
	IN_IPV4,
	IN_IPV6,
	IN_TCP,
	IN_UDP,
	IN_REGISTERS,
};

/* Up to 32 bits that touch at most two words of 16. Its position counts from the header's first
 * bit. */
struct rewrite_field {
	enum rewrite_header header;
	uint16_t position;
	uint8_t width;
};

struct rewrite_step {
	enum {
		REWRITE_SET,
		REWRITE_ADD,
		REWRITE_COPY,
	} operation;
	struct rewrite_field target;
	struct rewrite_field source; /* of a copy */
	uint32_t value;
};

struct rewrite {
	unsigned int count;
	struct rewrite_step steps[REWRITE_STEPS_MAX];
};

/* The registers are in network order. A step that names a header which is absent does nothing. */
void rewrite_apply(const struct rewrite *rewrite, uint8_t *frame, const struct layer *layer,
		   uint32_t registers[REGISTER_COUNT]);

#endif
