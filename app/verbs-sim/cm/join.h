/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The commands that bind an ID to a port, and join IPv4 groups. Each returns 0 or a negative
 * errno.
 */

#ifndef SIM_CM_JOIN_H
#define SIM_CM_JOIN_H

#include "cm/channel.h"

int cm_bind(const struct cm_request *request);
int cm_resolve(const struct cm_request *request);
int cm_query(const struct cm_request *request);
int cm_describe_qp(const struct cm_request *request);
int cm_join(const struct cm_request *request);
int cm_leave(const struct cm_request *request);

#endif
