/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The shared device: an open verbs device, with its context, PD, MR cache and events.
 *
 * The ports of one device hold counted references to one of these, with three exceptions:
 *
 * - The two kinds of rings stay apart. libmlx5 has one allocator for each context, and packs the
 *   doorbell records of all its queues into the same pages.
 * - Ports that send raw frames through one physical port stay apart. A card loops a frame back
 *   only to the queues of another context, so they would not hear each other. Those that are to
 *   share Rx queues accept that.
 * - Ports that want uncached doorbells stay apart from the rest. libmlx5 decides that for a
 * context.
 */

#ifndef VERBS_DEVICE_DEVICE_H
#define VERBS_DEVICE_DEVICE_H

#include <infiniband/verbs.h>

#include "device/args.h"
#include "device/events.h"
#include "device/mr.h"

struct verbs_device;

struct verbs_cq_attr {
	uint32_t size;
	void *owner; /* comes back in the CQ's events */
	struct ibv_comp_channel *channel;
	bool compressed;   /* for rings=direct */
	bool real_time;	   /* the same */
	uint64_t wc_flags; /* for rings=verbs: IBV_WC_EX_WITH_*, beyond what every completion has */
};

/* How a device is driven. There is a table for each value of rings=. */
struct verbs_device_ops {
	const char *name;
	enum verbs_rings_kind rings;
	/* Optional: fits a new context to these rings, or logs why the device cannot have them. */
	int (*prepare)(struct verbs_device *device, const char *port_name);
	/* Optional: the NUMA socket for the rings that the calling thread creates next. */
	void (*place_rings)(int socket);
	/* NULL with errno set. */
	struct ibv_cq *(*create_cq)(const struct verbs_device *device,
				    const struct verbs_cq_attr *attr);
	/* Optional: copies out the address vector that a WQE needs for an address handle. */
	void (*map_ah)(struct ibv_ah *ah, void *vector);
};

extern const struct verbs_device_ops verbs_mlx5_device_ops;
extern const struct verbs_device_ops verbs_ibv_device_ops;

/* The part of a device that lies in DPDK's memory, where secondary processes read it. */
struct verbs_device_shared {
	RTE_ATOMIC(uint32_t) mr_generation;
};

struct verbs_device {
	LIST_ENTRY(verbs_device) entry;
	unsigned int references;
	bool raw_ports[UINT8_MAX + 1]; /* the physical ports on which it has a user of raw frames */
	bool uncached_doorbells;       /* it was opened for them */
	bool shares_rx;		       /* the same, for ports with share_rx=1 */
	const struct verbs_device_ops *ops;
	struct verbs_device_shared *shared;
	struct verbs_mr_cache mr_cache;
	int command_fd;

	/* Only the primary process has these. */
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr_ex attr;
	struct verbs_events events;
};

const struct verbs_device_ops *verbs_device_ops_of(enum verbs_rings_kind rings);

/* Physical ports are numbered from 1. */
#define VERBS_NO_RAW_PORT 0

struct verbs_device_request {
	const char *port_name; /* for the log */
	const char *device_name;
	uint32_t rings;	  /* VERBS_AUTO stands for the best that the device can have */
	uint8_t raw_port; /* the physical port on which the user will have raw frames, if any */
	bool uncached_doorbells;
	bool shares_rx;
};

/* Takes a reference to the device, and opens it if there is none to share. Logs a failure. */
int verbs_device_get(const struct verbs_device_request *request, struct verbs_device **device);

/* In a secondary process: a stand-in for the primary's device. It takes over the descriptor. */
struct verbs_device *verbs_device_attach(enum verbs_rings_kind rings,
					 struct verbs_device_shared *shared, int command_fd);

/*
 * Drops the reference that was asked for with this `raw_port`. Returns true if it was the last:
 * the context and all in it are gone then.
 */
bool verbs_device_put(struct verbs_device *device, uint8_t raw_port);

/* Whether more than one reference is held. */
bool verbs_device_is_shared(const struct verbs_device *device);

#endif
