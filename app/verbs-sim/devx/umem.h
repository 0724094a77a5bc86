/* SPDX-License-Identifier: BSD-3-Clause */

/* UMEMs: pinned memory in which DevX queues keep their rings and doorbell records. */

#ifndef SIM_DEVX_UMEM_H
#define SIM_DEVX_UMEM_H

#include "device/memory.h"
#include "devx/objects.h"

struct umem {
	struct object object;
	struct span memory;
	bool writable;
};

/* A part of a UMEM that a command names. */
struct umem_part {
	uint32_t number;
	uint64_t offset;
	struct object *umem;
	uint64_t address;
};

/* Fills in the UMEM and the address, or says why the part cannot be used. */
bool umem_resolve(const struct mailbox *mailbox, struct umem_part *part, uint64_t length,
		  uint32_t alignment, bool write);

#endif
