# SPDX-License-Identifier: BSD-3-Clause
"""Ties what a port advertises, and doc/features.ini, to the tests that exercise it."""

import configparser
import importlib
import re

import pytest

import manual
from e2e_helpers import succeed
from verbs_tools.build import BUILD, ROOT, VERBS_SIM, introspect
from verbs_tools.testpmd import eal_options, environment

FLOW_SURVEY = BUILD / "app/test/e2e/flow-survey"

# "file:name" is test_NAME in e2e/test_FILE.py, or with "file.c" a case of the C test driver-FILE.
CHECKSUMS_IN = "rx_offloads:checksums_are_judged_when_asked"
CHECKSUMS_OUT = "testpmd_modes:csum_repairs_inner_and_outer_checksums"
TSO = "testpmd_modes:csum_segments_tcp_plain_and_in_tunnels"
CHAINS = "filters:frames_around_an_mbufs_size_are_scattered_and_sent_whole"
VLAN = "filters:vlan_filter_and_stripping_see_the_outer_tag_only"
QUEUES = "port_control:queues_stop_and_are_resized_while_the_others_forward"
STATISTICS = "port_control:statistics_count_packets_bytes_and_misses"
PORT_INFO = "port_control:port_info_describes_the_card"
MODES = "filters:promiscuous_and_all_multicast_modes"
ADDRESSES = "filters:addresses_are_added_and_removed"
RSS_TYPE = "rx_offloads:each_rss_type_hashes_its_fields"
RSS_ACTION = "flow_commands:the_rss_action_spreads_over_its_own_queues"
ITEM = "flow_commands:an_item_steers_what_it_matches"
# It fails unless each item and action has decided what became of some frame.
CLASSIFIER = "classifier.c:devx_steering_agrees_with_the_reference"
OTHER_TUNNELS = "tx_any_packet.c:every_well_formed_packet_is_taken"
ANY_TUNNEL = "tx_tunnels.c:offloads_reach_into_any_udp_or_ip_tunnel"
FORWARDING = "testpmd_modes:io_forwards_both_ways_unchanged"

# What dev_info advertises: its line in features.ini, if DPDK has one, and its test.
ADVERTISED = {
    "rx VLAN_STRIP": ("VLAN offload", VLAN),
    "rx VLAN_FILTER": ("VLAN filter", VLAN),
    "rx IPV4_CKSUM": ("L3 checksum offload", CHECKSUMS_IN),
    "rx UDP_CKSUM": ("L4 checksum offload", CHECKSUMS_IN),
    "rx TCP_CKSUM": ("L4 checksum offload", CHECKSUMS_IN),
    "rx SCATTER": ("Scattered Rx", CHAINS),
    "rx TIMESTAMP": ("Timestamp offload", "rx_offloads:timestamps_count_up"),
    "rx RSS_HASH": ("RSS hash", RSS_TYPE),
    "rx TCP_LRO": ("LRO", "kernel_tcp:a_transfer_arrives_intact"),
    "rx KEEP_CRC": ("CRC offload",
                    "rx_buffers.c:the_crc_lies_behind_the_frame_and_counts_in_no_length"),
    "rx BUFFER_SPLIT": ("Buffer split on Rx",
                        "rx_buffers.c:a_split_puts_each_part_in_its_own_pool"),
    "tx VLAN_INSERT": ("VLAN offload", "filters:a_vlan_tag_is_inserted_before_any_other"),
    "tx IPV4_CKSUM": ("L3 checksum offload", CHECKSUMS_OUT),
    "tx UDP_CKSUM": ("L4 checksum offload", CHECKSUMS_OUT),
    "tx TCP_CKSUM": ("L4 checksum offload", CHECKSUMS_OUT),
    "tx OUTER_IPV4_CKSUM": ("Inner L3 checksum", CHECKSUMS_OUT),
    "tx TCP_TSO": ("TSO", TSO),
    "tx VXLAN_TNL_TSO": ("TSO", TSO),
    "tx GRE_TNL_TSO": ("TSO", TSO),
    "tx GENEVE_TNL_TSO": ("TSO", OTHER_TUNNELS),
    "tx IPIP_TNL_TSO": ("TSO", OTHER_TUNNELS),
    "tx UDP_TNL_TSO": ("TSO", ANY_TUNNEL),
    "tx IP_TNL_TSO": ("TSO", ANY_TUNNEL),
    "tx SEND_ON_TIMESTAMP": (None, "queues_like_net_mlx5:frames_wait_for_their_time"),
    "tx MULTI_SEGS": (None, CHAINS),
    "tx MBUF_FAST_FREE": ("Fast mbuf free",
                          "port_control:fast_free_is_switched_by_port_and_by_queue"),
    "device RUNTIME_RX_QUEUE_SETUP": ("Runtime Rx queue setup", f"{QUEUES}[rx]"),
    "device RUNTIME_TX_QUEUE_SETUP": ("Runtime Tx queue setup", f"{QUEUES}[tx]"),
    "device RXQ_SHARE": ("Shared Rx queue", "queues_like_net_mlx5:a_shared_queue"),
    "device FLOW_SHARED_OBJECT_KEEP": (
        None, "flow_shared.c:one_counter_counts_for_rules_in_every_place_and_outlives_them"),
    "device FLOW_RULE_KEEP": (
        None, "flow.c:a_lower_priority_number_wins_also_after_a_restart_or_a_new_queue"),
    **{f"rss {name}": ("RSS hash", f"{RSS_TYPE}[{name}]") for name in (
        "ipv4", "ipv4-frag", "ipv4-other", "ipv4-tcp", "ipv4-udp", "ipv6", "ipv6-frag",
        "ipv6-other", "ipv6-tcp", "ipv6-udp", "ipv6-ex", "ipv6-tcp-ex", "ipv6-udp-ex")},
    **{f"rss {name}": ("RSS hash", f"rx_offloads:rss_hashes_one_side_only[{name}]") for name in (
        "l3-src-only", "l3-dst-only", "l4-src-only", "l4-dst-only")},
    "rss esp": ("RSS hash", "rss.c:esp_is_hashed_with_its_spi_only_on_request"),
}
NEEDING_SOFTWARE_PARSER = {f"tx {tunnel}_TNL_TSO" for tunnel in ("GENEVE", "IPIP", "UDP", "IP")}
NEEDING_WAIT = {"tx SEND_ON_TIMESTAMP"}
ONLY_ON_REQUEST = {"device RXQ_SHARE"}

