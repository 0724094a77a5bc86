/* SPDX-License-Identifier: BSD-3-Clause */

/* How a frame finds its way through groups other than 0, which are chains of firmware's tables. */

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "rules.h"

/* More than the driver's smallest table holds. */
#define MANY_RULES 160
#define CHANGES 32

static void
jump(void)
{
	rules_open();
	rules_ingress(0, 0, ITEMS(ANY(IPV4)), ACTIONS(JUMP_TO(1)));
	rules_ingress(0, 1, NULL, ACTIONS(TO_QUEUE(3)));
	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(TO_QUEUE(1)));
	rules_require_queue(ROOT_LEADS_TO_TABLE, (struct shape){0}, 1);
	rules_require_queue(ROOT_LEADS_TO_TABLE, (struct shape){.network = IPV6}, 3);

	rules_require_drop(LAST_ENTRY_TAKES_MISSES, (struct shape){.transport = TCP});

	rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(JUMP_TO(2)));
	rules_ingress(2, 0, ITEMS(ANY(IPV4)), ACTIONS(TO_QUEUE(2)));
	rules_require_queue(TABLE_LEADS_TO_TABLE, (struct shape){.transport = TCP, .id = 1}, 2);
}

/* Each new table goes to another place in the chain: the end, the start, and then the middle. */
static void
table_order(void)
{
	const struct shape shape = {0};
	struct rte_flow *narrower;
	struct rte_flow *first;

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 2000, ITEMS(ANY(IPV4)), ACTIONS(TO_QUEUE(1)));
	rules_require_queue(ENTRY_CHANGES_IN_PLACE, shape, 1);
	first = rules_ingress(1, 1000, NULL, ACTIONS(TO_QUEUE(2)));
	rules_require_queue(ENTRY_CHANGES_IN_PLACE, shape, 2);
	narrower = rules_ingress(1, 2000, ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(TO_QUEUE(3)));
	rules_require_queue(ENTRY_CHANGES_IN_PLACE, shape, 2);
	rules_destroy(first);
	rules_require_queue(ENTRY_CHANGES_IN_PLACE, shape, 3);
	rules_require_queue(LAST_ENTRY_TAKES_MISSES, (struct shape){.transport = TCP}, 1);
	rules_destroy(narrower);
	rules_require_queue(ENTRY_CHANGES_IN_PLACE, shape, 1);
}

static void
table_growth(void)
{
	const struct rte_flow_item_udp mask = {.hdr.src_port = UINT16_MAX};

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 1, NULL, ACTIONS(TO_QUEUE(0)));
	for (uint32_t id = 0; id < MANY_RULES; id++) {
		const struct rte_flow_item_udp udp = {
			.hdr.src_port = rte_cpu_to_be_16(FRAME_SOURCE_PORT(id))};

		rules_ingress(1, 0, ITEMS(ANY(IPV4), ITEM(UDP, &udp, &mask)),
			      ACTIONS(TO_QUEUE(1 + id % 3)));
	}
	for (uint32_t id = 0; id < MANY_RULES; id++)
		rules_require_queue(TABLES_HAVE_THEIR_SIZE, (struct shape){.id = id}, 1 + id % 3);
	rules_require_queue(TABLES_HAVE_THEIR_SIZE, (struct shape){.id = MANY_RULES}, 0);
}

struct changer {
	atomic_bool done;
	int error;
};

/* Only the rig's frames reach the group, and none of them matches this rule. */
static void *
change_chain(void *argument)
{
	const struct rte_flow_attr place = {.group = 1, .ingress = 1};
	struct changer *changer = argument;
	struct rte_flow_error error;

	for (unsigned int i = 0; i < CHANGES && changer->error == 0; i++) {
		struct rte_flow *flow =
			rte_flow_create(rig.receiver->id, &place, ITEMS(ANY(ETH), ANY(IPV6)),
					ACTIONS(ACTION(DROP, NULL)), &error);

		if (flow == NULL || rte_flow_destroy(rig.receiver->id, flow, &error) != 0)
			changer->error = rte_errno;
		rte_delay_us_sleep(100);
	}
	changer->done = true;
	return NULL;
}

