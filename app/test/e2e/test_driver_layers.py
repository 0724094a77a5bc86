# SPDX-License-Identifier: BSD-3-Clause
"""The driver's folders depend on one another in one direction."""

from layers import upward_includes, upward_symbols
from verbs_tools.build import BUILD, ROOT

DRIVER = ROOT / "drivers/net/verbs"
LAYERS = ["bus", "ethdev", "flow", "ud", "datapath", "obj", "queue", "device"]


def test_no_folder_includes_a_higher_one():
    assert upward_includes(DRIVER, LAYERS) == []


def test_no_folder_calls_a_higher_one():
    assert upward_symbols(DRIVER, LAYERS, BUILD) == []


def test_steering_and_ud_know_nothing_of_each_other():
    swapped = ["bus", "ethdev", "ud", "flow", "datapath", "obj", "queue", "device"]
    assert upward_includes(DRIVER, swapped) == []
