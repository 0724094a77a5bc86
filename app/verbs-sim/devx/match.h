/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware's layout of a match (fte_match_param), read into the one that steering uses. */

#ifndef SIM_DEVX_MATCH_H
#define SIM_DEVX_MATCH_H

#include "devx/prm.h"
#include "steering/rule.h"

struct raw_match {
	uint8_t bytes[RAW_MATCH_SIZE];
};

/* A mask that firmware has accepted. */
struct group_mask {
	struct raw_match raw;
	union match fields;
};

/* Fails with -EINVAL where firmware refuses, and with -EOPNOTSUPP for what is not simulated. */
int group_mask_read(const struct nic *nic, const struct raw_match *raw, uint8_t criteria,
		    struct group_mask *mask, struct message *why);

/* Whether the value has no bit outside the mask. */
bool raw_match_fits(const struct raw_match *mask, const struct raw_match *value);

/* Fails with -EINVAL. */
int raw_value_read(const struct group_mask *mask, const struct raw_match *raw, union match *value,
		   struct message *why);

/* Whether the kernel puts a rule with this match among those for multicast. */
bool raw_match_names_multicast(const struct raw_match *mask, const struct raw_match *value);

#endif
