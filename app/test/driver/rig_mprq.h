/* SPDX-License-Identifier: BSD-3-Clause */

/* What the tests of multi-packet queues share. */

#ifndef TEST_RIG_MPRQ_H
#define TEST_RIG_MPRQ_H

#include "rig.h"

/* Each way to compress, with the vector burst and with the plain C one. */
extern const char *const strided_styles[6];

/* Opens a port with mprq=1, with `args`, which may be empty, and with the style. */
void open_strided(const char *args, const char *style, struct setup setup);

/* So many frames arrive, and the first queue gives them all. */
void pass_frames(uint16_t length, unsigned int count);

#endif
