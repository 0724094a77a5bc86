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
 * Only verbs_queue.c makes these moves, on the thread that owns the queue at that time.
 * Any other thread only raises a bit in the gate.
 */

#ifndef VERBS_QUEUE_H
#define VERBS_QUEUE_H

#include <stdbool.h>

#include <rte_common.h>

#include "verbs_counters.h"
#include "verbs_util.h"

#define VERBS_MAX_QUEUES 256
#define VERBS_MIN_RING 64
#define VERBS_MAX_RING 32768 /* half the range of the device's 16-bit counters */
#define VERBS_COMPLETION_SIZE 64

struct verbs_port;

enum verbs_queue_state {
	VERBS_STOPPED,
	VERBS_RUNNING,
	VERBS_FAILED
};

/* A burst tests the gate once; any bit sends it off the straight path. */
enum verbs_gate {
	VERBS_GATE_HALTED = 1 << 0,  /* the state is not RUNNING */
	VERBS_GATE_EVENT = 1 << 1,   /* the device reported that this queue is dead */
	VERBS_GATE_EXTRAS = 1 << 2,  /* Rx: packets carry marks or timestamps */
	VERBS_GATE_SCATTER = 1 << 3, /* Rx: a WQE has several buffers */
	VERBS_GATE_CLOSED = VERBS_GATE_HALTED | VERBS_GATE_EVENT,
};

/* The part of a queue that a healthy burst never touches. */
struct verbs_queue_record {
	enum verbs_queue_state state;
	int socket;
	uint64_t own_offloads;	  /* given at setup */
	uint64_t denied_offloads; /* the port's, turned off for this queue since */
	uint64_t offloads;	  /* in effect */
	uint32_t share;		  /* share_group and share_qid of a shared Rx queue; else 0 */
	bool deferred_start;
	bool attached;	      /* the slot's objects were made for this queue and can be trusted */
	bool in_reset;	      /* the device holds none of its buffers */
	bool device_in_error; /* the device has left the ready state by itself */
	bool stopping;	      /* the application asked for the flush that is under way */

	unsigned int tries; /* recoveries since the queue last did useful work */
	uint64_t last_try, progress_at_last_try;
	bool last_try_worked;

	uint64_t log_window_end;
	uint64_t logged_in_window; /* a bit for each counter */

	enum verbs_counter last_error; /* VERBS_PACKETS while there was none */
	uint8_t last_error_completion[VERBS_COMPLETION_SIZE];

	uint64_t counters[VERBS_COUNTERS], at_reset[VERBS_COUNTERS];
	struct verbs_queue *next_orphan;
};

/* The first member of both kinds of queue. It lives in shared memory. */
struct verbs_queue {
	uint8_t gate, direction;
	uint16_t port_id, index;
	uint16_t size; /* in mbufs; a power of two */
	uint64_t packets, bytes;
	struct verbs_queue_record *record;
};

static inline uint8_t
verbs_gate(const struct verbs_queue *queue)
{
	return VERBS_READ(queue->gate);
}

static inline void
verbs_gate_set(struct verbs_queue *queue, uint8_t bits, bool raised)
{
	if (raised)
		__atomic_fetch_or(&queue->gate, bits, __ATOMIC_RELEASE);
	else
		__atomic_fetch_and(&queue->gate, (uint8_t)~bits, __ATOMIC_RELEASE);
}

#define VERBS_IS_OPEN(queue) ((verbs_gate(queue) & VERBS_GATE_CLOSED) == 0)
#define VERBS_STATE(queue) VERBS_READ((queue)->record->state)
/* The arguments for "%s queue %u". */
#define VERBS_QUEUE_NAME(queue) (queue)->direction == VERBS_RX ? "Rx" : "Tx", (queue)->index

/* A counter has one writer, its queue's owner, and readers on any thread. */
#define VERBS_ADD(counter, amount)                                                                 \
	__atomic_store_n(&(counter), (counter) + (amount), __ATOMIC_RELAXED)

static inline void
verbs_count(struct verbs_queue *queue, enum verbs_counter counter, uint64_t amount)
{
	VERBS_ADD(queue->record->counters[counter], amount);
}

static inline void
verbs_count_traffic(struct verbs_queue *queue, uint64_t packets, uint64_t bytes)
{
	VERBS_ADD(queue->packets, packets);
	VERBS_ADD(queue->bytes, bytes);
}

/* These need the port's lock. */
int verbs_queue_start(struct verbs_port *port, struct verbs_queue *queue);
int verbs_queue_stop(struct verbs_port *port, struct verbs_queue *queue);
void verbs_queue_destroyed(struct verbs_port *port, struct verbs_queue *queue);
void verbs_queue_recover(struct verbs_port *port, struct verbs_queue *queue);

/* A burst found that the queue cannot go on. Unless the device says so too, it gets new objects. */
void verbs_queue_fail(struct verbs_queue *queue, bool device_in_error);

/* A burst found the gate closed. Recovers the queue if that is due; true if it runs now. */
bool verbs_queue_attend(struct verbs_queue *queue) __rte_cold;

/* Whether a burst may use the queue, if need be after a recovery. */
#define VERBS_MAY_BURST(queue) (likely(VERBS_IS_OPEN(queue)) || verbs_queue_attend(queue))

/* verbs_report.c: counts a completion that was not a success, and keeps its bytes for the dump. */
void verbs_report_completion(struct verbs_queue *queue, enum verbs_counter kind,
			     uint32_t vendor_syndrome, const void *completion, size_t size)
	__rte_cold;
/* A post or a poll failed with this errno, and so does the queue. */
void verbs_report_call(struct verbs_queue *queue, const char *verb, int error) __rte_cold;
/* Counts something that happened to one packet. `why` gives the cause and the remedy. */
void verbs_report_packet(struct verbs_queue *queue, enum verbs_counter kind, const char *why)
	__rte_cold;

#endif
