/* SPDX-License-Identifier: BSD-3-Clause */

/* The EAL options that give a DPDK program one port, ready to be pasted into a shell. */

#ifndef CHECK_EAL_OPTIONS_H
#define CHECK_EAL_OPTIONS_H

#include "device/topology.h"
#include "text.h"

/* For the vdev net_verbs<number>, with these device arguments. */
json_t *eal_options_for(const struct verbs_location *location, unsigned int number,
			const char *arguments);

#endif
