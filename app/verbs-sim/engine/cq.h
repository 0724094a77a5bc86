/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues. */

#ifndef SIM_ENGINE_CQ_H
#define SIM_ENGINE_CQ_H

#include "engine/arming.h"
#include "engine/cqe.h"

#define CQ_INDEX_MASK 0xffffffU

/* The format of timestamps that a verbs CQ asks of its queues. */
enum cq_stamps {
	STAMPS_ANY,
	STAMPS_FREE_RUNNING,
	STAMPS_REAL_TIME,
};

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
	bool enhanced; /* the layout of compression */
	enum mini_format mini_format;
	enum cq_stamps stamps;
	bool failed;
	struct arming arming;

	/* The compression session that is being gathered. */
	struct cq *next_in_session;
	bool listed;		 /* through next_in_session */
	uint32_t session_length; /* the mini-CQEs that have yet to be written */
	uint32_t title_packets;	 /* how many the title stands for so far; 0 if there is none */
	uint16_t next_wqe;	 /* that a reader would take the next one to have used */
	struct cqe title;
	struct mini_cqe minis[];
};

struct cq_layout {
	uint64_t entries, record;
	uint32_t count, entry_size;
	uint8_t *uar; /* through which it is armed */
	bool ignore_overrun, compress, enhanced;
	enum mini_format mini_format;
	enum cq_stamps stamps;
};

bool cq_can_compress(const struct nic *nic, uint32_t entry_size);
bool cq_has_mini_format(const struct nic *nic, enum mini_format format);

/* Chooses the clock of a verbs queue on this CQ, as the kernel does. Returns 0 or -EOPNOTSUPP. */
int cq_choose_clock(const struct object *cq, bool *real_time);

/* An OBJECT_CQ or OBJECT_DEVX_CQ, or NULL. The caller has checked the layout. */
struct cq *cq_create(struct context *context, enum object_type type,
		     const struct cq_layout *layout);

void cq_write(struct cq *cq, const struct cqe *cqe);

/* The rest of a CQE's slot is not written. A 128-byte entry has the CQE in its second half. */
static inline uint8_t *
cq_entry(const struct cq *cq, uint32_t index)
{
	return cq->entries + ((size_t)(index & (cq->count - 1)) + 1) * cq->entry_size - CQE_SIZE;
}

/* Fails the CQ if it cannot take one more completion. */
bool cq_has_room(struct cq *cq);

/* Hands over an entry that stands for this many slots. */
void cq_publish(struct cq *cq, const struct cqe *cqe, uint32_t slots);

/* Ends the old ring with a CQE that says so. Returns false when either ring is too full. */
bool cq_resize(struct cq *cq, uint8_t *entries, uint32_t count);

/* The consumer index in the doorbell record, and how far the device is ahead of it. */
uint32_t cq_consumed(const struct cq *cq);
uint32_t cq_backlog(const struct cq *cq);

#endif
