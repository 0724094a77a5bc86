/* SPDX-License-Identifier: BSD-3-Clause */

/* Pools that are many, in many pieces, still growing, or empty when a copy is needed. */

#include <stdlib.h>
#include <sys/mman.h>

#include <ethdev_driver.h>
#include <infiniband/verbs.h>

#include "queue/txq.h"
#include "rig.h"

#define PAGE 4096
#define PIECE_STRIDE ((size_t)8 * PAGE)
#define PIECE_SIZE (4 * PAGE - 1024)
#define PIECE_MBUFS 6
#define MAX_PIECES 300
/* Too long to be copied into a WQE, which would take no key. */
#define LONG 1000

static struct {
	uintptr_t address;
	unsigned int access;
} registrations[MAX_PIECES];
static unsigned int registration_count;

struct ibv_mr *__real_ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length,
				       uint64_t iova, unsigned int access);
struct ibv_mr *__wrap_ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length,
				       uint64_t iova, unsigned int access);

struct ibv_mr *
__wrap_ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
			unsigned int access)
{
	if (registration_count < RTE_DIM(registrations)) {
		registrations[registration_count].address = (uintptr_t)address;
		registrations[registration_count++].access = access;
	}
	return __real_ibv_reg_mr_iova2(pd, address, length, iova, access);
}

static char *
map_pieces(unsigned int count)
{
	char *area = mmap(NULL, count * PIECE_STRIDE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(area != MAP_FAILED);
	return area;
}

static struct rte_mempool *
empty_pool(unsigned int pieces)
{
	static unsigned int serial;
	struct rte_pktmbuf_pool_private private = {.mbuf_data_room_size = 2048};
	struct rte_mempool *made;
	char name[24];

	snprintf(name, sizeof(name), "pieces%u", serial++);
	made = rte_mempool_create_empty(name, pieces * PIECE_MBUFS, sizeof(struct rte_mbuf) + 2048,
					0, sizeof(private), SOCKET_ID_ANY,
					RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	assert_non_null(made);
	rte_pktmbuf_pool_init(made, &private);
	return made;
}

static void
init_if_new(struct rte_mempool *own, void *unused, void *mbuf, unsigned int index)
{
	if (((struct rte_mbuf *)mbuf)->pool != own)
		rte_pktmbuf_init(own, unused, mbuf, index);
}

static void
populate(struct rte_mempool *own, char *start, size_t size)
{
	assert_true(rte_mempool_populate_iova(own, start, RTE_BAD_IOVA, size, NULL, NULL) > 0);
	rte_mempool_obj_iter(own, init_if_new, NULL);
}

static void
forward(unsigned int rounds)
{
	for (uint32_t round = 0; round < rounds; round++) {
		const struct shape shape = {.id = round};
		struct rte_mbuf *packets[16];

		assert_int_equal(arrive(shape, 16), 16);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 16), 16);
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 16), 16);
		verbs_sim_step();
		expect_sent(shape, 16);
	}
}

static void
a_pool_may_be_populated_further_after_the_start(void **state __rte_unused)
{
	const unsigned int pieces = 80;

	EACH_PATH(path, rx) {
		char *area = map_pieces(pieces);
		struct rte_mempool *growing = empty_pool(pieces);

		populate(growing, area, 12 * PIECE_STRIDE);
		open_port(&(struct setup){.args = path->args, .pool = growing});
		forward(5);
		populate(growing, area + 20 * PIECE_STRIDE, 60 * PIECE_STRIDE);
		assert_int_equal(growing->populated_size, growing->size);
		forward(100);
		assert_int_equal(stats().ierrors + stats().oerrors, 0);
		close_port();
		free_full_pool(growing);
		munmap(area, pieces * PIECE_STRIDE);
	}
}

static bool
cpu_dislikes_relaxed_ordering(void)
{
#ifdef RTE_ARCH_X86
	return __builtin_cpu_is("haswell") || __builtin_cpu_is("broadwell");
#else
	return false;
#endif
}

static void
each_piece_of_a_pool_is_registered_and_looked_up_once(void **state __rte_unused)
{
	char *area = map_pieces(MAX_PIECES);
	struct rte_mempool *scattered = empty_pool(MAX_PIECES);

	for (unsigned int i = 0; i < MAX_PIECES; i++)
		populate(scattered, area + i * 7 % MAX_PIECES * PIECE_STRIDE, PIECE_SIZE);
	ok(probe(NULL));
	registration_count = 0;
	start_port(&(struct setup){.pool = scattered});

	/* In any other order, libibverbs takes time by the square of their number. */
	assert_int_equal(registration_count, MAX_PIECES);
	for (unsigned int i = 0; i < MAX_PIECES; i++) {
		assert_int_equal(registrations[i].address,
				 (uintptr_t)area + (MAX_PIECES - 1 - i) * PIECE_STRIDE);
		assert_int_equal((registrations[i].access & IBV_ACCESS_RELAXED_ORDERING) == 0,
				 cpu_dislikes_relaxed_ordering());
	}

	/* Three times through the pool. */
	forward(3 * MAX_PIECES * PIECE_MBUFS / 16);
	assert_int_equal(xstat("rx_key_misses"), MAX_PIECES);
	assert_int_equal(xstat("tx_key_misses"), MAX_PIECES);
	close_port();
	free_full_pool(scattered);
	munmap(area, MAX_PIECES * PIECE_STRIDE);
}

