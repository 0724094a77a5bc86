/* SPDX-License-Identifier: BSD-3-Clause */

/* The link, its speed, pause frames, FEC and the module. */

#include <net/if.h>

#include <rte_cycles.h>

#include "survey.h"

static _Atomic unsigned int link_events;

static const char *
link_text(void)
{
	struct rte_eth_link link;
	const int result = rte_eth_link_get_nowait(PORT, &link);

	if (result != 0)
		return result_text(result);
	if (link.link_status == RTE_ETH_LINK_DOWN)
		return "down";
	return text("%u Mb/s, %s, %s", link.link_speed, link.link_duplex ? "full" : "half",
		    link.link_autoneg ? "negotiated" : "fixed");
}

static void
try_link_switch(void)
{
	wait_for_carrier();
	answer("The link", "%s", link_text());
	answer_result("`set_link_down`", rte_eth_dev_set_link_down(PORT));
	answer("The link after `set_link_down`", "%s", link_text());
	answer_yes_no("The interface is up after `set_link_down`", interface_has_flag(IFF_UP));
	answer_result("`set_link_up`", rte_eth_dev_set_link_up(PORT));
	answer_yes_no("The interface is up after `set_link_up`", interface_has_flag(IFF_UP));
}

static void
try_speeds(const char *what, uint32_t speeds)
{
	const struct rte_eth_conf conf = {.link_speeds = speeds};
	const char *question = text("`link_speeds` of %s", what);
	int result;

	stop_port();
	result = rte_eth_dev_configure(PORT, 2, 2, &conf);
	if (result == 0)
		result = rte_eth_dev_start(PORT);
	if (result != 0)
		answer_result(question, result);
	else
		answer(question, "%s", interface_speed());
}

static int
count_event(uint16_t port __rte_unused, enum rte_eth_event_type type __rte_unused,
	    void *argument __rte_unused, void *result __rte_unused)
{
	link_events++;
	return 0;
}

static const char *
link_after(const char *fault, bool up)
{
	const unsigned int before = link_events;

	must(verbs_sim_fault(nic, fault), "pull or plug the cable");
	for (int waited = 0; waited < PATIENCE_MS; waited++) {
		verbs_sim_step();
		if (link_events != before && (strcmp(link_text(), "down") != 0) == up)
			return text("an event; %s", link_text());
		rte_delay_us_sleep(1000);
	}
	return text("no event; %s", link_text());
}

void
survey_link(void)
{
	const struct rte_eth_conf interrupts = {.intr_conf.lsc = 1};

	in_each_phase(try_link_switch);
	try_speeds("25G", RTE_ETH_LINK_SPEED_25G);
	try_speeds("25G, fixed", RTE_ETH_LINK_SPEED_25G | RTE_ETH_LINK_SPEED_FIXED);
	try_speeds("10M, which the port lacks", RTE_ETH_LINK_SPEED_10M);
	try_speeds("any speed", RTE_ETH_LINK_SPEED_AUTONEG);

	set_up_port(1, NULL);
	must(rte_eth_dev_set_link_down(PORT), "take the link down");
	restart_port();
	answer_yes_no("`start` brings a downed interface up", interface_has_flag(IFF_UP));
	must(rte_eth_dev_set_link_up(PORT), "bring the link up");
	wait_for_carrier();
	/* net_mlx5 does not look at the link when it starts with interrupts. */
	answer("The link once it is up again", "%s", link_text());
	start_port(1, &interrupts);
	must(rte_eth_dev_callback_register(PORT, RTE_ETH_EVENT_INTR_LSC, count_event, NULL),
	     "listen for link events");
	answer("Pulling the cable", "%s", link_after("link-down", false));
	answer("Plugging the cable in", "%s", link_after("link-up", true));
}

static void
try_pause(const char *what, struct rte_eth_fc_conf conf)
{
	const int set = rte_eth_dev_flow_ctrl_set(PORT, &conf);
	const int got = rte_eth_dev_flow_ctrl_get(PORT, &conf);

	answer_result(text("`flow_ctrl_set` to %s", what), set);
	answer(text("`flow_ctrl_get` after %s", what), "%s; mode %d, autoneg %u, time %u",
	       result_text(got), conf.mode, conf.autoneg, conf.pause_time);
	answer(text("The interface's pause settings after %s", what), "%s", interface_pause());
}

static void
try_eeprom(uint32_t offset, uint32_t length)
{
	uint8_t bytes[1024] = {0};
	struct rte_dev_eeprom_info part = {.data = bytes, .offset = offset, .length = length};
	const char *question = text("`get_module_eeprom` of %u bytes from %u", length, offset);
	const int result = rte_eth_dev_get_module_eeprom(PORT, &part);

	if (result != 0)
		answer_result(question, result);
	else
		answer(question, "digest %08x", digest(bytes, sizeof(bytes)));
}

static void
ask_physical(void)
{
	struct rte_eth_dev_module_info module = {0};
	uint32_t fec;

	try_pause("none", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_NONE});
	try_pause("Rx", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_RX_PAUSE});
	try_pause("Tx", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_TX_PAUSE});
	try_pause("negotiation", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_FULL, .autoneg = 1});
	try_pause("both, with watermarks", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_FULL,
								    .high_water = 9,
								    .pause_time = 7});
	answer_result("`get_module_info`", rte_eth_dev_get_module_info(PORT, &module));
	answer("The module", "type %u, %u bytes", module.type, module.eeprom_len);
	try_eeprom(0, module.eeprom_len);
	try_eeprom(148, 16);
	try_eeprom(0, 0);
	try_eeprom(0, 1024);
	try_eeprom(5000, 1);
	answer_yes_no("`fec_get_capability` lists any",
		      rte_eth_fec_get_capability(PORT, NULL, 0) > 0);
	answer_result("`fec_get`", rte_eth_fec_get(PORT, &fec));
	answer_result("`fec_set` to RS", rte_eth_fec_set(PORT, RTE_ETH_FEC_MODE_CAPA_MASK(RS)));
}

void
survey_physical(void)
{
	in_each_phase(ask_physical);
	try_pause("none, at last", (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_NONE});
	must(rte_eth_dev_close(PORT), "close");
	answer("The interface's pause settings after `close`", "%s", interface_pause());
}
