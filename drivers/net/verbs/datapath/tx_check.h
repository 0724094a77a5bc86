/* SPDX-License-Identifier: BSD-3-Clause */

/* Which packets a Tx queue can send, and how many bytes each puts on the wire. */

#ifndef VERBS_DATAPATH_TX_CHECK_H
#define VERBS_DATAPATH_TX_CHECK_H

#include "datapath/tx_headers.h"
#include "queue/txq.h"

/* The bytes of headers that TSO repeats in each segment; 0 if there is nothing to segment. */
uint32_t verbs_tso_header(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/* The bytes that leave for the packet, with inserted tags and repeated headers. */
uint32_t verbs_tx_wire_bytes(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/*
 * Whether the packet's WQE is to tell the card where its headers are, and if so where. The packet's
 * chain must have been checked.
 */
bool verbs_tx_find_other_tunnel(const struct verbs_txq *txq, const struct rte_mbuf *packet,
				struct verbs_tx_tunnel *tunnel);

/* Why this queue cannot send the packet, with the remedy; NULL if it can. */
const char *verbs_tx_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/*
 * ethdev's tx_pkt_prepare. It takes a packet exactly if the burst sends it with all that it asks
 * for. EINVAL: the burst would drop it. ENOTSUP: it asks for an offload that the queue lacks.
 */
uint16_t verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
