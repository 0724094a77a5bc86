/* SPDX-License-Identifier: BSD-3-Clause */

/* The self-test's frames. Their addresses are those that RFC 2544 and 5180 keep for benchmarks. */

#ifndef CHECK_FRAME_H
#define CHECK_FRAME_H

#include <stdbool.h>

#include <rte_ether.h>

#define FRAME_SIZE 10240
#define FRAME_VXLAN_PORT 4789
#define FRAME_UDP_PORT 9 /* discard */
#define FRAME_OUTER_LENGTH 50

/* All zero is UDP over IPv4, of 128 bytes. */
struct shape {
	uint32_t number; /* decides the ports, the IP identifier and the payload */
	uint16_t length;
	uint16_t vlan;
	bool not_ip;
	bool ipv6;
	bool tcp;
	bool fragment; /* the first one, of IPv4 */
	bool vxlan;    /* all the above then describes the inner frame, but for the length */
	bool bad_ip_sum;
	bool bad_l4_sum;
	uint8_t tcp_flags; /* besides ACK */

	/* For a segment that TSO cuts out: its place, and where its payload starts in the whole. */
	uint16_t segment;
	uint16_t offset;
};

struct frame {
	uint32_t length;
	/* Where the innermost headers and the payload start. */
	uint16_t l3;
	uint16_t l4;
	uint16_t payload;
	uint8_t bytes[FRAME_SIZE];
};

void frame_build(struct frame *frame, const struct shape *shape, const struct rte_ether_addr *from,
		 const struct rte_ether_addr *to);

/* What a card hashes: the addresses and, if asked, the ports, as words in host order. */
unsigned int frame_tuple(const struct frame *frame, bool ports, uint32_t tuple[9]);

#endif
