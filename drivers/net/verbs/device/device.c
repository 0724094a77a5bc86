/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>
#include <rte_malloc.h>

#include "device/destroy.h"
#include "device/device.h"
#include "device/log.h"
#include "device/uar.h"

/* Guards the list, and each device's count of references. */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_device) devices = LIST_HEAD_INITIALIZER(devices);

const struct verbs_device_ops *
verbs_device_ops_of(enum verbs_rings_kind rings)
{
	static const struct verbs_device_ops *const ops[VERBS_RINGS_KINDS] = {
		[VERBS_RINGS_DIRECT] = &verbs_mlx5_device_ops,
		[VERBS_RINGS_VERBS] = &verbs_ibv_device_ops,
	};

	return ops[rings];
}

static struct verbs_device *
allocate_device(enum verbs_rings_kind rings, struct verbs_device_shared *shared)
{
	struct verbs_device *device = calloc(1, sizeof(*device));

	if (device == NULL)
		return NULL;
	device->ops = verbs_device_ops_of(rings);
	device->shared = shared;
	device->command_fd = -1;
	verbs_mr_cache_init(&device->mr_cache, &shared->mr_generation);
	return device;
}

/* Undoes an opening, however far it got. */
static void
free_device(struct verbs_device *device)
{
	verbs_events_close(&device->events);
	verbs_mr_cache_close(&device->mr_cache);
	verbs_destroy_pd(&device->pd);
	if (device->context != NULL)
		ibv_close_device(device->context);
	else if (device->command_fd >= 0)
		close(device->command_fd);
	if (rte_eal_process_type() == RTE_PROC_PRIMARY)
		rte_free(device->shared);
	free(device);
}

static int
open_context(struct verbs_device *device, struct ibv_device *ibv_device, const char *port_name)
{
	int ret;

	device->context = device->uncached_doorbells ? verbs_uar_open_uncached(ibv_device)
						     : ibv_open_device(ibv_device);
	if (device->context == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "open the device", verbs_errno());
	device->command_fd = device->context->cmd_fd;

	ret = ibv_query_device_ex(device->context, NULL, &device->attr);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "query the device", ret);
	device->pd = ibv_alloc_pd(device->context);
	if (device->pd == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "allocate a protection domain",
				    verbs_errno());
	if (device->ops->prepare != NULL) {
		ret = device->ops->prepare(device, port_name);
		if (ret != 0)
			return ret;
	}
	ret = verbs_mr_cache_open(&device->mr_cache, device->pd, port_name);
	if (ret != 0)
		return ret;
	ret = verbs_events_open(&device->events, device->context);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "watch the device", ret);
	return 0;
}

static int
open_device(const struct verbs_device_request *request, struct ibv_device *ibv_device,
	    enum verbs_rings_kind rings, struct verbs_device **opened)
{
	const char *port_name = request->port_name;
	struct verbs_device_shared *shared = rte_zmalloc("net_verbs device", sizeof(*shared), 0);
	struct verbs_device *device = NULL;
	int ret;

	if (shared != NULL)
		device = allocate_device(rings, shared);
	if (device == NULL) {
		rte_free(shared);
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "allocate the device", -ENOMEM);
	}
	device->uncached_doorbells = request->uncached_doorbells;
	device->shares_rx = request->shares_rx;
	ret = open_context(device, ibv_device, port_name);
	if (ret != 0) {
		free_device(device);
		return ret;
	}
	*opened = device;
	return 0;
}

static void
add_to_list(struct verbs_device *device)
{
	device->references = 1;
	LIST_INSERT_HEAD(&devices, device, entry);
}

static struct verbs_device *
find_shareable(const struct ibv_device *ibv_device, enum verbs_rings_kind rings,
	       const struct verbs_device_request *request)
{
	struct verbs_device *device;

	LIST_FOREACH(device, &devices, entry) {
		if (device->context->device != ibv_device || device->ops->rings != rings ||
		    device->uncached_doorbells != request->uncached_doorbells ||
		    device->shares_rx != request->shares_rx)
			continue;
		/* A device that has come back needs a new context, though old ports are open. */
		if ((device->shares_rx || !device->raw_ports[request->raw_port]) &&
		    !verbs_events_were_fatal(&device->events))
			return device;
	}
	return NULL;
}

static int
find_or_open(const struct verbs_device_request *request, struct ibv_device *ibv_device,
	     struct verbs_device **found)
{
	struct verbs_device *device;
	uint32_t rings = request->rings;

	if (rings == VERBS_AUTO)
		rings = mlx5dv_is_supported(ibv_device) ? VERBS_RINGS_DIRECT : VERBS_RINGS_VERBS;
	device = find_shareable(ibv_device, rings, request);
	if (device != NULL) {
		device->references++;
	} else {
		int ret = open_device(request, ibv_device, rings, &device);

		if (ret != 0)
			return ret;
		add_to_list(device);
	}
	if (request->raw_port != VERBS_NO_RAW_PORT)
		device->raw_ports[request->raw_port] = true;
	*found = device;
	return 0;
}

static struct ibv_device *
find_by_name(struct ibv_device **list, const char *name)
{
	for (size_t i = 0; list[i] != NULL; i++) {
		if (strcmp(ibv_get_device_name(list[i]), name) == 0)
			return list[i];
	}
	return NULL;
}

int
verbs_device_get(const struct verbs_device_request *request, struct verbs_device **device)
{
	const char *port_name = request->port_name;
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_device *ibv_device;
	int ret;

	if (list == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "list the devices", verbs_errno());
	ibv_device = find_by_name(list, request->device_name);
	if (ibv_device != NULL) {
		pthread_mutex_lock(&devices_lock);
		ret = find_or_open(request, ibv_device, device);
		pthread_mutex_unlock(&devices_lock);
	} else {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "libibverbs has no provider for %s; run `apt-get install "
			    "ibverbs-providers`",
			    request->device_name);
		ret = -ENODEV;
	}
	ibv_free_device_list(list);
	return ret;
}

struct verbs_device *
verbs_device_attach(enum verbs_rings_kind rings, struct verbs_device_shared *shared, int command_fd)
{
	struct verbs_device *device = allocate_device(rings, shared);

	if (device == NULL) {
		close(command_fd);
		return NULL;
	}
	device->command_fd = command_fd;
	pthread_mutex_lock(&devices_lock);
	add_to_list(device);
	pthread_mutex_unlock(&devices_lock);
	return device;
}

bool
verbs_device_put(struct verbs_device *device, uint8_t raw_port)
{
	bool last;

	pthread_mutex_lock(&devices_lock);
	device->raw_ports[raw_port] = false;
	device->references--;
	last = device->references == 0;
	if (last)
		LIST_REMOVE(device, entry);
	pthread_mutex_unlock(&devices_lock);
	if (last)
		free_device(device);
	return last;
}

bool
verbs_device_is_shared(const struct verbs_device *device)
{
	bool shared;

	pthread_mutex_lock(&devices_lock);
	shared = device->references > 1;
	pthread_mutex_unlock(&devices_lock);
	return shared;
}
