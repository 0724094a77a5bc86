/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>
#include <sys/resource.h>

#include <rte_eal_memconfig.h>
#include <rte_errno.h>

#include "device/destroy.h"
#include "device/log.h"
#include "device/mp.h"
#include "device/mr.h"

#define WATCHER_NAME "net_verbs"

struct verbs_mr_entry {
	LIST_ENTRY(verbs_mr_entry) entry;
	struct verbs_mr_range range;
	struct ibv_mr *mr; /* NULL in a secondary process */
	const void *owner; /* NULL unless it is a mapping, which outlives any pool within it */
	bool kept;	   /* until close, since WQEs may use a part that could not be noted */
};

/* Which entries lose the memory that is going. */
struct victims {
	bool unowned;
	bool of_any_owner;
	const void *of_owner;
};

static struct verbs_mr_entry *
copy_entry(const struct verbs_mr_entry *model)
{
	struct verbs_mr_entry *entry = calloc(1, sizeof(*entry));

	if (entry != NULL)
		*entry = *model;
	return entry;
}

static bool
mr_is_in_use(const struct verbs_mr_cache *cache, const struct ibv_mr *mr)
{
	const struct verbs_mr_entry *entry;

	LIST_FOREACH(entry, &cache->entries, entry) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses LIST_REMOVE's new head */
		if (entry->mr == mr)
			return true;
	}
	return false;
}

static void
remove_entry(struct verbs_mr_cache *cache, struct verbs_mr_entry *entry)
{
	LIST_REMOVE(entry, entry);
	if (!mr_is_in_use(cache, entry->mr))
		verbs_destroy_mr(&entry->mr);
	free(entry);
}

static void
remove_all_entries(struct verbs_mr_cache *cache)
{
	struct verbs_mr_entry *entry = LIST_FIRST(&cache->entries);

	while (entry != NULL) {
		struct verbs_mr_entry *next = LIST_NEXT(entry, entry);

		remove_entry(cache, entry);
		entry = next;
	}
}

/* Takes the bytes from `start` up to `end` out of an entry that has some of them. */
static void
cut_entry(struct verbs_mr_entry *entry, uintptr_t start, uintptr_t end)
{
	struct verbs_mr_entry *above;

	if (entry->range.start >= start) {
		entry->range.start = RTE_MIN(end, entry->range.end);
		return;
	}
	if (end < entry->range.end) {
		above = copy_entry(entry);
		if (above != NULL) {
			above->range.start = end;
			LIST_INSERT_AFTER(entry, above, entry);
		} else {
			entry->kept = true;
		}
	}
	entry->range.end = start;
}

static bool
is_victim(const struct verbs_mr_entry *entry, const struct victims *victims)
{
	if (entry->owner == NULL)
		return victims->unowned;
	return victims->of_any_owner || entry->owner == victims->of_owner;
}

static void
forget(struct verbs_mr_cache *cache, uintptr_t start, uintptr_t end, const struct victims *victims)
{
	struct verbs_mr_entry *entry;
	struct verbs_mr_entry *next;

	pthread_mutex_lock(&cache->lock);
	for (entry = LIST_FIRST(&cache->entries); entry != NULL; entry = next) {
		next = LIST_NEXT(entry, entry);
		if (start >= entry->range.end || entry->range.start >= end ||
		    !is_victim(entry, victims))
			continue;
		rte_atomic_fetch_add_explicit(cache->generation, 1, rte_memory_order_release);
		cut_entry(entry, start, end);
		if (entry->range.start == entry->range.end && !entry->kept)
			remove_entry(cache, entry);
	}
	pthread_mutex_unlock(&cache->lock);
}

void
verbs_mr_unmap(struct verbs_mr_cache *cache, const void *owner, bool alone, void *address,
	       size_t length)
{
	const struct victims victims = {.unowned = alone, .of_owner = owner};

	forget(cache, (uintptr_t)address, (uintptr_t)address + length, &victims);
}

void
verbs_mr_unmap_all(struct verbs_mr_cache *cache, const void *owner)
{
	const struct victims victims = {.of_owner = owner};

	forget(cache, 0, UINTPTR_MAX, &victims);
}

static void
on_pages(enum rte_mem_event event, const void *address, size_t length, void *cache)
{
	static const struct victims all = {.unowned = true, .of_any_owner = true};

	if (event == RTE_MEM_EVENT_FREE)
		forget(cache, (uintptr_t)address, (uintptr_t)address + length, &all);
}

