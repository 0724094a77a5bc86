/* SPDX-License-Identifier: BSD-3-Clause */

/* ASan cannot see into a mempool, and a leak can hide a double free. These pools can. */

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_malloc.h>
#include <rte_mbuf.h>

#include "rig.h"

#define MAX_POOLS 32

struct tracker {
	pthread_mutex_t lock;
	unsigned int count;
	bool armed; /* false while the pool is being populated */
	void *stack[];
};

/* In each mbuf's private area. */
struct watch {
	uint64_t free;
};

static struct rte_mempool *pools[MAX_POOLS];
static unsigned int pool_count;
static unsigned int freed_twice;
static unsigned int freed_while_posted;

static struct rte_mbuf **withheld;
static unsigned int withheld_count;

static int
tracker_alloc(struct rte_mempool *mempool)
{
	struct tracker *tracker = calloc(1, sizeof(*tracker) + mempool->size * sizeof(void *));

	pthread_mutex_init(&tracker->lock, NULL);
	mempool->pool_data = tracker;
	return 0;
}

static void
tracker_free(struct rte_mempool *mempool)
{
	free(mempool->pool_data);
}

static struct watch *
watch_of(void *mbuf)
{
	return RTE_PTR_ADD(mbuf, sizeof(struct rte_mbuf));
}

static void
soil(struct rte_mbuf *mbuf)
{
	mbuf->ol_flags = ~(RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL);
	mbuf->packet_type = UINT32_MAX;
	mbuf->data_off = 3;
	mbuf->data_len = 0xdead;
	mbuf->pkt_len = 0xdeadbeef;
	mbuf->port = 0xbad;
	mbuf->vlan_tci = 0xbad;
	mbuf->hash.fdir.hi = 0xbad;
	mbuf->hash.rss = 0xbad;
}

static int
tracker_put(struct rte_mempool *mempool, void *const *objects, unsigned int count)
{
	struct tracker *tracker = mempool->pool_data;

	pthread_mutex_lock(&tracker->lock);
	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = objects[i];

		if (tracker->armed && (watch_of(mbuf)->free || mbuf->pool != mempool)) {
			__atomic_fetch_add(&freed_twice, 1, __ATOMIC_RELAXED);
			continue;
		}
		if (tracker->armed && verbs_sim_addresses(mbuf->buf_addr, mbuf->buf_len))
			__atomic_fetch_add(&freed_while_posted, 1, __ATOMIC_RELAXED);
		watch_of(mbuf)->free = true;
		tracker->stack[tracker->count++] = mbuf;
	}
	pthread_mutex_unlock(&tracker->lock);
	return 0;
}

static int
tracker_get(struct rte_mempool *mempool, void **objects, unsigned int count)
{
	struct tracker *tracker = mempool->pool_data;
	bool enough;

	pthread_mutex_lock(&tracker->lock);
	enough = tracker->count >= count;
	for (unsigned int i = 0; enough && i < count; i++) {
		objects[i] = tracker->stack[--tracker->count];
		watch_of(objects[i])->free = false;
		soil(objects[i]);
	}
	pthread_mutex_unlock(&tracker->lock);
	return enough ? 0 : -ENOBUFS;
}

static unsigned int
tracker_count(const struct rte_mempool *mempool)
{
	const struct tracker *tracker = mempool->pool_data;

	return tracker->count;
}

static const struct rte_mempool_ops tracker_ops = {
	.name = "tracked",
	.alloc = tracker_alloc,
	.free = tracker_free,
	.enqueue = tracker_put,
	.dequeue = tracker_get,
	.get_count = tracker_count,
};

RTE_MEMPOOL_REGISTER_OPS(tracker_ops)

