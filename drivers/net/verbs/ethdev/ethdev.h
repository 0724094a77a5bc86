/* SPDX-License-Identifier: BSD-3-Clause */

/* What ethdev's two private pointers lead to: the port, and what only this layer keeps. */

#ifndef VERBS_ETHDEV_ETHDEV_H
#define VERBS_ETHDEV_ETHDEV_H

#include "ethdev/missed.h"
#include "ethdev/port_counters.h"
#include "queue/queue_set.h"

/* The port's RSS, as the application has set it. */
struct verbs_rss_conf {
	uint64_t types; /* RTE_ETH_RSS_*; 0 when frames are not spread */
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t reta[VERBS_MAX_RETA];
	bool reta_is_given; /* by the application, since the port was configured */
};

/* dev->data->dev_private, which every process sees. */
struct verbs_ethdev_shared {
	struct verbs_port_shared port;
	struct verbs_rss_conf rss;
	uint64_t probed_at;  /* TSC. It tells this port from an earlier one of the same name. */
	bool types_unwanted; /* the application turned packet types off */

	uint64_t released[VERBS_DIRECTIONS][VERBS_COUNTERS]; /* of queues that no longer exist */
	struct verbs_missed missed;
	struct verbs_port_counters port_counters;
};

/* dev->process_private */
struct verbs_ethdev {
	struct verbs_port port;
	struct verbs_queue_set queues;
	uint64_t probed_at;		       /* a copy that outlives the shared part */
	uint8_t raw_port;		       /* as it was in struct verbs_device_request */
	struct rte_intr_handle *rx_interrupts; /* while a port that has them is started */
};

static inline struct verbs_ethdev *
verbs_ethdev_of(struct verbs_port *port)
{
	return container_of(port, struct verbs_ethdev, port);
}

static inline struct verbs_ethdev_shared *
verbs_ethdev_shared_of(const struct verbs_port *port)
{
	return container_of(port->shared, struct verbs_ethdev_shared, port);
}

/* Whether Rx bursts are to read each packet's type from its headers. */
static inline bool
verbs_wants_exact_types(const struct verbs_port *port)
{
	return port->shared->args.ptype == VERBS_PTYPE_EXACT &&
	       !verbs_ethdev_shared_of(port)->types_unwanted;
}

#endif
