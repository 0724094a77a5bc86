/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues. */

#ifndef SIM_ENGINE_CQ_H
#define SIM_ENGINE_CQ_H

#include "engine/arming.h"
#include "engine/cqe.h"

#define CQ_INDEX_MASK 0xffffffU

struct cq {
	struct object object;
	uint32_t number;
	uint8_t *entries;
	uint32_t count;
	uint32_t entry_size;
	const uint32_t *record;
	uint32_t produced;
	bool ignore_overrun;
	bool compress;
	bool failed;
	struct arming arming;

	/* The compression session that is being gathered. */
	struct cq *next_in_session;
	bool listed; /* through next_in_session */
	uint32_t session_length;
	struct cqe title;
	struct mini_cqe minis[];
};

struct cq_layout {
	uint64_t entries, record;
	uint32_t count, entry_size;
	uint8_t *uar; /* through which it is armed */
	bool ignore_overrun, compress;
};

bool cq_can_compress(const struct nic *nic, uint32_t entry_size);

/* An OBJECT_CQ or OBJECT_DEVX_CQ, or NULL. The caller has checked the layout. */
struct cq *cq_create(struct context *context, enum object_type type,
		     const struct cq_layout *layout);

void cq_write(struct cq *cq, const struct cqe *cqe);

/* Writes the CQE of a received packet or a receive error, or keeps it for a compression session. */
void cq_write_received(struct cq *cq, const struct cqe *cqe);
void cq_end_sessions(void);

/* Ends the old ring with a CQE that says so. Returns false when either ring is too full. */
bool cq_resize(struct cq *cq, uint8_t *entries, uint32_t count);

/* The consumer index in the doorbell record, and how far the device is ahead of it. */
uint32_t cq_consumed(const struct cq *cq);
uint32_t cq_backlog(const struct cq *cq);

#endif
