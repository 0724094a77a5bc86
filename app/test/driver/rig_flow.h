/* SPDX-License-Identifier: BSD-3-Clause */

/* Short ways to write rte_flow's rules, and to see what they do. */

#ifndef TEST_RIG_FLOW_H
#define TEST_RIG_FLOW_H

#include "rig.h"

#define ITEM(upper) ((struct rte_flow_item){.type = RTE_FLOW_ITEM_TYPE_##upper})
#define FIELD(upper, name, field, value, bits)                                                     \
	((struct rte_flow_item){RTE_FLOW_ITEM_TYPE_##upper,                                        \
				&(struct rte_flow_item_##name){.field = (value)}, NULL,            \
				&(struct rte_flow_item_##name){.field = (bits)}})
/* By position, since the type of an address differs between DPDK's releases. */
#define IPV6_LAST_BYTE(byte)                                                                       \
	((uint32_t[sizeof(struct rte_flow_item_ipv6) / 4]){                                        \
		[offsetof(struct rte_ipv6_hdr, dst_addr) / 4 - 1] = RTE_BE32(byte)})
#define IPV6_SOURCE_ENDING(byte)                                                                   \
	((struct rte_flow_item){RTE_FLOW_ITEM_TYPE_IPV6, IPV6_LAST_BYTE(byte), NULL,               \
				IPV6_LAST_BYTE(0xff)})
#define SOURCE(flow, mask)                                                                         \
	FIELD(IPV4, ipv4, hdr.src_addr, rte_cpu_to_be_32(FRAME_SOURCE_IPV4(flow)),                 \
	      rte_cpu_to_be_32(mask))
#define PATTERN(...) ((const struct rte_flow_item[]){__VA_ARGS__, ITEM(END)})

#define ACTION(upper) ((struct rte_flow_action){.type = RTE_FLOW_ACTION_TYPE_##upper})
#define WITH(upper, name, ...)                                                                     \
	((struct rte_flow_action){RTE_FLOW_ACTION_TYPE_##upper,                                    \
				  &(struct rte_flow_action_##name){__VA_ARGS__}})
#define QUEUE(index) WITH(QUEUE, queue, index)
#define MARK(id) WITH(MARK, mark, id)
#define JUMP(group) WITH(JUMP, jump, group)
#define ACTIONS(...) ((const struct rte_flow_action[]){__VA_ARGS__, ACTION(END)})

#define DROPPED (-1)

/* Of the latest refusal. */
extern struct rte_flow_error flow_error;

/* NULL if it is refused, in which rte_flow_validate() must agree. */
struct rte_flow *try_rule(uint32_t priority, const struct rte_flow_item *pattern,
			  const struct rte_flow_action *actions);
struct rte_flow *rule(uint32_t priority, const struct rte_flow_item *pattern,
		      const struct rte_flow_action *actions);
/* The same for any group or direction. */
struct rte_flow *try_rule_at(struct rte_flow_attr attributes, const struct rte_flow_item *pattern,
			     const struct rte_flow_action *actions);
struct rte_flow *rule_at(struct rte_flow_attr attributes, const struct rte_flow_item *pattern,
			 const struct rte_flow_action *actions);
struct rte_flow_attr ingress(uint32_t group, uint32_t priority);
struct rte_flow_attr egress(uint32_t group, uint32_t priority);

/* The mark with which such a frame arrives, 0 for none, or DROPPED. */
int mark_of(struct shape shape);
/* The queue on which such a frame arrives, or DROPPED. */
int queue_of(struct shape shape);
/* Sets a running Rx queue up again, which gives it a new object. */
void renew_queue(uint16_t queue);

#endif
