/* SPDX-License-Identifier: BSD-3-Clause */

/* The libc calls through which libibverbs reaches a kernel. All else passes straight through. */

/* These would rename or inline the functions that are defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <linux/sockios.h>

#include "cm/channel.h"
#include "device/channel.h"
#include "device/memory.h"
#include "device/violation.h"
#include "engine/dma.h"
#include "loop/loop.h"
#include "preload/ethtool.h"
#include "preload/host.h"
#include "preload/interpose.h"
#include "preload/ptp.h"
#include "preload/rdma_cm.h"
#include "preload/sysfs.h"
#include "uverbs/dispatch.h"

#define NODE_PREFIX "/dev/infiniband/uverbs"
#define UDEV_FOLDER "/dev/char/"
#define NODE_MAJOR_TEXT "231"
#define NOT_A_NODE (-1)

/* Why this thread could not open a node just now, or 0. */
static __thread int node_error __attribute__((tls_model("initial-exec")));

static UNINSTRUMENTED bool
has_contexts(void)
{
	return __atomic_load_n(&device.context_count, __ATOMIC_ACQUIRE) != 0 &&
	       !device_is_calling();
}

/* The number after the prefix, if that is all that follows it. */
static UNINSTRUMENTED long
number_after(const char *prefix, const char *path)
{
	const char *volatile checked = path; /* libc declares it non-null; programs disagree */
	size_t i = 0;
	long number;
	char *end;

	while (checked != NULL && prefix[i] != '\0' && path[i] == prefix[i])
		i++;
	if (prefix[i] != '\0' || !device_attach())
		return NOT_A_NODE;
	number = strtol(path + i, &end, 10);
	if (end == path + i || *end != '\0' || number < 0)
		return NOT_A_NODE;
	return number;
}

/* Nodes beyond our cards get a number too, so that the host's own devices stay hidden. */
static UNINSTRUMENTED int
node_number(const char *path)
{
	long minor = number_after(UDEV_FOLDER NODE_MAJOR_TEXT ":", path);
	long number;

	if (minor >= UVERBS_FIRST_MINOR)
		number = minor - UVERBS_FIRST_MINOR;
	else
		number = number_after(NODE_PREFIX, path);
	return (int)MIN(number, CARDS_MAX);
}

static UNINSTRUMENTED long
ptp_index(const char *path)
{
	long index = number_after(PTP_PREFIX, path);

	return index != NOT_A_NODE && ptp_is_node(index) ? index : NOT_A_NODE;
}

/* Takes the lock, also when it returns NULL. */
static struct nic *
lock_and_find_nic(int number)
{
	const struct card *card;

	device_lock();
	if ((unsigned int)number >= device.nic_count)
		return NULL;
	card = device.nics[number].card;
	if (card->faults.unplugged || !card->spec.uverbs ||
	    card->spec.settings.node == NODE_MISSING)
		return NULL;
	return &device.nics[number];
}

static void
describe_node(const struct nic *nic, struct stat *status)
{
	status->st_mode = S_IFCHR | (nic->settings->node == NODE_UNREADABLE ? 0 : 0666);
	status->st_rdev = makedev(UVERBS_MAJOR, UVERBS_FIRST_MINOR + (nic - device.nics));
	status->st_size = 0;
}

static int
stat_node(int number, struct stat *status)
{
	const struct nic *nic = lock_and_find_nic(number);

	if (nic != NULL) {
		*status = (struct stat){.st_nlink = 1};
		describe_node(nic, status);
	}
	device_unlock();
	return libc_result(nic != NULL ? 0 : -ENOENT);
}

static int
open_context(struct nic *nic, int flags)
{
	int ret;

	if (nic == NULL)
		return -ENOENT;
	if (nic->settings->node == NODE_UNREADABLE)
		return -EACCES;
	ret = loop_start_thread();
	if (ret != 0)
		return ret;
	device_sync();
	return context_open(nic, (flags & O_CLOEXEC) != 0);
}

