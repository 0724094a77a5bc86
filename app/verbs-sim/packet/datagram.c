/* SPDX-License-Identifier: BSD-3-Clause */

#include <zlib.h>

#include "common/address.h"
#include "packet/checksum.h"
#include "packet/datagram.h"
#include "packet/parse.h"

#define TYPE_ROCE_V1 0x8915
#define TYPE_INFINIBAND 0x88b5
#define ROCE_PORT 4791

enum {
	LRH_SIZE = 8,
	UDP_SIZE = 8,
	BTH_SIZE = 12,
	DETH_SIZE = 8,
	IMMEDIATE_SIZE = 4,
	ICRC_SIZE = 4,
	WORD = 4,

	NEXT_IS_BTH = 2, /* in an LRH */
	NEXT_IS_GRH = 3,
	GRH_NEXT_IS_BTH = 0x1b,

	UD_SEND = 0x64,
	UD_SEND_IMMEDIATE = 0x65,
	SOLICITED = 0x80,
	PAD_SHIFT = 4,
	QP_MASK = 0xffffff,
	PKEY_MASK = 0x7fff,
	IPV4_PLAIN = 0x45,
	DONT_FRAGMENT = 0x4000,
};

static const struct {
	uint16_t type;
	uint8_t network_at;
	uint8_t transport_at;
} layouts[] = {
	[FORM_IB_LOCAL] =
		{
			.type = TYPE_INFINIBAND,
			.network_at = ETH_HLEN + LRH_SIZE,
			.transport_at = ETH_HLEN + LRH_SIZE,
		},
	[FORM_IB_GLOBAL] =
		{
			.type = TYPE_INFINIBAND,
			.network_at = ETH_HLEN + LRH_SIZE,
			.transport_at = ETH_HLEN + LRH_SIZE + GRH_SIZE,
		},
	[FORM_ROCE_V1] =
		{
			.type = TYPE_ROCE_V1,
			.network_at = ETH_HLEN,
			.transport_at = ETH_HLEN + GRH_SIZE,
		},
	[FORM_ROCE_IPV6] =
		{
			.type = ETH_P_IPV6,
			.network_at = ETH_HLEN,
			.transport_at = ETH_HLEN + IPV6_HEADER_SIZE + UDP_SIZE,
		},
	[FORM_ROCE_IPV4] =
		{
			.type = ETH_P_IP,
			.network_at = ETH_HLEN,
			.transport_at = ETH_HLEN + IPV4_HEADER_MIN + UDP_SIZE,
		},
};

/* Fields that may change on the way count as all ones, and so does the LRH, present or not. */
static uint32_t
invariant_crc(enum datagram_form form, const uint8_t *frame, uint32_t end)
{
	uint8_t headers[LRH_SIZE + GRH_SIZE + UDP_SIZE + BTH_SIZE];
	uint32_t start = layouts[form].network_at, rest = layouts[form].transport_at + BTH_SIZE;
	uint8_t *network = headers + LRH_SIZE, *bth = network + (rest - BTH_SIZE - start);

	memset(headers, UINT8_MAX, LRH_SIZE);
	memcpy(network, frame + start, rest - start);
	if (form == FORM_ROCE_IPV4) {
		network[1] = UINT8_MAX;
		network[8] = UINT8_MAX;
		store_be16(network + 10, UINT16_MAX);
	} else if (form != FORM_IB_LOCAL) {
		store_be32(network, load_be32(network) | UINT32_MAX >> 4);
		network[7] = UINT8_MAX;
	}
	if (form >= FORM_ROCE_IPV6)
		store_be16(bth - 2, UINT16_MAX);
	bth[4] = UINT8_MAX;
	return htole32(crc32(crc32(0, headers, LRH_SIZE + rest - start), frame + rest, end - rest));
}

