/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "device/mp.h"
#include "device/sysfs.h"
#include "ethdev/ethdev.h"

#define KERNELS_COUNTER VERBS_DROP_COUNTERS

static struct verbs_missed *
missed_of(const struct verbs_port *port)
{
	return &verbs_ethdev_shared_of(port)->missed;
}

/*
 * The kernel has a set of counters for each port. A QP counts in its own port's, but every WQ in
 * the first's. In switchdev mode there is one set, which sysfs shows as the device's.
 */
static void
find_kernels_file(const struct verbs_port *port, char *file, size_t size)
{
	const struct verbs_location *location = &port->shared->location;
	const bool receives_on_wqs = port->shared->caps.rss_types != 0;

	rte_strlcpy(file, "hw_counters/out_of_buffer", size);
	if (verbs_sysfs_number(location->sysfs, file, -1) < 0)
		snprintf(file, size, "ports/%u/hw_counters/out_of_buffer",
			 receives_on_wqs ? 1 : location->port);
}

static uint64_t
extend(uint64_t known, uint32_t now)
{
	return known + (uint32_t)(now - known);
}

/* Any process may extend this one, and none holds a lock that its death would leave taken. */
static void
read_kernels_counter(const struct verbs_port *port)
{
	RTE_ATOMIC(uint64_t) *count = &missed_of(port)->counts[KERNELS_COUNTER];
	uint64_t known = rte_atomic_load_explicit(count, rte_memory_order_relaxed);
	uint32_t now;
	char file[64];

	find_kernels_file(port, file, sizeof(file));
	do {
		now = verbs_sysfs_number(port->shared->location.sysfs, file, known);
	} while (!rte_atomic_compare_exchange_strong_explicit(count, &known, extend(known, now),
							      rte_memory_order_relaxed,
							      rte_memory_order_relaxed));
}

static void
read_own_counters(const struct verbs_port *port)
{
	for (unsigned int i = 0; i < VERBS_DROP_COUNTERS; i++) {
		RTE_ATOMIC(uint64_t) *count = &missed_of(port)->counts[i];
		uint32_t now;

		if (verbs_drops_read(port, i, &now))
			rte_atomic_store_explicit(count, extend(verbs_counter_read(count), now),
						  rte_memory_order_relaxed);
	}
}

void
verbs_missed_refresh(const struct verbs_port *port)
{
	struct verbs_mp_request request = {.topic = VERBS_MP_READ_DROPS, .port_id = port->id};
	const struct verbs_caps *caps = &port->shared->caps;

	if (!caps->devx_rx)
		read_kernels_counter(port);
	if (!caps->devx_rx && !caps->counts_drops)
		return;
	if (port->primary)
		read_own_counters(port);
	else
		verbs_mp_ask(&request);
}

void
verbs_missed_reset(const struct verbs_port *port, enum verbs_missed_since since)
{
	struct verbs_missed *missed = missed_of(port);

	for (unsigned int i = 0; i < VERBS_MISSED_COUNTERS; i++)
		missed->at_reset[since][i] = verbs_counter_read(&missed->counts[i]);
}

static uint64_t
count_since(const struct verbs_port *port, enum verbs_missed_since since, unsigned int index)
{
	const struct verbs_missed *missed = missed_of(port);
	const uint64_t count = verbs_counter_read(&missed->counts[index]);

	return count - RTE_MIN(missed->at_reset[since][index], count);
}

uint64_t
verbs_missed_by_port(const struct verbs_port *port, enum verbs_missed_since since)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < VERBS_MISSED_COUNTERS; i++)
		sum += count_since(port, since, i);
	return sum;
}

uint16_t
verbs_missed_queue_count(const struct verbs_port *port)
{
	if (!port->shared->caps.counts_drops)
		return 0;
	return RTE_MIN(verbs_queue_count(port, VERBS_RX), VERBS_COUNTED_QUEUES);
}

uint64_t
verbs_missed_by_queue(const struct verbs_port *port, enum verbs_missed_since since, uint16_t index)
{
	return index < verbs_missed_queue_count(port) ? count_since(port, since, index) : 0;
}
