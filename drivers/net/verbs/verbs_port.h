/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_PORT_H
#define VERBS_PORT_H

#include "verbs_compat.h"
#include "verbs_locate.h"
#include "verbs_log.h"
#include "verbs_memory.h"

/* The largest MTU of a ConnectX, and the bytes around it that a buffer must also hold. */
#define VERBS_MAX_MTU 9978
#define VERBS_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

#define VERBS_MAX_MACS 128
#define VERBS_MAX_MULTICAST 256
#define VERBS_VLANS 4096
#define VERBS_RSS_KEY_SIZE 40
#define VERBS_MAX_RETA 512
#define VERBS_MAX_REGISTERS 1024

struct verbs_txq;

/* What the port can do. The link fills it in at probe, and the rings narrow it. */
struct verbs_caps {
	uint64_t rx_offloads, tx_offloads;
	uint64_t rss_types;
	uint64_t device_capabilities; /* RTE_ETH_DEV_CAPA_* */
	uint64_t clock_hz;
	uint32_t speeds; /* RTE_ETH_LINK_SPEED_* */
	uint32_t max_tso;
	uint16_t max_mtu, max_queues, max_ring, max_rx_segments, max_tx_segments;
	uint16_t max_tx_ring; /* 0 where it is max_ring */
	uint16_t reta_size;
	uint16_t inline_header;
	uint16_t rx_domain;	  /* the same for ports that can share an Rx queue */
	bool tunnels;		  /* the device looks into VXLAN and GRE */
	bool marks, packet_types; /* completions tell of them */
	bool compression, empw, vector;
	char firmware[64];
};

struct verbs_rss {
	uint64_t types; /* RTE_ETH_RSS_*; 0 when frames are not spread */
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t reta[VERBS_MAX_RETA];
};

/* Which frames the port wants, apart from rte_flow's rules. */
struct verbs_filters {
	bool promiscuous, all_multicast, isolated, by_vlan;
	uint32_t multicast_count;
	struct rte_ether_addr unicast[VERBS_MAX_MACS]; /* all zero where unused */
	struct rte_ether_addr multicast[VERBS_MAX_MULTICAST];
	uint64_t vlans[VERBS_VLANS / 64];
};

/* A port's data in DPDK memory. It holds no pointer that only the primary could follow. */
struct verbs_shared {
	struct verbs_args args; /* with rings and link decided */
	struct verbs_location location;
	struct verbs_caps caps;
	struct verbs_rss rss;
	uint32_t key_generation;
	bool removed;
	bool types_unwanted; /* the application turned packet types off */

	/* Where the doorbell registers in use lie in the command descriptor. It only grows. */
	uint16_t register_count;
	uint64_t register_offsets[VERBS_MAX_REGISTERS];

	uint64_t released[VERBS_DIRECTIONS][VERBS_COUNTERS]; /* of queues that no longer exist */
	uint64_t missed, missed_at_reset;
};

#define VERBS_READS_TYPES(shared)                                                                  \
	((shared)->args.ptype == VERBS_PTYPE_EXACT && !(shared)->types_unwanted)

/* The device's objects behind one queue number. They exist while the port is started. */
struct verbs_slot {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_wq *wq;
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	struct verbs_share *lender; /* of the CQ and the SRQ, which are not the slot's own then */
	unsigned int events;	    /* completion events taken from the channel */
	uint64_t extras;	    /* IBV_WC_EX_WITH_*, beyond what every completion has */
};

/* How many WQEs a slot needs, and how many buffers or inline bytes each. */
struct verbs_shape {
	uint8_t direction;
	uint32_t wqes, segments;
	uint16_t tso_header;
	uint64_t offloads;
};

/* Rings move buffers: one of these for each direction. */
struct verbs_ring_ops {
	/* Makes the slot's CQ, and may enlarge the shape that the link then builds. */
	int (*create_cq)(struct verbs_port *port, struct verbs_slot *slot,
			 struct verbs_shape *shape);
	/* Optional: binds a stopped queue to a slot's new objects. */
	int (*attach)(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot);
	/* Optional: the device's queue has just become ready, and is empty. */
	void (*prime)(struct verbs_queue *queue);
	/* Optional, for Tx: asks for a completion of all that was posted. */
	void (*finish)(struct verbs_queue *queue);
	/* Consumes completions, and frees their mbufs. True once the queue holds none. */
	bool (*drain)(struct verbs_queue *queue);
	/* Frees every mbuf: the device is done with them. Touches no object of the device. */
	void (*reclaim)(struct verbs_queue *queue);
	/* The name of the burst that serves this queue. */
	const char *(*mode)(const struct verbs_port *port, const struct verbs_queue *queue);
};

struct verbs_rings {
	const char *name;
	eth_rx_burst_t rx_burst; /* unless install() knows a better one */
	eth_tx_burst_t tx_burst;
	/* Optional, before the link is opened: fails if the device cannot have these rings. */
	int (*open)(struct verbs_port *port);
	/* After the link is opened: settles the capabilities. */
	int (*settle)(struct verbs_port *port);
	/* In every process: sets the bursts and their relatives in the ethdev. */
	void (*install)(struct verbs_port *port);
	void (*close)(struct verbs_port *port); /* optional */
	/* Asks for an event at the Rx queue's next completion. */
	int (*arm)(struct verbs_queue *queue, const struct verbs_slot *slot);
	/* Optional: copies out what a WQE needs of an address handle. */
	void (*map_address)(struct ibv_ah *ah, void *vector);
	/* Consumes the completions that wait, but frees only what was not sent. */
	void (*poll_tx)(struct verbs_txq *txq);
	struct verbs_ring_ops ops[VERBS_DIRECTIONS];
};

