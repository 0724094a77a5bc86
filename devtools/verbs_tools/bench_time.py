# SPDX-License-Identifier: BSD-3-Clause
"""Times the whole loop, with the driver on one core and the device on another."""

import contextlib
import os
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any, Iterator, Sequence

from . import Failure, hugepages as pages
from .bench_cells import DRIVERS, MEGABYTES, OURS, PEER, Cell, Time, run
from .testpmd import memory_options


def cpu_name() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M))
    return "{} (family {}, model {})".format(
        *(fields.get(key, "unknown") for key in ("model name", "cpu family", "model")))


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


def pinned_lcores() -> list[str]:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Failure("timing needs two CPUs, one of them for the device; use --no-time")
    return ["--lcores", f"0@{cpus[0]},1@{cpus[1]}"]


def time_of(runs: Sequence[Any]) -> Time:
    """From one cell's record in each run. Blocks that ran back to back are compared."""
    ticks = {name: statistics.median(block[name] / record["block_packets"]
                                     for record in runs for block in record["blocks"])
             for name in (*DRIVERS, "floor")}
    return Time({name: value for name, value in ticks.items() if value},
                [statistics.median(block[PEER] / block[OURS] for block in record["blocks"])
                 for record in runs])


def add_times(cells: Sequence[Cell], runs: int, hugepages: bool) -> None:
    """Each run is a new process, since where its pages lie moves a ratio too."""
    eal = [*memory_options(MEGABYTES, hugepages), *pinned_lcores()]
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        records = [run(cells, Path(scratch), (), eal) for _ in range(runs)]
    for cell, its_records in zip(cells, zip(*records)):
        if not cell.lack:
            cell.time = time_of(its_records)
