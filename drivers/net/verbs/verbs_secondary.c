/* SPDX-License-Identifier: BSD-3-Clause */

/* What a secondary process asks of the primary, which alone has verbs objects. */

#include <rte_alarm.h>

#include "verbs_control.h"

#define ACTION "net_verbs"
#define PATIENCE_SECONDS 30

static_assert(sizeof(struct verbs_request) <= RTE_MP_MAX_PARAM_LEN, "rte_mp message size");

static int
serve(struct verbs_port *port, void *argument)
{
	struct verbs_request *request = argument;

	if (request->topic == VERBS_ASK_COMMAND_FD)
		return port->command_fd;
	if (request->topic == VERBS_ASK_KEY)
		return verbs_memory_key(port, request->pool, &request->key);
	if (request->topic == VERBS_ASK_PROMISCUOUS)
		return (request->on ? rte_eth_promiscuous_enable
				    : rte_eth_promiscuous_disable)(port->id);
	VERBS_LOCK(&port->lock);
	struct verbs_queue *queue = verbs_queue_at(port, request->direction, request->queue);

	if (queue != NULL)
		verbs_queue_recover(port, queue);
	return 0;
}

static int
reply_to(const char *peer, struct verbs_request *request, int result)
{
	struct rte_mp_msg reply = {.name = ACTION, .len_param = sizeof(*request), .fds = {result}};

	reply.num_fds = request->topic == VERBS_ASK_COMMAND_FD && result >= 0;
	request->result = result;
	memcpy(reply.param, request, sizeof(*request));
	return rte_mp_reply(&reply, peer);
}

struct errand {
	struct verbs_request request;
	char peer[];
};

static void
run_errand(void *argument)
{
	struct errand *errand = argument;
	struct verbs_request *request = &errand->request;

	reply_to(errand->peer, request, verbs_ports_visit(request->port_id, serve, request));
	free(errand);
}

/*
 * A heap that grows waits for messages that only this thread delivers, so whatever may allocate
 * or wait for a lock goes to the EAL's alarm thread. A probe cannot: during hot-plug, that thread
 * is waiting for it.
 */
static int
answer(const struct rte_mp_msg *message, const void *peer)
{
	struct verbs_request request;
	struct errand *errand;

	memcpy(&request, message->param, sizeof(request));
	if (request.topic == VERBS_ASK_COMMAND_FD)
		return reply_to(peer, &request,
				verbs_ports_visit(request.port_id, serve, &request));
	errand = calloc(1, sizeof(*errand) + strlen(peer) + 1);
	if (errand != NULL) {
		errand->request = request;
		memcpy(errand->peer, peer, strlen(peer));
		if (rte_eal_alarm_set(1, run_errand, errand) == 0)
			return 0;
	}
	free(errand);
	return reply_to(peer, &request, -ENOMEM);
}

void
verbs_secondary_serve(const struct verbs_port *port)
{
	/* EEXIST: an earlier port did this. ENOTSUP: the EAL allows no secondary process. */
	if (rte_mp_action_register(ACTION, answer) != 0 && rte_errno != EEXIST &&
	    rte_errno != ENOTSUP)
		VERBS_LOG(port, device, WARNING, "secondary processes cannot attach: %s",
			  rte_strerror(rte_errno));
}

int
verbs_secondary_ask(const struct verbs_port *port, struct verbs_request *request)
{
	struct rte_mp_msg message = {.name = ACTION, .len_param = sizeof(*request)};
	const struct timespec patience = {.tv_sec = PATIENCE_SECONDS};
	struct rte_mp_reply replies = {0};

	request->port_id = port->id;
	request->result = -ETIMEDOUT;
	memcpy(message.param, request, sizeof(*request));
	if (rte_mp_request_sync(&message, &replies, &patience) == 0 && replies.nb_received == 1) {
		memcpy(request, replies.msgs[0].param, sizeof(*request));
		if (replies.msgs[0].num_fds == 1)
			request->result = replies.msgs[0].fds[0];
	}
	free(replies.msgs);
	return request->result;
}

#define ASK_PROMISCUOUS(wish)                                                                      \
	verbs_secondary_ask(dev->process_private,                                                  \
			    &(struct verbs_request){.topic = VERBS_ASK_PROMISCUOUS, .on = (wish)})
VERBS_OP(int, enable_promiscuous, ASK_PROMISCUOUS(true))
VERBS_OP(int, disable_promiscuous, ASK_PROMISCUOUS(false))

void
verbs_secondary_add_ops(struct eth_dev_ops *ops)
{
	ops->promiscuous_enable = enable_promiscuous;
	ops->promiscuous_disable = disable_promiscuous;
}
