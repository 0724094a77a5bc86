/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware's flow counters. Each stays with the rule's counter, also while the port is stopped. */

#ifndef VERBS_FLOW_DEVX_COUNTERS_H
#define VERBS_FLOW_DEVX_COUNTERS_H

#include "flow/counter.h"
#include "flow/devx/devx.h"

/* For the root, where libmlx5 takes only a counter that is an object of its own. */
const struct verbs_devx_object *verbs_devx_single_counter(struct verbs_devx *devx,
							  struct verbs_flow_counter *counter);

/* For an entry. It is one of a *bulk* if firmware has those, which one command makes and reads. */
int verbs_devx_counter_number(struct verbs_devx *devx, struct verbs_flow_counter *counter,
			      uint32_t *number);

#endif
