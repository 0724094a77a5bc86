/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>

#include "devx/mailbox.h"
#include "devx/prm.h"
#include "devx/umem.h"

bool
umem_resolve(const struct mailbox *mailbox, struct umem_part *part, uint64_t length,
	     uint32_t alignment, bool write)
{
	struct umem *umem = firmware_find(mailbox, OBJECT_UMEM, part->number);
	const char *problem;

	if (umem == NULL)
		return false;
	part->umem = &umem->object;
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
