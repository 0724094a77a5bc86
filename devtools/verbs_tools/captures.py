# SPDX-License-Identifier: BSD-3-Clause
"""Reads captures through libpcap, writes them as pcap, and makes up traffic."""

import ctypes
import os
import random
import struct
import zlib
from pathlib import Path
from typing import Iterable, Iterator

from . import Failure, convert

DLT_EN10MB = 1
PCAP_ERRBUF_SIZE = 256
PCAP_ERROR = -1
PCAP_ERROR_BREAK = -2  # the end of the file
PCAPNG_MAJOR_VERSION = 1  # a pcap file has version 2
LT_FCS_LENGTH_PRESENT = 0x04000000
SNAPSHOT_LENGTH = 262144
MIN_FRAME = 60  # without the FCS; a wire pads shorter frames with zeros
ETHERNET_HEADER = 14
FCS = 4
UDP_HEADERS = ETHERNET_HEADER + 20 + 8


class _Record(ctypes.Structure):
    """struct pcap_pkthdr"""

    _fields_ = [("time", ctypes.c_long * 2), ("caplen", ctypes.c_uint32), ("len", ctypes.c_uint32)]


def _libpcap() -> ctypes.CDLL:
    library = ctypes.CDLL("libpcap.so")
    library.pcap_open_offline.restype = ctypes.c_void_p
    library.pcap_geterr.restype = ctypes.c_char_p
    library.pcap_datalink_val_to_description_or_dlt.restype = ctypes.c_char_p
    return library


def _declared_fcs(extension: int) -> int | None:
    """The FCS's length in bytes, if a pcap header gives it. The field counts 16-bit words."""
    return (extension >> 28 & 0xF) * 2 if extension & LT_FCS_LENGTH_PRESENT else None


def _without_fcs(saved: bytes, length: int, declared: int | None, is_pcapng: bool) -> bytes:
    """libpcap skips what a pcapng file says of the FCS, so there a frame has to show its own."""
    length = max(length, len(saved))
    if declared is not None:
        return saved[:max(length - declared, 0)]
    if (is_pcapng and len(saved) == length >= ETHERNET_HEADER + FCS
            and zlib.crc32(saved[:-FCS]).to_bytes(FCS, "little") == saved[-FCS:]):
        return saved[:-FCS]
    return saved


def read(path: Path, name: str | None = None) -> Iterator[bytes]:
    """Yield the frames of an Ethernet capture, pcap or pcapng, without their FCS.

    Messages call the capture by the name, which is the path that the user gave.
    """
    name = name or str(path)
    pcap = _libpcap()
    error = ctypes.create_string_buffer(PCAP_ERRBUF_SIZE)
    handle = ctypes.c_void_p(pcap.pcap_open_offline(os.fsencode(path.absolute()), error))
    if not handle:
        raise Failure(f"cannot read {name} as a capture ({error.value.decode(errors='replace')}); "
                      "give a pcap or pcapng file")
    try:
        # It is only the first interface's, so it is judged once the whole file has been read.
        link = pcap.pcap_datalink(handle)
        declared = _declared_fcs(pcap.pcap_datalink_ext(handle))
        is_pcapng = pcap.pcap_major_version(handle) == PCAPNG_MAJOR_VERSION
        record, data = ctypes.POINTER(_Record)(), ctypes.c_void_p()
        results = ctypes.byref(record), ctypes.byref(data)
        count = 0
        while (status := pcap.pcap_next_ex(handle, *results)) == 1:
            count += 1
            if link == DLT_EN10MB:
                header = record.contents
                yield _without_fcs(ctypes.string_at(data, header.caplen), header.len, declared,
                                   is_pcapng)
        if status != PCAP_ERROR_BREAK:
            errors = [pcap.pcap_geterr(handle).decode(errors="replace")]
            # A later interface may have another link type, which takes another command.
            while (errors[-1].startswith(convert.OTHER_SNAP_LENGTH)
                   and pcap.pcap_next_ex(handle, *results) == PCAP_ERROR):
                errors.append(pcap.pcap_geterr(handle).decode(errors="replace"))
            raise Failure(convert.advice(name, errors, count))
        if link != DLT_EN10MB:
            kind = pcap.pcap_datalink_val_to_description_or_dlt(link).decode()
            raise Failure(f"{name} is not Ethernet but {kind}; capture on one Ethernet "
                          "interface (tcpdump -i eth0, not -i any)")
    finally:
        pcap.pcap_close(handle)


def write(path: Path, frames: Iterable[bytes]) -> None:
    """Write frames as pcap, a microsecond apart."""
    with path.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, SNAPSHOT_LENGTH, DLT_EN10MB))
        for index, frame in enumerate(frames):
            file.write(struct.pack("<4I", *divmod(index, 10**6), len(frame), len(frame)) + frame)


def as_on_wire(frame: bytes) -> bytes:
    return frame.ljust(MIN_FRAME, b"\0")


def _checksum(data: bytes) -> int:
    """RFC 1071: a sum with end-around carry is the remainder modulo 2^16 - 1."""
    return 0xFFFF - int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF


def udp_frame(source_port: int, payload: bytes) -> bytes:
    """An IPv4 datagram with good checksums, between addresses reserved for benchmarks."""
    addresses = bytes([198, 18, 0, 1, 198, 19, 0, 1])
    udp_length = 8 + len(payload)
    ip = struct.pack("!BxHIBB", 0x45, 20 + udp_length, 0, 64, 17)
    udp = struct.pack("!3H", source_port, 9, udp_length)
    udp_checksum = _checksum(addresses + struct.pack("!HH", 17, udp_length) + udp + payload)
    return (bytes.fromhex("020000000002 020000000001 0800")
            + ip + struct.pack("!H", _checksum(ip + addresses)) + addresses
            + udp + struct.pack("!H", udp_checksum) + payload)


def generate(count: int, lengths: tuple[int, ...] = (60,) * 7 + (590,) * 4 + (1514,),
             seed: int = 1) -> Iterator[bytes]:
    """Yield UDP frames of many flows with random payloads; by default, the simple IMIX."""
    chance = random.Random(seed)
    for _ in range(count):
        yield udp_frame(chance.randrange(1024, 65536),
                        chance.randbytes(chance.choice(lengths) - UDP_HEADERS))
