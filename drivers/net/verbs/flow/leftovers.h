/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A *leftover* is an object that nobody wants any more, but that the kernel would not destroy. What
 * it refers to cannot be destroyed either, so leftovers are tried again in the order they came.
 */

#ifndef VERBS_FLOW_LEFTOVERS_H
#define VERBS_FLOW_LEFTOVERS_H

#include <sys/queue.h>

#include "device/destroy.h"

struct verbs_leftovers {
	const char *port_name;
	STAILQ_HEAD(, verbs_leftover) list;
};

void verbs_leftovers_init(struct verbs_leftovers *all, const char *port_name);

/* Destroys the object, or else keeps it as a leftover. NULL is allowed. */
void verbs_discard(struct verbs_leftovers *all, verbs_destructor *destroy, void *object);

/* Returns the negative errno of the first that stays. */
int verbs_leftovers_clear(struct verbs_leftovers *all);
/* After a last try, they are left to go with the device's context. */
void verbs_leftovers_forget(struct verbs_leftovers *all);

#endif
