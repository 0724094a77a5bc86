# SPDX-License-Identifier: BSD-3-Clause
"""The ethtool program vouches for what a card's kernel interface says of its physical port."""

import re

import pexpect
import pytest

from sim_helpers import wait_until
from verbs_tools.testpmd import PATIENCE_S

ETHTOOL = "/usr/sbin/ethtool"
MODES = ["1000baseKX", "10000baseKR", "25000baseCR", "40000baseCR4", "50000baseCR2",
         "100000baseCR4"]


class Host:
    """A run with two cabled NICs: a has the interface sim0, and b has sim1."""

    def __init__(self, simulator, nic=""):
        self.simulator = simulator
        simulator.start("--nic", f"a,pci=0000:7f:00.0{nic}", "--nic", "b,pci=0000:7f:00.1",
                        "--cable", "a:b", "--", "sleep", "infinity")

    def run(self, *command):
        return self.simulator.run("ctl", "socket", "exec", "--", *command)

    def ethtool(self, arguments):
        """The "name: value" rows that it prints. A value may go on in the lines below."""
        result = self.run(ETHTOOL, *arguments.split())
        assert (result.returncode, result.stderr) == (0, "")
        rows = re.findall(r"^\s*([^:\n]+?)\s*:(.*(?:\n[^:\n]+$)*)", result.stdout, re.M)
        return {name: " ".join(value.split()) for name, value in rows}

    def refusal(self, arguments):
        return self.run(ETHTOOL, *arguments.split()).stderr

    def links(self):
        return [(link["Speed"], link["Link detected"]) for link in map(self.ethtool,
                                                                       ("sim0", "sim1"))]

    def await_links(self, speed):
        expected = (f"{speed}Mb/s", "yes") if speed else ("Unknown!", "no")
        wait_until(lambda: self.links() == [expected] * 2)


@pytest.fixture
def host(simulator):
    return Host(simulator)


def has(rows, expected):
    assert {name: rows.get(name) for name in expected} == expected


def test_the_interface_is_a_connectx(host):
    has(host.ethtool("-i sim1"), {"driver": "mlx5_core", "bus-info": "0000:7f:00.1",
                                  "firmware-version": "16.35.2000", "supports-statistics": "yes"})
    modes = " ".join(f"{mode}/Full" for mode in MODES)
    link = host.ethtool("sim0")
    has(link, {"Speed": "100000Mb/s", "Duplex": "Full", "Auto-negotiation": "on",
               "Port": "Direct Attach Copper", "Link detected": "yes",
               "Advertised pause frame use": "Symmetric", "Advertised FEC modes": "RS"})
    for kind in "Supported", "Advertised":
        assert sorted(link[f"{kind} link modes"].split()) == sorted(modes.split())
    assert sorted(link["Supported FEC modes"].split()) == ["BaseR", "None", "RS"]
    # What is not simulated, and other interfaces, are the real kernel's.
    assert "tx-checksum-ip-generic" in host.ethtool("-k sim0")
    assert "not supported" in host.refusal("-a lo")
    for change in ["down"], ["name", "up0"]:
        assert host.run("ip", "link", "set", "sim0", *change).returncode == 0
    has(host.ethtool("-i up0"), {"driver": "mlx5_core", "bus-info": "0000:7f:00.0"})


def test_the_ends_of_a_cable_agree_on_a_speed(host):
    # Bits 19 and 31 are 10000baseKR and 25000baseCR.
    host.ethtool(f"-s sim0 autoneg on advertise {1 << 19 | 1 << 31:#x}")
    has(host.ethtool("sim0"), {"Advertised link modes": "10000baseKR/Full 25000baseCR/Full"})
    host.await_links(25000)
    host.ethtool("-s sim1 autoneg off speed 10000")
    has(host.ethtool("sim1"), {"Auto-negotiation": "off"})
    host.await_links(10000)
    verbs = host.run("ibv_devinfo", "-v", "-d", "a").stdout
    assert re.search(r"active_width:\s+1X.*\s+active_speed:\s+10.0 Gbps", verbs)
    host.ethtool("-s sim1 autoneg off speed 40000")
    host.await_links(None)
    assert "Invalid argument" in host.refusal("-s sim0 autoneg off speed 200000")
    host.ethtool("-s sim0 autoneg off speed 40000")
    host.await_links(40000)


