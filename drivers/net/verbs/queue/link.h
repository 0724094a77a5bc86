/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A link decides which device objects a port's queues have, and which frames reach them.
 * ethdev/eth_link.c and ud/link.c implement the table below.
 */

#ifndef VERBS_QUEUE_LINK_H
#define VERBS_QUEUE_LINK_H

#include "queue/path.h"

#define VERBS_MAX_MACS 128
#define VERBS_MAX_MULTICAST 256
#define VERBS_VLANS 4096

/* Which frames the port wants, apart from rte_flow's rules. */
struct verbs_filters {
	bool promiscuous;
	bool all_multicast;
	bool isolated;
	bool by_vlan;
	uint32_t multicast_count;
	struct rte_ether_addr unicast[VERBS_MAX_MACS]; /* all zero where unused */
	struct rte_ether_addr multicast[VERBS_MAX_MULTICAST];
	uint64_t vlans[VERBS_VLANS / 64]; /* a bit for each ID that passes */
};

/* Only the primary process calls these. All but open() and close() need the port's lock. */
struct verbs_link {
	const char *name;
	const struct verbs_datapath *datapaths[VERBS_RINGS_KINDS];

	/*
	 * Fills in the port's capabilities, its address and the kinds of its queue objects. Once it
	 * has set port->link_state, close() is called even if it fails.
	 */
	int (*open)(struct verbs_port *port);
	void (*close)(struct verbs_port *port);

	/* Optional: takes over the ethdev configuration of a stopped port. */
	int (*configure)(struct verbs_port *port);
	int (*set_mtu)(struct verbs_port *port, uint16_t mtu);
	const struct verbs_filters *(*get_filters)(const struct verbs_port *port);
	/* Puts these in the place of the port's filters, or else changes nothing. */
	int (*set_filters)(struct verbs_port *port, const struct verbs_filters *wanted);
	/* Optional: an Rx queue has been set up. */
	void (*add_rx_queue)(struct verbs_port *port, struct verbs_queue *queue);

	/* Lets frames in, once every Rx queue has its object; and keeps them out again. */
	int (*start)(struct verbs_port *port);
	/* It does all that it can, even if it fails. Another call tries the rest again. */
	int (*stop)(struct verbs_port *port);
	/*
	 * An Rx queue has a new object: sends it what went to `old`. After an error, or after
	 * -EINPROGRESS if there is too much for one call, another call goes on from there.
	 */
	int (*redirect)(struct verbs_port *port, const struct verbs_queue_obj *old);
};

#endif
