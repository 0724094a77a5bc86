/* SPDX-License-Identifier: BSD-3-Clause */

/* rings=verbs: what such a port offers, its CQs, and what both directions share. */

#include "portable.h"
#include "verbs_log.h"
#include "verbs_report.h"

/* A provider's largest ring is one of its smallest WQEs; ours may be this many times as large. */
#define LARGEST_WQE_FACTOR 8

static const uint8_t by_status[] = {
	[IBV_WC_LOC_LEN_ERR] = VERBS_ERROR_LOCAL_LENGTH,
	[IBV_WC_LOC_QP_OP_ERR] = VERBS_ERROR_LOCAL_QP_OPERATION,
	[IBV_WC_LOC_PROT_ERR] = VERBS_ERROR_LOCAL_PROTECTION,
	[IBV_WC_WR_FLUSH_ERR] = VERBS_ERROR_FLUSH,
	[IBV_WC_MW_BIND_ERR] = VERBS_ERROR_MEMORY_WINDOW,
	[IBV_WC_BAD_RESP_ERR] = VERBS_ERROR_BAD_RESPONSE,
	[IBV_WC_LOC_ACCESS_ERR] = VERBS_ERROR_LOCAL_ACCESS,
	[IBV_WC_REM_INV_REQ_ERR] = VERBS_ERROR_REMOTE_INVALID_REQUEST,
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

	return status < RTE_DIM(by_status) && by_status[status] != 0 ? by_status[status]
								     : VERBS_ERROR_UNKNOWN_SYNDROME;
}

void
verbs_portable_broke(struct verbs_queue *queue, const char *call, int error)
{
	queue->record->attached = false;
	/* Emptying a failed queue polls it again and again. */
	if (verbs_queue_state(queue) == VERBS_FAILED)
		return;
	verbs_report_call(queue, call, error);
	if (queue->direction == VERBS_RX)
		verbs_count(queue, VERBS_ERRORS, 1);
	verbs_queue_fail(queue, false);
}

static struct ibv_cq *
create_extended_cq(const struct verbs_port *port, struct verbs_slot *slot, uint32_t size,
		   uint64_t extras)
{
	struct ibv_cq_init_attr_ex attributes = {
		.cqe = size,
		.cq_context = slot,
		.channel = slot->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | extras,
	};

	return ibv_cq_ex_to_cq(ibv_create_cq_ex(port->context, &attributes));
}

static int
create_cq(struct verbs_port *port, struct verbs_slot *slot, uint32_t size, uint64_t extras)
{
	slot->cq = extras != 0 ? create_extended_cq(port, slot, size, extras)
			       : ibv_create_cq(port->context, size, slot, slot->channel, 0);
	slot->extras = extras;
	if (slot->cq != NULL)
		return 0;
	return verbs_refused(verbs_log_queue, port->name, "create a completion queue",
			     verbs_errno());
}

/* A rule may start to mark at any time. Until then the CQ is polled as a plain one. */
static int
rx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	uint64_t extras = port->shared->caps.marks ? IBV_WC_EX_WITH_FLOW_TAG : 0;

	if ((shape->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
		extras |= IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
	return create_cq(port, slot, shape->wqes, extras);
}

static int
tx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	shape->segments = port->shared->caps.max_tx_segments;
	if ((shape->offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO) != 0)
		shape->tso_header = VERBS_MAX_TSO_HEADER;
	return create_cq(port, slot, shape->wqes, 0);
}

static int
attach(struct verbs_port *port __rte_unused, struct verbs_queue *queue, struct verbs_slot *slot)
{
	if (queue->direction == VERBS_RX)
		((struct verbs_rxq *)queue)->slot = slot;
	else
		((struct verbs_txq *)queue)->slot = slot;
	return 0;
}

/* A send queue starts empty, and has asked for every completion that it needs. */
static void
nothing_to_do(struct verbs_queue *queue __rte_unused)
{
}

static const char *
mode(const struct verbs_port *port __rte_unused, const struct verbs_queue *queue)
{
	if ((verbs_gate(queue) & VERBS_GATE_EXTRAS) != 0)
		return "Verbs, extended CQ";
	return "Verbs";
}

int
verbs_portable_open(struct verbs_port *port)
{
	return verbs_args_refuse_tuning(port->name, &port->shared->args, "rings=verbs");
}

