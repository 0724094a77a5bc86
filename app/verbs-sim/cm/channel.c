/* SPDX-License-Identifier: BSD-3-Clause */

/* Channels, their IDs and events, and the table of commands. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cm/channel.h"
#include "cm/join.h"
#include "device/events.h"
#include "device/memory.h"
#include "device/violation.h"

#define CHANNELS_MAX 1024

static struct cm_channel channels[CHANNELS_MAX];
static unsigned int slots_used;

struct cm_channel *
cm_find(const struct stat *status)
{
	unsigned int count = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE);

	for (unsigned int i = 0; S_ISSOCK(status->st_mode) && i < count; i++)
		if (__atomic_load_n(&channels[i].inode, __ATOMIC_ACQUIRE) == status->st_ino)
			return &channels[i];
	return NULL;
}

bool
cm_is_loaded(void)
{
	FOR_EACH_NIC(nic)
		if (!nic_has(nic, CAP_RDMA_CM))
			return false;
	return true;
}

int
cm_open(int flags)
{
	int type = SOCK_SEQPACKET | SOCK_CLOEXEC;
	unsigned int slot = 0;
	struct stat status;
	int ends[2];

	while (slot < CHANNELS_MAX && channels[slot].inode != 0)
		slot++;
	if (!cm_is_loaded())
		return -ENOENT;
	if (slot == CHANNELS_MAX)
		return -EMFILE;
	if ((flags & O_NONBLOCK) != 0)
		type |= SOCK_NONBLOCK;
	if (socketpair(AF_UNIX, type, 0, ends) != 0)
		return -errno;
	fstat(ends[0], &status);
	channels[slot].writer = ends[1];
	LIST_INIT(&channels[slot].ids);
	__atomic_store_n(&channels[slot].inode, status.st_ino, __ATOMIC_RELEASE);
	__atomic_store_n(&slots_used, MAX(slots_used, slot + 1), __ATOMIC_RELEASE);
	return ends[0];
}

static void
free_id(struct cm_id *id)
{
	struct cm_join *next;

	for (struct cm_join *join = LIST_FIRST(&id->joins); join != NULL; join = next) {
		next = LIST_NEXT(join, link);
		free(join);
	}
	free(id);
}

/* Its IDs stay in the report of what was left alive. */
void
cm_closed(struct cm_channel *channel)
{
	struct cm_id *next;

	if (channel->inode == 0 || !events_reader_is_gone(channel->writer))
		return;
	for (struct cm_id *id = LIST_FIRST(&channel->ids); id != NULL; id = next) {
		next = LIST_NEXT(id, link);
		free_id(id);
	}
	close(channel->writer);
	__atomic_store_n(&channel->inode, 0, __ATOMIC_RELEASE);
}

uint32_t
cm_next_number(void)
{
	static uint32_t last;

	return ++last;
}

struct cm_id *
cm_find_id(const struct cm_request *request, uint32_t number)
{
	struct cm_id *id;

	LIST_FOREACH(id, &request->channel->ids, link)
		if (id->number == number)
			return id;
	return NULL;
}

int
cm_reply(const struct cm_request *request, uint64_t address, const void *reply, size_t size)
{
	size = MIN(size, request->reply_room);
	if (!memory_is_mapped(address, size))
		return -EFAULT;
	memcpy(to_pointer(address), reply, size);
	return 0;
}

void
cm_post(struct cm_id *id, struct rdma_ucm_event_resp event)
{
	if (events_post(id->channel->writer, &event, sizeof(event)))
		id->events++;
	else
		report("rdma_cm: an event is lost: read them as they come");
}

static bool
is_about_join(const void *event, const void *join)
{
	return ((const struct rdma_ucm_event_resp *)event)->id ==
	       ((const struct cm_join *)join)->number;
}

static bool
is_about_id(const void *event, const void *subject)
{
	const struct cm_id *id = subject;
	const struct cm_join *join;

	LIST_FOREACH(join, &id->joins, link)
		if (is_about_join(event, join))
			return true;
	return ((const struct rdma_ucm_event_resp *)event)->id == id->number;
}

