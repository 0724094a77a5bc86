# SPDX-License-Identifier: BSD-3-Clause
"""Puts net_mlx5 and net_verbs through the same ethdev calls, on the same simulated card, and holds
what differs against the tables of doc/moving-from-mlx5.md."""

import re
from collections import defaultdict

import pytest

import manual
from by_address import OURS, THEIRS, VARIABLE
from e2e_helpers import succeed
from verbs_tools.build import BUILD, VERBS_SIM
from verbs_tools.testpmd import eal_options, environment

pytestmark = pytest.mark.slow

SURVEY = BUILD / "app/test/e2e/ethdev_survey/ethdev-survey"
ADDRESS = "0000:7f:00.0"
PAGE = "moving-from-mlx5.md"
# The first headings of the page's tables of differences.
TABLES = ["Description", "Port", "Queues", "Filters", "RSS", "Link", "Statistics", "Packets",
          "Rules"]
# With its DevX queues, net_mlx5 22.11 arms a new CQ with the old one's sequence number after a
# restart, which breaks a rule of the device.
ARGUMENTS = {"interrupts": ",dv_flow_en=0"}


def survey(folder, topic, driver, card=""):
    """Maps each question to its answer in each phase. A set's members make a set."""
    claim = {VARIABLE: ADDRESS if driver == OURS else ""}
    output = succeed(VERBS_SIM, "--nic", f"mlx5_0,pci={ADDRESS}{card}", "--", SURVEY,
                     *eal_options(), "-a", ADDRESS + ARGUMENTS.get(topic, ""), "--", topic,
                     env=environment(folder) | claim, cwd=folder)
    lines = [line.split("\t") for line in output.splitlines()]
    assert ["driver", driver] in lines, output
    answers = defaultdict(dict)
    for kind, phase, question, answer in (line for line in lines if len(line) == 4):
        if kind == "member":
            answers[question].setdefault(phase, set()).add(answer)
        else:
            assert phase not in answers[question], f"asked twice: {question}"
            answers[question][phase] = answer
    return answers


def only_in(members, others):
    if members <= others:
        return "nothing more"
    return "also " + ", ".join(f"`{name}`" for name in sorted(members - others))


def contrast(theirs, ours):
    """The two cells of a row. For sets, they have what the other lacks."""
    if isinstance(theirs, set) or isinstance(ours, set):
        return only_in(theirs or set(), ours or set()), only_in(ours or set(), theirs or set())
    return theirs or "missing", ours or "missing"


def differences(theirs, ours):
    """Rows as on the page. One names its phases unless it holds in all that were tried."""
    for question in theirs | ours:
        phases = theirs[question] | ours[question]
        phases_by_cells = defaultdict(list)
        for phase in phases:
            answers = theirs[question].get(phase), ours[question].get(phase)
            if answers[0] != answers[1]:
                phases_by_cells[contrast(*answers)].append(phase)
        for cells, some in phases_by_cells.items():
            yield (question if len(some) == len(phases) else f"{question} ({', '.join(some)})",
                   *cells)


def xstat_names(answers):
    return {match[1] for question in answers if (match := re.match(r"xstat `(\w+)`", question))}


def keep_shared_xstats(theirs, ours):
    """Sums up the names that we lack in one answer. test_manual.py checks those that we add."""
    their_names, our_names = xstat_names(theirs), xstat_names(ours)
    for answers in theirs, ours:
        for question in list(answers):
            if xstat_names([question]) & (their_names ^ our_names):
                del answers[question]
    if their_names:
        theirs["The xstats of net_mlx5"][""] = their_names
        ours["The xstats of net_mlx5"][""] = their_names & our_names


def compare(folder, topic, card=""):
    theirs, ours = (survey(folder, topic, driver, card) for driver in [THEIRS, OURS])
    assert theirs, f"{topic} asks nothing"
    keep_shared_xstats(theirs, ours)
    return set(differences(theirs, ours))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("d")
    rows = {row for topic in succeed(SURVEY).split() for row in compare(folder, topic)}
    # Only here do the filters pass through the kernel's interface.
    on_a_function = compare(folder, "addresses", ",vf=1") - rows
    return rows | {(f"{question}, on a virtual function", *cells)
                   for question, *cells in on_a_function}


@pytest.fixture(scope="module")
def listed():
    return {tuple(row[:3]) for heading in TABLES for row in manual.table(PAGE, heading)}


def as_table(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in sorted(rows))


def test_the_page_lists_every_difference(found, listed):
    assert not found - listed, f"mend these, or add them to {PAGE}:\n{as_table(found - listed)}"


def test_every_listed_difference_exists(found, listed):
    assert not listed - found, f"take these out of {PAGE}:\n{as_table(listed - found)}"
