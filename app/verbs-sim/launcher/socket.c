/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/socket.h"

int
socket_address(const char *path, struct sockaddr_un *address, struct message *why)
{
	size_t length = strlen(path);

	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (length == 0 || length >= sizeof(address->sun_path))
		return explain(why, "bad socket '%.128s': give a path of 1 to %zu bytes", path,
			       sizeof(address->sun_path) - 1);
	memcpy(address->sun_path, path, length);
	return 0;
}

static int
give_up(int fd)
{
	int error = errno;

	close(fd);
	return -error;
}

int
socket_connect(const struct sockaddr_un *address, int type)
{
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) != 0)
		return give_up(fd);
	return fd;
}

int
socket_listen(const struct sockaddr_un *address, int type)
{
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	/* Linux gives the path the mode that the socket has by then. */
	if (fchmod(fd, 0700) != 0 ||
	    bind(fd, (const struct sockaddr *)address, sizeof(*address)) != 0 ||
	    listen(fd, SOMAXCONN) != 0)
		return give_up(fd);
	return fd;
}

void
socket_remove_if_stale(const char *path)
{
	struct sockaddr_un address;
	struct message why;
	struct stat status;
	int fd;

	if (socket_address(path, &address, &why) < 0 || lstat(path, &status) != 0 ||
	    !S_ISSOCK(status.st_mode))
		return;
	/* A live socket refuses this type with another errno, and its owner notices nothing. */
	fd = socket_connect(&address, SOCK_DGRAM);
	if (fd >= 0)
		close(fd);
	else if (fd == -ECONNREFUSED)
		unlink(path);
}
