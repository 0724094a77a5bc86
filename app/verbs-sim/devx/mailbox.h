/* SPDX-License-Identifier: BSD-3-Clause */

/* A mailbox holds one firmware command, and the room for its reply. */

#ifndef SIM_DEVX_MAILBOX_H
#define SIM_DEVX_MAILBOX_H

#include "device/object.h"
#include "devx/bits.h"
#include "devx/prm.h"

struct mailbox {
	struct context *context;
	struct nic *nic;
	const char *name;
	struct bits in; /* a copy, from which a handler takes each field that it understands */
	struct bits out;
	struct object *object;	 /* to modify or query, or the one that the handler created */
	uint32_t subject_number; /* by which the command named what it modifies or queries */
};

/* Prints one line with the command and the reason, and returns the status. */
enum status firmware_refuse(const struct mailbox *mailbox, enum status status, const char *format,
			    ...) PRINTF_LIKE(3, 4);

/* Refuses a command of fewer bytes than this. */
enum status firmware_check_size(const struct mailbox *mailbox, size_t size);

/* Refuses a command with a field that was not taken. It must come before any effect. */
enum status firmware_check_rest(const struct mailbox *mailbox);

#endif
