# SPDX-License-Identifier: BSD-3-Clause
"""Starting, stopping, plugging and querying ports and queues, at testpmd's prompt."""

import json
import re
import socket

import pytest
from scapy.layers.l2 import Dot1Q

from lab import NICS, PCI, short_path
from packets import PORT_MACS, STRANGER, eth, flows, ip4, raw, sized, udp

TRAFFIC = flows(100)
FOUR_QUEUES = ("--rxq=4", "--txq=4")


def test_ports_stop_start_reset_and_close(start_lab):
    lab = start_lab()
    assert all(lab.passes(TRAFFIC))
    lab.do("port stop all")
    lab.wires[0].send(TRAFFIC)
    lab.wait_until(lambda: lab.counters(NICS[0])["rx-dropped"] == len(TRAFFIC), "the drops")
    lab.do("port start all")
    assert all(lab.passes(TRAFFIC))
    lab.reconfigure("port reset all")
    assert all(lab.passes(TRAFFIC))
    lab.do("port stop all", "port close all")
    assert "Number of available ports: 0" in lab.command("show port summary all")


def test_a_port_is_detached_and_attached_again(start_lab):
    lab = start_lab()
    for name in NICS[0], "sim0", PCI[0]:
        lab.do("port stop 0", "port detach 0")
        assert "Number of available ports: 1" in lab.command("show port summary all")
        lab.do(f"port attach net_verbs0,dev={name}", "port start 0", "set portlist 0,1")
        assert all(lab.passes(TRAFFIC))


def test_an_unplugged_card_is_reported_and_comes_back(start_lab):
    lab = start_lab()
    lab.control("fault", NICS[0], "unplug")
    lab.read_until("Port 0: device removal event")
    lab.read_until("Done")
    lab.wait_until(lambda: "ports: 1" in lab.command("show port summary all"), "the detach")
    lab.control("fault", NICS[0], "replug")
    lab.do(f"port attach net_verbs0,dev={NICS[0]}", "port start 0", "set portlist 0,1")
    lab.wait_until(lambda: lab.info()["Link status"] == "up", "the link")
    assert all(lab.passes(TRAFFIC))


def test_settings_outlive_a_restart(start_lab):
    lab = start_lab("--mbuf-size=4096")
    lab.reconfigure("port config mtu 0 2000", "port config mtu 1 2000")
    lab.do("vlan set filter on 0", "rx_vlan add 5 0", f"mac_addr set 0 {STRANGER}",
           "set promisc 0 off", "set allmulti 0 on")
    probes = [sized(eth(STRANGER) / Dot1Q(vlan=5), 2018), sized(eth("01:00:5e:00:00:09")),
              sized(eth(STRANGER) / Dot1Q(vlan=6)), sized(eth())]
    before = lab.command("show port info 0")
    for _ in range(2):
        assert lab.passes(probes) == [True, True, False, False]
        lab.reconfigure()
    assert lab.command("show port info 0") == before


def test_port_info_describes_the_card(start_lab):
    lab = start_lab(nics=NICS)
    info = lab.info(1)
    device = lab.control("exec", "--", "ibv_devinfo", "-d", NICS[1])
    assert info["Firmware-version"] == re.search(r"fw_ver:\s+(\S+)", device)[1]
    assert info["Driver name"] == "net_verbs" and info["MAC address"] == PORT_MACS[1]
    assert (info["Link status"], info["Link speed"]) == ("up", "100 Gbps")
    assert (info["Link duplex"], info["MTU"]) == ("full-duplex", "1500")
    assert re.search(r"Device speed capability:.* 100 Gbps",
                     lab.command("show device info net_verbs1"))


def test_the_link_follows_the_cable_and_the_command(start_lab):
    lab = start_lab()
    for down, up in [(lambda: lab.do("set link-down port 0"), lambda: lab.do("set link-up port 0")),
                     (lambda: lab.control("fault", NICS[0], "link-down"),
                      lambda: lab.control("fault", NICS[0], "link-up"))]:
        down()
        lab.wait_until(lambda: lab.info()["Link status"] == "down", "the link to go down")
        assert not any(lab.passes(TRAFFIC))
        up()
        lab.wait_until(lambda: lab.info()["Link status"] == "up", "the link to come up")
        assert all(lab.passes(TRAFFIC))


