/* SPDX-License-Identifier: BSD-3-Clause */

#include "survey.h"

#define MAX_XSTATS 512

static void
ask_stats(const char *state)
{
	struct rte_eth_stats stats;

	must(rte_eth_stats_get(PORT, &stats), "read the statistics");
	answer(text("Rx statistics %s", state), "%" PRIu64 " packets, %" PRIu64 " bytes",
	       stats.ipackets, stats.ibytes);
	answer(text("Tx statistics %s", state), "%" PRIu64 " packets, %" PRIu64 " bytes",
	       stats.opackets, stats.obytes);
	answer(text("`imissed` %s", state), "%" PRIu64, stats.imissed);
	answer(text("Errors %s", state), "%" PRIu64 " in, %" PRIu64 " out, %" PRIu64 " for mbufs",
	       stats.ierrors, stats.oerrors, stats.rx_nombuf);
}

/* The test compares the values of the names that both drivers have. */
static void
ask_xstats(const char *state)
{
	static struct rte_eth_xstat_name names[MAX_XSTATS];
	static struct rte_eth_xstat values[MAX_XSTATS];
	const int count = rte_eth_xstats_get_names(PORT, names, MAX_XSTATS);

	must(count, "read the xstats' names");
	answer_yes_no(text("There are as many xstats as names %s", state),
		      rte_eth_xstats_get(PORT, values, MAX_XSTATS) == count);
	for (int i = 0; i < count; i++)
		answer(text("xstat `%s` %s", names[values[i].id].name, state), "%" PRIu64,
		       values[i].value);
}

static void
ask_odd_xstats(void)
{
	struct rte_eth_xstat value;
	const uint64_t no_such_id = MAX_XSTATS;
	const int count = rte_eth_xstats_get(PORT, NULL, 0);
	uint64_t id;

	answer_yes_no("`xstats_get` with too little room gives the count",
		      rte_eth_xstats_get(PORT, &value, 1) == count);
	answer_result("`xstats_get_id_by_name`",
		      rte_eth_xstats_get_id_by_name(PORT, "rx_out_of_buffer", &id));
	answer_result("`xstats_get_by_id` of no such id",
		      rte_eth_xstats_get_by_id(PORT, &no_such_id, &value.value, 1));
	answer_result("`stats_reset`", rte_eth_stats_reset(PORT));
	answer_result("`xstats_reset`", rte_eth_xstats_reset(PORT));
}

static void
make_traffic(void)
{
	static const struct rte_ether_addr broadcast = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

	inject(&(struct shape){.length = 100}, 3);
	inject(&(struct shape){.to = &broadcast}, 2);
	drain();
	departure(0, make_packet(&(struct shape){.length = 200}));
	departure(0, make_packet(&(struct shape){.to = &broadcast}));
	inject(&(struct shape){0}, RING + 10);
	drain();
}

static uint64_t
xstat(const char *name)
{
	uint64_t value;
	uint64_t id;

	must(rte_eth_xstats_get_id_by_name(PORT, name, &id), "find an xstat");
	must(rte_eth_xstats_get_by_id(PORT, &id, &value, 1), "read an xstat");
	return value;
}

static void
reset_stats(void)
{
	must(rte_eth_stats_reset(PORT), "reset the statistics");
}

static void
reset_xstats(void)
{
	must(rte_eth_xstats_reset(PORT), "reset the xstats");
}

static void
start_anew(void)
{
	start_port(1, NULL);
}

static void
ask_what_is_cleared(const char *action, void (*act)(void))
{
	static const char *const names[] = {"rx_good_packets", "tx_good_packets",
					    "rx_missed_errors", "rx_out_of_buffer",
					    "rx_phy_packets"};

	make_traffic();
	act();
	for (size_t i = 0; i < RTE_DIM(names); i++) {
		if (xstat(names[i]) == 0)
			answer_member(text("What %s sets to zero", action), names[i]);
	}
}

void
survey_statistics(void)
{
	in_each_phase(ask_odd_xstats);
	start_port(1, NULL);
	ask_stats("at first");
	make_traffic();
	ask_stats("after traffic");
	ask_xstats("after traffic");
	reset_stats();
	reset_xstats();
	ask_stats("after both resets");
	ask_xstats("after both resets");
	ask_what_is_cleared("`stats_reset`", reset_stats);
	ask_what_is_cleared("`xstats_reset`", reset_xstats);
	ask_what_is_cleared("a restart", restart_port);
	ask_what_is_cleared("a restart with new queues", start_anew);
}
