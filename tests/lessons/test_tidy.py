"""Tidying lessons in an editor."""

import shlex

import pytest
from machine import CLI, LESSON, posix_only, script, text_of
from promoting import loaded, promote

pytestmark = posix_only
TABS, DATES = "Indent makefiles with tabs.", "Write dates year first."


def tidy(machine, *edits, then="", status=0):
    """Through an editor that makes these sed edits."""
    sed = shlex.join(["sed", *(part for edit in ("s/^//", *edits) for part in ("-e", edit))])
    editor = script(machine.home / "editor", f'cp "$1" ~/offered; {sed} ~/offered > "$1"\n{then}')
    return machine.json("lessons", "tidy", env={"EDITOR": str(editor)}, status=status)


def summaries(machine):
    return sorted(each["summary"] for each in machine.lessons("--all"))


def test_candidates_come_first_and_all_are_kept(alpha):
    gone = alpha.project("gone")
    for words in (DATES, LESSON, "Wait for the user to agree before a push."):
        alpha.capture(words)
    alpha.capture(TABS, cwd=gone)
    gone.rmdir()
    assert tidy(alpha)["run"] is None
    starts = [line[:7] if line[0] == "#" else line[:4] for line in text_of(alpha.home / "offered").split("\n") if line]
    assert starts[:7] == ["# Alike", "keep", "keep", "# From ", "keep", "# Never", "keep"]


def test_edits_across_stores_are_one_run_and_dropping_retires_a_rule(alpha):
    promote(alpha, alpha.capture())
    alpha.run("store", "add", "work")
    alpha.capture(TABS, "--store", "work")
    alpha.capture(DATES)
    before = summaries(alpha)
    tidy(alpha, "/push/s/^keep/d/", "s/with tabs/by tab/", "/dates/s/^keep/everywhere/")
    assert {each["summary"]: each["everywhere"] for each in alpha.lessons("--all")} == {
        "Indent makefiles by tab.": False,
        DATES: True,
    }
    assert loaded(alpha) == ""
    alpha.run("undo", "--yes")
    assert (summaries(alpha), bool(loaded(alpha))) == (before, True)


def test_a_merge_keeps_the_words_of_the_line_above(alpha):
    alpha.capture(TABS), alpha.capture(DATES)
    tidy(alpha, "/tabs/{s/^keep/m/;h;d;}", "/dates/G")
    assert summaries(alpha) == [DATES]


@pytest.mark.parametrize(
    ("edit", "then", "status"), [("/^keep/d", "", 0), ("d", "", 0), ("s/^keep/d/", "exit 1", None)]
)
def test_a_removed_line_an_empty_file_and_a_failed_editor_change_nothing(alpha, edit, then, status):
    alpha.capture()
    tidy(alpha, edit, then=then, status=status)
    assert (tidy(alpha)["run"], summaries(alpha)) == (None, [LESSON])


def test_a_bad_line_is_named_and_the_edits_come_back(alpha):
    alpha.capture(TABS), alpha.capture(DATES)
    assert "line 3: 'zap'" in str(tidy(alpha, "/tabs/s/^keep/drop/", "/dates/s/^keep/zap/", status=None))
    assert len(summaries(alpha)) == 2
    tidy(alpha, "s/^zap/keep/")
    assert summaries(alpha) == [DATES]


def test_a_lesson_that_changed_meanwhile_is_not_overwritten(alpha):
    meanwhile = shlex.join([*map(str, CLI), "lessons", "edit", alpha.capture(), "--summary", TABS]) + " >/dev/null"
    assert "has changed" in str(tidy(alpha, "s/^keep/drop/", then=meanwhile, status=None))
    assert summaries(alpha) == [TABS]


def test_text_cannot_forge_a_line(alpha):
    alpha.run("lessons", "edit", alpha.capture(TABS), "--summary", f"Hm\u2028\rx\ndrop {alpha.capture()} x")
    assert (tidy(alpha)["run"], len(summaries(alpha))) == (None, 2)
    assert not any(line.startswith("drop") for line in text_of(alpha.home / "offered").splitlines())
