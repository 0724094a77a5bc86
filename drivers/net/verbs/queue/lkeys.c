/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/lkeys.h"
#include "device/port.h"

void
verbs_lkeys_add(struct verbs_lkeys *lkeys, const struct verbs_mr_range *range)
{
	memmove(&lkeys->ranges[1], &lkeys->ranges[0], sizeof(lkeys->ranges) - sizeof(*range));
	lkeys->ranges[0] = *range;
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
