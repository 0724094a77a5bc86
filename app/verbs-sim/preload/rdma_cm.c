/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "preload/interpose.h"
#include "preload/rdma_cm.h"

#define NODE "/dev/infiniband/rdma_cm"

/* Until the first open, no instrumented code may run. */
static bool ever_opened;

UNINSTRUMENTED bool
rdma_cm_is_node(const char *path)
{
	const char *volatile checked = path; /* libc declares it non-null; programs disagree */

	for (size_t i = 0; checked != NULL && path[i] == NODE[i]; i++)
		if (NODE[i] == '\0')
			return device_attach();
	return false;
}

int
rdma_cm_open(int flags)
{
	int ret;

	device_lock();
	ret = cm_open(flags);
	device_unlock();
	__atomic_store_n(&ever_opened, true, __ATOMIC_RELEASE);
	return libc_result(ret);
}

int
rdma_cm_stat(struct stat *status)
{
	bool loaded;

	device_lock();
	loaded = cm_is_loaded();
	device_unlock();
	*status = (struct stat){.st_mode = S_IFCHR | 0666, .st_nlink = 1};
	return libc_result(loaded ? 0 : -ENOENT);
}

static UNINSTRUMENTED bool
may_be_open(void)
{
	return __atomic_load_n(&ever_opened, __ATOMIC_ACQUIRE) && !device_is_calling();
}

UNINSTRUMENTED void
rdma_cm_disguise(struct stat *status)
{
	if (may_be_open() && cm_find(status) != NULL)
		status->st_mode = S_IFCHR | 0666;
}

UNINSTRUMENTED struct cm_channel *
rdma_cm_channel(int fd)
{
	struct cm_channel *channel = NULL;
	struct stat status;

	if (may_be_open()) {
		int saved_errno = errno;

		if (fstatat(fd, "", &status, AT_EMPTY_PATH) == 0)
			channel = cm_find(&status);
		errno = saved_errno;
	}
	return channel;
}

int
rdma_cm_close(struct cm_channel *channel, int fd)
{
	int ret;

	device_lock();
	ret = close(fd);
	cm_closed(channel);
	device_unlock();
	return ret;
}

INTERPOSED ssize_t
write(int fd, const void *buf, size_t n)
{
	struct cm_channel *channel = rdma_cm_channel(fd);

	if (channel == NULL)
		return NEXT(write)(fd, buf, n);
	if (libc_result(cm_write(channel, fd, buf, n)) < 0)
		return -1;
	return (ssize_t)n;
}
