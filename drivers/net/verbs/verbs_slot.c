/* SPDX-License-Identifier: BSD-3-Clause */

#include "verbs_slot.h"
#include "verbs_interrupts.h"
#include "verbs_log.h"
#include "verbs_rxq.h"

static bool
destroy_queues(struct verbs_slot *slot)
{
	VERBS_DESTROY(ibv_destroy_wq, slot->wq);
	VERBS_DESTROY(ibv_destroy_qp, slot->qp);
	if (slot->wq != NULL || slot->qp != NULL)
		return false;
	if (slot->lender != NULL) {
		slot->lender->let_go(slot->lender);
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

static struct verbs_shape
shape_of(const struct verbs_queue *queue)
{
	struct verbs_shape shape = {.wqes = 1, .segments = 1};

	if (queue != NULL) {
		if (queue->direction == VERBS_RX)
			shape.segments = ((const struct verbs_rxq *)queue)->segments;
		shape.wqes = queue->size / shape.segments;
		shape.offloads = queue->record->offloads;
	}
	return shape;
}

int
verbs_slot_build(struct verbs_port *port, unsigned int direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	const struct verbs_ring_ops *rings =
		queue != NULL ? verbs_ring_ops_of(port, queue) : port->rings->ops[direction];
	struct verbs_slot *slot = &port->slots[direction][index];
	struct verbs_shape shape = shape_of(queue);
	struct verbs_slot old;
	int ret;

	if (direction == VERBS_RX) {
		ret = verbs_interrupts_add_channel(port, slot);
		if (ret != 0)
			return ret;
	}
	/* The channel stays: the application may be waiting on its descriptor. */
	old = *slot;
	*slot = (struct verbs_slot){.channel = old.channel};
	port->ring_socket = queue != NULL ? queue->record->socket : port->dev->data->numa_node;
	ret = rings->create_cq(port, slot, &shape);
	if (ret == 0)
		ret = port->link->ops[direction]->create(port, slot, &shape);
	if (ret == 0 && queue != NULL)
		ret = rings->attach(port, queue, slot);
	if (ret == 0 && direction == VERBS_RX && old.cq != NULL)
		ret = port->link->redirect(port, &old);
	if (ret != 0) {
		destroy_queues(slot);
		*slot = old;
		return ret;
	}
	destroy_queues(&old);
	if (queue != NULL)
		queue->record->attached = true;
	return 0;
}

int
verbs_qp_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attributes = {.qp_state = state};

	return ibv_modify_qp(qp, &attributes, IBV_QP_STATE);
}

/* The kernel tells firmware the old state from a cache, which only a query brings up to date. */
static int
refresh_state(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr unused;
	struct ibv_qp_attr attributes;

	return ibv_query_qp(qp, &attributes, IBV_QP_STATE, &unused);
}

int
verbs_qp_flush(struct verbs_slot *slot, bool already_in_error)
{
	int error = already_in_error ? 0 : refresh_state(slot->qp);

	return already_in_error || error != 0 ? error : verbs_qp_move(slot->qp, IBV_QPS_ERR);
}

int
verbs_qp_reset(struct verbs_slot *slot, bool in_error __rte_unused)
{
	int error = refresh_state(slot->qp);

	return error != 0 ? error : verbs_qp_move(slot->qp, IBV_QPS_RESET);
}
