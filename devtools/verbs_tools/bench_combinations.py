# SPDX-License-Identifier: BSD-3-Clause
"""Counts the instructions per packet of each combination of rings and link."""

import re
import subprocess
import tempfile
from pathlib import Path

from . import Failure
from .bench import CALLGRIND, instructions_by_direction, print_table
from .build import VERBS_BENCH, VERBS_SIM
from .testpmd import eal_options, environment

PROGRAM = VERBS_BENCH.with_name("verbs-bench-combinations")
NICS = ("--nic", "mlx5_0", "--nic", "mlx5_1", "--cable", "mlx5_0:mlx5_1")

Costs = dict[str, dict[str, float]]  # by row, then by "rx", "tx" and "both"


def measure() -> Costs:
    costs = {}
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        result = subprocess.run(
            [VERBS_SIM, *NICS, "--", *CALLGRIND, PROGRAM, *eal_options(), "--no-pci"], cwd=scratch,
            env=environment(Path(scratch)), text=True, errors="replace", check=False,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode != 0:
            last_lines = "\n".join(result.stdout.splitlines()[-15:])
            raise Failure(f"{PROGRAM.name} ended with status {result.returncode}:\n{last_lines}")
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
