# SPDX-License-Identifier: BSD-3-Clause
"""Fixtures of the end-to-end tests."""

import contextlib

import pytest

from verbs_tools.testpmd import Setup, Testpmd


@pytest.fixture
def start_testpmd(tmp_path):
    """Start sessions at testpmd's prompt, in tmp_path. Takes the fields of Setup.

    End one with quit(), which fails if a device rule was broken; any other is killed.
    """
    with contextlib.ExitStack() as sessions:
        yield lambda **fields: sessions.enter_context(Testpmd(Setup(**fields), tmp_path))
