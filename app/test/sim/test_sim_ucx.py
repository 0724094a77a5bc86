# SPDX-License-Identifier: BSD-3-Clause
"""UCX vouches for direct UD: its ud_mlx5 transport writes WQEs and reads CQEs itself."""

import re
import subprocess

import pytest

from e2e_helpers import read_frames
from sim_helpers import as_root_of_new_namespaces
from verbs_tools.testpmd import PATIENCE_S

pytestmark = pytest.mark.slow

ROUND_TRIPS = 20
WQEBB = 64
# A server takes its client's device name, unless each end reads its own batch file. Debian 13's
# ucx_perftest takes itself for a part of an MPI job unless its input is a terminal.
SERVER_AND_CLIENT = """
ip link set lo up
UCX_LOG_FILE=a.log ucx_perftest -f -v -b a.batch </dev/ptmx >/dev/null &
until ss -Hltn | grep -q .; do kill -0 $! || exit; sleep 0.02; done
UCX_LOG_FILE=b.log ucx_perftest -f -v -b b.batch 127.0.0.1 </dev/ptmx || { kill $!; exit 1; }
wait $! && "$0" ctl socket counters b >counters
"""
# The settings of the two NICs, the GID's index, and the EtherType on the wire.
FABRICS = {
    "RoCE v1": ("link=eth", "link=eth", 2, 0x8915),
    "RoCE v2": ("pci=7f:00.0", "pci=7f:00.1", 3, 0x0800),
    "InfiniBand": ("link=ib,pci=7f:00.0", "link=ib,pci=7f:00.1", 0, 0x88b5),
}


def perftest(simulator, fabric, options, messages):
    """Runs both tests in a network namespace of their own. Returns the client's counters."""
    a, b, gid_index, _ = FABRICS[fabric]
    for nic in "ab":
        (simulator.folder / f"{nic}.batch").write_text(
            f"latency -d {nic}:1 {options} -w 1 -t am_lat -n {ROUND_TRIPS}\n"
            f"bandwidth -d {nic}:1 {options} -w 1 -t am_bw -n {messages}\n")
    result = subprocess.run(
        [*as_root_of_new_namespaces("--net"), simulator.program, "--strict-exit",
         "--control=socket", f"--nic=a,{a}", f"--nic=b,{b},tx=b.pcap", "--cable=a:b", "--",
         "sh", "-c", SERVER_AND_CLIENT, simulator.program],
        env=simulator.environment | {"UCX_LOG_LEVEL": "debug", "UCX_IB_GID_INDEX": str(gid_index)},
        cwd=simulator.folder, capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    # UCX tries a connected QP on each device to learn its transports, and 1.18 a dma-buf too.
    complaints = {line.split(": ")[-1] for line in result.stderr.splitlines()}
    assert complaints - {"a dma-buf memory region is not simulated"} == {
        "a QP of any type but raw packet and UD is not simulated"}
    # The exit status does not tell of a batch's failed tests.
    assert re.findall(r"^(\w+), *(\d+),", result.stdout, re.MULTILINE) == [
        ("latency", str(ROUND_TRIPS)), ("bandwidth", str(messages))]
    lines = (simulator.folder / "counters").read_text().splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


# UCX's send ring holds 512 of these messages at most, and its receive ring 4,096.
@pytest.mark.parametrize("layout, size, messages",
                         [("short", 100, 4200), ("bcopy", 900, 600), ("zcopy", 900, 600)])
@pytest.mark.parametrize("transport", ["ud_mlx5", "ud_verbs"])
@pytest.mark.parametrize("fabric", FABRICS)
def test_perftest(simulator, fabric, transport, layout, size, messages):
    counters = perftest(simulator, fabric, f"-x {transport} -D {layout} -s {size}", messages)
    for nic in "ab":
        log = (simulator.folder / f"{nic}.log").read_text()
        assert not re.findall(r"UCX +(?:WARN|ERROR|FATAL).*", log)
        assert f"{nic}: opened DEVX md" in log
        # Only ud_mlx5 maps the send ring and its doorbell register, once for each test.
        assert log.count("mmio_mode bf_post") == (2 if transport == "ud_mlx5" else 0)

    frames = [frame for frame in read_frames(simulator.folder / "b.pcap") if len(frame) > size]
    assert len(frames) >= ROUND_TRIPS + messages
    assert {int.from_bytes(frame[12:14], "big") for frame in frames} == {FABRICS[fabric][3]}
    # With its headers, a short message fills three WQEBBs. One that is pointed to takes two.
    wqebbs = counters["tx-descriptor-bytes"] / WQEBB / counters["tx-wqes"]
    assert wqebbs > 2.5 if layout == "short" else wqebbs <= 2


@pytest.mark.parametrize("transport, wqebbs", [("ud_mlx5", 1), ("ud_verbs", 2)])
def test_only_ud_mlx5_writes_the_compact_address_vector(simulator, transport, wqebbs):
    counters = perftest(simulator, "InfiniBand", f"-x {transport} -s 8", messages=100)
    assert counters["tx-descriptor-bytes"] == wqebbs * WQEBB * counters["tx-wqes"]
