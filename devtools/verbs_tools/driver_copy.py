# SPDX-License-Identifier: BSD-3-Clause
"""A copy of the driver's sources and of its built test suite, in which objects can be replaced.

The simulator and the tests are not compiled again. The commands that compile the driver, link a
test and run it are those of the build folder.
"""

import contextlib
import fcntl
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import Failure
from .build import BUILD, ROOT, introspect

DRIVER = "drivers/net/verbs"
ARCHIVE = f"{DRIVER}/librte_net_verbs.a"
WORK = BUILD.with_name(BUILD.name + "-mutate")
SOURCES = WORK / "sources"
PRODUCTS = WORK / "products"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Unit:
    """A C file of the driver. Paths of sources are relative to the driver's folder."""
    source: str
    object: str
    compiler: list[str]
    reads: set[str]


@dataclass(frozen=True)
class Test:
    name: str
    program: str
    command: list[str]
    linker: list[str]
    timeout: float


def ninja_tool(*arguments: str) -> str:
    return subprocess.run(["ninja", "-C", str(BUILD), "-t", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def in_driver(path: str) -> str:
    return os.path.relpath(BUILD / path, ROOT / DRIVER)


def read_units() -> list[Unit]:
    units = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if in_driver(entry["file"]).startswith(".."):
            continue
        words = shlex.split(entry["command"])
        compiler = [word for word in words[:words.index("-MD")]
                    if not word.startswith(("-I", "-O", "-g", "-W")) and "ccache" not in word]
        reads = {in_driver(line.strip()) for line in
                 ninja_tool("deps", entry["output"]).splitlines() if DRIVER in line}
        units.append(Unit(in_driver(entry["file"]), entry["output"], compiler, reads))
    return units


def read_tests() -> list[Test]:
    tests = []
    for test in introspect("tests"):
        if "net_verbs:driver" not in test["suite"]:
            continue
        simulator, *arguments = test["cmd"]
        program = arguments[arguments.index("--") + 1]
        tests.append(Test(test["name"], program,
                          [str(PRODUCTS / os.path.relpath(simulator, BUILD)), *arguments],
                          shlex.split(ninja_tool("commands", "-s", program)), test["timeout"]))
    return tests


class DriverCopy:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.children: set[int] = set()
        self.ending = False
        self.lock = threading.Lock()
        WORK.mkdir(exist_ok=True)
        try:
            fcntl.flock(os.open(WORK, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another run is using {WORK}; wait for it to end") from None
        # Many mutants crash.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.units = read_units()
        self.tests = read_tests()
        replace_folder(SOURCES, ROOT / DRIVER)
        for folder in ("app", "drivers"):
            replace_folder(PRODUCTS / folder, BUILD / folder)

    def run(self, command: list[str], folder: Path, log: Path, environment: dict[str, str],
            timeout: float | None = None) -> int | None:
        """Runs a command in a process group of its own. Its status, or None after a timeout."""
        with self.lock, log.open("w") as output:
            if self.ending:
                raise Failure("interrupted")
            child = subprocess.Popen(command, cwd=folder, env=os.environ | environment,
                                     stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                     start_new_session=True)
            self.children.add(child.pid)
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
            end_group(child.pid)
            child.wait()
        with self.lock:
            self.children.remove(child.pid)
            if self.ending:
                raise Failure("interrupted")
        return status

    def for_each(self, work: Callable[[Item], None], items: Iterable[Item]) -> None:
        """Works on several items at once. A failure or a signal ends every command."""
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                list(pool.map(work, items))
            except BaseException:
                with self.lock:
                    self.ending = True
                    for child in self.children:
                        end_group(child)
                raise

    def compile(self, unit: Unit, sources: Path, output: Path, flags: list[str]) -> bool:
        command = [*unit.compiler, "-I.", *flags, "-c", unit.source, "-o", str(output)]
        quick = ROOT / "devtools/quick_include"
        return self.run(command, sources, output.with_suffix(".log"),
                        {"CPATH": f"{quick}/memcpy:{quick}/intrinsics"}) == 0

    def link(self, test: Test, objects: dict[str, Path], output: Path, *flags: str) -> None:
        """Links the test's program with these objects in place of those of the named sources."""
        command = [*test.linker, *flags, "-Wl,--strip-debug"]
        if shutil.which("ld.gold"):
            command.append("-fuse-ld=gold")
        command[command.index("-o") + 1] = str(output)
        place = command.index(ARCHIVE)
        command[place:place + 1] = [str(objects.get(unit.source, unit.object))
                                    for unit in self.units]
        log = output.with_suffix(".log")
        if self.run(command, PRODUCTS, log, {}) != 0:
            raise Failure(f"cannot link {test.program}:\n{log.read_text()}")

    def run_test(self, test: Test, program: Path, timeout: float,
                 environment: dict[str, str]) -> int | None:
        """The program stops at its first failed assertion. Its output is kept beside it."""
        command = [str(program) if word == test.program else word for word in test.command]
        # A simulator that is killed leaves its files behind.
        scratch = program.with_suffix(".tmp")
        scratch.mkdir(exist_ok=True)
        try:
            return self.run(command, PRODUCTS, program.with_suffix(".log"), environment | {
                "CMOCKA_TEST_ABORT": "1", "LD_LIBRARY_PATH": os.path.dirname(command[0]),
                "TMPDIR": str(scratch)}, timeout)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def replace_folder(folder: Path, original: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(original, folder, symlinks=True)
