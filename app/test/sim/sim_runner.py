# SPDX-License-Identifier: BSD-3-Clause
"""The fixture that runs the simulator, and stock programs on it."""

import os
import signal
import subprocess

import pexpect
import pytest

from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import PATIENCE_S, environment


class Simulator:
    """Runs verbs-sim in a folder, with a TMPDIR of its own."""

    program = VERBS_SIM

    def __init__(self, folder, temporary):
        self.folder = folder
        self.environment = dict(os.environ, TMPDIR=str(temporary), LC_ALL="C")
        self.driver_environment = environment(folder) | {"TMPDIR": str(temporary)}
        self.sessions = []

    def run(self, *arguments, **variables):
        return subprocess.run(
            [self.program, *arguments], cwd=self.folder, env=self.environment | variables,
            capture_output=True, text=True, timeout=PATIENCE_S, check=False)

    def start(self, *arguments, with_driver=False):
        """Start it with a control socket, which ctl() then uses."""
        variables = self.driver_environment if with_driver else self.environment
        session = pexpect.spawn(
            str(self.program), ["--control", "socket", *arguments], cwd=self.folder,
            env=variables | {"RUNTIME_DIRECTORY": str(self.folder)},
            timeout=PATIENCE_S, encoding="utf-8")
        session.delaybeforesend = None
        self.sessions.append(session)
        return session

    def ctl(self, *arguments):
        result = self.run("ctl", "socket", *arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def counters(self, nic):
        lines = self.ctl("counters", nic).splitlines()
        return {name: int(value) for name, value in map(str.split, lines)}


@pytest.fixture
def simulator(tmp_path, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    runner = Simulator(tmp_path, temporary)
    yield runner
    for session in runner.sessions:
        if session.isalive():
            session.kill(signal.SIGTERM)
            session.expect(pexpect.EOF)
        session.close()
    assert not list(temporary.iterdir())
    assert not (tmp_path / "socket").exists()
