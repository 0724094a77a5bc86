# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own driver, which was written for real cards, vouches for the simulator."""

import contextlib
import os
import random
import re
import time
from pathlib import Path

import pexpect
import pytest
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import ARP, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from scapy.utils import RawPcapReader, RawPcapWriter

SHARED_CAPTURES = Path(__file__).resolve().parents[4] / "shared/captures"
CPUS = ",".join(str(cpu) for cpu in sorted(os.sched_getaffinity(0))[:4])
ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
IPV4 = IP(src="192.0.2.1", dst="192.0.2.2")
IPV6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
KINDS = [
    ETHER / IPV4 / TCP(), ETHER / IPV4 / UDP(), ETHER / IPV6 / TCP(), ETHER / IPV6 / UDP(),
    ETHER / IPV4 / ICMP(), ETHER / Dot1Q(vlan=5) / IPV4 / UDP(),
    ETHER / IPV6 / IPv6ExtHdrFragment(m=1) / UDP(), ETHER / IPV4 / GRE() / IPV4 / UDP(),
    ETHER / IPV4 / UDP() / VXLAN() / ETHER / IPV4 / TCP(),
    ETHER / ARP(hwsrc=ETHER.src, psrc=IPV4.src, pdst=IPV4.dst),
]


def write_capture(path, frames):
    with RawPcapWriter(str(path), linktype=1) as capture:
        capture.write_header(None)
        for frame in frames:
            capture.write_packet(frame, sec=0, usec=0)
    return path


def read_capture(path):
    with contextlib.closing(RawPcapReader(str(path))) as capture:
        return [frame for frame, _ in capture]


def mixed_traffic(largest):
    """Runs of alike frames, so that compression sessions of many lengths form."""
    chance = random.Random(1)
    frames = []
    for _ in range(150):
        kind = chance.choice(KINDS)
        size = chance.choice([0, 20, 200, largest - len(kind)])
        frames += [bytes(kind / chance.randbytes(size))] * chance.randint(1, 40)
    return frames


class Forwarder:
    """testpmd with net_mlx5, forwarding from NIC a to NIC b."""

    def __init__(self, simulator, nic="", device="", options=()):
        self.simulator = simulator
        self.session = simulator.start(
            "--strict-exit", "--nic", f"a,pci=0000:7f:00.0{nic}",
            "--nic", f"b,pci=0000:7f:00.1,tx=out.pcap{nic}", "--",
            "dpdk-testpmd", "--no-huge", "-m", "256", "--no-shconf", "--no-telemetry",
            "--lcores", f"(0,1)@({CPUS})",
            "-a", f"0000:7f:00.0,dv_flow_en=0{device}", "-a", f"0000:7f:00.1,dv_flow_en=0{device}",
            "--", "-i", "--total-num-mbufs=4096", "--no-flush-rx", "--disable-link-check",
            *options)
        self.session.expect_exact("testpmd> ")

    def command(self, line):
        """A second, unknown word marks the end, since the prompt is echoed more than once."""
        self.session.sendline(line)
        self.session.sendline("end-of-output")
        self.session.expect("Command not found|Bad arguments")
        return self.session.before

    def replay(self, frames):
        capture = write_capture(self.simulator.folder / "in.pcap", frames)
        return self.simulator.ctl("replay", "a", capture)

    def finish(self, frames):
        deadline = time.monotonic() + 60
        while (sent := self.simulator.counters("b")["tx-sent"]) < frames:
            assert time.monotonic() < deadline, f"{sent} of {frames}"
        self.session.sendline("quit")
        self.session.expect(pexpect.EOF)
        self.session.close()
        assert self.session.exitstatus == 0, self.session.before
        return read_capture(self.simulator.folder / "out.pcap")


