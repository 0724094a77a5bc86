/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <rte_fbarray.h>
#include <rte_mbuf.h>
#include <rte_memory.h>

#include "verbs_extent.h"

struct walk {
	struct verbs_extent run;
	verbs_extent_visitor *visit;
	void *argument;
};

static void
end_run(struct walk *walk)
{
	if (walk->run.end != walk->run.start)
		walk->visit(&walk->run, walk->argument);
}

static void
add_piece(struct walk *walk, const void *address, size_t length)
{
	if ((uintptr_t)address != walk->run.end) {
		end_run(walk);
		walk->run.start = (uintptr_t)address;
	}
	walk->run.end = (uintptr_t)address + length;
}

/* A pool of other objects has no such flags, and may end up here when it is destroyed. */
static bool
has_pinned_buffers(const struct rte_mempool *pool)
{
	const struct rte_mempool_objhdr *first = STAILQ_FIRST(&pool->elt_list);

	return first != NULL && pool->elt_size >= sizeof(struct rte_mbuf) &&
	       pool->private_data_size >= sizeof(struct rte_pktmbuf_pool_private) &&
	       ((const struct rte_mbuf *)(first + 1))->pool == pool &&
	       (rte_pktmbuf_priv_flags((struct rte_mempool *)pool) &
		RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0;
}

void
verbs_pool_extents(const struct rte_mempool *pool, verbs_extent_visitor *visit, void *argument)
{
	struct walk walk = {.visit = visit, .argument = argument};
	const struct rte_mempool_objhdr *header;
	const struct rte_mempool_memhdr *chunk;

	if (has_pinned_buffers(pool)) {
		STAILQ_FOREACH(header, &pool->elt_list, next) {
			const struct rte_mbuf *mbuf = (const struct rte_mbuf *)(header + 1);

			add_piece(&walk, mbuf->buf_addr, mbuf->buf_len);
		}
	} else {
		STAILQ_FOREACH(chunk, &pool->mem_list, next)
			add_piece(&walk, chunk->addr, chunk->len);
	}
	end_run(&walk);
}

struct search {
	struct verbs_extent *extent;
	bool found;
};

static void
widen_if_inside(const struct verbs_extent *run, void *argument)
{
	struct search *search = argument;

	if (search->extent->start >= run->start && search->extent->end <= run->end) {
		*search->extent = *run;
		search->found = true;
	}
}

bool
verbs_extent_in_pool(struct verbs_extent *extent, const struct rte_mempool *pool)
{
	struct search search = {.extent = extent};

	if (pool != NULL)
		verbs_pool_extents(pool, widen_if_inside, &search);
	return search.found;
}

int
verbs_extent_in_heap(struct verbs_extent *extent)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((const void *)extent->start);
	uintptr_t page_start;
	unsigned int page;
	int before;
	int after;

	if (list == NULL || extent->end > (uintptr_t)list->base_va + list->len)
		return -EFAULT;
	if (list->external)
		return -EXDEV;
	page = (extent->start - (uintptr_t)list->base_va) / list->page_sz;
	page_start = (uintptr_t)list->base_va + page * list->page_sz;
	/* Both counts include the page itself. */
	before = rte_fbarray_find_rev_contig_used(&list->memseg_arr, page);
	after = rte_fbarray_find_contig_used(&list->memseg_arr, page);
	if (before <= 0 || after <= 0 || extent->end > page_start + after * list->page_sz)
		return -EFAULT;
	extent->start = page_start - (before - 1) * list->page_sz;
	extent->end = page_start + after * list->page_sz;
	return 0;
}