uint32_t
cm_recall(const struct cm_request *request, struct cm_id *id, const struct cm_join *join)
{
	int reader = request->fd, writer = request->channel->writer;
	size_t size = sizeof(struct rdma_ucm_event_resp);
	uint32_t recalled;

	if (join != NULL)
		recalled = events_recall(reader, writer, size, is_about_join, join);
	else
		recalled = events_recall(reader, writer, size, is_about_id, id);
	id->events -= recalled;
	return recalled;
}

static int
create_id(const struct cm_request *request)
{
	const struct rdma_ucm_create_id *command = &request->create;
	struct rdma_ucm_create_id_resp reply = {.id = cm_next_number()};
	int ret = cm_reply(request, command->response, &reply, sizeof(reply));
	struct cm_id *id;

	if (ret != 0)
		return ret;
	if (command->ps != RDMA_PS_IB && command->ps != RDMA_PS_IPOIB &&
	    command->ps != RDMA_PS_UDP && command->ps != RDMA_PS_TCP)
		return -EINVAL;
	id = calloc(1, sizeof(*id));
	if (id == NULL)
		return -ENOMEM;
	id->channel = request->channel;
	id->number = reply.id;
	id->user_id = command->uid;
	id->port_space = command->ps;
	id->qp_type = command->ps == RDMA_PS_TCP ? IBV_QPT_RC : IBV_QPT_UD;
	if (command->ps == RDMA_PS_IB)
		id->qp_type = command->qp_type;
	LIST_INSERT_HEAD(&request->channel->ids, id, link);
	return 0;
}

static int
destroy_id(const struct cm_request *request)
{
	struct cm_id *id = cm_find_id(request, request->destroy.id);
	struct rdma_ucm_destroy_id_resp reply;

	if (id == NULL)
		return -ENOENT;
	cm_recall(request, id, NULL);
	reply.events_reported = id->events;
	if (id->nic != NULL)
		id->nic->card->undestroyed[OBJECT_CM_ID]--;
	LIST_REMOVE(id, link);
	free_id(id);
	return cm_reply(request, request->destroy.response, &reply, sizeof(reply));
}

static int
get_event(const struct cm_request *request)
{
	struct rdma_ucm_event_resp event;

	if (recv(request->fd, &event, sizeof(event), 0) < 0)
		return -errno;
	return cm_reply(request, request->event.response, &event, sizeof(event));
}

typedef int cm_handler(const struct cm_request *request);

static cm_handler *const handlers[] = {
	[RDMA_USER_CM_CMD_CREATE_ID] = create_id,
	[RDMA_USER_CM_CMD_DESTROY_ID] = destroy_id,
	[RDMA_USER_CM_CMD_INIT_QP_ATTR] = cm_describe_qp,
	[RDMA_USER_CM_CMD_LEAVE_MCAST] = cm_leave,
	[RDMA_USER_CM_CMD_QUERY] = cm_query,
	[RDMA_USER_CM_CMD_BIND] = cm_bind,
	[RDMA_USER_CM_CMD_RESOLVE_ADDR] = cm_resolve,
	[RDMA_USER_CM_CMD_JOIN_MCAST] = cm_join,
};

int
cm_write(struct cm_channel *channel, int fd, const void *bytes, size_t length)
{
	struct cm_request request = {.channel = channel, .fd = fd};
	struct rdma_ucm_cmd_hdr header;
	char what[64];
	int ret;

	if (length < sizeof(header))
		return -EINVAL;
	memcpy(&header, bytes, sizeof(header));
	if (header.cmd >= ARRAY_SIZE(handlers) || sizeof(header) + header.in > length)
		return -EINVAL;
	request.reply_room = header.out;
	memcpy((char *)&request + offsetof(struct cm_request, create),
	       (const char *)bytes + sizeof(header),
	       MIN(header.in, sizeof(request) - offsetof(struct cm_request, create)));
	if (header.cmd == RDMA_USER_CM_CMD_GET_EVENT)
		return get_event(&request);
	(void)snprintf(what, sizeof(what), "rdma_cm command %u, which no multicast join needs,",
		       header.cmd);
	device_lock();
	device_sync();
	if (handlers[header.cmd] != NULL)
		ret = handlers[header.cmd](&request);
	else
		ret = not_simulated(device.nics, what);
	device_unlock();
	return ret;
}
