/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The reference classifier: what may become of a frame under a set of rules. It is written from
 * the manual and rte_flow.h, and uses no code of the driver or the simulator.
 */

#ifndef CLASSIFIER_REFERENCE_H
#define CLASSIFIER_REFERENCE_H

#include "rule.h"

#define MAX_OUTCOMES 48

enum fate {
	FATE_RECEIVED,
	FATE_SENT,
	FATE_DROPPED,
	FATE_KERNEL,
	FATES,
};

/* A rule that took the frame. */
struct step {
	const struct rule *rule;
	int length_before;
	int length_after;
	bool won_by_priority;
	bool won_as_narrower;
};

struct outcome {
	enum fate fate;
	uint16_t queue;
	bool hashed;
	uint32_t hash;
	struct packet packet;
	struct step steps[GROUPS];
	int step_count;
	/* The last group that the frame entered, and the frame as it was then. */
	uint32_t group;
	struct packet entered;
};

/* There are several where the manual leaves a choice between rules. */
struct outcomes {
	struct outcome list[MAX_OUTCOMES];
	int count;
	/* The list is not complete: the manual does not say what an edit does, or it is full. */
	bool open;
};

/* Whether `one` takes the frames that both match. */
bool rule_beats(const struct rule *one, const struct rule *other);
void classify(const struct rule_set *set, const struct packet *packet, bool egress,
	      struct outcomes *outcomes);

#endif
