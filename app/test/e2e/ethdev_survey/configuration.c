/* SPDX-License-Identifier: BSD-3-Clause */

/* Configuring, the MTU, and the port's life from start to close. */

#include <net/if.h>
#include <stdlib.h>

#include <rte_dev.h>

#include "survey.h"

static const struct rte_eth_conf plain;
static const struct shape small;

static void
try_conf(const char *what, struct rte_eth_conf conf)
{
	answer_result(text("`configure` with %s", what), rte_eth_dev_configure(PORT, 2, 2, &conf));
}

static void
try_modes(void)
{
	uint8_t key[52] = {1};
	const struct rte_eth_rss_conf long_key = {.rss_key = key, .rss_key_len = sizeof(key)};
	const struct rte_eth_rss_conf no_length = {.rss_key = key};

	try_conf("Rx VMDq and RSS",
		 (struct rte_eth_conf){.rxmode.mq_mode = RTE_ETH_MQ_RX_VMDQ_RSS});
	try_conf("Rx DCB", (struct rte_eth_conf){.rxmode.mq_mode = RTE_ETH_MQ_RX_DCB});
	try_conf("Tx DCB", (struct rte_eth_conf){.txmode.mq_mode = RTE_ETH_MQ_TX_DCB});
	try_conf("`dcb_capability_en`", (struct rte_eth_conf){.dcb_capability_en = 1});
	try_conf("a port VLAN",
		 (struct rte_eth_conf){.txmode = {.pvid = 5, .hw_vlan_insert_pvid = 1}});
	try_conf("link interrupts", (struct rte_eth_conf){.intr_conf.lsc = 1});
	try_conf("removal interrupts", (struct rte_eth_conf){.intr_conf.rmv = 1});
	try_conf("`lpbk_mode` 7", (struct rte_eth_conf){.lpbk_mode = 7});
	try_conf("a 52-byte RSS key", (struct rte_eth_conf){.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
							    .rx_adv_conf.rss_conf = long_key});
	try_conf("a 52-byte RSS key, but no RSS",
		 (struct rte_eth_conf){.rx_adv_conf.rss_conf = long_key});
	try_conf("an RSS key of length 0",
		 (struct rte_eth_conf){.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
				       .rx_adv_conf.rss_conf = no_length});
	try_conf("RSS on SCTP", with_rss(RTE_ETH_RSS_SCTP));
	try_conf("`RSS_HASH`, but no RSS",
		 (struct rte_eth_conf){.rxmode.offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH});
	try_conf("LRO", (struct rte_eth_conf){.rxmode.offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO});
	try_conf("an MTU of 67", (struct rte_eth_conf){.rxmode.mtu = 67});
	try_conf("an MTU of 68", (struct rte_eth_conf){.rxmode.mtu = 68});
	try_conf("an MTU of 9978", (struct rte_eth_conf){.rxmode.mtu = 9978});
}

static void
try_queue_counts(void)
{
	static const uint16_t counts[][2] = {{0, 0}, {0, 1},	 {1, 0},
					     {3, 5}, {256, 256}, {1024, 1024}};

	for (size_t i = 0; i < RTE_DIM(counts); i++) {
		const char *question =
			text("`configure` with %u Rx and %u Tx queues", counts[i][0], counts[i][1]);
		const int result = rte_eth_dev_configure(PORT, counts[i][0], counts[i][1], &plain);

		if (result != 0)
			answer_result(question, result);
		else
			answer(question, "%u and %u", port_info().nb_rx_queues,
			       port_info().nb_tx_queues);
	}
}

static void
try_missing_rx_queue(void)
{
	const struct rte_eth_conf conf = with_rss(RTE_ETH_RSS_IP);
	const uint16_t flows = 32;
	int result;

	set_up_port(1, &conf);
	must(rte_eth_dev_configure(PORT, 2, 1, &conf), "configure a second Rx queue");
	result = rte_eth_dev_start(PORT);
	answer_result("`start` with an Rx queue that is not set up", result);
	if (result != 0)
		return;
	for (uint16_t flow = 0; flow < flows; flow++)
		inject(&(struct shape){.flow = flow}, 1);
	answer_yes_no("RSS leaves out an Rx queue that was never set up", drain() == flows);
	stop_port();
}

static void
try_one_direction(void)
{
	must(rte_eth_dev_configure(PORT, 0, 1, &plain), "configure for Tx alone");
	must(rte_eth_tx_queue_setup(PORT, 0, RING, 0, NULL), "set up a Tx queue");
	answer_result("`start` without Rx queues", rte_eth_dev_start(PORT));
	answer("Sending without Rx queues", "%s", departure(0, make_packet(&small)));
	stop_port();
	must(rte_eth_dev_configure(PORT, 1, 0, &plain), "configure for Rx alone");
	must(rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, pool), "set up an Rx queue");
	answer_result("`start` without Tx queues", rte_eth_dev_start(PORT));
	answer("Receiving without Tx queues", "%s", fate(&small));
}

static void
try_loopback(const char *question, uint32_t mode)
{
	const struct rte_eth_conf conf = {.lpbk_mode = mode};

	start_port(1, &conf);
	departure(0, make_packet(&(struct shape){.to = &own_address}));
	answer_yes_no(question, drain() != 0);
}

void
survey_configuration(void)
{
	struct rte_eth_conf conf = {.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS};

	answer_result("`start` before `configure`", rte_eth_dev_start(PORT));
	try_modes();
	try_queue_counts();
	try_missing_rx_queue();
	try_one_direction();
	answer_result("`configure` while running", rte_eth_dev_configure(PORT, 1, 1, &plain));
	try_loopback("A frame sent to the port's own address comes back", 0);
	try_loopback("A frame sent to the port's own address comes back with `lpbk_mode` 1", 1);
	set_up_port(2, &conf);
	must(rte_eth_dev_conf_get(PORT, &conf), "read the configuration");
	answer_yes_no("`configure` with RSS turns `RSS_HASH` on in `conf_get`",
		      (conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH) != 0);
}