static int
open_node(int number, int flags)
{
	int ret = open_context(lock_and_find_nic(number), flags);

	device_unlock();
	node_error = MAX(-ret, 0);
	return libc_result(ret);
}

/*
 * When a node does not open, libibverbs waits five seconds for udev's link to it, and then fails
 * with the same errno. This spares it the wait, and the difference on a host without udev.
 */
INTERPOSED int
inotify_add_watch(int fd, const char *name, uint32_t mask)
{
	int error = node_error;

	node_error = 0;
	if (error != 0 && strcmp(name, UDEV_FOLDER) == 0)
		return libc_result(-error);
	return NEXT(inotify_add_watch)(fd, name, mask);
}

/* A cheap test that spares most descriptors the lock: a memfd is a file without a name. */
static bool
may_be_context(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_nlink == 0 &&
	       status->st_size == PAGE_COUNT * sysconf(_SC_PAGESIZE);
}

/* may_be_context() for a descriptor, leaving errno alone. */
static bool
may_hold_context(int fd, struct stat *status)
{
	int saved_errno = errno;
	bool candidate = fstatat(fd, "", status, AT_EMPTY_PATH) == 0 && may_be_context(status);

	errno = saved_errno;
	return candidate;
}

static UNINSTRUMENTED int
stat_path(const char *path, struct stat *status)
{
	int number = node_number(path);
	char moved[PATH_MAX];

	if (rdma_cm_is_node(path))
		return rdma_cm_stat(status);
	if (ptp_index(path) != NOT_A_NODE)
		return ptp_stat(ptp_index(path), status);
	if (number == NOT_A_NODE)
		return NEXT(stat)(sysfs_move(path, moved), status);
	return stat_node(number, status);
}

INTERPOSED int
access(const char *name, int type)
{
	int number = node_number(name);
	struct stat status = {0};
	char moved[PATH_MAX];

	if (rdma_cm_is_node(name))
		return rdma_cm_stat(&status);
	if (number == NOT_A_NODE && ptp_index(name) == NOT_A_NODE)
		return NEXT(access)(sysfs_move(name, moved), type);
	if (stat_path(name, &status) != 0)
		return -1;
	if ((status.st_mode & type) != (mode_t)type)
		return libc_result(-EACCES);
	return 0;
}

static UNINSTRUMENTED int
stat_descriptor(int fd, struct stat *status)
{
	int ret = NEXT(fstat)(fd, status);
	const struct context *context;

	if (ret == 0)
		rdma_cm_disguise(status);
	if (ret != 0 || !has_contexts() || !may_be_context(status))
		return ret;
	device_lock();
	context = context_find(status);
	if (context != NULL)
		describe_node(context->nic, status);
	device_unlock();
	return 0;
}

/* The versioned forms serve programs built before glibc 2.33, and ThreadSanitizer's runtime. */
INTERPOSED int __xstat(int version, const char *file, struct stat *buf);
INTERPOSED int __fxstat(int version, int fd, struct stat *buf);
INTERPOSED int __xstat64(int version, const char *file, struct stat *buf);
INTERPOSED int __fxstat64(int version, int fd, struct stat *buf);

INTERPOSED int
stat(const char *file, struct stat *buf)
{
	return stat_path(file, buf);
}

INTERPOSED int
fstat(int fd, struct stat *buf)
{
	return stat_descriptor(fd, buf);
}

int
__xstat(int version, const char *file, struct stat *buf)
{
	(void)version;
	return stat_path(file, buf);
}

int
__fxstat(int version, int fd, struct stat *buf)
{
	(void)version;
	return stat_descriptor(fd, buf);
}

INTERPOSED int
stat64(const char *file, struct stat64 *buf)
{
	return stat_path(file, (struct stat *)buf);
}

INTERPOSED int
fstat64(int fd, struct stat64 *buf)
{
	return stat_descriptor(fd, (struct stat *)buf);
}

int
__xstat64(int version, const char *file, struct stat *buf)
{
	(void)version;
	return stat_path(file, buf);
}

