"""What the released commits stored opens whole today."""

import json

import pytest
import released_homes
from machine import LESSON, ROOT, posix_only, put, text_of, tree
from promoting import RULE, loaded

pytestmark = posix_only
latest_only = pytest.mark.parametrize("said", ["d12761a"], indirect=True)


@pytest.fixture(params=["ac5b735", "d12761a"])
def said(request, alpha):
    """Gives alpha the home folder that a release wrote, and the test what that release said of it."""
    return released_homes.unpack(alpha, request.param)


def fields(listing, *names):
    return [[each[name] for name in names] for each in listing]


def test_the_lessons_and_history_are_the_same_and_the_store_is_not_rewritten(alpha, said):
    before = tree(alpha.store)
    listed = alpha.run("lessons", "list", "--all", "--json")
    names = ("id", "summary", "events", "origins", "status", "mistakes", *{"deferred"} & said["lessons"][0].keys())
    assert (fields(json.loads(listed.stdout)["lessons"], *names), listed.stderr) == (
        fields(said["lessons"], *names),
        "",
    )
    assert alpha.json("history")["runs"] == said["runs"]
    assert tree(alpha.store) == before


def test_a_plain_rule_is_in_force_and_can_be_retired(alpha, said):
    assert ["ask-first", "current"] in fields(alpha.json("rules", "list")["rules"], "name", "state")
    assert loaded(alpha).count(RULE) == 1
    alpha.run("rules", "retire", "ask-first")
    assert RULE not in loaded(alpha)


@latest_only
def test_rules_keep_their_scopes_guards_and_lessons(alpha, said):
    names = ("name", "text", "repos", "paths", "guards", "lessons", "since", "state")
    assert fields(alpha.json("rules", "list")["rules"], *names) == fields(said["rules"], *names)
    assert text_of(alpha.home / ".codex/AGENTS.md").count(RULE) == 1


@latest_only
def test_a_guard_acts_before_any_other_command_has_run(alpha, said):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    reply = alpha.run("guard", "--hook", stdin=json.dumps(call | {"cwd": str(alpha.home), "session_id": "s"}))
    assert json.loads(reply.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_brief_has_the_open_lessons_and_no_others(alpha, said):
    brief = alpha.run("brief").stdout
    assert "Write dates in ISO form" in brief
    assert "A mistaken lesson" not in brief and "Sort the imports" not in brief


@latest_only
def test_the_brief_has_a_rule_for_its_repository(alpha, said):
    assert "Name the ticket" in alpha.run("brief", cwd=alpha.project("shop", "git@github.com:acme/shop.git")).stdout


def test_a_pending_migration_is_applied_by_the_digest_that_was_shown_and_undone(alpha, said):
    before = tree(alpha.projects, times=True)
    reply = alpha.json("migrate", "apply", "--plan", said["migration"])
    assert (reply["captured"], reply["retained"], reply["deleted"]) == (1, 1, 1)
    assert ["Grave, café", "high"] in fields(alpha.lessons(), "summary", "impact")
    alpha.run("undo")
    assert tree(alpha.projects, times=True) == before


@latest_only
def test_a_pending_mining_is_applied_by_the_digest_that_was_shown(alpha, said):
    assert alpha.json("mine", "apply", "--plan", said["mining"])["captured"] == 1
    assert ["A mined lesson"] in fields(alpha.lessons(), "summary")


def test_the_runs_are_undone_one_after_another(alpha, said):
    for run in said["runs"]:
        assert alpha.quick("undo", "--yes")["run"] == run["id"]
    for name in ("doomed", "migrated"):
        assert f"take care over {name}" in text_of(alpha.folder() / f"{name}.md")
        assert f"({name}.md)" in text_of(alpha.folder() / "MEMORY.md")
    assert (alpha.json("rules", "list")["rules"], loaded(alpha)) == ([], "")
    assert {lesson["status"] for lesson in alpha.lessons("--all")} == {"open"}


def test_an_install_is_upgraded_in_place(alpha, said):
    assert alpha.json("install")["kept"] == []
    assert text_of(alpha.config / "settings.json").count("brief --hook") == 3  # for sessions, subagents and prompts
    assert loaded(alpha).count(RULE) == 1
    skills = list(alpha.config.glob("skills/*/SKILL.md"))
    assert skills
    for skill in skills:
        assert text_of(skill) == text_of(ROOT / skill.relative_to(alpha.config))


def test_an_install_is_removed_whole(alpha, said):
    assert alpha.json("uninstall")["kept"] == []
    left = [
        name for name in tree(alpha.config) if not name.startswith(("projects/", "rules/feedback-tools/codeassembly/"))
    ]
    assert (left, tree(alpha.home / ".agents/skills"), tree(alpha.home / ".codex")) == ([], {}, {})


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
