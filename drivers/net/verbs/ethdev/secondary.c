/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_alarm.h>
#include <rte_errno.h>

#include "device/clock.h"
#include "device/log.h"
#include "device/mp.h"
#include "ethdev/ethdev.h"
#include "ethdev/registry.h"
#include "ethdev/secondary.h"
#include "queue/queue_set.h"

/* A request that waits for the EAL's alarm thread. */
struct deferred_request {
	struct verbs_mp_request request;
	char peer[];
};

static void
recover_queue(struct verbs_port *port, const struct verbs_mp_request *request)
{
	struct verbs_queue *queue;

	pthread_mutex_lock(&port->lock);
	queue = verbs_queue_at(port, request->direction, request->queue);
	if (queue != NULL)
		verbs_queue_recover(port, queue);
	pthread_mutex_unlock(&port->lock);
}

static int
serve(struct verbs_port *port, void *argument)
{
	struct verbs_mp_request *request = argument;

	switch (request->topic) {
	case VERBS_MP_GET_COMMAND_FD:
		return port->device->command_fd;
	case VERBS_MP_LOOKUP_MR:
		return verbs_port_lookup_mr(port, request->pool, &request->range);
	case VERBS_MP_RECOVER_QUEUE:
		recover_queue(port, request);
		return 0;
	case VERBS_MP_SET_PROMISCUOUS:
		if (request->on)
			return rte_eth_promiscuous_enable(port->id);
		return rte_eth_promiscuous_disable(port->id);
	case VERBS_MP_READ_DROPS:
		pthread_mutex_lock(&port->lock);
		verbs_missed_refresh(port);
		pthread_mutex_unlock(&port->lock);
		return 0;
	case VERBS_MP_READ_CLOCK:
		return verbs_clock_read(port, &request->stamp);
	case VERBS_MP_PORT_STARTS:
		break;
	}
	return -ENOTSUP;
}

static int
serve_and_reply(const char *peer, struct verbs_mp_request *request)
{
	const int result = verbs_registry_visit(request->port_id, serve, request);

	return verbs_mp_reply(peer, request, result);
}

static void
serve_deferred(void *argument)
{
	struct deferred_request *deferred = argument;

	serve_and_reply(deferred->peer, &deferred->request);
	free(deferred);
}

static bool
defer(const char *peer, const struct verbs_mp_request *request)
{
	const size_t peer_size = strlen(peer) + 1;
	struct deferred_request *deferred = calloc(1, sizeof(*deferred) + peer_size);

	if (deferred == NULL)
		return false;
	deferred->request = *request;
	memcpy(deferred->peer, peer, peer_size);
	if (rte_eal_alarm_set(1, serve_deferred, deferred) != 0) {
		free(deferred);
		return false;
	}
	return true;
}

/*
 * A heap that grows waits for messages that only this thread delivers, so whatever may allocate
 * or wait for a lock goes to the EAL's alarm thread. A probe cannot: during hot-plug, that thread
 * is waiting for it.
 */
static int
answer(const struct rte_mp_msg *message, const void *peer)
{
	struct verbs_mp_request request;

	memcpy(&request, message->param, sizeof(request));
	if (request.topic == VERBS_MP_GET_COMMAND_FD)
		return serve_and_reply(peer, &request);
	if (!defer(peer, &request))
		return verbs_mp_reply(peer, &request, -ENOMEM);
	return 0;
}

void
verbs_secondary_serve(const struct verbs_port *port)
{
	if (rte_mp_action_register(VERBS_MP_ACTION, answer) == 0)
		return;
	/* EEXIST: an earlier port did this. ENOTSUP: the EAL allows no secondary process. */
	if (rte_errno != EEXIST && rte_errno != ENOTSUP)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "secondary processes cannot attach: %s", rte_strerror(rte_errno));
}

/*
 * ethdev gives a secondary's bursts the lists of queues only at probe. A port that is hot-plugged
 * has none then, and a later configuration may make new ones.
 */
static int
adopt_queues(struct verbs_port *port, void *argument __rte_unused)
{
	struct rte_eth_fp_ops *ops = &rte_eth_fp_ops[port->id];

	ops->rxq.data = port->dev->data->rx_queues;
	ops->txq.data = port->dev->data->tx_queues;
	return 0;
}

static int
hear_primary(const struct rte_mp_msg *message, const void *peer)
{
	struct verbs_mp_request request;

	memcpy(&request, message->param, sizeof(request));
	return verbs_mp_reply(peer, &request,
			      verbs_registry_visit(request.port_id, adopt_queues, NULL));
}

int
verbs_secondary_listen(const struct verbs_port *port)
{
	if (rte_mp_action_register(VERBS_MP_ACTION, hear_primary) != 0 && rte_errno != EEXIST)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "listen to the primary process",
				    -rte_errno);
	rte_atomic_store_explicit(&port->shared->had_secondary, true, rte_memory_order_release);
	return 0;
}

void
verbs_secondary_announce_start(const struct verbs_port *port)
{
	const struct verbs_mp_request request = {
		.topic = VERBS_MP_PORT_STARTS,
		.port_id = port->id,
	};

	if (!rte_atomic_load_explicit(&port->shared->had_secondary, rte_memory_order_acquire))
		return;
	if (!verbs_mp_tell_secondaries(&request))
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "a secondary process did not answer when the port started; if it is to "
			  "use the port's queues, restart it");
}

static int
ask_for_promiscuous(const struct rte_eth_dev *dev, bool on)
{
	struct verbs_mp_request request = {
		.topic = VERBS_MP_SET_PROMISCUOUS,
		.port_id = dev->data->port_id,
		.on = on,
	};

	return verbs_mp_ask(&request);
}

int
verbs_secondary_promiscuous_enable(struct rte_eth_dev *dev)
{
	return ask_for_promiscuous(dev, true);
}

int
verbs_secondary_promiscuous_disable(struct rte_eth_dev *dev)
{
	return ask_for_promiscuous(dev, false);
}

/* A secondary that sends at given times needs this. Only the primary has the clock open. */
int
verbs_secondary_read_clock(struct rte_eth_dev *dev, uint64_t *stamp)
{
	struct verbs_mp_request request = {
		.topic = VERBS_MP_READ_CLOCK,
		.port_id = dev->data->port_id,
	};
	const int ret = verbs_mp_ask(&request);

	if (ret == 0)
		*stamp = request.stamp;
	return ret;
}
