/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows a queue's state and last error to a person, as text or through telemetry. */

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include <rte_telemetry.h>

#include "verbs_dump.h"
#include "verbs_ports.h"
#include "verbs_stats.h"

/* One of the two is set. */
struct sink {
	FILE *stream;
	struct rte_tel_data *dictionary;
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

/* In two halves, since a telemetry string is shorter than the 128 digits. */
static void
put_last_error(const struct sink *sink, const struct verbs_queue_record *record)
{
	static const char *const keys[] = {"last_error_cqe_0", "last_error_cqe_32"};
	enum verbs_counter kind = __atomic_load_n(&record->last_error, __ATOMIC_RELAXED);
	const uint8_t *byte = record->last_error_completion;

	put_text(sink, "last_error",
		 kind != VERBS_PACKETS ? verbs_counter_info[kind].description : "none");
	for (size_t half = 0; kind != VERBS_PACKETS && half < RTE_DIM(keys); half++) {
		char digits[VERBS_COMPLETION_SIZE + 1];

		for (size_t i = 0; i < VERBS_COMPLETION_SIZE; i += 2)
			snprintf(&digits[i], 3, "%02x", __atomic_load_n(byte++, __ATOMIC_RELAXED));
		put_text(sink, keys[half], digits);
	}
}

static void
put_queue(const struct sink *sink, const struct verbs_port *port, const struct verbs_queue *queue)
{
	static const char *const states[] = {
		[VERBS_STOPPED] = "stopped",
		[VERBS_RUNNING] = "running",
		[VERBS_FAILED] = "failed",
	};

	put_text(sink, "state", states[verbs_queue_state(queue)]);
	put_text(sink, "burst", verbs_ring_ops_of(port, queue)->mode(port, queue));
	put_number(sink, "descriptors", queue->size);
	for (unsigned int counter = 0; counter < VERBS_COUNTERS; counter++) {
		uint64_t value = verbs_stats_of_queue(queue, counter);

		if (value != 0 || counter <= VERBS_ERRORS)
			put_number(sink, verbs_counter_info[counter].name, value);
	}
	put_last_error(sink, queue->record);
}

int
verbs_dump(struct rte_eth_dev *dev, FILE *stream)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_location *location = &port->shared->location;
	const struct sink sink = {.stream = stream};

	VERBS_LOCK(&port->lock);
	fprintf(stream, "%s\n", port->name);
	put_text(&sink, "device", location->device);
	put_number(&sink, "port", location->port);
	put_text(&sink, "interface", location->interface);
	put_text(&sink, "pci", location->pci);
	put_text(&sink, "rings", port->rings->name);
	put_text(&sink, "link", port->link->name);
	put_text(&sink, "removed", verbs_port_removed(port) ? "yes" : "no");
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
			const struct verbs_queue *queue = verbs_queue_at(port, direction, i);

			if (queue == NULL)
				continue;
			fprintf(stream, "%s queue %u\n", verbs_direction_name(direction), i);
			put_queue(&sink, port, queue);
		}
	}
	return 0;
}

struct question {
	unsigned int direction;
	unsigned long index;
	struct sink sink;
};

static int
answer(struct verbs_port *port, void *argument)
{
	const struct question *question = argument;
	const struct verbs_queue *queue;

	VERBS_LOCK(&port->lock);
	queue = verbs_queue_at(port, question->direction, question->index);
	if (queue == NULL)
		return -EINVAL;
	rte_tel_data_start_dict(question->sink.dictionary);
	put_queue(&question->sink, port, queue);
	return 0;
}

static int
on_telemetry(const char *command, const char *parameters, struct rte_tel_data *dictionary)
{
	struct question question = {
		.direction = strstr(command, "/rx_") != NULL ? VERBS_RX : VERBS_TX,
		.sink.dictionary = dictionary,
	};
	unsigned long port_id;
	char *end;

	if (parameters == NULL || !isdigit((unsigned char)parameters[0]))
		return -EINVAL;
	port_id = strtoul(parameters, &end, 10);
	if (end[0] != ',' || !isdigit((unsigned char)end[1]))
		return -EINVAL;
	question.index = strtoul(end + 1, &end, 10);
	if (end[0] != '\0' || question.index >= VERBS_MAX_QUEUES)
		return -EINVAL;
	return verbs_ports_visit(port_id, answer, &question);
}

RTE_INIT(verbs_register_telemetry)
{
	rte_telemetry_register_cmd("/net_verbs/rx_queue", on_telemetry,
				   "State of an Rx queue. Parameters: int port_id, int queue_id");
	rte_telemetry_register_cmd("/net_verbs/tx_queue", on_telemetry,
				   "State of a Tx queue. Parameters: int port_id, int queue_id");
}
