# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's ptpclient, built from its unmodified source, sets a card's clock by a PTP master."""

import pytest

from lab import PCI
from verbs_tools import examples
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, Session, eal_options

pytestmark = pytest.mark.slow

SECOND = 10**9
# The card makes all four times of an exchange, so the host's load does not blur them.
CLOSE_NS = 100


def error(client):
    return int(client.control("clock", "a"))


def is_right_after_an_exchange(client):
    """The client waits about a millisecond for its request's Tx timestamp, which a busy host may
    not give the card. Without that it sets the clock decades wrong, until the next exchange."""
    client.read_until("Delta between master and slave clocks")
    return abs(error(client)) < CLOSE_NS


@pytest.mark.parametrize("card, offset", [
    pytest.param("model=cx5", 5 * SECOND, id="free-running"),
    pytest.param("model=cx7,real-time=1", -7 * SECOND, id="real-time"),
])
def test_the_clock_follows_the_master(folder, card, offset):
    # ptpclient ends only by a signal, so --strict-exit would find its objects alive.
    command = [str(VERBS_SIM), f"--control={CONTROL_SOCKET}",
               f"--nic=a,pci={PCI[0]},{card},clock-offset={offset}", "--",
               str(examples.built("ptpclient")), *eal_options(128), "-a", f"{PCI[0]},driver=verbs",
               "--", "-p", "1", "-T", "0"]
    with Session(command, folder, "Waiting for SYNC packets") as client:
        assert abs(error(client) - offset) < CLOSE_NS
        client.control("set", "a", "ptp-master=50")
        client.wait_until(lambda: is_right_after_an_exchange(client), "the clock to be right")
    assert "is driven by net_verbs" in client.banner and "verbs-sim:" not in client.transcript