/* Keeps a burst under way. It must not end the check, since another thread uses the port. */
static void
keep_traffic_going(const struct rte_mbuf *model)
{
	struct rte_mbuf *packets[RIG_BURST];
	uint16_t count = rte_eth_rx_burst(rig.receiver->id, 0, packets, RIG_BURST);

	rig.received += count;
	rte_pktmbuf_free_bulk(packets, count);
	while (rig.sent < rig.received + RIG_BURST) {
		struct rte_mbuf *packet = rte_pktmbuf_copy(model, rig.pool, 0, UINT32_MAX);

		if (packet == NULL || rte_eth_tx_burst(rig.sender->id, 0, &packet, 1) == 0) {
			rte_pktmbuf_free(packet);
			return;
		}
		rig.sent++;
	}
}

static void
table_change(void)
{
	struct changer changer = {0};
	struct rte_mbuf *packet;
	pthread_t thread;

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	rules_ingress(1, 1, NULL, ACTIONS(TO_QUEUE(0)));
	rig_exchange((struct shape){0}, 1);
	packet = rig_packet(&(struct shape){0}, 1);
	MUST(pthread_create(&thread, NULL, change_chain, &changer));
	while (!changer.done) {
		keep_traffic_going(packet);
		rte_delay_us_sleep(1);
	}
	pthread_join(thread, NULL);
	rte_pktmbuf_free(packet);
	REQUIRE(changer.error == 0, "a change of rules failed: %s", rte_strerror(changer.error));

	rig_settle();
	do {
		packet = rig_poll(rig.received < rig.sent ? RIG_PATIENCE_MS : 0, NULL);
		rte_pktmbuf_free(packet);
	} while (packet != NULL);
	REQUIRE(observed(CHANGE_LOSES_NO_FRAME, rig.received == rig.sent),
		"%" PRIu64 " frames were sent while tables came and went, and %" PRIu64 " arrived",
		rig.sent, rig.received);
	check_note("%" PRIu64 " frames during %d changes", rig.sent, 2 * CHANGES);
}

static void
require_hits(struct rte_flow *flow, uint64_t hits)
{
	const uint64_t deadline = rig_deadline(RIG_PATIENCE_MS);
	struct rte_flow_query_count count = {0};
	struct rte_flow_error error;

	while (count.hits < hits && !rig_is_past(deadline))
		MUST(rte_flow_query(rig.receiver->id, flow, ACTIONS(ACTION(COUNT, NULL)), &count,
				    &error));
	REQUIRE(observed(BULK_COUNTERS_COUNT, count.hits == hits),
		"%" PRIu64 " frames were counted as %" PRIu64, hits, count.hits);
}

static void
table_count(void)
{
	const struct rte_flow_action *actions = ACTIONS(ACTION(COUNT, NULL), TO_QUEUE(0));
	struct rte_flow *udp;
	struct rte_flow *tcp;

	rules_open();
	rig_rule(NULL, ACTIONS(JUMP_TO(1)));
	udp = rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(UDP)), actions);
	tcp = rules_ingress(1, 0, ITEMS(ANY(IPV4), ANY(TCP)), actions);
	rig_exchange((struct shape){0}, 5);
	rig_exchange((struct shape){.transport = TCP}, 9);
	require_hits(udp, 5);
	require_hits(tcp, 9);
}

static void
egress_groups(void)
{
	rules_open_outbound();
	rules_egress(0, ITEMS(ANY(IPV4)), ACTIONS(JUMP_TO(1)));
	rules_egress(1, ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(JUMP_TO(2)));
	rules_egress(2, NULL, ACTIONS(ACTION(DROP, NULL)));
	rules_require_drop(EGRESS_TABLES_WORK, (struct shape){.transport = TCP});
	rules_require_queue(EGRESS_TABLES_WORK, (struct shape){0}, 0);
}

const struct check group_checks[] = {
	{"jump", jump},
	{"table-order", table_order},
	{"table-growth", table_growth},
	{"table-change", table_change},
	{"table-count", table_count},
	{"egress-groups", egress_groups},
	{0},
};