static void
on_pool(enum rte_mempool_event event, struct rte_mempool *pool, void *cache)
{
	static const struct victims unowned = {.unowned = true};
	struct verbs_pool_walk walk;

	if (event != RTE_MEMPOOL_EVENT_DESTROY)
		return;
	verbs_pool_walk_begin(&walk, pool);
	while (verbs_pool_walk_next(&walk))
		forget(cache, walk.range.start, walk.range.end, &unowned);
}

void
verbs_mr_cache_init(struct verbs_mr_cache *cache, RTE_ATOMIC(uint32_t) *generation)
{
	cache->generation = generation;
	pthread_mutex_init(&cache->lock, NULL);
	LIST_INIT(&cache->entries);
}

int
verbs_mr_cache_open(struct verbs_mr_cache *cache, struct ibv_pd *pd, const char *port_name)
{
	cache->pd = pd;
	cache->device_name = ibv_get_device_name(pd->context->device);
	if (rte_mempool_event_callback_register(on_pool, cache) != 0)
		return verbs_cannot(VERBS_LOG_MEMORY, port_name, "watch mempools", rte_errno);
	cache->watching = true;

	/* ENOTSUP means legacy memory or --no-huge, where pages are never given back. */
	if (rte_mem_event_callback_register(WATCHER_NAME, on_pages, cache) != 0 &&
	    rte_errno != ENOTSUP)
		return verbs_cannot(VERBS_LOG_MEMORY, port_name, "watch DPDK's memory", rte_errno);
	return 0;
}

void
verbs_mr_cache_close(struct verbs_mr_cache *cache)
{
	if (cache->watching) {
		rte_mem_event_callback_unregister(WATCHER_NAME, cache);
		rte_mempool_event_callback_unregister(on_pool, cache);
	}
	remove_all_entries(cache);
	pthread_mutex_destroy(&cache->lock);
}

/*
 * Relaxed ordering lets PCIe reorder a card's writes to buffers; a CQE still comes after them.
 * Kernels and devices without it ignore the flag. Haswell and Broadwell are slower with it.
 */
static unsigned int
access_flags(void)
{
#ifdef RTE_ARCH_X86
	if (__builtin_cpu_is("haswell") || __builtin_cpu_is("broadwell"))
		return IBV_ACCESS_LOCAL_WRITE;
#endif
	return IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING;
}

/* Gives each of the ranges an entry, with no MR yet. They come first in the list. */
static int
add_entries(struct verbs_mr_cache *cache, const void *owner, const struct verbs_mr_range *ranges,
	    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct verbs_mr_entry model = {.range = ranges[i], .owner = owner};
		struct verbs_mr_entry *entry = copy_entry(&model);

		if (entry == NULL)
			return -ENOMEM;
		LIST_INSERT_HEAD(&cache->entries, entry, entry);
	}
	return 0;
}

/*
 * Registers one MR from the first of the ranges to the last, and fills in their lkey. What lies
 * between them gets no entry, so nothing comes to depend on an MR that may go with its neighbours.
 */
static int
register_ranges(struct verbs_mr_cache *cache, const void *owner, struct verbs_mr_range *ranges,
		size_t count)
{
	const struct verbs_mr_entry *older = LIST_FIRST(&cache->entries);
	const size_t length = ranges[count - 1].end - ranges[0].start;
	void *start = (void *)ranges[0].start;
	struct verbs_mr_entry *entry;
	struct verbs_mr_entry *next;
	struct ibv_mr *mr = NULL;
	int ret = add_entries(cache, owner, ranges, count);

	if (ret == 0) {
		mr = ibv_reg_mr(cache->pd, start, length, access_flags());
		if (mr == NULL)
			ret = verbs_errno();
	}
	if (mr == NULL) {
		for (entry = LIST_FIRST(&cache->entries); entry != older; entry = next) {
			next = LIST_NEXT(entry, entry);
			remove_entry(cache, entry);
		}
		return ret;
	}

	for (entry = LIST_FIRST(&cache->entries); entry != older; entry = LIST_NEXT(entry, entry)) {
		entry->mr = mr;
		entry->range.lkey = mr->lkey;
		ranges[--count].lkey = mr->lkey;
	}
	verbs_log(VERBS_LOG_MEMORY, RTE_LOG_DEBUG, cache->device_name,
		  "registered %zu bytes at %p as key 0x%x", length, start, mr->lkey);
	return 0;
}

