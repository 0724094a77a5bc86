/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/verbs/paths.h"
#include "ud/paths.h"
#include "ud/shared_rxq.h"

static int
settle_mlx5_caps(struct verbs_port *port)
{
	port->shared->caps.max_tx_ring /= VERBS_UD_TX_WQEBBS;
	return 0;
}

static const struct verbs_path *const mlx5_rx_paths[] = {
	&verbs_ud_mlx5_rx_path,
	&verbs_shared_rxq_path,
	NULL,
};
static const struct verbs_path *const mlx5_tx_paths[] = {&verbs_ud_mlx5_tx_path, NULL};

const struct verbs_datapath verbs_ud_mlx5_datapath = {
	.settle_caps = settle_mlx5_caps,
	.paths[VERBS_RX] = mlx5_rx_paths,
	.paths[VERBS_TX] = mlx5_tx_paths,
};

static const struct verbs_path *const ibv_rx_paths[] = {
	&verbs_ud_ibv_rx_path,
	&verbs_shared_rxq_path,
	NULL,
};
static const struct verbs_path *const ibv_tx_paths[] = {&verbs_ud_ibv_tx_path, NULL};

const struct verbs_datapath verbs_ud_ibv_datapath = {
	.settle_caps = verbs_ibv_settle_caps,
	.paths[VERBS_RX] = ibv_rx_paths,
	.paths[VERBS_TX] = ibv_tx_paths,
};
