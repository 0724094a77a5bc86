# SPDX-License-Identifier: BSD-3-Clause
"""Download DPDK's source package from the system's own apt sources, without root."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path


class DownloadError(Exception):
    """The source package cannot be had; the text says why."""


def apt(*command: str, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=cwd, text=True, capture_output=True, check=False,
                          env=os.environ | {"LC_ALL": "C"})


def apt_errors(result: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in result.stderr.splitlines() if line.startswith(("E: ", "W: Failed"))]
    return f" ({lines[0]})" if lines else ""


def offers(package: str, *options: str) -> list[tuple[str, str]]:
    """List the version and archive address of each offer of a package."""
    rows = [line.split("|") for line in apt("apt-cache", *options, "madison", package)
            .stdout.splitlines()]
    return [(row[1].strip(), row[2].split()[0]) for row in rows if len(row) == 3]


def system_source_files() -> list[Path]:
    settings = apt("apt-config", "shell", "LIST", "Dir::Etc::SourceList/f",
                   "PARTS", "Dir::Etc::SourceParts/d").stdout
    paths = dict(word.split("=", 1) for word in shlex.split(settings))
    parts = Path(paths["PARTS"])
    files = [Path(paths["LIST"]), *sorted(parts.glob("*.list")), *sorted(parts.glob("*.sources"))]
    return [path for path in files if path.is_file() and os.access(path, os.R_OK)]


def as_source_entries(path: Path) -> list[str]:
    """Turn the entries of a sources file, in either of apt's formats, into deb-src entries."""
    text = path.read_text(errors="replace")
    if path.suffix == ".sources":
        return [re.sub(r"(?im)^Types:.*$", "Types: deb-src", stanza)
                for stanza in re.split(r"\n\s*\n", text)]
    return ["deb-src " + rest for rest in re.findall(r"(?m)^[ \t]*deb[ \t]+(.*)$", text)]


def write_private_sources(folder: Path) -> None:
    """Copy the entries that offer DPDK, or all of them if apt has no lists to tell by."""
    hosts = {re.sub(r"^[^/]*/+", "", address).rstrip("/") for _, address in offers("libdpdk-dev")}
    for index, path in enumerate(system_source_files()):
        entries = [entry for entry in as_source_entries(path)
                   if not hosts or any(host in entry for host in hosts)]
        suffix = ".sources" if path.suffix == ".sources" else ".list"
        (folder / f"{index}{suffix}").write_text("\n\n".join(entries) + "\n")


def upstream_version(debian_version: str) -> str:
    """22.11.11-0+deb12u1 gives 22.11.11, and 24.11-1 gives 24.11.0."""
    match = re.match(r"(?:\d+:)?(\d+\.\d+)(\.\d+)?", debian_version)
    return match[1] + (match[2] or ".0") if match else debian_version


def download(version: str, folder: Path) -> Path:
    """Fetch the upstream tarball of this DPDK version into an empty folder; return its path."""
    if shutil.which("apt-get") is None:
        raise DownloadError("this system has no apt")
    for name in ("sources", "lists/partial", "cache"):
        (folder / name).mkdir(parents=True)
    write_private_sources(folder / "sources")
    # The hooks of an update act on the system's own caches.
    (folder / "apt.conf").write_text("".join(
        f"#clear APT::Update::{hook};\n"
        for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")))
    options = ["-c", f"{folder}/apt.conf",
               f"-oDir::Etc::SourceList={os.devnull}", f"-oDir::Etc::SourceParts={folder}/sources",
               f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}/cache",
               "-oAcquire::Retries=3", "-oAcquire::Languages=none"]

    # One unreachable archive does no harm if another has the package.
    update = apt("apt-get", *options, "update")
    versions = sorted({offered for offered, _ in offers("dpdk", *options)})
    if not versions:
        raise DownloadError("apt finds no source package for dpdk" + apt_errors(update))
    matching = [offered for offered in versions if upstream_version(offered) == version]
    if not matching:
        raise DownloadError(f"apt offers the source of {', '.join(versions)} only, so "
                            "libdpdk-dev may need an upgrade")

    result = apt("apt-get", *options, "source", "--download-only", f"dpdk={matching[-1]}",
                 cwd=folder)
    tarballs = [path for path in folder.glob("dpdk_*.orig.tar.*") if path.suffix != ".asc"]
    if result.returncode != 0 or not tarballs:
        raise DownloadError("the source package could not be downloaded" + apt_errors(result))
    return tarballs[0]