/* The other pool lies in the gaps, so it must not come to depend on the first one's MR. */
static void
pieces_on_neighbouring_pages_share_a_key_that_serves_them_alone(void **state __rte_unused)
{
	const unsigned int pieces = 20;
	const size_t one_mbuf = 2560;
	char *area = map_pieces(pieces);
	struct rte_mempool *first = empty_pool(pieces);
	struct rte_mempool *between = empty_pool(1);

	for (unsigned int i = 0; i < pieces; i++)
		populate(first, area + i * 4 * PAGE, 4 * PAGE - one_mbuf);
	populate(between, area + 4 * PAGE - one_mbuf, one_mbuf);
	ok(probe(NULL));
	registration_count = 0;
	start_port(&(struct setup){.pool = first});
	assert_int_equal(registration_count, 1);
	forward(20);
	assert_int_equal(xstat("rx_key_misses"), 0);

	ok(rte_eth_dev_rx_queue_stop(port, 0));
	clean_up(0);
	set("hold=tx");
	send_packet(packet_of(between, &(struct shape){0}));
	assert_int_equal(registration_count, 2);
	rte_mempool_free(first);
	set("hold=none");
	assert_int_equal(clean_up(0), 1);
	expect_sent((struct shape){0}, 1);
	close_port();
	rte_mempool_free(between);
	munmap(area, pieces * PIECE_STRIDE);
}

static void
many_pools_in_turn_miss_once_each_and_share_wqes(void **state __rte_unused)
{
	struct rte_mempool *pools[20];
	char *area = map_pieces(RTE_DIM(pools));

	open_port(&(struct setup){0});
	for (size_t i = 0; i < RTE_DIM(pools); i++) {
		pools[i] = empty_pool(1);
		populate(pools[i], area + i * PIECE_STRIDE, PIECE_SIZE);
	}
	for (int round = 0; round < 10; round++) {
		const uint64_t wqes = counter("tx-wqes");
		struct rte_mbuf *packets[RTE_DIM(pools)];

		for (uint32_t i = 0; i < RTE_DIM(pools); i++)
			packets[i] = packet_of(pools[i], &(struct shape){.id = i});
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, RTE_DIM(pools)),
				 RTE_DIM(pools));
		verbs_sim_step();
		if (round != 0 && is_direct() && is_ethernet())
			assert_int_equal(counter("tx-wqes"), wqes + 1);
		expect_sent((struct shape){0}, RTE_DIM(pools));
		clean_up(0);
	}
	assert_int_equal(xstat("tx_key_misses"), RTE_DIM(pools));
	close_port();
	for (size_t i = 0; i < RTE_DIM(pools); i++)
		free_full_pool(pools[i]);
	munmap(area, RTE_DIM(pools) * PIECE_STRIDE);
}

static void
a_stray_packet_of_another_pool_does_not_keep_the_first_lkey(void **state __rte_unused)
{
	char *area = map_pieces(1);
	struct rte_mempool *other = empty_pool(1);
	const struct verbs_txq *txq;

	populate(other, area, PIECE_SIZE);
	open_port(&(struct setup){0});
	txq = rte_eth_devices[port].data->tx_queues[0];
	assert_int_equal(send_frames(0, (struct shape){0}, 8), 8);
	send_packet(packet_of(other, &(struct shape){0}));
	assert_true(verbs_mr_range_covers(&txq->lkeys.ranges[0], (uintptr_t)area, 1));
	assert_int_equal(send_frames(0, (struct shape){0}, 8), 8);
	/* Direct UD has no loop that tries the first alone. */
	if (is_ethernet() || !is_direct())
		assert_false(verbs_mr_range_covers(&txq->lkeys.ranges[0], (uintptr_t)area, 1));
	assert_int_equal(xstat("tx_key_misses"), 2);
	close_port();
	free_full_pool(other);
	munmap(area, PIECE_STRIDE);
}

