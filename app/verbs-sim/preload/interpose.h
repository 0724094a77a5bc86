/* SPDX-License-Identifier: BSD-3-Clause */

/* How a libc function is replaced, and the real one still reached. */

#ifndef SIM_PRELOAD_INTERPOSE_H
#define SIM_PRELOAD_INTERPOSE_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/util.h"

/* A sanitizer's runtime calls some of these before it can serve instrumented code. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))
#define INTERPOSED EXPORTED UNINSTRUMENTED

#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *next;                                                                 \
		(__typeof__(&(name)))find_next(&next, #name);                                      \
	})

_Static_assert(sizeof(struct stat) == sizeof(struct stat64), "only 64-bit systems are served");

static inline UNINSTRUMENTED void *
find_next(void **cache, const char *name)
{
	void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (function == NULL) {
		function = dlsym(RTLD_NEXT, name);
		__atomic_store_n(cache, function, __ATOMIC_RELAXED);
	}
	return function;
}

/* Turns a negative errno into libc's way of failing. */
static inline int
libc_result(int ret)
{
	if (ret >= 0)
		return ret;
	errno = -ret;
	return -1;
}

/* Whether an open() with these flags has a third argument. */
static inline UNINSTRUMENTED bool
open_takes_mode(int flags)
{
	return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
}

#endif
