/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the checks of flow rules share: short ways to write a rule, and to require what becomes of
 * a frame under it. Each requirement is an observation of the assumption that it is given.
 */

#ifndef CHECK_RULES_H
#define CHECK_RULES_H

#include "checks.h"

#define RULES_QUEUES 4
#define RULES_FRAME_SIZE 256

/* The zeros that end these lists are the END types. */
#define ACTIONS(...) ((const struct rte_flow_action[]){__VA_ARGS__, {0}})
#define ITEMS(...) ((const struct rte_flow_item[]){__VA_ARGS__, {0}})

#define ITEM(name, value, bits)                                                                    \
	((struct rte_flow_item){.type = RTE_FLOW_ITEM_TYPE_##name, .spec = (value), .mask = (bits)})
#define ANY(name) ITEM(name, NULL, NULL)
#define TO_UDP_PORT(port)                                                                          \
	ITEM(UDP, &(struct rte_flow_item_udp){.hdr.dst_port = rte_cpu_to_be_16(port)},             \
	     &(struct rte_flow_item_udp){.hdr.dst_port = UINT16_MAX})
#define OUR_PORT TO_UDP_PORT(FRAME_DESTINATION_PORT)

#define ACTION(name, settings)                                                                     \
	((struct rte_flow_action){.type = RTE_FLOW_ACTION_TYPE_##name, .conf = (settings)})
#define TO_QUEUE(number) ACTION(QUEUE, &(struct rte_flow_action_queue){.index = (number)})
#define JUMP_TO(number) ACTION(JUMP, &(struct rte_flow_action_jump){.group = (number)})
#define MARKED(mark) ACTION(MARK, &(struct rte_flow_action_mark){.id = (mark)})

/* For a frame that no shape describes. */
struct frame {
	uint8_t bytes[RULES_FRAME_SIZE];
	uint16_t length;
};

/*
 * Opens the rig with RULES_QUEUES queues and no rule. Which queue a frame reaches tells the rule.
 */
void rules_open(void);

/* The same for egress rules. What the device sends then arrives on the peer's first queue. */
void rules_open_outbound(void);

/* Opens the rig with no rule, and so that the device's rules are verbs rules. */
void rules_open_through_verbs(struct setup setup);

/* For a rule that changes how the card treats all the function's frames. */
void rules_require_idle_kernel(const struct verbs_port *port);

/* From now on the rig's frames and rules have the broadcast address in place of the receiver's. */
void rules_use_broadcast(void);

/* As rig_rule(), on the receiver and on the sender. */
struct rte_flow *rules_ingress(uint32_t group, uint32_t priority, const struct rte_flow_item *items,
			       const struct rte_flow_action *actions);
struct rte_flow *rules_egress(uint32_t group, const struct rte_flow_item *items,
			      const struct rte_flow_action *actions);
void rules_destroy(struct rte_flow *ingress_rule);

/* Of the addresses and the ports, with the rig's key. */
uint32_t rules_toeplitz(const struct shape *shape);

/* RSS of IP, TCP and UDP with that key. */
struct rte_flow_action_rss rules_rss(const uint16_t *queues, uint32_t count);

/* The IPv4 addresses and the source port of the first flow, with this destination port. */
struct frame_tuple rules_tuple(uint16_t port);

struct frame rules_frame(struct shape shape);

/* The frame with one more tag, before those that it has. */
struct frame rules_tagged(struct frame frame, uint16_t type, uint16_t tci);

/* The next frame, which must come on that queue. The caller frees it. */
struct rte_mbuf *rules_receive(enum assumption assumption, uint16_t queue);
void rules_require_bytes(enum assumption assumption, const struct rte_mbuf *packet,
			 const struct frame *expected);

/* These send a frame, and require that it arrives changed, unchanged, or not at all. */
void rules_require_frame(enum assumption assumption, struct frame sent, struct frame expected,
			 uint16_t queue);
void rules_require_queue(enum assumption assumption, struct shape shape, uint16_t queue);
void rules_require_drop(enum assumption assumption, struct shape shape);

#endif
