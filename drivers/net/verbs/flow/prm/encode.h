/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes matches and rewrites in firmware's layout, which the kernel's matchers take too. */

#ifndef VERBS_FLOW_PRM_ENCODE_H
#define VERBS_FLOW_PRM_ENCODE_H

#include "flow/prm/caps.h"
#include "flow/rule.h"

struct verbs_prm_match {
	uint8_t value[PRM_MATCH_SIZE];
	uint8_t mask[PRM_MATCH_SIZE];
};

void verbs_prm_encode_match(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction,
			    const struct verbs_flow_match *match, struct verbs_prm_match *encoded);

/* A bit for each section in which the mask has any. */
uint8_t verbs_prm_sections_of(const uint8_t mask[PRM_MATCH_SIZE]);

/* Writes one 64-bit word for each rewrite. */
void verbs_prm_encode_rewrites(const struct verbs_rewrites *rewrites,
			       uint64_t encoded[VERBS_MAX_REWRITES]);

#endif