static void
write_network(const struct datagram *datagram, uint8_t *header, uint32_t length)
{
	if (datagram->form == FORM_ROCE_IPV4) {
		header[0] = IPV4_PLAIN;
		header[1] = datagram->traffic_class;
		store_be16(header + 2, length);
		store_be16(header + 6, DONT_FRAGMENT);
		header[8] = datagram->hop_limit;
		header[9] = IPPROTO_UDP;
		memcpy(header + 12, &datagram->source.s6_addr[GID_IPV4_AT], 4);
		memcpy(header + 16, &datagram->destination.s6_addr[GID_IPV4_AT], 4);
		return;
	}
	store_be32(header,
		   6U << 28 | (uint32_t)datagram->traffic_class << 20 | datagram->flow_label);
	store_be16(header + 4, length - GRH_SIZE);
	header[6] = datagram->form == FORM_ROCE_IPV6 ? IPPROTO_UDP : GRH_NEXT_IS_BTH;
	header[7] = datagram->hop_limit;
	memcpy(header + 8, &datagram->source, sizeof(datagram->source));
	memcpy(header + 24, &datagram->destination, sizeof(datagram->destination));
}

/* Returns where the ICRC goes. */
static uint8_t *
write_transport(const struct datagram *datagram, uint8_t *bth)
{
	uint8_t *payload = bth + BTH_SIZE + DETH_SIZE;
	uint32_t pad = -datagram->length % WORD;

	bth[0] = datagram->has_immediate ? UD_SEND_IMMEDIATE : UD_SEND;
	bth[1] = (datagram->solicited ? SOLICITED : 0) | pad << PAD_SHIFT;
	store_be16(bth + 2, DEFAULT_PKEY);
	store_be32(bth + 4, datagram->destination_qp);
	store_be32(bth + 8, datagram->sequence & QP_MASK);
	store_be32(bth + BTH_SIZE, datagram->qkey);
	store_be32(bth + BTH_SIZE + 4, datagram->source_qp);
	if (datagram->has_immediate) {
		store_be32(payload, datagram->immediate);
		payload += IMMEDIATE_SIZE;
	}
	memcpy(payload, datagram->payload, datagram->length);
	memset(payload + datagram->length, 0, pad);
	return payload + datagram->length + pad;
}

uint32_t
datagram_build(const struct datagram *datagram, uint8_t frame[DATAGRAM_FRAME_MAX])
{
	enum datagram_form form = datagram->form;
	uint32_t network_at = layouts[form].network_at, transport_at = layouts[form].transport_at;
	uint32_t end = write_transport(datagram, frame + transport_at) - frame + ICRC_SIZE;
	uint8_t *lrh = frame + ETH_HLEN, *udp = frame + transport_at - UDP_SIZE;
	uint32_t crc;

	memset(frame, 0, transport_at);
	memcpy(frame, datagram->destination_mac, ETH_ALEN);
	memcpy(frame + ETH_ALEN, datagram->source_mac, ETH_ALEN);
	store_be16(frame + MAC_PAIR_SIZE, layouts[form].type);
	if (form <= FORM_IB_GLOBAL) {
		lrh[1] = datagram->service_level << 4 |
			 (form == FORM_IB_GLOBAL ? NEXT_IS_GRH : NEXT_IS_BTH);
		store_be16(lrh + 2, datagram->destination_lid);
		store_be16(lrh + 4, (end - ETH_HLEN) / WORD);
		store_be16(lrh + 6, datagram->source_lid);
	}
	if (form != FORM_IB_LOCAL)
		write_network(datagram, frame + network_at, end - network_at);
	if (form >= FORM_ROCE_IPV6) {
		store_be16(udp, datagram->source_lid);
		store_be16(udp + 2, ROCE_PORT);
		store_be16(udp + 4, end - transport_at + UDP_SIZE);
	}
	if (form == FORM_ROCE_IPV4)
		checksum_fill(frame, end, CHECKSUM_L3, &(struct parse_hints){0});
	crc = invariant_crc(form, frame, end - ICRC_SIZE);
	memcpy(frame + end - ICRC_SIZE, &crc, sizeof(crc));
	return end;
}

