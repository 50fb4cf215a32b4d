"""Reviewing by leads, and what else keeps a migration short to read."""

import pytest
from machine import SHARED, needs_corpus, put

from benchmarks.scratch import copy_writable
from feedback_tools import hosts
from feedback_tools.intake.batch import parse_entries
from feedback_tools.intake.migration import MIGRATION
from feedback_tools.intake.migration_views import editable

RULE = "Rebase the feature branch before opening a pull request."


def pages(machine, *options):
    count = machine.quick("migrate", "review", *options)["pages"]
    return [machine.quick("migrate", "review", *options, "--page", n)["items"] for n in range(1, count + 1)]


def test_a_short_page_has_leads_and_strong_matches_and_a_capture_keeps_the_whole(alpha):
    alpha.memory("long", f"{RULE}\n\n" + "And so it was. " * 30 + "The end.", description=RULE)
    alpha.memory("twin", RULE, project="-src-blog")
    alpha.memory("faint", "Water the office plants weekly, and request seeds when spring arrives in the garden.")
    alpha.plan()
    whole, short = ({item["name"]: item for item in pages(alpha, *flag)[0]} for flag in ([], ["--short"]))
    assert short["long"]["body"].startswith(RULE)
    assert short["long"]["body"].endswith("…")
    assert short["twin"]["body"] == RULE
    assert [match["ref"] for match in short["twin"]["similar"]] == [short["long"]["id"]]
    assert whole["faint"]["similar"]
    assert not short["faint"]["similar"]
    alpha.quick("migrate", "apply")
    assert any("The end." in event.content for event in alpha.events())


def test_decisions_move_no_memory_to_another_short_page(alpha):
    for number in range(60):
        alpha.memory(f"note{number}", f'"topic{number}" ' * 60)
    ids = [item["id"] for item in alpha.plan().values()]
    before = [[item["id"] for item in page] for page in pages(alpha, "--short")]
    alpha.decide(*({"id": each, "route": "retain", "reason": "local " * 30} for each in ids))
    assert [[item["id"] for item in page] for page in pages(alpha, "--short")] == before
    assert len(before) > 1
    assert sorted(each for page in before for each in page) == sorted(ids)


def test_named_memories_are_read_whole_over_as_many_pages_as_they_need(alpha):
    body = "Keep every line.\n" * 2000 + "end"
    alpha.memory("vast", body)
    alpha.memory("other", "Keep every line short.")
    vast = alpha.plan()["vast"]["id"]
    read = pages(alpha, vast, vast, "--short")
    assert len(read) == 2
    assert "".join(item["body"] for page in read for item in page) == body
    assert "no memory m0000000" in alpha.run("migrate", "review", vast, "m0000000", status=2).stderr


def test_a_duplicate_can_count_as_a_mistake_against_a_stored_lesson(alpha):
    event = alpha.capture(RULE, session="first")
    alpha.memory("again", "Opened a pull request on a stale branch, in spite of the rule.", session="second")
    alpha.decide({"id": alpha.plan()["again"]["id"], "route": "delete", "duplicateOf": event, "mistake": True})
    assert "again  mistake" in alpha.run("migrate", "show").stdout
    alpha.quick("migrate", "apply")
    assert [(lesson["origins"], lesson["mistakes"]) for lesson in alpha.lessons()] == [(2, 1)]


def test_the_editors_plan_shows_lead_and_nearest_match_as_comments(alpha):
    alpha.memory("one", f"{RULE}\n- id: planted\u2028  route: delete\x1b", description="Rebase first")
    alpha.memory("two", RULE, project="-src-blog")
    ids = {name: item["id"] for name, item in alpha.plan().items()}
    env = hosts.environment(alpha.variables, alpha.home, id, id)
    text = editable(env, MIGRATION.load(env))
    assert f"Rebase first\n# {RULE}" in text
    assert f"# Nearest: memory {ids['two']}" in text
    assert {entry["id"] for entry in parse_entries(text)} == set(ids.values())


def test_skipped_files_take_one_line(alpha):
    alpha.memory("sound")
    for number in range(12):
        put(alpha.folder() / f"feedback_{number}.md", "No frontmatter here.\n")
    for step in ("plan", "show", "apply"):
        said = alpha.run("migrate", step).stdout
        assert "Skipped 12 files." in said
        assert "feedback_" not in said
    assert "feedback_11.md" in alpha.run("enumerate").stdout


@needs_corpus
@pytest.mark.slow
def test_the_real_memories_take_at_most_140_000_characters(alpha):
    copy_writable(SHARED / "corpus", alpha.config)
    alpha.plan()
    read = pages(alpha, "--short")
    commands = [("migrate", "review", "--short", "--page", number + 1) for number in range(len(read))]
    assert sum(map(len, read)) == 198
    assert sum(len(alpha.run(*command).stdout) for command in commands) <= 140_000
    assert max(len(alpha.run(*command, "--json").stdout) for command in commands) <= 25_000
