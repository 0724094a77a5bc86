/* SPDX-License-Identifier: BSD-3-Clause */

/* The simulator's WQE decoder, and the packet work on what it accepts. Input: limits, a WQE. */

#include "common/spec.h"
#include "engine/wqe.h"
#include "fuzz.h"
#include "packet/checksum.h"
#include "packet/lro.h"
#include "packet/reformat.h"
#include "packet/tso.h"
#include "steering/match.h"

#define MERGED_MAX 4

static void
check_pieces(const struct send_wqe *wqe, const uint8_t *bytes, size_t size)
{
	uint64_t length = 0;

	REQUIRE(wqe->piece_count <= ARRAY_SIZE(wqe->pieces));
	for (uint32_t i = 0; i < wqe->piece_count; i++) {
		const struct wqe_piece *piece = &wqe->pieces[i];

		REQUIRE(piece->bytes == NULL ||
			(piece->bytes >= bytes && piece->bytes + piece->length <= bytes + size));
		length += piece->length;
	}
	REQUIRE(length == wqe->length);
}

/* What steering does with a frame stays within it too. */
static void
edit(const struct packet *packet)
{
	static const struct rewrite rewrite = {
		.count = 3,
		.steps =
			{
				{.target = {.header = IN_ETHERTYPE, .position = 16, .width = 16}},
				{.target = {.header = IN_IPV6, .position = 288, .width = 32}},
				{.target = {.header = IN_TCP, .position = 64, .width = 32}},
			},
	};
	uint8_t *frame = input_copy(&(struct input){.next = packet->data, .left = packet->length},
				    packet->length);
	union match key;

	match_from_packet(&key, packet);
	rewrite_apply(&rewrite, frame, &packet->outer, key.registers);
	REQUIRE(reformat_pop_vlan(frame, packet) <= packet->length);
	REQUIRE(reformat_decap(frame, packet) < packet->length);
	free(frame);
}

static void
finish_frame(const uint8_t *bytes, uint32_t length, const struct send_wqe *wqe)
{
	uint8_t *frame = input_copy(&(struct input){.next = bytes, .left = length}, length);
	struct datagram datagram;
	struct packet packet;

	REQUIRE(length >= 14 && length <= FRAME_MAX);
	checksum_fill(frame, length, wqe->checksum_flags, &wqe->hints);
	packet_parse(&packet, frame, length, &(struct parsers){.enabled = UINT32_MAX});
	REQUIRE(packet.outer.end <= length && packet.inner.end <= length);
	edit(&packet);
	if (datagram_parse(&datagram, frame, length))
		REQUIRE(datagram.payload >= frame &&
			datagram.payload + datagram.length <= frame + length);
	free(frame);
}

/* What LRO makes of the first segments has the payload that TSO was given. */
static void
merge(const struct tso *tso, uint32_t count)
{
	static const struct lro_limits limits = {
		.ipv4 = true, .ipv6 = true, .ip_payload_max = 20000};
	static struct lro lro;
	uint8_t frame[FRAME_MAX];
	struct packet packet;

	for (uint32_t i = 0; i < MIN(count, MERGED_MAX); i++) {
		uint32_t length = tso_segment(tso, i, frame);

		checksum_fill(frame, length, CHECKSUM_L3 | CHECKSUM_L4, &(struct parse_hints){0});
		packet_parse(&packet, frame, length, &(struct parsers){0});
		if (i == 0 && (packet.outer.payload != tso->header_length ||
			       !lro_can_start(&limits, &packet)))
			return;
		if (i == 0)
			lro_start(&lro, &packet);
		else if (!lro_append(&lro, &limits, &packet, LRO_FRAME_MAX))
			return;
		REQUIRE(lro.packet.length <= tso->length);
		REQUIRE(memcmp(lro.frame + tso->header_length, tso->data + tso->header_length,
			       lro.packet.length - tso->header_length) == 0);
	}
}

static void
segment(const struct send_wqe *wqe, const uint8_t *whole)
{
	struct tso tso = {
		.data = whole,
		.length = wqe->length,
		.header_length = wqe->header_length,
		.mss = wqe->mss,
		.hints = wqe->hints,
		.inner = (wqe->checksum_flags & (CHECKSUM_INNER_L3 | CHECKSUM_INNER_L4)) != 0,
	};
	uint32_t count = tso_prepare(&tso);
	uint8_t frame[FRAME_MAX];

	REQUIRE(wqe->length <= WQE_BYTES_MAX + TSO_BYTES_MAX);
	if (count == 0)
		return;
	REQUIRE((uint64_t)count * wqe->mss >= wqe->length - wqe->header_length);
	finish_frame(frame, tso_segment(&tso, 0, frame), wqe);
	finish_frame(frame, tso_segment(&tso, count - 1, frame), wqe);
	merge(&tso, count);
}

/* Whatever a WQE points at is taken to hold zeros. */
static void
execute(const struct send_wqe *wqe)
{
	uint8_t *whole = calloc(1, wqe->length), *end = whole;

	REQUIRE(whole != NULL);
	for (uint32_t i = 0; i < wqe->piece_count; end += wqe->pieces[i++].length) {
		if (wqe->pieces[i].bytes != NULL)
			memcpy(end, wqe->pieces[i].bytes, wqe->pieces[i].length);
		if (wqe->control.opcode == OPCODE_ENHANCED_MPSW)
			finish_frame(end, wqe->pieces[i].length, wqe);
	}
	if (wqe->mss != 0)
		segment(wqe, whole);
	else if (wqe->control.opcode != OPCODE_ENHANCED_MPSW)
		finish_frame(whole, wqe->length, wqe);
	free(whole);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {.next = data, .left = size};
	uint8_t lacks = INPUT(&input, uint8_t);
	const struct wqe_limits limits = {
		.empw = (lacks & 1) == 0,
		.tso = (lacks & 2) == 0,
		.checksum = (lacks & 4) == 0,
		.insert_vlan = (lacks & 8) == 0,
		.inline_header = (lacks & 16) != 0 ? 18 : 0,
		.datagrams = (lacks & 32) != 0,
		.geneve = (lacks & 64) == 0,
		.software_parser = (lacks & 128) == 0,
		.wait_on_time = (lacks & 128) == 0,
	};
	struct wqe_error error = {0};
	struct send_wqe wqe;
	bool good = wqe_decode(input.next, input.left, &limits, &wqe, &error);

	check_pieces(&wqe, input.next, input.left);
	REQUIRE(good || (error.rule != NULL && error.syndrome != 0 && error.why.text[0] != '\0'));
	if (good && wqe.piece_count != 0 && !limits.datagrams)
		execute(&wqe);
	return 0;
}