static const char *
mtus(void)
{
	uint16_t mtu;

	must(rte_eth_dev_get_mtu(PORT, &mtu), "read the MTU");
	return text("port %u, interface %d", mtu, interface_mtu());
}

static void
try_mtu(const char *question, uint16_t mtu)
{
	const int result = rte_eth_dev_set_mtu(PORT, mtu);

	answer(question, "%s; %s", result_text(result), mtus());
}

static void
try_mtus(void)
{
	static const uint16_t values[] = {0, 67, 68, 1000, 2000, 1500, 9979};

	for (size_t i = 0; i < RTE_DIM(values); i++)
		try_mtu(text("`set_mtu` to %u", values[i]), values[i]);
	rte_eth_dev_set_mtu(PORT, RTE_ETHER_MTU);
}

static void
try_frames_around_mtu(void)
{
	static const uint16_t lengths[] = {60, 1514, 1518, 1519, 1600};

	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		const struct shape shape = {.length = lengths[i]};

		answer(text("Receiving %u bytes at an MTU of 1500", lengths[i]), "%s",
		       arrival(&shape));
		answer(text("Sending %u bytes at an MTU of 1500", lengths[i]), "%s",
		       departure(0, make_packet(&shape)));
	}
}

static void
try_jumbo(void)
{
	const struct shape jumbo = {.length = JUMBO_MTU};
	struct rte_eth_conf conf = {.rxmode.offloads = RTE_ETH_RX_OFFLOAD_SCATTER};

	try_mtu("`set_mtu` to 9000 while running with 2 KiB mbufs", JUMBO_MTU);
	answer("A small frame after that MTU", "%s", fate(&small));
	start_port(1, &conf);
	try_mtu("`set_mtu` to 9000 while running with 2 KiB mbufs and `SCATTER`", JUMBO_MTU);
	answer("A jumbo frame after that MTU", "%s", fate(&jumbo));
	stop_port();
	try_mtu("`set_mtu` to 9000 while stopped, with `SCATTER`", JUMBO_MTU);
	must(rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, pool), "set up an Rx queue");
	restart_port();
	answer("A jumbo frame after a new queue setup", "%s", fate(&jumbo));

	set_up_port(1, NULL);
	answer("The MTU after a plain `configure`", "%s", mtus());
	try_mtu("`set_mtu` to 9000 while stopped, without `SCATTER`", JUMBO_MTU);
	answer_result("`start` after the MTU has outgrown the mbufs, without `SCATTER`",
		      rte_eth_dev_start(PORT));
	stop_port();
	answer_result("`rx_queue_setup` with mbufs too small for the MTU, without `SCATTER`",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, pool));

	conf.rxmode.mtu = JUMBO_MTU;
	start_port(1, &conf);
	answer("The MTU after `configure` with 9000", "%s", mtus());
	answer("A frame of 9000 bytes in mbufs of 2048", "%s", arrival(&jumbo));
}

void
survey_mtu(void)
{
	answer("The MTU after the probe", "%s", mtus());
	in_each_phase(try_mtus);
	start_port(1, NULL);
	try_frames_around_mtu();
	try_jumbo();
	stop_port();
	must(rte_eth_dev_close(PORT), "close");
	answer_result("The interface's MTU after `close`, if the port raised it from 1500 to 9000",
		      interface_mtu());
}

static void
try_close_and_probe(void)
{
	struct rte_device *device = port_info().device;
	char *arguments = strdup(rte_dev_name(device));

	answer_result("`close` while running", rte_eth_dev_close(PORT));
	stop_port();
	answer_result("`close`", rte_eth_dev_close(PORT));
	answer_result("`close` again", rte_eth_dev_close(PORT));
	answer("Mbufs that are missing after `close`", "%u", rte_mempool_in_use_count(pool));
	answer_yes_no("The interface is up after `close`", interface_has_flag(IFF_UP));
	answer_result("Removing the device", rte_dev_remove(device));
	set_interface_mtu(2000);
	answer_result("Probing the device again", rte_dev_probe(arguments));
	answer("The MTU after the probe of an interface that has 2000", "%s", mtus());
	start_port(1, NULL);
	answer("A frame after the second probe", "%s", fate(&small));
	free(arguments);
}

void
survey_life_cycle(void)
{
	answer_result("`stop` before `configure`", rte_eth_dev_stop(PORT));
	start_port(2, NULL);
	answer_result("`start` again", rte_eth_dev_start(PORT));
	inject(&small, 5);
	answer_result("`stop`", rte_eth_dev_stop(PORT));
	answer_result("`stop` again", rte_eth_dev_stop(PORT));
	answer("Mbufs that a stopped port holds", "%u", rte_mempool_in_use_count(pool));
	answer_yes_no("The interface is up after `stop`", interface_has_flag(IFF_UP));
	answer_result("Frames that the card takes in after `stop`", inject(&small, 1));
	restart_port();
	answer("Frames from before a restart that arrive after it", "%u", drain());
	answer("A frame after a restart", "%s", fate(&small));

	stop_port();
	must(rte_eth_dev_configure(PORT, 1, 1, &plain), "configure");
	answer_result("`start` with fewer queues and no new setup", rte_eth_dev_start(PORT));
	answer("A frame with fewer queues and no new setup", "%s", fate(&small));
	answer_result("`reset`", rte_eth_dev_reset(PORT));
	start_port(1, NULL);
	answer("A frame after `reset`", "%s", fate(&small));
	try_close_and_probe();
}
