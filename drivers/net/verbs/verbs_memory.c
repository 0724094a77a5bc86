/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A span is a stretch of live memory with a key. When part of it is freed the span is cut, and
 * the rest keeps its key, which posted WQEs may be using. A region is deregistered with its last
 * span. So memory that is freed and mapped again at the same address never meets an old key.
 */

#include <sys/resource.h>

#include <rte_eal_memconfig.h>

#include "verbs_control.h"

#define WATCHER_NAME "net_verbs"

struct verbs_span {
	struct verbs_span *next;
	struct verbs_key key;
	struct ibv_mr *region; /* NULL in a secondary process */
	bool mapped;	       /* by rte_dev_dma_map(); outlives any pool within it */
	bool kept;	       /* until close, since WQEs may use a part that could not be noted */
};

static bool
insert_span(struct verbs_span **place, struct verbs_span model)
{
	struct verbs_span *span = calloc(1, sizeof(*span));

	if (span == NULL)
		return false;
	*span = model;
	span->next = *place;
	*place = span;
	return true;
}

static void
remove_span(struct verbs_memory *memory, struct verbs_span **place)
{
	struct verbs_span *span = *place;

	*place = span->next;
	for (const struct verbs_span *other = memory->spans; other != NULL; other = other->next)
		span->region = other->region != span->region ? span->region : NULL;
	VERBS_DESTROY(ibv_dereg_mr, span->region);
	free(span);
}

static void
cut_span(struct verbs_span *span, uintptr_t start, uintptr_t end)
{
	struct verbs_span above = *span;

	above.key.start = RTE_MIN(end, span->key.end);
	if (span->key.start >= start) {
		span->key = above.key;
		return;
	}
	span->key.end = start;
	span->kept |= end < above.key.end && !insert_span(&span->next, above);
}

static void
forget(struct verbs_port *port, uintptr_t start, uintptr_t end, bool mapped_too)
{
	VERBS_LOCK(&port->memory.lock);
	for (struct verbs_span **place = &port->memory.spans, *span; (span = *place) != NULL;) {
		if (start < span->key.end && span->key.start < end &&
		    (mapped_too || !span->mapped)) {
			__atomic_fetch_add(&port->shared->key_generation, 1, __ATOMIC_RELEASE);
			cut_span(span, start, end);
		}
		if (span->key.start == span->key.end && !span->kept)
			remove_span(&port->memory, place);
		else
			place = &span->next;
	}
}

int
verbs_memory_unmap(struct verbs_port *port, void *address, size_t length)
{
	forget(port, (uintptr_t)address, (uintptr_t)address + length, true);
	return 0;
}

static void
on_pages(enum rte_mem_event event, const void *address, size_t length, void *port)
{
	if (event == RTE_MEM_EVENT_FREE)
		verbs_memory_unmap(port, (void *)address, length);
}

static void
on_pool(enum rte_mempool_event event, struct rte_mempool *pool, void *port)
{
	VERBS_FOREACH_STRETCH(at, event == RTE_MEMPOOL_EVENT_DESTROY ? pool : NULL)
		forget(port, at.start, at.end, false);
}

int
verbs_memory_open(struct verbs_port *port)
{
	if (rte_mempool_event_callback_register(on_pool, port) != 0)
		return VERBS_TRY(port, memory, "watch mempools", rte_errno);
	port->memory.watching = true;
	/* ENOTSUP means legacy memory or --no-huge, where pages are never given back. */
	if (rte_mem_event_callback_register(WATCHER_NAME, on_pages, port) != 0 &&
	    rte_errno != ENOTSUP)
		return VERBS_TRY(port, memory, "watch DPDK's memory", rte_errno);
	return 0;
}

void
verbs_memory_close(struct verbs_port *port)
{
	if (port->memory.watching) {
		rte_mem_event_callback_unregister(WATCHER_NAME, port);
		rte_mempool_event_callback_unregister(on_pool, port);
	}
	while (port->memory.spans != NULL)
		remove_span(&port->memory, &port->memory.spans);
}

/* Registers the key's bytes, and fills in its number. */
static int
register_key(struct verbs_port *port, struct verbs_key *key, bool mapped)
{
	size_t length = key->end - key->start;
	struct ibv_mr *region =
		(ibv_reg_mr)(port->pd, (void *)key->start, length, IBV_ACCESS_LOCAL_WRITE);

	if (region == NULL)
		return -verbs_errno();
	key->lkey = region->lkey;
	if (!insert_span(&port->memory.spans,
			 (struct verbs_span){NULL, *key, region, mapped, false})) {
		VERBS_DESTROY(ibv_dereg_mr, region);
		return -ENOMEM;
	}
	VERBS_LOG(port, memory, DEBUG, "registered %zu bytes at %p as key 0x%x", length,
		  region->addr, key->lkey);
	return 0;
}

/* Puts a key that opens this one's bytes in its place, if there is one. */
static bool
find_key(const struct verbs_memory *memory, struct verbs_key *key)
{
	const struct verbs_span *span = memory->spans;

	while (span != NULL && !verbs_key_opens(&span->key, key->start, key->end - key->start))
		span = span->next;
	if (span != NULL)
		*key = span->key;
	return span != NULL;
}

