# SPDX-License-Identifier: BSD-3-Clause
"""Measures what each flow rule costs, among ten thousand and among a million."""

import re
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from .bench import print_table
from .bench_run import simulate
from .build import VERBS_BENCH
from .testpmd import eal_options

PROGRAM = VERBS_BENCH.with_name("verbs-bench-rules")
KINDS = ("queue", "drop", "jump", "mark+rss", "count+queue", "rewrite+queue")
FEW = 10_000
MANY = 1_000_000
RUNS = 3


class Cost(NamedTuple):
    nanoseconds: float
    heap_bytes: float
    commands: float


def measure(kind: str, count: int, state: str) -> Cost:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        output = simulate(PROGRAM.name,
                          ["--", PROGRAM, *eal_options(), "--no-pci",
                           "--vdev", "net_verbs0,dev=mlx5_0", "--", kind, str(count), state],
                          Path(scratch))
    (figures,) = re.findall(r"^each: (.*)", output, re.MULTILINE)
    return Cost(*map(float, figures.split()))


def row(kind: str) -> list[str]:
    pairs = [(measure(kind, FEW, "running"), measure(kind, MANY, "running")) for _ in range(RUNS)]
    few, many = pairs[0]
    growth = statistics.median(many.nanoseconds / few.nanoseconds for few, many in pairs)
    own = [measure(kind, count, "stopped").heap_bytes for count in (FEW, MANY)]
    return [kind, f"{few.commands:.3f}, {many.commands:.3f}", f"{own[0]:.0f}, {own[1]:.0f}",
            f"{few.heap_bytes:.0f}, {many.heap_bytes:.0f}", f"{growth:.2f}"]


def main(_arguments: list[str]) -> None:
    print_table(f"Cost of each rule among {FEW:,} and among {MANY:,}",
                ["actions", "firmware commands", "bytes, stopped", "bytes, with the simulator's",
                 "time, many over few"],
                [row(kind) for kind in KINDS])
