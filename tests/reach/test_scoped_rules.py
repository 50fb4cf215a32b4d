"""A rule for some repositories arrives with the brief, and a team's events never do."""

import json

import pytest
from machine import LESSON
from promoting import RULE, loaded, promote

FOR_ACME = '---\nrepos: ["example.com/acme/*", "!example.com/acme/sandbox"]\n---\n'


@pytest.fixture
def shop(alpha):
    return alpha.project("shop", "git@example.com:acme/shop.git")


def save(machine, name, document, *options):
    machine.run("rules", "save", name, *options, stdin=document)


def brief(machine, folder):
    return machine.run("brief", cwd=folder).stdout


def test_a_rule_is_briefed_in_its_repositories_alone_and_to_subagents(alpha, shop):
    save(alpha, "ask-first", FOR_ACME + RULE)
    assert RULE in brief(alpha, shop)
    request = json.dumps({"hook_event_name": "SubagentStart", "cwd": str(shop)})
    assert RULE in alpha.run("brief", "--hook", stdin=request).stdout
    assert RULE not in loaded(alpha)
    for name in ("acme/sandbox", "other/shop"):
        assert brief(alpha, alpha.project(name, f"git@example.com:{name}.git")) == ""


def test_the_brief_follows_a_rule_through_its_life(alpha, shop):
    alpha.capture(cwd=shop)
    assert RULE not in brief(alpha, shop)
    save(alpha, "ask-first", FOR_ACME + RULE)
    assert RULE in brief(alpha, shop)
    save(alpha, "ask-first", FOR_ACME + "Push freely.")
    assert "Push freely." in brief(alpha, shop)
    alpha.run("rules", "retire", "ask-first")
    assert "Push freely." not in brief(alpha, shop)


def test_a_rule_covers_its_lesson_only_where_it_applies(alpha, shop):
    lesson = alpha.capture(LESSON, "--everywhere", cwd=shop)
    promote(alpha, lesson, text=FOR_ACME + RULE)
    assert alpha.json("brief", cwd=shop)["lessons"] == []
    assert alpha.json("brief", cwd=alpha.project("blog"))["lessons"] == [lesson]


def test_a_rule_for_files_in_some_repositories_names_its_files(alpha, shop):
    save(alpha, "plan", '---\nrepos: ["example.com/acme/*"]\npaths: ["**/*.tf"]\n---\nPlan first.')
    assert "`**/*.tf`:\n  Plan first." in brief(alpha, shop)


def test_an_exception_stands_beside_its_rule_and_is_said_to_win(alpha, shop):
    save(alpha, "ask-first", FOR_ACME + RULE)
    alpha.capture("Push without asking here.", cwd=shop)
    text = brief(alpha, shop)
    assert text.index(RULE) < text.index("wins over a habit or an unguarded rule") < text.index("Push without asking")


def test_a_rule_without_room_is_counted_and_its_lesson_stays(alpha, shop):
    lesson = alpha.capture(cwd=shop)
    save(alpha, "a-long", FOR_ACME + "First. " * 800)
    promote(alpha, lesson, name="b-long", text=FOR_ACME + "Second. " * 700)
    save(alpha, "c-short", FOR_ACME + RULE)
    for number in range(8):
        alpha.quick("capture-feedback", f"Lesson {number} " + "at length " * 60, "--everywhere")
    reply = alpha.json("brief", cwd=shop)
    text = reply["text"]
    assert (text.count("First."), text.count("Second."), text.count(RULE)) == (800, 0, 1)
    assert "No room here for 1 rule" in text
    assert lesson in reply["lessons"]
    assert len(text) <= 9000


def test_invisible_text_in_a_briefed_rule_is_spelt_out(alpha, shop):
    save(alpha, "ask-first", f"{FOR_ACME}Ask\U000e0041 first.")
    text = alpha.json("brief", cwd=shop)["text"]
    assert "\U000e0041" not in text
    assert "e0041" in text.lower()


def test_a_rule_from_another_machine_is_briefed_only_once_a_sync_has_shown_it(alpha, beta, joined, shop):
    save(beta, "ask-first", FOR_ACME + RULE)
    beta.run("store", "sync")
    alpha.git("fetch", "origin", "HEAD")
    alpha.git("checkout", "FETCH_HEAD", "--", "rules")
    assert RULE not in brief(alpha, shop)
    assert RULE in alpha.run("store", "sync").stdout
    assert RULE in brief(alpha, shop)


def test_the_same_rule_in_two_stores_is_briefed_once(alpha, shop):
    alpha.run("store", "add", "team", "--team")
    save(alpha, "ask-first", FOR_ACME + RULE)
    save(alpha, "asking", FOR_ACME + RULE, "--store", "team")
    assert brief(alpha, shop).count(RULE) == 1


def test_the_events_of_a_team_are_never_briefed_or_exported(alpha, shop):
    alpha.run("store", "add", "team")
    options = ["--store", "team", "--summary", "Theirs", "--body", LESSON, "--impact", "high", "--everywhere"]
    alpha.run("capture-event", *options, cwd=shop)
    alpha.run("store", "add", "team", "--team")
    assert brief(alpha, shop) == ""
    assert alpha.json("export", "--lessons", cwd=shop)["text"] == ""


def test_a_plan_counts_what_it_would_move_to_another_owners_store_as_unbriefed(alpha, shop):
    alpha.run("install")
    alpha.run("store", "add", "work", "--repos", "git.other.example/*")
    alpha.memory("a", project=shop)
    assert alpha.json("migrate", "plan")["unbriefed"] == 0
    assert alpha.json("migrate", "plan", "--store", "work")["unbriefed"] == 1


def test_a_rule_is_still_briefed_while_its_store_is_away(alpha, shop):
    save(alpha, "ask-first", FOR_ACME + RULE)
    alpha.store.rename(alpha.home / "unmounted")
    assert RULE in brief(alpha, shop)