def test_statistics_count_packets_bytes_and_misses(start_lab):
    def basic(port):
        rows = re.findall(r"([RT]X-\w+): +(\d+)", lab.command(f"show port stats {port}"))
        return {name: int(value) for name, value in rows if int(value) != 0}

    lab = start_lab(*FOUR_QUEUES, "--rxd=64")
    queues = [seen.queue for seen in lab.describe(TRAFFIC)]
    lab.do("clear port xstats all")
    lab.forward(TRAFFIC)
    assert basic(0) == {"RX-packets": 100, "RX-bytes": 12800}
    assert basic(1) == {"TX-packets": 100, "TX-bytes": 12800}
    received, sent = lab.xstats(0), lab.xstats(1)
    for queue in range(4):
        assert received[f"rx_q{queue}_packets"] == queues.count(queue) > 0
        assert sent[f"tx_q{queue}_bytes"] == queues.count(queue) * 128

    lab.reconfigure()
    lab.do("clear port stats all")
    lab.wires[0].send(TRAFFIC[:1] * 100)
    lab.wait_until(lambda: basic(0) == {"RX-missed": 100 - 64}, "the misses")
    assert lab.command(f"show port 0 rxq {queues[0]} desc used count").endswith("= 64\n")
    assert "DONE" in lab.command(f"show port 0 rxq {queues[0]} desc 5 status")
    assert "AVAILABLE" in lab.command(f"show port 0 rxq {queues[0] ^ 1} desc 5 status")


def test_tx_descriptor_status_follows_the_card(start_lab):
    def status():
        return lab.command("show port 1 txq 0 desc 511 status").split()[-1]

    lab = start_lab()
    assert status() == "DONE"
    lab.control("set", NICS[1], "hold=tx")
    lab.do("start tx_first")
    lab.command("stop")
    assert status() == "FULL"
    lab.control("set", NICS[1], "hold=none")
    assert len(lab.wires[1].receive(32)) == 32
    lab.wait_until(lambda: status() == "DONE", "the completion")


def queue_info(lab, direction, port, queue):
    text = lab.command(f"show {direction}q info {port} {queue}")
    return (re.search(r"queue state: (\w+)", text)[1],
            int(re.search(r"Number of [RT]XDs: (\d+)", text)[1]))


@pytest.mark.parametrize("direction, port", [("rx", 0), ("tx", 1)])
def test_queues_stop_and_are_resized_while_the_others_forward(start_lab, direction, port):
    lab = start_lab(*FOUR_QUEUES)
    queues = [seen.queue for seen in lab.describe(TRAFFIC)]
    for queue in 1, 2:
        lab.do(f"port {port} {direction}q {queue} stop")
    passing = raw(packet for packet, queue in zip(TRAFFIC, queues) if queue in (0, 3))
    # testpmd does not poll an Rx queue whose Tx queue is stopped.
    waiting = set(raw(TRAFFIC)) - set(passing) if direction == "tx" else set()
    assert sorted(lab.forward(TRAFFIC, held=len(waiting))) == sorted(passing)

    for queue in 1, 2:
        lab.do(f"port config {port} {direction}q {queue} ring_size {128 * queue}",
               f"port {port} {direction}q {queue} setup")
    assert [queue_info(lab, direction, port, queue) for queue in range(4)] == [
        ("started", 512), ("stopped", 128), ("stopped", 256), ("started", 512)]
    for queue in 1, 2:
        lab.do(f"port {port} {direction}q {queue} start")
    assert set(lab.forward([], held=-len(waiting))) == waiting
    assert all(lab.passes(TRAFFIC))


@pytest.mark.parametrize("direction, port", [("rx", 0), ("tx", 1)])
def test_a_deferred_queue_waits_for_its_own_start(start_lab, direction, port):
    lab = start_lab()
    lab.reconfigure(f"port {port} {direction}q 0 deferred_start on")
    assert queue_info(lab, direction, port, 0)[0] == "stopped"
    waiting = raw(TRAFFIC[:50]) if direction == "tx" else []
    assert lab.forward(TRAFFIC[:50], held=len(waiting)) == []
    lab.do(f"port {port} {direction}q 0 start")
    assert lab.forward(TRAFFIC[50:], held=-len(waiting)) == waiting + raw(TRAFFIC[50:])


