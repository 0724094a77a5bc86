# SPDX-License-Identifier: BSD-3-Clause
"""The same rules of group 0 do the same to the same frames, with net_mlx5 and with net_verbs.

Each test also says what must happen, so that two drivers which both did nothing would fail it.
"""

import contextlib
import random
import re

import pytest
from scapy.contrib.geneve import GENEVE
from scapy.contrib.gtp import GTP_U_Header
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest, IPv6ExtHdrFragment
from scapy.layers.ipsec import ESP
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from by_address import allow, card_with, ports_of, with_variable
from either_driver import DRIVERS, OURS
from lab import PCI, offer, open_lab
from mbuf_dump import Seen
from packets import (SENDER, STRANGER, eth, flows, gre, ip4, ip6, raw, sized, tcp, toeplitz, udp,
                     vxlan)

pytestmark = pytest.mark.slow

KEY = random.Random(2).randbytes(40)
PLAIN = sized(eth() / ip4() / udp())


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """testpmd on each driver. Of its four queues, the first gets what no rule takes."""
    with contextlib.ExitStack() as stack:
        labs = []
        for driver in DRIVERS:
            # net_mlx5 matches VXLAN-GPE only if it is told to.
            devices = [address if driver == OURS else f"{address},l3_vxlan_en=1" for address in PCI]
            lab = stack.enter_context(open_lab(
                tmp_path_factory.mktemp("e"), "--rxq=4", "--txq=4", "--disable-rss", ports=[],
                eal=allow(*devices), prefix=with_variable("all" if driver == OURS else None)))
            assert ports_of(lab) == card_with(driver, driver)
            lab.do("set verbose 1")
            labs.append(lab)
        yield labs


@pytest.fixture(name="labs")
def without_rules(sessions):
    yield sessions
    for lab in sessions:
        lab.do("flow flush 0", "flow flush 1")


def create(labs, pattern, actions, where="0 ingress"):
    for lab in labs:
        answer = lab.command(f"flow create {where} pattern {pattern} / end actions {actions} / end")
        assert "created" in answer, f"{DRIVERS[labs.index(lab)]}: {answer}"


def outcome(lab, packets, lost):
    """The (queue, mark) of each packet on port 0, and the frames that leave port 1."""
    steering, frames = [], []
    lab.command("start")
    for index, packet in enumerate(packets):
        assert offer(lab, lab.wires, 0, [packet]) == 1
        lab.read_until("  src=")
        seen = Seen.parse(lab.read_until("ol_flags:") + lab.read_until("\n"))
        steering.append((seen.queue, seen.mark))
        if index not in lost:
            frames += lab.wires[1].receive(1)
    lab.command("stop")
    return steering, frames


def agreed(labs, packets, lost=()):
    """The outcome, which must be the same with both drivers. `lost` packets are not to leave."""
    theirs, ours = (outcome(lab, packets, lost) for lab in labs)
    assert ours == theirs
    return ours


def in_udp(port, header):
    return eth() / ip4() / udp(dport=port) / header


def nvgre(vsid=7):
    return eth() / ip4() / GRE(key_present=1, key=vsid << 8, proto=0x6558) / eth(STRANGER)


def gpe(vni):
    return in_udp(4790, VXLAN(flags=0x0C, NextProtocol=1, vni=vni))


def geneve(vni):
    return in_udp(6081, GENEVE(vni=vni, proto=0x6558)) / eth(STRANGER)


def gtp(teid):
    return in_udp(2152, GTP_U_Header(teid=teid, gtp_type=255))


