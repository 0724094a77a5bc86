/* SPDX-License-Identifier: BSD-3-Clause */

/* What the checks of errors share. Whatever goes wrong in these functions ends the check. */

#ifndef CHECK_TROUBLE_H
#define CHECK_TROUBLE_H

#include "rig.h"

#define TROUBLE_RETRY_MS 20

/* The key of a region that has been deregistered, as after an unmapping. It is used once. */
uint32_t trouble_dead_key(const struct verbs_port *port);

/* Keeps traffic going until the counter rises. */
void trouble_provoke(const struct verbs_port *port, const char *counter);

/* After one error, and what it took with it, not a frame may be lost. */
void trouble_require_health(const struct verbs_port *port, const char *recoveries,
			    uint64_t expected);

#endif
