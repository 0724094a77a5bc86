/* SPDX-License-Identifier: BSD-3-Clause */

/* Asks the firmware directly about what the driver copes with either way, and so hides. */

#include "checks.h"
#include "verbs_control.h"

#define WQES 16
#define QUIET_MS 200

static int
move(struct ibv_wq *wq, enum ibv_wq_state from, enum ibv_wq_state to)
{
	struct ibv_wq_attr attributes = {
		.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
		.curr_wq_state = from,
		.wq_state = to,
	};

	return ibv_modify_wq(wq, &attributes);
}

/* A ready WQ that no rule points at. It takes a spare slot, so the port destroys it in any case. */
static struct verbs_slot *
spare_wq(void)
{
	struct ibv_wq_init_attr attributes = {.wq_type = IBV_WQT_RQ, .max_wr = WQES, .max_sge = 1};
	struct verbs_slot *slot;

	/* WQs come with RSS. */
	APPLIES_IF(rig.device_caps.rss_types != 0, "the port receives on no WQ");
	rig_open(&(struct setup){0});
	slot = &rig.receiver->slots[VERBS_RX][1];
	slot->cq = ibv_create_cq(rig.receiver->context, WQES, NULL, NULL, 0);
	REQUIRE(slot->cq != NULL, "cannot create a CQ: %s", strerror(errno));
	attributes.pd = rig.receiver->pd;
	attributes.cq = slot->cq;
	attributes.wq_context = slot;
	slot->wq = ibv_create_wq(rig.receiver->context, &attributes);
	REQUIRE(slot->wq != NULL, "cannot create a WQ: %s", strerror(errno));
	MUST(move(slot->wq, IBV_WQS_RESET, IBV_WQS_RDY));
	return slot;
}

static void
state_moves(void)
{
	struct ibv_wq *wq = spare_wq()->wq;

	if (!observed(OLD_STATE_IS_CHECKED, move(wq, IBV_WQS_ERR, IBV_WQS_RESET) != 0))
		MUST(move(wq, IBV_WQS_RESET, IBV_WQS_RDY));
	MUST(move(wq, IBV_WQS_RDY, IBV_WQS_ERR));
	if (!observed(ERR_IS_LEFT_THROUGH_RESET, move(wq, IBV_WQS_ERR, IBV_WQS_RDY) != 0))
		return;
	MUST(move(wq, IBV_WQS_ERR, IBV_WQS_RESET));
	MUST(move(wq, IBV_WQS_RESET, IBV_WQS_RDY));
}

static void
flush_completions(void)
{
	struct verbs_slot *slot = spare_wq();
	struct ibv_recv_wr request = {0};
	struct ibv_recv_wr *refused;
	struct ibv_wc completion;
	unsigned int flushed = 0;
	uint64_t deadline;

	for (unsigned int i = 0; i < WQES; i++)
		MUST(ibv_post_wq_recv(slot->wq, &request, &refused));
	MUST(move(slot->wq, IBV_WQS_RDY, IBV_WQS_ERR));
	deadline = rig_deadline(QUIET_MS);
	while (flushed < WQES) {
		bool last_try = rig_is_past(deadline);

		if (ibv_poll_cq(slot->cq, 1, &completion) == 1) {
			REQUIRE(completion.status == IBV_WC_WR_FLUSH_ERR, "a flush gave \"%s\"",
				ibv_wc_status_str(completion.status));
			flushed++;
		} else if (last_try) {
			break;
		}
	}
	observed(FLUSH_GIVES_EACH_CQE, flushed == WQES);
	check_note("%d receive WQEs gave %u CQEs; send WQEs are not tried", WQES, flushed);
}

static void
guid(void)
{
	struct rte_ether_addr mac;
	const uint8_t *bytes;

	APPLIES_IF(rig.ethernet, "link=ud makes its own address");
	rig_open(&(struct setup){0});
	APPLIES_IF(verbs_netdev_mac(rig.receiver->shared->location.interface, &mac) == 0,
		   "there is no kernel interface to compare with");
	bytes = (const uint8_t *)&rig.receiver->device.orig_attr.node_guid;
	if (!observed(GUID_HOLDS_MAC, memcmp(bytes, mac.addr_bytes, 3) == 0 &&
					      memcmp(bytes + 5, mac.addr_bytes + 3, 3) == 0))
		check_note("they differ, as they also do once the MAC address has been changed");
}

const struct check state_checks[] = {
	{"state-moves", state_moves},
	{"flush-completions", flush_completions},
	{"guid", guid},
	{0},
};
