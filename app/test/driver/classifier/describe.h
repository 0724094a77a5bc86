/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints rules, frames and outcomes, for whoever has to understand a failure. */

#ifndef CLASSIFIER_DESCRIBE_H
#define CLASSIFIER_DESCRIBE_H

#include "reference.h"

extern const char *const fate_names[FATES];

const char *action_name(enum rte_flow_action_type type);
void describe_rule(const struct rule_set *set, const struct rule *rule);
/* The port's modes and its rules, each with what its counter has gained. */
void describe_set(const struct rule_set *set);
void describe_packet(const struct packet *packet);
void describe_outcome(const struct rule_set *set, const struct outcome *outcome);

#endif
