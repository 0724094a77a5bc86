# SPDX-License-Identifier: BSD-3-Clause
"""rte_flow, through testpmd's `flow` commands."""

import random
import re

import pytest
from scapy.layers.l2 import Dot1Q

from lab import open_lab
from packets import STRANGER, eth, flows, gre, ip4, ip6, sized, tcp, toeplitz, udp, vxlan

KEY = random.Random(2).randbytes(40)
PLAIN = sized(eth() / ip4() / udp())


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Four queues, of which only the first gets what no rule takes."""
    with open_lab(tmp_path_factory.mktemp("e"), "--rxq=4", "--txq=4", "--disable-rss") as lab:
        yield lab


@pytest.fixture(name="lab")
def without_rules(session):
    yield session
    session.do("flow flush 0")


def create(lab, pattern, actions, attributes=""):
    rule = f"0 {attributes} ingress pattern {pattern} / end actions {actions} / end"
    assert "validated" in lab.command(f"flow validate {rule}")
    return int(re.search(r"Flow rule #(\d+) created", lab.command(f"flow create {rule}"))[1])


def queues(lab, *packets):
    return [seen and seen.queue for seen in lab.describe(packets)]


ITEMS = {
    "eth": (f"eth dst is {STRANGER} type is 0x88b5", eth(STRANGER, type=0x88B5), eth(type=0x88B5)),
    "vlan": ("eth / vlan vid is 9", eth() / Dot1Q(vlan=9, prio=3), eth() / Dot1Q(vlan=8)),
    "ipv4": ("eth / ipv4 dst spec 198.19.4.0 dst prefix 22", eth() / ip4(dst="198.19.7.255"),
             eth() / ip4(dst="198.19.8.0")),
    "ipv6": ("eth / ipv6 src spec 2001:2:: src prefix 64", eth() / ip6(),
             eth() / ip6(src="2001:2:0:1::")),
    "tcp": ("eth / ipv6 / tcp dst is 80", eth() / ip6() / tcp(dport=80),
            eth() / ip6() / udp(dport=80)),
    "udp": ("eth / ipv4 / udp src spec 0x1200 src mask 0xff00", eth() / ip4() / udp(0x12AB),
            eth() / ip4() / udp(0x13AB)),
    "vxlan": ("eth / ipv4 / udp / vxlan vni is 7 / eth / ipv4 / tcp", vxlan() / ip4() / tcp(),
              vxlan(vni=8) / ip4() / tcp()),
    "gre": ("eth / ipv4 / gre protocol is 0x86dd", gre() / ip6(), gre() / ip4()),
}


@pytest.mark.parametrize("item", ITEMS)
def test_an_item_steers_what_it_matches(lab, item):
    pattern, hit, miss = ITEMS[item]
    rule = create(lab, pattern, "queue index 2")
    assert queues(lab, sized(hit), sized(miss)) == [2, 0]
    lab.do(f"flow destroy 0 rule {rule}")
    assert queues(lab, sized(hit)) == [0]


def test_drop_mark_flag_and_count(lab):
    dropping = create(lab, "eth / ipv4 / udp dst is 1", "count / drop")
    create(lab, "eth / ipv4 / udp dst is 2", "mark id 1234 / queue index 1")
    create(lab, "eth / ipv4 / udp dst is 3", "flag / queue index 3")
    *dropped, marked, flagged, plain = lab.describe(
        sized(eth() / ip4() / udp(dport=port)) for port in (1, 1, 1, 2, 3, 4))
    assert dropped == [None] * 3
    assert (marked.queue, marked.mark) == (1, 1234)
    assert (flagged.queue, flagged.mark, "FDIR" in flagged.flags) == (3, None, True)
    assert (plain.queue, "FDIR" in plain.flags) == (0, False)
    assert re.search(r"hits: 3\s+bytes: 384\b", lab.command(f"flow query 0 {dropping} count"))
    assert len(re.findall("ETH IPV4 UDP =>", lab.command("flow list 0"))) == 3


@pytest.mark.parametrize("level", [1, 2], ids=["outer", "inner"])
def test_the_rss_action_spreads_over_its_own_queues(start_lab, level):
    lab = start_lab("--rxq=4", "--txq=4")
    create(lab, "eth / ipv4 / udp / vxlan",
           f"rss level {level} types ipv4-udp end key {KEY.hex()} key_len 40 queues 1 3 end")
    inner = [packet.payload for packet in flows(20)]
    packets = [vxlan() / packet for packet in inner]
    hashes = [toeplitz(KEY, packet) for packet in (inner if level == 2 else packets)]
    assert [(seen.hash, seen.queue) for seen in lab.describe(packets)] == [
        (value, (1, 3)[value % 2]) for value in hashes]


def test_three_priorities_rank_rules_also_after_a_new_queue(lab):
    for priority, pattern in (1, "eth / ipv4"), (0, "eth / ipv4 / udp"), (2, "eth"):
        create(lab, pattern, f"queue index {priority + 1}", f"priority {priority}")
    packets = PLAIN, sized(eth() / ip4() / tcp()), sized(eth() / ip6())
    assert queues(lab, *packets) == [1, 2, 3]
    lab.do("port 0 rxq 2 stop", "port 0 rxq 2 setup", "port 0 rxq 2 start")
    assert queues(lab, *packets) == [1, 2, 3]


@pytest.mark.parametrize("order", [1, -1], ids=["narrowest first", "widest first"])
def test_at_one_priority_the_narrower_rule_wins(lab, order):
    for pattern, actions in [("eth / ipv4 src is 198.18.9.9", "drop"),
                             ("eth / ipv4", "queue index 1"),
                             ("eth", "rss types ip udp tcp end queues 2 3 end")][::order]:
        create(lab, pattern, actions)
    blocked, ipv4, ipv6 = queues(lab, sized(eth() / ip4(src="198.18.9.9") / udp()), PLAIN,
                                 sized(eth() / ip6() / udp()))
    assert (blocked, ipv4) == (None, 1) and ipv6 in (2, 3)


def assert_refused(lab, rule, cause):
    for verb in "validate", "create":
        assert f"({cause})" in lab.command(f"flow {verb} 0 {rule} / end"), rule


@pytest.mark.parametrize("rule, cause", [
    ("ingress pattern eth / ipv4 / sctp / end actions drop", "specific pattern item"),
    ("ingress pattern eth / ipv4 / udp dst spec 1 dst last 9 dst mask 65535 / end actions drop",
     "item specification range"),
    ("ingress pattern eth / end actions queue index 4", "specific action"),
    ("priority 8 ingress pattern eth / end actions drop", "priority field"),
    ("transfer pattern eth / end actions drop", "transfer field"),
])
def test_a_rule_beyond_both_engines_is_refused_at_its_cause(lab, rule, cause):
    assert_refused(lab, rule, cause)
    assert queues(lab, PLAIN) == [0]


def test_a_rule_beyond_verbs_is_refused_at_its_cause_and_fits_devx(lab, start_lab):
    verbs = start_lab(arguments="steering=verbs")
    for rule, cause in [
            ("ingress pattern eth / ipv4 ttl is 3 / end actions drop", "specific pattern item"),
            ("ingress pattern eth / end actions jump group 1", "specific action"),
            ("group 1 ingress pattern eth / end actions drop", "group field")]:
        assert_refused(verbs, rule, cause)
        assert "Flow rule validated" in lab.command(f"flow validate 0 {rule} / end")
    assert queues(verbs, PLAIN) == [0]


def test_an_isolated_port_takes_only_what_rules_ask_for(start_lab):
    lab = start_lab("--flow-isolate-all")
    other = sized(eth() / ip4() / tcp())
    assert lab.passes([PLAIN, other]) == [False, False]
    create(lab, "eth / ipv4 / udp", "queue index 0")
    assert lab.passes([PLAIN, other]) == [True, False]
    lab.reconfigure("flow isolate 0 false")
    lab.do("set promisc 0 on")
    assert lab.passes([PLAIN, other]) == [True, True]
