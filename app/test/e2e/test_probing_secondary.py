# SPDX-License-Identifier: BSD-3-Clause
"""A secondary process gives each card to the driver that has it in the primary."""

import re

import pytest

from by_address import OURS, THEIRS, allow, card_with, messages, with_variable
from lab import PCI, SMALL_PAGES, LabSetup, offer, open_lab
from packets import flows, raw
from verbs_tools import hugepages
from verbs_tools.testpmd import Testpmd

pytestmark = pytest.mark.root

TRAFFIC = flows(50)


@pytest.fixture(name="primary")
def primary_with_a_port_of_each_driver(folder):
    eal = [f"--huge-dir={folder}/huge", "--iova-mode=va", *allow(f"{PCI[0]},driver=verbs", PCI[1])]
    with hugepages.reserved(96, folder / "huge") as prefix, \
            open_lab(folder, prefix=prefix, without=SMALL_PAGES, ports=[], eal=eal) as lab:
        yield lab


def secondary_in(folder, variable):
    setup = LabSetup(joins=True, ports=[], without=SMALL_PAGES, prefix=with_variable(variable),
                     eal=["--proc-type=secondary"], options=["--disable-link-check"])
    return Testpmd(setup, folder)


def ports_in(secondary):
    """Not from the summary, which wants a link status that net_mlx5 gives only to a primary."""
    blocks = secondary.command("show device info all").split("Bus name:")
    devices = [dict(re.findall(r"(\w[\w ]*): +(\S+)", block)) for block in blocks]
    return {int(device["Port id"]): (device["Device name"], device["Driver name"])
            for device in devices if "Port id" in device}


@pytest.mark.parametrize("variable", [None, "all"])
def test_a_secondary_needs_no_claim_and_cannot_make_one(primary, folder, variable):
    with secondary_in(folder, variable) as secondary:
        assert ports_in(secondary) == card_with(OURS, THEIRS) and messages(secondary.banner) == []
        secondary.command("start")
        for port in 0, 1:
            offer(primary, primary.wires, port, TRAFFIC)
            assert primary.wires[1 - port].receive(len(TRAFFIC)) == raw(TRAFFIC)
        secondary.quit()


def test_a_secondary_follows_a_card_that_is_plugged_in_again(primary, folder):
    with secondary_in(folder, None) as secondary:
        for device, driver in (f"{PCI[0]},driver=verbs", OURS), (PCI[0], THEIRS):
            primary.do("port stop 0", "port detach 0")
            assert ports_in(secondary) == {1: (PCI[1], THEIRS)}
            primary.do(f"port attach {device}", "port start 0")
            assert ports_in(secondary) == card_with(driver, THEIRS)
            assert primary.forward(TRAFFIC) == raw(TRAFFIC)
            assert secondary.xstats(0)["rx_good_packets"] == len(TRAFFIC)
        secondary.quit()


def test_a_secondary_follows_a_port_that_is_closed_and_attached_again(primary, folder):
    with secondary_in(folder, None) as secondary:
        primary.do("port stop 0", "port close 0", f"port attach {PCI[0]},driver=verbs",
                   "port start 0")
        secondary.read_until("Port 0 is closed")
        assert ports_in(secondary) == card_with(OURS, THEIRS)
        assert primary.forward(TRAFFIC) == raw(TRAFFIC)
        assert secondary.xstats(0)["rx_good_packets"] == len(TRAFFIC)
        secondary.quit()
