/* SPDX-License-Identifier: BSD-3-Clause */

/* Counters made through DevX. */

#ifndef SIM_DEVX_COUNTERS_H
#define SIM_DEVX_COUNTERS_H

#include "devx/mailbox.h"
#include "devx/objects.h"
#include "devx/prm.h"
#include "steering/rule.h"

struct devx_flow_counter {
	struct numbered base;
	struct flow_counter counter;
};

struct devx_counter {
	struct numbered base;
	uint32_t out_of_buffer;
};

enum status firmware_create_queue_counter(struct mailbox *mailbox);
enum status firmware_query_queue_counter(struct mailbox *mailbox);
enum status firmware_create_flow_counter(struct mailbox *mailbox);
enum status firmware_query_flow_counter(struct mailbox *mailbox);

#endif
