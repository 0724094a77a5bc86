/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive queues. */

#ifndef SIM_ENGINE_RQ_H
#define SIM_ENGINE_RQ_H

#include "device/memory.h"
#include "engine/ring.h"
#include "packet/datagram.h"
#include "packet/parse.h"
#include "packet/rss.h"

struct rq {
	struct ring ring;
	TAILQ_ENTRY(rq) link;
	bool strip_vlan;
	bool keep_fcs;	   /* it is written behind the frame, and counted in the length */
	bool end_padding;  /* a frame is written up to the end of its last cache line */
	struct rq *shared; /* the SRQ that holds this queue's WQEs; its own ring is then empty */
	bool drained;	   /* the program was told that no more of those will complete */
	/* In an SRQ, which has no CQ, each WQE names the next. */
	bool linked;
	uint16_t next;
	uint32_t limit;		 /* with fewer WQEs left, an SRQ raises an event */
	uint32_t *out_of_buffer; /* in its DevX queue counter, or NULL */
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
	const void *domain;		 /* of the TIR */
	const struct packet *edited;	 /* NULL if no rule changed the packet */
	uint32_t self_loopback;		 /* MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_* */
	const struct datagram *datagram; /* for a UD QP */
};

/* Returns 0, or the negative errno with which the kernel refuses. */
int rq_check_layout(const struct ring_layout *layout);

/* The device serves a queue from its attaching to its detaching. */
void rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd,
	       struct object *cq);
void rq_detach(struct rq *rq);

/* Returns RX_DELIVERED or the cause of the drop. */
enum counter rq_deliver(const struct delivery *delivery, const struct packet *packet);

/* Whether a frame that can wait for this queue should. */
bool rq_wants_pause(struct rq *rq);

/* Notices a failed CQ or SRQ, and flushes a queue that has failed. */
void rq_run(struct rq *rq);
void rq_move(struct rq *rq, enum ring_state state);

/* Whether a posted WQE names any of this memory. */
bool rq_addresses(const struct rq *rq, struct span memory);

/* Brings the counter rx-posted up to date. */
void rq_count_posted(struct nic *nic);

#endif