/* A link decides which objects exist, and which frames reach a queue. */
struct verbs_link {
	const char *name;
	uint32_t qkey; /* of its QPs, if they are UD ones */
	int (*open)(struct verbs_port *port);
	void (*close)(struct verbs_port *port);
	/* Optional: takes over the ethdev configuration of a stopped port. */
	int (*configure)(struct verbs_port *port);
	int (*set_mtu)(struct verbs_port *port, uint16_t mtu);
	/* Puts these in the place of the port's filters, or else changes nothing. */
	int (*filter)(struct verbs_port *port, const struct verbs_filters *wanted);
	/* Optional: the port's state has just been read from the device. */
	void (*observe)(struct verbs_port *port, const struct ibv_port_attr *attributes, bool up);
	/* Gives a slot that has its CQ a queue. False with errno set. */
	bool (*create)(struct verbs_port *port, struct verbs_slot *slot,
		       const struct verbs_shape *shape);
	/* Lets frames in, once every Rx slot has its objects; and keeps them out again. */
	int (*start)(struct verbs_port *port);
	void (*stop)(struct verbs_port *port);
	/* An Rx slot has new objects: sends them what went to `old`, or else changes nothing. */
	int (*redirect)(struct verbs_port *port, const struct verbs_slot *old);
	/* A queue has been set up: tells it what it must know of the link. */
	void (*brief)(struct verbs_port *port, struct verbs_queue *queue);
	/* Optional: fills in the link's ethdev operations, as far as this process may call them. */
	void (*add_ops)(const struct verbs_port *port, struct eth_dev_ops *ops);
};

/* Hands a context's asynchronous events to `hear`, on the EAL's thread. */
struct verbs_watch {
	struct ibv_context *context;
	void (*hear)(void *owner, enum ibv_event_type type, const struct verbs_slot *slot);
	void *owner;
	struct rte_intr_handle *handle;
};

/* A port as one process sees it. Only the primary has verbs objects. */
struct verbs_port {
	struct rte_eth_dev *dev;
	struct verbs_shared *shared;
	const char *name;
	uint16_t id;
	bool primary;
	const struct verbs_rings *rings;
	const struct verbs_link *link;
	struct eth_dev_ops ops;

	pthread_mutex_t lock; /* serialises control calls, device events and recovery */
	struct verbs_memory memory;
	int command_fd;

	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr_ex device;
	bool ethernet; /* or else InfiniBand */
	void *link_state;
	const struct verbs_filters *filters; /* the link keeps them */
	bool readdressed;		     /* the port has a new GID, LID or subnet manager */
	int ring_socket;		     /* where the next rings are allocated */
	int original_mtu;
	bool started;
	bool refused_a_burst;
	struct verbs_slot slots[VERBS_DIRECTIONS][VERBS_MAX_QUEUES];
	struct verbs_queue *orphans; /* released, with mbufs that the device would not give up */
	struct verbs_watch watch;
	struct verbs_port *alarms[RTE_ETH_EVENT_MAX]; /* a distinct argument for each event */
};

/* verbs-check sets this while it lists ports: they are never started, so none joins a group. */
extern bool verbs_probes_are_trials;

extern const struct verbs_rings verbs_direct_rings, verbs_portable_rings;
extern struct verbs_rings verbs_ud_direct_rings, verbs_ud_portable_rings; /* derived from those */
extern const struct verbs_link verbs_eth_link, verbs_ud_link;

/* A shared Rx queue has these in the place of the port's, and its slot lets go of the lender. */
extern const struct verbs_ring_ops verbs_share_ops;
void verbs_share_let_go(struct verbs_share *share);

static inline struct verbs_port *
verbs_port_by_id(uint16_t port_id)
{
	return rte_eth_devices[port_id].process_private;
}

/* The member that ethdev has for this direction, by what stands around "rx" or "tx" in its name. */
#define VERBS_ETHDEV(of, way, pre, post)                                                           \
	((way) == VERBS_RX ? (of)->pre##rx##post : (of)->pre##tx##post)

static inline uint16_t
verbs_queue_count(const struct verbs_port *port, unsigned int direction)
{
	return VERBS_ETHDEV(port->dev->data, direction, nb_, _queues);
}

/* NULL for a queue that is not set up. */
static inline struct verbs_queue *
verbs_queue_at(const struct verbs_port *port, unsigned int direction, unsigned int index)
{
	void **queues = VERBS_ETHDEV(port->dev->data, direction, , _queues);

	return queues != NULL && index < verbs_queue_count(port, direction) ? queues[index] : NULL;
}

/* Visits the queues that are set up, of one direction or with VERBS_DIRECTIONS of both. */
#define VERBS_FOREACH_QUEUE(queue, port, direction)                                                \
	for (struct verbs_queue * (queue) = NULL; verbs_next_queue(port, direction, &(queue));)
bool verbs_next_queue(const struct verbs_port *port, unsigned int direction,
		      struct verbs_queue **queue);

static inline const struct verbs_ring_ops *
verbs_ring_ops_of(const struct verbs_port *port, const struct verbs_queue *queue)
{
	return queue->record->share != 0 ? &verbs_share_ops : &port->rings->ops[queue->direction];
}

static inline bool
verbs_port_removed(const struct verbs_port *port)
{
	return VERBS_READ(port->shared->removed);
}

#endif
