# SPDX-License-Identifier: BSD-3-Clause
"""rte_flow's template API, through testpmd's commands."""

from packets import eth, ip4, sized, udp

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
