/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory keys made through DevX, of the one kind that net_mlx5 makes for a dump of its counters. */

#ifndef SIM_DEVX_MKEY_H
#define SIM_DEVX_MKEY_H

#include "devx/mailbox.h"

enum status firmware_create_mkey(struct mailbox *mailbox);

/* The memory that firmware is to write through such a key; or NULL, and a line that says why. */
uint8_t *mkey_translate(const struct mailbox *mailbox, uint32_t key, uint64_t address,
			uint32_t length);

#endif
