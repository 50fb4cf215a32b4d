"""A capture is a change like any other, and an undo that may surprise asks first."""

import pytest
from faulty import at_every_step
from machine import LESSON, posix_only, put, tree
from promoting import loaded, promote

TABS = "Indent with tabs"


def summaries(machine):
    return sorted(lesson["summary"] for lesson in machine.lessons("--all"))


def refusal(machine, *arguments):
    before = tree(machine.store), machine.json("history")
    reply = machine.json("undo", *arguments, status=1)
    assert reply["error"] == "confirmation-required"
    assert (tree(machine.store), machine.json("history")) == before
    return reply["message"]


def migrate(machine):
    memory = machine.memory("pushes", LESSON)
    machine.run("migrate", "--auto")
    return memory


def test_a_bare_undo_takes_the_capture_and_a_second_asks_before_it_takes_the_migration(alpha):
    memory = migrate(alpha)
    run = alpha.json("capture-feedback", TABS)["run"]
    latest, _ = alpha.json("history")["runs"]
    assert (latest["id"], latest["command"]) == (run, "capture")
    undone = alpha.json("undo")
    assert (undone["run"], undone["sent"], len(alpha.events()), memory.exists()) == (run, 0, 1, False)
    assert "undone already" in refusal(alpha)
    alpha.run("undo", "--yes")
    assert memory.exists()


def test_the_journal_has_none_of_a_captures_words(alpha):
    alpha.capture(TABS)
    alpha.run("undo")
    assert tree(alpha.state / "runs")
    assert not any(b"tabs" in data for data, *_ in tree(alpha.state).values())


def test_a_retried_capture_is_one_change_and_can_be_made_again_once_undone(alpha):
    session = {"CLAUDE_CODE_SESSION_ID": "one"}
    first, second = (alpha.json("capture-feedback", TABS, env=session) for _ in range(2))
    assert [run["id"] for run in alpha.json("history")["runs"]] == [first["run"]] == [second["run"]]
    alpha.run("undo", first["run"][-6:])
    assert summaries(alpha) == []
    assert not alpha.json("capture-feedback", TABS, env=session)["retried"]
    assert summaries(alpha) == [TABS]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("link", ["--amend", "--repeats", "--replaces", None])
def test_undoing_a_capture_leaves_the_lesson_before_it_as_it_was(alpha, link, committed):
    first = alpha.capture(LESSON, session="one")
    if link:
        alpha.run("capture-event", "--store", "codeassembly", "--summary", TABS, "--body", TABS, link, first)
    else:
        alpha.capture(LESSON, session="two")
    if committed:
        alpha.run("store", "sync")
    alpha.run("undo")
    assert [(lesson["summary"], lesson["origins"]) for lesson in alpha.lessons("--all")] == [(LESSON, 1)]


def test_a_sync_is_no_change_and_undoing_a_sent_capture_says_that_it_was_sent(alpha, joined):
    alpha.capture(TABS)
    alpha.run("store", "sync")
    assert "It had been sent" in alpha.run("undo").stdout
    assert summaries(alpha) == []


def test_undoing_a_sent_migration_first_says_that_other_machines_will_lose_it(alpha, joined):
    alpha.run("store", "add", "codeassembly", "--repos", "*")
    memory = migrate(alpha)
    alpha.run("store", "sync")
    assert refusal(alpha).startswith("other machines will lose those lessons")
    alpha.run("undo", "--yes")
    assert memory.exists()


def test_undoing_a_capture_that_a_rule_rests_on_asks(alpha):
    captured = alpha.json("capture-feedback", LESSON)
    promote(alpha, captured["id"])
    assert "retires the rule" in refusal(alpha, captured["run"])
    assert alpha.json("undo", captured["run"], "--yes")["retiredRules"] == ["ask-first"]
    assert loaded(alpha) == ""


def test_a_capture_that_cannot_be_journalled_is_kept_and_no_bare_undo_passes_over_it(alpha):
    migrate(alpha)
    blocked = put(alpha.state / "captures", "")
    assert alpha.json("capture-feedback", TABS)["run"] is None
    blocked.unlink()
    assert TABS in summaries(alpha)
    assert "not in the history" in refusal(alpha)


@posix_only
@pytest.mark.slow
def test_a_killed_replacement_is_finished_by_running_it_again(alpha):
    promote(alpha, alpha.capture(LESSON))
    arguments = ["capture-feedback", TABS, "--replaces", "ask-first"]
    for number in at_every_step(alpha, "kill", arguments):
        run = alpha.quick(*arguments)["run"]
        latest = alpha.quick("history")["runs"][0]
        assert (latest["id"], latest["unfinished"], len(alpha.events()), loaded(alpha)) == (run, False, 2, ""), number
        assert [each["summary"] for each in alpha.quick("lessons", "list", "--all")["lessons"]] == [TABS], number


@posix_only
@pytest.mark.slow
def test_a_killed_undo_is_finished_by_running_it_again(alpha):
    captured = alpha.json("capture-feedback", LESSON)
    promote(alpha, captured["id"])
    arguments = ["undo", captured["run"], "--yes"]
    for number in at_every_step(alpha, "kill", arguments):
        alpha.quick(*arguments)
        assert (alpha.quick("lessons", "list", "--all")["lessons"], loaded(alpha)) == ([], ""), number
