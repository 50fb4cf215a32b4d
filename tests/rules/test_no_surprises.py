"""Rules stay where their store reaches, a team's change only on purpose, and rewording or a kill loses nothing."""

import json

import pytest
from faulty import at_every_step
from machine import LESSON, posix_only, put, text_of
from promoting import RULE, loaded, promote

GUARDED = "---\n{}guards:\n  - {{command: git push, action: deny}}\n---\n" + RULE


@pytest.fixture
def places(alpha):
    alpha.run("store", "add", "work")
    remotes = {"shop": "acme/shop", "api": "acme/api", "blog": "me/blog"}
    return [alpha.project(name, f"git@example.com:{remote}.git") for name, remote in remotes.items()]


def set_repos(machine, repos='["example.com/acme/*"]'):
    stores = {"work": f", repos: {repos}", "codeassembly": ""}
    lines = [f"  {name}: {{path: ~/.agents/kb/{name}{more}}}\n" for name, more in stores.items()]
    machine.store.mkdir(exist_ok=True)
    put(machine.registry, "kbs:\n" + "".join(lines))


def reached(machine, folder):
    """Whether the rule is briefed, exported, listed and enforced there."""
    call = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(folder), "tool_name": "Bash"}
    reply = machine.run("guard", "--hook", stdin=json.dumps(call | {"tool_input": {"command": "git push"}})).stdout
    commands = [("brief",), ("export",), ("rules", "list")]
    return {"deny" in reply, *(RULE in json.dumps(machine.quick(*each, "--project", folder)) for each in commands)}


def test_a_rule_holds_only_where_its_own_repos_and_its_stores_both_do(alpha, places):
    set_repos(alpha)
    alpha.run("rules", "save", "ask-first", "--store", "work", stdin=GUARDED.format('repos: ["*/shop", "*/blog"]\n'))
    assert [reached(alpha, each) for each in places] == [{True}, {False}, {False}]


def test_an_accepted_rule_narrows_and_widens_with_its_store(alpha, places):
    (alpha.home / ".codex").mkdir()
    alpha.run("install", "--host", "codex")
    alpha.run("rules", "save", "ask-first", "--store", "work", stdin=GUARDED.format(""))
    for repos, is_global in (('["example.com/acme/*"]', False), ("[]", True)):
        set_repos(alpha, repos)
        alpha.run("store", "sync")
        assert (RULE in loaded(alpha), RULE in text_of(alpha.home / ".codex/AGENTS.md")) == (is_global, is_global)
        if not is_global:
            assert [reached(alpha, each) for each in places] == [{True}, {True}, {False}]


def test_narrowing_accepts_nothing_unseen_and_leaves_a_twin_loaded(alpha, places):
    alpha.run("rules", "save", "ask-first", "--store", "work", stdin=RULE)
    alpha.run("rules", "share", "ask-first", "--to", "codeassembly")
    put(alpha.home / ".agents/kb/work/rules/ask-first.md", "Unseen.\n")
    set_repos(alpha)
    alpha.run("store", "sync", "codeassembly")
    assert [path.parent.name for path in alpha.config.glob("rules/*/*/*.md")] == ["codeassembly"]
    assert "Unseen" not in alpha.run("brief", "--project", places[0]).stdout


def test_an_undo_brings_a_rule_back_only_where_its_store_now_reaches(alpha, places):
    alpha.run("rules", "save", "ask-first", "--store", "work", stdin=GUARDED.format(""))
    run = alpha.json("rules", "retire", "ask-first")["run"]
    set_repos(alpha)
    alpha.run("undo", run)
    assert (loaded(alpha), reached(alpha, places[0]), reached(alpha, places[2])) == ("", {True}, {False})


def test_a_save_can_be_undone_after_its_store_was_narrowed(alpha, places):
    run = alpha.json("rules", "save", "ask-first", "--store", "work", stdin=GUARDED.format(""))["run"]
    set_repos(alpha)
    alpha.run("store", "sync")
    alpha.run("undo", run, "--yes")
    assert reached(alpha, places[0]) == {False}


@pytest.mark.parametrize("registry", ["kbs: {}\n", "kbs: [oops"], ids=["left", "damaged"])
def test_a_rule_does_not_widen_when_the_registry_no_longer_tells_of_its_store(alpha, places, registry):
    alpha.run("rules", "save", "ask-first", "--store", "work", stdin=RULE)
    alpha.run("store", "add", "work", "--repos", "example.com/acme/*")
    put(alpha.registry, registry)
    alpha.run("install")
    briefs = [alpha.run("brief", "--project", each, status=None).stdout for each in places]
    assert (loaded(alpha), [RULE in brief for brief in briefs]) == ("", [True, True, False])


def test_a_lesson_for_everywhere_stays_within_its_store(alpha, places):
    set_repos(alpha)
    alpha.capture(LESSON, "--everywhere", "--store", "work", cwd=places[0])
    assert [LESSON in alpha.run("brief", "--project", each).stdout for each in places] == [True, True, False]


def test_a_teams_rule_changes_only_when_its_store_is_named(alpha):
    alpha.run("store", "add", "acme")
    lesson = alpha.capture(LESSON, "--store", "acme")
    alpha.run("store", "add", "acme", "--team")
    alpha.run("rules", "save", "ask-first", "--store", "acme", stdin=RULE)
    for command in (("lessons", "promote", lesson, "--name"), ("rules", "save"), ("rules", "retire")):
        before = loaded(alpha)
        refusal = json.dumps(alpha.json(*command, "ask-first", stdin=command[1], status=1))
        assert ("team-store" in refusal, "whole team" in refusal, loaded(alpha)) == (True, True, before)
        alpha.run(*command, "ask-first", "--store", "acme", stdin=command[1])
        assert loaded(alpha) != before


def test_bare_text_keeps_the_scope_and_guards_and_empty_frontmatter_removes_them(alpha):
    alpha.run("rules", "save", "ask-first", stdin=GUARDED.format('repos: ["*/shop"]\n'))
    saved = alpha.json("rules", "save", "ask-first", "--body", "Reworded.")
    assert (saved["text"], saved["repos"], len(saved["guards"])) == ("Reworded.", ["*/shop"], 1)
    saved = alpha.json("rules", "save", "ask-first", stdin="---\n---\nPlain.")
    assert (saved["repos"], saved["guards"]) == ([], [])


def test_a_retirement_that_is_run_again_says_what_it_did(alpha):
    promote(alpha, alpha.capture())
    assert alpha.json("rules", "retire", "ask-first") == alpha.json("rules", "retire", "ask-first")


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("verb", ["retire", "save", "share", "promote"])
def test_a_command_killed_at_any_step_is_finished_by_running_it_again(alpha, verb):
    alpha.run("store", "add", "work")
    alpha.capture("Something else.")
    lesson = alpha.capture(LESSON, "--store", "work")
    promote(alpha, lesson)
    arguments, expected = {
        "retire": (["rules", "retire", "ask-first"], []),
        "save": (["rules", "save", "ask-first", "--body", GUARDED.format("")], [1]),
        "share": (["rules", "share", "ask-first", "--to", "codeassembly"], [0, 0]),
        "promote": (["lessons", "promote", lesson, "--name", "ask-first", "--body", GUARDED.format("")], [1]),
    }[verb]
    for number in at_every_step(alpha, "kill", arguments):
        reply = alpha.quick(*arguments)
        assert RULE in reply.get("text", reply.get("document")), number
        rules = alpha.quick("rules", "list")["rules"]
        assert [(len(rule["guards"]), rule["state"]) for rule in rules] == [(n, "current") for n in expected], number
