# SPDX-License-Identifier: BSD-3-Clause
"""The one boot that every test in this folder shares. A new job is a test that takes `guest`."""

import re

import pytest

from verbs_tools.guest import Guest


@pytest.fixture(scope="session")
def booted(tmp_path_factory):
    with Guest(tmp_path_factory.mktemp("guest")) as machine:
        yield machine


@pytest.fixture
def guest(booted):
    """The running guest. A test leaves both links up, and the kernel without a complaint."""
    yield booted
    log = booted.kernel_log.read_text(errors="replace")
    assert not re.search(r"BUG:|Oops|Kernel panic|segfault", log), log
