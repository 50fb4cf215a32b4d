"""A rule that was made of an instruction: it remembers where, and the agent is told it once."""

import json

import pytest
from machine import CLI, put, text_of, tree
from mining import say

from feedback_tools.records.rules import digest_of_words, parse

WORDS = "Never run git push --force."
REMOTE = "git@example.com:team/shop.git"


def make(machine, file="CLAUDE.md", repos='repos: ["example.com/team/shop"]\n'):
    document = (
        f"---\n{repos}guards:\n  - {{command: git push, with: --force, action: remind}}\nat-start: true\n---\n{WORDS}"
    )
    source = {"file": file, "line": 3, "digest": digest_of_words(WORDS)}
    return machine.run("rules", "apply", stdin=json.dumps([{"name": "force", "document": document, "source": source}]))


def told(machine, folder, host="claude", event="SessionStart"):
    sent = json.dumps({"hook_event_name": event, "cwd": str(folder), "session_id": host})
    return machine.run("brief", "--hook", "--host", host, stdin=sent).stdout


def stale(machine):
    return [check for check in machine.json("doctor", status=None)["checks"] if check["name"] == "sources"]


@pytest.fixture
def shop(alpha):
    folder = alpha.project("shop", REMOTE)
    put(folder / "CLAUDE.md", f"# Git\n\n- {WORDS}\n")
    told(alpha, folder)
    make(alpha)
    return folder


def test_only_a_host_that_does_not_load_the_file_is_told(alpha, shop):
    assert WORDS not in told(alpha, shop, event="UserPromptSubmit") + told(alpha, shop)
    assert WORDS in told(alpha, shop, "codex")
    assert alpha.json("rules", "test", "git push --force", cwd=shop)["action"] == "remind"


def test_a_rule_that_an_audit_made_is_not_told_until_its_line_goes(alpha):
    path = put(alpha.project("blog") / "CLAUDE.md", "Never:\n- push with --force\n")
    item = alpha.json("audit", "plan", "--project", path.parent)["items"][-1]
    guards = [{"command": "git push", "action": "deny"}]
    alpha.run(
        "audit", "decide", stdin=json.dumps([{"id": item["id"], "route": "guard", "name": "f", "guards": guards}])
    )
    alpha.run("audit", "apply")
    assert "--force" not in told(alpha, path.parent)
    put(path, "Always:\n- push with --force\n")
    assert "Never" in told(alpha, path.parent)
    assert alpha.json("audit", "plan", "--project", path.parent)["stale"]


def test_a_new_scope_keeps_its_source(alpha, shop):
    alpha.run("rules", "save", "force", "--body", f"---\n---\n{WORDS}")
    assert alpha.json("rules", "show", "force")["source"]["file"] == "CLAUDE.md"


def test_a_clone_without_the_file_is_told_and_that_is_no_fault(alpha, shop):
    assert WORDS in told(alpha, alpha.project("clone", REMOTE))
    assert not stale(alpha)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_moving_and_reindenting_change_nothing(alpha, shop, encoding):
    put(
        shop / "CLAUDE.md",
        "# Café\r\n\r\nBe brief.\r\n\r\n  1. Never run git\r\n     push --force.\r\n".encode(encoding),
    )
    assert WORDS not in told(alpha, shop)
    assert not stale(alpha)


@pytest.mark.parametrize("now", [f"- {WORDS}\n  Unless I ask.\n", "Be brief.\n", None])
def test_a_changed_or_gone_line_is_named_and_told_again_until_detached(alpha, shop, now):
    put(shop / "CLAUDE.md", now) if now else (shop / "CLAUDE.md").unlink()
    assert WORDS in told(alpha, shop)
    (check,) = stale(alpha)
    assert "CLAUDE.md:3" in check["message"]
    assert "--detach" in check["fix"]
    alpha.run("rules", "save", "force", "--detach")
    assert not stale(alpha)
    assert WORDS in told(alpha, shop)


def test_a_line_of_the_users_own_file_is_told_only_on_a_machine_without_it(alpha, beta, joined):
    put(alpha.config / "CLAUDE.md", WORDS)
    alpha.run("install")
    make(alpha, "~/.claude/CLAUDE.md", repos="")
    for machine in (alpha, beta):
        machine.run("store", "sync")
        assert not stale(machine)
    assert WORDS not in told(alpha, alpha.home) + str(tree(alpha.config / "rules"))
    assert WORDS in told(beta, beta.home)


def test_the_source_survives_rewording_and_the_new_words_are_told(alpha, shop):
    alpha.run("rules", "save", "force", "--body", "Use --force-with-lease.")
    assert "CLAUDE.md:3" in alpha.run("rules", "show", "force").stdout
    assert "CLAUDE.md:3" in alpha.run("rules", "list").stdout
    assert "force-with-lease" in told(alpha, shop)


def test_sharing_drops_the_source(alpha, shop, remote):
    alpha.run("store", "add", "team", "--remote", remote)
    assert "CLAUDE.md" not in text_of(alpha.json("rules", "share", "force", "--to", "team")["path"])


def test_the_brief_does_not_import_chardet(alpha, shop):
    imported = alpha.run("brief", cwd=shop, program=CLI, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "rules.sources" in imported
    assert "chardet" not in imported


def test_an_old_rule_keeps_a_source_key_of_its_owners():
    assert parse("old", "---\nformat: 1\nsource: a review\n---\nBe brief.").source is None


def test_apply_says_scope_and_list_says_exclusions(alpha):
    document = '---\nrepos: ["a.com/b/*"]\nguards:\n  - {edit: ["src/**", "!src/x.ts"], action: ask}\n---\nLeave it.'
    said = alpha.run("rules", "apply", stdin=json.dumps([{"name": "leave", "document": document}])).stdout
    assert "leave applies in a.com/b/*" in said
    assert "budget" not in said
    assert "edit src/** except src/x.ts" in alpha.run("rules", "list").stdout


def test_install_names_the_first_step_that_suits_the_machine(alpha):
    def step(*options):
        return alpha.json("install", *options)["firstStep"]

    assert "/capture-feedback" in step()["text"]
    say(alpha, "No, never push.")
    assert "$mine-corrections" in step("--host", "codex")["text"]
    alpha.memory("push")
    assert step()["skill"] == "migrate-feedback-memories"
    put(alpha.project("shop") / "CLAUDE.md", WORDS)
    assert step()["text"].startswith(
        "Found 1 instruction file, 1 session and 1 feedback memory. In a new session, type /audit-"
    )
