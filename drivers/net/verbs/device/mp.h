/* SPDX-License-Identifier: BSD-3-Clause */

/* What a secondary process asks of the primary, which alone has verbs objects. */

#ifndef VERBS_DEVICE_MP_H
#define VERBS_DEVICE_MP_H

#include <stdbool.h>

#include "device/mr_range.h"

/* The name of the rte_mp action. */
#define VERBS_MP_ACTION "net_verbs"

enum verbs_mp_topic {
	VERBS_MP_GET_COMMAND_FD,
	VERBS_MP_LOOKUP_MR,
	VERBS_MP_RECOVER_QUEUE,
	VERBS_MP_SET_PROMISCUOUS,
	VERBS_MP_READ_DROPS,
	VERBS_MP_READ_CLOCK,
	VERBS_MP_PORT_STARTS, /* from the primary to each secondary */
};

/* The reply is the same structure, with the result and any range or stamp filled in. */
struct verbs_mp_request {
	enum verbs_mp_topic topic;
	uint16_t port_id;
	int result;

	/* VERBS_MP_LOOKUP_MR */
	const struct rte_mempool *pool;
	struct verbs_mr_range range;

	/* VERBS_MP_RECOVER_QUEUE */
	uint16_t queue;
	uint8_t direction;

	/* VERBS_MP_SET_PROMISCUOUS */
	bool on;

	/* VERBS_MP_READ_CLOCK */
	uint64_t stamp;
};

/* In a secondary: returns the primary's result, which may be a descriptor, or a negative errno. */
int verbs_mp_ask(struct verbs_mp_request *request);

/* In the primary: returns whether every secondary has answered. */
bool verbs_mp_tell_secondaries(const struct verbs_mp_request *request);

/* Sends the result to the process that asked. */
int verbs_mp_reply(const char *peer, struct verbs_mp_request *request, int result);

#endif
