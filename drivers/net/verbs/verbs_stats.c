/* SPDX-License-Identifier: BSD-3-Clause */

/* A reset only notes where the counters stand, so that it never races with a burst. */

#include "verbs_control.h"

enum {
	NEITHER,
	RX = 1 << VERBS_RX,
	TX = 1 << VERBS_TX,
	BOTH = RX | TX
};

#define DESCRIBE(id, ...) {__VA_ARGS__},
const struct verbs_counter_info verbs_counter_info[VERBS_COUNTERS] = {VERBS_EACH_COUNTER(DESCRIBE)};

uint64_t
verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter)
{
	if (queue == NULL)
		return 0;
	const uint64_t *value = counter == VERBS_PACKETS ? &queue->packets
				: counter == VERBS_BYTES ? &queue->bytes
							 : &queue->record->counters[counter];

	return VERBS_READ(*value) - queue->record->at_reset[counter];
}

static uint64_t
total(const struct verbs_port *port, unsigned int direction, enum verbs_counter counter)
{
	uint64_t sum = port->shared->released[direction][counter];

	VERBS_FOREACH_QUEUE(queue, port, direction)
		sum += verbs_stats_of_queue(queue, counter);
	return sum;
}

/*
 * The device's count of frames that found no buffer has 32 bits, and is never reset. Any process
 * may extend it, and none holds a lock that its death would leave taken.
 */
uint64_t
verbs_stats_missed(struct verbs_shared *shared, bool reset)
{
	uint64_t known = VERBS_READ(shared->missed), extended;
	const char *folder = shared->location.sysfs;
	char file[64];

	snprintf(file, sizeof(file), "ports/%u/hw_counters/out_of_buffer", shared->location.port);
	do
		extended = known + (uint32_t)(verbs_sysfs_number(folder, file, known) - known);
	while (!__atomic_compare_exchange_n(&shared->missed, &known, extended, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	if (reset)
		shared->missed_at_reset = extended;
	return extended - RTE_MIN(shared->missed_at_reset, extended);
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
	VERBS_LOG(port, queue, INFO, "%s queue %u ends with%s", VERBS_QUEUE_NAME(queue), line);
}

static int
read_stats(struct rte_eth_dev *dev, struct rte_eth_stats *stats, verbs_queue_stats_t *queues)
{
	VERBS_LOCK_PORT(port, dev);
	stats->ipackets = total(port, VERBS_RX, VERBS_PACKETS);
	stats->ibytes = total(port, VERBS_RX, VERBS_BYTES);
	stats->ierrors = total(port, VERBS_RX, VERBS_ERRORS);
	stats->rx_nombuf = total(port, VERBS_RX, VERBS_NO_MBUF);
	stats->imissed = verbs_stats_missed(port->shared, false);
	stats->opackets = total(port, VERBS_TX, VERBS_PACKETS);
	stats->obytes = total(port, VERBS_TX, VERBS_BYTES);
	stats->oerrors = total(port, VERBS_TX, VERBS_ERRORS);
	for (uint16_t i = 0; queues != NULL && i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		const struct verbs_queue *rx = verbs_queue_at(port, VERBS_RX, i);
		const struct verbs_queue *tx = verbs_queue_at(port, VERBS_TX, i);

		queues->q_ipackets[i] = verbs_stats_of_queue(rx, VERBS_PACKETS);
		queues->q_ibytes[i] = verbs_stats_of_queue(rx, VERBS_BYTES);
		queues->q_errors[i] = verbs_stats_of_queue(rx, VERBS_ERRORS);
		queues->q_opackets[i] = verbs_stats_of_queue(tx, VERBS_PACKETS);
		queues->q_obytes[i] = verbs_stats_of_queue(tx, VERBS_BYTES);
	}
	return 0;
}

static int
reset_counters(struct rte_eth_dev *dev, unsigned int end)
{
	VERBS_LOCK_PORT(port, dev);
	verbs_stats_missed(port->shared, true);
	for (unsigned int i = 0; i < end; i++) {
		port->shared->released[VERBS_RX][i] = port->shared->released[VERBS_TX][i] = 0;
		VERBS_FOREACH_QUEUE(queue, port, VERBS_DIRECTIONS)
			queue->record->at_reset[i] += verbs_stats_of_queue(queue, i);
	}
	return 0;
}

/* Fills in whichever list is given, as far as there is room, and returns the number of xstats. */
static int
list_xstats(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, struct rte_eth_xstat_name *names,
	    unsigned int room)
{
	VERBS_LOCK_PORT(port, dev);
	unsigned int id = 0;

	for (unsigned int i = 0; i < VERBS_DIRECTIONS * VERBS_COUNTERS; i++) {
		unsigned int direction = i / VERBS_COUNTERS, counter = i % VERBS_COUNTERS;

		if ((verbs_counter_info[counter].directions & RTE_BIT32(direction)) == 0)
			continue;
		if (id < room && xstats != NULL)
			xstats[id] = (struct rte_eth_xstat){id, total(port, direction, counter)};
		if (id < room && names != NULL)
			snprintf(names[id].name, sizeof(names[id].name), "%s_%s",
				 direction == VERBS_RX ? "rx" : "tx",
				 verbs_counter_info[counter].name);
		id++;
	}
	if (id < room && xstats != NULL)
		xstats[id] = (struct rte_eth_xstat){id, port->shared->caps.clock_hz};
	if (id < room && names != NULL)
		names[id] = (struct rte_eth_xstat_name){"device_clock_hz"};
	return id + 1;
}

VERBS_DEFINE_STATS_GET(get_stats, read_stats)
VERBS_OP(int, reset_stats, reset_counters(dev, VERBS_NO_MBUF + 1))
VERBS_OP(int, reset_xstats, reset_counters(dev, VERBS_COUNTERS))
VERBS_OP(int, get_xstats, list_xstats(dev, to, NULL, n), struct rte_eth_xstat *to, unsigned int n)
VERBS_OP(int, get_names, list_xstats(dev, NULL, to, n), struct rte_eth_xstat_name *to,
	 unsigned int n)

void
verbs_stats_add_ops(struct eth_dev_ops *ops)
{
	ops->stats_get = get_stats;
	ops->stats_reset = reset_stats;
	ops->xstats_get = get_xstats;
	ops->xstats_get_names = get_names;
	ops->xstats_reset = reset_xstats;
}
