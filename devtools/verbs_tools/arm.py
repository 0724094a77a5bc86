# SPDX-License-Identifier: BSD-3-Clause
"""Cross-builds the project for arm64 beside the build folder, and runs it under qemu-user."""

import contextlib
import fcntl
import functools
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from . import build, commands, debs

FOLDER = build.BUILD.with_name(f"{build.BUILD.name}-arm64")
SYSROOT = FOLDER / "sysroot"
BUILD = FOLDER / "build"
VERBS_SIM = BUILD / build.VERBS_SIM.relative_to(build.BUILD)
# The core of BlueField-2, which has no more than Armv8.0.
QEMU = ("qemu-aarch64", "-cpu", "cortex-a72", "-L", str(SYSROOT))

# These come with all that they depend on. Each package's name goes on with an ABI number.
LIBRARIES = ("libcmocka", "libjansson", "libmnl", "libpcap", "librdmacm", "librte-bus-auxiliary",
             "librte-bus-pci", "librte-bus-vdev", "librte-ethdev", "librte-mempool-ring", "zlib")
# These come alone, as does libdpdk-dev, which would bring 200 more. Many are here only because
# pkg-config insists on what a static link would need.
HEADERS = ("libbpf-dev", "libbsd-dev", "libc6-dev", "libcmocka-dev", "libdbus-1-dev",
           "libelf-dev", "libibverbs-dev", "libjansson-dev", "libmd-dev", "libmnl-dev",
           "libnl-3-dev", "libnl-route-3-dev", "libpcap-dev", "librdmacm-dev", "libssl-dev",
           "libsystemd-dev", "libxdp-dev", "linux-libc-dev", "zlib1g-dev")

APT_SETTINGS = """
#clear APT::Architectures;
APT { Architecture "arm64"; Architectures { "arm64"; }; };
Dir::State::status "/dev/null";
"""

CROSS_FILE = """
[binaries]
c = {compiler!r}
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = {qemu!r}

[properties]
sys_root = {root!r}
pkg_config_libdir = {pkg_config_folders!r}

[project options]
dpdk_source = {dpdk_source!r}

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'armv8-a'
endian = 'little'
"""

run = functools.partial(commands.output_of, task="building for arm64")


def download_packages(folder: Path) -> list[Path]:
    archives = folder / debs.ARCHIVES
    apt = ("apt-get", debs.private_apt(folder, APT_SETTINGS))
    run(*apt, "update")
    # The host's version, since the driver headers are shared with its build.
    version = run("dpkg-query", "--show", "--showformat=${Version}", "libdpdk-dev")
    headers = [f"libdpdk-dev={version}", *HEADERS]
    needs = run("apt-cache", *apt[1:], "depends", "--recurse", "--important", *headers)
    libraries = re.findall(rf"(?m)^(?:{'|'.join(LIBRARIES)})\d[\w.]*$", needs)
    run(*apt, "install", "--download-only", "--yes", "ibverbs-providers", *libraries)
    # libpcap-dev is empty, and only depends on the package that has the headers.
    headers += re.findall(r"(?m)^libpcap[\d.]+-dev$", needs)
    run(*apt, "download", *headers, cwd=archives)
    return sorted(archives.glob("*.deb"))


def make_links_relative(root: Path) -> None:
    """An absolute link would lead out of the folder, to the host's files."""
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def make_sysroot() -> None:
    """Debian's packages for arm64 are only unpacked, never installed."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        root = Path(scratch, "root")
        for package in download_packages(Path(scratch)):
            run("dpkg-deb", "--extract", package, root)
        make_links_relative(root)
        root.rename(SYSROOT)


def configure() -> None:
    """A build folder holds absolute paths, so it is made anew if any of them has changed."""
    cache = ["ccache"] if shutil.which("ccache") else []
    settings = CROSS_FILE.format(
        compiler=[*cache, "aarch64-linux-gnu-gcc", f"--sysroot={SYSROOT}"], qemu=list(QEMU),
        root=str(SYSROOT), dpdk_source=build.dpdk_source(),
        pkg_config_folders=[str(SYSROOT / "usr" / folder / "pkgconfig")
                            for folder in ("lib/aarch64-linux-gnu", "share")])
    cross_file = FOLDER / "cross.ini"
    if (BUILD / "build.ninja").is_file() and cross_file.read_text() == settings:
        return
    shutil.rmtree(BUILD, ignore_errors=True)
    cross_file.write_text(settings)
    run("meson", "setup", BUILD, build.ROOT, "--cross-file", cross_file, "--werror",
        "-Ddebug=false", "-Dexamples=false")


@contextlib.contextmanager
def configured_build() -> Iterator[None]:
    """Runs that start together take turns."""
    FOLDER.mkdir(exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not SYSROOT.is_dir():
            make_sysroot()
        configure()
        yield


def make(*programs: Path) -> None:
    """Build the simulator and these files of BUILD."""
    with configured_build():
        run("ninja", "-C", BUILD, *(path.relative_to(BUILD) for path in (VERBS_SIM, *programs)))


def simulated(options: Sequence[str], command: Sequence[str | Path]) -> list[str | Path]:
    """The command that runs an arm64 program, after any options for QEMU, on the simulator.

    The launcher is for arm64 too, since it shares structures with the library that it preloads.
    The host's dynamic linker says that it cannot load that library into QEMU, and goes on.
    """
    return [*QEMU, VERBS_SIM, *options, "--", *QEMU, *command]


def main(_arguments: list[str]) -> None:
    """Print the folder of the cross build, once it has the compiler's command lines."""
    with configured_build():
        run("ninja", "-C", BUILD, "build.ninja")
    print(BUILD)
