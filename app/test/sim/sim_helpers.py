# SPDX-License-Identifier: BSD-3-Clause
"""What the tests of the simulator's wires, host and manners share."""

import os
import struct
import subprocess
import time
from pathlib import Path

import pexpect

from verbs_tools.testpmd import PATIENCE_S, eal_options

PCAP_HEADER = struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65535, 1)


def numbered_frames(count, length=lambda index: 60 + index * 37 % 1400):
    """Each differs from the others, and has an experimental EtherType."""
    header = bytes.fromhex("02000000000b02000000000a88b5")
    return [(header + struct.pack("!I", index)).ljust(length(index), b"x")
            for index in range(count)]


def pcap(frames):
    return PCAP_HEADER + b"".join(struct.pack("<IIII", 0, 0, len(frame), len(frame)) + frame
                                  for frame in frames)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(pid):
    children = [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for word in path.read_text().split()]
    return children + [later for child in children for later in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def forwarder(*nics, options=()):
    """The command line of testpmd with net_verbs on these NICs."""
    ports = [f"--vdev=net_verbs{index},dev={nic}" for index, nic in enumerate(nics)]
    return ["dpdk-testpmd", *eal_options(128), "--no-pci", *ports, "--", "-i", "--no-mlockall",
            "--total-num-mbufs=12288", "--no-flush-rx", "--disable-link-check", *options]


class Prompt:
    """A command line that leads to testpmd's prompt, with net_verbs loaded."""

    def __init__(self, simulator, command):
        program, *arguments = map(str, command)
        self.session = pexpect.spawn(program, arguments, cwd=simulator.folder,
                                     env=simulator.driver_environment, timeout=PATIENCE_S,
                                     encoding="utf-8")
        self.session.delaybeforesend = None
        simulator.sessions.append(self.session)
        self.session.expect_exact("testpmd> ")

    def command(self, line):
        self.session.sendline(line)
        self.session.expect_exact("testpmd> ")
        return self.session.before

    def start_lossless(self):
        for line in "set fwd io retry", "set burst tx delay 100 retry 1000000", "start":
            self.command(line)

    def wait_for_link(self, port, state):
        wait_until(lambda: f"Link status: {state}" in self.command(f"show port info {port}"))

    def quit(self):
        self.session.sendline("quit")
        self.session.expect(pexpect.EOF)
        assert self.session.wait() == 0, self.session.before


def run_with_driver(simulator, *arguments):
    """Run verbs-sim to its end, with net_verbs loaded and no input."""
    return subprocess.run([simulator.program, *arguments], cwd=simulator.folder,
                          env=simulator.driver_environment, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=PATIENCE_S, check=False)


def as_root_of_new_namespaces(*kinds):
    """A command prefix. Root needs no user namespace, and keeps its power without one."""
    return ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
