# SPDX-License-Identifier: BSD-3-Clause
"""What an application learns from a received mbuf: checksums, types, hash and time."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from scapy.layers.inet import ICMP, IPOption_NOP
from scapy.layers.inet6 import IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.l2 import ARP, Dot1Q
from scapy.layers.sctp import SCTP

from e2e_helpers import read_frames
from lab import NICS, PCI, open_lab
from packets import (SENDER, eth, flows, gre, ip4, ip6, sized, tcp, toeplitz, udp, vxlan,
                     with_good_checksums)
from verbs_tools import captures

KEY = random.Random(1).randbytes(40)
BOTH, PORTS = ("src", "dst"), ("sport", "dport")


def checksum_flags(lab, packets):
    return [{flag for flag in seen.flags if re.fullmatch("(IP|L4)_CKSUM_(GOOD|BAD)", flag)}
            for seen in lab.describe(map(sized, packets))]


def test_checksums_are_judged_when_asked(start_lab):
    verdicts = {None: "GOOD", 0xBAD: "BAD"}
    cases = [(link / ip4(chksum=l3) / transport(chksum=l4),
              {f"IP_CKSUM_{verdicts[l3]}", f"L4_CKSUM_{verdicts[l4]}"})
             for link in (eth(), eth() / Dot1Q(vlan=1)) for transport in (udp, tcp)
             for l3, l4 in ((None, None), (None, 0xBAD), (0xBAD, None))]
    cases += [(eth() / ip6() / transport(chksum=l4), {f"L4_CKSUM_{verdicts[l4]}"})
              for transport in (udp, tcp) for l4 in verdicts]
    cases += [(eth() / ip4() / SCTP(chksum=0xBAD), {"IP_CKSUM_GOOD"}),
              (eth() / ip4(flags="MF") / udp(), {"IP_CKSUM_GOOD"}), (eth(type=0x88B5), set())]
    packets, expected = zip(*cases)
    lab = start_lab()
    assert not any(checksum_flags(lab, packets))
    lab.reconfigure(*(f"port config 0 rx_offload {kind}_cksum on"
                      for kind in ("ipv4", "udp", "tcp")))
    assert checksum_flags(lab, packets) == list(expected)


@pytest.mark.parametrize("claimed, arguments, flags_bad", [
    (True, "", False), (True, ",rings=verbs", False), (True, ",wrong_checksum=bad", True),
    (False, "wrong_checksum=unknown", False)])
def test_a_wrong_checksum_can_be_left_unknown(start_lab, claimed, arguments, flags_bad):
    claim = {"ports": [], "eal": [f"--allow={address},driver=verbs{arguments}" for address in PCI]}
    lab = start_lab("--enable-rx-cksum", **(claim if claimed else {"arguments": arguments}))
    packets = [eth() / ip4() / tcp(), eth() / ip4() / tcp(chksum=0xBAD),
               eth() / ip4(chksum=0xBAD) / tcp()]
    expected = [{"IP_CKSUM_GOOD", "L4_CKSUM_GOOD"}, {"IP_CKSUM_GOOD", "L4_CKSUM_BAD"},
                {"IP_CKSUM_BAD", "L4_CKSUM_GOOD"}]
    hidden = set() if flags_bad else {"IP_CKSUM_BAD", "L4_CKSUM_BAD"}
    assert checksum_flags(lab, packets) == [flags - hidden for flags in expected]


@pytest.mark.parametrize("where", ["hw", "sw"])
def test_csum_mode_counts_bad_checksums_and_sends_good_ones(start_lab, where):
    lab = start_lab("--forward-mode=csum", "--enable-rx-cksum")
    lab.reconfigure(*(f"csum set {kind} {where} 1" for kind in ("ip", "udp", "tcp")),
                    "csum mac-swap off 1")
    packets = [sized(link / network / transport(chksum=0xBAD))
               for link in (eth(), eth() / Dot1Q(vlan=1)) for network in (ip4(), ip6())
               for transport in (udp, tcp)] + [sized(eth() / ip4(chksum=0xBAD) / ICMP())]
    assert lab.forward(packets) == list(map(with_good_checksums, packets))
    assert re.search(r"Bad-ipcsum: 1 +Bad-l4csum: 8 ", lab.transcript)


V4, V6 = "L3_IPV4_EXT_UNKNOWN", "L3_IPV6_EXT_UNKNOWN"
# A packet, its types from the CQE, and its types with ptype=exact. L2_ETHER goes without saying.
TYPES = [
    (eth(type=0x88F7), "", ""),
    (eth(type=0x894F), "", ""),
    (eth() / ARP(hwsrc=SENDER, psrc="198.18.0.1", pdst="198.18.0.2"), "", ""),
    (eth() / ip4() / udp(), f"{V4} L4_UDP", "L3_IPV4 L4_UDP"),
    (eth() / ip4() / tcp(), f"{V4} L4_TCP", "L3_IPV4 L4_TCP"),
    (eth() / ip4() / tcp(flags="S"), f"{V4} L4_TCP", "L3_IPV4 L4_TCP"),
    (eth() / ip4() / SCTP(), f"{V4} L4_NONFRAG", "L3_IPV4 L4_SCTP"),
    (eth() / ip4() / ICMP(), f"{V4} L4_NONFRAG", "L3_IPV4"),
    (eth() / ip4(frag=5) / tcp(), f"{V4} L4_FRAG", "L3_IPV4 L4_FRAG"),
    (eth() / ip4(options=[IPOption_NOP()] * 4) / udp(), f"{V4} L4_UDP", "L3_IPV4_EXT L4_UDP"),
    (eth() / Dot1Q() / ip4() / udp(), f"{V4} L4_UDP", "L2_ETHER_VLAN L3_IPV4 L4_UDP"),
    (eth() / ip6() / udp(), f"{V6} L4_UDP", "L3_IPV6 L4_UDP"),
    (eth() / ip6() / tcp(), f"{V6} L4_TCP", "L3_IPV6 L4_TCP"),
    (eth() / ip6(nh=59), f"{V6} L4_NONFRAG", "L3_IPV6"),
    (eth() / ip6() / IPv6ExtHdrHopByHop() / tcp(), f"{V6} L4_TCP", "L3_IPV6_EXT L4_TCP"),
    (eth() / ip6() / IPv6ExtHdrFragment(offset=5), f"{V6} L4_FRAG", "L3_IPV6_EXT L4_FRAG"),
    (eth() / ip4() / ip6() / udp(), f"{V4} L4_NONFRAG",
     "L3_IPV4 TUNNEL_IP INNER_L3_IPV6 INNER_L4_UDP"),
    (gre() / ip4() / tcp(), f"{V4} L4_NONFRAG", "L3_IPV4 TUNNEL_GRE INNER_L3_IPV4 INNER_L4_TCP"),
    (vxlan() / ip4() / tcp(), f"{V4} L4_UDP",
     "L3_IPV4 L4_UDP TUNNEL_VXLAN INNER_L2_ETHER INNER_L3_IPV4 INNER_L4_TCP"),
]


@pytest.mark.parametrize("column, source", [(1, "cqe"), (2, "exact")])
def test_packet_types(start_lab, column, source):
    lab = start_lab(arguments=f"ptype={source}")
    lab.do("set port 0 ptype_mask 0xfffffff")  # testpmd starts by asking for none
    seen = lab.describe(sized(row[0]) for row in TYPES)
    assert [one.types - {"L2_ETHER"} for one in seen] == [set(row[column].split()) for row in TYPES]
    listed = set(lab.command("show port 0 ptypes").split())
    assert all(one.types and one.types <= listed for one in seen)


def test_headers_are_not_read_when_no_types_are_wanted(start_lab):
    lab = start_lab(arguments="ptype=exact")
    for mask, exact in (0, False), (0xFFF, True):
        lab.do(f"set port 0 ptype_mask {mask}")
        (seen,) = lab.describe(flows(1))
        assert ("L3_IPV4" in seen.types) == exact


@pytest.mark.parametrize("tunnel, pattern, name", [(vxlan, "udp / vxlan", "TUNNEL_VXLAN"),
                                                   (gre, "gre", "TUNNEL_GRE")])
def test_a_tunnel_rule_reveals_inner_types_and_checksums(start_lab, tunnel, pattern, name):
    lab = start_lab("--enable-rx-cksum")
    lab.do(f"flow create 0 ingress pattern eth / ipv4 / {pattern} / end "
           "actions queue index 0 / end")
    packets = [tunnel() / ip4() / udp(), tunnel() / ip4(chksum=0xBAD) / tcp(),
               tunnel() / ip6() / tcp(chksum=0xBAD)]
    assert [seen.types - {"L2_ETHER", V4, "L4_UDP", name} if name in seen.types else None
            for seen in lab.describe(sized(packet, 200) for packet in packets)] == [
        {f"INNER_{V4}", "INNER_L4_UDP"}, {f"INNER_{V4}", "INNER_L4_TCP"},
        {f"INNER_{V6}", "INNER_L4_TCP"}]
    good, bad_ip, bad_tcp = checksum_flags(lab, packets)
    assert good == {"IP_CKSUM_GOOD", "L4_CKSUM_GOOD"}
    assert "IP_CKSUM_BAD" in bad_ip and "L4_CKSUM_BAD" in bad_tcp


def test_timestamps_count_up(start_lab):
    lab = start_lab("--enable-rx-timestamp")
    first, second = ([seen.timestamp for seen in lab.describe(flows(10))] for _ in range(2))
    assert first + second == sorted(first + second) and 0 < first[-1] < second[0]


@pytest.fixture(name="rss", scope="module")
def rss_lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("e"), "--rxq=4", "--txq=4",
                  "--rx-offloads=0x80000") as lab:
        lab.do(f"port config 0 rss-hash-key ipv4 {KEY.hex()}")
        yield lab


KINDS = {"udp4": flows(3, ip4, udp), "tcp4": flows(3, ip4, tcp), "udp6": flows(3, ip6, udp),
         "tcp6": flows(3, ip6, tcp),
         "frag4": [sized(eth() / ip4(frag=5) / udp())], "other4": [sized(eth() / ip4() / ICMP())],
         "frag6": [sized(eth() / ip6() / IPv6ExtHdrFragment(offset=5))],
         "other6": [sized(eth() / ip6(nh=59))],
         "ex6": [sized(eth() / ip6() / IPv6ExtHdrHopByHop(nh=59))]}


@pytest.mark.parametrize("types, kinds, addresses, ports", [
    ("ipv4", "udp4 tcp4 frag4 other4", BOTH, ()),
    ("ipv4-frag", "frag4", BOTH, ()),
    ("ipv4-other", "other4", BOTH, ()),
    ("ipv4-udp", "udp4", BOTH, PORTS),
    ("ipv4-tcp", "tcp4", BOTH, PORTS),
    ("ipv6", "udp6 tcp6 frag6 other6", BOTH, ()),
    ("ipv6-frag", "frag6", BOTH, ()),
    ("ipv6-other", "other6", BOTH, ()),
    ("ipv6-ex", "ex6", BOTH, ()),
    ("ipv6-udp", "udp6", BOTH, PORTS),
    ("ipv6-tcp", "tcp6", BOTH, PORTS),
    ("ipv6-udp-ex", "udp6", BOTH, PORTS),
    ("ipv6-tcp-ex", "tcp6", BOTH, PORTS),
])
def test_each_rss_type_hashes_its_fields(rss, types, kinds, addresses, ports):
    rss.do(f"port config all rss {types}")
    assert f" {types} " in rss.command("show port 0 rss-hash").replace("\n", " ")
    packets = [packet for kind in kinds.split() for packet in KINDS[kind]]
    assert [seen.hash for seen in rss.describe(packets)] == [
        toeplitz(KEY, packet, addresses, ports) for packet in packets]


@pytest.mark.parametrize("side, addresses, ports", [
    ("l3-src-only", ("src",), PORTS), ("l3-dst-only", ("dst",), PORTS),
    ("l4-src-only", BOTH, ("sport",)), ("l4-dst-only", BOTH, ("dport",))])
def test_rss_hashes_one_side_only(rss, side, addresses, ports):
    rss.do(f"flow create 0 ingress pattern eth / ipv4 / udp / end actions rss "
           f"types ipv4-udp {side} end key {KEY.hex()} key_len 40 queues 0 1 end / end")
    hashes = [seen.hash for seen in rss.describe(KINDS["udp4"])]
    rss.do("flow flush 0")
    assert hashes == [toeplitz(KEY, packet, addresses, ports) for packet in KINDS["udp4"]]


def test_the_rss_key_is_reported_and_has_one_length(rss):
    assert rss.info()["Hash key size in bytes"] == "40"
    for wrong in KEY[:39], KEY + b"\1":
        assert "invalid" in rss.command(f"port config 0 rss-hash-key ipv4 {wrong.hex()}")
    assert KEY.hex().upper() in rss.command("show port 0 rss-hash key")


def test_a_symmetric_key_keeps_both_directions_together(start_lab):
    lab = start_lab("--rxq=4", "--txq=4", "--rss-udp", "--rx-offloads=0x80000")
    lab.do(f"port config 0 rss-hash-key ipv4-udp {'6d5a' * 20}")
    there = flows(20)
    back = [sized(eth() / ip4(packet["IP"].dst, packet["IP"].src) / udp(packet.dport, packet.sport))
            for packet in there]
    hashes = [seen.hash for seen in lab.describe(there)]
    assert hashes == [seen.hash for seen in lab.describe(back)] and len(set(hashes)) > 10


@pytest.mark.parametrize("queues", [2, 9, 16])
def test_the_redirection_table_picks_the_queue(start_lab, queues):
    lab = start_lab(f"--rxq={queues}", f"--txq={queues}", "--rxd=128", "--rx-offloads=0x80000",
                    nics=NICS)
    size = int(lab.info()["Redirection table size"])
    table = random.Random(queues).choices(range(queues), k=size)
    for start in range(0, size, 8):
        lab.do("port config 0 rss reta "
               + ",".join(f"({index},{table[index]})" for index in range(start, start + 8)))
    shown = []
    for group in range(size // 64):
        masks = "0," * group + "0x" + "f" * 16 + ",0" * (size // 64 - group - 1)
        shown += re.findall(r"queue=(\d+)", lab.command(f"show port 0 rss reta {size} ({masks})"))
    assert list(map(int, shown)) == table
    seen = lab.describe(flows(60))
    assert [one.queue for one in seen] == [table[one.hash % size] for one in seen]
    assert len({one.hash for one in seen}) == 60


def test_rss_changes_under_traffic_lose_and_repeat_nothing(start_testpmd, tmp_path):
    frames = list(captures.generate(30_000, lengths=(80,)))
    captures.write(tmp_path / "in", frames)
    testpmd = start_testpmd(nics=["mlx5_0", "mlx5_1,tx=out"], options=["--rxq=4", "--txq=4"])
    testpmd.start_lossless()
    chance = random.Random(3)
    with ThreadPoolExecutor() as threads:
        replay = threads.submit(testpmd.control, "replay", "mlx5_0", "in")
        while not replay.done():
            entry, queue = chance.randrange(512), chance.randrange(4)
            testpmd.command(f"port config 0 rss reta ({entry},{queue})")
            testpmd.command(f"port config 0 rss-hash-key ipv4 {chance.randbytes(40).hex()}")
            testpmd.command(f"port config all rss {chance.choice(['ip', 'udp', 'none'])}")
        replay.result()
    testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")
    testpmd.quit()
    assert "rss_hf" in testpmd.transcript and "nvalid" not in testpmd.transcript
    assert sorted(read_frames(tmp_path / "out")) == sorted(frames)
