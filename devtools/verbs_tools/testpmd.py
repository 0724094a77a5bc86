# SPDX-License-Identifier: BSD-3-Clause
"""Runs stock dpdk-testpmd with net_verbs, on simulated NICs."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Self, Sequence

import pexpect

from . import Failure
from .build import DRIVER, VERBS_SIM

PROMPT = "testpmd> "
# Relative to the working folder, as a socket's path is limited to about 100 bytes.
CONTROL_SOCKET = "control"
# Only a hang should ever reach this, however loaded the machine is.
PATIENCE_S = 120


def two_lcores() -> list[str]:
    """The EAL's option for two lcores on whatever CPUs we have."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    return ["--lcores", f"(0,1)@({cpus})"]


def memory_options(megabytes: int, hugepages: bool) -> list[str]:
    """With no files shared with other runs."""
    memory = ["--in-memory", "--iova-mode=va"] if hugepages else ["--no-huge", "--no-shconf"]
    return [*memory, "-m", str(megabytes), "--no-telemetry"]


def eal_options(megabytes: int = 256, hugepages: bool = False) -> list[str]:
    return [*memory_options(megabytes, hugepages), *two_lcores()]


def environment(folder: Path) -> dict[str, str]:
    """Have the dynamic linker load the driver, and the EAL keep its files in the folder.

    The EAL refuses -d below a world-writable folder, and LD_PRELOAD cannot hold a path with a
    space, so the linker is given the bare name and a folder to search.
    """
    def extended(variable: str, entry: str) -> str:
        return ":".join(filter(None, [os.environ.get(variable), entry]))

    return os.environ | {"LD_PRELOAD": extended("LD_PRELOAD", DRIVER.name),
                         "LD_LIBRARY_PATH": extended("LD_LIBRARY_PATH", str(DRIVER.parent)),
                         "RUNTIME_DIRECTORY": str(folder)}


@dataclass(frozen=True)
class Setup:
    """The simulated NICs, and what testpmd is told."""

    nics: Sequence[str] = ("mlx5_0", "mlx5_1")
    cables: Sequence[str] = ()
    ports: Sequence[str] = ("dev=mlx5_0", "dev=mlx5_1")  # the device arguments of each
    eal: Sequence[str] = ("--no-pci",)
    options: Sequence[str] = ()
    megabytes: int = 256
    strict_exit: bool = True  # link=ud cannot have it: librdmacm never closes its context

    def command(self, *simulator_options: str) -> list[str]:
        command = [str(VERBS_SIM), *simulator_options]
        command += [word for nic in self.nics for word in ("--nic", nic)]
        command += [word for cable in self.cables for word in ("--cable", cable)]
        command += ["--", "dpdk-testpmd", *eal_options(self.megabytes)]
        for index, arguments in enumerate(self.ports):
            command += ["--vdev", f"net_verbs{index},{arguments}".rstrip(",")]
        return [*command, *self.eal, "--", "--interactive", "--no-mlockall", "--no-numa",
                "--total-num-mbufs=16384", *self.options]


