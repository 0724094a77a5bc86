/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "packet/tso.h"

#define TCP_FIN 0x01
#define TCP_CWR 0x80

static const struct layer *
tcp_layer(const struct tso *tso)
{
	return tso->inner ? &tso->headers.inner : &tso->headers.outer;
}

uint32_t
tso_prepare(struct tso *tso)
{
	const struct layer *tcp = tcp_layer(tso);

	if (!packet_parse_sent(&tso->headers, tso->data, tso->header_length, &tso->hints, true) ||
	    !layer_has_ports(tcp) || tcp->protocol != IPPROTO_TCP ||
	    tcp->payload != tso->header_length)
		return 0;
	return MAX(howmany(tso->length - tso->header_length, tso->mss), 1);
}

static void
adjust_ip(uint8_t *frame, uint32_t length, const struct layer *layer, uint32_t index)
{
	uint8_t *ip = frame + layer->l3;

	if (layer->ip_version == 4) {
		store_be16(ip + 2, length - layer->l3);
		store_be16(ip + 4, load_be16(ip + 4) + index);
	} else {
		store_be16(ip + 4, length - layer->l3 - IPV6_HEADER_SIZE);
	}
}

uint32_t
tso_segment(const struct tso *tso, uint32_t index, uint8_t *frame)
{
	const struct layer *outer = &tso->headers.outer;
	uint8_t *tcp = frame + tcp_layer(tso)->l4;
	uint32_t offset = index * tso->mss;
	uint32_t left = tso->length - tso->header_length - offset;
	uint32_t length = tso->header_length + MIN(left, tso->mss);

	memcpy(frame, tso->data, tso->header_length);
	memcpy(frame + tso->header_length, tso->data + tso->header_length + offset,
	       length - tso->header_length);
	adjust_ip(frame, length, outer, index);
	if (tso->inner) {
		adjust_ip(frame, length, &tso->headers.inner, index);
		if (outer->protocol == IPPROTO_UDP)
			store_be16(frame + outer->l4 + 4, length - outer->l4);
	}
	store_be32(tcp + 4, load_be32(tcp + 4) + offset);
	if (index > 0)
		tcp[TCP_FLAGS_AT] &= ~TCP_CWR;
	if (left > tso->mss)
		tcp[TCP_FLAGS_AT] &= ~(TCP_FIN | TCP_PSH);
	return length;
}
