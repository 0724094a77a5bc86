/* SPDX-License-Identifier: BSD-3-Clause */

/* rings=verbs: what such a port offers, its CQs, and what both directions share. */

#include "portable.h"

/* A provider's largest ring is one of its smallest WQEs; ours may be this many times as large. */
#define LARGEST_WQE_FACTOR 8

static const uint8_t by_status[UINT8_MAX + 1] = {
	[IBV_WC_LOC_LEN_ERR] = VERBS_ERROR_LOCAL_LENGTH,
	[IBV_WC_LOC_QP_OP_ERR] = VERBS_ERROR_LOCAL_QP_OPERATION,
	[IBV_WC_LOC_PROT_ERR] = VERBS_ERROR_LOCAL_PROTECTION,
	[IBV_WC_WR_FLUSH_ERR] = VERBS_ERROR_FLUSH,
	[IBV_WC_MW_BIND_ERR] = VERBS_ERROR_MEMORY_WINDOW,
	[IBV_WC_BAD_RESP_ERR] = VERBS_ERROR_BAD_RESPONSE,
	[IBV_WC_LOC_ACCESS_ERR] = VERBS_ERROR_LOCAL_ACCESS,
	[IBV_WC_REM_INV_REQ_ERR] = VERBS_ERROR_REMOTE_INVALID,
	[IBV_WC_REM_ACCESS_ERR] = VERBS_ERROR_REMOTE_ACCESS,
	[IBV_WC_REM_OP_ERR] = VERBS_ERROR_REMOTE_OPERATION,
	[IBV_WC_RETRY_EXC_ERR] = VERBS_ERROR_TRANSPORT_RETRY,
	[IBV_WC_RNR_RETRY_EXC_ERR] = VERBS_ERROR_RNR_RETRY,
	[IBV_WC_REM_ABORT_ERR] = VERBS_ERROR_ABORTED,
};

enum verbs_counter
verbs_portable_classify(const struct ibv_wc *completion)
{
	unsigned int status = completion->status;

	if (status == IBV_WC_SUCCESS)
		return completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM ? VERBS_OPCODE_RESP_WR_IMM
								       : VERBS_OPCODE_UNKNOWN;
	return by_status[RTE_MIN(status, 255U)] ?: VERBS_ERROR_UNKNOWN_SYNDROME;
}

static int
create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	if (shape->direction == VERBS_TX) {
		shape->segments = port->shared->caps.max_tx_segments;
		shape->tso_header =
			shape->offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO ? VERBS_MAX_TSO_HEADER : 0;
	} else {
		/* A rule may start to mark at any time; until then the CQ is polled plainly. */
		slot->extras = port->shared->caps.marks ? IBV_WC_EX_WITH_FLOW_TAG : 0;
		if ((shape->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
			slot->extras |= IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
	}
	return VERBS_NEED(port, queue, "create a completion queue",
			  verbs_slot_add_cq(port, slot, shape->wqes));
}

const char *
verbs_portable_mode(const struct verbs_port *port __rte_unused, const struct verbs_queue *queue)
{
	if (queue->record->share != 0)
		return "Verbs, shared";
	return (verbs_gate(queue) & VERBS_GATE_EXTRAS) != 0 ? "Verbs, extended CQ" : "Verbs";
}

static int
settle(struct verbs_port *port)
{
	const struct ibv_device_attr *device = &port->device.orig_attr;
	struct verbs_slot trial = {.extras = IBV_WC_EX_WITH_FLOW_TAG};
	struct verbs_caps *caps = &port->shared->caps;

	/* No capability tells of flow tags; only asking for a CQ that has them does. */
	if (caps->marks && !verbs_slot_add_cq(port, &trial, 1) && errno != EOPNOTSUPP &&
	    errno != EINVAL)
		return VERBS_NEED(port, device, "create a completion queue", false);
	caps->marks = caps->marks && verbs_device_has(port, "flow marks", trial.cq != NULL);
	verbs_slot_destroy(&trial);
	/* A completion has no hash or type, and does not say whether a tag was stripped. */
	caps->rx_offloads &= ~(RTE_ETH_RX_OFFLOAD_RSS_HASH | RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	caps->packet_types = false;
	/* A work request cannot ask for a tag, or name inner headers. */
	caps->tx_offloads &=
		~(RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM |
		  RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO);
	if (caps->max_tx_segments == 0)
		caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_PORTABLE_SEGMENTS);
	caps->max_ring = rte_align32prevpow2(RTE_MIN(device->max_cqe, caps->max_ring));
	caps->max_tx_ring = rte_align32prevpow2(RTE_MIN(
		RTE_MAX(device->max_qp_wr / LARGEST_WQE_FACTOR, VERBS_MIN_RING), caps->max_ring));
	return 0;
}

uint16_t
verbs_portable_refuse(void *argument, struct rte_mbuf **packets __rte_unused,
		      uint16_t count __rte_unused)
{
	struct verbs_port *port = verbs_port_by_id(((struct verbs_queue *)argument)->port_id);

	if (!__atomic_exchange_n(&port->refused_a_burst, true, __ATOMIC_RELAXED))
		VERBS_LOG(port, queue, ERR,
			  "with rings=verbs or a shared queue only the primary process can "
			  "receive and send; do that there, or use rings=direct on a ConnectX");
	return 0;
}

/* Verbs cannot look at a completion without taking it, so Rx has no count and no status. */
static void
install(struct verbs_port *port)
{
	if (port->primary)
		return;
	port->dev->rx_pkt_burst = port->dev->tx_pkt_burst = verbs_portable_refuse;
	port->dev->tx_descriptor_status = NULL;
	port->ops.tx_done_cleanup = NULL;
}

static int
arm(struct verbs_queue *queue __rte_unused, const struct verbs_slot *slot)
{
	return -ibv_req_notify_cq(slot->cq, 0);
}

const struct verbs_rings verbs_portable_rings = {
	.name = "verbs",
	.rx_burst = verbs_portable_rx_burst,
	.tx_burst = verbs_portable_tx_burst,
	.settle = settle,
	.install = install,
	.arm = arm,
	.poll_tx = verbs_portable_tx_poll,
	.ops[VERBS_RX] = {.create_cq = create_cq,
			  .prime = verbs_portable_refill,
			  .drain = verbs_portable_rx_drain,
			  .reclaim = verbs_rxq_reclaim,
			  .mode = verbs_portable_mode},
	.ops[VERBS_TX] = {.create_cq = create_cq,
			  .drain = verbs_txq_drain,
			  .reclaim = verbs_txq_reclaim,
			  .mode = verbs_portable_mode},
};
