/* SPDX-License-Identifier: BSD-3-Clause */

/* Asks the card directly, with UD QPs, about what the driver avoids or copes with either way. */

#include "bare.h"
#include "checks.h"

#define SHORT 64
#define FEW_CQES 4
#define QUIET_MS 20

/* The rig is opened too, because that brings the link up. */
static struct bare *
open_card(unsigned int cq_entries)
{
	APPLIES_IF(rig.connectx, "it asks about a ConnectX");
	rig_open(&(struct setup){0});
	return bare_open(&rig.device_place, cq_entries);
}

static struct bare *
lone_qp(unsigned int cq_entries)
{
	struct bare *bare = open_card(cq_entries);

	bare_add_qp(bare);
	return bare;
}

static void
srq_flush(void)
{
	struct ibv_srq_init_attr wish = {.attr = {.max_wr = BARE_WQES, .max_sge = 1}};
	struct ibv_qp_attr failed = {.qp_state = IBV_QPS_ERR};
	struct bare *bare = open_card(BARE_WQES);
	struct ibv_wc completion;
	bool told;

	bare->srq = ibv_create_srq(bare->pd, &wish);
	bare_applies_if_made(bare->srq, "an SRQ");
	bare_post_buffer(bare, SHORT);
	MUST(ibv_modify_qp(bare_add_qp(bare), &failed, IBV_QP_STATE));
	told = bare_await_event(bare, RIG_PATIENCE_MS, IBV_EVENT_QP_LAST_WQE_REACHED);
	if (!observed(SRQ_IS_NOT_FLUSHED, told && !bare_poll(bare, QUIET_MS, &completion)))
		check_note("%s", told ? "a buffer was flushed" : "no last-WQE event came");
}

static void
short_buffer(void)
{
	struct bare *bare = lone_qp(BARE_WQES);
	struct ibv_qp_init_attr unused;
	struct ibv_wc completion;
	struct ibv_qp_attr now;
	bool completed;

	bare_post_buffer(bare, SHORT);
	bare_send(bare, bare, 2 * SHORT, 0);
	completed = bare_poll(bare, RIG_PATIENCE_MS, &completion);
	MUST(ibv_query_qp(bare->qps[0], &now, IBV_QP_STATE, &unused));
	APPLIES_IF(completed, "a datagram for the port itself gave no completion");
	REQUIRE(completion.status != IBV_WC_SUCCESS, "a datagram overran its buffer");
	observed(ANY_ERROR_FAILS_UD, now.qp_state == IBV_QPS_ERR);
	check_note("%s", ibv_wc_status_str(completion.status));
}

/* If the long one vanishes without an error, the first completion is the short one's arrival. */
static void
long_datagram(void)
{
	struct bare *bare = lone_qp(BARE_WQES);
	struct ibv_wc first;

	APPLIES_IF(bare->attributes.active_mtu < IBV_MTU_4096, "the port carries 4,096 bytes");
	bare_post_buffer(bare, BARE_LONGEST);
	bare_send(bare, bare, BARE_LONGEST, 0);
	bare_send(bare, bare, SHORT, 0);
	APPLIES_IF(bare_poll(bare, RIG_PATIENCE_MS, &first),
		   "a datagram for the port itself gave no completion");
	if (!observed(LONG_DATAGRAM_IS_LOST,
		      first.status == IBV_WC_SUCCESS && first.byte_len == BARE_GRH + SHORT))
		check_note("%s", first.status == IBV_WC_SUCCESS ? "it arrived"
								: ibv_wc_status_str(first.status));
}

/* The rig's rule takes every frame between its two MAC addresses, and so would take this one. */
static void
roce_beside_raw(void)
{
	struct ibv_wc completion;
	struct rte_mbuf *packet;
	struct bare *from;
	struct bare *to;

	APPLIES_IF(rig.cable && rig.ethernet, "it needs raw queues, and a cable");
	to = lone_qp(BARE_WQES);
	from = bare_open(&rig.peer_place, BARE_WQES);
	bare_add_qp(from);
	bare_post_buffer(to, SHORT);
	bare_send(from, to, SHORT, 0);
	if (bare_poll(to, RIG_PATIENCE_MS, &completion)) {
		packet = rig_poll(QUIET_MS, NULL);
	} else {
		packet = rig_poll(0, NULL);
		APPLIES_IF(packet != NULL, "RoCE does not cross this cable");
	}
	observed(ROCE_SKIPS_RAW_QUEUES, packet == NULL);
	rte_pktmbuf_free(packet);
}

/* libmlx5 advances its count when an event is read, so until then an arming repeats it. */
static void
repeated_arming(void)
{
	struct bare *bare = lone_qp(BARE_WQES);
	struct ibv_wc completion;
	struct ibv_cq *cq;
	void *unused;

	for (unsigned int i = 0; i < 2; i++) {
		MUST(ibv_req_notify_cq(bare->cq, 0));
		bare_send(bare, bare, SHORT, IBV_SEND_SIGNALED);
		REQUIRE(bare_await_interrupt(bare, RIG_PATIENCE_MS), "an arming gave no interrupt");
		REQUIRE(bare_poll(bare, RIG_PATIENCE_MS, &completion), "a send did not complete");
	}
	MUST(ibv_get_cq_event(bare->channel, &cq, &unused));
	ibv_ack_cq_events(cq, 1);
	observed(REPEATED_ARMING_IS_IGNORED, !bare_await_interrupt(bare, QUIET_MS));
}

/* One QP overruns the CQ while another is idle on it. */
static void
cq_overrun(void)
{
	struct bare *bare = lone_qp(FEW_CQES);
	unsigned int sends = bare->cq->cqe + 2;
	unsigned int fatal = 0;

	APPLIES_IF(sends <= BARE_WQES, "the smallest CQ is too large to overrun");
	bare_add_qp(bare);
	for (unsigned int i = 0; i < sends; i++)
		bare_send(bare, bare, SHORT, IBV_SEND_SIGNALED);
	check_breaks_rule();
	APPLIES_IF(bare_await_event(bare, RIG_PATIENCE_MS, IBV_EVENT_CQ_ERR),
		   "the CQ did not fail when it was full");
	while (fatal < RTE_DIM(bare->qps) &&
	       bare_await_event(bare, RIG_PATIENCE_MS, IBV_EVENT_QP_FATAL))
		fatal++;
	observed(DEAD_CQ_TAKES_QUEUES, fatal == RTE_DIM(bare->qps));
	check_note("%u fatal events for a busy and an idle QP", fatal);
}

const struct check datagram_checks[] = {
	{"srq-flush", srq_flush},
	{"short-buffer", short_buffer},
	{"long-datagram", long_datagram},
	{"roce-beside-raw", roce_beside_raw},
	{"repeated-arming", repeated_arming},
	{"cq-overrun", cq_overrun},
	{0},
};
