/* SPDX-License-Identifier: BSD-3-Clause */

/* What firmware says of steering. */

#ifndef SIM_DEVX_FLOW_CAPABILITIES_H
#define SIM_DEVX_FLOW_CAPABILITIES_H

#include "device/device.h"
#include "devx/bits.h"

/* Each adds to one page of the reply to QUERY_HCA_CAP. */
void describe_steering_in_general(const struct nic *nic, struct bits out);
void describe_parsed_tunnels(const struct nic *nic, struct bits out);
void describe_flow_tables(const struct nic *nic, struct bits out);

#endif
