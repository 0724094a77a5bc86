# SPDX-License-Identifier: BSD-3-Clause
"""Each forwarding mode of stock testpmd, with scapy's idea of what should come out."""

import re

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1Q, Ether

from lab import NICS, open_lab
from packets import (BROADCAST, PORT_MACS, SENDER, eth, gre, ip4, ip6, raw,
                     readdressed, sized, tcp, udp, vxlan, with_good_checksums)

MIXED = [sized(eth() / network() / transport(), length) for network in (ip4, ip6)
         for transport in (udp, tcp) for length in (75, 128, 700, 1514)]
MIXED.append(sized(eth() / Dot1Q(vlan=5) / ip4() / udp(), 1518))
PEER = "02:00:00:00:00:01"  # testpmd's default for port 1
ENCAPSULATIONS = {"plain": eth(), "vxlan4": vxlan(ip4), "vxlan6": vxlan(ip6), "gre4": gre(ip4),
                  "gre6": gre(ip6)}
MSS = 500


@pytest.fixture(name="lab", scope="module")
def shared_lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("e")) as lab:
        yield lab


def test_io_forwards_both_ways_unchanged(lab):
    lab.do("set fwd io")
    for port in 0, 1:
        assert lab.forward(MIXED, port) == raw(MIXED)


def test_mac_addresses_frames_to_the_peer(lab):
    lab.do("set fwd mac")
    assert lab.forward(MIXED) == [readdressed(packet, PEER, PORT_MACS[1]) for packet in MIXED]


def test_macswap_swaps_the_addresses(lab):
    lab.do("set fwd macswap")
    assert lab.forward(MIXED) == [readdressed(packet, SENDER, PORT_MACS[0]) for packet in MIXED]


def test_5tswap_swaps_addresses_and_ports(lab):
    def answer(packet):
        packet = packet.copy()
        for layer in packet.iterpayloads():
            if isinstance(layer, (Ether, IP, IPv6)):
                layer.src, layer.dst = layer.dst, layer.src
            elif isinstance(layer, (TCP, UDP)):
                layer.sport, layer.dport = layer.dport, layer.sport
        return bytes(packet)

    lab.do("set fwd 5tswap")
    assert lab.forward(MIXED) == list(map(answer, MIXED))


def test_rxonly_counts_and_sends_nothing(lab):
    lab.do("set fwd rxonly", "clear port xstats all")
    assert lab.forward(MIXED) == []
    counters = lab.xstats(0)
    assert counters["rx_good_packets"] == len(MIXED)
    assert counters["rx_good_bytes"] == sum(map(len, MIXED))


def test_icmpecho_answers_arp_and_ping(lab):
    lab.do("set fwd icmpecho")
    asker, asked = "198.18.0.1", "198.18.0.2"
    ping = sized(eth() / ip4(asker, asked) / ICMP(id=3, seq=4), 1000)
    who_has = eth(BROADCAST) / ARP(hwsrc=SENDER, psrc=asker, pdst=asked)
    is_at, pong = lab.forward([who_has, MIXED[0], ping], out=0)
    back = eth(SENDER, PORT_MACS[0])
    assert is_at == bytes(back / ARP(op="is-at", hwsrc=PORT_MACS[0], psrc=asked, hwdst=SENDER,
                                     pdst=asker)).ljust(60, b"\0")
    assert pong == bytes(back / ip4(asked, asker) / ICMP(type="echo-reply", id=3, seq=4)
                         / ping.load)


def generated(lab, count):
    """The first frames that a mode which sends without end puts on port 1's wire."""
    lab.command("start")
    frames = lab.wires[1].receive(count)
    lab.command("stop")
    assert lab.xstats(1)["tx_errors"] == 0
    return frames


@pytest.mark.parametrize("segments", [(64,), (20, 30, 14, 1000, 1, 449)], ids=["whole", "chain"])
def test_txonly_sends_its_datagram(start_lab, segments):
    lab = start_lab("--forward-mode=txonly", "--tx-offloads=0x8000",
                    "--txpkts=" + ",".join(map(str, segments)))
    payload = bytes(sum(segments) - 42)
    expected = (eth(PEER, PORT_MACS[1]) / ip4("198.18.0.1", "198.18.0.2", id=0)
                / udp(9, 9, chksum=0) / payload)
    frames = generated(lab, 600)
    # The payload is whatever the mbufs held before.
    assert {(frame[:42], len(frame)) for frame in frames} == {(bytes(expected)[:42], len(expected))}


@pytest.mark.parametrize("clones", [0, 3])
def test_flowgen_sends_each_flow_in_turn(start_lab, clones):
    lab = start_lab("--forward-mode=flowgen", "--flowgen-flows=32", f"--flowgen-clones={clones}",
                    "--txd=1024")
    frames = generated(lab, 960)
    assert {len(frame) for frame in frames} == {60}
    assert [Ether(frame)[IP].dst for frame in frames] == [
        f"10.253.0.{index % 32 - index % (clones + 1)}" for index in range(len(frames))]
    assert all(frame == with_good_checksums(frame)[:40] + frame[40:] for frame in frames[:32])


@pytest.fixture(scope="module", params=["cx4", "cx6dx"])
def csum(request, tmp_path_factory):
    """Every checksum left to the NIC. A ConnectX-4 needs the headers inline."""
    nics = [f"{nic},model={request.param}" for nic in NICS]
    with open_lab(tmp_path_factory.mktemp("e"), "--forward-mode=csum", "--max-pkt-len=9018",
                  "--enable-scatter", "--tx-offloads=0x8000", nics=nics) as lab:
        lab.reconfigure(*(f"csum set {kind} hw 1" for kind in ("ip", "udp", "tcp", "outer-ip")),
                        "csum parse-tunnel on 0", "csum parse-tunnel on 1", "csum mac-swap off 1")
        yield lab


def test_csum_repairs_inner_and_outer_checksums(csum):
    packets = [sized(outer / inner / transport(chksum=0xBAD), length)
               for outer in ENCAPSULATIONS.values() for inner in (ip4(chksum=0xBAD), ip6())
               for transport in (udp, tcp) for length in (201, 5000)]
    for packet in packets:
        if IP in packet:
            packet[IP].chksum = 0xBAD
    csum.reconfigure("tso set 0 1", "tunnel_tso set 0 1")
    assert csum.forward(packets) == list(map(with_good_checksums, packets))


def cut(headers, payload):
    """The segments that TSO should make: each IPv4 ID counts up, and only the last one pushes."""
    for index, start in enumerate(range(0, len(payload), MSS)):
        segment = headers.copy()
        for layer in segment.iterpayloads():
            if isinstance(layer, IP):
                layer.id += index
        segment[TCP].seq += start
        if start + MSS < len(payload):
            segment[TCP].flags = "A"
        yield bytes(segment / payload[start:start + MSS]).ljust(60, b"\0")


def test_csum_segments_tcp_plain_and_in_tunnels(csum):
    csum.do("port stop all", f"tso set {MSS} 1")
    assert not re.search("(VXLAN|GRE) TUNNEL TSO not", csum.command(f"tunnel_tso set {MSS} 1"))
    csum.do("port start all")
    for name, outer in ENCAPSULATIONS.items():
        for network, size in (ip4, 8 * MSS + 1), (ip6, 3 * MSS):
            headers = outer / network() / tcp(flags="PA", seq=1000, options=[("MSS", 9)])
            packet = sized(headers, len(headers) + size)
            expected = list(cut(headers, packet.load))
            assert csum.forward([packet], count=len(expected)) == expected, name
