/* SPDX-License-Identifier: BSD-3-Clause */

/* The rules of rte_flow that programs commonly make. */

#include <rte_errno.h>
#include <rte_flow.h>

#include "survey.h"

#define MARK 7

#define PATTERN(...) ((const struct rte_flow_item[]){__VA_ARGS__, {0}})
#define ACTIONS(...) ((const struct rte_flow_action[]){__VA_ARGS__, {0}})

static const struct rte_flow_attr ingress = {.ingress = 1};
static const struct rte_flow_action_queue second_queue = {.index = 1};
static const struct rte_flow_action_mark mark = {.id = MARK};
static const struct rte_flow_item udp[] = {
	{.type = RTE_FLOW_ITEM_TYPE_ETH},
	{.type = RTE_FLOW_ITEM_TYPE_IPV4},
	{.type = RTE_FLOW_ITEM_TYPE_UDP},
	{.type = RTE_FLOW_ITEM_TYPE_END},
};
static const struct rte_flow_action steer[] = {
	{.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &second_queue},
	{.type = RTE_FLOW_ACTION_TYPE_END},
};

static const char *
create(const struct rte_flow_attr *attributes, const struct rte_flow_item *pattern,
       const struct rte_flow_action *actions)
{
	struct rte_flow_error error;

	if (rte_flow_create(PORT, attributes, pattern, actions, &error) == NULL)
		return result_text(-rte_errno);
	return "made";
}

static void
flush(void)
{
	struct rte_flow_error error;

	must(rte_flow_flush(PORT, &error), "flush the rules");
}

static const char *
landing(const struct shape *shape)
{
	uint16_t queue;
	struct rte_mbuf *packet = receive(shape, &queue);
	const char *place;

	if (packet == NULL)
		return "dropped";
	place = text("queue %u", queue);
	if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0)
		place = text("%s, mark %u", place, packet->hash.fdir.hi);
	else if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR) != 0)
		place = text("%s, flagged", place);
	rte_pktmbuf_free(packet);
	return place;
}

/* The answer is the refusal, or else what becomes of the frame. */
static void
try_rule(const char *what, const struct rte_flow_attr *attributes,
	 const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	 struct shape shape)
{
	const char *outcome = create(attributes, pattern, actions);

	if (strcmp(outcome, "made") == 0)
		outcome = landing(&shape);
	else
		outcome = "refused";
	answer(text("A rule %s", what), "%s", outcome);
	flush();
}

static void
try_attributes(void)
{
	const struct shape plain = {0};

	for (uint32_t priority = 0; priority <= 3; priority++)
		try_rule(text("of priority %u", priority),
			 &(struct rte_flow_attr){.ingress = 1, .priority = priority}, udp, steer,
			 plain);
	try_rule("in group 1", &(struct rte_flow_attr){.ingress = 1, .group = 1}, udp, steer,
		 plain);
	try_rule("for egress", &(struct rte_flow_attr){.egress = 1}, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_DROP}), plain);
	try_rule("for transfer", &(struct rte_flow_attr){.transfer = 1}, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_DROP}), plain);
}

static void
try_pattern(const char *what, const struct rte_flow_item *pattern, struct shape shape)
{
	try_rule(text("on %s", what), &ingress, pattern, steer, shape);
}

