/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_errno.h>

#include "survey.h"

#define MBUFS 8191

struct verbs_sim_nic *nic;
struct rte_mempool *pool;
struct rte_mempool *small_pool;
struct rte_ether_addr own_address;

void
must(int result, const char *step)
{
	if (result >= 0)
		return;
	fprintf(stderr, "ethdev-survey: cannot %s: %s\n", step, result_text(result));
	exit(EXIT_FAILURE);
}

static struct rte_mempool *
create_pool(const char *name, uint16_t room)
{
	struct rte_mempool *created = rte_pktmbuf_pool_create(
		name, MBUFS, 0, 0, RTE_PKTMBUF_HEADROOM + room, SOCKET_ID_ANY);

	if (created == NULL)
		must(-rte_errno, "create a mempool");
	return created;
}

void
open_port(void)
{
	nic = verbs_sim_nic("mlx5_0");
	if (nic == NULL)
		must(-ENODEV, "find the simulated NIC mlx5_0");
	must(verbs_sim_set(nic, "keep-sent=1"), "keep the sent frames");
	must(rte_eth_macaddr_get(PORT, &own_address), "find port 0");
	pool = create_pool("pool", RTE_MBUF_DEFAULT_DATAROOM);
	small_pool = create_pool("small", SMALL_ROOM);
	printf("driver\t%s\n", port_info().driver_name);
}

struct rte_eth_dev_info
port_info(void)
{
	struct rte_eth_dev_info info;

	must(rte_eth_dev_info_get(PORT, &info), "read dev_info");
	return info;
}

struct rte_eth_conf
with_rss(uint64_t types)
{
	return (struct rte_eth_conf){
		.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
		.rx_adv_conf.rss_conf.rss_hf = types,
	};
}

void
stop_port(void)
{
	must(rte_eth_dev_stop(PORT), "stop");
}

void
set_up_port(uint16_t queues, const struct rte_eth_conf *conf)
{
	static const struct rte_eth_conf plain;

	stop_port();
	must(rte_eth_dev_configure(PORT, queues, queues, conf != NULL ? conf : &plain),
	     "configure");
	for (uint16_t i = 0; i < queues; i++) {
		must(rte_eth_rx_queue_setup(PORT, i, RING, 0, NULL, pool), "set up an Rx queue");
		must(rte_eth_tx_queue_setup(PORT, i, RING, 0, NULL), "set up a Tx queue");
	}
}

void
start_port(uint16_t queues, const struct rte_eth_conf *conf)
{
	set_up_port(queues, conf);
	must(rte_eth_dev_start(PORT), "start");
}

void
restart_port(void)
{
	stop_port();
	must(rte_eth_dev_start(PORT), "start again");
}

void
in_each_phase(void (*ask)(void))
{
	set_phase("before configure");
	ask();
	set_up_port(2, NULL);
	set_phase("before start");
	ask();
	must(rte_eth_dev_start(PORT), "start");
	set_phase("running");
	ask();
	stop_port();
	set_phase("after stop");
	ask();
	set_phase(NULL);
}
