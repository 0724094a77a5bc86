/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/board.h"
#include "launcher/control.h"
#include "launcher/socket.h"

#define CONNECT_PATIENCE_S 10
#define CONNECT_RETRY_NS (10 * NS_PER_MS)
#define RUNNING_BYTE CARDS_MAX

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int
control_listen(const char *path, struct message *why)
{
	struct sockaddr_un address;
	int fd;

	if (socket_address(path, &address, why) < 0)
		return -EINVAL;
	socket_remove_if_stale(path);
	fd = socket_listen(&address, SOCK_STREAM | SOCK_NONBLOCK);
	if (fd >= 0)
		return fd;
	return explain(why,
		       "cannot listen on %s: %s; give --control a free path in a writable folder",
		       path, strerror(-fd));
}

void
control_serve(int listener, int board_fd)
{
	union descriptor_space space = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS}};
	char byte = 0;
	struct iovec data = {.iov_base = &byte, .iov_len = sizeof(byte)};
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
	struct iovec data = {.iov_base = &byte, .iov_len = sizeof(byte)};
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

	if (socket_address(path, &address, why) < 0)
		return -EINVAL;
	while ((connection = socket_connect(&address, SOCK_STREAM)) < 0) {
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

pid_t
control_keeper(int board_fd)
{
	struct flock lock = byte_lock(RUNNING_BYTE);

	if (fcntl(board_fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
		return 0;
	return lock.l_pid;
}

int
control_claim_wire(int board_fd, unsigned int card)
{
	struct flock lock = byte_lock(card);

	return fcntl(board_fd, F_SETLKW, &lock);
}
