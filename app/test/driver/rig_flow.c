/* SPDX-License-Identifier: BSD-3-Clause */

#include "rig_flow.h"

struct rte_flow_error flow_error;

struct rte_flow_attr
ingress(uint32_t group, uint32_t priority)
{
	return (struct rte_flow_attr){.group = group, .priority = priority, .ingress = 1};
}

struct rte_flow_attr
egress(uint32_t group, uint32_t priority)
{
	return (struct rte_flow_attr){.group = group, .priority = priority, .egress = 1};
}

struct rte_flow *
try_rule_at(struct rte_flow_attr attributes, const struct rte_flow_item *pattern,
	    const struct rte_flow_action *actions)
{
	int verdict = rte_flow_validate(port, &attributes, pattern, actions, &flow_error);
	struct rte_flow *flow = rte_flow_create(port, &attributes, pattern, actions, &flow_error);

	assert_int_equal(verdict, flow != NULL ? 0 : -rte_errno);
	return flow;
}

struct rte_flow *
rule_at(struct rte_flow_attr attributes, const struct rte_flow_item *pattern,
	const struct rte_flow_action *actions)
{
	struct rte_flow *flow = try_rule_at(attributes, pattern, actions);

	if (flow == NULL)
		fail_msg("refused: %s", flow_error.message);
	return flow;
}

struct rte_flow *
try_rule(uint32_t priority, const struct rte_flow_item *pattern,
	 const struct rte_flow_action *actions)
{
	return try_rule_at(ingress(0, priority), pattern, actions);
}

struct rte_flow *
rule(uint32_t priority, const struct rte_flow_item *pattern, const struct rte_flow_action *actions)
{
	return rule_at(ingress(0, priority), pattern, actions);
}

int
mark_of(struct shape shape)
{
	struct rte_mbuf *packet;
	int mark = 0;

	if (arrive(shape, 1) == 0)
		return DROPPED;
	packet = receive_one(NULL);
	if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0)
		mark = (int)packet->hash.fdir.hi;
	rte_pktmbuf_free(packet);
	return mark;
}

int
queue_of(struct shape shape)
{
	uint16_t queue;

	if (arrive(shape, 1) == 0)
		return DROPPED;
	rte_pktmbuf_free(receive_one(&queue));
	return queue;
}

void
renew_queue(uint16_t queue)
{
	ok(rte_eth_dev_rx_queue_stop(port, queue));
	ok(rte_eth_rx_queue_setup(port, queue, 64, 0, NULL, pool));
	ok(rte_eth_dev_rx_queue_start(port, queue));
}
