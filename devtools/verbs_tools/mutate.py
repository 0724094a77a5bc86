# SPDX-License-Identifier: BSD-3-Clause
"""Try a seeded sample of mutants of the driver against the driver suite."""

import argparse
import json
import os
import re
import sys
import threading
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from . import Failure
from .build import ROOT
from .coverage import Profile, Survey, digest_of, positive
from .driver_copy import DRIVER, SOURCES, WORK, DriverCopy, Unit, replace_folder
from .mutants import Mutant, find_mutants, shuffled

AREAS = {
    "data path": ["datapath/**/*.[ch]", "ud/*_[rt]x.c", "ud/[rt]x.[ch]"],
    "MR cache": ["device/mr*.[ch]", "queue/lkeys.[ch]"],
    "queue states": ["queue/*.[ch]"],
}
# These mutants would have undefined behaviour, and the project's own build refuses them too.
FLAGS = ["-O1", "-Werror=uninitialized", "-Werror=return-type", "-Werror=int-conversion",
         "-Werror=incompatible-pointer-types", "-Werror=div-by-zero",
         "-Werror=shift-count-overflow"]
# A test hangs if it takes this much longer than it did with counters, which slow it down.
TIMEOUT_FACTOR = 3
TIMEOUT_SECONDS = 10
# What it takes to link a test's program.
LINK_SECONDS = 0.2

KILLED, SURVIVED, UNREACHED = "killed", "survived", "unreached"
NOT_COMPILED, SAME_CODE = "does not compile", "same object code"
DISCARDED = (NOT_COMPILED, SAME_CODE)


@dataclass(frozen=True)
class Verdict:
    outcome: str
    test: str = ""
    how: str = ""


def areas_by_file(sources: Path) -> dict[str, str]:
    areas: dict[str, str] = {}
    for area, patterns in AREAS.items():
        for path in (path for pattern in patterns for path in sources.glob(pattern)):
            areas.setdefault(str(path.relative_to(sources)), area)
    return areas


