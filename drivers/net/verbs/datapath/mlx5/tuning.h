/* SPDX-License-Identifier: BSD-3-Clause */

/* The settings whose worth only a card can show: inlining, end padding and the kind of doorbell. */

#ifndef VERBS_DATAPATH_MLX5_TUNING_H
#define VERBS_DATAPATH_MLX5_TUNING_H

#include "device/port.h"

/* At probe: takes them from the arguments, or logs why the port cannot have one. */
int verbs_mlx5_settle_tuning(struct verbs_port *port);

/* The configure operation of struct verbs_datapath. */
void verbs_mlx5_choose_inlining(struct verbs_port *port);

#endif