/* No capability tells of flow tags. Returns whether a CQ can have them, or a negative errno. */
static int
gives_marks(const struct verbs_port *port)
{
	struct verbs_slot trial = {0};

	trial.cq = create_extended_cq(port, &trial, 1, IBV_WC_EX_WITH_FLOW_TAG);
	if (trial.cq == NULL && errno != EOPNOTSUPP && errno != EINVAL)
		return verbs_refused(verbs_log_device, port->name, "create a completion queue",
				     verbs_errno());
	if (trial.cq == NULL) {
		VERBS_LOG(device, NOTICE, "%s: %s has no flow marks; the port does without",
			  port->name, port->shared->location.device);
		return false;
	}
	VERBS_DESTROY(ibv_destroy_cq, trial.cq);
	return true;
}

int
verbs_portable_settle(struct verbs_port *port)
{
	const struct ibv_device_attr *device = &port->device.orig_attr;
	struct verbs_caps *caps = &port->shared->caps;
	int marks = caps->marks ? gives_marks(port) : false;

	/* A completion has no hash or type, and does not say whether a tag was stripped. */
	caps->rx_offloads &= ~(RTE_ETH_RX_OFFLOAD_RSS_HASH | RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	caps->packet_types = false;
	caps->marks = marks > 0;
	/* A work request cannot ask for a tag, or name inner headers. */
	caps->tx_offloads &=
		~(RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM |
		  RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO);
	if (caps->max_tx_segments == 0)
		caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_PORTABLE_SEGMENTS);
	caps->max_ring = rte_align32prevpow2(RTE_MIN(device->max_cqe, caps->max_ring));
	caps->max_tx_ring = rte_align32prevpow2(RTE_MIN(
		RTE_MAX(device->max_qp_wr / LARGEST_WQE_FACTOR, VERBS_MIN_RING), caps->max_ring));
	return RTE_MIN(marks, 0);
}

uint16_t
verbs_portable_refuse(void *argument, struct rte_mbuf **packets __rte_unused,
		      uint16_t count __rte_unused)
{
	const struct verbs_queue *queue = argument;
	struct verbs_port *port = verbs_port_by_id(queue->port_id);

	if (!__atomic_exchange_n(&port->refused_a_burst, true, __ATOMIC_RELAXED))
		VERBS_LOG(queue, ERR,
			  "%s: with rings=verbs or a shared queue only the primary process can "
			  "receive and send; do that there, or use rings=direct on a ConnectX",
			  port->name);
	return 0;
}

static int
tx_descriptor_status(void *queue, uint16_t offset)
{
	if (verbs_gate(queue) == 0)
		verbs_portable_tx_poll(queue);
	return verbs_txq_status(queue, offset);
}

/* Verbs cannot look at a completion without taking it, so Rx has no count and no status. */
void
verbs_portable_install(struct verbs_port *port, eth_rx_burst_t rx, eth_tx_burst_t tx)
{
	port->dev->rx_pkt_burst = port->primary ? rx : verbs_portable_refuse;
	port->dev->tx_pkt_burst = port->primary ? tx : verbs_portable_refuse;
	port->dev->tx_descriptor_status = port->primary ? tx_descriptor_status : NULL;
}

static void
install(struct verbs_port *port)
{
	verbs_portable_install(port, verbs_portable_rx_burst, verbs_portable_tx_burst);
}

void
verbs_portable_close(struct verbs_port *port __rte_unused)
{
}

int
verbs_portable_arm(struct verbs_queue *queue __rte_unused, const struct verbs_slot *slot)
{
	return -ibv_req_notify_cq(slot->cq, 0);
}

const struct verbs_ring_ops verbs_portable_rx_ops = {
	.create_cq = rx_create_cq,
	.attach = attach,
	.prime = verbs_portable_refill,
	.drain = verbs_portable_rx_drain,
	.reclaim = verbs_rxq_reclaim,
	.mode = mode,
};

const struct verbs_ring_ops verbs_portable_tx_ops = {
	.create_cq = tx_create_cq,
	.attach = attach,
	.prime = nothing_to_do,
	.finish = nothing_to_do,
	.drain = verbs_portable_tx_drain,
	.reclaim = verbs_txq_reclaim,
	.mode = mode,
};

const struct verbs_rings verbs_portable_rings = {
	.name = "verbs",
	.open = verbs_portable_open,
	.settle = verbs_portable_settle,
	.install = install,
	.close = verbs_portable_close,
	.arm = verbs_portable_arm,
	.tx_cleanup = verbs_portable_tx_cleanup,
	.ops = {[VERBS_RX] = &verbs_portable_rx_ops, [VERBS_TX] = &verbs_portable_tx_ops},
};
