/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Usage: verbs-bench-rules EAL_OPTIONS -- KIND COUNT running|stopped
 * Makes COUNT rules of one kind in group 1 of the first port, and prints what each has cost:
 * nanoseconds of CPU time, bytes of heap, and firmware commands. The simulator shares the process,
 * so its own time and memory count too, unless the port is stopped.
 */

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <rte_ethdev.h>
#include <rte_flow.h>
#include <verbs_sim.h>

#define PORT 0
#define QUEUES 4

static const uint16_t all_queues[QUEUES] = {0, 1, 2, 3};
static const struct rte_flow_action_rss spread = {
	.types = RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP,
	.queue_num = QUEUES,
	.queue = all_queues,
};
static const struct rte_flow_action_queue queue = {.index = 1};
static const struct rte_flow_action_jump jump = {.group = 2};

/* These differ from rule to rule. */
static struct rte_flow_action_mark mark;
static struct rte_flow_action_set_ipv4 address;

static const struct kind {
	const char *name;
	struct rte_flow_action actions[3];
} kinds[] = {
	{"queue", {{RTE_FLOW_ACTION_TYPE_QUEUE, &queue}}},
	{"drop", {{RTE_FLOW_ACTION_TYPE_DROP, NULL}}},
	{"jump", {{RTE_FLOW_ACTION_TYPE_JUMP, &jump}}},
	{"mark+rss", {{RTE_FLOW_ACTION_TYPE_MARK, &mark}, {RTE_FLOW_ACTION_TYPE_RSS, &spread}}},
	{"count+queue", {{RTE_FLOW_ACTION_TYPE_COUNT, NULL}, {RTE_FLOW_ACTION_TYPE_QUEUE, &queue}}},
	{"rewrite+queue",
	 {{RTE_FLOW_ACTION_TYPE_SET_IPV4_DST, &address}, {RTE_FLOW_ACTION_TYPE_QUEUE, &queue}}},
};

struct totals {
	double nanoseconds;
	double bytes;
	double commands;
};

static struct totals
read_totals(void)
{
	const struct mallinfo2 heap = mallinfo2();
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (struct totals){
		.nanoseconds = (double)now.tv_sec * NS_PER_S + (double)now.tv_nsec,
		.bytes = (double)(heap.uordblks + heap.hblkhd),
		.commands = (double)verbs_sim_counter(verbs_sim_nic("mlx5_0"), "firmware-commands"),
	};
}

static void
set_up_port(bool running)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"rules", 1023, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	int ret = rte_eth_dev_configure(PORT, QUEUES, 0, &(struct rte_eth_conf){0});

	for (uint16_t i = 0; i < QUEUES && ret == 0; i++)
		ret = rte_eth_rx_queue_setup(PORT, i, 64, 0, NULL, pool);
	if (ret == 0 && running)
		ret = rte_eth_dev_start(PORT);
	if (ret != 0)
		rte_exit(EXIT_FAILURE, "cannot set the port up\n");
}

/* Each is for one UDP flow, by its addresses and ports. */
static void
create_rule(const struct kind *kind, uint32_t number)
{
	const struct rte_flow_attr attributes = {.group = 1, .ingress = 1};
	const struct rte_flow_item_ipv4 ipv4 = {.hdr.src_addr = rte_cpu_to_be_32(number)};
	const struct rte_flow_item_udp udp = {.hdr.src_port = rte_cpu_to_be_16(number)};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ipv4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	struct rte_flow_error error;

	mark.id = number;
	address.ipv4_addr = number;
	if (rte_flow_create(PORT, &attributes, pattern, kind->actions, &error) == NULL)
		rte_exit(EXIT_FAILURE, "rule %u is refused: %s\n", number, error.message);
}

static const struct kind *
find_kind(const char *name)
{
	for (size_t i = 0; i < RTE_DIM(kinds); i++) {
		if (strcmp(kinds[i].name, name) == 0)
			return &kinds[i];
	}
	rte_exit(EXIT_FAILURE, "there is no kind of rule '%s'\n", name);
}

int
main(int argc, char **argv)
{
	const struct kind *kind;
	struct totals before;
	struct totals after;
	uint32_t count;
	int taken;

	verbs_sim_set_stepped(true);
	taken = rte_eal_init(argc, argv);
	if (taken < 0 || argc - taken != 4)
		rte_exit(EXIT_FAILURE,
			 "give EAL options, --, a kind, a count, and running or stopped\n");
	kind = find_kind(argv[taken + 1]);
	count = strtoul(argv[taken + 2], NULL, 10);
	set_up_port(strcmp(argv[taken + 3], "running") == 0);

	before = read_totals();
	for (uint32_t i = 0; i < count; i++)
		create_rule(kind, i);
	after = read_totals();
	printf("each: %f %f %f\n", (after.nanoseconds - before.nanoseconds) / count,
	       (after.bytes - before.bytes) / count, (after.commands - before.commands) / count);
	rte_eth_dev_close(PORT);
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
