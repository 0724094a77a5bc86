# SPDX-License-Identifier: BSD-3-Clause
"""The project as `meson install` and the Debian package leave it, with the checkout gone."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from typing import Sequence

import pytest

import readme
from by_address import OURS, THEIRS, allow, card_with, ports_of
from e2e_helpers import read_frames, run, succeed
from example_runs import NO_PRELOAD
from lab import NIC_SPECS, PCI
from private_root import private_root
from verbs_tools import build, captures
from verbs_tools.testpmd import Setup, Testpmd, eal_options

pytestmark = pytest.mark.slow

PACKAGE_SCRIPT = build.ROOT / "devtools/package.sh"
DPDK_VERSION = succeed("pkg-config", "--modversion", "libdpdk").strip()

# What is typed after sudo is meant for a machine with a card and hugepages. These stand in.
STAND_INS = {
    "sudo": 'PATH="${0%/*}/card:$PATH" exec verbs-sim --nic mlx5_0,pci=0000:7f:00.0 -- "$@"',
    "card/dpdk-testpmd": 'exec /usr/bin/dpdk-testpmd --no-huge --no-shconf -m 1024 "$@"',
    "card/dpdk-hugepages.py": '/usr/bin/dpdk-hugepages.py --help | grep -e "$1 "',
}


@dataclass(frozen=True)
class InstalledSetup(Setup):
    prefix: Sequence[str] = ()

    def command(self, *simulator_options):
        _built, *arguments = super().command(*simulator_options)
        return [*NO_PRELOAD, *self.prefix, "verbs-sim", *arguments]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Where the README's commands are typed. They use the checkout's build folder."""
    folder = tmp_path_factory.mktemp("my clone")
    (folder / "devtools").symlink_to(build.ROOT / "devtools")
    return folder


@pytest.fixture(scope="module")
def package(clone):
    quick = {"DEB_CFLAGS_APPEND": "-O1 -g0", "DEB_BUILD_OPTIONS": "noautodbgsym"}
    printed = succeed("bash", "-ec", readme.PACKAGE, cwd=clone, env=quick)
    (path,) = (clone / readme.PACKAGE.split()[-1]).iterdir()
    assert printed == f"{path.relative_to(clone)}\n"
    return path


@pytest.fixture(scope="module")
def by_meson(tmp_path_factory):
    with private_root(tmp_path_factory.mktemp("root")) as root:
        root.succeed("meson", "install", "--no-rebuild", "-C", build.BUILD)
        root.succeed("ldconfig")
        root.hide(build.BUILD, build.ROOT)
        yield root


@pytest.fixture(scope="module")
def by_package(clone, package, tmp_path_factory):
    with private_root(tmp_path_factory.mktemp("root")) as root:
        readme.assert_succeeds(readme.INSTALL.removeprefix("sudo "), *root.enter(clone))
        root.hide(build.BUILD, build.ROOT)
        yield root


@pytest.fixture(params=["meson", "package"])
def system(request):
    return request.getfixturevalue("by_" + request.param)


def installed_file(system, module, path):
    return system.succeed("pkg-config", "--variable=prefix", module).strip() + "/" + path


@pytest.mark.root
def test_stock_testpmd_forwards_a_capture(system, tmp_path):
    frames = list(captures.generate(2000))
    captures.write(tmp_path / "in", frames)
    setup = InstalledSetup(nics=["mlx5_0", "mlx5_1,tx=out"], prefix=system.enter(tmp_path))
    with Testpmd(setup, tmp_path) as testpmd:
        testpmd.start_lossless()
        testpmd.control("replay", "mlx5_0", "in")
        testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")
        testpmd.quit()
    assert read_frames(tmp_path / "out") == frames


@pytest.mark.root
def test_the_plug_in_takes_a_claimed_function_ahead_of_net_mlx5(system, tmp_path):
    frames = list(captures.generate(500))
    captures.write(tmp_path / "in", frames)
    setup = InstalledSetup(nics=[NIC_SPECS[0], f"{NIC_SPECS[1]},tx=out"], ports=[],
                           eal=allow(f"{PCI[0]},driver=verbs", PCI[1]),
                           prefix=system.enter(tmp_path))
    with Testpmd(setup, tmp_path) as testpmd:
        assert ports_of(testpmd) == card_with(OURS, THEIRS)
        testpmd.start_lossless()
        testpmd.control("replay", "mlx5_0", "in")
        testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")
        testpmd.quit()
    assert read_frames(tmp_path / "out") == frames


