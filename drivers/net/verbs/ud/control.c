/* SPDX-License-Identifier: BSD-3-Clause */

#include "ud/control.h"
#include "queue/queue_set.h"
#include "ud/tx.h"

int
verbs_ud_control_open(struct verbs_port *port)
{
	const struct verbs_obj_attr attr = {
		.direction = VERBS_TX,
		.wqes = VERBS_UD_MAILBOXES,
		.sges = 1,
		.cq.size = VERBS_UD_MAILBOXES,
	};

	return verbs_ud_qp_ops.create(port, &attr, &verbs_ud_of(port)->control.obj);
}

void
verbs_ud_control_close(struct verbs_ud *ud)
{
	verbs_queue_obj_discard(ud->control.obj);
}

static void
take_completions(struct verbs_ud_control *control)
{
	struct ibv_cq *cq = verbs_ibv_obj_of(control->obj)->cq;
	struct ibv_wc completion;

	while (ibv_poll_cq(cq, 1, &completion) == 1) {
		control->completed++;
		if (completion.status != IBV_WC_SUCCESS)
			control->ready = false;
	}
}

static void
restart(struct verbs_ud_control *control)
{
	struct verbs_queue_obj *obj = control->obj;

	if (obj->ops->reset(obj, true) != 0)
		return;
	take_completions(control);
	control->completed = control->posted;
	control->ready = obj->ops->ready(obj, 0) == 0;
}

static bool
can_post(struct verbs_ud_control *control)
{
	take_completions(control);
	if (!control->ready)
		restart(control);
	return control->ready && control->posted - control->completed < VERBS_UD_MAILBOXES;
}

static void
write_message(const struct verbs_port *port, enum verbs_ud_message_kind kind,
	      struct verbs_ud_message *message)
{
	*message = (struct verbs_ud_message){.kind = kind};
	if (kind != VERBS_UD_QUEUES)
		return;
	message->count = verbs_queue_count(port, VERBS_RX);
	for (uint8_t i = 0; i < message->count; i++) {
		const struct verbs_ibv_obj *obj = verbs_ibv_obj_of(port->queues->objs[VERBS_RX][i]);

		message->qps[i] = rte_cpu_to_be_32(obj->qp->qp_num);
	}
}

void
verbs_ud_send_message(struct verbs_port *port, const struct verbs_ud_peer *peer,
		      enum verbs_ud_message_kind kind)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_control *control = &ud->control;
	const struct verbs_ud_route route = {.peer = peer, .qp = peer->qps[0]};
	const rte_be32_t tag = verbs_ud_own_tag(ud->tables) | RTE_BE32(VERBS_UD_CONTROL);
	struct verbs_ud_message *message;
	struct ibv_send_wr *refused;
	struct ibv_send_wr request;
	struct ibv_sge buffer;

	if (ud->group_qp == NULL || !verbs_ud_is_open(ud->tables) || !can_post(control))
		return;
	message = &ud->tables->buffers.outbox[control->posted % VERBS_UD_MAILBOXES];
	write_message(port, kind, message);

	buffer.addr = (uintptr_t)message;
	buffer.length = verbs_ud_message_size(message->count);
	buffer.lkey = ud->buffers_mr->lkey;
	verbs_ud_fill_request(&request, route, tag, &buffer, 1, 0);
	request.next = NULL;
	request.send_flags = IBV_SEND_SIGNALED;
	if (ibv_post_send(verbs_ibv_obj_of(control->obj)->qp, &request, &refused) == 0)
		control->posted++;
}
