# SPDX-License-Identifier: BSD-3-Clause
"""What needs hugepages: secondary processes, and a heap that grows and shrinks."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from e2e_helpers import read_frames, run, succeed
from lab import JOIN, NICS, SIMULATOR, SMALL_PAGES, LabSetup, offer, wires_in
from packets import flows, ip4, raw, tcp
from verbs_tools.build import BUILD, VERBS_SIM
from verbs_tools.testpmd import Session, Testpmd, environment, two_lcores

pytestmark = pytest.mark.root

FORWARDER = str(BUILD / "app/test/e2e/copying-forwarder")
CONTEXT_FILE = "memfd:verbs-sim"
LCORES = two_lcores()
TRAFFIC = flows(100) + flows(20, length=1514)


def test_proc_info_reads_and_resets_the_primarys_ports(start_primary, folder):
    def proc_info(*options):
        return succeed(*JOIN, "dpdk-proc-info", "--no-pci", "--", "-p1", *options, cwd=folder,
                       env=environment(folder))

    primary = start_primary("--rxq=2", "--txq=2")
    assert all(primary.passes(TRAFFIC))
    shown = re.findall(r"^(\w+): (\d+)$", proc_info("--xstats"), re.M)
    assert {name: int(value) for name, value in shown} == primary.xstats(0)
    report = proc_info("--show-port", "--show-port-private", "--firmware-version")
    for text in "driver net_verbs", "Link up", "RSS", "state: running", "packets: ":
        assert text in report
    assert primary.info()["Firmware-version"] in report
    assert primary.xstats(0)["rx_good_packets"] == len(TRAFFIC)
    proc_info("--stats-reset")
    assert primary.xstats(0)["rx_good_packets"] == 0
    assert all(primary.passes(TRAFFIC))


def preloads_like_testpmd(folder):
    """Processes must number the kinds of mempool alike, and Debian links one into testpmd."""
    linked = re.findall(r"/\S*librte_mempool_\S+", succeed("ldd", shutil.which("dpdk-testpmd")))
    usual = succeed(*JOIN, "printenv", "LD_PRELOAD", cwd=folder, env=environment(folder))
    return ":".join([usual.strip(), *linked])


@pytest.mark.parametrize("port, only_tcp", [(0, False), (1, False), (0, True)],
                         ids=["received", "sent", "filtered"])
def test_dumpcap_captures(start_primary, folder, port, only_tcp):
    primary = start_primary()
    primary.do("set promisc all off")
    segments = flows(30, ip4, tcp)
    wanted = raw(segments if only_tcp else TRAFFIC + segments)
    command = [*JOIN, "env", f"LD_PRELOAD={preloads_like_testpmd(folder)}", "dpdk-dumpcap",
               "-i", f"net_verbs{port}", "-c", str(len(wanted)), "-w", "dump",
               *(["-f", "tcp"] if only_tcp else [])]
    with Session(command, folder, "Packets captured: ") as dumpcap:
        assert primary.info(port)["Promiscuous mode"] == "enabled"
        assert all(primary.passes(TRAFFIC + segments))
        # It takes its callbacks away only while the primary polls.
        primary.command("start")
        dumpcap.finish()
        primary.command("stop")
    assert read_frames(folder / "dump") == wanted
    assert primary.info(port)["Promiscuous mode"] == "disabled"


@pytest.mark.parametrize("arguments", ["", "blueflame=1,tx_inline=128,end_padding=1"])
def test_a_secondary_owns_a_queue_and_recovers_through_the_primary(start_primary, folder,
                                                                   arguments):
    options = ["--rxq=2", "--txq=2", "--num-procs=2"]
    primary = start_primary(*options, "--proc-id=0", arguments=arguments)
    setup = LabSetup(joins=True, ports=[], without=SMALL_PAGES, options=[*options, "--proc-id=1"],
                     eal=["--no-pci", "--proc-type=secondary"])
    with Testpmd(setup, folder) as secondary:
        primary.do("flow create 0 ingress pattern eth / ipv4 / udp / end "
                   "actions queue index 1 / end")
        secondary.command("start")
        for recoveries in 1, 2:
            offer(primary, primary.wires, 0, TRAFFIC)
            assert primary.wires[1].receive(len(TRAFFIC)) == raw(TRAFFIC)
            primary.control("fault", NICS[0], "rx-error")
            assert offer(primary, primary.wires, 0, TRAFFIC[:1]) == 0
            primary.wait_until(lambda n=recoveries: primary.xstats(0)["rx_recoveries"] == n,
                               "the recovery")
        primary.control("fault", NICS[1], "tx-error")
        offer(primary, primary.wires, 0, TRAFFIC[:1])
        primary.wait_until(lambda: primary.counters(NICS[1])["tx-errors"] == 1, "the error")
        # A Tx queue looks at its completions only when it is next used.
        primary.wait_until(lambda: offer(primary, primary.wires, 0, TRAFFIC[:1])
                           and primary.xstats(1)["tx_recoveries"] == 1, "the recovery")
        offer(primary, primary.wires, 0, TRAFFIC[1:])
        out = []
        while len(out) < len(TRAFFIC) - 1:
            out += [frame for frame in primary.wires[1].receive(1) if frame != bytes(TRAFFIC[0])]
        assert out == raw(TRAFFIC[1:])
        secondary.quit()
    counters = primary.xstats(0)
    assert counters["rx_q0_packets"] == 0 and counters["rx_error_local_protection"] == 2


def test_a_secondary_is_told_that_it_cannot_own_verbs_rings(huge, start_lab, folder):
    prefix, eal = huge
    primary = start_lab(prefix=prefix, without=SMALL_PAGES, eal=[*eal, "--iova-mode=va"],
                        ports=[f"dev={nic},rings=verbs" for nic in NICS])
    setup = LabSetup(joins=True, ports=[], without=SMALL_PAGES,
                     eal=["--no-pci", "--proc-type=secondary"])
    with Testpmd(setup, folder) as secondary:
        secondary.command("start tx_first")
        secondary.command("stop")
        assert secondary.transcript.count("only the primary process can receive and send") == 2
        assert all(primary.passes(TRAFFIC))
        assert secondary.xstats(0)["rx_good_packets"] == len(TRAFFIC)
        secondary.quit()


def churn(forwarder, wires):
    """Forward from memory that goes back to the system, and returns at the same address."""
    addresses = []
    for kind, chunks in [("heap", 0), ("heap", 0), ("pool", 3), ("pool", 3), ("heap", 0)]:
        forwarder.type(kind)
        answer = forwarder.read_until(";")
        address, count = re.search(r"address (\w+) chunks (\d+)", answer).groups()
        addresses.append(address)
        assert int(count) == chunks
        forwarder.type(str(len(TRAFFIC)))
        assert offer(forwarder, wires, 0, TRAFFIC) == len(TRAFFIC)
        assert wires[0].receive(len(TRAFFIC)) == raw(TRAFFIC)
        assert "pages returned" in forwarder.read_until(";")
    assert len(set(addresses)) == 1
    forwarder.type("quit")
    forwarder.finish()


def test_a_secondary_sends_from_its_own_pools_and_heap(start_primary, folder):
    primary = start_primary("--tx-offloads=0")
    command = [*JOIN, FORWARDER, *LCORES, "--no-pci", "--no-telemetry", "--proc-type=secondary"]
    with Session(command, folder, "ready") as secondary:
        churn(secondary, primary.wires)
    counters = primary.xstats(0)
    assert counters["tx_key_misses"] >= 5
    assert counters["tx_copied"] == counters["tx_errors"] == 0


def echo(forwarder, wires):
    forwarder.type("heap")
    forwarder.read_until(";")
    forwarder.type(str(len(TRAFFIC)))
    assert offer(forwarder, wires, 0, TRAFFIC) == len(TRAFFIC)
    assert wires[0].receive(len(TRAFFIC)) == raw(TRAFFIC)
    forwarder.read_until(";")


def held_of_devices(pid):
    """How many descriptors and mappings of verbs contexts a process has."""
    process = Path(f"/proc/{pid}")
    files = [str(link.readlink()) for link in (process / "fd").iterdir()]
    maps = (process / "maps").read_text().splitlines()
    return [sum(CONTEXT_FILE in line for line in lines) for lines in (files, maps)]


@pytest.mark.parametrize("removed", [True, False], ids=["removed", "only-closed"])
def test_a_secondary_follows_a_port_that_is_closed_and_plugged_in(start_primary, folder, removed):
    primary = start_primary("--tx-offloads=0")
    command = [*JOIN, "sh", "-c", 'echo "pid $$;"; exec "$@"', "sh", FORWARDER, *LCORES,
               "--no-pci", "--no-telemetry", "--proc-type=secondary"]
    with Session(command, folder, "ready") as secondary:
        pid = re.search(r"pid (\d+);", secondary.banner)[1]
        echo(secondary, primary.wires)
        assert held_of_devices(pid) == [2, 1]
        primary.do("port stop 0", "port close 0")
        if removed:
            primary.command("device detach net_verbs0")
            assert held_of_devices(pid) == [1, 0]
        primary.command(f"port attach net_verbs{0 if removed else 2},dev={NICS[0]}")
        primary.do("port start 0")
        assert held_of_devices(pid) == [2, 0]
        echo(secondary, primary.wires)
        secondary.type("quit")
        secondary.finish()
    assert "did not answer" not in primary.transcript


# Not through the EAL, which would load net_mlx5, and that sets the same variable.
REGISTER_PART_OF_A_HUGEPAGE = """
import ctypes, mmap
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
MAP_HUGETLB = 0x40000
page = mmap.mmap(-1, 2 << 20, flags=mmap.MAP_PRIVATE | MAP_HUGETLB)
address = ctypes.addressof(ctypes.c_char.from_buffer(page))
with Context(name="mlx5_0") as context, PD(context) as pd:
    MR(pd, 4096, 1, address=address).close()
