# SPDX-License-Identifier: BSD-3-Clause
"""Counts instructions, cache lines and the device's work, under callgrind."""

import re
import tempfile
from pathlib import Path
from typing import Any, Sequence

from .bench_cells import DRIVERS, MEGABYTES, Cell, Cost, run
from .bench_run import CALLGRIND_BY_DIRECTION, instructions_by_direction
from .testpmd import eal_options

PARTS = {"rx": ("rx",), "tx": ("tx",), "both": ("rx", "tx")}
# Fixed, so that the count is the same on any CPU. The last level holds all that a lap touches.
CACHE = ("--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=2097152,16,64")


def last_level_misses(profile: str) -> int:
    """Of data, read or written."""
    fields = dict(re.findall(r"^(events|totals): (.*)", profile, re.M))
    totals: dict[str, int] = dict(zip(fields["events"].split(),
                                      map(int, fields["totals"].split())))
    return totals.get("DLmr", 0) + totals.get("DLmw", 0)


def cost_of(cell: Cell, driver: str, record: Any, profiles: dict[str, str]) -> Cost:
    counts = instructions_by_direction(profiles[f"{cell.name} {driver}"])
    cache_lines = None
    if cell.timed:
        cache_lines = (last_level_misses(profiles[f"{cell.name} {driver} lines"])
                       / record["simulated_packets"])
    return Cost(
        rx_mode=record[driver]["rx_mode"],
        tx_mode=record[driver]["tx_mode"],
        device={name: total / record["packets"]
                for name, total in record[driver]["device"].items()},
        instructions={part: total / record["packets"] for part, directions in PARTS.items()
                      if (total := sum(counts[direction] for direction in directions))},
        cache_lines=cache_lines)


def add_counts(cells: Sequence[Cell]) -> None:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        records = run(cells, Path(scratch), (*CALLGRIND_BY_DIRECTION, *CACHE),
                      eal_options(MEGABYTES))
        profiles = {match[1]: text for path in Path(scratch).glob("profile.*")
                    if (match := re.search(r"Client Request: (.*)", text := path.read_text()))}
    for cell, record in zip(cells, records):
        if not cell.lack:
            cell.costs = {driver: cost_of(cell, driver, record, profiles) for driver in DRIVERS}
