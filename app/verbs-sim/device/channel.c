/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/channel.h"
#include "device/events.h"
#include "device/subscription.h"

static void
release_channel(struct object *object)
{
	struct channel *channel = (struct channel *)object;

	subscriptions_close(channel);
	close(channel->writer);
	if (channel->reader >= 0)
		close(channel->reader);
	__atomic_sub_fetch(&device.channel_count, 1, __ATOMIC_RELEASE);
}

int
channel_create(struct context *context, enum channel_kind kind)
{
	struct channel *channel = NULL;
	struct stat status;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return -errno;
	if (fstat(ends[0], &status) == 0)
		channel = object_create(context, OBJECT_CHANNEL, sizeof(*channel));
	if (channel == NULL) {
		close(ends[0]);
		close(ends[1]);
		return -ENOMEM;
	}
	channel->object.release = release_channel;
	channel->kind = kind;
	channel->descriptor = ends[0];
	channel->inode = status.st_ino;
	channel->writer = ends[1];
	channel->reader = -1;
	__atomic_add_fetch(&device.channel_count, 1, __ATOMIC_RELEASE);
	return ends[0];
}

struct channel *
channel_find(const struct context *context, int fd)
{
	struct object *object;
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISSOCK(status.st_mode))
		return NULL;
	LIST_FOREACH(object, &context->objects_of_type[OBJECT_CHANNEL], type_link)
		if (((struct channel *)object)->inode == status.st_ino)
			return (struct channel *)object;
	return NULL;
}

struct channel *
channel_take(const struct context *context, int fd)
{
	struct channel *channel = channel_find(context, fd);

	if (channel == NULL || channel->kind != CHANNEL_COMPLETIONS)
		return NULL;
	if (channel->reader < 0)
		channel->reader = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (channel->reader < 0)
		return NULL;
	return channel;
}

void
channel_leave(struct channel *channel)
{
	if (channel->object.users > 1)
		return;
	close(channel->reader);
	channel->reader = -1;
}

bool
channel_post(const struct channel *channel, uint64_t element)
{
	const struct ib_uverbs_comp_event_desc event = {.cq_handle = element};

	return events_post(channel->writer, &event, sizeof(event));
}

static bool
is_about(const void *event, const void *element)
{
	const struct ib_uverbs_comp_event_desc *completion = event;

	return completion->cq_handle == *(const uint64_t *)element;
}

unsigned int
channel_recall(const struct channel *channel, uint64_t element)
{
	return events_recall(channel->reader, channel->writer,
			     sizeof(struct ib_uverbs_comp_event_desc), is_about, &element);
}

static void
collect_closed(struct context *context)
{
	struct object *next;

	for (struct object *object = LIST_FIRST(&context->objects_of_type[OBJECT_CHANNEL]);
	     object != NULL; object = next) {
		next = LIST_NEXT(object, type_link);
		if (object->users == 0 && events_reader_is_gone(((struct channel *)object)->writer))
			object_destroy(object);
	}
}

void
channel_collect_closed(void)
{
	struct context *context;

	FOR_EACH_NIC(nic)
		TAILQ_FOREACH(context, &nic->contexts, link)
			collect_closed(context);
}
