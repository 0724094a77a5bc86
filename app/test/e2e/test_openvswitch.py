# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Open vSwitch, in the simulator's network namespace and a folder of its own."""

import contextlib
import re
import subprocess

import pytest
from scapy.layers.l2 import Dot1Q

from e2e_helpers import succeed
from lab import NICS, SIMULATOR, offer, wires_in
from packets import SENDER, STRANGER, eth, flows, ip4, raw, sized, udp
from verbs_tools import openvswitch
from verbs_tools.testpmd import PATIENCE_S, Session

pytestmark = pytest.mark.slow

# Without --legacy-mem it adds --in-memory, which does not go with --no-huge.
EAL = "--legacy-mem --no-huge --no-shconf -m 1024 --no-telemetry --no-pci"
DATABASE = "unix:db.sock"
# Frames between two stations, so that the switch learns one on each side.
TRAFFIC = [flows(60) + flows(10, length=1514) + [sized(eth() / Dot1Q(vlan=3) / ip4() / udp())]]
TRAFFIC.append([eth(SENDER, STRANGER, type=packet.type) / packet.payload for packet in TRAFFIC[0]])


class Switch(Session):
    name = "ovs-vswitchd"

    def __init__(self, root, folder, variables, wires):
        self.root, self.folder, self.variables, self.wires = root, folder, variables, wires
        self.vsctl("--no-wait", "init", "--", "set", "Open_vSwitch", ".",
                   "other_config:dpdk-init=true", "other_config:per-port-memory=true",
                   f'other_config:dpdk-extra="{EAL}"')
        super().__init__([*SIMULATOR, "--", "env", *map("=".join, variables.items()),
                          str(root / openvswitch.SWITCH), DATABASE, "--unixctl=switch.ctl",
                          "--disable-system", "--log-file=switch.log", "-vconsole:off",
                          "-vconsole:dpdk:info", "-vfile:netdev_dpdk:dbg"], folder,
                         "DPDK Enabled - initialized")

    def tool(self, name, *arguments):
        return succeed(self.root / "usr/bin" / name, f"--timeout={PATIENCE_S}", *arguments,
                       cwd=self.folder, env=self.variables)

    def vsctl(self, *arguments):
        return self.tool("ovs-vsctl", f"--db={DATABASE}", *arguments).strip()

    def appctl(self, *arguments):
        return self.tool("ovs-appctl", f"--target={self.folder}/switch.ctl", *arguments)

    def add_port(self, index, *settings):
        self.vsctl("add-port", "br0", f"p{index}", "--", "set", "Interface", f"p{index}",
                   "type=dpdk", f"options:dpdk-devargs=net_verbs{index},dev={NICS[index]}",
                   *settings)
        assert self.vsctl("get", "Interface", f"p{index}", "error") == "[]"

    def switches(self, port, packets):
        assert offer(self, self.wires, port, packets) == len(packets)
        return sorted(self.wires[1 - port].receive(len(packets))) == sorted(raw(packets))


@pytest.fixture(name="switch")
def running_switch(folder):
    root = openvswitch.unpacked()
    variables = {f"OVS_{kind}DIR": str(folder) for kind in ("RUN", "LOG", "DB", "SYSCONF")}
    variables["OVS_SYSLOG_METHOD"] = "null"
    succeed(root / "usr/bin/ovsdb-tool", "create", folder / "conf.db",
            root / "usr/share/openvswitch/vswitch.ovsschema")
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(subprocess.Popen(
            [root / "usr/sbin/ovsdb-server", "conf.db", f"--remote=p{DATABASE}",
             "-vconsole:info", "--unixctl=none"], cwd=folder, env=variables, text=True,
            stderr=subprocess.PIPE))
        stack.callback(database.terminate)
        assert any("ovsdb-server (Open vSwitch)" in line for line in database.stderr)
        switch = stack.enter_context(Switch(root, folder, variables,
                                            stack.enter_context(wires_in(folder))))
        switch.vsctl("add-br", "br0", "--", "set", "Bridge", "br0", "datapath_type=netdev")
        yield switch
        switch.vsctl("del-br", "br0")
        switch.appctl("exit", "--cleanup")
        switch.finish()


def test_switching_with_a_new_mtu_and_a_port_taken_out_and_put_back(switch):
    switch.add_port(0, "options:n_rxq=2")
    switch.add_port(1)
    assert switch.switches(0, TRAFFIC[0]) and switch.switches(1, TRAFFIC[1])
    assert re.search(rf"\b1 +0 +{SENDER}", switch.appctl("fdb/show", "br0"))

    jumbo = flows(10, length=9014)
    assert offer(switch, switch.wires, 0, jumbo) == 0
    for port in "p0", "p1":
        switch.vsctl("set", "Interface", port, "mtu_request=9000")
        assert switch.vsctl("get", "Interface", port, "mtu") == "9000"
    assert switch.switches(0, jumbo) and switch.switches(1, TRAFFIC[1])

    switch.vsctl("del-port", "p1")
    assert offer(switch, switch.wires, 1, TRAFFIC[1]) == 0
    assert "mtu 1500" in switch.control("exec", "--", "ip", "link", "show", "sim1")
    switch.add_port(1, "mtu_request=9000")
    assert switch.switches(0, jumbo) and switch.switches(1, TRAFFIC[1])

    counters = switch.tool("ovs-ofctl", "dump-ports", "br0", "p1")
    assert f"rx pkts={len(TRAFFIC[1])}, bytes={sum(map(len, TRAFFIC[1]))}," in counters
    log = (switch.folder / "switch.log").read_text()
    assert not re.search(r"\|(ERR|EMER)\|", log)
    # It frees the pool of an old MTU only if every mbuf has come back.
    assert log.count("Freeing mempool") >= 2


def test_hardware_offload_marks_what_verbs_can_match_and_leaves_the_rest(switch):
    """Its IP rules ask for the absence of tags and fragments, which verbs cannot say."""
    switch.vsctl("set", "Open_vSwitch", ".", "other_config:hw-offload=true")
    switch.add_port(0, "options:n_rxq=2")
    switch.add_port(1)
    tagged = [sized(eth() / Dot1Q(vlan=3, type=0x88B5))]

    def marked_flows():
        assert switch.switches(0, tagged + TRAFFIC[0])
        return switch.appctl("dpctl/dump-flows", "type=partially-offloaded")

    switch.wait_until(lambda: "0x88b5" in marked_flows(), "a rule with mark and rss")
    assert "ipv4" not in marked_flows()
    assert re.search(r"phwol hits: [1-9]", switch.appctl("dpif-netdev/pmd-stats-show"))
