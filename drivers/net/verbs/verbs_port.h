/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_PORT_H
#define VERBS_PORT_H

#include <pthread.h>

#include <ethdev_driver.h>
#include <infiniband/verbs.h>

#include "verbs_args.h"
#include "verbs_compat.h"
#include "verbs_locate.h"
#include "verbs_memory.h"
#include "verbs_queue.h"
#include "verbs_util.h"

/* The largest MTU of a ConnectX, and the bytes around it that a buffer must also hold. */
#define VERBS_MAX_MTU 9978
#define VERBS_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

#define VERBS_MAX_MACS 128
#define VERBS_RSS_KEY_SIZE 40
#define VERBS_MAX_RETA 512
#define VERBS_MAX_REGISTERS 1024

struct verbs_filters;

/* What the port can do. The link fills it in at probe, and the rings narrow it. */
struct verbs_caps {
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss_types;
	uint64_t device_capabilities; /* RTE_ETH_DEV_CAPA_* */
	uint64_t clock_hz;
	uint32_t speeds; /* RTE_ETH_LINK_SPEED_* */
	uint32_t max_tso;
	uint16_t max_mtu;
	uint16_t max_queues;
	uint16_t max_ring;
	uint16_t max_tx_ring; /* 0 where it is max_ring */
	uint16_t max_rx_segments;
	uint16_t max_tx_segments;
	uint16_t reta_size;
	uint16_t inline_header;
	uint16_t rx_domain; /* the same for ports that can share an Rx queue */
	bool tunnels;
	bool marks;
	bool packet_types; /* completions tell them */
	bool compression;
	bool empw;
	bool vector;
	char firmware[64];
};

struct verbs_rss {
	uint64_t types; /* RTE_ETH_RSS_*; 0 when frames are not spread */
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t reta[VERBS_MAX_RETA];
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
	uint64_t missed;
	uint64_t missed_at_reset;
};

/* Lends a slot its CQ and SRQ. */
struct verbs_lender {
	void (*let_go)(struct verbs_lender *lender);
};

/* The device's objects behind one queue number. They exist while the port is started. */
struct verbs_slot {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_wq *wq;
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	struct verbs_lender *lender;
	unsigned int events; /* completion events taken from the channel */
	uint64_t extras;     /* IBV_WC_EX_WITH_*, beyond what every completion has */
};

/* How many WQEs a slot needs, and how many buffers or inline bytes each. */
struct verbs_shape {
	uint32_t wqes;
	uint32_t segments;
	uint16_t tso_header;
	uint64_t offloads;
};

/* Rings move buffers: one of these for each direction. */
struct verbs_ring_ops {
	/* Makes the slot's CQ, and may enlarge the shape that the link then builds. */
	int (*create_cq)(struct verbs_port *port, struct verbs_slot *slot,
			 struct verbs_shape *shape);
	/* Binds a stopped queue to a slot's new objects. */
	int (*attach)(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot);
	/* The device's queue has just become ready, and is empty. */
	void (*prime)(struct verbs_queue *queue);
	/* Optional: asks for what was posted to finish, before a healthy queue is flushed. */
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
	/* In the primary, before the link is opened: fails if the device cannot have these rings.
	 */
	int (*open)(struct verbs_port *port);
	/* After the link is opened: settles the capabilities. */
	int (*settle)(struct verbs_port *port);
	/* In every process: sets the bursts and their relatives in the ethdev. */
	void (*install)(struct verbs_port *port);
	void (*close)(struct verbs_port *port);
	/* Asks for an event at the Rx queue's next completion. */
	int (*arm)(struct verbs_queue *queue, const struct verbs_slot *slot);
	/* Optional: copies out what a WQE needs of an address handle. */
	void (*map_address)(struct ibv_ah *ah, void *vector);
	int (*tx_cleanup)(struct verbs_queue *queue, uint32_t limit);
	const struct verbs_ring_ops *ops[VERBS_DIRECTIONS];
};

/* A link decides which objects exist: one of these for each direction. */
struct verbs_link_ops {
	int (*create)(struct verbs_port *port, struct verbs_slot *slot,
		      const struct verbs_shape *shape);
	/* RESET to ready, ready to ERR, and any state to RESET. These return a positive errno. */
	int (*ready)(struct verbs_port *port, struct verbs_slot *slot, uint64_t offloads);
	int (*flush)(struct verbs_slot *slot, bool already_in_error);
	int (*reset)(struct verbs_slot *slot, bool in_error);
};

