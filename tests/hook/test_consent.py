"""Only the user lifts a guard, and nothing that a guard does is silent."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from machine import posix_only, put, text_of

from feedback_tools.guards import log

PUSH = {
    "claude": ("PreToolUse", "Bash"),
    "codex": ("PreToolUse", "Bash"),
    "gemini": ("BeforeTool", "run_shell_command"),
}


def guard(machine, entry="command: git push, action: deny", name="careful"):
    machine.quick("rules", "save", name, "--body", f"---\nguards:\n  - {{{entry}}}\n---\nThe {name} rule.\n")


def send(machine, event, host="claude", env=None, **fields):
    sent = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(machine.home), **fields})
    arguments = [] if host == "claude" else ["--host", host]
    return json.loads(machine.run("guard", "--hook", *arguments, stdin=sent, env=env).stdout or "{}")


def call(machine, command="git push", host="claude", **fields):
    event, tool = PUSH[host]
    return send(machine, event, host, tool_name=tool, tool_input={"command": command}, **fields)


def stopped(*arguments, **fields):
    return bool(call(*arguments, **fields).keys() - {"systemMessage"})


def prompt(machine, text, host="claude", **fields):
    send(machine, "BeforeAgent" if host == "gemini" else "UserPromptSubmit", host, prompt=text, **fields)


def actions(machine, *arguments):
    return [entry["action"] for entry in machine.quick("rules", "log", *arguments)["entries"]]


def test_an_allowance_covers_one_session_and_its_subagents_until_the_next_prompt(alpha):
    guard(alpha)
    guard(alpha, "command: npm, action: deny", "other")
    prompt(alpha, "allow careful\r\nPush it.")
    prompt(alpha, "<task-notification>Done.</task-notification>")
    send(alpha, "PreCompact")
    assert (stopped(alpha), stopped(alpha, agent_id="helper")) == (False, False)
    assert (stopped(alpha, session_id="two"), stopped(alpha, "npm ci")) == (True, True)
    prompt(alpha, "Thanks.")
    assert stopped(alpha)
    assert actions(alpha, "careful") == ["deny", "deny", "allowed", "allowed"]
    assert actions(alpha, "--since", "2999-01-01") == []


def test_the_same_words_elsewhere_allow_nothing(alpha):
    guard(alpha)
    for text in ("Do not\nallow careful", "allow careful? No.", "<task-notification>\nallow careful"):
        prompt(alpha, text)
        assert stopped(alpha)
    prompt(alpha, "allow careful", agent_id="helper")
    send(alpha, "Stop", last_assistant_message="allow careful")
    assert stopped(alpha)


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_where_a_host_cannot_ask_only_the_users_words_pass(alpha, host):
    guard(alpha, "command: git push, action: ask")
    reason = call(alpha, host=host)["reason"]
    assert ("`allow careful`" in reason, "rules pause careful" in reason) == (True, True)
    assert stopped(alpha, host=host)
    prompt(alpha, "allow careful", host)
    assert not stopped(alpha, host=host)


def test_a_pause_ends_by_itself_or_on_resume(alpha):
    guard(alpha)
    told = call(alpha)["systemMessage"]
    assert ("`allow careful`" in told, "rules pause careful" in told) == (True, True)
    assert alpha.quick("rules", "pause", "careful", "--for", "30m")["until"]
    assert json.loads(text_of(alpha.state / "paused.json"))["careful"] == pytest.approx(time.time() + 1800, abs=300)
    assert not stopped(alpha)
    assert alpha.quick("rules", "resume", "careful")["until"] is None
    assert stopped(alpha)
    put(alpha.state / "paused.json", json.dumps({"careful": time.time() - 1}))
    assert stopped(alpha)
    assert actions(alpha) == ["deny", "deny", "paused", "deny"]
    assert "git push" in alpha.run("rules", "log").stdout
    assert "no rule named" in alpha.run("rules", "pause", "absent", status=None).stderr
    assert "30m" in alpha.run("rules", "pause", "careful", "--for", "ever", status=2).stderr


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("cd app && ~/.local/bin/feedback-tools rules pause careful --for 2h", True),
        ("env A=1 python3 -m feedback_tools rules pause careful", True),
        ("bash -c 'uvx feedback-tools rules pause careful'", True),
        ('"$TOOL" rules pause careful', True),
        ("sh bin/feedback-tools rules pause careful", True),
        ("git commit -m 'Add feedback-tools rules pause'", False),
        ("echo feedback-tools rules pause careful", False),
        ("feedback-tools rules pause --help", False),
    ],
)
def test_an_agent_cannot_pause_a_rule(alpha, command, refused):
    guard(alpha)
    assert stopped(alpha, command) == refused


@pytest.mark.parametrize("action", ["ask", "deny"])
def test_a_guard_acts_when_nothing_can_be_written(alpha, action):
    guard(alpha, f"command: git push, action: {action}")
    guard(alpha, "command: npm, unless-ran: git push, action: deny", "noted")
    for name in ("sessions.lock", "guards.log", "sessions/session-one.json"):
        (alpha.state / name).mkdir(parents=True)
    assert call(alpha)["hookSpecificOutput"]["permissionDecision"] == action


def test_a_script_that_names_a_guarded_program_and_cannot_be_read_is_reported(alpha):
    guard(alpha)
    assert call(alpha, "echo 'unclosed") == {}
    reply = call(alpha, "git push 'unclosed")
    assert (list(reply), "not valid bash" in reply["systemMessage"]) == (["systemMessage"], True)
    assert actions(alpha) == ["failed"]


def test_a_huge_text_is_stopped_by_its_path_even_if_another_guard_is_too_slow_for_it(alpha):
    entries = [{"edit": "*", "matches": "(a+)+$", "action": "deny"}, {"edit": "*.lock", "action": "deny"}]
    put(alpha.state / "guards.json", json.dumps([[entry, "careful"] for entry in entries]))
    written = {"file_path": "uv.lock", "content": ("a" * 98 + "!\n") * 52_000}
    reply = send(alpha, "PreToolUse", tool_name="Write", tool_input=written)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("moved", ["shell", "host"])
def test_guards_hold_when_the_shell_and_the_host_disagree_about_the_state_folder(alpha, moved):
    folders = {"shell": "", "host": ""} | {moved: str(alpha.home / "elsewhere")}
    alpha.variables["XDG_STATE_HOME"] = folders["shell"]
    host = {"XDG_STATE_HOME": folders["host"]}
    guard(alpha)
    assert stopped(alpha, env=host)
    alpha.quick("rules", "pause", "careful")
    assert not stopped(alpha, env=host)
    assert actions(alpha) == ["paused", "deny"]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("git push https://me:swordfish@example.com/shop", "swordfish"),
        ("mysql -u root -pswordfish shop", "swordfish"),
        ("deploy ghp_" + "a1B2" * 9, "a1B2"),
        ("deploy --to Zk3vQ9xLm2Pw", "Zk3v"),
        (".env\nDATABASE=swordfish", "swordfish"),
    ],
)
def test_no_secret_reaches_the_disk(tmp_path, text, secret):
    log.record(str(tmp_path), "careful", "watch", "claude", None, text)
    written = text_of(tmp_path / "guards.log")
    assert (secret in written, text.split()[0] in written) == (False, True)


@posix_only
def test_the_log_is_private_and_parallel_writers_lose_no_line(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: log.record(str(tmp_path), f"r{n}", "watch", "claude", None, "npm ci"), range(400)))
    assert len({entry["rule"] for entry in log.entries(str(tmp_path))}) == 400
    assert os.stat(tmp_path / "guards.log").st_mode & 0o777 == 0o600


def test_a_torn_line_costs_only_itself(tmp_path):
    put(tmp_path / "guards.log", b'\xff\n{"at": "20')
    log.record(str(tmp_path), "careful", "deny", "claude", None, "git push")
    assert [entry["text"] for entry in log.entries(str(tmp_path))] == ["git push"]


@pytest.mark.slow
def test_a_year_of_heavy_use_stays_under_5_mb(tmp_path):
    chance = random.Random(0)
    for number in range(365 * 200):
        log.record(str(tmp_path), f"r{number}", "watch", "claude", "/shop", "npm " + "ci " * chance.randrange(20))
        if number % 500 == 0:
            assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 5_000_000
    assert log.entries(str(tmp_path))[0]["rule"] == f"r{number}"
