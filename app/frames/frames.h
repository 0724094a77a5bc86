/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builds the Ethernet frames of the C tests, the self-test and the benchmark.
 *
 * These frames judge the driver and the simulator, so this code shares nothing with either: a
 * mistake made in both places would pass every test. Nor does it use DPDK, which the simulator's
 * tests do not link.
 */

#ifndef FRAMES_H
#define FRAMES_H

#include <stdbool.h>
#include <stdint.h>

#define FRAME_MAX_LENGTH 65535
#define FRAME_MAX_HASH_WORDS 9

/*
 * The addresses and ports of a flow. The self-test puts frames on real networks, so the addresses
 * are those that RFC 2544 and RFC 5180 keep for benchmarks, and the port is "discard".
 */
#define FRAME_SOURCE_IPV4(flow) (0xc6120000U + (flow)) /* from 198.18.0.0 on */
#define FRAME_DESTINATION_IPV4 0xc6130001U	       /* 198.19.0.1 */
#define FRAME_SOURCE_PORT(flow) (1000 + (flow))
#define FRAME_DESTINATION_PORT 9
#define FRAME_VNI 0x123456

enum frame_network {
	IPV4,
	IPV6,
	/* These two set the EtherType alone. The payload follows it at once. */
	ARP,
	EXPERIMENTAL,
};

enum frame_transport {
	UDP,
	TCP,
	ICMP,
	ESP, /* its SPI is made of the two ports */
};

/* The outer headers are IPv4, with the same addresses and ports for every flow. */
enum frame_tunnel {
	NO_TUNNEL,
	VXLAN,
	GRE,
	GENEVE, /* with one option */
	IP_IN_IP,
};

/* Addresses are in network order, and IPv4 uses their first four bytes. Ports are in host order. */
struct frame_tuple {
	uint8_t source[16];
	uint8_t destination[16];
	uint16_t source_port;
	uint16_t destination_port;
};

/*
 * What a frame looks like. All zero is 64 bytes of UDP over IPv4 with good checksums.
 * With a tunnel, the length and the VLAN tag belong to the outer frame, and the rest to the inner.
 */
struct shape {
	/*
	 * Tells frames apart. It is the IP identifier, the TCP sequence number and, lowest byte
	 * first, the start of the payload. It also changes every later byte of the payload.
	 */
	uint32_t id;
	/* Decides the source address and the source port, unless `tuple` is set. */
	uint16_t flow;
	const struct frame_tuple *tuple;
	/* MAC addresses, of six bytes. NULL gives a unicast address that no port has. */
	const void *to;
	const void *from;

	/* Without the FCS. A length that is too short for the headers is raised to hold them. */
	uint16_t length;
	uint16_t vlan; /* a TCI; 0 for no tag */
	enum frame_network network;
	enum frame_transport transport;
	enum frame_tunnel tunnel;
	bool options; /* IPv4 options */
	/* Either kind of fragment starts with what looks like a whole transport header. */
	bool fragment; /* one from the middle of a datagram */
	bool first_fragment;
	uint8_t tcp_flags; /* besides ACK */

	/* Checksums that are wrong, or left out. */
	bool bad_ip;
	bool bad_outer_ip;
	bool bad_l4;
	bool no_udp_sum;

	/* For a segment that TSO cuts out: its place, and where its payload starts in the whole. */
	uint16_t segment;
	uint16_t offset;
};

/* Where the headers of a built frame start. */
struct frame_layout {
	uint16_t outer_l3; /* 0 without a tunnel */
	uint16_t l3;
	uint16_t l4;
	uint16_t payload;
	uint16_t length;
};

struct frame_layout frame_build(const struct shape *shape, uint8_t *frame);

/* Whether the IPv4 header at l3, and the TCP or UDP segment after it, have right checksums. */
bool frame_ip_sum_is_right(const uint8_t *frame, uint16_t l3);
bool frame_l4_sum_is_right(const uint8_t *frame, uint16_t l3, uint16_t l4, uint16_t length);

/* The Ethernet CRC, which follows the frame on the wire with its lowest byte first. */
uint32_t frame_crc(const uint8_t *frame, uint16_t length);

/* What RSS hashes: the addresses and, if asked, the ports or SPI. Returns how many host words. */
unsigned int frame_hash_input(const struct shape *shape, bool with_ports,
			      uint32_t words[FRAME_MAX_HASH_WORDS]);

#endif
