/* SPDX-License-Identifier: BSD-3-Clause */

#include "steering/pool.h"
#include "device/limits.h"

/* The entries of all the tables of one pool. */
#define POOL_LOG_ENTRIES 24

static const uint8_t log_sizes[TABLE_POOL_COUNT] = {0, 7, 16, 20, FLOW_TABLE_LOG_SIZE_MAX};

unsigned int
pool_for(unsigned int log_size)
{
	unsigned int pool = 0;

	while (pool < TABLE_POOL_COUNT - 1 && log_sizes[pool] < log_size)
		pool++;
	return pool;
}

uint32_t
pool_table_size(unsigned int pool)
{
	return 1U << log_sizes[pool];
}

bool
pool_take(struct nic *nic, unsigned int pool)
{
	uint32_t *taken = nic->steering.tables_in_pool;
	uint32_t total = 0;

	for (size_t i = 0; i < TABLE_POOL_COUNT; i++)
		total += taken[i];
	if (total == 1U << FLOW_TABLES_LOG_MAX ||
	    taken[pool] == 1U << (POOL_LOG_ENTRIES - log_sizes[pool]))
		return false;
	taken[pool]++;
	return true;
}

void
pool_give_back(struct nic *nic, unsigned int pool)
{
	nic->steering.tables_in_pool[pool]--;
}
