/* SPDX-License-Identifier: BSD-3-Clause */

/* Short ways to draw from the rig's random numbers. */

#ifndef CLASSIFIER_CHANCE_H
#define CLASSIFIER_CHANCE_H

#include "rig.h"

#define ANY_OF(array) ((array)[random_below(RTE_DIM(array))])

static inline bool
one_in(uint32_t count)
{
	return random_below(count) == 0;
}

#endif
