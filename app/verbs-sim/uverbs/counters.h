/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow counters, as core/uverbs_std_types_counters.c and hw/mlx5/counters.c serve them. */

#ifndef SIM_UVERBS_COUNTERS_H
#define SIM_UVERBS_COUNTERS_H

#include "steering/rule.h"
#include "uverbs/request.h"

struct counters {
	struct object object;
	struct flow_counter counter;
	/* Which value goes to which index of a reading. The first rule that uses them says. */
	struct mlx5_ib_flow_counters_desc *points;
	uint32_t point_count;
};

/* Describes the counters as a new flow's vendor data says, and returns them, or NULL. */
struct counters *counters_bind(const struct request *request, uint32_t handle);

int create_counters(const struct request *request);
int read_counters(const struct request *request);
int destroy_counters(const struct request *request);

#endif
