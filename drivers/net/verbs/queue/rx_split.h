/* SPDX-License-Identifier: BSD-3-Clause */

/* Buffer split: a WQE whose buffers have their own pools, offsets and lengths. */

#ifndef VERBS_QUEUE_RX_SPLIT_H
#define VERBS_QUEUE_RX_SPLIT_H

#include "queue/rxq.h"

struct verbs_rx_part {
	struct rte_mempool *pool;
	uint16_t data_off;
	uint16_t length;
};

struct verbs_rx_split {
	uint16_t given; /* by the application. The rest are whole buffers of the last pool. */
	struct verbs_rx_part parts[VERBS_MAX_RX_SEGMENTS];
};

/* Gives a new queue its split, and the pool and room of the first part. Logs a failure. */
int verbs_rx_split_create(const struct verbs_port *port, struct verbs_rxq *rxq,
			  const struct rte_eth_rxconf *conf);

/* The bytes that so many parts hold. */
uint32_t verbs_rx_split_room(const struct verbs_rx_split *split, unsigned int parts);

int verbs_rx_split_register_pools(struct verbs_port *port, const struct verbs_rx_split *split);

/* verbs_rxq_fill_gaps() and verbs_rxq_chain(), for a queue that has a split. */
unsigned int verbs_rx_split_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs,
				      unsigned int wqes);
void verbs_rx_split_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs);

#endif
