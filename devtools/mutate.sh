#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/mutate.sh [--seed N] [--count N] [--jobs N] [--list] [NAME]...
# Makes one small change at a time to a copy of the driver, and runs the driver's C tests on it.
# Prints each change that no test notices, and a tally. doc/testing.md explains them.
#   --seed N    which sample of the changes to try (default: 1)
#   --count N   how many to try, beside those that are discarded (default: 100)
#   --jobs N    how many to try at once (default: one for each core)
#   --list      only print the names of the changes
#   NAME        try this change instead of a sample, or all those of FILE:LINE or FILE

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
[[ " $* " == *' --list '* ]] || build_driver_suite
exec_tool mutate "$@"
