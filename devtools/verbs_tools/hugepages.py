# SPDX-License-Identifier: BSD-3-Clause
"""Reserves hugepages for one run, and gives them back."""

import contextlib
import fcntl
import os
from pathlib import Path
from typing import Iterator

from . import Failure

COUNT = Path("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages")


def _add(count: int) -> int:
    """Returns how many the kernel found. The lock keeps concurrent runs from losing an update."""
    with COUNT.open("r+", encoding="ascii") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        before = int(file.read())
        file.seek(0)
        file.write(str(before + count))
        file.flush()
        return int(COUNT.read_text()) - before


@contextlib.contextmanager
def reserved(count: int, folder: Path) -> Iterator[list[str]]:
    """Add 2 MiB pages. Yields a command prefix that mounts them on a new folder, privately."""
    if os.geteuid() != 0:
        raise Failure("reserving hugepages needs root")
    folder.mkdir()
    added = _add(count)
    try:
        if added != count:
            raise Failure(f"the kernel found only {added} of {count} hugepages; free some memory")
        yield ["unshare", "--mount", "sh", "-ec",
               'mount -t hugetlbfs -o pagesize=2M none "$0"; exec "$@"', str(folder)]
    finally:
        _add(-added)
