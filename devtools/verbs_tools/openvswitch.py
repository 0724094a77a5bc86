# SPDX-License-Identifier: BSD-3-Clause
"""Unpacks Debian's Open vSwitch into the build folder. Installing it would start its services."""

import shutil
import subprocess
from pathlib import Path

from . import Failure, debs
from .build import BUILD

PACKAGES = ("openvswitch-common", "openvswitch-switch", "openvswitch-switch-dpdk")
SWITCH = "usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk"


def _download(folder: Path) -> list[Path]:
    result = subprocess.run(["apt-get", "-oAcquire::Retries=3", "download", *PACKAGES],
                            cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failure(f"apt cannot download Open vSwitch ({result.stderr.strip()}); "
                      "run apt-get update as root")
    return sorted(folder.glob("*.deb"))


def unpacked() -> Path:
    """The folder that stands for / in the packages' paths."""
    root = BUILD / "openvswitch"
    if root.is_dir():
        return root
    if (Path("/") / SWITCH).is_file():
        return Path("/")
    if shutil.which("apt-get") is None:
        raise Failure(f"this system has no apt; install Open vSwitch with DPDK as /{SWITCH}")
    debs.unpack(root, _download)
    return root
