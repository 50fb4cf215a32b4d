"""`status`: what the agent is told, what guards did, and what waits."""

import json
import os
import shutil
import sys
import time

from machine import Machine, put, tree
from promoting import promote

from feedback_tools.guards import log
from feedback_tools.guards.folder import PAUSES_FILE
from feedback_tools.records.rules import digest_of_words


def parts(machine, **options):
    return {part["name"]: part["characters"] for part in machine.json("status", **options)["context"]["parts"]}


def waiting(machine, **options):
    return {each["command"]: each["count"] for each in machine.json("status", **options)["waiting"]}


def session(machine, name, days_old, cwd="/gone"):
    path = put(machine.projects / "-gone" / f"{name}.jsonl", json.dumps({"cwd": cwd}) + "\n")
    os.utime(path, (time.time() - days_old * 86400,) * 2)


def test_before_an_install_nothing_is_told_and_nothing_is_written(tmp_path):
    fresh = Machine(tmp_path / "new")
    before = tree(fresh.home)
    found = fresh.json("status")
    assert (found["context"]["total"], found["lessons"], found["rules"], found["stops"]) == (0, 0, 0, 0)
    assert [each["command"] for each in found["waiting"]] == ["feedback-tools install"]
    assert tree(fresh.home) == before


def test_each_part_costs_what_the_host_loads_of_it(alpha):
    shop = alpha.project("shop")
    alpha.run("install")
    alpha.capture(cwd=shop)
    put(shop / "CLAUDE.md", "See @more.md\n")
    put(shop / "more.md", "é" * 100)
    put(shop / ".claude/rules/own.md", "x" * 40)
    put(shop / ".claude/rules/later.md", "---\npaths: ['*.py']\n---\nOnly for Python.")
    put(alpha.folder(shop) / "MEMORY.md", "- a note.\n" * 300)
    found = parts(alpha, cwd=shop)
    assert found.pop("rulebook") > 500 and found.pop("skill descriptions") > 500
    briefed = len(alpha.json("brief", cwd=shop)["text"])
    assert found == {"instructions and imports": 113, "rule files": 40, "memory index": 2000, "lessons": briefed}


def test_a_block_is_ours_and_the_rest_of_its_file_is_theirs(alpha):
    path = put(alpha.home / ".codex/AGENTS.md", "Be brief.\n")
    alpha.run("install", "--host", "codex")
    promote(alpha, alpha.capture())
    found = parts(alpha)
    assert found["instructions and imports"] == 10
    assert found["rulebook"] + found["rules"] == len(path.read_text()) - 10


def test_stops_are_counted_by_rule_for_a_week_and_apart_from_the_rest(alpha):
    put(alpha.state / "guards.log", "")
    for rule, action in [("a", "deny"), ("b", "ask"), ("b", "deny"), ("a", "allowed"), ("a", "watch"), ("", "failed")]:
        log.record(str(alpha.state), rule, action, "claude", None, "git push")
    old = log.entries(str(alpha.state))[-1] | {"at": "2020-01-01T00:00:00.000Z"}
    put(alpha.state / "guards.log.1", json.dumps(old) + "\n")
    found = alpha.json("status")
    assert (found["stops"], found["allowed"], found["failures"]) == (3, 1, 1)
    assert found["stopsByRule"] == [{"rule": "b", "count": 2}, {"rule": "a", "count": 1}]


def test_a_busy_machine_fits_one_screen(alpha):
    shop, gone = alpha.project("shop"), alpha.project("gone")
    alpha.run("install")
    promote(alpha, alpha.capture(cwd=shop, session="one"))
    alpha.capture(cwd=shop, session="two")
    alpha.capture("Keep the changelog short.", cwd=gone)
    shutil.rmtree(gone)
    put(alpha.state / PAUSES_FILE, json.dumps({"ask-first": time.time() + 60, "over": 1}))
    put(shop / "CLAUDE.md", "Be brief.")
    alpha.memory("a", project=shop)
    alpha.memory("b", project=shop, kind="project")
    session(alpha, "old", 25)
    session(alpha, "new", 2)
    log.record(str(alpha.state), "ask-first", "deny", "claude", None, "git push")
    assert waiting(alpha, cwd=shop) == {
        "feedback-tools rules resume ask-first": 1,
        "/refine-guidance": 1,
        "feedback-tools lessons tidy": 1,
        "/migrate-feedback-memories": 1,
        "/mine-corrections": 1,
    }
    assert len(alpha.json("status")["relapses"]) == 1
    assert len(alpha.run("status", cwd=shop).stdout.splitlines()) <= 24


