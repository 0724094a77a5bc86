/* SPDX-License-Identifier: BSD-3-Clause */

/* What the header bits of a CQE say about a packet, and no more than they say. */

#ifndef VERBS_DATAPATH_MLX5_PTYPE_TABLE_H
#define VERBS_DATAPATH_MLX5_PTYPE_TABLE_H

#include "datapath/mlx5/prm.h"
#include "queue/rxq.h"

/* A checksum that is marked bad here awaits verbs_rx_fixup(). */
struct verbs_ptype_entry {
	uint32_t packet_type;
	uint32_t ol_flags;
};

/* By the checksums that the queue reports, and then by the header bits. */
extern struct verbs_ptype_entry verbs_ptype_table[VERBS_CHECK_ALL + 1][VERBS_CQE_HEADER_BITS + 1];

void verbs_ptype_table_init(void);

/* The type of a tunnelled packet, from the CQE's `tunnel` and the type of the inner headers. */
uint32_t verbs_tunnel_ptype(const struct verbs_rxq *rxq, uint8_t tunnel, uint32_t inner);

#endif
