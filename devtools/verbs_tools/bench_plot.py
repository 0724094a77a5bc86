# SPDX-License-Identifier: BSD-3-Clause
"""Draws the benchmark's instruction counts as an SVG bar chart."""

from typing import Mapping
from xml.etree import ElementTree

COLOURS = ("#1b6ca8", "#b8b8b8")
LABELS, BARS, BAR, TOP = 130, 480, 13, 56


def chart(title: str, rows: Mapping[str, Mapping[str, float]]) -> str:
    """One group of bars for each row, with one bar for each driver."""
    group = 2 * BAR + 8
    width, height = LABELS + BARS + 60, TOP + group * len(rows)
    svg = ElementTree.Element("svg", {
        "xmlns": "http://www.w3.org/2000/svg", "width": str(width), "height": str(height),
        "font-family": "sans-serif", "font-size": "12"})

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        element = ElementTree.SubElement(
            svg, tag, {key.replace("_", "-"): str(value) for key, value in attributes.items()})
        element.text, element.tail = text, "\n"

    add("rect", width=width, height=height, fill="white")
    add("text", title, x=LABELS, y=20, font_size=14)
    for index, driver in enumerate(next(iter(rows.values()))):
        add("rect", x=LABELS + 110 * index, y=30, width=BAR, height=BAR, fill=COLOURS[index])
        add("text", driver, x=LABELS + 110 * index + BAR + 5, y=41)
    scale = BARS / max(value for row in rows.values() for value in row.values())
    for number, (name, row) in enumerate(rows.items()):
        top = TOP + group * number
        add("text", name, x=LABELS - 8, y=top + BAR + 4, text_anchor="end")
        for index, value in enumerate(row.values()):
            length = round(value * scale)
            add("rect", x=LABELS, y=top + BAR * index, width=length, height=BAR - 1,
                fill=COLOURS[index])
            add("text", f"{value:.0f}", x=LABELS + length + 5, y=top + BAR * index + 10)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
