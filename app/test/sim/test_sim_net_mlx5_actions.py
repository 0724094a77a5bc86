# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for packet edits, egress rules and ageing. scapy makes the expected frames."""

import re

import pytest
from scapy.layers.inet import GRE, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from e2e_helpers import padded
from mlx5_session import ETHER, IN_VXLAN, IPV4, IPV6, Forwarder
from sim_helpers import wait_until
from test_sim_net_mlx5_matching import TEB, geneve, gtp, nvgre

pytestmark = pytest.mark.slow

DATA = bytes(range(41))
MAC = "02:11:22:33:44:55"
ADDRESS6 = "2001:db8:1:2:3:4:5:6"
TCP4, UDP4 = (ETHER / IPV4 / transport(sport=7, dport=9) / DATA for transport in (TCP, UDP))
TCP6, UDP6 = (ETHER / IPV6 / transport(sport=7, dport=9) / DATA for transport in (TCP, UDP))
TAGGED = ETHER / Dot1Q(prio=3, vlan=5) / UDP4.payload
OUTER_ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
OUTER_MACS = f"eth-src {OUTER_ETHER.src} eth-dst {OUTER_ETHER.dst}"


def changed(frame, layer, **fields):
    copy = frame.copy()
    for name, value in fields.items():
        setattr(copy[layer], name, value)
    return copy


ECN4, ECN6 = changed(UDP4, IP, tos=0xff), changed(UDP6, IPv6, tc=0xff, fl=0xfffff)
# Each case is a pattern after `eth`, the actions, a frame, and the layer and fields that change.
REWRITES = [
    ("ipv4", f"set_mac_src mac_addr {MAC}", UDP4, Ether, {"src": MAC}),
    ("ipv4", f"set_mac_dst mac_addr {MAC}", UDP4, Ether, {"dst": MAC}),
    ("vlan", "of_set_vlan_vid vlan_vid 4000", TAGGED, Dot1Q, {"vlan": 4000}),
    ("ipv4", "set_ipv4_src ipv4_addr 10.1.2.3", TCP4, IP, {"src": "10.1.2.3"}),
    ("ipv4", "set_ipv4_dst ipv4_addr 10.1.2.3", TAGGED, IP, {"dst": "10.1.2.3"}),
    ("ipv4", "set_ipv4_dst ipv4_addr 10.1.2.3", changed(UDP4, UDP, chksum=0), IP,
     {"dst": "10.1.2.3"}),
    ("ipv6", f"set_ipv6_src ipv6_addr {ADDRESS6}", UDP6, IPv6, {"src": ADDRESS6}),
    ("ipv6", f"set_ipv6_dst ipv6_addr {ADDRESS6}", TCP6, IPv6, {"dst": ADDRESS6}),
    ("ipv4 / tcp", "set_tp_src port 1 / set_tp_dst port 2", TCP4, TCP, {"sport": 1, "dport": 2}),
    ("ipv6 / udp", "set_tp_src port 1 / set_tp_dst port 2", UDP6, UDP, {"sport": 1, "dport": 2}),
    ("ipv4", "set_ttl ttl_value 9", TCP4, IP, {"ttl": 9}),
    ("ipv4", "dec_ttl", TCP4, IP, {"ttl": 63}),
    ("ipv6", "dec_ttl", UDP6, IPv6, {"hlim": 63}),
    ("ipv4", "set_ipv4_dscp dscp_value 10", ECN4, IP, {"tos": 10 << 2 | 3}),
    ("ipv6", "set_ipv6_dscp dscp_value 10", ECN6, IPv6, {"tc": 10 << 2 | 3}),
    ("ipv4 / tcp", "inc_tcp_seq value 5 / dec_tcp_ack value 5", TCP4, TCP,
     {"seq": 5, "ack": 2**32 - 5}),
]


def forwarding(simulator, driver):
    forwarder = Forwarder(simulator, driver=driver)
    forwarder.command("start")
    return forwarder


def pass_through(forwarder, cases, egress=False):
    """Gives each case's frames a rule of their own, and returns all that came out."""
    count = 0
    for pattern, actions, *frames in cases:
        forwarder.rule(f"eth / {pattern}", actions if egress else f"{actions} / queue index 0",
                       egress=egress)
        forwarder.replay(frames)
        count += len(frames)
        forwarder.wait_until_sent(count)
        forwarder.command(f"flow flush {int(egress)}")
    return forwarder.finish(count)


@pytest.mark.parametrize("egress", [False, True], ids=["ingress", "egress"])
def test_rewriting_keeps_checksums_right(simulator, driver, egress):
    sent = pass_through(forwarding(simulator, driver), [case[:3] for case in REWRITES], egress)
    assert sent == padded(changed(frame, layer, **fields) for *_, frame, layer, fields in REWRITES)


def test_a_wrong_checksum_stays_wrong(simulator, driver):
    def off_by_one(frame):
        frame = Ether(bytes(frame))
        return changed(changed(frame, IP, chksum=frame[IP].chksum + 1), TCP,
                       chksum=frame[TCP].chksum + 1)

    sent = pass_through(forwarding(simulator, driver),
                        [("ipv4", "set_ipv4_src ipv4_addr 10.1.2.3", off_by_one(TCP4))])
    assert sent == padded([off_by_one(changed(TCP4, IP, src="10.1.2.3"))])


