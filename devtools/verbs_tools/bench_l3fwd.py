# SPDX-License-Identifier: BSD-3-Clause
"""Counts the instructions per packet of the whole of an unmodified l3fwd, on either driver."""

import os
import re
import tempfile
from pathlib import Path

from . import Failure, examples
from .bench_run import CALLGRIND, simulate
from .build import VERBS_BENCH
from .testpmd import PATIENCE_S, environment

ADDRESS = "0000:7f:00.0"
DEVICES = {"net_verbs": ["--no-pci", "--vdev", "net_verbs0,dev=mlx5_0"],
           "net_mlx5": ["-a", f"{ADDRESS},dv_flow_en=0"]}
FEEDER = VERBS_BENCH.with_name("l3fwd-feeder.so")


def instructions(driver: str) -> float:
    """One core routes by LPM, and sends each packet back out of the one port."""
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        variables = environment(Path(scratch))
        variables["LD_PRELOAD"] += f":{FEEDER.name}"
        variables["LD_LIBRARY_PATH"] += f":{FEEDER.parent}"
        # Set below verbs-sim, whose own library the feeder needs.
        preload = variables.pop("LD_PRELOAD")
        output = simulate(
            f"l3fwd on {driver}",
            ["--nic", f"mlx5_0,pci={ADDRESS}", "--",
             "sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', preload,
             *CALLGRIND, "--separate-threads=yes", examples.built("l3fwd"),
             "--no-huge", "--no-shconf", "--no-telemetry", "-m", "512",
             "--lcores", f"0@{min(os.sched_getaffinity(0))}", *DEVICES[driver],
             "--", "-p", "1", "-P", "--no-numa", "--config=(0,0,0)"],
            Path(scratch), variables, timeout=5 * PATIENCE_S)
        packets = re.search(r"packets counted: (\d+)", output)
        if packets is None:
            raise Failure(f"l3fwd on {driver} ended before the count did:\n{output[-1000:]}")
        profile = (Path(scratch) / "profile.1-01").read_text()
    return int(re.findall(r"^totals: (\d+)", profile, re.M)[0]) / int(packets[1])