static int
find_or_register(struct verbs_port *port, const struct rte_mempool *pool, struct verbs_key *key)
{
	const struct verbs_key needed = *key;

	VERBS_LOCK(&port->memory.lock);
	if (find_key(&port->memory, key))
		return 0;
	VERBS_FOREACH_STRETCH(at, pool) {
		if (needed.start >= at.start && needed.end <= at.end) {
			*key = (struct verbs_key){at.start, at.end, 0};
			return register_key(port, key, false);
		}
	}
	const int ret = verbs_extent_in_heap(key);

	/* A heap that grows would otherwise be pinned again, whole, at every step. */
	for (const struct verbs_span *span = port->memory.spans; span != NULL; span = span->next) {
		if (span->key.start < needed.start)
			key->start = RTE_MAX(key->start, RTE_MIN(span->key.end, needed.start));
		if (span->key.end > needed.end)
			key->end = RTE_MIN(key->end, RTE_MAX(span->key.start, needed.end));
	}
	return ret ?: register_key(port, key, false);
}

static int
find_or_ask(struct verbs_port *port, const struct rte_mempool *pool, struct verbs_key *key)
{
	struct verbs_request request = {.topic = VERBS_ASK_KEY, .pool = pool, .key = *key};
	uint32_t generation = VERBS_READ(port->shared->key_generation);
	struct verbs_memory *memory = &port->memory;

	VERBS_LOCK(&memory->lock);
	while (memory->generation != generation && memory->spans != NULL)
		remove_span(memory, &memory->spans);
	memory->generation = generation;
	if (find_key(memory, key))
		return 0;
	/* Memory that DPDK does not share means something else at this address in the primary. */
	if (rte_mem_virt2memseg_list((const void *)key->start) == NULL)
		return -EFAULT;
	if (verbs_secondary_ask(port, &request) == 0)
		insert_span(&memory->spans, (struct verbs_span){.key = request.key});
	*key = request.key;
	return request.result;
}

int
verbs_memory_key(struct verbs_port *port, const struct rte_mempool *pool, struct verbs_key *key)
{
	if (!port->primary)
		return find_or_ask(port, pool, key);
	rte_mcfg_mem_read_lock();
	const int ret = find_or_register(port, pool, key);

	rte_mcfg_mem_read_unlock();
	return ret;
}

int
verbs_keys_miss(struct verbs_queue *queue, struct verbs_key_cache *cache, struct rte_mbuf *mbuf,
		struct ibv_sge *buffer)
{
	const struct rte_mbuf *owner = RTE_MBUF_CLONED(mbuf) ? rte_mbuf_from_indirect(mbuf) : mbuf;
	struct verbs_key key = {buffer->addr, buffer->addr + buffer->length, 0};
	int ret = verbs_memory_key(verbs_port_by_id(queue->port_id), owner->pool, &key);

	verbs_count(queue, VERBS_KEY_MISSES, 1);
	if (ret != 0)
		return ret;
	memmove(&cache->keys[1], &cache->keys[0], sizeof(cache->keys) - sizeof(key));
	cache->keys[0] = key;
	buffer->lkey = key.lkey;
	return 0;
}

int
verbs_memory_refused(const struct verbs_port *port, const char *what, size_t size, int error)
{
	struct rlimit limit;

	if (error == ENOMEM && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		return VERBS_FAIL(port, memory, error,
				  "cannot lock the %zu KiB of %s, under a memlock limit of %zu "
				  "KiB; raise it with `ulimit -l unlimited`, or grant CAP_IPC_LOCK",
				  size / 1024, what, (size_t)limit.rlim_cur / 1024);
	return VERBS_FAIL(port, memory, error, "cannot register the %zu KiB of %s (%s): %s",
			  size / 1024, what, strerror(error), verbs_explain(error));
}

int
verbs_memory_add_pool(struct verbs_port *port, const struct rte_mempool *pool,
		      struct verbs_key *whole)
{
	struct verbs_key key = {0};
	size_t size = 0;
	int ret = 0;

	*whole = key;
	VERBS_LOCK(&port->memory.lock);
	VERBS_FOREACH_STRETCH(at, pool) {
		if (ret == 0 && !verbs_key_opens(&key, at.start, at.end - at.start)) {
			key = (struct verbs_key){at.start, at.end, 0};
			ret = find_key(&port->memory, &key) ? 0 : register_key(port, &key, false);
			*whole = size == 0 ? key : (struct verbs_key){0};
		}
		size += at.end - at.start;
	}
	return ret == 0 ? 0 : verbs_memory_refused(port, pool->name, size, -ret);
}

int
verbs_memory_map(struct verbs_port *port, void *address, size_t length)
{
	struct verbs_key key = {(uintptr_t)address, (uintptr_t)address + length, 0};

	VERBS_LOCK(&port->memory.lock);
	const int ret = register_key(port, &key, true);

	return ret == 0 ? 0 : verbs_memory_refused(port, "a DMA mapping", length, -ret);
}
