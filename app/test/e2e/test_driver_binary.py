# SPDX-License-Identifier: BSD-3-Clause
"""What the driver's shared library says about itself."""

import json
import re
import shutil
import sys

from e2e_helpers import succeed
from verbs_tools.build import DRIVER


def test_pmdinfo_lists_the_driver_and_its_arguments():
    drivers = json.loads(succeed(sys.executable, shutil.which("dpdk-pmdinfo.py"), DRIVER))
    (ours,) = [driver for driver in drivers if driver["name"] == "net_verbs"]
    arguments = set(re.findall(r"(\w+)=", ours["params"]))
    assert arguments >= {"dev", "port", "rings", "link", "vector", "compress", "empw", "tx_inline"}
    assert "ib_uverbs" in ours["kmod"]


def test_driver_knows_nothing_of_the_simulator(tmp_path):
    # Debug information holds the path of the checkout, which may be called anything.
    succeed("objcopy", "--strip-debug", DRIVER, tmp_path / "driver.so")
    content = (tmp_path / "driver.so").read_bytes()
    assert b"net_verbs" in content
    assert re.findall(rb"(?i)verbs[-_]sim|simulat", content) == []
