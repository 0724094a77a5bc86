/* SPDX-License-Identifier: BSD-3-Clause */

/* The numbers by which firmware commands name objects. */

#ifndef SIM_DEVX_OBJECTS_H
#define SIM_DEVX_OBJECTS_H

#include "devx/mailbox.h"
#include "devx/prm.h"

/* Does firmware_check_rest(), then makes the mailbox's object, with a number. */
enum status firmware_create(struct mailbox *mailbox, enum object_type type, size_t size);

/* Likewise, for an object whose number the caller chooses. With 0 it has none. */
enum status firmware_create_as(struct mailbox *mailbox, enum object_type type, size_t size,
			       uint32_t number);

/* Gives a number to an object that the kernel makes. A QP's is that of its TIR. */
bool firmware_assign_number(struct object *object);

/* The number by which firmware knows an object. */
uint32_t firmware_number(const struct object *object);

/*
 * The object with this number, or NULL. A verbs CQ, WQ or table stands in for one of DevX, a QP for
 * its TIR, and an anchor for a flow table.
 */
void *firmware_lookup(const struct context *context, enum object_type type, uint32_t number);

/* As firmware_lookup(), with a line that says what is missing. */
void *firmware_find(const struct mailbox *mailbox, enum object_type type, uint32_t number);

#endif
