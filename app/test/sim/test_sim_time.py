# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5, ethtool, linuxptp and tcpdump vouch for the NIC's clocks."""

import re
import time

import pytest
from scapy.utils import RawPcapReader

from e2e_helpers import succeed
from mlx5_session import KINDS, Forwarder
from sim_helpers import pcap, wait_until

pytestmark = pytest.mark.slow

SECOND = 10**9
SEND_ON_TIMESTAMP = 1 << 21


@pytest.mark.parametrize("nic", [pytest.param("", id="both-formats"),
                                 pytest.param(",without=free-running", id="real-time-only")])
def test_real_time_stamps_are_nanoseconds_of_the_clock(simulator, driver, nic):
    offset = 1000 * SECOND
    forwarder = Forwarder(simulator, f",model=cx6dx,real-time=1,clock-offset={offset}{nic}",
                          options=["--enable-rx-timestamp"], driver=driver)
    forwarder.commands("set fwd rxonly", "set verbose 1", "start")
    before = time.time_ns()
    [mbuf] = forwarder.watch([KINDS[0]])
    assert before <= mbuf.timestamp - offset <= time.time_ns()
    assert int(simulator.ctl("clock", "a")) == offset
    forwarder.finish()


@pytest.mark.parametrize("real_time, device", [
    pytest.param(0, "", id="free-running"), pytest.param(1, "", id="real-time"),
    pytest.param(0, ",dv_flow_en=0", id="verbs-queues")])
def test_frames_wait_for_their_time(simulator, driver, real_time, device):
    gap = SECOND // 20
    # testpmd takes its times from the free-running clock, so the other starts near 0 too.
    zero = time.time_ns()
    nic = f",model=cx7,real-time={real_time},clock-offset={-zero}"
    forwarder = Forwarder(simulator, nic, device,
                          [f"--tx-offloads={SEND_ON_TIMESTAMP:#x}", "--txd=64", "--burst=1"],
                          driver)
    forwarder.commands("set fwd txonly", f"set txtimes {gap},0", "start")

    def waited():
        counters = simulator.counters("b")
        return counters["tx-waits"] - counters["tx-waits-late"]

    wait_until(lambda: waited() >= 4)
    forwarder.finish()
    frames, stamps = zip(*RawPcapReader(str(simulator.folder / "out.pcap")))
    times = [stamp.sec * SECOND + stamp.usec * 1000 for stamp in stamps]
    assert times[-1] - times[0] > 2 * gap
    assert len(times) < (times[-1] - times[0]) / gap + 100
    # testpmd writes each frame's time into it. Once the ring is full, those run on beyond the
    # card's reach. The free-running clock starts after `zero`, so there this says less.
    asked = [int.from_bytes(frame[50:58], "big") for frame in frames[:4]]
    assert asked == [asked[0] + index * gap for index in range(4)]
    assert all(left + 1000 > zero + wish for left, wish in zip(times, asked))


def test_linuxptp_finds_sets_and_tunes_the_clock(simulator):
    result = simulator.run(
        "--nic=a,pci=7f:00.0,model=cx7,real-time=1", "--", "sh", "-ec",
        "ls /sys/class/net/sim0/device/ptp; ethtool -T sim0;"
        "phc_ctl -q sim0 -- caps set 1000 adj -100.5 get freq 2000 freq 2>&1")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("ptp64\n")
    assert re.search("(Clock|index): 64", result.stdout)
    assert "50000000 maximum frequency adjustment" in result.stdout
    assert 899.5 <= float(re.search(r"clock time is ([\d.]+)", result.stdout)[1]) < 905
    assert "clock frequency offset is 2000.0" in result.stdout


def test_tcpdump_reads_the_masters_messages(simulator):
    request = bytes.fromhex("011b19000000 02000000000a 88f7 0102002c" + "00" * 16
                            + "1122334455667788 0001 0457 017f") + bytes(12)
    forwarder = Forwarder(simulator)
    forwarder.command("start")
    start = int(time.time())
    simulator.ctl("set", "a", "ptp-master=60000")
    (simulator.folder / "request.pcap").write_bytes(pcap([request]))
    simulator.ctl("replay", "b", "request.pcap")
    forwarder.finish(3)
    sync, follow_up, response = succeed(
        "sh", "-c", 'tcpdump -vr - < "$0"', simulator.folder / "out.pcap").splitlines()[-3:]
    assert re.search("sync msg.*two step", sync)
    assert re.search("delay resp msg.*seq id : 1111.*0x1122334455667788", response)
    assert "follow up msg" in follow_up
    for message in follow_up, response:
        assert start <= int(re.search(r"(\d+) seconds", message)[1]) <= time.time()


@pytest.mark.parametrize("setting, complaint", [
    ("real-time=1", "no real-time clock"), ("clock-drift=1000001", "from -1000000 to 1000000"),
    ("clock-offset=1s", "bad clock-offset")])
def test_a_clock_that_cannot_be_is_refused(simulator, setting, complaint):
    result = simulator.run(f"--nic=a,{setting}", "--", "true")
    assert result.returncode == 2
    assert complaint in result.stderr
