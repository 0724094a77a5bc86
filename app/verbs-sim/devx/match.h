/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware's layout of a match (fte_match_param), read into the one that steering uses. */

#ifndef SIM_DEVX_MATCH_H
#define SIM_DEVX_MATCH_H

#include "devx/prm.h"
#include "steering/rule.h"

struct raw_match {
	uint8_t bytes[RAW_MATCH_SIZE];
};

/*
 * Fills in the mask, value and priority of a zeroed rule. Returns 0, or the negative errno with
 * which the kernel refuses.
 */
int raw_match_read(const struct nic *nic, struct raw_match mask, struct raw_match value,
		   uint8_t criteria, uint16_t priority, struct rule *rule);

#endif
