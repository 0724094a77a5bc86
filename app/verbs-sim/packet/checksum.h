/* SPDX-License-Identifier: BSD-3-Clause */

/* The checksums of IP, TCP and UDP. */

#ifndef SIM_PACKET_CHECKSUM_H
#define SIM_PACKET_CHECKSUM_H

#include "packet/parse.h"

#define IPV4_CHECKSUM_AT 10
#define TCP_CHECKSUM_AT 16
#define UDP_CHECKSUM_AT 6

/* Mends a checksum for a word of 16 or 32 bits that changed. A wrong one stays wrong. */
void checksum_adjust(uint8_t *field, uint32_t before, uint32_t after);

/* The sum of these bytes, not complemented, in network byte order. */
uint16_t checksum_sum(const uint8_t *bytes, uint32_t length);

/* A card's verdicts: false also stands for "not checked". */
bool checksum_l3_ok(const uint8_t *frame, const struct layer *layer);
bool checksum_l4_ok(const uint8_t *frame, const struct layer *layer);

/* As in the Ethernet segment of a WQE. */
enum {
	CHECKSUM_INNER_L3 = 1 << 4,
	CHECKSUM_INNER_L4 = 1 << 5,
	CHECKSUM_L3 = 1 << 6,
	CHECKSUM_L4 = 1 << 7,
};

/*
 * Writes the checksums that the flags ask for, where the frame has such headers. Returns false, and
 * writes none, if the hints do not fit the frame.
 */
bool checksum_fill(uint8_t *frame, uint32_t length, uint8_t flags, const struct parse_hints *hints);

#endif
