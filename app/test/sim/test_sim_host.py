# SPDX-License-Identifier: BSD-3-Clause
"""The host around a card: secondary processes, kinds of host, and faults of the set-up."""

import errno
import json
import os
import re
import subprocess
import sys

import pytest

from e2e_helpers import read_frames
from sim_helpers import (Prompt, as_root_of_new_namespaces, forwarder, numbered_frames, pcap,
                         run_with_driver, wait_until)
from verbs_tools import hugepages
from verbs_tools.testpmd import eal_options, two_lcores

PCI = "0000:7f:00.0"
OTHER_PCI = "0000:7f:00.1"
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


def start_on_host(simulator, driver, host, options=()):
    """net_mlx5 knows a bond by the name of its device, and a subfunction by its bus."""
    command = forwarder("a_bond", options=options)
    if driver == "net_mlx5":
        device = "auxiliary:mlx5_core.sf.0" if host.startswith("sf=") else PCI
        command = [word for word in command if not word.startswith("--vdev")]
        command[command.index("--no-pci")] = f"-a{device},dv_flow_en=0"
    elif host.startswith("sf="):
        command.insert(1, "-bauxiliary:mlx5_core.sf.0")
    # net_mlx5 does not close an auxiliary device.
    strict = [] if driver == "net_mlx5" and host.startswith("sf=") else ["--strict-exit"]
    return Prompt(simulator, [simulator.program, "--control=socket", *strict,
                              f"--nic=a_bond,pci={PCI},tx=out.pcap,{host}", "--", *command])


@EACH_DRIVER
@pytest.mark.parametrize("host, interface", [
    ("switchdev=2", "sim0"), (f"bond={OTHER_PCI}", "bond0"),
    (f"bond={OTHER_PCI},switchdev=2", "bond0"), ("sf=88", "sim0"), ("vf=netvsc", "sim0")])
def test_the_wire_and_its_interface_are_found(simulator, driver, host, interface):
    testpmd = start_on_host(simulator, driver, host)
    if driver == "net_mlx5" and "switchdev" not in host:
        interface = "sim0"  # it knows the bond's interface only in switchdev mode
    testpmd.command("port config mtu 0 1900")
    links = simulator.ctl("exec", "--", "ip", "link")
    assert re.findall(r"(\w+)@\S+: \S+ mtu 1900", links) == [interface]
    testpmd.start_lossless()
    frames = numbered_frames(50, length=lambda index: 60 + 29 * index)
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    simulator.ctl("replay", "a_bond", "in.pcap")
    wait_until(lambda: simulator.counters("a_bond")["tx-sent"] == len(frames))
    testpmd.quit()
    assert read_frames(simulator.folder / "out.pcap") == frames


def test_a_program_can_ask_whether_a_file_of_sysfs_exists(simulator):
    """net_mlx5 24.11 knows a bond this way."""
    program = ("import os, sys; print([(os.access(path, os.F_OK), os.path.isdir(path)) "
               "for path in sys.argv[1:]])")
    result = run_with_driver(
        simulator, f"--nic=a,pci={PCI},bond={OTHER_PCI}", "--", sys.executable, "-c", program,
        "/sys/class/net/sim0/master/bonding", "/sys/class/net/sim0/bonding")
    assert result.stdout == "[(True, True), (False, False)]\n"
    listing = run_with_driver(simulator, f"--nic=a,pci={PCI}", "--", "ls",
                              "/sys/class/infiniband/a/device/net/")
    assert listing.stdout == "sim0\n"


def test_net_mlx5_knows_a_representor(simulator):
    result = run_with_driver(
        simulator, f"--nic=a,pci={PCI},switchdev=2", "--", "sh", "-c",
        'echo show port summary all | "$@"', "sh", "dpdk-testpmd", *eal_options(128),
        f"-a{PCI},dv_flow_en=0,representor=1", "--", "-i", "--no-mlockall",
        "--total-num-mbufs=2048", "--disable-device-start")
    assert re.findall(r"^\d +(\S+) (\S+) +mlx5_pci", result.stdout, re.M) == [
        ("02:56:53:00:00:01", PCI), ("02:56:53:03:00:01", f"{PCI}_representor_vf1")]


