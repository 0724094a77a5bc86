/* SPDX-License-Identifier: BSD-3-Clause */

/* The limit on pinned memory, applied as ib_umem_get() in Linux applies it. */

#ifndef SIM_UVERBS_MEMLOCK_H
#define SIM_UVERBS_MEMLOCK_H

#include "device/context.h"

/* The pages that the process has pinned, or 0 when this NIC sets no limit. */
uint64_t memlock_pinned(const struct nic *limited);

/* A negative errno if a command has added to what memlock_pinned() gave, beyond the limit. */
int memlock_check(const struct context *context, uint64_t pinned_before);

/* The lowest memlock=SIZE of all NICs, or UINT64_MAX. */
uint64_t memlock_lowest_setting(void);

#endif
