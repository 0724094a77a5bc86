/* SPDX-License-Identifier: BSD-3-Clause */

/* The simulator's uverbs front end. Input: the ioctls of one context, as recording.h has them. */

#include <netinet/in.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/object.h"
#include "engine/dma.h"
#include "frames.h"
#include "fuzz.h"
#include "loop/loop.h"
#include "packet/reformat.h"
#include "recording.h"
#include "steering/route.h"
#include "uverbs/dispatch.h"
#include "uverbs/request.h"
#include "wire/receive.h"

#define ATTRIBUTES_MAX 32
#define DESCRIPTORS_MAX 1024

static struct buffer {
	uint8_t *bytes;
	size_t length;
} buffers[ATTRIBUTES_MAX];

/*
 * A card writes wherever a program tells it to, so the fuzzer's own memory has to look unmapped.
 * The linker sends the simulator's two ways of asking here.
 */
int wrapped_msync(void *start, size_t length, int flags) __asm__("__wrap_msync");
FILE *wrapped_fopen(const char *path, const char *mode) __asm__("__wrap_fopen64");

int
wrapped_msync(void *start, size_t length, int flags)
{
	uint64_t offset = (uintptr_t)start - ARENA;

	(void)flags;
	for (size_t i = 0; i < ATTRIBUTES_MAX; i++) {
		uintptr_t bytes = (uintptr_t)buffers[i].bytes;

		if (bytes != 0 && (uintptr_t)start == bytes - bytes % sysconf(_SC_PAGESIZE) &&
		    (uintptr_t)start + length == bytes + buffers[i].length)
			return 0;
	}
	return offset < ARENA_SIZE && length <= ARENA_SIZE - offset ? 0 : -1;
}

FILE *
wrapped_fopen(const char *path, const char *mode)
{
	static char maps[] = "200000000000-200100000000 rw-p\n";

	REQUIRE(strcmp(path, "/proc/self/maps") == 0);
	return fmemopen(maps, strlen(maps), mode);
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct board *board = board_create(memfd_create("board", MFD_CLOEXEC));
	struct message why;

	(void)argc;
	(void)argv;
	REQUIRE(mmap(to_pointer(ARENA), ARENA_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
		     0) == to_pointer(ARENA));
	REQUIRE(board != NULL);
	board->card_count = 1;
	board->cards[0].cable = NO_CABLE;
	REQUIRE(spec_parse("mlx5_0,memlock=1G", &board->cards[0].spec, &why) == 0);
	REQUIRE(device_attach_board(board));
	return 0;
}

static struct ib_uverbs_attr
read_attribute(struct input *input, struct buffer *buffer)
{
	struct recorded_attribute recorded = INPUT(input, struct recorded_attribute);
	struct ib_uverbs_attr attribute = {
		.attr_id = recorded.id, .len = recorded.length, .flags = recorded.flags};
	struct input nothing = {.next = input->next};

	if (recorded.form % RECORDED_FORMS == RECORDED_VALUE) {
		attribute.data = INPUT(input, uint64_t);
		return attribute;
	}
	buffer->length = recorded.length;
	buffer->bytes =
		input_copy(recorded.form % RECORDED_FORMS == RECORDED_INPUT ? input : &nothing,
			   buffer->length);
	attribute.data = (uintptr_t)buffer->bytes;
	return attribute;
}

static unsigned int
count_objects(const struct context *context)
{
	const struct object *object;
	unsigned int count = 0;

	TAILQ_FOREACH(object, &context->objects, link)
		count++;
	return count;
}

static void
call(struct context *context, struct input *input)
{
	struct recorded_call recorded = INPUT(input, struct recorded_call);
	unsigned int count = recorded.attribute_count % ATTRIBUTES_MAX, wqes = 0;
	size_t length = sizeof(struct ib_uverbs_ioctl_hdr) + count * sizeof(struct ib_uverbs_attr);
	struct ib_uverbs_ioctl_hdr *header = calloc(1, length);
	unsigned int objects = count_objects(context);
	int ret;

	REQUIRE(header != NULL);
	header->length = length;
	header->object_id = recorded.object;
	header->method_id = recorded.method;
	header->num_attrs = count;
	header->driver_id = RDMA_DRIVER_MLX5;
	for (unsigned int i = 0; i < count; i++)
		header->attrs[i] = read_attribute(input, &buffers[i]);
	ret = uverbs_ioctl(context, header);
	REQUIRE(ret <= 0 && ret > -4096);
	REQUIRE(ret == 0 || count_objects(context) <= objects);
	for (unsigned int i = 0; i < count; i++) {
		free(buffers[i].bytes);
		buffers[i].bytes = NULL;
	}
	free(header);
	loop_run_once(&wqes);
}

/* A frame meets whatever rules and queues the calls have left, in each direction. */
static void
steer_a_frame(struct nic *nic)
{
	uint8_t frame[120];
	uint32_t length = sizeof(frame);

	frame_build(&(struct shape){.length = sizeof(frame), .vlan = 5, .tunnel = VXLAN}, frame);
	dma_begin();
	wire_receive(nic, frame, sizeof(frame));
	dma_end();
	REQUIRE(route_send(nic, frame, &length) == NULL || length <= EDITED_FRAME_MAX);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {.next = data, .left = size};
	struct nic *nic = device.nics;
	struct context *context;
	int fd;

	device_lock();
	device_sync();
	fd = context_open(nic, true);
	REQUIRE(fd >= 0);
	context = TAILQ_FIRST(&nic->contexts);
	while (input.left != 0) {
		call(context, &input);
		steer_a_frame(nic);
	}
	close(fd);
	context_closed(context);
	/* The descriptors that the calls returned all came after the context's. */
	close_range(fd, DESCRIPTORS_MAX, 0);
	REQUIRE(TAILQ_EMPTY(&nic->contexts));
	REQUIRE(TAILQ_EMPTY(&nic->send_queues) && TAILQ_EMPTY(&nic->receive_queues));
	REQUIRE(nic->steering.roots[0] == NULL && nic->steering.roots[1] == NULL);
	madvise(to_pointer(ARENA), ARENA_SIZE, MADV_DONTNEED);
	device_unlock();
	return 0;
}
