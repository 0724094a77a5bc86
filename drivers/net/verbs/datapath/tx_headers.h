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

#endif
