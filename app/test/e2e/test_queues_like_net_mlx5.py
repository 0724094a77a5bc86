# SPDX-License-Identifier: BSD-3-Clause
"""On each kind of queue, net_mlx5 and net_verbs make the same of the same traffic.

Both get net_mlx5's arguments, unless a test says otherwise.
"""

import random
import re
from dataclasses import replace

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.l2 import Dot1Q

import test_sim_net_mlx5_queues as queues
import test_sim_time as clocks
from e2e_helpers import padded
from mlx5_session import ETHER, IPV4, IPV6, KINDS, Forwarder, numbered
from sim_runner import simulator
from test_sim_net_mlx5_peer import as_net_verbs_says
from test_sim_net_mlx5_queues import MPRQ, SCATTER, SMALL_STRIDES

__all__ = ["simulator"]

pytestmark = pytest.mark.slow

DRIVERS = ("net_mlx5", "net_verbs")
RSS = ("--rxq=2", "--txq=2", "--rss-udp")
STRIP = "--enable-hw-vlan-strip"
MARKS = {1: 0x010203, 2: 0xa0b0c0, 3: 0}  # by UDP port
TAGGED = [ETHER / Dot1Q(vlan=5) / network / TCP() for network in (IPV4, IPV6)]


@pytest.fixture(name="sim")
def short_name_for_the_simulator(request):
    return request.getfixturevalue("simulator")


def traffic():
    """Runs of one kind and of changing kinds, in lengths around a stride and a copy's limit."""
    chance = random.Random(2)
    marked = [ETHER / IPV4 / UDP(dport=port) for port in MARKS]
    frames = []
    for kinds in [[kind] for kind in KINDS] + [marked, KINDS[:4], KINDS[:4] + TAGGED + marked]:
        for _ in range(12 if len(kinds) == 1 else 50):
            kind = chance.choice(kinds)
            length = chance.choice([60, 128, 129, 254, 256, 257, 700, 1514])
            frames.append(kind / chance.randbytes(max(length - len(kind), 0)))
    return numbered(frames)


@pytest.fixture(name="frames", scope="module")
def traffic_made_once():
    return traffic()


def untagged(frame):
    return padded([frame[:12] + frame[16:]])[0] if frame[12:14] == b"\x81\0" else frame


def forward(sim, driver, nic, device, options, frames):
    """The Rx burst mode, the mbufs, and NIC a's counters. The frames must be forwarded whole."""
    forwarder = Forwarder(sim, nic, device, ("--rxd=1024", "--txd=1024", "--enable-rx-cksum",
                                             *options), driver)
    mode = re.search(r"Burst mode: (.*)", forwarder.command("show rxq info 0 0"))[1]
    for port, mark in MARKS.items():
        forwarder.rule(f"eth / ipv4 / udp dst is {port}", f"mark id {mark} / queue index 0")
    forwarder.commands("set verbose 1", "start")
    received = forwarder.watch(frames)
    counters = sim.counters("a")
    expected = map(untagged, frames) if STRIP in options else frames
    assert sorted(forwarder.finish(len(frames))) == sorted(expected)
    return mode, received, counters


def without_hash(mbuf):
    return replace(mbuf, hash=None, flags=mbuf.flags - {"RSS_HASH"})


def assert_alike(ours, theirs, frames, adjust=lambda mbuf: mbuf):
    for our, their, frame in zip(ours, theirs, frames, strict=True):
        assert adjust(our) == adjust(as_net_verbs_says(their, frame))


@pytest.mark.parametrize("device, options", [
    pytest.param(MPRQ, RSS, id="default-strides"),
    pytest.param(f"{SMALL_STRIDES},rx_vec_en=0", SCATTER, id="small-strides"),
])
def test_multi_packet_queues(sim, frames, device, options):
    (their_mode, theirs, _), (our_mode, ours, counters) = (
        forward(sim, driver, "", device, options, frames) for driver in DRIVERS)
    assert re.search("MPRQ|Multi-Packet", their_mode) and "MPRQ" in our_mode
    assert counters["rx-compressed"] > 0
    assert (counters["rx-fillers"] > 0) == ("stride_size" in device)
    # net_mlx5 lends a frame whose headroom overlaps another, with its end in a second mbuf.
    assert {mbuf.segments for mbuf in ours} == {1}
    assert_alike(ours, theirs, frames, lambda mbuf: replace(mbuf, segments=1))


@pytest.mark.parametrize("device, options", [
    pytest.param(",rxq_cqe_comp_en=2", [STRIP], id="marks"),
    pytest.param(",rxq_cqe_comp_en=4", [], id="headers"),
])
def test_mini_cqes(sim, frames, device, options):
    """These have no hash.

    net_mlx5 22.11 misreads the L3/L4 format in two cases, which the next test has: its scalar
    burst takes the wrong byte, and its SSE burst gives a stripped tag to another frame of the four.
    """
    (_, theirs, _), (_, ours, counters) = (
        forward(sim, driver, "", device, options, frames) for driver in DRIVERS)
    assert counters["rx-compressed"] > 0
    assert {mbuf.mark for mbuf in ours} == {None, *MARKS.values()}
    assert_alike(ours, theirs, frames, without_hash)