def test_the_ends_of_a_cable_need_the_same_fec(host):
    def encodings(interface):
        rows = host.ethtool(f"--show-fec {interface}")
        configured = next(rows[name] for name in rows if "Configured" in name)
        return configured, rows["Active FEC encoding"]

    assert encodings("sim0") == ("Auto", "RS")
    host.ethtool("--set-fec sim0 encoding baser")
    assert (encodings("sim0"), encodings("sim1")) == (("BaseR", "BaseR"), ("Auto", "BaseR"))
    host.ethtool("--set-fec sim1 encoding off")
    host.await_links(None)
    assert "not supported" in host.refusal("--set-fec sim0 encoding rs baser")
    host.ethtool("--set-fec sim0 encoding auto")
    host.await_links(100000)
    assert encodings("sim0") == ("Auto", "Off")


def test_pause_frames_are_set(host):
    has(host.ethtool("-a sim0"), {"Autonegotiate": "off", "RX": "on", "TX": "on"})
    for change, rx, tx, advertised in [
            ("rx off", "off", "on", "Transmit-only"), ("tx off", "off", "off", "No"),
            ("rx on", "on", "off", "Symmetric Receive-only")]:
        host.ethtool(f"-A sim0 {change}")
        has(host.ethtool("-a sim0"), {"RX": rx, "TX": tx})
        has(host.ethtool("sim0"), {"Advertised pause frame use": advertised})
    has(host.ethtool("-a sim1"), {"RX": "on", "TX": "on"})
    assert "Invalid argument" in host.refusal("-A sim0 autoneg on")


def test_the_module_is_a_copper_cable(host, simulator):
    module = host.ethtool("-m sim1")
    has(module, {"Identifier": "0x11 (QSFP28)", "Connector": "0x23 (No separable connector)",
                 "Length (Copper or Active cable)": "1m", "Vendor name": "verbs-sim",
                 "Vendor PN": "QSFP28-DAC-1M"})
    # Newer releases of ethtool put a comma in.
    assert module["Transmitter technology"].replace(",", "") == "0xa0 (Copper cable unequalized)"
    assert "100G Base-CR4" in module["Transceiver type"]
    assert module["Vendor SN"] != host.ethtool("-m sim0")["Vendor SN"]
    rows = host.ethtool("-m sim0 hex on offset 128 length 96")
    page = bytes.fromhex(" ".join(rows[f"{offset:#06x}"] for offset in range(128, 224, 16)))
    assert (sum(page[:63]) % 256, sum(page[64:95]) % 256) == (page[63], page[95])
    simulator.ctl("fault", "a", "link-down")
    assert "Input/output error" in host.refusal("-m sim0")


def test_only_an_administrator_changes_the_port(host):
    powerless = ["setpriv", "--inh-caps=-net_admin", "--ambient-caps=-net_admin",
                 *(["--bounding-set=-net_admin"] if host.run("id", "-u").stdout == "0\n" else [])]
    assert host.run(*powerless, ETHTOOL, "-a", "sim0").returncode == 0
    for arguments in "-A sim0 rx off", "-m sim0", "--set-fec sim0 encoding off":
        assert "not permitted" in host.run(*powerless, ETHTOOL, *arguments.split()).stderr
    has(host.ethtool("-a sim0"), {"RX": "on"})


def test_a_virtual_function_does_not_own_the_port(simulator):
    host = Host(simulator, ",vf=1")
    has(host.ethtool("sim0"), {"Speed": "100000Mb/s", "Supported FEC modes": "Not reported"})
    for arguments in ("-A sim0 rx off", "-s sim0 autoneg off speed 10000", "--show-fec sim0",
                      "--set-fec sim0 encoding off"):
        assert "not supported" in host.refusal(arguments), arguments
    assert "Input/output error" in host.refusal("-m sim0")
    has(host.ethtool("-a sim0"), {"RX": "on"})


def test_a_bond_is_as_fast_as_its_members_together(simulator):
    host = Host(simulator, ",bond=0000:7f:00.2")
    has(host.ethtool("-i bond0"), {"driver": "bonding"})
    has(host.ethtool("-i sim0p1"), {"driver": "mlx5_core", "bus-info": "0000:7f:00.2"})
    assert [host.ethtool(name)["Speed"] for name in ("sim0", "sim0p1", "bond0")] == [
        "100000Mb/s", "100000Mb/s", "200000Mb/s"]
    assert "not supported" in host.refusal("-a bond0")


def test_a_new_setting_restarts_the_link_at_both_ends(host, simulator):
    watcher = pexpect.spawn(
        str(simulator.program), "ctl socket exec -- ibv_asyncwatch -d b".split(),
        cwd=simulator.folder, timeout=PATIENCE_S, encoding="utf-8")
    simulator.sessions.append(watcher)
    watcher.expect_exact("async event FD")
    for arguments in "-s sim0 autoneg off speed 50000", "--set-fec sim0 encoding rs":
        host.ethtool(arguments)
        watcher.expect_exact("IBV_EVENT_PORT_ERR")
        watcher.expect_exact("IBV_EVENT_PORT_ACTIVE")
