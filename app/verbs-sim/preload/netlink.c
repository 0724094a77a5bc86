/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program's RDMA netlink socket is really one of NETLINK_USERSOCK, on which no kernel listens.
 * So it binds and receives like any other, and a request is known by the kernel's refusing it.
 */

#undef _FORTIFY_SOURCE

#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "preload/ethtool.h"
#include "preload/interpose.h"
#include "uverbs/nldev.h"

#define REQUEST_MAX 4096

/* The host's own answers would show its devices, and not ours. */
INTERPOSED int
socket(int domain, int type, int protocol)
{
	if (domain != AF_NETLINK || protocol != NETLINK_RDMA || !device_attach())
		return NEXT(socket)(domain, type, protocol);
	if (!nldev_is_present())
		return libc_result(-EPROTONOSUPPORT);
	return NEXT(socket)(domain, type, NETLINK_USERSOCK);
}

static bool
has_option(int fd, int option, int expected)
{
	socklen_t size = sizeof(int);
	int value;

	return getsockopt(fd, SOL_SOCKET, option, &value, &size) == 0 && value == expected;
}

static bool
is_for_kernel(int fd, const struct msghdr *message)
{
	const struct sockaddr_nl *to = message->msg_name;

	return has_option(fd, SO_DOMAIN, AF_NETLINK) &&
	       has_option(fd, SO_PROTOCOL, NETLINK_USERSOCK) &&
	       (message->msg_namelen == 0 || to->nl_pid == 0);
}

/* Gives the result of a send that the real kernel has refused. */
static ssize_t
serve_refused(int fd, const struct msghdr *message)
{
	char request[REQUEST_MAX] __attribute__((aligned(NLMSG_ALIGNTO)));
	size_t length = 0;

	if (!is_for_kernel(fd, message) || device_is_calling() || !device_attach())
		return libc_result(-ECONNREFUSED);
	for (size_t i = 0; i < message->msg_iovlen; i++) {
		const struct iovec *part = &message->msg_iov[i];

		if (part->iov_len > sizeof(request) - length)
			return libc_result(-EMSGSIZE);
		memcpy(request + length, part->iov_base, part->iov_len);
		length += part->iov_len;
	}
	device_lock();
	nldev_serve(fd, request, length);
	device_unlock();
	return (ssize_t)length;
}

static bool
is_generic(int fd)
{
	return has_option(fd, SO_DOMAIN, AF_NETLINK) &&
	       has_option(fd, SO_PROTOCOL, NETLINK_GENERIC);
}

INTERPOSED ssize_t
sendmsg(int fd, const struct msghdr *message, int flags)
{
	struct family_request hidden;
	ssize_t sent;

	if (message->msg_iovlen == 1 &&
	    ethtool_hide_family(message->msg_iov->iov_base, message->msg_iov->iov_len, &hidden) &&
	    is_generic(fd))
		return write(fd, &hidden, sizeof(hidden));
	sent = NEXT(sendmsg)(fd, message, flags);
	if (sent >= 0 || errno != ECONNREFUSED)
		return sent;
	return serve_refused(fd, message);
}

/* With _GNU_SOURCE, libc declares the address as a union that any kind of address converts to. */
INTERPOSED ssize_t
sendto(int fd, const void *buf, size_t n, int flags, __CONST_SOCKADDR_ARG addr, socklen_t addr_len)
{
	struct family_request hidden;
	const bool hides = ethtool_hide_family(buf, n, &hidden) && is_generic(fd);
	ssize_t sent = NEXT(sendto)(fd, hides ? &hidden : buf, n, flags, addr, addr_len);
	struct iovec data = {.iov_base = (void *)(uintptr_t)buf, .iov_len = n};
	const struct msghdr message = {
		.msg_name = (void *)(uintptr_t)addr.__sockaddr__,
		.msg_namelen = addr.__sockaddr__ != NULL ? addr_len : 0,
		.msg_iov = &data,
		.msg_iovlen = 1,
	};

	if (sent >= 0 || errno != ECONNREFUSED)
		return sent;
	return serve_refused(fd, &message);
}

INTERPOSED ssize_t
send(int fd, const void *buf, size_t n, int flags)
{
	return sendto(fd, buf, n, flags, (const struct sockaddr *)NULL, 0);
}
