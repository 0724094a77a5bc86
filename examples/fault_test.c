/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An application's own test, to run under verbs-sim: does it carry on after the card reports an
 * error, and does it keep all of its buffers? The exit status is the verdict.
 */

#include <rte_cycles.h>
#include <verbs_sim.h>

#include "setup.h"

#define PORT 0
#define PATIENCE_S 60

/* The application under test, which sends every frame back. Put your own loop's body here. */
static void
application_poll(void)
{
	struct rte_mbuf *packets[BURST];
	uint16_t count = rte_eth_rx_burst(PORT, 0, packets, BURST);
	uint16_t sent = rte_eth_tx_burst(PORT, 0, packets, count);

	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

/* Offers one frame, and tells whether one came back. */
static bool
echoes(struct verbs_sim_nic *nic)
{
	static const uint8_t broadcast[60] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
	const struct verbs_sim_frame frame = {broadcast, sizeof(broadcast)};
	int64_t sent_before = verbs_sim_counter(nic, "tx-sent");

	check(verbs_sim_inject(nic, &frame, 1), "inject a frame");
	application_poll();
	verbs_sim_step();
	return verbs_sim_counter(nic, "tx-sent") > sent_before;
}

static void
expect(bool holds, const char *fault, const char *claim)
{
	printf("%s: %s: %s\n", holds ? "ok" : "FAILED", fault, claim);
	if (!holds)
		exit(EXIT_FAILURE);
}

static void
survive(struct verbs_sim_nic *nic, const char *fault)
{
	uint64_t deadline = rte_get_timer_cycles() + PATIENCE_S * rte_get_timer_hz();
	bool recovered = false;

	check(verbs_sim_fault(nic, fault), "arm the fault");
	expect(!echoes(nic), fault, "a frame is lost");
	while (!recovered && !interrupted && rte_get_timer_cycles() < deadline)
		recovered = echoes(nic);
	expect(recovered, fault, "traffic resumes");
}

int
main(int argc, char **argv)
{
	struct verbs_sim_nic *nic = verbs_sim_nic("mlx5_0");
	struct rte_mempool *pool;

	if (nic == NULL)
		rte_exit(EXIT_FAILURE, "run this under verbs-sim, with a NIC named mlx5_0\n");
	/* The card now acts only when called, so the faults strike the same frames each run. */
	verbs_sim_set_stepped(true);
	pool = start_eal(argc, argv, 1);
	start_port(PORT, pool, 0, false);

	expect(echoes(nic), "no fault", "a frame comes back");
	survive(nic, "rx-error");
	survive(nic, "tx-error");
	stop_ports();
	expect(rte_mempool_full(pool), "after closing", "every mbuf is back in its pool");
	return rte_eal_cleanup();
}
