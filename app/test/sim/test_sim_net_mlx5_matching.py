# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for the places of the fields that a rule can match, and for inner RSS."""

import pytest
from scapy.contrib.geneve import GENEVE
from scapy.contrib.gtp import GTP_U_Header, GTPPDUSessionContainer
from scapy.contrib.mpls import MPLS, EoMCW
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest, IPv6, IPv6ExtHdrFragment
from scapy.layers.ipsec import ESP
from scapy.layers.l2 import Dot1AD, Dot1Q
from scapy.layers.vxlan import VXLAN
from scapy.packet import Raw

from mlx5_session import ETHER, IPV4, IPV6, Forwarder
from test_sim_net_mlx5_buffers import QUEUES, watching
from test_sim_net_mlx5_receive import KEY, random_flows, rss_hash

pytestmark = pytest.mark.slow

TO_7, TO_8 = UDP(sport=9, dport=7), UDP(sport=9, dport=8)
INNER = ETHER / IPV4 / TO_7
TEB = 0x6558


def udp(port):
    return IPV4 / UDP(sport=50000, dport=port)


def gpe(vni=7, protocol=1):
    return udp(4790) / VXLAN(flags=0x0c, NextProtocol=protocol, vni=vni)


def geneve(vni=7, option=b"", oam=0):
    return udp(6081) / GENEVE(vni=vni, proto=TEB, optionlen=len(option) // 4, oam=oam) / Raw(option)


def gtp(**fields):
    return udp(2152) / GTP_U_Header(**{"teid": 7, "gtp_type": 255} | fields)


def nvgre(key):
    return IPV4 / GRE(key_present=1, key=key, proto=TEB)


def fragment(**fields):
    return IP(src=IPV4.src, dst=IPV4.dst, **fields)


# Each case is a pattern after `eth`, what matches it, and what does not.
HEADERS = [
    ("ipv4 / tcp flags spec 0x02 flags mask 0x12", IPV4 / TCP(flags="SE"), IPV4 / TCP(flags="SA")),
    ("ipv4 / icmp type is 8", IPV4 / ICMP(type=8), IPV4 / ICMP(type=0)),
    ("ipv4 / icmp code is 3", IPV4 / ICMP(type=3, code=3), IPV4 / ICMP(type=3, code=1)),
    ("ipv4 / icmp ident is 5 seq is 6", IPV4 / ICMP(id=5, seq=6), IPV4 / ICMP(id=6, seq=5)),
    ("ipv6 / icmp6 type is 128", IPV6 / ICMPv6EchoRequest(), IPV6 / ICMPv6EchoReply()),
    ("ipv6 / icmp6 code is 1", IPV6 / ICMPv6EchoReply(code=1), IPV6 / ICMPv6EchoReply()),
    ("ipv4 / esp spi is 77", IPV4 / ESP(spi=77, seq=1), IPV4 / ESP(spi=1, seq=77)),
    ("ipv4 fragment_offset spec 1 fragment_offset last 0x3fff fragment_offset mask 0x3fff",
     fragment(frag=9), fragment(flags="DF")),
    ("ipv6 / ipv6_frag_ext", IPV6 / IPv6ExtHdrFragment(m=1) / TO_7, IPV6 / TO_7),
    ("ipv6 tc is 0x2d", IPv6(src=IPV6.src, dst=IPV6.dst, tc=0x2d), IPV6),
    ("vlan pcp is 5", Dot1Q(prio=5) / IPV4, Dot1Q(prio=4) / IPV4),
    ("vlan has_more_vlan is 1", Dot1AD() / Dot1Q() / IPV4, Dot1Q() / IPV4),
]
TUNNELS = [
    ("ipv4 / udp / vxlan-gpe vni is 7", gpe() / IPV4, gpe(vni=8) / IPV4),
    ("ipv4 / udp / vxlan-gpe / ipv6 / udp dst is 7", gpe(protocol=2) / IPV6 / TO_7,
     gpe() / IPV4 / TO_7),
    ("ipv4 / udp / geneve vni is 7", geneve() / INNER, geneve(vni=8) / INNER),
    ("ipv4 / udp / geneve optlen is 2 / eth / ipv4 / udp dst is 7",
     geneve(option=bytes(8)) / INNER, geneve(option=bytes(4)) / INNER),
    ("ipv4 / udp / gtp teid is 7", gtp() / IPV4, gtp(teid=8) / IPV4),
    ("ipv4 / udp / gtp msg_type is 254", gtp(gtp_type=254), gtp() / IPV4),
    ("ipv4 / udp / gtp v_pt_rsv_flags spec 2 v_pt_rsv_flags mask 7", gtp(S=1) / IPV4,
     gtp() / IPV4),
    ("ipv4 / udp / gtp / ipv4 / udp dst is 7",
     gtp(E=1, next_ex=0x85) / GTPPDUSessionContainer(QFI=1) / IPV4 / TO_7, gtp() / IPV4 / TO_8),
    ("ipv4 / gre k_bit is 1 / gre_key value is 77", IPV4 / GRE(key_present=1, key=77) / IPV4,
     IPV4 / GRE(key_present=1, key=78) / IPV4),
    ("ipv4 / gre c_bit is 1", IPV4 / GRE(chksum_present=1) / IPV4,
     IPV4 / GRE(seqnum_present=1) / IPV4),
    ("ipv4 / gre s_bit is 1", IPV4 / GRE(seqnum_present=1) / IPV4,
     IPV4 / GRE(key_present=1) / IPV4),
    ("ipv4 / nvgre tni is 7 / eth / ipv4", nvgre(0x701) / INNER, nvgre(0x801) / INNER),
    ("ipv4 / udp / mpls label is 7", udp(6635) / MPLS(label=7) / IPV4,
     udp(6635) / MPLS(label=8, s=0) / MPLS(label=7) / IPV4),
    ("ipv4 / gre protocol is 0x8847 / mpls label is 7 / ipv4 / udp dst is 7",
     IPV4 / GRE(proto=0x8847) / MPLS(label=7, s=0) / MPLS() / IPV4 / TO_7,
     IPV4 / GRE(proto=0x8847) / MPLS(label=8) / IPV4 / TO_7),
    ("ipv4 / udp / mpls / eth / ipv4 / udp dst is 7", udp(6635) / MPLS() / EoMCW() / INNER,
     udp(6635) / MPLS() / EoMCW() / ETHER / IPV4 / TO_8),
    ("ipv4 / udp / vxlan / eth / vlan vid is 5",
     udp(4789) / VXLAN() / ETHER / Dot1Q(vlan=5) / IPV4,
     Dot1Q(vlan=5) / udp(4789) / VXLAN() / INNER),
    ("ipv4 / udp / vxlan / eth / ipv4 / icmp type is 8",
     udp(4789) / VXLAN() / ETHER / IPV4 / ICMP(type=8),
     udp(4789) / VXLAN() / ETHER / IPV4 / ICMP(type=0)),
]
# A pattern for each parser, and the values of FLEX_PARSER_PROFILE_ENABLE that have it.
PARSERS = {
    "ipv4 / udp / vxlan-gpe vni is 7": {0, 2},
    "ipv4 / udp / geneve vni is 7": {0, 1},
    "ipv4 / udp / mpls label is 7": {1},
    "ipv4 / icmp type is 8": {2},
    "ipv4 / udp / gtp teid is 7": {3},
}


def with_gpe(driver):
    """The device argument without which the driver refuses VXLAN-GPE."""
    return ",l3_vxlan_en=1" if driver == "net_mlx5" else ""


@pytest.mark.parametrize("cases", [HEADERS, TUNNELS], ids=["headers", "tunnels"])
def test_rules_match_their_fields(simulator, driver, cases):
    forwarder = watching(simulator, driver, *QUEUES, "--disable-rss", device=with_gpe(driver))
    for pattern, taken, passed in cases:
        forwarder.rule(f"eth / {pattern}", "mark id 1 / queue index 1")
        received = forwarder.watch([ETHER / taken, ETHER / passed])
        assert [(mbuf.mark, mbuf.queue) for mbuf in received] == [(1, 1), (None, 0)], pattern
        forwarder.command("flow flush 0")
    forwarder.finish()


def test_inner_rss_reaches_into_tunnels(simulator, driver):
    flows = [flow for flow in random_flows(40) if IP in flow and UDP in flow]
    forwarder = watching(simulator, driver, *QUEUES, device=with_gpe(driver))
    for tunnel, outer in [("udp / vxlan-gpe", gpe()), ("udp / geneve / eth", geneve() / ETHER),
                          ("udp / gtp", gtp()), ("nvgre / eth", nvgre(7) / ETHER),
                          ("udp / mpls", udp(6635) / MPLS())]:
        forwarder.rule(f"eth / ipv4 / {tunnel} / ipv4 / udp",
                       f"rss level 2 types ipv4-udp end key {KEY} key_len 40 queues 0 1 2 3 end")
        received = forwarder.watch([ETHER / outer / flow for flow in flows])
        assert [(mbuf.hash, mbuf.queue) for mbuf in received] == [
            (rss_hash(flow), rss_hash(flow) % 4) for flow in flows], tunnel
        assert all("INNER_L4_UDP" in mbuf.types for mbuf in received), tunnel
        forwarder.command("flow flush 0")
    forwarder.finish()


def test_a_shared_rss_action_moves_to_other_queues(simulator, driver):
    flows = [flow for flow in random_flows(40) if IP in flow and UDP in flow]
    rss = f"rss types ipv4-udp end key {KEY} key_len 40 queues %s end / end"
    forwarder = watching(simulator, driver, *QUEUES)
    assert "created" in forwarder.command(
        f"flow indirect_action 0 create action_id 1 ingress action {rss % '0 1'}")
    forwarder.rule("eth / ipv4 / udp", "indirect 1")
    for first in (0, 2):
        received = forwarder.watch([ETHER / flow for flow in flows])
        assert [mbuf.queue for mbuf in received] == [first + rss_hash(flow) % 2 for flow in flows]
        assert "updated" in forwarder.command(
            f"flow indirect_action 0 update 1 action {rss % '2 3'}")
    forwarder.finish()


@pytest.mark.parametrize("profile", range(4))
def test_a_profile_has_only_its_parsers(simulator, driver, profile):
    forwarder = Forwarder(simulator, f",flex={profile}", with_gpe(driver), driver=driver)
    for pattern, profiles in PARSERS.items():
        answer = forwarder.command(
            f"flow create 0 ingress pattern eth / {pattern} / end actions drop / end")
        assert ("created" in answer) == (profile in profiles), answer
        assert "note:" not in answer
    forwarder.finish()