/* Returns where the packet says that it ends, or 0. The frame has at least FRAME_MIN bytes. */
static uint32_t
find_form(const uint8_t *frame, enum datagram_form *form)
{
	const uint8_t *header = frame + ETH_HLEN;

	switch (load_be16(frame + MAC_PAIR_SIZE)) {
	case TYPE_INFINIBAND:
		*form = (header[1] & NEXT_IS_GRH) == NEXT_IS_GRH ? FORM_IB_GLOBAL : FORM_IB_LOCAL;
		return ETH_HLEN + load_be16(header + 4) * WORD;
	case TYPE_ROCE_V1:
		*form = FORM_ROCE_V1;
		return ETH_HLEN + GRH_SIZE + load_be16(header + 4);
	case ETH_P_IPV6:
		*form = FORM_ROCE_IPV6;
		if (header[6] == IPPROTO_UDP)
			return ETH_HLEN + GRH_SIZE + load_be16(header + 4);
		return 0;
	case ETH_P_IP:
		*form = FORM_ROCE_IPV4;
		if (header[0] != IPV4_PLAIN || header[9] != IPPROTO_UDP ||
		    (load_be16(header + 6) & ~DONT_FRAGMENT) != 0)
			return 0;
		return ETH_HLEN + load_be16(header + 2);
	default:
		return 0;
	}
}

static void
read_addresses(struct datagram *datagram, const uint8_t *frame)
{
	const uint8_t *network = frame + layouts[datagram->form].network_at;

	memcpy(datagram->destination_mac, frame, ETH_ALEN);
	memcpy(datagram->source_mac, frame + ETH_ALEN, ETH_ALEN);
	if (datagram->form <= FORM_IB_GLOBAL) {
		datagram->service_level = frame[ETH_HLEN + 1] >> 4;
		datagram->destination_lid = load_be16(frame + ETH_HLEN + 2);
		datagram->source_lid = load_be16(frame + ETH_HLEN + 6);
	}
	if (datagram->form == FORM_IB_LOCAL)
		return;
	datagram->network_header = network;
	if (datagram->form == FORM_ROCE_IPV4) {
		datagram->source = gid_from_ipv4(network + 12);
		datagram->destination = gid_from_ipv4(network + 16);
	} else {
		memcpy(&datagram->source, network + 8, sizeof(datagram->source));
		memcpy(&datagram->destination, network + 24, sizeof(datagram->destination));
	}
}

bool
datagram_parse(struct datagram *datagram, const uint8_t *frame, uint32_t length)
{
	enum datagram_form form = FORM_IB_LOCAL;
	uint32_t start, end, pad, crc;
	const uint8_t *bth;

	if (length < FRAME_MIN)
		return false;
	end = find_form(frame, &form);
	bth = frame + layouts[form].transport_at;
	start = layouts[form].transport_at + BTH_SIZE + DETH_SIZE;
	if (end > length || end < start + ICRC_SIZE ||
	    (form >= FORM_ROCE_IPV6 && load_be16(bth - UDP_SIZE + 2) != ROCE_PORT) ||
	    (bth[0] != UD_SEND && bth[0] != UD_SEND_IMMEDIATE) ||
	    (load_be16(bth + 2) & PKEY_MASK) != PKEY_MASK)
		return false;
	*datagram = (struct datagram){
		.form = form,
		.source_lid = form >= FORM_ROCE_IPV6 ? load_be16(bth - UDP_SIZE) : 0,
		.destination_qp = load_be32(bth + 4) & QP_MASK,
		.source_qp = load_be32(bth + BTH_SIZE + 4) & QP_MASK,
		.qkey = load_be32(bth + BTH_SIZE),
		.sequence = load_be32(bth + 8) & QP_MASK,
		.solicited = (bth[1] & SOLICITED) != 0,
		.has_immediate = bth[0] == UD_SEND_IMMEDIATE,
	};
	read_addresses(datagram, frame);
	if (datagram->has_immediate) {
		datagram->immediate = load_be32(frame + start);
		start += IMMEDIATE_SIZE;
	}
	pad = bth[1] >> PAD_SHIFT & (WORD - 1);
	end -= ICRC_SIZE;
	if (end < start + pad)
		return false;
	datagram->payload = frame + start;
	datagram->length = end - start - pad;
	memcpy(&crc, frame + end, sizeof(crc));
	return crc == invariant_crc(form, frame, end);
}
