# SPDX-License-Identifier: BSD-3-Clause
"""Gets Debian packages and unpacks them into a folder, without installing them."""

import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterable

APT_SETTINGS = """
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Install-Recommends "false";
Dir {{ State {{ Lists "{folder}/lists"; extended_states "{folder}/states"; }};
       Cache "{folder}/cache"; }};
Acquire {{ Retries "3"; Languages "none"; }};
Debug::NoLocking "true";
"""
# Below that folder.
ARCHIVES = "cache/archives"


def private_apt(folder: Path, more_settings: str) -> str:
    """The option with which apt keeps its lists and downloads here, and spares the system's."""
    for part in "lists", ARCHIVES:
        (folder / part / "partial").mkdir(parents=True)
    (folder / "apt.conf").write_text(APT_SETTINGS.format(folder=folder) + more_settings)
    return f"--config-file={folder}/apt.conf"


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
