/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What send and receive queues have in common: a ring of WQEs in the program's memory, which is
 * touched only between dma_begin() and dma_end().
 */

#ifndef SIM_ENGINE_RING_H
#define SIM_ENGINE_RING_H

#include "device/memory.h"
#include "engine/cq.h"
#include "engine/cqe.h"

#define RECORD_SIZE 8 /* of a doorbell record */

/* The values of enum ibv_wq_state. */
enum ring_state {
	RING_RESET,
	RING_READY,
	RING_ERROR,
};

struct ring {
	struct nic *nic;
	const char *kind;
	uint32_t number;
	uint32_t user_index;
	struct object *owner; /* the object that events name, if any */
	struct ring *twin;    /* the other ring of a UD QP, which fails as a whole */
	const struct object *pd;
	struct cq *cq;
	const uint8_t *wqes;
	uint32_t count;
	uint32_t stride;
	const uint32_t *record;
	uint16_t head; /* the first WQE that the device has not finished with */
	enum ring_state state;
	enum ring_state believed_state; /* by the kernel, which misses hardware errors */
	bool halted; /* by a record or list that makes no sense, until it is reset */
	bool unmapped;
	bool real_time; /* the clock of its timestamps and WAITs */
	bool raised_fatal_event;
};

/* Where a program has put a ring. */
struct ring_layout {
	uint64_t wqes, record;
	uint32_t count;
	uint32_t log_stride; /* of a receive ring; that of a send ring is always one block */
	uint32_t user_index;
	bool real_time;
};

/* For a queue whose WQEs are an RMP's, or lie in the card. */
struct ring_layout ring_empty_layout(void);

/* Returns 0, or the negative errno with which the kernel refuses. */
int ring_check_layout(const struct ring_layout *layout, uint32_t stride);

/* A ring in RESET, with a number of its own. Messages call it `kind`. */
struct ring ring_from_layout(const char *kind, const struct ring_layout *layout, uint32_t stride,
			     struct object *pd, struct object *cq);

/* Numbers for queues of every kind, never used twice in a row. */
uint32_t ring_next_number(void);
bool ring_number_was_given(uint32_t number);

static inline uint16_t
ring_record(const struct ring *ring)
{
	return (uint16_t)be32toh(__atomic_load_n(ring->record, __ATOMIC_ACQUIRE));
}

static inline const uint8_t *
ring_wqe(const struct ring *ring, uint16_t index)
{
	return ring->wqes + (size_t)(index & (ring->count - 1)) * ring->stride;
}

static inline bool
ring_is_live(const struct ring *ring)
{
	return ring->state != RING_RESET && !ring->halted && !ring->unmapped;
}

/* Strides that are posted and unfinished. */
uint32_t ring_outstanding(const struct ring *ring);

/* Whether the record stays within the ring. If not, that is a violation and the ring halts. */
bool ring_check_record(struct ring *ring, uint16_t record);

void ring_violation(const struct ring *ring, uint16_t index, const char *rule, const char *format,
		    ...) PRINTF_LIKE(4, 5);

/* The memory that a descriptor names, or NULL after a violation. */
uint8_t *ring_translate(const struct ring *ring, uint32_t key, uint64_t address, uint32_t length,
			bool write);

/* A CQE for the WQE at this index. A syndrome is written only with an error opcode. */
struct cqe ring_cqe(struct ring *ring, uint16_t index, uint8_t opcode, uint8_t wqe_opcode,
		    uint8_t syndrome);

/* Fails the ring in a way that no CQE tells of, but an async event. */
void ring_fail(struct ring *ring);

/* As ring_fail(), and reads no more of the ring, not even to flush it. */
void ring_halt(struct ring *ring);

void ring_set_state(struct ring *ring, enum ring_state state);
void ring_forget_memory(struct ring *ring, struct span memory);

#endif
