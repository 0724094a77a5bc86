/* SPDX-License-Identifier: BSD-3-Clause */

/* What a ConnectX offers to mapped rings, and which of it the arguments let a port use. */

#ifndef VERBS_DATAPATH_MLX5_CAPS_H
#define VERBS_DATAPATH_MLX5_CAPS_H

#include "device/port.h"

int verbs_mlx5_settle_caps(struct verbs_port *port);

#endif
