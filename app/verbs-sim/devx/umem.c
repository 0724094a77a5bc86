/* SPDX-License-Identifier: BSD-3-Clause */

/* UMEMs: pinned memory in which DevX queues keep their rings and doorbell records. */

#include <inttypes.h>

#include "devx/firmware.h"

#define ACCESS_KNOWN                                                                               \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |               \
	 IBV_ACCESS_RELAXED_ORDERING)

struct umem {
	struct numbered base;
	struct span memory;
	bool writable;
};

int
reg_umem(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE);
	struct span memory = {request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR),
			      request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN)};
	uint32_t access = request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	bool writable = (access & IBV_ACCESS_LOCAL_WRITE) != 0;
	struct umem *umem;

	if (handle == NULL || memory.start + memory.length <= memory.start ||
	    (access & ~ACCESS_KNOWN) != 0 || ((access & IBV_ACCESS_REMOTE_WRITE) != 0 && !writable))
		return -EINVAL;
	if (request_attribute(request, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD) != NULL)
		return not_simulated(request->nic, "a UMEM in a dma-buf");
	if (!memory_can_pin(memory, writable))
		return -EFAULT;
	umem = object_create(request->context, OBJECT_UMEM, sizeof(*umem));
	if (umem == NULL)
		return -ENOMEM;
	umem->base.number = ring_next_number();
	umem->memory = memory;
	umem->writable = writable;
	handle->data = umem->base.object.handle;
	request_write_u32(request, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, umem->base.number);
	return 0;
}

int
dereg_umem(const struct request *request)
{
	return request_destroy(request, OBJECT_UMEM, MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE);
}

bool
umem_resolve(const struct mailbox *mailbox, struct umem_part *part, uint64_t length,
	     uint32_t alignment, bool write)
{
	struct umem *umem = firmware_find(mailbox, OBJECT_UMEM, part->number);
	const char *problem;

	if (umem == NULL)
		return false;
	part->umem = &umem->base.object;
	part->address = umem->memory.start + part->offset;
	if (part->offset > umem->memory.length || length > umem->memory.length - part->offset)
		problem = "run past its end";
	else if (part->address % alignment != 0)
		problem = "are misaligned";
	else if (write && !umem->writable)
		problem = "need IBV_ACCESS_LOCAL_WRITE";
	else if (!memory_is_mapped(part->address, length))
		problem = "were unmapped after it was registered";
	else
		return true;
	firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
			"%" PRIu64 " bytes at offset %" PRIu64 " of UMEM 0x%x %s", length,
			part->offset, part->number, problem);
	return false;
}
