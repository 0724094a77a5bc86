# SPDX-License-Identifier: BSD-3-Clause
"""Every command in the README's shell blocks, typed as it stands."""

import os
import re
import shlex
import shutil

import pexpect
import pytest

from e2e_helpers import TIMEOUT_S, succeed
from private_root import private_root
from verbs_tools.build import BUILD, ROOT, VERBS_SIM
from verbs_tools.testpmd import PROMPT

BLOCKS = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "README.md").read_text())
COMMANDS = [line for block in BLOCKS for line in block.replace("\\\n", "").splitlines()
            if shlex.split(line, comments=True)]
TEST_SCRIPT = "devtools/test.sh"
CLONE = "/usr/src/net_verbs"

# What is typed after sudo is meant for a machine with a card and hugepages. These stand in.
STAND_INS = {
    "sudo": f'PATH="${{0%/*}}/card:$PATH" exec {shlex.quote(str(VERBS_SIM))} '
            '--nic mlx5_0,pci=0000:7f:00.0 -- "$@"',
    "card/dpdk-testpmd": f'exec {shutil.which("dpdk-testpmd")} --no-huge --no-shconf -m 1024 "$@"',
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """A command prefix for a shell in a built clone. What it installs is gone afterwards."""
    programs = tmp_path_factory.mktemp("bin")
    (programs / "card").mkdir()
    for name, line in STAND_INS.items():
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o755)
    with private_root(tmp_path_factory.mktemp("root")) as root:
        root.succeed("mkdir", "-p", f"{CLONE}/build")
        root.succeed("mount", "--bind", BUILD, f"{CLONE}/build")
        root.succeed("ln", "-s", ROOT / "devtools", ROOT / "examples", CLONE)
        yield [*root.enter(CLONE), f"PATH={programs}:{os.environ['PATH']}", "bash", "-ec"]


def test_the_main_commands_are_shown():
    assert {"devtools/demo.sh", TEST_SCRIPT} <= {line.split()[0] for line in COMMANDS}


def test_the_test_command_is_the_one_that_runs_this_test():
    assert f'/{TEST_SCRIPT}"\n' in (ROOT / ".ci/run").read_text()
    usage = succeed(ROOT / TEST_SCRIPT, "--help")
    for line in COMMANDS:
        program, *suites = shlex.split(line, comments=True)
        assert program != TEST_SCRIPT or all(f"\n  {suite} " in usage for suite in suites)


@pytest.mark.root
@pytest.mark.parametrize("line", [line for line in COMMANDS if not line.startswith(TEST_SCRIPT)])
def test_command_succeeds(shell, line):
    with pexpect.spawn(shell[0], [*shell[1:], line], encoding="utf-8", codec_errors="replace",
                       timeout=TIMEOUT_S) as session:
        # testpmd gives its prompt, and later succeeds, even if the port failed.
        if session.expect_exact([PROMPT, pexpect.EOF]) == 0:
            session.sendline("show port info 0")
            session.expect_exact(PROMPT)
            assert "Driver name: net_verbs" in session.before
            session.sendline("quit")
            session.expect(pexpect.EOF)
        assert session.wait() == 0, session.before
