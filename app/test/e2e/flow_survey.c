/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Prints "item NAME" or "action NAME" for each type of rte_flow that port 0 knows.
 *
 * A known type may still be refused here, for want of a field or of an item before it. So a type
 * counts as unknown only if the port answers as it does to a type that no DPDK has.
 */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_ethdev.h>
#include <rte_flow.h>

/* More than any DPDK has. */
#define TYPES 1000
#define NO_SUCH_TYPE 0x7fff0000

struct answer {
	int result;
	char message[256];
};

static struct answer
validate(int item_type, int action_type)
{
	const struct rte_flow_attr attributes = {.ingress = 1};
	const struct rte_flow_item pattern[] = {
		{.type = item_type},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{.type = action_type},
		{.type = RTE_FLOW_ACTION_TYPE_END},
	};
	struct rte_flow_error error = {0};
	struct answer answer = {0};

	answer.result = rte_flow_validate(0, &attributes, pattern, actions, &error);
	if (answer.result != 0 && error.message != NULL)
		snprintf(answer.message, sizeof(answer.message), "%s", error.message);
	return answer;
}

static struct answer
ask_for_item(int type)
{
	return validate(type, RTE_FLOW_ACTION_TYPE_DROP);
}

static struct answer
ask_for_action(int type)
{
	return validate(RTE_FLOW_ITEM_TYPE_ETH, type);
}

static void
survey(const char *kind, struct answer (*ask)(int type), enum rte_flow_conv_op get_name)
{
	const struct answer unknown = ask(NO_SUCH_TYPE);

	/* Type 0 ends a list. */
	for (int type = 1; type < TYPES; type++) {
		const struct answer answer = ask(type);
		const char *name = NULL;

		if (answer.result == unknown.result && strcmp(answer.message, unknown.message) == 0)
			continue;
		rte_flow_conv(get_name, &name, sizeof(name), (void *)(uintptr_t)type, NULL);
		if (name != NULL)
			printf("%s %s\n", kind, name);
		else
			printf("%s %d\n", kind, type);
	}
}

int
main(int argc, char **argv)
{
	const struct rte_eth_conf configuration = {0};

	if (rte_eal_init(argc, argv) < 0 || rte_eth_dev_configure(0, 1, 1, &configuration) != 0)
		rte_exit(EXIT_FAILURE, "cannot configure port 0\n");
	survey("item", ask_for_item, RTE_FLOW_CONV_OP_ITEM_NAME_PTR);
	survey("action", ask_for_action, RTE_FLOW_CONV_OP_ACTION_NAME_PTR);
	rte_eth_dev_close(0);
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