# The lines of features.ini that no flag stands for.
OTHER_FEATURES = {
    "Speed capabilities": PORT_INFO,
    "Link speed configuration":
        "physical.c:link_speeds_apply_at_start_and_close_puts_the_old_ones_back",
    "Flow control": "physical.c:each_pause_mode_reaches_the_kernel",
    "FEC": "physical.c:each_fec_mode_reaches_the_kernel",
    "Module EEPROM dump": "physical.c:the_module_reads_as_the_kernel_gives_it",
    "Rate limitation": "rate_limit.c:a_limit_holds_one_queue_until_it_is_lifted",
    "Power mgmt address monitor":
        "rx_monitor.c:an_empty_queue_sleeps_until_a_frame_is_written_to_the_watched_byte",
    "Link status": "port_control:the_link_follows_the_cable_and_the_command",
    "Link status event": "errors.c:link_changes_reach_the_callback",
    "Removal event": "port_control:an_unplugged_card_is_reported_and_comes_back",
    "Rx interrupt": "examples:l3fwd_power_sleeps_until_an_interrupt",
    "Free Tx mbuf on demand": "tx.c:cleanup_returns_every_mbuf_of_an_idle_queue",
    "Queue start/stop": QUEUES,
    "Burst mode info": "testpmd:each_burst_mode_forwards",
    "MTU update": "filters:the_mtu_changes_at_the_prompt",
    "Promiscuous mode": MODES,
    "Allmulticast mode": MODES,
    "Unicast MAC filter": ADDRESSES,
    "Multicast MAC filter": ADDRESSES,
    "RSS key update": "rx_offloads:a_symmetric_key_keeps_both_directions_together",
    "RSS reta update": "rx_offloads:the_redirection_table_picks_the_queue",
    "Inner RSS": RSS_ACTION,
    "SR-IOV": "interface.c:a_virtual_function_asks_its_interface_for_what_it_filters",
    "Inner L4 checksum": "rx_offloads:a_tunnel_rule_reveals_inner_types_and_checksums",
    "Timesync": "ptpclient:the_clock_follows_the_master",
    "Packet type parsing": "rx_offloads:packet_types",
    "Rx descriptor status": "rx.c:descriptor_status_and_queue_count_follow_the_ring",
    "Tx descriptor status": "port_control:tx_descriptor_status_follows_the_card",
    "Basic stats": STATISTICS,
    "Extended stats": "port_control:telemetry_shows_each_queue",
    "Stats per queue": STATISTICS,
    "FW version": PORT_INFO,
    "Multiprocess aware": "hugepages:a_secondary_owns_a_queue_and_recovers_through_the_primary",
    "Linux": FORWARDING,
    "ARMv8": "arm64:the_data_path_works",
    "x86-64": FORWARDING,
}
ITEMS = {name: f"{ITEM}[{name}]"
         for name in ("eth", "gre", "ipv4", "ipv6", "tcp", "udp", "vlan", "vxlan")}
ITEMS |= dict.fromkeys((
    "esp", "geneve", "gre_key", "gtp", "icmp", "icmp6", "ipv6_frag_ext", "mark",
    "meta", "mpls", "nvgre", "tag", "vxlan_gpe"), CLASSIFIER)