@pytest.mark.parametrize("host, interfaces", [
    ("vf=0", ["sim0"]), ("link=ib", [None]), (f"bond={OTHER_PCI}", ["sim0"]),
    ("switchdev=2", [None, "rep0_0", "rep0_1", "sim0"]),
    (f"switchdev=1,bond={OTHER_PCI}", [None, "rep0_0", "sim0", None, None])])
def test_the_rdma_tool_maps_ports_to_interfaces(simulator, host, interfaces):
    result = simulator.run(f"--nic=a,pci={PCI},{host}", "--nic=b", "--", "rdma", "-j", "link")
    *ports, other = json.loads(result.stdout)
    assert [(port["ifname"], port["port"], port.get("netdev")) for port in ports] == [
        ("a", number, name) for number, name in enumerate(interfaces, 1)]
    assert (other["ifname"], other["state"], other.get("netdev")) == ("b", "ACTIVE", None)


def test_a_bad_rdma_netlink_request_gets_an_error(simulator):
    script = """if True:
        import socket, struct
        rdma = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 20)
        device, port = struct.pack("HHI", 8, 1, 0), struct.pack("HHI", 8, 3, 2)
        for command, body in (5, b""), (5, device + port), (1, struct.pack("HH", 4, 1)), (99, b""):
            rdma.send(struct.pack("IHHII", 16 + len(body), 5 << 10 | command, 1, 7, 0) + body)
            print(*struct.unpack_from("4xH2xI4xi", rdma.recv(4096)))
        """
    result = simulator.run("--", sys.executable, "-c", script)
    assert result.stdout == f"2 7 {-errno.EINVAL}\n" * 4, result.stderr


@pytest.mark.parametrize("host, linked", [("vf=1", True), ("vf=guest", False), ("sf=1", False)])
def test_only_the_host_of_a_virtual_function_links_it_to_its_parent(simulator, host, linked):
    script = 'ls "$SYSFS_PATH"/class/infiniband/a/device/'
    files = simulator.run(f"--nic=a,pci={PCI},{host}", "--", "sh", "-c", script).stdout.split()
    assert "net" in files and ("physfn" in files) == linked


@pytest.mark.parametrize("nics, complaint", [
    ("a,switchdev=1", "switchdev= describes a PCI function"),
    (f"a,pci={PCI},switchdev=65", "switchdev"),
    (f"a,pci={PCI},vf=2", "guest"),
    (f"a,pci={PCI},vf=guest,sf=1", "remove vf= or sf="),
    (f"a,pci={PCI},sf=1,switchdev=1", "are for a physical function: remove sf="),
    (f"a,pci={PCI},bond={PCI}", "bond= names the other port"),
    (f"a,pci={PCI},bond=x", "bad PCI address 'x'"),
    (f"a,pci={PCI},switchdev=1,driver=vfio-pci", "switchdev= needs mlx5_core"),
    (f"a,pci={PCI},bond={OTHER_PCI} b,pci={OTHER_PCI}", f"two NICs are at {OTHER_PCI}"),
    (f"a,pci={PCI},sf=1 b,pci={PCI},sf=1", f"two NICs are at {PCI}"),
])
def test_a_host_that_cannot_be_is_refused(simulator, nics, complaint):
    result = simulator.run(*[f"--nic={nic}" for nic in nics.split()], "--", "true")
    assert result.returncode == 2 and complaint in result.stderr


# For a subfunction, net_mlx5 asks the kernel for the two modes, but not for addresses.
@pytest.mark.parametrize("driver, host", [
    ("net_verbs", "vf=1"), ("net_verbs", "vf=guest"), ("net_verbs", "sf=88"),
    ("net_mlx5", "vf=1"), ("net_mlx5", "vf=guest")])
def test_a_virtual_function_passes_what_the_driver_asks_of_the_kernel(simulator, driver, host):
    testpmd = start_on_host(simulator, driver, host, ["--forward-mode=rxonly"])
    testpmd.command("start")
    own, other, group = "02:56:53:00:00:01", "02:00:00:00:00:0b", "01:00:5e:01:01:01"

    def heard():
        def hears(address):
            (simulator.folder / "in.pcap").write_bytes(
                pcap([bytes.fromhex(address.replace(":", "")) + bytes(54)]))
            return " 1 delivered" in simulator.ctl("replay", "a_bond", "in.pcap")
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
