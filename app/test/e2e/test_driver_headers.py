# SPDX-License-Identifier: BSD-3-Clause
"""Each source of DPDK's driver headers, and the refusal of those that do not fit."""

import hashlib
import os
import re
import tarfile

import pytest

from e2e_helpers import run, succeed
from verbs_tools.build import ROOT

pytestmark = pytest.mark.slow

VERSION = succeed("pkg-config", "--modversion", "libdpdk").strip()
OTHER_VERSION = "21.11.9"
HEADERS = ["drivers/bus/auxiliary/bus_auxiliary_driver.h", "drivers/bus/pci/bus_pci_driver.h",
           "drivers/bus/vdev/bus_vdev_driver.h", "lib/eal/include/bus_driver.h",
           "lib/eal/include/dev_driver.h",
           "lib/ethdev/ethdev_driver.h", "lib/ethdev/ethdev_vdev.h", "lib/ethdev/rte_flow_driver.h"]


def make_tree(tree, version, origin):
    """A stand-in for DPDK's source, whose headers say where they came from."""
    for name in [*HEADERS, "lib/ethdev/rte_ethdev.h"]:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(f"/* {origin} */\n")
    (tree / "VERSION").write_text(version + "\n")
    return tree


class Machine:
    """The installed DPDK library, with an include folder and apt sources of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.build = folder / "build here"
        self.include = folder / "include"
        self.archive = folder / "archive"
        for name in ("include", "archive", "parts", "lists", "cache"):
            (folder / name).mkdir()
        libdir = succeed("pkg-config", "--variable=libdir", "libdpdk").strip()
        (folder / "libdpdk.pc").write_text(
            f"includedir={self.include}\nlibdir={libdir}\n"
            f"Name: DPDK\nDescription: DPDK\nVersion: {VERSION}\nLibs: -lrte_eal\n")
        (folder / "apt.conf").write_text(
            f'Dir::Etc::SourceList "{folder}/sources.list"; Dir::Cache "{folder}/cache";\n'
            f'Dir::Etc::SourceParts "{folder}/parts"; Dir::State::Lists "{folder}/lists";\n')
        (folder / "sources.list").write_text(f"deb [trusted=yes] file:{self.archive} ./\n")
        (self.archive / "Sources").write_text("")

    def offer(self, version):
        """Put a source package of DPDK into the archive."""
        tarball = self.archive / f"dpdk_{version}.orig.tar.xz"
        with tarfile.open(tarball, "w:xz") as archive:
            archive.add(make_tree(self.folder / version, version, f"package {version}"), "dpdk")
        content = tarball.read_bytes()
        with (self.archive / "Sources").open("a") as index:
            index.write(f"Package: dpdk\nBinary: dpdk\nVersion: {version}-0+deb12u1\n"
                        f"Directory: .\nChecksums-Sha256:\n {hashlib.sha256(content).hexdigest()} "
                        f"{len(content)} {tarball.name}\n\n")

    def install_sdk(self):
        for name in HEADERS:
            (self.include / os.path.basename(name)).write_text("/* SDK */\n")

    def configure(self, *options):
        # The stand-in has no rte_config.h, which would name the EAL's folder of drivers.
        return run("meson", "setup", "-Dsimulator=false", "-Dtests=false", "-Dautoload=false",
                   *options, self.build, ROOT,
                   env={"PKG_CONFIG_PATH": str(self.folder),
                        "APT_CONFIG": str(self.folder / "apt.conf")})

    def headers(self, *options):
        """Configure, and return the files of the header folder that the compiler is given."""
        result = self.configure(*options)
        assert result.returncode == 0, result.stdout
        folder = re.search(r"Driver headers *: (.*)", result.stdout)[1]
        assert f"-idirafter{folder}" in (self.build / "compile_commands.json").read_text()
        return {path.name: path.read_text() for path in (self.folder / folder).iterdir()}

    def refusal(self, *options):
        result = self.configure(*options)
        assert result.returncode != 0
        (message,) = [line for line in result.stdout.splitlines() if "ERROR" in line]
        assert "Traceback" not in result.stdout
        return message


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def headers_from(origin):
    return {os.path.basename(name): f"/* {origin} */\n" for name in HEADERS}


def test_installed_sdk_is_preferred_to_the_source_package(machine):
    machine.install_sdk()
    machine.offer(VERSION)
    assert machine.headers() == headers_from("SDK")


def test_named_tree_is_preferred_to_the_sdk(machine, tmp_path):
    machine.install_sdk()
    tree = make_tree(tmp_path / "my dpdk", VERSION, "tree")
    assert machine.headers(f"-Ddpdk_source={tree}") == headers_from("tree")


@pytest.mark.parametrize("sources_format", ["one-line", "deb822"])
def test_source_package_of_the_installed_version_is_downloaded_once(machine, sources_format):
    if sources_format == "deb822":
        (machine.folder / "sources.list").unlink()
        (machine.folder / "parts/local.sources").write_text(
            f"Types: deb\nURIs: file:{machine.archive}\nSuites: ./\nTrusted: yes\n")
    for version in (OTHER_VERSION, VERSION, "99.11.1"):
        machine.offer(version)
    assert machine.headers() == headers_from(f"package {VERSION}")
    assert not list((machine.folder / "lists").iterdir()), "the system's apt must be left alone"

    (machine.archive / "Sources").unlink()
    assert machine.headers("--reconfigure") == headers_from(f"package {VERSION}")


def test_tree_of_another_version_is_refused(machine, tmp_path):
    tree = make_tree(tmp_path / "old", OTHER_VERSION, "tree")
    message = machine.refusal(f"-Ddpdk_source={tree}")
    assert f"is DPDK {OTHER_VERSION}, but the installed library is {VERSION}" in message


def test_folder_that_is_no_tree_is_refused(machine, tmp_path):
    assert "is not a DPDK source tree" in machine.refusal(f"-Ddpdk_source={tmp_path}/absent")


def test_source_package_of_another_version_is_refused(machine):
    machine.offer(OTHER_VERSION)
    message = machine.refusal()
    assert OTHER_VERSION in message and VERSION in message and "-Ddpdk_source" in message


def test_archive_without_the_source_package_names_the_other_ways(machine):
    message = machine.refusal()
    assert "no source package" in message and "-Ddpdk_source" in message
