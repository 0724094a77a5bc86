/* SPDX-License-Identifier: BSD-3-Clause */

/* A seeded random walk of ethdev calls, traffic and faults, which accounts for every frame. */

#include <inttypes.h>

#include <rte_bus_vdev.h>

#include "rig.h"

#define QUEUES 3
#define FLOWS 64
#define RSS (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP)
/* Where Rx queues are shared, a second port has the other members, and gets a few flows. */
#define PARTNER_NAME "net_verbs1"
#define PARTNER_FLOWS 12

static struct walk {
	bool started;
	uint16_t partner;
	struct rte_mempool *rx_pool;
	struct rte_flow *rule;
	uint64_t offered;
	uint64_t received;
	uint64_t accepted;
	uint64_t restarts;
	uint64_t faults;
	uint64_t dropped_before;
	uint64_t sent_before;
	uint64_t bypassed_before;
	uint64_t missed_before;
} walk;

static void
poll_and_forward(uint16_t queue, uint16_t limit)
{
	struct rte_mbuf *packets[64];
	uint16_t count = rte_eth_rx_burst(port, queue, packets, limit);
	uint16_t taken;

	for (uint16_t i = 0; i < count; i++)
		give_time(packets[i]);
	taken = rte_eth_tx_burst(port, random_below(QUEUES), packets, count);
	for (uint16_t i = taken; i < count; i++)
		assert_int_equal(*rte_pktmbuf_mtod_offset(packets[i], uint8_t *, 5), 0x99);
	rte_pktmbuf_free_bulk(&packets[taken], count - taken);
	walk.received += count;
	walk.accepted += taken;
	verbs_sim_step();
}

static bool
merges(void)
{
	return (combination->queues.rx_offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0;
}

/* The frames that arrived and were not dropped, but that no burst could give as packets. */
static uint64_t
merged_or_hairpinned(void)
{
	/* The segments of an LRO session count as delivered even if it then fails. */
	const uint64_t failed = merges() ? counter("rx-errors") - counter("rx-dropped-error") : 0;

	return counter("rx-lro-segments") - counter("rx-lro-packets") + failed +
	       counter("rx-hairpin");
}

static void
offer(unsigned int count)
{
	const uint16_t flows = FLOWS + (combination->queues.shared ? PARTNER_FLOWS : 0);
	const struct shape shape = {.flow = random_below(flows),
				    .length = random_below(50) == 0 ? 2100 : 60 + random_below(600),
				    .bad_l4 = random_below(20) == 0};

	if (merges() && random_below(2) == 0)
		arrive_in_sequence(shape, count);
	else
		arrive(shape, count);
	walk.offered += count;
}

/* A member must be as large as the others. */
static void
set_up_rx_queue(uint16_t queue)
{
	const struct rte_eth_rxconf member = {.share_group = 1, .share_qid = queue};
	struct rte_eth_rxq_info info;

	if (!combination->queues.shared) {
		ok(set_up_rx_queue_again(queue, 64 << random_below(3), walk.rx_pool));
		return;
	}
	ok(rte_eth_rx_queue_info_get(port, queue, &info));
	ok(rte_eth_rx_queue_setup(port, queue, info.nb_desc, 0, &member, walk.rx_pool));
}

static void
restart_something(void)
{
	uint16_t queue = random_below(QUEUES);

	walk.restarts++;
	if (combination->queues.shared && random_below(6) == 0) {
		ok(rte_eth_dev_stop(walk.partner));
		if (random_below(4) != 0)
			ok(rte_eth_dev_start(walk.partner));
	}
	switch (random_below(walk.started ? 8 : 1)) {
	case 0:
		ok(walk.started ? rte_eth_dev_stop(port) : rte_eth_dev_start(port));
		walk.started = !walk.started;
		return;
	case 1:
		ok(rte_eth_dev_rx_queue_stop(port, queue));
		set_up_rx_queue(queue);
		return;
	case 2:
		ok(rte_eth_dev_tx_queue_stop(port, queue));
		ok(rte_eth_tx_queue_setup(port, queue, 64 << random_below(3), 0, NULL));
		return;
	case 3:
		ok(rte_eth_dev_rx_queue_stop(port, queue));
		ok(rte_eth_dev_tx_queue_stop(port, queue));
		return;
	default:
		ok(rte_eth_dev_rx_queue_start(port, queue));
		ok(rte_eth_dev_tx_queue_start(port, queue));
	}
}

static void
change_steering(void)
{
	uint8_t key[40];

	random_fill(key, sizeof(key));
	ok(random_below(8) == 0 ? rte_eth_promiscuous_disable(port)
				: rte_eth_promiscuous_enable(port));
	if (!combination->link->steers)
		return;
	ok(update_rss(key, sizeof(key), RSS));
	if (walk.rule != NULL)
		ok(rte_flow_destroy(port, walk.rule, NULL));
	walk.rule = steer_udp(FRAME_SOURCE_PORT(random_below(FLOWS)), random_below(QUEUES), 1);
	assert_non_null(walk.rule);
}

static void
cause_trouble(void)
{
	static const uint8_t syndromes[] = {1, 2, 4, 5, 0x11, 0x22};

	walk.faults++;
	set(flush_ways[random_below(RTE_DIM(flush_ways))]);
	set(random_below(2) == 0 ? "session-wrap=0" : "session-wrap=1");
	set(random_below(6) == 0 ? "hold=tx" : "hold=none");
	fault("%s-error,syndrome=%u,after=%u", random_below(2) == 0 ? "rx" : "tx",
	      syndromes[random_below(RTE_DIM(syndromes))], random_below(20));
	if (random_below(8) == 0)
		drain_pool(random_below(40));
	else
		refill_pool();
}

/* The rig's calls go to `port`, so the two ports change places for a while. */
static void
open_partner(const struct rte_eth_rxq_info *member)
{
	ok(rte_vdev_init(PARTNER_NAME, "dev=mlx5_0,share_rx=1,drain_us=50"));
	ok(rte_eth_dev_get_port_by_name(PARTNER_NAME, &walk.partner));
	RTE_SWAP(port, walk.partner);
	start_port(&(struct setup){.queues = QUEUES,
				   .descriptors = member->nb_desc,
				   .pool = member->mp,
				   .rss = RSS,
				   .rx_offloads = member->conf.offloads,
				   .filtered = true});
	for (uint16_t flow = 0; flow < PARTNER_FLOWS; flow++)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(FLOWS + flow), flow % QUEUES, -1));
	RTE_SWAP(port, walk.partner);
}

