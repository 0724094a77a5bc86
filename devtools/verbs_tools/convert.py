# SPDX-License-Identifier: BSD-3-Clause
"""What to do about a capture that libpcap stops reading, valid though it may be.

app/verbs-sim/launcher/convert.c gives the same advice for `verbs-sim ctl replay`.
"""

import itertools
import os
import re
import shlex

# libpcap tells its errors apart only by their text (sf-pcapng.c).
OTHER_LINK_TYPE = "an interface has a type "
OTHER_SNAP_LENGTH = "an interface has a snapshot length "
OTHER_BYTE_ORDER = "the file has sections with different byte orders"
SECTION_HEADER_LENGTHS = range(28, 0x10000, 4)
# editcap cannot select frames by their link type.
KEEP_ETHERNET = ("import sys, scapy.utils as u; u.wrpcap(sys.argv[1], "
                 "[f for f, m in u.RawPcapNgReader(sys.argv[1]) if m.linktype == 1], linktype=1)")


def _quoted(path: str) -> str:
    """As one word for a shell, on one line, which no program takes for an option."""
    if path.startswith("-"):
        path = "./" + path
    if path.isprintable():
        return shlex.quote(path)
    return "$'" + "".join(chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\{byte:03o}"
                          for byte in os.fsencode(path)) + "'"


def _free_name() -> str:
    """editcap overwrites without asking."""
    names = itertools.chain(["converted.pcap"], map("converted-{}.pcap".format, itertools.count(2)))
    return next(name for name in names if not os.path.lexists(name))


def _is_swapped_section(error: str) -> bool:
    """libpcap reads a section header's length before its byte order, and so takes it for huge."""
    if huge := re.match(r"pcapng block size (\d+)", error):
        return int.from_bytes(int(huge[1]).to_bytes(4, "big"), "little") in SECTION_HEADER_LENGTHS
    return error == OTHER_BYTE_ORDER


def advice(path: str, errors: list[str], frames: int) -> str:
    """One line: why libpcap gave these errors after so many frames, and a converting command."""
    name, output = _quoted(path), _free_name()
    # What came through a pipe has to come again.
    source, pipe = (name, "") if os.path.isfile(path) else ("-", "pipe it into ")
    remedy = f"(with wireshark-common): {pipe}editcap -F pcap {source} {output}"
    if errors[-1].startswith(OTHER_LINK_TYPE):
        content = "interfaces of different link types"
        remedy = (f"(with wireshark-common and python3-scapy): {pipe}editcap {source} {output} && "
                  f"/usr/bin/python3 -c '{KEEP_ETHERNET}' {output}")
    elif errors[0].startswith(OTHER_SNAP_LENGTH):
        content = "interfaces with different snap lengths"
    elif _is_swapped_section(errors[0]):
        content = "sections of different byte orders"
    else:
        return (f"{name} is cut short or damaged after frame {frames} ({errors[0]}); copy it "
                f"again, or keep the whole frames {remedy}")
    return f"{name} has {content}, which libpcap cannot read; convert its Ethernet frames {remedy}"