@pytest.mark.parametrize("burst", ["", ",rx_vec_en=0"], ids=["vector", "scalar"])
def test_each_layout_and_format_says_what_net_mlx5s_default_does(sim, frames, burst):
    """net_mlx5 22.11 lacks the enhanced layout. on_debian13.py compares the drivers on that."""
    options = (*RSS, STRIP)
    _, theirs, _ = forward(sim, "net_mlx5", ",model=cx6dx", "", options, frames)
    for value, adjust in [("0x81", replace), ("0x82", without_hash), ("0x84", without_hash),
                          ("4", without_hash), (f"0x81{MPRQ}", replace)]:
        mode, ours, counters = forward(sim, "net_verbs", ",model=cx6dx",
                                       f",rxq_cqe_comp_en={value}{burst}", options, frames)
        assert ("enhanced" in mode) == value.startswith("0x8") and counters["rx-compressed"] > 0
        assert_alike(ours, theirs, frames, adjust)


def test_a_shared_queue(sim, frames):
    """net_mlx5 shares only among representors, so this one has a single member."""
    _, theirs, _ = forward(sim, "net_mlx5", "", "", (*RSS, "--rxq-share=1"), frames)
    mode, ours, _ = forward(sim, "net_verbs", "", ",share_rx=1", (*RSS, "--rxq-share=1"), frames)
    assert "shared" in mode
    assert_alike(ours, theirs, frames)


# testpmd prints no tso_segsz, so it is shown as the mark.
SHOW_TSO_SEGSZ = "if (m->ol_flags & 1 << 16) { m->mark = m->tx_offload >> 24 & 0xffff;" \
                 "m->ol_flags |= 1 << 2 | 1 << 13; }"


def merge(sim, driver, device, segments, count):
    """The mbufs that the segments become, and the frames that those are."""
    forwarder = Forwarder(sim, "", f"{device},lro_timeout_usec=65000", (
        "--enable-lro", "--max-lro-pkt-size=9000", "--max-pkt-len=9216", "--rxd=1024",
        "--enable-rx-cksum", *SCATTER), driver)
    forwarder.edit_mbufs("rx", 0, SHOW_TSO_SEGSZ)
    forwarder.commands("set verbose 1", "start")
    forwarder.replay(segments)
    return forwarder.read_mbufs(count), forwarder.finish(count)


@pytest.mark.parametrize("device", [pytest.param("", id="plain"), pytest.param(MPRQ, id="mprq")])
def test_lro(sim, device):
    streams = [queues.stream(IPV4, 1, 8), queues.stream(IPV6, 2, 5), queues.stream(IPV4, 3, 1)]
    segments = [segment for stream, _whole in streams for segment in stream]
    (theirs, they_sent), (ours, we_sent) = (
        merge(sim, driver, device, segments, len(streams)) for driver in DRIVERS)
    assert we_sent == they_sent
    assert we_sent[:2] == [whole for _stream, whole in streams[:2]]
    assert ["LRO" in mbuf.flags for mbuf in ours] == [True, True, False]
    # Each segment had 1,001 bytes. net_mlx5 adds their share of one frame's headers.
    assert [mbuf.mark for mbuf in ours] == [1001, 1001, None]
    assert [mbuf.mark for mbuf in theirs] == [1001 + 54 // 8, 1001 + 74 // 5, None]
    assert_alike(ours, theirs, we_sent, lambda mbuf: replace(mbuf, mark=None, segments=None))


@pytest.mark.parametrize("mode, port, exit_nic", [pytest.param("0x10", 0, "a", id="one-port"),
                                                  pytest.param("0x12", 1, "b", id="two-ports")])
def test_hairpin_queues(sim, mode, port, exit_nic):
    """This and the next two repeat cases that hold net_mlx5 to exact results."""
    queues.test_hairpin_queues_forward_without_the_program(sim, "net_verbs", mode, port, exit_nic)


@pytest.mark.parametrize("nic", [pytest.param("", id="both-formats"),
                                 pytest.param(",without=free-running", id="real-time-only")])
def test_real_time_stamps(sim, nic):
    clocks.test_real_time_stamps_are_nanoseconds_of_the_clock(sim, "net_verbs", nic)


@pytest.mark.parametrize("real_time", [0, 1], ids=["free-running", "real-time"])
def test_frames_wait_for_their_time(sim, real_time):
    clocks.test_frames_wait_for_their_time(sim, "net_verbs", real_time, "")


def overflow(sim, driver, device):
    """The xstats after 100 frames for the second of two queues, which nobody reads."""
    forwarder = Forwarder(sim, "", device, ("--rxd=64", "--rxq=2", "--txq=2"), driver)
    forwarder.rule("eth", "queue index 1")
    assert forwarder.replay([ETHER / IPV4] * 100).endswith(" 36 dropped\n")
    xstats = forwarder.xstats(0)
    forwarder.finish()
    return xstats


def test_drops(sim):
    theirs, ours = overflow(sim, "net_mlx5", ""), overflow(sim, "net_verbs", ",queue_drops=1")
    for name in "rx_missed_errors", "rx_out_of_buffer":
        assert ours[name] == theirs[name] == 36
    assert (ours["rx_q0_out_of_buffer"], ours["rx_q1_out_of_buffer"]) == (0, 36)
