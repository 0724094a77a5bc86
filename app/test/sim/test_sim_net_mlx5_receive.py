# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 reads from the simulator's completions what scapy put into the frames."""

import random
import time

import pytest
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import Dot1AD, Dot1Q

from mlx5_session import ETHER, IN_VXLAN, IPV4, IPV6, KINDS, Forwarder, numbered
from packets import toeplitz
from sim_helpers import wait_until

pytestmark = pytest.mark.slow

# The key and the first case of Microsoft's RSS verification suite.
KEY = "6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa"
PUBLISHED = IP(src="66.9.149.187", dst="161.142.100.80") / TCP(sport=2794, dport=1766)
PUBLISHED_HASH = 0x51ccc178

BAD_IPV4 = IP(src=IPV4.src, dst=IPV4.dst, chksum=1)
V4, V6 = "L3_IPV4_EXT_UNKNOWN", "L3_IPV6_EXT_UNKNOWN"
PATHS = pytest.mark.parametrize("device", [
    pytest.param("", id="vector"), pytest.param(",rx_vec_en=0", id="scalar"),
    pytest.param(",dv_flow_en=0", id="verbs-queues")])


def rss_hash(packet):
    return toeplitz(bytes.fromhex(KEY), packet)


def random_flows(count):
    chance = random.Random(2)
    for _ in range(count):
        one, other = chance.randrange(256), chance.randrange(256)
        network = chance.choice([IP(src=f"192.0.2.{one}", dst=f"198.51.100.{other}"),
                                 IPv6(src=f"2001:db8::{one}", dst=f"2001:db8:1::{other}")])
        yield network / chance.choice([TCP, UDP])(sport=chance.randrange(1, 65536), dport=9)


def watching(simulator, nic="", device="", options=(), mode="rxonly"):
    forwarder = Forwarder(simulator, nic, device, ("--rxd=512", *options))
    forwarder.commands(f"set fwd {mode}", "set verbose 1", "start")
    return forwarder


def good_checksums(mbuf):
    return {layer for layer in ("IP", "L4") if f"{layer}_CKSUM_GOOD" in mbuf.flags}


@PATHS
def test_types_and_checksums(simulator, device):
    cases = [
        (IPV4 / TCP(), {V4, "L4_TCP"}, {"IP", "L4"}),
        (IPV4 / TCP(flags="A"), {V4, "L4_TCP"}, {"IP", "L4"}),
        (IPV4 / TCP(flags="A") / b"data", {V4, "L4_TCP"}, {"IP", "L4"}),
        (IPV4 / TCP(chksum=1), {V4, "L4_TCP"}, {"IP"}),
        (IPV4 / UDP(chksum=1), {V4, "L4_UDP"}, {"IP"}),
        (IPV6 / UDP(), {V6, "L4_UDP"}, {"IP", "L4"}),
        (IPV6 / TCP(chksum=1), {V6, "L4_TCP"}, {"IP"}),
        (BAD_IPV4 / ICMP(), {V4, "L4_NONFRAG"}, set()),
        (IPV6 / IPv6ExtHdrFragment(offset=8), {V6, "L4_FRAG"}, {"IP"}),
        (Dot1Q(vlan=5) / IPV4 / UDP(), {V4, "L4_UDP"}, {"IP", "L4"}),
        (KINDS[-1].payload, set(), set()),
    ]
    # Three of each, so that most come out of a compression session.
    cases = [case for case in cases for _ in range(3)]
    forwarder = watching(simulator, device=device, options=["--enable-rx-cksum"])
    received = forwarder.watch([ETHER / packet for packet, _, _ in cases])
    assert [(mbuf.types - {"L2_ETHER"}, good_checksums(mbuf)) for mbuf in received] == [
        (types, good) for _, types, good in cases]
    forwarder.finish()


