# SPDX-License-Identifier: BSD-3-Clause
"""The simulator is built and installed as the manual says, on a system that has no DPDK."""

import re

import pytest

from e2e_helpers import run
from private_root import private_root
from verbs_tools import build

pytestmark = [pytest.mark.slow, pytest.mark.root]

REMOVE_DPDK = """
rm -rf /usr/include/dpdk /usr/include/*/dpdk /usr/share/dpdk /usr/bin/dpdk-* /usr/local/*/*verbs-*
rm -rf /usr/lib/*/dpdk /usr/lib/*/librte_* /usr/lib/*/pkgconfig/libdpdk*
"""
PROGRAM = """
#include <verbs_sim.h>
int main(void) { return verbs_sim_fault(verbs_sim_nic("mlx5_0"), "link-down"); }
"""


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    (commands,) = re.findall(r"(?ms)^```sh\n(meson setup build-sim .*?)^```",
                             (build.ROOT / "doc/building.md").read_text())
    folder = tmp_path_factory.mktemp("build")
    commands = commands.replace("sudo ", "").replace("build-sim", str(folder))
    commands = commands.replace("setup", "setup --werror -Doptimization=0 -Ddebug=false")
    with private_root(tmp_path_factory.mktemp("root")) as root:
        root.succeed("sh", "-ec", REMOVE_DPDK)
        assert run(*root.enter(), "pkg-config", "--exists", "libdpdk").returncode == 1
        root.succeed("sh", "-ec", commands, folder=build.ROOT)
        root.hide(folder, build.ROOT)
        yield root


def test_a_stock_program_runs_on_it(system):
    assert "PORT_ACTIVE" in system.succeed("verbs-sim", "--", "ibv_devinfo")


def test_a_program_drives_it_from_c(system, tmp_path):
    (tmp_path / "main.c").write_text(PROGRAM)
    system.succeed("sh", "-ec", "cc main.c $(pkg-config --cflags --libs verbs-sim)",
                   folder=tmp_path)
    assert "PORT_DOWN" in system.succeed("verbs-sim", "--", "sh", "-c", "./a.out && ibv_devinfo",
                                         folder=tmp_path)
