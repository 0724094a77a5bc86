#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/bench-sim.sh [--seconds N] [--rounds N]
# Prints how many 64-byte frames a second stock testpmd forwards through verbs-sim, with net_mlx5
# and with net_verbs. It needs two idle cores: one forwards, and one plays the card.
#   --seconds N   the length of a round (default: 2)
#   --rounds N    rounds for each driver (default: 5)

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
"$ROOT/devtools/setup.sh" --minimal
exec_tool bench_sim "$@"
