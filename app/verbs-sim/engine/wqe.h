/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes a send WQE from its bytes alone: no state, and no access to what it points at. */

#ifndef SIM_ENGINE_WQE_H
#define SIM_ENGINE_WQE_H

#include "packet/datagram.h"
#include "packet/parse.h"

#define WQE_SEGMENT_SIZE 16
#define WQE_BLOCK_SIZE 64
#define WQE_SEGMENTS_MAX 63
#define WQE_BYTES_MAX 1024
#define TSO_BYTES_MAX (1U << 18)

/* Not in mlx5dv.h; include/linux/mlx5/device.h has it. */
#define OPCODE_ENHANCED_MPSW 0x29
#define OPCODE_WAIT 0x0f /* DPDK's mlx5_prm.h */

enum completion_mode {
	COMPLETE_ON_ERROR,
	COMPLETE_ON_FIRST_ERROR,
	COMPLETE_ALWAYS,
	COMPLETE_WITH_EVENT,
};

/* What the card can do. */
struct wqe_limits {
	bool empw;
	bool tso;
	bool checksum;
	bool insert_vlan;
	bool geneve;
	bool software_parser;
	bool wait_on_time;
	uint32_t inline_header;
	bool datagrams; /* a UD QP's ring, to which the rest does not apply */
};

struct wqe_control {
	uint8_t opcode;
	uint8_t modifier;
	uint16_t index;
	uint32_t queue_number;
	uint8_t segments;
	enum completion_mode mode;
};

/* Part of a frame, or in an eMPW a whole frame. */
struct wqe_piece {
	const uint8_t *bytes; /* within the WQE, or NULL */
	uint64_t address;
	uint32_t key;
	uint32_t length;
};

struct send_wqe {
	struct wqe_control control;
	/* Of a UD WQE: what its address vector gives, with the LID or UDP port in both places. */
	struct datagram address;
	uint8_t gid_index;
	bool long_vector, wants_grh;
	uint8_t checksum_flags;
	struct parse_hints hints;
	bool insert_vlan;
	uint16_t vlan_tci;
	uint16_t mss;
	uint64_t wait_time, wait_mask;
	uint32_t header_length;
	uint32_t length; /* of all the pieces */
	uint32_t piece_count;
	struct wqe_piece pieces[WQE_SEGMENTS_MAX];
};

struct wqe_error {
	const char *rule;
	uint8_t syndrome;
	struct message why;
};

/* Reads the first segment, which every WQE has. */
void wqe_decode_control(const uint8_t *bytes, struct wqe_control *control);

/* size is how many bytes have been posted from here on. Returns false for a bad WQE. */
bool wqe_decode(const uint8_t *bytes, size_t size, const struct wqe_limits *limits,
		struct send_wqe *wqe, struct wqe_error *error);

#endif
