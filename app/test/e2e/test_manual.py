# SPDX-License-Identifier: BSD-3-Clause
"""The manual's links lead somewhere, and its tables agree with the running driver."""

import re

import pytest

import manual
from e2e_helpers import HAS_AVX2, pmd_info
from verbs_tools.build import DRIVER, ROOT, VERBS_SIM
from verbs_tools.testpmd import PROMPT, Prompt, Setup, Testpmd, eal_options

README = ROOT / "README.md"
PAGES = [README, ROOT / "examples/README.md", *sorted(ROOT.glob("doc/*.md"))]
# ethdev makes these out of the basic statistics, for any driver.
ETHDEV_XSTATS = (r"[rt]x_(good_\w+|errors|q\d+_(packets|bytes|errors))"
                 r"|rx_(missed|mbuf_allocation)_errors")


def links(page):
    """The file and the anchor of each link within the tree."""
    for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", page.read_text())}


def test_every_link_leads_somewhere():
    assert [(page.name, target.name, anchor) for page in PAGES for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {target for target, _anchor in links(README)} == {README}


def test_maintainers_names_only_files_that_exist():
    patterns = re.findall(r"(?m)^F: (.*)", (ROOT / "MAINTAINERS").read_text())
    assert [pattern for pattern in patterns if not any(ROOT.glob(pattern))] == []


def test_the_design_names_only_files_that_exist():
    """A name is a path from the top of the tree, or the end of a path within the driver."""
    names = re.findall(r"`([\w/-]+\.[ch])`", (ROOT / "doc/design.md").read_text())
    driver = ROOT / "drivers/net/verbs"
    assert names
    assert [name for name in names
            if not (ROOT / name).exists() and not any(driver.rglob(name))] == []


@pytest.fixture(scope="module")
def testpmd(tmp_path_factory):
    """A port on mlx5_0, and a card that has every feature left free for a test to attach."""
    setup = Setup(nics=["mlx5_0", "mlx5_1,model=cx7,real-time=1,pci=0000:7f:00.1"],
                  ports=["dev=mlx5_0,queue_drops=1"], strict_exit=False)
    with Testpmd(setup, tmp_path_factory.mktemp("e")) as session:
        yield session
        session.quit()


def arguments_in(words):
    """Takes words of the form KEY=VALUES. Gives each key's choices, if it has a few."""
    pairs = [word.split("=") for word in words]
    return {key: values.split("|") if "|" in values else None for key, values in pairs}


def documented_arguments():
    return arguments_in(manual.names("arguments.md", "Argument"))


def test_the_arguments_are_those_that_the_driver_offers_for_a_wrong_one(testpmd):
    answer = testpmd.command("port attach net_verbs1,dev=mlx5_1,nonsense=1")
    offered = re.search(r"'nonsense'.*?((?:\w+, )+\w+)$", answer, re.M)
    assert offered, answer
    assert set(offered[1].split(", ")) == documented_arguments().keys()


def test_the_arguments_and_their_choices_are_those_that_pmdinfo_lists():
    assert arguments_in(pmd_info(DRIVER)["params"].split()) == documented_arguments()


def test_each_choice_of_an_argument_makes_a_port(testpmd):
    choices = [f"{key}={value}" for key, values in documented_arguments().items()
               for value in values or []]
    assert choices
    if not HAS_AVX2:
        choices.remove("vector=1")
    for choice in choices:
        assert "is attached" in testpmd.command(f"port attach net_verbs1,dev=mlx5_1,{choice}")
        testpmd.command("port detach 1")


def documented_xstats():
    """For each xstat in the manual, the names of which a port must have at least one.

    "*" stands for both rx and tx, and "qN" for each queue. "NAME" stands for each name in the row's
    second column, and some of those exist in one direction only.
    """
    for first, second in manual.table("statistics.md", "Name"):
        for pattern in manual.code_spans(first):
            pattern = pattern.replace("qN", "q0")
            both = {pattern.replace("*", "rx"), pattern.replace("*", "tx")}
            if "NAME" not in pattern:
                yield from ({name} for name in both)
                continue
            for word in filter(str.isidentifier, manual.code_spans(second)):
                yield {name.replace("NAME", word) for name in both}


def test_the_xstats_are_those_that_a_port_has(testpmd):
    ours = {name for name in testpmd.xstats(0) if not re.fullmatch(ETHDEV_XSTATS, name)}
    documented = list(documented_xstats())
    assert ours - set().union(*documented) == set(), "the manual lacks these"
    assert [names for names in documented if not names & ours] == [], "the port lacks these"


def test_the_manual_has_each_of_the_cards_counters(start_testpmd):
    testpmd = start_testpmd(nics=["mlx5_0,pci=0000:7f:00.0"], ports=["dev=mlx5_0"])
    names = {name for name in testpmd.xstats(0) if not re.fullmatch(ETHDEV_XSTATS, name)}
    testpmd.quit()
    of_the_card = names - set().union(*documented_xstats())
    documented = "|".join(name.replace("*", "[rt]x").replace("N", "[0-7]")
                          for name in manual.names("statistics.md", "Counter"))
    assert "rx_phy_packets" in of_the_card
    assert [name for name in of_the_card if not re.fullmatch(documented, name)] == []


def shown_sessions(page):
    """The words of each testpmd command on a page, and the lines that are then typed."""
    text = (ROOT / "doc" / page).read_text().replace("\\\n", "")
    return [(command.split(), re.findall(f"{PROMPT}(.*)", typed))
            for command, typed in re.findall(r"(?m)^dpdk-testpmd (.*)\n([^`]*)", text)]


class ShownSession(Prompt):
    prompt = PROMPT


@pytest.mark.parametrize("page", ["queues.md", "time.md"])
def test_testpmd_takes_the_commands_that_a_page_shows(tmp_path, page):
    assert shown_sessions(page)
    for words, lines in shown_sessions(page):
        command = [str(VERBS_SIM), "--strict-exit", "--nic=mlx5_0,pci=0000:7f:00.0,model=cx7", "--",
                   "dpdk-testpmd", *eal_options(), *words, "--total-num-mbufs=8192",
                   "--no-mlockall", "--disable-link-check"]
        with ShownSession(command, tmp_path, PROMPT) as session:
            for line in lines:
                session.command(line)
            assert not re.search("(?i)invalid|fail|error|cannot|bad arg|not found",
                                 session.transcript), session.transcript
            session.type("quit")
            session.finish()


def test_the_log_topics_are_those_that_the_driver_registers(testpmd):
    registered = re.findall(r"pmd\.net\.verbs\.(\w+),", testpmd.command("dump_log_types"))
    assert sorted(registered) == sorted(manual.names("statistics.md", "Topic"))
