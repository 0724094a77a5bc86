# SPDX-License-Identifier: BSD-3-Clause
"""verbs-check --selftest, on a simulated card that is sound and on one that is not."""

import re

import pytest

from check_helpers import PCI, assumptions_with, check, checks_with, simulate
from verbs_tools.build import ROOT, VERBS_CHECK

CABLE = f"--nic a,pci={PCI} --nic b --cable a:b"
NEWEST_CARD = (f"--nic a,pci={PCI},model=cx7,real-time=1,rmp-reorder=1,session-wrap=1 "
               f"--nic b,pci={PCI[:-1]}1,model=cx7 --cable a:b")
ON_ANY_PORT = {"forwarding", "tx-chains", "rx-interrupt", "own-address", "rx-stop", "tx-stop",
               "port-restart", "oversize-frame", "tx-bad-key", "rx-bad-key", "cost"}
ON_ANY_CONNECTX = {"srq-flush", "short-buffer", "repeated-arming", "cq-overrun"}
VERBS_EDITS = {"verbs-rewrite", "verbs-decap", "verbs-egress", "verbs-encap"}
SINCE_CX7 = {"timed-send", "untimely-send"}
SINCE_CX6DX = {"enhanced-compression", "enhanced-laps", "enhanced-errors", "real-time-stamps"}
MPRQ = {"mprq", "mprq-fillers", "mprq-compression", "mprq-stop", "mprq-bad-key", "lro-mprq"}
SHARED = {"shared-rx", "shared-rx-stop", "shared-bad-key"}
HAIRPIN = {"hairpin", "hairpin-two-ports"}
DEVX_QUEUES = {"devx-stop", "devx-bad-key", "devx-events", "devx-queue-drops"}
SINCE_CX5 = MPRQ | SHARED | HAIRPIN | DEVX_QUEUES | {"mini-marks", "mini-headers"}
SINCE_CX4 = {"lro", "lro-tso", "queue-drops", "timesync-rx", "timesync-tx"}
QUEUES_AND_TIME = SINCE_CX4 | SINCE_CX5 | SINCE_CX6DX | SINCE_CX7
BREAK_A_RULE = """
from pyverbs import cq, device, enums, pd, qp
context = device.Context(name="a")
queue = cq.CQ(context, 1)
pair = qp.QP(pd.PD(context), qp.QPInitAttr(enums.IBV_QPT_UD, scq=queue, rcq=queue))
pair.modify(qp.QPAttr(enums.IBV_QPS_ERR), enums.IBV_QP_STATE)
"""


def broken_rules(result):
    return re.findall(r"rule (\S+) broken", result.stderr)


@pytest.fixture(name="over_cable", scope="module")
def selftest_over_cable():
    return check("--strict-exit " + NEWEST_CARD, "--selftest", "a", "b")


def test_over_a_cable_every_ethernet_check_passes(over_cable):
    result, report = over_cable
    assert report["ok"] and checks_with("not applicable", report) == {"ud-unicast"}
    assert report["summary"] == {"passed": 125, "failed": 0, "not applicable": 1, "not run": 0}
    assert result.returncode == 0 and "left alive" not in result.stderr
    assert broken_rules(result) == ["bad-key"] * 5 + ["cq-overrun", "state-move", "cq-overrun"]
    assert checks_with("passed", report) >= QUEUES_AND_TIME
    assert result.stderr.count("broke that rule on purpose") == 8
    assert report["host"]["simulator"] == "verbs-sim"
    assert re.findall(r"^\[\d+/126\] (.*)", result.stderr, re.M) == [
        entry["name"] for entry in report["checks"]]
    assert report["cost"]["rx_cycles_per_packet"] > 0 < report["cost"]["tx_cycles_per_packet"]


def test_each_inferred_or_unwitnessed_assumption_is_observed_or_has_a_reason(over_cable):
    _result, report = over_cable
    page = (ROOT / "doc/hardware.md").read_text().partition("\n## What only the simulator")[0]
    inferred = re.findall(r"^\| (.*?) \|.*\|[^|]*\binferred\b[^|]*\|$", page, re.M)
    unwitnessed = []
    for title in "Groups, edits and DevX", "Further kinds of queue, and time":
        section = page.partition(f"\n## {title}")[2].partition("\n## ")[0]
        unwitnessed += re.findall(r"^\| (.*?) \|.*\| none[^|]*\|$", section, re.M)
        assert section
    listed = [entry["assumption"] for entry in report["assumptions"]]
    assert [row for row in inferred + unwitnessed if not row.startswith(tuple(listed))] == [], \
        "add these to app/verbs-check/selftest/assumptions.c"
    # The self-test may go on observing a row that has since found a source.
    assert [text for text in listed if page.count(f"\n| {text}") != 1] == []
    names = {entry["name"] for entry in report["checks"]}
    for entry in report["assumptions"]:
        assert entry["check"] in names or (entry["verdict"] == "cannot observe" and entry["remark"])
    assert assumptions_with("differs", report) == []
    unseen = [entry for entry in report["assumptions"] if entry["verdict"] == "not observed"]
    assert len(unseen) == 2 and all("loopback" in entry["remark"] for entry in unseen)


