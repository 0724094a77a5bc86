/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware has tables of only a few sizes, and a limited number of each (core/fs_ft_pool.c). */

#ifndef SIM_STEERING_POOL_H
#define SIM_STEERING_POOL_H

#include "device/device.h"

/* The pool that serves a table of this size. Pools with higher numbers have larger tables. */
unsigned int pool_for(unsigned int log_size);
uint32_t pool_table_size(unsigned int pool);

/* Returns false when the pool is empty, or the NIC has all the tables that it can have. */
bool pool_take(struct nic *nic, unsigned int pool);
void pool_give_back(struct nic *nic, unsigned int pool);

#endif
