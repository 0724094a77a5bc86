# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for mini-CQE formats, LRO, and striding, shared and hairpin queues."""

import random
import re

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.l2 import Ether

from e2e_helpers import padded, read_frames
from mlx5_session import (ETHER, IPV4, IPV6, Forwarder, check_forwarding,
                          check_marks_share_sessions, check_types_share_sessions, mixed_traffic)
from sim_helpers import wait_until

pytestmark = pytest.mark.slow

MPRQ = ",mprq_en=1,rxqs_min_mprq=1"
SMALL_STRIDES = f"{MPRQ},mprq_log_stride_size=8,mprq_log_stride_num=6"
SCATTER = ("--enable-scatter", "--tx-offloads=0x8000")


@pytest.mark.parametrize("nic, device, mode", [
    pytest.param("", SMALL_STRIDES, "MPRQ Vector", id="vector"),
    pytest.param(",model=cx7", f"{SMALL_STRIDES},rx_vec_en=0", "Multi-Packet RQ",
                 id="stride-index"),
    pytest.param(",without=devx", f"{SMALL_STRIDES},rx_vec_en=0,dv_flow_en=0", "Multi-Packet RQ",
                 id="verbs-queues"),
])
def test_frames_take_several_strides_and_leave_fillers(simulator, nic, device, mode):
    counters = check_forwarding(simulator, nic, device, ("--rxd=2048", *SCATTER), mode)
    assert counters["rx-fillers"] > 0


def test_the_flow_tag_format_keeps_marks_in_one_session(simulator):
    check_marks_share_sessions(simulator, "", ",rxq_cqe_comp_en=2")


def test_the_l3_l4_format_keeps_protocols_in_one_session(simulator):
    check_types_share_sessions(simulator, "", ",rxq_cqe_comp_en=4")


def test_a_shared_queue_forwards(simulator):
    check_forwarding(simulator, "", "", ("--rxq-share=1",), "")


def stream(network, port, count):
    """TCP segments whose TTL, ACK and window change, and the frame that they should become."""
    data = random.Random(port).randbytes(count * 1001)

    def segment(index, payload, ttl, last):
        header = network.copy()
        setattr(header, "ttl" if network is IPV4 else "hlim", ttl)
        return bytes(ETHER / header / TCP(
            sport=port, seq=(index * 1001 - 2000) % 2**32, ack=100 + last, window=500 + last,
            flags="PA" if last == count - 1 else "A") / payload)

    return ([segment(i, data[i * 1001:][:1001], 60 if i == 1 else 64, i) for i in range(count)],
            segment(0, data, 60, count - 1))


@pytest.mark.parametrize("device", [pytest.param("", id="scatter"),
                                    pytest.param(MPRQ, id="striding")])
def test_lro_gives_what_one_segment_would_have_been(simulator, device):
    streams = [stream(IPV4, 1, 8), stream(IPV6, 2, 5)]
    other = padded([bytes(ETHER / IPV4 / UDP())])
    forwarder = Forwarder(simulator, "", f"{device},lro_timeout_usec=65000", (
        "--enable-lro", "--max-lro-pkt-size=9000", "--max-pkt-len=9216", "--rxd=1024", *SCATTER))
    forwarder.command("start")
    forwarder.replay(streams[0][0] + other + streams[1][0])
    counters = simulator.counters("a")
    assert (counters["rx-lro-packets"], counters["rx-lro-segments"]) == (2, 13)
    assert forwarder.finish(3) == [streams[0][1], *other, streams[1][1]]


@pytest.mark.parametrize("mode, port, exit_nic", [pytest.param("0x10", 0, "a", id="one-port"),
                                                  pytest.param("0x12", 1, "b", id="two-ports")])
def test_hairpin_queues_forward_without_the_program(simulator, driver, mode, port, exit_nic):
    frames = padded(mixed_traffic(1514))
    forwarder = Forwarder(simulator, options=("--hairpinq=1", f"--hairpin-mode={mode}"),
                          driver=driver)
    forwarder.rule("eth", "queue index 1")
    assert "created" in forwarder.command(
        f"flow create {port} egress pattern eth / ipv6 / end actions drop / end")
    assert forwarder.replay(frames).endswith(" 0 dropped\n")
    kept = [frame for frame in frames if Ether(frame[:14]).type != 0x86dd]
    wait_until(lambda: simulator.counters(exit_nic)["tx-sent"] == len(kept))
    assert simulator.counters(exit_nic)["tx-wqes"] == 0
    left_b = forwarder.finish()
    sent = {"a": read_frames(simulator.folder / "back.pcap"), "b": left_b}
    assert sent == {"a": [], "b": [], exit_nic: kept}


@pytest.mark.parametrize("nic, refusals", [pytest.param("", 0, id="own"),
                                           pytest.param(",queue-counters=0", 2, id="kernel")])
def test_drops_reach_a_queue_counter(simulator, nic, refusals):
    forwarder = Forwarder(simulator, nic, options=("--rxd=64",), refusals=refusals)
    missed = int(re.search(r"(\d+) dropped", forwarder.replay([ETHER / IPV4] * 100))[1])
    assert missed > 0
    assert forwarder.xstats(0)["rx_missed_errors"] == missed
    forwarder.finish()
