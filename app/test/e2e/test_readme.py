# SPDX-License-Identifier: BSD-3-Clause
"""The README's first screen, and those of its commands that install nothing."""

import shlex
import shutil

import pytest

import readme
from e2e_helpers import run, succeed
from verbs_tools.build import ROOT

TEST_SCRIPT = "devtools/test.sh"


def test_the_first_screen_has_the_demo_and_the_tests():
    programs = {shlex.split(line)[0] for line in readme.commands_in(readme.FIRST_SCREEN)}
    assert programs >= {"devtools/demo.sh", TEST_SCRIPT}


def test_ci_runs_the_default_suites_and_ends_with_their_status(tmp_path):
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    stand_in = tmp_path / TEST_SCRIPT
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$# suites are named"\nexit 7\n')
    stand_in.chmod(0o755)
    result = run(tmp_path / ".ci/run", cwd="/")
    assert (result.stdout, result.returncode) == ("0 suites are named\n", 7)


def test_the_suites_that_the_readme_names_exist():
    usage = succeed(ROOT / TEST_SCRIPT, "--help")
    for line in readme.COMMANDS:
        program, *suites = shlex.split(line, comments=True)
        assert program != TEST_SCRIPT or all(f"\n  {suite} " in usage for suite in suites)


@pytest.mark.parametrize("line", [line for line in readme.WITHOUT_A_CARD
                                  if not line.startswith(TEST_SCRIPT)])
def test_command_succeeds(line):
    readme.assert_succeeds(line, "env", f"--chdir={ROOT}")
