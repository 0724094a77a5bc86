/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive-side scaling: the Toeplitz hash of addresses and ports. */

#ifndef SIM_PACKET_RSS_H
#define SIM_PACKET_RSS_H

#include <infiniband/verbs.h>

#include "packet/parse.h"

#define RSS_KEY_SIZE 40
#define RSS_INPUT_MAX 36 /* two IPv6 addresses, and two ports or an SPI */

#define HASH_FIELDS_IPV4 (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define HASH_FIELDS_IPV6 (IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6)
#define HASH_FIELDS_TCP (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP)
#define HASH_FIELDS_UDP (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)
#define HASH_FIELDS (HASH_FIELDS_IPV4 | HASH_FIELDS_IPV6 | HASH_FIELDS_TCP | HASH_FIELDS_UDP)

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
