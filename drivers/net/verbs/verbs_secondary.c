/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_alarm.h>
#include <rte_eal.h>
#include <rte_errno.h>

#include "verbs_log.h"
#include "verbs_ports.h"
#include "verbs_secondary.h"

#define ACTION "net_verbs"
#define PATIENCE_SECONDS 30

enum topic {
	COMMAND_FD,
	KEY,
	RECOVERY,
	PROMISCUOUS
};

/* A request, and with the last two fields filled in, its answer. */
struct message {
	enum topic topic;
	uint16_t port_id;
	uint16_t queue;
	uint8_t direction;
	bool on;
	const struct rte_mempool *pool;
	uintptr_t address;
	size_t length;
	struct verbs_key key;
	int result;
};

static_assert(sizeof(struct message) <= RTE_MP_MAX_PARAM_LEN, "rte_mp message size");

static int
recover(struct verbs_port *port, const struct message *request)
{
	struct verbs_queue *queue;

	VERBS_LOCK(&port->lock);
	queue = verbs_queue_at(port, request->direction, request->queue);
	if (queue != NULL)
		verbs_queue_recover(port, queue);
	return 0;
}

static int
serve(struct verbs_port *port, void *argument)
{
	struct message *request = argument;

	switch (request->topic) {
	case COMMAND_FD:
		return port->command_fd;
	case KEY:
		return verbs_memory_key(port, request->pool, request->address, request->length,
					&request->key);
	case RECOVERY:
		return recover(port, request);
	case PROMISCUOUS:
		return request->on ? rte_eth_promiscuous_enable(port->id)
				   : rte_eth_promiscuous_disable(port->id);
	}
	return -ENOTSUP;
}

static struct rte_mp_msg
wrap(const struct message *message)
{
	struct rte_mp_msg wrapped = {.name = ACTION, .len_param = sizeof(*message)};

	memcpy(wrapped.param, message, sizeof(*message));
	return wrapped;
}

static int
reply_to(const char *peer, const struct message *message)
{
	struct rte_mp_msg reply = wrap(message);

	if (message->topic == COMMAND_FD && message->result >= 0) {
		reply.num_fds = 1;
		reply.fds[0] = message->result;
	}
	return rte_mp_reply(&reply, peer);
}

struct errand {
	struct message message;
	char peer[];
};

static void
run_errand(void *argument)
{
	struct errand *errand = argument;

	errand->message.result =
		verbs_ports_visit(errand->message.port_id, serve, &errand->message);
	reply_to(errand->peer, &errand->message);
	free(errand);
}

/*
 * A heap that grows waits for messages that only this thread delivers, so whatever may allocate
 * or wait for a lock goes to the EAL's alarm thread. A probe cannot: during hot-plug, that thread
 * is waiting for it.
 */
static int
answer(const struct rte_mp_msg *wrapped, const void *peer)
{
	struct errand *errand = calloc(1, sizeof(*errand) + strlen(peer) + 1);
	struct message message;

	memcpy(&message, wrapped->param, sizeof(message));
	if (errand != NULL) {
		errand->message = message;
		memcpy(errand->peer, peer, strlen(peer));
		if (message.topic == COMMAND_FD) {
			run_errand(errand);
			return 0;
		}
		if (rte_eal_alarm_set(1, run_errand, errand) == 0)
			return 0;
	}
	free(errand);
	message.result = -ENOMEM;
	return reply_to(peer, &message);
}

void
verbs_secondary_serve(void)
{
	/* EEXIST: an earlier port did this. ENOTSUP: the EAL allows no secondary process. */
	if (rte_mp_action_register(ACTION, answer) != 0 && rte_errno != EEXIST &&
	    rte_errno != ENOTSUP)
		VERBS_LOG(device, WARNING, "secondary processes cannot attach: %s",
			  rte_strerror(rte_errno));
}

static int
ask(const struct verbs_port *port, struct message *message)
{
	const struct timespec patience = {.tv_sec = PATIENCE_SECONDS};
	struct rte_mp_reply replies = {0};
	struct rte_mp_msg request;

	message->port_id = port->id;
	request = wrap(message);
	if (rte_mp_request_sync(&request, &replies, &patience) != 0 || replies.nb_received != 1) {
		free(replies.msgs);
		return -ETIMEDOUT;
	}
	memcpy(message, replies.msgs[0].param, sizeof(*message));
	if (replies.msgs[0].num_fds == 1)
		message->result = replies.msgs[0].fds[0];
	free(replies.msgs);
	return message->result;
}

int
verbs_secondary_attach(struct verbs_port *port)
{
	struct message message = {.topic = COMMAND_FD};
	int ret = ask(port, &message);

	if (ret < 0)
		return VERBS_FAIL(device, -ret,
				  "%s: the primary process does not answer for this port (%s); "
				  "start it first, with the same --file-prefix",
				  port->name, strerror(-ret));
	port->command_fd = ret;
	return 0;
}

int
verbs_secondary_ask_key(struct verbs_port *port, const struct rte_mempool *pool, uintptr_t address,
			size_t length, struct verbs_key *key)
{
	struct message message = {.topic = KEY, .pool = pool, .address = address, .length = length};
	int ret;

	/* Memory that DPDK does not share means something else at this address in the primary. */
	if (rte_mem_virt2memseg_list((const void *)address) == NULL)
		return -EFAULT;
	ret = ask(port, &message);
	*key = message.key;
	return ret;
}

void
verbs_secondary_ask_recovery(struct verbs_port *port, const struct verbs_queue *queue)
{
	struct message message = {
		.topic = RECOVERY,
		.queue = queue->index,
		.direction = queue->direction,
	};

	ask(port, &message);
}

int
verbs_secondary_ask_promiscuous(struct verbs_port *port, bool on)
{
	struct message message = {.topic = PROMISCUOUS, .on = on};

	return ask(port, &message);
}
