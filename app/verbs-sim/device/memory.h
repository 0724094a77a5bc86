/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory regions and their keys. */

#ifndef SIM_DEVICE_MEMORY_H
#define SIM_DEVICE_MEMORY_H

#include "device/object.h"

#define KEYS_MAX (1U << 16)

struct span {
	uint64_t start, length;
};

struct mr {
	struct object object;
	const struct object *pd;
	uint32_t key;
	bool writable;
	struct span memory;
	uint64_t iova;
	/* Parts that the program has unmapped since. A card would reach the old pages. */
	struct span *holes;
	size_t hole_count;
};

int mr_create(struct object *pd, struct span memory, uint64_t iova, bool writable,
	      struct mr **created);

/* The memory that a descriptor names, or NULL and what is wrong with it. */
uint8_t *key_translate(const struct object *pd, uint32_t key, uint64_t address, uint32_t length,
		       bool write, const char **problem);

/* Whether the bytes that a descriptor names overlap this memory. */
bool key_reaches(uint32_t key, uint64_t address, uint32_t length, struct span memory);

bool memory_is_mapped(uint64_t start, uint64_t length);
bool memory_can_pin(struct span memory, bool writable);

/* From now on, no key of this NIC reaches the memory. */
void mr_forget_memory(const struct nic *nic, struct span memory);

#endif
