# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for checksums and TSO inside tunnels other than VXLAN and GRE."""

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Dot1Q
from scapy.packet import Raw

from e2e_helpers import padded
from mlx5_session import ETHER, IPV4, IPV6, Forwarder
from test_sim_net_mlx5_send import MSS, PAYLOAD, segments, spoiled

pytestmark = pytest.mark.slow

GENEVE_PORT = 6081
ODD_PORT = 7777
GENEVE_OPTION = bytes([1, 2, 3, 2]) + b"twowords"
# testpmd names each tunnel that it knows. net_mlx5 uses the software parser only for a packet
# with RTE_MBUF_F_TX_TUNNEL_IP (13) or _UDP (14), which take the place of IPIP (3) and the others.
AS_UNKNOWN_TUNNEL = """
unsigned long tunnel = m->ol_flags >> 45 & 15;
m->ol_flags ^= (tunnel ^ (tunnel == 3 ? 13 : 14)) << 45
"""
# That bit is RTE_MBUF_F_TX_VLAN.
WITH_VLAN_7 = "m->ol_flags |= 1UL << 57; m->vlan_tci = 7"


def udp(port):
    """The card cannot fill in an outer UDP checksum beside an inner one, so there is none."""
    return UDP(sport=50000, dport=port, chksum=0)


def geneve(port, option=b""):
    return udp(port) / Raw(bytes([len(option) // 4, 0, 0x65, 0x58, 0, 0, 7, 0]) + option) / ETHER


def geneve_and_ip_in_ip(port):
    """Headers, up to the inner IP header. testpmd does not look into IPv6 in IP."""
    return [link / outer / tunnel / inner
            for link, outer in ((ETHER, IPV4), (ETHER, IPV6), (ETHER / Dot1Q(vlan=5), IPV4))
            for tunnel in (geneve(port), geneve(port, GENEVE_OPTION)) for inner in (IPV4, IPV6)
            ] + [ETHER / IPV4 / IPV4, ETHER / IPV6 / IPV4]


def vxlan_gpe():
    return [ETHER / IPV4 / udp(4790) / Raw(bytes([0x0c, 0, 0, protocol, 0, 0, 7, 0])) / inner
            for protocol, inner in ((1, IPV4), (2, IPV6), (3, ETHER / IPV4))]


def offloading(simulator, driver, nic="", port=GENEVE_PORT):
    forwarder = Forwarder(simulator, nic, options=[f"--geneve-parsed-port={port}"], driver=driver)
    forwarder.commands(
        "port stop 1", *(f"csum set {layer} hw 1" for layer in ("ip", "tcp", "udp", "outer-ip")),
        "csum parse-tunnel on 1", "csum mac-swap off 1", "port start 1", "set fwd csum")
    return forwarder


def send_for_checksums(forwarder, stacks):
    """Returns the frames that should come out, as does send_for_tso()."""
    frames = [headers / transport(sport=7, dport=9) / PAYLOAD[:size]
              for headers in stacks for transport in (TCP, UDP) for size in (0, 333)]
    forwarder.command("start")
    forwarder.replay(map(spoiled, frames))
    forwarder.wait_until_sent(len(frames))
    return padded(frames)


def send_for_tso(forwarder, stacks):
    forwarder.commands("stop", "port stop 1", f"tunnel_tso set {MSS} 1", "port start 1", "start")
    forwarder.replay(spoiled(headers / TCP(seq=0xffffff00, flags="ACFP") / PAYLOAD)
                     for headers in stacks)
    return [segment for headers in stacks for segment in segments(headers)]


def check_checksums_and_tso(forwarder, stacks):
    expected = send_for_checksums(forwarder, stacks) + send_for_tso(forwarder, stacks)
    assert forwarder.finish(len(expected)) == expected


def test_geneve_and_ip_in_ip(simulator, driver):
    """net_mlx5 leaves it to the card to find their headers."""
    check_checksums_and_tso(offloading(simulator, driver), geneve_and_ip_in_ip(GENEVE_PORT))


def test_the_software_parser_reaches_into_any_tunnel(simulator, driver):
    forwarder = offloading(simulator, driver, ",without=geneve", ODD_PORT)
    forwarder.edit_mbufs("tx", 1, AS_UNKNOWN_TUNNEL)
    check_checksums_and_tso(forwarder, geneve_and_ip_in_ip(ODD_PORT) + vxlan_gpe())


def check_with_inserted_tag(forwarder, *senders):
    forwarder.commands("port stop 1", "tx_vlan set 1 7", "port start 1")
    forwarder.edit_mbufs("tx", 1, f"{AS_UNKNOWN_TUNNEL}; {WITH_VLAN_7}")
    stacks = [ETHER / IPV4 / geneve(ODD_PORT) / IPV6, ETHER / IPV6 / IPV4]
    expected = [frame[:12] + bytes.fromhex("81000007") + frame[12:]
                for send in senders for frame in send(forwarder, stacks)]
    assert forwarder.finish(len(expected)) == expected


def test_the_offsets_count_an_inserted_tag(simulator, driver):
    check_with_inserted_tag(offloading(simulator, driver, port=ODD_PORT), send_for_checksums,
                            send_for_tso)


def test_the_offsets_count_a_tag_that_the_card_inserts(simulator):
    """With TSO as well, net_mlx5 22.11 finds no burst function for this card, and crashes."""
    check_with_inserted_tag(offloading(simulator, "net_mlx5", ",model=cx6dx", ODD_PORT),
                            send_for_checksums)


@pytest.mark.parametrize("nic, port", [(",without=geneve", GENEVE_PORT), ("", ODD_PORT)])
def test_a_card_fills_in_nothing_in_a_tunnel_that_it_does_not_know(simulator, nic, port):
    forwarder = offloading(simulator, "net_mlx5", nic, port)
    forwarder.command("start")
    tunnel = ETHER / IPV4 / geneve(port)
    forwarder.replay([spoiled(tunnel / IPV4 / TCP())])
    (sent,) = forwarder.finish(1)
    inner = IP(sent[len(tunnel):])
    assert sent[:len(tunnel)] == bytes(tunnel / IPV4 / TCP())[:len(tunnel)]
    # Some versions of testpmd clear a checksum that they leave to the card.
    assert {inner.chksum, inner[TCP].chksum} <= {0, spoiled(IPV4).chksum}
