/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the headers of a packet to be sent as the card does: from its bytes, trusting none. */

#ifndef VERBS_DATAPATH_TX_HEADERS_H
#define VERBS_DATAPATH_TX_HEADERS_H

#include <stdbool.h>
#include <stdint.h>

/* The first bytes of a packet. */
struct verbs_tx_headers {
	const uint8_t *bytes;
	uint32_t length;
	bool tag_inserted; /* the card will see one more VLAN tag than these bytes have */
};

/* Whether the card finds GRE, or VXLAN on its usual port. */
bool verbs_tx_headers_have_tunnel(const struct verbs_tx_headers *headers);

/* The offset at which it finds an IP header, inside such a tunnel or not; 0 if it finds none. */
uint32_t verbs_tx_headers_find_ip(const struct verbs_tx_headers *headers, bool tunnelled);

/* Whether it finds a TCP header, inside such a tunnel or not, that ends where the bytes do. */
bool verbs_tx_headers_end_with_tcp(const struct verbs_tx_headers *headers, bool tunnelled);

/* Where the headers of a tunnelled packet start, counted in its own bytes. */
struct verbs_tx_tunnel {
	uint32_t outer_l3;
	uint32_t outer_udp; /* 0 if the tunnel is not over UDP */
	uint32_t inner_l3;
	uint32_t inner_l4; /* 0 unless that is TCP or UDP */
	uint32_t end;	   /* of the last of these headers */
	bool outer_ipv6;
	bool inner_ipv6;
	bool inner_udp;
};

/* For any kind of tunnel, given tunnel->inner_l3. False unless both IP headers are whole. */
bool verbs_tx_headers_find_tunnel(const struct verbs_tx_headers *headers,
				  struct verbs_tx_tunnel *tunnel);

/* Whether each IP packet, by its length field, holds all that is within it and fits the frame. */
bool verbs_tx_tunnel_lengths_agree(const struct verbs_tx_headers *headers,
				   const struct verbs_tx_tunnel *tunnel, uint32_t frame_length);

#endif
