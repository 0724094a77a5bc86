# SPDX-License-Identifier: BSD-3-Clause
"""Counts the instructions per packet of each combination of rings and link."""

import re
import tempfile
from pathlib import Path

from .bench import print_table
from .bench_run import CALLGRIND_BY_DIRECTION, instructions_by_direction, simulate
from .build import VERBS_BENCH
from .testpmd import eal_options

PROGRAM = VERBS_BENCH.with_name("verbs-bench-combinations")
NICS = ("--nic", "mlx5_0", "--nic", "mlx5_1", "--cable", "mlx5_0:mlx5_1")

Costs = dict[str, dict[str, float]]  # by row, then by "rx", "tx" and "both"


def measure() -> Costs:
    costs = {}
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        simulate(PROGRAM.name,
                 [*NICS, "--", *CALLGRIND_BY_DIRECTION, PROGRAM, *eal_options(), "--no-pci"],
                 Path(scratch))
        for path in sorted(Path(scratch).glob("profile.*"), key=lambda one: int(one.suffix[1:])):
            profile = path.read_text()
            if title := re.search(r"Client Request: (\d+) packets of (.*)", profile):
                row = {direction: total / int(title[1])
                       for direction, total in instructions_by_direction(profile).items()}
                costs[title[2]] = row | {"both": sum(row.values())}
    return costs


def over_bare_loop(costs: Costs, row: str) -> float:
    return costs[row]["both"] / costs[f"bare {row.split()[1]}"]["both"]


def main(_arguments: list[str]) -> None:
    costs = measure()
    print_table("Instructions per packet (callgrind), by rings and link",
                ["rings, link", "Rx", "Tx", "Rx+Tx", "over a bare loop"],
                [[row, *(f"{figure:.1f}" for figure in figures.values()),
                  f"{over_bare_loop(costs, row):.2f}"] for row, figures in costs.items()])