static bool
is_usable_by(const struct verbs_mr_entry *entry, const void *owner)
{
	return entry->owner == NULL || entry->owner == owner;
}

/* Replaces the range by a registered one that covers it, if there is one. */
static bool
find_range(const struct verbs_mr_cache *cache, const void *owner, struct verbs_mr_range *range)
{
	const struct verbs_mr_entry *entry;

	LIST_FOREACH(entry, &cache->entries, entry) {
		if (!is_usable_by(entry, owner))
			continue;
		if (verbs_mr_range_covers(&entry->range, range->start, range->end - range->start)) {
			*range = entry->range;
			return true;
		}
	}
	return false;
}

static bool
widen_in_pool(const struct rte_mempool *pool, struct verbs_mr_range *range)
{
	struct verbs_pool_walk walk;

	verbs_pool_walk_begin(&walk, pool);
	while (verbs_pool_walk_next(&walk)) {
		if (verbs_mr_range_covers(&walk.range, range->start, range->end - range->start)) {
			*range = walk.range;
			return true;
		}
	}
	return false;
}

/* Stops at what is registered already, or a heap that grows would be pinned again at each step. */
static int
widen_in_heap(const struct verbs_mr_cache *cache, const void *owner, struct verbs_mr_range *range)
{
	const struct verbs_mr_range needed = *range;
	const struct verbs_mr_entry *entry;
	int ret = verbs_mr_range_widen_in_heap(range);

	if (ret != 0)
		return ret;
	LIST_FOREACH(entry, &cache->entries, entry) {
		const uintptr_t end_below = RTE_MIN(entry->range.end, needed.start);
		const uintptr_t start_above = RTE_MAX(entry->range.start, needed.end);

		if (!is_usable_by(entry, owner))
			continue;
		if (entry->range.start < needed.start)
			range->start = RTE_MAX(range->start, end_below);
		if (entry->range.end > needed.end)
			range->end = RTE_MIN(range->end, start_above);
	}
	return 0;
}

static int
find_or_register(struct verbs_mr_cache *cache, const void *owner, const struct rte_mempool *pool,
		 struct verbs_mr_range *range)
{
	if (find_range(cache, owner, range))
		return 0;
	if (pool == NULL || !widen_in_pool(pool, range)) {
		int ret = widen_in_heap(cache, owner, range);

		if (ret != 0)
			return ret;
	}
	return register_ranges(cache, NULL, range, 1);
}

int
verbs_mr_lookup(struct verbs_mr_cache *cache, const void *owner, const struct rte_mempool *pool,
		struct verbs_mr_range *range)
{
	int ret;

	rte_mcfg_mem_read_lock();
	pthread_mutex_lock(&cache->lock);
	ret = find_or_register(cache, owner, pool, range);
	pthread_mutex_unlock(&cache->lock);
	rte_mcfg_mem_read_unlock();
	return ret;
}

static int
find_or_ask(struct verbs_mr_cache *cache, uint16_t port_id, const struct rte_mempool *pool,
	    struct verbs_mr_range *range)
{
	struct verbs_mp_request request = {
		.topic = VERBS_MP_LOOKUP_MR,
		.port_id = port_id,
		.pool = pool,
		.range = *range,
	};
	struct verbs_mr_entry *entry;
	int ret;

	if (find_range(cache, NULL, range))
		return 0;
	/* Memory that DPDK does not share means something else at this address in the primary. */
	if (rte_mem_virt2memseg_list((const void *)range->start) == NULL)
		return -EFAULT;
	ret = verbs_mp_ask(&request);
	if (ret != 0)
		return ret;
	*range = request.range;

	/* Without memory to note the answer, the next miss asks again. */
	entry = calloc(1, sizeof(*entry));
	if (entry != NULL) {
		entry->range = *range;
		LIST_INSERT_HEAD(&cache->entries, entry, entry);
	}
	return 0;
}

int
verbs_mr_lookup_in_primary(struct verbs_mr_cache *cache, uint16_t port_id,
			   const struct rte_mempool *pool, struct verbs_mr_range *range)
{
	uint32_t generation = rte_atomic_load_explicit(cache->generation, rte_memory_order_acquire);
	int ret;

	pthread_mutex_lock(&cache->lock);
	if (cache->answers_generation != generation) {
		remove_all_entries(cache);
		cache->answers_generation = generation;
	}
	ret = find_or_ask(cache, port_id, pool, range);
	pthread_mutex_unlock(&cache->lock);
	return ret;
}

