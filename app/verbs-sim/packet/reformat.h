/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Puts VLAN tags and tunnel headers on a frame, and takes them off. Each edit takes the frame and
 * its parse, and returns the new length, or 0 if it cannot be done to this frame.
 */

#ifndef SIM_PACKET_REFORMAT_H
#define SIM_PACKET_REFORMAT_H

#include "common/spec.h"
#include "packet/parse.h"

#define REFORMAT_BYTES_MAX 128

/* The room that each frame here must have. It is too long for any wire before it is full. */
#define EDITED_FRAME_MAX (FRAME_MAX + REFORMAT_BYTES_MAX)

/* The headers that an edit puts in front. */
struct reformat {
	bool replaces_ethernet; /* in a tunnel that carries IP */
	uint32_t size;
	uint8_t bytes[REFORMAT_BYTES_MAX];
};

/* The tag is an Ethernet type above a TCI. */
uint32_t reformat_push_vlan(uint8_t *frame, const struct packet *packet, uint32_t tag);

/* Leaves a frame without a tag as it is. */
uint32_t reformat_pop_vlan(uint8_t *frame, const struct packet *packet);

/* Leaves the inner frame. */
uint32_t reformat_decap(uint8_t *frame, const struct packet *packet);

/* Leaves the inner IP packet, behind a new Ethernet header. */
uint32_t reformat_decap_ip(uint8_t *frame, const struct packet *packet,
			   const struct reformat *ethernet);

/* Also fills in the outer lengths, IPv4's checksum, and the field that tells flows apart. */
uint32_t reformat_encap(uint8_t *frame, const struct packet *packet, const struct reformat *tunnel);

#endif
