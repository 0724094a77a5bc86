/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine/dma.h"
#include "engine/arming.h"
#include "engine/compress.h"
#include "engine/cq.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/sq.h"

/* These exist when ThreadSanitizer's runtime is loaded. */
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

void
dma_begin(void)
{
	if (AnnotateIgnoreWritesBegin != NULL)
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void
dma_end(void)
{
	compress_flush();
	FOR_EACH_NIC(nic)
		arming_run(nic);
	if (AnnotateIgnoreWritesEnd != NULL)
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

void
dma_forget_memory(struct span memory)
{
	struct sq *sq;
	struct rq *rq;

	FOR_EACH_NIC(nic) {
		mr_forget_memory(nic, memory);
		TAILQ_FOREACH(sq, &nic->send_queues, link)
			ring_forget_memory(&sq->ring, memory);
		TAILQ_FOREACH(rq, &nic->receive_queues, link)
			ring_forget_memory(&rq->ring, memory);
		arming_forget_memory(nic, memory);
	}
}
