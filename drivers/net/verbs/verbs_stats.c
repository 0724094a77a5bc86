/* SPDX-License-Identifier: BSD-3-Clause */

/* A reset only notes where the counters stand, so that it never races with a burst. */

#include <inttypes.h>

#include "verbs_log.h"
#include "verbs_stats.h"

#define CLOCK_XSTAT "device_clock_hz"

static uint64_t
lifetime_value(const struct verbs_queue *queue, enum verbs_counter counter)
{
	if (counter == VERBS_PACKETS)
		return verbs_counter_read(&queue->packets);
	if (counter == VERBS_BYTES)
		return verbs_counter_read(&queue->bytes);
	return verbs_counter_read(&queue->record->counters[counter]);
}

uint64_t
verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter)
{
	return lifetime_value(queue, counter) - queue->record->at_reset[counter];
}

static uint64_t
total(const struct verbs_port *port, unsigned int direction, enum verbs_counter counter)
{
	uint64_t sum = port->shared->released[direction][counter];

	for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
		const struct verbs_queue *queue = verbs_queue_at(port, direction, i);

		if (queue != NULL)
			sum += verbs_stats_of_queue(queue, counter);
	}
	return sum;
}

/*
 * The device's count of frames that found no buffer has 32 bits, and is never reset. Any process
 * may extend it, and none holds a lock that its death would leave taken.
 */
static uint64_t
missed(struct verbs_shared *shared, bool reset)
{
	uint64_t known = __atomic_load_n(&shared->missed, __ATOMIC_RELAXED);
	uint64_t extended;
	char file[64];
	long long now;

	snprintf(file, sizeof(file), "ports/%u/hw_counters/out_of_buffer", shared->location.port);
	do {
		extended = known;
		if (verbs_sysfs_number(&shared->location, file, &now) == 0)
			extended += (uint32_t)(now - known);
	} while (!__atomic_compare_exchange_n(&shared->missed, &known, extended, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	if (reset)
		shared->missed_at_reset = extended;
	return extended - RTE_MIN(shared->missed_at_reset, extended);
}

void
verbs_stats_open(struct verbs_port *port)
{
	missed(port->shared, true);
}

void
verbs_stats_retire(struct verbs_port *port, const struct verbs_queue *queue)
{
	char line[768];
	size_t length = 0;

	for (unsigned int counter = 0; counter < VERBS_COUNTERS; counter++) {
		uint64_t value = verbs_stats_of_queue(queue, counter);

		port->shared->released[queue->direction][counter] += value;
		if ((value != 0 || counter <= VERBS_ERRORS) && length < sizeof(line))
			length += snprintf(line + length, sizeof(line) - length, " %s=%" PRIu64,
					   verbs_counter_info[counter].name, value);
	}
	VERBS_LOG(queue, INFO, "%s: %s queue %u ends with%s", port->name,
		  verbs_direction_name(queue->direction), queue->index, line);
}

int
verbs_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats, verbs_queue_stats_t *queues)
{
	struct verbs_port *port = verbs_port_of(dev);

	VERBS_LOCK(&port->lock);
	stats->ipackets = total(port, VERBS_RX, VERBS_PACKETS);
	stats->ibytes = total(port, VERBS_RX, VERBS_BYTES);
	stats->ierrors = total(port, VERBS_RX, VERBS_ERRORS);
	stats->rx_nombuf = total(port, VERBS_RX, VERBS_NO_MBUF);
	stats->imissed = missed(port->shared, false);
	stats->opackets = total(port, VERBS_TX, VERBS_PACKETS);
	stats->obytes = total(port, VERBS_TX, VERBS_BYTES);
	stats->oerrors = total(port, VERBS_TX, VERBS_ERRORS);
	for (uint16_t i = 0; queues != NULL && i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		const struct verbs_queue *rx = verbs_queue_at(port, VERBS_RX, i);
		const struct verbs_queue *tx = verbs_queue_at(port, VERBS_TX, i);

		if (rx != NULL) {
			queues->q_ipackets[i] = verbs_stats_of_queue(rx, VERBS_PACKETS);
			queues->q_ibytes[i] = verbs_stats_of_queue(rx, VERBS_BYTES);
			queues->q_errors[i] = verbs_stats_of_queue(rx, VERBS_ERRORS);
		}
		if (tx != NULL) {
			queues->q_opackets[i] = verbs_stats_of_queue(tx, VERBS_PACKETS);
			queues->q_obytes[i] = verbs_stats_of_queue(tx, VERBS_BYTES);
		}
	}
	return 0;
}

static void
reset_counters(struct verbs_port *port, unsigned int end)
{
	VERBS_LOCK(&port->lock);
	missed(port->shared, true);
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		memset(port->shared->released[direction], 0, end * sizeof(uint64_t));
		for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
			const struct verbs_queue *queue = verbs_queue_at(port, direction, i);

			for (unsigned int counter = 0; queue != NULL && counter < end; counter++)
				queue->record->at_reset[counter] = lifetime_value(queue, counter);
		}
	}
}

int
verbs_stats_reset(struct rte_eth_dev *dev)
{
	reset_counters(verbs_port_of(dev), VERBS_NO_MBUF + 1);
	return 0;
}

int
verbs_xstats_reset(struct rte_eth_dev *dev)
{
	reset_counters(verbs_port_of(dev), VERBS_COUNTERS);
	return 0;
}

/* Fills in whichever list is given, as far as there is room, and returns the number of xstats. */
static int
list_xstats(struct verbs_port *port, struct rte_eth_xstat *xstats, struct rte_eth_xstat_name *names,
	    unsigned int room)
{
	unsigned int id = 0;

	VERBS_LOCK(&port->lock);
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (unsigned int counter = 0; counter < VERBS_COUNTERS; counter++) {
			const struct verbs_counter_info *info = &verbs_counter_info[counter];

			if ((info->directions & RTE_BIT32(direction)) == 0)
				continue;
			if (id < room && xstats != NULL)
				xstats[id] =
					(struct rte_eth_xstat){id, total(port, direction, counter)};
			if (id < room && names != NULL)
				snprintf(names[id].name, sizeof(names[id].name), "%s_%s",
					 direction == VERBS_RX ? "rx" : "tx", info->name);
			id++;
		}
	}
	if (id < room && xstats != NULL)
		xstats[id] = (struct rte_eth_xstat){id, port->shared->caps.clock_hz};
	if (id < room && names != NULL)
		names[id] = (struct rte_eth_xstat_name){CLOCK_XSTAT};
	return id + 1;
}

int
verbs_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	return list_xstats(verbs_port_of(dev), xstats, NULL, room);
}

int
verbs_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room)
{
	return list_xstats(verbs_port_of(dev), NULL, names, room);
}
