# SPDX-License-Identifier: BSD-3-Clause
"""Reads the manual's tables, so that tests can hold them against the running programs."""

import re

from verbs_tools.build import ROOT


def cells(line: str) -> list[str]:
    """The cells of a table's row. A bar within a cell has a backslash before it."""
    parts = re.split(r"(?<!\\)\|", line.strip())[1:-1]
    return [part.strip().replace("\\|", "|") for part in parts]


def table(page: str, first_heading: str) -> list[list[str]]:
    """The rows of the one table in doc/PAGE whose first column has this heading."""
    text = (ROOT / "doc" / page).read_text()
    tables = [[cells(line) for line in block.splitlines()]
              for block in re.findall(r"(?m)(?:^\|.*\n)+", text)]
    (rows,) = [rows for headings, _rule, *rows in tables if headings[0] == first_heading]
    return rows


def code_spans(text: str) -> list[str]:
    """What stands between backticks."""
    return re.findall(r"`([^`]+)`", text)


def names(page: str, first_heading: str) -> list[str]:
    """The code spans in the first column of a table."""
    return [name for row in table(page, first_heading) for name in code_spans(row[0])]
