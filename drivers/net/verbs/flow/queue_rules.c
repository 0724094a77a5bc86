/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/queue_rules.h"
#include "device/log.h"
#include "flow/indirect.h"
#include "flow/steering.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"

/* A CQE says only that there was a tunnel. So its type is known if the rules name just one. */
static uint32_t
only_tunnel_type(const struct verbs_queue_rules *rules)
{
	uint32_t found = 0;

	for (uint32_t type = 1; type < VERBS_TUNNEL_TYPES; type++) {
		if (rules->by_tunnel[type] == 0)
			continue;
		if (found != 0)
			return 0;
		found = type << VERBS_TUNNEL_TYPE_SHIFT;
	}
	return found;
}

void
verbs_queue_rules_tell(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_steering *steering = verbs_steering_of(port);
	const struct verbs_queue_rules *rules = &steering->queue_rules[queue->index];

	/* This stays set: marked frames may still be in the ring after their rule has gone. */
	if (rules->marking != 0 || steering->marking_jumps != 0)
		verbs_queue_set_flags(queue, VERBS_QUEUE_RX_METADATA);
	rte_atomic_store_explicit(&verbs_rxq_of(queue)->tunnel_type, only_tunnel_type(rules),
				  rte_memory_order_relaxed);
}

static void
add(struct verbs_queue_rules *sum, const struct verbs_queue_rules *rules, int step)
{
	sum->marking += step * rules->marking;
	for (size_t type = 0; type < VERBS_TUNNEL_TYPES; type++)
		sum->by_tunnel[type] += step * rules->by_tunnel[type];
}

void
verbs_queue_rules_add(struct verbs_port *port, const struct verbs_rss_desc *rss,
		      const struct verbs_queue_rules *rules, int step)
{
	for (uint16_t i = 0; i < rss->queue_count; i++) {
		struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, rss->queues[i]);

		add(&verbs_steering_of(port)->queue_rules[rss->queues[i]], rules, step);
		if (queue != NULL)
			verbs_queue_rules_tell(port, queue);
	}
}

/* A mark stays with its frame, and so may reach any queue. */
static void
count_marking_jump(struct verbs_port *port, int step)
{
	struct verbs_queue *queue;

	verbs_steering_of(port)->marking_jumps += step;
	if (verbs_steering_of(port)->marking_jumps != 1)
		return;
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX)
		verbs_queue_rules_tell(port, queue);
}

void
verbs_queue_rules_count(struct verbs_port *port, const struct verbs_flow_actions *actions, int step)
{
	struct verbs_queue_rules one = {.marking = actions->tag != 0};

	if (actions->fate == VERBS_FATE_JUMP && actions->tag != 0)
		count_marking_jump(port, step);
	if (actions->rss == NULL)
		return;
	one.by_tunnel[actions->tunnel_type >> VERBS_TUNNEL_TYPE_SHIFT] = 1;
	verbs_queue_rules_add(port, actions->rss, &one, step);
	if (actions->rss_may_change)
		add(&verbs_shared_rss_of(actions->rss)->rules, &one, step);
}

int
verbs_queue_rules_check(const struct verbs_port *port)
{
	static const struct verbs_queue_rules none;

	for (uint16_t i = verbs_queue_count(port, VERBS_RX); i < VERBS_MAX_QUEUES; i++) {
		if (memcmp(&verbs_steering_of(port)->queue_rules[i], &none, sizeof(none)) == 0)
			continue;
		verbs_error(
			VERBS_LOG_FLOW, port->name,
			"a flow rule sends to Rx queue %u, which the port no longer has; destroy "
			"the rule, or configure more queues",
			i);
		return -EINVAL;
	}
	return 0;
}
