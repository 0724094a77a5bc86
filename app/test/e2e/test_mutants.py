# SPDX-License-Identifier: BSD-3-Clause
"""Which changes devtools/mutate.sh finds in C, and how it samples them."""

import subprocess

import pytest

from verbs_tools import Failure
from verbs_tools.build import ROOT
from verbs_tools.coverage import table_by_folder
from verbs_tools.mutants import find_mutants, shuffled
from verbs_tools.mutate import (KILLED, NOT_COMPILED, SAME_CODE, SURVIVED, Sample, Verdict, named,
                                report)

SOURCE = """\
/* a < b, 1 */
#include <sys/types.h>
#define MASK                                   \\
\t(0x0fU << 1)

static_assert(MASK > 2,
\t      "3 + 4");

static int
count(const struct item *item, int *total)
{
\tconst char *name = "5 - 6";
\tint left;

\tif (!item->ready &&
\t    *total <= -MASK)
\t\tgoto out;
\tfor (left = MASK; left; left--)
\t\t*total += weigh(name,
\t\t\t\t&left);
out:
\tnote(total);
\treturn true;
}
"""
MUTANTS = find_mutants("a.c", SOURCE)


def test_each_operator_is_found_in_code_and_nowhere_else():
    assert [f"{mutant.name} {mutant.change()}" for mutant in MUTANTS] == [
        "a.c:4:3:constant `0x0fU` -> `0x10U`",
        "a.c:4:9:arithmetic `<<` -> `>>`",
        "a.c:4:12:constant `1` -> `0`",
        "a.c:15:6:negation `!item->ready && *total <= -MASK`"
        " -> `!(!item->ready && *total <= -MASK)`",
        "a.c:15:6:logical `!` -> ``",
        "a.c:15:19:logical `&&` -> `||`",
        "a.c:16:13:relational `<=` -> `<`",
        "a.c:17:3:deletion `goto out;` -> `;`",
        "a.c:18:30:arithmetic `--` -> `++`",
        "a.c:19:3:deletion `*total += weigh(name, &left);` -> `;`",
        "a.c:19:10:arithmetic `+=` -> `-=`",
        "a.c:22:2:deletion `note(total);` -> `;`",
        "a.c:23:9:constant `true` -> `false`",
    ]


def test_a_mutant_changes_its_own_statement_and_moves_no_line():
    for mutant in MUTANTS:
        pairs = zip(SOURCE.split("\n"), mutant.apply(SOURCE).split("\n"), strict=True)
        changed = {line for line, (old, new) in enumerate(pairs, 1) if old != new}
        assert mutant.line in changed
        assert changed <= set(mutant.statement or [mutant.line])
        assert mutant.function == (range(11, 25) if mutant.line > 11 else range(0))


def test_a_seed_fixes_the_order_and_any_mutant_may_come_first():
    assert shuffled(MUTANTS, 7) == shuffled(MUTANTS[::-1], 7) != shuffled(MUTANTS, 8)
    assert {shuffled(MUTANTS, seed)[0] for seed in range(200)} == set(MUTANTS)


def test_a_discarded_mutant_is_replaced_and_left_out_of_the_tally():
    sample = Sample(MUTANTS, 3)
    outcomes = iter([KILLED, NOT_COMPILED, SURVIVED, SAME_CODE, KILLED])
    while mutant := sample.take():
        sample.record(mutant, Verdict(next(outcomes)))
    lines = report(sample.verdicts, {"a.c": "data path"}).splitlines()
    assert lines[:2] == ["survived: a.c:4:12:constant `1` -> `0`", "data path: 2 of 3 killed"]
    assert lines[-2:] == ["discarded: 1 that do not compile, 1 with the same object code",
                          "2 killed (0 by a timeout), 1 survived, 0 unreached"]


def test_a_name_stands_for_one_mutant_a_line_or_a_file():
    assert named(MUTANTS, ["a.c:15:6:logical"]) == [MUTANTS[4]]
    assert named(MUTANTS, ["a.c:4", "a.c:4:9"]) == MUTANTS[:3]
    assert named(MUTANTS, ["a.c"]) == MUTANTS
    with pytest.raises(Failure, match="no mutant 'a.c:1'; --list"):
        named(MUTANTS, ["a.c:1"])


def test_the_script_lists_mutants_of_each_area_under_names_of_their_own():
    listed = subprocess.run([ROOT / "devtools/mutate.sh", "--list"], check=True, text=True,
                            stdout=subprocess.PIPE).stdout.splitlines()
    names = {line.split()[0] for line in listed}
    assert len(names) == len(listed)
    assert {name.split("/")[0] for name in names} == {"datapath", "device", "queue", "ud"}


def test_coverage_is_added_up_by_folder():
    files = [{"filename": name, "line_covered": 3, "line_total": 4, "branch_covered": covered,
              "branch_total": 10}
             for name, covered in [("ud/a.c", 1), ("ud/b/c.h", 4), ("e/f.c", 10)]]
    assert [line.split() for line in table_by_folder(files).splitlines()[1:]] == [
        "e/ 3 of 4 75.0% 10 of 10 100.0%".split(),
        "ud/ 6 of 8 75.0% 5 of 20 25.0%".split(),
        "total 9 of 12 75.0% 15 of 30 50.0%".split(),
    ]
