/* SPDX-License-Identifier: BSD-3-Clause */

/* The control socket, at both ends. */

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "launcher/launcher.h"

#define CONNECT_PATIENCE_S 10
#define CONNECT_RETRY_NS (10 * NS_PER_MS)
#define RUNNING_BYTE CARDS_MAX

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int
make_address(const char *path, struct sockaddr_un *address, struct message *why)
{
	size_t length = strlen(path);

	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (length == 0 || length >= sizeof(address->sun_path))
		return explain(why, "bad control socket '%.128s': give a path of 1 to %zu bytes",
			       path, sizeof(address->sun_path) - 1);
	memcpy(address->sun_path, path, length);
	return 0;
}

static int
connect_once(const struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int error;

	if (fd < 0)
		return -errno;
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
		return fd;
	error = errno;
	close(fd);
	return -error;
}

/* A launcher that was killed leaves a socket on which nobody listens. */
static void
remove_if_stale(const struct sockaddr_un *address)
{
	struct stat status;
	int fd;

	if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
		return;
	fd = connect_once(address);
	if (fd >= 0)
		close(fd);
	else if (fd == -ECONNREFUSED)
		unlink(address->sun_path);
}

int
control_listen(const char *path, struct message *why)
{
	struct sockaddr_un address;
	mode_t old_mask;
	int fd, ret;

	if (make_address(path, &address, why) < 0)
		return -EINVAL;
	remove_if_stale(&address);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	/* Whoever connects can write to the board, so only its owner may. */
	old_mask = umask(0077);
	ret = fd < 0 ? fd : bind(fd, (struct sockaddr *)&address, sizeof(address));
	umask(old_mask);
	if (ret == 0 && listen(fd, SOMAXCONN) == 0)
		return fd;
	ret = explain(why,
		      "cannot listen on %s: %s; give --control a free path in a writable folder",
		      path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return ret;
}

void
control_serve(int listener, int board_fd)
{
	union descriptor_space space = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS}};
	char byte = 0;
	struct iovec data = {&byte, 1};
	struct msghdr message = {.msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &space,
				 .msg_controllen = sizeof(space)};
	int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (client < 0)
		return;
	memcpy(CMSG_DATA(&space.header), &board_fd, sizeof(board_fd));
	sendmsg(client, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
	close(client);
}

static int
receive_descriptor(int connection)
{
	struct timeval patience = {.tv_sec = CONNECT_PATIENCE_S};
	union descriptor_space space = {0};
	char byte;
	struct iovec data = {&byte, 1};
	struct msghdr message = {.msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &space,
				 .msg_controllen = sizeof(space)};
	int fd = -1;

	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) == 1 &&
	    space.header.cmsg_type == SCM_RIGHTS)
		memcpy(&fd, CMSG_DATA(&space.header), sizeof(fd));
	return fd;
}

int
control_connect(const char *path, struct message *why)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + CONNECT_PATIENCE_S * NS_PER_S;
	struct sockaddr_un address;
	int connection, fd;

	if (make_address(path, &address, why) < 0)
		return -EINVAL;
	while ((connection = connect_once(&address)) < 0) {
		if ((connection != -ENOENT && connection != -ECONNREFUSED) ||
		    time_ns(CLOCK_MONOTONIC) > deadline)
			return explain(why,
				       "no simulator answers on %s: %s; start verbs-sim with "
				       "--control and this path",
				       path, strerror(-connection));
		sleep_ns(CONNECT_RETRY_NS);
	}
	fd = receive_descriptor(connection);
	close(connection);
	if (fd < 0)
		return explain(why,
			       "%s is not the socket of a running simulator: give the path "
			       "that --control was given",
			       path);
	return fd;
}

static struct flock
byte_lock(unsigned int byte)
{
	return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

int
control_mark_running(int board_fd)
{
	struct flock lock = byte_lock(RUNNING_BYTE);

	return fcntl(board_fd, F_SETLK, &lock);
}

bool
control_is_running(int board_fd)
{
	struct flock lock = byte_lock(RUNNING_BYTE);

	return fcntl(board_fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int
control_claim_wire(int board_fd, unsigned int card)
{
	struct flock lock = byte_lock(card);

	return fcntl(board_fd, F_SETLKW, &lock);
}
