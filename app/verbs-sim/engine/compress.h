/* SPDX-License-Identifier: BSD-3-Clause */

/* CQE compression: alike completions share a title, and each has only a mini-CQE of its own. */

#ifndef SIM_ENGINE_COMPRESS_H
#define SIM_ENGINE_COMPRESS_H

#include "engine/cq.h"

/* Writes the CQE of a received packet, a filler or a receive error, or keeps it for a session. */
void compress_write(struct cq *cq, const struct cqe *cqe, bool striding);

/* Writes what has been kept, and lets no later completion use the title. */
void compress_end_session(struct cq *cq);

/* Writes what every CQ has kept. In the enhanced layout the title stays in force. */
void compress_flush(void);

#endif
