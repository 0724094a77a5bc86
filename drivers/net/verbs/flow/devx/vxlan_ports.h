/* SPDX-License-Identifier: BSD-3-Clause */

/* The card knows VXLAN on port 4789, and on the few others that it has been taught. */

#ifndef VERBS_FLOW_DEVX_VXLAN_PORTS_H
#define VERBS_FLOW_DEVX_VXLAN_PORTS_H

#include "flow/devx/devx.h"

void verbs_vxlan_ports_open(struct verbs_devx *devx);

/* Whether the card knows the rule's port, or has room to learn it. */
bool verbs_vxlan_port_fits(const struct verbs_devx *devx, const struct verbs_flow_rule *rule);
/* It is NULL if the rule needs none. The card forgets the port when the last has been put. */
int verbs_vxlan_port_get(struct verbs_devx *devx, const struct verbs_flow_rule *rule,
			 struct verbs_devx_object **port);

#endif
