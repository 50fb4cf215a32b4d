"""Copilot CLI's hook input, settings and transcripts, in the shapes that 1.0 writes."""

import json
import subprocess
from pathlib import Path

import pytest
from machine import LESSON, posix_only, put, text_of

from feedback_tools import hosts
from feedback_tools.guards.moment import Kind, Outcome

HOOKS = ".copilot/hooks/feedback-tools.json"
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push"}}


def save(machine, guard):
    machine.run("rules", "save", "careful", stdin=f"---\nguards: [{guard}]\n---\nBe careful.")


def send(machine, event, part="guard", **fields):
    sent = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(machine.home)} | fields)
    return json.loads(machine.run(part, "--hook", "--host", "copilot", stdin=sent).stdout or "{}")


def transcript(machine, *events):
    start = ("session.start", {"context": {"cwd": "/code/shop", "branch": "main"}})
    lines = [
        {"type": kind, "data": data, "id": str(number), "timestamp": "2026-03-01T10:00:00.000Z", **dict(more)}
        for number, (kind, data, *more) in enumerate([start, *events])
    ]
    path = put(machine.home / ".copilot/session-state/s/events.jsonl", "\n".join(map(json.dumps, lines)))
    transcripts = hosts.named(hosts.environment(machine.variables, machine.home, id, id), "copilot").transcripts
    assert transcripts.files() == [path]
    return transcripts, path


def test_install_gives_rules_and_hooks_and_uninstall_takes_them_back(alpha):
    own = put(alpha.home / ".copilot/copilot-instructions.md", "Mine.\n")
    alpha.run("install", "--host", "copilot")
    save(alpha, "{command: git push, action: deny}")
    assert "Be careful." in text_of(own)
    assert (alpha.home / ".agents/skills/capture-feedback/SKILL.md").exists()
    assert "Copilot CLI: the agent gets the brief at start, and so do its subagents" in alpha.run("doctor").stdout
    alpha.run("uninstall")
    assert (text_of(own), (alpha.home / HOOKS).exists()) == ("Mine.\n", False)


@posix_only
def test_a_missing_or_broken_program_blocks_nothing(alpha, tmp_path):
    alpha.run("install", "--host", "copilot")
    line = json.loads(text_of(alpha.home / HOOKS))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    put(tmp_path / "broken/.local/bin/feedback-tools", "#!/bin/sh\nexit 2\n").chmod(0o755)
    for home in ("missing", "broken"):
        done = subprocess.run(["/bin/sh", "-c", line], env={"HOME": str(tmp_path / home), "PATH": "/none"}, check=False)
        assert done.returncode == 0


@pytest.mark.parametrize("order", [1, -1])
def test_the_brief_is_said_once_whether_the_start_or_the_first_prompt_is_heard_first(alpha, order):
    alpha.capture(cwd=alpha.home)
    events = [("SessionStart", {"source": "new"}), ("UserPromptSubmit", {"prompt": "Go."})][::order]
    assert [LESSON in str(send(alpha, event, "brief", **fields)) for event, fields in events] == [True, False]


def test_a_session_and_its_subagent_get_the_brief_as_context(alpha):
    alpha.capture(cwd=alpha.home)
    assert LESSON in send(alpha, "SessionStart", "brief")["additionalContext"]
    assert LESSON in send(alpha, None, "brief", agent_id="a", parent_agent_id="s")["additionalContext"]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"path": "a.py", "file_text": "print(1)"}),
        ("Edit", {"path": "a.py", "old_str": "a", "new_str": "print(1)"}),
        ("Edit", "*** Begin Patch\n*** Add File: a.py\n+print(1)\n*** End Patch"),
    ],
)
def test_each_form_of_edit_is_guarded(alpha, tool, given):
    save(alpha, "{edit: '*.py', matches: print, action: deny}")
    assert send(alpha, "PreToolUse", tool_name=tool, tool_input=given)["permissionDecision"] == "deny"


def test_consent_covers_subagents_and_ends_only_with_a_typed_prompt(alpha):
    save(alpha, "{command: git push, action: ask}")
    send(alpha, "UserPromptSubmit", prompt="allow careful")
    send(alpha, "UserPromptSubmit", prompt="<system_notification>\nDone.\n</system_notification>")
    assert send(alpha, "PreToolUse", **PUSH, session_id="a", agent_id="a", parent_agent_id="s") == {}
    send(alpha, "UserPromptSubmit", prompt="Go on.")
    assert send(alpha, "PreToolUse", **PUSH)["permissionDecision"] == "ask"


