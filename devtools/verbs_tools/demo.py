# SPDX-License-Identifier: BSD-3-Clause
"""testpmd forwards a capture from one simulated port to another, and the result is checked."""

import gzip
import hashlib
import os
import shutil
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from . import Failure, captures
from .testpmd import Setup, Testpmd

GENERATED_FRAMES = 10_000
MAX_MTU = 9978
MAX_FRAME = MAX_MTU + 14
VLAN_TAG = 4  # which the MTU does not count
VLAN_TYPES = (b"\x81\x00", b"\x88\xa8")
MBUF_SIZE = 10240  # the headroom and the longest frame
SENT = "sent.pcap"
SETUP = Setup(nics=["mlx5_0", f"mlx5_1,tx={SENT}"],
              options=[f"--max-pkt-len={MAX_FRAME + 4}", f"--mbuf-size={MBUF_SIZE}",
                       "--total-num-mbufs=8192", "--rxd=1024", "--txd=1024"])


@dataclass(frozen=True)
class Summary:
    frames: int
    digest: bytes  # of the frames as a wire carries them, in order


def summarize(frames: Iterable[bytes], name: str) -> Summary:
    count, digest = 0, hashlib.sha256()
    for count, frame in enumerate(map(captures.as_on_wire, frames), 1):
        limit = MAX_FRAME + VLAN_TAG if frame[12:14] in VLAN_TYPES else MAX_FRAME
        if len(frame) > limit:
            raise Failure(f"frame {count} of {name} has {len(frame)} bytes, and a port takes "
                          f"{limit}; capture with merging off "
                          "(ethtool -K eth0 gro off gso off tso off)")
        digest.update(len(frame).to_bytes(2, "big") + frame)
    return Summary(count, digest.digest())


def plain_file(source: Path, folder: Path) -> Path:
    """Return the capture as a file that can be read twice: pipes are kept, gzip is unpacked."""
    try:
        if not source.is_file():
            with source.open("rb") as stream, (folder / "piped").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            source = folder / "piped"
        with source.open("rb") as file:
            if file.read(2) != b"\x1f\x8b":
                return source.resolve()
        with gzip.open(source) as unpacked, (folder / "unpacked").open("wb") as copy:
            shutil.copyfileobj(unpacked, copy)
        return folder / "unpacked"
    except (OSError, EOFError, zlib.error) as error:
        raise Failure(f"cannot read {source}: {getattr(error, 'strerror', None) or error}; "
                      "give a pcap or pcapng file") from error


def check_output(output: Path, source: Path) -> None:
    """Refuse before the work what could only fail after it."""
    if os.path.exists(output) and os.path.exists(source) and output.samefile(source):
        raise Failure(f"{output} is the input too, and would be overwritten; name another file")
    if os.path.isdir(output):
        cause = "it is a folder"
    elif not os.path.isdir(output.parent):
        cause = f"there is no folder {output.parent}"
    elif not os.access(output if os.path.exists(output) else output.parent, os.W_OK):
        cause = "permission denied"
    else:
        return
    raise Failure(f"cannot write {output}: {cause}; name a file that you may write")


def save(sent: Path, output: Path) -> None:
    is_new = not os.path.lexists(output)
    try:
        with sent.open("rb") as source, output.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        if is_new and os.path.exists(output):
            output.unlink()
        raise Failure(f"cannot write {output}: {error.strerror}; name another file") from error


def forward(capture: Path, folder: Path) -> tuple[str, str]:
    """Replay the capture into port 0, leave what port 1 sent in SENT, return the burst modes."""
    with Testpmd(SETUP, folder) as testpmd:
        testpmd.start_lossless()
        modes = testpmd.burst_mode("rx", 0), testpmd.burst_mode("tx", 1)
        testpmd.control("replay", "mlx5_0", capture)
        testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")
        testpmd.quit()
    return modes


def main(arguments: list[str]) -> None:
    source, output = [*map(Path, arguments), None, None][:2]
    if source and output:
        check_output(output, source)
    with tempfile.TemporaryDirectory(prefix="demo-") as scratch:
        folder = Path(scratch).resolve()
        if source:
            name, capture = str(source), plain_file(source, folder)
        else:
            name, capture = "generated traffic", folder / "generated.pcap"
            captures.write(capture, captures.generate(GENERATED_FRAMES))
        offered = summarize(captures.read(capture, name), name)

        print("dpdk-testpmd forwards through net_verbs, from simulated mlx5_0 to mlx5_1",
              flush=True)
        rx_mode, tx_mode = forward(capture, folder)
        sent = summarize(captures.read(folder / SENT), "the output")
        print(f"Rx burst mode: {rx_mode}\nTx burst mode: {tx_mode}\n"
              f"Frames in:  {offered.frames}\nFrames out: {sent.frames}", flush=True)
        if sent != offered:
            lost = offered.frames - sent.frames
            raise Failure(f"{lost} frames were lost" if lost > 0 else
                          "the frames that left differ from those that came in")
        if output:
            save(folder / SENT, output)
        print("The same frames left, in the same order.")
