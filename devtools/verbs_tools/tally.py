# SPDX-License-Identifier: BSD-3-Clause
"""Count the cases in a test runner's report. Whatever did not plainly pass has failed."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

# cmocka's own format, and TAP. The program under test may have left a line unfinished.
CASE_STARTED = re.compile(r"\[ RUN      \] |^(?:not )?ok \d", re.MULTILINE)
CASE_PASSED = re.compile(r"\[       OK \] |^ok \d(?!.*# SKIP)", re.MULTILINE)


def count_program(result: str, output: str) -> tuple[int, int]:
    """Count the cmocka cases of one meson test; a program without any is one case."""
    passed = len(CASE_PASSED.findall(output))
    failed = max(len(CASE_STARTED.findall(output)) - passed, 0)
    if result != "OK":
        return passed, max(failed, 1)
    return (passed, failed) if passed or failed else (1, 0)


def count_meson(report: Path) -> tuple[int, int]:
    tests = [json.loads(line) for line in report.read_text().splitlines()]
    counts = [count_program(test["result"], test.get("stdout") or "") for test in tests]
    return sum(passed for passed, _ in counts), sum(failed for _, failed in counts)


def count_junit(report: Path) -> tuple[int, int]:
    cases = list(ElementTree.parse(report).iter("testcase"))
    failed = sum(any(child.tag in ("failure", "error", "skipped") for child in case)
                 for case in cases)
    return len(cases) - failed, failed


def tally(report_format: str, report: Path, runner_status: int) -> tuple[int, int]:
    try:
        passed, failed = {"meson": count_meson, "junit": count_junit}[report_format](report)
    except (OSError, ValueError, ElementTree.ParseError):
        return 0, 1
    if runner_status != 0 or passed == 0:
        failed = max(failed, 1)
    return passed, failed


def main(arguments: list[str]) -> None:
    report_format, report, runner_status = arguments
    print(*tally(report_format, Path(report), int(runner_status)))
