# SPDX-License-Identifier: BSD-3-Clause
"""Measure which lines of the driver each test of the driver suite runs, and report the sum."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import Failure
from .driver_copy import SOURCES, WORK, DriverCopy, Test, Unit

OBJECTS = WORK / "coverage-objects"
PROFILES = WORK / "profiles"
# Without inlining, each branch of the source is one branch of the code, however many callers it
# has. DPDK's inline functions, whose paths are absolute, get no counters.
FLAGS = ["-O0", "--coverage", "-Dalways_inline=unused", "-fprofile-exclude-files=^/"]


@dataclass(frozen=True)
class Profile:
    """What one test did with the unchanged driver."""
    test: Test
    digest: str  # of all that the test is made of
    seconds: float
    lines: dict[str, set[int]]  # those that ran, by file


def digest_of(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def read_gcov(files: list[Path]) -> list[tuple[str, str, int, int]]:
    """The name of the object, the source file, the line and its count, for each line of code."""
    output = subprocess.run(["gcov", "--json-format", "--stdout", *files], cwd=SOURCES, check=True,
                            capture_output=True).stdout
    return [(Path(unit["data_file"]).stem, os.path.normpath(file["file"]), line["line_number"],
             line["count"])
            for unit in map(json.loads, output.splitlines())
            for file in unit["files"] for line in file["lines"]]


def object_of(unit: Unit) -> Path:
    return OBJECTS / (unit.source.removesuffix(".c").replace("/", "-") + ".o")


def add_notes(folder: Path) -> list[Path]:
    """gcov wants the compiler's notes beside the counts. Returns the files of counts."""
    counts = sorted(folder.glob("*.gcda"))
    for file in counts:
        file.with_suffix(".gcno").symlink_to(OBJECTS / file.with_suffix(".gcno").name)
    return counts


class Survey:
    """Runs each test once on a driver with counters. A result is kept until its test changes."""

    def __init__(self, copy: DriverCopy) -> None:
        self.copy = copy
        self.profiles: list[Profile] = []
        OBJECTS.mkdir(exist_ok=True)
        copy.for_each(self.compile, copy.units)
        copy.for_each(self.measure, copy.tests)
        self.profiles.sort(key=lambda profile: profile.test.name)

    def compile(self, unit: Unit) -> None:
        output = object_of(unit)
        stamp = output.with_suffix(".digest")
        digest = digest_of(repr(unit.compiler + FLAGS).encode(),
                           *((SOURCES / file).read_bytes() for file in sorted(unit.reads)
                             if (SOURCES / file).is_file()))
        if stamp.exists() and stamp.read_text() == digest:
            return
        if not self.copy.compile(unit, SOURCES, output, FLAGS):
            raise Failure(f"cannot compile {unit.source} with counters:\n"
                          + output.with_suffix(".log").read_text())
        stamp.write_text(digest)

    def measure(self, test: Test) -> None:
        program = WORK / f"{test.name}.program"
        objects = {unit.source: object_of(unit) for unit in self.copy.units}
        self.copy.link(test, objects, program, "--coverage", "-Wl,--build-id=none")
        simulator = Path(test.command[0]).with_name("libverbs-sim.so")
        digest = digest_of(program.read_bytes(), simulator.read_bytes(),
                           repr(test.command).encode())
        record = PROFILES / test.name / "profile.json"
        if not record.exists() or json.loads(record.read_text())["digest"] != digest:
            seconds = self.run(test, program, record.parent)
            lines = defaultdict(list)
            for _, file, line, count in read_gcov(add_notes(record.parent)):
                if count != 0:
                    lines[file].append(line)
            record.write_text(json.dumps({"digest": digest, "seconds": seconds, "lines": lines}))
        program.unlink()
        program.with_suffix(".log").unlink()
        kept = json.loads(record.read_text())
        self.profiles.append(Profile(test, digest, kept["seconds"],
                                     {file: set(ran) for file, ran in kept["lines"].items()}))

    def run(self, test: Test, program: Path, folder: Path) -> float:
        print(f"Measuring {test.name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        environment = {"GCOV_PREFIX": str(folder), "GCOV_PREFIX_STRIP": str(len(OBJECTS.parts) - 1)}
        began = time.monotonic()
        if self.copy.run_test(test, program, 5 * test.timeout, environment) != 0:
            raise Failure(f"{test.name} fails on the unchanged driver; mend that first. Its output "
                          f"is in {program.with_suffix('.log')}")
        return time.monotonic() - began

    def units_by_line(self) -> dict[tuple[str, int], set[str]]:
        """For each line that has code, the C files into whose objects that code goes."""
        source_of = {object_of(unit).stem: unit.source for unit in self.copy.units}
        units = defaultdict(set)
        notes = [object_of(unit).with_suffix(".gcno") for unit in self.copy.units]
        for name, file, line, _ in read_gcov(notes):
            units[file, line].add(source_of[name])
        return dict(units)

    def add_up(self) -> Path:
        """A folder with the counts of all tests together."""
        total = WORK / "total"
        first, *others = (PROFILES / profile.test.name for profile in self.profiles)
        shutil.rmtree(total, ignore_errors=True)
        shutil.copytree(first, total, ignore=shutil.ignore_patterns("*.gcno", "*.json"))
        for folder in others:
            subprocess.run(["gcov-tool", "merge", "-o", total, total, folder], check=True)
        add_notes(total)
        return total


def table_by_folder(files: list[dict[str, str | int]]) -> str:
    """From the files of gcovr's JSON summary."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for file in files:
        for folder in (str(file["filename"]).split("/")[0] + "/", "total"):
            sums[folder].update({key: int(file[key]) for key in
                                 ("line_covered", "line_total", "branch_covered", "branch_total")})

    def share(counts: Counter[str], kind: str) -> str:
        covered, total = counts[f"{kind}_covered"], counts[f"{kind}_total"]
        return f"{covered:>7} of {total:>5} {covered / total if total else 1:>7.1%}"

    return "\n".join([f"{'folder':<10} {'lines':>24} {'branches':>24}"] + [
        f"{folder:<10} {share(sums[folder], 'line')} {share(sums[folder], 'branch')}"
        for folder in sorted(sums, key=lambda name: (name == "total", name))])


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="devtools/coverage.sh")
    parser.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args(arguments)
    if shutil.which("gcovr") is None:
        raise Failure("gcovr is missing; install the package of that name")
    total = Survey(DriverCopy(options.jobs)).add_up()
    report = WORK / "report"
    report.mkdir(exist_ok=True)
    subprocess.run(["gcovr", "--root", SOURCES, "--json-summary", report / "summary.json",
                    "--html-details", report / "index.html", "--json", report / "coverage.json",
                    total], cwd=SOURCES, check=True)
    print(table_by_folder(json.loads((report / "summary.json").read_text())["files"]))
    print(f"Each line and branch is shown in {report / 'index.html'}")