def test_decapsulation(simulator, driver):
    """A rewrite that follows works on the inner headers."""
    forwarder = forwarding(simulator, driver)
    forwarder.commands(
        "set raw_decap 0 eth / ipv4 / udp / gtp / end_set",
        f"set raw_encap 0 eth src is {ETHER.src} dst is {ETHER.dst} type is 0x0800 / end_set",
        "set raw_decap 1 eth / ipv4 / udp / geneve / end_set")
    in_vxlan = OUTER_ETHER / IPV6 / IN_VXLAN / TCP4.payload
    sent = pass_through(forwarder, [
        ("ipv6 / udp / vxlan", "vxlan_decap", in_vxlan),
        ("ipv4 / nvgre", "nvgre_decap", OUTER_ETHER / nvgre(7) / TAGGED),
        ("ipv4 / udp / geneve", "raw_decap index 1", OUTER_ETHER / geneve(option=bytes(8)) / UDP6),
        ("ipv4 / udp / gtp", "raw_decap index 0 / raw_encap index 0",
         OUTER_ETHER / gtp() / UDP4.payload),
        ("ipv6 / udp / vxlan / eth / ipv4", "vxlan_decap / set_ipv4_dst ipv4_addr 10.1.2.3",
         in_vxlan)])
    assert sent == padded([TCP4, TAGGED, UDP6, UDP4, changed(TCP4, IP, dst="10.1.2.3")])


def test_encapsulation_in_vxlan(simulator, driver):
    """The card picks the source port, by the inner flow."""
    frames = [TCP4, TCP4 / DATA, changed(TCP4, TCP, sport=8), UDP6]
    forwarder = forwarding(simulator, driver)
    expected, count = [], 0
    for version, network in [(4, IP(src=IPV4.src, dst=IPV4.dst, id=0)),
                             (6, IPv6(src=IPV6.src, dst=IPV6.dst, hlim=255))]:
        forwarder.command(f"set vxlan ip-version ipv{version} vni 7 udp-src 1 udp-dst 4789 "
                          f"ip-src {network.src} ip-dst {network.dst} {OUTER_MACS}")
        forwarder.rule("eth", "vxlan_encap", egress=True)
        forwarder.replay(frames)
        count += len(frames)
        forwarder.wait_until_sent(count)
        forwarder.command("flow flush 1")
        expected += [OUTER_ETHER / network / UDP(dport=4789, chksum=0) / VXLAN(flags=8, vni=7)
                     / frame for frame in frames]
    sent = forwarder.finish(count)
    ports = [Ether(frame)[UDP].sport for frame in sent]
    assert sent == padded(changed(frame, UDP, sport=port) for frame, port in zip(expected, ports))
    assert ports[0] == ports[1] and len(set(ports)) == 3 and 1 not in ports


def test_encapsulation_in_gre(simulator, driver):
    """In NVGRE the card picks the last byte of the key. A rewrite comes first."""
    network = IP(src=IPV4.src, dst=IPV4.dst, id=0)
    forwarder = forwarding(simulator, driver)
    outer = (f"eth src is {OUTER_ETHER.src} dst is {OUTER_ETHER.dst} / "
             f"ipv4 src is {IPV4.src} dst is {IPV4.dst} ttl is 64")
    # The nvgre_encap of net_mlx5 22.11 leaves the key out.
    forwarder.commands(
        f"set raw_encap 0 {outer} / gre k_bit is 1 protocol is {TEB} / gre_key value is 0x700 "
        "/ end_set",
        "set raw_decap 1 eth / end_set",
        f"set raw_encap 1 {outer} / gre protocol is 0x0800 / end_set")
    in_nvgre, *in_gre = pass_through(forwarder, [
        ("ipv4", "dec_ttl / raw_encap index 0", TCP4),
        ("ipv4", "raw_decap index 1 / raw_encap index 1", UDP4, TAGGED)], egress=True)
    key = 7 << 8 | Ether(in_nvgre)[GRE].key % 256
    assert in_nvgre == bytes(OUTER_ETHER / network / GRE(key_present=1, key=key, proto=TEB)
                             / changed(TCP4, IP, ttl=63))
    assert in_gre == padded([OUTER_ETHER / network / GRE() / UDP4.payload] * 2)


def test_an_egress_rule_drops(simulator, driver):
    forwarder = forwarding(simulator, driver)
    forwarder.rule("eth / ipv4 / tcp", "drop", egress=True)
    forwarder.replay([TCP4, UDP4, TCP4, TCP6])
    forwarder.wait_until_sent(2)
    assert simulator.counters("b")["tx-dropped-rule"] == 2
    assert forwarder.finish() == padded([UDP4, TCP6])


def test_an_idle_rule_ages_and_a_busy_one_does_not(simulator, driver):
    """net_mlx5 has the card write a bulk of counters to memory, by an asynchronous query."""
    forwarder = forwarding(simulator, driver)
    forwarder.rule("eth / ipv4 / udp", "age timeout 2 / drop")
    idle = forwarder.rule("eth / ipv4 / tcp", "age timeout 2 / drop")

    def aged():
        forwarder.replay([UDP4])
        return re.findall(r"^(?:Flow\s+)?(\d+)\s+0\s+0\s", forwarder.command("flow aged 0"), re.M)

    wait_until(aged)
    assert aged() == [str(idle)]
    forwarder.finish()
