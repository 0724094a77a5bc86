/* SPDX-License-Identifier: BSD-3-Clause */

/* Counters made through DevX. */

#ifndef SIM_DEVX_COUNTERS_H
#define SIM_DEVX_COUNTERS_H

#include "devx/mailbox.h"
#include "devx/objects.h"
#include "devx/prm.h"
#include "steering/rule.h"

/* One counter, or a bulk of them. Their numbers follow the object's. */
struct devx_flow_counters {
	struct object object;
	uint32_t count;
	struct flow_counter counters[];
};

enum status firmware_create_queue_counter(struct mailbox *mailbox);
enum status firmware_query_queue_counter(struct mailbox *mailbox);
enum status firmware_create_flow_counter(struct mailbox *mailbox);
enum status firmware_query_flow_counter(struct mailbox *mailbox);

/* The object that holds the counter with this number, or NULL. */
struct devx_flow_counters *flow_counters_holding(const struct context *context, uint32_t number);

/* The action that counts with one of them. */
struct rule_action flow_counters_action(struct devx_flow_counters *counters, uint32_t offset);

#endif
