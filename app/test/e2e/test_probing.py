# SPDX-License-Identifier: BSD-3-Clause
"""Claiming a card with driver=verbs or NET_VERBS_DEVICES, beside stock net_mlx5."""

import re

import pytest

from by_address import (OURS, THEIRS, VARIABLE, allow, announced, card_with, messages, ports_of,
                        with_variable)
from e2e_helpers import run
from example_runs import NO_PRELOAD
from lab import NIC_SPECS, NICS, PCI, LabSetup, open_lab
from packets import PORT_MACS, STRANGER, eth, flows, ip4, ip6, raw, sized, tcp, udp
from verbs_tools.build import BUILD, VERBS_SIM
from verbs_tools.testpmd import eal_options, environment

TRAFFIC = flows(40) + flows(20, ip6, tcp) + flows(10, length=1514)
SUBFUNCTIONS = ("mlx5_core.sf.0", "mlx5_core.sf.1")
SUBFUNCTION_SPECS = [f"{nic},pci={PCI[0]},sf={index + 1}" for index, nic in enumerate(NICS)]
NO_CARD = "0000:01:00.0"


def assert_forwards_both_ways(lab):
    for port in 0, 1:
        assert lab.forward(TRAFFIC, port) == raw(TRAFFIC)


def list_ports(folder, variable, *eal, nics=NIC_SPECS):
    """Run testpmd without starting a port. Returns the ports' names and drivers, and the log."""
    setup = LabSetup(nics=nics, cables=[], ports=[], eal=eal, prefix=with_variable(variable),
                     options=["--disable-device-start"])
    result = run(*setup.command(), cwd=folder, env=environment(folder),
                 input="show port summary all\nquit\n")
    rows = re.findall(r"^\d+ +[\dA-F:]{17} (\S+) +(\S+)", result.stdout, re.M)
    return rows, result.stderr


def as_a_user_sees_it(folder, variable):
    """What testpmd does with one configuration, and which drivers did it."""
    options = ["--rxq=2", "--txq=2", "--rss-udp", "--enable-rx-cksum"]
    eal = allow(f"{PCI[0]},rxq_cqe_comp_en=1,txq_inline_mpw=128", f"{PCI[1]},dv_flow_en=1")
    with open_lab(folder, *options, ports=[], eal=eal, prefix=with_variable(variable)) as lab:
        ports = ports_of(lab)
        seen = {"names": {number: name for number, (name, _driver) in ports.items()},
                "addresses": [lab.info(port)["MAC address"] for port in (0, 1)],
                "forwarded": [sorted(lab.forward(TRAFFIC, port)) for port in (0, 1)],
                "counters": [{name: value for name, value in lab.xstats(port).items()
                              if re.match(r"[rt]x_(good|q\d)_|[rt]x_errors", name)}
                             for port in (0, 1)]}
        lab.do("set promisc all off", "flow create 0 ingress pattern eth / ipv4 / tcp / end "
                                      "actions drop / end")
        seen["filtered"] = lab.passes([sized(eth() / ip4() / udp()), sized(eth() / ip4() / tcp()),
                                       sized(eth(STRANGER) / ip4() / udp())])
    return seen, [driver for _name, driver in ports.values()]


def test_testpmd_on_a_dual_port_card_needs_only_the_variable(folder):
    theirs, drivers = as_a_user_sees_it(folder, None)
    assert drivers == [THEIRS, THEIRS]
    ours, drivers = as_a_user_sees_it(folder, "all")
    assert drivers == [OURS, OURS]
    assert ours == theirs
    assert ours["names"] == dict(enumerate(PCI)) and ours["addresses"] == list(PORT_MACS)
    assert ours["forwarded"] == [sorted(raw(TRAFFIC))] * 2
    assert ours["filtered"] == [True, False, False]


