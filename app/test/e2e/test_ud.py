# SPDX-License-Identifier: BSD-3-Clause
"""Stock testpmd processes that talk over link=ud."""

import contextlib
import re
from dataclasses import dataclass

import pytest

from e2e_helpers import padded, public_frames, read_frames
from verbs_tools import captures
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, Setup, Testpmd

FABRICS = {"roce": ("", ",link=ud,group=239.1.1.1"), "infiniband": (",link=ib", "")}
# Datagrams are not lossless, so a ring has room for all that a test sends.
ROOMY = ["--rxd=4096", "--no-flush-rx", "--disable-link-check"]


@dataclass(frozen=True)
class OnSwitch(Setup):
    switch: str = ""

    def command(self, *simulator_options):
        return super().command(*simulator_options, "--switch", self.switch)


class Guest(Setup):
    """One more process of a run that has begun."""

    def command(self, *_simulator_options):
        whole = super().command()
        return [str(VERBS_SIM), "ctl", CONTROL_SOCKET, "exec", *whole[whole.index("--"):]]


def leave(testpmd, restarted=()):
    """All that may stay behind is the context of librdmacm: one for each process on a NIC."""
    for nic, left in re.findall(r"(\w+): left alive at exit: (.*)", testpmd.quit()):
        assert left == ("2 contexts" if nic in restarted else "1 context")


def traffic():
    return padded([*captures.generate(300), *public_frames()])


def addressed(destination, source, count=1):
    return [bytes.fromhex(destination + source) + frame[12:]
            for frame in captures.generate(count)]


class Bridges:
    """Process N joins the Ethernet NIC lanN to the segment, through the NIC fabricN."""

    def __init__(self, sessions, folder, fabric, rings):
        nic_options, self.arguments = FABRICS[fabric]
        self.sessions, self.folder, self.rings = sessions, folder, rings
        numbers = range(len(rings))
        nics = [f"lan{n},tx=out{n}" for n in numbers] + [f"fabric{n}{nic_options}" for n in numbers]
        self.all = [self.start(0, OnSwitch, nics=nics,
                               switch=":".join(f"fabric{n}" for n in numbers))]
        self.all += [self.start(n) for n in numbers[1:]]

    def start(self, n, kind=Guest, **fields):
        ports = [f"dev=lan{n}", f"dev=fabric{n},rings={self.rings[n]}{self.arguments}"]
        bridge = self.sessions.enter_context(
            Testpmd(kind(ports=ports, options=ROOMY, megabytes=128, strict_exit=False, **fields),
                    self.folder))
        bridge.start_lossless()
        return bridge

    def delivered(self, n):
        return self.all[0].counters(f"lan{n}")["tx-sent"]

    def send(self, source, frames, targets):
        """Returns how many of the frames went to the group."""
        bridge = self.all[source]
        before, sent = {n: self.delivered(n) for n in targets}, bridge.xstats(1)
        captures.write(self.folder / "in", frames)
        bridge.control("replay", f"lan{source}", "in")
        bridge.wait_until(
            lambda: bridge.xstats(1)["tx_good_packets"] == sent["tx_good_packets"] + len(frames)
            and all(self.delivered(n) >= before[n] + len(frames) for n in targets),
            f"the frames of process {source}")
        return bridge.xstats(1)["tx_flooded"] - sent["tx_flooded"]

    def quit(self, restarted=()):
        """Returns what each process put on its Ethernet."""
        for bridge in reversed(self.all):
            counters = bridge.xstats(1)
            assert counters["rx_errors"] == counters["tx_errors"] == 0
            leave(bridge, restarted)
        return [read_frames(self.folder / f"out{n}") for n in range(len(self.all))]


@pytest.fixture
def bridges(tmp_path):
    with contextlib.ExitStack() as sessions:
        yield lambda fabric, *rings: Bridges(sessions, tmp_path, fabric, rings)


@pytest.mark.parametrize("fabric", FABRICS)
def test_two_processes_exchange_the_captures(bridges, fabric):
    frames = traffic()
    segment = bridges(fabric, "direct", "verbs")
    segment.send(0, frames, [1])
    segment.send(1, frames, [0])
    assert segment.quit() == [frames, frames]


@pytest.mark.parametrize("fabric", FABRICS)
def test_three_processes_exchange_the_captures(bridges, fabric):
    """With a host of its own as the source, so that no destination is ever learned."""
    streams = [[frame[:6] + bytes([2, 0, 0, 0, 1, n]) + frame[12:] for frame in traffic()]
               for n in (1, 2)] + [traffic()]
    segment = bridges(fabric, "verbs", "direct", "direct")
    for n, frames in enumerate(streams):
        assert segment.send(n, frames, {0, 1, 2} - {n}) == len(frames)
    assert segment.quit() == [streams[1] + streams[2], streams[0] + streams[2],
                              streams[0] + streams[1]]


def test_a_learned_host_is_reached_alone_and_again_after_a_restart(bridges):
    near, far, secret = "020000000a0a", "020000000b0b", "020000000c0c"
    segment = bridges("infiniband", "direct", "verbs", "direct")

    def floods(*listeners):
        return segment.send(0, addressed(far, near), listeners) != 0

    def talk():
        segment.send(1, addressed("ff" * 6, far), [0, 2])
        segment.all[0].wait_until(lambda: not floods(1), "the far host to be learned")
        assert segment.send(0, addressed(far, secret, 100), [1]) == 0

    talk()
    leave(segment.all[1])
    segment.all[1] = segment.start(1)
    segment.all[0].wait_until(floods, "the far host to be forgotten")
    talk()
    outputs = segment.quit(restarted=["fabric1"])
    assert [sum(frame[6:12].hex() == secret for frame in out) for out in outputs] == [0, 200, 0]


@pytest.mark.parametrize("options", [[], ["--rxq-share=2"]])
def test_a_cable_and_a_group_are_all_that_it_needs(start_testpmd, options):
    testpmd = start_testpmd(cables=["mlx5_0:mlx5_1"], options=options, strict_exit=False,
                            ports=[f"dev=mlx5_{n},link=ud,group=239.1.1.1" for n in (0, 1)])
    assert testpmd.burst_mode("rx", 0).startswith("Verbs, shared" if options else "Direct UD")
    testpmd.command("start tx_first")
    testpmd.wait_until(lambda: all(testpmd.xstats(n)["rx_good_packets"] > 1000 for n in (0, 1)),
                       "the frames to go round")
    testpmd.command("stop")
    assert all(testpmd.xstats(n)["rx_errors"] == 0 for n in (0, 1))
    leave(testpmd)
