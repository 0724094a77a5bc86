# SPDX-License-Identifier: BSD-3-Clause
"""What the benchmarks share: a run on the simulator, and callgrind's count of it."""

import re
import subprocess
from pathlib import Path
from typing import Sequence

from . import Failure
from .build import VERBS_SIM
from .testpmd import environment

# It counts only where the program asks, and writes to the working folder.
CALLGRIND = ("valgrind", "--quiet", "--tool=callgrind", "--callgrind-out-file=profile",
             "--instr-atstart=no", "--collect-atstart=no")
# The same, for instructions_by_direction().
CALLGRIND_BY_DIRECTION = (*CALLGRIND, "--toggle-collect=measured_*", "--compress-strings=no",
                          "--compress-pos=no")


def simulate(name: str, arguments: Sequence[str | Path], folder: Path,
             variables: dict[str, str] | None = None, timeout: float | None = None) -> str:
    """Run verbs-sim, by default with the driver preloaded, and return all that was printed."""
    result = subprocess.run([VERBS_SIM, *arguments], cwd=folder,
                            env=variables or environment(folder), timeout=timeout, text=True,
                            errors="replace", check=False, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    if result.returncode != 0:
        last_lines = "\n".join(result.stdout.splitlines()[-15:])
        raise Failure(f"{name} ended with status {result.returncode}:\n{last_lines}")
    return result.stdout


def instructions_by_direction(profile: str) -> dict[str, int]:
    """Sum the cost lines of the measured_ functions, which include those of their calls."""
    totals = {"rx": 0, "tx": 0}
    direction = None
    for line in profile.splitlines():
        if line.startswith("fn="):
            direction = match[1] if (match := re.match(r"fn=measured_(rx|tx)", line)) else None
        elif direction and (match := re.match(r"\d+ (\d+)", line)):
            totals[direction] += int(match[1])
    collected = re.search(r"^totals: (\d+)", profile, re.M)
    if not totals["rx"] or not collected or int(collected[1]) != sum(totals.values()):
        raise Failure("callgrind's profile does not add up to the calls of the measured functions")
    return totals
