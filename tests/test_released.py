"""What the released commit stored opens today, and a machine that still runs it syncs with ours."""

import json

import pytest
from machine import LESSON, ROOT, posix_only, put, text_of, tree
from promoting import RULE, loaded, promote


def test_a_released_store_gives_the_same_lessons_and_history(alpha, released):
    alpha.memory("push", LESSON, session="s1")
    alpha.run("migrate", "--auto", program=released)
    one, two, wrong = (alpha.capture(text, session=text, program=released) for text in ("One", "Two", "Wrong"))
    alpha.run("lessons", "merge", one, two, program=released)
    alpha.run("lessons", "retract", wrong, program=released)
    promote(alpha, one, program=released)
    alpha.capture("Again", "--mistake", "--repeats", one, session="later", program=released)
    for listing, command in (("lessons", ["lessons", "list", "--all"]), ("runs", ["history"])):
        then = alpha.json(*command, program=released)[listing]
        now = alpha.json(*command)[listing]
        assert len(then) >= 2
        assert [{key: new[key] for key in old} for old, new in zip(then, now, strict=True)] == then


def test_released_runs_are_undone_one_after_another(alpha, released):
    doomed = alpha.memory("doomed")
    alpha.memory("push", LESSON)
    before = tree(alpha.config, times=True)
    alpha.run("delete", doomed, program=released)
    (result,) = alpha.json("migrate", "--auto", program=released)["results"]
    promote(alpha, result["event"], program=released)
    assert RULE in loaded(alpha)
    for _ in range(3):
        alpha.run("undo", "--yes")
    assert (tree(alpha.config, times=True), alpha.lessons("--all")) == (before, [])


def test_a_released_plan_is_applied_by_the_digest_that_was_shown_and_undone(alpha, released):
    for name, body in (("push", LESSON), ("copy", LESSON), ("local", None), ("stale", None), ("grave", None)):
        alpha.memory(name, body)
    before = tree(alpha.config, times=True)
    ids = {item["name"]: item["id"] for item in alpha.json("migrate", "plan", program=released)["items"]}
    alpha.decide(
        {"id": ids["local"], "route": "retain"},
        {"id": ids["stale"], "route": "delete", "reason": "no longer true"},
        {"id": ids["grave"], "route": "capture", "impact": "high", "mistake": True, "summary": "Grave, café"},
        program=released,
    )
    reply = alpha.json("migrate", "apply", "--plan", alpha.json("migrate", "show", program=released)["digest"])
    assert (reply["captured"], reply["retained"], reply["deleted"]) == (2, 1, 2)
    assert alpha.lessons()[0]["summary"] == "Grave, café"
    alpha.run("undo")
    assert tree(alpha.config, times=True) == before


def test_the_release_undoes_a_migration_of_today(alpha, released):
    alpha.memory("push", LESSON)
    before = tree(alpha.config, times=True)
    assert alpha.json("migrate", "--auto")["captured"] == 1
    alpha.run("undo", program=released)
    assert tree(alpha.config, times=True) == before


@posix_only
def test_a_released_install_is_removed_whole(alpha, released):
    assert alpha.json("install", program=released)["installed"]
    alpha.run("uninstall")
    assert tree(alpha.config) == {}


@posix_only
def test_a_released_install_is_upgraded_in_place(alpha, released):
    alpha.run("install", program=released)
    assert alpha.json("install")["kept"] == []
    assert text_of(alpha.config / "settings.json").count("brief --hook") == 2  # for sessions and for subagents
    for skill in alpha.config.glob("skills/*/SKILL.md"):
        assert text_of(skill) == text_of(ROOT / skill.relative_to(alpha.config))


