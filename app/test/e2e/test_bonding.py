# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's bonding driver in LACP mode, on net_mlx5 and on net_verbs.

One testpmd has two bonds, whose members are cabled to each other, and forwards along this line:

    wire 0 - port 0 - bond 6 = ports 2, 3 = ports 4, 5 = bond 7 - port 1 - wire 1
"""

import re

import pytest

from either_driver import DRIVERS, PLUGIN, prefix
from lab import PCI, SIMULATOR, offer, wires_in
from packets import eth, flows, raw, sized
from verbs_tools.testpmd import PROMPT, Prompt, eal_options

pytestmark = pytest.mark.slow

BONDS = {6: (2, 3), 7: (4, 5)}
MEMBERS = {2: "0000:80:00.0", 3: "0000:80:00.1", 4: "0000:81:00.0", 5: "0000:81:00.1"}
ADDRESSES = [*PCI, *MEMBERS.values()]
TRAFFIC = flows(100) + flows(20, length=1514)
TICK = bytes(sized(eth(type=0x88B5)))


def command_line(driver):
    members = [f"--nic=m{port},pci={address}" for port, address in MEMBERS.items()]
    return [*prefix(driver, ADDRESSES), *SIMULATOR, *members, "--cable=m2:m4", "--cable=m3:m5",
            "--", "dpdk-testpmd", *eal_options(), "-d", PLUGIN,
            *(f"--allow={address}" for address in ADDRESSES), "--", "--interactive",
            "--no-mlockall", "--no-numa", "--total-num-mbufs=16384", "--no-flush-rx",
            "--disable-link-check", "--rxq=2", "--txq=2"]


class Line(Prompt):
    name = "testpmd"
    prompt = PROMPT

    def __init__(self, driver, folder, wires):
        super().__init__(command_line(driver), folder, PROMPT)
        self.wires = wires

    def distributing(self):
        """The members that collect and distribute, and know that their partners do."""
        ports = set()
        for bond in BONDS:
            report = self.command(f"show bonding lacp info {bond}")
            for member in re.split(r"(?:Slave|Member) Port: ", report)[1:]:
                if member.count("COLLECTING DISTRIBUTING") == 2:
                    ports.add(int(member.split()[0]))
        return ports

    def wait_for_members(self, ports):
        def agreed():
            # A bond without dedicated queues sends LACP frames only within a Tx burst.
            for wire in self.wires:
                wire.send([TICK])
            return self.distributing() == ports

        self.wait_until(agreed, f"LACP to agree on ports {ports}")

    def carry(self, wire):
        """Send the traffic along the line. Returns the members on which it left the first bond."""
        def bytes_sent():
            return {port: self.counters(f"m{port}")["tx-bytes"] for port in MEMBERS}

        before = bytes_sent()
        offer(self, self.wires, wire, TRAFFIC)
        frames = []
        while len(frames) < len(TRAFFIC):
            frames += [frame for frame in self.wires[1 - wire].receive(1) if frame != TICK]
        assert sorted(frames) == sorted(raw(TRAFFIC))
        # LACP's own frames come nowhere near this.
        share = sum(map(len, TRAFFIC)) // 5
        return {port for port, sent in bytes_sent().items() if sent - before[port] > share}


@pytest.mark.parametrize("queues", ["shared", pytest.param("dedicated", marks=pytest.mark.long)])
@pytest.mark.parametrize("driver", DRIVERS)
def test_two_bonds_agree_share_the_traffic_and_outlast_a_pulled_cable(folder, driver, queues):
    with wires_in(folder) as wires, Line(driver, folder, wires) as line:
        for port, address in enumerate(ADDRESSES):
            info = line.command(f"show port info {port}")
            assert f"Device name: {address}\nDriver name: {driver}\n" in info
        # A bond tries out its rule for LACP frames on a member's second queue, which exists only
        # once that port has been started.
        line.command("port stop all")
        for bond, members in BONDS.items():
            line.command("create bonded device 4 0")
            for member in members:
                line.command(f"add bonding slave {member} {bond}")
            line.command(f"set bonding balance_xmit_policy {bond} l34")
            if queues == "dedicated":
                assert "enabled" in line.command(f"set bonding lacp dedicated_queues {bond} enable")
        for text in "port start all", "set portlist 0,6,7,1", "set promisc all on", "start":
            line.command(text)

        line.wait_for_members({2, 3, 4, 5})
        assert (line.carry(0), line.carry(1)) == ({2, 3}, {4, 5})
        line.control("fault", "m2", "link-down")
        line.wait_for_members({3, 5})
        assert (line.carry(0), line.carry(1)) == ({3}, {5})
        line.control("fault", "m2", "link-up")
        line.wait_for_members({2, 3, 4, 5})
        assert (line.carry(0), line.carry(1)) == ({2, 3}, {4, 5})
        line.type("quit")
        line.finish()
