/* SPDX-License-Identifier: BSD-3-Clause */

/* net_mlx5's device arguments, so that a configuration written for it can stay as it is. */

#ifndef VERBS_DEVICE_MLX5_ARGS_H
#define VERBS_DEVICE_MLX5_ARGS_H

#include <stdbool.h>

#include "device/args.h"

bool verbs_is_mlx5_key(const char *key);

/*
 * Takes over what has an equivalent, notes what only tunes, and refuses a missing feature.
 * `tunable` is false if the port's other arguments rule out rings=direct on link=eth.
 */
int verbs_mlx5_arg_apply(const char *port_name, const char *key, const char *text, bool tunable,
			 struct verbs_args *args);

#endif
