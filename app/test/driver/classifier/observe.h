/* SPDX-License-Identifier: BSD-3-Clause */

/* What becomes of a frame on the simulated port. */

#ifndef CLASSIFIER_OBSERVE_H
#define CLASSIFIER_OBSERVE_H

#include "reference.h"

/* Fills in all but the steps. They show in the set's tallies, which this reads anew. */
void observe(struct rule_set *set, const struct packet *packet, bool egress, struct outcome *seen);

#endif