struct rte_mempool *
tracked_pool(unsigned int size, uint16_t data_room, unsigned int cache)
{
	struct rte_mempool *made;
	char name[16];

	assert_true(pool_count < MAX_POOLS);
	snprintf(name, sizeof(name), "pool%u", pool_count);
	made = rte_pktmbuf_pool_create_by_ops(name, size, cache, sizeof(struct watch),
					      data_room + RTE_PKTMBUF_HEADROOM, SOCKET_ID_ANY,
					      tracker_ops.name);
	assert_non_null(made);
	((struct tracker *)made->pool_data)->armed = true;
	pools[pool_count++] = made;
	return made;
}

struct rte_mempool *
pool_in_pieces(char *area, unsigned int pieces, size_t stride, unsigned int mbufs_in_each)
{
	struct rte_pktmbuf_pool_private private = {.mbuf_data_room_size =
							   RTE_MBUF_DEFAULT_BUF_SIZE};
	struct rte_mempool *made = rte_mempool_create_empty(
		"pieces", pieces * mbufs_in_each,
		sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE, 0, sizeof(private),
		SOCKET_ID_ANY, RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	size_t size;

	assert_non_null(made);
	size = (size_t)mbufs_in_each * (made->header_size + made->elt_size + made->trailer_size);
	assert_true(size <= stride);
	rte_pktmbuf_pool_init(made, &private);
	for (unsigned int i = 0; i < pieces; i++)
		assert_int_equal(rte_mempool_populate_iova(made, area + i * stride, RTE_BAD_IOVA,
							   size, NULL, NULL),
				 mbufs_in_each);
	rte_mempool_obj_iter(made, rte_pktmbuf_init, NULL);
	return made;
}

char *
anonymous_memory(size_t size)
{
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(area != MAP_FAILED);
	return area;
}

void
assert_pools_full(void)
{
	for (unsigned int i = 0; i < pool_count; i++) {
		struct rte_mempool_cache *cache =
			rte_mempool_default_cache(pools[i], rte_lcore_id());

		if (cache != NULL)
			rte_mempool_cache_flush(cache, pools[i]);
	}
	assert_int_equal(freed_twice, 0);
	assert_int_equal(freed_while_posted, 0);
	for (unsigned int i = 0; i < pool_count; i++)
		assert_int_equal(tracker_count(pools[i]), pools[i]->size);
}

void
assert_queues_hold_nothing(void)
{
	if (combination->queues.shared)
		assert_int_equal(freed_twice + freed_while_posted, 0);
	else
		assert_pools_full();
}

void
free_pools(void)
{
	while (pool_count != 0)
		rte_mempool_free(pools[--pool_count]);
	freed_twice = 0;
	freed_while_posted = 0;
	withheld_count = 0;
}

void
free_full_pool(struct rte_mempool *own)
{
	assert_true(rte_mempool_full(own));
	rte_mempool_free(own);
}

void
drain_pool(unsigned int leave)
{
	withheld = realloc(withheld, pool->size * sizeof(*withheld));
	while (rte_mempool_avail_count(pool) > leave)
		withheld[withheld_count++] = rte_pktmbuf_alloc(pool);
}

void
refill_pool(void)
{
	while (withheld_count != 0)
		rte_pktmbuf_free(withheld[--withheld_count]);
}

/*
 * ASan asks for this. Once a card is removed, libmlx5 cannot be made to free its handles of DevX
 * objects. Objects that the driver forgets still show in the simulator's count.
 */
const char *leaks_of_others(void) __asm__("__lsan_default_suppressions");

const char *
leaks_of_others(void)
{
	return "leak:libmlx5.so";
}

struct rte_malloc_socket_stats
heap_stats(void)
{
	struct rte_malloc_socket_stats heap;

	ok(rte_malloc_get_socket_stats(0, &heap));
	return heap;
}

/* The least of several readings, since other threads hold memory for a moment now and then. */
size_t
memory_in_use(void)
{
	size_t least = SIZE_MAX;

	for (int i = 0; i < 10; i++) {
		size_t now = heap_stats().heap_allocsz_bytes + mallinfo2().uordblks;

		least = RTE_MIN(least, now);
		usleep(3000);
	}
	return least;
}
