# SPDX-License-Identifier: BSD-3-Clause
"""The simulator's folders depend on one another in one direction."""

import json
import subprocess

from layers import upward_includes, upward_symbols
from verbs_tools.build import BUILD, ROOT

SIMULATOR = ROOT / "app/verbs-sim"
LAYERS = ["launcher", "preload", "cm", "uverbs", "devx", "loop", "wire", "steering", "queues",
          "engine", "device", "packet", "common", "include"]


def test_no_folder_includes_a_higher_one():
    assert upward_includes(SIMULATOR, LAYERS) == []


def test_no_folder_calls_a_higher_one():
    assert upward_symbols(SIMULATOR, LAYERS, BUILD) == []


def test_the_launcher_uses_nothing_of_the_library():
    launcher, *library, common, include = LAYERS
    assert upward_includes(SIMULATOR, [*library, launcher, common, include]) == []


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def compile_tree(root, build):
    build.mkdir()
    commands = []
    for number, source in enumerate(sorted(root.rglob("*.c"))):
        output = f"{number}.o"
        subprocess.run(["cc", "-c", source, "-o", output], cwd=build, check=True)
        commands.append({"directory": str(build), "file": str(source), "output": output})
    (build / "compile_commands.json").write_text(json.dumps(commands))


def test_an_include_that_leads_upward_or_hides_its_folder_is_reported(tmp_path):
    write_tree(tmp_path, {
        "high/a.h": '#include <sys/queue.h>\n#include "high/b.h"\n#include "low/deep/c.h"\n',
        "high/b.h": '#include "a.h"\n',
        "low/deep/c.h": '#include "high/a.h"\n# include <high/b.h>\n#include "low/../high/a.h"\n',
        "loose.c": "",
        "other/d.c": "",
    })
    assert upward_includes(tmp_path, ["high", "low", "gone"]) == [
        "gone/: no such folder",
        "high/b.h:1: a.h does not name its folder",
        "loose.c: is in no layer",
        "low/deep/c.h:1: high/a.h is above low/",
        "low/deep/c.h:2: high/b.h is above low/",
        "low/deep/c.h:3: low/../high/a.h does not name its folder",
        "other/d.c: is in no layer",
    ]


def test_a_call_behind_a_second_prototype_is_reported(tmp_path):
    root, build = tmp_path / "source", tmp_path / "build"
    write_tree(root, {
        "high/a.c": "int down(void); int up(void) { return down(); }"
                    "int getpid(void) { return 1; }",
        "low/b.c": "int up(void); int getpid(void); int down(void) { return up() + getpid(); }",
    })
    compile_tree(root, build)
    assert upward_includes(root, ["high", "low"]) == []
    assert upward_symbols(root, ["high", "low"], build) == [
        "low/b.c: uses up of high/, which is above low/"]

    (build / "1.o").unlink()
    assert upward_symbols(root, ["high", "low"], build) == ["low/b.c: is not built"]
