/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds test frames, with sums and types worked out here and not by the driver or simulator. */

#ifndef TEST_FRAMES_H
#define TEST_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>

#define MAX_FRAME 65535

enum network {
	IPV4,
	IPV6,
	ARP
};
enum transport {
	UDP,
	TCP,
	ICMP
};
enum tunnel {
	NO_TUNNEL,
	VXLAN,
	GRE
};

/* All zero is 64 bytes of UDP over IPv4 with good sums. In a tunnel it describes the inner frame.
 */
struct shape {
	uint32_t id;   /* decides the payload */
	uint16_t flow; /* decides the source address and port */
	uint16_t length;
	uint16_t vlan; /* a TCI; 0 for no tag */
	enum network network;
	enum transport transport;
	enum tunnel tunnel;
	bool fragment;
	bool options; /* IPv4 options */
	bool bad_ip;
	bool bad_l4;
	bool no_udp_sum;
	const struct rte_ether_addr *to; /* NULL for an address that no port has */
};

#define SOURCE_PORT(flow) (1000 + (flow))
#define DESTINATION_PORT 7000
#define TUNNEL_VNI 0x123456

/* Where the headers of a built frame lie. */
struct layout {
	uint16_t outer_l3; /* 0 without a tunnel */
	uint16_t l3;
	uint16_t l4;
	uint16_t payload;
	uint16_t length;
};

struct layout frame_build(const struct shape *shape, uint8_t *frame);

/* Whether the IPv4 header at l3, and the TCP or UDP segment after it, have right sums. */
bool frame_ip_sum_is_right(const uint8_t *frame, uint16_t l3);
bool frame_l4_sum_is_right(const uint8_t *frame, uint16_t l3, uint16_t l4, uint16_t length);

/* Toeplitz over the addresses, and the ports too if asked. */
uint32_t frame_hash(const struct shape *shape, const uint8_t *key, bool with_ports);

#endif
