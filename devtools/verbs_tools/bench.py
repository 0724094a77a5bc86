# SPDX-License-Identifier: BSD-3-Clause
"""Runs verbs-bench under callgrind and against the clock, and reports the costs per packet."""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Iterator, Sequence

from . import Failure, bench_l3fwd, bench_plot, hugepages as pages
from .bench_run import CALLGRIND_BY_DIRECTION, instructions_by_direction, simulate
from .build import VERBS_BENCH
from .testpmd import eal_options

OURS, PEER = DRIVERS = "net_verbs", "net_mlx5"
PARTS = {"rx": ("rx",), "tx": ("tx",), "both": ("rx", "tx")}
# As app/verbs-bench/port.c expects them.
NICS = ("--nic", "mlx5_0,pci=0000:7f:00.0", "--nic", "mlx5_1,pci=0000:7f:01.0")
# verbs-bench probes a device itself, for each cell. Allowing one that is absent keeps the EAL
# from probing any.
NO_DEVICES = ("-a", "0000:00:00.0")
# For the mbufs of 80 queues on each driver. On small pages an mbuf takes a whole page.
MEGABYTES = 1024
L3FWD = "l3fwd"


@dataclass
class Cost:
    """One driver in one cell. Figures are per packet, and keyed by PARTS or by counter."""

    rx_mode: str
    tx_mode: str
    device: dict[str, float]
    instructions: dict[str, float]
    ticks: dict[str, float] = field(default_factory=dict)


@dataclass
class Cell:
    name: str
    headline: bool
    lack: str | None = None  # why it could not be run
    costs: dict[str, Cost] = field(default_factory=dict)
    # The quartiles of net_mlx5's time over ours, in pairs of blocks that ran back to back.
    time_ratios: dict[str, list[float]] = field(default_factory=dict)

    def instruction_ratio(self, part: str) -> float:
        return self.costs[PEER].instructions[part] / self.costs[OURS].instructions[part]


def cell_names(headline_only: bool = False) -> list[str]:
    rows = [line.split() for line in
            subprocess.check_output([VERBS_BENCH, "--list"], text=True).splitlines()]
    return [row[0] for row in rows if "headline" in row or not headline_only]


def run(names: Sequence[str], folder: Path, wrapper: Sequence[str], eal: Sequence[str]) -> Any:
    simulate(VERBS_BENCH.name,
             [*NICS, "--", *wrapper, VERBS_BENCH, *eal, *NO_DEVICES, "--", "cells", *names], folder)
    return [json.loads(line) for line in (folder / "cells").read_text().splitlines()]


def count_instructions(names: Sequence[str]) -> list[Cell]:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        rows = run(names, Path(scratch), CALLGRIND_BY_DIRECTION, eal_options(MEGABYTES))
        profiles = {match[1]: text for path in Path(scratch).glob("profile.*")
                    if (match := re.search(r"Client Request: (.*)", text := path.read_text()))}
    cells = [Cell(row["cell"], row["headline"], row.get("lack")) for row in rows]
    for cell, row in zip(cells, rows):
        for driver in () if cell.lack else DRIVERS:
            counts = instructions_by_direction(profiles[f"{cell.name} {driver}"])
            cell.costs[driver] = Cost(
                row[driver]["rx_mode"], row[driver]["tx_mode"],
                {name: total / row["packets"] for name, total in row[driver]["device"].items()},
                {part: total / row["packets"] for part, directions in PARTS.items()
                 if (total := sum(counts[direction] for direction in directions))})
    return cells


def hugepages_are_free() -> bool:
    memory = dict(re.findall(r"(\w+): +(\d+)", Path("/proc/meminfo").read_text()))
    return int(memory.get("HugePages_Free", 0)) * int(memory.get("Hugepagesize", 0)) \
        >= MEGABYTES * 1024


