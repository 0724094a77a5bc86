/* SPDX-License-Identifier: BSD-3-Clause */

/* SET_FLOW_TABLE_ENTRY, which makes an entry of a DevX flow table, or changes one in place. */

#ifndef SIM_DEVX_FLOW_ENTRY_H
#define SIM_DEVX_FLOW_ENTRY_H

#include "devx/mailbox.h"
#include "steering/flow.h"

struct devx_flow_entry {
	struct flow flow;
	uint32_t index;
	uint16_t action; /* ACTION_* */
};

enum status firmware_create_flow_entry(struct mailbox *mailbox);
enum status firmware_modify_flow_entry(struct mailbox *mailbox);

#endif
