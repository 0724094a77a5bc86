/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the control path offer to each other, and to the links. */

#ifndef VERBS_CONTROL_H
#define VERBS_CONTROL_H

#include <rte_errno.h>
#include <rte_string_fns.h>

#include "verbs_netdev.h"
#include "verbs_rxq.h"
#include "verbs_txq.h"

/* Opens an ethdev operation: declares its port, which stays locked until the operation returns. */
#define VERBS_LOCK_PORT(port, dev)                                                                 \
	struct verbs_port *(port) = (dev)->process_private;                                        \
	VERBS_LOCK(&(port)->lock)

/* Each fills in the ethdev operations of its file. Only the first two are for every process. */
void verbs_info_add_ops(struct eth_dev_ops *ops);
void verbs_stats_add_ops(struct eth_dev_ops *ops);
void verbs_port_add_ops(struct eth_dev_ops *ops);
void verbs_queue_add_ops(struct eth_dev_ops *ops);
void verbs_filters_add_ops(struct eth_dev_ops *ops);
void verbs_interrupts_add_ops(struct eth_dev_ops *ops);
void verbs_secondary_add_ops(struct eth_dev_ops *ops);

/* verbs_probe.c, for callers that ethdev does not order with close: telemetry and rte_mp. */
typedef int verbs_port_visitor(struct verbs_port *port, void *argument);
/* The port stays open during the visit. -ENODEV if it is not one of ours. */
int verbs_ports_visit(unsigned long id, verbs_port_visitor *visit, void *argument);
/* Notes it if the device lacks a feature. Returns `present`. */
bool verbs_device_has(const struct verbs_port *port, const char *feature, bool present);

/* verbs_port.c: stops the port, releases its queues and puts the interface's MTU back. */
void verbs_port_dismantle(struct verbs_port *port);
int verbs_port_set_interface_mtu(struct verbs_port *port, uint16_t mtu);

/* verbs_queue_setup.c: joins the queue's own offloads with those that the port has now. */
void verbs_queue_take_offloads(const struct verbs_port *port, struct verbs_queue *queue);
void verbs_queue_release(struct verbs_port *port, unsigned int direction, uint16_t index);
/* Frees the queues that were released while the device held their mbufs; it no longer does. */
void verbs_queue_free_orphans(struct verbs_port *port);

/*
 * verbs_slot.c, under the port's lock: gives a stopped queue new objects, in place of any that its
 * slot had. Without a queue, they are a placeholder that drops what RSS sends there.
 */
int verbs_slot_build(struct verbs_port *port, unsigned int direction, uint16_t index);
/* False if the kernel refuses, so that the device may still use the queue's buffers. */
bool verbs_slot_destroy(struct verbs_slot *slot);
/* These two return false with errno set. */
bool verbs_slot_add_cq(const struct verbs_port *port, struct verbs_slot *slot, uint32_t size);
bool verbs_slot_add_qp(const struct verbs_port *port, struct verbs_slot *slot,
		       struct ibv_qp_cap capacity, uint16_t tso_header);
/* RESET to ready, ready to ERR, and any state to RESET. All four return a positive errno. */
int verbs_slot_ready(const struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads);
int verbs_slot_flush(struct verbs_slot *slot);
int verbs_slot_reset(struct verbs_slot *slot, bool in_error);
int verbs_slot_strip_vlan(const struct verbs_slot *slot, bool strip);

/* verbs_events.c. Opening a watch returns a negative errno; close it even then. */
int verbs_watch_open(struct verbs_watch *watch);
void verbs_watch_close(struct verbs_watch *watch);
int verbs_events_open(struct verbs_port *port);
void verbs_events_close(struct verbs_port *port);
/* Has the application's callbacks run soon, on the EAL's thread and with no lock held. */
void verbs_events_raise(struct verbs_port *port, enum rte_eth_event_type event);

/* verbs_info.c: reads the link's state into the ethdev. Returns whether it went up or down. */
bool verbs_link_refresh(struct verbs_port *port);

/* verbs_interrupts.c. These do nothing unless the port is configured for Rx interrupts. */
int verbs_interrupts_add_channel(struct verbs_port *port, struct verbs_slot *slot);
int verbs_interrupts_start(struct verbs_port *port);
void verbs_interrupts_stop(struct verbs_port *port);

/* verbs_filters.c: sets one member of the port's filters. */
int verbs_filters_change(struct rte_eth_dev *dev, size_t offset, const void *value, size_t size);
#define VERBS_FILTERS_SET(dev, member, value)                                                      \
	verbs_filters_change(dev, offsetof(struct verbs_filters, member), value, sizeof(*(value)))

/* verbs_stats.c: a queue's counter since the statistics were last reset. */
uint64_t verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter);
/* Logs a queue's final counters, and keeps them in the port's totals. Needs the port's lock. */
void verbs_stats_retire(struct verbs_port *port, const struct verbs_queue *queue);
/* The frames that found no buffer since the last reset. */
uint64_t verbs_stats_missed(struct verbs_shared *shared, bool reset);

/* verbs_dump.c: rte_eth_dev_priv_dump(). */
int verbs_dump(struct rte_eth_dev *dev, FILE *stream);

/* verbs_secondary.c: what a secondary process asks of the primary, and the answer. */
struct verbs_request {
	enum {
		VERBS_ASK_COMMAND_FD,
		VERBS_ASK_KEY,
		VERBS_ASK_RECOVERY,
		VERBS_ASK_PROMISCUOUS
	} topic;
	uint16_t port_id, queue;
	uint8_t direction;
	bool on;
	const struct rte_mempool *pool;
	struct verbs_key key;
	int result;
};

/* In the primary: starts answering. */
void verbs_secondary_serve(const struct verbs_port *port);
/* Returns the result. */
int verbs_secondary_ask(const struct verbs_port *port, struct verbs_request *request);

#endif
