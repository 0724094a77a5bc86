/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps the tables of peers and of MAC addresses. These are for the port's thread, or for when
 * there is none. They take the port's lock themselves where they need it.
 */

#ifndef VERBS_UD_PEERS_H
#define VERBS_UD_PEERS_H

#include "ud/state.h"

/* The time, which is never 0. */
uint64_t verbs_ud_now_ms(void);

/* Gives a free entry its address handle, which can take a second. Does not log. */
int verbs_ud_make_peer(struct verbs_port *port, size_t index, struct ibv_ah_attr *path,
		       uint32_t qp);
/* Takes a peer out of use. Its entry is freed later. */
void verbs_ud_retire_peer(struct verbs_ud *ud, size_t index);
/* Frees the entries of retired peers that no burst can be using any more. */
void verbs_ud_free_retired_peers(struct verbs_ud *ud, uint64_t now_ms);

/* Learns from what the Rx bursts have left in the mailboxes. */
void verbs_ud_read_mailboxes(struct verbs_port *port);
/* Asks each peer that has several Rx queues for their numbers, unless they are known. */
void verbs_ud_ask_for_queues(struct verbs_port *port);
/* One sweep: forgets the addresses that have fallen silent, and the peers that have none left. */
void verbs_ud_age_addresses(struct verbs_ud *ud);

#endif
