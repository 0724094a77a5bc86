/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A span is a stretch of live memory with a key. When part of it is freed the span is cut, and
 * the rest keeps its key, which posted WQEs may be using. A region is deregistered with its last
 * span. So memory that is freed and mapped again at the same address never meets an old key.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <rte_eal_memconfig.h>
#include <rte_errno.h>
#include <rte_memory.h>

#include "verbs_extent.h"
#include "verbs_log.h"
#include "verbs_port.h"
#include "verbs_secondary.h"

#define WATCHER_NAME "net_verbs"

struct verbs_region {
	LIST_ENTRY(verbs_region) link;
	struct ibv_mr *mr;
	unsigned int spans;
};

struct verbs_span {
	LIST_ENTRY(verbs_span) link;
	struct verbs_key key;
	struct verbs_region *region; /* NULL in a secondary process */
	bool mapped;		     /* by rte_dev_dma_map(); outlives any pool within it */
};

static struct verbs_span *
add_span(struct verbs_memory *memory, const struct verbs_key *key, struct verbs_region *region,
	 bool mapped)
{
	struct verbs_span *span = calloc(1, sizeof(*span));

	if (span == NULL)
		return NULL;
	span->key = *key;
	span->region = region;
	span->mapped = mapped;
	if (region != NULL)
		region->spans++;
	LIST_INSERT_HEAD(&memory->spans, span, link);
	return span;
}

static void
destroy_region(struct verbs_region *region)
{
	VERBS_DESTROY(ibv_dereg_mr, region->mr);
	LIST_REMOVE(region, link);
	free(region);
}

static void
remove_span(struct verbs_span *span)
{
	LIST_REMOVE(span, link);
	if (span->region != NULL && --span->region->spans == 0)
		destroy_region(span->region);
	free(span);
}

static void
cut_span(struct verbs_memory *memory, struct verbs_span *span, uintptr_t start, uintptr_t end)
{
	struct verbs_key above = {end, span->key.end, span->key.lkey};

	if (span->key.start < start) {
		/* If the upper part cannot be noted, its region stays until close: WQEs may use it.
		 */
		if (end < above.end &&
		    add_span(memory, &above, span->region, span->mapped) == NULL &&
		    span->region != NULL)
			span->region->spans++;
		span->key.end = start;
	} else if (end < span->key.end) {
		span->key.start = end;
	} else {
		remove_span(span);
	}
}

static void
forget(struct verbs_port *port, uintptr_t start, uintptr_t end, bool mapped_too)
{
	struct verbs_memory *memory = &port->memory;
	struct verbs_span *next;

	VERBS_LOCK(&memory->lock);
	for (struct verbs_span *span = LIST_FIRST(&memory->spans); span != NULL; span = next) {
		next = LIST_NEXT(span, link);
		if (span->key.end <= start || end <= span->key.start ||
		    (span->mapped && !mapped_too))
			continue;
		if (port->primary)
			__atomic_fetch_add(&port->shared->key_generation, 1, __ATOMIC_RELEASE);
		cut_span(memory, span, start, end);
	}
}

static void
on_pages(enum rte_mem_event event, const void *address, size_t length, void *port)
{
	if (event == RTE_MEM_EVENT_FREE)
		forget(port, (uintptr_t)address, (uintptr_t)address + length, true);
}

static void
forget_pool_extent(const struct verbs_extent *extent, void *port)
{
	forget(port, extent->start, extent->end, false);
}

static void
on_pool(enum rte_mempool_event event, struct rte_mempool *pool, void *port)
{
	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		verbs_pool_extents(pool, forget_pool_extent, port);
}

int
verbs_memory_open(struct verbs_port *port)
{
	if (rte_mempool_event_callback_register(on_pool, port) != 0)
		return verbs_refused(verbs_log_memory, port->name, "watch mempools", rte_errno);
	port->memory.watching = true;
	/* ENOTSUP means legacy memory or --no-huge, where pages are never given back. */
	if (rte_mem_event_callback_register(WATCHER_NAME, on_pages, port) != 0 &&
	    rte_errno != ENOTSUP)
		return verbs_refused(verbs_log_memory, port->name, "watch DPDK's memory",
				     rte_errno);
	return 0;
}

