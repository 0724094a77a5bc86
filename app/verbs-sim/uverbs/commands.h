/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The tables of commands. What Linux 6.1 serves as an ioctl method is served as one, so libibverbs
 * never falls back. The rest comes as "write" commands inside the method INVOKE_WRITE.
 */

#ifndef SIM_UVERBS_COMMANDS_H
#define SIM_UVERBS_COMMANDS_H

#include "uverbs/request.h"

struct command {
	uint16_t object; /* of a method */
	uint32_t id;	 /* the number of the method, or of the write command */
	enum call call;
	int (*handler)(const struct request *request);
	/* If there is one, it may refuse the command before that counts as a call. */
	int (*admit)(const struct request *request);
	/* The least sizes of a write command and its reply. */
	uint16_t request_min;
	uint16_t reply_min;
	bool destroys;
	bool optional; /* libmlx5 goes on when it fails */
};

/* Each returns NULL for what is not served. */
const struct command *command_find_method(uint16_t object, uint16_t method);
const struct command *command_find_write(uint64_t id);

/*
 * Each returns the negative errno for what is not served, and names what is not simulated. A method
 * that the kernel does not know either gets -EPROTONOSUPPORT.
 */
int command_refuse_method(struct nic *nic, uint16_t object, uint16_t method);
int command_refuse_write(const struct nic *nic, uint64_t id);

#endif
