/* SPDX-License-Identifier: BSD-3-Clause */

/* What every object that a program creates has: a handle, its users and its events. */

#ifndef SIM_DEVICE_OBJECT_H
#define SIM_DEVICE_OBJECT_H

#include "device/context.h"

#define OBJECT_USES_MAX 6

/* The first member of every verbs object. */
struct object {
	TAILQ_ENTRY(object) link;
	LIST_ENTRY(object) type_link;
	struct hash_link number_link;
	struct context *context;
	enum object_type type;
	uint32_t handle;
	uint32_t number; /* from object_set_number(), or 0 */
	uint32_t users;
	uint64_t user_handle; /* by which events name it */
	uint32_t events_posted;
	bool subscribed; /* a DevX event channel has asked for its events */
	struct object *uses[OBJECT_USES_MAX];
	void (*release)(struct object *object); /* undoes what the creator did, except memory */
};

/* A zeroed object of this size with a handle, or NULL. */
void *object_create(struct context *context, enum object_type type, size_t size);

/* NULL unless the handle names an object of this type. */
void *object_find(const struct context *context, enum object_type type, uint32_t handle);

/* Gives the object a number, not 0, that no other of its type has. False without memory. */
bool object_set_number(struct object *object, uint32_t number);
void *object_find_number(const struct context *context, enum object_type type, uint32_t number);

/* Keeps `used`, if it is not NULL, from being destroyed before `user`. */
void object_use(struct object *user, struct object *used);

/* -EBUSY, and a violation, while another object uses this one. */
int object_check_unused(const struct object *object);

void object_destroy(struct object *object);

/* For what the program left when it closed its context, which stays in the report. */
void object_abandon(struct object *object);

/* Posts an async event about the object. */
void object_post_event(struct object *object, enum ibv_event_type type);

/* Before a destruction: takes back the object's unread events, and says how many were read. */
uint32_t object_settle_events(struct object *object);

#endif
