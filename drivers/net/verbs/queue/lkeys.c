/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "device/port.h"
#include "queue/lkeys.h"

/* How many of the known ranges start at or below the address. */
static uint32_t
count_up_to(const struct verbs_lkeys *lkeys, uintptr_t address)
{
	uint32_t low = 0;
	uint32_t high = lkeys->known_count;

	while (low < high) {
		const uint32_t middle = (low + high) / 2;

		if (lkeys->known[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Replaces only the first, so that pools which come in turn do not push one another out. */
const struct verbs_mr_range *
verbs_lkeys_search(struct verbs_lkeys *lkeys, uintptr_t address, size_t length)
{
	const uint32_t count = count_up_to(lkeys, address);

	if (count == 0 || !verbs_mr_range_covers(&lkeys->known[count - 1], address, length))
		return NULL;
	lkeys->ranges[0] = lkeys->known[count - 1];
	return &lkeys->ranges[0];
}

static bool
make_room(struct verbs_lkeys *lkeys)
{
	const uint32_t room = RTE_MAX(2 * lkeys->known_room, (uint32_t)VERBS_RECENT_LKEYS);
	struct verbs_mr_range *known;

	if (lkeys->known_count < lkeys->known_room)
		return true;
	known = rte_realloc(lkeys->known, room * sizeof(*known), 0);
	if (known == NULL)
		return false;
	lkeys->known = known;
	lkeys->known_room = room;
	return true;
}

/* The range takes the place of those that lie within it. */
static void
insert(struct verbs_lkeys *lkeys, const struct verbs_mr_range *range)
{
	struct verbs_mr_range *known = lkeys->known;
	const uint32_t place = count_up_to(lkeys, range->start - 1);
	uint32_t kept = place;

	while (kept < lkeys->known_count && known[kept].end <= range->end)
		kept++;
	memmove(&known[place + 1], &known[kept], (lkeys->known_count - kept) * sizeof(*known));
	known[place] = *range;
	lkeys->known_count += 1 - (kept - place);
}

void
verbs_lkeys_add(struct verbs_lkeys *lkeys, const struct verbs_mr_range *range)
{
	memmove(&lkeys->ranges[1], &lkeys->ranges[0], sizeof(lkeys->ranges) - sizeof(*range));
	lkeys->ranges[0] = *range;
	/* Without memory to note it, the range misses again once it is no longer recent. */
	if (make_room(lkeys))
		insert(lkeys, range);
}

void
verbs_lkeys_free(struct verbs_lkeys *lkeys)
{
	rte_free(lkeys->known);
}

int
verbs_lkeys_miss(struct verbs_queue *queue, struct verbs_lkeys *lkeys, struct rte_mbuf *mbuf,
		 struct ibv_sge *buffer)
{
	struct verbs_mr_range range = {.start = buffer->addr, .end = buffer->addr + buffer->length};
	int ret;

	/* A clone's bytes lie in the pool of the mbuf that it refers to. */
	if (RTE_MBUF_CLONED(mbuf))
		mbuf = rte_mbuf_from_indirect(mbuf);
	ret = verbs_port_lookup_mr(verbs_port_by_id(queue->port_id), mbuf->pool, &range);
	verbs_count(queue, VERBS_LKEY_MISSES, 1);
	if (ret != 0)
		return ret;
	verbs_lkeys_add(lkeys, &range);
	buffer->lkey = range.lkey;
	return 0;
}
