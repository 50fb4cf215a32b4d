"""Ranking, merging and retracting lessons, and their relapses, through the CLI."""

import os

import pytest
from machine import LESSON
from promoting import loaded, promote


def test_ranking_goes_by_origins_impact_and_mistakes_and_says_why(alpha):
    alpha.capture("Plain")
    alpha.capture("Broken", "--mistake")
    alpha.capture("Grave", "--impact", "high")
    for session in "abc":
        alpha.capture("Often", session=session)
    alpha.run("capture-event", "--store", "codeassembly", "--summary", "Not feedback", "--body", "x")
    assert [(lesson["summary"], lesson["why"], lesson["ready"]) for lesson in alpha.lessons()] == [
        ("Often", "3 origins", True),
        ("Grave", "seen once, high impact", True),
        ("Broken", "seen once: thin evidence, 1 mistake", False),
        ("Plain", "seen once: thin evidence", False),
    ]


def test_similarity_only_suggests_and_a_merge_keeps_the_oldest_id(alpha):
    old, new = alpha.capture("Use yarn, not bun", session="a"), alpha.capture("Use bun, not yarn", session="b")
    assert [near["id"] for near in alpha.json("lessons", "show", old)["similar"]] == [new]
    alpha.run("lessons", "merge", new, old.lower())
    assert [(each["id"], each["events"], each["origins"]) for each in alpha.lessons()] == [(old, [old, new], 2)]
    assert alpha.json("lessons", "show", new)["lesson"]["id"] == old
    assert alpha.json("lessons", "merge", new, old)["run"] is None
    assert alpha.json("lessons", "merge", new, "nope", status=1)["error"] == "no-such-lesson"


@pytest.mark.parametrize("synced", [False, True])
@pytest.mark.parametrize(
    "change", [["merge"], ["retract"], ["address", "--by", "x"], ["promote", "--name", "n", "--body", "b"]]
)
def test_each_change_is_a_run_that_undo_reverses(alpha, change, synced):
    ids = [alpha.quick("capture-feedback", text)["id"] for text in ("One", "Two")]
    before = alpha.quick("lessons", "list")
    alpha.quick("lessons", *change, *ids)
    assert alpha.quick("lessons", "list") != before
    assert len(alpha.quick("lessons", "list", "--all")["lessons"]) == {"merge": 1, "retract": 0}.get(change[0], 2)
    if synced:
        alpha.quick("store", "sync")
    alpha.quick("undo")
    assert (alpha.quick("lessons", "list"), loaded(alpha), list(alpha.store.glob("rules/*"))) == (before, "", [])


def test_only_a_correction_made_after_the_rule_is_a_relapse(alpha):
    alpha.memory("first", LESSON, session="s1")
    alpha.run("migrate", "--auto")
    promote(alpha, alpha.lessons()[0]["id"], text="Ask the user before any push at all.")
    alpha.memory("dated", LESSON, session="s2", modified="2020-01-02")
    os.utime(alpha.memory("aged", LESSON, session="s3"), (1e9, 1e9))
    alpha.memory("copied-today", LESSON, session="s1")
    alpha.memory("echo", "Ask the user before any push at all.", session="s4")
    assert alpha.json("migrate", "--auto")["deleted"] == 4
    assert [(lesson["status"], lesson["origins"]) for lesson in alpha.lessons("--all")] == [("addressed", 3)]
    alpha.memory("fresh", LESSON, session="s5")
    alpha.run("migrate", "--auto")
    assert alpha.lessons()[0]["status"] == "relapsed"


def test_a_retraction_covers_a_copy_that_another_machine_had_not_synced(alpha, beta, joined):
    for machine in (alpha, beta):
        machine.memory("a", LESSON, session="s1")
        machine.run("migrate", "--auto")
    alpha.run("store", "sync")  # a retraction of what was never sent stays here with it
    alpha.run("lessons", "retract", alpha.lessons()[0]["id"])
    for machine in (alpha, beta, alpha):
        machine.run("store", "sync")
    assert alpha.lessons() == beta.lessons() == []
    beta.capture(session="s1")
    assert [lesson["origins"] for lesson in beta.lessons()] == [1]


def test_a_later_memory_of_one_session_in_other_words_is_a_relapse(alpha):
    lesson = alpha.capture(session="s1")
    promote(alpha, lesson)
    alpha.memory("again", session="s1", modified="2999-01-01")
    alpha.decide({"id": alpha.plan()["again"]["id"], "route": "delete", "duplicateOf": lesson})
    alpha.run("migrate", "apply")
    assert [(each["status"], each["origins"]) for each in alpha.lessons()] == [("relapsed", 1)]


def test_an_amendment_is_no_origin_even_after_an_undo(alpha):
    alpha.memory("a", LESSON, session="s1")
    migrated = alpha.json("migrate", "--auto")
    event = migrated["results"][0]["event"]
    for words in ("One", "Two", "One"):
        options = ["--store", "codeassembly", "--summary", words, "--body", words, "--amend", event]
        alpha.run("capture-event", *options, env={"CLAUDE_CODE_SESSION_ID": "s2"})
    assert alpha.lessons()[0]["summary"] == "One"
    alpha.run("undo", migrated["run"])
    assert alpha.lessons() == []
    alpha.run("migrate", "--auto")
    assert [(each["summary"], each["origins"]) for each in alpha.lessons()] == [("One", 1)]


def test_an_empty_list_says_where_the_feedback_lies(alpha):
    alpha.run("store", "add", "personal")
    alpha.capture("Use tabs", "--store", "personal")
    said = alpha.run("lessons", "list", "--store", "codeassembly").stdout
    assert "Store personal has 1 lesson: feedback-tools lessons list --store personal" in said
    alpha.capture()
    assert alpha.json("lessons", "list")["elsewhere"] == []