def test_any_count_of_queues_forwards_every_frame(start_lab):
    lab = start_lab("--rxd=256")
    for count in 1, 2, 3, 4, 8:
        lab.reconfigure(f"port config all rxq {count}", f"port config all txq {count}")
        lab.do("clear port xstats all")
        assert sorted(lab.forward(TRAFFIC)) == sorted(raw(TRAFFIC))
        counters = lab.xstats(1)
        assert all(counters[f"tx_q{queue}_packets"] > 0 for queue in range(count))


def test_fast_free_is_switched_by_port_and_by_queue(start_lab):
    def where():
        lines = lab.command("show port 1 tx_offload configuration")
        return re.findall(r"(Port|Queue\[ *\d\]) *:.*MBUF_FAST_FREE", lines)

    lab = start_lab("--rxq=2", "--txq=2")
    assert where()[0] == "Port"
    for line, expected in [("port config 1 tx_offload mbuf_fast_free off", []),
                           ("port 1 txq 1 tx_offload mbuf_fast_free on", ["Queue[ 1]"]),
                           ("port config 1 tx_offload mbuf_fast_free on",
                            ["Port", "Queue[ 0]", "Queue[ 1]"])]:
        lab.reconfigure(line)
        assert where() == expected
        assert all(lab.passes(TRAFFIC))


def test_telemetry_shows_each_queue(start_lab):
    lab = start_lab("--rxd=256", without=["--no-telemetry", "--no-shconf"])
    lab.control("fault", NICS[0], "rx-error")
    lab.forward([sized(eth() / ip4() / udp())])
    lab.do("start")
    lab.wait_until(lambda: lab.xstats(0)["rx_recoveries"] == 1, "the recovery")
    lab.command("stop")
    lab.forward(TRAFFIC)
    with (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client,
          short_path(lab.folder / "dpdk/rte/dpdk_telemetry.v2") as address):
        def ask(question):
            client.send(question.encode())
            (answer,) = json.loads(client.recv(1 << 16)).values()
            return answer

        client.connect(address)
        client.recv(1 << 16)
        assert {"/net_verbs/rx_queue", "/net_verbs/tx_queue"} <= set(ask("/"))
        assert ask("/net_verbs/rx_queue,0,0").items() >= {
            "state": "running", "descriptors": 256, "packets": 100, "bytes": 12800, "errors": 1,
            "error_local_protection": 1, "recoveries": 1}.items()
        assert ask("/net_verbs/tx_queue,1,0").items() >= {"packets": 100, "errors": 0}.items()
        lab.do("port 1 txq 0 stop")
        assert ask("/net_verbs/tx_queue,1,0")["state"] == "stopped"
        assert ask("/ethdev/xstats,0")["rx_recoveries"] == 1
        for bad in "", ",0", ",0,1", ",9,0", ",0,-1", ",0,0,0", ",x,0", ",65536,0", ",0,65536":
            assert ask("/net_verbs/rx_queue" + bad) is None, bad


def test_net_mlx5_on_the_same_card_is_warned_of_with_the_option(start_testpmd):
    testpmd = start_testpmd(nics=[f"mlx5_0,pci={PCI[0]}"], ports=["dev=mlx5_0"], eal=[])
    (warning,) = re.findall(r"^net_verbs\w*: .*", testpmd.banner, re.M)
    assert f"`-b {PCI[0]}`" in warning
    testpmd.quit()


def test_a_blocked_card_forwards_beside_a_port_of_net_mlx5(start_lab):
    lab = start_lab(ports=[f"dev={PCI[1]}"], eal=["-b", PCI[1]])
    assert "net_verbs0:" not in lab.banner
    assert [lab.info(port)["Driver name"] for port in (0, 1)] == ["mlx5_pci", "net_verbs"]
    for port in 0, 1:
        assert lab.forward(TRAFFIC, port) == raw(TRAFFIC)
