# SPDX-License-Identifier: BSD-3-Clause
"""Print the folder that holds DPDK's driver headers, which distributions do not package.

They come from the source tree that the user names, else from an installed driver SDK, else from
the distribution's source package. They describe DPDK's internal structures, which may change in
any release, so only those of the installed library's exact version will do.
"""

import argparse
import sys
import tarfile
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True  # the source tree may be read-only, and stays clean
import debian_source  # noqa: E402

# An installed driver SDK lacks these if its DPDK was built without the bus.
OPTIONAL_HEADERS = (
    "drivers/bus/auxiliary/bus_auxiliary_driver.h",
    "drivers/bus/pci/bus_pci_driver.h",
)
HEADERS = (
    *OPTIONAL_HEADERS,
    "drivers/bus/vdev/bus_vdev_driver.h",
    "lib/eal/include/bus_driver.h",
    "lib/eal/include/dev_driver.h",
    "lib/ethdev/ethdev_driver.h",
    "lib/ethdev/ethdev_vdev.h",
    "lib/ethdev/rte_flow_driver.h",
)
TREE_FILES = (*HEADERS, "VERSION")  # VERSION is written last, so it marks a complete tree


class Refusal(Exception):
    """No fitting headers; the text names the cause and the remedy."""


def tree_version(tree: Path) -> str | None:
    version_file = tree / "VERSION"
    return version_file.read_text(errors="replace").strip() if version_file.is_file() else None


def check_tree(tree: Path, version: str) -> None:
    found = tree_version(tree)
    if found is not None and found != version:
        raise Refusal(f"{tree} is DPDK {found}, but the installed library is {version}. Drivers "
                      "use structures that differ between versions: set -Ddpdk_source to the "
                      f"source of {version}")
    for name in reversed(TREE_FILES):
        if not (tree / name).is_file():
            raise Refusal(f"{tree} is not a DPDK source tree, for it has no {name}: set "
                          f"-Ddpdk_source to the absolute path of the source of {version}")


def copy_headers(tree: Path, folder: Path) -> None:
    """Copy these headers alone, so that every public header stays the installed one."""
    folder.mkdir(exist_ok=True)
    for name in HEADERS:
        content = (tree / name).read_bytes()
        copy = folder / Path(name).name
        if not copy.exists() or copy.read_bytes() != content:  # spares a rebuild
            copy.write_bytes(content)


def unpack(tarball: Path, tree: Path) -> None:
    contents = {}
    with tarfile.open(tarball, "r|*") as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if name in TREE_FILES and (file := archive.extractfile(member)):
                contents[name] = file.read()
    for name in TREE_FILES:
        if name in contents:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(contents[name])


def packaged_tree(version: str, work: Path) -> Path:
    """Return the needed part of the source package, which is downloaded once."""
    tree = work / "dpdk-source"
    if tree_version(tree) != version or not all((tree / name).is_file() for name in HEADERS):
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            try:
                unpack(debian_source.download(version, Path(scratch)), tree)
            except debian_source.DownloadError as error:
                raise Refusal(f"DPDK {version} is installed without its driver headers, and "
                              f"{error}. Set -Ddpdk_source to the source of {version}, or "
                              "install DPDK with -Denable_driver_sdk=true") from error
    return tree


def find_headers(version: str, installed: Path, source: str, work: Path) -> Path:
    needed = set(HEADERS) - set(OPTIONAL_HEADERS)
    if not source and all((installed / Path(name).name).is_file() for name in needed):
        return installed
    tree = Path(source).expanduser() if source else packaged_tree(version, work)
    check_tree(tree, version)
    copy_headers(tree, work / "dpdk-headers")
    return work / "dpdk-headers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dpdk-version", required=True, help="version of the installed library")
    parser.add_argument("--installed", type=Path, required=True, help="its include folder")
    parser.add_argument("--source", default="", help="a DPDK source tree")
    parser.add_argument("--work", type=Path, required=True, help="the build folder")
    args = parser.parse_args()
    try:
        print(find_headers(args.dpdk_version, args.installed, args.source, args.work.resolve()))
    except (Refusal, OSError, tarfile.TarError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
