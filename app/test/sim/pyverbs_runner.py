# SPDX-License-Identifier: BSD-3-Clause
"""Runs modules of rdma-core's tests and prints each case's outcome as JSON.

Usage: pyverbs_runner.py FOLDER DEVICE GID_INDEX MODULE...   (FOLDER holds the package `tests`)
"""

import importlib
import json
import random
import sys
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
    sys.path[:0] = [folder, f"{folder}/tests"]
    sys.argv[1:] = ["--dev", device, "--gid", gid_index]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromNames(f"tests.{name}" for name in modules)
    # The dma-buf cases would open the host's GPU.
    json.dump({case.id().removeprefix("tests."):
               "skipped: needs a GPU" if ".DmaBuf" in case.id() else outcome_of(case)
               for case in cases_of(suite)}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
