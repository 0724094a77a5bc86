# SPDX-License-Identifier: BSD-3-Clause
"""Measures the simulator's own speed: testpmd keeps frames circling between two cabled NICs."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from . import Failure
from .testpmd import Setup, Testpmd

NICS = ("mlx5_0,pci=0000:7f:00.0", "mlx5_1,pci=0000:7f:00.1")
CABLES = ("mlx5_0:mlx5_1",)
# Fewer frames circle than a ring holds, so none is lost.
BURSTS_IN_FLIGHT = 8
OPTIONS = ("--rxd=1024", "--txd=1024")
SETUPS = {
    "net_mlx5": Setup(nics=NICS, cables=CABLES, ports=(), eal=(), options=OPTIONS),
    "net_verbs": Setup(nics=NICS, cables=CABLES, options=OPTIONS),
}


def received(testpmd: Testpmd) -> int:
    return sum(testpmd.counters(nic)["rx-delivered"] for nic in ("mlx5_0", "mlx5_1"))


def rate(testpmd: Testpmd, seconds: float) -> float:
    """Millions of frames a second. The clock also runs while the counters are read."""
    start = time.monotonic()
    before = received(testpmd)
    time.sleep(seconds)
    frames = received(testpmd) - before
    if frames == 0:
        raise Failure("no frames circle; run devtools/test.sh to find out why")
    return frames / (time.monotonic() - start) / 1e6


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="bench-sim.sh", add_help=False)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args(arguments)
    if not 0 < options.seconds <= 3600 or options.rounds < 1:
        parser.error("give up to 3600 seconds, and at least one round")
    for driver, setup in SETUPS.items():
        with tempfile.TemporaryDirectory(prefix="bench-sim-") as folder:
            with Testpmd(setup, Path(folder)) as testpmd:
                testpmd.command(f"start tx_first {BURSTS_IN_FLIGHT}")
                rates = [rate(testpmd, options.seconds) for _ in range(options.rounds)]
                testpmd.quit()
        print(f"{driver:9} {statistics.median(rates):5.2f} Mpps "
              f"(lowest {min(rates):.2f}, highest {max(rates):.2f})")
