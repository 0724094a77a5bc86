/* SPDX-License-Identifier: BSD-3-Clause */

/* How a rule of steering=devx reaches queues: through TIRs, their RQTs, and RSS tables. */

#include "rules.h"

#define HASHED_FRAMES 32
#define QUIET_MS 100

static const uint16_t rising[RULES_QUEUES] = {0, 1, 2, 3};
static const uint16_t falling[RULES_QUEUES] = {3, 2, 1, 0};

static void
require_devx(void)
{
	APPLIES_IF(!rig.ethernet || rig.devx, "only steering=devx makes TIRs and RQTs itself");
}

static void
require_spread(enum assumption assumption, const uint16_t queues[RULES_QUEUES])
{
	for (unsigned int i = 0; i < HASHED_FRAMES; i++) {
		const struct shape shape = {
			.id = i * 97,
			.network = (i & 2) != 0 ? IPV6 : IPV4,
			.transport = (i & 1) != 0 ? TCP : UDP,
		};

		rules_require_queue(assumption, shape,
				    queues[rules_toeplitz(&shape) % RULES_QUEUES]);
	}
}

static void
table_rss(void)
{
	const struct rte_flow_action_rss rss = rules_rss(rising, RULES_QUEUES);

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 0, NULL, ACTIONS(ACTION(RSS, &rss)));
	require_spread(TABLE_LEADS_TO_TIR, rising);
}

/* Closing the port destroys the action. */
static void
shared_rss(void)
{
	const struct rte_flow_action_rss before = rules_rss(rising, RULES_QUEUES);
	const struct rte_flow_action_rss after = rules_rss(falling, RULES_QUEUES);
	const struct rte_flow_indir_action_conf conf = {.ingress = 1};
	struct rte_flow_action_handle *handle;
	struct rte_flow_error error = {0};

	rules_open();
	handle = rte_flow_action_handle_create(rig.receiver->id, &conf, &ACTION(RSS, &before),
					       &error);
	APPLIES_IF(handle != NULL || rte_errno != ENOTSUP, "%s", error.message);
	REQUIRE(handle != NULL, "an indirect action was refused: %s", error.message);
	rig_rule(NULL, ACTIONS(ACTION(INDIRECT, handle)));
	require_spread(TABLE_LEADS_TO_TIR, rising);
	MUST(rte_flow_action_handle_update(rig.receiver->id, handle, &ACTION(RSS, &after), &error));
	require_spread(ENTRY_CHANGES_ITS_TIR, falling);
}

/* A queue that is set up again has a new WQ. */
static void
queue_renewal(void)
{
	const struct rte_flow_action_rss rss = rules_rss(rising, RULES_QUEUES);

	require_devx();
	rules_open();
	rig_rule(NULL, ACTIONS(ACTION(RSS, &rss)));
	require_spread(RQT_TAKES_VERBS_WQS, rising);
	MUST(rte_eth_dev_rx_queue_stop(rig.receiver->id, 1));
	MUST(rte_eth_rx_queue_setup(rig.receiver->id, 1, RIG_RING / 2, SOCKET_ID_ANY, NULL,
				    rig.rx_pool));
	MUST(rte_eth_dev_rx_queue_start(rig.receiver->id, 1));
	/* The queue's statistics start again. */
	MUST(rte_eth_stats_reset(rig.receiver->id));
	rig.received = 0;
	require_spread(RQT_CHANGES_IN_PLACE, rising);
}

/*
 * A rule that names a broadcast address becomes a verbs rule, with the kernel's TIR. So this one
 * tells the rig's frames by their source and their IP addresses. Loopback mode makes the card loop
 * frames back even where no second context does.
 */
static void
own_broadcast(void)
{
	const struct rte_flow_attr place = {.ingress = 1};
	const struct rte_flow_item_eth source_only = {
		.hdr.src_addr.addr_bytes = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
	const struct rte_flow_item_ipv4 ip = {
		.hdr.src_addr = RTE_BE32(FRAME_SOURCE_IPV4(0)),
		.hdr.dst_addr = RTE_BE32(FRAME_DESTINATION_IPV4),
	};
	struct rte_flow_item_eth eth = {0};
	struct rte_mbuf *packet;

	require_devx();
	rig_open(&(struct setup){
		.own_rules = true, .duplex = true, .loopback = rig.device_caps.loopback});
	rules_use_broadcast();
	eth.hdr.src_addr = rig.from;
	rig_create_rule(&place, ITEMS(ITEM(ETH, &eth, &source_only), ITEM(IPV4, &ip, NULL)),
			ACTIONS(TO_QUEUE(0)));
	rig_exchange((struct shape){0}, 1);

	packet = rig_packet(&(struct shape){0}, 1);
	REQUIRE(rte_eth_tx_burst(rig.receiver->id, 0, &packet, 1) == 1,
		"an empty Tx queue took no packet");
	rig.sent++;
	packet = rig_poll(QUIET_MS, NULL);
	REQUIRE(observed(TIR_IS_DEAF_TO_ITS_DOMAIN, packet == NULL),
		"the port received the broadcast that it sent");
}

const struct check receiver_checks[] = {
	{"table-rss", table_rss},
	{"shared-rss", shared_rss},
	{"queue-renewal", queue_renewal},
	{"own-broadcast", own_broadcast},
	{0},
};
