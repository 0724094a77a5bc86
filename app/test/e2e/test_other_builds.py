# SPDX-License-Identifier: BSD-3-Clause
"""Builds that differ from the usual one: within another project, and by clang."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from e2e_helpers import succeed
from example_runs import assert_forwards, assert_forwards_by_address
from verbs_tools import build

pytestmark = pytest.mark.slow

QUICK_AND_STRICT = ["--werror", "-Doptimization=1", "-Ddebug=false"]
SUBPROJECT = Path("subprojects/net_verbs")
DRIVER_FOLDER = build.DRIVER.parent.relative_to(build.BUILD)


def documented(language):
    """The one code block of this language in the manual's page on building."""
    (block,) = re.findall(rf"(?ms)^```{language}\n(.*?)^```",
                          (build.ROOT / "doc/building.md").read_text())
    return block


def repository_of_checkout(folder):
    """A git URL of the files as they are now, committed or not."""
    shutil.copytree(build.ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost",
           "-c", "commit.gpgsign=false"]
    succeed(*git, "init", "--initial-branch=main")
    succeed(*git, "add", ".")
    succeed(*git, "commit", "--message=snapshot")
    return folder.as_uri()


@pytest.fixture
def parent_build(tmp_path):
    """The configured build folder of an application that takes the driver as the manual says."""
    project = tmp_path / "application"
    (project / "subprojects").mkdir(parents=True)
    url = repository_of_checkout(tmp_path / "repository")
    (project / "subprojects/net_verbs.wrap").write_text(documented("ini").replace("URL", url))
    (project / "meson.build").write_text("project('application', 'c')\n" + documented("meson"))
    shutil.copy(build.ROOT / "examples/forward.c", project / "main.c")
    shutil.copy(build.ROOT / "examples/setup.h", project)

    succeed("meson", "setup", "build", *QUICK_AND_STRICT, "-Dnet_verbs:werror=true",
            f"-Dnet_verbs:dpdk_source={build.dpdk_source()}",
            cwd=project, env={"CC": "clang"})
    return project / "build"


def sample_of_objects(folder):
    """One object file of each target that holds code of the driver or of the application."""
    samples = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        source = (folder / entry["file"]).resolve()
        is_driver = source.is_relative_to(folder.parent / SUBPROJECT / DRIVER_FOLDER)
        if is_driver or source == folder.parent / "main.c":
            samples.setdefault(Path(entry["output"]).parent, entry["output"])
    return list(samples.values())


def test_an_application_takes_the_driver_as_a_subproject_from_git(parent_build, tmp_path):
    """Being a subproject changes paths and flags, and not the code. So a sample of the driver is
    compiled, and the application's own link command then gets the main build's archives."""
    objects = sample_of_objects(parent_build)
    assert len(objects) >= 2
    succeed("ninja", "-C", parent_build, *objects)

    link = succeed("ninja", "-C", parent_build, "-t", "commands", "-s", "application")
    words = [build.BUILD / Path(word).relative_to(SUBPROJECT)
             if Path(word).is_relative_to(SUBPROJECT) else word for word in shlex.split(link)]
    succeed(*words, cwd=parent_build)
    assert_forwards(parent_build / "application", tmp_path)
    assert_forwards_by_address(parent_build / "application", tmp_path, claimed=1)


@pytest.mark.long  # it compiles the whole driver once more
def test_clang_builds_the_whole_driver_as_a_subproject(parent_build, tmp_path):
    succeed("ninja", "-C", parent_build, "application")
    assert "clang" in succeed("readelf", "--string-dump=.comment", parent_build / "application")
    assert_forwards(parent_build / "application", tmp_path)
    assert_forwards_by_address(parent_build / "application", tmp_path, claimed=1)
