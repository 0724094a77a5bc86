/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow actions: the edits that a root rule can make (hw/mlx5/fs.c). */

#ifndef SIM_UVERBS_FLOW_ACTION_H
#define SIM_UVERBS_FLOW_ACTION_H

#include "steering/rule.h"
#include "uverbs/request.h"

int create_modify_header(const struct request *request);
int create_packet_reformat(const struct request *request);
int destroy_flow_action(const struct request *request);

/* Adds the flow action with this handle to a rule, which may have one of each kind. */
int flow_action_add(const struct request *request, uint32_t handle, struct rule_actions *actions);

#endif
