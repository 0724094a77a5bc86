/* SPDX-License-Identifier: BSD-3-Clause */

/* Which stretch of memory around a buffer is safe to register, because we learn when it goes. */

#include <rte_fbarray.h>

#include "verbs_memory.h"

struct verbs_stretch
verbs_stretches_of(const struct rte_mempool *pool)
{
	const struct rte_mempool_objhdr *first =
		pool != NULL ? STAILQ_FIRST(&pool->elt_list) : NULL;

	/* A pool of other objects has no such flags, and may end up here when it is destroyed. */
	if (first != NULL && pool->elt_size >= sizeof(struct rte_mbuf) &&
	    pool->private_data_size >= sizeof(struct rte_pktmbuf_pool_private) &&
	    ((const struct rte_mbuf *)(first + 1))->pool == pool &&
	    (rte_pktmbuf_priv_flags((void *)pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		return (struct verbs_stretch){.object = first};
	return (struct verbs_stretch){.chunk = pool != NULL ? STAILQ_FIRST(&pool->mem_list) : NULL};
}

/* Adds the piece if it starts the stretch, or continues it. */
static bool
extend(struct verbs_stretch *at, const void *address, size_t length)
{
	if (at->end == at->start)
		at->end = at->start = (uintptr_t)address;
	if (at->end != (uintptr_t)address)
		return false;
	at->end += length;
	return true;
}

bool
verbs_next_stretch(struct verbs_stretch *at)
{
	at->start = at->end;
	while (at->chunk != NULL && extend(at, at->chunk->addr, at->chunk->len))
		at->chunk = STAILQ_NEXT(at->chunk, next);
	for (; at->object != NULL; at->object = STAILQ_NEXT(at->object, next)) {
		const struct rte_mbuf *mbuf = (const struct rte_mbuf *)(at->object + 1);

		if (!extend(at, mbuf->buf_addr, mbuf->buf_len))
			break;
	}
	return at->end != at->start;
}

int
verbs_extent_in_heap(struct verbs_key *extent)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((const void *)extent->start);

	if (list == NULL || extent->end > (uintptr_t)list->base_va + list->len)
		return -EFAULT;
	if (list->external)
		return -EXDEV;
	const unsigned int page = (extent->start - (uintptr_t)list->base_va) / list->page_sz;
	const uintptr_t page_start = (uintptr_t)list->base_va + page * list->page_sz;
	/* Both counts include the page itself. */
	const int before = rte_fbarray_find_rev_contig_used(&list->memseg_arr, page);
	const int after = rte_fbarray_find_contig_used(&list->memseg_arr, page);

	if (before <= 0 || after <= 0 || extent->end > page_start + after * list->page_sz)
		return -EFAULT;
	extent->start = page_start - (before - 1) * list->page_sz;
	extent->end = page_start + after * list->page_sz;
	return 0;
}