# A pattern, a packet that it takes, and those that it must leave. net_mlx5 22.11.11 refuses
# IP-in-IP as a second tunnel, and does not tell the card of another port for VXLAN.
ITEMS = {
    "untagged": ("eth has_vlan is 0 / ipv4", eth() / ip4(), eth() / Dot1Q(vlan=5) / ip4()),
    "any-tag": ("eth / vlan", eth() / Dot1Q(vlan=5) / ip4(), eth() / ip4()),
    "vlan": ("eth / vlan vid is 5 / ipv6", eth() / Dot1Q(vlan=5) / ip6(),
             eth() / Dot1Q(vlan=6) / ip6(), eth() / Dot1Q(vlan=5) / ip4()),
    "802.1ad": ("eth type is 0x88a8 / vlan vid is 5", eth() / Dot1AD(vlan=5) / Dot1Q() / ip4(),
                eth() / Dot1AD(vlan=6) / Dot1Q() / ip4(), eth() / Dot1Q(vlan=5) / ip4()),
    "ttl": ("eth / ipv4 ttl is 9", eth() / ip4(ttl=9), eth() / ip4(ttl=8), eth() / ip6(hlim=9)),
    "hop-limit": ("eth / ipv6 hop is 9", eth() / ip6(hlim=9), eth() / ip6(hlim=8)),
    "ipv4-fragment": (
        "eth / ipv4 fragment_offset spec 1 fragment_offset last 0x3fff fragment_offset mask 0x3fff",
        eth() / ip4(frag=8), eth() / ip4(flags="DF")),
    "ipv4-whole": ("eth / ipv4 fragment_offset spec 0 fragment_offset mask 0x3fff",
                   eth() / ip4(flags="DF"), eth() / ip4(flags="MF"), eth() / ip4(frag=8)),
    "ipv6-fragment": ("eth / ipv6 has_frag_ext is 1", eth() / ip6() / IPv6ExtHdrFragment(m=1),
                      eth() / ip6() / udp()),
    "ipv6_frag_ext": ("eth / ipv6 / ipv6_frag_ext", eth() / ip6() / IPv6ExtHdrFragment(offset=8),
                      eth() / ip6() / udp()),
    "tcp-flags": ("eth / ipv4 / tcp flags spec 0x02 flags mask 0x12",
                  eth() / ip4() / tcp(flags="SE"), eth() / ip4() / tcp(flags="SA")),
    "icmp": ("eth / ipv4 / icmp type is 3 code is 4", eth() / ip4() / ICMP(type=3, code=4),
             eth() / ip4() / ICMP(type=3, code=1), eth() / ip4() / ICMP(type=11, code=4)),
    "icmp6": ("eth / ipv6 / icmp6 type is 128", eth() / ip6() / ICMPv6EchoRequest(),
              eth() / ip6() / ICMPv6EchoReply()),
    "esp": ("eth / ipv4 / esp spi is 77", eth() / ip4() / ESP(spi=77), eth() / ip4() / ESP(spi=78)),
    "vxlan": ("eth / ipv4 / udp / vxlan vni is 7 / eth / ipv6 / tcp dst is 80",
              vxlan() / ip6() / tcp(dport=80), vxlan(vni=8) / ip6() / tcp(dport=80),
              vxlan() / ip6() / tcp(dport=81)),
    "vxlan_gpe": ("eth / ipv4 / udp / vxlan-gpe vni is 7 / ipv4 / udp", gpe(7) / ip4() / udp(),
                  gpe(8) / ip4() / udp(), gpe(7) / ip4() / tcp()),
    "geneve": ("eth / ipv4 / udp / geneve vni is 7 / eth / ipv4 / udp", geneve(7) / ip4() / udp(),
               geneve(8) / ip4() / udp(), geneve(7) / ip4() / tcp()),
    "gre_key": ("eth / ipv4 / gre / gre_key value is 0x12345678",
                eth() / ip4() / GRE(key_present=1, key=0x12345678) / ip4(),
                eth() / ip4() / GRE(key_present=1, key=0x12345679) / ip4(), gre() / ip4()),
    "nvgre": ("eth / ipv4 / nvgre tni is 7 / eth / ipv4 / udp", nvgre() / ip4() / udp(),
              nvgre(8) / ip4() / udp(), nvgre() / ip4() / tcp()),
    "gtp": ("eth / ipv4 / udp / gtp teid is 7 / ipv4 / udp", gtp(7) / ip4() / udp(),
            gtp(8) / ip4() / udp(), gtp(7) / ip4() / tcp()),
    "mpls-in-udp": ("eth / ipv4 / udp / mpls label is 7", in_udp(6635, MPLS(label=7)) / ip4(),
                    in_udp(6635, MPLS(label=8)) / ip4()),
    "mpls-in-gre": ("eth / ipv4 / gre / mpls label is 7",
                    eth() / ip4() / GRE(proto=0x8847) / MPLS(label=7) / ip4(),
                    eth() / ip4() / GRE(proto=0x8847) / MPLS(label=8) / ip4()),
}


@pytest.mark.parametrize("item", ITEMS)
def test_an_item_takes_the_same_frames(labs, item):
    pattern, *headers = ITEMS[item]
    packets = [sized(packet, 200) for packet in headers]
    create(labs, pattern, "mark id 7 / queue index 2")
    assert agreed(labs, packets) == ([(2, 7)] + [(0, None)] * (len(packets) - 1), raw(packets))


