#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/bench.sh [--no-time] [--json FILE] [--plot FILE] [--list] [CELL]...
# Prints what a packet costs in net_verbs and in net_mlx5, side by side, for the named cells
# (default: all). Sets up whatever is missing. doc/performance.md explains the figures.
#   --no-time     count instructions only
#   --json FILE   also write every figure to FILE
#   --plot FILE   draw the instruction counts into FILE, as SVG
#   --list        print the names of the cells

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
"$ROOT/devtools/setup.sh"
exec_tool bench "$@"
