# SPDX-License-Identifier: BSD-3-Clause
"""What testpmd finds in the mbufs of captured traffic, against scapy's reading of the frames."""

import re

import pytest
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrFragment, _IPv6ExtHdr
from scapy.layers.l2 import ARP, LLC, Dot1AD, Dot1Q, Dot3, Ether
from scapy.layers.sctp import SCTP
from scapy.layers.vxlan import VXLAN
from scapy.utils import checksum

from e2e_helpers import padded, public_frames
from verbs_tools import captures

ADDRESSES = {"src": "02:00:00:00:00:01", "dst": "02:00:00:00:00:02"}


def generated_frames():
    link = Ether(**ADDRESSES)
    links = [link, link / Dot1Q(vlan=5, prio=3), link / Dot1AD(vlan=7) / Dot1Q(vlan=8),
             link / Dot1Q(vlan=7) / Dot1Q(vlan=8), link / MPLS(label=16)]
    ipv4, ipv6 = {"src": "192.0.2.1", "dst": "192.0.2.2"}, {"src": "fd00::1", "dst": "fd00::2"}
    networks = [IP(**ipv4), IP(**ipv4, chksum=1), IP(**ipv4, options=[IPOption_NOP()] * 4),
                IPv6(**ipv6), IPv6(**ipv6) / IPv6ExtHdrDestOpt(),
                IPv6(**ipv6) / IPv6ExtHdrFragment(m=1)]
    transports = [TCP(), TCP(chksum=1), UDP(sport=7, dport=9), UDP(sport=7, dport=9, chksum=1),
                  SCTP(), ICMP()]
    packets = [link / network / transport / b"odd"
               for link in links for network in networks for transport in transports]
    packets += [link / ARP(hwsrc=ADDRESSES["src"], psrc="192.0.2.1"), Dot3(**ADDRESSES) / LLC(),
                link / IP(**ipv4) / UDP(sport=7, dport=9, chksum=0),
                link / IP(**ipv4) / UDP() / VXLAN() / link / IP(**ipv4) / TCP(),
                *fragment(link / IP(**ipv4) / UDP() / bytes(3000))]
    # Twice each, so that every kind also comes in a compressed session.
    return [bytes(packet) for packet in packets for _ in range(2)]


def l4_verdict(ip, transport, segment):
    if isinstance(transport, UDP) and transport.chksum == 0:
        return "NONE"
    addresses = ip.original[12:20] if isinstance(ip, IP) else ip.original[8:40]
    protocol = 6 if isinstance(transport, TCP) else 17
    pseudo = addresses + bytes([0, protocol]) + len(segment).to_bytes(2, "big")
    return "GOOD" if checksum(pseudo + segment) == 0 else "BAD"


def read_by_scapy(frame, skipped):
    """The outer L3 and L4 types, and the verdicts on their checksums; None where there is none."""
    layer = Ether(frame).payload
    while isinstance(layer, skipped):
        layer = layer.payload
    if not isinstance(layer, (IP, IPv6)):
        return None, None, None, None
    ip, layer = layer, layer.payload
    if isinstance(ip, IP):
        l3, end, fragmented = "IPV4", ip.len, ip.flags.MF or ip.frag
        ip_verdict = "GOOD" if checksum(ip.original[:ip.ihl * 4]) == 0 else "BAD"
    else:
        l3, end, fragmented, ip_verdict = "IPV6", 40 + ip.plen, False, None
    while isinstance(layer, _IPv6ExtHdr):
        fragmented, layer = fragmented or isinstance(layer, IPv6ExtHdrFragment), layer.payload
    if fragmented or not isinstance(layer, (TCP, UDP)):
        return l3, "FRAG" if fragmented else "NONFRAG", ip_verdict, None
    start = end - len(layer.original)
    return l3, layer.name, ip_verdict, l4_verdict(ip, layer, ip.original[start:end])


def read_by_driver(dump):
    def first(pattern):
        return next(iter(re.findall(pattern, dump)), None)

    types = first(r"hw ptype: (.*?) - ")
    return (next(iter(re.findall(r"\bL3_(IPV\d)_EXT_UNKNOWN", types)), None),
            next(iter(re.findall(r"\bL4_(\w+)", types)), None),
            first(r"F_RX_IP_CKSUM_(GOOD|BAD)"), first(r"F_RX_L4_CKSUM_(GOOD|BAD)"))


# Only with firmware's flex parser profile 1 does a card look behind MPLS labels.
@pytest.mark.parametrize("arguments, flex, skipped", [
    ("compress=1", 0, Dot1Q), ("vector=0,compress=0", 0, Dot1Q), ("compress=1", 1, (Dot1Q, MPLS)),
], ids=["compressed", "scalar", "mpls"])
def test_types_and_checksum_flags_agree_with_scapy(start_testpmd, tmp_path, arguments, flex,
                                                   skipped):
    frames = padded(generated_frames() + public_frames())
    testpmd = start_testpmd(nics=[f"mlx5_0,flex={flex}"], ports=[f"dev=mlx5_0,{arguments}"],
                            options=["--enable-rx-cksum", "--forward-mode=rxonly"])
    testpmd.command("set verbose 1")
    testpmd.command("start")
    dumps = []
    # In small parts, as testpmd stops receiving while nobody reads what it prints.
    for first in range(0, len(frames), 48):
        part = frames[first:first + 48]
        captures.write(tmp_path / "in", part)
        testpmd.control("replay", "mlx5_0", "in")
        dumps += [testpmd.read_until("RTE_MBUF_F_RX_OUTER_L4") for _frame in part]
    testpmd.quit()

    verdicts = set()
    for frame, dump in zip(frames, dumps):
        ours, truth = read_by_driver(dump), read_by_scapy(frame, skipped)
        if frame[12:14] == b"\x88\x47":  # only software says BAD, and it stops at the labels
            truth = tuple(None if word == "BAD" else word for word in truth)
        if truth[3] == "NONE":  # a datagram without a checksum cannot be bad
            assert ours[:3] == truth[:3] and ours[3] != "BAD", frame.hex()
        else:
            assert ours == truth, frame.hex()
        verdicts.add(ours[2:])
    assert {("GOOD", "GOOD"), ("GOOD", "BAD"), ("BAD", "GOOD"), (None, "BAD")} <= verdicts
