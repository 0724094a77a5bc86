/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "device/log.h"
#include "ethdev/ethdev.h"
#include "ethdev/stats.h"

/* The counters behind struct rte_eth_stats come first. */
#define BASIC_COUNTERS (VERBS_NO_MBUF + 1)

/* An xstat that sums one counter over the queues of one direction. */
struct xstat {
	enum verbs_direction direction;
	enum verbs_counter counter;
};

#define MAX_XSTATS (VERBS_DIRECTIONS * VERBS_COUNTERS)

/* These follow those sums. Then come the card's own counters, and each queue's drops. */
enum {
	XSTAT_CLOCK,
	XSTAT_OUT_OF_BUFFER,
	SINGLE_XSTATS
};

uint64_t
verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter)
{
	const RTE_ATOMIC(uint64_t) *value = &queue->ctrl->counters[counter];

	if (counter == VERBS_PACKETS)
		value = &queue->packets;
	else if (counter == VERBS_BYTES)
		value = &queue->bytes;
	return verbs_counter_read(value) - queue->ctrl->counters_at_reset[counter];
}

static uint64_t
total(const struct verbs_port *port, enum verbs_direction direction, enum verbs_counter counter)
{
	uint64_t sum = verbs_ethdev_shared_of(port)->released[direction][counter];
	const struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, direction)
		sum += verbs_stats_of_queue(queue, counter);
	return sum;
}

void
verbs_stats_open(const struct verbs_port *port)
{
	verbs_missed_refresh(port);
	verbs_missed_reset(port, VERBS_SINCE_STATS_RESET);
	verbs_missed_reset(port, VERBS_SINCE_XSTATS_RESET);
	verbs_port_counters_open(port, &verbs_ethdev_shared_of(port)->port_counters);
}

void
verbs_stats_keep_totals(struct verbs_port *port, const struct verbs_queue *queue)
{
	char line[768] = "";

	for (enum verbs_counter counter = 0; counter < VERBS_COUNTERS; counter++) {
		const uint64_t value = verbs_stats_of_queue(queue, counter);
		const size_t used = strlen(line);

		verbs_ethdev_shared_of(port)->released[queue->direction][counter] += value;
		if (value != 0 || counter <= VERBS_ERRORS)
			snprintf(line + used, sizeof(line) - used, " %s=%" PRIu64,
				 verbs_counter_info[counter].name, value);
	}
	verbs_log(VERBS_LOG_QUEUE, RTE_LOG_INFO, port->name, "%s queue %u ends with%s",
		  verbs_direction_name(queue->direction), queue->index, line);
}

static void
read_queue_stats(const struct verbs_port *port, verbs_queue_stats_t *stats)
{
	for (uint16_t i = 0; i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		const struct verbs_queue *rx = verbs_queue_at(port, VERBS_RX, i);
		const struct verbs_queue *tx = verbs_queue_at(port, VERBS_TX, i);

		if (rx != NULL) {
			stats->q_ipackets[i] = verbs_stats_of_queue(rx, VERBS_PACKETS);
			stats->q_ibytes[i] = verbs_stats_of_queue(rx, VERBS_BYTES);
			stats->q_errors[i] =
				verbs_stats_of_queue(rx, VERBS_ERRORS) +
				verbs_missed_by_queue(port, VERBS_SINCE_STATS_RESET, i);
		}
		if (tx != NULL) {
			stats->q_opackets[i] = verbs_stats_of_queue(tx, VERBS_PACKETS);
			stats->q_obytes[i] = verbs_stats_of_queue(tx, VERBS_BYTES);
		}
	}
}

int
verbs_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats, verbs_queue_stats_t *queues)
{
	struct verbs_port *port = verbs_port_of(dev);

	pthread_mutex_lock(&port->lock);
	verbs_missed_refresh(port);
	stats->ipackets = total(port, VERBS_RX, VERBS_PACKETS);
	stats->ibytes = total(port, VERBS_RX, VERBS_BYTES);
	stats->ierrors = total(port, VERBS_RX, VERBS_ERRORS);
	stats->rx_nombuf = total(port, VERBS_RX, VERBS_NO_MBUF);
	stats->imissed = verbs_missed_by_port(port, VERBS_SINCE_STATS_RESET);
	stats->opackets = total(port, VERBS_TX, VERBS_PACKETS);
	stats->obytes = total(port, VERBS_TX, VERBS_BYTES);
	stats->oerrors = total(port, VERBS_TX, VERBS_ERRORS);
	if (queues != NULL)
		read_queue_stats(port, queues);
	pthread_mutex_unlock(&port->lock);
	return 0;
}

int
verbs_stats_get_combined(struct rte_eth_dev *dev, struct rte_eth_stats *stats)
{
	return verbs_stats_get(dev, stats, verbs_queue_stats_within(stats));
}

