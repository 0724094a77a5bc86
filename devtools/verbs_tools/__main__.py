# SPDX-License-Identifier: BSD-3-Clause
"""Usage: python3 devtools/verbs_tools MODULE [ARG]... calls that module's main()."""

import importlib
import signal
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])
from verbs_tools import Failure  # noqa: E402


def main(name: str, *arguments: str) -> None:
    # As exceptions, these signals stop child processes and remove scratch files on their way out.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        importlib.import_module(f"verbs_tools.{name}").main(list(arguments))
    except Failure as failure:
        sys.exit(f"{name}: {failure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
