/* SPDX-License-Identifier: BSD-3-Clause */

/* Two ports on the device share an Rx queue. UDP is for the receiver, and TCP for its sibling. */

#include "datapath/mlx5/rx_shared.h"
#include "rules.h"
#include "trouble.h"

#define LAPS 3

static void
open_shared(void)
{
	APPLIES_IF(rig.device_caps.strides.max_log_strides == 0,
		   "a multi-packet queue cannot be shared");
	rig_open_with("share_rx=1", (struct setup){.shared = true, .own_rules = true});
	rig_rule(ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(TO_QUEUE(0)));
	rig_sibling_rule(ITEMS(ANY(IPV4), ANY(TCP)));
}

/* Long frames beside short ones give the card a reason to finish them out of order. */
static struct shape
shape_of(unsigned int number, bool for_sibling)
{
	return (struct shape){
		.id = number,
		.transport = for_sibling ? TCP : UDP,
		.length = for_sibling ? rig.longest : RTE_ETHER_MIN_LEN,
	};
}

static void
send_to_both(void)
{
	struct rte_mbuf *packets[RIG_BURST];

	for (unsigned int i = 0; i < RIG_BURST; i++) {
		const struct shape shape = shape_of(i / 2, i % 2 != 0);

		packets[i] = rig_packet(&shape, 1);
	}
	rig_post(packets, RIG_BURST);
}

/* Only each port's own frames keep their order. */
static void
exchange_with_both(void)
{
	for (unsigned int sent = 0; sent < LAPS * RIG_RING; sent += RIG_BURST) {
		unsigned int next[2] = {0};

		send_to_both();
		for (unsigned int i = 0; i < RIG_BURST; i++) {
			struct rte_mbuf *packet = rig_receive(NULL);
			const bool for_sibling = packet->port == rig.sibling->id;
			const struct shape shape = shape_of(next[for_sibling]++, for_sibling);

			rig_require_match(packet, &shape);
			rte_pktmbuf_free(packet);
		}
	}
}

static void
shared_rx(void)
{
	open_shared();
	exchange_with_both();
	observed(CQE_NAMES_MEMBER_AND_WQE, true);
}

/* A WQE that was lost would halt the ring on its next lap. */
static void
require_whole_ring(void)
{
	rig.errors_expected = true;
	for (unsigned int sent = 0; sent < LAPS * RIG_RING; sent += RIG_BURST) {
		rig_send((struct shape){0}, RIG_BURST);
		for (unsigned int i = 0; i < RIG_BURST; i++) {
			struct rte_mbuf *packet = rig_poll(RIG_PATIENCE_MS, NULL);

			rte_pktmbuf_free(packet);
			REQUIRE(observed(RESET_LEAVES_RMP_ALONE,
					 packet != NULL && rig_errors()[0] == '\0'),
				"the shared queue halted after one port had stopped");
		}
	}
	rig.errors_expected = false;
}

static void
shared_rx_stop(void)
{
	open_shared();
	for (unsigned int i = 0; i < RIG_RING / RIG_BURST / 2; i++)
		send_to_both();
	MUST(rte_eth_dev_stop(rig.sibling->id));
	rig_settle();
	rig_discard_arrivals(1);
	require_whole_ring();
	MUST(rte_eth_dev_start(rig.sibling->id));
	exchange_with_both();
}

static void
shared_bad_key(void)
{
	const struct verbs_member_rxq *member;

	open_shared();
	rig_exchange((struct shape){0}, 1);
	member = (const struct verbs_member_rxq *)verbs_queue_at(rig.receiver, VERBS_RX, 0);
	member->shared->ring.rq[RIG_RING / 2].lkey =
		rte_cpu_to_be_32(trouble_dead_key(rig.receiver));
	rig.errors_expected = true;
	trouble_provoke(rig.receiver, "rx_recoveries");
	trouble_require_health(rig.receiver, "rx_recoveries", 1);
	exchange_with_both();
	REQUIRE(observed(ERROR_COSTS_RMP_ONE_WQE, rig_xstat(rig.sibling, "rx_recoveries") == 0),
		"an error on one port made the other recover too");
}

const struct check shared_checks[] = {
	{"shared-rx", shared_rx},
	{"shared-rx-stop", shared_rx_stop},
	{"shared-bad-key", shared_bad_key},
	{0},
};
