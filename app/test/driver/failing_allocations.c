/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include <rte_interrupts.h>
#include <rte_malloc.h>

#include "failing_allocations.h"

int allocations_left = -1;
bool allocation_failed;

static bool
allocation_fails(void)
{
	if (allocations_left < 0 || allocations_left-- != 0)
		return false;
	allocation_failed = true;
	errno = ENOMEM;
	return true;
}

/* The linker sends the driver's calls here. */
#define WRAP(name, parameters, arguments)                                                          \
	void *__real_##name parameters;                                                            \
	void *__wrap_##name parameters;                                                            \
	void *__wrap_##name parameters                                                             \
	{                                                                                          \
		return allocation_fails() ? NULL : __real_##name arguments;                        \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(tsearch, (const void *key, void **root, __compar_fn_t compare), (key, root, compare))
WRAP(rte_zmalloc, (const char *type, size_t size, unsigned int align), (type, size, align))
WRAP(rte_zmalloc_socket, (const char *type, size_t size, unsigned int align, int socket),
     (type, size, align, socket))
WRAP(rte_intr_instance_alloc, (uint32_t flags), (flags))
/* NOLINTEND(bugprone-macro-parentheses) */