def modify(field, value, width, operation="set"):
    return (f"modify_field op {operation} dst_type {field} src_type value src_value {value}"
            f" width {width}")


# A pattern, its actions, and a packet before and after them.
REWRITES = {
    "mac": ("eth", f"set_mac_src mac_addr {STRANGER} / set_mac_dst mac_addr {SENDER}",
            eth() / ip4() / udp(), eth(SENDER, STRANGER) / ip4() / udp()),
    "ipv4": ("eth / ipv4", "set_ipv4_src ipv4_addr 10.0.0.1 / set_ipv4_dst ipv4_addr 10.0.0.2",
             eth() / ip4() / tcp(), eth() / ip4("10.0.0.1", "10.0.0.2") / tcp()),
    "ipv6": ("eth / ipv6", "set_ipv6_src ipv6_addr 1:2:3:4:5:6:7:8 / set_ipv6_dst ipv6_addr 9::a",
             eth() / ip6() / udp(), eth() / ip6("1:2:3:4:5:6:7:8", "9::a") / udp()),
    "tcp": ("eth / ipv6 / tcp", "set_tp_src port 1 / set_tp_dst port 2",
            eth() / ip6() / tcp(), eth() / ip6() / tcp(1, 2)),
    "udp": ("eth / ipv4 / udp", "set_tp_src port 1 / set_tp_dst port 2",
            eth() / ip4() / udp(), eth() / ip4() / udp(1, 2)),
    "udp-without-checksum": ("eth / ipv4 / udp", "set_tp_dst port 2",
                             eth() / ip4() / udp(chksum=0), eth() / ip4() / udp(dport=2, chksum=0)),
    "ttl-dscp": ("eth / ipv4", "set_ttl ttl_value 9 / set_ipv4_dscp dscp_value 46",
                 eth() / ip4(tos=1) / udp(), eth() / ip4(ttl=9, tos=46 << 2 | 1) / udp()),
    "hop-limit-dscp": ("eth / ipv6", "dec_ttl / set_ipv6_dscp dscp_value 46",
                       eth() / ip6(tc=1) / udp(), eth() / ip6(hlim=63, tc=46 << 2 | 1) / udp()),
    "dec_ttl": ("eth / ipv4", "dec_ttl", eth() / ip4() / tcp(), eth() / ip4(ttl=63) / tcp()),
    "field-mac": ("eth", modify("mac_src", STRANGER.replace(":", ""), 48),
                  eth() / ip4() / udp(), eth(src=STRANGER) / ip4() / udp()),
    "field-ipv4": ("eth / ipv4", modify("ipv4_dst", "0a000002", 32),
                   eth() / ip4() / tcp(), eth() / ip4(dst="10.0.0.2") / tcp()),
    "field-ipv6": ("eth / ipv6", modify("ipv6_src", "00010002000300040005000600070008", 128),
                   eth() / ip6() / tcp(), eth() / ip6("1:2:3:4:5:6:7:8") / tcp()),
    "field-part": ("eth / ipv4", modify("ipv4_dst dst_offset 8", "11773344", 8),
                   eth() / ip4() / tcp(), eth() / ip4(dst="198.119.0.1") / tcp()),
    "field-add": ("eth / ipv4 / tcp", modify("tcp_seq_num", "00000102", 32, "add"),
                  eth() / ip4() / tcp(seq=0xFF), eth() / ip4() / tcp(seq=0x201)),
    "vlan-id": ("eth / vlan vid is 5", "of_set_vlan_vid vlan_vid 9",
                eth() / Dot1Q(vlan=5, prio=3) / ip4(), eth() / Dot1Q(vlan=9, prio=3) / ip4()),
}
EDITS = REWRITES | {
    "vxlan_decap": ("eth / ipv4 / udp / vxlan", "vxlan_decap",
                    vxlan() / ip6() / tcp(), eth(STRANGER) / ip6() / tcp()),
    "nvgre_decap": ("eth / ipv4 / nvgre", "nvgre_decap",
                    nvgre() / ip4() / udp(), eth(STRANGER) / ip4() / udp()),
    "decap-rewrite": ("eth / ipv4 / udp / vxlan / eth / ipv4 / tcp",
                      "vxlan_decap / set_ipv4_dst ipv4_addr 10.0.0.2 / set_tp_dst port 2",
                      vxlan() / ip4() / tcp(), eth(STRANGER) / ip4(dst="10.0.0.2") / tcp(dport=2)),
}
PAYLOAD = random.Random(3).randbytes(61)


