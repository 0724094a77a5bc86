# SPDX-License-Identifier: BSD-3-Clause
"""What several end-to-end tests need."""

import json
import math
import os
import shutil
import struct
import subprocess
import sys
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


def pmd_info(library):
    """What dpdk-pmdinfo.py finds about net_verbs in a library."""
    drivers = json.loads(succeed(sys.executable, shutil.which("dpdk-pmdinfo.py"), library))
    (ours,) = [driver for driver in drivers if driver["name"] == "net_verbs"]
    return ours


def read_frames(path):
    """The frames of a capture, as scapy reads them: our own tools all use libpcap."""
    with open(path, "rb") as file:
        return [frame for frame, _metadata in RawPcapReader(file)]


def pcapng(frames, order="<", plain=True):
    """Unless plain, with nanosecond stamps and a name resolution block that a reader must skip."""
    def block(kind, layout, *fields, data=b""):
        body = struct.pack(order + layout, *fields) + data + bytes(-len(data) % 4)
        length = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + length + body + length

    interface = (block(1, "HHI", 1, 0, 0) if plain
                 else block(1, "HHIHHB3xI", 1, 0, 0, 9, 1, 9, 0) + block(4, "I", 0))
    return (block(0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1) + interface
            + b"".join(block(6, "5I", 0, 0, 1, len(frame), len(frame), data=frame)
                       for frame in frames))


def public_frames(largest=math.inf):
    return [frame for path in PUBLIC_CAPTURES for frame in read_frames(path)
            if len(frame) <= largest]


def padded(frames):
    return [bytes(frame).ljust(60, b"\0") for frame in frames]
