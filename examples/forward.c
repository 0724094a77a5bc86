/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends what arrives on either of two ports out of the other, until interrupted. */

#include <inttypes.h>

#include "setup.h"

static uint16_t
forward(uint16_t from, uint16_t to)
{
	struct rte_mbuf *packets[BURST];
	uint16_t count = rte_eth_rx_burst(from, 0, packets, BURST);
	uint16_t sent = 0;

	/* While the Tx ring is full, frames wait in the Rx ring. */
	while (sent < count && !interrupted)
		sent += rte_eth_tx_burst(to, 0, packets + sent, count - sent);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
	return sent;
}

int
main(int argc, char **argv)
{
	struct rte_mempool *pool = start_eal(argc, argv, 2);
	uint64_t total = 0;

	start_port(0, pool, 0, true);
	start_port(1, pool, 0, true);
	puts("forwarding");
	while (!interrupted) {
		total += forward(0, 1);
		total += forward(1, 0);
	}
	printf("forwarded %" PRIu64 " frames\n", total);
	stop_ports();
	return rte_eal_cleanup();
}
