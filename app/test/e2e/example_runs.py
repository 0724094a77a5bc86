# SPDX-License-Identifier: BSD-3-Clause
"""Runs programs that have the driver linked in, as those of examples/ do."""

from by_address import announced, with_variable
from e2e_helpers import read_frames
from lab import PCI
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


def check_forwarding(command, folder):
    """Put different traffic each way through the NICs a and b. Returns what was printed first."""
    frames = list(captures.generate(3000))
    east, west = frames[:2000], frames[2000:]
    with Session(command, folder, "forwarding") as session:
        for source, target, traffic in ("a", "b", east), ("b", "a", west):
            captures.write(folder / "in", traffic)
            session.control("replay", source, "in")
            session.wait_until_forwarded(source, target)
        session.interrupt()
        assert "forwarded 3000 frames" in session.finish()
    assert (read_frames(folder / "from-b"), read_frames(folder / "from-a")) == (east, west)
    return session.banner


def assert_forwards(program, folder):
    """Check a build of examples/forward.c."""
    check_forwarding(simulated(program, ["a,tx=from-a", "b,tx=from-b"], "--strict-exit"), folder)


def assert_forwards_by_address(program, folder, claimed):
    """The same on a dual-port card, of which so many functions are ours and the rest net_mlx5's."""
    command = [*NO_PRELOAD, *with_variable(" ".join(PCI[:claimed])), str(VERBS_SIM),
               f"--control={CONTROL_SOCKET}", "--strict-exit", f"--nic=a,pci={PCI[0]},tx=from-a",
               f"--nic=b,pci={PCI[1]},tx=from-b", "--", str(program), *eal_options(128)]
    assert announced(check_forwarding(command, folder)) == dict(enumerate(PCI[:claimed]))
