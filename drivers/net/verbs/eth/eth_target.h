/* SPDX-License-Identifier: BSD-3-Clause */

/* Where a rule sends frames: a hash QP over a table of receive queues, shared among rules. */

#ifndef VERBS_ETH_TARGET_H
#define VERBS_ETH_TARGET_H

#include "eth_link.h"

/* How frames are spread over queues. A single queue is a spread too. */
struct verbs_spread {
	uint64_t types; /* RTE_ETH_RSS_* */
	bool inner;
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t count;
	uint16_t queues[];
};

struct verbs_target;

/* With no spread, it is the target for rules that drop. Returns NULL with errno set. */
struct verbs_target *verbs_target_get(struct verbs_port *port, const struct verbs_spread *spread,
				      uint64_t hash_fields, bool tunnel);
void verbs_target_put(struct verbs_port *port, struct verbs_target *target);

struct ibv_qp *verbs_target_qp(const struct verbs_target *target);
bool verbs_target_uses(const struct verbs_target *target, const struct verbs_slot *slot);

#endif
