# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's example programs, built from their unmodified sources."""

import contextlib
import os
import re

import pytest
from scapy.layers.inet import IP

from by_address import allow, announced, with_variable
from lab import NICS, PCI, SIMULATOR, offer, wires_in
from packets import PORT_MACS, eth, flows, ip4, ip6, readdressed, sized, tcp, udp
from verbs_tools import examples
from verbs_tools.testpmd import Session, eal_options

pytestmark = pytest.mark.slow

# Queue 0 of each port on lcore 0, and queue 1 on lcore 1.
TWO_QUEUES = "--config=(0,0,0),(0,1,1),(1,0,0),(1,1,1)"
NEXT_HOPS = ("02:00:00:00:00:00", "02:00:00:00:00:01")


@contextlib.contextmanager
def running(folder, name, ready, *options, arguments="", megabytes=512):
    ports = [f"--vdev=net_verbs{index},dev={nic}{arguments}" for index, nic in enumerate(NICS)]
    command = [*SIMULATOR, "--", os.fspath(examples.built(name)), *eal_options(megabytes),
               "--no-pci", "--log-level=pmd.net.verbs.*:info", *ports, "--", "-p3", *options]
    with wires_in(folder) as wires, Session(command, folder, ready) as session:
        yield session, wires
        session.interrupt()
        session.finish()


def routed(packet, port):
    """As l3fwd sends it on. It leaves the hop limit of IPv6 alone."""
    packet = packet.copy()
    if IP in packet:
        packet[IP].ttl -= 1
    return readdressed(packet, NEXT_HOPS[port], PORT_MACS[port])


def exchange(session, wires, port, packets, expected):
    """Check that exactly the expected frames leave each port."""
    before = [session.counters(nic)["tx-sent"] for nic in NICS]
    assert offer(session, wires, port, packets) == len(packets)
    for wire, frames in zip(wires, expected):
        assert sorted(wire.receive(len(frames))) == sorted(frames)
    assert [session.counters(nic)["tx-sent"] - sent
            for nic, sent in zip(NICS, before)] == list(map(len, expected))


def test_l2fwd_forwards_both_ways(folder):
    packets = flows(100) + flows(50, length=1514)
    with running(folder, "l2fwd", "entering main loop on lcore 1", "-P", "-T0") as (session, wires):
        for port in 0, 1:
            out = [readdressed(packet, NEXT_HOPS[1 - port], PORT_MACS[1 - port])
                   for packet in packets]
            exchange(session, wires, port, packets, [out, []] if port else [[], out])


def routes(folder, exact):
    """Write l3fwd's two rule files. Returns its options, and packets with their ports."""
    rules, packets = {ip4: [], ip6: []}, []
    for index in range(16):
        port, transport = index % 2, (udp, tcp)[index // 2 % 2]
        for network, source, target, prefix in [
                (ip4, f"198.18.0.{index}", f"198.19.{index}.0", 24),
                (ip6, "2001:0002" + ":0000" * 5 + f":{index:04x}",
                 f"2001:0002:0000:{index:04x}" + ":0000" * 4, 64)]:
            protocol = "0x11" if transport is udp else "0x06"
            rules[network].append(f"R{target} {source} 6000 5000 {protocol} {port}\n" if exact
                                  else f"R{target}/{prefix} {port}\n")
            packets += [(sized(eth() / network(source, target) / transport(), length), port)
                        for length in (80, 1514)]
    (folder / "v4").write_text("".join(rules[ip4]))
    (folder / "v6").write_text("".join(rules[ip6]))
    return ["--rule_ipv4=v4", "--rule_ipv6=v6"], packets


# Exact match serves one family at a time.
@pytest.mark.parametrize("lookup, families", [("lpm", (4, 6)), ("fib", (4, 6)), ("em", (4,)),
                                              ("em", (6,))], ids=["lpm", "fib", "em4", "em6"])
def test_l3fwd_routes_on_two_queues_a_port(folder, lookup, families):
    options, packets = routes(folder, exact=lookup == "em")
    packets = [(packet, port) for packet, port in packets if packet.version in families]
    options += ["--ipv6"] if families == (6,) else []
    arguments = ",ptype=exact" if lookup == "em" else ""
    with running(folder, "l3fwd", "entering main loop", "-P", f"--lookup={lookup}", TWO_QUEUES,
                 *options, arguments=arguments, megabytes=1024) as (session, wires):
        expected = [[routed(packet, port) for packet, port in packets if port == out]
                    for out in (0, 1)]
        for port in 0, 1:
            exchange(session, wires, port, [packet for packet, _port in packets], expected)
    # The driver logs each queue's counters when the port closes.
    received = re.findall(r"Rx queue \d ends with packets=(\d+)", session.transcript)
    assert len(received) == 4 and "0" not in received


@pytest.mark.parametrize("variable", [None, "all"], ids=["net_mlx5", "net_verbs"])
def test_l3fwd_configured_for_net_mlx5_needs_only_the_variable(folder, variable):
    options, packets = routes(folder, exact=False)
    command = [*with_variable(variable), *SIMULATOR, "--", os.fspath(examples.built("l3fwd")),
               *eal_options(1024), *allow(*(f"{address},txq_inline_mpw=128" for address in PCI)),
               "--", "-p3", "-P", TWO_QUEUES, *options]
    expected = [[routed(packet, port) for packet, port in packets if port == out] for out in (0, 1)]
    with wires_in(folder) as wires, Session(command, folder, "entering main loop") as session:
        for port in 0, 1:
            exchange(session, wires, port, [packet for packet, _port in packets], expected)
        session.interrupt()
        session.finish()
    assert announced(session.banner) == (dict(enumerate(PCI)) if variable else {})
    assert session.banner.count("Probe PCI driver: mlx5_pci") == (0 if variable else 2)


def test_l3fwd_power_sleeps_until_an_interrupt(folder):
    packets = [sized(eth() / ip4(f"198.18.0.{index}", "2.1.1.1") / udp()) for index in range(20)]
    with running(folder, "l3fwd-power", "entering main interrupt loop", "-P", "--interrupt-only",
                 "--config=(0,0,1),(1,0,1)") as (session, wires):
        def is_woken():
            """It also wakes by itself every 10 ms, and frames that come then need no interrupt."""
            exchange(session, wires, 0, packets, [[], [routed(packet, 1) for packet in packets]])
            return session.has_printed("lcore 1 is waked up from rx interrupt on port 0 queue 0")

        for _ in range(3):
            session.wait_until(is_woken, "an interrupt")
        assert session.counters(NICS[0])["cq-events"] >= 3
