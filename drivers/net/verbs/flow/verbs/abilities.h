/* SPDX-License-Identifier: BSD-3-Clause */

/* What ibv_create_flow() can express, as of Linux 6.1. */

#ifndef VERBS_FLOW_VERBS_ABILITIES_H
#define VERBS_FLOW_VERBS_ABILITIES_H

#include "device/port.h"
#include "flow/features.h"

/* Whether it has all these features, given a device that does. */
bool verbs_ibv_can_express(uint64_t features);

/* `devx` is what steering=devx could do on this device, or NULL if that is not known. */
void verbs_ibv_find_abilities(const struct verbs_port *port,
			      const struct verbs_engine_abilities *devx,
			      struct verbs_engine_abilities *abilities);

#endif
