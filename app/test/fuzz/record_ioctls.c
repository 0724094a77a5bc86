/* SPDX-License-Identifier: BSD-3-Clause */

/* Preloaded ahead of the simulator: writes each context's ioctls to a file in this folder. */

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "recording.h"

#define DESCRIPTORS_MAX 1024
#define CALLS_MAX 100
#define PAGE 4096
#define PLACES 1024
#define PLACE_SIZE (UINT64_C(1) << 20)

static struct recording {
	FILE *file;
	unsigned int calls;
	unsigned int page_count;
	uint64_t pages[PLACES];
} recordings[DESCRIPTORS_MAX];

/* Moves a value that is an address into the arena, where each page gets a place of its own. */
static uint64_t
relocate(struct recording *recording, uint64_t value)
{
	uint64_t page = value - value % PAGE;
	unsigned int place = 0;

	if (value >> 32 == 0 || msync((void *)(uintptr_t)page, PAGE, MS_ASYNC) != 0)
		return value;
	while (place < recording->page_count && recording->pages[place] != page)
		place++;
	if (place == recording->page_count && place < PLACES)
		recording->pages[recording->page_count++] = page;
	return ARENA + place * PLACE_SIZE + value % PAGE;
}

static void
write_bytes(struct recording *recording, const uint8_t *bytes, size_t length)
{
	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		size_t size = length - at < sizeof(uint64_t) ? length - at : sizeof(uint64_t);
		uint64_t value = 0;

		memcpy(&value, bytes + at, size);
		value = relocate(recording, value);
		(void)fwrite(&value, size, 1, recording->file);
	}
}

static void
write_call(struct recording *recording, const struct ib_uverbs_ioctl_hdr *header)
{
	const struct recorded_call call = {header->object_id, header->method_id, header->num_attrs};

	(void)fwrite(&call, sizeof(call), 1, recording->file);
	for (unsigned int i = 0; i < header->num_attrs; i++) {
		const struct ib_uverbs_attr *real = &header->attrs[i];
		struct recorded_attribute attribute = {real->attr_id, real->len,
						       real->flags & UVERBS_ATTR_F_MANDATORY,
						       RECORDED_VALUE};

		if ((real->flags & UVERBS_ATTR_F_VALID_OUTPUT) != 0 && real->len != 0)
			attribute.form = RECORDED_OUTPUT;
		else if (real->len > sizeof(real->data))
			attribute.form = RECORDED_INPUT;
		(void)fwrite(&attribute, sizeof(attribute), 1, recording->file);
		if (attribute.form == RECORDED_VALUE)
			write_bytes(recording, (const uint8_t *)&real->data, sizeof(real->data));
		else if (attribute.form == RECORDED_INPUT)
			write_bytes(recording, (const uint8_t *)(uintptr_t)real->data, real->len);
	}
	(void)fflush(recording->file);
}

static void
record(struct recording *recording, const struct ib_uverbs_ioctl_hdr *header)
{
	static unsigned int files;
	char name[128];

	if (header->object_id == UVERBS_OBJECT_DEVICE &&
	    header->method_id == UVERBS_METHOD_GET_CONTEXT) {
		if (recording->file != NULL)
			(void)fclose(recording->file);
		(void)snprintf(name, sizeof(name), "%.64s-%u", program_invocation_short_name,
			       files++);
		*recording = (struct recording){.file = fopen(name, "we")};
	}
	if (recording->file != NULL && recording->calls++ < CALLS_MAX)
		write_call(recording, header);
}

int
ioctl(int fd, unsigned long request, ...)
{
	int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
	va_list arguments;
	void *argument;
	int ret;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	ret = next(fd, request, argument);
	if (ret == 0 && (uint32_t)request == RDMA_VERBS_IOCTL && fd < DESCRIPTORS_MAX)
		record(&recordings[fd], argument);
	return ret;
}