def test_sessions_expire_as_the_settings_say_until_they_are_mined(alpha):
    session(alpha, "old", 85)
    session(alpha, "new", 25)
    put(alpha.config / "settings.json", '{"cleanupPeriodDays": 90}')
    assert waiting(alpha)["/mine-corrections"] == 1
    put(alpha.state / "judged/01.json", "{}")
    assert "/mine-corrections" not in waiting(alpha)


def test_sync_tells_what_is_not_yet_sent(alpha, joined):
    alpha.capture()
    (before,) = alpha.json("status")["sync"]
    alpha.run("store", "sync")
    (after,) = alpha.json("status")["sync"]
    assert (before["unsynced"], after["unsynced"], after["hasRemote"]) == (1, 0, True)


def test_damaged_parts_do_not_hide_the_rest(alpha):
    shop = alpha.project("shop")
    put(shop / "CLAUDE.md", "Be brief.")
    for path in (alpha.registry, alpha.config / "settings.json", alpha.state / PAUSES_FILE):
        put(path, "{[")
    (alpha.state / "guards.log").mkdir()
    assert parts(alpha, cwd=shop) == {"instructions and imports": 9}


def test_no_transcript_is_opened(alpha):
    shop = alpha.project("shop")
    alpha.run("install")
    alpha.capture(cwd=shop)
    alpha.memory("a", project="-gone")
    session(alpha, "open", 25, str(shop))
    watched = (
        "import os, sys; from feedback_tools.cli.main import main;"
        "sys.addaudithook(lambda event, given: event == 'open' and 'open.jsonl' in str(given[0]) and os._exit(9));"
        "main()"
    )
    env = {"CLAUDE_CODE_SESSION_ID": "open", "PYTHONPATH": os.pathsep.join(sys.path)}
    options = {"cwd": shop, "env": env, "program": [sys.executable, "-c", watched]}
    alpha.run("status", **options)
    alpha.run("brief", status=9, **options)  # which does look there


def test_a_conflict_waits_with_the_command_that_settles_it(alpha, beta, joined):
    for machine, words in ((alpha, "Ask once."), (beta, "Ask twice.")):
        machine.run("rules", "save", "ask", "--body", words)
    alpha.run("store", "sync")
    beta.run("store", "sync", status=1)
    assert waiting(beta)["feedback-tools rules save ask --store codeassembly"] == 1


def test_a_teams_rule_waits_until_it_is_accepted(alpha):
    alpha.run("store", "add", "crew", "--team")
    put(alpha.store.parent / "crew/rules/brief.md", "Be brief.\n")
    assert waiting(alpha)["feedback-tools store sync"] == 1
    alpha.run("store", "sync")
    assert "feedback-tools store sync" not in waiting(alpha)


def test_an_employers_lesson_waits_as_held(alpha, remote):
    alpha.capture(cwd=alpha.project("job", "git@example.com:acme/job.git"))
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    assert waiting(alpha)["feedback-tools store sync"] == alpha.json("status")["sync"][0]["held"] == 1


def test_a_rule_waits_once_its_source_line_changes(alpha):
    words = "Never force a push."
    path = put(alpha.config / "CLAUDE.md", words)
    source = {"file": "~/.claude/CLAUDE.md", "line": 1, "digest": digest_of_words(words)}
    document = f"---\nguards:\n  - {{command: git push, with: --force, action: remind}}\n---\n{words}"
    alpha.run("rules", "apply", stdin=json.dumps([{"name": "force", "document": document, "source": source}]))
    assert "feedback-tools doctor" not in waiting(alpha)
    put(path, "Be brief.")
    assert waiting(alpha)["feedback-tools doctor"] == 1
