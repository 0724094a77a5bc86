# SPDX-License-Identifier: BSD-3-Clause
"""Checks that the folders of a C program depend on one another in one direction.

`layers` names the folders directly below `root`, from the highest to the lowest. A file may use
its own folder and those that come later. Each check returns one line for each fault.
"""

import ctypes
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]')


def is_above(folder, other, layers):
    return layers.index(folder) < layers.index(other)


def include_fault(root, layers, folder, name, quoted):
    """What is wrong with an include of `name` in a file of `folder`, or None."""
    parts = PurePosixPath(name).parts
    if not quoted and not (root / name).is_file():
        return None
    if len(parts) < 2 or parts[0] not in layers or ".." in parts:
        return "does not name its folder"
    if is_above(parts[0], folder, layers):
        return f"is above {folder}/"
    return None


def upward_includes(root: Path, layers: list[str]) -> list[str]:
    """Report C files outside the layers, and includes that lead upward or hide their folder."""
    faults = [f"{folder}/: no such folder" for folder in layers if not (root / folder).is_dir()]
    for path in sorted(root.rglob("*.[ch]")):
        source = path.relative_to(root)
        folder = source.parts[0]
        if folder not in layers:
            faults.append(f"{source}: is in no layer")
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            include = INCLUDE.match(line)
            if include is None:
                continue
            bracket, name = include.groups()
            fault = include_fault(root, layers, folder, name, quoted=bracket == '"')
            if fault is not None:
                faults.append(f"{source}:{number}: {name} {fault}")
    return faults


def object_files(root, build):
    """The objects that exist for each source below root that the build folder knows."""
    objects = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        source = Path(command["directory"], command["file"]).resolve()
        output = Path(command["directory"], command["output"])
        if source.is_relative_to(root):
            built = objects.setdefault(source.relative_to(root), [])
            if output.exists():
                built.append(output)
    return objects


def symbols(sources, selection):
    """The source and the name of each global symbol. `sources` maps objects to their sources."""
    if not sources:
        return []
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name",
                              selection, *sources], capture_output=True, text=True, check=True)
    found = set()
    for line in listing.stdout.splitlines():
        output, symbol = line.rsplit(": ", 1)
        found.add((sources[Path(output)], symbol.split()[0]))
    return sorted(found)


def upward_symbols(root: Path, layers: list[str], build: Path) -> list[str]:
    """Report functions and variables that an object file takes from a higher folder.

    This finds what no include shows, such as a prototype that was declared a second time. The
    objects are those that compile_commands.json in `build` names. A name that libc defines is
    taken to mean libc's, even if a higher folder interposes it.
    """
    libc = ctypes.CDLL("libc.so.6")
    objects = object_files(root.resolve(), build)
    if not objects:
        return [f"{build} compiles nothing below {root}"]
    faults = [f"{source}: is not built" for source, built in objects.items() if not built]
    sources = {output: source for source, built in objects.items() for output in built
               if source.parts[0] in layers}

    homes = defaultdict(set)
    for source, name in symbols(sources, "--defined-only"):
        homes[name].add(source.parts[0])

    for source, name in symbols(sources, "--undefined-only"):
        if name not in homes or hasattr(libc, name):
            continue
        folder = source.parts[0]
        lowest = max(homes[name], key=layers.index)
        if is_above(lowest, folder, layers):
            faults.append(f"{source}: uses {name} of {lowest}/, which is above {folder}/")
    return faults
