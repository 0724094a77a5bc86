/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets either driver up for a cell, through the public ethdev API and in the same way. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_flow.h>
#include <rte_mbuf_dyn.h>

#include "bench.h"

#define DESCRIPTORS 1024
/* A jumbo frame takes eight. */
#define JUMBO_DESCRIPTORS 4096
#define POOL_CACHE 256
#define SPARE_MBUFS 3071
/* Beyond its Rx ring, what a queue pair may hold in Tx descriptors that are not yet freed. */
#define TX_MBUFS_PER_QUEUE 256
#define RSS_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP)
/* Both drivers round it down, and still take a jumbo frame. */
#define MAX_LRO 9728
#define SEED 1

const char *const driver_names[DRIVERS] = {[NET_VERBS] = "net_verbs", [NET_MLX5] = "net_mlx5"};

/* The key of Microsoft's RSS verification suite. */
uint8_t rss_key[RSS_KEY_LENGTH] = {
	0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67, 0x25, 0x3d, 0x43, 0xa3,
	0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb, 0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3,
	0x80, 0x30, 0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa,
};

/* devtools/verbs_tools/bench_cells.py has these NICs. Doorbells and padding are alike in both. */
static const struct {
	const char *nic;
	const char *name;
	const char *devargs;
} devices[DRIVERS] = {
	[NET_VERBS] = {"mlx5_0", "net_verbs0", "dev=mlx5_0"},
	[NET_MLX5] = {"mlx5_1", "0000:7f:01.0", "dv_flow_en=0,sq_db_nc=0,rxq_pkt_pad_en=0"},
};

