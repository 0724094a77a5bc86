/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The root tables, which the kernel keeps for the rules of programs (core/fs_core.c). It has a
 * table for each priority, and here one table holds them all. Rules with the same priority, mask
 * and value share their entry.
 */

#ifndef SIM_STEERING_ROOT_H
#define SIM_STEERING_ROOT_H

#include "steering/flow.h"

struct root_table {
	struct flow_table table;
	struct {
		uint32_t entry_count;
		unsigned int pool; /* while it has entries */
	} priorities[ROOT_PRIORITY_COUNT];
};

/*
 * Puts the rule in force. Fails with -EINVAL and a line where firmware refuses it, with -EEXIST
 * when a rule with the same match has another tag, edit or fate, and with -ENOSPC or -ENOMEM.
 */
int root_add_rule(struct context *context, const struct rule *rule, struct flow **created);

/* Prints the line for a command that the kernel gave and firmware refused. Returns -EINVAL. */
int root_refuse(const struct nic *nic, const char *what, const struct message *why);

#endif