@pytest.mark.parametrize("claimed", [0, 1])
def test_one_word_claims_one_function_and_no_number_moves(start_lab, claimed):
    devices = [address + ",driver=verbs" * (index == claimed) for index, address in enumerate(PCI)]
    lab = start_lab(ports=[], eal=allow(*reversed(devices)))
    assert ports_of(lab) == card_with(*(OURS if port == claimed else THEIRS for port in (0, 1)))
    assert announced(lab.banner) == {claimed: PCI[claimed]} and messages(lab.banner) == []
    assert_forwards_both_ways(lab)


@pytest.mark.parametrize("variable, eal, drivers", [
    ("7f:00.1", [], [THEIRS, OURS]),
    (f" {PCI[1]}\t{PCI[0]},compress=0\n", [], [OURS, OURS]),
    ("all", ["-b", PCI[1]], [OURS]),
    ("all", allow(PCI[0], f"{PCI[1]},driver=mlx5"), [OURS, THEIRS]),
    ("", [], [THEIRS, THEIRS]),
    (None, allow(f"bus=pci,addr={PCI[0]}/class=eth/driver=verbs"), [OURS]),
], ids=["short", "list", "blocked", "overruled", "empty", "layered"])
def test_what_is_claimed(folder, variable, eal, drivers):
    ports, log = list_ports(folder, variable, *eal)
    assert ports == list(zip(PCI, drivers)) and messages(log) == []


def test_a_driver_without_a_name_is_left_for_net_mlx5_to_refuse(folder):
    ports, log = list_ports(folder, None, *allow(f"{PCI[0]},driver", f"{PCI[1]},driver=verbs"))
    assert ports == [(PCI[1], OURS)] and messages(log) == []


def test_all_passes_over_infiniband_as_net_mlx5_does(folder):
    nics = [f"{NIC_SPECS[0]},link=ib", NIC_SPECS[1]]
    assert list_ports(folder, "all", nics=nics)[0] == [(PCI[1], OURS)]
    assert list_ports(folder, f"all {PCI[0]}", nics=nics)[0] == [(PCI[0], OURS), (PCI[1], OURS)]


def test_a_bonded_card_is_one_port_as_with_net_mlx5(folder):
    nics = [f"{NIC_SPECS[0]},bond={PCI[1]}"]
    ports, log = list_ports(folder, "all", nics=nics)
    assert ports == [(PCI[0], OURS)]
    (message,) = messages(log)
    assert message.startswith(PCI[1]) and f"use {PCI[0]} for both" in message


def test_a_claimed_card_that_fails_is_not_handed_to_net_mlx5(folder):
    ports, log = list_ports(folder, f"{PCI[0]},compress=2")
    assert ports == [(PCI[1], THEIRS)]
    assert messages(log) == [
        f"{PCI[0]}: '2' is not a value of compress; use 0, 1, basic or enhanced"]


def test_an_entry_s_arguments_go_to_its_own_card(start_lab):
    lab = start_lab(ports=[], eal=[], prefix=with_variable(f"{PCI[1]},empw=0 all,compress=0"))
    assert ["compressed" in lab.burst_mode("rx", port) for port in (0, 1)] == [False, True]
    assert ["MPW" in lab.burst_mode("tx", port) for port in (0, 1)] == [True, False]


@pytest.mark.parametrize("variable, flaw", [
    ("mlx5_0", "'mlx5_0' is not a PCI address"),
    (",".join(PCI), f"'{PCI[0]}' has something other than KEY=VALUE after a comma"),
    (f"{PCI[0]} 7f:00.0", f"'{PCI[0]}' is named twice"),
    (f"{PCI[0]} {PCI[1]},tx_inline={'1' * 2000}", f"'{PCI[1]}' has over 1,000 characters"),
], ids=["name", "commas", "twice", "long"])
def test_a_malformed_variable_gets_one_message_and_claims_nothing(folder, variable, flaw):
    ports, log = list_ports(folder, variable)
    (message,) = messages(log)
    assert message.startswith(f"{VARIABLE} is ignored, since {flaw}") and "set it to" in message
    assert ports == [(address, THEIRS) for address in PCI]


