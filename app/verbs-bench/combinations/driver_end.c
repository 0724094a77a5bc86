/* SPDX-License-Identifier: BSD-3-Clause */

/* Ends that are ports of net_verbs, used through the public ethdev API. */

#include <stdio.h>

#include <rte_dev.h>
#include <rte_ethdev.h>

#include "end.h"

#define POOL_SIZE 8191
#define POOL_CACHE 256

static struct rte_mempool *pool;
static uint16_t ports[ENDS];
static struct rte_mbuf *held[ENDS][BURST];

static void
open_ports(const struct row *row)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = row->rx_offloads};

	pool = rte_pktmbuf_pool_create("ends", POOL_SIZE, POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	require(pool != NULL, "create a mempool");
	for (int end = 0; end < ENDS; end++) {
		char name[RTE_ETH_NAME_MAX_LEN];
		char arguments[128];

		snprintf(name, sizeof(name), "net_verbs%d", end);
		snprintf(arguments, sizeof(arguments), "%s,dev=mlx5_%d%s%s", name, end,
			 row->arguments, row->datagrams ? ",link=ud,group=239.1.1.1" : "");
		require(rte_dev_probe(arguments) == 0 &&
				rte_eth_dev_get_port_by_name(name, &ports[end]) == 0,
			"probe a port");
		require(rte_eth_dev_configure(ports[end], 1, 1, &conf) == 0 &&
				rte_eth_rx_queue_setup(ports[end], 0, DESCRIPTORS, SOCKET_ID_ANY,
						       NULL, pool) == 0 &&
				rte_eth_tx_queue_setup(ports[end], 0, DESCRIPTORS, SOCKET_ID_ANY,
						       NULL) == 0 &&
				rte_eth_promiscuous_enable(ports[end]) == 0 &&
				rte_eth_dev_start(ports[end]) == 0,
			"start a port");
	}
}

static void
close_ports(void)
{
	for (int end = 0; end < ENDS; end++) {
		struct rte_eth_dev_info info;

		require(rte_eth_dev_info_get(ports[end], &info) == 0 &&
				rte_eth_dev_stop(ports[end]) == 0 &&
				rte_eth_dev_close(ports[end]) == 0 &&
				rte_dev_remove(info.device) == 0,
			"close a port");
	}
	require(rte_mempool_full(pool), "get every mbuf back");
	rte_mempool_free(pool);
}

static void
fill(int end)
{
	require(rte_pktmbuf_alloc_bulk(pool, held[end], BURST) == 0, "allocate mbufs");
	for (unsigned int i = 0; i < BURST; i++)
		rte_pktmbuf_append(held[end][i], FRAME_LENGTH);
}

static unsigned int
receive(int end)
{
	return rte_eth_rx_burst(ports[end], 0, held[end], BURST);
}

static unsigned int
send_held(int end)
{
	return rte_eth_tx_burst(ports[end], 0, held[end], BURST);
}

static void
drop(int end)
{
	rte_pktmbuf_free_bulk(held[end], BURST);
}

static uint8_t *
frame(int end, unsigned int index)
{
	struct rte_mbuf *packet = held[end][index];

	return packet->pkt_len == FRAME_LENGTH ? rte_pktmbuf_mtod(packet, uint8_t *) : NULL;
}

static uint64_t
flooded(void)
{
	uint64_t total = 0;

	for (int end = 0; end < ENDS; end++) {
		uint64_t value = 0;
		uint64_t id;

		require(rte_eth_xstats_get_id_by_name(ports[end], "tx_flooded", &id) == 0 &&
				rte_eth_xstats_get_by_id(ports[end], &id, &value, 1) == 1,
			"read tx_flooded");
		total += value;
	}
	return total;
}

const struct end_ops driver_ends = {open_ports, close_ports, fill,  receive,
				    send_held,	drop,	     frame, flooded};
