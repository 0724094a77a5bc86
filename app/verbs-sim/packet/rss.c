/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include <infiniband/verbs.h>

#include "packet/rss.h"

/* rss_hash_type of a CQE, from include/linux/mlx5/device.h. */
#define TYPE_IPV4 (1 << 2)
#define TYPE_IPV6 (2 << 2)
#define TYPE_TCP (1 << 6)
#define TYPE_UDP (2 << 6)
#define TYPE_SPI (3 << 6)

#define SPI_SIZE 4

void
toeplitz_init(struct toeplitz *toeplitz, const uint8_t key[RSS_KEY_SIZE])
{
	for (unsigned int byte = 0; byte < RSS_INPUT_MAX; byte++) {
		uint64_t window = (uint64_t)load_be32(key + byte) << 8 | key[byte + 4];
		uint32_t *row = toeplitz->table[byte];

		/* A value hashes as its lowest bit does, combined with the rest of it. */
		row[0] = 0;
		for (unsigned int value = 1; value <= UINT8_MAX; value++)
			row[value] = row[value & (value - 1)] ^
				     (uint32_t)(window >> (__builtin_ctz(value) + 1));
	}
}

static uint32_t
toeplitz_hash(const struct toeplitz *toeplitz, const uint8_t *input, size_t length)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash ^= toeplitz->table[i][input[i]];
	return hash;
}

struct input {
	uint8_t bytes[RSS_INPUT_MAX];
	size_t length;
};

/* A destination field follows its source, in the packet and among the flags alike. */
static inline bool
add_pair(struct input *input, uint64_t fields, uint64_t source_flag, const uint8_t *source,
	 size_t size)
{
	for (size_t i = 0; i < 2; i++) {
		if ((fields & source_flag << i) != 0) {
			memcpy(input->bytes + input->length, source + i * size, size);
			input->length += size;
		}
	}
	return (fields & (source_flag | source_flag << 1)) != 0;
}

struct rss_result
rss_hash(const struct toeplitz *toeplitz, uint64_t fields, const struct packet *packet)
{
	const struct layer *layer =
		(fields & IBV_RX_HASH_INNER) != 0 ? &packet->inner : &packet->outer;
	const uint8_t *ip = packet->data + layer->l3;
	struct rss_result result = {0};
	struct input input = {.length = 0};

	if (layer->ip_version == 4 && add_pair(&input, fields, IBV_RX_HASH_SRC_IPV4, ip + 12, 4))
		result.type = TYPE_IPV4;
	if (layer->ip_version == 6 && add_pair(&input, fields, IBV_RX_HASH_SRC_IPV6, ip + 8, 16))
		result.type = TYPE_IPV6;
	if (layer_has_ports(layer)) {
		bool tcp = layer->protocol == IPPROTO_TCP;

		if (add_pair(&input, fields,
			     tcp ? IBV_RX_HASH_SRC_PORT_TCP : IBV_RX_HASH_SRC_PORT_UDP,
			     packet->data + layer->l4, 2))
			result.type |= tcp ? TYPE_TCP : TYPE_UDP;
	}
	if ((fields & IBV_RX_HASH_IPSEC_SPI) != 0 && layer->esp != 0) {
		memcpy(input.bytes + input.length, packet->data + layer->esp, SPI_SIZE);
		input.length += SPI_SIZE;
		result.type |= TYPE_SPI;
	}
	result.hash = toeplitz_hash(toeplitz, input.bytes, input.length);
	return result;
}