def test_a_variable_that_names_no_card_gets_one_message(folder):
    ports, log = list_ports(folder, f"{NO_CARD} {PCI[1]} 0000:02:00.0")
    assert messages(log) == [f"{VARIABLE} has '{NO_CARD}', which is no ConnectX of this host; use "
                             f"one of: {PCI[0]} {PCI[1]}"]
    assert ports == [(PCI[0], THEIRS), (PCI[1], OURS)]


def test_all_on_a_host_without_a_card_gets_one_message(folder):
    ports, log = list_ports(folder, "all", nics=["mlx5_0"])
    (message,) = messages(log)
    assert ports == [] and "this host shows no ConnectX; run verbs-check" in message


def test_a_card_that_has_left_its_kernel_driver_gets_one_message(folder):
    _ports, log = list_ports(folder, PCI[0], nics=[f"{NIC_SPECS[0]},driver=vfio-pci"])
    (message,) = messages(log)
    assert f"run `dpdk-devbind.py -b mlx5_core {PCI[0]}`" in message


def test_a_vdev_works_beside_a_claimed_card(start_lab):
    lab = start_lab(ports=[f"dev={PCI[1]}"], eal=allow(f"{PCI[0]},driver=verbs"))
    assert ports_of(lab) == {0: (PCI[0], OURS), 1: ("net_verbs0", OURS)}
    assert_forwards_both_ways(lab)


def life_of_an_unclaimed_card(folder, prefix):
    """All that testpmd prints, and what the NICs count."""
    eal = [*allow(f"{PCI[0]},rxq_cqe_comp_en=0"), "--log-level=pmd.net.mlx5:info"]
    with open_lab(folder, ports=[], eal=eal, prefix=prefix) as lab:
        printed = lab.banner
        for line in (f"port attach {PCI[1]},nonsense=1", f"port attach {PCI[1]}", "port start 1",
                     f"port attach {PCI[0]},representor=0", "port stop 1", "port detach 1",
                     f"port attach {PCI[1]}", "port start 1", "show port info all"):
            printed += lab.command(line)
        assert ports_of(lab) == card_with(THEIRS, THEIRS)
        assert_forwards_both_ways(lab)
        return printed.splitlines(), [lab.counters(nic)["calls"] for nic in NICS]


def test_an_unclaimed_card_behaves_as_if_we_were_not_installed(folder):
    without, calls_without = life_of_an_unclaimed_card(folder, NO_PRELOAD)
    beside, calls_beside = life_of_an_unclaimed_card(folder, [])
    # The bus logs each driver that it asks, before it has the answer.
    asked = [line for line in beside if line.startswith(f"EAL: Probe PCI driver: {OURS} ")]
    assert asked and [line for line in beside if line not in asked] == without
    assert calls_beside == calls_without


def replug(lab, port, device):
    lab.do(f"port stop {port}", f"port detach {port}")
    assert port not in ports_of(lab)
    lab.do(f"port attach {device}", f"port start {port}")


def test_hot_plug_moves_a_card_from_one_driver_to_the_other(start_lab):
    claim = f"{PCI[1]},driver=verbs"
    lab = start_lab(ports=[], eal=allow(PCI[0]), prefix=with_variable(PCI[0]))
    assert "is not a value" in lab.command(f"port attach {claim},compress=2")
    lab.do(f"port attach {claim}", "port start 1")
    assert ports_of(lab) == card_with(OURS, OURS)
    assert_forwards_both_ways(lab)

    # A second attach, even one without the claim, makes no second port.
    for device in claim, PCI[1]:
        lab.command(f"port attach {device}")
        assert ports_of(lab) == card_with(OURS, OURS)

    replug(lab, 1, PCI[1])
    assert "mlx5_pci has this device already; detach it" in lab.command(f"port attach {claim}")
    assert ports_of(lab) == card_with(OURS, THEIRS)
    assert_forwards_both_ways(lab)

    replug(lab, 1, claim)
    replug(lab, 0, PCI[0])
    assert ports_of(lab) == card_with(OURS, OURS)
    assert_forwards_both_ways(lab)


