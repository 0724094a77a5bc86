/* SPDX-License-Identifier: BSD-3-Clause */

/* Has the card mark DNS queries, and prints each frame's mark and its time since the first. */

#include <rte_flow.h>
#include <rte_mbuf_dyn.h>

#include "setup.h"

#define PORT 0
#define DNS_PORT 53
#define DNS_MARK 7

static void
mark_dns_queries(void)
{
	const struct rte_flow_attr ingress = {.ingress = 1};
	const struct rte_flow_item_udp udp = {.hdr.dst_port = RTE_BE16(DNS_PORT)};
	const struct rte_flow_item_udp udp_mask = {.hdr.dst_port = RTE_BE16(0xffff)};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &udp_mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){DNS_MARK}},
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};
	struct rte_flow_error error;

	if (rte_flow_create(PORT, &ingress, pattern, actions, &error) == NULL)
		rte_exit(EXIT_FAILURE, "cannot add the rule: %s\n", error.message);
}

/* Timestamps count ticks of the card's clock, whose frequency is an xstat. */
static double
seconds_per_tick(void)
{
	uint64_t id, hz;

	check(rte_eth_xstats_get_id_by_name(PORT, "device_clock_hz", &id), "find the clock");
	check(rte_eth_xstats_get_by_id(PORT, &id, &hz, 1), "read the clock's frequency");
	return 1.0 / (double)hz;
}

int
main(int argc, char **argv)
{
	struct rte_mempool *pool = start_eal(argc, argv, 1);
	struct rte_mbuf *packet;
	uint64_t stamped, first = 0;
	int stamp_offset;
	double tick;

	check(rte_mbuf_dyn_rx_timestamp_register(&stamp_offset, &stamped), "add the mbuf field");
	start_port(PORT, pool, RTE_ETH_RX_OFFLOAD_TIMESTAMP, true);
	mark_dns_queries();
	tick = seconds_per_tick();
	puts("listening");
	while (!interrupted) {
		if (rte_eth_rx_burst(PORT, 0, &packet, 1) == 0)
			continue;
		if ((packet->ol_flags & stamped) != 0) {
			uint64_t ticks = *RTE_MBUF_DYNFIELD(packet, stamp_offset, uint64_t *);

			first = first != 0 ? first : ticks;
			printf("%.9f s: ", (double)(ticks - first) * tick);
		}
		if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0)
			printf("%u bytes, mark %u\n", packet->pkt_len, packet->hash.fdir.hi);
		else
			printf("%u bytes, no mark\n", packet->pkt_len);
		rte_pktmbuf_free(packet);
	}
	stop_ports();
	return rte_eal_cleanup();
}