"""


def test_hugepages_can_be_registered_under_libibverbs_fork_protection(huge):
    prefix, _eal = huge
    command = [*prefix, VERBS_SIM, "--nic=mlx5_0", "--", "sh", "-c",
               'RDMAV_FORK_SAFE=1 LD_PRELOAD="$LD_PRELOAD:$3" exec "$1" -c "$2"', "sh",
               sys.executable, REGISTER_PART_OF_A_HUGEPAGE]
    assert "Failed to register a MR" in run(*command).stderr
    succeed(*command, BUILD / "drivers/net/verbs/librte_net_verbs.so")


@pytest.mark.parametrize("iova", ["va", "pa"])
def test_memory_that_returns_at_the_same_address_gets_a_new_key(huge, folder, iova):
    prefix, eal = huge
    command = [*prefix, *SIMULATOR, "--", FORWARDER, *LCORES, *eal, "--no-telemetry",
               f"--iova-mode={iova}", f"--vdev=net_verbs0,dev={NICS[0]}"]
    with wires_in(folder) as wires, Session(command, folder, f"IOVA as {iova.upper()}") as primary:
        churn(primary, wires)


def test_testpmd_forwards_with_physical_addresses(start_primary):
    lab = start_primary("--rxd=4096", "--mbcache=0", iova="pa")
    assert "Selected IOVA mode 'PA'" in lab.banner
    for port in 0, 1:
        assert lab.forward(TRAFFIC, port) == raw(TRAFFIC)