ACTIONS = {"queue": ITEM, "rss": RSS_ACTION,
           **dict.fromkeys(("count", "drop", "flag", "mark"),
                           "flow_commands:drop_mark_flag_and_count")}
ACTIONS |= dict.fromkeys((
    "age", "dec_ttl", "indirect", "jump", "modify_field", "nvgre_decap",
    "nvgre_encap", "of_pop_vlan", "of_push_vlan", "of_set_vlan_pcp",
    "of_set_vlan_vid", "raw_decap", "raw_encap", "send_to_kernel", "set_ipv4_dscp",
    "set_ipv4_dst", "set_ipv4_src", "set_ipv6_dscp", "set_ipv6_dst", "set_ipv6_src",
    "set_mac_dst", "set_mac_src", "set_meta", "set_tag", "set_tp_dst", "set_tp_src",
    "set_ttl", "vxlan_decap", "vxlan_encap"), CLASSIFIER)


def documented(section):
    matrix = configparser.ConfigParser()
    matrix.optionxform = str
    matrix.read(ROOT / "doc/features.ini")
    assert matrix.sections() == ["Features", "rte_flow items", "rte_flow actions"]
    assert set(matrix[section].values()) <= {"Y", "P"}
    return set(matrix[section])


def c_case_passes(program, case):
    """Run one case of a C test of the driver, with the command that meson has for it."""
    (test,) = [test for test in introspect("tests") if test["name"] == f"driver-{program}"]
    return f"[       OK ] {case}\n" in succeed(*test["cmd"], case, cwd=BUILD)


def exists(reference):
    """Whether the test is there and runs by default, with the [first parameter] if one is named."""
    file, name, parameter = re.fullmatch(r"(.+):(\w+)(?:\[(.+)\])?", reference).groups()
    if file.endswith(".c"):
        return c_case_passes(file.removesuffix(".c"), name)
    test = getattr(importlib.import_module(f"test_{file}"), f"test_{name}", None)
    marks = {mark.name: mark for mark in getattr(test, "pytestmark", [])}
    if test is None or marks.keys() & {"skip", "skipif", "xfail", "long"}:
        return False
    return parameter is None or parameter in [
        case if isinstance(case, str) else case[0] for case in marks["parametrize"].args[1]]


@pytest.mark.parametrize("model, arguments, lacking", [
    ("cx4", "", ONLY_ON_REQUEST | NEEDING_WAIT | NEEDING_SOFTWARE_PARSER),
    ("cx5", "", ONLY_ON_REQUEST | NEEDING_WAIT),
    ("cx6dx", "", ONLY_ON_REQUEST | NEEDING_WAIT),
    ("cx7", "share_rx=1", set()),
], ids=["cx4", "cx5", "cx6dx", "cx7"])
def test_the_port_advertises_exactly_what_is_tested(start_testpmd, model, arguments, lacking):
    testpmd = start_testpmd(nics=[f"mlx5_0,model={model}"], ports=[f"dev=mlx5_0,{arguments}"])
    info = testpmd.command("show port info 0")
    found = {"device": re.search(r"Device capabilities: \w+\((.*)\)", info)[1],
             "rss": re.search(r"RSS offload flow types:\n((?: .*\n)+)", info)[1]}
    for direction in "rx", "tx":
        offers = testpmd.command(f"show port 0 {direction}_offload capabilities")
        found[direction] = " ".join(re.findall(r"Per (?:Queue|Port) *:(.*)", offers))
    testpmd.quit()
    assert {f"{kind} {name}" for kind, names in found.items()
            for name in names.split()} == ADVERTISED.keys() - lacking


def test_the_matrix_lists_exactly_what_is_tested():
    with_flags = {line for line, _test in ADVERTISED.values() if line is not None}
    assert documented("Features") == with_flags | OTHER_FEATURES.keys()
    assert documented("rte_flow items") == ITEMS.keys()
    assert documented("rte_flow actions") == ACTIONS.keys()


def test_the_port_knows_exactly_the_items_and_actions_that_are_tested(tmp_path):
    survey = succeed(VERBS_SIM, "--", FLOW_SURVEY, *eal_options(64), "--no-pci",
                     "--vdev=net_verbs0,dev=mlx5_0", env=environment(tmp_path)).lower()
    assert set(re.findall(r"(?m)^item (\w+)", survey)) == {"void", *ITEMS}
    assert set(re.findall(r"(?m)^action (\w+)", survey)) == {"void", *ACTIONS}


def test_the_manual_gives_the_fields_of_each_item():
    assert set(manual.names("flow.md", "Item")) == ITEMS.keys()


def test_every_named_test_exists():
    references = {test for _line, test in ADVERTISED.values()}
    references.update(OTHER_FEATURES.values(), ITEMS.values(), ACTIONS.values())
    assert [reference for reference in references if not exists(reference)] == []
    for missing in "rx.c:nothing", "filters:nothing", f"{ITEM}[sctp]":
        assert not exists(missing)
