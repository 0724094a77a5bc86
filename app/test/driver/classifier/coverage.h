/* SPDX-License-Identifier: BSD-3-Clause */

/* Counts the frames that each kind of item, field and action has decided. */

#ifndef CLASSIFIER_COVERAGE_H
#define CLASSIFIER_COVERAGE_H

#include "reference.h"

void coverage_clear(void);
void coverage_note(const struct outcome *outcome);
/* Prints what has decided no frame although the engine must have it, and returns how many. */
unsigned int coverage_gaps(bool devx);

#endif
