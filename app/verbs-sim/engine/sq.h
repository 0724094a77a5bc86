/* SPDX-License-Identifier: BSD-3-Clause */

/* Send queues. */

#ifndef SIM_ENGINE_SQ_H
#define SIM_ENGINE_SQ_H

#include "device/memory.h"
#include "engine/ring.h"
#include "engine/wqe.h"

#define DOORBELL_SLOTS 4

struct sq;

/* How a send queue reaches its port. The port lies above the engine, and fills this in. */
struct sq_ops {
	/* Whether the next WQE has to wait. */
	bool (*must_wait)(const struct sq *sq);
	void (*send_frame)(const struct sq *sq, const uint8_t *frame, uint32_t length);
	/* Returns false after a violation, when the WQE's address vector is no good. */
	bool (*send_datagram)(struct sq *sq, const struct send_wqe *wqe, const uint8_t *payload);
};

struct sq {
	struct ring ring;
	TAILQ_ENTRY(sq) link;
	const struct sq_ops *ops;
	const void *domain; /* its transport domain: a DevX object, or else its context */
	uint8_t *uar;
	uint16_t seen;	    /* the doorbell record when it was last read */
	uint16_t announced; /* how far doorbells have told the device to go */
	bool error_reported;
	bool waiting;	       /* its first WQE is a WAIT whose time had not come */
	bool datagrams;	       /* it belongs to a UD QP */
	bool software_parser;  /* its WQEs may say where headers are */
	uint32_t rate_limit;   /* in kb/s, or 0 */
	uint64_t next_send_ns; /* by that limit */

	uint64_t doorbells[DOORBELL_SLOTS]; /* collected from the UAR */
	uint64_t stray_doorbell;
	int doorbell_register;	 /* -1 until the first one shows it */
	bool overwritten;	 /* by a queue that shares the register ... */
	uint16_t overwritten_at; /* ... when the record stood here */
	bool missed_doorbell;
	bool uncached;	/* how its UAR is mapped */
	int last_slot;	/* of its latest doorbell, or -1 */
	int clean_slot; /* one that is known to hold nothing of an older copy, or -1 */
};

/* Returns 0, or the negative errno with which the kernel refuses. */
int sq_check_layout(const struct ring_layout *layout);

/* The device serves a queue from its attaching to its detaching. */
void sq_attach(struct sq *sq, const struct ring_layout *layout, uint8_t *uar, struct object *pd,
	       struct object *cq, const struct sq_ops *ops);
void sq_detach(struct sq *sq);

/* Returns the number of WQEs executed. */
unsigned int sq_run(struct sq *sq);

/* Before a move or a destruction: does what a card would have done by now. */
void sq_catch_up(struct sq *sq);

void sq_move(struct sq *sq, enum ring_state state);

/* Whether a posted WQE names any of this memory. */
bool sq_addresses(const struct sq *sq, struct span memory);

/* The size in blocks of the WQE at this index, cut to what is posted before `end`. */
uint16_t sq_wqe_blocks(const struct sq *sq, uint16_t index, uint16_t end);

#endif
