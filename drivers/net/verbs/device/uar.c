/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/log.h"
#include "device/port.h"
#include "device/uar.h"

#define UNCACHED_VARIABLE "MLX5_SHUT_UP_BF"

/* The second byte of a page's number says what the kernel maps there (hw/mlx5/main.c). */
#define MMAP_COMMAND_SHIFT 8
#define MMAP_UNCACHED_PAGE 3
#define MMAP_FIRST_DYNAMIC 9

RTE_ATOMIC(uint64_t *) verbs_uars[RTE_MAX_ETHPORTS][VERBS_MAX_UARS];

static size_t
page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

/* libmlx5 takes this wish only from the environment, which it reads as it opens a device. */
struct ibv_context *
verbs_uar_open_uncached(struct ibv_device *device)
{
	const char *value = getenv(UNCACHED_VARIABLE);
	struct ibv_context *context = NULL;
	char *saved = NULL;
	int error;

	if (value != NULL) {
		saved = strdup(value);
		if (saved == NULL)
			return NULL;
	}
	if (setenv(UNCACHED_VARIABLE, "1", 1) == 0)
		context = ibv_open_device(device);
	error = errno;
	if (saved != NULL)
		setenv(UNCACHED_VARIABLE, saved, 1);
	else
		unsetenv(UNCACHED_VARIABLE);
	free(saved);
	errno = error;
	return context;
}

enum verbs_doorbell_kind
verbs_uar_kind(uint64_t page_offset, uint32_t blueflame_size)
{
	const uint8_t command = (page_offset / page_size()) >> MMAP_COMMAND_SHIFT;

	if (command == MMAP_UNCACHED_PAGE)
		return VERBS_DOORBELL_UNCACHED;
	/* Of the static pages of an older kernel, the size says nothing about the mapping. */
	if (command < MMAP_FIRST_DYNAMIC)
		return VERBS_DOORBELL_PLAIN;
	if (blueflame_size == 0)
		return VERBS_DOORBELL_UNCACHED;
	if (blueflame_size == VERBS_BLUEFLAME_SIZE)
		return VERBS_DOORBELL_BLUEFLAME;
	return VERBS_DOORBELL_PLAIN;
}

static void
publish(uint16_t port_id, uint16_t index, uint64_t *doorbell)
{
	rte_atomic_store_explicit(&verbs_uars[port_id][index], doorbell, rte_memory_order_release);
}

int
verbs_uar_add(struct verbs_port *port, uint64_t *doorbell, uint64_t page_offset, uint16_t *index)
{
	struct verbs_uar_offsets *uars = &port->shared->uars;
	const uint64_t offset = page_offset | ((uintptr_t)doorbell % page_size());

	/* libmlx5 keeps a UAR's page until the context is closed, so entries stay true. */
	for (uint16_t i = 0; i < uars->count; i++) {
		if (uars->offsets[i] == offset) {
			*index = i;
			return 0;
		}
	}
	if (uars->count == VERBS_MAX_UARS) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "more than %u doorbell registers are in use; use fewer Tx queues",
			    VERBS_MAX_UARS);
		return -ENOSPC;
	}
	*index = uars->count++;
	uars->offsets[*index] = offset;
	publish(port->id, *index, doorbell);
	return 0;
}

static void
map_doorbell(struct verbs_port *port, uint16_t index)
{
	struct verbs_device *device = port->device;
	const uint64_t offset = port->shared->uars.offsets[index];
	const size_t within_page = offset % page_size();
	void *page = mmap(NULL, page_size(), PROT_WRITE, MAP_SHARED, device->command_fd,
			  (off_t)(offset - within_page));

	if (page == MAP_FAILED) {
		verbs_log_cannot(VERBS_LOG_QUEUE, port->name, "map a doorbell register", errno);
		/* Once is enough: every burst would fail and log in the same way. */
		close(device->command_fd);
		device->command_fd = -1;
		return;
	}
	publish(port->id, index, RTE_PTR_ADD(page, within_page));
}

uint64_t *
verbs_uar_map(uint16_t port_id, uint16_t index)
{
	struct verbs_port *port = verbs_port_by_id(port_id);

	pthread_mutex_lock(&port->lock);
	if (verbs_uar_if_mapped(port_id, index) == NULL && port->device->command_fd >= 0)
		map_doorbell(port, index);
	pthread_mutex_unlock(&port->lock);
	return verbs_uar_if_mapped(port_id, index);
}

void
verbs_uar_forget_all(struct verbs_port *port)
{
	for (uint16_t i = 0; i < VERBS_MAX_UARS; i++) {
		uint64_t *doorbell = verbs_uar_if_mapped(port->id, i);

		if (doorbell == NULL)
			continue;
		if (!port->primary)
			munmap(RTE_PTR_ALIGN_FLOOR(doorbell, page_size()), page_size());
		publish(port->id, i, NULL);
	}
}
