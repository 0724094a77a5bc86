/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The fields of a packet that a rule can test. A packet, a value and a mask all have this layout.
 */

#ifndef SIM_STEERING_MATCH_H
#define SIM_STEERING_MATCH_H

#include "packet/parse.h"

/* Fields of more than a byte are in network order. */
struct match_layer {
	uint8_t macs[MAC_PAIR_SIZE];
	uint16_t ethertype;
	uint16_t tci;
	uint8_t source[16];
	uint8_t destination[16];
	uint32_t flow_label;
	uint16_t source_port;
	uint16_t destination_port;
	uint8_t has_cvlan;
	uint8_t has_ports;
	uint8_t ip_version;
	uint8_t protocol;
	uint8_t traffic_class;
	uint8_t has_svlan;
	uint8_t fragment;
	uint8_t ttl;
};

#define MATCH_WORDS 18

union match {
	struct {
		struct match_layer outer, inner;
		uint32_t vni;
		uint32_t gre_key;
		uint16_t gre_protocol;
		uint8_t is_vxlan;
		uint8_t padding[5];
	};
	uint64_t words[MATCH_WORDS];
};

void match_from_packet(union match *key, const struct packet *packet);

#endif
