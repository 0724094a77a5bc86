# SPDX-License-Identifier: BSD-3-Clause
"""verbs-check's listing, and its diagnosis of each set-up fault."""

import json
import re
import shlex

import pytest

from by_address import OURS, THEIRS, ports_of
from check_helpers import PCI, check, simulate
from e2e_helpers import run
from verbs_tools.build import ROOT, VERBS_CHECK, VERBS_SIM
from verbs_tools.testpmd import eal_options, environment

OTHER_PCI = "0000:7f:00.1"
COMBINATIONS = [("direct", "eth"), ("verbs", "eth"), ("direct", "ud"), ("verbs", "ud")]


def usable(port):
    return [(entry["rings"], entry["link"]) for entry in port["combinations"] if entry["usable"]]


def test_each_port_is_listed_with_its_place_and_what_it_can_use():
    result, report = check(f"--nic mlx5_0,pci={PCI} --nic mlx5_10,link=ib --nic mlx5_2,model=cx4")
    assert result.returncode == 0 and report["ok"]
    ethernet, older, infiniband = report["ports"]
    assert ethernet.items() >= {"device": "mlx5_0", "port": 1, "interface": "sim0", "pci": PCI,
                                "numa_node": 0, "link_layer": "Ethernet", "mtu": 1500}.items()
    assert ethernet["link"].startswith("up") and usable(ethernet) == COMBINATIONS
    assert [entry["notes"] for entry in ethernet["combinations"]] == [[]] * 4
    assert "running with empw=0" in older["combinations"][0]["notes"][0]
    assert usable(infiniband) == COMBINATIONS[2:]
    assert "is InfiniBand" in infiniband["combinations"][0]["reason"]
    assert [port["eal_options"] for port in report["ports"]] == [
        f"-b {PCI} --vdev net_verbs0,dev={PCI}", "--vdev net_verbs1,dev=mlx5_2",
        "--vdev net_verbs2,dev=mlx5_10,link=ud"]
    assert [(port["claim_options"], port["claim_variable"]) for port in report["ports"]] == [
        (f"-a {PCI},driver=verbs", f"NET_VERBS_DEVICES={PCI}"), (None, None), (None, None)]


def test_each_port_is_listed_with_its_flow_engine_and_what_keeps_it_from_devx():
    nics = "--nic a --nic b,without=devx --nic c,link=ib"
    with_devx, without, infiniband = check(nics)[1]["ports"]
    assert (with_devx["steering"], with_devx["why_not_devx"]) == ("devx", None)
    assert without["steering"] == "verbs" and "UCTX_EN=1" in without["why_not_devx"]
    assert (infiniband["steering"], infiniband["why_not_devx"]) == (None, None)
    assert re.search(r"steering +verbs\n +why_not_devx +the device offers no DevX",
                     simulate(nics, VERBS_CHECK, "b").stdout)


def test_the_mtu_that_datagrams_need_is_told_where_they_are_the_only_way():
    _result, report = check(f"--nic mlx5_0,pci={PCI},without=net-raw")
    for entry in report["ports"][0]["combinations"][2:]:
        assert "`ip link set sim0 mtu 2144`" in entry["notes"][0]
    assert report["ports"][0]["claim_options"] == f"-a {PCI},driver=verbs,link=ud"
    assert report["ports"][0]["claim_variable"] == f"NET_VERBS_DEVICES={PCI},link=ud"


@pytest.mark.parametrize("first, others, name", [
    ("", [f"pci={OTHER_PCI}", f"pci={PCI},sf=2"], PCI),
    ("", [f"pci={OTHER_PCI}", *(f"pci=7f:01.{number},vf=1" for number in range(4))], PCI),
    (",sf=1", [f"pci={PCI}", f"pci={PCI},sf=2"], "mlx5_core.sf.0"),
    (f",bond={OTHER_PCI},switchdev=2", ["pci=80:00.0"], PCI),
])
def test_the_printed_options_make_it_port_0_and_the_only_one(start_testpmd, first, others, name):
    nics = [f"mlx5_0,pci={PCI}{first}", *(f"other{n},{nic}" for n, nic in enumerate(others))]
    text = simulate(" ".join(f"--nic {nic}" for nic in nics), VERBS_CHECK, "sim0").stdout
    assert re.findall(r"^(\S+) port", text, re.M) == ["mlx5_0"]
    for label, port_name in ("EAL options", name), ("or as a vdev", "net_verbs0"):
        options = shlex.split(re.search(rf"{label} +(.*)", text)[1])
        testpmd = start_testpmd(nics=nics, ports=[], eal=options, strict_exit=False)
        assert ports_of(testpmd) == {0: (port_name, OURS)}
        testpmd.quit()


