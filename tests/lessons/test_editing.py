"""Editing a lesson changes its words, rating or reach, and nothing else."""

import subprocess

import pytest
from machine import LESSON, put
from promoting import promote

from feedback_tools.records.lessons import memory_line

MINE = "git@github.com:me/lessons.git"


@pytest.fixture
def blog(alpha):
    return alpha.project("blog", "https://github.com/me/blog")


@pytest.fixture
def job(alpha):
    return alpha.project("payroll", "git@github.com:acme/payroll.git")


def edit(machine, *arguments, **options):
    return machine.json("lessons", "edit", *arguments, **options)


def told(machine, folder):
    return machine.json("brief", cwd=folder)["lessons"]


def test_a_lesson_is_widened_narrowed_and_given_to_a_project(alpha, blog, job):
    lesson, third = alpha.capture(cwd=blog), alpha.project("third")
    edit(alpha, lesson, "--everywhere", cwd=job)
    assert told(alpha, third) == [lesson]
    assert edit(alpha, lesson, "--everywhere")["run"] is None
    edit(alpha, lesson, "--here", "--project", job)
    assert [told(alpha, each) for each in (blog, job, third)] == [[lesson], [lesson], []]
    alpha.run("undo")
    assert told(alpha, third) == [lesson]


def test_an_edit_lowers_every_rating_and_is_no_origin_or_relapse(alpha):
    lesson = alpha.capture(LESSON, "--impact", "high", session="one")
    alpha.capture("Pushed again", "--repeats", lesson, "--impact", "critical", session="two")
    promote(alpha, lesson)
    edit(alpha, lesson, "--summary", "Ask first", "--impact", "low")
    (found,) = alpha.lessons("--all")
    assert [found[key] for key in ("summary", "impact", "origins", "status")] == ["Ask first", "low", 2, "addressed"]


def test_a_migrated_lesson_keeps_its_line(alpha, blog, job):
    alpha.memory("feedback_tabs", project=blog, listed=False, description="A story of tabs")
    line = "Indent with tabs in every file that you write"
    put(alpha.folder(blog) / "MEMORY.md", f"- [feedback_tabs.md](feedback_tabs.md) — {line}\n")
    alpha.run("migrate", "--auto")
    edit(alpha, alpha.lessons()[0]["id"], "--everywhere", "--impact", "high")
    assert all(f"- {line} [" in alpha.run("brief", cwd=each).stdout for each in (blog, job))


def test_a_narrowing_is_sent_without_held_words(alpha, beta, blog, job, remote):
    for machine in (alpha, beta):
        put(machine.home / ".gitconfig", f'[url "{remote.as_posix()}"]\n\tinsteadOf = {MINE}\n')
        machine.run("store", "add", "codeassembly", "--remote", MINE, "--no-auto-sync")
    lesson = alpha.capture("Mind the zebra gateway when you deploy.", cwd=job)
    sent = alpha.capture(LESSON, "--repeats", lesson, "--everywhere", cwd=blog)
    for machine in (alpha, beta):
        machine.run("store", "sync")
    assert told(beta, beta.home) == [sent]
    edit(alpha, lesson, "--here", "--summary", "Mind the zebra", "--project", job, cwd=blog)
    for machine in (alpha, beta):
        machine.run("store", "sync")
    assert told(beta, beta.home) == []
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=remote)
    assert b"zebra" not in objects
    assert b"payroll" not in objects


def test_one_look_up_gives_the_rules_and_where_each_lesson_is_told(alpha, blog, job):
    alpha.run("install")
    here, there = alpha.capture("Indent with tabs", cwd=blog), alpha.capture("Tabs in makefiles", cwd=job)
    habit = alpha.capture("Einrückung nie mischen", "--everywhere", cwd=job)
    promote(alpha, alpha.capture())
    found = alpha.json("find-guidance", "tabs, indentation, Einrückung, 缩进", cwd=blog)
    assert {each["id"]: each["told"] for each in found["lessons"]} == {
        here: "here",
        there: "elsewhere",
        habit: "everywhere",
    }
    assert [(rule["scope"], rule["guarded"]) for rule in found["rules"]] == [("in every project", False)]


def test_a_capture_tells_of_a_relapse_and_how_to_change_its_reach(alpha):
    lesson = alpha.capture(session="one")
    assert "--everywhere\n" in alpha.run("capture-feedback", "Use tabs").stdout
    assert not alpha.json("capture-feedback", "Pushed", "--repeats", lesson)["relapsed"]
    promote(alpha, lesson)
    assert alpha.json("capture-feedback", LESSON)["relapsed"]
    assert "This is a relapse" in alpha.run("capture-feedback", "Pushed again", "--repeats", lesson).stdout


@pytest.mark.parametrize(
    "start",
    ["feedback_tabs.md — ", "[feedback_tabs.md](./feedback_tabs.md): ", "`tabs.md` - ", "**feedback-tabs**: "],
)
def test_a_line_does_not_name_the_memorys_file(start):
    assert memory_line("Story", f"{start}use tabs in every file here") == "use tabs in every file here"


@pytest.mark.parametrize("start", ["CLAUDE.md: ", "docs/plan.md — ", "pre-commit: ", "notes.md must "])
def test_a_line_keeps_the_file_that_it_is_about(start):
    assert memory_line("Story", f"{start}stay short and up to date").startswith(start)


def test_rewording_a_one_line_lesson_leaves_none_of_its_old_words(alpha):
    lesson = alpha.capture("Never write comments")
    edit(alpha, lesson, "--summary", "No comments that only repeat the code")
    current = [event["body"] for event in alpha.json("lessons", "show", lesson)["events"] if event["current"]]
    assert [body.split("\n")[0] for body in current] == ["No comments that only repeat the code"]
