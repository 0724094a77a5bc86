/* SPDX-License-Identifier: BSD-3-Clause */

/* How sent mbufs go back to a pool that has a cache, after many have completed at once. */

#include "rig.h"

#define CACHE 64
#define RING 1024
#define BACKLOG 400

static struct rte_mempool *cached;

static struct rte_mempool_cache *
cache(void)
{
	return rte_mempool_default_cache(cached, rte_lcore_id());
}

static unsigned int
in_shared_ring(void)
{
	return rte_mempool_avail_count(cached) - cache()->len;
}

/* Leaves the queue with this many packets that have completed, and the cache empty. */
static void
build_backlog(const struct path *path, uint16_t count)
{
	struct rte_mbuf *packets[RING];

	cached = tracked_pool(RING - 1, 2048, CACHE);
	open_path(path, (struct setup){.descriptors = RING});
	for (unsigned int i = 0; i < count; i++)
		packets[i] = packet_of(cached, &(struct shape){.length = 600});
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, count), count);
	verbs_sim_step();
	rte_mempool_cache_flush(cache(), cached);
}

static void
burst_of_nothing(void)
{
	struct rte_mbuf *none = NULL;

	assert_int_equal(rte_eth_tx_burst(port, 0, &none, 0), 0);
}

static void
a_backlog_feeds_the_cache_while_something_draws_on_it(void **state __rte_unused)
{
	struct rte_mbuf *drawn[BACKLOG];
	unsigned int count = 0;

	build_backlog(&tx_paths[0], BACKLOG);
	while (count + CACHE <= BACKLOG) {
		const unsigned int in_ring = in_shared_ring();

		burst_of_nothing();
		ok(rte_pktmbuf_alloc_bulk(cached, &drawn[count], CACHE));
		count += CACHE;
		assert_int_equal(in_shared_ring(), in_ring);
	}
	rte_pktmbuf_free_bulk(drawn, count);
}

static void
otherwise_two_bursts_free_it_all(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		build_backlog(path, BACKLOG);
		burst_of_nothing();
		assert_int_equal(cache()->len, cache()->flushthresh);
		burst_of_nothing();
		assert_true(rte_mempool_full(cached));
		close_port();
	}
}

static void
so_does_one_cleanup(void **state __rte_unused)
{
	build_backlog(&tx_paths[0], BACKLOG);
	assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), BACKLOG);
	assert_true(rte_mempool_full(cached));
}

static void
a_backlog_never_costs_a_burst_its_room(void **state __rte_unused)
{
	build_backlog(&tx_paths[0], BACKLOG);
	assert_int_equal(send_frames(0, (struct shape){0}, 900), 900);
}

static void
nor_is_more_than_half_a_ring_of_it_kept(void **state __rte_unused)
{
	build_backlog(&tx_paths[0], 700);
	burst_of_nothing();
	assert_true(rte_mempool_full(cached));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest freeing[] = {
		TEST(a_backlog_feeds_the_cache_while_something_draws_on_it),
		TEST(otherwise_two_bursts_free_it_all),
		TEST(so_does_one_cleanup),
		TEST(a_backlog_never_costs_a_burst_its_room),
		TEST(nor_is_more_than_half_a_ring_of_it_kept),
	};

	return RUN_TESTS(freeing);
}
