# SPDX-License-Identifier: BSD-3-Clause
"""Reads what testpmd prints of a received mbuf after `set verbose 1`."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Seen:
    """A value that no flag vouches for is None."""

    queue: int
    length: int
    segments: int
    hash: int | None
    mark: int | None
    vlan: int | None
    timestamp: int | None = field(compare=False)
    types: frozenset
    flags: frozenset

    @classmethod
    def parse(cls, text, **fields_of_subclass):
        def number(label):
            found = re.search(f" - {label}(\\w+)", text)
            return int(found[1], 0) if found else None

        types = re.search(r"hw ptype: (.*?) - ", text)
        return cls(
            queue=number("Receive queue="), length=number("length="), segments=number("nb_segs="),
            hash=number("RSS hash="), mark=number("FDIR matched ID="), vlan=number("VLAN tci="),
            timestamp=number("timestamp "), types=frozenset(types[1].split() if types else ()),
            flags=frozenset(re.findall(r"RTE_MBUF_F_RX_(\w+)", text)), **fields_of_subclass)
