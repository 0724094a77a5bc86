# SPDX-License-Identifier: BSD-3-Clause
"""Counts the instructions and barriers of the arm64 bursts under QEMU, which tells no time."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from . import Failure, arm, build
from .bench import print_table
from .testpmd import eal_options

PROGRAM = arm.BUILD / "app/verbs-bench/verbs-bench-arm"
PLUGIN = build.BUILD / "app/verbs-bench/qemu-counter.so"
CELLS = ("plain", "sessions", "mixed", "burst-4", "burst-1", "empty-poll")
# In the order in which the program runs them.
NEON, PLAIN_C = BURSTS = "NEON", "plain C"
CQE_SIZES = 64, 128


@dataclass
class Cost:
    """One kind of burst in one cell. Figures are per packet, and keyed by "rx" and "tx"."""

    rx_mode: str
    tx_mode: str
    instructions: dict[str, float]
    barriers: dict[str, float]


def count(cells: Sequence[str], cqe_size: int) -> dict[str, dict[str, Cost]]:
    """The costs by cell, and then by kind of burst."""
    arm.make(PROGRAM)
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        # A comma would end the plugin's name, so the build folder's path stays out of it.
        Path(scratch, PLUGIN.name).symlink_to(PLUGIN)
        command = ["-plugin", f"./{PLUGIN.name}", "-d", "plugin", "-D", "counts", str(PROGRAM),
                   *eal_options(), "--no-pci", "--", "runs", *cells]
        result = subprocess.run(
            arm.simulated(["--nic", "mlx5_0"], command), cwd=scratch, check=False, text=True,
            env=os.environ | {"MLX5_CQE_SIZE": str(cqe_size), "RUNTIME_DIRECTORY": scratch},
            errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode != 0:
            raise Failure(f"{PROGRAM.name} ended with status {result.returncode}:\n{result.stdout}")
        runs, reports = ([json.loads(line) for line in Path(scratch, name).read_text().splitlines()]
                         for name in ("runs", "counts"))
    costs = []
    # Each run reports first on its warm-up.
    for run, report in zip(runs, reports[1::2], strict=True):
        figures = {what: {direction: total / run["packets"] for direction, total in totals.items()}
                   for what, totals in report.items()}
        costs.append(Cost(run["rx_mode"], run["tx_mode"], **figures))
    return {cell: dict(zip(BURSTS, costs[i * len(BURSTS):])) for i, cell in enumerate(cells)}


def row(cell: str, costs: dict[str, Cost]) -> list[str]:
    instructions = [costs[burst].instructions[direction]
                    for direction in ("rx", "tx") for burst in BURSTS]
    return [cell, *(f"{figure:.1f}" if figure else "-" for figure in instructions),
            *(f"{sum(costs[burst].barriers.values()):.2f}" for burst in BURSTS)]


def main(_arguments: list[str]) -> None:
    print(f"Building for arm64 in {arm.FOLDER}", file=sys.stderr)
    for size in CQE_SIZES:
        print_table(f"Instructions and barriers per packet on arm64 (QEMU), with {size}-byte CQEs",
                    ["cell", f"Rx {NEON}", PLAIN_C, f"Tx {NEON}", PLAIN_C, f"barriers {NEON}",
                     PLAIN_C],
                    [row(cell, costs) for cell, costs in count(CELLS, size).items()])
