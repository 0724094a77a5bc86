/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What Rx and Tx queues have in common: the life cycle.
 *
 *               start                    error completion, device event
 *    STOPPED ----------> RUNNING -------------------------------------> FAILED
 *       ^                  |  ^               recovery: stop, start       |
 *       |       stop       |  +-------------------------------------------+
 *       +------------------+----------------------------------------------+
 *
 * STOPPED: the device's queue is in RESET, or does not exist. The queue holds no mbuf.
 * RUNNING: the device's queue is ready, and bursts use it.
 * FAILED:  bursts move no packet and try to recover. The queue may hold mbufs. A stop that the
 *          device refuses also ends here, since the device may still use the buffers.
 *
 * Only queue.c makes these moves, on the thread that owns the queue at that time. Any other
 * thread only raises one of the queue's flags.
 */

#ifndef VERBS_QUEUE_QUEUE_H
#define VERBS_QUEUE_QUEUE_H

#include <stdbool.h>
#include <sys/queue.h>

#include <rte_mbuf.h>
#include <rte_prefetch.h>

#include "device/compat.h"
#include "queue/counters.h"

#define VERBS_COMPLETION_SIZE 64

struct verbs_port;

enum verbs_queue_state {
	VERBS_STOPPED,
	VERBS_RUNNING,
	VERBS_FAILED
};

/* A burst reads the flags once; any of them sends it off the straight path. */
enum verbs_queue_flag {
	VERBS_QUEUE_HALTED = 1 << 0,	  /* the state is not RUNNING */
	VERBS_QUEUE_DEAD = 1 << 1,	  /* the device reported that the queue's objects failed */
	VERBS_QUEUE_RX_METADATA = 1 << 2, /* packets carry marks or timestamps */
	VERBS_QUEUE_RX_SCATTER = 1 << 3,  /* a WQE has several buffers */
	VERBS_QUEUE_RX_SHARED = 1 << 4,	  /* the queue is a member of a shared Rx queue */
	VERBS_QUEUE_RX_STRIDED = 1 << 5,  /* it is a multi-packet queue */
	VERBS_QUEUE_RX_ENHANCED = 1 << 6, /* its CQ has the enhanced layout */
	VERBS_QUEUE_RX_LRO = 1 << 7,
	VERBS_QUEUE_TX_TIMED = 1 << 2, /* the time of some completion is of interest */

	VERBS_QUEUE_BLOCKED = VERBS_QUEUE_HALTED | VERBS_QUEUE_DEAD,
};

/* The control path's part of a queue, which a healthy burst never touches. */
struct verbs_queue_ctrl {
	RTE_ATOMIC(enum verbs_queue_state) state;
	unsigned int path; /* its place in the port's list of paths for this direction */
	int socket;
	uint64_t own_offloads;	  /* given at setup */
	uint64_t denied_offloads; /* the port's, turned off for this queue since */
	uint64_t offloads;	  /* in effect */
	uint32_t rate_limit;	  /* in kb/s, or 0 */
	uint16_t share_group;	  /* not 0 for a member of a shared Rx queue */
	uint16_t share_qid;
	uint16_t peer_port; /* these three are of a hairpin queue */
	uint16_t peer_queue;
	bool manual_bind;
	bool deferred_start;
	bool attached;	      /* its device objects were made for this queue and can be trusted */
	bool in_reset;	      /* the device holds none of its buffers */
	bool device_in_error; /* the device has left the ready state by itself */
	bool stopping;	      /* the application asked for the flush that is under way */

	unsigned int tries; /* recoveries since the queue last did useful work */
	uint64_t last_try;  /* in timer cycles */
	uint64_t progress_at_last_try;
	bool last_try_worked;

	uint64_t log_window_end;
	uint64_t logged_in_window; /* a bit for each counter */

	RTE_ATOMIC(enum verbs_counter) last_error; /* VERBS_PACKETS while there was none */
	RTE_ATOMIC(uint8_t) last_error_completion[VERBS_COMPLETION_SIZE];

	RTE_ATOMIC(uint64_t) counters[VERBS_COUNTERS];
	uint64_t counters_at_reset[VERBS_COUNTERS];

	/* Only for the primary process, once the queue has been released. */
	SLIST_ENTRY(verbs_queue) orphan_entry;
};

/* The first member of both kinds of queue. It lives in DPDK's memory. */
struct verbs_queue {
	RTE_ATOMIC(uint8_t) flags;
	uint8_t direction;
	uint16_t port_id;
	uint16_t index;
	uint16_t size; /* in mbufs; a power of two */
	RTE_ATOMIC(uint64_t) packets;
	RTE_ATOMIC(uint64_t) bytes;
	struct verbs_queue_ctrl *ctrl;
};

