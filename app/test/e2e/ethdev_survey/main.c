/* SPDX-License-Identifier: BSD-3-Clause */

/* Usage: ethdev-survey EAL-OPTIONS -- TOPIC, under verbs-sim. Alone, it lists the topics. */

#include <stdlib.h>

#include "survey.h"

static const struct {
	const char *name;
	void (*survey)(void);
} topics[] = {
	{.name = "description", .survey = survey_description},
	{.name = "unoffered", .survey = survey_unoffered},
	{.name = "configuration", .survey = survey_configuration},
	{.name = "mtu", .survey = survey_mtu},
	{.name = "life-cycle", .survey = survey_life_cycle},
	{.name = "queue-setup", .survey = survey_queue_setup},
	{.name = "queue-states", .survey = survey_queue_states},
	{.name = "descriptors", .survey = survey_descriptors},
	{.name = "interrupts", .survey = survey_interrupts},
	{.name = "addresses", .survey = survey_addresses},
	{.name = "vlans", .survey = survey_vlans},
	{.name = "rss", .survey = survey_rss},
	{.name = "reta", .survey = survey_reta},
	{.name = "link", .survey = survey_link},
	{.name = "physical", .survey = survey_physical},
	{.name = "statistics", .survey = survey_statistics},
	{.name = "rx-offloads", .survey = survey_rx_offloads},
	{.name = "tx-offloads", .survey = survey_tx_offloads},
	{.name = "rules", .survey = survey_rules},
};

static void
run(void (*survey)(void))
{
	open_port();
	survey();
	if (rte_eth_dev_is_valid_port(PORT)) {
		stop_port();
		must(rte_eth_dev_close(PORT), "close");
	}
}

int
main(int argc, char **argv)
{
	const char *wanted = argv[argc - 1];

	if (argc == 1) {
		for (size_t i = 0; i < RTE_DIM(topics); i++)
			puts(topics[i].name);
		return EXIT_SUCCESS;
	}
	setlinebuf(stdout);
	verbs_sim_set_stepped(true);
	must(rte_eal_init(argc, argv), "start the EAL");
	for (size_t i = 0; i < RTE_DIM(topics); i++) {
		if (strcmp(topics[i].name, wanted) != 0)
			continue;
		run(topics[i].survey);
		return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	rte_exit(EXIT_FAILURE, "%s is no topic; run this without arguments for a list\n", wanted);
}
