/* SPDX-License-Identifier: BSD-3-Clause */

/* What the examples share: starting the EAL and the ports, and stopping them again. */

#ifndef SETUP_H
#define SETUP_H

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#define BURST 32
#define DESCRIPTORS 1024
#define POOL_CACHE 256

/* Set by SIGINT and SIGTERM. */
static volatile sig_atomic_t interrupted;

static inline void
interrupt(int number __rte_unused)
{
	interrupted = true;
}

/* Ends the program if a call gave a negative errno. */
static inline void
check(int ret, const char *what)
{
	if (ret < 0)
		rte_exit(EXIT_FAILURE, "cannot %s: %s\n", what, rte_strerror(-ret));
}

/* Returns a pool that is large enough for the rings of that many ports. */
static inline struct rte_mempool *
start_eal(int argc, char **argv, uint16_t ports)
{
	struct rte_mempool *pool;

	(void)signal(SIGINT, interrupt);
	(void)signal(SIGTERM, interrupt);
	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	if (rte_eal_init(argc, argv) < 0)
		check(-rte_errno, "start the EAL");
	if (rte_eth_dev_count_avail() != ports)
		rte_exit(EXIT_FAILURE,
			 "found %u ports and need %u; give --no-pci, and "
			 "--vdev net_verbsN,dev=NAME for each\n",
			 rte_eth_dev_count_avail(), ports);
	pool = rte_pktmbuf_pool_create("packets", ports * 2 * DESCRIPTORS + 2 * POOL_CACHE,
				       POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	if (pool == NULL)
		check(-rte_errno, "make the pool");
	return pool;
}

/* One queue each way. */
static inline void
start_port(uint16_t port, struct rte_mempool *pool, uint64_t rx_offloads, bool promiscuous)
{
	struct rte_eth_conf conf = {.rxmode.offloads = rx_offloads};
	int socket = rte_eth_dev_socket_id(port);

	check(rte_eth_dev_configure(port, 1, 1, &conf), "configure the port");
	check(rte_eth_rx_queue_setup(port, 0, DESCRIPTORS, socket, NULL, pool), "set up Rx");
	check(rte_eth_tx_queue_setup(port, 0, DESCRIPTORS, socket, NULL), "set up Tx");
	if (promiscuous)
		check(rte_eth_promiscuous_enable(port), "accept every frame");
	check(rte_eth_dev_start(port), "start the port");
}

static inline void
stop_ports(void)
{
	uint16_t port;

	RTE_ETH_FOREACH_DEV(port) {
		check(rte_eth_dev_stop(port), "stop the port");
		check(rte_eth_dev_close(port), "close the port");
	}
}

#endif
