/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's queues on an Ethernet link: a WQ to receive, and a raw-packet QP to send. */

#include <stdlib.h>

#include "eth_link.h"
#include "verbs_log.h"
#include "verbs_slot.h"

static struct ibv_qp *
create_qp(const struct verbs_port *port, struct verbs_slot *slot, struct ibv_qp_cap capacity,
	  uint16_t tso_header)
{
	struct ibv_qp_init_attr_ex attributes = {
		.qp_context = slot,
		.send_cq = slot->cq,
		.recv_cq = slot->cq,
		.cap = capacity,
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (tso_header != 0 ? IBV_QP_INIT_ATTR_MAX_TSO_HEADER : 0),
		.pd = port->pd,
		.max_tso_header = tso_header,
	};

	return ibv_create_qp_ex(port->context, &attributes);
}

bool
verbs_eth_create_rx(struct verbs_port *port, struct verbs_slot *slot,
		    const struct verbs_shape *shape)
{
	struct ibv_wq_init_attr attributes = {
		.wq_context = slot,
		.wq_type = IBV_WQT_RQ,
		.max_wr = shape->wqes,
		.max_sge = shape->segments,
		.pd = port->pd,
		.cq = slot->cq,
	};

	/* WQs come with RSS. */
	if (port->shared->caps.rss_types != 0)
		slot->wq = ibv_create_wq(port->context, &attributes);
	else
		slot->qp = create_qp(port, slot,
				     (struct ibv_qp_cap){.max_recv_wr = shape->wqes,
							 .max_recv_sge = shape->segments},
				     0);
	return slot->wq != NULL || slot->qp != NULL;
}

static int
create_rx(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	if (verbs_eth_create_rx(port, slot, shape))
		return 0;
	return verbs_refused(verbs_log_queue, port->name, "create a receive queue", verbs_errno());
}

static int
create_tx(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	slot->qp = create_qp(
		port, slot,
		(struct ibv_qp_cap){.max_send_wr = shape->wqes, .max_send_sge = shape->segments},
		shape->tso_header);
	if (slot->qp != NULL)
		return 0;
	return verbs_refused(verbs_log_queue, port->name, "create a send queue", verbs_errno());
}

int
verbs_eth_try_queue(struct verbs_port *port)
{
	struct verbs_slot trial = {.cq = ibv_create_cq(port->context, 1, NULL, NULL, 0)};
	int error;

	if (trial.cq != NULL)
		trial.qp = create_qp(port, &trial,
				     (struct ibv_qp_cap){.max_send_wr = 1, .max_send_sge = 1}, 0);
	error = trial.qp != NULL ? 0 : verbs_errno();
	verbs_slot_destroy(&trial);
	if (error == EOPNOTSUPP || error == EINVAL)
		return VERBS_FAIL(
			device, ENOTSUP,
			"%s: %s has no raw-packet queues, which link=eth needs; use link=ud",
			port->name, port->shared->location.device);
	return error == 0 ? 0
			  : verbs_refused(verbs_log_device, port->name, "create a raw-packet queue",
					  error);
}

static int
ready_qp(struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads __rte_unused)
{
	struct ibv_qp_attr attributes = {
		.qp_state = IBV_QPS_INIT,
		.port_num = port->shared->location.port,
	};
	int error = ibv_modify_qp(slot->qp, &attributes, IBV_QP_STATE | IBV_QP_PORT);

	if (error == 0)
		error = verbs_qp_move(slot->qp, IBV_QPS_RTR);
	return error != 0 ? error : verbs_qp_move(slot->qp, IBV_QPS_RTS);
}

/* A WQ cannot be queried, so each move names the state that it starts from. */
static int
move_wq(struct ibv_wq *wq, enum ibv_wq_state from, enum ibv_wq_state to)
{
	struct ibv_wq_attr attributes = {
		.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
		.curr_wq_state = from,
		.wq_state = to,
	};

	return abs(ibv_modify_wq(wq, &attributes));
}

int
verbs_eth_strip_vlan(const struct verbs_slot *slot, bool strip)
{
	struct ibv_wq_attr attributes = {
		.attr_mask = IBV_WQ_ATTR_FLAGS,
		.flags = strip ? IBV_WQ_FLAGS_CVLAN_STRIPPING : 0,
		.flags_mask = IBV_WQ_FLAGS_CVLAN_STRIPPING,
	};

	return abs(ibv_modify_wq(slot->wq, &attributes));
}

static int
ready_rx(struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads)
{
	int error;

	if (slot->wq == NULL)
		return ready_qp(port, slot, offloads);
	error = move_wq(slot->wq, IBV_WQS_RESET, IBV_WQS_RDY);
	/* The kernel loses flags that come with the move to ready. */
	if (error == 0 && (port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0)
		error = verbs_eth_strip_vlan(slot, (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0);
	return error;
}

static int
flush_rx(struct verbs_slot *slot, bool already_in_error)
{
	if (slot->wq == NULL)
		return verbs_qp_flush(slot, already_in_error);
	return already_in_error ? 0 : move_wq(slot->wq, IBV_WQS_RDY, IBV_WQS_ERR);
}

static int
reset_rx(struct verbs_slot *slot, bool in_error)
{
	int error;

	if (slot->wq == NULL)
		return verbs_qp_reset(slot, in_error);
	error = move_wq(slot->wq, in_error ? IBV_WQS_ERR : IBV_WQS_RDY, IBV_WQS_RESET);
	/* Which syndromes stop a queue is partly inferred, so the other state gets a try. */
	if (error == EINVAL)
		error = move_wq(slot->wq, in_error ? IBV_WQS_RDY : IBV_WQS_ERR, IBV_WQS_RESET);
	return error;
}

const struct verbs_link_ops verbs_eth_rx_ops = {create_rx, ready_rx, flush_rx, reset_rx};
const struct verbs_link_ops verbs_eth_tx_ops = {create_tx, ready_qp, verbs_qp_flush,
						verbs_qp_reset};
