# SPDX-License-Identifier: BSD-3-Clause
"""The same frames through net_mlx5 and through net_verbs give the same bytes and metadata."""

import random
from dataclasses import replace

import pytest
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrRouting
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether

from e2e_helpers import public_frames
from mlx5_session import ETHER, IN_VXLAN, IPV4, IPV6, KINDS, Forwarder, numbered

pytestmark = pytest.mark.slow

ALL = "queues 0 1 2 3 end"
RULES = [
    ("eth / ipv4 / udp dst is 7", "mark id 42 / queue index 3"),
    ("eth / ipv6 / tcp dst is 7", f"flag / rss types ipv6-tcp end {ALL}"),
    ("eth / ipv4 / udp dst is 13", "drop"),
    ("eth / ipv4 / udp / vxlan vni is 7",
     "mark id 0 / rss level 2 types ip tcp udp end queues 0 1 end"),
    ("eth / ipv4 / gre", "rss level 2 types ip tcp udp end queues 2 3 end"),
]


def generated_frames():
    chance = random.Random(5)
    frames = list(KINDS)
    for _ in range(200):
        one, other = chance.randrange(256), chance.randrange(256)
        network = chance.choice([
            IP(src=f"192.0.2.{one}", dst=f"198.51.100.{other}", chksum=chance.choice([None, 1])),
            IP(src=f"192.0.2.{one}", dst=IPV4.dst, options=[IPOption_NOP()] * 4),
            IPv6(src=f"2001:db8::{one}", dst=f"2001:db8:1::{other}"),
            IPv6(src=f"2001:db8::{one}", dst=IPV6.dst) / IPv6ExtHdrDestOpt()])
        transport = chance.choice([TCP, UDP])(
            sport=chance.randrange(40000, 50000), dport=chance.choice([7, 9, 9, 13]),
            chksum=chance.choice([None, None, 1]))
        outer = chance.choice([ETHER, ETHER, ETHER / Dot1Q(prio=1, vlan=one),
                               ETHER / Dot1AD(vlan=3) / Dot1Q(vlan=4), ETHER / IPV4 / IN_VXLAN,
                               ETHER / IPV4 / GRE()])
        frame = outer / network / transport / chance.randbytes(chance.choice([0, 7, 1300]))
        frames += [frame] * chance.randint(1, 3)
    frames += [ETHER / piece for piece in fragment(IPV4 / UDP(dport=9) / bytes(3000))]
    frames += [ETHER / IPV4 / UDP(dport=9, chksum=0), ETHER / IP(src=IPV4.src, chksum=1) / ICMP(),
               ETHER / IPV6 / IPv6ExtHdrRouting(addresses=["2001:db8::3"]) / UDP(dport=9)]
    return frames


def forward(simulator, driver, device, options, rules, frames):
    forwarder = Forwarder(simulator, device=device, driver=driver, options=(
        "--rxq=4", "--txq=4", "--rxd=512", "--txd=1024", "--enable-rx-cksum", *options))
    for pattern, actions in rules:
        forwarder.rule(pattern, actions)
    forwarder.commands("set verbose 1", "start")
    dropped = sum(map(is_dropped, frames)) if rules else 0
    received = forwarder.watch(frames, len(frames) - dropped)
    return received, sorted(forwarder.finish(len(received)))


def is_dropped(frame):
    packet = Ether(frame)
    while isinstance(packet, (Ether, Dot1Q)):
        packet = packet.payload
    return isinstance(packet, IP) and isinstance(packet.payload, UDP) and packet.dport == 13


def is_wrong(layer):
    """Whether the layer has a checksum, and scapy computes another."""
    if isinstance(layer, UDP) and layer.chksum == 0:
        return False
    given = layer.chksum
    del layer.chksum
    computed = type(layer)(bytes(layer)).chksum
    layer.chksum = given
    return given != computed


def checksum_flags(theirs, frame):
    """net_verbs' checksum flags, from net_mlx5's, which only repeat the card's two OK bits.

    net_verbs speaks only of checksums that exist: IPv4's, and that of whole TCP or UDP. Where the
    card does not say OK, net_mlx5 says UNKNOWN, while net_verbs looks, and says BAD if it is.
    """
    inner = "INNER_" if any(name.startswith("INNER_") for name in theirs.types) else ""
    networks = [layer for layer in Ether(frame).iterpayloads() if isinstance(layer, (IP, IPv6))]
    flags = {"IP": "UNKNOWN", "L4": "UNKNOWN"}
    if f"{inner}L3_IPV4_EXT_UNKNOWN" in theirs.types:
        wrong = "IP_CKSUM_GOOD" not in theirs.flags and is_wrong(networks[bool(inner)])
        flags["IP"] = "BAD" if wrong else "GOOD"
    if {f"{inner}L4_TCP", f"{inner}L4_UDP"} & theirs.types:
        network = networks[bool(inner)]
        transport = next(layer for layer in network.iterpayloads() if isinstance(layer, (TCP, UDP)))
        if "L4_CKSUM_GOOD" in theirs.flags:
            flags["L4"] = "GOOD"
        # A routing header hides the address that the sender summed.
        elif IPv6ExtHdrRouting not in network and is_wrong(transport):
            flags["L4"] = "BAD"
    return {f"{layer}_CKSUM_{verdict}" for layer, verdict in flags.items()}


def as_net_verbs_says(theirs, frame):
    """Each difference between the drivers is made here, and only here."""
    flags = {flag for flag in theirs.flags if not flag.startswith(("IP_CKSUM", "L4_CKSUM"))}
    flags |= checksum_flags(theirs, frame)
    # net_mlx5's vector path sets RSS_HASH on every packet, with 0 where no hash was made.
    if theirs.hash == 0:
        flags.remove("RSS_HASH")
    # net_mlx5 also names the UDP that carries VXLAN; net_verbs names only the tunnel.
    types = theirs.types - {"L4_UDP"} if "TUNNEL_VXLAN" in theirs.types else theirs.types
    return replace(theirs, types=types, flags=frozenset(flags), hash=theirs.hash or None)


@pytest.mark.parametrize("their_device, our_device, options, rules", [
    pytest.param("", "", (), (), id="default"),
    pytest.param(",rx_vec_en=0", ",vector=0", ("--enable-hw-vlan-strip", "--rss-udp"), (),
                 id="scalar-stripping"),
    pytest.param("", "", ("--enable-hw-vlan-strip",), RULES, id="rules"),
])
def test_both_drivers_agree(simulator, their_device, our_device, options, rules):
    frames = numbered(generated_frames() + public_frames(1514))
    theirs, they_sent = forward(simulator, "net_mlx5", their_device, options, rules, frames)
    ours, we_sent = forward(simulator, "net_verbs", f"{our_device},wrong_checksum=bad", options,
                            rules, frames)
    assert we_sent == they_sent
    assert {mbuf.queue for mbuf in ours} == {0, 1, 2, 3}
    differences = [(Ether(frames[our.index]).summary(), our, expected)
                   for our, their in zip(ours, theirs)
                   if our != (expected := as_net_verbs_says(their, frames[their.index]))]
    assert differences[:5] == []
