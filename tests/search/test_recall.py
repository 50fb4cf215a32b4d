"""retrieve-events, its cache, and find-guidance."""

import os
import shutil

import pytest
from machine import LESSON, put, text_of

THEIRS = """---
recordType: event
id: 01ARZ3NDEKTSV4RRFFQ69G5FAV
captured-at: 2025-02-03T04:05:06Z
cwd: ~/src/old
summary: Label the axes
tags:
  - feedback
---

Every chart needs labelled axes, with their units.
"""


def summaries(machine, *arguments):
    return [candidate["summary"] for candidate in machine.quick("retrieve-events", *arguments)["candidates"]]


def test_search_ranks_stems_and_reads_scripts_without_spaces(alpha):
    lessons = [
        "Rebase branches before merging",
        "Delete a branch when done",
        "提交之前先运行测试",
        "プッシュする前に確認する",
    ]
    for lesson in lessons:
        alpha.quick("capture-feedback", lesson)
    assert summaries(alpha, "merged", "branch") == lessons[:2]
    assert summaries(alpha, "运行测试") == summaries(alpha, "测") == [lessons[2]]
    assert summaries(alpha, "確認") == [lessons[3]]
    assert summaries(alpha) == lessons[::-1]


@pytest.mark.parametrize("query", ['"push', "push AND NOT", "title:push*", "NEAR(push", "push'; DROP TABLE files; --"])
def test_a_query_is_never_syntax(alpha, query):
    alpha.quick("capture-feedback", LESSON)
    assert summaries(alpha, query) == [LESSON]
    assert summaries(alpha, "*") == []


def test_filters_and_limits(alpha):
    alpha.quick("capture-feedback", "One", "--mistake", "--impact", "high", "--target", "skill:commit")
    alpha.quick("capture-feedback", "Two", "--impact", "low")
    alpha.quick("store", "add", "team")
    alpha.quick("capture-feedback", "Three", "--store", "team")
    put(alpha.store / "content/events/01ARZ3NDEKTSV4RRFFQ69G5FAV.md", THEIRS)
    for options in (["--tag", "mistake"], ["--skill", "commit"], ["--min-impact", "medium"]):
        assert summaries(alpha, *options) == ["One"]
    assert summaries(alpha, "--since", "2025-02-04") == ["Three", "Two", "One"]
    assert summaries(alpha, "--store", "team") == ["Three"]
    reply = alpha.json("retrieve-events", "--all-kbs", "--limit", 1)
    assert (reply["total"], [each["kbName"] for each in reply["candidates"]]) == (4, ["team"])
    alpha.run("retrieve-events", "--since", "03/02/2025", status=2)


def test_the_cache_notices_what_other_tools_add_change_and_remove(alpha):
    alpha.capture()
    assert summaries(alpha, "axes") == []
    path = put(alpha.store / "content/events/01ARZ3NDEKTSV4RRFFQ69G5FAV.md", THEIRS)
    assert summaries(alpha, "axes") == ["Label the axes"]
    alpha.memory("copy", "Every chart needs labelled axes, with their units.")
    assert alpha.plan()["copy"]["route"] == "delete"
    status = path.stat()
    put(path, THEIRS.replace("Label the", "Title the"))
    if os.name != "nt":  # where only the change time gives this away
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert summaries(alpha, "axes") == ["Title the axes"]
    put(path, THEIRS.replace("tags:", "addressed-by: [abc123]\ntags:"))
    assert alpha.json("retrieve-events", "axes")["candidates"][0]["addressedBy"] == ["abc123"]
    assert [lesson["summary"] for lesson in alpha.lessons()] == [LESSON]
    path.unlink()
    assert summaries(alpha) == [LESSON]


def test_the_cache_can_be_deleted_damaged_or_unwritable(alpha):
    alpha.capture()
    cache = alpha.home / ".cache"
    alpha.run("retrieve-events")
    (database,) = cache.rglob("*.sqlite")
    whole = database.read_bytes()
    for damaged in (b"junk" * 999, whole[:9000], whole[:-20_000] + b"\xff" * 20_000):
        put(database, damaged)
        assert alpha.json("retrieve-events", "push")["total"] == 1
    shutil.rmtree(cache)
    put(cache, "a file where the folder should be")
    assert alpha.json("retrieve-events", "push")["total"] == 1


def test_a_damaged_or_newer_record_is_skipped_by_name(alpha):
    alpha.capture()
    bad = [
        put(alpha.store / "content/events/torn.md", THEIRS[:60]),
        put(alpha.store / "marks/torn.yaml", b"\xff\x00["),
        put(alpha.store / "marks/newer.yaml", "format: 2\nkind: retracted\n"),
    ]
    for _ in range(2):
        done = alpha.run("retrieve-events")
        assert LESSON in done.stdout
        assert all(str(path) in done.stderr for path in bad)
        assert "format 2" in done.stderr


def test_guidance_is_found_wherever_the_agent_is_told(alpha):
    shop = alpha.project("shop")
    skill = "---\nname: ship\ndescription: Ships things\n---\n\nFeed the {} first.\n"
    places = {
        "otters": (alpha.config / "CLAUDE.md", "# Mine\n\n@~/more.md\n\nFeed the {}.\n", "general", 5),
        "badgers": (alpha.home / "more.md", "@.claude/CLAUDE.md\n\nFeed the {}.\n", "general", 3),
        "herons": (shop / "AGENTS.md", "- Other\n- Feed the {}\n  daily.\n", "general", 2),
        "voles": (alpha.config / "rules/deep/zoo.md", "Feed the {}.\n", "rulebook", 1),
        "newts": (shop / ".claude/skills/ship/SKILL.md", skill, "skill", 6),
        "stoats": (alpha.config / "agents/keeper.md", skill, "subagent", 6),
    }
    for animal, (path, text, *_) in places.items():
        put(path, text.format(animal))
    for animal, (path, _, kind, line) in places.items():
        best = alpha.quick("find-guidance", f"feeding {animal[:-1]}", "--project", shop)["matches"][0]
        assert (best["path"], best["type"], best["line"]) == (str(path), kind, line)
        assert best["text"] in " ".join(text_of(path).split())


def test_the_examples_in_our_skills_are_not_guidance_but_earlier_lessons_are_named(alpha):
    alpha.run("install")
    event = alpha.capture("No semicolons")
    reply = alpha.json("find-guidance", "semicolons")
    lesson = {"id": event, "summary": "No semicolons", "store": "codeassembly"}
    assert (reply["matches"], reply["lessons"]) == ([], [lesson | {"told": "here", "addressedBy": []}])


def test_a_removed_event_leaves_the_index_of_words_without_a_search(alpha):
    alpha.capture()
    path = put(alpha.store / "content/events/01ARZ3NDEKTSV4RRFFQ69G5FAV.md", THEIRS)
    summaries(alpha, "axes")
    (database,) = (alpha.home / ".cache").rglob("*.sqlite")
    assert b"Every chart" in database.read_bytes()
    path.unlink()
    alpha.lessons()
    assert b"Every chart" not in database.read_bytes()


def test_a_new_cache_replaces_that_of_another_version(alpha):
    alpha.capture()
    summaries(alpha)
    (database,) = (alpha.home / ".cache").rglob("*.sqlite")
    database.rename(database.with_name("search-1-" + database.name.rpartition("-")[2]))
    summaries(alpha)
    assert list(database.parent.glob("*.sqlite")) == [database]
