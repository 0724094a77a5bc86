/* SPDX-License-Identifier: BSD-3-Clause */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/context.h"
#include "device/events.h"
#include "device/object.h"

/* With a memfd for a descriptor, the program's mmap() of clock and doorbell pages just works. */
static int
create_file(struct context *context, bool close_on_exec)
{
	int fd = memfd_create("verbs-sim", close_on_exec ? MFD_CLOEXEC : 0);
	size_t size = PAGE_COUNT * context->page_size;
	struct stat status;
	int error;

	if (fd < 0)
		return -errno;
	if (ftruncate(fd, (off_t)size) == 0 && fstat(fd, &status) == 0) {
		context->file_device = status.st_dev;
		context->file_inode = status.st_ino;
		context->pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (context->pages != MAP_FAILED)
			return fd;
	}
	error = errno;
	close(fd);
	return -error;
}

int
context_open(struct nic *nic, bool close_on_exec)
{
	struct context *context = calloc(1, sizeof(*context));
	int fd;

	if (context == NULL)
		return -ENOMEM;
	context->page_size = sysconf(_SC_PAGESIZE);
	fd = create_file(context, close_on_exec);
	if (fd < 0) {
		free(context);
		return fd;
	}
	context->nic = nic;
	context->event_writer = -1;
	TAILQ_INIT(&context->objects);
	if (TAILQ_EMPTY(&nic->contexts))
		nic->steering = (struct nic_steering){0};
	TAILQ_INSERT_TAIL(&nic->contexts, context, link);
	nic->card->undestroyed[OBJECT_CONTEXT]++;
	__atomic_add_fetch(&device.context_count, 1, __ATOMIC_RELEASE);
	if (!card_has_receiver(nic->card))
		nic_claim(nic);
	return fd;
}

static bool
is_file_of(const struct context *context, const struct stat *status)
{
	return context->file_inode == status->st_ino && context->file_device == status->st_dev;
}

struct context *
context_find(const struct stat *status)
{
	struct context *context;

	FOR_EACH_NIC(nic)
		TAILQ_FOREACH(context, &nic->contexts, link)
			if (is_file_of(context, status))
				return context;
	return NULL;
}

/* Looking is simpler than following dup(), fcntl() and descriptors passed over sockets. */
static bool
has_descriptor(const struct context *context)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;
	struct stat status;
	bool found = false;

	if (descriptors == NULL)
		return false;
	while (!found && (entry = readdir(descriptors)) != NULL)
		found = fstatat(dirfd(descriptors), entry->d_name, &status, 0) == 0 &&
			is_file_of(context, &status);
	closedir(descriptors);
	return found;
}

/* Returns whether there was any. */
static bool
dispose_of_unused(struct context *context, void (*dispose)(struct object *))
{
	struct object *older;
	bool found = false;

	for (struct object *object = TAILQ_LAST(&context->objects, object_list); object != NULL;
	     object = older) {
		older = TAILQ_PREV(object, object_list, link);
		if (object->users == 0) {
			dispose(object);
			found = true;
		}
	}
	return found;
}

/*
 * An object that was modified may use a newer one, so one round is not always enough. A QP in a
 * multicast group is its own user.
 */
static void
dispose_of_objects(struct context *context, void (*dispose)(struct object *))
{
	while (!TAILQ_EMPTY(&context->objects))
		if (!dispose_of_unused(context, dispose))
			dispose(TAILQ_LAST(&context->objects, object_list));
}

void
context_destroy_objects(struct context *context)
{
	dispose_of_objects(context, object_destroy);
}

void
context_closed(struct context *context)
{
	struct nic *nic = context->nic;

	if (has_descriptor(context))
		return;
	dispose_of_objects(context, object_abandon);
	TAILQ_REMOVE(&nic->contexts, context, link);
	nic->card->undestroyed[OBJECT_CONTEXT]--;
	__atomic_sub_fetch(&device.context_count, 1, __ATOMIC_RELEASE);
	if (TAILQ_EMPTY(&nic->contexts))
		nic_release(nic);
	if (context->event_writer >= 0) {
		close(context->event_writer);
		close(context->event_reader);
	}
	munmap(context->pages, PAGE_COUNT * context->page_size);
	free(context->handles);
	free(context);
}

int
context_open_events(struct context *context)
{
	int ends[2];
	int fd;

	if (context->event_writer < 0) {
		if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
			return -errno;
		context->event_reader = ends[0];
		context->event_writer = ends[1];
	}
	fd = fcntl(context->event_reader, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	return fd;
}

bool
context_post_event(struct context *context, enum ibv_event_type type, uint64_t element)
{
	struct ib_uverbs_async_event_desc event = {.element = element, .event_type = type};

	return context->event_writer >= 0 &&
	       events_post(context->event_writer, &event, sizeof(event));
}

static bool
is_about(const void *event, const void *element)
{
	const struct ib_uverbs_async_event_desc *async = event;

	return async->element == *(const uint64_t *)element;
}

unsigned int
context_recall_events(struct context *context, uint64_t element)
{
	return events_recall(context->event_reader, context->event_writer,
			     sizeof(struct ib_uverbs_async_event_desc), is_about, &element);
}
