# SPDX-License-Identifier: BSD-3-Clause
"""Runs modules of rdma-core's tests and prints each case's outcome as JSON.

Usage: pyverbs_runner.py FOLDER DEVICE GID_INDEX MODULE...   (FOLDER holds the package `tests`)
"""

import gc
import importlib
import json
import random
import sys
import tempfile
import unittest


def cases_of(suite):
    for item in suite:
        yield from cases_of(item) if isinstance(item, unittest.TestSuite) else [item]


def outcome_of(case):
    result = unittest.TestResult()
    random.seed(case.id())
    case.run(result)
    for _, trace in result.errors + result.failures:
        return "failed: " + trace
    for _, reason in result.skipped:
        return "skipped: " + reason
    return "passed"


def main(folder, device, gid_index, *modules):
    # A case that skips leaves its objects in a cycle. The collector would close the device before
    # its queues, and pyverbs then uses freed memory.
    gc.disable()
    sys.path[:0] = [folder, f"{folder}/tests"]
    sys.argv[1:] = ["--dev", device, "--gid", gid_index]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromNames(f"tests.{name}" for name in modules)
    # The dma-buf cases would open the host's GPU.
    json.dump({case.id().removeprefix("tests."):
               "skipped: needs a GPU" if ".DmaBuf" in case.id() else outcome_of(case)
               for case in cases_of(suite)}, sys.stdout)
    gc.freeze()  # for the collection at exit


if __name__ == "__main__":
    # Without the collector, the cases' temporary files would stay.
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        main(*sys.argv[1:])
