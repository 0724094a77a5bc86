/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/memory.h"

/* A key is an index and a byte that changes with each use. Index 1 would give MLX5_INVALID_LKEY. */
#define KEY_VARIANT_BITS 8
#define FIRST_KEY_INDEX 2

static struct mr *regions[KEYS_MAX];
static uint8_t variants[KEYS_MAX];
static uint32_t next_index = FIRST_KEY_INDEX;

bool
memory_is_mapped(uint64_t start, uint64_t length)
{
	uint64_t offset = start % sysconf(_SC_PAGESIZE);

	return start + length > start &&
	       msync(to_pointer(start - offset), length + offset, MS_ASYNC) == 0;
}

/* Whether the kernel could pin these pages. DPDK's unused address space is mapped PROT_NONE. */
bool
memory_can_pin(struct span memory, bool writable)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	uint64_t next = memory.start, end = memory.start + memory.length;
	char *line = NULL, *rest;
	size_t size = 0;

	if (maps == NULL)
		return memory_is_mapped(memory.start, memory.length);
	while (next < end && getline(&line, &size, maps) > 0) {
		uint64_t from = strtoull(line, &rest, 16);
		uint64_t to = strtoull(rest + 1, &rest, 16);

		if (to <= next)
			continue;
		if (from > next || rest[1] != 'r' || (writable && rest[2] != 'w'))
			break;
		next = to;
	}
	free(line);
	(void)fclose(maps);
	return next >= end;
}

/* Indexes go round, so that a stale key stays stale for as long as possible. */
static int
take_index(void)
{
	for (uint32_t tries = 0; tries < KEYS_MAX; tries++) {
		uint32_t index = next_index;

		next_index = index + 1 < KEYS_MAX ? index + 1 : FIRST_KEY_INDEX;
		if (regions[index] == NULL)
			return (int)index;
	}
	return -ENOMEM;
}

static void
release_mr(struct object *object)
{
	struct mr *mr = (struct mr *)object;

	regions[mr->key >> KEY_VARIANT_BITS] = NULL;
	free(mr->holes);
}

int
mr_create(struct object *pd, struct span memory, uint64_t iova, bool writable, struct mr **created)
{
	struct mr *mr;
	int index;

	if (memory.length == 0 || memory.start + memory.length < memory.start)
		return -EINVAL;
	if (!memory_can_pin(memory, writable))
		return -EFAULT;
	index = take_index();
	if (index < 0)
		return index;
	mr = object_create(pd->context, OBJECT_MR, sizeof(*mr));
	if (mr == NULL)
		return -ENOMEM;
	object_use(&mr->object, pd);
	mr->object.release = release_mr;
	mr->pd = pd;
	mr->key = (uint32_t)index << KEY_VARIANT_BITS | ++variants[index];
	mr->writable = writable;
	mr->memory = memory;
	mr->iova = iova;
	regions[index] = mr;
	*created = mr;
	return 0;
}

static const struct mr *
find_region(uint32_t key)
{
	const struct mr *mr = regions[(key >> KEY_VARIANT_BITS) % KEYS_MAX];

	if (mr == NULL || mr->key != key)
		return NULL;
	return mr;
}

static bool
touches_hole(const struct mr *mr, uint64_t start, uint32_t length)
{
	for (size_t i = 0; i < mr->hole_count; i++)
		if (ranges_overlap(mr->holes[i].start, mr->holes[i].length, start, length))
			return true;
	return false;
}

uint8_t *
key_translate(const struct object *pd, uint32_t key, uint64_t address, uint32_t length, bool write,
	      const char **problem)
{
	const struct mr *mr = find_region(key);
	uint64_t offset = mr != NULL ? address - mr->iova : 0;

	if (mr == NULL)
		*problem = "is unknown, or was deregistered";
	else if (mr->pd != pd)
		*problem = "belongs to another protection domain";
	else if (offset > mr->memory.length || length > mr->memory.length - offset)
		*problem = "does not cover them";
	else if (write && !mr->writable)
		*problem = "lacks IBV_ACCESS_LOCAL_WRITE";
	else if (touches_hole(mr, mr->memory.start + offset, length))
		*problem = "is stale: that memory was unmapped after it was registered";
	else
		return to_pointer(mr->memory.start + offset);
	return NULL;
}

bool
key_reaches(uint32_t key, uint64_t address, uint32_t length, struct span memory)
{
	const struct mr *mr = find_region(key);

	if (mr != NULL)
		address += mr->memory.start - mr->iova;
	return ranges_overlap(address, length, memory.start, memory.length);
}

static void
add_hole(struct mr *mr, struct span hole)
{
	struct span *holes;

	if (!ranges_overlap(mr->memory.start, mr->memory.length, hole.start, hole.length))
		return;
	for (size_t i = 0; i < mr->hole_count; i++)
		if (mr->holes[i].start == hole.start && mr->holes[i].length >= hole.length)
			return;
	holes = reallocarray(mr->holes, mr->hole_count + 1, sizeof(*holes));
	if (holes == NULL) {
		mr->memory.length = 0;
		return;
	}
	holes[mr->hole_count++] = hole;
	mr->holes = holes;
}

void
mr_forget_memory(const struct nic *nic, struct span memory)
{
	struct context *context;
	struct object *object;

	TAILQ_FOREACH(context, &nic->contexts, link)
		LIST_FOREACH(object, &context->objects_of_type[OBJECT_MR], type_link)
			add_hole((struct mr *)object, memory);
}