def test_the_printed_variable_claims_that_function_alone(start_testpmd, monkeypatch):
    nics = [f"mlx5_0,pci={PCI}", f"mlx5_1,pci={OTHER_PCI}"]
    text = simulate(f"--nic {nics[0]} --nic {nics[1]}", VERBS_CHECK, "mlx5_1").stdout
    monkeypatch.setenv(*re.search(r"or in the environment +(\w+)=(.*)", text).groups())
    testpmd = start_testpmd(nics=nics, ports=[], eal=[])
    assert ports_of(testpmd) == {0: (PCI, THEIRS), 1: (OTHER_PCI, OURS)}
    assert re.search(r'logs "port N (.*)"', text)[1] in testpmd.banner
    testpmd.quit()


def test_the_first_page_s_commands_give_port_0_on_a_card_with_two_ports(start_testpmd, monkeypatch):
    page = (ROOT / "doc/getting-started.md").read_text()
    commands = set(re.findall(r"(?:(\w+)=(\S+) )?dpdk-testpmd (.*?) -- ", page))
    nics = [f"mlx5_0,pci={PCI}", f"mlx5_1,pci={OTHER_PCI}"]
    text = simulate(f"--nic {nics[0]} --nic {nics[1]}", VERBS_CHECK).stdout
    shown = re.search(r"EAL options .*\n.*\n.*", text)[0]
    assert commands and all(line in page for line in shown.splitlines())
    for variable, value, options in commands:
        with monkeypatch.context() as shell:
            if variable:
                shell.setenv(variable, value)
            testpmd = start_testpmd(nics=nics, ports=[], eal=shlex.split(options))
        name = "net_verbs0" if "--vdev" in options else PCI
        assert ports_of(testpmd) == {0: (name, OURS)}
        testpmd.quit()


def test_net_mlx5_on_the_same_subfunction_is_warned_of(tmp_path):
    result = simulate(f"--nic a,pci={PCI},sf=1", "dpdk-testpmd", *eal_options(), "--no-pci",
                      "--vdev=net_verbs0,dev=a", "--", "--no-mlockall", "--total-num-mbufs=4096",
                      env=environment(tmp_path), input="")
    assert "add the EAL option `-b auxiliary:mlx5_core.sf.0`\n" in result.stderr


PLAIN_HOST = {"port": 1, "interface": "sim0", "function": None, "guest": False, "subfunction": None,
              "switchdev": False, "master": None, "master_kind": None, "bond_members": None,
              "numa_node": 0}


@pytest.mark.parametrize("host, kind, keys", [
    ("vf=0", "physical function", {}),
    ("vf=1", "virtual function", {"function": "virtual"}),
    ("vf=guest", "virtual function in a guest", {"function": "virtual", "guest": True}),
    ("vf=netvsc", "virtual function in a guest, on Hyper-V below netvsc0",
     {"function": "virtual", "guest": True, "master": "netvsc0", "master_kind": "netvsc"}),
    ("sf=7", "subfunction", {"subfunction": "mlx5_core.sf.0"}),
    ("switchdev=3", "physical function in switchdev mode", {"switchdev": True, "port": 5}),
    (f"bond={OTHER_PCI}", "physical function, with the card's ports in the bond bond0",
     {"interface": "bond0", "master": "bond0", "master_kind": "card-bond",
      "bond_members": ["sim0", "sim0p1"]}),
])
def test_the_kind_of_host_is_told(host, kind, keys):
    nic = f"--nic a,pci={PCI},{host}"
    result, report = check(nic)
    (port,) = report["ports"]
    assert result.returncode == 0 and usable(port)[:2] == COMBINATIONS[:2]
    assert "another driver" not in result.stdout
    assert port.items() >= (PLAIN_HOST | keys | {"kind": kind}).items()
    assert re.search(r"^  kind +(.*)", simulate(nic, VERBS_CHECK).stdout, re.M)[1] == kind


