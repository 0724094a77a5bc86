/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * With LRO (large receive offload) the card merges the segments of a TCP stream into one packet.
 * That still has the first segment's headers, and the CQE says what has changed since.
 */

#ifndef VERBS_DATAPATH_MLX5_LRO_H
#define VERBS_DATAPATH_MLX5_LRO_H

#include <rte_mbuf.h>

#include "datapath/mlx5/prm.h"

/* Makes the headers and the mbuf say what the packet now is. */
void verbs_lro_finish(struct rte_mbuf *packet, const struct verbs_cqe *cqe);

static inline void
verbs_lro_finish_if_merged(struct rte_mbuf *packet, const struct verbs_cqe *cqe)
{
	if (cqe->lro_segments > 1)
		verbs_lro_finish(packet, cqe);
}

#endif
