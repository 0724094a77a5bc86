# SPDX-License-Identifier: BSD-3-Clause
"""Which frames a port takes: by address, by VLAN and by length."""

import itertools
import re

import pytest
from scapy.layers.l2 import Dot1Q

from packets import BROADCAST, PORT_MACS, STRANGER, eth, ip4, raw, readdressed, sized, udp

GROUP, OTHER_GROUP = "01:00:5e:01:01:01", "01:1b:19:00:00:00"
IPV6_GROUP = "33:33:ff:00:00:01"  # always taken, for neighbour discovery
PEER = "02:00:00:00:00:01"


def heard(lab, *addresses):
    passed = lab.passes([sized(eth(address) / ip4() / udp()) for address in addresses])
    return list(itertools.compress(addresses, passed))


def test_promiscuous_and_all_multicast_modes(start_lab):
    lab = start_lab()
    everyone = [PORT_MACS[0], BROADCAST, IPV6_GROUP, GROUP, STRANGER]
    assert lab.info()["Promiscuous mode"] == "enabled"
    assert heard(lab, *everyone) == everyone
    for line, count in [("set promisc 0 off", 3), ("set allmulti 0 on", 4), ("set promisc 0 on", 5),
                        ("set allmulti 0 off", 5), ("set promisc 0 off", 3)]:
        lab.do(line)
        assert heard(lab, *everyone) == everyone[:count], line


def test_addresses_are_added_and_removed(start_lab):
    lab = start_lab()
    own = PORT_MACS[0]
    for line, expected in [("set promisc 0 off", [own]),
                           (f"mac_addr add 0 {STRANGER}", [own, STRANGER]),
                           (f"mac_addr add 0 {STRANGER}", [own, STRANGER]),
                           (f"mac_addr remove 0 {STRANGER}", [own]),
                           (f"mcast_addr add 0 {GROUP}", [own, GROUP]),
                           (f"mcast_addr add 0 {OTHER_GROUP}", [own, GROUP, OTHER_GROUP]),
                           (f"mcast_addr remove 0 {GROUP}", [own, OTHER_GROUP]),
                           (f"mac_addr set 0 {STRANGER}", [STRANGER, OTHER_GROUP])]:
        lab.do(line)
        assert heard(lab, own, STRANGER, GROUP, OTHER_GROUP) == expected, line


def test_bad_addresses_and_one_too_many_are_refused(start_lab):
    lab = start_lab()
    lab.do("set promisc 0 off")
    assert "error" in lab.command("mac_addr add 0 00:00:00:00:00:00")
    assert "error" in lab.command(f"mac_addr remove 0 {PORT_MACS[0]}")
    limit = int(lab.info()["Maximum number of MAC addresses"])
    *fitting, extra = [f"02:aa:00:00:{index >> 8:02x}:{index & 255:02x}" for index in range(limit)]
    lab.do(*(f"mac_addr add 0 {address}" for address in fitting))
    assert "error" in lab.command(f"mac_addr add 0 {extra}")
    assert heard(lab, PORT_MACS[0], *fitting, extra) == [PORT_MACS[0], *fitting]


def tagged(*tags):
    """A frame whose length grows with its tags, so that frames with fewer can be compared."""
    headers = eth()
    for tag in tags:
        headers /= Dot1Q(vlan=tag & 0xFFF, prio=tag >> 13)
    return headers / sized(ip4() / udp())


def test_vlan_filter_and_stripping_see_the_outer_tag_only(start_lab):
    lab = start_lab()
    lab.do("set promisc 0 off", "vlan set filter on 0", "rx_vlan add 100 0")
    stacks = [(), (100,), (200,), (0x2000 | 100, 0x4000 | 200), (200, 100)]
    for filtering, stripping in itertools.product(("on", "off"), repeat=2):
        lab.do(f"vlan set filter {filtering} 0", f"vlan set strip {stripping} 0")
        wanted = [tags for tags in stacks if filtering == "off" or tags[:1] != (200,)]
        assert lab.forward([tagged(*tags) for tags in stacks]) == raw(
            tagged(*tags[stripping == "on":]) for tags in wanted), (filtering, stripping)

    lab.do("vlan set strip on 0")
    seen = lab.describe([tagged(*tags) for tags in stacks])
    assert [one.vlan for one in seen] == [tags[0] if tags else None for tags in stacks]
    assert ["VLAN_STRIPPED" in one.flags for one in seen] == list(map(bool, stacks))
    lab.do("vlan set strip off 0", "vlan set filter on 0", "rx_vlan rm 100 0")
    assert lab.passes([tagged(), tagged(100)]) == [True, False]


@pytest.mark.parametrize("model", ["cx4", "cx5", "cx6dx"])
def test_a_vlan_tag_is_inserted_before_any_other(start_lab, model):
    lab = start_lab("--forward-mode=mac", nics=["mlx5_0", f"mlx5_1,model={model}"])
    lab.reconfigure("tx_vlan set 1 51")
    assert lab.forward([tagged(), tagged(0x6000 | 7)]) == [
        readdressed(packet, PEER, PORT_MACS[1]) for packet in (tagged(51), tagged(51, 0x6007))]


def fits(lab, mtu):
    """Frames up to the MTU pass, with a tag too, and longer ones do not."""
    probes = [sized(eth() / ip4() / udp(), length) for length in (1500, mtu + 14)]
    probes += [sized(eth() / Dot1Q(), mtu + 18), sized(eth() / ip4() / udp(), mtu + 19)]
    return lab.passes(probes) == [True, True, True, False]


def test_the_mtu_changes_at_the_prompt(start_lab):
    lab = start_lab("--enable-scatter", "--tx-offloads=0x8000")
    for mtu in 1500, 2400, 4800, 9000, 1500:
        lab.reconfigure(f"port config mtu 0 {mtu}", f"port config mtu 1 {mtu}")
        assert lab.info()["MTU"] == str(mtu)
        assert fits(lab, mtu), mtu


@pytest.mark.parametrize("mtu", [1500, 9000])
def test_the_mtu_is_set_on_the_command_line(start_lab, mtu):
    assert fits(start_lab(f"--max-pkt-len={mtu + 18}", "--mbuf-size=9500"), mtu)


def test_frames_around_an_mbufs_size_are_scattered_and_sent_whole(start_lab):
    lab = start_lab("--mbuf-size=2048", "--max-pkt-len=9000", "--enable-scatter",
                    "--tx-offloads=0x8000")
    room = 2048 - 128
    packets = [sized(eth() / ip4() / udp(), edge + step)
               for edge in (room, 2048, 2 * room, 4 * room) for step in (-5, -1, 0, 1, 4, 5)]
    assert lab.forward(packets) == raw(packets)
    assert [(seen.length, seen.segments) for seen in lab.describe(packets)] == [
        (len(packet), -(-len(packet) // room)) for packet in packets]


def test_jumbo_frames_in_small_mbufs_without_the_scatter_offload(start_lab):
    lab = start_lab("--mbuf-size=2048", "--tx-offloads=0x8000")
    lab.do("port stop all", "port config mtu 0 9000", "port config mtu 1 9000")
    assert re.search("net_verbs0: .*SCATTER", lab.command("port start 0"))
    lab.reconfigure("port config 0 rx_offload scatter on", "port config 1 rx_offload scatter on")
    assert fits(lab, 9000)
