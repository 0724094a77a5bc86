/* SPDX-License-Identifier: BSD-3-Clause */

/* The EAL options that give a DPDK program one port, ready to be pasted into a shell. */

#ifndef CHECK_EAL_OPTIONS_H
#define CHECK_EAL_OPTIONS_H

#include "device/topology.h"
#include "text.h"

/* For the vdev net_verbs<number>, with these device arguments. */
json_t *eal_options_for(const struct verbs_location *location, unsigned int number,
			const char *arguments);

/*
 * The two ways to claim the device on its bus: the EAL's options, and an assignment for the
 * environment. `more` is empty, or device arguments that each follow a comma. Both give null for a
 * device that is not a ConnectX on one of DPDK's buses.
 */
json_t *eal_claim_options(const struct verbs_location *location, const char *more);
json_t *eal_claim_variable(const struct verbs_location *location, const char *more);

#endif
