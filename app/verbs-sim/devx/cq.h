/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues made through DevX. */

#ifndef SIM_DEVX_CQ_H
#define SIM_DEVX_CQ_H

#include "devx/mailbox.h"
#include "devx/prm.h"

/* The event queue of the first completion vector. */
#define FIRST_EQ_NUMBER 0x10

enum status firmware_create_cq(struct mailbox *mailbox);

#endif
