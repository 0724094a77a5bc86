# SPDX-License-Identifier: BSD-3-Clause
"""Runs verbs-check on the simulator, and reads its reports."""

import json

from e2e_helpers import run
from verbs_tools.build import VERBS_CHECK, VERBS_SIM

PCI = "0000:7f:00.0"


def simulate(simulator, *command, **options):
    """Run a command under verbs-sim, whose options are one string."""
    return run(VERBS_SIM, *simulator.split(), "--", *command, **options)


def check(simulator, *arguments):
    """The result of a run, and its JSON report."""
    result = simulate(simulator, VERBS_CHECK, "--json", *arguments)
    assert result.stdout, result.stderr
    return result, json.loads(result.stdout)


def checks_with(result, report):
    return {entry["name"] for entry in report["checks"] if entry["result"] == result}


def assumptions_with(verdict, report):
    return [entry["assumption"] for entry in report["assumptions"] if entry["verdict"] == verdict]
