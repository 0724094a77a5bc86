#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/bench.sh [--no-time | --no-count] [--runs N] [--json FILE] [--plot FILE]
#                          [--list] [CELL]...
#        devtools/bench.sh --combinations | --arm | --rules
# Prints what a packet costs in net_verbs and in net_mlx5, side by side, for the named cells
# (default: all). Sets up whatever is missing. doc/performance.md explains the figures.
#   --no-time     only count instructions, cache lines and the device's work
#   --no-count    only time the whole loop
#   --runs N      time it in N processes (default: 5)
#   --json FILE   also write every figure to FILE
#   --plot FILE   draw the times, or with --no-time the instructions, into FILE as SVG
#   --list        print the names of the cells
#   --combinations   count instructions for each kind of rings and link instead
#   --arm         count those of the NEON and plain C bursts for arm64 instead, under QEMU
#   --rules       measure what a flow rule costs among ten thousand and among a million instead
# The variable PEER_ARGUMENTS adds device arguments to those of net_mlx5's port.

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
"$ROOT/devtools/setup.sh"
[[ $* != --combinations ]] || exec_tool bench_combinations
[[ $* != --arm ]] || exec_tool bench_arm
[[ $* != --rules ]] || exec_tool bench_rules
exec_tool bench "$@"
