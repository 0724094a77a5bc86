/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The engine for the kernel's own tables, the *root*, in which group 0 and the port's filters
 * stand. By itself it is steering=verbs. steering=devx has one too, and gives it an installer.
 *
 * The kernel has 16 priorities in each direction:
 *
 *     0-10    rte_flow's rules, as flow/root/ranks.h shares them out
 *     11      frames that the VLAN filter drops
 *     12-15   MAC filters: one for each level of their variants, and one to spare
 *
 * A second flow with the same match and priority would get a copy of every frame. So a flow is
 * changed by installing its successor one priority *aside*, and then removing the old one. At every
 * moment each frame meets exactly one of the two first.
 *
 * A rule of the origin VERBS_FROM_ENGINE stands behind all those of rte_flow. While it does, the
 * root may get no new one of those.
 */

#ifndef VERBS_FLOW_ROOT_ROOT_H
#define VERBS_FLOW_ROOT_ROOT_H

#include "flow/engine.h"
#include "flow/root/installer.h"
#include "flow/root/ranks.h"

#define VERBS_PRIORITY_OF_FILTERS VERBS_RANKS
#define VERBS_LAST_KERNEL_PRIORITY 15

extern const struct verbs_flow_engine verbs_root_engine;

/* With no installer for matchers, every flow is a verbs rule. NULL if there is no memory. */
struct verbs_flow_context *verbs_root_open(struct verbs_port *port,
					   struct verbs_installer *matchers);

/*
 * Whether the kernel would take a matcher's rule for a multicast one, and put it behind all others
 * whatever its priority. A verbs rule can avoid that, so such a match is always installed as one.
 */
bool verbs_root_demotes(const struct verbs_flow_match *match);

/* Takes rte_flow's rules out of the device, from the last to the first, until the next start. */
void verbs_root_uninstall_ranks(struct verbs_flow_context *base,
				enum verbs_flow_direction direction);

struct verbs_hash_queues *verbs_root_hash_queues(struct verbs_flow_context *base);

#endif
