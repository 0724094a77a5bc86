# SPDX-License-Identifier: BSD-3-Clause
"""Fixtures of the simulator's tests."""

import signal

import pytest

from sim_runner import simulator

__all__ = ["simulator"]


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A background job ignores SIGINT, and nohup SIGHUP. The programs under test would inherit
    that, whereas a signal with a handler is back at its default after exec."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda _number, _frame: None)


@pytest.fixture
def driver():
    """The witness. app/test/e2e/test_like_net_mlx5.py runs the same cases on net_verbs."""
    return "net_mlx5"
