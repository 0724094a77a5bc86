# SPDX-License-Identifier: BSD-3-Clause
"""Runs verbs-bench on its cells, and holds what is found for each."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from .bench_run import simulate
from .build import VERBS_BENCH

OURS, PEER = DRIVERS = "net_verbs", "net_mlx5"
# As app/verbs-bench/port.c expects them.
NICS = ("--nic", "mlx5_0,pci=0000:7f:00.0", "--nic", "mlx5_1,pci=0000:7f:01.0")
# verbs-bench probes a device itself, for each cell. Allowing one that is absent keeps the EAL
# from probing any.
NO_DEVICES = ("-a", "0000:00:00.0")
# For the mbufs of 80 queues on each driver. On small pages an mbuf takes a whole page.
MEGABYTES = 1024


@dataclass
class Cost:
    """What is counted of one driver in one cell, per packet. It repeats exactly."""

    rx_mode: str
    tx_mode: str
    device: dict[str, float]  # by the simulator's counter
    instructions: dict[str, float]  # by "rx", "tx" and "both"
    cache_lines: float | None


@dataclass
class Time:
    """TSC ticks per packet, and for each run net_mlx5's time over ours."""

    ticks: dict[str, float]  # by driver, and "floor" where the application has work
    ratios: list[float]


@dataclass
class Cell:
    name: str
    timed: bool
    lack: str | None = None  # why it could not be run
    costs: dict[str, Cost] = field(default_factory=dict)
    time: Time | None = None

    def instruction_ratio(self, part: str) -> float:
        return self.costs[PEER].instructions[part] / self.costs[OURS].instructions[part]


def all_cells() -> dict[str, Cell]:
    rows = [line.split() for line in
            subprocess.check_output([VERBS_BENCH, "--list"], text=True).splitlines()]
    return {name: Cell(name, "timed" in marks) for name, *marks in rows}


def run(cells: Sequence[Cell], folder: Path, wrapper: Sequence[str], eal: Sequence[str]) -> Any:
    """Returns verbs-bench's record of each cell."""
    simulate(VERBS_BENCH.name, [*NICS, "--", *wrapper, VERBS_BENCH, *eal, *NO_DEVICES, "--",
                                "cells", *(cell.name for cell in cells)], folder)
    records = [json.loads(line) for line in (folder / "cells").read_text().splitlines()]
    for cell, record in zip(cells, records):
        cell.lack = record.get("lack")
    return records
