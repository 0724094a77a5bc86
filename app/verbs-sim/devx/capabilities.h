/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What firmware says of the device. Only what is simulated is advertised. Without software
 * steering, libmlx5 keeps every rule on the root table.
 */

#ifndef SIM_DEVX_CAPABILITIES_H
#define SIM_DEVX_CAPABILITIES_H

#include "devx/mailbox.h"
#include "devx/prm.h"

enum status firmware_query_capabilities(struct mailbox *mailbox);
enum status firmware_query_lag(struct mailbox *mailbox);
enum status firmware_access_register(struct mailbox *mailbox);

#endif
