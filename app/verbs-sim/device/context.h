/* SPDX-License-Identifier: BSD-3-Clause */

/* An open /dev/infiniband/uverbsN, and the objects made through it. */

#ifndef SIM_DEVICE_CONTEXT_H
#define SIM_DEVICE_CONTEXT_H

#include <sys/stat.h>

#include <infiniband/verbs.h>

#include "common/hash.h"
#include "device/device.h"

#define PORT_NUMBER 1
#define UARS_MAX 256

/* Pages of the descriptor. libmlx5 computes the first two; we tell it of the rest. */
enum {
	PAGE_CLOCK = 0x500,
	PAGE_CLOCK_INFO = 0x700,
	PAGE_FIRST_UAR = 0x900,
	PAGE_COUNT = PAGE_FIRST_UAR + UARS_MAX,
};

struct context {
	TAILQ_ENTRY(context) link;
	struct nic *nic;
	dev_t file_device;
	ino_t file_inode;
	uint8_t *pages;
	size_t page_size;
	bool ready;	   /* GET_CONTEXT has succeeded */
	bool devx;	   /* the program asked for DevX */
	bool removed;	   /* the card was unplugged under it */
	bool failed;	   /* firmware failed under it; its objects still exist */
	bool reply_failed; /* the command in hand gave a bad pointer for an output */
	int refusal;	   /* why it failed, for libmlx5's retries */
	int event_writer;  /* -1 until the program asks for events */
	int event_reader;
	bool uar_in_use[UARS_MAX];
	bool uar_uncached[UARS_MAX]; /* or else write-combining */

	TAILQ_HEAD(object_list, object) objects; /* oldest first */
	LIST_HEAD(, object) objects_of_type[OBJECT_TYPE_COUNT];
	struct hash_table numbered_objects;
	struct handle *handles;
	uint32_t handle_count;
	uint32_t first_free_handle;
};

/* Returns the program's descriptor, or a negative errno. */
int context_open(struct nic *nic, bool close_on_exec);

/* The context that a descriptor with this status belongs to, or NULL. */
struct context *context_find(const struct stat *status);

/* Releases the context if the process has no descriptor of it left. */
void context_closed(struct context *context);

/* Destroys the objects on the kernel's behalf, as a removal does. */
void context_destroy_objects(struct context *context);

/* Returns the descriptor from which the program reads async events, or a negative errno. */
int context_open_events(struct context *context);
bool context_post_event(struct context *context, enum ibv_event_type type, uint64_t element);

/* Takes back the unread events about this element, and returns how many there were. */
unsigned int context_recall_events(struct context *context, uint64_t element);

static inline uint8_t *
context_page(const struct context *context, unsigned int page)
{
	return context->pages + page * context->page_size;
}

#endif
