/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_fbarray.h>
#include <rte_mbuf.h>

#include "device/mr_range.h"

static const struct rte_mbuf *
mbuf_of(const struct rte_mempool_objhdr *object)
{
	return (const struct rte_mbuf *)(object + 1);
}

static bool
has_pinned_buffers(const struct rte_mempool *pool)
{
	const struct rte_mempool_objhdr *first = STAILQ_FIRST(&pool->elt_list);

	/* A pool of other objects has no such flags, and comes here too when it is destroyed. */
	if (first == NULL || pool->elt_size < sizeof(struct rte_mbuf) ||
	    pool->private_data_size < sizeof(struct rte_pktmbuf_pool_private) ||
	    mbuf_of(first)->pool != pool)
		return false;
	return (rte_pktmbuf_priv_flags((void *)pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0;
}

void
verbs_pool_walk_begin(struct verbs_pool_walk *walk, const struct rte_mempool *pool)
{
	memset(walk, 0, sizeof(*walk));
	if (pool == NULL)
		return;
	if (has_pinned_buffers(pool))
		walk->object = STAILQ_FIRST(&pool->elt_list);
	else
		walk->chunk = STAILQ_FIRST(&pool->mem_list);
}

/* Adds the piece if it starts the range, or continues it. */
static bool
extend(struct verbs_mr_range *range, const void *address, size_t length)
{
	if (range->end == range->start) {
		range->start = (uintptr_t)address;
		range->end = (uintptr_t)address;
	}
	if (range->end != (uintptr_t)address)
		return false;
	range->end += length;
	return true;
}

bool
verbs_pool_walk_next(struct verbs_pool_walk *walk)
{
	struct verbs_mr_range *range = &walk->range;

	range->start = range->end;
	while (walk->chunk != NULL && extend(range, walk->chunk->addr, walk->chunk->len))
		walk->chunk = STAILQ_NEXT(walk->chunk, next);
	while (walk->object != NULL) {
		const struct rte_mbuf *mbuf = mbuf_of(walk->object);

		if (!extend(range, mbuf->buf_addr, mbuf->buf_len))
			break;
		walk->object = STAILQ_NEXT(walk->object, next);
	}
	return range->end != range->start;
}

bool
verbs_mr_ranges_adjoin(const struct verbs_mr_range *lower, const struct verbs_mr_range *upper)
{
	const size_t page_size = sysconf(_SC_PAGESIZE);

	return RTE_ALIGN_FLOOR(upper->start, page_size) <= RTE_ALIGN_CEIL(lower->end, page_size);
}

static int
compare_starts(const void *one, const void *other)
{
	const uintptr_t first = ((const struct verbs_mr_range *)one)->start;
	const uintptr_t second = ((const struct verbs_mr_range *)other)->start;

	return (first > second) - (first < second);
}

struct verbs_mr_range *
verbs_pool_pieces(const struct rte_mempool *pool, size_t *count)
{
	struct verbs_mr_range *pieces;
	struct verbs_pool_walk walk;
	size_t room = 0;

	verbs_pool_walk_begin(&walk, pool);
	while (verbs_pool_walk_next(&walk))
		room++;
	pieces = calloc(RTE_MAX(room, (size_t)1), sizeof(*pieces));
	if (pieces == NULL)
		return NULL;
	verbs_pool_walk_begin(&walk, pool);
	for (*count = 0; *count < room && verbs_pool_walk_next(&walk); ++*count)
		pieces[*count] = walk.range;
	qsort(pieces, *count, sizeof(*pieces), compare_starts);
	return pieces;
}

int
verbs_mr_range_widen_in_heap(struct verbs_mr_range *range)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((const void *)range->start);
	uintptr_t page_start;
	unsigned int page;
	int pages_before;
	int pages_after;

	if (list == NULL || range->end > (uintptr_t)list->base_va + list->len)
		return -EFAULT;
	if (list->external)
		return -EXDEV;
	page = (range->start - (uintptr_t)list->base_va) / list->page_sz;
	page_start = (uintptr_t)list->base_va + page * list->page_sz;

	/* Both counts include the page itself. */
	pages_before = rte_fbarray_find_rev_contig_used(&list->memseg_arr, page);
	pages_after = rte_fbarray_find_contig_used(&list->memseg_arr, page);
	if (pages_before <= 0 || pages_after <= 0 ||
	    range->end > page_start + pages_after * list->page_sz)
		return -EFAULT;
	range->start = page_start - (pages_before - 1) * list->page_sz;
	range->end = page_start + pages_after * list->page_sz;
	return 0;
}
