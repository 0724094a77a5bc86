# SPDX-License-Identifier: BSD-3-Clause
"""verbs-check --selftest --tune: what its report holds and concludes, and never a speed."""

import pytest

from check_helpers import check, simulate
from verbs_tools.build import VERBS_CHECK

TUNE = ("--selftest", "--tune")
MEASURES = ["mpps_64", "mpps_256", "round_trip_us"]
KEYS = {"compress", "mprq", "empw", "tx_inline", "end_padding", "uncached_doorbell", "blueflame"}


def with_result(result, report):
    return {entry["arguments"]: entry for entry in report["settings"] if entry["result"] == result}


def clearly_more(more, less):
    return min(more["runs"]) > max(less["runs"]) and more["median"] > 1.02 * less["median"]


def test_each_setting_is_measured_and_judged_by_its_runs():
    result, report = check("--strict-exit --nic a,model=cx7 --nic b --cable a:b", *TUNE, "a", "b")
    assert result.returncode == 0 and report["ok"] and "nothing of a card" in report["warning"]
    measured = with_result("passed", report)
    assert len(measured) == len(report["settings"]) and list(report["best"]) == MEASURES
    assert {name.partition("=")[0] for name in measured} == KEYS | {""}
    assert {"mprq=1", "compress=basic", "compress=enhanced"} <= set(measured)
    baseline = measured.pop("")
    for key in MEASURES:
        more, less = ("worse", "better") if key == "round_trip_us" else ("better", "worse")
        winners = {}
        for name, entry in measured.items():
            figures = entry[key]
            assert len(figures["runs"]) == 5 and figures["median"] == sorted(figures["runs"])[2] > 0
            verdict = "within the noise"
            if clearly_more(figures, baseline[key]):
                verdict = more
            elif clearly_more(baseline[key], figures):
                verdict = less
            assert figures["verdict"] == verdict
            if verdict == "better":
                winners[f"dev=a,{name}"] = figures["median"]
        choose = max if more == "better" else min
        assert report["best"][key]["arguments"] == choose(winners, key=winners.get, default="dev=a")


def test_in_loopback_the_text_says_what_was_left_out_and_why():
    result = simulate("--nic a,without=write-combining", VERBS_CHECK, *TUNE, "a,tx_inline=64")
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("Best arguments: dev=a,tx_inline=64") == len(MEASURES)
    assert "blueflame=1: not applicable: " in result.stdout
    assert "compress=enhanced: not applicable: " in result.stdout
    assert "no write-combining" in result.stdout
    assert "tx_inline=268: not applicable: the command line sets tx_inline=" in result.stdout
    assert result.stdout.endswith("the figures say nothing of a card.\n")


def test_a_lost_frame_fails_the_run_and_nothing_is_recommended():
    result, report = check("--nic a --fault a:rx-error,after=100", *TUNE, "a")
    assert result.returncode == 1 and not report["ok"] and report["best"] == {}
    assert "lost" in with_result("failed", report)[""]["detail"]


@pytest.mark.parametrize("arguments, status, message", [
    (("--tune", "a"), 2, "goes with --selftest"),
    ((*TUNE, "a,rings=verbs"), 1, "is for rings=direct")])
def test_a_wrong_use_is_explained(arguments, status, message):
    result = simulate("--nic a", VERBS_CHECK, *arguments)
    assert result.returncode == status and message in result.stderr