@pytest.mark.parametrize("author", ["released", "today"])
def test_the_two_versions_sync_lessons_rules_and_relapses(alpha, beta, remote, released, author):
    first, second = (released, None) if author == "released" else (None, released)
    alpha.run("store", "add", "codeassembly", "--remote", remote, program=first)
    beta.run("store", "add", "codeassembly", "--remote", remote, program=second)
    lesson = alpha.capture(session="s1", program=first)
    promote(alpha, lesson, program=first)
    alpha.run("store", "sync", program=first)
    beta.run("store", "sync", program=second)
    assert RULE in loaded(beta)

    beta.capture("Pushed without asking", "--mistake", "--repeats", lesson, session="s2", program=second)
    beta.run("store", "sync", program=second)
    alpha.run("store", "sync", program=first)
    for machine, program in ((alpha, first), (beta, second)):
        (seen,) = machine.json("lessons", "list", program=program)["lessons"]
        assert (seen["id"], seen["status"], seen["origins"]) == (lesson, "relapsed", 2)


def add_unknown_key(path, *lists):
    """At the top of a JSON file, and in each member of the named lists."""
    document = json.loads(text_of(path))
    members = [member for name in lists for member in document[name]]
    for each in (document, *members):
        each["from_a_later_release"] = {"any": [1]}
    put(path, json.dumps(document))


def test_an_unknown_key_in_a_plan_is_passed_over(alpha):
    alpha.memory("push", LESSON)
    alpha.run("migrate", "plan")
    digest = alpha.json("migrate", "show")["digest"]
    add_unknown_key(alpha.state / "plan.json", "items")
    assert alpha.json("migrate", "apply", "--plan", digest)["captured"] == 1


def test_an_unknown_key_in_a_journal_is_passed_over(alpha):
    path = alpha.memory("push")
    before = tree(alpha.config)
    run = alpha.state / "runs" / alpha.json("delete", path)["run"]
    (edit,) = run.glob("edits/*.json")
    add_unknown_key(edit)
    add_unknown_key(run / "run.json")
    add_unknown_key(run / "steps.json", "removals")
    alpha.run("undo")
    assert tree(alpha.config) == before


def test_an_unknown_key_in_the_install_record_is_passed_over(alpha):
    alpha.run("install", "--no-brief")
    add_unknown_key(alpha.state / "installed.json")
    alpha.run("uninstall")
    assert tree(alpha.config) == {}


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_release_unloads_a_rule_that_gains_a_scope(alpha, beta, joined, released, by_hand):
    promote(alpha, alpha.capture())
    alpha.run("store", "sync")
    beta.run("store", "sync", program=released)
    assert RULE in loaded(beta)

    document = f'---\npaths: ["**/*.tf"]\n---\n{RULE}'
    if by_hand:
        put(alpha.store / "rules/ask-first.md", document)
    else:
        alpha.run("rules", "save", "ask-first", stdin=document)
    alpha.run("store", "sync")
    beta.capture("Another lesson", program=released)
    beta.run("store", "sync", program=released)
    assert loaded(beta) == ""

    beta.run("store", "sync")
    assert loaded(beta).startswith("---\npaths:")


def test_a_rule_that_the_release_rewrites_while_it_gains_a_scope_keeps_both_texts(alpha, beta, joined, released):
    lesson = alpha.capture()
    promote(alpha, lesson)
    alpha.run("store", "sync")
    beta.run("store", "sync", program=released)
    alpha.run("rules", "save", "ask-first", stdin='---\npaths: ["**/*.tf"]\n---\nPlan first.')
    alpha.run("store", "sync")
    promote(beta, lesson, text="Ask twice.", program=released)
    beta.run("store", "sync", program=released)
    assert "Plan first." not in loaded(beta)
    assert alpha.json("store", "sync", status=1)["error"] == "rule-conflict"
    assert "Ask twice." in text_of(alpha.store / "rules/ask-first.md")
    assert "Plan first." in text_of(alpha.store / "rules/scoped/ask-first.md")


def test_the_release_loads_a_teams_plain_rule(alpha, beta, remote, released):
    alpha.run("store", "add", "team", "--remote", remote, "--team")
    alpha.run("rules", "save", "ask-first", "--store", "team", stdin=RULE)
    alpha.run("store", "sync", program=released)
    beta.run("store", "add", "team", "--remote", remote, program=released)
    beta.run("store", "sync", program=released)
    assert RULE in loaded(beta)
