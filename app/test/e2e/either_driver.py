# SPDX-License-Identifier: BSD-3-Clause
"""Runs a program that is set up for net_mlx5, with or without NET_VERBS_DEVICES."""

from verbs_tools.build import DRIVER
from verbs_tools.testpmd import Session

# As rte_eth_dev_info_get() names them.
MLX5, VERBS = DRIVERS = ("mlx5_pci", "net_verbs")
# For the EAL's -d, in both runs. It refuses a path below a world-writable folder, and leaves a
# bare name to the dynamic linker.
PLUGIN = DRIVER.name


def prefix(driver, addresses, libraries=()):
    """What goes before verbs-sim's command line. `libraries` are folders that the program needs."""
    claim = [f"NET_VERBS_DEVICES={' '.join(addresses)}"] if driver == VERBS else []
    search = ":".join(map(str, [DRIVER.parent, *libraries]))
    return ["env", "-u", "LD_PRELOAD", "-u", "NET_VERBS_DEVICES", f"LD_LIBRARY_PATH={search}",
            *claim]


class Prompt(Session):
    """A program that takes commands."""

    def __init__(self, command, folder, prompt):
        self.prompt = prompt
        super().__init__(command, folder, prompt)

    def command(self, line):
        self.type(line)
        return self.read_until(self.prompt).partition("\n")[2]
