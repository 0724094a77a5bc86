/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends the protocol's notices, through a QP of their own: the mouth. */

#include "ud_link.h"

/* Whether a notice can be posted. */
static bool
clear_mouth(const struct verbs_port *port, struct verbs_ud *ud)
{
	struct ibv_wc completion;

	for (; ibv_poll_cq(ud->mouth.cq, 1, &completion) == 1; ud->notices_done++)
		ud->mouth_ready &= completion.status == IBV_WC_SUCCESS;
	if (!ud->mouth_ready && verbs_slot_reset(&ud->mouth, true) == 0) {
		while (ibv_poll_cq(ud->mouth.cq, 1, &completion) == 1)
			;
		ud->notices_done = ud->notices_posted;
		ud->mouth_ready = verbs_slot_ready(port, &ud->mouth, 0) == 0;
	}
	return ud->mouth_ready && ud->notices_posted - ud->notices_done < VERBS_UD_MAILBOXES;
}

void
verbs_ud_tell(struct verbs_port *port, const struct verbs_ud_station *station,
	      enum verbs_ud_notice_kind kind)
{
	struct verbs_ud *ud = VERBS_UD(port);
	struct verbs_ud_notice *notice =
		&ud->segment->outbox[ud->notices_posted % VERBS_UD_MAILBOXES];
	uint8_t count = kind == VERBS_UD_QUEUES ? verbs_queue_count(port, VERBS_RX) : 0;
	struct ibv_sge buffer = {(uintptr_t)notice, VERBS_UD_NOTICE_SIZE(count), ud->mr->lkey};
	rte_be32_t tag = VERBS_UD_OWN_TAG(ud->segment) | RTE_BE32(VERBS_UD_NOTICE);
	struct ibv_send_wr request, *refused;

	if (ud->listener == NULL || !ud->segment->open || !clear_mouth(port, ud))
		return;
	*notice = (struct verbs_ud_notice){.kind = kind, .count = count};
	for (uint8_t i = 0; i < count; i++)
		notice->qps[i] = rte_cpu_to_be_32(port->slots[VERBS_RX][i].qp->qp_num);
	verbs_ud_request(&request, station, station->qps[0], tag, &buffer, 1, 0);
	request.next = NULL;
	request.send_flags = IBV_SEND_SIGNALED;
	ud->notices_posted += ibv_post_send(ud->mouth.qp, &request, &refused) == 0;
}