/* Adds what it has counted to the other port's totals. */
static void
close_partner(struct rte_eth_stats *totals, uint64_t *unread)
{
	RTE_SWAP(port, walk.partner);
	ok(rte_eth_dev_stop(port));
	assert_true(stats().ipackets != 0);
	totals->ipackets += stats().ipackets;
	totals->imissed += stats().imissed;
	*unread += xstat("rx_unread");
	ok(rte_vdev_uninit(PARTNER_NAME));
	RTE_SWAP(port, walk.partner);
}

static void
begin(const struct path *path)
{
	struct rte_eth_rxq_info info;

	open_path(path, (struct setup){.queues = QUEUES,
				       .rss = RSS,
				       .pool = pool,
				       .rx_offloads = combination->link->steers
							      ? RTE_ETH_RX_OFFLOAD_CHECKSUM
							      : 0,
				       .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	ok(rte_eth_rx_queue_info_get(port, 0, &info));
	set("keep-sent=0");
	walk = (struct walk){.started = true,
			     .rx_pool = info.mp,
			     .dropped_before = counter("rx-dropped"),
			     .sent_before = counter("tx-sent") - counter("rx-hairpin"),
			     .bypassed_before = merged_or_hairpinned(),
			     .missed_before = counter("rx-dropped-no-buffer")};
	if (combination->queues.hairpin)
		assert_non_null(steer_to_hairpin());
	if (combination->queues.shared)
		open_partner(&info);
}

static void
end(void)
{
	struct rte_eth_stats totals;
	uint64_t bypassed;
	uint64_t unread;
	uint64_t sent;

	ok(rte_eth_dev_stop(port));
	totals = stats();
	unread = xstat("rx_unread");
	if (combination->queues.shared)
		close_partner(&totals, &unread);
	sent = counter("tx-sent") - counter("rx-hairpin") - walk.sent_before;
	bypassed = merged_or_hairpinned() - walk.bypassed_before;
	assert_int_equal(bypassed != 0, merges() || combination->queues.hairpin);
	assert_int_equal(totals.ipackets, walk.received);
	assert_int_equal(walk.offered - bypassed,
			 walk.received + unread + xstat("rx_oversize") + xstat("rx_filtered") +
				 counter("rx-dropped") - walk.dropped_before);
	if (!has_ordinary_queues())
		assert_int_equal(totals.imissed,
				 counter("rx-dropped-no-buffer") - walk.missed_before);
	assert_int_equal(totals.opackets, walk.accepted);
	/* A packet sent unsignalled just before a flush cannot be told from a flushed one. */
	assert_in_range(sent, walk.accepted - xstat("tx_lost") - xstat("tx_flushed"),
			walk.accepted);
	assert_true(walk.received > walk.offered / 10 && sent > walk.received / 4);
	assert_true(xstat("rx_recoveries") > 0 && xstat("tx_recoveries") > 0);
	fault("none");
	set("hold=none");
	close_port();
}

static void
frames_offered_equal_frames_delivered_plus_drops(void **state __rte_unused)
{
	struct rte_mempool *pools[] = {pool, tracked_pool(2047, 2048, 64)};
	const unsigned int seeds = is_sampled() ? combination->rx_path_count : 10;

	for (unsigned int seed = 0; seed < (exhaustive ? 300 : seeds); seed++) {
		const struct path *rx = &combination->rx_paths[seed % combination->rx_path_count];
		const char *tx = combination->tx_paths[seed % combination->tx_path_count].args;
		char args[96];

		snprintf(args, sizeof(args), "%s,%s", rx->args,
			 strstr(tx, "vector") != NULL ? "empw=1" : tx);
		random_seed(seed);
		pool = pools[seed / 5 % 2];
		begin(&(struct path){args, rx->scattered, rx->rx_offloads});
		for (int step = 0; step < 3000; step++) {
			unsigned int choice = random_below(100);

			if (choice < 25)
				offer(1 + random_below(40));
			else if (choice < 30 || (!walk.started && choice < 95))
				restart_something();
			else if (choice < 95)
				poll_and_forward(random_below(QUEUES), 1 + random_below(64));
			else if (choice < 96)
				change_steering();
			else
				cause_trouble();
		}
		end();
	}
}

/* In CI a hundredth of the long run's 100 million frames, 10,000 stops and 1,000 faults. */
static void
a_soak_leaves_memory_flat(void **state __rte_unused)
{
	const unsigned int cycles = exhaustive ? 10000 : is_sampled() ? 15 : 100;
	const int bursts = exhaustive || has_ordinary_queues() ? 250 : 50;
	size_t early = 0;
	size_t late;

	pool = rte_pktmbuf_pool_create("soak", 2047, 128, 0, 2200, SOCKET_ID_ANY);
	begin(&combination->rx_paths[0]);
	for (unsigned int cycle = 0; cycle < cycles; cycle++) {
		for (int burst = 0; burst < bursts; burst++) {
			offer(40);
			for (uint16_t queue = 0; queue < QUEUES; queue++)
				poll_and_forward(queue, 64);
		}
		if (cycle % 10 == 0) {
			set(flush_ways[cycle / 10 % RTE_DIM(flush_ways)]);
			fault("%s-error", cycle % 20 == 0 ? "rx" : "tx");
			walk.faults++;
		}
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
		if (cycle == cycles / 5)
			early = memory_in_use();
	}
	late = memory_in_use();
	print_message("%" PRIu64 " frames offered, %" PRIu64
		      " received, %u stops and starts, %" PRIu64
		      " faults; bytes in use: %zu after a fifth, %zu at the end\n",
		      walk.offered, walk.received, cycles, walk.faults, early, late);
	assert_true(late <= early + 16384);
	end();
	free_full_pool(pool);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest walking[] = {
		TEST(frames_offered_equal_frames_delivered_plus_drops),
		TEST(a_soak_leaves_memory_flat),
	};

	return RUN_TESTS(walking);
}
