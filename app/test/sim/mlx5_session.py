# SPDX-License-Identifier: BSD-3-Clause
"""A session of stock testpmd on two simulated NICs, and the traffic that is put through it."""

import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pexpect
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import ARP, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from e2e_helpers import padded, read_frames
from mbuf_dump import Seen
from sim_helpers import pcap, wait_until
from verbs_tools.testpmd import eal_options

ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
IPV4 = IP(src="192.0.2.1", dst="192.0.2.2")
IPV6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
IN_VXLAN = UDP(sport=50000, dport=4789) / VXLAN(flags=8, vni=7) / ETHER
KINDS = [
    ETHER / IPV4 / TCP(), ETHER / IPV4 / UDP(), ETHER / IPV6 / TCP(), ETHER / IPV6 / UDP(),
    ETHER / IPV4 / ICMP(), ETHER / Dot1Q(vlan=5) / IPV4 / UDP(),
    ETHER / IPV6 / IPv6ExtHdrFragment(m=1) / UDP(), ETHER / IPV4 / GRE() / IPV4 / UDP(),
    ETHER / IPV4 / IN_VXLAN / IPV4 / TCP(),
    ETHER / ARP(hwsrc=ETHER.src, psrc=IPV4.src, pdst=IPV4.dst),
]
# The start of struct rte_mbuf. DPDK's own header does not compile for BPF.
MBUF_EDITOR = """
struct mbuf {
    unsigned long buf_addr, buf_iova, rearm_data, ol_flags;
    unsigned int packet_type, pkt_len;
    unsigned short data_len, vlan_tci;
    unsigned int rss_hash, mark;
    unsigned short vlan_tci_outer, buf_len;
    unsigned long pool, next, tx_offload;
};
unsigned long edit(volatile struct mbuf *m) { %s; return 1; }
"""


def numbered(frames):
    """Puts each frame's place in its source address, by which watch() orders what arrives."""
    return [frame[:6] + b"\2\0" + index.to_bytes(4, "big") + frame[12:]
            for index, frame in enumerate(padded(frames))]


def mixed_traffic(largest):
    """Runs of alike frames, so that compression sessions of many lengths form."""
    chance = random.Random(1)
    frames = []
    for _ in range(150):
        kind = chance.choice(KINDS)
        size = chance.choice([0, 20, 200, largest - len(kind)])
        frames += [bytes(kind / chance.randbytes(size))] * chance.randint(1, 40)
    return frames


@dataclass(frozen=True)
class Received(Seen):
    """With the place that numbered() gave its frame."""

    index: int

    @classmethod
    def parse(cls, text):
        assert "hw ptype: " in text
        index = int(re.match(r"src=02:00:(\S+)", text)[1].replace(":", ""), 16)
        return super().parse(text, index=index)


