/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts a packet that is off the straight path: as it is, as a copy, or not at all. */

#ifndef VERBS_DATAPATH_TX_POST_H
#define VERBS_DATAPATH_TX_POST_H

#include "queue/txq.h"

/*
 * Points at the packet from `skip` bytes on. Returns the count of buffers, or -EXDEV or -EFAULT
 * as verbs_mr_lookup() does.
 */
int verbs_tx_gather(struct verbs_txq *txq, struct rte_mbuf *packet, uint32_t skip,
		    struct ibv_sge *buffers);

/*
 * Posts any one packet, and advances txq->posted. -EAGAIN: no room now. -EINVAL: the provider
 * refuses it. -EXDEV and -EFAULT: as verbs_tx_gather().
 */
typedef int verbs_tx_poster(struct verbs_txq *txq, struct rte_mbuf *packet);

/* Posts, lists and counts the packet or a copy of it, or drops it. False if it has to wait. */
bool verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post);

#endif
