# SPDX-License-Identifier: BSD-3-Clause
"""Unpacks Debian's Suricata into the build folder. Installing it would start its service."""

import platform
import shutil
import subprocess
from pathlib import Path

from . import Failure, debs
from .build import BUILD

PROGRAM = "usr/bin/suricata"
SYSTEM_SOURCES = Path("/etc/apt/sources.list")
# Debian 12's own Suricata is too old to have DPDK.
BACKPORTS = {"bookworm": "bookworm-backports"}


def _apt(*arguments: str) -> str:
    result = subprocess.run(["apt-get", *arguments], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failure(f"apt cannot download Suricata ({result.stderr.strip()}); "
                      "check that it reaches Debian's archive")
    return result.stdout


def _mirrors(release: str) -> list[str]:
    """Where the system gets a release's packages from."""
    return _apt("indextargets", "--no-release-info", "--format=$(REPO_URI)",
                f"Release: {release}").split()


def _download(folder: Path) -> list[Path]:
    """Suricata, and those packages that it needs and the system lacks."""
    sources = SYSTEM_SOURCES.read_text() if SYSTEM_SOURCES.is_file() else ""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    backports = BACKPORTS.get(release)
    if backports and not _mirrors(backports):
        mirrors = _mirrors(release)
        if not mirrors:
            raise Failure(f"apt has no source for {release}; add Debian's archive to its sources")
        sources += f"\ndeb {mirrors[0]} {backports} main\n"
    (folder / "sources.list").write_text(sources)
    settings = debs.private_apt(folder, f'Dir::Etc::SourceList "{folder}/sources.list";\n')
    _apt(settings, "update")
    target = [f"--target-release={backports}"] if backports else []
    _apt(settings, "install", "--download-only", "--reinstall", "--yes", *target, "suricata")
    return sorted((folder / debs.ARCHIVES).glob("*.deb"))


def unpacked() -> Path:
    """The folder that stands for / in the packages' paths."""
    root = BUILD / "suricata"
    if root.is_dir():
        return root
    if shutil.which("apt-get") is None:
        if (Path("/") / PROGRAM).is_file():
            return Path("/")
        raise Failure(f"this system has no apt; install Suricata with DPDK as /{PROGRAM}")
    debs.unpack(root, _download)
    return root


def library_folders(root: Path) -> list[Path]:
    """Where the libraries are that were unpacked with it."""
    return sorted([*root.glob("lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu")])
