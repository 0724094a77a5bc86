# SPDX-License-Identifier: BSD-3-Clause
"""What several end-to-end tests need."""

import math
import os
import subprocess
from pathlib import Path

from scapy.utils import RawPcapReader

from verbs_tools.build import ROOT

TIMEOUT_S = 600
# Those of Ethernet. Tests add them to their own traffic where the folder exists.
PUBLIC_CAPTURES = [path for path in sorted((ROOT.parent / "shared/captures").glob("*.pcap*"))
                   if "linuxsll" not in path.name]
HAS_AVX2 = "avx2" in Path("/proc/cpuinfo").read_text().split()


def run(*command, env=None, **options):
    """Run a program to its end. `env` adds to the environment."""
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True,
                          errors="surrogateescape", timeout=TIMEOUT_S, check=False, **options)


def succeed(*command, **options):
    """Run a program that must succeed, and return its standard output."""
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def read_frames(path):
    """The frames of a capture, as scapy reads them: our own tools all use libpcap."""
    with open(path, "rb") as file:
        return [frame for frame, _metadata in RawPcapReader(file)]


def public_frames(largest=math.inf):
    return [frame for path in PUBLIC_CAPTURES for frame in read_frames(path)
            if len(frame) <= largest]


def padded(frames):
    return [bytes(frame).ljust(60, b"\0") for frame in frames]
