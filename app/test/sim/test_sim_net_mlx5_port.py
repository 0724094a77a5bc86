# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for the physical port, for loopback, and for what `without=` takes away."""

import re

import pytest
from scapy.layers.inet import UDP
from scapy.layers.l2 import Dot1Q, Ether

from e2e_helpers import read_frames
from mlx5_session import ETHER, IPV4, Forwarder
from sim_helpers import wait_until

pytestmark = pytest.mark.slow

FCS = 4
OWN_ADDRESSES = ("02:56:53:00:00:01", "02:56:53:00:00:02")
CASTS = {"unicast": ETHER.dst, "multicast": "01:00:5e:00:00:07", "broadcast": "ff:ff:ff:ff:ff:ff"}


def frame(destination, length, *tags):
    headers = Ether(src=ETHER.src, dst=destination)
    for layer in *tags, IPV4, UDP():
        headers /= layer
    return bytes(headers / bytes(length - len(headers)))


def ethtool(simulator, *arguments):
    return simulator.ctl("exec", "--", "/usr/sbin/ethtool", *arguments)


def test_testpmd_and_ethtool_see_one_port(simulator, driver):
    forwarder = Forwarder(simulator, driver=driver)
    assert "Link speed: 100 Gbps" in forwarder.command("show port info 0")
    ethtool(simulator, "-s", "sim0", "autoneg", "off", "speed", "25000")
    wait_until(lambda: "Link speed: 25 Gbps" in forwarder.command("show port info 0"))

    forwarder.commands("set flow_ctrl rx off 0", "set flow_ctrl tx off 1")
    assert [re.findall(r"[RT]X:\s+(\w+)", ethtool(simulator, "-a", interface))
            for interface in ("sim0", "sim1")] == [["off", "on"], ["on", "off"]]
    ethtool(simulator, "-A", "sim0", "rx", "on", "tx", "off")
    pause = forwarder.command("show port 0 flow_ctrl")
    assert re.findall(r"[RT]x pause: (\w+)", pause) == ["on", "off"]

    dump = forwarder.command("show port 1 module_eeprom")
    ours = bytes.fromhex("".join(re.findall(r"^[0-9A-F]{8}: ([0-9A-F ]{47})", dump, re.M)))
    rows = re.findall(r"^0x\w+:(.*)", ethtool(simulator, "-m", "sim1", "hex", "on"), re.M)
    assert ours == bytes.fromhex("".join(rows))
    assert (len(ours), ours[148:157]) == (640, b"verbs-sim")
    forwarder.finish()


def test_the_port_counts_its_frames(simulator, driver):
    traffic = {cast: [frame(address, 100 * count + index) for index in range(count)]
               for count, (cast, address) in enumerate(CASTS.items(), 2)}
    good = sum(traffic.values(), [])
    overruns = {0: [frame(ETHER.dst, 70)], 5: [frame(ETHER.dst, 90, Dot1Q(prio=5))] * 2}
    lost = sum(overruns.values(), [])
    forwarder = Forwarder(simulator, options=["--rxd=64"], driver=driver)
    forwarder.command("start")
    simulator.ctl("fault", "a", "rx-loss,count=4")
    assert forwarder.replay(good[:4]).endswith(" 0 delivered, 4 dropped\n")
    simulator.ctl("fault", "a", f"rx-overrun,count={len(lost)}")
    forwarder.replay(lost + good)
    forwarder.wait_until_sent(len(good))
    assert simulator.counters("a")["rx-dropped-overrun"] == len(lost)

    def counts(direction, on_wire):
        expected = {f"{direction}_phy_packets": len(on_wire),
                    f"{direction}_phy_bytes": sum(len(each) + FCS for each in on_wire)}
        for cast, frames in traffic.items():
            expected[f"{direction}_{cast}_packets"] = len(frames)
            expected[f"{direction}_{cast}_bytes"] = sum(map(len, frames))
        return expected

    def check(port, expected):
        xstats = forwarder.xstats(port)
        assert {name: xstats.get(name) for name in expected} == expected

    check(0, counts("rx", lost + good) | {
        "rx_phy_crc_errors": 4, "rx_phy_discard_packets": len(lost), "tx_phy_packets": 0,
        **{f"rx_prio{priority}_buf_discard_packets": len(overruns.get(priority, []))
           for priority in range(8)}, "rx_out_of_buffer": 0})
    check(1, counts("tx", good) | {"rx_phy_packets": 0})

    forwarder.commands("stop", "clear port xstats 0")
    delivered = int(re.search(r"(\d+) delivered", forwarder.replay(good[:1] * 100))[1])
    assert 0 < delivered <= 64
    check(0, {"rx_out_of_buffer": 100 - delivered, "rx_phy_packets": 100,
              "rx_phy_discard_packets": 0})
    # Clearing the port's xstats leaves the card's counters alone.
    assert f" rx_packets_phy: {len(lost + good) + 100}\n" in ethtool(simulator, "-S", "sim0")
    forwarder.finish()


def test_a_virtual_function_sees_only_its_own_share(simulator, driver):
    forwarder = Forwarder(simulator, ",vf=1", driver=driver)
    assert "return code = -95" in forwarder.command("set flow_ctrl rx off 0")
    assert "hexdump" not in forwarder.command("show port 0 module_eeprom")
    assert "Link speed: 100 Gbps" in forwarder.command("show port info 0")
    forwarder.replay([frame(OWN_ADDRESSES[0], 80)] * 3)
    xstats = forwarder.xstats(0)
    assert (xstats["rx_unicast_bytes"], xstats["rx_phy_packets"]) == (240, 0)
    forwarder.finish()


def test_loopback_mode_turns_back_frames_for_the_port_itself(simulator, driver):
    """What port 1 gets back is forwarded, like any frame, and leaves through port 0."""
    own, others = [frame(OWN_ADDRESSES[1], 80)], [frame(each, 90) for each in CASTS.values()]
    forwarder = Forwarder(simulator, driver=driver)
    forwarder.command("start")
    forwarder.replay(own)
    forwarder.wait_until_sent(1)
    forwarder.commands("stop", "port stop all", "port config 1 loopback 1", "port start all",
                       "start")
    forwarder.replay(others + own)
    wait_until(lambda: simulator.counters("a")["tx-sent"] > 0)
    assert forwarder.finish(4) == own + others
    assert read_frames(simulator.folder / "back.pcap") == own


def test_only_standard_tunnel_ports_are_accepted(simulator, driver):
    forwarder = Forwarder(simulator, driver=driver)
    refused = [tunnel for tunnel in ("vxlan 4789", "vxlan 4790", "vxlan-gpe 4790", "geneve 7")
               if "not supported" in forwarder.command(
                   f"port config 0 udp_tunnel_port add {tunnel}")]
    assert refused == ["vxlan 4790", "geneve 7"]
    forwarder.finish()


@pytest.mark.parametrize("nic, device, missing", [
    (",without=keep-fcs,without=geneve", "", {"KEEP_CRC", "GENEVE_TNL_TSO"}),
    (",without=software-parser", "", {"IP_TNL_TSO", "UDP_TNL_TSO"}),
    (",without=devx,without=geneve", ",dv_flow_en=0", {"GENEVE_TNL_TSO"}),
])
def test_a_missing_capability_takes_its_offloads_along(simulator, nic, device, missing):
    forwarder = Forwarder(simulator, nic, device)
    offered = forwarder.offloads("rx") | forwarder.offloads("tx")
    assert {"KEEP_CRC", "GENEVE_TNL_TSO", "IP_TNL_TSO", "UDP_TNL_TSO"} - offered == missing
    forwarder.finish()
