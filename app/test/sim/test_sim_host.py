# SPDX-License-Identifier: BSD-3-Clause
"""The host around a card: secondary processes, virtual functions and faults of the set-up."""

import os
import re
import subprocess

import pytest

from e2e_helpers import read_frames
from sim_helpers import (Prompt, as_root_of_new_namespaces, forwarder, numbered_frames, pcap,
                         run_with_driver, wait_until)
from verbs_tools import hugepages
from verbs_tools.testpmd import two_lcores

PCI = "0000:7f:00.0"
EACH_DRIVER = pytest.mark.parametrize("driver", ["net_verbs", "net_mlx5"])


@pytest.fixture
def with_hugepages(tmp_path):
    """A command prefix that mounts hugetlbfs on ./huge, where only that command sees it."""
    with hugepages.reserved(48, tmp_path / "huge") as prefix:
        yield prefix


@EACH_DRIVER
@pytest.mark.root
def test_secondary(with_hugepages, simulator, driver):
    """It forwards on the primary's rings. The name is short, as it ends up in a socket's path."""
    eal = [f"--huge-dir={simulator.folder}/huge", "--iova-mode=va", "--no-telemetry"]
    eal += ["--no-pci"] if driver == "net_verbs" else ["-a", f"{PCI},dv_flow_en=0"]
    port = ["--vdev=net_verbs0,dev=a"] if driver == "net_verbs" else []
    options = [*two_lcores(), "--", "-i", "--no-mlockall", "--total-num-mbufs=4096",
               "--no-flush-rx"]
    primary = Prompt(simulator, [
        *with_hugepages, simulator.program, "--control=socket", "--strict-exit",
        f"--nic=a,pci={PCI},tx=out.pcap", "--", "dpdk-testpmd", *eal, *port, *options])
    join = ["ctl", "socket", "exec", "--"]
    secondary = Prompt(simulator, [simulator.program, *join, "dpdk-testpmd", *eal,
                                   "--proc-type=secondary", *options])
    secondary.start_lossless()
    frames = numbered_frames(3000)
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    simulator.ctl("replay", "a", "in.pcap")
    wait_until(lambda: simulator.counters("a")["tx-sent"] == len(frames))
    secondary.command("stop")
    secondary.quit()
    report = run_with_driver(simulator, *join, "dpdk-proc-info", *eal, "--", "--stats")
    assert report.returncode == 0, report.stdout
    assert re.findall("[RT]X-packets: +(\\d+)", report.stdout)[:2] == ["3000", "3000"]
    primary.quit()
    assert read_frames(simulator.folder / "out.pcap") == frames


@EACH_DRIVER
def test_a_virtual_function_passes_what_the_driver_asks_of_the_kernel(simulator, driver):
    command = forwarder("a", options=["--forward-mode=rxonly"])
    if driver == "net_mlx5":
        command = [word for word in command if not word.startswith("--vdev")]
        command[command.index("--no-pci")] = f"-a{PCI},dv_flow_en=0"
    testpmd = Prompt(simulator, [simulator.program, "--control=socket", "--strict-exit",
                                 f"--nic=a,pci={PCI},vf=1", "--", *command])
    testpmd.command("start")
    own, other, group = "02:56:53:00:00:01", "02:00:00:00:00:0b", "01:00:5e:01:01:01"

    def heard():
        def hears(address):
            (simulator.folder / "in.pcap").write_bytes(
                pcap([bytes.fromhex(address.replace(":", "")) + bytes(54)]))
            return " 1 delivered" in simulator.ctl("replay", "a", "in.pcap")
        return [address for address in (own, other, group) if hears(address)]

    assert heard() == [own, other, group]
    for line, expected in [("set promisc 0 off", [own]),
                           (f"mac_addr add 0 {other}", [own, other]),
                           ("set allmulti 0 on", [own, other, group]),
                           (f"mac_addr remove 0 {other}", [own, group]),
                           ("set allmulti 0 off", [own]),
                           (f"mcast_addr add 0 {group}", [own, group])]:
        testpmd.command(line)
        assert heard() == expected, line
    testpmd.quit()


