/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Two ports, of which one sends and the other receives. Without a peer both are on the device:
 * a card turns a frame for its own address back to the queues of another context.
 * Whatever goes wrong in these functions ends the check.
 */

#ifndef CHECK_RIG_H
#define CHECK_RIG_H

#include <rte_flow.h>

#include "frames.h"
#include "host.h"

#define RIG_BURST 32
#define RIG_FRAME_SIZE 10240
#define RIG_DEFAULT_LENGTH 128
#define RIG_RING 256
#define RIG_SMALL_ROOM 640
#define RIG_PATIENCE_MS 5000
/* A stop waits for the card only so long, and a busy host must not fail a check. */
#define RIG_DRAIN_US (RIG_PATIENCE_MS * 1000 / 10)

#define RIG_HAIRPIN_QUEUE 1
/*
 * Of the arguments that give a port DevX queues, this suits most cards. By itself it shares none.
 */
#define RIG_DEVX_QUEUES "share_rx=1"

/* Where the device's hairpin Rx queue has its Tx queue. */
enum hairpin {
	NO_HAIRPIN,
	HAIRPIN_ON_DEVICE,
	HAIRPIN_TO_PEER,
};

/* A check that asks for what the port lacks does not apply. */
struct setup {
	bool outbound;	      /* the device sends and the peer receives; else the reverse */
	const char *argument; /* more KEY=VALUE pairs, for direct rings on Ethernet */
	bool optional;	      /* the device may refuse those */
	bool duplex;	      /* each port has both kinds of queue, and the pool has a cache */
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint16_t rx_queues;	 /* more than one turns RSS on */
	uint64_t more_rss_types; /* than IP, TCP and UDP */
	bool small_buffers;	 /* Rx mbufs of RIG_SMALL_ROOM bytes */
	bool own_pool;		 /* Rx mbufs are apart from those that are sent */
	bool interrupts;
	bool loopback;	  /* the receiver hears itself */
	bool own_rules;	  /* the check makes the rules */
	uint16_t rx_ring; /* descriptors, if not RIG_RING */
	uint16_t max_lro;
	enum hairpin hairpin; /* it needs `duplex` */
	bool shared;	      /* the receiver shares its Rx queue with a sibling */
	bool filters;	      /* the port's own filters let frames in, and take the kernel's */
};

struct place {
	char device[IBV_SYSFS_NAME_MAX];
	unsigned int port;
};

struct rig {
	/* For the whole run. */
	char device[512];
	char peer[512];
	struct place device_place;
	struct place peer_place;
	bool connectx;
	bool cable;
	bool ethernet;
	bool direct;
	bool devx; /* the device has steering=devx */
	struct verbs_caps device_caps;
	struct verbs_caps peer_caps;

	struct verbs_port *sender;
	struct verbs_port *receiver;
	struct verbs_port *sibling; /* a further port on the device, or NULL */
	struct rte_ether_addr from;
	struct rte_ether_addr to;
	uint16_t longest; /* frame, untagged */
	struct rte_mempool *pool;
	struct rte_mempool *rx_pool;
	bool errors_expected;
	uint64_t sent;
	uint64_t received;
};

extern struct rig rig;
extern const uint8_t rig_rss_key[VERBS_RSS_KEY_SIZE];

void rig_open(const struct setup *setup);

/* The same for a feature that the device may lack, and that the command line may have turned on. */
void rig_open_with(const char *arguments, struct setup setup);

/* Whether the user has given the device this KEY=VALUE. */
bool rig_command_line_has(const char *pair);

/* Ends the check as not applicable, for the reason that the driver has logged. */
_Noreturn void rig_skip_as_logged(void);

/* Exchanges sender and receiver. Only on link=ud has each port both kinds of queue. */
void rig_turn_round(void);

/* Requires that the statistics agree, and that every mbuf is back once the ports have stopped. */
void rig_audit(void);
void rig_close(void);

/* A rule for the rig's addresses, followed by these items. Both lists end as rte_flow's do. */
struct rte_flow *rig_rule(const struct rte_flow_item *items, const struct rte_flow_action *actions);

/* The same in any group and direction. An egress rule is the sender's. */
struct rte_flow *rig_rule_at(const struct rte_flow_attr *place, const struct rte_flow_item *items,
			     const struct rte_flow_action *actions);

/* The same with a whole pattern, which must match only the rig's frames. */
struct rte_flow *rig_create_rule(const struct rte_flow_attr *place,
				 const struct rte_flow_item *pattern,
				 const struct rte_flow_action *actions);

/* Gives the sibling those of the rig's frames that have these items. */
void rig_sibling_rule(const struct rte_flow_item *items);

uint64_t rig_xstat(const struct verbs_port *port, const char *name);

/* The counters of errors that are not 0, as text. */
const char *rig_errors(void);

uint64_t rig_deadline(unsigned int ms);
bool rig_is_past(uint64_t deadline);

/*
 * The shape as the rig sends it: from the sender to the receiver, in a flow of its own for each
 * id, and of RIG_DEFAULT_LENGTH bytes unless it has a length. The functions below apply this.
 */
struct shape rig_shape(const struct shape *shape);
struct frame_layout rig_frame(const struct shape *shape, uint8_t frame[RIG_FRAME_SIZE]);

/* The frame in a chain of `segments` mbufs of about equal length. */
struct rte_mbuf *rig_packet(const struct shape *shape, unsigned int segments);
void rig_post(struct rte_mbuf **packets, uint16_t count);

/* Sends `count` frames, numbered up from the shape's. */
void rig_send(struct shape shape, unsigned int count);

/* Returns once what was posted has left, and has had time to arrive. */
void rig_settle(void);

/* The next frame from the sender, on any queue, or NULL once `ms` have passed. */
struct rte_mbuf *rig_poll(unsigned int ms, uint16_t *queue);
struct rte_mbuf *rig_receive(uint16_t *queue);

bool rig_matches(const struct rte_mbuf *packet, const struct shape *shape);
void rig_require_match(const struct rte_mbuf *packet, const struct shape *shape);

/* Requires the next frame to be this one. The caller frees it. */
struct rte_mbuf *rig_expect(const struct shape *shape, uint16_t *queue);
void rig_expect_all(struct shape shape, unsigned int count);

/* Sends frames and expects them, in bursts. */
void rig_exchange(struct shape shape, unsigned int count);

/* Frees all that arrives, until nothing has for `ms`. */
void rig_discard_arrivals(unsigned int ms);

/* Frees what was taken from the device and not yet handed out. */
void rig_discard_backlog(void);

#endif
