# SPDX-License-Identifier: BSD-3-Clause
"""The commands in the README's shell blocks, and a terminal to type them at."""

import re
import shlex

import pexpect

from e2e_helpers import TIMEOUT_S
from verbs_tools.build import ROOT
from verbs_tools.testpmd import PROMPT

TEXT = (ROOT / "README.md").read_text()
FIRST_SCREEN = "\n".join(TEXT.splitlines()[:24])


def commands_in(text):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", text)
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines()
            if shlex.split(line, comments=True)]


COMMANDS = commands_in(TEXT)

# test_install.py types these, and test_readme.py the rest.
(PACKAGE,) = [line for line in COMMANDS if line.startswith("devtools/package.sh ")]
INSTALL, *ON_A_CARD = [line for line in COMMANDS if line.startswith("sudo ")]
WITHOUT_A_CARD = [line for line in COMMANDS if line not in (PACKAGE, INSTALL, *ON_A_CARD)]


def assert_succeeds(line, *prefix):
    """Type the line as it stands, in a shell that the prefix starts."""
    program, *arguments = *map(str, prefix), "bash", "-ec", line
    with pexpect.spawn(program, arguments, encoding="utf-8", codec_errors="replace",
                       timeout=TIMEOUT_S) as session:
        # testpmd gives its prompt, and later succeeds, even if the port failed.
        if session.expect_exact([PROMPT, pexpect.EOF]) == 0:
            session.sendline("show port info 0")
            session.expect_exact(PROMPT)
            assert "Driver name: net_verbs" in session.before
            session.sendline("quit")
            session.expect(pexpect.EOF)
        assert session.wait() == 0, session.before