@pytest.mark.parametrize("setting, message, listing", [
    ("driver=vfio-pci", "is bound to vfio-pci", "No IB devices found"),
    ("uverbs=0", "modprobe ib_uverbs", "Function not implemented"),
    ("node=missing", "--device /dev/infiniband", "No IB devices found"),
    ("node=unreadable", "may not open /dev/infiniband/uverbs0", "Failed to open device"),
    ("memlock=1M", "under a memlock limit of 1024 KiB", "PORT_ACTIVE"),
])
def test_a_fault_of_the_set_up_shows_as_it_would_on_a_host(simulator, setting, message, listing):
    nic = f"--nic=a,pci={PCI},{setting}"
    assert listing in run_with_driver(simulator, nic, "ibv_devinfo").stdout
    assert message in run_with_driver(simulator, nic, *forwarder(PCI)).stdout


def test_an_infiniband_card_has_a_pci_address_and_no_ethernet_interface(simulator):
    script = """
        cd "$SYSFS_PATH"/class/infiniband/a/device
        basename "$(pwd -P)"; cat class; ls net "$SYSFS_PATH"/bus/pci/devices | grep '^[i0s]'
        ibv_devinfo | grep -o InfiniBand\\$
        """
    result = simulator.run(f"--nic=a,link=ib,pci={PCI}", "--", "sh", "-ec", script)
    assert result.stdout.split() == [PCI, "0x020700", PCI, "ib0", "InfiniBand"], result.stderr


def test_other_programs_see_the_limit_and_the_counter(simulator):
    script = 'ulimit -l; cat "$SYSFS_PATH"/class/infiniband/a/ports/1/hw_counters/out_of_buffer'
    simulator.start("--nic=a", "sleep", "100")
    simulator.ctl("set", "a", "memlock=2M,out-of-buffer=77")
    assert simulator.ctl("exec", "--", "sh", "-c", script) == "2048\n77\n"
    assert simulator.run("ctl", "socket", "exec", "--", "sh", "-c", "exit 9").returncode == 9
    assert simulator.run("ctl", "socket", "exec", "--", "no-such-program").returncode == 127
    assert "exec -- COMMAND" in simulator.run("ctl", "socket", "exec", "true").stderr


def test_the_hosts_own_devices_stay_hidden(simulator):
    """Nodes and sysfs entries of a made-up host, in a mount namespace, play the real ones."""
    script = """
        mount -t tmpfs none /sys/class
        mkdir -p /sys/class/infiniband_verbs/uverbs1 /sys/class/infiniband/host0/device
        cd /sys/class/infiniband_verbs
        echo 6 >abi_version; echo host0 >uverbs1/ibdev; echo 231:193 >uverbs1/dev
        echo 1 >uverbs1/abi_version; ln -s ../../infiniband/host0/device uverbs1/device
        echo pci:v000015B3d00001017sv0sd0bc02sc00i00 >uverbs1/device/modalias
        mount -t tmpfs none /dev
        mkdir /dev/infiniband /dev/char
        for node in infiniband/uverbs0 infiniband/uverbs1 char/231:192 char/231:193; do
            echo host >/dev/$node
        done
        ibv_devices || true
        echo simulated
        "$0" --nic a -- ibv_devices
        "$0" --nic a,node=missing -- cat /dev/infiniband/* /dev/char/* || true
        """
    result = subprocess.run(
        [*as_root_of_new_namespaces("--mount"), "sh", "-ec", script, simulator.program],
        env=simulator.environment, capture_output=True, text=True, timeout=100, check=True)
    outside, inside = result.stdout.split("simulated")
    # A kernel with RDMA support lists its devices through netlink instead.
    assert "host0" in outside or os.path.exists("/sys/module/ib_core")
    assert re.findall(r"(\w+)\s+[0-9a-f]{16}", inside) == ["a"] and "host" not in inside
    assert result.stderr.count("No such file") == 4