void
port_fail(const struct port *port, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "verbs-bench: %s in cell %s: ", driver_names[port->driver],
		port->cell->name);
	va_start(arguments, format);
	/* clang-tidy 14 misses va_start() in a file that two targets compile. */
	vfprintf(stderr, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
	va_end(arguments);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

static void
require(const struct port *port, int result, const char *step)
{
	if (result < 0)
		port_fail(port, "cannot %s: %s", step, rte_strerror(-result));
}

static void
probe(struct port *port)
{
	const char *extra = port->cell->devargs[port->driver];
	const char *users = port->driver == NET_MLX5 ? getenv("PEER_ARGUMENTS") : NULL;
	char devargs[512];

	port->nic = verbs_sim_nic(devices[port->driver].nic);
	if (port->nic == NULL)
		port_fail(port, "its simulated NIC is missing; run devtools/bench.sh");
	require(port, verbs_sim_set(port->nic, "keep-sent=1"), "keep the sent frames");
	require(port, verbs_sim_set(port->nic, port->cell->on_cx7 ? "model=cx7" : "model=cx5"),
		"choose the card");

	snprintf(devargs, sizeof(devargs), "%s,%s%s,%s", devices[port->driver].name,
		 devices[port->driver].devargs, extra != NULL ? extra : "",
		 users != NULL ? users : "");
	require(port, rte_dev_probe(devargs), "probe");
	require(port, rte_eth_dev_get_port_by_name(devices[port->driver].name, &port->id),
		"find the port");
}

static struct rte_mempool *
create_pool(const struct port *port, const char *suffix, unsigned int mbufs)
{
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	snprintf(name, sizeof(name), "%s%s", driver_names[port->driver], suffix);
	pool = rte_pktmbuf_pool_create(name, mbufs, POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	if (pool == NULL)
		require(port, -rte_errno, "create a mempool");
	return pool;
}

static void
free_pool(const struct port *port, struct rte_mempool *pool)
{
	if (pool != NULL && !rte_mempool_full(pool))
		port_fail(port, "%u mbufs never came back", rte_mempool_in_use_count(pool));
	rte_mempool_free(pool);
}

static void
start(struct port *port, const struct rte_eth_conf *conf)
{
	const uint16_t descriptors =
		port->cell->sizes == SIZE_JUMBO ? JUMBO_DESCRIPTORS : DESCRIPTORS;
	const uint16_t queues = port->cell->extra_queues + 1;

	port->pool =
		create_pool(port, "", queues * (descriptors + TX_MBUFS_PER_QUEUE) + SPARE_MBUFS);
	port->floor_pool = create_pool(port, "-floor", SPARE_MBUFS);
	for (uint16_t i = 0; i < port->cell->extra_pools; i++) {
		const char suffix[] = {'-', (char)('1' + i), '\0'};

		port->extra_pools[i] = create_pool(port, suffix, DESCRIPTORS - 1);
	}

	require(port, rte_eth_dev_configure(port->id, queues, queues, conf), "configure");
	/* net_mlx5 gives the MTU to the card only in this call. */
	require(port, rte_eth_dev_set_mtu(port->id, conf->rxmode.mtu), "set the MTU");
	for (uint16_t queue = 0; queue < queues; queue++) {
		require(port,
			rte_eth_rx_queue_setup(port->id, queue, descriptors, SOCKET_ID_ANY, NULL,
					       port->pool),
			"set an Rx queue up");
		require(port,
			rte_eth_tx_queue_setup(port->id, queue, descriptors, SOCKET_ID_ANY, NULL),
			"set a Tx queue up");
	}
	require(port, rte_eth_promiscuous_enable(port->id), "turn promiscuous mode on");
	require(port, rte_eth_dev_start(port->id), "start");
	if (conf->rxmode.offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP)
		require(port, rte_mbuf_dyn_rx_timestamp_register(NULL, &port->timestamp_flag),
			"find the timestamp flag");
}

static bool
mark_udp(const struct port *port)
{
	const uint16_t queue = 0;
	const struct rte_flow_attr attributes = {.ingress = 1};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action_mark mark = {.id = FLOW_MARK};
	const struct rte_flow_action_rss rss = {
		.types = RSS_TYPES,
		.key = rss_key,
		.key_len = RSS_KEY_LENGTH,
		.queue = &queue,
		.queue_num = 1,
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_MARK, &mark},
		{RTE_FLOW_ACTION_TYPE_RSS, &rss},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};
	struct rte_flow_error error;

	return rte_flow_create(port->id, &attributes, pattern, actions, &error) != NULL;
}

const char *
port_open(struct port *port, const struct cell *cell, enum driver driver)
{
	struct rte_eth_conf conf = {
		.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
		.rxmode.mtu = cell->sizes == SIZE_JUMBO ? JUMBO_MTU : RTE_ETHER_MTU,
		.rxmode.max_lro_pkt_size = MAX_LRO,
		.rxmode.offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | cell->rx_offloads,
		.txmode.offloads = cell->tx_offloads,
		.rx_adv_conf.rss_conf = {.rss_key = rss_key,
					 .rss_key_len = RSS_KEY_LENGTH,
					 .rss_hf = RSS_TYPES},
	};
	struct rte_eth_dev_info info;

	if (!cell->no_hash)
		conf.rxmode.offloads |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
	if (!cell->no_fast_free)
		conf.txmode.offloads |= RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	*port = (struct port){.cell = cell, .driver = driver, .random = SEED};
	probe(port);
	require(port, rte_eth_dev_info_get(port->id, &info), "read the port's abilities");
	if (conf.rxmode.offloads & ~info.rx_offload_capa)
		return "an Rx offload";
	if (conf.txmode.offloads & ~info.tx_offload_capa)
		return "a Tx offload";
	start(port, &conf);
	if (cell->mark && !mark_udp(port))
		return "a rule with MARK and RSS";
	return NULL;
}

void
port_close(struct port *port)
{
	struct rte_eth_dev_info info;

	require(port, rte_eth_dev_info_get(port->id, &info), "find the device");
	require(port, rte_eth_dev_stop(port->id), "stop");
	require(port, rte_eth_dev_close(port->id), "close");
	require(port, rte_dev_remove(info.device), "remove the device");
	free_pool(port, port->pool);
	free_pool(port, port->floor_pool);
	for (uint16_t i = 0; i < port->cell->extra_pools; i++)
		free_pool(port, port->extra_pools[i]);
}
