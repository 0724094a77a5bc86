/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>
#include <stdarg.h>
#include <stdio.h>

#include <infiniband/mlx5dv.h>

#include "common/spec.h"
#include "engine/wqe.h"
#include "packet/parse.h"

#define ETHERNET_SEGMENT_AT WQE_SEGMENT_SIZE
#define INLINE_HEADER_AT (ETHERNET_SEGMENT_AT + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start))
#define INSERT_VLAN 0x8000
#define CHECKSUM_FLAGS 0xf0
#define TSO_MSS_MAX 0x3fff
#define VECTOR_GRH (1U << 30)
#define VECTOR_GID_INDEX_SHIFT 20

/* A WAIT's second part (struct mlx5_wqe_wseg in DPDK's mlx5_prm.h). */
enum {
	WAIT_CONDITION_AT = 16,
	WAIT_KEY_AT = 20,
	WAIT_ADDRESS_AT = 24,
	WAIT_TIME_AT = 32,
	WAIT_MASK_AT = 40,
	WAIT_SIZE = 48,
};

#define WAIT_ON_TIME 2 /* as the opcode modifier */
#define WAIT_CYCLIC_SMALLER 5

/* Each fills in the error and returns false. */
static bool malformed(struct wqe_error *error, const char *format, ...) PRINTF_LIKE(2, 3);
static bool bad_length(struct wqe_error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static bool
malformed(struct wqe_error *error, const char *format, ...)
{
	va_list arguments;

	error->rule = "malformed-wqe";
	error->syndrome = MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	va_start(arguments, format);
	(void)vsnprintf(error->why.text, sizeof(error->why.text), format, arguments);
	va_end(arguments);
	return false;
}

static bool
bad_length(struct wqe_error *error, const char *format, ...)
{
	va_list arguments;

	error->rule = "frame-length";
	error->syndrome = MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
	va_start(arguments, format);
	(void)vsnprintf(error->why.text, sizeof(error->why.text), format, arguments);
	va_end(arguments);
	return false;
}

void
wqe_decode_control(const uint8_t *bytes, struct wqe_control *control)
{
	control->modifier = bytes[0];
	control->index = load_be16(bytes + 1);
	control->opcode = bytes[3];
	control->queue_number = load_be32(bytes + 4) >> 8;
	control->segments = bytes[7];
	control->mode = bytes[offsetof(struct mlx5_wqe_ctrl_seg, fm_ce_se)] >> 2 & 3;
}

static void
add_piece(struct send_wqe *wqe, struct wqe_piece piece)
{
	wqe->pieces[wqe->piece_count++] = piece;
	wqe->length += piece.length;
}

/* mlx5dv.h leaves these reserved; include/linux/mlx5/qp.h names them. Offsets count words. */
static struct parse_hints
decode_hints(const uint8_t *segment, const struct wqe_limits *limits)
{
	return (struct parse_hints){
		.knows_geneve = limits->geneve,
		.outer_l4 = segment[0] * 2,
		.outer_l3 = segment[1] * 2,
		.inner_l4 = segment[2] * 2,
		.inner_l3 = segment[3] * 2,
		.flags = segment[offsetof(struct mlx5_wqe_eth_seg, rsvd1)],
	};
}

static bool
decode_ethernet(const uint8_t *bytes, uint32_t end, const struct wqe_limits *limits,
		struct send_wqe *wqe, struct wqe_error *error)
{
	const uint8_t *segment = bytes + ETHERNET_SEGMENT_AT;
	uint8_t known_flags = limits->checksum ? CHECKSUM_FLAGS : 0;
	uint16_t inline_field;

	if (end < ETHERNET_SEGMENT_AT + WQE_SEGMENT_SIZE)
		return malformed(error, "it has no Ethernet segment");
	wqe->checksum_flags = segment[offsetof(struct mlx5_wqe_eth_seg, cs_flags)];
	wqe->mss = load_be16(segment + offsetof(struct mlx5_wqe_eth_seg, mss));
	inline_field = load_be16(segment + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_sz));
	wqe->hints = decode_hints(segment, limits);
	if (!limits->software_parser && (load_be32(segment) != 0 || wqe->hints.flags != 0))
		return malformed(error,
				 "it has software parser offsets or flags, which the queue lacks");
	if ((wqe->hints.flags & ~SWP_FLAGS) != 0)
		return malformed(error, "it has software parser flags 0x%02x", wqe->hints.flags);
	if ((wqe->checksum_flags & ~known_flags) != 0)
		return malformed(error, "the device lacks checksum flags 0x%02x",
				 wqe->checksum_flags);
	if (inline_field == INSERT_VLAN) {
		wqe->insert_vlan = true;
		wqe->vlan_tci = load_be16(bytes + INLINE_HEADER_AT);
		if (!limits->insert_vlan)
			return malformed(error, "the device does not insert VLAN tags");
		return true;
	}
	if (INLINE_HEADER_AT + inline_field > end)
		return malformed(error, "an inline header of %u bytes does not fit in %u segments",
				 inline_field, wqe->control.segments);
	wqe->header_length = inline_field;
	if (inline_field != 0)
		add_piece(wqe, (struct wqe_piece){.bytes = bytes + INLINE_HEADER_AT,
						  .length = inline_field});
	return true;
}