@contextlib.contextmanager
def hugepages_if_possible() -> Iterator[bool]:
    """Use free hugepages, or as root reserve some for the run."""
    with contextlib.ExitStack() as stack:
        if not hugepages_are_free() and os.geteuid() == 0:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
            with contextlib.suppress(Failure, OSError):
                stack.enter_context(pages.reserved(MEGABYTES // 2, folder / "pages"))
        yield hugepages_are_free()


def add_times(cells: Sequence[Cell], hugepages: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        rows = run([cell.name for cell in cells], Path(scratch), (),
                   eal_options(MEGABYTES, hugepages))
    for cell, row in zip(cells, rows):
        for part in cell.costs[OURS].instructions:
            ticks = {driver: [sum(block[driver][direction] for direction in PARTS[part])
                              for block in row["blocks"]] for driver in DRIVERS}
            for driver in DRIVERS:
                cell.costs[driver].ticks[part] = \
                    statistics.median(ticks[driver]) / row["block_packets"]
            cell.time_ratios[part] = statistics.quantiles(
                peer / max(ours, 1) for ours, peer in zip(ticks[OURS], ticks[PEER]))


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print(f"\n{title}")
    for name, *figures in (header, *rows):
        print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ", flush=True)


def pair(ours: dict[str, float], peer: dict[str, float], key: str, digits: int = 1) -> list[str]:
    return [f"{figures[key]:.{digits}f}" if key in figures else "-" for figures in (ours, peer)]


def instruction_row(cell: Cell) -> list[str]:
    ours, peer = (cell.costs[driver].instructions for driver in DRIVERS)
    row = [cell.name]
    for part in PARTS:
        row += pair(ours, peer, part)
        row.append(f"{cell.instruction_ratio(part):.2f}" if part in ours else "-")
    return row


def time_row(cell: Cell) -> list[str]:
    ours, peer = (cell.costs[driver].ticks for driver in DRIVERS)
    row = [cell.name]
    for part in ("rx", "tx"):
        row += pair(ours, peer, part)
    for part in PARTS:
        ratios = cell.time_ratios.get(part)
        row.append("{1:.2f} ({0:.2f}-{2:.2f})".format(*ratios) if ratios else "-")
    return row


def device_row(cell: Cell) -> list[str]:
    ours, peer = (cell.costs[driver].device for driver in DRIVERS)
    return [cell.name, *(" / ".join(pair(ours, peer, name, 3)) for name in ours)]


def report_counts(cells: Sequence[Cell]) -> None:
    print(f"Burst modes in cell {cells[0].name}:")
    for driver, cost in cells[0].costs.items():
        print(f"  {driver}: Rx {cost.rx_mode}; Tx {cost.tx_mode}")
    print_table("Instructions per packet (callgrind); a ratio is net_mlx5 over net_verbs",
                ["cell", *(word for part in ("Rx", "Tx", "Rx+Tx")
                           for word in (f"{part} {OURS}", PEER, "ratio"))],
                [instruction_row(cell) for cell in cells])
    print_table(f"The device's work per packet: {OURS} / {PEER}",
                ["cell", *cells[0].costs[OURS].device], [device_row(cell) for cell in cells])


def report_times(cells: Sequence[Cell], hugepages: bool) -> None:
    kind = "hugepages" if hugepages else "small pages"
    print_table(f"TSC ticks per packet, on {kind}; median ratio (quartiles)",
                ["cell", f"Rx {OURS}", PEER, f"Tx {OURS}", PEER, "Rx", "Tx", "Rx+Tx"],
                [time_row(cell) for cell in cells])


def measure_l3fwd() -> dict[str, float]:
    counts = {driver: bench_l3fwd.instructions(driver) for driver in DRIVERS}
    print_table("Instructions per packet of the whole of l3fwd", ["cell", *DRIVERS, "ratio"],
                [[L3FWD, *(f"{count:.1f}" for count in counts.values()),
                  f"{counts[PEER] / counts[OURS]:.2f}"]])
    return counts


def plot(cells: Sequence[Cell], l3fwd: dict[str, float]) -> str:
    rows = {cell.name: {driver: cost.instructions["both"] for driver, cost in cell.costs.items()}
            for cell in cells}
    return bench_plot.chart("Instructions per packet, Rx and Tx together (simulated NICs)",
                            rows | ({L3FWD: l3fwd} if l3fwd else {}))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="bench.sh")
    parser.add_argument("--no-time", action="store_true")
    parser.add_argument("--json", type=argparse.FileType("w"))
    parser.add_argument("--plot", type=argparse.FileType("w"))
    parser.add_argument("--list", action="store_true")
    parser.add_argument("cells", nargs="*")
    options = parser.parse_args(arguments)

    known = [*cell_names(), L3FWD]
    if options.list:
        print(*known, sep="\n")
        return
    for name in options.cells:
        if name not in known:
            raise Failure(f"no cell '{name}'; choose from: {' '.join(known)}")

    names = list(dict.fromkeys(options.cells)) or known
    print(f"Counting instructions in: {' '.join(names)}", file=sys.stderr)
    own_names = [name for name in names if name != L3FWD]
    cells = count_instructions(own_names) if own_names else []
    for cell in cells:
        if cell.lack:
            print(f"Not measured: {cell.name}, as {cell.lack}")
    hugepages = False
    if measured := [cell for cell in cells if not cell.lack]:
        report_counts(measured)
        if not options.no_time:
            with hugepages_if_possible() as hugepages:
                add_times(measured, hugepages)
            report_times(measured, hugepages)
    l3fwd = measure_l3fwd() if L3FWD in names else {}
    if options.plot:
        with options.plot as file:
            file.write(plot(measured, l3fwd))
    if options.json:
        with options.json as file:
            json.dump({"hugepages": hugepages, "cells": list(map(asdict, cells)), L3FWD: l3fwd},
                      file, indent=1)
