# SPDX-License-Identifier: BSD-3-Clause
"""Write the C file through which dpdk-pmdinfo.py lists a driver and its arguments.

DPDK does not install its own generator. The RTE_PMD_REGISTER_* macros leave strings in the
driver's objects, and dpdk-pmdinfo.py expects them again as JSON in .rodata.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Iterator

from elftools.elf.elffile import ELFFile

NAME_SYMBOL_PREFIX = "this_pmd_name"
FIELD_SYMBOLS = {"params": "__{}_param_string_export", "kmod": "__{}_kmod_dep_export"}


def exported_strings(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the symbol and text of each string that a registration macro defined."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        for symbol in elf.get_section_by_name(".symtab").iter_symbols():
            wanted = symbol.name.startswith(NAME_SYMBOL_PREFIX) or symbol.name.endswith("_export")
            if wanted and isinstance(symbol["st_shndx"], int):
                data = elf.get_section(symbol["st_shndx"]).data()[symbol["st_value"]:]
                yield symbol.name, data.partition(b"\0")[0].decode(errors="replace")


def describe(name: str, strings: dict[str, str]) -> str:
    """Return the C definition that describes one driver."""
    info: dict[str, object] = {"name": name, "pci_ids": []}
    for field, pattern in FIELD_SYMBOLS.items():
        if pattern.format(name) in strings:
            info[field] = strings[pattern.format(name)]
    # JSON escapes ASCII text as C does.
    literal = json.dumps("PMD_INFO_STRING=" + json.dumps(info))
    # The leading NUL parts the text from whatever printable bytes the linker puts before it.
    return f'static const char {name}_pmd_info[] __attribute__((used)) = "\\0" {literal};\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("objects", type=Path, nargs="+")
    args = parser.parse_args()

    definitions = []
    for path in args.objects:
        strings = dict(exported_strings(path))
        definitions += [describe(text, strings) for symbol, text in strings.items()
                        if symbol.startswith(NAME_SYMBOL_PREFIX)]
    if not definitions:
        sys.exit("pmd_info: no object registers a driver; with link-time optimisation, "
                 "add -ffat-lto-objects to CFLAGS")
    args.output.write_text("".join(definitions))


if __name__ == "__main__":
    main()
