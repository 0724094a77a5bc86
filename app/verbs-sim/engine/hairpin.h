/* SPDX-License-Identifier: BSD-3-Clause */

/* Hairpin queues: an RQ and an SQ that pass frames on through a buffer in the card. */

#ifndef SIM_ENGINE_HAIRPIN_H
#define SIM_ENGINE_HAIRPIN_H

#include "common/fifo.h"
#include "engine/ring.h"

/* One end of a pair. The RQ's end has the buffer. */
struct hairpin {
	struct ring *ring;    /* NULL for any other queue */
	struct hairpin *peer; /* that it named on its move to RDY */
	uint32_t log_data_size, log_packets;
	struct fifo frames;
	uint32_t packets, strides; /* in the buffer */
};

static inline bool
hairpin_exists(const struct hairpin *hairpin)
{
	return hairpin->ring != NULL;
}

/* Parts an end from its peer. The frames in the buffer are lost. */
void hairpin_unbind(struct hairpin *hairpin);

/* Returns RX_DELIVERED or the cause of the drop. */
enum counter hairpin_receive(struct hairpin *hairpin, const uint8_t *frame, uint32_t length);

/* Sends what the buffers hold, and returns how much. Within such sending it does nothing. */
unsigned int hairpin_run(void);

#endif
