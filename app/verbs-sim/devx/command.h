/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware commands, which DevX passes through the kernel as they are. */

#ifndef SIM_DEVX_COMMAND_H
#define SIM_DEVX_COMMAND_H

#include "devx/mailbox.h"

/* The ioctl method that brought a command. The kernel lets each carry only its own kind. */
enum firmware_method {
	FIRMWARE_GENERAL,
	FIRMWARE_CREATE,
	FIRMWARE_MODIFY,
	FIRMWARE_QUERY,
};

/*
 * Runs the command in the mailbox, and writes the reply. `handle` names the object to modify or
 * query. Returns firmware's status, or a negative errno where the kernel refuses the command.
 */
int firmware_execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle);

#endif