@pytest.mark.parametrize("edit", EDITS)
def test_an_ingress_rule_edits_the_same_way(labs, edit):
    pattern, actions, before, after = EDITS[edit]
    create(labs, pattern, f"{actions} / mark id 7 / queue index 2")
    assert agreed(labs, [before / PAYLOAD]) == ([(2, 7)], raw([after / PAYLOAD]))


@pytest.mark.parametrize("edit", REWRITES)
def test_an_egress_rule_rewrites_the_same_way(labs, edit):
    pattern, actions, before, after = REWRITES[edit]
    create(labs, pattern, actions, "1 egress")
    assert agreed(labs, [before / PAYLOAD]) == ([(0, None)], raw([after / PAYLOAD]))


def test_an_egress_rule_drops_the_same_frames(labs):
    create(labs, "eth / ipv4 / tcp", "drop", "1 egress")
    _steering, frames = agreed(labs, [sized(eth() / ip4() / tcp()), PLAIN], lost=[0])
    assert frames == raw([PLAIN])


def configure(labs, *lines):
    for lab in labs:
        lab.do(*lines)


ETH_ITEM = f"eth src is {SENDER} dst is {STRANGER}"


def test_raw_decap_and_encap_turn_gtp_into_ethernet(labs):
    configure(labs, "set raw_decap 0 eth / ipv4 / udp / gtp / end_set",
              f"set raw_encap 0 {ETH_ITEM} type is 0x0800 / end_set")
    create(labs, "eth / ipv4 / udp / gtp", "raw_decap index 0 / raw_encap index 0 / queue index 2")
    inner = ip4(dst="10.0.0.2") / tcp() / PAYLOAD
    assert agreed(labs, [gtp(7) / inner]) == ([(2, None)], raw([eth(STRANGER) / inner]))


ENDS = "ip-src 192.0.2.1 ip-dst 192.0.2.2"
ENDS6 = "ip-src 2001:db8::1 ip-dst 2001:db8::2"
MACS = f"eth-src {SENDER} eth-dst {STRANGER}"
OUTER = eth(STRANGER) / ip4("192.0.2.1", "192.0.2.2")
IN_VXLAN = udp(dport=4789, chksum=0) / VXLAN(flags=8, vni=7)
RAW_OUTER = f"{ETH_ITEM} / ipv4 src is 192.0.2.1 dst is 192.0.2.2 ttl is 64"
# testpmd's settings, the actions, and what becomes of PLAIN.
ENCAPS = {
    "vxlan": ([f"set vxlan ip-version ipv4 vni 7 udp-src 5000 udp-dst 4789 {ENDS} {MACS}"],
              "vxlan_encap", OUTER / IN_VXLAN / PLAIN),
    "vxlan-ipv6-vlan": (
        [f"set vxlan-with-vlan ip-version ipv6 vni 7 udp-src 5000 udp-dst 4789 {ENDS6}"
         f" vlan-tci 5 {MACS}"], "vxlan_encap",
        eth(STRANGER) / Dot1Q(vlan=5) / ip6("2001:db8::1", "2001:db8::2", hlim=255) / IN_VXLAN
        / PLAIN),
    "rewrite-vxlan": (
        [f"set vxlan ip-version ipv4 vni 7 udp-src 5000 udp-dst 4789 {ENDS} {MACS}"],
        "set_ipv4_src ipv4_addr 10.0.0.1 / vxlan_encap",
        OUTER / IN_VXLAN / sized(eth() / ip4("10.0.0.1") / udp())),
    # The nvgre_encap of net_mlx5 22.11 leaves the key out of the header.
    "raw-nvgre": ([f"set raw_encap 0 {RAW_OUTER} / gre c_rsvd0_ver is 0x2000 protocol is 0x6558"
                   " / gre_key value is 0x700 / end_set"], "raw_encap index 0",
                  OUTER / GRE(key_present=1, key=7 << 8, proto=0x6558) / PLAIN),
    "raw": ([f"set raw_encap 0 {RAW_OUTER} / udp src is 5000 dst is 4789 / vxlan vni is 7"
             " / end_set"], "raw_encap index 0", OUTER / IN_VXLAN / PLAIN),
    "raw-ip-in-gre": (
        ["set raw_decap 0 eth / end_set",
         f"set raw_encap 0 {RAW_OUTER} / gre protocol is 0x0800 / end_set"],
        "raw_decap index 0 / raw_encap index 0", OUTER / GRE() / PLAIN[IP]),
}


