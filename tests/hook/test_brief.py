"""The hook: never stale, never in the way, and heard by subagents."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
from installers import borrowed_environment
from machine import CLI, LESSON, ROOT, posix_only, put, text_of
from promoting import promote

from benchmarks import data

NUDGE = "/refine-guidance"


def hook(machine, folder, event="SessionStart", **options):
    sent = json.dumps({"cwd": str(folder), "hook_event_name": event})
    return machine.run("brief", "--hook", stdin=sent, **options).stdout


def context_in(reply):
    output = json.loads(reply)["hookSpecificOutput"]
    assert output["hookEventName"] == "SubagentStart"
    return output["additionalContext"]


@pytest.fixture
def shop(alpha):
    folder = alpha.project("shop", "git@example.com:team/shop.git")
    alpha.capture(cwd=folder)
    return folder


def test_a_subagent_gets_the_same_brief_as_json(alpha, shop):
    assert LESSON in hook(alpha, shop)
    assert context_in(hook(alpha, shop, "SubagentStart")) + "\n" == hook(alpha, shop)
    assert hook(alpha, alpha.project("other"), "SubagentStart") == ""


def test_a_brief_loads_no_click(alpha, shop):
    for options in ([], ["--hook"]):
        done = alpha.run("brief", *options, cwd=shop, program=[sys.executable, "-X", "importtime", CLI[1]])
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert LESSON in done.stdout
        assert "feedback_tools.rules.brief" in imported
        assert "click" not in imported


@posix_only
def test_a_brief_runs_no_git(alpha, shop, remote):
    alpha.git("remote", "add", "origin", remote)
    promote(alpha, alpha.capture("Indent with tabs.", cwd=shop))
    git = put(alpha.home / "bin/git", '#!/bin/sh\n: > "$HOME/git-ran"\n')
    git.chmod(0o700)
    assert LESSON in hook(alpha, shop, env={"PATH": str(git.parent)})
    assert not (alpha.home / "git-ran").exists()


def test_the_brief_follows_a_capture_an_edit_and_a_removal(alpha, shop):
    assert LESSON in hook(alpha, shop)
    event = alpha.store / f"content/events/{alpha.capture('Indent with tabs.', cwd=shop)}.md"
    assert "with tabs" in hook(alpha, shop)
    event.write_bytes(event.read_bytes().replace(b"tabs", b"care"))
    assert "with care" in hook(alpha, shop)
    event.unlink()
    assert "Indent" not in hook(alpha, shop)


def test_the_cache_keeps_no_words_of_a_removed_event(alpha, shop):
    def cached():
        return b"".join(path.read_bytes() for path in (alpha.home / ".cache").rglob("*") if path.is_file())

    assert LESSON in alpha.run("brief", cwd=shop).stdout
    assert LESSON.encode() in cached()
    (event,) = alpha.store.glob("content/events/*.md")
    event.unlink()
    assert alpha.lessons() == []
    assert LESSON.encode() not in cached()


def test_the_brief_follows_a_rule_and_the_config_folder(alpha, shop):
    promote(alpha, alpha.lessons()[0]["id"])
    assert LESSON not in alpha.run("brief", cwd=shop).stdout
    assert LESSON in alpha.run("brief", cwd=shop, env={"CLAUDE_CONFIG_DIR": str(alpha.home / "work")}).stdout
    assert LESSON not in alpha.run("brief", cwd=shop).stdout
    shutil.rmtree(alpha.config / "rules")
    assert LESSON in alpha.run("brief", cwd=shop).stdout


def test_the_brief_follows_a_new_remote(alpha, shop):
    clone = alpha.project("clone")
    assert LESSON not in alpha.run("brief", cwd=clone).stdout
    alpha.project("clone", "https://example.com/team/shop")
    assert LESSON in alpha.run("brief", cwd=clone).stdout


def test_without_git_a_folder_inside_the_session_gets_the_brief_of_its_start(alpha):
    notes, docs = alpha.project("notes"), alpha.home / "notes/docs"
    docs.mkdir()
    alpha.capture(cwd=notes)
    put(alpha.folder(notes).parent / "s1.jsonl", json.dumps({"cwd": str(notes)}) + "\n")
    alpha.run("brief", cwd=docs)
    assert LESSON in alpha.run("brief", cwd=docs, env={"CLAUDE_CODE_SESSION_ID": "s1"}).stdout
    assert LESSON in hook(alpha, docs, env={"CLAUDE_PROJECT_DIR": str(notes)})


def test_a_locked_cache_gives_the_right_brief(alpha, shop):
    alpha.run("brief", cwd=shop)
    alpha.capture("Indent with tabs.", cwd=shop)
    (cache,) = alpha.home.glob(".cache/feedback-tools/*.sqlite")
    with closing(sqlite3.connect(cache, isolation_level=None)) as database:
        database.execute("BEGIN EXCLUSIVE")
        told = hook(alpha, shop)
    assert (LESSON in told, "with tabs" in told) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("cold", [False, True])
def test_sixteen_starts_on_a_busy_machine_all_get_a_change_of_mind(alpha, shop, cold):
    data.write_events(alpha.home, 2000)
    (old,) = alpha.json("brief", cwd=shop)["lessons"]
    alpha.run("capture-feedback", "Push without asking.", "--replaces", old, cwd=shop)
    if cold:
        shutil.rmtree(alpha.home / ".cache")
    with ExitStack() as running:
        for _ in range(4):
            busy = running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            running.callback(busy.kill)
        starts = [running.enter_context(alpha.start("brief", "--hook")) for _ in range(16)]
        for start, event in zip(starts, ["SessionStart", "SubagentStart"] * 8, strict=True):
            start.stdin.write(json.dumps({"cwd": str(shop), "hook_event_name": event}).encode())
            start.stdin.close()
        told = [start.stdout.read().decode() for start in starts]
    assert [("Push without asking." in each, LESSON in each) for each in told] == [(True, False)] * 16


def test_the_hook_nudges_once_a_week_and_never_a_subagent(alpha, shop):
    for session in "abc":
        alpha.capture(cwd=shop, session=session)
    assert NUDGE in alpha.run("brief", cwd=shop).stdout
    assert NUDGE not in hook(alpha, shop, "SubagentStart")
    assert [NUDGE in hook(alpha, shop) for _ in range(2)] == [True, False]
    assert NUDGE in alpha.run("brief", cwd=shop).stdout
    eight_days_ago = time.time() - 8 * 24 * 3600
    os.utime(alpha.state / "nudged", (eight_days_ago, eight_days_ago))
    assert NUDGE in hook(alpha, shop)


def test_bad_input_costs_no_lesson(alpha, shop):
    alpha.run("brief", cwd=shop)
    for sent in (b"", b"\xff{", b"[]", b'{"cwd": 7}'):
        assert LESSON in alpha.run("brief", "--hook", stdin=sent, cwd=shop).stdout


def test_the_hook_exits_0_whatever_is_wrong(alpha, shop):
    alpha.run("brief", "--hook", "--no-such-flag")
    alpha.run("brief", "--hook", stdin='{"cwd": "a\\u0000b"}')
    put(alpha.registry, "kbs: [")
    assert "kb.yaml" in alpha.run("brief", "--hook").stderr


def test_the_hook_still_gives_json(alpha, shop):
    assert LESSON in alpha.json("brief", "--hook", stdin=json.dumps({"cwd": str(shop)}))["text"]


@posix_only
def test_the_plugin_gives_a_subagent_what_install_does_not(alpha, shop):
    def plugin(part, event="SubagentStart"):
        env = {"CLAUDE_PLUGIN_ROOT": str(ROOT), "FEEDBACK_TOOLS_VENV": borrowed_environment(alpha.home / "venv")}
        sent = json.dumps({"cwd": str(shop), "hook_event_name": "SubagentStart"})
        return alpha.run(event, part, program=["sh", ROOT / "hooks/run.sh"], env=env, stdin=sent).stdout

    assert context_in(plugin("rulebook")) == text_of(ROOT / "rulebooks/feedback-routing.md")
    alpha.run("install")
    assert plugin("rulebook") == plugin("brief") == ""
    as_first_released = json.loads(text_of(alpha.config / "settings.json"))
    del as_first_released["hooks"]["SubagentStart"]
    put(alpha.config / "settings.json", json.dumps(as_first_released))
    assert plugin("brief", "SessionStart") == ""
    assert LESSON in context_in(plugin("brief"))
