/* SPDX-License-Identifier: BSD-3-Clause */

/* These would rename or inline the functions that are defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "preload/host.h"
#include "preload/interpose.h"
#include "preload/sysfs.h"
#include "uverbs/memlock.h"

#define COUNTER_FILE "out_of_buffer"

static UNINSTRUMENTED bool
is_named(const char *path, const char *name)
{
	const char *last = path;

	for (const char *c = path; *c != '\0'; c++)
		if (*c == '/')
			last = c + 1;
	while (*name != '\0' && *last == *name) {
		last++;
		name++;
	}
	return *last == *name;
}

/* Each reader gets a file of its own, so none sees a number half written. */
static void
replace_with_number(int fd, uint32_t number)
{
	int text = memfd_create(COUNTER_FILE, MFD_CLOEXEC);

	if (text < 0)
		return;
	if (dprintf(text, "%u\n", number) > 0 && lseek(text, 0, SEEK_SET) == 0)
		dup3(text, fd, (fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
	close(text);
}

static void
serve_counter(int fd)
{
	struct stat status;

	if (!device_attach() || fstat(fd, &status) != 0 ||
	    status.st_dev != device.board->sysfs_device)
		return;
	device_lock();
	FOR_EACH_NIC(nic)
		if (nic->card->counter_inode == status.st_ino)
			replace_with_number(fd, card_out_of_buffer(nic->card));
	device_unlock();
}

UNINSTRUMENTED int
host_file_opened(const char *path, int fd)
{
	if (fd >= 0 && is_named(path, COUNTER_FILE))
		serve_counter(fd);
	return fd;
}

INTERPOSED int
openat(int fd, const char *file, int oflag, ...)
{
	va_list arguments;
	mode_t mode = 0;

	va_start(arguments, oflag);
	if (open_takes_mode(oflag))
		mode = va_arg(arguments, mode_t);
	va_end(arguments);
	return host_file_opened(file, NEXT(openat)(fd, file, oflag, mode));
}

EXPORTED int openat64(int fd, const char *file, int oflag, ...) __attribute__((alias("openat")));

INTERPOSED FILE *
fopen(const char *filename, const char *modes)
{
	char moved[PATH_MAX];
	FILE *stream = NEXT(fopen)(sysfs_move(filename, moved), modes);

	if (stream != NULL)
		host_file_opened(filename, fileno(stream));
	return stream;
}

INTERPOSED FILE *
fopen64(const char *filename, const char *modes)
{
	return fopen(filename, modes);
}

static void
show_memlock_setting(struct rlimit *limit)
{
	uint64_t setting;

	if (!device_attach() || device_is_calling())
		return;
	device_lock();
	setting = memlock_lowest_setting();
	device_unlock();
	if (setting != UINT64_MAX)
		*limit = (struct rlimit){.rlim_cur = setting, .rlim_max = setting};
}

INTERPOSED int
getrlimit(__rlimit_resource_t resource, struct rlimit *rlimits)
{
	int ret = prlimit(0, resource, NULL, rlimits);

	if (ret == 0 && resource == RLIMIT_MEMLOCK)
		show_memlock_setting(rlimits);
	return ret;
}

INTERPOSED int
getrlimit64(__rlimit_resource_t resource, struct rlimit64 *rlimits)
{
	return getrlimit(resource, (struct rlimit *)rlimits);
}
