/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/drops.h"
#include "device/log.h"
#include "queue/queue_set.h"

/* See device/prm.h. */
enum {
	PRM_ALLOC_Q_COUNTER = 0x771,
	PRM_QUERY_Q_COUNTER = 0x773,
	PRM_Q_COUNTER_QUERY_SIZE = 32,
	PRM_Q_COUNTER_NUMBER = PRM_FIELD(0xf8, 8),
	PRM_Q_COUNTER_REPLY_SIZE = 256,
	PRM_Q_COUNTER_OUT_OF_BUFFER = PRM_FIELD(0x180, 32),
};

static uint8_t
get_counter(struct verbs_port *port, unsigned int index)
{
	struct verbs_drop_counters *all = &port->queues->drop_counters;
	struct verbs_devx_object *counter = &all->counters[index];
	uint8_t command[PRM_HEADER_SIZE] = {0};

	if (counter->obj != NULL ||
	    verbs_devx_create(port, PRM_ALLOC_Q_COUNTER, command, sizeof(command), counter) == 0)
		return counter->number;
	if (!all->ran_out)
		verbs_log(
			VERBS_LOG_QUEUE, RTE_LOG_WARNING, port->name,
			"the card has no drop counter left for some Rx queues, so their drops are "
			"not told apart; use fewer queues, here or in other programs");
	all->ran_out = true;
	return 0;
}

uint8_t
verbs_drops_counter(struct verbs_port *port, uint16_t index)
{
	uint8_t common = 0;
	uint8_t own = 0;

	if (!port->shared->caps.counts_drops && !port->shared->caps.devx_rx)
		return 0;
	if (port->shared->caps.devx_rx)
		common = get_counter(port, VERBS_COMMON_DROP_COUNTER);
	if (port->shared->caps.counts_drops && index < VERBS_COUNTED_QUEUES)
		own = get_counter(port, index);
	return own != 0 ? own : common;
}

bool
verbs_drops_read(const struct verbs_port *port, unsigned int index, uint32_t *drops)
{
	const struct verbs_devx_object *counter = &port->queues->drop_counters.counters[index];
	uint8_t command[PRM_Q_COUNTER_QUERY_SIZE] = {0};
	uint8_t reply[PRM_Q_COUNTER_REPLY_SIZE];

	if (counter->obj == NULL)
		return false;
	verbs_prm_set(command, PRM_Q_COUNTER_NUMBER, counter->number);
	if (verbs_devx_query(port, counter->obj, PRM_QUERY_Q_COUNTER, command, sizeof(command),
			     reply, sizeof(reply)) != 0)
		return false;
	*drops = verbs_prm_get(reply, PRM_Q_COUNTER_OUT_OF_BUFFER);
	return true;
}

void
verbs_drops_close(struct verbs_port *port)
{
	for (unsigned int i = 0; i < VERBS_DROP_COUNTERS; i++)
		verbs_devx_destroy(&port->queues->drop_counters.counters[i].obj);
}
