/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ethdev.h>
#include <verbs_sim.h>

#define MAX_BURST 64
#define MAX_QUEUES 80
#define MAX_FRAME 1514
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
	SIZE_1518
};

/*
 * One row of the results. What a cell leaves at zero is as in the headline: 64-byte frames,
 * one queue, one mempool, fast free. Rx checksums and RSS are on in all.
 */
struct cell {
	const char *name;
	bool headline;
	uint16_t burst;
	uint16_t extra_queues;
	enum cqe_mix mix;
	enum frame_sizes sizes;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	bool no_fast_free;
	bool two_pools;
	bool mark;
	const char *devargs[DRIVERS]; /* each with a leading comma */
};

/* One driver on its own NIC, set up for one cell. */
struct port {
	const struct cell *cell;
	enum driver driver;
	uint16_t id;
	struct verbs_sim_nic *nic;
	struct rte_mempool *pool;
	struct rte_mempool *second_pool;
	uint64_t timestamp_flag;
	/* Doorbells that are rung between two steps look like one to the simulator. */
	bool step_after_each_burst;
	uint32_t rounds;
	uint32_t random; /* both drivers start from one seed, and so meet the same traffic */
};

/* The frames that arrive together, are received together and are sent together. */
struct round {
	uint16_t queue;
	uint16_t count;
	struct verbs_sim_frame frames[MAX_BURST];
	uint32_t hashes[MAX_BURST];
	/* The last Rx call also asks for a whole burst. */
	struct rte_mbuf *mbufs[2 * MAX_BURST];
	uint8_t bytes[MAX_BURST][MAX_FRAME];
};

struct ticks {
	uint64_t rx;
	uint64_t tx;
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
void traffic_prepare_send(const struct port *port, struct round *round);
void traffic_check_sent(const struct port *port, const struct round *round);

/* forward.c */
void forward_init(void);
/* Packets, or for CQE_NONE calls, in one round. */
uint16_t round_size(const struct cell *cell);
/* Forwards and checks this many rounds. Returns the time spent in the driver. */
struct ticks forward(struct port *port, unsigned int rounds);

#endif
