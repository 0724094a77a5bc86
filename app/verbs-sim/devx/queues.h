/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive and send queues made through DevX, and the moves between their states. */

#ifndef SIM_DEVX_QUEUES_H
#define SIM_DEVX_QUEUES_H

#include "devx/mailbox.h"
#include "devx/prm.h"
#include "engine/hairpin.h"
#include "engine/sq.h"

struct devx_sq {
	struct object object;
	struct sq sq;
	struct hairpin hairpin;
};

enum status firmware_create_rq(struct mailbox *mailbox);
enum status firmware_modify_rq(struct mailbox *mailbox);
enum status firmware_query_rq(struct mailbox *mailbox);
enum status firmware_query_sq(struct mailbox *mailbox);

/* A receive memory pool (RMP) is a ring of WQEs that several RQs share. It is a struct wq too. */
enum status firmware_create_rmp(struct mailbox *mailbox);

enum status firmware_create_sq(struct mailbox *mailbox);
enum status firmware_modify_sq(struct mailbox *mailbox);

#endif
