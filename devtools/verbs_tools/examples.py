# SPDX-License-Identifier: BSD-3-Clause
"""Builds DPDK's example programs, unmodified, from Debian's dpdk-doc."""

import fcntl
import shutil
import subprocess
from pathlib import Path

from . import Failure
from .build import BUILD

SOURCES = Path("/usr/share/dpdk/examples")


def _made(name: str, target: str) -> Path:
    """A file in an example's folder. Its own Makefile builds it once for each DPDK version."""
    if not (SOURCES / name / "Makefile").is_file():
        raise Failure(f"{SOURCES / name} is missing; install dpdk-doc, or run devtools/setup.sh")
    version = subprocess.check_output(["pkg-config", "--modversion", "libdpdk"], text=True).strip()
    folder = BUILD / f"dpdk-examples-{version}"
    program = folder / name / target
    if program.exists():  # the Makefile makes this link last
        return program
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for part in name, "common":
            shutil.copytree(SOURCES / part, folder / part, dirs_exist_ok=True)
        result = subprocess.run(["make", "-C", folder / name], capture_output=True, text=True,
                                errors="replace", check=False)
    if result.returncode != 0:
        raise Failure(f"{name} does not build:\n{result.stderr}")
    return program


def built(name: str) -> Path:
    """The program, such as "l3fwd"."""
    return _made(name, f"build/{name}")


def built_ethtool() -> tuple[Path, Path]:
    """This example has two parts: the program, and a library that it needs."""
    program = _made("ethtool", "ethtool-app/build/ethtool")
    return program, program.parents[2] / "lib/build/librte_ethtool.so"
