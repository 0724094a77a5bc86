/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ethdev.h>
#include <verbs_sim.h>

#define MAX_BURST 64
#define MAX_QUEUES 80
#define MAX_EXTRA_POOLS 8
/* Frames arrive this many at a time, or a whole burst if that is more. */
#define MIN_ROUND 32
#define JUMBO_MTU 9000
#define MAX_FRAME (JUMBO_MTU + RTE_ETHER_HDR_LEN)
#define RSS_KEY_LENGTH 40
#define FLOW_MARK 0x2a

enum driver {
	NET_VERBS,
	NET_MLX5,
	DRIVERS
};

/* How the device reports the frames of a round. */
enum cqe_mix {
	CQE_SESSIONS, /* one compressed session */
	CQE_PLAIN,    /* a full CQE each */
	CQE_MIXED,    /* sessions of 2 to 8, with 1 to 4 full CQEs between them */
	CQE_NONE,     /* nothing arrives */
};

/* On the wire, so with the FCS. */
enum frame_sizes {
	SIZE_64,
	SIZE_MIXED,
	SIZE_1518,
	SIZE_JUMBO, /* 9,018 bytes, in a chain of five mbufs */
};

/* What the frames of a round are. Each is of a flow of its own. */
enum protocols {
	ONLY_UDP,
	UDP_AND_TCP,  /* at random */
	TCP_SEGMENTS, /* each frame arrives in pieces of an ordinary MTU, for LRO to merge */
};

/* What happens to a packet between the two bursts of the whole loop. */
enum application {
	APP_MAC_SWAP,
	APP_NO_READ,
	APP_PREFETCHING, /* swaps addresses too, and prefetches frames as l3fwd does */
	APP_COUNTING,	 /* swaps them, and after a full burst counts what waits, as OVS does */
};

/* What the clock is around. */
enum timing {
	TIME_LOOP,
	TIME_TX,
	TIME_NOTHING,
};

/*
 * One row of the results. What a cell leaves at zero is as in the headline: 64-byte frames,
 * one queue, one mempool, fast free, a MAC swap. Rx checksums and RSS are on in all.
 */
struct cell {
	const char *name;
	bool headline;
	uint16_t burst;
	uint16_t extra_queues;
	uint16_t extra_pools; /* the packets that are sent come from all pools in turn */
	enum application application;
	enum timing timing;
	enum cqe_mix mix;
	enum frame_sizes sizes;
	enum protocols protocols;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	bool no_fast_free;
	bool mark;
	bool no_hash;		      /* the mini CQEs have something else */
	bool on_cx7;		      /* instead of a ConnectX-5 */
	const char *devargs[DRIVERS]; /* each with a leading comma */
};

/* One driver on its own NIC, set up for one cell. */
struct port {
	const struct cell *cell;
	enum driver driver;
	uint16_t id;
	struct verbs_sim_nic *nic;
	struct rte_mempool *pool;
	struct rte_mempool *floor_pool;
	struct rte_mempool *extra_pools[MAX_EXTRA_POOLS];
	uint64_t timestamp_flag;
	/* Doorbells that are rung between two steps look like one to the simulator. */
	bool step_after_each_burst;
	uint32_t rounds;
	/* What has arrived in this lap, and must leave before the next. */
	uint32_t lap_frames;
	uint64_t lap_bytes;
	uint32_t random; /* both drivers start from one seed, and so meet the same traffic */
};

/* The frames that arrive together, are received together and are sent together. */
struct round {
	uint16_t queue;
	uint16_t count;
	struct verbs_sim_frame frames[MAX_BURST];
	uint32_t hashes[MAX_BURST];
	bool is_tcp[MAX_BURST];
	/* The last Rx call also asks for a whole burst. */
	struct rte_mbuf *mbufs[2 * MAX_BURST];
	uint8_t bytes[MAX_BURST][MAX_FRAME];
};

/* cells.c: ends with a cell that has no name. */
extern const struct cell cells[];

/* port.c */
extern const char *const driver_names[DRIVERS];
extern uint8_t rss_key[RSS_KEY_LENGTH];
/* Returns NULL, or what the driver lacks for this cell. The port must be closed either way. */
const char *port_open(struct port *port, const struct cell *cell, enum driver driver);
void port_close(struct port *port);
void port_fail(const struct port *port, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

/* traffic.c */
void traffic_init(void);
void traffic_inject(struct port *port, struct round *round);
void traffic_check_received(const struct port *port, const struct round *round);
void traffic_spread_over_pools(const struct port *port, struct rte_mbuf **packets, uint32_t count);
void traffic_prepare_send(const struct port *port, struct round *round);
void traffic_check_sent(const struct port *port, const struct round *round);
/* All the frames of the lap have left, with their addresses swapped or not. */
void traffic_check_lap(struct port *port, bool swapped);

/* forward.c */
/* Packets, or for CQE_NONE calls, in one round. */
uint16_t round_size(const struct cell *cell);
/* Forwards this many rounds on one core, and checks every mbuf and byte. */
void forward(struct port *port, unsigned int rounds);

/* device_core.c: until it is started, jobs run on the caller's core. */
typedef void device_job(void *argument);
void device_core_start(void);
void device_core_stop(void);
void device_core_run(device_job *job, void *argument);

/* loop.c */
uint64_t clock_now(void);
/* Packets, or for CQE_NONE calls, in one lap. */
uint32_t lap_frames(const struct cell *cell);
/* Runs one lap and returns its ticks. `before`, if any, runs once its frames have arrived. */
uint64_t lap(struct port *port, void (*before)(void));
void laps_end(struct port *port);

/* floor.c: the ticks of this many laps with no driver. */
uint64_t floor_ticks(const struct port *port, unsigned int laps);

#endif
