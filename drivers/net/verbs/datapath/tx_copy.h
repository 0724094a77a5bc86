/* SPDX-License-Identifier: BSD-3-Clause */

/* Copies a packet that cannot be sent from where it lies. */

#ifndef VERBS_DATAPATH_TX_COPY_H
#define VERBS_DATAPATH_TX_COPY_H

#include <rte_mbuf.h>

/*
 * Makes a copy in the EAL's own memory. -ENOMEM: the packet's pool or the heap is empty for now.
 * -EFAULT: none of its pools can ever hold a copy.
 */
int verbs_tx_copy(const struct rte_mbuf *packet, struct rte_mbuf **copy);

#endif
