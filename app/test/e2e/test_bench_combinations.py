# SPDX-License-Identifier: BSD-3-Clause
"""Instructions per packet of each combination of rings and link."""

import pytest

from verbs_tools.bench_combinations import measure, over_bare_loop

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def costs():
    return measure()


@pytest.mark.parametrize("link", ["eth", "ud"])
def test_verbs_rings_cost_little_more_than_a_bare_loop(costs, link):
    assert 1 < over_bare_loop(costs, f"verbs {link}") <= 1.3, costs


@pytest.mark.parametrize("link", ["eth", "ud"])
def test_direct_rings_cost_at_most_half_of_verbs_rings(costs, link):
    assert costs[f"direct {link}"]["both"] <= costs[f"verbs {link}"]["both"] / 2, costs
