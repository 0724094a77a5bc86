/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The flow engine that goes through ibv_create_flow().
 *
 * The kernel has 16 priorities:
 *
 *     0-10    rte_flow's rules, as flow/verbs/ranks.h shares them out
 *     11      frames that the VLAN filter drops
 *     12-15   MAC filters: one for each level of their variants, and one to spare
 *
 * A second flow with the same match and priority would get a copy of every frame. So a flow is
 * changed by installing its successor one priority *aside*, and then removing the old one. At every
 * moment each frame meets exactly one of the two first.
 */

#ifndef VERBS_FLOW_VERBS_ENGINE_H
#define VERBS_FLOW_VERBS_ENGINE_H

#include "flow/engine.h"

extern const struct verbs_flow_engine verbs_ibv_flow_engine;

#endif
