# SPDX-License-Identifier: BSD-3-Clause
"""A program on two simulated NICs, with the test at the far end of both cables."""

import contextlib
import os
import re
import socket
import threading
from dataclasses import dataclass
from typing import Sequence

from mbuf_dump import Seen
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, PATIENCE_S, Setup, Testpmd

NICS = ("mlx5_0", "mlx5_1")
PCI = ("0000:7f:00.0", "0000:7f:00.1")
# A PCI address brings a kernel interface, and with it an MTU and a network namespace.
NIC_SPECS = tuple(f"{nic},pci={address}" for nic, address in zip(NICS, PCI))
CABLES = tuple(f"{nic}:socket=wire{index}" for index, nic in enumerate(NICS))
SIMULATOR = [str(VERBS_SIM), "--strict-exit", f"--control={CONTROL_SOCKET}",
             *(f"--nic={spec}" for spec in NIC_SPECS), *(f"--cable={cable}" for cable in CABLES)]
JOIN = [str(VERBS_SIM), "ctl", CONTROL_SOCKET, "exec", "--"]
# What a run with hugepages leaves out of the usual command line.
SMALL_PAGES = ("--no-huge", "--no-shconf", "-m", "256")
LIGHT = b"\1"


@contextlib.contextmanager
def short_path(path):
    """Another name for the path, short enough for a socket's address."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


class Wire:
    """The far end of a socket= cable. It has no flow control: send less than a ring holds."""

    def __init__(self, path):
        self._path = path
        self._peer = None
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with short_path(path) as address:
            self._listener.bind(address)
        self._listener.listen()
        # Programs wait for the link before they say that they are ready.
        self._plugging = threading.Thread(target=self._plug_in)
        self._plugging.start()

    def _plug_in(self):
        with contextlib.suppress(OSError):
            self._peer, _address = self._listener.accept()
            self._peer.settimeout(PATIENCE_S)
            self._peer.send(LIGHT)

    def send(self, packets):
        self._plugging.join()
        for packet in packets:
            self._peer.send(bytes(packet))

    def receive(self, count):
        frames = []
        while len(frames) < count:
            message = self._peer.recv(1 << 14)
            assert message, f"the run ended after {len(frames)} of {count} frames"
            if len(message) > len(LIGHT):
                frames.append(message)
        return frames

    def close(self):
        # First, since a run that loses its peer takes the path over.
        self._path.unlink()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._plugging.join()
        self._listener.close()
        if self._peer is not None:
            self._peer.close()


@contextlib.contextmanager
def wires_in(folder):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Wire(folder / f"wire{index}")))
               for index in range(len(NICS))]


def offer(session, wires, port, packets):
    """Put packets on a port's wire. Returns how many the NIC delivered to a queue."""
    before = session.counters(NICS[port])
    wires[port].send(packets)
    after = {}

    def all_arrived():
        after.update(session.counters(NICS[port]))
        return after["rx-offered"] >= before["rx-offered"] + len(packets)

    session.wait_until(all_arrived, "the frames to reach the NIC")
    return after["rx-delivered"] - before["rx-delivered"]


@dataclass(frozen=True)
class LabSetup(Setup):
    nics: Sequence[str] = NIC_SPECS
    cables: Sequence[str] = CABLES
    without: Sequence[str] = ()  # words to leave out of the usual command line
    prefix: Sequence[str] = ()
    joins: bool = False  # a run that exists, as one more process

    def command(self, *simulator_options):
        words = [word for word in super().command(*simulator_options) if word not in self.without]
        if self.joins:
            words = JOIN + words[words.index("--") + 1:]
        return [*self.prefix, *words, "--no-flush-rx", "--no-lsc-interrupt"]


class Lab(Testpmd):
    """testpmd, which polls only while a test has frames for it."""

    def __init__(self, setup, folder, wires):
        super().__init__(setup, folder)
        self.wires = wires

    def do(self, *lines):
        """Type commands that must work."""
        for line in lines:
            output = self.command(line)
            assert not re.search(r"(?i)fail|error|invalid|not supp|please|cannot|bad ", output), \
                f"{line}: {output}"

    def reconfigure(self, *lines):
        self.do("port stop all", *lines, "port start all")

    def info(self, port=0):
        """The "name: value" rows of `show port info`."""
        rows = re.findall(r"^(\w.*?) *: *(.*?) *$", self.command(f"show port info {port}"), re.M)
        return dict(rows)

    def forward(self, packets, port=0, out=None, count=None, held=0):
        """The frames that leave the other port, or `out`, in answer to these packets.

        `count` is how many to expect where an mbuf becomes several frames, and `held` how many
        more than before will stay unread in Rx rings.
        """
        out = 1 - port if out is None else out
        received, sent = self.xstats(port)["rx_good_packets"], self.xstats(out)["tx_good_packets"]
        self.command("start")
        received += offer(self, self.wires, port, packets) - held
        self.wait_until(lambda: self.xstats(port)["rx_good_packets"] >= received,
                        "testpmd to read what the NIC delivered")
        self.command("stop")
        sent = self.xstats(out)["tx_good_packets"] - sent
        return self.wires[out].receive(count if count and sent else sent)

    def passes(self, packets):
        """For each of some different packets, whether it is forwarded, once and unchanged."""
        frames = [bytes(packet) for packet in packets]
        out = self.forward(frames)
        assert sorted(out) == sorted(set(out) & set(frames))
        return [frame in out for frame in frames]

    def describe(self, packets):
        """How each packet looks to an application on port 0, or None if it never arrives.

        Packets are told apart by their source address, which is overwritten.
        """
        frames = [frame[:6] + b"\2\xee\0\0" + index.to_bytes(2, "big") + frame[12:]
                  for index, frame in enumerate(map(bytes, packets))]
        self.do("set fwd rxonly", "set verbose 1", "start")
        seen = [None] * len(frames)
        # Nothing is typed meanwhile, as its echo would land within these lines.
        for _ in range(offer(self, self.wires, 0, frames)):
            self.read_until("  src=02:EE:00:00:")
            text = self.read_until("ol_flags:") + self.read_until("\n")
            index = int(text[:5].replace(":", ""), 16)
            assert seen[index] is None, f"packet {index} arrived twice"
            seen[index] = Seen.parse(text)
        self.do("stop", "set verbose 0", "set fwd io")
        assert "INVALID mbuf" not in self.transcript
        return seen


@contextlib.contextmanager
def open_lab(folder, *options, arguments="", **fields):
    """A Lab that must end cleanly. `arguments` are more device arguments for both ports."""
    fields.setdefault("ports", [f"dev={nic},{arguments}" for nic in NICS])
    with contextlib.ExitStack() as stack:
        with wires_in(folder) as wires:
            lab = stack.enter_context(Lab(LabSetup(options=options, **fields), folder, wires))
            yield lab
        lab.quit()