@PATHS
def test_rss_and_marks(simulator, device):
    assert rss_hash(PUBLISHED) == PUBLISHED_HASH
    flows = [PUBLISHED, *random_flows(100)]
    forwarder = watching(simulator, device=device, options=("--rxq=4", "--txq=4"))
    for version, mark in ("ipv4", 42), ("ipv6", 0xabcdef):
        forwarder.rule(f"eth / {version}", f"mark id {mark} / rss types {version}-tcp "
                       f"{version}-udp end queues 0 1 2 3 end key {KEY}")
    received = forwarder.watch([ETHER / flow for flow in flows])
    assert [(mbuf.hash, mbuf.queue, mbuf.mark) for mbuf in received] == [
        (rss_hash(flow), rss_hash(flow) % 4, 42 if flow.version == 4 else 0xabcdef)
        for flow in flows]
    forwarder.finish()


@PATHS
def test_tunnel_types_and_inner_rss(simulator, device):
    flows = list(random_flows(20))
    forwarder = watching(simulator, device=device,
                         options=("--rxq=4", "--txq=4", "--enable-rx-cksum"))
    for pattern, outer, types in [
        ("ipv4 / udp / vxlan vni is 7", IPV4 / IN_VXLAN, {V4, "TUNNEL_VXLAN", "L4_UDP"}),
        ("ipv6 / udp / vxlan vni is 7", IPV6 / IN_VXLAN, {V6, "TUNNEL_VXLAN", "L4_UDP"}),
        ("ipv4 / gre", IPV4 / GRE(), {V4, "TUNNEL_GRE"}),
    ]:
        forwarder.rule(f"eth / {pattern}",
                       f"rss level 2 types tcp udp end queues 0 1 2 3 end key {KEY}")
        *received, bad = forwarder.watch(
            [ETHER / outer / flow for flow in [*flows, IPV4 / TCP(chksum=1)]])
        assert [(mbuf.hash, mbuf.queue, mbuf.types, good_checksums(mbuf)) for mbuf in received] == [
            (rss_hash(flow), rss_hash(flow) % 4,
             types | {"L2_ETHER", f"INNER_{V4 if flow.version == 4 else V6}",
                      f"INNER_L4_{flow.payload.name}"}, {"IP", "L4"}) for flow in flows]
        assert good_checksums(bad) == {"IP"}
        forwarder.command("flow flush 0")
    forwarder.finish()


def test_rules_match_their_fields(simulator):
    """Each rule gets a frame that it takes, and one that differs in the field that it names."""
    def ipv4(**fields):
        return IP(**{"src": IPV4.src, "dst": IPV4.dst} | fields)

    def ipv6(**fields):
        return IPv6(**{"src": IPV6.src, "dst": IPV6.dst} | fields)

    other_vxlan = IN_VXLAN.copy()
    other_vxlan.vni = 8
    cases = [
        ("eth type is 0x0806", KINDS[-1].payload, IPV4),
        ("eth type is 0x88a8", Dot1AD() / Dot1Q() / IPV4, Dot1Q() / IPV4),
        ("eth / vlan vid is 5", Dot1Q(vlan=5) / IPV4, Dot1Q(vlan=6) / IPV4),
        ("eth / vlan", Dot1Q(vlan=0) / IPV4, IPV4),
        ("eth / ipv4 src is 10.0.0.1", ipv4(src="10.0.0.1"), ipv4(dst="10.0.0.1")),
        ("eth / ipv4 dst spec 10.1.0.0 dst prefix 16", ipv4(dst="10.1.2.3"), ipv4(dst="10.2.2.3")),
        ("eth / ipv4 tos is 0x2d", ipv4(tos=0x2d), ipv4(tos=0x2c)),
        ("eth / ipv4 ttl is 3", ipv4(ttl=3), ipv4(ttl=4)),
        ("eth / ipv4 fragment_offset spec 0 fragment_offset mask 0x3fff", IPV4, ipv4(flags="MF")),
        ("eth / ipv6 dst is 2001:db8::9", ipv6(dst="2001:db8::9"), ipv6(src="2001:db8::9")),
        ("eth / ipv6 flow is 0x12345", ipv6(fl=0x12345), ipv6(fl=0x12344)),
        ("eth / ipv6 hop is 3", ipv6(hlim=3), ipv6(hlim=4)),
        ("eth / ipv4 / tcp src is 7", IPV4 / TCP(sport=7), IPV4 / UDP(sport=7)),
        ("eth / ipv6 / udp dst is 7", IPV6 / UDP(dport=7), IPV6 / UDP(sport=7)),
        ("eth / ipv4 / udp / vxlan vni is 7", IPV4 / IN_VXLAN / IPV4, IPV4 / other_vxlan / IPV4),
        ("eth / ipv4 / gre / ipv4 / udp dst is 7", IPV4 / GRE() / IPV4 / UDP(dport=7),
         IPV4 / GRE() / IPV6 / UDP(dport=7)),
    ]
    forwarder = watching(simulator, options=("--rxq=2", "--txq=2", "--disable-rss"))
    for pattern, taken, passed in cases:
        forwarder.rule(pattern, "mark id 1 / queue index 1")
        received = forwarder.watch([ETHER / taken, ETHER / passed])
        assert [(mbuf.mark, mbuf.queue) for mbuf in received] == [(1, 1), (None, 0)], pattern
        forwarder.command("flow flush 0")
    forwarder.finish()


