/* SPDX-License-Identifier: BSD-3-Clause */

/* Modify-header and packet-reformat contexts, which the kernel also makes for its flow actions. */

#ifndef SIM_DEVX_EDITS_H
#define SIM_DEVX_EDITS_H

#include "devx/mailbox.h"
#include "steering/rule.h"

struct edit {
	enum rule_action_type type;
	enum rule_direction direction; /* of a rewrite */
	union {
		struct rewrite rewrite;
		struct reformat reformat;
	};
};

/* An OBJECT_MODIFY_HEADER, OBJECT_REFORMAT or OBJECT_FLOW_ACTION. */
struct edit_object {
	struct object object;
	struct edit edit;
};

/* Each fails with -EINVAL where firmware refuses. */
int edit_read_rewrite(const struct nic *nic, enum rule_direction direction, const uint8_t *actions,
		      size_t count, struct edit *edit, struct message *why);
int edit_read_reformat(const struct nic *nic, uint32_t type, const uint8_t *data, size_t size,
		       struct edit *edit, struct message *why);

struct rule_action edit_action(struct edit_object *object);

enum status firmware_create_modify_header(struct mailbox *mailbox);
enum status firmware_create_reformat(struct mailbox *mailbox);

#endif
