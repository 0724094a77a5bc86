/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive and send queues made through DevX, and the moves between their states. */

#ifndef SIM_DEVX_QUEUES_H
#define SIM_DEVX_QUEUES_H

#include "devx/mailbox.h"
#include "devx/prm.h"
#include "engine/sq.h"

struct devx_sq {
	struct object object;
	struct sq sq;
};

enum status firmware_create_rq(struct mailbox *mailbox);
enum status firmware_modify_rq(struct mailbox *mailbox);
enum status firmware_create_sq(struct mailbox *mailbox);
enum status firmware_modify_sq(struct mailbox *mailbox);

#endif