static void
try_patterns(void)
{
	const struct rte_flow_item eth = {.type = RTE_FLOW_ITEM_TYPE_ETH};
	const struct rte_flow_item ipv4 = {.type = RTE_FLOW_ITEM_TYPE_IPV4};
	const struct rte_flow_item_vlan vlan = {.hdr.vlan_tci = RTE_BE16(5)};
	const struct rte_flow_item_ipv4 ttl = {.hdr.time_to_live = 64};
	const struct rte_flow_item_ipv4 ttl_mask = {.hdr.time_to_live = 0xff};
	const struct rte_flow_item_tcp syn = {.hdr.tcp_flags = RTE_TCP_SYN_FLAG};
	const struct rte_flow_item_udp low = {.hdr.dst_port = RTE_BE16(1)};
	const struct rte_flow_item_udp high = {.hdr.dst_port = RTE_BE16(100)};

	try_pattern("Ethernet", PATTERN(eth), (struct shape){0});
	try_pattern("IPv4 alone", PATTERN(ipv4), (struct shape){0});
	try_pattern("UDP, given a tagged frame", udp, (struct shape){.vlan = 5});
	try_pattern("one VLAN", PATTERN(eth, {.type = RTE_FLOW_ITEM_TYPE_VLAN, .spec = &vlan}),
		    (struct shape){.vlan = 5});
	try_pattern("any VLAN", PATTERN(eth, {.type = RTE_FLOW_ITEM_TYPE_VLAN}),
		    (struct shape){.vlan = 5});
	try_pattern(
		"TCP over IPv6",
		PATTERN(eth, {.type = RTE_FLOW_ITEM_TYPE_IPV6}, {.type = RTE_FLOW_ITEM_TYPE_TCP}),
		(struct shape){.network = IPV6, .transport = TCP});
	try_pattern("ICMP", PATTERN(eth, ipv4, {.type = RTE_FLOW_ITEM_TYPE_ICMP}),
		    (struct shape){.transport = ICMP});
	try_pattern(
		"the TTL",
		PATTERN(eth, {.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ttl, .mask = &ttl_mask}),
		(struct shape){0});
	try_pattern(
		"TCP flags",
		PATTERN(eth, ipv4, {.type = RTE_FLOW_ITEM_TYPE_TCP, .spec = &syn, .mask = &syn}),
		(struct shape){.transport = TCP, .tcp_flags = RTE_TCP_SYN_FLAG});
	try_pattern(
		"a range of ports",
		PATTERN(eth, ipv4, {.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &low, .last = &high}),
		(struct shape){0});
	try_pattern("VXLAN",
		    PATTERN(eth, ipv4, {.type = RTE_FLOW_ITEM_TYPE_UDP},
			    {.type = RTE_FLOW_ITEM_TYPE_VXLAN}),
		    (struct shape){.tunnel = VXLAN});
	try_pattern("GRE", PATTERN(eth, ipv4, {.type = RTE_FLOW_ITEM_TYPE_GRE}),
		    (struct shape){.tunnel = GRE});
}

static void
try_actions(void)
{
	const uint16_t queue = 1;
	const struct rte_flow_action_rss rss = {.queue = &queue, .queue_num = 1};
	const struct rte_flow_action_queue missing = {.index = 9};
	const struct shape plain = {0};

	try_rule("that drops", &ingress, udp, ACTIONS({.type = RTE_FLOW_ACTION_TYPE_DROP}), plain);
	try_rule("that marks", &ingress, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_MARK, .conf = &mark}, steer[0]), plain);
	try_rule("that flags", &ingress, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_FLAG}, steer[0]), plain);
	try_rule("that only marks", &ingress, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_MARK, .conf = &mark}), plain);
	try_rule("that spreads", &ingress, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_RSS, .conf = &rss}), plain);
	try_rule("to a queue that does not exist", &ingress, udp,
		 ACTIONS({.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &missing}), plain);
}

static void
try_isolation(void)
{
	struct rte_flow_error error;

	answer_result("`rte_flow_isolate` while running", rte_flow_isolate(PORT, 1, &error));
	stop_port();
	answer_result("`rte_flow_isolate`", rte_flow_isolate(PORT, 1, &error));
	restart_port();
	answer("A frame for an isolated port", "%s", fate(&(struct shape){0}));
	answer_result("`promiscuous_enable` on an isolated port", rte_eth_promiscuous_enable(PORT));
	answer("A frame for an isolated, promiscuous port", "%s", fate(&(struct shape){0}));
	try_rule("on an isolated port", &ingress, udp, steer, (struct shape){0});
}

void
survey_rules(void)
{
	set_up_port(2, NULL);
	answer("A rule before `start`", "%s", create(&ingress, udp, steer));
	flush();
	restart_port();
	try_attributes();
	try_patterns();
	try_actions();
	create(&ingress, udp, steer);
	answer("The same rule a second time", "%s", create(&ingress, udp, steer));
	restart_port();
	answer("A frame for a rule to queue 1, after a restart", "%s", landing(&(struct shape){0}));
	flush();
	try_isolation();
}