def test_a_second_attach_cannot_add_what_we_lack_and_leaves_others_cards_alone(start_lab):
    lab = start_lab(ports=[], eal=allow(PCI[0], f"{PCI[1]},driver=mlx5"),
                    prefix=with_variable("all"))
    answer = lab.command(f"port attach {PCI[0]},representor=0")
    assert "switchdev representors" in answer and "Failed to attach" in answer
    assert messages(lab.command(f"port attach {PCI[1]},representor=0")) == []
    assert ports_of(lab) == card_with(OURS, THEIRS)
    assert_forwards_both_ways(lab)


def test_a_closed_port_is_attached_again_without_a_detach(start_lab):
    lab = start_lab(ports=[], eal=[], prefix=with_variable("all"))
    lab.do("port stop 0", "port close 0", f"port attach {PCI[0]}", "port start 0")
    assert ports_of(lab) == card_with(OURS, OURS)
    assert_forwards_both_ways(lab)


def test_an_unplugged_card_is_removed_from_its_bus_and_comes_back(start_lab):
    lab = start_lab(ports=[], eal=[], prefix=with_variable("all"))
    lab.control("fault", NICS[0], "unplug")
    lab.read_until("Port 0: device removal event")
    lab.read_until("Done")
    lab.wait_until(lambda: 0 not in ports_of(lab), "the detach")
    lab.control("fault", NICS[0], "replug")
    lab.do(f"port attach {PCI[0]}", "port start 0", "set portlist 0,1")
    lab.wait_until(lambda: lab.info()["Link status"] == "up", "the link")
    assert ports_of(lab) == card_with(OURS, OURS)
    assert_forwards_both_ways(lab)


def test_both_buses_pass_on_dma_mappings(folder):
    """Each card refuses its first registration."""
    faults = [f"--fault={nic}:call-error,errno=ENOMEM,command=reg-mr" for nic in NICS]
    result = run(*with_variable("all"), VERBS_SIM, *faults, f"--nic={SUBFUNCTION_SPECS[0]}",
                 f"--nic={NIC_SPECS[1]}", "--", BUILD / "app/test/e2e/dma-mapper", *eal_options(64),
                 env=environment(folder))
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [f"{name} {OURS} ENOMEM ok ok"
                                          for name in (SUBFUNCTIONS[0], PCI[1])]
    # rte_eal_cleanup() removes PCI devices. The auxiliary bus of DPDK 22.11 has no such step.
    assert f"{NICS[1]}: left alive" not in result.stderr


def test_subfunctions_are_claimed_on_the_auxiliary_bus(start_lab):
    first, second = (f"auxiliary:{name}" for name in SUBFUNCTIONS)
    lab = start_lab(nics=SUBFUNCTION_SPECS, ports=[], prefix=with_variable(SUBFUNCTIONS[1]),
                    eal=["--no-pci", *allow(f"{first},driver=verbs", second)])
    ours = {port: (name, OURS) for port, name in enumerate(SUBFUNCTIONS)}
    assert ports_of(lab) == ours and messages(lab.banner) == []
    assert_forwards_both_ways(lab)
    replug(lab, 0, f"{first},driver=verbs")
    assert ports_of(lab) == ours
    assert_forwards_both_ways(lab)


def test_functions_and_subfunctions_keep_the_numbers_that_net_mlx5_gives(folder):
    nics = [*SUBFUNCTION_SPECS, f"a,pci={PCI[0]}", f"b,pci={PCI[1]}"]
    theirs, _log = list_ports(folder, None, nics=nics)
    assert len(theirs) == 4 and OURS not in dict(theirs).values()
    assert list_ports(folder, "all", nics=nics)[0] == [(name, OURS) for name, _driver in theirs]
    assert list_ports(folder, f"auxiliary:{SUBFUNCTIONS[1]}", nics=nics)[0] == [
        (name, OURS if name == SUBFUNCTIONS[1] else driver) for name, driver in theirs]