class Journal:
    """The verdicts on one state of the driver and its tests, so that a run can be resumed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.verdicts: dict[str, Verdict] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            name, fields = json.loads(line)
            self.verdicts[name] = Verdict(**fields)

    def add(self, mutant: Mutant, verdict: Verdict) -> None:
        self.verdicts[mutant.name] = verdict
        with self.path.open("a") as file:
            file.write(json.dumps([mutant.name, asdict(verdict)]) + "\n")


class Judge:
    """Builds a mutant, and runs those tests on it that reach it."""

    def __init__(self, copy: DriverCopy, survey: Survey) -> None:
        self.copy = copy
        self.profiles = survey.profiles
        self.units_by_line = survey.units_by_line()
        self.originals: dict[str, bytes] = {}
        self.tries: Counter[tuple[str, str]] = Counter()
        self.kills: Counter[tuple[str, str]] = Counter()

    def lines_with_code(self, mutant: Mutant) -> list[int]:
        """Empty for a mutant in a macro, a type or a table, which any line may depend on."""
        def with_code(lines: range) -> list[int]:
            return [line for line in lines if (mutant.file, line) in self.units_by_line]

        return with_code(mutant.statement) or with_code(mutant.function)

    def units_for(self, mutant: Mutant) -> list[Unit]:
        sources = {source for line in self.lines_with_code(mutant)
                   for source in self.units_by_line[mutant.file, line]}
        return [unit for unit in self.copy.units
                if unit.source in sources or not sources and mutant.file in unit.reads]

    def tests_for(self, mutant: Mutant) -> list[Profile]:
        """Those come first that are likeliest to kill it for each second that they take."""
        def promise(profile: Profile) -> float:
            key = mutant.file, profile.test.name
            ran = profile.lines.get(mutant.file, set())
            near = len(ran.intersection(mutant.function or ran)) + 1
            chance = near * (self.kills[key] + 0.5) / (self.tries[key] + 2)
            return chance / (profile.seconds + LINK_SECONDS)

        lines = self.lines_with_code(mutant)
        return sorted((profile for profile in self.profiles
                       if not lines or profile.lines.get(mutant.file, set()).intersection(lines)),
                      key=promise, reverse=True)

    def original_code(self, unit: Unit, folder: Path) -> bytes:
        if unit.source not in self.originals:
            if not self.copy.compile(unit, SOURCES, folder / "original.o", FLAGS):
                raise Failure(f"cannot compile the unchanged {unit.source}:\n"
                              + (folder / "original.log").read_text())
            self.originals[unit.source] = (folder / "original.o").read_bytes()
        return self.originals[unit.source]

    def judge(self, mutant: Mutant, folder: Path) -> Verdict:
        file = folder / "sources" / mutant.file
        original = file.read_text()
        file.write_text(mutant.apply(original))
        objects = {}
        changed = False
        try:
            for index, unit in enumerate(self.units_for(mutant)):
                output = objects[unit.source] = folder / f"{index}.o"
                if not self.copy.compile(unit, folder / "sources", output, FLAGS):
                    return Verdict(NOT_COMPILED)
                changed = changed or output.read_bytes() != self.original_code(unit, folder)
        finally:
            file.write_text(original)
        return self.run_tests(mutant, objects, folder) if changed else Verdict(SAME_CODE)

    def run_tests(self, mutant: Mutant, objects: dict[str, Path], folder: Path) -> Verdict:
        profiles = self.tests_for(mutant)
        linked = set()
        for profile in profiles:
            test = profile.test
            program = folder / Path(test.program).name
            if program not in linked:
                self.copy.link(test, objects, program)
                linked.add(program)
            timeout = TIMEOUT_SECONDS + TIMEOUT_FACTOR * profile.seconds
            status = self.copy.run_test(test, program, timeout, {})
            self.tries[mutant.file, test.name] += 1
            if status != 0:
                self.kills[mutant.file, test.name] += 1
                output = program.with_suffix(".log").read_text(errors="replace")
                case = ["its start", *re.findall(r"\[ RUN      \] (\w+)", output)][-1]
                return Verdict(KILLED, test.name,
                               f"timeout in {case}" if status is None else case)
        return Verdict(SURVIVED if profiles else UNREACHED)


class Sample:
    """Hands out mutants in order, until `count` of them have been tried and not discarded."""

    def __init__(self, mutants: list[Mutant], count: int) -> None:
        self.waiting = iter(mutants)
        self.missing = count
        self.verdicts: dict[Mutant, Verdict] = {}
        self.lock = threading.Lock()

    def take(self) -> Mutant | None:
        with self.lock:
            if self.missing == 0:
                return None
            self.missing -= 1
            return next(self.waiting, None)

    def record(self, mutant: Mutant, verdict: Verdict) -> None:
        with self.lock:
            self.verdicts[mutant] = verdict
            self.missing += verdict.outcome in DISCARDED


def report(verdicts: dict[Mutant, Verdict], areas: dict[str, str]) -> str:
    lines = []
    for mutant in sorted(verdicts, key=lambda mutant: (mutant.file, mutant.start)):
        if verdicts[mutant].outcome in (SURVIVED, UNREACHED):
            lines.append(f"{verdicts[mutant].outcome}: {mutant.name} {mutant.change()}")
    for area in AREAS:
        outcomes = [verdict.outcome for mutant, verdict in verdicts.items()
                    if areas[mutant.file] == area and verdict.outcome not in DISCARDED]
        lines.append(f"{area}: {outcomes.count(KILLED)} of {len(outcomes)} killed")
    total = Counter(verdict.outcome for verdict in verdicts.values())
    timeouts = sum(verdict.how.startswith("timeout ") for verdict in verdicts.values())
    lines.append(f"discarded: {total[NOT_COMPILED]} that do not compile, {total[SAME_CODE]} with "
                 "the same object code")
    lines.append(f"{total[KILLED]} killed ({timeouts} by a timeout), {total[SURVIVED]} survived, "
                 f"{total[UNREACHED]} unreached")
    return "\n".join(lines)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="devtools/mutate.sh")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=positive, default=100)
    parser.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--list", action="store_true")
    parser.add_argument("names", nargs="*", metavar="NAME")
    return parser.parse_args(arguments)


def named(mutants: list[Mutant], names: list[str]) -> list[Mutant]:
    """A name may be cut short at any colon, to stand for all of a line or a file."""
    chosen: dict[Mutant, None] = {}
    for name in names:
        matches = [mutant for mutant in mutants if f"{mutant.name}:".startswith(f"{name}:")]
        if not matches:
            raise Failure(f"there is no mutant '{name}'; --list prints their names")
        chosen.update(dict.fromkeys(matches))
    return list(chosen)


def all_mutants(sources: Path) -> list[Mutant]:
    return [mutant for file in sorted(areas_by_file(sources))
            for mutant in find_mutants(file, (sources / file).read_text())]


def main(arguments: list[str]) -> None:
    options = parse(arguments)
    if options.list:
        mutants = all_mutants(ROOT / DRIVER)
        for mutant in named(mutants, options.names) or mutants:
            print(mutant.name, mutant.change())
        return

    copy = DriverCopy(options.jobs)
    mutants = all_mutants(SOURCES)
    chosen = named(mutants, options.names)
    sample = Sample(chosen or shuffled(mutants, options.seed), len(chosen) or options.count)
    survey = Survey(copy)
    judge = Judge(copy, survey)
    state = digest_of(*(profile.digest.encode() for profile in survey.profiles))
    journal = Journal(WORK / f"verdicts-{state[:16]}.jsonl")

    def work(job: int) -> None:
        folder = WORK / f"job{job}"
        replace_folder(folder / "sources", SOURCES)
        while mutant := sample.take():
            began = time.monotonic()
            if chosen or mutant.name not in journal.verdicts:
                journal.add(mutant, judge.judge(mutant, folder))
            verdict = journal.verdicts[mutant.name]
            sample.record(mutant, verdict)
            killer = f" by {verdict.test}, {verdict.how}" if verdict.test else ""
            print(f"{len(sample.verdicts)}. {mutant.name} {mutant.change()}: {verdict.outcome}"
                  f"{killer} ({time.monotonic() - began:.0f} s)", file=sys.stderr)

    copy.for_each(work, range(options.jobs))
    print(report(sample.verdicts, areas_by_file(SOURCES)))
