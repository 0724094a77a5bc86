/* SPDX-License-Identifier: BSD-3-Clause */

/* What the host has built around a port. doc/hosts.md explains the kinds. */

#ifndef CHECK_HOST_KIND_H
#define CHECK_HOST_KIND_H

#include "device/topology.h"
#include "text.h"

/* An object with the kind in words, and with each of its parts under a key of its own. */
json_t *host_kind_describe(const struct verbs_location *location);

#endif
