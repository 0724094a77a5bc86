# SPDX-License-Identifier: BSD-3-Clause
"""Runs another program for a tool, and turns its failure into that tool's."""

import subprocess
from pathlib import Path

from . import Failure


def output_of(*command: str | Path, task: str, cwd: Path | None = None) -> str:
    """`task` is for the message, as in "making the guest"."""
    try:
        result = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True,
                                text=True, errors="replace", check=False)
    except FileNotFoundError as error:
        raise Failure(f"{command[0]} is missing; run devtools/setup.sh") from error
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed while {task}:\n{result.stdout}{result.stderr}")
    return result.stdout
