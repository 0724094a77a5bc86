# SPDX-License-Identifier: BSD-3-Clause
"""Measures what a packet costs in net_verbs and in net_mlx5, and prints the tables."""

import argparse
import json
import statistics
import sys
from dataclasses import asdict
from typing import Sequence

from . import Failure, bench_l3fwd, bench_plot
from .bench_cells import DRIVERS, OURS, PEER, Cell, Time, all_cells
from .bench_count import PARTS, add_counts
from .bench_time import add_times, cpu_name, hugepages_if_possible

L3FWD = "l3fwd"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print(f"\n{title}")
    for name, *figures in (header, *rows):
        print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ", flush=True)


def figure(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def time_row(name: str, time: Time) -> list[str]:
    return [name, *(figure(time.ticks.get(key)) for key in (*DRIVERS, "floor")),
            figure(statistics.median(time.ratios), 2),
            f"{min(time.ratios):.2f} to {max(time.ratios):.2f}"]


def instruction_row(cell: Cell) -> list[str]:
    row = [cell.name]
    for part in PARTS:
        row += [figure(cell.costs[driver].instructions.get(part)) for driver in DRIVERS]
        row.append(f"{cell.instruction_ratio(part):.2f}"
                   if part in cell.costs[OURS].instructions else "-")
    return row


def traffic_row(cell: Cell) -> list[str]:
    costs = [cell.costs[driver] for driver in DRIVERS]
    return [cell.name, " / ".join(figure(cost.cache_lines, 2) for cost in costs),
            *(" / ".join(figure(cost.device[name], 3) for cost in costs)
              for name in costs[0].device)]


def report_times(cells: Sequence[Cell], runs: int, hugepages: bool) -> None:
    print(f"\nOn {cpu_name()}, with {'hugepages' if hugepages else 'small pages'}.")
    print_table(f"TSC ticks per packet; a ratio is {PEER} over {OURS}, the median of {runs} runs",
                ["cell", *DRIVERS, "floor", "ratio", "range"],
                [time_row(cell.name, cell.time) for cell in cells if cell.time])


def report_counts(cells: Sequence[Cell]) -> None:
    print(f"\nBurst modes in cell {cells[0].name}:")
    for driver, cost in cells[0].costs.items():
        print(f"  {driver}: Rx {cost.rx_mode}; Tx {cost.tx_mode}")
    print_table(f"Instructions per packet (callgrind); a ratio is {PEER} over {OURS}",
                ["cell", *(word for part in ("Rx", "Tx", "Rx+Tx")
                           for word in (f"{part} {OURS}", PEER, "ratio"))],
                [instruction_row(cell) for cell in cells])
    print_table(f"Cache lines, and the device's work, per packet: {OURS} / {PEER}",
                ["cell", "cache-lines", *cells[0].costs[OURS].device],
                [traffic_row(cell) for cell in cells])


def measure_l3fwd() -> dict[str, float]:
    counts = {driver: bench_l3fwd.instructions(driver) for driver in DRIVERS}
    print_table("Instructions per packet of the whole of l3fwd", ["cell", *DRIVERS, "ratio"],
                [[L3FWD, *(f"{count:.1f}" for count in counts.values()),
                  f"{counts[PEER] / counts[OURS]:.2f}"]])
    return counts


def plot(cells: Sequence[Cell]) -> str:
    """Times where there are any, and else instructions."""
    if rows := {cell.name: {driver: cell.time.ticks[driver] for driver in DRIVERS}
                for cell in cells if cell.time and cell.name != "jumbo"}:
        return bench_plot.chart("TSC ticks per packet (simulated NICs)", rows)
    return bench_plot.chart(
        "Instructions per packet, Rx and Tx together (simulated NICs)",
        {cell.name: {driver: cost.instructions["both"] for driver, cost in cell.costs.items()}
         for cell in cells if "both" in cell.costs[OURS].instructions})


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.sh")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--no-time", action="store_true")
    only.add_argument("--no-count", action="store_true")
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
    parser.add_argument("--json", type=argparse.FileType("w"))
    parser.add_argument("--plot", type=argparse.FileType("w"))
    parser.add_argument("--list", action="store_true")
    parser.add_argument("cells", nargs="*")
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> None:
    options = parse(arguments)
    known = all_cells()
    if options.list:
        print(*known, L3FWD, sep="\n")
        return
    names = list(dict.fromkeys(options.cells)) or [*known, L3FWD]
    for name in names:
        if name not in (*known, L3FWD):
            raise Failure(f"no cell '{name}'; choose from: {' '.join(known)} {L3FWD}")
    cells = [known[name] for name in names if name != L3FWD]
    print(f"Measuring: {' '.join(names)}", file=sys.stderr)

    hugepages = False
    if not options.no_time and (timed := [cell for cell in cells if cell.timed]):
        with hugepages_if_possible() as hugepages:
            add_times(timed, options.runs, hugepages)
        report_times(timed, options.runs, hugepages)
    if not options.no_count and cells:
        add_counts(cells)
    for cell in cells:
        if cell.lack:
            print(f"Not measured: {cell.name}, as {cell.lack}")
    if counted := [cell for cell in cells if cell.costs]:
        report_counts(counted)
    l3fwd = measure_l3fwd() if L3FWD in names and not options.no_count else {}

    if options.plot:
        with options.plot as file:
            file.write(plot([cell for cell in cells if cell.costs or cell.time]))
    if options.json:
        with options.json as file:
            json.dump({"hugepages": hugepages, "cells": list(map(asdict, cells)), L3FWD: l3fwd},
                      file, indent=1)