static bool
decode_data(const uint8_t *bytes, uint32_t offset, uint32_t end, struct send_wqe *wqe,
	    struct wqe_error *error)
{
	while (offset < end) {
		const uint8_t *segment = bytes + offset;
		uint32_t count = load_be32(segment);
		struct wqe_piece piece = {.length = count & ~MLX5_INLINE_SEG};

		if ((count & MLX5_INLINE_SEG) != 0) {
			if (piece.length > end - offset - sizeof(count))
				return malformed(error,
						 "%u inline bytes at segment %u run past its end",
						 piece.length, offset / WQE_SEGMENT_SIZE);
			piece.bytes = segment + sizeof(count);
			offset += roundup(sizeof(count) + piece.length, WQE_SEGMENT_SIZE);
		} else {
			if (piece.length == 0 || piece.length > TSO_BYTES_MAX)
				return bad_length(
					error, "segment %u has a byte count of %u (0 means 2 GiB)",
					offset / WQE_SEGMENT_SIZE, piece.length);
			piece.key = load_be32(segment + offsetof(struct mlx5_wqe_data_seg, lkey));
			piece.address =
				load_be64(segment + offsetof(struct mlx5_wqe_data_seg, addr));
			offset += WQE_SEGMENT_SIZE;
		}
		add_piece(wqe, piece);
	}
	return true;
}

static bool
check_frame_length(uint32_t length, struct wqe_error *error)
{
	if (length < ETH_HLEN || length > FRAME_MAX)
		return bad_length(error, "a frame has %u bytes; the device sends %d to %d", length,
				  ETH_HLEN, FRAME_MAX);
	return true;
}

static bool
check_empw(const struct send_wqe *wqe, struct wqe_error *error)
{
	if (wqe->header_length != 0 || wqe->insert_vlan || wqe->mss != 0)
		return malformed(error, "an eMPW takes no inline header, VLAN tag or MSS");
	if (wqe->piece_count == 0)
		return malformed(error, "an eMPW has no packet");
	for (uint32_t i = 0; i < wqe->piece_count; i++)
		if (!check_frame_length(wqe->pieces[i].length, error))
			return false;
	return true;
}

static bool
check_tso(const struct send_wqe *wqe, struct wqe_error *error)
{
	if (wqe->mss == 0 || wqe->mss > TSO_MSS_MAX || wqe->header_length == 0)
		return malformed(error,
				 "TSO needs inline headers and an MSS, and has %u and %u bytes",
				 wqe->header_length, wqe->mss);
	if (wqe->length - wqe->header_length > TSO_BYTES_MAX)
		return bad_length(error, "a TSO payload has %u bytes; the device takes %u",
				  wqe->length - wqe->header_length, TSO_BYTES_MAX);
	return check_frame_length(MIN(wqe->header_length + wqe->mss, wqe->length), error);
}

static bool
check_send(const struct send_wqe *wqe, const struct wqe_limits *limits, struct wqe_error *error)
{
	if (wqe->mss != 0)
		return malformed(error, "a SEND has an MSS of %u", wqe->mss);
	if (!check_frame_length(wqe->length, error))
		return false;
	if (wqe->header_length < MIN(limits->inline_header, wqe->length)) {
		error->rule = "inline-header";
		error->syndrome = MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
		explain(&error->why, "it inlines %u bytes of the frame; this model needs %u",
			wqe->header_length, limits->inline_header);
		return false;
	}
	return true;
}

