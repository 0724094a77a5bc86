/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The flow engine that goes through ibv_create_flow().
 *
 * The kernel has 16 priorities. A rule takes three in a row, one for each level of its variants:
 *
 *     0-2, 4-6, 8-10   rte_flow's priorities 0, 1 and 2
 *     11               frames that the VLAN filter drops
 *     12-14            MAC filters
 *
 * A second rule with the same match and priority would get a copy of every frame. So a rule is
 * changed by installing its successor one priority *aside*, which the gaps are for, and then
 * removing the old one. At every moment each frame meets exactly one of the two first.
 */

#ifndef VERBS_FLOW_VERBS_ENGINE_H
#define VERBS_FLOW_VERBS_ENGINE_H

#include "flow/engine.h"

extern const struct verbs_flow_engine verbs_ibv_flow_engine;

#endif
