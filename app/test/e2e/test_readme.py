# SPDX-License-Identifier: BSD-3-Clause
"""The README's first screen, and those of its commands that install nothing."""

import shlex

import pytest

import readme
from e2e_helpers import succeed
from verbs_tools.build import ROOT

TEST_SCRIPT = "devtools/test.sh"
SCREEN_LINES = 24


@pytest.mark.parametrize("words", ["\ndevtools/demo.sh ", f"\n{TEST_SCRIPT} ", "times fewer",
                                   "not yet on a physical card"])
def test_the_first_screen_has(words):
    assert words in "\n".join((ROOT / "README.md").read_text().splitlines()[:SCREEN_LINES])


def test_the_test_command_is_the_one_that_runs_this_test():
    assert f'/{TEST_SCRIPT}"\n' in (ROOT / ".ci/run").read_text()
    usage = succeed(ROOT / TEST_SCRIPT, "--help")
    for line in readme.COMMANDS:
        program, *suites = shlex.split(line, comments=True)
        assert program != TEST_SCRIPT or all(f"\n  {suite} " in usage for suite in suites)


@pytest.mark.parametrize("line", [line for line in readme.WITHOUT_A_CARD
                                  if not line.startswith(TEST_SCRIPT)])
def test_command_succeeds(line):
    readme.assert_succeeds(line, "env", f"--chdir={ROOT}")