@pytest.mark.parametrize("nic, device, options, largest", [
    pytest.param("", "", (), 1514, id="vector"),
    pytest.param(",session-wrap=1", ",rx_vec_en=0", (), 1514, id="scalar-wrapping"),
    pytest.param("", ",txqs_min_inline=0", (), 1514, id="inline"),
    pytest.param(",model=cx4", "", (), 1514, id="cx4"),
    pytest.param(",model=cx6dx", ",txq_mpw_en=0,rxq_cqe_comp_en=0", (), 1514, id="cx6dx-plain"),
    pytest.param("", "", ("--max-pkt-len=9216", "--enable-scatter", "--tx-offloads=0x8000",
                          "--rxd=1024", "--txd=1024"), 9212, id="jumbo-scatter"),
])
def test_frames_are_forwarded_byte_for_byte(simulator, nic, device, options, largest):
    frames = mixed_traffic(largest)
    for path in sorted(SHARED_CAPTURES.glob("*.pcap*")):
        if "sll" not in path.name:
            frames += [frame for frame in read_capture(path) if len(frame) <= largest]
    forwarder = Forwarder(simulator, nic, device, options)
    forwarder.command("start")
    count = len(frames)
    assert forwarder.replay(frames) == f"a: {count} frames, {count} delivered, 0 dropped\n"
    assert (simulator.counters("a")["rx-sessions"] > 0) == ("comp_en=0" not in device)
    assert forwarder.finish(count) == [frame.ljust(60, b"\0") for frame in frames]


def test_metadata_is_read_as_it_was_meant(simulator):
    published = ETHER / IP(src="66.9.149.187", dst="161.142.100.80") / TCP(sport=2794, dport=1766)
    cases = [
        (published, "IP_CKSUM_GOOD", "L4_CKSUM_GOOD", "L3_IPV4_EXT_UNKNOWN L4_TCP ",
         "RSS hash=0x51ccc178", "RSS queue=0x0", "FDIR matched ID=0x2a"),
        (ETHER / IPV6 / UDP(), "L4_CKSUM_GOOD", "L3_IPV6_EXT_UNKNOWN L4_UDP "),
        (ETHER / IPV4 / UDP(chksum=1), "IP_CKSUM_GOOD", "L4_CKSUM_UNKNOWN"),
        (ETHER / IP(src=IPV4.src, dst=IPV4.dst, chksum=1) / ICMP(), "IP_CKSUM_UNKNOWN",
         "L4_NONFRAG"),
        (ETHER / IPV6 / IPv6ExtHdrFragment(offset=8), "L3_IPV6_EXT_UNKNOWN L4_FRAG"),
        (ETHER / Dot1Q(vlan=5) / IPV4 / UDP(), "VLAN tci=0x5", "VLAN_STRIPPED"),
    ]
    key = "6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa"
    forwarder = Forwarder(simulator, options=(
        "--rxq=2", "--txq=2", "--enable-rx-cksum", "--enable-hw-vlan-strip"))
    assert "created" in forwarder.command(
        "flow create 0 ingress pattern eth / ipv4 / tcp dst is 1766 / end actions mark id 42 / "
        f"rss types ipv4-tcp end queues 0 1 end key {key} / end")
    for line in "set fwd rxonly", "set verbose 1", "start":
        forwarder.command(line)
    for packet, *expected in cases:
        forwarder.replay([bytes(packet)])
        forwarder.session.expect(r"(?s)src=02.*?ol_flags:[^\n]*\n")
        assert [text for text in expected if text not in forwarder.session.after] == []
    forwarder.finish(0)


def test_faults_reach_the_driver(simulator):
    forwarder = Forwarder(simulator, nic=",check-old-state=0")
    forwarder.command("start")
    frames = [bytes(KINDS[0] / bytes(20))] * 10
    simulator.ctl("fault", "a", "link-down")
    forwarder.session.expect("Port 0: link state change event")
    assert re.search("Link status: down", forwarder.command("show port info 0"))
    assert forwarder.replay(frames).endswith(" 0 delivered, 10 dropped\n")
    simulator.ctl("fault", "a", "link-up")
    simulator.ctl("fault", "a", "rx-error")
    assert forwarder.replay(frames[:1]).endswith(" 0 delivered, 1 dropped\n")
    deadline = time.monotonic() + 60
    while not forwarder.replay(frames[:1]).endswith(" 0 dropped\n"):
        assert time.monotonic() < deadline
    assert simulator.counters("a")["rx-errors"] == 1
    forwarder.finish(0)


def test_replay_gives_up_on_a_receiver_that_does_not_poll(simulator):
    forwarder = Forwarder(simulator, options=("--rxd=256",))
    assert forwarder.replay([bytes(KINDS[0])] * 300) == "a: 300 frames, 256 delivered, 44 dropped\n"
    assert forwarder.replay([bytes(KINDS[0]) + bytes(1500)]).endswith(" 1 dropped\n")
    counters = simulator.counters("a")
    assert (counters["rx-dropped-no-buffer"], counters["rx-dropped-oversize"]) == (44, 1)
    forwarder.finish(0)