class Session:
    """A program under verbs-sim, on a terminal, from when it has printed that it is ready."""

    name = "the program"

    def __init__(self, command: Sequence[str], folder: Path, ready: str) -> None:
        self.folder = folder
        self.transcript = ""
        program, *arguments = command
        self._child = pexpect.spawn(program, arguments, cwd=folder, env=environment(folder),
                                    encoding="utf-8", codec_errors="replace", timeout=PATIENCE_S)
        self._child.delaybeforesend = None
        try:
            self.banner = self.read_until(ready)
        except BaseException:
            self.kill()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.kill()

    def _failure(self, what: str) -> Failure:
        last_lines = "\n".join(self.transcript.splitlines()[-25:])
        return Failure(f"{what}. Its last output:\n{last_lines}")

    def read_until(self, end: object) -> str:
        outcomes = [end, pexpect.EOF, pexpect.TIMEOUT]
        outcome = outcomes[self._child.expect_exact(outcomes)]
        text: str = self._child.before.replace("\r", "")
        self.transcript += text
        if outcome is not end:
            what = "ended early" if outcome is pexpect.EOF else "hangs"
            raise self._failure(f"{self.name} {what}")
        return text

    def has_printed(self, text: str) -> bool:
        """Whether the text is among what is unread. If so, it and all before it are read."""
        found: int = self._child.expect_exact([pexpect.TIMEOUT, text], timeout=0.01)
        return found == 1

    def type(self, line: str) -> None:
        self._child.sendline(line)

    def interrupt(self) -> None:
        self._child.kill(signal.SIGINT)

    def control(self, *words: str | Path) -> str:
        """Run `verbs-sim ctl` on this session and return what it printed."""
        result = subprocess.run([VERBS_SIM, "ctl", CONTROL_SOCKET, *words], cwd=self.folder,
                                capture_output=True, text=True, errors="replace", check=False)
        if result.returncode != 0:
            raise Failure(result.stderr.strip() or "verbs-sim ctl failed without a word")
        sys.stderr.write(result.stderr)
        return result.stdout

    def counters(self, nic: str) -> dict[str, int]:
        """The simulator's counters of one NIC."""
        rows = map(str.split, self.control("counters", nic).splitlines())
        return {name: int(value) for name, value in rows}

    def wait_until_forwarded(self, source: str, target: str) -> None:
        """Wait for one NIC to send all that another received. Stopping sooner would flush some."""
        delivered = self.counters(source)["rx-delivered"]
        self.wait_until(lambda: self.counters(target)["tx-sent"] >= delivered,
                        f"{target} to send the {delivered} frames that {source} received")

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise self._failure(f"waited {PATIENCE_S} s in vain for {what}")
            time.sleep(0.02)

    def finish(self) -> str:
        """Wait for the end. Fails if it does, broke a device rule, or left an object alive."""
        output = self.read_until(pexpect.EOF)
        if self._child.wait() != 0:
            status = self._child.exitstatus or 128 + self._child.signalstatus
            raise self._failure(f"{self.name} under verbs-sim ended with status {status}")
        return output

    def kill(self) -> None:
        """End the simulator and the program, which share a process group of their own."""
        if self._child.isalive():
            # verbs-sim passes the signal on, and outlives the program to remove its files. The
            # newline wakes a prompt that missed the signal.
            self._child.kill(signal.SIGTERM)
            self._child.sendline()
            try:
                self._child.expect([pexpect.EOF], timeout=20)
            except pexpect.TIMEOUT:
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.close(force=True)


class Prompt(Session):
    """A program that takes commands."""

    prompt: str

    def command(self, line: str) -> str:
        """Type one command and return what it printed."""
        self.type(line)
        self.transcript += self.prompt
        return self.read_until(self.prompt).partition("\n")[2]


class Testpmd(Prompt):
    """A session at the prompt. File names in the set-up are relative to the folder."""

    __test__ = False  # for pytest, which goes by the name
    name = "testpmd"
    prompt = PROMPT

    def __init__(self, setup: Setup, folder: Path) -> None:
        strict = ["--strict-exit"] if setup.strict_exit else []
        super().__init__(setup.command(*strict, "--control", CONTROL_SOCKET), folder,
                         PROMPT)

    def command(self, line: str) -> str:
        output = super().command(line)
        if re.search(r"^(Bad arguments|Command not found|Ambiguous command)", output, re.M):
            raise self._failure(f"testpmd does not understand '{line}'")
        return output

    def xstats(self, port: int) -> dict[str, int]:
        rows = re.findall(r"^(\w+): (\d+)$", self.command(f"show port xstats {port}"), re.M)
        return {name: int(value) for name, value in rows}

    def burst_mode(self, direction: str, port: int) -> str:
        """The burst mode of a port's first "rx" or "tx" queue."""
        mode = re.search(r"Burst mode: (.*)", self.command(f"show {direction}q info {port} 0"))
        if mode is None:
            raise self._failure(f"port {port} names no {direction} burst mode")
        return mode[1].strip()

    def start_lossless(self) -> None:
        """Forward frames unchanged. Without retry, testpmd drops what a full Tx ring refuses."""
        self.command("set fwd io retry")
        self.command(f"set burst tx delay 100 retry {PATIENCE_S * 10_000}")
        self.command("start")

    def quit(self) -> str:
        self.type("quit")
        return self.finish()


def main(arguments: list[str]) -> None:
    """Give the user the prompt, on two cabled ports."""
    split = arguments.index("--") if "--" in arguments else -1
    setup = Setup(cables=["mlx5_0:mlx5_1"], eal=["--no-pci", *arguments[:max(split, 0)]],
                  options=arguments[split + 1:], megabytes=512)
    # Ctrl-C is testpmd's to handle.
    signal.signal(signal.SIGINT, lambda _number, _frame: None)
    with tempfile.TemporaryDirectory(prefix="testpmd-") as folder:
        with subprocess.Popen(setup.command(), env=environment(Path(folder))) as child:
            try:
                status = child.wait()
            finally:
                child.terminate()
    raise SystemExit(status if status >= 0 else 128 - status)
