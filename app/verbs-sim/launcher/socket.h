/* SPDX-License-Identifier: BSD-3-Clause */

/* Unix sockets with a path, for `ctl` and for cables between runs. */

#ifndef SIM_LAUNCHER_SOCKET_H
#define SIM_LAUNCHER_SOCKET_H

#include <sys/un.h>

#include "common/util.h"

int socket_address(const char *path, struct sockaddr_un *address, struct message *why);

/* Returns a descriptor or a negative errno. */
int socket_connect(const struct sockaddr_un *address, int type);

/* As socket_connect(), but listens. Only the owner may connect. */
int socket_listen(const struct sockaddr_un *address, int type);

/* Removes the path if it is a socket on which nobody listens. */
void socket_remove_if_stale(const char *path);

#endif
