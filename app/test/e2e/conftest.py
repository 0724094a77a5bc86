# SPDX-License-Identifier: BSD-3-Clause
"""Fixtures of the end-to-end tests."""

import contextlib

import pytest

from lab import SMALL_PAGES, open_lab
from verbs_tools import hugepages
from verbs_tools.testpmd import Setup, Testpmd


@pytest.fixture
def start_testpmd(tmp_path):
    """Start sessions at testpmd's prompt, in tmp_path. Takes the fields of Setup.

    End one with quit(), which fails if a device rule was broken; any other is killed.
    """
    with contextlib.ExitStack() as sessions:
        yield lambda **fields: sessions.enter_context(Testpmd(Setup(**fields), tmp_path))


@pytest.fixture
def folder(tmp_path_factory):
    """Like tmp_path, but short, since DPDK and Open vSwitch put sockets below it."""
    return tmp_path_factory.mktemp("e")


@pytest.fixture
def start_lab(folder):
    """Start testpmd between two wires. Takes what open_lab() does, after the folder."""
    with contextlib.ExitStack() as labs:
        yield lambda *options, **fields: labs.enter_context(open_lab(folder, *options, **fields))


@pytest.fixture(name="huge")
def reserved_hugepages(folder):
    """A command prefix that shows the pages to one run, and the EAL options to use them."""
    with hugepages.reserved(96, folder / "huge") as prefix:
        yield prefix, ["--no-pci", f"--huge-dir={folder}/huge"]


@pytest.fixture(name="start_primary")
def primary_starter(huge, start_lab):
    prefix, eal = huge
    return lambda *options, iova="va", **more: start_lab(
        *options, prefix=prefix, without=SMALL_PAGES, eal=[*eal, f"--iova-mode={iova}"], **more)
