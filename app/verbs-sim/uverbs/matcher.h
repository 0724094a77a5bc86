/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow matchers and their rules, on the root tables. These need no DevX context. */

#ifndef SIM_UVERBS_MATCHER_H
#define SIM_UVERBS_MATCHER_H

#include "steering/rule.h"
#include "uverbs/request.h"

/* For an enum mlx5_ib_uapi_flow_table_type. Returns 0 or a negative errno. */
int direction_of_table_type(const struct nic *nic, uint64_t type, enum rule_direction *direction);

int create_matcher(const struct request *request);
int destroy_matcher(const struct request *request);
int create_matcher_flow(const struct request *request);

#endif
