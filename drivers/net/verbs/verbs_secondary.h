/* SPDX-License-Identifier: BSD-3-Clause */

/* What a secondary process asks of the primary, which alone has verbs objects. */

#ifndef VERBS_SECONDARY_H
#define VERBS_SECONDARY_H

#include "verbs_port.h"

/* In the primary: starts answering. */
void verbs_secondary_serve(void);

/* Gets the command descriptor, from which doorbell registers are mapped. */
int verbs_secondary_attach(struct verbs_port *port);

/* As verbs_memory_key(). */
int verbs_secondary_ask_key(struct verbs_port *port, const struct rte_mempool *pool,
			    uintptr_t address, size_t length, struct verbs_key *key);

void verbs_secondary_ask_recovery(struct verbs_port *port, const struct verbs_queue *queue);
int verbs_secondary_ask_promiscuous(struct verbs_port *port, bool on);

#endif
