/* SPDX-License-Identifier: BSD-3-Clause */

/* Whether what the driver did is among what the manual allows. */

#ifndef CLASSIFIER_VERDICT_H
#define CLASSIFIER_VERDICT_H

#include "reference.h"

/* The set's tallies must hold what the frame added to each counter. */
bool outcome_agrees(const struct rule_set *set, const struct outcome *seen,
		    const struct outcome *expected);
/* `error` is the errno with which a new rule was refused, or 0. */
bool answer_is_allowed(const struct rule_set *set, const struct rule *rule, bool devx, int error);

#endif