@pytest.mark.parametrize("simulator, names, passes, lacks", [
    ("--nic a", ["a,rings=verbs,steering=verbs"], {"tso", "rss", "flow-mark"} | VERBS_EDITS,
     {"compression", "padding", "jump", "shared-rss", "lift-by-depth"}),
    ("--nic a,link=ib", ["a"], {"ud-unicast"}, {"tso", "flow-mark", "state-moves"}),
    (CABLE, ["a,rings=verbs,link=ud", "b"], {"ud-unicast", "forwarding-out"}, {"tso", "rss"}),
])
def test_the_other_rings_and_links(simulator, names, passes, lacks):
    result, report = check(simulator, "--selftest", *names)
    assert result.returncode == 0 and assumptions_with("differs", report) == []
    assert report["ok"], [entry for entry in report["checks"] if entry["result"] == "failed"]
    assert checks_with("passed", report) >= ON_ANY_PORT | ON_ANY_CONNECTX | passes
    assert checks_with("not applicable", report) >= lacks | QUEUES_AND_TIME - {"queue-drops"}
    assert all(entry["detail"] for entry in report["checks"] if entry["name"] in lacks)
    assert broken_rules(result).count("bad-key") == 2


def detail_of(name, report):
    return next(entry["detail"] for entry in report["checks"] if entry["name"] == name)


def test_the_report_says_what_the_card_does_about_errors(over_cable):
    assert "no error CQE" in detail_of("compressed-errors", over_cable[1])
    result, report = check("--nic a,model=cx6dx,compress-errors=1,without=error-events",
                           "--selftest", "a")
    assert result.returncode == 0 and report["ok"]
    for name in "compressed-errors", "enhanced-errors":
        assert "length errors: yes, flushes: yes" in detail_of(name, report)
    assert checks_with("not applicable", report) & QUEUES_AND_TIME == SINCE_CX7 | {
        "real-time-stamps", "devx-events"}
    assert assumptions_with("differs", report) == [
        "A program may subscribe to the error of a DevX CQ"]
    assert "REAL_TIME_CLOCK_ENABLE=1" in detail_of("real-time-stamps", report)


@pytest.mark.slow
def test_the_users_own_kind_of_queue_fails_no_check():
    result, report = check("--nic a,model=cx7,flush=one", "--selftest",
                           "a,mprq=1,compress=enhanced,end_padding=1")
    assert result.returncode == 0, checks_with("failed", report)
    assert checks_with("passed", report) >= ON_ANY_PORT | SINCE_CX7 | {
        "mprq", "mprq-compression", "mprq-stop", "mprq-bad-key"}
    assert checks_with("not applicable", report) >= SHARED | VERBS_EDITS | {"lro"}
    assert [text[:26] for text in assumptions_with("differs", report)] == [
        "A flush gives a CQE for ea", "A DevX RQ that is moved to", "A flush gives one CQE for "]


def test_a_card_that_spoils_its_completions_fails_each_check_of_queues_and_time():
    # It begins once plain forwarding has passed. Each check must also clean up after its failure.
    result, report = check("--strict-exit --nic a,model=cx7,real-time=1 "
                           "--fault a:rx-opcode,opcode=1,after=1200,count=0", "--selftest", "a")
    assert result.returncode == 1 and "left alive" not in result.stderr
    assert "forwarding" in checks_with("passed", report)
    assert checks_with("failed", report) >= QUEUES_AND_TIME


@pytest.mark.slow
def test_a_card_that_loses_a_shared_buffer_fails_the_checks_that_reset_a_member():
    result, report = check("--nic a,rmp-leak=1", "--selftest", "a")
    assert result.returncode == 1
    assert checks_with("failed", report) == {"shared-rx-stop", "shared-bad-key"}
    assert assumptions_with("differs", report) == [
        "An RQ that is reset or destroyed leaves the RMP as it was"]