@pytest.mark.root
@pytest.mark.parametrize("system, linkage", [("meson", "shared"), ("package", "static")],
                         indirect=["system"])
def test_an_example_builds_with_pkg_config(system, linkage, tmp_path):
    source = installed_file(system, "net_verbs", "share/doc/net-verbs/examples/fault_test.c")
    static = ["--static"] if linkage == "static" else []
    flags = shlex.split(system.succeed("pkg-config", "--cflags", "--libs", *static, "net_verbs",
                                       "verbs-sim"))
    system.succeed("cc", source, "-o", tmp_path / "test", *flags)
    assert ("librte_" in succeed("readelf", "--dynamic", tmp_path / "test")) == (not static)
    output = system.succeed("verbs-sim", "--", tmp_path / "test", *eal_options(64), "--no-pci",
                            "--vdev=net_verbs0,dev=mlx5_0")
    assert "ok: after closing" in output


@pytest.mark.root
def test_verbs_check_works_beside_the_installed_driver(system):
    # It has the driver linked in, and the EAL now loads a second one.
    assert "--vdev net_verbs0,dev=mlx5_0" in system.succeed("verbs-sim", "--", "verbs-check")


@pytest.mark.root
@pytest.mark.parametrize("line", readme.ON_A_CARD)
def test_the_readme_s_command_for_a_card(by_package, line, tmp_path):
    (tmp_path / "card").mkdir()
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    readme.assert_succeeds(line, *by_package.enter(tmp_path),
                           f"PATH={tmp_path}:{os.environ['PATH']}")


def man_page(system, name):
    result = run(*system.enter(), "man", "--warnings", "--no-hyphenation", name,
                 env={"LC_ALL": "C"})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.root
@pytest.mark.parametrize("program", ["verbs-check", "verbs-sim"])
def test_man_page_has_every_option(system, program):
    options = set(re.findall(r"--\w[\w-]*", system.succeed(program, "--help")))
    assert len(options) > 2
    assert options <= set(re.findall(r"--\w[\w-]*", man_page(system, program)))


@pytest.mark.root
def test_man_page_has_every_device_argument(system):
    library = system.succeed("pkg-config", "--variable=libdir", "net_verbs").strip()
    drivers = json.loads(system.succeed("/usr/bin/python3", "/usr/bin/dpdk-pmdinfo.py",
                                        f"{library}/librte_net_verbs.so"))
    (parameters,) = [driver["params"] for driver in drivers if driver["name"] == "net_verbs"]
    assert set(re.findall(r"\w+=", parameters)) <= set(re.findall(r"\w+=",
                                                                  man_page(system, "net_verbs")))


def test_lintian_finds_no_error(package):
    succeed("lintian", "--allow-root", "--fail-on=error", package)


@pytest.mark.parametrize("offered, fits", [
    ("{year}.{month}.{patch}-1", True),
    ("{year}.{month}.{patch}-0+deb12u9", True),
    ("{year}.{month}.{next}-1", False),
    ("{year}.{month}~rc1-1", False),
])
def test_package_needs_its_own_dpdk_release(package, offered, fits):
    year, month, patch = DPDK_VERSION.split(".")
    version = offered.format(year=year, month=month, patch=patch, next=int(patch) + 1)
    abi = re.search(r"librte_ethdev\.so\.(\d+)", succeed("readelf", "--dynamic", build.DRIVER))[1]
    bounds = re.findall(rf"librte-ethdev{abi} \((\S+) (\S+)\)",
                        succeed("dpkg-deb", "--field", package, "Depends"))
    assert fits == all(run("dpkg", "--compare-versions", version, *bound).returncode == 0
                       for bound in bounds)


def test_package_brings_the_default_mempool_driver(package):
    assert re.search(r"librte-mempool-ring\d+", succeed("dpkg-deb", "--field", package, "Depends"))


@pytest.mark.parametrize("arguments, words", [
    ([], "folder"), (["a", "b"], "folder"), (["--fast"], "--help"),
    (["/dev/null/packages"], "cannot write to /dev/null/packages"),
])
def test_bad_command_line_gets_one_message(arguments, words, tmp_path):
    result = run(PACKAGE_SCRIPT, *arguments, cwd=tmp_path)
    (message,) = result.stderr.splitlines()
    assert result.returncode != 0 and words in message
    assert not list(tmp_path.iterdir())
