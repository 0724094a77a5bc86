# SPDX-License-Identifier: BSD-3-Clause
"""Unpacks Debian's Open vSwitch into the build folder. Installing it would start its services."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from . import Failure
from .build import BUILD

PACKAGES = ("openvswitch-common", "openvswitch-switch", "openvswitch-switch-dpdk")
SWITCH = "usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk"


def unpacked() -> Path:
    """The folder that stands for / in the packages' paths."""
    root = BUILD / "openvswitch"
    if root.is_dir():
        return root
    if (Path("/") / SWITCH).is_file():
        return Path("/")
    if shutil.which("apt-get") is None:
        raise Failure(f"this system has no apt; install Open vSwitch with DPDK as /{SWITCH}")
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        download = subprocess.run(["apt-get", "-oAcquire::Retries=3", "download", *PACKAGES],
                                  cwd=scratch, capture_output=True, text=True, check=False)
        if download.returncode != 0:
            raise Failure(f"apt cannot download Open vSwitch ({download.stderr.strip()}); "
                          "run apt-get update as root")
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{scratch}/root"], check=True)
        try:
            Path(scratch, "root").rename(root)
        except OSError:
            if not root.is_dir():  # or another run was quicker
                raise
    return root
