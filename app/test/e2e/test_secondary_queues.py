# SPDX-License-Identifier: BSD-3-Clause
"""A secondary process runs the bursts of each kind of queue, while the primary only answers it."""

import time

import pytest

from lab import NIC_SPECS, NICS, SMALL_PAGES, LabSetup, offer
from mlx5_session import IPV4
from packets import PORT_MACS, flows, raw, readdressed
from test_sim_net_mlx5_queues import SCATTER, stream
from test_sim_time import SECOND, SEND_ON_TIMESTAMP
from verbs_tools.testpmd import Testpmd

pytestmark = pytest.mark.root

CX7 = [f"{spec},model=cx7" for spec in NIC_SPECS]
TRAFFIC = flows(40, length=100) + flows(40, length=1514)


def secondary_in(folder, *options):
    return Testpmd(LabSetup(joins=True, ports=[], without=SMALL_PAGES, options=options,
                            eal=["--no-pci", "--proc-type=secondary"]), folder)


def check_forwarding(primary, packets, expected):
    assert offer(primary, primary.wires, 0, packets) == len(packets)
    assert primary.wires[1].receive(len(expected)) == expected


def check_recoveries(primary, secondary, check):
    """`check` must hold before and after each kind of failure."""
    secondary.command("start")
    check()
    for count, fault in enumerate(["rx-error", "queue-fatal", "cq-error"], 1):
        primary.control("fault", NICS[0], fault)
        offer(primary, primary.wires, 0, TRAFFIC[:1])
        primary.wait_until(lambda n=count: primary.xstats(0)["rx_recoveries"] == n,
                           f"the recovery from {fault}")
        check()
    secondary.quit()


@pytest.mark.parametrize("arguments, mode", [
    ("mprq=1", "MPRQ"), ("compress=enhanced", "enhanced"),
    ("mprq=1,compress=enhanced,mini_cqe=headers", "MPRQ"),
])
def test_it_receives_and_recovers(start_primary, folder, arguments, mode):
    primary = start_primary(nics=CX7, arguments=arguments)
    with secondary_in(folder) as secondary:
        assert mode in secondary.burst_mode("rx", 0)
        check_recoveries(primary, secondary,
                         lambda: check_forwarding(primary, TRAFFIC, raw(TRAFFIC)))


def test_it_frees_frames_that_were_lent_before_it_came(start_primary, folder):
    """The primary leaves some in the Tx ring, whose completions the secondary then reads."""
    primary = start_primary("--tx-offloads=0", arguments="mprq=1")
    assert primary.forward(TRAFFIC) == raw(TRAFFIC)
    with secondary_in(folder, "--tx-offloads=0") as secondary:
        secondary.command("start")
        for _ in range(8):
            check_forwarding(primary, TRAFFIC, raw(TRAFFIC))
        secondary.quit()


@pytest.mark.parametrize("arguments", ["", "mprq=1"], ids=["plain", "mprq"])
def test_it_gets_merged_packets(start_primary, folder, arguments):
    options = ["--enable-lro", "--max-lro-pkt-size=9000", "--max-pkt-len=9216", *SCATTER]
    segments, whole = stream(IPV4, 1, 8)
    primary = start_primary(*options, arguments=f"lro_timeout_usec=65000,{arguments}")

    def check():
        # While they are held back, no timeout can fall between two segments.
        primary.control("set", NICS[0], "hold=rx")
        primary.wires[0].send(segments)
        primary.control("set", NICS[0], "hold=none")
        assert primary.wires[1].receive(1) == [whole]

    with secondary_in(folder, *options) as secondary:
        check_recoveries(primary, secondary, check)


def test_it_polls_a_shared_queue_for_two_ports(start_primary, folder):
    options = ["--rxq-share", "--forward-mode=shared_rxq"]
    primary = start_primary(*options, ports=[f"dev={NICS[0]},share_rx=1"] * 2)

    def received():
        return [primary.xstats(port)["rx_good_packets"] for port in (0, 1)]

    def check():
        before = received()
        frames = [readdressed(packet, PORT_MACS[index % 4 == 0], packet.src)
                  for index, packet in enumerate(TRAFFIC)]
        assert offer(primary, primary.wires, 0, frames) == 80
        primary.wait_until(lambda: sum(received()) >= sum(before) + 80, "the frames to be read")
        assert received() == [before[0] + 60, before[1] + 20]

    with secondary_in(folder, *options) as secondary:
        primary.do("set promisc all off", f"mac_addr set 1 {PORT_MACS[1]}")
        assert "shared" in secondary.burst_mode("rx", 1)
        check_recoveries(primary, secondary, check)


@pytest.mark.parametrize("real_time", [0, 1], ids=["free-running", "real-time"])
def test_it_reads_the_clock_and_sends_at_given_times(start_primary, folder, real_time):
    options = [f"--tx-offloads={SEND_ON_TIMESTAMP:#x}", "--txd=64", "--burst=1", "--portmask=1"]
    primary = start_primary(*options, nics=[f"{spec},real-time={real_time}" for spec in CX7])
    gap = SECOND // 100

    def waited():
        counters = primary.counters(NICS[0])
        return counters["tx-waits"] - counters["tx-waits-late"]

    with secondary_in(folder, *options) as secondary:
        # Without retry, testpmd's times run on with each packet that a full ring refuses.
        secondary.command("set fwd txonly retry")
        secondary.command("set burst tx delay 100 retry 1000000")
        secondary.command(f"set txtimes {gap},0")
        start = time.monotonic_ns()
        secondary.command("start")
        primary.wires[0].receive(10)
        assert time.monotonic_ns() - start > 8 * gap
        primary.control("fault", NICS[0], "tx-error")
        primary.wait_until(lambda: primary.xstats(0)["tx_recoveries"] == 1, "the recovery")
        before = waited()
        primary.wait_until(lambda: waited() > before, "a frame that waits")
        secondary.quit()
    assert primary.xstats(0)["tx_early"] == 0


@pytest.mark.parametrize("arguments", ["queue_drops=1", "compress=enhanced"])
def test_it_reads_and_resets_each_queues_drops(start_primary, folder, arguments):
    primary = start_primary("--rxq=2", "--txq=2", "--rxd=64", nics=CX7, arguments=arguments)
    primary.do("flow create 0 ingress pattern eth / end actions queue index 1 / end")
    names = ["rx_q0_out_of_buffer", "rx_q1_out_of_buffer", "rx_q1_errors", "rx_missed_errors"]

    def drops(process):
        xstats = process.xstats(0)
        return [xstats[name] for name in names]

    with secondary_in(folder, "--rxq=2", "--txq=2") as secondary:
        assert offer(primary, primary.wires, 0, TRAFFIC) == 64
        assert drops(secondary) == drops(primary) == [0, 16, 16, 16]
        offer(primary, primary.wires, 0, TRAFFIC[:3])
        secondary.command("clear port xstats 0")
        offer(primary, primary.wires, 0, TRAFFIC[:5])
        assert drops(secondary) == drops(primary) == [0, 5, 5, 5]
        secondary.quit()
