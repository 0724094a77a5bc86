/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include <rte_eal.h>

#include "device/mp.h"

#define PATIENCE_SECONDS 30
/* A secondary that has not loaded this driver never answers. */
#define SECONDARY_PATIENCE_SECONDS 5

static_assert(sizeof(struct verbs_mp_request) <= RTE_MP_MAX_PARAM_LEN, "rte_mp message size");

int
verbs_mp_ask(struct verbs_mp_request *request)
{
	struct rte_mp_msg message = {.name = VERBS_MP_ACTION, .len_param = sizeof(*request)};
	const struct timespec patience = {.tv_sec = PATIENCE_SECONDS};
	struct rte_mp_reply replies = {0};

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

bool
verbs_mp_tell_secondaries(const struct verbs_mp_request *request)
{
	struct rte_mp_msg message = {.name = VERBS_MP_ACTION, .len_param = sizeof(*request)};
	const struct timespec patience = {.tv_sec = SECONDARY_PATIENCE_SECONDS};
	struct rte_mp_reply replies = {0};
	int ret;

	memcpy(message.param, request, sizeof(*request));
	ret = rte_mp_request_sync(&message, &replies, &patience);
	free(replies.msgs);
	return ret == 0 && replies.nb_received == replies.nb_sent;
}

int
verbs_mp_reply(const char *peer, struct verbs_mp_request *request, int result)
{
	struct rte_mp_msg reply = {.name = VERBS_MP_ACTION, .len_param = sizeof(*request)};

	if (request->topic == VERBS_MP_GET_COMMAND_FD && result >= 0) {
		reply.num_fds = 1;
		reply.fds[0] = result;
	}
	request->result = result;
	memcpy(reply.param, request, sizeof(*request));
	return rte_mp_reply(&reply, peer);
}
