/* SPDX-License-Identifier: BSD-3-Clause */

/* Asks the firmware directly about what the driver copes with either way, and so hides. */

#include "bare.h"
#include "checks.h"
#include "device/netdev.h"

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

/* A ready WQ that no rule points at. */
static struct bare *
spare_wq(void)
{
	struct ibv_wq_init_attr wish = {.wq_type = IBV_WQT_RQ, .max_wr = WQES, .max_sge = 1};
	struct bare *bare;

	/* WQs come with RSS. */
	APPLIES_IF(rig.device_caps.rss_types != 0, "the port receives on no WQ");
	bare = bare_open(&rig.device_place, WQES);
	wish.pd = bare->pd;
	wish.cq = bare->cq;
	MAKE(bare->wq, ibv_create_wq(bare->context, &wish));
	MUST(move(bare->wq, IBV_WQS_RESET, IBV_WQS_RDY));
	return bare;
}

static void
state_moves(void)
{
	struct ibv_wq *wq = spare_wq()->wq;

	if (!observed(OLD_STATE_IS_CHECKED, move(wq, IBV_WQS_ERR, IBV_WQS_RESET) != 0))
		MUST(move(wq, IBV_WQS_RESET, IBV_WQS_RDY));
	MUST(move(wq, IBV_WQS_RDY, IBV_WQS_ERR));
	check_breaks_rule();
	if (!observed(ERR_IS_LEFT_THROUGH_RESET, move(wq, IBV_WQS_ERR, IBV_WQS_RDY) != 0))
		return;
	MUST(move(wq, IBV_WQS_ERR, IBV_WQS_RESET));
	MUST(move(wq, IBV_WQS_RESET, IBV_WQS_RDY));
}

static void
flush_completions(void)
{
	const struct bare *bare = spare_wq();
	struct ibv_recv_wr request = {0};
	struct ibv_recv_wr *refused;
	struct ibv_wc completion;
	unsigned int flushed = 0;

	for (unsigned int i = 0; i < WQES; i++)
		MUST(ibv_post_wq_recv(bare->wq, &request, &refused));
	MUST(move(bare->wq, IBV_WQS_RDY, IBV_WQS_ERR));
	for (; flushed < WQES && bare_poll(bare, QUIET_MS, &completion); flushed++)
		REQUIRE(completion.status == IBV_WC_WR_FLUSH_ERR, "a flush gave \"%s\"",
			ibv_wc_status_str(completion.status));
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
	bytes = (const uint8_t *)&rig.receiver->device->attr.orig_attr.node_guid;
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
