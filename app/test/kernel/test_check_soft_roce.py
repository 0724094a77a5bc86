# SPDX-License-Identifier: BSD-3-Clause
"""verbs-check on a real kernel."""

import json

import pytest

from verbs_tools.build import VERBS_CHECK

pytestmark = pytest.mark.kernel


def report_of(guest, *arguments):
    guest.shell.begin("sh", "-c", '"$0" --json "$@" >report.json', VERBS_CHECK, *arguments)
    status, output = guest.shell.finish()
    text = (guest.folder / "report.json").read_text()
    assert status == 0, output + text
    return json.loads(text)


def test_soft_roce_is_listed_with_its_one_combination(guest):
    (port,) = report_of(guest, "v1")["ports"]
    assert (port["device"], port["interface"], port["mtu"]) == ("rxe1", "v1", 9000)
    assert [entry["usable"] for entry in port["combinations"]] == [False, False, False, True]
    assert port["eal_options"] == "--vdev net_verbs0,dev=rxe1,link=ud"


def test_the_self_test_runs_what_applies_and_says_why_not_the_rest(guest):
    report = report_of(guest, "--selftest", "rxe0", "rxe1")
    assert report["host"]["simulator"] is None
    assert (report["device"]["rings"], report["device"]["link"]) == ("verbs", "ud")
    passed = {entry["name"] for entry in report["checks"] if entry["result"] == "passed"}
    assert passed == {"forwarding", "forwarding-out", "ud-unicast", "tx-chains", "rx-interrupt",
                      "own-address", "added-address", "rx-stop", "tx-stop", "port-restart",
                      "oversize-frame", "tx-bad-key", "rx-bad-key", "cost"}
    assert all(entry["result"] == "not applicable" and entry["detail"]
               for entry in report["checks"] if entry["name"] not in passed)
    # They are about a ConnectX.
    assert {entry["verdict"] for entry in report["assumptions"]} == {"not observed",
                                                                     "cannot observe"}
