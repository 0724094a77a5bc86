/* SPDX-License-Identifier: BSD-3-Clause */

/* Random frames. Their fields come from small pools of values, so that rules hit them often. */

#ifndef CLASSIFIER_DRAW_FRAME_H
#define CLASSIFIER_DRAW_FRAME_H

#include "packet.h"

/* Each member is a random byte, which picks from a pool. */
struct header_choices {
	uint8_t to, from, tags, tci[2];
	uint8_t network, source, destination, tos, ttl, flow_label, options, fragment;
	uint8_t transport, source_port, destination_port, flags, no_checksum;
};

/* Any bytes make a sketch, and each sketch makes a well-formed frame. */
struct sketch {
	struct header_choices outer;
	uint8_t tunnel, id, flags, payload;
	struct header_choices inner;
};

/* The port's own address, which is in the pool of destinations. */
extern struct rte_ether_addr own_address;

struct sketch draw_sketch(void);
/* The same but for a few fields. */
struct sketch vary_sketch(struct sketch sketch);
void build_frame(const struct sketch *sketch, struct packet *packet);

/*
 * Writes the headers of a tunnel that carries this EtherType, with lengths and checksums of 0.
 * `tunnel` is VXLAN or NVGRE, or ANY.
 */
void draw_tunnel_headers(enum rte_flow_item_type tunnel, uint16_t payload, struct packet *packet);

/* Values from the frames' pools, for rules to write. */
void draw_mac(uint8_t *address);
void draw_ip_address(uint16_t type, uint8_t *address);
uint16_t draw_port(void);
uint16_t draw_tci(void);
uint8_t draw_ttl(void);

#endif
