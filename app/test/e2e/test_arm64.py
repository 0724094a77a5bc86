# SPDX-License-Identifier: BSD-3-Clause
"""The driver and the simulator, cross-built for arm64 and run under QEMU.

QEMU does not reorder memory accesses as Arm does, so a barrier that is too weak would pass the
data-path tests. The barriers are therefore counted, and the doorbell's are read from the code.
"""

import json
import re

import pytest

from e2e_helpers import run, succeed
from verbs_tools import arm, bench_arm
from verbs_tools.bench_arm import NEON, PLAIN_C
from verbs_tools.testpmd import eal_options

pytestmark = pytest.mark.slow

# By their names in meson. test-vector holds NEON and plain C to the same results.
DATA_PATH_TESTS = ["driver-vector", "driver-probe", "driver-rx", "driver-rx_any_frame",
                   "driver-tx", "driver-tx_any_packet", "driver-tx_tunnels",
                   "driver-compression", "driver-error_sessions", "driver-errors",
                   "driver-memory", "driver-many_regions", "driver-stop", "driver-mprq"]


@pytest.fixture(scope="module")
def commands():
    """The simulator's options and the program's command, for each C test of the cross build."""
    arm.make()
    tests = json.loads((arm.BUILD / "meson-info/intro-tests.json").read_text())
    found = {test["name"]: (words[1:words.index("--")], words[words.index("--") + 1:])
             for test in tests if "--" in (words := test["cmd"])}
    arm.make(*(arm.BUILD / found[name][1][0] for name in DATA_PATH_TESTS))
    return found


@pytest.mark.parametrize("name", DATA_PATH_TESTS)
def test_the_data_path_works(commands, name, tmp_path):
    result = run(*arm.simulated(*commands[name]), cwd=arm.BUILD,
                 env={"RUNTIME_DIRECTORY": str(tmp_path)})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"\[  PASSED  \] [1-9]", result.stderr)


def test_a_narrow_simd_width_rules_neon_out(tmp_path):
    arm.make(bench_arm.PROGRAM)
    command = [bench_arm.PROGRAM, *eal_options(), "--no-pci", "--force-max-simd-bitwidth=64",
               "--", tmp_path / "runs", "plain"]
    result = run(*arm.simulated([], command), env={"RUNTIME_DIRECTORY": str(tmp_path)})
    assert result.returncode != 0
    assert "vector=1 is not possible, since --force-max-simd-bitwidth is under 128" in result.stderr


@pytest.fixture(scope="module")
def costs():
    return bench_arm.count(["plain", "sessions", "empty-poll"], cqe_size=64)


@pytest.mark.parametrize("cell", ["plain", "sessions"])
def test_neon_takes_fewer_instructions_than_plain_c(costs, cell):
    neon, plain = costs[cell][NEON], costs[cell][PLAIN_C]
    assert "NEON" in neon.rx_mode and "NEON" in neon.tx_mode
    assert "NEON" not in plain.rx_mode + plain.tx_mode
    assert 0 < neon.instructions["rx"] < plain.instructions["rx"] / 2
    assert 0 < neon.instructions["tx"] < plain.instructions["tx"] * 0.8


def test_each_cqe_is_read_behind_a_barrier_and_four_share_one(costs):
    """Beside those, a burst of 32 has one for its first look, and two for the doorbell records."""
    assert 1 <= costs["plain"][PLAIN_C].barriers["rx"] <= 1 + 3 / 32
    assert 1 / 4 <= costs["plain"][NEON].barriers["rx"] <= 1 / 4 + 3 / 32


def test_an_empty_poll_has_no_barrier(costs):
    for cost in costs["empty-poll"].values():
        assert cost.instructions["rx"] > 0 and cost.barriers["rx"] == 0


def test_a_doorbell_is_fenced_on_both_sides_and_then_pushed_out():
    arm.make(bench_arm.PROGRAM)
    code = succeed("aarch64-linux-gnu-objdump", "--disassemble=verbs_mlx5_tx_burst_empw_neon",
                   "--no-show-raw-insn", bench_arm.PROGRAM)
    steps = " ".join(re.findall(r"\t(dmb\t\w+|stlr\b|str\b|dgh|hint\t#0x6)", code))
    assert re.search(r"dmb\toshst stlr dmb\toshst str dmb\toshst (dgh|hint)", steps), code
