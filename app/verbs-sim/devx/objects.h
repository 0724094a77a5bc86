/* SPDX-License-Identifier: BSD-3-Clause */

/* The numbers by which firmware commands name objects. */

#ifndef SIM_DEVX_OBJECTS_H
#define SIM_DEVX_OBJECTS_H

#include "devx/mailbox.h"
#include "devx/prm.h"

/* An object that has nothing of the engine's to keep its number in. */
struct numbered {
	struct object object;
	uint32_t number;
};

/* Does firmware_check_rest(), then makes the mailbox's object, which starts as a numbered one. */
enum status firmware_create(struct mailbox *mailbox, enum object_type type, size_t size);

/* The number by which firmware knows an object. */
uint32_t firmware_number(const struct object *object);

/* The object with this number. A verbs CQ, WQ or table stands in for one of DevX. */
void *firmware_lookup(const struct context *context, enum object_type type, uint32_t number);

/* As firmware_lookup(), with a line that says what is missing. */
void *firmware_find(const struct mailbox *mailbox, enum object_type type, uint32_t number);

#endif
