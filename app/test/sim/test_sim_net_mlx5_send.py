# SPDX-License-Identifier: BSD-3-Clause
"""What net_mlx5 asks of the simulator in its WQEs comes out as scapy would have built it."""

import random

import pytest
from scapy.layers.inet import GRE, IP, TCP, UDP
from scapy.layers.l2 import Dot1Q
from scapy.layers.vxlan import VXLAN

from e2e_helpers import padded
from mlx5_session import ETHER, IPV4, IPV6, Forwarder

pytestmark = pytest.mark.slow

MSS = 400
PAYLOAD = random.Random(4).randbytes(3 * MSS + 77)
# Without a software parser the card cannot fill in an outer UDP checksum, so there is none.
VXLAN_TUNNEL = IPV4 / UDP(sport=50000, dport=4789, chksum=0) / VXLAN(flags=8, vni=7) / ETHER
GRE_TUNNEL = IPV4 / GRE()
SETUPS = pytest.mark.parametrize("nic, device", [
    pytest.param("", "", id="default"), pytest.param("", ",txqs_min_inline=0", id="inline"),
    pytest.param(",model=cx4", "", id="cx4")])


def spoiled(packet):
    """With a wrong checksum wherever scapy would have computed one."""
    packet = packet.copy()
    for layer in packet.iterpayloads():
        if isinstance(layer, (IP, TCP, UDP)) and layer.chksum is None:
            layer.chksum = 0x1234
    return packet


def offloading(simulator, nic, device, *more):
    forwarder = Forwarder(simulator, nic, device)
    forwarder.commands(
        "port stop 1", *(f"csum set {layer} hw 1" for layer in ("ip", "tcp", "udp", "outer-ip")),
        "csum parse-tunnel on 1", "csum mac-swap off 1", *more, "port start 1", "set fwd csum",
        "start")
    return forwarder


@SETUPS
def test_checksums_are_filled_in(simulator, nic, device):
    frames = [outer / network / transport(sport=7, dport=9) / PAYLOAD[:size]
              for outer in (ETHER, ETHER / Dot1Q(vlan=5), ETHER / VXLAN_TUNNEL, ETHER / GRE_TUNNEL)
              for network in (IPV4, IPV6) for transport in (TCP, UDP) for size in (0, 33, 1000)]
    forwarder = offloading(simulator, nic, device)
    forwarder.replay(map(spoiled, frames))
    assert forwarder.finish(len(frames)) == padded(frames)


def segments(headers):
    """IPv4 identifiers count up; only the first keeps CWR, and only the last FIN and PSH."""
    for index, offset in enumerate(range(0, len(PAYLOAD), MSS)):
        flags = "A" + "C" * (index == 0) + "FP" * (offset + MSS >= len(PAYLOAD))
        segment = (headers / TCP(seq=(0xffffff00 + offset) % 2**32, flags=flags)
                   / PAYLOAD[offset:offset + MSS])
        for layer in segment.iterpayloads():
            if isinstance(layer, IP):
                layer.id += index
        yield bytes(segment)


@SETUPS
def test_tcp_is_segmented(simulator, nic, device):
    stacks = [outer / network for network in (IPV4, IPV6)
              for outer in (ETHER, ETHER / Dot1Q(vlan=5), ETHER / VXLAN_TUNNEL, ETHER / GRE_TUNNEL)]
    forwarder = offloading(simulator, nic, device, f"tso set {MSS} 1", f"tunnel_tso set {MSS} 1")
    forwarder.replay(spoiled(headers / TCP(seq=0xffffff00, flags="ACFP") / PAYLOAD)
                     for headers in stacks)
    expected = [segment for headers in stacks for segment in segments(headers)]
    assert forwarder.finish(len(expected)) == expected


@pytest.mark.parametrize("model", ["cx4", "cx5", "cx6dx"])
def test_vlan_tags_are_inserted(simulator, model):
    """net_mlx5 writes the tag into an inline header, except where the card can insert it."""
    payloads = [IPV4 / UDP() / PAYLOAD[:size] for size in (18, 200, 1200)]
    forwarder = Forwarder(simulator, f",model={model}", options=[f"--eth-peer=1,{ETHER.dst}"])
    forwarder.commands("port stop 1", "tx_vlan set 1 7", "port start 1", "set fwd mac", "start")
    forwarder.replay(ETHER / payload for payload in payloads)
    rewritten = ETHER.copy()
    rewritten.src = "02:56:53:00:00:02"
    assert forwarder.finish(len(payloads)) == [
        bytes(rewritten / Dot1Q(vlan=7) / payload) for payload in payloads]
