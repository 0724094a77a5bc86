/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Run on two hosts. Each calls until the other answers, and prints the time of the round trip.
 * Nothing here knows of UD: with link=ud the broadcast reaches the group, and the answer goes
 * straight to the caller.
 */

#include <string.h>

#include <rte_cycles.h>

#include "setup.h"

#define PORT 0
#define ETHER_TYPE_EXPERIMENT 0x88b5
#define CALLS_PER_S 10

struct ping {
	struct rte_ether_hdr ether;
	uint8_t is_answer;
	uint64_t sent_at; /* by the caller's clock, which only the caller reads */
};

static struct rte_ether_addr own_address;

static void
send_ping(struct rte_mempool *pool, const struct rte_ether_addr *to, bool is_answer,
	  uint64_t sent_at)
{
	struct ping ping = {.ether.dst_addr = *to, .is_answer = is_answer, .sent_at = sent_at};
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	if (packet == NULL)
		return;
	ping.ether.ether_type = RTE_BE16(ETHER_TYPE_EXPERIMENT);
	ping.ether.src_addr = own_address;
	*(struct ping *)rte_pktmbuf_append(packet, sizeof(ping)) = ping;
	if (rte_eth_tx_burst(PORT, 0, &packet, 1) == 0)
		rte_pktmbuf_free(packet);
}

static bool
receive_ping(struct ping *ping)
{
	struct rte_mbuf *packet;
	bool whole;

	if (rte_eth_rx_burst(PORT, 0, &packet, 1) == 0)
		return false;
	whole = packet->data_len >= sizeof(*ping);
	if (whole)
		memcpy(ping, rte_pktmbuf_mtod(packet, void *), sizeof(*ping));
	rte_pktmbuf_free(packet);
	return whole && ping->ether.ether_type == RTE_BE16(ETHER_TYPE_EXPERIMENT);
}

int
main(int argc, char **argv)
{
	const struct rte_ether_addr everyone = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
	struct rte_mempool *pool = start_eal(argc, argv, 1);
	uint64_t next_call = 0;
	bool answered = false;
	struct ping ping;

	start_port(PORT, pool, 0, false);
	check(rte_eth_macaddr_get(PORT, &own_address), "read the address");
	printf("calling from " RTE_ETHER_ADDR_PRT_FMT "\n", RTE_ETHER_ADDR_BYTES(&own_address));
	while (!interrupted) {
		uint64_t now = rte_get_timer_cycles();

		/* Datagrams may be lost, and the other host may not be up yet. */
		if (!answered && now >= next_call) {
			send_ping(pool, &everyone, false, now);
			next_call = now + rte_get_timer_hz() / CALLS_PER_S;
		}
		if (!receive_ping(&ping))
			continue;
		if (!ping.is_answer) {
			send_ping(pool, &ping.ether.src_addr, true, ping.sent_at);
		} else if (!answered) {
			printf("answer from " RTE_ETHER_ADDR_PRT_FMT " after %.1f us\n",
			       RTE_ETHER_ADDR_BYTES(&ping.ether.src_addr),
			       1e6 * (double)(rte_get_timer_cycles() - ping.sent_at) /
				       (double)rte_get_timer_hz());
			answered = true;
		}
	}
	stop_ports();
	return rte_eal_cleanup();
}
