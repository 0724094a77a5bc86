# SPDX-License-Identifier: BSD-3-Clause
"""Unpacks Debian packages into a folder, without installing them."""

import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterable


def unpack(root: Path, download: Callable[[Path], Iterable[Path]]) -> None:
    """`download` gets a scratch folder, and returns the packages. `root` appears whole."""
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        for package in download(Path(scratch)):
            subprocess.run(["dpkg-deb", "--extract", package, f"{scratch}/root"], check=True)
        try:
            Path(scratch, "root").rename(root)
        except OSError:
            if not root.is_dir():  # or another run was quicker
                raise
