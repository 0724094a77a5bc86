/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_telemetry.h>

#include "ethdev/dump.h"
#include "ethdev/hairpin.h"
#include "ethdev/registry.h"
#include "ethdev/stats.h"
#include "queue/link.h"
#include "queue/queue_set.h"

#define HALF_COMPLETION (VERBS_COMPLETION_SIZE / 2)

/* One of the two is set. */
struct sink {
	FILE *stream;
	struct rte_tel_data *dictionary;
};

struct telemetry_request {
	struct sink sink;
	enum verbs_direction direction;
	unsigned int index;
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
		rte_tel_data_add_dict_uint(sink->dictionary, key, number);
}

/* In halves, since a telemetry string is shorter than a completion's 128 digits. */
static void
put_half_completion(const struct sink *sink, const char *key, const RTE_ATOMIC(uint8_t) *bytes)
{
	char digits[2 * HALF_COMPLETION + 1];

	for (size_t i = 0; i < HALF_COMPLETION; i++)
		snprintf(&digits[2 * i], 3, "%02x",
			 rte_atomic_load_explicit(&bytes[i], rte_memory_order_relaxed));
	put_text(sink, key, digits);
}

static void
put_last_error(const struct sink *sink, const struct verbs_queue_ctrl *ctrl)
{
	const enum verbs_counter kind =
		rte_atomic_load_explicit(&ctrl->last_error, rte_memory_order_relaxed);

	if (kind == VERBS_PACKETS) {
		put_text(sink, "last_error", "none");
		return;
	}
	put_text(sink, "last_error", verbs_counter_info[kind].description);
	put_half_completion(sink, "last_error_cqe_0", ctrl->last_error_completion);
	put_half_completion(sink, "last_error_cqe_32",
			    ctrl->last_error_completion + HALF_COMPLETION);
}

static const char *
state_of(const struct verbs_port *port, const struct verbs_queue *queue)
{
	static const char *const states[] = {
		[VERBS_STOPPED] = "stopped",
		[VERBS_RUNNING] = "running",
		[VERBS_FAILED] = "failed",
	};

	if (!verbs_queue_is_hairpin(port, queue))
		return states[verbs_queue_state(queue)];
	if (!port->primary)
		return "hairpin";
	return verbs_hairpin_is_bound(queue) ? "bound" : "unbound";
}

static void
put_queue(const struct sink *sink, const struct verbs_port *port, const struct verbs_queue *queue)
{
	char burst[RTE_TEL_MAX_STRING_LEN];

	verbs_queue_describe(port, queue, burst, sizeof(burst));
	put_text(sink, "state", state_of(port, queue));
	put_text(sink, "burst", burst);
	if (!verbs_queue_is_hairpin(port, queue))
		put_number(sink, "descriptors", queue->size);
	for (enum verbs_counter counter = 0; counter < VERBS_COUNTERS; counter++) {
		const uint64_t value = verbs_stats_of_queue(queue, counter);

		if (value != 0 || counter <= VERBS_ERRORS)
			put_number(sink, verbs_counter_info[counter].name, value);
	}
	put_last_error(sink, queue->ctrl);
}

int
verbs_dump(struct rte_eth_dev *dev, FILE *stream)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_location *location = &port->shared->location;
	const struct sink sink = {.stream = stream};

	fprintf(stream, "%s\n", port->name);
	put_text(&sink, "device", location->device);
	put_number(&sink, "port", location->port);
	put_text(&sink, "interface", location->interface);
	put_text(&sink, "pci", location->pci);
	put_text(&sink, "rings", port->device->ops->name);
	if (port->shared->caps.steering)
		put_text(&sink, "steering",
			 port->shared->args.steering == VERBS_STEERING_DEVX ? "devx" : "verbs");
	put_text(&sink, "link", port->link->name);
	put_text(&sink, "removed", verbs_port_removed(port) ? "yes" : "no");

	pthread_mutex_lock(&port->lock);
	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		const struct verbs_queue *queue;

		VERBS_FOREACH_QUEUE(queue, port, direction) {
			fprintf(stream, "%s queue %u\n", verbs_direction_name(direction),
				queue->index);
			put_queue(&sink, port, queue);
		}
	}
	pthread_mutex_unlock(&port->lock);
	return 0;
}

static int
answer(struct verbs_port *port, void *argument)
{
	const struct telemetry_request *request = argument;
	const struct verbs_queue *queue;
	int ret = -EINVAL;

	pthread_mutex_lock(&port->lock);
	queue = verbs_queue_at(port, request->direction, request->index);
	if (queue != NULL) {
		rte_tel_data_start_dict(request->sink.dictionary);
		put_queue(&request->sink, port, queue);
		ret = 0;
	}
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
on_telemetry(enum verbs_direction direction, const char *parameters,
	     struct rte_tel_data *dictionary)
{
	struct telemetry_request request = {.sink.dictionary = dictionary, .direction = direction};
	char port[10];
	char queue[10];
	char rest;

	if (parameters == NULL || sscanf(parameters, "%9[0-9],%9[0-9]%c", port, queue, &rest) != 2)
		return -EINVAL;
	request.index = strtoul(queue, NULL, 10);
	return verbs_registry_visit(strtoul(port, NULL, 10), answer, &request);
}

static int
on_rx_queue(const char *command __rte_unused, const char *parameters, struct rte_tel_data *reply)
{
	return on_telemetry(VERBS_RX, parameters, reply);
}

static int
on_tx_queue(const char *command __rte_unused, const char *parameters, struct rte_tel_data *reply)
{
	return on_telemetry(VERBS_TX, parameters, reply);
}

RTE_INIT(verbs_register_telemetry)
{
	rte_telemetry_register_cmd("/net_verbs/rx_queue", on_rx_queue,
				   "State of an Rx queue. Parameters: int port_id, int queue_id");
	rte_telemetry_register_cmd("/net_verbs/tx_queue", on_tx_queue,
				   "State of a Tx queue. Parameters: int port_id, int queue_id");
}
