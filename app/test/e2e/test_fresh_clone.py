# SPDX-License-Identifier: BSD-3-Clause
"""The demo builds and runs wherever the clone lies, and whoever runs it."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from e2e_helpers import run, succeed
from verbs_tools import build

pytestmark = pytest.mark.slow

NOBODY = 65534
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
OPTIONS = {"cwd": "/", "env": {"NET_VERBS_BUILD": "", "HOME": "/nonexistent"}, **AS_USER}


@pytest.fixture(scope="module")
def clone():
    """A built copy of the project, with a space in its path, in a world-writable folder."""
    # Not pytest's folder, which other users cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "my clone"
        shutil.copytree(build.ROOT, clone, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
        # The headers that are already here spare the test a download.
        source = build.dpdk_source()
        if source:
            shutil.copytree(source, clone / "dpdk", ignore=lambda parent, names: [
                name for name in names
                if Path(parent, name).is_file() and not name.endswith((".h", "VERSION"))])
        succeed("chmod", "-R", "a+rwX", folder)
        succeed(clone / "devtools/setup.sh", "--minimal", "-Doptimization=1", "-Ddebug=false",
                f"-Ddpdk_source={clone / 'dpdk' if source else ''}", **OPTIONS)
        yield clone


def test_two_demos_at_once_without_root(clone):
    with ThreadPoolExecutor() as pool:
        for output in pool.map(lambda _: succeed(clone / "devtools/demo.sh", **OPTIONS), range(2)):
            assert "Frames out: 10000" in output


def test_demo_on_one_core(clone):
    cpu = str(max(os.sched_getaffinity(0)))
    assert "Frames out: 10000" in succeed("taskset", "-c", cpu, clone / "devtools/demo.sh",
                                          **OPTIONS)


def test_output_that_the_user_may_not_write_is_refused(clone):
    result = run(clone / "devtools/demo.sh", "/dev/null", "/usr/out.pcap", **OPTIONS)
    assert result.returncode != 0 and "permission denied" in result.stderr


def test_failed_build_counts_as_a_failed_test(clone):
    script = clone / "meson.build"
    text = script.read_text()
    script.write_text(text + "error('broken on purpose')\n")
    try:
        result = run(clone / "devtools/test.sh", "unit", **OPTIONS)
    finally:
        script.write_text(text)
    assert result.returncode != 0 and "broken on purpose" in result.stderr
    assert result.stdout.splitlines()[-1] == "0 passed, 1 failed"