def as_the_card_chose(expected, frame):
    """With the frame's outer IPv4 identifier, UDP source port and NVGRE flow ID."""
    expected, sent = expected.copy(), Ether(frame)
    network = expected.payload.payload if Dot1Q in expected else expected.payload
    if isinstance(network, IP):
        network.id = sent[IP].id
    if isinstance(network.payload, UDP):
        network.payload.sport = sent[UDP].sport
    elif network.payload.key_present:
        network.payload.key |= sent[GRE].key & 0xFF
    return bytes(expected)


@pytest.mark.parametrize("encap", ENCAPS)
def test_an_egress_rule_encapsulates_the_same_way(labs, encap):
    settings, actions, expected = ENCAPS[encap]
    other = sized(eth() / ip6() / udp())
    configure(labs, *settings)
    create(labs, "eth / ipv4", actions, "1 egress")
    _steering, frames = agreed(labs, [PLAIN, other])
    assert frames == [as_the_card_chose(expected, frames[0]), bytes(other)]


def assert_spread(labs, outer, queues):
    """Packets in these outer headers go to the queues by the hash of the inner ones."""
    inner = flows(8)
    steering, _frames = agreed(labs, [outer / packet[IP] for packet in inner])
    assert steering == [(queues[toeplitz(KEY, packet) % len(queues)], None) for packet in inner]


def rss(queues, level=0):
    return (f"rss level {level} types ipv4-udp end key {KEY.hex()} key_len 40"
            f" queues {' '.join(map(str, queues))} end")


TUNNELS = {
    "vxlan": ("udp / vxlan", vxlan()),
    "vxlan_gpe": ("udp / vxlan-gpe", gpe(7)),
    "geneve": ("udp / geneve", geneve(7)),
    "gre": ("gre", gre()),
    "nvgre": ("nvgre", nvgre()),
    "gtp": ("udp / gtp", gtp(7)),
}


@pytest.mark.parametrize("tunnel", TUNNELS)
def test_inner_rss_chooses_the_same_queues(labs, tunnel):
    items, outer = TUNNELS[tunnel]
    create(labs, f"eth / ipv4 / {items}", rss([1, 2, 3, 0], level=2))
    assert_spread(labs, outer, [1, 2, 3, 0])


@contextlib.contextmanager
def indirect(labs, action):
    """Indirect action 5."""
    configure(labs, f"flow indirect_action 0 create action_id 5 ingress action {action} / end")
    try:
        yield "indirect 5"
    finally:
        configure(labs, "flow flush 0", "flow indirect_action 0 destroy action_id 5")


def test_a_shared_rss_action_follows_its_update(labs):
    with indirect(labs, rss([1, 2, 3, 0])) as shared:
        create(labs, "eth / ipv4 / udp", shared)
        assert_spread(labs, eth(), [1, 2, 3, 0])
        configure(labs, f"flow indirect_action 0 update 5 action {rss([3, 1])} / end")
        assert_spread(labs, eth(), [3, 1])


def counts(lab):
    answer = lab.command("flow indirect_action 0 query 5")
    return [int(number) for number in re.findall(r"(?m)^ (?:hits|bytes): (\d+)", answer)]


def test_a_shared_counter_adds_up_its_rules(labs):
    packets = [PLAIN, sized(eth() / ip6() / tcp(), 300), sized(eth() / ip4() / tcp())]
    with indirect(labs, "count") as shared:
        create(labs, "eth / ipv4 / udp", f"{shared} / queue index 1")
        create(labs, "eth / ipv6", f"{shared} / queue index 2")
        assert agreed(labs, packets)[0] == [(1, None), (2, None), (0, None)]
        # net_mlx5 reads its counters in the background.
        labs[0].wait_until(lambda: all(counts(lab)[0] >= 2 for lab in labs), "the counts")
        theirs, ours = map(counts, labs)
        assert ours == theirs and ours[0] == 2


def test_only_the_idle_rule_ages(labs):
    create(labs, "eth / ipv4", "age timeout 3 / queue index 1")
    create(labs, "eth / ipv6", "age timeout 3 / queue index 2")

    def aged(lab):
        return re.findall(r"(?m)^Flow\s+(\d+)\s", lab.command("flow aged 0"))

    def both_have_aged():
        assert agreed(labs, [PLAIN])[0] == [(1, None)]
        return all(aged(lab) for lab in labs)

    labs[0].wait_until(both_have_aged, "a rule to age")
    for lab in labs:
        assert aged(lab) == ["1"]
        assert "flow aged event" in lab.transcript