def test_a_card_that_differs_harmlessly_passes_and_the_text_says_how():
    result = simulate("--nic a,model=cx4,without=tso,flush=one,check-old-state=0", VERBS_CHECK,
                      "--selftest", "a")
    assert result.returncode == 0, result.stdout
    assert re.findall(r"^  differs +(.{20})", result.stdout, re.M) == [
        "Firmware refuses a m", "A flush gives a CQE "]
    assert re.search(r"^  tso +not applicable: the port has no TCP_TSO offload$", result.stdout,
                     re.M)
    assert re.search(r"^  vlan-pop +not applicable: this card cannot pop", result.stdout, re.M)
    lacking = set(re.findall(r"^  (\S+) +not applicable: \w", result.stdout, re.M))
    assert lacking & QUEUES_AND_TIME == QUEUES_AND_TIME - SINCE_CX4 | {"lro-tso"}
    assert re.search(r"^  held +Loopback then applies", result.stdout, re.M)
    assert re.search(r"firmware +12\.28.*rx_cycles_per_packet +\d.* passed, 0 failed",
                     result.stdout, re.S)


def test_an_untrusted_virtual_function_has_groups_but_no_way_back_from_them():
    result, report = check(f"--nic a,pci={PCI},vf=1,trust=0", "--selftest", "a")
    assert result.returncode == 0 and assumptions_with("differs", report) == []
    assert checks_with("passed", report) >= {"jump", "table-order", "table-rss", "vlan-pop"}
    assert "tables in a fixed order" in detail_of("send-to-kernel", report)
    assert "only a physical function" in detail_of("vxlan-port", report)


def test_firmware_that_refuses_tables_rules_out_the_checks_of_groups_only():
    result, report = check("--nic a,without=flow-tables", "--selftest", "a")
    assert result.returncode == 0 and "firmware refuses" in detail_of("jump", report)
    assert checks_with("not applicable", report) >= {"jump", "egress-groups", "shared-rss",
                                                     "root-vlan-pop"}
    assert checks_with("passed", report) >= ON_ANY_PORT | VERBS_EDITS | {"second-tag"}


@pytest.mark.parametrize("fault, evidence", [
    ("a:rx-error,after=100", "rx_error_local_protection=1"),
    ("b:tx-error,after=5", "tx_error_local_protection=1"),
    ("a:rx-opcode,opcode=1,after=7", "rx_opcode_resp_wr_imm=1"),
    ("a:rx-loss,after=40", "was lost or changed"),
    ("a:cq-error", "rx_recoveries=1"),
    ("a:call-error,errno=EIO,command=create-flow", "a flow rule was refused"),
])
def test_an_injected_fault_fails_the_self_test(fault, evidence):
    result, report = check(f"{CABLE} --fault {fault}", "--selftest", "a", "b")
    assert result.returncode == 1 and not report["ok"]
    assert checks_with("failed", report) == {"forwarding"} and not checks_with("passed", report)
    assert evidence in report["checks"][0]["detail"]
    assert "  state: running" in report["checks"][0]["queues"]
    assert assumptions_with("held", report) == []


@pytest.mark.parametrize("fault", ["rx-error", "tx-error"])
def test_an_injected_fault_fails_it_in_loopback_too(fault):
    result, report = check(f"--fault mlx5_0:{fault}", "--selftest", "mlx5_0")
    assert result.returncode == 1 and checks_with("failed", report) == {"forwarding"}


def test_a_rule_that_was_not_broken_on_purpose_still_fails_the_run():
    result = simulate("--nic a", "sh", "-c", '/usr/bin/python3 -c "$1"; "$0" --selftest a',
                      VERBS_CHECK, BREAK_A_RULE)
    assert result.returncode == 1 and broken_rules(result) == ["state-move"]
    assert "counts 1 broken device rules, where 0 were meant" in result.stdout


@pytest.mark.parametrize("command, names", [
    ("query-flow-counter", {"flow-count"}),
    ("create-ah", {"short-buffer"}),
    ("query-q-counter,count=0", {"queue-drops", "devx-queue-drops"}),
])
def test_a_late_fault_fails_its_own_checks_only(command, names):
    result, report = check(f"--nic a --fault a:call-error,errno=EIO,command={command}",
                           "--selftest", "a")
    assert result.returncode == 1 and checks_with("failed", report) == names
    assert checks_with("passed", report) >= ON_ANY_PORT


@pytest.mark.parametrize("nic, name, problem", [
    ("a,without=net-raw", "a", "this needs CAP_NET_RAW"),
    ("a,without=compression", "a,compress=1", "compress=1 is not possible, since the device"),
])
def test_an_ethernet_port_that_cannot_be_probed_is_not_tested_over_ud(nic, name, problem):
    result, report = check(f"--nic {nic}", "--selftest", name)
    assert result.returncode == 1 and problem in report["problem"] and report["checks"] == []


def test_a_failed_probe_is_shown_and_still_gives_a_report():
    result = simulate("--nic a,without=net-raw", VERBS_CHECK, "--selftest", "a")
    assert result.returncode == 1 and result.stdout.startswith("Host\n")
    assert result.stdout.count("CAP_NET_RAW; run") == result.stderr.count("CAP_NET_RAW; run") == 1
