/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a verbs device by any of its names, and says why when there is none. */

#ifndef VERBS_DEVICE_LOCATE_H
#define VERBS_DEVICE_LOCATE_H

#include "device/args.h"
#include "device/topology.h"

/* Finds the port that dev= and port= name, and checks that this process may open its device. */
int verbs_locate(const char *port_name, const struct verbs_args *args,
		 struct verbs_location *location);

#endif
