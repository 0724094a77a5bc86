# SPDX-License-Identifier: BSD-3-Clause
"""Stock programs from Debian's packages vouch for the simulator's verbs."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from e2e_helpers import read_frames
from sim_helpers import as_root_of_new_namespaces, wait_until
from verbs_tools.testpmd import PATIENCE_S

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
RDMA_CORE_TESTS = Path("/usr/share/doc/rdma-core/tests")
MODULES = [f"test_{name}" for name in "device pd mr addr cq cqex cq_events qp flow rss_traffic"
           .split()]
NEWER_CASES = {"test_device.DeviceTest.test_get_pkey_index"}  # than rdma-core 44

# Runs the command line "$@" as a server on NIC a, then as its client on NIC b.
SERVER_AND_CLIENT = """
ip link set lo up
"$@" -d a &
until ss -Hltn | grep -q .; do kill -0 $! || exit; sleep 0.02; done
"$@" -d b 127.0.0.1 && wait $!
"""


def run_pair(simulator, link, *command):
    """Their TCP side channel stays in a network namespace of their own."""
    result = subprocess.run(
        [*as_root_of_new_namespaces("--net"), simulator.program, "--nic",
         f"a,link={link},tx=a.pcap", "--nic", f"b,link={link},tx=b.pcap", "--cable", "a:b", "--",
         "sh", "-c", SERVER_AND_CLIENT, "sh", *command],
        cwd=simulator.folder, env=simulator.environment, capture_output=True, text=True,
        timeout=PATIENCE_S, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def fields(text):
    return dict(re.findall(r"^\s*([^:\n]+):[ \t]+(\S.*)$", text, re.MULTILINE))


@pytest.mark.parametrize("spec, expected", [
    ("mlx5_0,station=7", {"link_layer": "Ethernet", "GID[  3]": "::ffff:192.0.2.7, RoCE v2",
                          "max_tso": "262144"}),
    ("mlx5_0,station=7,link=ib", {"link_layer": "InfiniBand", "port_lid": "7", "max_tso": "0",
                                  "GID[  0]": "fe80:0000:0000:0000:0256:5303:0000:0007"}),
])
def test_devinfo_describes_the_port(simulator, spec, expected):
    result = simulator.run("--nic", spec, "--strict-exit", "--", "ibv_devinfo", "-v")
    assert (result.returncode, result.stderr) == (0, "")
    expected = expected | {"state": "PORT_ACTIVE (4)", "active_mtu": "4096 (5)"}
    assert {name: fields(result.stdout).get(name) for name in expected} == expected


@pytest.mark.parametrize("link, options", [
    ("eth", "-g 3"), ("eth", "-g 3 -e"), ("eth", "-g 0"), ("eth", "-g 1 -e"),
    ("ib", ""), ("ib", "-e"), ("ib", "-g 0"),
])
def test_ud_pingpong(simulator, link, options):
    result = run_pair(simulator, link, "ibv_ud_pingpong", "-c", "-n", "50", "-s", "4096",
                      *options.split())
    assert result.stderr == ""
    assert result.stdout.count("50 iters in") == 2
    assert "invalid data" not in result.stdout
    assert [len(read_frames(simulator.folder / name)) for name in ("a.pcap", "b.pcap")] == [50, 50]


def run_script(simulator, script):
    """In a network namespace of its own, with verbs-sim as $0."""
    return subprocess.run(
        [*as_root_of_new_namespaces("--net"), "sh", "-c", "ip link set lo up\n" + script,
         simulator.program], cwd=simulator.folder, env=simulator.environment, capture_output=True,
        text=True, timeout=PATIENCE_S, check=False)


def test_ud_pingpong_between_two_runs(simulator):
    result = run_script(simulator, """
    peer() {
        station=$1; shift
        "$0" --nic a,station=$station --cable a:socket=wire -- sh -c '
            until ibv_devinfo | grep -q PORT_ACTIVE; do sleep 0.02; done
            [ $# = 0 ] || until ss -Hltn | grep -q .; do sleep 0.02; done
            exec ibv_ud_pingpong -c -g 3 -n 50 "$@"' sh "$@"
    }
    peer 1 &
    peer 2 127.0.0.1 && wait $!
    """)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("50 iters in") == 2


def test_a_second_process_cannot_receive_on_the_same_nic(simulator):
    server = simulator.start("--nic", "a", "--", "stdbuf", "-oL", "mckey", "-m", "239.1.1.1")
    server.expect_exact("joined dgid")
    second = simulator.run("ctl", "socket", "exec", "--", "mckey", "-m", "239.1.1.1")
    assert second.returncode != 0
    assert "receiving on one NIC in two processes is not simulated" in second.stderr


def test_scapy_reads_the_frames_as_roce(simulator):
    run_pair(simulator, "eth", "ibv_ud_pingpong", "-g", "3", "-n", "3", "-s", "61")
    frames = read_frames(simulator.folder / "b.pcap")
    assert len(frames) == 3
    for frame in frames:
        packet = Ether(frame)
        assert (packet[IP].src, packet[IP].dst) == ("192.0.2.2", "192.0.2.1")
        assert (packet[BTH].opcode, packet[BTH].padcount, packet[BTH].pkey) == (0x64, 3, 0xffff)
        del packet[BTH].icrc, packet[IP].chksum, packet[IP].len, packet[UDP].len
        assert bytes(packet) == frame


# With an SRQ, perftest 25.01 rounds each buffer up to the MTU, even beyond its memory region, which
# breaks the rule bad-key. These messages fill the MTU together with their 40 bytes of GRH.
@pytest.mark.parametrize("link, options", [("eth", "-x 3"), ("ib", "--use-srq -I 0 -m 1024")])
def test_send_bw(simulator, link, options):
    result = run_pair(simulator, link, "ib_send_bw", "-c", "UD", "-F", "-n", "500", "-s", "984",
                      *options.split())
    assert len(re.findall(r"^ 984 +500 ", result.stdout, re.MULTILINE)) == 2
    assert len(read_frames(simulator.folder / "b.pcap")) == 500


def test_raw_ethernet_bw(simulator):
    macs = {"a": "02:56:53:00:00:01", "b": "02:56:53:00:00:02"}

    def command(role, nic, peer):
        return ["raw_ethernet_bw", role, "-d", nic, "-B", macs[nic], "-E", macs[peer], "-F", "-n",
                "500", "-s", "256"]

    server = simulator.start("--nic", "a", "--nic", "b", "--cable", "a:b", "--",
                             *command("--server", "a", "b"))
    wait_until(lambda: simulator.counters("a")["rx-posted"] == 500)
    server.expect_exact("#bytes")
    client = simulator.run("ctl", "socket", "exec", "--", *command("--client", "b", "a"))
    assert client.returncode == 0, client.stderr
    assert re.search(r"^ 256 +500 ", client.stdout, re.MULTILINE)
    server.expect(r" 256 +500 ")
    assert server.wait() == 0


@pytest.mark.parametrize("link", ["eth", "ib"])
def test_mckey_reaches_two_members_through_a_switch(simulator, link):
    script = """
    member() { stdbuf -oL mckey -m 239.1.1.1 -C 20 -S 1000 -b "$@"; }
    member 192.0.2.2 >b.log & b=$!
    member 192.0.2.3 >c.log & c=$!
    until [ "$(cat b.log c.log | grep -c 'joined dgid')" = 2 ]; do
        kill -0 $b $c || exit; sleep 0.02
    done
    member 192.0.2.1 -s -o && wait $b && wait $c
    """
    nics = [word for name in "abc" for word in ("--nic", f"{name},link={link}")]
    result = simulator.run(*nics, "--switch", "a:b:c", "--", "sh", "-c", script)
    assert result.returncode == 0, result.stdout + result.stderr
    for name in "b.log", "c.log":
        assert "data transfers complete" in (simulator.folder / name).read_text()


@pytest.mark.parametrize("arguments, complaint", [
    ("--nic a --switch a", "bad switch 'a'"),
    ("--nic a --nic b --switch a:b:", "unknown NIC ''"),
    ("--nic a --nic b --switch a:b:a", "a has two cables"),
    ("--nic a --nic b --nic c --switch a:b --cable c:b", "b has two cables"),
    ("--nic a --nic b,link=ib --cable a:b", "give them the same link="),
    ("--nic a --nic b,link=ib --switch a:b", "give them the same link="),
    ("--nic a,link=ib,pci=7f:00.0,vf=1", "vf= describes an Ethernet function"),
    ("--nic a,station=2 --nic b", "a and b are both station 2"),
])
def test_a_fabric_that_cannot_be_is_refused(simulator, arguments, complaint):
    result = simulator.run(*arguments.split(), "--", "true")
    assert result.returncode == 2
    assert complaint in result.stderr


def test_asyncwatch_sees_the_faults(simulator):
    watcher = simulator.start("--", "ibv_asyncwatch")
    watcher.expect_exact("mlx5_0: async event FD")
    for fault, event in (("link-down", "IBV_EVENT_PORT_ERR (10), port 1"),
                         ("link-up", "IBV_EVENT_PORT_ACTIVE (9), port 1"),
                         ("unplug", "IBV_EVENT_DEVICE_FATAL (8)")):
        simulator.ctl("fault", "mlx5_0", fault)
        watcher.expect_exact(event)


@pytest.fixture(scope="module")
def rdma_core_tests(tmp_path_factory):
    """Debian compresses most of the files. An empty __init__.py spares loading every module."""
    package = tmp_path_factory.mktemp("rdma-core") / "tests"
    package.mkdir()
    for path in RDMA_CORE_TESTS.glob("*.py*"):
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rb") as source:
            (package / path.name.removesuffix(".gz")).write_bytes(source.read())
    (package / "__init__.py").write_text("")
    return package.parent


@pytest.mark.parametrize("link, gid_index", [("eth", "3"), ("ib", "0")])
def test_rdma_cores_own_tests(simulator, rdma_core_tests, link, gid_index):
    result = subprocess.run(
        [*as_root_of_new_namespaces("--net"), simulator.program, "--nic", f"simulated,link={link}",
         "--", sys.executable, HERE / "pyverbs_runner.py", rdma_core_tests, "simulated", gid_index,
         *MODULES],
        env=simulator.environment, capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    assert result.returncode == 0, result.stderr
    outcomes = json.loads(result.stdout)
    assert {name: text for name, text in outcomes.items() if text.startswith("failed")} == {}
    listed = map(str.split, (HERE / "pyverbs_cases.txt").read_text().splitlines())
    expected = {name for name, *links in listed if name != "#" and link in links}
    expected -= NEWER_CASES - outcomes.keys()
    assert {name for name, text in outcomes.items() if text == "passed"} == expected
