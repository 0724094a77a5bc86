# SPDX-License-Identifier: BSD-3-Clause
"""Open vSwitch on ports that are virtual devices."""

import re

import pytest
from scapy.layers.l2 import Dot1Q

from lab import NICS, offer
from packets import SENDER, STRANGER, eth, flows, ip4, ip6, sized, tcp, udp
from switch import open_switch

pytestmark = pytest.mark.slow

# Frames between two stations, so that the switch learns one on each side.
TRAFFIC = [flows(60) + flows(10, length=1514) + [sized(eth() / Dot1Q(vlan=3) / ip4() / udp())]]
TRAFFIC.append([eth(SENDER, STRANGER, type=packet.type) / packet.payload for packet in TRAFFIC[0]])


@pytest.fixture(name="switch")
def running_switch(folder):
    with open_switch(folder, "--no-pci") as switch:
        yield switch


def test_switching_with_a_new_mtu_and_a_port_taken_out_and_put_back(switch):
    switch.add_port(0, "options:n_rxq=2")
    switch.add_port(1)
    assert switch.switches(0, TRAFFIC[0]) and switch.switches(1, TRAFFIC[1])
    assert re.search(rf"\b1 +0 +{SENDER}", switch.appctl("fdb/show", "br0"))

    jumbo = flows(10, length=9014)
    assert offer(switch, switch.wires, 0, jumbo) == 0
    for port in "p0", "p1":
        switch.vsctl("set", "Interface", port, "mtu_request=9000")
        assert switch.vsctl("get", "Interface", port, "mtu") == "9000"
    assert switch.switches(0, jumbo) and switch.switches(1, TRAFFIC[1])

    switch.vsctl("del-port", "p1")
    assert offer(switch, switch.wires, 1, TRAFFIC[1]) == 0
    assert "mtu 1500" in switch.control("exec", "--", "ip", "link", "show", "sim1")
    switch.add_port(1, "mtu_request=9000")
    assert switch.switches(0, jumbo) and switch.switches(1, TRAFFIC[1])

    counters = switch.tool("ovs-ofctl", "dump-ports", "br0", "p1")
    assert f"rx pkts={len(TRAFFIC[1])}, bytes={sum(map(len, TRAFFIC[1]))}," in counters
    log = (switch.folder / "switch.log").read_text()
    assert not re.search(r"\|(ERR|EMER)\|", log)
    # It frees the pool of an old MTU only if every mbuf has come back.
    assert log.count("Freeing mempool") >= 2


def test_hardware_offload_marks_what_verbs_can_match_and_leaves_the_rest(switch):
    """Its IP rules ask for the absence of tags and fragments, which verbs cannot say."""
    switch.vsctl("set", "Open_vSwitch", ".", "other_config:hw-offload=true")
    switch.add_port(0, "options:n_rxq=2", device=f"net_verbs0,dev={NICS[0]},steering=verbs")
    switch.add_port(1)
    tagged = [sized(eth() / Dot1Q(vlan=3, type=0x88B5))]

    def marked_flows():
        assert switch.switches(0, tagged + TRAFFIC[0])
        return switch.appctl("dpctl/dump-flows", "type=partially-offloaded")

    switch.wait_until(lambda: "0x88b5" in marked_flows(), "a rule with mark and rss")
    assert "ipv4" not in marked_flows()
    assert re.search(r"phwol hits: [1-9]", switch.appctl("dpif-netdev/pmd-stats-show"))


def test_hardware_offload_marks_ip_flows(switch):
    switch.vsctl("set", "Open_vSwitch", ".", "other_config:hw-offload=true")
    switch.add_port(0, "options:n_rxq=2")
    switch.add_port(1)
    kinds = [(name, network, protocol, transport)
             for name, network in [("ipv4", ip4), ("ipv6", ip6)]
             for protocol, transport in [("tcp", tcp), ("udp", udp)]]
    switch.tool("ovs-ofctl", "del-flows", "br0")
    for name, _network, protocol, _transport in kinds:
        match = protocol if name == "ipv4" else f"{protocol}6"
        switch.tool("ovs-ofctl", "add-flow", "br0", f"in_port=p0,{match},tp_dst=80,actions=p1")
    wanted = [sized(eth() / network() / transport(dport=80)) for _, network, _, transport in kinds]
    others = [sized(eth() / network() / transport(dport=81)) for _, network, _, transport in kinds]

    def all_offloaded():
        assert switch.switches(0, wanted)
        marked = switch.appctl("dpctl/dump-flows", "type=partially-offloaded")
        return all(re.search(rf"{name}\(.*{protocol}\(dst=80\)", marked)
                   for name, _network, protocol, _transport in kinds)

    def hits():
        counts = re.findall(r"phwol hits: (\d+)", switch.appctl("dpif-netdev/pmd-stats-show"))
        return sum(map(int, counts))

    switch.wait_until(all_offloaded, "a rule for each flow")
    before = hits()
    # The switch trusts a mark, so a frame that wrongly got one would come out first.
    assert offer(switch, switch.wires, 0, others) == len(others)
    assert switch.switches(0, wanted * 10)
    switch.wait_until(lambda: hits() >= before + 10 * len(wanted), "the marks to be counted")
    assert hits() == before + 10 * len(wanted)