int
__fxstat64(int version, int fd, struct stat *buf)
{
	(void)version;
	return stat_descriptor(fd, buf);
}

INTERPOSED int
open(const char *file, int oflag, ...)
{
	int number = node_number(file);
	char moved[PATH_MAX];
	va_list arguments;
	mode_t mode = 0;

	if (number != NOT_A_NODE)
		return open_node(number, oflag);
	if (rdma_cm_is_node(file))
		return rdma_cm_open(oflag);
	if (ptp_index(file) != NOT_A_NODE)
		return ptp_open(ptp_index(file), oflag);
	va_start(arguments, oflag);
	if (open_takes_mode(oflag))
		mode = va_arg(arguments, mode_t);
	va_end(arguments);
	return host_file_opened(file, NEXT(open)(sysfs_move(file, moved), oflag, mode));
}

EXPORTED int open64(const char *file, int oflag, ...) __attribute__((alias("open")));

/* What _FORTIFY_SOURCE makes of an open() whose flags are not constant. */
INTERPOSED int __open_2(const char *file, int oflag);
EXPORTED int __open64_2(const char *file, int oflag) __attribute__((alias("__open_2")));

int
__open_2(const char *file, int oflag)
{
	return open(file, oflag, 0);
}

static bool
may_be_channel(const struct stat *status)
{
	return S_ISSOCK(status->st_mode) &&
	       __atomic_load_n(&device.channel_count, __ATOMIC_ACQUIRE) != 0;
}

INTERPOSED int
close(int fd)
{
	struct cm_channel *channel = rdma_cm_channel(fd);
	struct context *context;
	struct stat status;
	int ret;

	if (channel != NULL)
		return rdma_cm_close(channel, fd);
	status.st_mode = 0;
	if (!has_contexts() || !(may_hold_context(fd, &status) || may_be_channel(&status)))
		return NEXT(close)(fd);
	ret = NEXT(close)(fd) == 0 ? 0 : -errno;
	device_lock();
	channel_collect_closed();
	context = context_find(&status);
	if (context != NULL)
		context_closed(context);
	device_unlock();
	return libc_result(ret);
}

static int
serve_ioctl(const struct stat *status, void *header)
{
	struct context *context;
	int ret;

	device_lock();
	context = context_find(status);
	device_sync();
	if (context != NULL)
		ret = uverbs_ioctl(context, header);
	else
		ret = not_simulated(device.nics, "a call on a context that another process opened");
	device_unlock();
	return libc_result(ret);
}

INTERPOSED int
ioctl(int fd, unsigned long request, ...)
{
	struct stat status;
	va_list arguments;
	void *argument;
	int result;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if ((uint32_t)request == RDMA_VERBS_IOCTL && may_hold_context(fd, &status) &&
	    device_attach())
		return serve_ioctl(&status, argument);
	if ((uint32_t)request == SIOCETHTOOL)
		return ethtool_ioctl(NEXT(ioctl), fd, argument);
	if (ptp_ioctl(fd, request, argument, &result))
		return result;
	return NEXT(ioctl)(fd, request, argument);
}

static void
forget(void *start, size_t length)
{
	struct span memory = {
		.start = (uintptr_t)start,
		.length = roundup(length, sysconf(_SC_PAGESIZE)),
	};
	int saved_errno = errno;

	device_lock();
	dma_forget_memory(memory);
	device_unlock();
	errno = saved_errno;
}

INTERPOSED int
munmap(void *addr, size_t len)
{
	if (has_contexts())
		forget(addr, len);
	return NEXT(munmap)(addr, len);
}

/* DPDK frees memory by mapping over it. */
INTERPOSED void *
mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	if ((flags & MAP_FIXED) != 0 && has_contexts())
		forget(addr, len);
	return NEXT(mmap)(addr, len, prot, flags, fd, offset);
}

INTERPOSED void *
mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	return mmap(addr, len, prot, flags, fd, offset);
}
