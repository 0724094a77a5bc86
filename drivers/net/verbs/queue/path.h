/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A path is one way to receive or to send: a burst function, and what it takes to keep a queue
 * going for that burst. datapath/ and ud/ define the paths, and datapath/select.c chooses one.
 *
 * A path keeps its private state in the queue, behind struct verbs_rxq or verbs_txq. That lies in
 * DPDK's memory, so only a path that is `primary_only` may follow pointers to verbs objects there.
 */

#ifndef VERBS_QUEUE_PATH_H
#define VERBS_QUEUE_PATH_H

#include <rte_power_intrinsics.h>

#include "queue/obj.h"

/* Each kind has paths of its own. */
enum verbs_queue_kind {
	VERBS_ORDINARY_QUEUE,
	VERBS_SHARED_QUEUE,  /* a member of a shared Rx queue, which holds no mbuf of its own */
	VERBS_STRIDED_QUEUE, /* a multi-packet Rx queue */
	VERBS_HAIRPIN_QUEUE, /* it has no burst, and is never started */
};

/* Paths that differ only in their bursts have one table of these. */
struct verbs_path_ops {
	/* Optional: a queue has been set up, or a datapath's configure() has run since. */
	void (*set_up)(struct verbs_port *port, struct verbs_queue *queue);
	/* Optional: fits a stopped queue to its offloads, after what all paths share. Logs. */
	int (*configure)(struct verbs_port *port, struct verbs_queue *queue);
	/* Optional: the queue is about to be freed. */
	void (*release)(struct verbs_queue *queue);
	/* Says what the queue's device object must hold. Without it, that is the least. */
	void (*size_obj)(const struct verbs_port *port, const struct verbs_queue *queue,
			 struct verbs_obj_attr *attr);
	/* Binds a stopped queue to its new object. */
	int (*attach)(struct verbs_port *port, struct verbs_queue *queue,
		      struct verbs_queue_obj *obj);
	/* Optional: the object has just become ready, and is empty. An Rx path refills it. */
	void (*start)(struct verbs_queue *queue);
	/* Consumes completions, and frees their mbufs. True once the queue holds none. */
	bool (*drain)(struct verbs_queue *queue);
	/* Frees every mbuf: the device is done with them. Touches no object of the device. */
	void (*reclaim)(struct verbs_queue *queue);
	/* Optional: the queue's burst mode, where that is more than the path's name. */
	void (*describe)(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
			 size_t size);

	/* Rx: asks for an event at the next completion. */
	int (*arm)(struct verbs_queue *queue, const struct verbs_queue_obj *obj);
	/* Rx, optional: the byte that changes when the queue has work, for a core to sleep on. */
	int (*monitor)(struct verbs_queue *queue, struct rte_power_monitor_cond *condition);
	/* Rx, optional: ethdev's operations of these names. */
	eth_rx_queue_count_t rx_queue_count;
	eth_rx_descriptor_status_t rx_descriptor_status;

	/* Tx: consumes the completions that wait, but frees only what was not sent. */
	void (*poll)(struct verbs_queue *queue);
	/* Tx, if a burst may leave its last packet unsignalled: asks for a completion of all. */
	void (*request_completion)(struct verbs_queue *queue);
	/* Tx, optional, on any thread: takes the stamp of the last packet that asked for one. */
	bool (*take_stamp)(struct verbs_queue *queue, uint64_t *stamp);
};

struct verbs_path {
	const char *name;
	/* Of the offloads that the device has, those that this path can use. */
	uint64_t offloads;
	/* The width in bits of the vectors that the burst uses, or 0. */
	uint16_t simd_width;
	/* Optional: whether the port's capabilities and arguments call for this path. */
	bool (*suits)(const struct verbs_port_shared *shared);
	enum verbs_queue_kind kind;
	bool primary_only;

	/* The size of the path's own queue structure, and of what follows that for each mbuf. */
	size_t queue_size;
	size_t bytes_per_descriptor;
	/* Places in the queue's list of mbufs, beyond one for each descriptor. */
	size_t spare_mbufs;

	/*
	 * ethdev has one burst for all the queues of a port: that of the path for an ordinary
	 * queue. It passes on the queues that it cannot serve, which it knows by their flags.
	 */
	uint16_t (*burst)(void *queue, struct rte_mbuf **packets, uint16_t count);
	const struct verbs_path_ops *ops;
	/* Optional: the kind of device object, if it is not the one that the link has chosen. */
	const struct verbs_obj_ops *obj_ops;
};

/* The paths for one kind of rings on one kind of link. */
struct verbs_datapath {
	/* Whether the arguments for rings=direct on link=eth mean anything here. */
	bool tunable;
	/* In the primary, once the link is open: narrows the port's capabilities. */
	int (*settle_caps)(struct verbs_port *port);
	/*
	 * Optional: fits the capabilities to a new configuration. If that changes the Tx path, the
	 * old and the new one must have the same queues, and each burst must serve those of both.
	 */
	void (*configure)(struct verbs_port *port);
	/* Optional, in every process: makes the tables that the bursts read. */
	void (*init)(void);
	/* For each direction, the best path first. NULL ends the list. */
	const struct verbs_path *const *paths[VERBS_DIRECTIONS];
};

#endif
