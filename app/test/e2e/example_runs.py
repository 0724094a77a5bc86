# SPDX-License-Identifier: BSD-3-Clause
"""Runs programs that have the driver linked in, as those of examples/ do."""

from e2e_helpers import read_frames
from verbs_tools import captures
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, Session, eal_options

# A session would otherwise preload the driver of the build folder.
NO_PRELOAD = ["env", "-u", "LD_PRELOAD", "-u", "LD_LIBRARY_PATH"]


def simulated(program, nics, *simulator_options, arguments=""):
    """The command that runs the program with a port on each NIC."""
    ports = [f"--vdev=net_verbs{index},dev={nic.partition(',')[0]}{arguments}"
             for index, nic in enumerate(nics)]
    return [*NO_PRELOAD, str(VERBS_SIM), f"--control={CONTROL_SOCKET}", *simulator_options,
            *(f"--nic={nic}" for nic in nics), "--", str(program), *eal_options(64), "--no-pci",
            *ports]


def assert_forwards(program, folder):
    """Check a build of examples/forward.c, with different traffic each way."""
    frames = list(captures.generate(3000))
    east, west = frames[:2000], frames[2000:]
    command = simulated(program, ["a,tx=from-a", "b,tx=from-b"], "--strict-exit")
    with Session(command, folder, "forwarding") as session:
        for source, target, traffic in ("a", "b", east), ("b", "a", west):
            captures.write(folder / "in", traffic)
            session.control("replay", source, "in")
            session.wait_until_forwarded(source, target)
        session.interrupt()
        assert "forwarded 3000 frames" in session.finish()
    assert (read_frames(folder / "from-b"), read_frames(folder / "from-a")) == (east, west)
