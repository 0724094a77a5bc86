# SPDX-License-Identifier: BSD-3-Clause
"""A view of this machine in which a test can install things, and which ends with the test."""

import contextlib
import subprocess
from dataclasses import dataclass

from e2e_helpers import succeed

# Writes to these go to memory. The shell then holds the namespace until its input closes.
HOLDER = """
mount -t tmpfs changes "$1"
cd "$1"
for folder in etc usr var; do
    mkdir "$folder" "$folder.work"
    mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$folder,workdir=$folder.work" "/$folder"
done
echo ready
read -r _ || true
"""


@dataclass(frozen=True)
class PrivateRoot:
    holder: int

    def enter(self, folder="/"):
        """A command prefix."""
        return ["nsenter", f"--target={self.holder}", "--mount", "env", f"--chdir={folder}"]

    def succeed(self, *command, folder="/", **options):
        return succeed(*self.enter(folder), *command, **options)

    def hide(self, *folders):
        for folder in folders:
            self.succeed("mount", "-t", "tmpfs", "hidden", folder)


@contextlib.contextmanager
def private_root(mount_point):
    command = ["unshare", "--mount", "--propagation=private", "sh", "-ec", HOLDER, "-", mount_point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield PrivateRoot(holder.pid)