static inline const char *
verbs_direction_name(enum verbs_direction direction)
{
	return direction == VERBS_RX ? "Rx" : "Tx";
}

static inline enum verbs_queue_state
verbs_queue_state(const struct verbs_queue *queue)
{
	return rte_atomic_load_explicit(&queue->ctrl->state, rte_memory_order_acquire);
}

/* A burst that finds the queue unblocked also sees the rings that a start has set up. */
static inline uint8_t
verbs_queue_flags(const struct verbs_queue *queue)
{
	return rte_atomic_load_explicit(&queue->flags, rte_memory_order_acquire);
}

static inline void
verbs_queue_set_flags(struct verbs_queue *queue, uint8_t flags)
{
	rte_atomic_fetch_or_explicit(&queue->flags, flags, rte_memory_order_release);
}

static inline void
verbs_queue_clear_flags(struct verbs_queue *queue, uint8_t flags)
{
	rte_atomic_fetch_and_explicit(&queue->flags, (uint8_t)~flags, rte_memory_order_release);
}

static inline void
verbs_queue_put_flags(struct verbs_queue *queue, uint8_t flags, bool set)
{
	if (set)
		verbs_queue_set_flags(queue, flags);
	else
		verbs_queue_clear_flags(queue, flags);
}

static inline bool
verbs_queue_is_blocked(const struct verbs_queue *queue)
{
	return (verbs_queue_flags(queue) & VERBS_QUEUE_BLOCKED) != 0;
}

/* Both of its lines, as chaining or unchaining it writes to both. */
static inline void
verbs_prefetch_mbuf(const struct rte_mbuf *mbuf)
{
	rte_prefetch0_write(mbuf);
	rte_prefetch0_write(&mbuf->next);
}

static inline uint64_t
verbs_counter_read(const RTE_ATOMIC(uint64_t) *counter)
{
	return rte_atomic_load_explicit(counter, rte_memory_order_relaxed);
}

/* A counter has one writer, its queue's owner, and readers on any thread. */
static inline void
verbs_counter_add(RTE_ATOMIC(uint64_t) *counter, uint64_t amount)
{
	rte_atomic_store_explicit(counter, *counter + amount, rte_memory_order_relaxed);
}

static inline void
verbs_count(struct verbs_queue *queue, enum verbs_counter counter, uint64_t amount)
{
	verbs_counter_add(&queue->ctrl->counters[counter], amount);
}

static inline void
verbs_count_traffic(struct verbs_queue *queue, uint64_t packets, uint64_t bytes)
{
	verbs_counter_add(&queue->packets, packets);
	verbs_counter_add(&queue->bytes, bytes);
}

/* These six need the port's lock. */
int verbs_queue_start(struct verbs_port *port, struct verbs_queue *queue);
int verbs_queue_stop(struct verbs_port *port, struct verbs_queue *queue);
void verbs_queue_stop_all(struct verbs_port *port);
/* The limit lasts through stops and recoveries. */
int verbs_queue_limit_rate(struct verbs_port *port, struct verbs_queue *queue, uint32_t kbps);
/* Where many rules send to the queue, it takes several calls. */
void verbs_queue_recover(struct verbs_port *port, struct verbs_queue *queue);
/* The queue's device objects are gone, so whatever it still holds can be freed. */
void verbs_queue_objects_gone(struct verbs_port *port, struct verbs_queue *queue);

/* A burst found that the queue cannot go on. Unless the device says so too, it gets new objects. */
void verbs_queue_fail(struct verbs_queue *queue, bool device_in_error);

/*
 * A burst found the queue blocked. Recovers it if that is due; true if it runs now. It is not
 * marked cold, since gcc 12 then takes all of the burst that follows the call for cold too.
 */
bool verbs_queue_try_recovery(struct verbs_queue *queue);

/* Its two halves in a secondary process, for a burst that must let go of a lock in between. */
bool verbs_queue_wants_recovery(struct verbs_queue *queue);
void verbs_queue_ask_for_recovery(uint16_t port_id, enum verbs_direction direction, uint16_t index);

/* Whether a burst may use the queue, if need be after a recovery. */
static inline bool
verbs_queue_may_burst(struct verbs_queue *queue)
{
	return likely(!verbs_queue_is_blocked(queue)) || verbs_queue_try_recovery(queue);
}

#endif
