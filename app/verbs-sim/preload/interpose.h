/* SPDX-License-Identifier: BSD-3-Clause */

/* How a libc function is replaced, and the real one still reached. */

#ifndef SIM_PRELOAD_INTERPOSE_H
#define SIM_PRELOAD_INTERPOSE_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cm/cm.h"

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

/* Takes what open() gave for this path, and returns it. A counter in sysfs gets its value. */
int host_file_opened(const char *path, int fd);

/* For /dev/infiniband/rdma_cm. Those that stand for a libc call fail as it does. */
struct cm_channel;

bool rdma_cm_is_node(const char *path);
int rdma_cm_open(int flags);
int rdma_cm_stat(struct stat *status);
struct cm_channel *rdma_cm_channel(int fd);
int rdma_cm_close(struct cm_channel *channel, int fd);

/* Makes the status of a channel's descriptor that of a character device. */
void rdma_cm_disguise(struct stat *status);

#endif
