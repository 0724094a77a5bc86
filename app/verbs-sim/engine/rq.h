/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive queues. */

#ifndef SIM_ENGINE_RQ_H
#define SIM_ENGINE_RQ_H

#include "device/memory.h"
#include "engine/hairpin.h"
#include "engine/ring.h"
#include "packet/datagram.h"
#include "packet/lro.h"
#include "packet/parse.h"
#include "packet/rss.h"

/*
 * The number of the kernel's queue counter, which sysfs shows. Programs get those from the next on.
 */
#define PORT_COUNTER_SET 1
#define FIRST_COUNTER_SET (UINT8_MAX + 1 - QUEUE_COUNTERS_MAX)

struct queue_counter {
	struct object object;
	uint32_t out_of_buffer;
};

/* A WQE of a striding RQ takes many frames, each in whole strides. */
struct striding {
	uint32_t count; /* in each WQE; 0 for any other queue */
	uint32_t size;
	uint32_t shift; /* the bytes before a frame */
	uint32_t used;	/* of the first WQE */
};

struct rq {
	struct ring ring;
	TAILQ_ENTRY(rq) link;
	bool strip_vlan;
	bool keep_fcs;	   /* it is written behind the frame, and counted in the length */
	bool end_padding;  /* a frame is written up to the end of its last cache line */
	struct rq *shared; /* the SRQ or RMP with this queue's WQEs; its own ring is then empty */
	bool drained;	   /* the program was told that no more of those will complete */
	bool has_link;	   /* a WQE starts with a segment that names no buffer */
	struct striding striding;
	struct lro_session *session; /* once LRO has been used on these WQEs */
	struct hairpin hairpin;
	/* Of an RMP: a completion that another RQ's may overtake, and its RQ or NULL. */
	struct cqe late_cqe;
	struct rq *late_rq;
	/* In an SRQ, which has no CQ, each WQE names the next. */
	bool linked;
	uint16_t next;
	uint32_t limit;		       /* with fewer WQEs left, an SRQ raises an event */
	uint32_t counter_set;	       /* 0 is none */
	struct queue_counter *counter; /* if that is one of the program's */
	/* Since when a paced frame has waited, and how the doorbell records stood then. */
	uint64_t stalled_ns;
	uint64_t stalled_records;
};

/* What steering found out about a packet. */
struct delivery {
	struct rq *rq;
	struct rss_result rss;
	uint32_t tag;
	bool tunnel_offloads;
	struct lro_limits lro;
	const void *domain;		 /* of the TIR */
	const struct packet *edited;	 /* NULL if no rule changed the packet */
	uint32_t self_loopback;		 /* MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_* */
	const struct datagram *datagram; /* for a UD QP */
};

/* Returns 0, or the negative errno with which the kernel refuses. */
int rq_check_layout(const struct ring_layout *layout);

/* Returns false unless the device has such strides, in WQEs of this layout. */
bool rq_check_striding(const struct ring_layout *layout, uint32_t log_count, uint32_t log_size);

/* The device serves a queue from its attaching to its detaching. */
void rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd,
	       struct object *cq);
void rq_detach(struct rq *rq);

void rq_set_striding(struct rq *rq, uint32_t log_count, uint32_t log_size, bool two_byte_shift);
void rq_set_counter(struct rq *rq, uint32_t set, struct queue_counter *counter);

static inline uint16_t
rq_first_wqe(const struct rq *rq)
{
	return rq->linked ? rq->next : rq->ring.head;
}

uint16_t rq_wqe_after(const struct rq *rq, uint16_t wqe);

/* Returns RX_DELIVERED or the cause of the drop. */
enum counter rq_deliver(const struct delivery *delivery, const struct packet *packet);

/* Whether a frame that can wait for this queue should. */
bool rq_wants_pause(struct rq *rq, uint32_t length);

/* Writes the completions that were held back, and ends the LRO sessions that time out by then. */
void rq_settle(struct nic *nic, uint64_t until_ns);

/* Notices a failed CQ or SRQ, and flushes a queue that has failed. */
void rq_run(struct rq *rq);
void rq_move(struct rq *rq, enum ring_state state);

/* Whether a posted WQE names any of this memory. */
bool rq_addresses(const struct rq *rq, struct span memory);

/* Brings the counter rx-posted up to date. */
void rq_count_posted(struct nic *nic);

#endif