/* Without MLX5_EXTENDED_UD_AV, an address vector ends after its first segment. */
static bool
decode_datagram(const uint8_t *bytes, uint32_t end, struct send_wqe *wqe, struct wqe_error *error)
{
	const struct wqe_control *control = &wqe->control;
	const uint8_t *segment = bytes + WQE_SEGMENT_SIZE;
	struct datagram *address = &wqe->address;
	struct mlx5_wqe_av vector = {0};
	uint32_t size, route;

	if (control->opcode != MLX5_OPCODE_SEND && control->opcode != MLX5_OPCODE_SEND_IMM)
		return malformed(error, "this device has no opcode 0x%02x for UD", control->opcode);
	wqe->long_vector = end > WQE_SEGMENT_SIZE &&
			   (load_be32(segment + offsetof(struct mlx5_wqe_av, dqp_dct)) &
			    MLX5_EXTENDED_UD_AV) != 0;
	size = wqe->long_vector ? sizeof(vector) : WQE_SEGMENT_SIZE;
	if (WQE_SEGMENT_SIZE + size > end)
		return malformed(error, "its address vector does not fit in %u segments",
				 control->segments);
	memcpy(&vector, segment, size);
	route = be32toh(vector.grh_gid_fl);
	*address = (struct datagram){
		.destination_lid = be16toh(vector.rlid),
		.source_lid = be16toh(vector.rlid),
		.service_level = vector.stat_rate_sl & 0xf,
		.traffic_class = vector.tclass,
		.hop_limit = vector.hop_limit,
		.flow_label = route & FLOW_LABEL_MASK,
		.destination_qp = be32toh(vector.dqp_dct) & MULTICAST_QP,
		.qkey = be32toh(vector.key.qkey.qkey),
		.solicited = (bytes[offsetof(struct mlx5_wqe_ctrl_seg, fm_ce_se)] &
			      MLX5_WQE_CTRL_SOLICITED) != 0,
		.has_immediate = control->opcode == MLX5_OPCODE_SEND_IMM,
		.immediate = load_be32(bytes + offsetof(struct mlx5_wqe_ctrl_seg, imm)),
	};
	memcpy(address->destination_mac, vector.rmac, ETH_ALEN);
	memcpy(&address->destination, vector.rgid, sizeof(address->destination));
	wqe->gid_index = (uint8_t)(route >> VECTOR_GID_INDEX_SHIFT);
	wqe->wants_grh = (route & VECTOR_GRH) != 0;
	if (!decode_data(bytes, WQE_SEGMENT_SIZE + size, end, wqe, error))
		return false;
	if (wqe->length > DATAGRAM_PAYLOAD_MAX)
		return bad_length(error, "a datagram has %u bytes; the device sends up to %d",
				  wqe->length, DATAGRAM_PAYLOAD_MAX);
	return true;
}

static bool
decode_wait(const uint8_t *bytes, uint32_t end, struct send_wqe *wqe, struct wqe_error *error)
{
	if (wqe->control.modifier != WAIT_ON_TIME || end != WAIT_SIZE)
		return malformed(error, "a WAIT on time has modifier %d and %d segments",
				 WAIT_ON_TIME, WAIT_SIZE / WQE_SEGMENT_SIZE);
	if (load_be32(bytes + WAIT_CONDITION_AT) != WAIT_CYCLIC_SMALLER ||
	    load_be32(bytes + WAIT_KEY_AT) != 0 || load_be64(bytes + WAIT_ADDRESS_AT) != 0)
		return malformed(error, "a WAIT on time has condition %d, and no key or address",
				 WAIT_CYCLIC_SMALLER);
	wqe->wait_time = load_be64(bytes + WAIT_TIME_AT);
	wqe->wait_mask = load_be64(bytes + WAIT_MASK_AT);
	if ((wqe->wait_mask & (wqe->wait_mask + 1)) != 0)
		return malformed(error, "the mask of a WAIT is not a run of low bits");
	return true;
}

bool
wqe_decode(const uint8_t *bytes, size_t size, const struct wqe_limits *limits, struct send_wqe *wqe,
	   struct wqe_error *error)
{
	const struct wqe_control *control = &wqe->control;
	uint32_t end;

	memset(wqe, 0, offsetof(struct send_wqe, pieces));
	if (size < WQE_SEGMENT_SIZE)
		return malformed(error, "it has no control segment");
	wqe_decode_control(bytes, &wqe->control);
	end = control->segments * WQE_SEGMENT_SIZE;
	if (control->segments == 0 || control->segments > WQE_SEGMENTS_MAX)
		return malformed(error, "it has %u segments; the device takes 1 to %d",
				 control->segments, WQE_SEGMENTS_MAX);
	if (end > size)
		return malformed(error, "its %u segments run past the doorbell record",
				 control->segments);
	if (control->opcode == OPCODE_WAIT && limits->wait_on_time && !limits->datagrams)
		return decode_wait(bytes, end, wqe, error);
	if (control->modifier != 0 && control->opcode != OPCODE_WAIT)
		return malformed(error, "it has opcode modifier 0x%02x", control->modifier);
	if (control->opcode == MLX5_OPCODE_NOP)
		return true;
	if (limits->datagrams)
		return decode_datagram(bytes, end, wqe, error);
	if (control->opcode != MLX5_OPCODE_SEND &&
	    !(control->opcode == MLX5_OPCODE_TSO && limits->tso) &&
	    !(control->opcode == OPCODE_ENHANCED_MPSW && limits->empw))
		return malformed(error, "this device has no opcode 0x%02x for Ethernet",
				 control->opcode);
	if (!decode_ethernet(bytes, end, limits, wqe, error) ||
	    !decode_data(bytes, roundup(INLINE_HEADER_AT + wqe->header_length, WQE_SEGMENT_SIZE),
			 end, wqe, error))
		return false;
	if (control->opcode == OPCODE_ENHANCED_MPSW)
		return check_empw(wqe, error);
	if (control->opcode == MLX5_OPCODE_TSO)
		return check_tso(wqe, error);
	return check_send(wqe, limits, error);
}
