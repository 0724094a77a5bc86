# SPDX-License-Identifier: BSD-3-Clause
"""Instructions per packet beside net_mlx5. They repeat exactly; time is never tested."""

import json
import re
from xml.etree import ElementTree

import pytest

import readme
from e2e_helpers import run, succeed
from verbs_tools.build import ROOT

pytestmark = pytest.mark.slow

BENCH = ROOT / "devtools/bench.sh"
# net_mlx5's instructions over ours, Rx and Tx together: just under doc/performance.md's figures.
LEAST_RATIO = {"plain": 2.14, "sessions": 2.06, "mixed": 2.68}
# The same for other kinds of queue, and a word of our burst mode's name.
OTHER_KINDS = {"enhanced": (1.96, "enhanced"), "mprq": (2.47, "MPRQ")}
# Cells that differ from "sessions" by a feature, and the direction that has no use for it.
UNUSED = {"scatter-unused": "both", "no-fast-free": "both", "mark-timestamp": "tx",
          "tx-inline": "rx"}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    figures = tmp_path_factory.mktemp("bench") / "figures.json"
    plot = figures.with_suffix(".svg")
    table = succeed(BENCH, "--no-time", "--json", figures, "--plot", plot, *LEAST_RATIO,
                    *OTHER_KINDS, *UNUSED)
    assert {*LEAST_RATIO} < {element.text for element in ElementTree.parse(plot).getroot()}
    return table, {cell["name"]: cell for cell in json.loads(figures.read_text())["cells"]}


@pytest.mark.parametrize("name", LEAST_RATIO)
def test_fewer_instructions_than_net_mlx5(measured, name):
    table, cells = measured
    ours, peer = (cells[name]["costs"][driver] for driver in ("net_verbs", "net_mlx5"))
    assert "Vector" in peer["rx_mode"] and "Enhanced MPW" in peer["tx_mode"], "the peer's best"
    ratio = peer["instructions"]["both"] / ours["instructions"]["both"]
    assert ratio >= LEAST_RATIO[name], table
    assert f"{ratio:.2f}" in next(line for line in table.splitlines() if line.startswith(name))


@pytest.mark.parametrize("name", OTHER_KINDS)
def test_other_kinds_of_queue_take_fewer_instructions_too(measured, name):
    table, cells = measured
    least, mode = OTHER_KINDS[name]
    ours, peer = (cells[name]["costs"][driver] for driver in ("net_verbs", "net_mlx5"))
    assert mode in ours["rx_mode"] and "Vector" in peer["rx_mode"]
    assert ("MPRQ" in peer["rx_mode"]) == (name == "mprq")
    assert peer["instructions"]["both"] / ours["instructions"]["both"] >= least, table


def test_the_enhanced_layout_spares_most_of_a_cache_line(measured):
    table, cells = measured
    basic, enhanced = (cells[name]["costs"]["net_verbs"]["cache_lines"]
                       for name in ("sessions", "enhanced"))
    assert basic - enhanced > 0.75, table


@pytest.mark.long
@pytest.mark.parametrize("name", ["enhanced-mixed", "mini-mark", "mini-headers", "mprq-1518",
                                  "lro"])
def test_both_drivers_give_the_right_packets_in_the_other_cells_of_queues(tmp_path, name):
    figures = tmp_path / "figures.json"
    succeed(BENCH, "--no-count", "--runs", "1", "--json", figures, name)
    assert len(json.loads(figures.read_text())["cells"][0]["time"]["ratios"]) == 1


def test_the_readme_s_first_screen_gives_the_measured_ratios(measured):
    table, cells = measured
    ratios = []
    for name in LEAST_RATIO:
        ours, peer = (cells[name]["costs"][driver] for driver in ("net_verbs", "net_mlx5"))
        ratios.append(peer["instructions"]["both"] / ours["instructions"]["both"])
    claimed = re.search(r"(\d+\.\d+)\s+to\s+(\d+\.\d+)\s+times\s+fewer",
                        readme.FIRST_SCREEN).groups()
    # The margin of LEAST_RATIO, and the README's rounding.
    assert [float(figure) for figure in claimed] == pytest.approx([min(ratios), max(ratios)],
                                                                  rel=0.05), table


@pytest.mark.parametrize("name, least, most", [("plain", 0, 0), ("mixed", .6, .8),
                                               ("sessions", 1, 1)])
def test_both_drivers_meet_the_mix_that_the_cell_names(measured, name, least, most):
    _table, cells = measured
    ours, peer = (cost["device"]["rx-compressed"] for cost in cells[name]["costs"].values())
    assert least <= ours <= most and least <= peer <= most


@pytest.mark.parametrize("name", LEAST_RATIO)
def test_the_device_works_no_harder_than_for_net_mlx5(measured, name):
    _table, cells = measured
    ours, peer = (cost["device"] for cost in cells[name]["costs"].values())
    for counter in "tx-doorbells", "tx-completions", "tx-descriptor-bytes":
        assert 0 < ours[counter] <= peer[counter]


@pytest.mark.parametrize("name, part", UNUSED.items())
def test_a_feature_costs_nothing_where_it_is_not_used(measured, name, part):
    table, cells = measured
    usual, changed = (cells[cell]["costs"]["net_verbs"]["instructions"][part]
                      for cell in ("sessions", name))
    assert changed == usual, table


@pytest.mark.parametrize("name", LEAST_RATIO)
def test_a_packet_touches_fewer_cache_lines_than_in_net_mlx5(measured, name):
    _table, cells = measured
    ours, peer = (cost["cache_lines"] for cost in cells[name]["costs"].values())
    # No driver can do without the frame and its mbuf.
    assert 2 < ours < 4.25 and ours < peer


def test_the_whole_loop_forwards_every_frame_and_is_reported(tmp_path):
    """The benchmark fails by itself if a frame is lost or changed. The times are not judged."""
    figures = tmp_path / "figures.json"
    succeed(BENCH, "--no-count", "--runs", "1", "--json", figures, "prefetching-8", "tx-4")
    loop, tx_alone = (cell["time"] for cell in json.loads(figures.read_text())["cells"])
    assert set(loop["ticks"]) == {"net_verbs", "net_mlx5", "floor"} and len(loop["ratios"]) == 1
    assert set(tx_alone["ticks"]) == {"net_verbs", "net_mlx5"}


def test_unknown_cell_is_refused():
    result = run(BENCH, "fastest")
    assert result.returncode != 0
    assert "no cell 'fastest'" in result.stderr and "sessions" in result.stderr
