# SPDX-License-Identifier: BSD-3-Clause
"""The programs of examples/."""

import re
import time

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.layers.vxlan import VXLAN

from e2e_helpers import read_frames, run, succeed
from example_runs import assert_forwards, simulated
from packets import PORT_MACS, SENDER, STRANGER, eth, flows, ip4, raw, sized, tcp, udp
from verbs_tools import captures, examples
from verbs_tools.build import BUILD, ROOT, VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, Session, eal_options

BUILT = BUILD / "examples"


def test_forward(folder):
    assert_forwards(BUILT / "forward", folder)


def test_a_missing_port_is_named(folder):
    result = run(*simulated(BUILT / "forward", ["a"]), cwd=folder)
    assert result.returncode == 1 and "found 1 ports and need 2" in result.stdout + result.stderr


@pytest.mark.parametrize("model", ["cx5", "cx6dx"])  # their clocks differ 6.4-fold
def test_marks_and_timestamps(folder, model):
    packets = [(udp(dport=53), "mark 7"), (udp(sport=53), "no mark"), (tcp(dport=53), "no mark")]
    arrivals = []
    with Session(simulated(BUILT / "marks", [f"a,model={model}"], "--strict-exit"), folder,
                 "listening") as session:
        for length, (transport, mark) in enumerate(packets, start=100):
            captures.write(folder / "in", raw([sized(eth() / ip4() / transport, length)]))
            before = time.monotonic()
            session.control("replay", "a", "in")
            after = time.monotonic()
            stamp = float(session.read_until(" s: "))
            assert session.read_until("\n") == f"{length} bytes, {mark}"
            arrivals.append((before, stamp, after))
            time.sleep(0.1)  # makes the gaps long beside their uncertainty
        session.interrupt()
        session.finish()
    first_before, _zero, first_after = arrivals[0]
    for before, stamp, after in arrivals[1:]:
        assert (before - first_after) * 0.99 < stamp < (after - first_before) * 1.01


def test_vxlan_gateway_translates_both_ways_and_passes_nothing_else(folder):
    def request(address="203.0.113.1", port=80, transport=tcp):
        return sized(eth(STRANGER) / ip4(dst=address) / transport(dport=port), 301)

    def reply(address="10.0.0.5", port=8080):
        return sized(eth(SENDER, STRANGER) / ip4(src=address) / tcp(sport=port), 1401)

    def tunnelled(inner, vni=42, end="192.0.2.1"):
        return eth() / ip4("192.0.2.2", end) / udp(dport=4789) / VXLAN(flags=8, vni=vni) / inner

    strays = [request(), tunnelled(request(), vni=43), tunnelled(request(), end="192.0.2.3"),
              tunnelled(request(port=81)), tunnelled(request(address="203.0.113.2")),
              tunnelled(request(transport=udp))]
    command = simulated(BUILT / "vxlan_gateway", ["a,tx=to-tunnel", "b,tx=to-server"],
                        "--strict-exit")
    with Session(command, folder, "translating") as session:
        for source, target, packets in [("a", "b", [*strays, tunnelled(request())]),
                                        ("b", "a", [reply(port=22), reply("10.0.0.6"), reply()])]:
            captures.write(folder / "in", raw(packets))
            session.control("replay", source, "in")
            session.wait_until_forwarded(source, target)
        session.interrupt()
        session.finish()

    # scapy computes the checksums of the frames that are expected.
    assert read_frames(folder / "to-server") == raw([request("10.0.0.5", 8080)])
    (sent,) = read_frames(folder / "to-tunnel")
    outer = Ether(sent)
    # The card chooses the identifier and the source port.
    assert sent == bytes(
        eth(SENDER, PORT_MACS[0]) / ip4("192.0.2.1", "192.0.2.2", id=outer[IP].id)
        / udp(outer[UDP].sport, 4789, chksum=0) / VXLAN(flags=8, vni=42)
        / reply("203.0.113.1", 80))


def test_fault_test_passes(folder):
    output = succeed(*simulated(BUILT / "fault_test", ["mlx5_0"], "--strict-exit"), cwd=folder)
    assert re.findall(r"(?m)^ok: (\S+): traffic resumes", output) == ["rx-error", "tx-error"]


def test_fault_test_fails_when_nothing_comes_back(folder):
    result = run(*simulated(BUILT / "fault_test", ["mlx5_0"], "--fault=mlx5_0:link-down"),
                 cwd=folder)
    assert result.returncode == 1 and "FAILED" in result.stdout


@pytest.mark.slow
def test_l3fwd_routes_on_a_queue_for_each_lcore(folder):
    (folder / "v4").write_text("R198.18.0.0/15 1\n")
    (folder / "v6").write_text("R2001:0002" + ":0000" * 6 + "/48 1\n")
    packets = flows(200)
    captures.write(folder / "in", raw(packets))
    command = [str(VERBS_SIM), "--strict-exit", f"--control={CONTROL_SOCKET}", "--nic=a",
               "--nic=b,tx=out", "--", str(ROOT / "examples/l3fwd.sh"),
               str(examples.built("l3fwd")), "a", "b", "0,1", *eal_options(512),
               "--log-level=pmd.net.verbs.*:info", "--", "--rule_ipv4=v4", "--rule_ipv6=v6"]
    with Session(command, folder, "entering main loop") as session:
        session.control("replay", "a", "in")
        session.wait_until_forwarded("a", "b")
        assert session.counters("a")["rx-posted"] > 1024  # both rings are long
        session.interrupt()
        session.finish()
    routed = [Ether(frame)[IP] for frame in read_frames(folder / "out")]
    assert (sorted((packet.dst, packet.ttl, bytes(packet.payload)) for packet in routed) ==
            sorted((packet[IP].dst, 63, bytes(packet[IP].payload)) for packet in packets))
    counts = re.findall(r"net_verbs0: Rx queue \d ends with packets=(\d+)", session.transcript)
    assert len(counts) == 2 and "0" not in counts


@pytest.mark.parametrize("link", ["ib", "eth"])
def test_ping_between_two_hosts_over_ud(folder, link):
    def host(station):
        place = folder / str(station)
        place.mkdir()
        command = simulated(BUILT / "ping", [f"a,link={link},station={station}"],
                            "--cable=a:socket=../cable", arguments=",link=ud")
        return Session(command, place, "calling from ")

    with host(1) as first, host(2) as second:
        addresses = [session.read_until("\n") for session in (first, second)]
        assert addresses[0] != addresses[1]
        first.read_until(f"answer from {addresses[1]} after ")
        second.read_until(f"answer from {addresses[0]} after ")
        for session in first, second:
            session.interrupt()
            session.finish()
