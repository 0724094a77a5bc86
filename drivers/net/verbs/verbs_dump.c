/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows a queue's state and last error to a person, as text or through telemetry. */

#include <rte_telemetry.h>

#include "verbs_control.h"

struct sink {
	FILE *stream; /* or else: */
	struct rte_tel_data *dictionary;
	unsigned int direction, index; /* the queue that telemetry asks about */
};

static void
put_text(const struct sink *sink, const char *key, const char *text)
{
	if (sink->stream != NULL)
		fprintf(sink->stream, "  %s: %s\n", key, text);
	else
		rte_tel_data_add_dict_string(sink->dictionary, key, text);
}

static void
put_number(const struct sink *sink, const char *key, uint64_t number)
{
	if (sink->stream != NULL)
		fprintf(sink->stream, "  %s: %" PRIu64 "\n", key, number);
	else
		verbs_tel_add_number(sink->dictionary, key, number);
}

static void
put_queue(const struct sink *sink, const struct verbs_port *port, const struct verbs_queue *queue)
{
	static const char *const states[] = {"stopped", "running", "failed"};
	static const char *const halves[] = {"last_error_cqe_0", "last_error_cqe_32"};
	enum verbs_counter error = VERBS_READ(queue->record->last_error);
	const uint8_t *byte = queue->record->last_error_completion;
	char digits[VERBS_COMPLETION_SIZE + 1];

	put_text(sink, "state", states[VERBS_STATE(queue)]);
	put_text(sink, "burst", verbs_ring_ops_of(port, queue)->mode(port, queue));
	put_number(sink, "descriptors", queue->size);
	for (unsigned int counter = 0; counter < VERBS_COUNTERS; counter++) {
		uint64_t value = verbs_stats_of_queue(queue, counter);

		if (value != 0 || counter <= VERBS_ERRORS)
			put_number(sink, verbs_counter_info[counter].name, value);
	}
	put_text(sink, "last_error", verbs_counter_info[error].description ?: "none");
	/* In two halves, since a telemetry string is shorter than the 128 digits. */
	for (size_t half = 0; error != VERBS_PACKETS && half < RTE_DIM(halves); half++) {
		for (size_t i = 0; i < VERBS_COMPLETION_SIZE; i += 2)
			snprintf(&digits[i], 3, "%02x", VERBS_READ(*byte++));
		put_text(sink, halves[half], digits);
	}
}

int
verbs_dump(struct rte_eth_dev *dev, FILE *stream)
{
	VERBS_LOCK_PORT(port, dev);
	const struct verbs_location *location = &port->shared->location;
	const struct sink sink = {.stream = stream};

	fprintf(stream, "%s\n  device: %s\n  port: %u\n  interface: %s\n  pci: %s\n", port->name,
		location->device, location->port, location->interface, location->pci);
	fprintf(stream, "  rings: %s\n  link: %s\n  removed: %s\n", port->rings->name,
		port->link->name, verbs_port_removed(port) ? "yes" : "no");
	VERBS_FOREACH_QUEUE(queue, port, VERBS_DIRECTIONS) {
		fprintf(stream, "%s queue %u\n", VERBS_QUEUE_NAME(queue));
		put_queue(&sink, port, queue);
	}
	return 0;
}

static int
answer(struct verbs_port *port, void *argument)
{
	VERBS_LOCK(&port->lock);
	const struct sink *sink = argument;
	const struct verbs_queue *queue = verbs_queue_at(port, sink->direction, sink->index);

	if (queue == NULL)
		return -EINVAL;
	rte_tel_data_start_dict(sink->dictionary);
	put_queue(sink, port, queue);
	return 0;
}

static int
on_telemetry(const char *command, const char *parameters, struct rte_tel_data *dictionary)
{
	struct sink sink = {NULL, dictionary, strstr(command, "/rx_") ? VERBS_RX : VERBS_TX, 0};
	char port[10], queue[10], rest;

	if (sscanf(parameters ?: "", "%9[0-9],%9[0-9]%c", port, queue, &rest) != 2)
		return -EINVAL;
	sink.index = strtoul(queue, NULL, 10);
	return verbs_ports_visit(strtoul(port, NULL, 10), answer, &sink);
}

RTE_INIT(verbs_register_telemetry)
{
	rte_telemetry_register_cmd("/net_verbs/rx_queue", on_telemetry,
				   "State of an Rx queue. Parameters: int port_id, int queue_id");
	rte_telemetry_register_cmd("/net_verbs/tx_queue", on_telemetry,
				   "State of a Tx queue. Parameters: int port_id, int queue_id");
}