void
verbs_mr_log_refusal(const char *port_name, const char *what, size_t size, int error)
{
	struct rlimit limit;

	if (error == -ENOMEM && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		verbs_error(VERBS_LOG_MEMORY, port_name,
			    "cannot lock the %zu KiB of %s, under a memlock limit of %zu KiB; "
			    "raise it with `ulimit -l unlimited`, or grant CAP_IPC_LOCK",
			    size / 1024, what, (size_t)limit.rlim_cur / 1024);
	else
		verbs_error(VERBS_LOG_MEMORY, port_name,
			    "cannot register the %zu KiB of %s (%s): %s", size / 1024, what,
			    strerror(-error), verbs_explain(error));
}

static size_t
size_of_buffers(const struct rte_mempool *pool)
{
	struct verbs_pool_walk walk;
	size_t size = 0;

	verbs_pool_walk_begin(&walk, pool);
	while (verbs_pool_walk_next(&walk))
		size += walk.range.end - walk.range.start;
	return size;
}

/* Fills in the piece's lkey, if it has one. */
static bool
is_registered(const struct verbs_mr_cache *cache, const void *owner, struct verbs_mr_range *piece)
{
	struct verbs_mr_range found = *piece;

	if (!find_range(cache, owner, &found))
		return false;
	piece->lkey = found.lkey;
	return true;
}

/*
 * Pieces with no whole page between them share an MR, which pins nothing more. The order is from
 * the top down: if libibverbs guards against fork(), as it does once net_mlx5 is loaded, each
 * registration splits a mapping, and reads /proc/self/smaps up to its own address.
 */
static int
register_pieces(struct verbs_mr_cache *cache, const void *owner, struct verbs_mr_range *pieces,
		size_t count)
{
	while (count != 0) {
		size_t first = count - 1;

		if (!is_registered(cache, owner, &pieces[first])) {
			int ret;

			while (first != 0 &&
			       verbs_mr_ranges_adjoin(&pieces[first - 1], &pieces[first]))
				first--;
			ret = register_ranges(cache, NULL, &pieces[first], count - first);
			if (ret != 0)
				return ret;
		}
		count = first;
	}
	return 0;
}

static void
find_whole(const struct verbs_mr_range *pieces, size_t count, struct verbs_mr_range *whole)
{
	for (size_t i = 0; i < count; i++) {
		if (pieces[i].lkey != pieces[0].lkey)
			return;
	}
	if (count != 0) {
		*whole = pieces[0];
		whole->end = pieces[count - 1].end;
	}
}

static int
register_pool(struct verbs_mr_cache *cache, const void *owner, const struct rte_mempool *pool,
	      struct verbs_mr_range *whole)
{
	size_t count;
	struct verbs_mr_range *pieces = verbs_pool_pieces(pool, &count);
	int ret;

	if (pieces == NULL)
		return -ENOMEM;
	ret = register_pieces(cache, owner, pieces, count);
	if (ret == 0)
		find_whole(pieces, count, whole);
	free(pieces);
	return ret;
}

int
verbs_mr_add_pool(struct verbs_mr_cache *cache, const void *owner, const char *port_name,
		  const struct rte_mempool *pool, struct verbs_mr_range *whole)
{
	int ret;

	memset(whole, 0, sizeof(*whole));
	pthread_mutex_lock(&cache->lock);
	ret = register_pool(cache, owner, pool, whole);
	pthread_mutex_unlock(&cache->lock);
	if (ret != 0)
		verbs_mr_log_refusal(port_name, pool->name, size_of_buffers(pool), ret);
	return ret;
}

int
verbs_mr_map(struct verbs_mr_cache *cache, const void *owner, const char *port_name, void *address,
	     size_t length)
{
	struct verbs_mr_range range = {
		.start = (uintptr_t)address,
		.end = (uintptr_t)address + length,
	};
	int ret;

	pthread_mutex_lock(&cache->lock);
	ret = register_ranges(cache, owner, &range, 1);
	pthread_mutex_unlock(&cache->lock);
	if (ret != 0)
		verbs_mr_log_refusal(port_name, "a DMA mapping", length, ret);
	return ret;
}
