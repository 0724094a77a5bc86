#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/coverage.sh [--jobs N]
# Prints how many of the driver's lines and branches its C tests run, for each of its folders, and
# writes a report that shows each of them. gcovr does the counting.
#   --jobs N   how many tests to run at once (default: one for each core)

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
build_driver_suite
exec_tool coverage "$@"