@pytest.mark.parametrize("fault, remedy", [
    ("driver=vfio-pci", f"`dpdk-devbind.py -b mlx5_core {PCI}`"),
    ("driver=igb_uio", "is bound to igb_uio, but must stay on its kernel driver"),
    ("uverbs=0", "`modprobe ib_uverbs`"),
    ("node=missing", "mknod -m 666 /dev/infiniband/uverbs0 c 231 192`"),
    ("node=missing", "`--device /dev/infiniband`, or in Kubernetes have the pod request a"),
    ("node=unreadable", "`chmod a+rw /dev/infiniband/uverbs0`"),
    ("without=net-raw", "`setcap cap_net_raw,cap_ipc_lock+ep PROGRAM`"),
    ("memlock=0", "the memlock limit is 0; raise it with `ulimit -l unlimited`"),
    ("memlock=64K", "under a memlock limit of 64 KiB; raise it with `ulimit -l unlimited`"),
])
def test_a_fault_is_told_in_the_words_of_a_failed_probe(fault, remedy, tmp_path):
    nic = f"--nic mlx5_0,pci={PCI},{fault}"
    result, report = check(nic)
    reason = report["ports"][0]["combinations"][0]["reason"]
    assert result.returncode == 1 and not report["ok"] and remedy in reason

    testpmd = simulate(nic, "dpdk-testpmd", *eal_options(), "--no-pci", "--vdev",
                       "net_verbs0,dev=mlx5_0", "--", "--no-mlockall", "--total-num-mbufs=2048",
                       env=environment(tmp_path), input="")
    logged = re.findall(r"^net_verbs: net_verbs0: (.*)", testpmd.stderr, re.M)
    # testpmd has a pool of its own.
    assert [re.sub(r"\d+ KiB of [^,]*", "", text) for text in logged] == [
        re.sub(r"\d+ KiB of [^,]*", "", reason)]