/* A link also decides which frames reach a queue. */
struct verbs_link {
	const char *name;
	int (*open)(struct verbs_port *port);
	void (*close)(struct verbs_port *port);
	/* Takes over the ethdev configuration of a stopped port. */
	int (*configure)(struct verbs_port *port);
	int (*set_mtu)(struct verbs_port *port, uint16_t mtu);
	/* Puts these in the place of the port's filters, or else changes nothing. */
	int (*filter)(struct verbs_port *port, const struct verbs_filters *wanted);
	/* Optional: the port's state has just been read from the device. */
	void (*observe)(struct verbs_port *port, const struct ibv_port_attr *attributes, bool up);
	/* Lets frames in, once every Rx slot has its objects; and keeps them out again. */
	int (*start)(struct verbs_port *port);
	void (*stop)(struct verbs_port *port);
	/* An Rx slot has new objects: sends them what went to `old`, or else changes nothing. */
	int (*redirect)(struct verbs_port *port, const struct verbs_slot *old);
	/* A queue has been set up: tells it what it must know of the link. */
	void (*brief)(struct verbs_port *port, struct verbs_queue *queue);
	/* Fills in the link's ethdev operations, as far as this process may call them. */
	void (*add_ops)(const struct verbs_port *port, struct eth_dev_ops *ops);
	const struct verbs_link_ops *ops[VERBS_DIRECTIONS];
	const struct verbs_ring_ops *shared_rx; /* for the queues that ports share, if they can */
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
	uint8_t link_layer;
	void *link_state;
	const struct verbs_filters *filters; /* the link keeps them */
	bool readdressed;		     /* the port has a new GID, LID or subnet manager */
	int ring_socket;		     /* where the next rings are allocated */
	int original_mtu;
	bool started;
	bool refused_a_burst;
	struct verbs_slot slots[VERBS_DIRECTIONS][VERBS_MAX_QUEUES];
	struct verbs_queue *orphans; /* released, with mbufs that the device would not give up */
	struct rte_intr_handle *events;
	struct rte_intr_handle *interrupts;
};

/* verbs-check sets this while it lists ports: they are never started, so none joins a group. */
extern bool verbs_probes_are_trials;

extern const struct verbs_rings verbs_direct_rings;
extern const struct verbs_rings verbs_portable_rings;
extern struct verbs_rings verbs_ud_direct_rings; /* derived from those two at start-up */
extern struct verbs_rings verbs_ud_portable_rings;
extern const struct verbs_link verbs_eth_link;
extern const struct verbs_link verbs_ud_link;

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

static inline uint16_t
verbs_queue_count(const struct verbs_port *port, unsigned int direction)
{
	const struct rte_eth_dev_data *data = port->dev->data;

	return direction == VERBS_RX ? data->nb_rx_queues : data->nb_tx_queues;
}

/* NULL for a queue that is not set up. */
static inline struct verbs_queue *
verbs_queue_at(const struct verbs_port *port, unsigned int direction, unsigned int index)
{
	const struct rte_eth_dev_data *data = port->dev->data;
	void **queues = direction == VERBS_RX ? data->rx_queues : data->tx_queues;

	return queues != NULL && index < verbs_queue_count(port, direction) ? queues[index] : NULL;
}

static inline struct verbs_slot *
verbs_slot_of(struct verbs_port *port, const struct verbs_queue *queue)
{
	return &port->slots[queue->direction][queue->index];
}

static inline const struct verbs_ring_ops *
verbs_ring_ops_of(const struct verbs_port *port, const struct verbs_queue *queue)
{
	return queue->record->share != 0 ? port->link->shared_rx
					 : port->rings->ops[queue->direction];
}

static inline bool
verbs_port_removed(const struct verbs_port *port)
{
	return __atomic_load_n(&port->shared->removed, __ATOMIC_ACQUIRE);
}

static inline bool
verbs_port_reads_types(const struct verbs_port *port)
{
	return port->shared->args.ptype == VERBS_PTYPE_EXACT && !port->shared->types_unwanted;
}

/* The port's life cycle, as ethdev operations. */
int verbs_port_configure(struct rte_eth_dev *dev);
int verbs_port_start(struct rte_eth_dev *dev);
int verbs_port_stop(struct rte_eth_dev *dev);
int verbs_port_reset(struct rte_eth_dev *dev);
int verbs_port_set_mtu(struct rte_eth_dev *dev, uint16_t mtu);
int verbs_port_check_modes(struct verbs_port *port);
int verbs_port_set_interface_mtu(struct verbs_port *port, uint16_t mtu);
int verbs_port_start_queue(struct rte_eth_dev *dev, unsigned int direction, uint16_t index);
int verbs_port_stop_queue(struct rte_eth_dev *dev, unsigned int direction, uint16_t index);

/* Stops the port, releases its queues and leaves the kernel's interface as it was. */
void verbs_port_dismantle(struct verbs_port *port);

/* Undoes a probe, however far it got. */
int verbs_port_close(struct rte_eth_dev *dev);

/* Fills in the ethdev operations that this process may call. */
void verbs_ops_install(struct verbs_port *port);
extern const struct eth_dev_ops verbs_closed_ops;

#endif
