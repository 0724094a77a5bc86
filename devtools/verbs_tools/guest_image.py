# SPDX-License-Identifier: BSD-3-Clause
"""Makes what QEMU boots out of Debian's packages, and keeps it in the build folder."""

import functools
import lzma
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import Failure, commands
from .build import BUILD

FOLDER = BUILD / "guest"
KERNEL = FOLDER / "vmlinux"
INITRD = FOLDER / "initrd.cpio"
INIT = Path(__file__).with_name("guest_init.sh")
KERNEL_METAPACKAGE = "linux-image-amd64"
# Soft-RoCE asks for crc32 by name, so no module lists it as a dependency.
MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "veth", "crc32_generic",
           "rdma_rxe", "rdma_ucm")

output_of = functools.partial(commands.output_of, task="making the guest")


def download_with(options: list[str], folder: Path) -> None:
    needs = output_of("apt-cache", *options, "depends", KERNEL_METAPACKAGE, cwd=folder)
    kernel = re.search(r"Depends: (linux-image-\S+)", needs)
    if kernel is None:
        raise Failure(f"apt offers no {KERNEL_METAPACKAGE}; the guest needs Debian on x86-64")
    output_of("apt-get", *options, "download", kernel[1], "busybox-static", cwd=folder)


def packages() -> list[Path]:
    """The kernel's and busybox's. They are only unpacked, never installed."""
    cache = FOLDER / "packages"
    if not cache.is_dir():
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            fresh = Path(scratch, "packages")
            fresh.mkdir()
            try:
                download_with([], fresh)
            except Failure:
                # The system's lists may be absent, or name a kernel that has been replaced.
                Path(scratch, "lists/partial").mkdir(parents=True)
                private = [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
                output_of("apt-get", *private, "update", cwd=fresh)
                download_with(private, fresh)
            fresh.rename(cache)
    return sorted(cache.glob("*.deb"))


def gather_modules(tree: Path, target: Path) -> None:
    """Copy MODULES and what they depend on, under names that sort in the order of loading."""
    files = {path.name.partition(".")[0].replace("-", "_"): path for path in tree.rglob("*.ko*")}
    seen: set[str] = set()

    def add(name: str) -> None:
        if name in seen or name not in files:  # one without a file is built in
            return
        seen.add(name)
        code = files[name].read_bytes()
        if files[name].suffix == ".xz":
            code = lzma.decompress(code)
        needs = re.search(rb"\0depends=([^\0]*)", code)
        for needed in needs[1].decode().split(",") if needs else ():
            add(needed.replace("-", "_"))
        (target / f"{len(list(target.iterdir())):02}-{name}.ko").write_bytes(code)

    for name in MODULES:
        add(name)


def unpack() -> None:
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        tree, root = Path(scratch, "tree"), Path(scratch, "root")
        for package in packages():
            output_of("dpkg-deb", "--extract", package, tree, cwd=FOLDER)
        (root / "modules").mkdir(parents=True)
        gather_modules(tree, root / "modules")
        shutil.copy(next(tree.glob("**/bin/busybox")), root)
        # QEMU boots the ELF kernel inside directly, which saves seconds of emulated unpacking.
        image = next(tree.glob("boot/vmlinuz-*")).read_bytes()
        start = image.find(b"\xfd7zXZ\0")
        KERNEL.write_bytes(lzma.LZMADecompressor().decompress(image[start:]) if start > 0
                           else image)
        root.rename(FOLDER / "root")


def prepare() -> None:
    """Bring KERNEL and INITRD up to date. Only the first call needs Debian's archive."""
    root = FOLDER / "root"
    FOLDER.mkdir(exist_ok=True)
    if not root.is_dir():
        unpack()
    shutil.copyfile(INIT, root / "init")
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    INITRD.write_bytes(subprocess.check_output([root / "busybox", "cpio", "-o", "-H", "newc"],
                                               input=names.encode(), cwd=root))
