/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Preloaded into an unmodified l3fwd under callgrind. After each Rx burst, and outside the count,
 * it steps the device and lets the next 32 frames arrive, so that no poll is empty and the count
 * repeats exactly. It ends the program once it has seen every frame leave, routed.
 */

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_ip.h>
#include <valgrind/callgrind.h>

#include "bench.h"

#define WARM_UP_ROUNDS 64
#define COUNTED_ROUNDS 640

static const struct cell cell = {"l3fwd", .burst = 32};
static struct port port = {.cell = &cell};
static struct round round = {.count = 32};
static unsigned int routed;

/* l3fwd rewrites the addresses, and nothing else. */
static void
count_routed(void)
{
	uint8_t sent[MAX_FRAME];

	while (verbs_sim_take_sent(port.nic, sent, sizeof(sent)) > 0) {
		const struct rte_ipv4_hdr *ip = (const void *)&sent[RTE_ETHER_HDR_LEN];

		if (memcmp(sent, round.bytes[0], RTE_ETHER_ADDR_LEN) == 0 ||
		    rte_raw_cksum(ip, sizeof(*ip)) != 0xffff)
			port_fail(&port, "a frame left that was not routed");
		routed++;
	}
}

static void
next_round(uint16_t received)
{
	verbs_sim_step();
	count_routed();
	if (port.rounds != 0 && (received != round.count || routed != (port.rounds - 1) * received))
		port_fail(&port, "%u frames came and %u have left in round %u", received, routed,
			  port.rounds);
	if (port.rounds == WARM_UP_ROUNDS) {
		CALLGRIND_START_INSTRUMENTATION;
		CALLGRIND_ZERO_STATS;
	}
	if (port.rounds == WARM_UP_ROUNDS + COUNTED_ROUNDS) {
		CALLGRIND_DUMP_STATS_AT("l3fwd");
		printf("packets counted: %u\n", COUNTED_ROUNDS * round.count);
		raise(SIGTERM);
	}
	traffic_inject(&port, &round);
	port.rounds++;
}

static uint16_t
after_burst(uint16_t id __rte_unused, uint16_t queue __rte_unused,
	    struct rte_mbuf **packets __rte_unused, uint16_t received, uint16_t limit __rte_unused,
	    void *argument __rte_unused)
{
	CALLGRIND_TOGGLE_COLLECT;
	next_round(received);
	CALLGRIND_TOGGLE_COLLECT;
	return received;
}

__attribute__((visibility("default"))) int
rte_eth_dev_start(uint16_t port_id)
{
	int (*start)(uint16_t) = dlsym(RTLD_NEXT, "rte_eth_dev_start");
	struct rte_eth_dev_info info;

	port.nic = verbs_sim_nic("mlx5_0");
	if (port.nic == NULL || rte_eth_dev_info_get(port_id, &info) != 0 ||
	    verbs_sim_set(port.nic, "keep-sent=1") != 0 ||
	    rte_eth_add_rx_callback(port_id, 0, after_burst, NULL) == NULL)
		port_fail(&port, "cannot watch the port; run devtools/bench.sh");
	port.driver = strcmp(info.driver_name, driver_names[NET_VERBS]) == 0 ? NET_VERBS : NET_MLX5;
	verbs_sim_set_stepped(true);
	traffic_init();
	return start(port_id);
}
