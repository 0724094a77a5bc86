/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's queues on a UD link: a QP for each queue, and one more for the notices. */

#include "ud_link.h"
#include "verbs_log.h"
#include "verbs_slot.h"

static int
create(struct verbs_port *port, struct verbs_slot *slot, struct ibv_qp_cap capacity)
{
	struct ibv_qp_init_attr attributes = {
		.qp_context = slot,
		.send_cq = slot->cq,
		.recv_cq = slot->cq,
		.srq = slot->srq,
		.cap = capacity,
		.qp_type = IBV_QPT_UD,
	};

	slot->qp = ibv_create_qp(slot->srq != NULL ? slot->srq->pd : port->pd, &attributes);
	if (slot->qp != NULL)
		return 0;
	return verbs_refused(verbs_log_queue, port->name, "create a UD queue", verbs_errno());
}

/* A WQE is an mbuf and the spill. Not every provider makes a QP that cannot send, or receive. */
static int
create_rx(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	return create(port, slot,
		      slot->srq != NULL ? (struct ibv_qp_cap){1, 0, 1, 0, 0}
					: (struct ibv_qp_cap){1, shape->wqes, 1, 2, 0});
}

static int
create_tx(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	return create(port, slot, (struct ibv_qp_cap){shape->wqes, 1, shape->segments, 1, 0});
}

static int
ready(struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads __rte_unused)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} moves[] = {
		{IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY},
		{IBV_QPS_RTR, 0},
		{IBV_QPS_RTS, IBV_QP_SQ_PSN},
	};
	struct ibv_qp_attr attributes = {
		.qkey = VERBS_UD_QKEY,
		.port_num = port->shared->location.port,
	};
	int error = 0;

	for (size_t i = 0; error == 0 && i < RTE_DIM(moves); i++) {
		attributes.qp_state = moves[i].state;
		error = ibv_modify_qp(slot->qp, &attributes, IBV_QP_STATE | moves[i].mask);
	}
	return error;
}

const struct verbs_link_ops verbs_ud_rx_ops = {create_rx, ready, verbs_qp_flush, verbs_qp_reset};
const struct verbs_link_ops verbs_ud_tx_ops = {create_tx, ready, verbs_qp_flush, verbs_qp_reset};

int
verbs_ud_open_mouth(struct verbs_port *port)
{
	struct verbs_slot *mouth = &verbs_ud_of(port)->mouth;

	mouth->cq = ibv_create_cq(port->context, VERBS_UD_MAILBOXES, mouth, NULL, 0);
	if (mouth->cq == NULL)
		return verbs_refused(verbs_log_queue, port->name, "create a completion queue",
				     verbs_errno());
	return create_tx(port, mouth,
			 &(struct verbs_shape){.wqes = VERBS_UD_MAILBOXES, .segments = 1});
}

/* Whether a notice can be posted. */
static bool
clear_mouth(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct ibv_wc completion;

	for (; ibv_poll_cq(ud->mouth.cq, 1, &completion) == 1; ud->notices_done++)
		ud->mouth_ready &= completion.status == IBV_WC_SUCCESS;
	if (!ud->mouth_ready && verbs_qp_reset(&ud->mouth, true) == 0) {
		while (ibv_poll_cq(ud->mouth.cq, 1, &completion) == 1)
			;
		ud->notices_done = ud->notices_posted;
		ud->mouth_ready = ready(port, &ud->mouth, 0) == 0;
	}
	return ud->mouth_ready && ud->notices_posted - ud->notices_done < VERBS_UD_MAILBOXES;
}

void
verbs_ud_tell(struct verbs_port *port, const struct verbs_ud_station *station,
	      enum verbs_ud_notice_kind kind)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_notice *notice =
		&ud->segment->outbox[ud->notices_posted % VERBS_UD_MAILBOXES];
	uint8_t count = kind == VERBS_UD_QUEUES ? verbs_queue_count(port, VERBS_RX) : 0;
	struct ibv_sge buffer = {(uintptr_t)notice, VERBS_UD_NOTICE_SIZE(count), ud->mr->lkey};
	struct ibv_send_wr request = {
		.sg_list = &buffer,
		.num_sge = 1,
		.opcode = IBV_WR_SEND_WITH_IMM,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = verbs_ud_tag(ud->segment) | RTE_BE32(VERBS_UD_NOTICE),
		.wr.ud = {station->ah, station->qps[0], VERBS_UD_QKEY},
	};
	struct ibv_send_wr *refused;

	if (ud->listener == NULL || !ud->segment->open || !clear_mouth(port))
		return;
	*notice = (struct verbs_ud_notice){.kind = kind, .count = count};
	for (uint8_t i = 0; i < count; i++)
		notice->qps[i] = rte_cpu_to_be_32(port->slots[VERBS_RX][i].qp->qp_num);
	if (ibv_post_send(ud->mouth.qp, &request, &refused) == 0)
		ud->notices_posted++;
}