void
verbs_memory_close(struct verbs_port *port)
{
	struct verbs_region *next;

	if (port->memory.watching) {
		rte_mem_event_callback_unregister(WATCHER_NAME, port);
		rte_mempool_event_callback_unregister(on_pool, port);
	}
	forget(port, 0, UINTPTR_MAX, true);
	for (struct verbs_region *left = LIST_FIRST(&port->memory.regions); left != NULL;
	     left = next) {
		next = LIST_NEXT(left, link);
		destroy_region(left);
	}
}

static int
register_extent(struct verbs_port *port, const struct verbs_extent *extent, bool mapped,
		struct verbs_key *key)
{
	struct verbs_region *region = calloc(1, sizeof(*region));
	void *address = (void *)extent->start;
	size_t length = extent->end - extent->start;

	if (region == NULL)
		return -ENOMEM;
	region->mr = (ibv_reg_mr)(port->pd, address, length, IBV_ACCESS_LOCAL_WRITE);
	if (region->mr == NULL) {
		int error = verbs_errno();

		free(region);
		return -error;
	}
	LIST_INSERT_HEAD(&port->memory.regions, region, link);
	*key = (struct verbs_key){extent->start, extent->end, region->mr->lkey};
	if (add_span(&port->memory, key, region, mapped) == NULL) {
		destroy_region(region);
		return -ENOMEM;
	}
	VERBS_LOG(memory, DEBUG, "%s: registered %zu bytes at %p as key 0x%x", port->name, length,
		  address, key->lkey);
	return 0;
}

static bool
find_key(const struct verbs_memory *memory, uintptr_t address, size_t length, struct verbs_key *key)
{
	const struct verbs_span *span;

	LIST_FOREACH(span, &memory->spans, link) {
		if (verbs_key_opens(&span->key, address, length)) {
			*key = span->key;
			return true;
		}
	}
	return false;
}

/* A heap that grows would otherwise be pinned again, whole, at every step. */
static void
trim_to_unregistered(const struct verbs_memory *memory, struct verbs_extent *extent,
		     const struct verbs_extent *needed)
{
	const struct verbs_span *span;

	LIST_FOREACH(span, &memory->spans, link) {
		if (span->key.start < needed->start)
			extent->start =
				RTE_MAX(extent->start, RTE_MIN(span->key.end, needed->start));
		if (span->key.end > needed->end)
			extent->end = RTE_MIN(extent->end, RTE_MAX(span->key.start, needed->end));
	}
}

static int
find_or_register(struct verbs_port *port, const struct rte_mempool *pool, uintptr_t address,
		 size_t length, struct verbs_key *key)
{
	const struct verbs_extent needed = {address, address + length};
	struct verbs_extent extent = needed;

	VERBS_LOCK(&port->memory.lock);
	if (find_key(&port->memory, address, length, key))
		return 0;
	if (!verbs_extent_in_pool(&extent, pool)) {
		int ret = verbs_extent_in_heap(&extent);

		if (ret != 0)
			return ret;
		trim_to_unregistered(&port->memory, &extent, &needed);
	}
	return register_extent(port, &extent, false, key);
}

static int
find_or_ask(struct verbs_port *port, const struct rte_mempool *pool, uintptr_t address,
	    size_t length, struct verbs_key *key)
{
	uint32_t generation = __atomic_load_n(&port->shared->key_generation, __ATOMIC_ACQUIRE);
	struct verbs_memory *memory = &port->memory;
	struct verbs_span *next;
	int ret;

	VERBS_LOCK(&memory->lock);
	if (memory->generation != generation) {
		memory->generation = generation;
		for (struct verbs_span *span = LIST_FIRST(&memory->spans); span != NULL;
		     span = next) {
			next = LIST_NEXT(span, link);
			remove_span(span);
		}
	}
	if (find_key(memory, address, length, key))
		return 0;
	ret = verbs_secondary_ask_key(port, pool, address, length, key);
	if (ret == 0)
		add_span(memory, key, NULL, false);
	return ret;
}

