# SPDX-License-Identifier: BSD-3-Clause
"""Open vSwitch with TSO and a Geneve tunnel, on net_mlx5 and on net_verbs.

The bridge br0 joins port p0, the tunnel, and a veth behind which a host sends large TCP packets.
The tunnel's frames pass through the bridge br1 and its port p1.
"""

import re
import struct
import sys

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Ether

from either_driver import DRIVERS, PLUGIN, prefix
from lab import NICS, PCI, offer
from packets import (SENDER, STRANGER, eth, flows, ip4, ip6, raw, sized, tcp, udp,
                     with_good_checksums)
from switch import open_switch

pytestmark = pytest.mark.slow

NEAR, FAR = "198.51.100.1", "198.51.100.2"
NEAR_MAC, FAR_MAC = "02:00:00:00:01:01", "02:00:00:00:01:02"
GENEVE_PORT = 6081
VNI = 7
GENEVE = struct.pack("!HHI", 0, 0x6558, VNI << 8)
TRAFFIC = flows(40) + flows(20, ip6, tcp) + flows(10, length=1514)
MSS = 1400
# Of struct virtio_net_hdr, by which a packet socket takes a packet that is yet to be cut up.
NEEDS_CHECKSUM, GSO_TCPV4, GSO_TCPV6, TCP_CHECKSUM_OFFSET = 1, 1, 4, 16
SEND_FILE = """
import socket
SOL_PACKET, PACKET_VNET_HDR = 263, 15
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link, open("large", "rb") as file:
    link.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    link.sendto(file.read(), ("host", 0))
"""


def build_network(switch):
    def ip(words):
        switch.control("exec", "--", "ip", *words.split())

    switch.add_bridge("br1", f'other_config:hwaddr="{NEAR_MAC}"')
    switch.add_port(0, "options:n_rxq=2", device=PCI[0])
    switch.add_port(1, "mtu_request=1600", bridge="br1", device=PCI[1])
    ip("link add host type veth peer name to-host")
    for interface in "host", "to-host", "br1":
        # With no IPv6 address, the kernel sends nothing of its own.
        ip(f"link set {interface} addrgenmode none")
        ip(f"link set {interface} up")
    ip(f"address add {NEAR}/24 dev br1")
    switch.vsctl("add-port", "br0", "to-host")
    switch.vsctl("add-port", "br0", "tunnel", "--", "set", "Interface", "tunnel", "type=geneve",
                 f"options:remote_ip={FAR}", f"options:key={VNI}", "options:csum=true")
    switch.wait_until(lambda: f"SRC {NEAR}" in switch.appctl("ovs/route/show"), "the route")
    switch.appctl("tnl/neigh/set", "br1", FAR, FAR_MAC)
    for rule in ("in_port=p0,actions=tunnel", "in_port=tunnel,actions=p0",
                 f"in_port=to-host,dl_dst={SENDER},actions=p0",
                 f"in_port=to-host,dl_dst={STRANGER},actions=tunnel"):
        switch.tool("ovs-ofctl", "add-flow", "br0", rule)


@pytest.fixture(name="switch", scope="module", params=DRIVERS)
def running_switch(request, tmp_path_factory):
    driver = request.param
    with open_switch(tmp_path_factory.mktemp("e"), f"-d {PLUGIN}",
                     "other_config:userspace-tso-enable=true",
                     prefix=prefix(driver, PCI)) as switch:
        build_network(switch)
        for port in "p0", "p1":
            assert switch.vsctl("get", "Interface", port, "status:driver_name") == driver
        yield switch
        # By itself it closes only the ports that it has plugged in.
        for index, address in enumerate(PCI):
            switch.vsctl("del-port", f"p{index}")
            assert "been detached" in switch.appctl("netdev-dpdk/detach", address)
    assert not re.search(r"\|(ERR|EMER)\|", (switch.folder / "switch.log").read_text())


def test_frames_go_into_the_tunnel(switch):
    assert offer(switch, switch.wires, 0, TRAFFIC) == len(TRAFFIC)
    carried = []
    for frame in switch.wires[1].receive(len(TRAFFIC)):
        outer = Ether(frame)
        assert (outer.dst, outer[IP].src, outer[IP].dst) == (FAR_MAC, NEAR, FAR)
        assert outer[UDP].dport == GENEVE_PORT and frame == with_good_checksums(frame)
        carried.append(bytes(outer[UDP].payload))
    assert sorted(carried) == sorted(GENEVE + frame for frame in raw(TRAFFIC))


def test_frames_come_out_of_the_tunnel_unless_its_checksums_are_wrong(switch):
    def wrapped(packet, ip_checksum=None, udp_checksum=None):
        return (eth(NEAR_MAC, FAR_MAC) / ip4(FAR, NEAR, chksum=ip_checksum)
                / udp(dport=GENEVE_PORT, chksum=udp_checksum) / (GENEVE + bytes(packet)))

    lost = sized(eth() / ip4() / udp())
    packets = [wrapped(lost, ip_checksum=1), wrapped(lost, udp_checksum=1),
               *map(wrapped, TRAFFIC), wrapped(TRAFFIC[0], udp_checksum=0)]
    assert offer(switch, switch.wires, 1, packets) == len(packets)
    assert sorted(switch.wires[0].receive(len(TRAFFIC) + 1)) == sorted(raw(TRAFFIC + TRAFFIC[:1]))


def send_from_host(switch, packet):
    start = len(packet) - len(packet[TCP])
    request = struct.pack("=BB4H", NEEDS_CHECKSUM, GSO_TCPV4 if IP in packet else GSO_TCPV6,
                          start + 20, MSS, start, TCP_CHECKSUM_OFFSET)
    (switch.folder / "large").write_bytes(request + bytes(packet))
    switch.control("exec", "--", sys.executable, "-c", SEND_FILE)


@pytest.mark.parametrize("network", [ip4, ip6])
def test_the_card_cuts_up_a_large_tcp_packet(switch, network):
    packet = sized(eth(SENDER) / network() / tcp(seq=0), 40000)
    payload = bytes(packet[TCP].payload)
    before = switch.counters(NICS[0])
    send_from_host(switch, packet)
    # Open vSwitch ignores the sender's segment size, and fills the port's MTU.
    size = 1500 - len(network() / tcp())
    expected = []
    for index, offset in enumerate(range(0, len(payload), size)):
        header = ip4(id=packet[IP].id + index) if network is ip4 else ip6()
        expected.append(eth(SENDER) / header / tcp(seq=offset) / payload[offset:offset + size])
    assert switch.wires[0].receive(len(expected)) == raw(expected)
    assert switch.counters(NICS[0])["tx-wqes"] - before["tx-wqes"] == 1


def test_open_vswitch_itself_drops_a_large_tcp_packet_bound_for_the_tunnel(switch):
    """This is why no test here has the card cut up a tunnel's packet."""
    before = switch.counters(NICS[1])["tx-wqes"]
    send_from_host(switch, sized(eth(STRANGER) / ip4() / tcp(), 40000))
    switch.wait_until(lambda: int(switch.appctl("coverage/read-counter",
                                                "netdev_push_header_drops")) == 1, "the drop")
    assert switch.counters(NICS[1])["tx-wqes"] == before
