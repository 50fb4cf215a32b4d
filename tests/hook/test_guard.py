"""The guard hook, as Claude Code runs it."""

import json
import os
import subprocess
import sys

import pytest
from machine import CLI, posix_only, put

from benchmarks import data
from feedback_tools.guards import log

SAYS = "Take care over this."


def guard(machine, entry, name="careful", scope=""):
    machine.quick("rules", "save", name, "--body", f"---\n{scope}guards:\n  - {{{entry}}}\n---\n{SAYS}\n")


def event(machine, name="PreToolUse", **fields):
    return json.dumps({"hook_event_name": name, "session_id": "one", "cwd": str(machine.home), **fields}, default=str)


def send(machine, name="PreToolUse", **fields):
    return json.loads(machine.run("guard", "--hook", stdin=event(machine, name, **fields)).stdout or "{}")


def decision(machine, command, **fields):
    reply = send(machine, tool_name="Bash", tool_input={"command": command}, **fields)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def failure(machine):
    return next((entry["text"] for entry in log.recent_failures(machine.state)), None)


def write(machine, path, **fields):
    return send(machine, tool_name="Write", tool_input={"file_path": path, "content": "x = 1\n"}, **fields)


def test_a_refusal_tells_the_agent_the_rule_and_the_user_its_name(alpha):
    guard(alpha, "command: git push, action: deny")
    reply = send(alpha, tool_name="Bash", tool_input={"command": "git -C app push"})
    output = reply["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreToolUse", "deny")
    assert SAYS in output["permissionDecisionReason"]
    assert "feedback-tools" not in output["permissionDecisionReason"]
    assert "careful" in reply["systemMessage"]
    assert decision(alpha, "echo git push") is None
    assert failure(alpha) is None


@pytest.mark.parametrize(("action", "expected"), [("ask", "ask"), ("watch", None)])
def test_other_actions(alpha, action, expected):
    guard(alpha, f"command: npm, action: {action}")
    assert decision(alpha, "npm ci") == expected


def test_a_reminder_holds_once_for_each_agent_session_and_compaction(alpha):
    guard(alpha, "command: npm, action: remind")
    for who in ({}, {"agent_id": "helper"}, {"session_id": "../two"}):
        assert [decision(alpha, "npm ci", **who) for _ in range(2)] == ["deny", None]
    assert send(alpha, "PreCompact") == {}
    assert (decision(alpha, "npm ci"), decision(alpha, "npm ci", agent_id="helper")) == ("deny", None)


def test_a_check_counts_until_it_is_reported_as_failed(alpha):
    guard(alpha, "command: git commit, unless-ran: pytest, action: deny")
    write(alpha, alpha.home / "a.py")
    decision(alpha, "pytest", tool_use_id="tests")
    assert decision(alpha, "git commit") is None
    send(alpha, "PostToolUseFailure", tool_use_id="tests")
    assert decision(alpha, "git commit") == "deny"


@pytest.mark.parametrize("name", ["Stop", "SubagentStop"])
def test_a_turn_is_sent_back_once(alpha, name):
    guard(alpha, "stop: true, matches: should work, action: deny")
    reply = send(alpha, name, last_assistant_message="It should work.")
    assert (reply["decision"], SAYS in reply["reason"]) == ("block", True)
    assert send(alpha, name, last_assistant_message="It should work.", stop_hook_active=True) == {}


def test_scope_and_branch_are_those_of_the_checkout_that_the_command_runs_in(alpha):
    shop, blog = (alpha.project(name, f"https://example.com/acme/{name}") for name in ("shop", "blog"))
    alpha.git("commit", "--allow-empty", "-m", "Start", cwd=shop)
    alpha.git("worktree", "add", "-b", "release", "../shop-release", cwd=shop)
    alpha.git("checkout", "-b", "release", cwd=blog)
    guard(alpha, "command: git push, branch: release, action: deny", scope="repos: [example.com/acme/shop]\n")
    folders = ("shop-release", "shop", "blog", "shop-release/missing")
    assert [decision(alpha, f"cd {each} && git push") for each in folders] == ["deny", None, None, None]


def test_without_git_a_path_is_relative_to_where_the_session_started(alpha):
    guard(alpha, "edit: src/*.py, action: deny")
    project = alpha.project("notes")
    alpha.variables["CLAUDE_PROJECT_DIR"] = str(project)
    assert write(alpha, project / "src/a.py", cwd=project / "src")
    assert not write(alpha, project / "src/src/a.py", cwd=project / "src")


@posix_only
def test_parallel_calls_lose_nothing_of_each_other(alpha):
    guard(alpha, "tool: Read, action: remind")
    agents = [f"agent{number}" for number in range(4)]
    processes = [alpha.start("guard", "--hook") for _ in agents]
    for agent, process in zip(agents, processes, strict=True):
        process.stdin.write(event(alpha, tool_name="Read", agent_id=agent).encode())
        process.stdin.close()
    for process in processes:
        with process:
            assert b"deny" in process.stdout.read()
    assert not any(send(alpha, tool_name="Read", agent_id=agent) for agent in agents)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [(b"{", "JSON"), (b"[1]", "JSON"), (b"\xff\x00x", "JSON"), (b" " * (65 << 20), "larger")],
    ids=["cut", "list", "binary", "huge"],
)
def test_bad_input_goes_ahead_and_is_recorded(alpha, sent, cause):
    guard(alpha, "command: npm, action: deny")
    assert list(json.loads(alpha.run("guard", "--hook", stdin=sent).stdout)) == ["systemMessage"]
    assert cause in failure(alpha)


