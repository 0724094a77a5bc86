/* SPDX-License-Identifier: BSD-3-Clause */

/* The paths of rings=direct for raw frames. */

#ifndef VERBS_DATAPATH_MLX5_PATHS_H
#define VERBS_DATAPATH_MLX5_PATHS_H

#include "queue/path.h"

extern const struct verbs_datapath verbs_mlx5_datapath;

#endif
