# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own benchmark of rte_flow, dpdk-test-flow-perf, inserts and deletes rules."""

import os
import re

import pytest

from e2e_helpers import succeed
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import environment, memory_options

pytestmark = pytest.mark.slow

# It wants one lcore more than those that insert rules.
CPUS = ",".join(map(str, os.sched_getaffinity(0)))
EAL = [*memory_options(128, hugepages=False), "--no-pci", f"--lcores=(0,1,2)@({CPUS})"]
RULES = 300
MIXES = {
    "queue": "--ingress --ether --ipv4 --udp --queue",
    "mark-count-rss": "--ingress --ether --vlan --ipv6 --tcp --mark --count --rss",
    "jump": "--ingress --ether --ipv4 --udp --gtp --set-tag --jump",
    "decap": "--ingress --ether --ipv4 --udp --vxlan --vxlan-decap --queue",
    "rewrite": "--ingress --ether --ipv4 --tcp --set-dst-mac --set-src-ipv4 --set-dst-tp --dec-ttl"
               " --queue --unique-data",
    "encap": "--egress --ether --ipv4 --set-dst-ipv4 --vxlan-encap",
    "two-cores": "--ingress --ether --ipv4 --icmpv4 --drop --cores=2",
}


@pytest.mark.parametrize("group", [0, 1])
@pytest.mark.parametrize("mix", MIXES)
def test_insertion_and_deletion(folder, mix, group):
    output = succeed(
        VERBS_SIM, "--strict-exit", "--", "dpdk-test-flow-perf", *EAL,
        "--vdev=net_verbs0,dev=mlx5_0", "--", "--rxq=4", "--txq=4", "--total-mbuf-count=4096",
        f"--rules-count={RULES}", f"--rules-batch={RULES // 2}", "--deletion-rate",
        f"--group={group}", *MIXES[mix].split(), env=environment(folder), cwd=folder)
    # Another group also takes a rule that jumps to it, which only the deletion counts.
    for verb, rules in ("creating", RULES), ("deleting", RULES + (group != 0)):
        counts = re.findall(rf"Core \d :: The time for {verb} (\d+) ", output)
        assert sum(map(int, counts)) == rules
