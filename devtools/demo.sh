#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/demo.sh [IN [OUT]]
# Stock dpdk-testpmd forwards the Ethernet capture IN (pcap or pcapng; default: generated traffic)
# through net_verbs, from one simulated port to another. What left is written to OUT, as pcap.
# Fails unless the same frames left in the same order. A frame's FCS is not part of it.
# Sets up whatever is missing.

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

help_if_asked "$@"
(($# <= 2)) || die "expected at most two arguments, IN and OUT; see --help"
"$ROOT/devtools/setup.sh" --minimal
exec_tool demo "$@"
