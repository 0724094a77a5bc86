#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Runs DPDK's own l3fwd between two ports, with the settings that suit net_verbs.

set -euo pipefail

if (($# < 4)) || [[ ! $4 =~ ^[0-9]+(,[0-9]+)*$ ]]; then
	echo "Usage: ${0##*/} L3FWD DEVICE0 DEVICE1 LCORE[,LCORE]... [EAL_OPTION]... [-- L3FWD_OPTION...]" >&2
	exit 2
fi
l3fwd=$1 devices=("$2" "$3")
IFS=, read -ra lcores <<<"$4"
shift 4
eal=()
while (($#)) && [[ $1 != -- ]]; do
	eal+=("$1")
	shift
done

# Each lcore polls its own queue of both ports, and RSS spreads the flows over the queues.
config=
for queue in "${!lcores[@]}"; do
	config+=",(0,$queue,${lcores[queue]}),(1,$queue,${lcores[queue]})"
done

# The driver's defaults are its fastest path: AVX2, compressed CQEs and multi-packet WQEs. They
# last as long as a frame fits one mbuf, so leave --max-pkt-len alone.
#   --no-pci        keeps net_mlx5 off the cards
#   --lookup=lpm    takes packet types from the card; em needs ptype=exact, which reads each frame
#   no --parse-ptype, which would read each frame too
#   1,024 descriptors, as in the benchmark; more absorb longer bursts, and take more cache
exec "$l3fwd" --no-pci "${eal[@]}" \
	--vdev "net_verbs0,dev=${devices[0]}" --vdev "net_verbs1,dev=${devices[1]}" -- \
	-p 0x3 --config "${config#,}" --lookup=lpm --rx-queue-size 1024 --tx-queue-size 1024 "${@:2}"
