# SPDX-License-Identifier: BSD-3-Clause
"""One capture as different tools save it, for the tests of all that reads captures."""

import gzip
import re
import struct
import subprocess
import zlib
from dataclasses import dataclass

from e2e_helpers import TIMEOUT_S, padded, read_frames
from verbs_tools.build import ROOT

NULL, ETHERNET, COOKED = 0, 1, 113
FOUR_BYTES_OF_FCS = 0x24000000
HEADER = bytes.fromhex("02000000000b02000000000a88b5")
FRAMES = [HEADER + bytes([index]) * (46 + index * 50) for index in range(30)]
LONGEST_TAGGED = (HEADER[:12] + bytes.fromhex("8100000588b5")).ljust(9996, b"x")
LINK_TYPES = "interfaces of different link types"
SNAP_LENGTHS = "interfaces with different snap lengths"
BYTE_ORDERS = "sections of different byte orders"
# What a shell would act on, if a message left it unquoted.
ODD_NAMES = ["a b 'c' \"d\" $(touch x);\\.pcapng", "-", "--é\udcff\n'\\n`touch x`"]


@dataclass
class Saved:
    content: bytes
    frames: list  # that it stands for, as a wire carries them
    obstacle: str = ""  # why libpcap cannot read it
    warning: str = ""


def with_fcs(frames):
    return [frame + struct.pack("<I", zlib.crc32(frame)) for frame in frames]


def classic(frames, link=ETHERNET, order="<", snap=65535):
    return struct.pack(order + "IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, snap, link) + b"".join(
        struct.pack(order + "4I", 0, 0, len(frame[:snap]), len(frame)) + frame[:snap]
        for frame in frames)


def section(interfaces, packets, order="<", fcs=False):
    """Of pcapng. An interface is a link type and a snap length, a packet an index and a frame."""
    def block(kind, layout, *fields, data=b""):
        body = struct.pack(order + layout, *fields) + data + bytes(-len(data) % 4)
        length = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + length + body + length

    options = struct.pack(order + "HHB3xI", 13, 1, 4, 0) if fcs else b""
    return (block(0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1)
            + b"".join(block(1, "HxxI", *interface, data=options) for interface in interfaces)
            + b"".join(block(6, "5I", index, 0, 0, len(frame), len(frame), data=frame)
                       for index, frame in packets))


def on(index, frames):
    return [(index, frame) for frame in frames]


def generated():
    one, other, loopback = (ETHERNET, 262144), (ETHERNET, 65535), (NULL, 262144)
    halves = on(0, FRAMES[:10]) + on(1, FRAMES[10:])
    flagged = ETHERNET | FOUR_BYTES_OF_FCS
    wrong_fcs = FRAMES[0] + bytes(4)
    return {
        "plain": Saved(classic(FRAMES), FRAMES),
        "two interfaces": Saved(section([one, one], halves), FRAMES),
        "snap lengths": Saved(section([one, other], halves), FRAMES, SNAP_LENGTHS),
        "snap lengths, gzipped":
            Saved(gzip.compress(section([one, other], halves)), FRAMES, SNAP_LENGTHS),
        "byte orders":
            Saved(section([one], on(0, FRAMES[:10])) + section([one], on(0, FRAMES[10:]), ">"),
                  FRAMES, BYTE_ORDERS),
        "link types": Saved(section([one, loopback], on(1, [bytes(70)]) + on(0, FRAMES)), FRAMES,
                            LINK_TYPES),
        "snap lengths, then link types":
            Saved(section([one, other, loopback], halves + on(2, [bytes(70)])), FRAMES, LINK_TYPES),
        "unused cooked": Saved(section([(COOKED, 262144), one], on(1, FRAMES)), FRAMES, LINK_TYPES),
        "cut short": Saved(classic(FRAMES)[:-5], FRAMES[:-1], "cut short or damaged"),
        "FCS in pcap": Saved(classic(with_fcs(FRAMES), flagged), FRAMES),
        "wrong FCS in big-endian pcap": Saved(classic([wrong_fcs], flagged, ">"), FRAMES[:1]),
        # The second frame lacks only half of its FCS.
        "snapped FCS": Saved(classic(with_fcs(FRAMES[:3]), flagged, snap=112),
                             [*FRAMES[:2], FRAMES[2][:112]], warning="warning: 1 frames of"),
        "undeclared FCS": Saved(classic(with_fcs(FRAMES)), with_fcs(FRAMES),
                                warning="an FCS that the file does not declare"),
        "FCS in pcapng": Saved(section([one], on(0, with_fcs(FRAMES)), fcs=True), FRAMES),
        "wrong FCS in pcapng":
            Saved(section([one], on(0, [*with_fcs(FRAMES), wrong_fcs]), fcs=True),
                  [*FRAMES, wrong_fcs], warning="1 have a wrong one or none"),
        "longest tagged": Saved(classic([LONGEST_TAGGED]), [LONGEST_TAGGED]),
        "longest tagged, with FCS":
            Saved(classic(with_fcs([LONGEST_TAGGED]), flagged), [LONGEST_TAGGED]),
    }


def public():
    """Tests add these to their own where the folder exists."""
    folder = ROOT.parent / "shared/captures/as-saved"
    obstacles = {"multi": SNAP_LENGTHS, "sections": BYTE_ORDERS, "mixed": LINK_TYPES,
                 "unused-sll": LINK_TYPES}
    saved = {}
    for path in sorted(folder.glob("*.pcap*")):
        frames = read_frames(path if path.stem == "max-tag" else folder / "plain.pcap")
        saved[path.name] = Saved(path.read_bytes(), padded(frames), obstacles.get(path.stem, ""))
    return saved


SAVED = generated() | public()


def follow_advice(result, obstacle, folder, **options):
    """Run the command that a refusal ends in. Return the name of the one file that it made."""
    (message,) = result.stderr.splitlines()
    assert result.returncode != 0 and obstacle in message
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    command = re.search(r"\(with [^)]*\): (?:pipe it into )?(.*)", message)[1]
    subprocess.run(["bash", "-c", command], cwd=folder, timeout=TIMEOUT_S, check=True, **options)
    assert all(path.read_bytes() == content for path, content in before.items())
    (made,) = [path for path in folder.iterdir() if path.is_file() and path not in before]
    return made.name


def assert_warned(result, saved):
    assert len(result.stderr.splitlines()) == bool(saved.warning) and saved.warning in result.stderr
