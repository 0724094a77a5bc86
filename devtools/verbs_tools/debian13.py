# SPDX-License-Identifier: BSD-3-Clause
"""Makes a Debian 13 root beside the build folder, and runs commands in it. Both need root."""

import fcntl
import functools
import os
import tempfile
from pathlib import Path

from . import Failure, build, commands

RELEASE = "trixie"
FOLDER = build.BUILD.with_name(f"{build.BUILD.name}-debian13")
SYSTEM = FOLDER / "root"
# As they are seen inside.
SOURCE = Path("/source")
BUILD = Path("/build")

# Beside what `devtools/setup.sh --minimal` installs.
PACKAGES = ("clang", "ethtool", "ibverbs-utils", "iproute2", "iputils-ping", "linuxptp",
            "perftest", "python3-pytest", "python3-pyverbs", "python3-scapy", "rdmacm-utils",
            "tcpdump", "time", "ucx-utils", "wireshark-common")

OWN_MOUNTS = ("unshare", "--mount", "--propagation=private")
# Not chroot, below which the kernel allows no user namespace.
ENTER = f"""
system=$1 source=$2
shift 2
mount --bind "$system" "$system"
cd "$system"
mkdir -p .{SOURCE}
mount --bind -o ro "$source" .{SOURCE}
for folder in dev proc sys; do mount --rbind /$folder $folder; done
for file in etc/hosts etc/resolv.conf; do
    touch $file
    [ ! -e /$file ] || mount --bind -o ro /$file $file
done
pivot_root . mnt
umount --lazy mnt
cd {SOURCE}
exec env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 \\
    NET_VERBS_BUILD={BUILD} "$@"
"""

output_of = functools.partial(commands.output_of, task="making the Debian 13 root")


def archive() -> str:
    """The address from which this system takes Debian's own packages."""
    addresses = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)",
                          "Identifier: Packages", "Origin: Debian", "Label: Debian").split()
    if not addresses:
        raise Failure("apt knows no archive of Debian's; add one to its sources, and run "
                      "apt-get update")
    return addresses[0]


def make_system(packages: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        # Such as a proxy, without which the archive may be out of reach.
        settings = Path(scratch, "apt.conf")
        settings.write_text(output_of("apt-config", "dump", "--no-empty", "Acquire::http",
                                      "Acquire::https", "Acquire::Check-Date",
                                      "Acquire::Check-Valid-Until"))
        # Should it be killed, its mounts must be gone before the scratch folder is emptied.
        output_of(*OWN_MOUNTS, "mmdebstrap", "--mode=root", "--variant=apt", f"--aptopt={settings}",
                  "--dpkgopt=force-unsafe-io", "--skip=cleanup/apt/lists",
                  f"--include={','.join(packages)}", RELEASE, f"{scratch}/root", archive())
        Path(scratch, "root").rename(SYSTEM)


def entered(*command: str | Path) -> list[str | Path]:
    """The command line that runs a command inside, in a read-only view of the source tree."""
    return [*OWN_MOUNTS, "sh", "-ec", ENTER, "-", SYSTEM, build.ROOT, *command]


def prepare() -> None:
    """Make the root unless it is there. Runs that start together take turns."""
    if os.geteuid() != 0:
        raise Failure("only root can make and enter the Debian 13 root; use sudo")
    FOLDER.mkdir(exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not SYSTEM.is_dir():
            needed = output_of(build.ROOT / "devtools/setup.sh", "--minimal", "--list").split()
            make_system([*needed, *PACKAGES])


def main(arguments: list[str]) -> None:
    """Run a command inside, or a shell."""
    prepare()
    command = entered(*arguments or ["bash"])
    os.execvp(command[0], tuple(command))
