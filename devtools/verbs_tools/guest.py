# SPDX-License-Identifier: BSD-3-Clause
"""Debian's kernel in QEMU, with two Soft-RoCE devices and no network beyond them.

The guest runs this machine's own programs, from a read-only view of its files.
"""

import re
import shlex
import socket
import subprocess
from pathlib import Path

from pexpect import EOF, TIMEOUT
from pexpect.fdpexpect import fdspawn

from . import Failure, guest_image
from .build import DRIVER
from .testpmd import PATIENCE_S, PROMPT, Testpmd

# As guest_init.sh sets them.
SHELL_PROMPT = re.compile(r"guest (\d+) ready ")
SHARED = "/run/shared"
# Puts the driver into a stock program, as testpmd.environment() does on the host.
WITH_DRIVER = ("env", f"LD_PRELOAD={DRIVER.name}", f"LD_LIBRARY_PATH={DRIVER.parent}")


class Shell:
    """A root shell on one of the guest's consoles, in the shared folder."""

    def __init__(self, connection: socket.socket, kernel_log: Path) -> None:
        self.connection, self.kernel_log = connection, kernel_log
        self.terminal = fdspawn(connection.fileno(), encoding="utf-8", codec_errors="replace",
                                timeout=PATIENCE_S)
        self.terminal.delaybeforesend = None
        self.finish()
        self.run("cd", SHARED)

    def begin(self, *command: str | Path) -> None:
        self.terminal.sendline(shlex.join(map(str, command)))

    def finish(self) -> tuple[int, str]:
        """Wait for the command that was begun. Returns its exit status and its output."""
        outcome = self.terminal.expect([SHELL_PROMPT, EOF, TIMEOUT])
        output: str = self.terminal.before.replace("\r", "")
        if outcome != 0:
            raise Failure(f"the guest {'ended' if outcome == 1 else 'hangs'}:\n{output[-2000:]}\n"
                          f"Its kernel's log:\n{self.kernel_log.read_text(errors='replace')}")
        return int(self.terminal.match[1]), output.partition("\n")[2]

    def run(self, *command: str | Path) -> str:
        """Run a command that must succeed, and return its output."""
        self.begin(*command)
        status, output = self.finish()
        if status != 0:
            raise Failure(f"{command[0]} ended with status {status} in the guest:\n{output}")
        return output


class Guest:
    """One boot. `folder` is the only place where it can write on the host."""

    def __init__(self, folder: Path) -> None:
        guest_image.prepare()
        self.folder = folder
        self.kernel_log = folder / "kernel.log"
        self._consoles = [socket.socketpair() for _ in range(2)]
        self._qemu = subprocess.Popen(self._command(), cwd=folder, stdin=subprocess.DEVNULL,
                                      pass_fds=[far.fileno() for _near, far in self._consoles])
        try:
            for _near, far in self._consoles:
                far.close()
            self.shell, self.second_shell = (Shell(near, self.kernel_log)
                                             for near, _far in self._consoles)
        except BaseException:
            self.power_off()
            raise

    def _command(self) -> list[str]:
        # Always emulated: inside another virtual machine, /dev/kvm may exist and not work.
        command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "1024",
                   "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                   "-kernel", str(guest_image.KERNEL), "-initrd", str(guest_image.INITRD),
                   "-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check",
                   "-serial", f"file:{self.kernel_log.name}", "-device", "virtio-serial",
                   "-virtfs", "local,path=/,mount_tag=root,security_model=none,readonly=on,"
                   "multidevs=remap",
                   "-virtfs", "local,path=.,mount_tag=shared,security_model=none"]
        for number, (_near, far) in enumerate(self._consoles):
            command += ["-chardev", f"socket,id=console{number},fd={far.fileno()}",
                        "-device", f"virtconsole,chardev=console{number}"]
        return command

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.power_off()

    def power_off(self) -> None:
        self._qemu.kill()
        self._qemu.wait()
        for near, _far in self._consoles:
            near.close()


class GuestTestpmd(Testpmd):
    """A session at the prompt, on the guest's second shell. There is no simulator to control."""

    def __init__(self, guest: Guest, vdevs: list[str], options: list[str]) -> None:
        self.folder, self.transcript = guest.folder, ""
        self._guest, self._child = guest, guest.second_shell.terminal
        guest.second_shell.begin(
            "sh", "-c", 'echo $$ >/run/testpmd.pid && exec "$@"', "sh",
            *WITH_DRIVER, "dpdk-testpmd", "-l", "0-1", "--no-pci", "--in-memory", "--iova-mode=va",
            "--no-telemetry", *(word for vdev in vdevs for word in ("--vdev", vdev)),
            "--", "--interactive", "--no-mlockall", "--no-numa", *options)
        self._runs = self._child.expect([PROMPT, SHELL_PROMPT, EOF, TIMEOUT]) != 1
        self.banner = self.transcript = self._child.before.replace("\r", "")
        if self._child.after != PROMPT:
            self.kill()
            raise self._failure("testpmd did not come to its prompt")

    def quit(self) -> str:
        self._child.sendline("quit")
        status, output = self._guest.second_shell.finish()
        self._runs = False
        self.transcript += output
        if status != 0:
            raise self._failure(f"testpmd ended with status {status}")
        return output

    def kill(self) -> None:
        """Leaves the shell free for the next job."""
        if self._runs:
            self._runs = False
            self._guest.shell.run("sh", "-c", 'kill -KILL "$(cat /run/testpmd.pid)" || true')
            self._guest.second_shell.finish()
            self._guest.second_shell.run("stty", "sane")