def on_host(folder, files, *arguments):
    """Run on a sysfs of these files alone, for what the simulator's host never lacks."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return run(VERBS_CHECK, *arguments,
               env={"SYSFS_PATH": str(folder), "SYSFS_PCI_DEVICES": str(folder / "pci")})


@pytest.mark.parametrize("vendor, model, uevent, message", [
    ("0x15b3", "0x1017", "DRIVER=mlx5_core", "has no RDMA device; run `modprobe mlx5_ib`"),
    ("0x15b3", "0x1017", "", f"run `dpdk-devbind.py -b mlx5_core {PCI}`"),
    ("0x15b3", "0x1007", "DRIVER=vfio-pci", f"run `dpdk-devbind.py -b mlx4_core {PCI}`"),
    ("0x8086", "0x1572", "DRIVER=vfio-pci", "the kernel has no RDMA device"),
])
def test_a_card_without_an_rdma_device(vendor, model, uevent, message, tmp_path):
    card = {"vendor": vendor, "device": model, "class": "0x020000", "uevent": uevent}
    result = on_host(tmp_path, {f"pci/{PCI}/{name}": text for name, text in card.items()})
    assert result.returncode == 1 and result.stdout.count(message) == 1


def test_a_device_that_no_provider_knows():
    script = 'echo pci:v0 >"$SYSFS_PATH/class/infiniband/mlx5_0/device/modalias" && exec "$0"'
    result = simulate("", "sh", "-c", script, VERBS_CHECK)
    assert result.returncode == 1 and "`apt-get install ibverbs-providers`" in result.stdout


def test_each_port_of_a_device_is_listed_with_its_own_interface(tmp_path):
    device = "class/infiniband/mlx4_0"
    files = {f"{device}/ports/1/link_layer": "InfiniBand", f"{device}/device/net/ib9/dev_port": "0",
             f"{device}/ports/2/link_layer": "Ethernet", f"{device}/device/net/en9/dev_port": "1"}
    for arguments, expected in ((), [(1, "ib9"), (2, "en9")]), (("en9",), [(2, "en9")]):
        ports = json.loads(on_host(tmp_path, files, "--json", *arguments).stdout)["ports"]
        assert [(port["port"], port["interface"]) for port in ports] == expected


def test_an_uplink_beyond_the_reach_of_verbs_is_explained(tmp_path):
    device = "class/infiniband/mlx5_0"
    files = {f"{device}/ports/{number}/link_layer": "Ethernet" for number in range(1, 259)}
    result = on_host(tmp_path, files | {f"{device}/device/uevent": "DRIVER=mlx5_core"})
    assert result.returncode == 1 and result.stdout.count("is its port 258, and verbs") == 1


def test_two_ports_with_gids_are_not_taken_for_switchdev_mode(tmp_path):
    device = "class/infiniband/mlx5_0"
    files = {f"{device}/ports/{number}/gids/0": "fe80::1" for number in (1, 2)}
    result = on_host(tmp_path, files | {f"{device}/device/uevent": "DRIVER=mlx5_core"}, "--json")
    ports = json.loads(result.stdout)["ports"]
    assert [(port["port"], port["switchdev"]) for port in ports] == [(1, False), (2, False)]


def test_soft_roce_is_found_by_the_interface_of_its_gids(tmp_path):
    files = {f"class/infiniband/rxe{n}/ports/1/gid_attrs/ndevs/0": f"v{n}" for n in (0, 1)}
    (port,) = json.loads(on_host(tmp_path, files, "--json", "v1").stdout)["ports"]
    assert (port["device"], port["interface"]) == ("rxe1", "v1")


def test_listing_changes_nothing(tmp_path):
    """An armed fault counts each attempt at a rule or a group, even one that is undone."""
    script = """set -e
        ip link set sim0 down mtu 4000
        state() { ip -details address show dev sim0; ip maddress show dev sim0; }
        state >before; "$0" >report; state >after
        "$1" ctl control counters a; "$1" ctl control counters b"""
    result = simulate(f"--nic a,pci={PCI} --nic b --fault a:call-error,errno=EIO,"
                      "command=create-flow --fault b:call-error,errno=EIO,command=join-group "
                      "--control control", "sh", "-c", script, VERBS_CHECK,
                      VERBS_SIM, cwd=tmp_path,
                      env={"RUNTIME_DIRECTORY": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    assert re.findall(r"(?:faults-fired|tx-wqes)\W+(\d+)", result.stdout) == ["0"] * 4
    assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()
    assert re.findall(r"^  link +(\w+)", (tmp_path / "report").read_text(), re.M) == ["down", "up"]
    assert {path.name for path in tmp_path.iterdir()} == {"before", "after", "report"}


@pytest.mark.parametrize("arguments", [["--selftest"], ["a", "b"], ["--selftest", "a", "b", "c"],
                                       ["--fast"], ["mlx5_0,rings=verbs"]])
def test_a_wrong_command_line_gets_one_line(arguments):
    result = run(VERBS_CHECK, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("mode", [[], ["--selftest"]])
def test_an_unknown_name_stays_text(mode):
    result, report = check("", *mode, 'x"%s\n\udcff')
    assert result.returncode == 1
    assert report["problem"] == "no verbs device is called 'x\"%s??'; set dev= to one of: mlx5_0"


def test_a_second_copy_of_the_driver_is_refused(tmp_path):
    result = simulate("", VERBS_CHECK, env=environment(tmp_path))
    assert result.returncode == 1 and "out of LD_PRELOAD" in result.stderr


def test_the_man_page_has_every_option():
    page = run("man", "--warnings", "-l", ROOT / "app/verbs-check/verbs-check.1")
    options = set(re.findall(r"--\w+", run(VERBS_CHECK, "--help").stdout))
    assert not page.stderr and len(options) == 5 and all(word in page.stdout for word in options)
