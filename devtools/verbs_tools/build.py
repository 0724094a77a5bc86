# SPDX-License-Identifier: BSD-3-Clause
"""Where the build folder and its products are."""

import json
import os
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NET_VERBS_BUILD") or ROOT / "build").resolve()
DRIVER = BUILD / "drivers/net/verbs/librte_net_verbs.so"
VERBS_SIM = BUILD / "app/verbs-sim/verbs-sim"
VERBS_CHECK = BUILD / "app/verbs-check/verbs-check"
VERBS_BENCH = BUILD / "app/verbs-bench/verbs-bench"


def introspect(topic: str) -> Any:
    return json.loads((BUILD / f"meson-info/intro-{topic}.json").read_text())


def dpdk_source() -> str:
    """The dpdk_source option that gives another build folder the same headers, offline."""
    chosen = next(option["value"] for option in introspect("buildoptions")
                  if option["name"] == "dpdk_source")
    downloaded = BUILD / "dpdk-source"
    return chosen or (str(downloaded) if downloaded.is_dir() else "")


def test_programs(suite: str = "") -> str:
    """The ninja targets that the tests of a meson suite, or of all, need. One to a line."""
    needed = {target for test in introspect("tests") for target in test["depends"]
              if not suite or f"net_verbs:{suite}" in test["suite"]}
    return "\n".join(os.path.relpath(target["filename"][0], BUILD)
                     for target in introspect("targets") if target["id"] in needed)


def main(arguments: list[str]) -> None:
    question, *rest = arguments
    print(dpdk_source() if question == "dpdk-source" else test_programs(*rest))