@pytest.mark.parametrize(("status", "answer"), [(0, None), (1, "deny")])
def test_a_check_counts_only_if_it_passed(alpha, status, answer):
    save(alpha, "{command: git push, unless-ran: pytest, after: start, action: deny}")
    check = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    output = f"<shellId: 9 completed with exit code 0>\n<shellId: 0 completed with exit code {status}>"
    send(alpha, "PreToolUse", **check)
    send(alpha, "PostToolUse", **check, tool_result={"result_type": "success", "text_result_for_llm": output})
    assert send(alpha, "PreToolUse", **PUSH).get("permissionDecision") == answer


def test_only_what_a_person_typed_is_a_turn(alpha):
    transcripts, path = transcript(
        alpha,
        ("assistant.message", {"content": "I pushed it."}),
        ("user.message", {"content": "A task.", "source": "agent-s"}, ("agentId", "a")),
        ("hook.end", {"output": {"decision": "block", "reason": "Go back."}}),
        ("user.message", {"content": "Go back.", "delivery": "queued"}),
        ("user.message", {"content": "Never push.", "delivery": "queued"}),
    )
    [turn] = transcripts.turns(path)
    assert (turn.text, turn.before, turn.cwd, turn.session) == ("Never push.", "I pushed it.", "/code/shop", "s")


def test_a_call_has_its_real_outcome(alpha):
    ends = {
        Outcome.RAN: {"success": True, "result": {"content": "<shellId: 0 completed with exit code 0>"}},
        Outcome.FAILED: {"success": True, "result": {"content": "<shellId: 0 completed with exit code 1>"}},
        Outcome.RUNNING: {"success": True, "result": {"content": "<command started in background with shellId: 1>"}},
        Outcome.STOPPED: {"success": False, "error": {"code": "denied"}},
    }
    given = {"toolName": "bash", "arguments": {"command": "pytest"}}
    starts = [("tool.execution_start", {"toolCallId": outcome, **given}) for outcome in ends]
    results = [("tool.execution_complete", {"toolCallId": outcome, **end}) for outcome, end in ends.items()]
    transcripts, path = transcript(alpha, *starts, *results)
    calls = [(call.kind, call.command, call.outcome) for call in transcripts.calls(path)]
    assert calls == [(Kind.CALL, "pytest", outcome) for outcome in ends]


def test_a_stop_guard_finds_the_reply_in_the_transcript(alpha):
    save(alpha, "{stop: true, matches: should work, action: deny}")
    events = [
        {"type": "assistant.message", "data": {"content": "It should work."}},
        {"type": "hook.start", "data": {"hookType": "agentStop"}},
    ]
    path = put(alpha.home / "events.jsonl", "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in events))
    assert send(alpha, "Stop", transcript_path=str(path))["decision"] == "block"


def test_a_hook_line_of_claude_code_speaks_this_dialect_until_install_gives_it_its_own(alpha):
    save(alpha, "{command: git push, action: deny}")
    sent, variables = json.dumps({"hook_event_name": "PreToolUse", **PUSH}), {"COPILOT_PROJECT_DIR": str(alpha.home)}
    assert json.loads(alpha.run("guard", "--hook", stdin=sent, env=variables).stdout)["permissionDecision"] == "deny"
    alpha.run("install", "--host", "copilot")
    assert alpha.run("guard", "--hook", stdin=sent, env=variables).stdout == ""


@posix_only
def test_the_plugin_says_that_it_does_not_work_here_until_install(alpha):
    root = Path(__file__).parents[2]
    variables = {"COPILOT_PROJECT_DIR": str(alpha.home), "CLAUDE_PLUGIN_ROOT": str(root)}
    start = {"program": ["sh", root / "hooks/run.sh"], "env": variables}
    said = json.loads(alpha.run("SessionStart", "brief", **start).stdout)
    assert "install --host copilot" in said["additionalContext"]
    alpha.run("install", "--host", "copilot")
    assert alpha.run("SessionStart", "brief", **start).stdout == ""
