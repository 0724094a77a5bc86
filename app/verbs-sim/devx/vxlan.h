/* SPDX-License-Identifier: BSD-3-Clause */

/* The UDP ports on which the card's parser finds VXLAN, beside the standard one. */

#ifndef SIM_DEVX_VXLAN_H
#define SIM_DEVX_VXLAN_H

#include "devx/mailbox.h"

enum status firmware_add_vxlan_port(struct mailbox *mailbox);

#endif
