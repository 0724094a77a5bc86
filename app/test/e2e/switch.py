# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Open vSwitch, in the simulator's network namespace and a folder of its own."""

import contextlib
import subprocess

from e2e_helpers import succeed
from lab import NICS, SIMULATOR, offer, wires_in
from packets import raw
from verbs_tools import openvswitch
from verbs_tools.testpmd import PATIENCE_S, Session

# Without --legacy-mem it adds --in-memory, which does not go with --no-huge.
EAL = "--legacy-mem --no-huge --no-shconf -m 1024 --no-telemetry"
DATABASE = "unix:db.sock"


class Switch(Session):
    name = "ovs-vswitchd"

    def __init__(self, root, folder, variables, wires, prefix, eal, settings):
        self.root, self.folder, self.variables, self.wires = root, folder, variables, wires
        self.vsctl("--no-wait", "init", "--", "set", "Open_vSwitch", ".",
                   "other_config:dpdk-init=true", "other_config:per-port-memory=true",
                   f'other_config:dpdk-extra="{EAL} {eal}"', *settings)
        super().__init__([*prefix, *SIMULATOR, "--", "env", *map("=".join, variables.items()),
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

    def add_bridge(self, name, *settings):
        self.vsctl("add-br", name, "--", "set", "Bridge", name, "datapath_type=netdev", *settings)

    def add_port(self, index, *settings, bridge="br0", device=None):
        device = device or f"net_verbs{index},dev={NICS[index]}"
        self.vsctl("add-port", bridge, f"p{index}", "--", "set", "Interface", f"p{index}",
                   "type=dpdk", f"options:dpdk-devargs={device}", *settings)
        assert self.vsctl("get", "Interface", f"p{index}", "error") == "[]"

    def switches(self, port, packets):
        assert offer(self, self.wires, port, packets) == len(packets)
        return sorted(self.wires[1 - port].receive(len(packets))) == sorted(raw(packets))


@contextlib.contextmanager
def open_switch(folder, eal, *settings, prefix=()):
    """A Switch with the bridge br0, which must end cleanly."""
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
        wires = stack.enter_context(wires_in(folder))
        switch = stack.enter_context(Switch(root, folder, variables, wires, prefix, eal, settings))
        switch.add_bridge("br0")
        yield switch
        for bridge in switch.vsctl("list-br").split():
            switch.vsctl("del-br", bridge)
        switch.appctl("exit", "--cleanup")
        switch.finish()
