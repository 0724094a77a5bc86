/* SPDX-License-Identifier: BSD-3-Clause */

/* The paths of link=ud, and the lists of them for each kind of rings. */

#ifndef VERBS_UD_PATHS_H
#define VERBS_UD_PATHS_H

#include "queue/path.h"

#define VERBS_UD_TX_OFFLOADS (RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)

/* On mapped rings a datagram of up to four mbufs takes this many WQEBBs. */
#define VERBS_UD_TX_WQEBBS 2

extern const struct verbs_path verbs_ud_mlx5_rx_path;
extern const struct verbs_path verbs_ud_mlx5_tx_path;
extern const struct verbs_path verbs_ud_ibv_rx_path;
extern const struct verbs_path verbs_ud_ibv_tx_path;

extern const struct verbs_datapath verbs_ud_mlx5_datapath;
extern const struct verbs_datapath verbs_ud_ibv_datapath;

#endif
