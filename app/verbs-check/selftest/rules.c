/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_thash.h>

#include "device/netdev.h"
#include "rules.h"

void
rules_open(void)
{
	rig_open(&(struct setup){.own_rules = true, .rx_queues = RULES_QUEUES});
}

void
rules_open_outbound(void)
{
	rig_open(&(struct setup){.own_rules = true, .outbound = true});
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
}

void
rules_open_through_verbs(struct setup setup)
{
	setup.own_rules = true;
	if (rig.devx)
		rig_open_with("steering=verbs", setup);
	else
		rig_open(&setup);
}

void
rules_require_idle_kernel(const struct verbs_port *port)
{
	const char *interface = port->shared->location.interface;

	APPLIES_IF(!verbs_netdev_has_address(interface),
		   "%s has an IP address, and the check could affect the kernel's traffic",
		   interface);
}

void
rules_use_broadcast(void)
{
	APPLIES_IF(!rig.receiver->shared->location.virtual_function,
		   "a hypervisor may keep broadcast from a virtual function");
	memset(&rig.to, 0xff, sizeof(rig.to));
}

struct rte_flow *
rules_ingress(uint32_t group, uint32_t priority, const struct rte_flow_item *items,
	      const struct rte_flow_action *actions)
{
	const struct rte_flow_attr place = {.group = group, .priority = priority, .ingress = 1};

	return rig_rule_at(&place, items, actions);
}

struct rte_flow *
rules_egress(uint32_t group, const struct rte_flow_item *items,
	     const struct rte_flow_action *actions)
{
	const struct rte_flow_attr place = {.group = group, .egress = 1};

	return rig_rule_at(&place, items, actions);
}

void
rules_destroy(struct rte_flow *ingress_rule)
{
	struct rte_flow_error error;

	MUST(rte_flow_destroy(rig.receiver->id, ingress_rule, &error));
}

uint32_t
rules_toeplitz(const struct shape *shape)
{
	uint32_t key[VERBS_RSS_KEY_SIZE / sizeof(uint32_t)];
	const struct shape sent = rig_shape(shape);
	uint32_t words[FRAME_MAX_HASH_WORDS];
	unsigned int count = frame_hash_input(&sent, true, words);

	memcpy(key, rig_rss_key, sizeof(key));
	return rte_softrss(words, count, (const uint8_t *)key);
}

struct rte_flow_action_rss
rules_rss(const uint16_t *queues, uint32_t count)
{
	return (struct rte_flow_action_rss){
		.types = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP,
		.key_len = sizeof(rig_rss_key),
		.key = rig_rss_key,
		.queue_num = count,
		.queue = queues,
	};
}

struct frame_tuple
rules_tuple(uint16_t port)
{
	const rte_be32_t source = RTE_BE32(FRAME_SOURCE_IPV4(0));
	const rte_be32_t destination = RTE_BE32(FRAME_DESTINATION_IPV4);
	struct frame_tuple tuple = {.source_port = FRAME_SOURCE_PORT(0), .destination_port = port};

	memcpy(tuple.source, &source, sizeof(source));
	memcpy(tuple.destination, &destination, sizeof(destination));
	return tuple;
}

struct frame
rules_frame(struct shape shape)
{
	const struct shape whole = rig_shape(&shape);
	struct frame frame = {0};

	frame.length = frame_build(&whole, frame.bytes).length;
	return frame;
}

struct frame
rules_tagged(struct frame frame, uint16_t type, uint16_t tci)
{
	const size_t at = offsetof(struct rte_ether_hdr, ether_type);
	const rte_be16_t tag[] = {rte_cpu_to_be_16(type), rte_cpu_to_be_16(tci)};

	memmove(&frame.bytes[at + sizeof(tag)], &frame.bytes[at], frame.length - at);
	memcpy(&frame.bytes[at], tag, sizeof(tag));
	frame.length += sizeof(tag);
	return frame;
}

static void
send_frame(const struct frame *frame)
{
	struct rte_mbuf *packet = rte_pktmbuf_alloc(rig.pool);

	REQUIRE(packet != NULL, "the pool is empty: the driver keeps mbufs");
	memcpy(rte_pktmbuf_append(packet, frame->length), frame->bytes, frame->length);
	rig_post(&packet, 1);
}

struct rte_mbuf *
rules_receive(enum assumption assumption, uint16_t queue)
{
	uint16_t reached = 0;
	struct rte_mbuf *packet = rig_poll(RIG_PATIENCE_MS, &reached);

	REQUIRE(observed(assumption, packet != NULL), "a frame for queue %u did not arrive", queue);
	REQUIRE(observed(assumption, reached == queue), "a frame for queue %u came on queue %u",
		queue, reached);
	return packet;
}

void
rules_require_bytes(enum assumption assumption, const struct rte_mbuf *packet,
		    const struct frame *expected)
{
	const uint8_t *bytes = rte_pktmbuf_mtod(packet, const uint8_t *);

	REQUIRE(observed(assumption, packet->pkt_len == expected->length),
		"a frame has %u bytes, and should have %u", packet->pkt_len, expected->length);
	for (unsigned int i = 0; i < expected->length; i++)
		REQUIRE(observed(assumption, bytes[i] == expected->bytes[i]),
			"byte %u of a frame is 0x%02x, and should be 0x%02x", i, bytes[i],
			expected->bytes[i]);
}

void
rules_require_frame(enum assumption assumption, struct frame sent, struct frame expected,
		    uint16_t queue)
{
	struct rte_mbuf *packet;

	send_frame(&sent);
	packet = rules_receive(assumption, queue);
	rules_require_bytes(assumption, packet, &expected);
	rte_pktmbuf_free(packet);
}

void
rules_require_queue(enum assumption assumption, struct shape shape, uint16_t queue)
{
	rules_require_frame(assumption, rules_frame(shape), rules_frame(shape), queue);
}

void
rules_require_drop(enum assumption assumption, struct shape shape)
{
	uint16_t queue = 0;
	bool arrived;

	rig_send(shape, 1);
	rig_settle();
	arrived = rig_poll(0, &queue) != NULL;
	REQUIRE(observed(assumption, !arrived), "a frame that no queue should get came on queue %u",
		queue);
}
