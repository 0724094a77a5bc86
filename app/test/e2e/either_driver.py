# SPDX-License-Identifier: BSD-3-Clause
"""Runs a program that is set up for net_mlx5, with or without NET_VERBS_DEVICES."""

from by_address import OURS, THEIRS, with_variable
from verbs_tools.build import DRIVER

DRIVERS = (THEIRS, OURS)
# For the EAL's -d, in both runs. It refuses a path below a world-writable folder, and leaves a
# bare name to the dynamic linker.
PLUGIN = DRIVER.name


def prefix(driver, addresses, libraries=()):
    """What goes before verbs-sim's command line. `libraries` are folders that the program needs."""
    search = ":".join(map(str, [DRIVER.parent, *libraries]))
    return ["env", "-u", "LD_PRELOAD", f"LD_LIBRARY_PATH={search}",
            *with_variable(" ".join(addresses) if driver == OURS else None)]
