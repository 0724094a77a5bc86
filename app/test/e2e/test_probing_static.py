# SPDX-License-Identifier: BSD-3-Clause
"""Claiming a card in a static program, whose link order decides which driver registers first."""

import re
import shlex

import pytest

from e2e_helpers import succeed
from example_runs import assert_forwards_by_address
from verbs_tools.build import DRIVER, ROOT

pytestmark = pytest.mark.slow

OUR_ARCHIVE = ["-Wl,--whole-archive", DRIVER.with_suffix(".a"), "-Wl,--no-whole-archive"]
DRIVER_CLASSES = "baseband|bus|common|compress|crypto|dma|event|gpu|mempool|net|raw|regex|vdpa"
NEEDED = ["bus_auxiliary", "bus_pci", "bus_vdev", "mempool_ring"]


def static_dpdk(drivers):
    """The flags for DPDK with only these of its drivers, which also keeps the link short."""
    flags = shlex.split(succeed("pkg-config", "--cflags", "--libs", "--static", "libdpdk",
                                "libibverbs", "libmlx5", "librdmacm", "libnl-3.0"))
    return [flag for flag in flags if not re.match(f"-l:librte_({DRIVER_CLASSES})_", flag)
            or flag in (f"-l:librte_{driver}.a" for driver in drivers)]


@pytest.mark.parametrize("net_mlx5", ["first", "last", "absent"])
def test_a_static_program_claims_its_cards(net_mlx5, tmp_path):
    dpdk = static_dpdk(NEEDED if net_mlx5 == "absent" else [*NEEDED, "common_mlx5", "net_mlx5"])
    place = dpdk.index("-Wl,--no-whole-archive") + 1 if net_mlx5 == "first" else 0
    program = tmp_path / "forward"
    succeed("cc", ROOT / "examples/forward.c", "-o", program, *dpdk[:place], *OUR_ARCHIVE,
            *dpdk[place:])
    assert "librte_" not in succeed("readelf", "--dynamic", program)
    assert ("mlx5_dev_start" in succeed("nm", program)) == (net_mlx5 != "absent")
    assert_forwards_by_address(program, tmp_path, claimed=2 if net_mlx5 == "absent" else 1)
