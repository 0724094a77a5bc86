/* SPDX-License-Identifier: BSD-3-Clause */

/* Parsing, checksums, segmentation and hashing. None of it trusts a frame's contents. */

#ifndef SIM_PACKET_H
#define SIM_PACKET_H

#include "common/util.h"

#define VLAN_TAG_SIZE 4
#define MAC_PAIR_SIZE 12
#define IPV4_HEADER_MIN 20
#define IPV6_HEADER_SIZE 40
#define FLOW_LABEL_MASK 0xfffff
#define TCP_FLAGS_AT 13
#define RSS_KEY_SIZE 40
#define RSS_INPUT_MAX 36

/* One stack of headers. Offsets count from the start of the frame. */
struct layer {
	bool has_ethernet;
	bool has_cvlan; /* the first tag is 802.1Q */
	bool has_svlan; /* it is 802.1ad */
	bool fragment;
	bool routed;	    /* an IPv6 routing header hides the final address */
	bool whole;	    /* the frame holds all that the IP header promises */
	uint8_t ip_version; /* 0 when there is no IP header */
	uint8_t protocol;
	uint16_t ethertype; /* after the tags */
	uint16_t tci;
	uint32_t l2, l3;
	uint32_t l4;	  /* 0 unless a whole TCP, UDP or GRE header is there */
	uint32_t payload; /* after the TCP or UDP header */
	uint32_t end;	  /* of the IP packet */
};

enum tunnel {
	TUNNEL_NONE,
	TUNNEL_VXLAN,
	TUNNEL_GRE,
};

struct packet {
	const uint8_t *data;
	uint32_t length;
	struct layer outer, inner;
	enum tunnel tunnel;
	uint32_t tunnel_id; /* the VNI or the GRE key */
	uint16_t gre_protocol;
};

void packet_parse(struct packet *packet, const uint8_t *data, uint32_t length);

/* As packet_parse(), but IP lengths are taken from the frame: a TSO header's mean nothing. */
void packet_parse_template(struct packet *packet, const uint8_t *data, uint32_t length);

/* Whether the layer is unfragmented TCP or UDP. */
bool layer_has_ports(const struct layer *layer);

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

/* Writes the checksums that the flags ask for, where the frame has such headers. */
void checksum_fill(uint8_t *frame, uint32_t length, uint8_t flags);

struct tso {
	const uint8_t *data; /* the headers and the whole payload */
	uint32_t length;
	uint32_t header_length;
	uint32_t mss;
	bool inner;
	struct packet headers;
};

/* Returns the number of segments, or 0 when the headers do not end with a TCP header. */
uint32_t tso_prepare(struct tso *tso);

/* Writes one segment, without checksums, and returns its length. */
uint32_t tso_segment(const struct tso *tso, uint32_t index, uint8_t *frame);

/* The key, expanded to the hash of each value of each byte of input. */
struct toeplitz {
	uint32_t table[RSS_INPUT_MAX][UINT8_MAX + 1];
};

void toeplitz_init(struct toeplitz *toeplitz, const uint8_t key[RSS_KEY_SIZE]);

struct rss_result {
	uint32_t hash;
	uint8_t type; /* as in a CQE */
};

/* Hashes those of the MLX5_RX_HASH_* fields that the packet has. */
struct rss_result rss_hash(const struct toeplitz *toeplitz, uint64_t fields,
			   const struct packet *packet);

#endif
