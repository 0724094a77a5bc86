# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's ethtool example, unmodified, on net_mlx5 and on net_verbs.

Besides its commands, it sends each frame that a port receives back to where it came from.
"""

import re

import pytest
from scapy.layers.l2 import Dot1Q

from by_address import OURS, THEIRS
from either_driver import DRIVERS, PLUGIN, prefix
from lab import NICS, PCI, SIMULATOR, offer, wires_in
from packets import PORT_MACS, SENDER, STRANGER, eth, ip4, readdressed, sized, udp
from verbs_tools import examples
from verbs_tools.testpmd import Prompt, eal_options

pytestmark = pytest.mark.slow

NEW_MAC = "02:00:00:00:00:CC"
QSFP28 = 0x11
DRIVERS_LOG = re.compile(r"^(mlx5_net|net_verbs): .*\n", re.M)


class Ethtool(Prompt):
    name = "ethtool"
    prompt = "EthApp> "

    def __init__(self, driver, folder, wires):
        program, library = examples.built_ethtool()
        # Its pools are as large as the largest rings that the driver allows.
        super().__init__([*prefix(driver, PCI, [library.parent]), *SIMULATOR, "--", str(program),
                          *eal_options(1024), "-d", PLUGIN,
                          *(f"--allow={address}" for address in PCI)], folder, self.prompt)
        self.wires = wires
        self.address = PORT_MACS[0]
        self.answers = []

    def ask(self, line):
        """The answer is kept, to be compared with the other driver's."""
        answer = DRIVERS_LOG.sub("", self.command(line))
        self.answers.append((line, answer))
        return answer

    def echoes(self, headers=None, length=128):
        """Whether port 0 takes frames of this kind. Those that it takes must come back."""
        packets = [sized((headers or eth(self.address)) / ip4() / udp(sport=port), length)
                   for port in range(5000, 5020)]
        taken = offer(self, self.wires, 0, packets)
        if taken:
            assert self.wires[0].receive(taken) == [readdressed(packet, SENDER, self.address)
                                                    for packet in packets]
        return taken != 0


def check_identity(tool, driver):
    info = tool.command("drvinfo")
    assert re.findall(r"driver: (\w+)", info) == [driver, driver]
    assert tuple(re.findall(r"bus-info: (\S+)", info)) == PCI
    assert len(re.findall(r"firmware-version: \d+\.\d+\.\d+", info)) == 2
    tool.answers.append(("drvinfo", info.replace(driver, "")))


def check_link(tool):
    assert "Port 0: Up\nPort 1: Up" in tool.ask("link")
    for fault, state in ("link-down", "Down"), ("link-up", "Up"):
        tool.control("fault", NICS[1], fault)
        wanted = f"Port 0: Up\nPort 1: {state}"
        tool.wait_until(lambda text=wanted: text in tool.command("link"), f"{fault} to show")


def check_pause(tool):
    other = tool.ask("pause 1")
    for mode, rx, tx in [("none", "off", "off"), ("full", "on", "on"), ("tx", "off", "on"),
                         ("rx", "on", "off")]:
        tool.ask(f"pause 0 {mode} autoneg off")
        assert f"Rx pause: {rx}\nTx pause: {tx}\nAutoneg: off" in tool.ask("pause 0")
    assert "Error" in tool.ask("pause 0 full autoneg on")
    assert tool.ask("pause 1") == other


def check_dumps(tool):
    length = re.search(r"EEPROM length: (\d+) bytes", tool.ask("module-eeprom 0 module"))
    module = (tool.folder / "module").read_bytes()
    assert (len(module), module[0]) == (int(length[1]), QSFP28)
    tool.answers.append(("the module's EEPROM", module))
    for dump in "regs", "eeprom":
        assert "not supported" in tool.ask(f"{dump} 0 dump")


def check_statistics(tool):
    assert tool.echoes()
    tool.wait_until(lambda: "Out: 20 " in tool.command("portstats 0"), "the burst to be counted")
    assert "In: 20 (2560 bytes)\n  Out: 20 (2560 bytes)\n  Err: 0" in tool.ask("portstats 0")
    assert "In: 0 (0 bytes)" in tool.ask("portstats 1")


def check_rings(tool):
    def sizes():
        return re.findall(r"Pending: (\d+)", tool.ask("ringparam 0"))

    assert sizes() == ["1024", "1024"]
    tool.ask("ringparam 0 256 512")
    assert sizes() == ["512", "256"]
    assert tool.echoes()


def check_mtu(tool):
    assert not tool.echoes(length=1900)
    assert "MTU set to 1900" in tool.ask("mtu 0 1900")
    assert "mtu 1900" in tool.control("exec", "--", "ip", "link", "show", "sim0")
    assert tool.echoes(length=1900)


def check_address(tool):
    assert PORT_MACS[0] in tool.ask("macaddr 0")
    assert not tool.echoes(eth(STRANGER))
    assert "changed" in tool.ask(f"macaddr 0 {NEW_MAC}")
    tool.address = NEW_MAC
    assert NEW_MAC in tool.ask("macaddr 0")
    assert tool.echoes() and not tool.echoes(eth(PORT_MACS[0]))


def check_stop_and_open(tool):
    tool.ask("stop 0")
    assert not tool.echoes()
    tool.ask("open 0")
    assert tool.echoes()


def check_vlan_filter(tool):
    def tags_taken():
        return [tag for tag in (5, 6) if tool.echoes(eth(tool.address) / Dot1Q(vlan=tag))]

    assert "VLAN filtering disabled" in tool.ask("vlan 0 add 5")
    assert tags_taken() == [5, 6]
    tool.ask("rxmode 0")
    assert "added" in tool.ask("vlan 0 add 5")
    assert tags_taken() == [5]
    assert "removed" in tool.ask("vlan 0 del 5")
    assert tags_taken() == [5, 6]


def test_the_commands_have_the_same_answers_on_both_drivers(tmp_path_factory):
    answers = {}
    for driver in DRIVERS:
        folder = tmp_path_factory.mktemp("e")
        with wires_in(folder) as wires, Ethtool(driver, folder, wires) as tool:
            check_identity(tool, driver)
            for check in (check_link, check_pause, check_dumps, check_statistics, check_rings,
                          check_mtu, check_address, check_stop_and_open, check_vlan_filter):
                check(tool)
            tool.type("quit")
            tool.finish()
        answers[driver] = tool.answers
    assert answers[OURS] == answers[THEIRS]