def test_damaged_guards_let_the_call_go_ahead(alpha):
    guard(alpha, "command: npm, action: deny")
    put(alpha.state / "guards.json", "[[")
    assert decision(alpha, "npm ci") is None
    assert "guards.json is damaged" in failure(alpha)


def test_a_damaged_session_starts_again(alpha):
    guard(alpha, "command: npm, action: remind")
    put(alpha.state / "sessions/session-one.json", "[[")
    assert [decision(alpha, "npm ci") for _ in range(2)] == ["deny", None]
    assert "damaged" in failure(alpha)


def test_a_reminder_that_cannot_be_remembered_does_not_hold_the_call(alpha):
    guard(alpha, "command: npm, action: remind")
    put(alpha.state / "sessions", "not a folder")
    assert decision(alpha, "npm ci") is None
    assert failure(alpha)


def test_old_sessions_are_dropped(alpha):
    guard(alpha, "command: npm, action: remind")
    old, recent = (put(alpha.state / f"sessions/session-{name}.json", "{}") for name in ("old", "recent"))
    os.utime(old, (0, 0))
    decision(alpha, "npm ci")
    assert (old.exists(), recent.exists()) == (False, True)


@posix_only
def test_a_slow_expression_is_given_up(alpha):
    put(alpha.state / "guards.json", json.dumps([[{"stop": True, "matches": "(a+)+$", "action": "deny"}, "slow"]]))
    assert list(send(alpha, "Stop", last_assistant_message="a" * 60 + "!")) == ["systemMessage"]
    assert "took more than" in failure(alpha)


@posix_only
def test_a_command_that_bogs_the_parser_down_is_given_up(alpha):
    guard(alpha, "command: npm, action: deny")
    assert decision(alpha, "npm ci; " + "$((" * 40) is None
    assert "took more than" in failure(alpha)


def test_nothing_slow_is_imported(alpha):
    guard(alpha, "command: npm, action: remind", scope="repos: [example.com/acme/*, ~/shop]\n")

    def imported(*arguments, stdin=""):
        log = alpha.run(*arguments, stdin=stdin, program=[sys.executable, "-X", "importtime"]).stderr
        return {line.split()[-1] for line in log.splitlines()}

    def by_hook(command):
        sent = event(alpha, tool_name="Bash", tool_input={"command": command})
        return imported(CLI[1], "guard", "--hook", stdin=sent) - imported("-c", "import runpy")

    slow, parser = {"dataclasses", "typing", "pathlib", "click", "subprocess"}, "feedback_tools.guards.shell"
    assert not by_hook("ls") & {*slow, parser}
    assert by_hook("npm ci") & {*slow, parser} == {parser}


def test_a_scope_follows_a_change_of_remote(alpha):
    shop = alpha.project("shop", "https://example.com/acme/shop")
    alpha.git("commit", "--allow-empty", "-m", "Start", cwd=shop)
    alpha.git("worktree", "add", "../shop-release", cwd=shop)
    guard(alpha, "command: npm, action: deny", scope="repos: [example.com/acme/*]\n")
    assert [decision(alpha, "cd shop-release && npm ci") for _ in range(2)] == ["deny", "deny"]
    alpha.git("remote", "set-url", "origin", "https://example.com/else/shop", cwd=shop)
    assert decision(alpha, "cd shop-release && npm ci") is None


def test_guards_and_a_session_in_their_released_form_are_enforced(alpha):
    entry = {"command": ["git push"], "unless-ran": ["pytest"], "action": "deny"}
    shop = alpha.project("shop", "https://example.com/acme/shop")
    put(alpha.state / "guards.json", json.dumps([[entry, "careful", SAYS, ["example.com/acme/*"], [], []]]))
    put(alpha.state / "sessions/session-one.json", '{"deeds": [["", "edit1"]], "held": [["", "other"]]}')
    assert decision(alpha, "git push", cwd=shop) == "deny"
    assert decision(alpha, "git push", cwd=shop, session_id="two") is None


@posix_only
@pytest.mark.slow
def test_on_a_busy_machine_simultaneous_calls_are_all_stopped(alpha):
    shop = alpha.project("shop", "https://example.com/acme/shop")
    guard(alpha, "command: npm, action: deny", scope="repos: [example.com/acme/*]\n")
    data.write_events(alpha.home, 2000)
    sent = event(alpha, tool_name="Bash", tool_input={"command": "npm ci"}, cwd=shop).encode()
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        hooks = [alpha.start("guard", "--hook") for _ in range(16)]
        for hook in hooks:
            hook.stdin.write(sent)
            hook.stdin.close()
        for hook in hooks:
            with hook:
                assert b'"deny"' in hook.stdout.read()
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    assert failure(alpha) is None
