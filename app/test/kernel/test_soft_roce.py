# SPDX-License-Identifier: BSD-3-Clause
"""The driver on a real kernel, and on a device that is not the simulator: Soft-RoCE."""

import re

import pytest

from verbs_tools import captures
from verbs_tools.guest import GuestTestpmd

pytestmark = pytest.mark.kernel

MBUFS = 4096
FRAMES = 200  # datagrams are not lossless, so a ring has room for all of them
# Ports 0 and 3 read and write captures; 1 and 2 join them through the fabric.
PORTS = ["net_pcap0,rx_pcap=in0,tx_pcap=out0",
         "net_verbs0,dev=rxe0,link=ud,group=239.1.1.1",
         "net_verbs1,dev=rxe1,link=ud,group=239.1.1.1",
         "net_pcap1,rx_pcap=in1,tx_pcap=out1"]
OPTIONS = [f"--total-num-mbufs={MBUFS}", "--mbcache=0", "--rxd=512", "--no-flush-rx",
           "--disable-link-check", "--disable-device-start"]
HOSTS = (bytes([2, 0, 0, 0, 1, 0]), bytes([2, 0, 0, 0, 1, 1]))


def frames_from(end, seed):
    return [HOSTS[1 - end] + HOSTS[end] + frame[12:]
            for frame in captures.generate(FRAMES, seed=2 * seed + end)]


class Bridge:
    """Stock testpmd, forwarding both ways between two captures through rxe0 and rxe1."""

    def __init__(self, testpmd):
        self.testpmd = testpmd
        self.rounds = 0

    def packets(self, port, direction):
        stats = self.testpmd.command(f"show port stats {port}")
        return int(re.search(rf"{direction}-packets: (\d+)", stats)[1])

    def begin_round(self):
        """net_pcap opens its files anew at each start."""
        self.rounds += 1
        streams = [frames_from(end, self.rounds) for end in (0, 1)]
        for end, port in enumerate((0, 3)):
            captures.write(self.testpmd.folder / f"in{end}", streams[end])
            self.testpmd.command(f"port start {port}")
            self.testpmd.command(f"clear port stats {port}")
        self.testpmd.command("start")
        return streams

    def end_round(self):
        self.testpmd.command("stop")
        for port in (0, 3):
            self.testpmd.command(f"port stop {port}")
        return [list(captures.read(self.testpmd.folder / f"out{end}")) for end in (1, 0)]

    def flooded(self):
        return sum(self.testpmd.xstats(port)["tx_flooded"] for port in (1, 2))

    def exchange(self):
        """Returns how many of the frames went to the group."""
        before = self.flooded()
        sent = self.begin_round()
        self.testpmd.wait_until(lambda: all(self.packets(port, "TX") >= FRAMES for port in (0, 3)),
                                "every frame to cross the fabric")
        # A frame that goes straight to its peer may overtake one that went to the group.
        assert list(map(sorted, self.end_round())) == list(map(sorted, sent))
        return self.flooded() - before

    def await_link(self, state):
        self.testpmd.wait_until(
            lambda: all(f"Link status: {state}" in self.testpmd.command(f"show port info {port}")
                        for port in (1, 2)), f"the links to be {state}")

    def mbufs_in_pool(self):
        dump = self.testpmd.command("dump_mempool")
        return int(re.search(r"<mb_pool_0>.*?common_pool_count=(\d+)", dump, re.S)[1])


def assert_refusals(testpmd):
    assert "rxe0 has no raw-packet queues, which link=eth needs; use link=ud" \
        in testpmd.command("port attach net_verbs2,dev=rxe0")
    assert "rxe0 is not driven by mlx5" \
        in testpmd.command("port attach net_verbs3,dev=rxe0,link=ud,rings=direct")


@pytest.mark.parametrize("sharing", [[], ["--rxq-share"]], ids=["own-queues", "srq"])
def test_frames_cross_before_and_after_a_link_failure_and_every_mbuf_returns(guest, sharing):
    for end in (0, 1):
        captures.write(guest.folder / f"in{end}", [])
    with GuestTestpmd(guest, PORTS, OPTIONS + sharing) as testpmd:
        bridge = Bridge(testpmd)
        testpmd.command("port start all")
        for port in (0, 3):
            testpmd.command(f"port stop {port}")
        mode = testpmd.burst_mode("rx", 1)
        assert mode.startswith("Verbs") and ("shared" in mode) == bool(sharing)
        assert bridge.mbufs_in_pool() < MBUFS
        assert bridge.exchange() > 0
        # The first address handle for a peer can take a second.
        testpmd.wait_until(lambda: bridge.exchange() == 0, "both ports to learn their peer")

        guest.shell.run("ip", "link", "set", "v0", "down")
        try:
            bridge.await_link("down")
            bridge.begin_round()
            testpmd.wait_until(lambda: all(bridge.packets(port, "RX") == FRAMES for port in (0, 3)),
                               "frames to be offered to a link that is down")
            assert bridge.end_round() == [[], []]
        finally:
            guest.shell.run("ip", "link", "set", "v0", "up")
        bridge.await_link("up")
        bridge.exchange()

        testpmd.command("port stop all")
        assert bridge.mbufs_in_pool() == MBUFS
        assert_refusals(testpmd)
        testpmd.quit()
