/* SPDX-License-Identifier: BSD-3-Clause */

/* What steering=devx can do, by what firmware says of itself. */

#ifndef VERBS_FLOW_DEVX_ABILITIES_H
#define VERBS_FLOW_DEVX_ABILITIES_H

#include "device/port.h"
#include "flow/features.h"
#include "flow/prm/caps.h"

void verbs_devx_find_abilities(const struct verbs_port *port, const struct verbs_prm_caps *caps,
			       struct verbs_engine_abilities *abilities);

/* Whether a matcher in the kernel's root has all these features, given a device that does. */
bool verbs_root_can_do(uint64_t features);

/* Whether firmware would let group 0 be lifted. The kernel must have anchors too. */
bool verbs_devx_can_lift(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction);

#endif
