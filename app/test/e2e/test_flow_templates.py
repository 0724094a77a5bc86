# SPDX-License-Identifier: BSD-3-Clause
"""rte_flow's template API, through testpmd's commands."""

from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.layers.vxlan import VXLAN

from packets import SENDER, STRANGER, eth, ip4, sized, udp, vxlan

TABLE = [
    "flow pattern_template 0 create pattern_template_id 1 relaxed no ingress"
    " template eth / ipv4 / udp dst mask 0xffff / end",
    "flow actions_template 0 create ingress actions_template_id 2"
    " template mark id 7 / queue / end mask mark id 1 / queue / end",
    "flow template_table 0 create table_id 3 group 0 ingress rules_number 2"
    " pattern_template 1 actions_template 2",
]


def enqueue(lab, port, queue):
    return lab.command(
        "flow queue 0 create 1 template_table 3 pattern_template 0 actions_template 0 postpone yes"
        f" pattern eth / ipv4 / udp dst spec {port} / end"
        f" actions mark id 9 / queue index {queue} / end")


def steering(lab):
    frames = [sized(eth() / ip4() / udp(dport=port)) for port in (1, 2, 3)]
    return [(seen.queue, seen.mark) for seen in lab.describe(frames)]


def test_rules_of_a_table_from_creation_to_the_ports_close(start_lab):
    lab = start_lab("--rxq=4", "--txq=4", "--disable-rss", arguments="dv_flow_en=2")
    assert "Number of queues: 1024" in lab.command("flow info 0")
    lab.reconfigure("flow configure 0 queues_number 2 queues_size 8")
    lab.do(*TABLE)

    assert "enqueued" in enqueue(lab, 1, 2) and "enqueued" in enqueue(lab, 2, 3)
    assert "create another table" in enqueue(lab, 3, 1)
    assert "pulled 0 operations" in lab.command("flow pull 0 queue 1")
    lab.do("flow push 0 queue 1")
    assert "pulled 2 operations (0 failed, 2 succeeded)" in lab.command("flow pull 0 queue 1")
    assert steering(lab) == [(2, 7), (3, 7), (0, None)]

    assert "the table has rules" in lab.command("flow template_table 0 destroy table 3")
    lab.do("flow queue 0 destroy 1 postpone no rule 0")
    assert "enqueued" in enqueue(lab, 3, 1)
    lab.do("flow push 0 queue 1")
    assert steering(lab) == [(0, None), (3, 7), (1, 7)]


def add_table_with_rule(lab, number, port, direction, group, template, rule):
    """`template` is a pattern, actions and their masks, and `rule` a pattern and actions."""
    lab.do(
        f"flow pattern_template {port} create pattern_template_id {number} {direction}"
        f" template {template[0]} / end",
        f"flow actions_template {port} create {direction} actions_template_id {number}"
        f" template {template[1]} / end mask {template[2]} / end",
        f"flow template_table {port} create table_id {number} group {group} {direction}"
        f" rules_number 1 pattern_template {number} actions_template {number}",
        f"flow queue {port} create 0 template_table {number} pattern_template 0 actions_template 0"
        f" postpone no pattern {rule[0]} / end actions {rule[1]} / end")


def test_tables_in_two_groups_and_on_egress_move_a_frame_to_another_tunnel(start_lab):
    lab = start_lab()
    lab.reconfigure(*(f"flow configure {port} queues_number 1 queues_size 8" for port in (0, 1)))
    add_table_with_rule(
        lab, 1, 0, "ingress", 0,
        ["eth / ipv4 / udp / vxlan vni mask 0xffffff", "jump group 5", "jump group 1"],
        ["eth / ipv4 / udp / vxlan vni spec 7", "jump"])
    inner = "eth / ipv4 / udp / vxlan / eth / ipv4 / udp"
    edit = "vxlan_decap / modify_field op set dst_type udp_port_dst src_type value {} / queue"
    add_table_with_rule(lab, 2, 0, "ingress", 5,
                        [inner, edit.format("width 16"), edit.format("width 1")],
                        [inner, edit.format("src_value 0102 width 0")])
    vtep = ("set vxlan ip-version ipv4 vni 9 udp-src 5000 udp-dst 4789 ip-src 198.18.0.1"
            f" ip-dst 198.19.0.1 eth-src {SENDER} eth-dst {STRANGER}")
    lab.do(vtep)
    add_table_with_rule(lab, 3, 1, "egress", 0,
                        ["eth / ipv4 / udp dst mask 0xffff", "vxlan_encap", "vxlan_encap"],
                        ["eth / ipv4 / udp dst spec 0x0102", "vxlan_encap"])

    other = vxlan(vni=8) / ip4() / udp() / b"payload"
    moved, left = lab.forward([vxlan() / ip4() / udp() / bytes(40), other])
    assert left == bytes(other)
    outer = Ether(moved)
    assert moved == bytes(eth(STRANGER) / ip4(id=outer[IP].id)
                          / udp(outer[UDP].sport, 4789, chksum=0) / VXLAN(flags=8, vni=9)
                          / eth(STRANGER) / ip4() / udp(dport=0x0102) / bytes(40))
