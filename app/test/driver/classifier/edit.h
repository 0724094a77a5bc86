/* SPDX-License-Identifier: BSD-3-Clause */

/* The reference's editor: what each action does to a frame and to what travels with it. */

#ifndef CLASSIFIER_EDIT_H
#define CLASSIFIER_EDIT_H

#include "rule.h"

/* Makes the rule's edits in the order given. Returns false if their result is not promised. */
bool edit_packet(struct packet *packet, const struct rule *rule);

#endif
