/* SPDX-License-Identifier: BSD-3-Clause */

/* One port of a device, which is one ethdev: what every layer needs to know of it. */

#ifndef VERBS_DEVICE_PORT_H
#define VERBS_DEVICE_PORT_H

#include <pthread.h>

#include "device/args.h"
#include "device/caps.h"
#include "device/clock.h"
#include "device/compat.h"
#include "device/device.h"
#include "device/devx.h"
#include "device/topology.h"
#include "device/uar.h"

struct verbs_port;

/* A port's data in DPDK's memory. It holds no pointer that only the primary could follow. */
struct verbs_port_shared {
	struct verbs_args args; /* with rings and link decided */
	struct verbs_location location;
	unsigned int if_index; /* of the location's interface; 0 unless it is in this namespace */
	bool claimed;	       /* it stands in for a port of net_mlx5, and is no virtual device */
	struct verbs_caps caps;
	struct verbs_device_shared *device;
	RTE_ATOMIC(bool) removed;
	RTE_ATOMIC(bool) had_secondary;
	struct verbs_ptp_stamp rx_ptp_stamp;
	struct verbs_uar_offsets uars;
};

/* How the port tells a layer above what it has read from the device. */
struct verbs_port_observer {
	void (*link_status)(struct verbs_port *port, const struct ibv_port_attr *attr, bool up);
};

/* An ethdev event that is waiting for the EAL's thread. */
struct verbs_port_alarm {
	struct verbs_port *port;
	enum rte_eth_event_type event;
};

/* A port as one process sees it. */
struct verbs_port {
	struct rte_eth_dev *dev;
	struct verbs_port_shared *shared;
	struct verbs_device *device;
	const char *name;
	uint16_t id;
	bool primary;
	bool trial; /* it is only looked at, and never started, so it must stay off the network */
	bool ethernet;			/* or else InfiniBand */
	struct verbs_firmware firmware; /* only in the primary, and on link=eth */
	struct verbs_clock clock;

	pthread_mutex_t lock; /* serialises control calls, device events and recovery */
	bool started;
	struct verbs_event_listener listener;
	struct verbs_port_alarm alarms[RTE_ETH_EVENT_MAX];
	const struct verbs_port_observer *observer; /* optional */

	/* The layers above define these, and alone follow them. */
	struct verbs_queue_set *queues;
	const struct verbs_link *link;
	void *link_state;
};

static inline struct verbs_port *
verbs_port_of(const struct rte_eth_dev *dev)
{
	return dev->process_private;
}

static inline struct verbs_port *
verbs_port_by_id(uint16_t port_id)
{
	return verbs_port_of(&rte_eth_devices[port_id]);
}

static inline bool
verbs_port_removed(const struct verbs_port *port)
{
	return rte_atomic_load_explicit(&port->shared->removed, rte_memory_order_acquire);
}

/* Logs it and returns -EIO if the device has been removed. */
int verbs_port_refuse_if_removed(const struct verbs_port *port);

/* Writes the name that the port's interface has now, or "" if it has gone. Returns `name`. */
const char *verbs_port_interface(const struct verbs_port *port, char name[IF_NAMESIZE]);

/* The kernel's interfaces of the port's connectors: its own, or each member of the card's bond. */
struct verbs_physical_ports {
	unsigned int count; /* at least 1, though that name may be empty */
	char names[VERBS_MAX_BOND_MEMBERS][IF_NAMESIZE];
};

void verbs_port_list_physical(const struct verbs_port *port, struct verbs_physical_ports *physical);

/* Notes it in the log if the device lacks a feature. Returns `present`. */
bool verbs_port_has(const struct verbs_port *port, const char *feature, bool present);

/* Has the rings that this thread creates next allocated on this NUMA socket. */
void verbs_port_place_rings(const struct verbs_port *port, int socket);

/* verbs_mr_lookup() for this port, in either kind of process. */
int verbs_port_lookup_mr(struct verbs_port *port, const struct rte_mempool *pool,
			 struct verbs_mr_range *range);

/* verbs_mr_add_pool() for this port. */
int verbs_port_register_pool(struct verbs_port *port, const struct rte_mempool *pool,
			     struct verbs_mr_range *whole);

void verbs_port_init_alarms(struct verbs_port *port);
/* Has the application's callbacks run soon, on the EAL's thread and with no lock held. */
void verbs_port_raise(struct verbs_port *port, enum rte_eth_event_type event);
void verbs_port_cancel_alarms(struct verbs_port *port);

#endif
