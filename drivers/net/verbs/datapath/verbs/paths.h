/* SPDX-License-Identifier: BSD-3-Clause */

/* The paths of rings=verbs for raw frames. */

#ifndef VERBS_DATAPATH_VERBS_PATHS_H
#define VERBS_DATAPATH_VERBS_PATHS_H

#include "queue/path.h"

extern const struct verbs_datapath verbs_ibv_datapath;

/* The settle_caps operation of any datapath that goes through libibverbs. */
int verbs_ibv_settle_caps(struct verbs_port *port);

#endif
