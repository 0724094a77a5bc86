/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The ways back to the kernel's tables: send_to_kernel, and the misses of a group 0 that has been
 * lifted into firmware's (see flow/devx/lift.h).
 */

#include "bare.h"
#include "flow/root/root.h"
#include "rules.h"

/* Stands in for the kernel, whose frames no check can see, at the last priority before it. */
static struct bare *
open_catcher(void)
{
	struct bare *bare = bare_open(&rig.device_place, BARE_WQES);
	struct ibv_qp_init_attr wish = {
		.send_cq = bare->cq,
		.recv_cq = bare->cq,
		.cap = {.max_recv_wr = BARE_WQES, .max_recv_sge = 1},
		.qp_type = IBV_QPT_RAW_PACKET,
	};
	struct ibv_qp_attr move = {.qp_state = IBV_QPS_INIT, .port_num = bare->port};
	struct {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_eth eth;
	} rule = {
		.attr = {.size = sizeof(rule),
			 .priority = VERBS_LAST_KERNEL_PRIORITY,
			 .num_of_specs = 1,
			 .port = bare->port},
		.eth = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.eth)},
	};

	MAKE(bare->qps[0], ibv_create_qp(bare->pd, &wish));
	MUST(ibv_modify_qp(bare->qps[0], &move, IBV_QP_STATE | IBV_QP_PORT));
	move.qp_state = IBV_QPS_RTR;
	MUST(ibv_modify_qp(bare->qps[0], &move, IBV_QP_STATE));
	bare_post_buffer(bare, BARE_LONGEST);

	memcpy(rule.eth.val.dst_mac, &rig.to, sizeof(rig.to));
	memcpy(rule.eth.val.src_mac, &rig.from, sizeof(rig.from));
	memset(rule.eth.mask.dst_mac, 0xff, sizeof(rig.to));
	memset(rule.eth.mask.src_mac, 0xff, sizeof(rig.from));
	rule.eth.val.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	rule.eth.mask.ether_type = UINT16_MAX;
	MAKE(bare->flow, ibv_create_flow(bare->qps[0], &rule.attr));
	return bare;
}

/* This way passes over the rest of the root, so nothing can catch the frame. */
static void
root_to_kernel(void)
{
	rules_open();
	rules_ingress(0, 0, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(ACTION(SEND_TO_KERNEL, NULL)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(1)));
	rules_require_drop(ROOT_LEADS_TO_KERNEL, (struct shape){0});
	rules_require_queue(ROOT_LEADS_TO_KERNEL, (struct shape){.transport = TCP}, 1);
}

/* The second rule would take a frame that came back too early, or never left the root. */
static void
send_to_kernel(void)
{
	const struct bare *catcher;
	struct ibv_wc completion;
	bool caught;

	rules_open();
	rules_ingress(0, 0, NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(1)));
	rules_ingress(1, 0, NULL, ACTIONS(ACTION(SEND_TO_KERNEL, NULL)));
	catcher = open_catcher();
	rules_require_drop(ANCHOR_LEADS_TO_ROOT, (struct shape){0});
	caught = bare_poll(catcher, RIG_PATIENCE_MS, &completion) &&
		 completion.status == IBV_WC_SUCCESS;
	REQUIRE(observed(ANCHOR_LEADS_TO_ROOT, caught),
		"a frame for the kernel did not come back to the kernel's tables");
}

/*
 * A lift leads all the function's frames through our tables. So like the checks of filters, these
 * do not run where the kernel has traffic to lose.
 */
static void
open_with_filters(void)
{
	APPLIES_IF(rig.ethernet, "link=ud has no flow rules");
	rig_open(&(struct setup){.filters = true, .rx_queues = RULES_QUEUES});
}

/* The port's filters hash with a key of their own, but give the first queue what is not IP. */
static void
require_filters_work(void)
{
	rules_require_queue(LIFT_KEEPS_FILTERS, (struct shape){.network = EXPERIMENTAL}, 0);
}

/* Each rule takes three of the root's ten ranks, so the fourth does not fit. */
static void
lift_by_depth(void)
{
	static const uint16_t queues[] = {1, 2};

	open_with_filters();
	/* No frame gets here. A port that cannot lift refuses this rule too, and says why. */
	rules_ingress(1, 0, NULL, ACTIONS(ACTION(SEND_TO_KERNEL, NULL)));
	for (uint32_t priority = 0; priority < 4; priority++) {
		const struct rte_flow_action_rss rss = {
			.types = RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP,
			.queue_num = 1,
			.queue = &queues[priority != 0],
		};

		rules_ingress(0, priority, ITEMS(ANY(VLAN)), ACTIONS(ACTION(RSS, &rss)));
	}
	rules_require_queue(ROOT_LEADS_TO_TABLE, (struct shape){.vlan = 5}, 1);
	require_filters_work();
}

static void
lift_by_broadcast(void)
{
	struct rte_ether_addr own;

	open_with_filters();
	own = rig.to;
	rules_use_broadcast();
	rig_rule(ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, NULL, ACTIONS(TO_QUEUE(1)));
	rules_require_queue(ROOT_LEADS_TO_TABLE, (struct shape){0}, 1);
	rig.to = own;
	require_filters_work();
}

const struct check anchor_checks[] = {
	{"root-to-kernel", root_to_kernel},
	{"send-to-kernel", send_to_kernel},
	{"lift-by-depth", lift_by_depth},
	{"lift-by-broadcast", lift_by_broadcast},
	{0},
};
