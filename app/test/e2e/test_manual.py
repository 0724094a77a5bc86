# SPDX-License-Identifier: BSD-3-Clause
"""The manual's links lead somewhere, and what it says of the tree is true."""

import re

from verbs_tools.build import ROOT

DRIVER = ROOT / "drivers/net/verbs"
README = ROOT / "README.md"
PAGES = [README, ROOT / "examples/README.md", *sorted(ROOT.glob("doc/*.md"))]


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
    names = re.findall(r"`([\w/]+\.[ch])`", (ROOT / "doc/design.md").read_text())
    assert names and [name for name in names if not any(DRIVER.rglob(name))] == []


def test_the_driver_has_under_12000_lines():
    lines = sum(len(source.read_text().splitlines()) for source in DRIVER.rglob("*.[ch]"))
    assert 0 < lines < 12_000