@pytest.mark.parametrize("device", ["", ",dv_flow_en=0"], ids=["default", "verbs-queues"])
def test_rules_drop_and_count(simulator, device):
    frames = [ETHER / IPV4 / UDP(dport=7 + size % 3) / bytes(size) for size in range(100, 130)]
    forwarder = watching(simulator, device=device)
    rules = {7: forwarder.rule("eth / ipv4 / udp dst is 7", "count / drop"),
             8: forwarder.rule("eth / ipv4 / udp dst is 8", "count / queue index 0")}
    received = forwarder.watch(frames, expected=20)
    assert [mbuf.length for mbuf in received] == [
        len(frame) for frame in frames if frame.dport != 7]
    assert simulator.counters("a")["rx-dropped-rule"] == 10
    for port, rule in rules.items():
        expected = 10, sum(len(frame) for frame in frames if frame.dport == port)
        wait_until(lambda: forwarder.count(rule) == expected)
    forwarder.finish()


@PATHS
def test_vlan_tags_are_stripped(simulator, device):
    inner = IPV4 / UDP() / bytes(40)
    frames = [ETHER / Dot1Q(prio=3, vlan=5) / inner, ETHER / inner,
              ETHER / Dot1Q(vlan=6) / Dot1Q(vlan=7) / inner]
    forwarder = watching(simulator, device=device, options=["--enable-hw-vlan-strip"], mode="io")
    assert [mbuf.vlan for mbuf in forwarder.watch(frames)] == [0x6005, None, 6]
    forwarder.command("vlan set strip off 0")
    assert not [mbuf for mbuf in forwarder.watch(frames) if "VLAN_STRIPPED" in mbuf.flags]
    stripped = [ETHER / inner, ETHER / inner, ETHER / Dot1Q(vlan=7) / inner]
    assert forwarder.finish(6) == numbered(stripped) + numbered(frames)


def test_long_frames_are_scattered(simulator):
    sizes = [60, 2048, 2049, 4096, 9000]
    frames = [ETHER / IPV4 / UDP() / random.Random(3).randbytes(size - 42) for size in sizes]
    forwarder = watching(simulator, mode="io", options=(
        "--max-pkt-len=9216", "--enable-scatter", "--tx-offloads=0x8000"))
    received = forwarder.watch(frames)
    # Only a packet's first mbuf has headroom: it takes 2048 bytes, and the others 2176.
    assert [(mbuf.length, mbuf.segments) for mbuf in received] == list(zip(sizes, [1, 1, 2, 2, 5]))
    assert forwarder.finish(len(frames)) == numbered(frames)


@pytest.mark.parametrize("model, hertz", [("cx5", 156_250_000), ("cx6dx", 1_000_000_000)])
def test_timestamps_follow_the_clock(simulator, model, hertz):
    forwarder = watching(simulator, f",model={model}", options=["--enable-rx-timestamp"])
    start = time.monotonic()
    first = [mbuf.timestamp for mbuf in forwarder.watch([KINDS[0]] * 8)]
    time.sleep(0.1)
    second = [mbuf.timestamp for mbuf in forwarder.watch([KINDS[0]] * 8)]
    assert first + second == sorted(set(first + second))
    assert 0.1 <= (second[0] - first[-1]) / hertz <= time.monotonic() - start
    assert simulator.counters("a")["rx-sessions"] == 0
    forwarder.finish()