int
verbs_memory_key(struct verbs_port *port, const struct rte_mempool *pool, uintptr_t address,
		 size_t length, struct verbs_key *key)
{
	int ret;

	if (!port->primary)
		return find_or_ask(port, pool, address, length, key);
	rte_mcfg_mem_read_lock();
	ret = find_or_register(port, pool, address, length, key);
	rte_mcfg_mem_read_unlock();
	return ret;
}

int
verbs_keys_miss(struct verbs_queue *queue, struct verbs_key_cache *cache, struct rte_mbuf *mbuf,
		uintptr_t address, size_t length)
{
	const struct rte_mbuf *owner = RTE_MBUF_CLONED(mbuf) ? rte_mbuf_from_indirect(mbuf) : mbuf;
	struct verbs_key key;
	int ret;

	verbs_count(queue, VERBS_KEY_MISSES, 1);
	ret = verbs_memory_key(verbs_port_by_id(queue->port_id), owner->pool, address, length,
			       &key);
	if (ret != 0)
		return ret;
	memmove(&cache->keys[1], &cache->keys[0], sizeof(cache->keys) - sizeof(key));
	cache->keys[0] = key;
	return 0;
}

int
verbs_memory_refused(const struct verbs_port *port, const char *what, size_t size, int error)
{
	struct rlimit limit;

	if (error == ENOMEM && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		return VERBS_FAIL(
			memory, error,
			"%s: cannot lock the %zu KiB of %s, under a memlock limit of %llu "
			"KiB; raise it with `ulimit -l unlimited`, or grant CAP_IPC_LOCK",
			port->name, size / 1024, what, (unsigned long long)limit.rlim_cur / 1024);
	return VERBS_FAIL(memory, error, "%s: cannot register the %zu KiB of %s (%s): %s",
			  port->name, size / 1024, what, strerror(error), verbs_explain(error));
}

struct pool_walk {
	struct verbs_port *port;
	struct verbs_key key;
	bool one_key;
	size_t size;
	int ret;
};

static void
add_pool_extent(const struct verbs_extent *extent, void *argument)
{
	struct pool_walk *walk = argument;
	size_t length = extent->end - extent->start;
	bool first = walk->size == 0;

	walk->size += length;
	if (walk->ret != 0 || verbs_key_opens(&walk->key, extent->start, length))
		return;
	walk->one_key = first;
	VERBS_LOCK(&walk->port->memory.lock);
	if (!find_key(&walk->port->memory, extent->start, length, &walk->key))
		walk->ret = register_extent(walk->port, extent, false, &walk->key);
}

int
verbs_memory_add_pool(struct verbs_port *port, const struct rte_mempool *pool,
		      struct verbs_key *whole)
{
	struct pool_walk walk = {.port = port};

	verbs_pool_extents(pool, add_pool_extent, &walk);
	if (walk.ret != 0)
		return verbs_memory_refused(port, pool->name, walk.size, -walk.ret);
	*whole = walk.one_key ? walk.key : (struct verbs_key){0};
	return 0;
}

int
verbs_memory_map(struct verbs_port *port, void *address, size_t length)
{
	const struct verbs_extent extent = {(uintptr_t)address, (uintptr_t)address + length};
	struct verbs_key key;
	int ret;

	VERBS_LOCK(&port->memory.lock);
	ret = register_extent(port, &extent, true, &key);
	return ret == 0 ? 0 : verbs_memory_refused(port, "a DMA mapping", length, -ret);
}

void
verbs_memory_unmap(struct verbs_port *port, void *address, size_t length)
{
	forget(port, (uintptr_t)address, (uintptr_t)address + length, true);
}
