/* SPDX-License-Identifier: BSD-3-Clause */

/* These would rename or inline the functions that are defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/device.h"
#include "preload/interpose.h"
#include "preload/sysfs.h"

#define SYSFS "/sys/"

static UNINSTRUMENTED bool
is_in_sysfs(const char *path)
{
	const char *volatile checked = path; /* libc declares it non-null; programs disagree */

	for (size_t i = 0; checked != NULL && path[i] == SYSFS[i]; i++)
		if (SYSFS[i + 1] == '\0')
			return true;
	return false;
}

/* The length of the path's start that must exist in our tree for it to move there, or 0. */
static size_t
deciding_length(const char *below)
{
	static const char *const lists[] = {"class/infiniband/", "class/net/", "class/ptp/",
					    "bus/pci/devices/"};
	static const char auxiliary[] = "bus/auxiliary/devices";

	if (strncmp(below, auxiliary, strlen(auxiliary)) == 0)
		return strlen(auxiliary);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		size_t length = strlen(lists[i]);

		if (strncmp(below, lists[i], length) == 0 && strchr("./", below[length]) == NULL)
			return length + strcspn(below + length, "/");
	}
	return 0;
}

static const char *
move_if_ours(const char *path, char moved[PATH_MAX])
{
	const char *below = path + strlen(SYSFS);
	size_t deciding = deciding_length(below);
	int saved_errno = errno;
	bool ours;

	if (deciding == 0 || !device_attach())
		return path;
	(void)snprintf(moved, PATH_MAX, "%s/" SYSFS_FOLDER "/%.*s", device.board->directory,
		       (int)deciding, below);
	ours = faccessat(AT_FDCWD, moved, F_OK, 0) == 0;
	errno = saved_errno;
	if (!ours || snprintf(moved, PATH_MAX, "%s/" SYSFS_FOLDER "/%s", device.board->directory,
			      below) >= PATH_MAX)
		return path;
	return moved;
}

UNINSTRUMENTED const char *
sysfs_move(const char *path, char moved[PATH_MAX])
{
	return is_in_sysfs(path) ? move_if_ours(path, moved) : path;
}

INTERPOSED DIR *
opendir(const char *name)
{
	char moved[PATH_MAX];

	return NEXT(opendir)(sysfs_move(name, moved));
}

/* This is how ls looks at a path. */
INTERPOSED int
statx(int dirfd, const char *path, int flags, unsigned int mask, struct statx *buf)
{
	char moved[PATH_MAX];

	return NEXT(statx)(dirfd, sysfs_move(path, moved), flags, mask, buf);
}

/* What _FORTIFY_SOURCE makes of realpath(). */
INTERPOSED char *__realpath_chk(const char *name, char *resolved, size_t size);

char *
__realpath_chk(const char *name, char *resolved, size_t size)
{
	char moved[PATH_MAX];

	return NEXT(__realpath_chk)(sysfs_move(name, moved), resolved, size);
}
