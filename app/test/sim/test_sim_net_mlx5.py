# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own driver, which was written for real cards, vouches for the simulator's queues."""

import re

import pytest

from e2e_helpers import padded, public_frames
from mlx5_session import KINDS, Forwarder, mixed_traffic, numbered
from sim_helpers import wait_until

pytestmark = pytest.mark.slow

JUMBO = ("--max-pkt-len=9216", "--enable-scatter", "--tx-offloads=0x8000", "--rxd=1024",
         "--txd=1024")
FRAME = bytes(KINDS[0] / bytes(20))


@pytest.mark.parametrize("nic, device, options, rx_mode, tx_mode", [
    pytest.param("", "", (), "Vector", "Enhanced MPW", id="default"),
    pytest.param(",session-wrap=1", ",rx_vec_en=0", (), "Scalar", "Enhanced MPW",
                 id="scalar-wrapping"),
    pytest.param("", ",txqs_min_inline=0", (), "Vector", "Enhanced MPW.*INLINE", id="inline"),
    pytest.param(",model=cx4", "", (), "Vector", "No MPW.*INLINE", id="cx4"),
    pytest.param(",model=cx6dx", ",txq_mpw_en=0,rxq_cqe_comp_en=0", (), "Vector", "No MPW",
                 id="cx6dx-plain"),
    pytest.param("", "", JUMBO, "Scalar", "Enhanced MPW.*MULTI", id="jumbo-scatter"),
    pytest.param("", ",dv_flow_en=0", (), "Vector", "Enhanced MPW", id="verbs-queues"),
    pytest.param(",without=devx", ",dv_flow_en=0", (), "Vector", "Enhanced MPW", id="no-devx"),
    pytest.param(",without=devx", "", (), "Vector", "Enhanced MPW", id="matchers-without-devx"),
])
def test_frames_are_forwarded_byte_for_byte(simulator, nic, device, options, rx_mode, tx_mode):
    largest = 9212 if options == JUMBO else 1514
    frames = mixed_traffic(largest) + public_frames(largest)
    count = len(frames)
    forwarder = Forwarder(simulator, nic, device, options)
    assert re.search(f"Burst mode: {rx_mode}", forwarder.command("show rxq info 0 0"))
    assert re.search(f"Burst mode: {tx_mode}", forwarder.command("show txq info 1 0"))
    forwarder.commands("set fwd io retry", "set burst tx delay 100 retry 1000000", "start")
    assert forwarder.replay(frames) == f"a: {count} frames, {count} delivered, 0 dropped\n"
    assert (simulator.counters("a")["rx-sessions"] > 0) == ("comp_en=0" not in device)
    forwarder.wait_until_sent(count)
    assert (simulator.counters("b")["tx-wqes"] < count) == ("Enhanced" in tx_mode)
    assert forwarder.finish() == padded(frames)


@pytest.mark.parametrize("nic, device", [
    pytest.param("", "", id="default"),
    # On verbs queues net_mlx5 leaves it to the kernel to name the old state.
    pytest.param(",check-old-state=0", ",dv_flow_en=0", id="verbs-queues"),
])
def test_faults_reach_the_driver(simulator, nic, device):
    forwarder = Forwarder(simulator, nic, device)
    forwarder.command("start")
    simulator.ctl("fault", "a", "link-down")
    forwarder.session.expect("Port 0: link state change event")
    assert re.search("Link status: down", forwarder.command("show port info 0"))
    assert forwarder.replay([FRAME] * 10).endswith(" 0 delivered, 10 dropped\n")
    simulator.ctl("fault", "a", "link-up")

    def replay_until(nic, counter):
        before = simulator.counters(nic)[counter]
        wait_until(lambda: forwarder.replay([FRAME]) and simulator.counters(nic)[counter] > before)

    for nic_name, fault in ("a", "rx-error"), ("b", "tx-error"):
        simulator.ctl("fault", nic_name, fault)
        replay_until(nic_name, f"{fault}s")
        replay_until("b", "tx-sent")
        assert simulator.counters(nic_name)[f"{fault}s"] == 1
    assert set(forwarder.finish()) == {FRAME}


def test_queues_stop_and_start(simulator):
    forwarder = Forwarder(simulator, device=",rx_vec_en=0")  # the vector path cannot stop a queue
    forwarder.command("port 0 rxq 0 stop")
    assert forwarder.replay([FRAME]).endswith(" 0 delivered, 1 dropped\n")
    assert simulator.counters("a")["rx-dropped-not-ready"] == 1
    forwarder.commands("port 0 rxq 0 start", "port 1 txq 0 stop", "port 1 txq 0 start", "start")
    forwarder.replay([FRAME] * 3)
    forwarder.wait_until_sent(3)
    forwarder.commands("stop", "port stop all", "port start all", "start")
    forwarder.replay([FRAME] * 3)
    assert forwarder.finish(6) == [FRAME] * 6


def test_a_receiver_that_does_not_poll_misses_frames(simulator):
    forwarder = Forwarder(simulator, options=("--rxd=256",))
    assert forwarder.replay([FRAME] * 300) == "a: 300 frames, 256 delivered, 44 dropped\n"
    assert forwarder.replay([FRAME + bytes(1500)]).endswith(" 1 dropped\n")
    counters = simulator.counters("a")
    assert (counters["rx-dropped-no-buffer"], counters["rx-dropped-oversize"]) == (44, 1)
    assert re.search(r"RX-missed: 44\b", forwarder.command("show port stats 0"))
    forwarder.finish()


@pytest.mark.parametrize("compress_errors", [0, 1])
def test_the_vector_burst_passes_over_a_run_of_length_errors(simulator, compress_errors):
    """The scalar burst takes the title of such a session for one error, and cannot vouch.

    The vector one also drops good frames that wait right behind the session, so none do here.
    """
    forwarder = Forwarder(simulator, f",compress-errors={compress_errors}")
    frames = numbered([FRAME] * 32)
    forwarder.command("start")
    for done in range(1, 4):
        simulator.ctl("fault", "a", "rx-error,syndrome=1,after=24,count=8")
        assert forwarder.replay(frames) == "a: 32 frames, 24 delivered, 8 dropped\n"
        forwarder.wait_until_sent(done * 24)
        wait_until(lambda: re.search(rf"RX-errors: {done * 8}\b",
                                     forwarder.command("show port stats 0")))
    assert simulator.counters("a")["rx-compressed"] == 3 * (32 if compress_errors else 24)
    assert forwarder.finish() == 3 * frames[:24]
