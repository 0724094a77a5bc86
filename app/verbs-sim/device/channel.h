/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion channels. The program reads one end of a socket pair, and closes it to destroy one. */

#ifndef SIM_DEVICE_CHANNEL_H
#define SIM_DEVICE_CHANNEL_H

#include "device/object.h"

enum channel_kind {
	CHANNEL_COMPLETIONS, /* or the replies to DevX queries */
	CHANNEL_DEVX_COOKIES,
	CHANNEL_DEVX_DATA,
};

struct channel {
	struct object object;
	enum channel_kind kind;
	LIST_HEAD(, subscription) subscriptions;
	uint64_t cookies_posted;
	int descriptor; /* that the program was given, and may have closed */
	ino_t inode;	/* of the program's end */
	int writer;
	int reader; /* a copy of the program's end, while a CQ uses the channel */
};

/* Returns the program's descriptor, or a negative errno. */
int channel_create(struct context *context, enum channel_kind kind);

/* The channel behind a descriptor, or NULL. */
struct channel *channel_find(const struct context *context, int fd);

/* Likewise, made ready for one more CQ. */
struct channel *channel_take(const struct context *context, int fd);

/* For a CQ that is about to stop using the channel. */
void channel_leave(struct channel *channel);

/* Returns false when the channel has no room now. */
bool channel_post(const struct channel *channel, uint64_t element);

/* Takes back the unread events of one CQ, and returns how many there were. */
unsigned int channel_recall(const struct channel *channel, uint64_t element);

/* Destroys the channels that the program has closed. */
void channel_collect_closed(void);

#endif