static void
reset_counter(const struct verbs_port *port, enum verbs_direction direction,
	      enum verbs_counter counter)
{
	struct verbs_queue *queue;

	verbs_ethdev_shared_of(port)->released[direction][counter] = 0;
	VERBS_FOREACH_QUEUE(queue, port, direction)
		queue->ctrl->counters_at_reset[counter] += verbs_stats_of_queue(queue, counter);
}

static void
reset_first_counters(struct verbs_port *port, unsigned int count)
{
	pthread_mutex_lock(&port->lock);
	verbs_missed_refresh(port);
	verbs_missed_reset(port, VERBS_SINCE_STATS_RESET);
	for (unsigned int counter = 0; counter < count; counter++) {
		reset_counter(port, VERBS_RX, counter);
		reset_counter(port, VERBS_TX, counter);
	}
	pthread_mutex_unlock(&port->lock);
}

int
verbs_stats_reset(struct rte_eth_dev *dev)
{
	reset_first_counters(verbs_port_of(dev), BASIC_COUNTERS);
	return 0;
}

int
verbs_xstats_reset(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_ethdev_shared *shared = verbs_ethdev_shared_of(port);

	reset_first_counters(port, VERBS_COUNTERS);
	pthread_mutex_lock(&port->lock);
	verbs_missed_reset(port, VERBS_SINCE_XSTATS_RESET);
	pthread_mutex_unlock(&port->lock);
	verbs_port_counters_reset(port, &shared->port_counters);
	return 0;
}

/* Returns how many there are. */
static unsigned int
list_counter_xstats(struct xstat list[MAX_XSTATS])
{
	unsigned int count = 0;

	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (enum verbs_counter counter = 0; counter < VERBS_COUNTERS; counter++) {
			if ((verbs_counter_info[counter].directions & RTE_BIT32(direction)) == 0)
				continue;
			list[count].direction = direction;
			list[count].counter = counter;
			count++;
		}
	}
	return count;
}

int
verbs_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_ethdev_shared *shared = verbs_ethdev_shared_of(port);
	struct xstat list[MAX_XSTATS];
	const unsigned int sums = list_counter_xstats(list);
	const unsigned int drops_at =
		sums + SINGLE_XSTATS + verbs_port_counters_count(&shared->port_counters);
	const unsigned int count = drops_at + verbs_missed_queue_count(port);

	if (xstats == NULL || room < count)
		return count;
	for (unsigned int id = 0; id < count; id++)
		xstats[id].id = id;
	pthread_mutex_lock(&port->lock);
	for (unsigned int id = 0; id < sums; id++)
		xstats[id].value = total(port, list[id].direction, list[id].counter);
	verbs_missed_refresh(port);
	xstats[sums + XSTAT_OUT_OF_BUFFER].value =
		verbs_missed_by_port(port, VERBS_SINCE_XSTATS_RESET);
	for (unsigned int id = drops_at; id < count; id++)
		xstats[id].value =
			verbs_missed_by_queue(port, VERBS_SINCE_XSTATS_RESET, id - drops_at);
	pthread_mutex_unlock(&port->lock);
	xstats[sums + XSTAT_CLOCK].value = port->shared->caps.clock_hz;
	verbs_port_counters_read(port, &shared->port_counters, &xstats[sums + SINGLE_XSTATS]);
	return count;
}

int
verbs_xstats_get_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room)
{
	const struct verbs_port_counters *port_counters =
		&verbs_ethdev_shared_of(verbs_port_of(dev))->port_counters;
	struct xstat list[MAX_XSTATS];
	const unsigned int sums = list_counter_xstats(list);
	const unsigned int drops_at =
		sums + SINGLE_XSTATS + verbs_port_counters_count(port_counters);
	const unsigned int count = drops_at + verbs_missed_queue_count(verbs_port_of(dev));
	const size_t size = sizeof(names->name);

	if (names == NULL || room < count)
		return count;
	for (unsigned int id = 0; id < sums; id++)
		snprintf(names[id].name, size, "%s_%s",
			 list[id].direction == VERBS_RX ? "rx" : "tx",
			 verbs_counter_info[list[id].counter].name);
	rte_strlcpy(names[sums + XSTAT_CLOCK].name, "device_clock_hz", size);
	rte_strlcpy(names[sums + XSTAT_OUT_OF_BUFFER].name, "rx_out_of_buffer", size);
	verbs_port_counters_name(port_counters, &names[sums + SINGLE_XSTATS]);
	for (unsigned int id = drops_at; id < count; id++)
		snprintf(names[id].name, size, "rx_q%u_out_of_buffer", id - drops_at);
	return count;
}
