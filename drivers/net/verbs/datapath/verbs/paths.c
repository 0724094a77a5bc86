/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/verbs/paths.h"
#include "datapath/verbs/rx.h"
#include "datapath/verbs/tx.h"
#include "device/destroy.h"
#include "device/log.h"

/* A provider's largest ring is one of its smallest WQEs; ours may be this many times as large. */
#define LARGEST_WQE_FACTOR 8

/* No capability tells of flow tags; only asking for a CQ that has them does. */
static int
settle_marks(struct verbs_port *port)
{
	const struct verbs_cq_attr attr = {
		.size = 1,
		.owner = port,
		.wc_flags = IBV_WC_EX_WITH_FLOW_TAG,
	};
	struct ibv_cq *cq = port->device->ops->create_cq(port->device, &attr);

	if (cq == NULL && errno != EOPNOTSUPP && errno != EINVAL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "create a completion queue",
				    verbs_errno());
	port->shared->caps.marks = verbs_port_has(port, "flow marks", cq != NULL);
	verbs_destroy_cq(&cq);
	return 0;
}

int
verbs_ibv_settle_caps(struct verbs_port *port)
{
	const struct ibv_device_attr *device = &port->device->attr.orig_attr;
	const int send_wqes = RTE_MAX(device->max_qp_wr / LARGEST_WQE_FACTOR, VERBS_MIN_RING);
	struct verbs_caps *caps = &port->shared->caps;

	caps->packet_types = false;
	caps->software_parser = false;
	if (caps->max_tx_segments == 0)
		caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_IBV_MAX_SGES);
	caps->max_rx_ring = rte_align32prevpow2(RTE_MIN(device->max_cqe, caps->max_rx_ring));
	caps->max_tx_ring = rte_align32prevpow2(RTE_MIN(send_wqes, caps->max_rx_ring));
	if (caps->marks)
		return settle_marks(port);
	return 0;
}

/* Verbs cannot look at a completion without taking it, so Rx has no count and no status. */
static const struct verbs_path_ops rx_ops = {
	.size_obj = verbs_ibv_rx_size_obj,
	.attach = verbs_ibv_rx_attach,
	.start = verbs_ibv_rx_refill,
	.drain = verbs_ibv_rx_drain,
	.reclaim = verbs_rxq_reclaim,
	.describe = verbs_ibv_rx_describe,
	.arm = verbs_ibv_rx_arm,
};

static const struct verbs_path rx_path = {
	.name = "Verbs",
	/* A completion has no hash, and does not say whether a tag was stripped. */
	.offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_SCATTER |
		    RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_VLAN_FILTER |
		    RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT,
	.primary_only = true,
	.queue_size = sizeof(struct verbs_ibv_rxq),
	.burst = verbs_ibv_rx_burst,
	.ops = &rx_ops,
};

static const struct verbs_path_ops tx_ops = {
	.size_obj = verbs_ibv_tx_size_obj,
	.attach = verbs_ibv_tx_attach,
	.drain = verbs_txq_drain,
	.reclaim = verbs_txq_reclaim,
	.poll = verbs_ibv_tx_poll,
};

static const struct verbs_path tx_path = {
	.name = "Verbs",
	/* A work request cannot ask for a tag, or name inner headers. */
	.offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE |
		    RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
		    RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_TSO,
	.primary_only = true,
	.queue_size = sizeof(struct verbs_ibv_txq),
	.burst = verbs_ibv_tx_burst,
	.ops = &tx_ops,
};

static const struct verbs_path *const rx_paths[] = {&rx_path, NULL};
static const struct verbs_path *const tx_paths[] = {&tx_path, NULL};

const struct verbs_datapath verbs_ibv_datapath = {
	.settle_caps = verbs_ibv_settle_caps,
	.paths[VERBS_RX] = rx_paths,
	.paths[VERBS_TX] = tx_paths,
};
