# SPDX-License-Identifier: BSD-3-Clause
"""Frames made by scapy, and what a NIC should make of them."""

import ipaddress
import random

from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Ether
from scapy.layers.vxlan import VXLAN

PORT_MACS = ("02:56:53:00:00:01", "02:56:53:00:00:02")
SENDER = "02:00:00:00:00:aa"
STRANGER = "02:00:00:00:00:bb"
BROADCAST = "ff:ff:ff:ff:ff:ff"


# Every address is given, or scapy would ask the host's routes and neighbours.
def eth(dst=PORT_MACS[0], src=SENDER, **fields):
    return Ether(dst=dst, src=src, **fields)


def ip4(src="198.18.0.1", dst="198.19.0.1", **fields):
    return IP(src=src, dst=dst, **fields)


def ip6(src="2001:2::1", dst="2001:2:0:1::1", **fields):
    return IPv6(src=src, dst=dst, **fields)


def udp(sport=5000, dport=6000, **fields):
    return UDP(sport=sport, dport=dport, **fields)


def tcp(sport=5000, dport=6000, flags="A", **fields):
    return TCP(sport=sport, dport=dport, flags=flags, **fields)


def vxlan(outer=ip4, vni=7):
    return eth() / outer() / udp(dport=4789, chksum=0) / VXLAN(flags=8, vni=vni) / eth(STRANGER)


def gre(outer=ip4):
    return eth() / outer() / GRE()


def sized(headers, length=128):
    """Fill a packet to a length, with bytes in which a misplaced piece would show."""
    return headers / random.Random(length).randbytes(length - len(headers))


def flows(count, network=ip4, transport=udp, length=128):
    """Packets that differ in both addresses and both ports."""
    chance = random.Random(count)
    base = ipaddress.ip_address("198.18.0.0" if network is ip4 else "2001:2::")
    return [sized(eth() / network(*(str(base + chance.randrange(1 << 17)) for _ in range(2)))
                  / transport(*chance.sample(range(20000, 30000), 2)), length)
            for _ in range(count)]


def raw(packets):
    return [bytes(packet) for packet in packets]


def readdressed(packet, dst, src):
    return bytes(eth(dst, src))[:12] + bytes(packet)[12:]


def with_good_checksums(packet):
    """The frame with every checksum computed by scapy. A tunnel's UDP checksum stays 0."""
    packet = Ether(bytes(packet))
    for layer in packet.iterpayloads():
        if type(layer) in (IP, TCP, UDP, ICMP) and not isinstance(layer.payload, VXLAN):
            del layer.chksum
    return bytes(packet)


def toeplitz(key, packet, addresses=("src", "dst"), ports=("sport", "dport")):
    """The RSS hash over these fields of the packet's first IP header and what follows it."""
    network = next(layer for layer in packet.iterpayloads() if isinstance(layer, (IP, IPv6)))
    data = b"".join(ipaddress.ip_address(getattr(network, name)).packed for name in addresses)
    data += b"".join(getattr(network.payload, name).to_bytes(2, "big") for name in ports)
    key_bits, result = int.from_bytes(key, "big"), 0
    for position in range(len(data) * 8):
        if data[position // 8] & 0x80 >> position % 8:
            result ^= key_bits >> len(key) * 8 - 32 - position & 0xFFFFFFFF
    return result
