/* SPDX-License-Identifier: BSD-3-Clause */

/* Large receive offload: TCP segments that follow each other become one frame. */

#ifndef SIM_PACKET_LRO_H
#define SIM_PACKET_LRO_H

#include "packet/parse.h"

#define LRO_FRAME_MAX UINT16_MAX

/* As a TIR has them. */
struct lro_limits {
	bool ipv4, ipv6;
	uint32_t ip_payload_max;
	uint32_t min_mss;
	uint32_t timeout_us;
};

/* The first segment's headers stay as they came. What later ones change is kept beside them. */
struct lro {
	struct packet packet; /* as the first segment was parsed, with the whole length */
	uint32_t segments;
	uint32_t next_sequence;
	uint32_t ack;
	uint16_t window;
	uint8_t min_ttl;
	bool push;
	uint8_t frame[LRO_FRAME_MAX];
};

bool lro_can_start(const struct lro_limits *limits, const struct packet *packet);
void lro_start(struct lro *lro, const struct packet *packet);

/* Returns false unless the segment continues the frame, and leaves it no longer than `room`. */
bool lro_append(struct lro *lro, const struct lro_limits *limits, const struct packet *packet,
		uint32_t room);

#endif
