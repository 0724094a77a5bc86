/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes, moves and destroys the device's objects behind a queue number. */

#include "verbs_control.h"

static bool
destroy_queues(struct verbs_slot *slot)
{
	VERBS_DESTROY(ibv_destroy_wq, slot->wq);
	VERBS_DESTROY(ibv_destroy_qp, slot->qp);
	if (slot->wq != NULL || slot->qp != NULL)
		return false;
	if (slot->lender != NULL) {
		verbs_share_let_go(slot->lender);
		*slot = (struct verbs_slot){.channel = slot->channel};
	}
	VERBS_DESTROY(ibv_destroy_cq, slot->cq);
	return true;
}

bool
verbs_slot_destroy(struct verbs_slot *slot)
{
	if (!destroy_queues(slot))
		return false;
	VERBS_DESTROY(ibv_destroy_comp_channel, slot->channel);
	return true;
}

bool
verbs_slot_add_cq(const struct verbs_port *port, struct verbs_slot *slot, uint32_t size)
{
	struct ibv_cq_init_attr_ex extended = {.cqe = size,
					       .cq_context = slot,
					       .channel = slot->channel,
					       .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | slot->extras};

	slot->cq = slot->extras != 0 ? ibv_cq_ex_to_cq(ibv_create_cq_ex(port->context, &extended))
				     : ibv_create_cq(port->context, size, slot, slot->channel, 0);
	return slot->cq != NULL;
}

bool
verbs_slot_add_qp(const struct verbs_port *port, struct verbs_slot *slot,
		  struct ibv_qp_cap capacity, uint16_t tso_header)
{
	struct ibv_qp_init_attr_ex attributes = {
		.qp_context = slot,
		.send_cq = slot->cq,
		.recv_cq = slot->cq,
		.srq = slot->srq,
		.cap = capacity,
		.qp_type = port->link->qkey != 0 ? IBV_QPT_UD : IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | (tso_header ? IBV_QP_INIT_ATTR_MAX_TSO_HEADER : 0),
		.pd = slot->srq != NULL ? slot->srq->pd : port->pd,
		.max_tso_header = tso_header,
	};

	slot->qp = ibv_create_qp_ex(attributes.pd->context, &attributes);
	return slot->qp != NULL;
}

int
verbs_slot_build(struct verbs_port *port, unsigned int direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	const struct verbs_ring_ops *rings =
		queue != NULL ? verbs_ring_ops_of(port, queue) : &port->rings->ops[direction];
	const char *what = direction == VERBS_RX ? "create a receive queue" : "create a send queue";
	struct verbs_shape shape = {.direction = direction, .wqes = 1, .segments = 1};
	struct verbs_slot *slot = &port->slots[direction][index], old;
	int ret = direction == VERBS_RX ? verbs_interrupts_add_channel(port, slot) : 0;

	if (queue != NULL) {
		shape.segments = direction == VERBS_RX ? VERBS_RXQ(queue)->segments : 1;
		shape.wqes = queue->size / shape.segments;
		shape.offloads = queue->record->offloads;
	}
	/* The channel stays: the application may be waiting on its descriptor. */
	old = *slot;
	*slot = (struct verbs_slot){.channel = old.channel};
	port->ring_socket = queue != NULL ? queue->record->socket : port->dev->data->numa_node;
	ret = ret ?: rings->create_cq(port, slot, &shape);
	ret = ret ?: VERBS_NEED(port, queue, what, port->link->create(port, slot, &shape));
	if (ret == 0 && queue != NULL && rings->attach != NULL)
		ret = rings->attach(port, queue, slot);
	if (ret == 0 && direction == VERBS_RX && old.cq != NULL)
		ret = port->link->redirect(port, &old);
	destroy_queues(ret == 0 ? &old : slot);
	if (ret != 0)
		*slot = old;
	else if (queue != NULL)
		queue->record->attached = true;
	return ret;
}

/* A WQ cannot be queried, so each move names the state that it starts from. */
static int
move_wq(struct ibv_wq *wq, enum ibv_wq_state from, enum ibv_wq_state to)
{
	struct ibv_wq_attr move = {.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
				   .curr_wq_state = from,
				   .wq_state = to};

	return abs(ibv_modify_wq(wq, &move));
}

/* The kernel tells firmware the old state from a cache, which only a query brings up to date. */
static int
move_qp(struct ibv_qp *qp, enum ibv_qp_state state)
{
	int error = ibv_query_qp(qp, &(struct ibv_qp_attr){0}, IBV_QP_STATE,
				 &(struct ibv_qp_init_attr){0});

	return error ?: ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE);
}

int
verbs_slot_strip_vlan(const struct verbs_slot *slot, bool strip)
{
	struct ibv_wq_attr change = {.attr_mask = IBV_WQ_ATTR_FLAGS,
				     .flags = strip ? IBV_WQ_FLAGS_CVLAN_STRIPPING : 0,
				     .flags_mask = IBV_WQ_FLAGS_CVLAN_STRIPPING};

	return abs(ibv_modify_wq(slot->wq, &change));
}

int
verbs_slot_ready(const struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads)
{
	struct ibv_qp_attr move = {.qkey = port->link->qkey,
				   .port_num = port->shared->location.port};
	const bool can_strip = port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	const bool strip = (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0;
	/* What the moves to INIT, RTR and RTS set. */
	const int masks[] = {IBV_QP_PORT | (move.qkey != 0 ? IBV_QP_PKEY_INDEX | IBV_QP_QKEY : 0),
			     0, move.qkey != 0 ? IBV_QP_SQ_PSN : 0};
	int error = 0;

	/* The kernel loses flags that come with a WQ's move to ready. */
	if (slot->wq != NULL)
		return move_wq(slot->wq, IBV_WQS_RESET, IBV_WQS_RDY)
			       ?: (can_strip ? verbs_slot_strip_vlan(slot, strip) : 0);
	for (size_t i = 0; error == 0 && i < RTE_DIM(masks); i++) {
		move.qp_state = IBV_QPS_INIT + i;
		error = ibv_modify_qp(slot->qp, &move, IBV_QP_STATE | masks[i]);
	}
	return error;
}

int
verbs_slot_flush(struct verbs_slot *slot)
{
	return slot->wq != NULL ? move_wq(slot->wq, IBV_WQS_RDY, IBV_WQS_ERR)
				: move_qp(slot->qp, IBV_QPS_ERR);
}

int
verbs_slot_reset(struct verbs_slot *slot, bool in_error)
{
	int error;

	if (slot->wq == NULL)
		return move_qp(slot->qp, IBV_QPS_RESET);
	error = move_wq(slot->wq, in_error ? IBV_WQS_ERR : IBV_WQS_RDY, IBV_WQS_RESET);
	/* Which syndromes stop a queue is partly inferred, so the other state gets a try. */
	if (error == EINVAL)
		error = move_wq(slot->wq, in_error ? IBV_WQS_RDY : IBV_WQS_ERR, IBV_WQS_RESET);
	return error;
}
