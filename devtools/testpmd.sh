#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/testpmd.sh [TESTPMD_OPTION]...
#        devtools/testpmd.sh [EAL_OPTION]... -- [TESTPMD_OPTION]...
# Opens the prompt of stock dpdk-testpmd on two simulated ports with a cable between them.
# Try "start tx_first", "show port stats all" and "quit". Sets up whatever is missing.

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
"$ROOT/devtools/setup.sh" --minimal
exec_tool testpmd "$@"
