# SPDX-License-Identifier: BSD-3-Clause
"""The count at the end of devtools/test.sh lets no failure through."""

import json

import pytest

from verbs_tools.tally import tally


def cmocka(*outcomes):
    return "".join("[ RUN      ] case\n" + (f"[{outcome}] case\n" if outcome else "")
                   for outcome in outcomes)


OK, FAILED, SKIPPED, CRASHED = "       OK ", "  FAILED  ", "  SKIPPED ", None


@pytest.mark.parametrize("result, output, counts", [
    ("OK", cmocka(OK, OK), (2, 0)),
    ("OK", "no cmocka here", (1, 0)),
    ("OK", cmocka(OK, SKIPPED), (1, 1)),
    ("OK", "1..3\nok 1 - a\nok 2 # SKIP b\nnot ok 3 - c\n", (1, 2)),
    ("FAIL", cmocka(OK, FAILED, FAILED) + "[  FAILED  ] 2 test(s)\n", (1, 2)),
    ("FAIL", cmocka(OK, CRASHED), (1, 1)),
    ("FAIL", cmocka(OK, OK), (2, 1)),  # a leak report at exit
    ("TIMEOUT", "", (0, 1)),
    ("SKIP", "", (0, 1)),
])
def test_meson_report(tmp_path, result, output, counts):
    report = tmp_path / "report"
    report.write_text(json.dumps({"result": result, "stdout": output}) + "\n")
    assert tally("meson", report, 0) == counts


@pytest.mark.parametrize("cases, status, counts", [
    (["", ""], 0, (2, 0)),
    (["", "<skipped/>"], 0, (1, 1)),
    (["<failure/>", "<error/>", ""], 1, (1, 2)),
    ([""], 2, (1, 1)),  # interrupted
    ([], 0, (0, 1)),
])
def test_junit_report(tmp_path, cases, status, counts):
    report = tmp_path / "report"
    body = "".join(f"<testcase>{case}</testcase>" for case in cases)
    report.write_text(f"<testsuites><testsuite>{body}</testsuite></testsuites>")
    assert tally("junit", report, status) == counts


@pytest.mark.parametrize("report_format", ["meson", "junit"])
def test_runner_that_left_no_report_has_failed(tmp_path, report_format):
    assert tally(report_format, tmp_path / "absent", 0) == (0, 1)
