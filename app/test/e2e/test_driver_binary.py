# SPDX-License-Identifier: BSD-3-Clause
"""What the driver's shared library says about itself."""

import re

from e2e_helpers import pmd_info, succeed
from verbs_tools.build import DRIVER

# Users' command lines hold these, so none may go. test_manual.py checks the whole list.
RELEASED_ARGUMENTS = {"dev", "port", "rings", "link", "vector", "compress", "empw", "tx_inline"}


def test_pmdinfo_lists_the_driver_and_its_arguments():
    ours = pmd_info(DRIVER)
    assert set(re.findall(r"(\w+)=", ours["params"])) >= RELEASED_ARGUMENTS
    assert "ib_uverbs" in ours["kmod"]


def test_driver_knows_nothing_of_the_simulator(tmp_path):
    """To use the simulator or to tell that it is there, the binary would have to hold its name."""
    # Debug information holds the path of the checkout, which may be called anything.
    succeed("objcopy", "--strip-debug", DRIVER, tmp_path / "driver.so")
    content = (tmp_path / "driver.so").read_bytes()
    assert b"net_verbs" in content
    assert re.findall(rb"(?i)verbs[-_]sim|simulat", content) == []


def test_no_burst_is_compiled_as_cold_code():
    """gcc optimises such code for size, and the counts of instructions hardly show it."""
    symbols = [line.split() for line in succeed("nm", "-S", "--defined-only", DRIVER).splitlines()]
    sizes = {symbol[3]: int(symbol[1], 16) for symbol in symbols if len(symbol) == 4}
    bursts = [name for name in sizes if "x_burst" in name and "." not in name]
    assert len(bursts) > 5
    for name in bursts:
        assert sizes.get(f"{name}.cold", 0) < 600, name
