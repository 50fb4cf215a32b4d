"""What a plan and a capture take out of a text, and how they show it."""

import json

import pytest
from machine import put, text_of

SECRET, OTHER = "vT4q8Lm2Zr7x", "Hn3w9Kd5Pb1s"
LESSON = f"Reach staging with DB_PASSWORD={SECRET} and never from CI."
SHOWN = "DB_PASSWORD=[REDACTED] and never"
PATHS = "Build in /home/kim/src/shop, not in /home/runner/work."


def test_a_capture_shows_each_redaction_among_its_words(alpha):
    out = alpha.run("capture-feedback", LESSON).stdout
    assert "Redacted 1 secret" in out
    assert out.count(SHOWN) == 1
    assert SECRET not in out


def test_a_retried_capture_shows_them_again(alpha):
    session = {"CLAUDE_CODE_SESSION_ID": "one"}
    first, second = (alpha.json("capture-feedback", LESSON, env=session) for _ in range(2))
    assert second["retried"]
    assert second["redactions"] == first["redactions"] != []


def test_a_replacing_capture_shows_them(alpha):
    assert SHOWN in alpha.run("capture-feedback", LESSON, "--replaces", alpha.capture()).stdout


def test_the_words_around_one_secret_do_not_give_away_the_next(alpha):
    lesson = f"Use password={SECRET} api_key={OTHER} https://me:{SECRET}@example.com"
    reply = alpha.json("capture-feedback", lesson)
    assert len(reply["redactions"]) == reply["redacted"] == 3
    assert not any(piece in json.dumps(reply) for piece in (SECRET[:5], SECRET[-5:], OTHER[:5], OTHER[-5:]))


def test_a_plan_shows_those_of_a_memory_and_of_its_index_entry(alpha):
    alpha.memory("staging", LESSON, listed=False)
    put(alpha.folder() / "MEMORY.md", f"- [Staging](staging.md) — or else api_key={OTHER}\n")
    item = alpha.plan()["staging"]
    alpha.decide({"id": item["id"], "route": "capture"})
    assert len(item["redactions"]) == item["redacted"] == 2
    for command in ("plan", "show"):
        out = alpha.run("migrate", command).stdout
        assert SHOWN in out
        assert "api_key=[REDACTED]" in out
        assert SECRET not in out + text_of(alpha.state / "plan.json")


def test_a_plan_shows_none_for_a_memory_that_stays(alpha):
    alpha.memory("staging", LESSON)
    alpha.decide({"id": alpha.plan()["staging"]["id"], "route": "retain", "reason": "local"})
    shown = alpha.run("migrate", "show").stdout
    assert "Retain 1" in shown
    assert "REDACTED" not in shown


def test_a_home_that_nothing_ties_to_the_user_stays(alpha):
    alpha.capture(PATHS)
    assert PATHS in alpha.events()[0].content


def test_a_capture_knows_the_home_of_a_project_from_another_machine(alpha):
    alpha.memory("note", project="-home-kim-src-blog")
    alpha.capture(PATHS)
    (event,) = alpha.events()
    assert event["summary"] == event.content.splitlines()[0] == "Build in ~/src/shop, not in /home/runner/work."


def test_a_transcript_gives_a_name_that_the_slug_cannot(alpha):
    put(alpha.projects / "-home-kim-lee-blog/one.jsonl", json.dumps({"cwd": "/home/kim.lee/blog"}))
    alpha.capture("Read /home/kim.lee/notes, not /home/kim/notes.")
    assert "Read ~/notes, not /home/kim/notes." in alpha.events()[0].content


@pytest.mark.parametrize("copied", [False, True])
def test_a_migration_knows_the_homes_that_its_memories_came_from(alpha, copied):
    alpha.memory("build", PATHS, project="-home-kim-src-shop", listed=False)
    put(alpha.folder("-home-kim-src-shop") / "MEMORY.md", "- [Build](build.md) — logs go to /home/kim/logs\n")
    options = ("--memory-dir", alpha.projects.rename(alpha.home / "copy")) if copied else ()
    item = alpha.plan(*options)["build"]
    alpha.decide({"id": item["id"], "route": "capture", "summary": "Build under /home/kim/src"})
    alpha.json("migrate", "apply")
    (stored,) = map(text_of, alpha.store.glob("content/events/*.md"))
    assert "Build in ~/src/shop, not in /home/runner/work." in stored
    assert "kim" not in stored


def test_a_project_from_another_machine_is_recorded_as_that_machine_spells_it(alpha):
    alpha.memory("build", project="-home-kim-lee-shop")
    put(alpha.config / "history.jsonl", json.dumps({"project": "/home/kim.lee/shop"}))
    alpha.decide({"id": alpha.plan()["build"]["id"], "route": "capture"})
    alpha.json("migrate", "apply")
    assert alpha.events()[0]["cwd"] == "~/shop"