/* Pools, mappings and the heap may overlap in any way. */
static void
a_queue_finds_every_range_that_it_has_learnt(void **state __rte_unused)
{
	for (int life = 0; life < 50; life++) {
		struct verbs_mr_range learnt[200] = {0};
		struct verbs_lkeys lkeys = {0};
		unsigned int count = 0;

		while (count < RTE_DIM(learnt)) {
			const uintptr_t address = 100 + random_below(20000);
			const size_t length = 1 + random_below(20);
			const struct verbs_mr_range *found =
				verbs_lkeys_find(&lkeys, address, length);
			bool known = false;

			for (unsigned int i = 0; i < count; i++)
				known |= verbs_mr_range_covers(&learnt[i], address, length);
			assert_int_equal(found != NULL, known);
			if (found != NULL) {
				assert_true(verbs_mr_range_covers(&learnt[found->lkey], address,
								  length));
				continue;
			}
			learnt[count] = (struct verbs_mr_range){
				.start = address - random_below(1 + random_below(100)),
				.end = address + length + random_below(1 + random_below(100)),
				.lkey = count,
			};
			verbs_lkeys_add(&lkeys, &learnt[count++]);
		}
		verbs_lkeys_free(&lkeys);
	}
}

static void
keep_buffer(void *address __rte_unused, void *argument __rte_unused)
{
}

static struct rte_mbuf *
packet_at(void *buffer, uint32_t id)
{
	static struct rte_mbuf_ext_shared_info infos[8];
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	infos[id] = (struct rte_mbuf_ext_shared_info){.free_cb = keep_buffer, .refcnt = 1};
	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, LONG, &infos[id]);
	frame_build(&(struct shape){.id = id, .length = LONG},
		    (uint8_t *)rte_pktmbuf_append(packet, LONG));
	return packet;
}

static void
a_packet_whose_copy_finds_the_pool_empty_waits(void **state __rte_unused)
{
	char *area = map_pieces(1);

	ok(rte_extmem_register(area, PIECE_STRIDE, NULL, 0, PAGE));
	EACH_PATH(path, tx) {
		struct rte_mbuf *packets[3];
		uint16_t taken;

		open_path(path, (struct setup){0});
		log_clear();
		packets[0] = packet_of(pool, &(struct shape){.id = 0, .length = LONG});
		packets[1] = packet_at(area, 1);
		packets[2] = packet_at(area + LONG, 2);
		drain_pool(0);
		taken = rte_eth_tx_burst(port, 0, packets, 3);
		assert_int_equal(taken, 1);
		assert_int_equal(xstat("tx_copy_waits"), 1);
		assert_int_equal(logged("its pool or DPDK's heap is empty"), 1);

		/* The one mbuf that can come back is the first packet's, which the queue holds. */
		verbs_sim_step();
		assert_int_equal(rte_eth_tx_burst(port, 0, &packets[1], 2), 2);
		verbs_sim_step();
		expect_sent((struct shape){.length = LONG}, 3);
		assert_int_equal(stats().oerrors, 0);
		assert_int_equal(xstat("tx_copied"), 2);
		refill_pool();
		close_port();
	}
	ok(rte_extmem_unregister(area, PIECE_STRIDE));
	munmap(area, PIECE_STRIDE);
}

static void
a_pinned_mbuf_is_copied_along_with_what_it_is_chained_to(void **state __rte_unused)
{
	char *area = map_pieces(2);
	const struct rte_pktmbuf_extmem memory = {area, RTE_BAD_IOVA, PIECE_STRIDE, 2048};
	struct rte_mempool *pinned =
		rte_pktmbuf_pool_create_extbuf("pinned", 7, 0, 0, 2048, SOCKET_ID_ANY, &memory, 1);
	struct rte_mbuf *head = packet_of(pinned, &(struct shape){.length = LONG});
	struct rte_mbuf *tail = packet_at(area + PIECE_STRIDE, 0);

	ok(rte_extmem_register(area + PIECE_STRIDE, PIECE_STRIDE, NULL, 0, PAGE));
	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	ok(rte_pktmbuf_trim(head, LONG - 32));
	assert_non_null(rte_pktmbuf_adj(tail, 32));
	ok(rte_pktmbuf_chain(head, tail));
	send_packet(head);
	expect_sent((struct shape){.length = LONG}, 1);
	assert_int_equal(xstat("tx_copied"), 1);
	close_port();
	free_full_pool(pinned);
	ok(rte_extmem_unregister(area + PIECE_STRIDE, PIECE_STRIDE));
	munmap(area, 2 * PIECE_STRIDE);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest many_regions[] = {
		TEST(a_pool_may_be_populated_further_after_the_start),
		TEST(each_piece_of_a_pool_is_registered_and_looked_up_once),
		TEST(pieces_on_neighbouring_pages_share_a_key_that_serves_them_alone),
		TEST(many_pools_in_turn_miss_once_each_and_share_wqes),
		TEST(a_stray_packet_of_another_pool_does_not_keep_the_first_lkey),
		TEST(a_queue_finds_every_range_that_it_has_learnt),
		TEST(a_packet_whose_copy_finds_the_pool_empty_waits),
		TEST(a_pinned_mbuf_is_copied_along_with_what_it_is_chained_to),
	};

	return RUN_TESTS(many_regions);
}
