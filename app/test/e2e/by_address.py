# SPDX-License-Identifier: BSD-3-Clause
"""Ports that are configured by PCI address, as for net_mlx5, and which driver has each."""

import re

from lab import PCI

VARIABLE = "NET_VERBS_DEVICES"
OURS, THEIRS = "net_verbs", "mlx5_pci"


def allow(*devices):
    """The EAL's options for exactly these devices."""
    return [word for device in devices for word in ("-a", device)]


def with_variable(value):
    """A command prefix. With None, the variable is not set."""
    return ["env", "-u", VARIABLE] if value is None else ["env", f"{VARIABLE}={value}"]


def ports_of(testpmd):
    """The name and the driver of each port, by its number."""
    rows = re.findall(r"^(\d+) +\S+ (\S+) +(\S+)", testpmd.command("show port summary all"), re.M)
    return {int(number): (name, driver) for number, name, driver in rows}


def card_with(*drivers):
    """What ports_of() gives if these drivers have the two functions of the lab's card."""
    return dict(enumerate(zip(PCI, drivers)))


def announced(output):
    """The name of each port that net_verbs says it drives, by its number."""
    rows = re.findall(r"net_verbs: (\S+): port (\d+) is driven by net_verbs", output)
    return {int(number): name for name, number in rows}


def messages(output):
    """What net_verbs has logged, apart from that."""
    return [line for line in re.findall(r"net_verbs: (.*)", output)
            if not line.endswith("is driven by net_verbs")]