class Forwarder:
    """testpmd between NIC a, its port 0, and NIC b, its port 1."""

    def __init__(self, simulator, nic="", device="", options=(), driver="net_mlx5", refusals=0,
                 cables=()):
        self.simulator = simulator
        if driver == "net_verbs":
            device += ",driver=verbs"
        ports = ["-a", f"0000:7f:00.0{device}", "-a", f"0000:7f:00.1{device}"]
        self.session = simulator.start(
            "--strict-exit", "--nic", f"a,pci=0000:7f:00.0,tx=back.pcap{nic}",
            "--nic", f"b,pci=0000:7f:00.1,tx=out.pcap{nic}",
            *(f"--cable={cable}" for cable in cables), "--",
            "dpdk-testpmd", *eal_options(), *ports,
            "--", "-i", "--total-num-mbufs=8192", "--no-flush-rx", "--disable-link-check",
            "--no-mlockall", *options, with_driver=driver != "net_mlx5")
        self.session.expect_exact("testpmd> ")
        assert self.session.before.count("verbs-sim:") == refusals
        assert ("is driven by net_verbs" in self.session.before) == (driver == "net_verbs")

    def command(self, line):
        """A second, unknown word marks the end, since the prompt is echoed more than once."""
        self.session.sendline(line)
        self.session.sendline("end-of-output")
        self.session.expect("Command not found|Bad arguments")
        return self.session.before

    def commands(self, *lines):
        for line in lines:
            self.command(line)

    def xstats(self, port):
        rows = re.findall(r"^(\w+): (\d+)\r$", self.command(f"show port xstats {port}"), re.M)
        return {name: int(value) for name, value in rows}

    def offloads(self, direction):
        """The names of those that port 0 offers for "rx" or "tx"."""
        answer = self.command(f"show port 0 {direction}_offload capabilities")
        return set(" ".join(re.findall(r"Per (?:Queue|Port) *:(.*)", answer)).split())

    def edit_mbufs(self, direction, port, statements):
        """Has testpmd run some C on each mbuf `m` of a queue, for what its commands cannot do."""
        subprocess.run(["clang", "-O2", "-target", "bpf", "-mcpu=v1", "-xc", "-c", "-", "-o",
                        self.simulator.folder / "edit.o"], input=MBUF_EDITOR % statements,
                       text=True, check=True)
        assert "Success" in self.command(f"bpf-load {direction} {port} 0 M edit.o")

    def rule(self, pattern, actions, priority=0, egress=False):
        """Returns the rule's number. It is for what a receives, or with `egress` what b sends."""
        port, direction = (1, "egress") if egress else (0, "ingress")
        answer = self.command(f"flow create {port} priority {priority} {direction} "
                              f"pattern {pattern} / end actions {actions} / end")
        created = re.search(r"Flow rule #(\d+) created", answer)
        assert created, answer
        return int(created[1])

    def count(self, rule):
        """Its frames and bytes. net_mlx5 reads them from the card about once a second."""
        answer = self.command(f"flow query 0 {rule} count")
        return tuple(map(int, re.findall(r"(?:hits|bytes): (\d+)", answer)))

    def replay(self, frames):
        (self.simulator.folder / "in.pcap").write_bytes(pcap(map(bytes, frames)))
        return self.simulator.ctl("replay", "a", "in.pcap")

    def read_mbufs(self, count):
        """After `set verbose 1`: the next mbufs that testpmd prints."""
        received = []
        for _ in range(count):
            self.session.expect(r"(?s)src=.*?ol_flags:[^\n]*\n")
            received.append(Received.parse(self.session.after))
        return received

    def watch(self, frames, expected=None):
        """After `set verbose 1`: what became of these frames, in their order."""
        with ThreadPoolExecutor(1) as background:
            replayed = background.submit(self.replay, numbered(frames))
            received = self.read_mbufs(len(frames) if expected is None else expected)
        assert f" {len(received)} delivered" in replayed.result()
        return sorted(received, key=lambda mbuf: mbuf.index)

    def wait_until_sent(self, frames):
        wait_until(lambda: self.simulator.counters("b")["tx-sent"] >= frames)

    def finish(self, frames=0):
        """Leaves testpmd once b has sent so many frames, and returns all that it sent."""
        self.wait_until_sent(frames)
        self.session.sendline("quit")
        self.session.expect(pexpect.EOF)
        self.session.close()
        assert self.session.exitstatus == 0, self.session.before
        return read_frames(self.simulator.folder / "out.pcap")


def check_forwarding(simulator, nic, device, options, rx_mode):
    """Mixed traffic comes out as it went in, and is compressed. Returns NIC a's counters."""
    frames = mixed_traffic(1514)
    forwarder = Forwarder(simulator, nic, device, options)
    assert f"Burst mode: {rx_mode}" in forwarder.command("show rxq info 0 0")
    forwarder.commands("set fwd io retry", "set burst tx delay 100 retry 1000000", "start")
    assert forwarder.replay(frames).endswith(" 0 dropped\n")
    counters = simulator.counters("a")
    assert counters["rx-compressed"] > len(frames) / 2
    assert forwarder.finish(len(frames)) == padded(frames)
    return counters


def watch_compressed(forwarder, frames):
    """What became of frames of which no two neighbours are alike, though most share a title."""
    forwarder.commands("set fwd rxonly", "set verbose 1", "start")
    received = forwarder.watch(frames)
    assert forwarder.simulator.counters("a")["rx-compressed"] > len(frames) / 2
    forwarder.finish()
    return received


def check_marks_share_sessions(simulator, nic, device):
    marks = [0x010203, 0xa0b0c0, 7]
    forwarder = Forwarder(simulator, nic, device)
    for port, mark in enumerate(marks, 1):
        forwarder.rule(f"eth / ipv4 / udp dst is {port}", f"mark id {mark} / queue index 0")
    frames = [ETHER / IPV4 / UDP(dport=1 + index % 3) / bytes(18 + index) for index in range(60)]
    assert [(mbuf.mark, mbuf.length) for mbuf in watch_compressed(forwarder, frames)] == [
        (marks[index % 3], 60 + index) for index in range(60)]


def check_types_share_sessions(simulator, nic, device):
    types = [{network, transport} for network in ("L3_IPV4_EXT_UNKNOWN", "L3_IPV6_EXT_UNKNOWN")
             for transport in ("L4_TCP", "L4_UDP")]
    received = watch_compressed(Forwarder(simulator, nic, device), KINDS[:4] * 15)
    assert [mbuf.types - {"L2_ETHER"} for mbuf in received] == types * 15
